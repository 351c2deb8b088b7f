"""Each way in which the runtime or the driver misleads, or can be wedged, is caught."""
import fcntl
import os
import signal

import pytest

from support import wait_for

WEIGHT = "--k 512 --n 1024 --calls 1"
WEIGHT_BYTES = 512 * 1024
CALLS = ["matmul --m 1 --cores 1", "matmul --m 4 --cores 1", "matmul --m 1 --cores 3",
         "chain --tasks 2 --cores 1"]


@pytest.mark.parametrize("call, env, read", [
    (CALLS[0], {}, True), (CALLS[1], {}, False), (CALLS[2], {}, False), (CALLS[3], {}, False),
    (CALLS[1], {"ORK_NO_BF": 1}, True), (CALLS[3], {"ORK_NO_BF": 1}, True),
    (CALLS[2], {"ORK_KTILE": 256}, True), (CALLS[2], {"ORK_KTILE": 512}, False),
])
def test_a_weight_counts_as_in_sram_only_if_that_copy_is_read(ork, board, call, env, read):
    got = ork(f"{call} {WEIGHT}", ORK_WEIGHT_SRAM=1, ORK_NO_SRAM_DB=1, **env)
    assert board.used()[0]["weight"] == ("sram" if read else "dram")
    assert got["weight_bytes"] == WEIGHT_BYTES
    assert got["sram_bytes"] == (WEIGHT_BYTES if read else 0)
    assert got["sram_unread_bytes"] == (0 if read else WEIGHT_BYTES)
    assert ("set ORK_NO_BF=1" in got["stderr"]) != read


def test_a_chain_without_the_full_copy_takes_one_slice(ork, board):
    assert "no more than one K-slice" in ork.fails("chain --k 2048", 2, ORK_NO_BF=1)


@pytest.mark.parametrize("call, knob, in_sram", [
    (CALLS[0], None, []), (CALLS[0], "ORK_SRAM_REGCMD", ["august", "october"]),
    (CALLS[2], None, ["october"]), (CALLS[2], "ORK_NO_SRAM_DB", []),
    (CALLS[3], None, ["october"]), (CALLS[3], "ORK_SRAM_REGCMD", []),
])
def test_commands_are_in_sram_only_if_that_buffer_is_read(ork, board, age, call, knob, in_sram):
    got = ork(f"{call} {WEIGHT}", **({knob: 1} if knob else {}))
    assert board.used()[0]["commands"] == ("sram" if age in in_sram else "dram")
    assert got["regcmd_bytes"] == 896 * got["programs"]
    assert got["regcmd_sram_bytes"] == (got["regcmd_bytes"] if age in in_sram else 0)
    assert got["sram_bytes"] == 0


def test_partial_placement(ork, board):
    got = ork("matmul --k 1024 --n 1024 --m 2 --calls 1", ORK_WEIGHT_SRAM=1, ORK_NO_BF=1)
    assert (got["sram_bytes"], got["weight_bytes"]) == (764 * 1024, 1024 * 1024)


def test_a_stock_kernel_places_nothing(ork, board):
    board.set_node("card1", "rknpu", sram=0)
    got = ork(f"matmul --m 1 --cores 1 {WEIGHT}", ORK_WEIGHT_SRAM=1, ORK_SRAM_REGCMD=1)
    assert (got["sram_bytes"], got["regcmd_sram_bytes"], got["correct"]) == (0, 0, 1)


@pytest.mark.parametrize("value", ["0", "", "off", "False"])
@pytest.mark.parametrize("knob", ["ORK_WEIGHT_SRAM", "ORK_NO_SRAM_DB", "ORK_NEW_SWITCH"])
def test_zero_would_turn_a_knob_on(ork, board, knob, value):
    """aba has no list with the last of these in it."""
    assert f"{knob}={value} turns the knob on" in ork.fails(f"matmul --m 1 {WEIGHT}", 2,
                                                            **{knob: value})


def test_zero_is_fine_for_a_knob_whose_value_is_read(ork, board):
    got = ork(f"matmul --m 1 {WEIGHT}", ORK_NEW_COUNT=0, ORK_NEVER_READ=0)
    assert (got["knobs_read"], got["inert_env"]) == ("ORK_NEW_COUNT:0", "ORK_NEVER_READ:0")
    assert board.journal("new knob on") == []


def test_a_word_would_leave_pingpong_on(ork, board):
    assert "reads a word as 0" in ork.fails("chain", 2, ORK_NO_PINGPONG="true")
    assert [ork("chain --calls 1", ORK_NO_PINGPONG=n)["pingpong_used"] for n in (0, 1)] == [1, 0]
    assert [used["pingpong"] for used in board.used()] == ["1", "0"]


@pytest.mark.parametrize("call", ["matmul --m 2 --check full", "matmul --m 2 --check freivalds",
                                  "chain --k 512", "matmul --m 2 --k 64 --type i4",
                                  "matmul --m 2 --k 64 --type f16"])
@pytest.mark.parametrize("fault, at", [("wrong", 0), ("wrong-once", 1), ("wrong-once", 4),
                                       ("timeout", 2), ("timeout", 5), ("unwritten", 4)])
def test_a_wrong_output_with_return_zero(ork, board, call, fault, at):
    got = ork(f"{call} --n 64 --calls 6", DOUBLE_FAULT=fault, DOUBLE_FAULT_CALL=at)
    assert got["correct"] == 0


@pytest.mark.parametrize("call, env, logged, correct", [
    ("matmul --m 1 --cores 1", {}, 0, 0),
    ("matmul --m 1", {}, 0, 0),
    ("matmul --m 1", {"ORK_COLSPLIT_SERIAL": 1}, 1, 1),
    ("chain", {}, 1, 1),
    ("matmul --m 2 --type i4", {}, 1, 1),
    ("matmul --m 2 --type f16", {}, 0, 1),
])
def test_a_stall_is_counted_on_every_path(ork, board, call, env, logged, correct):
    line = f"{call} --k 512 --n 192 --calls 3"
    assert ork(line, **env)["stalls"] == 0
    got = ork(line, DOUBLE_FAULT="stall", **env)
    assert (got["stalls"], got["recoveries"], got["correct"]) == (1, logged, correct)
    assert board.journal("lost") == [f"lost timeout_ms={1500 if 'i4' in call else 3000}"]


def test_a_stall_that_fills_the_whole_trial_is_counted(ork, board):
    got = ork("matmul --m 1 --n 64 --cores 1", DOUBLE_FAULT="stall", DOUBLE_FAULT_CALL=2)
    assert (got["calls"], got["stalls"]) == (1, 1)


def test_the_authors_kernel_shows_a_stall_that_leaves_no_other_trace(ork, board):
    line, env = "matmul --m 1 --n 64 --cores 1 --calls 2", {"DOUBLE_FAULT_CALL": 1}
    assert "kernel_stalls" not in ork(line)
    board.write("sys/module/rknpu/parameters/cnt_commit", "107\n")
    board.write("sys/module/rknpu/parameters/cnt_done", "100\n")
    assert ork(line)["kernel_stalls"] == 0
    got = ork(line, DOUBLE_FAULT="stall", **env)
    assert (got["stalls"], got["kernel_stalls"]) == (1, 1)


@pytest.mark.parametrize("warmup", [0, 1])
def test_a_job_that_overruns_its_buffer_is_never_submitted(ork, board, warmup):
    said = ork.fails(f"matmul --m 1 --n 192 --warmup {warmup}", 3, DOUBLE_FAULT="overrun")
    assert "would write 240 bytes past the end" in said and board.journal("submit") == []


def test_a_knob_that_the_library_reads_while_it_loads(ork, board):
    got = ork("matmul --m 1 --n 64 --calls 1", ORK_READ_AT_LOAD=1)
    assert (got["knobs_read"], got["inert_knobs"]) == ("ORK_READ_AT_LOAD:1", 0)


@pytest.fixture
def on_first_cpu():
    cpus = os.sched_getaffinity(0)
    if not {0, os.cpu_count() - 1} <= cpus or len(cpus) < 2:
        pytest.skip("needs the first CPU and the last")
    os.sched_setaffinity(0, {0})
    yield
    os.sched_setaffinity(0, cpus)


def test_the_runtime_is_kept_on_the_cpus_given(ork, board, on_first_cpu):
    assert ork("matmul --m 1 --calls 1")["left_cpus"] == 0
    deaf = f"--lib {board.doubles}/libork_npu_early.so"
    assert ork(f"matmul --m 1 --calls 1 {deaf}")["left_cpus"] == 1


def test_another_driver_on_card1(ork, board):
    board.set_node("card1", "panthor")
    assert ork("info")["backend"] == "host"
    for line in ("matmul --backend npu", "sram-probe", "sram-alloc", "cpu-bw"):
        assert "has the driver panthor" in ork.fails(line, 3)
    assert "is not the NPU (panthor)" in ork.fails(
        "info", 2, ORK_NPU_CARD=board.root / "dev/dri/card1")
    assert board.journal() == []


def test_the_npu_is_found_on_another_card(ork, board):
    board.set_node("card1", "panthor")
    board.set_node("card2", "rknpu")
    assert ork("matmul --m 1 --calls 1")["backend"] == "npu"
    assert ork("sram-probe")["device"].endswith("/card2")
    assert "only opens card1" in ork.fails(f"info --lib {board.doubles}/libork_npu_early.so", 3)


def test_a_card_given_by_number(ork, board):
    assert "full path" in ork.fails("info", 2, ORK_NPU_CARD=1)


@pytest.mark.parametrize("line, env, message", [
    ("sram-alloc --flags 0x50b", {}, "task descriptors"),
    ("sram-alloc --flags 0x108", {}, "task descriptors"),
    ("sram-alloc --flags 0x60b", {}, "task descriptors"),
    ("sram-alloc --flags 0x1503", {}, "bits that the driver lacks"),
    ("chain --tasks 74 --cores 1", {}, "holds 73"),
    ("chain --tasks 37 --m 65 --n 32 --cores 1", {}, "holds 73"),
    ("matmul", {"ORK_BIMPORT_DOM": 1}, "can wedge"),
    ("matmul", {"ORK_IOVA_CEIL_MB": 4096}, "can wedge"),
    ("matmul", {"ORK_RC_UNCACHED": 1}, "SIGBUS"),
    ("matmul", {"ORK_USE_ORKD": 1}, "daemon"),
])
def test_known_wedges_are_refused(ork, board, line, env, message):
    assert message in ork.fails(line, 2, **env)
    assert board.journal("submit") == []


@pytest.mark.parametrize("age", ["", "_early"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_waits_for_the_submit_and_the_cleanup(ork, board, age, number):
    worker = ork.start(f"matmul --m 1 --calls 600 --lib {board.doubles}/libork_npu{age}.so",
                       DOUBLE_FAULT="slow")
    with worker, open(board.lock, "a") as lock:
        wait_for(lambda: board.journal("submit"))
        with pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        worker.send_signal(number)
        assert worker.communicate(timeout=60)[0] == ""
    assert worker.returncode == -number
    assert board.journal()[-1] == "free"
