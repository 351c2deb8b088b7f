"""Binding the NPU runtime, and choosing between it and the host library."""
import os

import pytest

from support import BUILD

PROGRAM_US = 5 + 1024 * 1024 / 25600  # in the double, for one row and the default weight


def test_the_installed_runtime_is_preferred_and_left_tidy(ork, board):
    got = ork("matmul --m 2 --calls 2")
    assert (got["backend"], got["runtime"], got["soc"]) == ("npu", "1.0.165", "rk3588")
    assert (got["correct"], got["cores_used"], got["inert_knobs"]) == (1, 3, 0)
    assert len(board.journal("create")) == len(board.journal("destroy"))
    assert board.journal("free") == ["free"]


@pytest.mark.parametrize("library", ["libork_npu.so", "libork_npu_old.so", "host"])
@pytest.mark.parametrize("kind, bits, line", [
    ("i4", 4, "matmul --m 5 --k 10816 --n 128"), ("i4", 4, "chain --k 96 --n 64"),
    ("f16", 16, "matmul --m 5 --k 2080 --n 144"), ("f16", 16, "chain --m 3 --k 96 --n 48"),
])
def test_the_other_types_are_exact(ork, board, library, kind, bits, line):
    backend = "--backend host" if library == "host" else f"--lib {board.doubles / library}"
    got = ork(f"{line} --type {kind} --calls 1 --check full {backend}")
    k, n = int(line.split()[-3]), int(line.split()[-1])
    assert (got["type"], got["bits_used"], got["correct"]) == (kind, bits, 1)
    assert got["weight_bytes"] == k * n * bits / 8
    assert got["weight_gbps"] == pytest.approx(got["weight_bytes"] / got["task_us"] / 1e3, rel=1e-5)


def test_a_type_that_the_runtime_lacks(ork, board):
    early = f"--lib {board.doubles}/libork_npu_early.so"
    assert "cannot run i4 products" in ork.fails(f"matmul --type i4 {early}", 3)


def test_info_runs_no_product(ork, board):
    got = ork("info")
    assert (got["backend"], got["cores"], got["symbols"]) == ("npu", 3, "new")
    assert "ORK_SRAM_REGCMD" in got["knobs"] and "ORK_SMALLTILE" not in got["knobs"]
    assert board.journal("submit") == []


def test_counters_are_per_timed_call(ork, board):
    got = ork("chain --tasks 6 --cores 1 --warmup 5 --calls 4")
    assert (got["jobs"], got["programs"]) == (1, 6)
    assert got["call_us"] == pytest.approx(6 * PROGRAM_US, rel=0.01)
    assert got["call_us"] == pytest.approx(got["begin_us"] + got["end_us"], rel=0.002)


def test_no_timed_call_is_decoded(ork, board):
    assert ork("matmul --m 1 --cores 3 --warmup 3 --calls 20")["jobs_decoded"] == 3


def test_the_weights_take_turns(ork, board):
    got = ork("chain --tasks 2 --k 512 --n 64 --weights 5 --calls 3")
    assert (got["weight_bytes"], got["programs"], got["correct"]) == (5 * 512 * 64, 2, 1)


@pytest.mark.parametrize("env, direct", [({}, 0), ({"ORK_ZC_OUT": 1}, 4 * 64 * 4)])
def test_an_output_counts_as_in_place_only_if_the_npu_wrote_there(ork, board, env, direct):
    got = ork("matmul --m 4 --k 512 --n 64 --cores 1 --calls 2 --input sram --output sram", **env)
    assert (got["input_direct_bytes"], got["input_sram_bytes"]) == (4 * 512, 4 * 512)
    assert (got["output_direct_bytes"], got["output_sram_bytes"]) == (direct, direct)
    assert got["correct"] == 1 and got["feed_us"] > 0 and got["fetch_us"] > 0


def test_addresses_repeat_across_domains(ork, board):
    got = ork("matmul --m 1 --cores 1 --calls 1", DOUBLE_FAULT="domains")
    assert (got["regcmd_bytes"], got["regcmd_sram_bytes"]) == (896, 0)


def test_what_cannot_be_decoded_is_left_out(ork, board):
    got = ork("matmul --m 1 --cores 1 --calls 1", DOUBLE_FAULT="imported")
    assert (got["jobs"], got["cores_used"], got["correct"]) == (1, 1, 1)
    assert not {"sram_bytes", "regcmd_sram_bytes", "ktile_used", "work_digest"} & got.keys()


def test_a_patched_kernel_fills_in_for_the_runtime(ork, board):
    line = "matmul --m 1 --cores 1 --calls 3"
    early = f"{line} --lib {board.doubles}/libork_npu_early.so"
    assert "hw_us" not in ork(early)
    assert ork(line)["hw_us"] == 0
    board.write("sys/module/rknpu/parameters/hw_n", "0\n")
    for got in (ork(early), ork(line)):
        assert (got["hw_us"], got["jobs"]) == (pytest.approx(PROGRAM_US, rel=0.005), 1)


@pytest.mark.parametrize("age, size", [("old", 40), ("early", 32)])
def test_old_names_need_the_task_size_only_for_chains(ork, board, age, size):
    library = f"--calls 2 --lib {board.doubles}/libork_npu_{age}.so"
    assert ork(f"matmul --m 2 {library}")["correct"] == 1
    assert "--task-bytes" in ork.fails(f"chain {library}", 2)
    assert ork(f"chain {library} --task-bytes {size}")["correct"] == 1
    assert ork(f"chain {library}", ABA_ORK_TASK_BYTES=size)["correct"] == 1


def test_new_names_rule_out_short_tasks(ork, board):
    assert "its tasks are 40 bytes" in ork.fails("chain --task-bytes 32", 2)


def test_a_chain_takes_one_core_or_all(ork, board):
    assert ork("chain --calls 1")["cores_used"] == 3
    assert "one core or on all" in ork.fails("chain --cores 2", 2)


def test_separate_calls_for_comparison(ork, board):
    got = ork("chain --submit separate --tasks 4 --cores 1 --calls 2")
    assert (got["jobs"], got["programs"], got["cores_used"], got["correct"]) == (4, 4, 1, 1)


def test_a_chain_that_spreads_anyway_is_seen(ork, board):
    assert ork("chain --cores 1 --calls 1", DOUBLE_FAULT="chain-spreads")["cores_used"] == 3


@pytest.mark.parametrize("options", ["--m 1 --cores 1", "--m 2 --cores 1", "--m 1 --cores 3"])
def test_an_early_runtime_is_watched_as_well(ork, board, options):
    line = f"matmul {options} --k 512 --n 512 --calls 1"
    early = ork(f"{line} --lib {board.doubles}/libork_npu_early.so", ORK_WEIGHT_SRAM=1)
    assert early["sram_bytes"] == ork(line, ORK_WEIGHT_SRAM=1)["sram_bytes"]


def test_a_knob_that_this_runtime_predates(ork, board):
    got = ork(f"matmul --m 1 --calls 1 --lib {board.doubles}/libork_npu_early.so",
              ORK_SMALLTILE=1)
    assert (got["inert_knobs"], got["smalltile_used"]) == (1, 0)
    assert "never reads it" in got["stderr"]


def test_backend_host_leaves_the_npu_alone(ork, board):
    assert ork("matmul --m 1 --backend host")["backend"] == "host"
    assert ork("matmul --m 1", ABA_ORK_BACKEND="host")["backend"] == "host"
    assert board.journal() == [] and not board.lock.exists()


def test_only_auto_falls_back_without_a_device(ork, board):
    (board.root / "dev/dri/card1").unlink()
    got = ork("info")
    assert got["backend"] == "host" and "no NPU" in got["stderr"]
    assert "no DRM node has the rknpu driver" in ork.fails("info --backend npu", 3)


@pytest.mark.parametrize("fault, message", [
    ("init", "could not start"), ("pack", "could not pack"), ("submit", "the NPU was reset"),
])
def test_auto_never_falls_back_after_a_failure(ork, board, fault, message):
    assert message in ork.fails("matmul --m 1 --cores 1", 3, DOUBLE_FAULT=fault)


def test_a_runtime_that_does_not_load_is_a_failure(ork, board, tmp_path):
    assert "undefined symbol" in ork.fails("info", 3, LD_PRELOAD="")
    (tmp_path / "libork_npu.so").write_text("cut short")
    assert "cannot load libork_npu.so" in ork.fails("info", 3, LD_LIBRARY_PATH=tmp_path)


@pytest.mark.skipif(os.geteuid() == 0, reason="root opens any node")
def test_a_node_that_cannot_be_opened_is_not_taken_for_no_device(ork, board):
    (board.root / "dev/dri/card1").chmod(0)
    assert "join the groups video and render" in ork.fails("info", 3)


def test_a_library_of_the_wrong_kind(ork, board):
    assert "host library" in ork.fails(f"info --backend npu --lib {BUILD}/libork_host.so", 2)
    assert "NPU runtime" in ork.fails(f"info --backend host --lib {board.doubles}/libork_npu.so", 2)
    assert "no ork_npu_init" in ork.fails(f"info --lib {board.doubles}/librknpu_double.so", 3)
