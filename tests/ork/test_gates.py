"""The shipped experiments give no verdict when their knob did not act, or acted impossibly."""
from pathlib import Path

import pytest

from ork.shipped import LLAMA_BENCH, ONE_CALL, edited, read, states

ONE_TILE = ("weight-sram", "--case", "one tile")
SMALL = [ONE_CALL, ("M: 256", "M: 2")]


def assert_void(result, cause, text):
    assert result["comparisons"]
    for row in result["comparisons"]:
        assert (row["verdict"], row["void_cause"]) == ("void", cause)
        assert text in " ".join(row["notes"])


def test_a_board_without_the_runtime_never_measures_the_host(aba, rk3588, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    assert "found no libork_npu.so" in aba("run", "weight-sram", status=3).stderr


def test_weight_sram_as_the_authors_ran_it_moves_the_wrong_copy(run, rk3588):
    result = run(*ONE_TILE, N=32, edits=[*SMALL, (", ORK_NO_BF: 1}", "}")], status=3)
    assert_void(result, "require", "sram_bytes = 0")


@pytest.mark.parametrize("pool_kib, placed", [(0, 0), (192 + 8, 8192)])
def test_weight_sram_with_too_little_sram(run, rk3588, pool_kib, placed):
    rk3588.set_node("card1", "rknpu", sram=pool_kib * 1024)
    assert_void(run(*ONE_TILE, N=32, edits=SMALL, status=3), "require",
                f"sram_bytes = {placed}")


@pytest.mark.parametrize("variable, value, blocks, status, cause, text", [
    ("DOUBLE_FAULT", "wrong", 3, 1, "assert", "correct = 0"),
    ("DOUBLE_FAULT", "imported", 3, 3, "require", "sram_bytes"),
    ("DOUBLE_SRAM_FACTOR", "0.5", 8, 3, "ceiling", "5%"),
])
def test_weight_sram_gates(run, rk3588, monkeypatch, variable, value, blocks, status, cause, text):
    monkeypatch.setenv(variable, value)
    assert_void(run(*ONE_TILE, N=32, edits=SMALL, blocks=blocks, status=status), cause, text)


@pytest.mark.parametrize("factor, cause", [("0.87", "control"), ("0.98", "ceiling")])
def test_regcmd_sram_cannot_speed_up_the_hardware(run, rk3588, monkeypatch, factor, cause):
    """The first factor is that of the published single shot."""
    monkeypatch.setenv("DOUBLE_SRAM_FACTOR", factor)
    result = run("regcmd-sram", "--case=three cores", K=512, N=192, edits=[ONE_CALL], blocks=8,
                 status=3)
    assert_void(result, cause, "job_hw_us")


def test_pingpong_needs_a_chain_to_walk(run, rk3588, monkeypatch):
    monkeypatch.setenv("DOUBLE_FAULT", "chain-spreads")
    assert_void(run("pingpong", TASKS=3, N=64, edits=[ONE_CALL], status=3), "require",
                "cores_used = 3")


def test_sram_port_is_void_when_overhead_rules(run, rk3588, monkeypatch):
    monkeypatch.setenv("DOUBLE_FIXED_US", "30")
    no_loads = [("kind: spin", 'kind: "{KIND}"'), ("kind: memory", 'kind: "{KIND}"'),
                ("IS_TRAFFIC * load_rate", "IS_TRAFFIC"),
                ("IS_TRAFFIC: 0", "IS_TRAFFIC: 0, KIND: none")]
    result = run("sram-port", "--case=160 KiB", "--case=320 KiB", TASKS=2,
                 edits=[ONE_CALL, *no_loads], status=3)
    assert result["fits"][0]["share"] == pytest.approx(12.8 / (12.8 + 30), abs=0.01)
    for row in result["comparisons"]:
        assert row["verdict"] == "void" and "70%" in " ".join(row["notes"])


@pytest.mark.parametrize("name, variables", [
    ("pingpong", {"TASKS": 2, "N": 32, "MS": 3, "edits": [ONE_CALL]}),
    ("prefill", {"LLAMA_BENCH": LLAMA_BENCH}),
])
def test_a_stall_voids_the_result(run, rk3588, monkeypatch, name, variables):
    monkeypatch.setenv("DOUBLE_FAULT", "stall")
    assert_void(run(name, status=3, **variables), "require", "stalls = 1")


@pytest.mark.parametrize("ladder, reason", [(True, "stalls = 1"), (False, "exit 3")])
def test_no_wrong_or_healed_int4_setting_wins(aba, rk3588, ladder, reason):
    """In the double, more rows or columns are faster, whether or not the NPU can take them."""
    path = edited("int4", [("N: 512", "N: 128"), ("[null, 2, 4]", "[null, 2]"),
                           ("[null, 2, 8, 16]", "[null, 16]"), ("--calls 6", "--calls 1"),
                           *[(", ORK_I4_NOLADDER: 1", "")] * ladder])
    winner, = aba.json("tune", path, "--case=kv_proj", "--set=M=16", "--max-trials", 6)["winners"]
    assert winner["settings"] == {"ORK_I4_DBNK": "2", "ORK_I4_H": None, "ORK_I4_WB": None}
    assert len(winner["disqualified"]) == 6
    for out in winner["disqualified"]:
        assert ("correct = 0" if out["settings"]["ORK_I4_H"] and (
            ladder or not out["settings"]["ORK_I4_WB"]) else reason) in out["reason"]


def test_a_probe_whose_hex_checksum_is_anothers_cannot_win(aba):
    """The authors' i4_hcap_probe prints such a checksum. As numbers, the two are equal."""
    Path("probe").write_text("""sum=0000000000001e03 us=$((800 / ${ORK_I4_H:-4}))
[ "$ORK_I4_H" = 16 ] && sum=0000000000001000
echo "rc=0 cksum=$sum us=$us"
""")
    Path("t.yaml").write_text("command: sh probe\nspace: {env: {ORK_I4_H: [null, 8, 16]}}\n"
                              "metrics: [us]\nagree: [cksum]\n")
    winner, = aba.json("tune", "t.yaml")["winners"]
    assert winner["settings"] == {"ORK_I4_H": "8"}
    assert [out["settings"] for out in winner["disqualified"]] == [{"ORK_I4_H": "16"}]


def test_a_pack_ignores_the_k_tile(run, rk3588):
    result = run("decode", LLAMA_BENCH=LLAMA_BENCH, KNOB="ORK_KTILE", VALUE=1024, status=3)
    assert_void(result, "require", "the same")
    assert {used["k"] for used in rk3588.used()} == {"2048"}


def test_layers_that_go_to_the_gpu(run, rk3588):
    result = run("prefill", LLAMA_BENCH=LLAMA_BENCH, edits=[("{MODEL} -ngl 0", "{MODEL}")],
                 status=3)
    assert_void(result, "require", "nothing was submitted")


@pytest.mark.parametrize("runtime, state", [("1.0.53", "holds"), ("0.6.15", "undecided")])
def test_cores_with_the_gain_that_the_authors_take_for_healthy(run, rk3588, runtime, state):
    line = (f"echo backend=npu runtime={runtime} correct=1 stalls=0 {{M}} {{K}} {{N}}"
            " cores_used={USED} call_us={US} {CORES}")
    edits = [(read("cores")["command"], line), ("{CORES: 1}", "{CORES: 1, USED: 1, US: 1400}"),
             ("{CORES: all}", "{CORES: all, USED: 3, US: 1000}")]
    assert states(run("cores", edits=edits, blocks=8)) == {state}


@pytest.mark.parametrize("name, smaller", [
    ("qwen2.5-7b", [("N: 3584", "N: 128"), ("N: 18944", "N: 128"), ("K: 18944", "K: 3584")]),
    ("qwen2.5-7b-small", [("N: 448", "N: 64")]),
])
def test_the_tuning_files(aba, rk3588, age, name, smaller):
    path = edited(name, [*smaller, ("[null, 2, 1]", "[null]"), ("512, 1024, 1792", "1024")])
    aba("tune", path, "--case=q_proj", "--set=M=2", "--max-trials", 3)
    assert {used["k"] for used in rk3588.used()} - {"3584", "2048"} == {"1024"}


def test_the_tuner_never_confirms_a_k_tile_that_a_pack_would_misread(aba, rk3588):
    """The `rk3588` fixture fails the test if the double's pack is read in other slices."""
    Path("t.yaml").write_text("""
command: [sh, -c, "echo call_us=${{ORK_KTILE:-1000}}"]
space: {env: {ORK_KTILE: [null, 512]}}
metrics: {call_us: {unit: us}}
confirm: decode
""")
    done = aba("tune", "t.yaml", f"--set=LLAMA_BENCH={LLAMA_BENCH}", status=3)
    said = " ".join(done.stdout.split())
    assert "ORK_KTILE=512 would make the model's products wrong" in said
    assert "carries over" not in said
