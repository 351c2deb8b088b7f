"""Every shipped experiment, from its file to its tables, on both generations of the double."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from ork.shipped import (EXPERIMENTS, LLAMA_BENCH, ONE_CALL, by, edited, needs_two_cpus, read,
                         states)
from support import rows

BOARD_ONLY = ["weight-sram", "regcmd-sram", "pingpong", "chain-length", "sram-contention",
              "sram-port", "sram-mapping", "activation-pipe", "uncached-read", "runtimes"]
ANYWHERE = ["cores", "noise", "cpu-load", "ktile", "dtype"]
WHOLE_MODEL = ["prefill", "decode", "knob", "builds"]
TUNINGS = ["qwen2.5-7b", "qwen2.5-7b-small", "int4"]
# A smaller buffer starts sooner.
SMALL_LOAD = ("{kind: memory,", "{kind: memory, buffer: 4MiB,")
NARROW = [("N: 18944", "N: 128"), ("N: 3584", "N: 128"), ("N: 512", "N: 128")]
US = r"[\d.]+ [nuµm]s"


def with_rows(entries):
    """Without a warm-up, aba traces one more launch of each arm after the recorded trials."""
    recorded = rows("out")
    return list(zip(recorded, entries[:len(recorded)], strict=True))


def trials(board):
    """Each row of the run, with the NPU's own account of what that trial gave it."""
    return with_rows(board.used())


def assert_each_arm_reads(board, factor, *operands, but=lambda row: False):
    seen = {(row[factor], used[operand]) for row, used in trials(board) for operand in operands
            if not but(row)}
    assert seen == {("dram", "dram"), ("sram", "sram")}


def voids(result):
    return {(row["case"], row["arm"]) for row in result["comparisons"] if row["verdict"] == "void"}


def assert_flat(result, metric=None):
    """No setting is faster in the double, so no published null result may break on it."""
    assert all(abs(row["change"]) < 0.01 for row in result["comparisons"]
               if row["verdict"] != "void" and metric in (None, row["metric"]))
    assert "broken" not in states(result)


@pytest.fixture
def table(aba):
    """The rows of the table in the run's report that has these among its columns."""
    def table(*columns):
        text = aba("report", "out", "--format", "markdown", status=None).stdout.replace("\\", "")
        for block in re.findall(r"(?:^\|.*\n)+", text, re.M):
            head, _, *body = ([cell.strip(" `*") for cell in line.split("|")[1:-1]]
                              for line in block.splitlines())
            if set(columns) <= set(head):
                return [dict(zip(head, row)) for row in body]
        raise AssertionError(f"no table has the columns {columns}:\n{text}")
    return table


def column(table, name):
    return [row[name] for row in table]


def all_match(pattern, table, *names):
    return all(re.match(pattern, row[name]) for row in table for name in names)


def test_no_file_is_left_out():
    assert {path.stem for path in EXPERIMENTS.glob("*.yaml")} == {
        *BOARD_ONLY, *ANYWHERE, *WHOLE_MODEL, *TUNINGS}


@pytest.mark.parametrize("name", sorted({*BOARD_ONLY, *ANYWHERE, *WHOLE_MODEL, *TUNINGS}
                                        - {"sram-mapping"}))
def test_every_file_that_submits_gates_on_stalls_and_soon_gives_up_on_a_lost_job(name):
    file = read(name)
    assert 1500 <= file["env"]["ORK_MM_TIMEOUT"] <= 3000
    assert {"stalls <= STALLS", "stalls == 0"} & {*file.get("require", []), *file.get("assert", [])}


@pytest.mark.parametrize("name", BOARD_ONLY + ANYWHERE)
def test_every_file_takes_the_same_precautions(name):
    file = read(name)
    assert next(iter(file)) == "question"
    assert file["env"]["ORK_*"] is None
    assert "grace" not in file and file["assert"] == ["correct == 1"]
    assert file.get("system", {}).get("soc") == ("rk3588" if name in BOARD_ONLY else None)
    assert all("runtime" in claim or claim["is"] == "void" or name == "sram-mapping"
               for claim in file.get("expect", []))


@pytest.mark.parametrize("name", BOARD_ONLY)
def test_off_the_board_it_is_void(aba, name):
    result = aba.json("run", name, status=3)
    assert {row["void_cause"] for row in result["comparisons"]} == {"refused"}
    assert "needs an RK3588" in " ".join(result["comparisons"][0]["notes"])
    assert states(result) <= {"undecided"}


def test_cores(run, rk3588, age):
    result = run("cores", M=2, K=512, N=192, status=None, edits=[("matmul", "matmul --calls 1")])
    assert (result["backend"], voids(result)) == ("npu", set())
    assert {(row["cores"], used["cores"]) for row, used in trials(rk3588)} == {("one", "1"),
                                                                               ("all", "3")}


def test_noise(run, rk3588, age):
    result = run("noise", edits=[("--m 128 --k 1024 --n 1024", "--m 2 --n 64 --calls 1")])
    assert not voids(result)
    assert_flat(result)


def test_weight_sram(run, rk3588, age, table, monkeypatch):
    monkeypatch.setenv("ORK_WEIGHT_SRAM", "0")  # left over in the user's shell
    assert_flat(run("weight-sram", N=32, edits=[ONE_CALL, ("M: 256", "M: 2"), ("4096", "8")]))
    assert_each_arm_reads(rk3588, "weight", "weight")
    times = table("case", "dram", "sram", "change")
    assert column(times, "case") == ["one tile", "six tiles"]
    assert all_match(US, times, "dram", "sram")


def test_regcmd_sram(run, rk3588, age, table):
    lacking = {("three cores", "sram")} if age == "august" else set()
    result = run("regcmd-sram", K=1024, N=192, status=3 if lacking else 0, edits=[ONE_CALL])
    assert voids(result) == lacking
    assert_flat(result)
    assert_each_arm_reads(rk3588, "regcmd", "commands",
                          but=lambda row: (row["case"], row["arm"]) in lacking)
    assert all_match(US, table("trial 1", "trial 2", "trial 3"), "trial 1", "trial 3")
    if not lacking:
        three_cores = table("metric", "dram", "sram")[1:]
        assert column(three_cores, "metric") == ["call_us", "begin_us", "end_us", "hw_us",
                                                 "job_hw_us"]
        assert all_match(US + r" \((1\.0.|0\.9.)×\)", three_cores, "sram")


def test_pingpong(run, rk3588, age, table):
    result = run("pingpong", TASKS=2, N=32, status=None, edits=[ONE_CALL])
    assert voids(result) == ({("default", "off+sram")} if age == "august" else set())
    assert_flat(result)
    assert all((row["pingpong"] == "on") == (used["pingpong"] == "1")
               for row, used in trials(rk3588))
    if age == "october":
        assert_each_arm_reads(rk3588, "regcmd", "commands")
        grid = table("pingpong", "regcmd: dram", "regcmd: sram")
        assert column(grid, "pingpong") == ["on", "off"]
        assert all_match(US, grid, "regcmd: dram", "regcmd: sram")
        assert len(table("trial 1", "trial 2", "trial 3")) == 4


def test_chain_length(run, rk3588, age):
    result = run("chain-length", "--case=1 task", "--case=6 tasks", N=32,
                 WEIGHTS=2, status=None, edits=[ONE_CALL])
    assert not voids(result) and len(result["fits"]) == 2
    for line in result["fits"]:
        assert line["per_size"]["value"] == pytest.approx(5 + 1024 * 32 / 25600, rel=0.02)


def test_uncached_read(run, rk3588, age, table):
    """The double's mappings are all plain memory, so the times mean nothing here."""
    assert not voids(run("uncached-read", N=128, status=None, edits=[ONE_CALL]))
    assert {row["output_direct_bytes"] for row in rows("out")} == {str(3 * 128 * 4)}
    assert column(table("fetch", "fetch_us"), "fetch") == ["values", "burst"]
    assert "call_us" in column(table("metric", "values", "burst"), "metric")


@needs_two_cpus
def test_cpu_load(run, rk3588, age):
    result = run("cpu-load", K=1024, N=32, edits=[
        ONE_CALL, ("{load: memory}", "{load: {kind: memory, buffer: 4MiB}}")])
    assert len(result["comparisons"]) == 2 and not voids(result)


@needs_two_cpus
def test_sram_contention(run, rk3588, age, table):
    result = run("sram-contention", edits=[ONE_CALL, SMALL_LOAD])
    assert_each_arm_reads(rk3588, "weight", "weight")
    for row in rows("out"):
        assert (row["load_share"] == "") == (row["beside"] == "idle")
        assert float(row["total_gbps"]) == pytest.approx(
            float(row["weight_gbps"]) + float(row["load_rate"] or 0))
    shares = by("name", result["effects"], kind="ratio")
    assert shares.keys() == {"dram share of solo", "sram share of solo"}
    assert all(abs(share["change"]) < 0.01 for share in shares.values())
    assert set(column(table("metric", "trial 1", "trial 3"), "metric")) == {"weight_gbps",
                                                                            "load_share"}


@needs_two_cpus
def test_sram_port(run, rk3588, age, table):
    result = run("sram-port", "--case=160 KiB", TASKS=2, status=None, edits=[ONE_CALL, SMALL_LOAD])
    assert not voids(result)
    assert_each_arm_reads(rk3588, "weight", "weight")
    assert by("name", result["effects"], kind="ratio").keys() == {
        "dram share", "sram share", "sram against dram"}
    grid = table("weight", "beside: idle", "beside: spin", "beside: memory")
    assert column(grid, "weight")[:2] == ["dram", "sram"]
    assert all_match(r"[\d.]+ GB/s", grid, "beside: idle", "beside: spin", "beside: memory")
    assert all((row["total_gbps"] == row["weight_gbps"]) == (row["beside"] != "memory")
               for row in rows("out"))


@needs_two_cpus
def test_activation_pipe(run, rk3588, age):
    result = run("activation-pipe", "--case=idle", "--case=6 GB/s", M=4, N=64, edits=[
        ONE_CALL, ('rate: "{GBPS}"', 'rate: "{GBPS}", min_rate: 0.001, buffer: 4MiB')])
    assert not voids(result)
    assert_each_arm_reads(rk3588, "activations", "input", "output")
    assert "crossing" in by("arm", result["fits"])["sram"]
    for row in rows("out"):
        parts = sum(float(row[part]) for part in ("feed_us", "call_us", "fetch_us"))
        assert float(row["pipe_us"]) == pytest.approx(parts)


@needs_two_cpus
def test_sram_mapping(run, rk3588, table):
    """It loads no runtime. The double's mappings are plain memory, so the speeds mean nothing."""
    result = run("sram-mapping", "--case=cacheable with flush", FLUSH="ioctl",
                 edits=[SMALL_LOAD], status=None)
    assert len(result["comparisons"]) == 2 * 2
    assert all(row["arm_value"] > 0 and row["void_cause"] in (None, "return")
               for row in result["comparisons"])
    for row, made in with_rows(rk3588.journal("create")):
        assert ("flags=0x103 " if row["buffer"] == "sram" else "flags=0x3 ") in made
    grid = table("buffer", "beside: idle", "beside: memory")
    assert all_match(r"[\d.]+ [MG]B/s", grid, "beside: idle", "beside: memory")


def test_ktile(run, rk3588, age, table):
    result = run("ktile", M=2, status=None, edits=[ONE_CALL, *NARROW])
    assert voids(result) == {("down", "1024")}
    assert {(row["ktile"], used["k"]) for row, used in trials(rk3588) if row["case"] != "down"} == {
        ("default", "3584"), ("1024", "1024")}
    assert by("case", result["claims"])["down"]["state"] == "holds"
    assert column(table("case", "change"), "case") == ["q_proj", "kv_proj", "gate_up", "down"]


def test_the_board_pages_check_can_pass(aba, rk3588):
    files = [edited("weight-sram", [ONE_CALL, ("M: 256", "M: 2"), ("4096", "4"),
                                    ("N: 1024", "N: 32")]),
             edited("regcmd-sram", [ONE_CALL, ("K: 3072, N: 1024", "K: 512, N: 192")]),
             edited("ktile", [ONE_CALL, ("M: 256", "M: 1"), *NARROW])]
    aba("check", *files, "--set=MS=1", "--warmup", 0, "--precision", "none",
        "--max-trials", 6)


def test_dtype(run, rk3588, age):
    result = run("dtype", "--case=kv_proj", "--case=down", M=2, edits=[
        ONE_CALL, *((old, "N: 64") for old, _ in NARROW)])
    assert {(row["type"], used["bits"]) for row, used in trials(rk3588)} == {
        ("i8", "8"), ("i4", "4"), ("f16", "16")}
    assert len(result["comparisons"]) == 4 and not voids(result)


def test_dtype_on_the_host(run):
    result = run("dtype", "--case=kv_proj", M=2, status=None, edits=[ONE_CALL])
    assert result["backend"] == "host"
    assert {(row["bits_used"], row["correct"]) for row in rows("out")} == {
        ("8", "1"), ("4", "1"), ("16", "1")}


@pytest.mark.parametrize("old, void", [("august", False), ("october", True)])
def test_runtimes(run, rk3588, old, void):
    shutil.copy(rk3588.runtime("october"), "new.so")
    result = run("runtimes", "--case=kv_proj", M=1, OLD=rk3588.runtime(old), NEW="new.so",
                 status=3 if void else 0, edits=[ONE_CALL, *NARROW])
    assert bool(voids(result)) == void


def test_prefill(run, rk3588, age):
    result = run("prefill", LLAMA_BENCH=LLAMA_BENCH)
    assert {(row["knob"], used["cores"]) for row, used in trials(rk3588)} == {("unset", "3"),
                                                                              ("set", "1")}
    # A call is 60 us of products and 10 us of the CPU's, and each core's program costs 5 us.
    assert result["comparisons"][0]["change"] == pytest.approx(86.44 / 76.44 - 1, abs=0.02)


def test_decode_answers_although_single_tokens_stay_on_the_cpu(run, rk3588):
    assert not voids(run("decode", LLAMA_BENCH=LLAMA_BENCH))
    assert {row["new_tokens"] for row in rows("out")} == {"64"}


@pytest.fixture
def tools(monkeypatch):
    monkeypatch.setenv("PATH", f"{LLAMA_BENCH.parent}:{os.environ['PATH']}")


def test_knob(run, rk3588, tools):
    result = run("knob", KNOB="ORK_NPU_MC", VALUE=2)
    changes = {row["metric"]: row["change"] for row in result["comparisons"]}
    assert changes == pytest.approx(
        {"prefill_ts": 86.44 / 81.44 - 1, "decode_ts": 0, "perplexity": 0}, abs=0.02)
    assert {row["perplexity"] for row in rows("out")} == {"31.4913"} and states(result) == {"holds"}


def test_a_knob_that_costs_quality_fails_the_check(aba, rk3588, tools):
    result = aba.json("check", "knob", "--set=KNOB=ORK_COARSE", "--set=VALUE=32.1", "--warmup", 0,
                      "--max-trials", 4, status=1)
    assert states(result) == {"broken"}


def test_perplexities_are_shown_with_the_digits_that_tell_them_apart(run, table, rk3588, tools):
    run("knob", KNOB="ORK_COARSE", VALUE="31.5320")
    assert column(table("knob", "perplexity"), "perplexity") == ["31.49", "31.53"]


def test_perplexity_alone_takes_seven_trials(aba, rk3588, tools):
    Path("quality.yaml").write_text(json.dumps({
        "command": "aba-ork watch -- ork_ppl model.gguf text.txt",
        "factors": {"cores": {"all": {}, "one": {"env": {"ORK_NPU_MC": 1}}}},
        "metrics": {"perplexity": read("knob")["metrics"]["perplexity"]}, "expect": "not worse"}))
    aba("check", "quality.yaml")
    assert len(rk3588.used()) == 7


def test_a_misspelt_knob_is_void(run, rk3588, tools):
    result = run("knob", KNOB="ORK_NPU_CM", VALUE=2, status=3)
    assert "never reads ORK_NPU_CM" in result["comparisons"][0]["notes"][0]


@pytest.mark.parametrize("knob", ["ORK_*", "A=1", ""])
def test_a_knob_must_be_one_name(aba, knob):
    assert "environment variable" in aba("plan", "knob", f"--set=KNOB={knob}", status=2).stderr


@pytest.mark.parametrize("old, void", [("august", False), ("october", True)])
def test_builds(run, rk3588, old, void):
    for folder, age in ("old one", old), ("new", "october"):
        Path(folder).mkdir()
        shutil.copy(rk3588.runtime(age), f"{folder}/libggml-ork.so")
        for name in "ork_bench", "ork_ppl":
            Path(folder, name).symlink_to(LLAMA_BENCH)
    result = run("builds", OLD="old one", status=3 if void else 0)
    assert ("runtime_sha256 differs" in str(result["comparisons"][0]["notes"])) == void


@pytest.mark.parametrize("name, flags, variables", [
    pytest.param("cores", [], {"M": 8, "K": 512}, marks=needs_two_cpus),
    ("ktile", ["--case", "kv_proj"], {"M": 4}),
])
def test_on_the_host_it_runs_and_settles_no_published_claim(run, name, flags, variables):
    result = run(name, *flags, status=None, **variables)
    assert (result["backend"], states(result)) == ("host", {"undecided"})
    assert all(row["trials"] == 3 and row["void_cause"] in (None, "return")
               for row in result["comparisons"])
