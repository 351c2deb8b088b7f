"""aba-ork on a machine with no NPU."""
import os
import shutil

import pytest

import planted
from support import BUILD

CPUS = len(os.sched_getaffinity(0))
TINY = "matmul --m 1 --k 512 --n 32 --calls 1"


def test_matmul_is_right_and_its_rates_follow_from_its_time(ork):
    got = ork("matmul --m 5 --k 96 --n 160 --cores 1 --calls 3")
    assert (got["backend"], got["correct"], got["calls"], got["check"]) == ("host", 1, 3, "full")
    assert got["gops"] == pytest.approx(2 * 5 * 96 * 160 / got["call_us"] / 1000, rel=1e-5)
    assert got["weight_gbps"] == pytest.approx(96 * 160 / got["call_us"] / 1000, rel=1e-5)
    assert got["call_min_us"] <= got["call_median_us"] <= got["call_max_us"]


def test_the_host_invents_no_hardware_figures(ork):
    got = ork("matmul --m 1")
    assert not {"hw_us", "begin_us", "end_us", "jobs", "programs"} & got.keys()


def test_a_large_product_is_checked_by_freivalds(ork):
    got = ork("matmul --m 64 --k 1024 --n 256 --calls 1")
    assert (got["check"], got["correct"]) == ("freivalds", 1)


@pytest.mark.parametrize("options, env, cores", [
    ("--cores 1", {}, 1),
    ("--cores 2", {}, min(CPUS, 2)),
    ("--cores 999", {}, min(CPUS, 16)),
    ("--cores all --n 96", {}, 1),
    ("--cores 2", {"ORK_NPU_MC": 1}, 1),
])
def test_cores_used(ork, options, env, cores):
    assert ork(f"matmul --m 1 --calls 1 {options}", **env)["cores_used"] == cores


@pytest.mark.parametrize("k, ktile, used", [
    (3584, None, 3584), (3584, 1024, 1024), (3584, 1792, 1792), (512, 1024, 512),
    (18944, None, 1024), (18944, 512, 512), (3584, 0, 1024), (3584, 100, 1024),
])
def test_ktile_used(ork, k, ktile, used):
    env = {} if ktile is None else {"ORK_KTILE": ktile}
    got = ork(f"matmul --m 2 --k {k} --n 64 --calls 1", **env)
    assert (got["ktile_used"], got["correct"]) == (used, 1)
    assert ("acts as ORK_KTILE=1024" in got["stderr"]) == (ktile in (0, 100))


def test_chain(ork):
    got = ork("chain --tasks 5 --m 3 --k 512 --n 96 --cores 1 --calls 3")
    assert (got["correct"], got["cores_used"]) == (1, 1)
    assert got["task_us"] == pytest.approx(got["call_us"] / 5, rel=1e-5)


@pytest.mark.parametrize("knob", ["ORK_WEIGHT_SRAM", "ORK_SRAM_REGCMD", "ORK_NO_PINGPONG",
                                  "ORK_SMALLTILE"])
def test_a_knob_that_does_nothing_here_is_owned_up_to(ork, knob):
    got = ork("matmul --m 1 --calls 1", ORK_NO_BF=1, **{knob: 1})
    assert f"{knob} does nothing: it needs an RK3588" in got["stderr"]
    assert got["inert_knobs"] == 1
    assert got["sram_bytes"] == got["regcmd_sram_bytes"] == got["smalltile_used"] == 0


@pytest.mark.parametrize("plain, changed", [
    ({}, {"env": {"ORK_WEIGHT_SRAM": 1}}),
    ({"env": {"ORK_WEIGHT_SRAM": 1}}, {}),
    ({"env": {"ORK_WEIGHT_SRAM": 1}}, {"env": {"ORK_WEIGHT_SRAM": 2}}),
    ({}, {"command": "env ORK_WEIGHT_SRAM=1 " + str(BUILD / "aba-ork") + " " + TINY}),
])
def test_an_experiment_on_such_a_knob_is_void_without_being_told(aba, plain, changed):
    tiled = {"env": plain.get("env", {}) | {"ORK_KTILE": 256}}
    path = planted.write({}, command=f"aba-ork {TINY}", env={"ORK_SMALLTILE": 1}, trials=3,
                         factors={"x": {"plain": plain, "changed": changed, "tiled": tiled}},
                         metrics={"weight_bytes": {}})
    inert, read = aba.json("run", path, status=3)["comparisons"]
    assert (inert["verdict"], read["verdict"]) == ("void", "same")
    assert "never reads ORK_WEIGHT_SRAM, which needs an RK3588" in " ".join(inert["notes"])


def test_info(ork):
    got = ork("info --backend host")
    assert (got["backend"], got["soc"], got["cores"]) == ("host", "host", CPUS)
    assert ork.run("--version", 0)[0] == f"aba-ork {got['runtime']}\n"


def test_a_moved_prefix_finds_its_host_library(ork, tmp_path):
    for name, folder in (("aba-ork", "bin"), ("libork_host.so", "libexec/aba")):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(BUILD / name, tmp_path / folder)
    ork.command = [str(tmp_path / "bin/aba-ork")]
    assert ork("info")["library"] == str(tmp_path / "libexec/aba/libork_host.so")
    (tmp_path / "libexec/aba/libork_host.so").unlink()
    assert "install aba again" in ork.fails("info", 3)


@pytest.mark.parametrize("line, message", [
    ("", "no command given"),
    ("matmal", 'unknown command "matmal"'),
    ("matmul --q 1", "Unknown option --q"),
    ("matmul --tasks 2", "Unknown option --tasks"),
    ("matmul extra", 'unexpected argument "extra"'),
    ("matmul --m", "Missing argument for --m"),
    ("matmul --m 0", "--m takes a whole number from 1"),
    ("matmul --m 1.5", 'not "1.5"'),
    ("matmul --k 100", "not a multiple of 32; try 128"),
    ("matmul --k 131072", "from 1 to 131040"),
    ("matmul --k 65536 --n 65536", "can wedge an NPU"),
    ("matmul --calls 1 --time-ms 1", "not both"),
    ("matmul --backend gpu", "takes auto|npu|host"),
    ("matmul --lib nowhere.so", "nowhere.so"),
    ("chain --submit separate --tasks 1024 --m 4096", "can wedge an NPU"),
    ("chain --k 96", "a chain cannot take --k 96"),
    ("matmul --type i16", "takes i8|i4|f16"),
    ("matmul --type i4 --n 96", "not a multiple of 64; try 128"),
    ("chain --type i4 --m 2", "in i4 it needs --m 1"),
    ("chain --type f16 --k 4096", "in f16 it needs --k up to 2048"),
    ("chain --n 8224", "up to 8192"),
    ("watch llama-bench", "give the command after --"),
])
def test_bad_usage(ork, line, message):
    assert message in ork.fails(line, 2)


@pytest.mark.parametrize("command", ["", "matmul", "chain", "info", "sram-probe", "sram-alloc",
                                     "cpu-bw", "watch", "guard"])
def test_help_has_examples(ork, command):
    out, _ = ork.run(f"{command} --help", 0)
    assert f"\n  aba-ork {command}" in out.split("Examples:")[1]
    assert out.isascii() and "?" not in out


@pytest.mark.parametrize("line", ["sram-probe", "sram-alloc", "cpu-bw", "matmul --backend npu"])
def test_what_needs_the_hardware_says_so(ork, line):
    assert "needs an RK3588" in ork.fails(line, 3)
