"""The watcher, inside programs that are not aba's."""
import json
import os
import re
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from support import BUILD, wait_for

PROGRAMS = Path(__file__).parent / "doubles"
LLAMA = [PROGRAMS / "llama-bench", "-m", "model.gguf", "-t", 4, "-p", 4, "-n", 0]
ON_NPU = [*LLAMA, "-ngl", 0]
DRAM, SRAM = 0x403, 0x503
INT8, FLOAT16, INT32, FLOAT32 = 0, 2, 4, 5
PLACED = {"weight_bytes", "input_bytes", "output_bytes", "regcmd_bytes", "work_digest"}


def convolution(size, channels, kernels, kernel=1, precision=INT8, result=INT32, at=(0, 0)):
    """The registers that give a program's sizes and addresses. `size` is (width, height)."""
    width, height = size
    weight_bytes = channels * kernels * kernel ** 2 * (2 if precision == FLOAT16 else 1)
    return [[0x100c, precision << 7 | precision << 4], [0x1020, width << 16 | height],
            [0x1024, channels - 1 << 16 | channels], [0x1030, weight_bytes], [0x1038, kernels],
            [0x1070, ["input", at[0]]], [0x1110, ["weight", 0]], [0x4010, result << 29],
            [0x4020, ["output", at[1]]], [0x4030, width - kernel], [0x4034, height - kernel],
            [0x403c, kernels - 1 << 16 | kernels - 1], [0x0008, 0xd]]


PRODUCT = convolution((1, 4), 32, 32)


@pytest.fixture
def submit(ork, board):
    """What the watcher makes of a job. A buffer is given as [size, flags]."""
    def submit(*programs, buffers=None, options=(), **job):
        made = {name: [1 << 20, DRAM] for name in ("commands", "weight", "input", "output")}
        Path("job.json").write_text(json.dumps(
            {"buffers": made | (buffers or {}), "programs": programs} | job))
        return ork.watch(PROGRAMS / "submit", "job.json", options=options,
                         DOUBLE_FAULT="runs-nothing")
    return submit


def sizes(got):
    return got["weight_bytes"], got["input_bytes"], got["output_bytes"], got["ktile_used"]


@pytest.mark.parametrize("program, expected", [
    (PRODUCT, (1024, 128, 512, 32)),
    (convolution((14, 14), 32, 128, 3, FLOAT16, FLOAT16), (73728, 12544, 36864, 32)),
    (convolution((8, 8), 160, 320, 3, FLOAT16, FLOAT16), (921600, 20480, 23040, 160)),
    (convolution((14, 14), 256, 512, 1, FLOAT16, FLOAT16), (262144, 100352, 200704, 256)),
])
def test_the_sizes_are_those_that_rockchips_runtime_gives(submit, program, expected):
    """The last three are its own figures for these shapes, in allbilly/rk3588's captures."""
    assert sizes(submit(program)) == expected


def test_later_programs_inherit_the_registers_that_they_leave_alone(submit):
    """Rockchip's runtime writes two programs in full, and then only addresses."""
    full = [convolution((1, 39), 416, 416, 1, FLOAT16, FLOAT32, (32448 * n, 64896 * n))
            for n in range(4)]
    short = [[entry for entry in program if entry[0] in (0x1070, 0x1110, 0x4020, 0x0008)]
             for program in full]
    got = submit(*full[:2], *short[2:])
    assert (got["programs"], *sizes(got)) == (4, 346112, 4 * 32448, 4 * 64896, 416)
    assert not {"weight_bytes", "input_bytes"} & submit(full[0], short[1]).keys()


def test_a_program_built_for_an_older_driver(submit):
    assert submit(PRODUCT, create=40, buffers={"weight": [4096, SRAM]})["sram_bytes"] == 1024


def test_a_weight_that_runs_out_of_sram(submit, board):
    board.set_node("card1", "rknpu", sram=8192)
    got = submit(convolution((1, 1), 512, 64), buffers={"weight": [32768, SRAM]})
    assert (got["weight_bytes"], got["sram_bytes"]) == (32768, 8192)


def test_the_digests_tell_work_from_placement_and_ignore_addresses(submit):
    def digests(*programs, **job):
        got = submit(*programs, **job)
        return got["work_digest"], got["placement_digest"]

    work, placement = digests(PRODUCT)
    assert digests(convolution((1, 4), 32, 32, at=(4096, 8192))) == (work, placement)
    moved = digests(PRODUCT, buffers={"weight": [4096, SRAM]})
    assert moved[0] == work and moved[1] != placement
    for changed in digests(convolution((1, 4), 64, 32)), digests(PRODUCT, flags=1):
        assert changed[0] != work and changed[1] == placement


@pytest.mark.parametrize("program, job, absent", [
    (PRODUCT, {"count": 2}, PLACED),
    (PRODUCT, {"base": 4096}, PLACED),
    ([[0x1110, 64] if entry[0] == 0x1110 else entry for entry in PRODUCT], {}, {"weight_bytes"}),
    (PRODUCT, {"buffers": {"output": [4096, 0x603]}}, {"output_bytes"}),
    (convolution((1, 4), 512, 512), {"buffers": {"weight": [4096, DRAM]}}, {"weight_bytes"}),
    (convolution((1, 4), 32, 32, precision=7), {}, {"input_bytes"}),
])
def test_nothing_is_guessed(submit, program, job, absent):
    assert PLACED - submit(program, **job).keys() == absent


@pytest.mark.parametrize("mask, cores, programs", [(1, 1, 1), (6, 2, 2), (7, 3, 3), (0, None, 1)])
def test_cores(submit, mask, cores, programs):
    got = submit(PRODUCT, cores=mask)
    assert (got.get("cores_used"), got["jobs"], got["programs"]) == (cores, 1, programs)


def test_a_trace_names_each_buffer_and_operand(submit):
    trace = submit(PRODUCT, options=["--trace"])["stderr"]
    assert "[watch] buffer 3: 1048576 bytes at 0x" in trace
    assert "[watch]   weight       1024 bytes at 0x" in trace and ", in buffer 3\n" in trace


def test_llama_bench_behind_a_shell(ork, board):
    line = " ".join(map(str, ON_NPU))
    got = ork.watch("sh", "-c", f"{line} && {line}", options=["--jobs", 4], ORK_NPU_MC=2,
                    ORK_UNKNOWN=1)
    assert (got["jobs"], got["jobs_decoded"], got["cores_used"]) == (2 * 7 * 2, 4, 2)
    assert "stalls" not in got and "Only 4 of the jobs were timed" in got["stderr"]
    assert (got["knobs_read"], got["inert_env"]) == ("ORK_NPU_MC:2", "ORK_UNKNOWN:1")


def test_preloaded_by_hand(board):
    preload = f"{BUILD}/libork_watch.so:{os.environ['LD_PRELOAD']}"
    done = subprocess.run(list(map(str, ON_NPU)), capture_output=True, text=True, check=True,
                          env=os.environ | {"LD_PRELOAD": preload, "ORK_NEW_SWITCH": "0"})
    assert json.loads(done.stdout)[0]["n_prompt"] == 4
    assert {"jobs=21", "ktile_used=2048"} <= set(done.stderr.splitlines())
    assert "ORK_NEW_SWITCH is only tested for presence" in done.stderr


def test_a_program_that_never_submits_is_void_without_being_told(aba, board):
    watched = "aba-ork watch -- " + " ".join(map(str, LLAMA))
    result = aba.json("compare", "--runs", 3, "--warmup", 0, f"{watched} -ngl 0", watched, status=3)
    assert "nothing was submitted" in " ".join(result["comparisons"][0]["notes"])


def test_zero_is_caught_in_a_watched_program(ork, board):
    _, said = ork.run(["watch", "--", *ON_NPU], 2, ORK_NEW_SWITCH=0)
    assert "ORK_NEW_SWITCH=0 turns the knob on" in said


def test_a_k_tile_that_a_pack_would_turn_into_a_wrong_product(ork, board):
    assert "products wrong" in ork.fails(["watch", "--", *ON_NPU], 2, ORK_KTILE=512)
    assert board.journal() == []


def test_the_programs_fate_is_passed_on(ork):
    assert "exited with status 7" in ork.fails(["watch", "--", "sh", "-c", "exit 7"], 7)
    assert "signal 11" in ork.fails(["watch", "--", "sh", "-c", "kill -SEGV $$"], 139)
    assert "was not found" in ork.fails("watch -- no-such-program", 3)


@pytest.mark.parametrize("ending, status", [("exit 7", 7), ("kill -SEGV $$", 139),
                                            ("kill $PPID $$", -signal.SIGTERM)])
def test_it_reports_however_the_program_ends(ork, board, ending, status):
    _, said = ork.run(["watch", "--", "sh", "-c", " ".join(map(str, ON_NPU)) + f"; {ending}"],
                      status)
    assert {"jobs=21", "stalls=0"} <= set(said.splitlines())


def test_jobs_that_time_out_were_still_submitted(ork, board):
    got = ork.watch(*ON_NPU, DOUBLE_FAULT="loses-all")
    assert (got["npu_used"], got["jobs"], got["failed_jobs"], got["stalls"]) == (1, 21, 21, 21)
    assert "submitted nothing" not in got["stderr"]


def test_a_write_past_a_buffer_is_refused_although_the_program_ends_well(ork, board):
    _, said = ork.run(["watch", "--", *ON_NPU], 3, DOUBLE_FAULT="overrun")
    assert "job 1 would write 1008 bytes past the end of its buffer" in said
    assert board.journal("submit") == []


def test_a_write_that_starts_beyond_every_buffer_is_refused(ork, board):
    buffers = {name: [4096, DRAM] for name in ("commands", "weight", "input", "output")}
    Path("job.json").write_text(json.dumps(
        {"buffers": buffers, "programs": [convolution((1, 4), 32, 32, at=(0, 5 * 4096))]}))
    _, said = ork.run(["watch", "--", PROGRAMS / "submit", "job.json"], 3)
    assert "512 bytes where there is no buffer" in said and board.journal("submit") == []


def test_a_write_up_to_the_last_byte_is_allowed(submit):
    program = convolution((1, 4), 32, 32, at=(0, 4096 - 512))
    assert submit(program, buffers={"output": [4096, DRAM]})["output_bytes"] == 512


def test_a_knob_that_acts_only_from_job_121_on_changes_the_digest(ork, board):
    def digest(passes, **env):
        return ork.watch(*ON_NPU, DOUBLE_PASSES=passes, **env)["work_digest"]

    assert digest(21) == digest(20, ORK_LATE_SWITCH=1) != digest(21, ORK_LATE_SWITCH=1)


def test_a_knob_that_a_constructor_reads_before_the_watchers_has_run(ork, board):
    late = f'LD_PRELOAD=$LD_PRELOAD:{board.runtime("october")} /bin/true'
    got = ork.watch("sh", "-c", late, ORK_READ_AT_LOAD=1)
    assert (got["knobs_read"], got["inert_knobs"]) == ("ORK_READ_AT_LOAD:1", 0)


def test_imported_weights_are_decoded_and_a_heap_out_of_reach_is_named(ork, board):
    got = ork.watch(*ON_NPU)
    assert (got["imported_bytes"], got["weight_bytes"]) == (4 * 2048 * 192, 2 * 2048 * 192)
    assert "dma_heap" not in got["stderr"]
    (board.root / "dev/dma_heap/system").unlink()
    got = ork.watch(*ON_NPU)
    assert got["imported_bytes"] == 0 and "dma_heap/system (No such file" in got["stderr"]


@pytest.mark.parametrize("env", [{}, {"ORK_NPU_MC": 1}, {"ORK_COLSPLIT_SERIAL": 1}])
def test_a_stall_is_counted_once_on_every_path(ork, board, env):
    assert ork.watch(*ON_NPU, **env)["stalls"] == 0
    assert ork.watch(*ON_NPU, DOUBLE_FAULT="stall", **env)["stalls"] == 1


@pytest.fixture
def one_clock(board, monkeypatch):
    """aba-ork and the program read one made-up clock."""
    Path("clock").write_bytes(struct.pack("d", 1e6))
    monkeypatch.setenv("DOUBLE_CLOCK", str(Path("clock").resolve()))


def test_where_the_time_went(ork, one_clock):
    """21 jobs of 10 ms, six waits of 100 ms for the CPU, and the first call's reset of 107 ms."""
    got = ork.watch(*ON_NPU, DOUBLE_FIXED_US=10000, DOUBLE_CPU_US=100000)
    assert got["npu_busy_share"] == pytest.approx(210 / 917, abs=0.002)
    assert re.search(r"could save at most 2(2\.9|3\.0)% of that time, or 29\.\d% of", got["stderr"])
    assert re.search(r"\] i8 +4 +2048 +64 +1 +21 +21[01]\.\d+ +100\.0%\n", got["stderr"])


def test_jobs_that_do_not_block_give_bounds_unless_the_kernel_timed_them(ork, board, one_clock):
    env = {"DOUBLE_FIXED_US": 10000, "DOUBLE_CPU_US": 100000, "ORK_NPU_MC": 1}
    got = ork.watch(*ON_NPU, **env)
    assert "npu_busy_share" not in got and got["npu_busy_share_low"] == 0
    assert got["npu_busy_share_high"] == pytest.approx(70 / 777, abs=0.002)
    assert re.search(r" 7 < +70\.\d+ ", got["stderr"])
    board.write("sys/module/rknpu/parameters/hw_ns_sum", "5000\n")
    assert ork.watch(*ON_NPU, **env)["npu_busy_share"] == pytest.approx(70 / 777, abs=0.002)


def test_a_job_whose_end_is_never_seen_has_no_time(submit):
    got = submit(PRODUCT, flags=7)
    assert "not seen" in got["stderr"] and "npu_busy_share" not in got and got["stalls"] == 0


def test_a_stop_waits_for_the_program(ork):
    script = "touch started; while [ ! -e go ]; do sleep 0.01; done; touch ended"
    with ork.start(["watch", "--", "sh", "-c", script]) as watching:
        wait_for(Path("started").exists)
        watching.terminate()
        Path("go").touch()
        assert watching.wait(60) == -signal.SIGTERM and Path("ended").exists()
