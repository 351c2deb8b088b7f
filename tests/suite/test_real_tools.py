"""Google Benchmark, Go, pytest-benchmark and timeit themselves, with times that are planted."""
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from repository import git
from suite.results import GATE, changes, notes, states
from support import BUILD, rows

needs_go = pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
needs_pytest_benchmark = pytest.mark.skipif(not importlib.util.find_spec("pytest_benchmark"),
                                            reason="needs pytest-benchmark")


def gate(aba, old, new, *flags, status):
    return aba.json("compare", "--suite", old, new, "-n", "old", "-n", "new", *GATE, "--runs", 3,
                    "--tail", "none", *flags, status=status)


@pytest.fixture
def gbench():
    """Makes commands of planted.cc, which is compiled once for all tests."""
    source, program = Path(__file__).with_name("planted.cc"), BUILD / "planted-gbench"
    if not Path("/usr/include/benchmark/benchmark.h").exists():
        pytest.skip("needs Google Benchmark")
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        made = program.with_suffix(f".{os.getpid()}")
        subprocess.run(["g++", source, "-o", made, "-lbenchmark", "-lpthread"], check=True)
        made.rename(program)
    return lambda mode, cost=100: f"env MODE={mode} COST={cost} {program}"


@pytest.mark.parametrize("mode, flags, slower", [
    ("chatty", [], "chatty"), ("display", [], "shown/repeats:3"),
    ("aggregates", [], "shown/repeats:3"), ("chatty", ["--sliced"], "chatty")])
def test_google_benchmark_is_judged_by_the_clock_that_it_names(aba, gbench, mode, flags, slower):
    result = gate(aba, gbench(mode), gbench(mode, 300), *flags, status=1)
    assert changes(result)[f"{slower}/manual_time"] == pytest.approx(2)


def test_a_script_may_run_several_programs(aba, gbench):
    old, new = (f"{gbench('display', cost)}; {gbench('hashes')}" for cost in (100, 200))
    found = states(gate(aba, old, new, "--shell", "sh", status=1))
    assert (found["shown/repeats:3/manual_time"], found["djb/64/manual_time"]) == (
        "broken", "holds")


def test_a_subset_too_large_for_a_filter_runs_to_the_end(aba, gbench):
    names = [f"BM_Lookup_in_a_flat_hash_map_of_strings/{i}/iterations:1/manual_time"
             for i in range(10040, 11400)]
    Path("e.yaml").write_text(f"suite: true\ntrials: 3\nfactors: {{cost: [100, 200]}}\n"
                              f"command: {gbench('many', '{cost}')} --benchmark_min_time=1\n")
    result = aba.json("run", "e.yaml", *(f"--case={name}" for name in names))
    assert changes(result) == pytest.approx(dict.fromkeys([*names, "geomean"], 1))


def test_two_benchmarks_of_one_program_are_the_arms(aba, gbench):
    old, new = (f"{gbench('hashes')} --benchmark_filter={name}" for name in ("fnv", "djb"))
    assert changes(gate(aba, old, new, status=0)) == pytest.approx({
        "fnv/64/manual_time vs djb/64/manual_time": -0.25, "geomean": -0.25,
        "fnv/256/manual_time vs djb/256/manual_time": -0.25})


GO = """package p
import ("os"; "strconv"; "sync"; "testing"; "time")
var cost, _ = strconv.ParseFloat(os.Getenv("COST"), 64)
var _, _ = sync.Once{}, time.Second
"""


@pytest.fixture
def go(monkeypatch):
    """Writes a package of benchmarks."""
    monkeypatch.setenv("GOCACHE", str(BUILD / "go-build"))
    Path("go.mod").write_text("module example.org/p\ngo 1.18\n")

    def write(folder, text):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "p_test.go").write_text(GO + text)
    return write


@needs_go
def test_a_go_program_of_any_name_is_not_timed_cold(aba, go):
    go(".", """var once sync.Once
func BenchmarkLazy(b *testing.B) {
    once.Do(func() { time.Sleep(30 * time.Millisecond) })
    if b.N > 1 { b.ReportMetric(cost, "ns/op") }
}
func BenchmarkParts(b *testing.B) {
    b.Run("n=(1)", func(b *testing.B) { b.SetBytes(8); b.ReportMetric(5, "ns/op") })
    b.Run("bad", func(b *testing.B) { if cost > 100 { b.Fatal("no") }; b.ReportMetric(5, "ns/op") })
}""")
    subprocess.run(["go", "test", "-c", "-o", "bench"], check=True)
    result = gate(aba, "env COST=100 ./bench", "env COST=1000 ./bench", status=1)
    assert states(result) == {"Lazy": "broken", "Parts/n=(1)": "holds", "Parts/bad": "undecided",
                              "geomean": "broken"}
    assert changes(result)["Lazy"] == pytest.approx(9) and "longer: 'Lazy'" in notes(result)
    assert {c["metric"] for c in result["comparisons"]} == {"ns/op"}


@needs_go
def test_a_filter_for_one_package_does_not_silence_another(aba, go):
    report = 'b.ReportMetric(cost, "ns/op")'
    go("a", f"""func BenchmarkOther(b *testing.B) {{ panic("not chosen") }}
func BenchmarkSteady(b *testing.B) {{ {report} }}
func BenchmarkEncode(b *testing.B) {{ b.Run("small", func(b *testing.B) {{ {report} }}) }}""")
    go("b", f"func BenchmarkEncode(b *testing.B) {{ {report} }}")
    # Linking in every trial would make this test slow, so a stand-in for go runs what it built.
    for package in "ab":
        subprocess.run(["go", "test", "-c", "-o", f"{package}.test", f"./{package}"], check=True)
    Path("go").write_text('#!/bin/sh\nset -f\nflags=$(printf "%s\\n" "$@" | sed -n '
                          '"s/^-bench/-test.bench/; /^-test\\./p")\n'
                          './a.test $flags && ./b.test $flags\n')
    Path("go").chmod(0o755)
    Path("e.yaml").write_text(
        "suite: true\ntrials: 3\nshell: true\nfactors: {cost: [1, 2]}\n"
        "command: cd . && COST={cost} ./go test -bench='Steady|Encode' -run=^$ -count 9 ./...\n")
    chosen = "example.org/p/a.Encode/small", "example.org/p/b.Encode"
    result = aba.json("run", "e.yaml", "--case", chosen[0], "--case", chosen[1], "-o", "run")
    assert changes(result) == pytest.approx(dict.fromkeys([*chosen, "geomean"], 1))
    assert {row["status"] for row in rows("run")} == {"ok"}


@needs_pytest_benchmark
def test_pytest_benchmark(aba, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    Path("test_x.py").write_text("""import itertools, os, pytest
ticks, cost = itertools.count(), int(os.environ["COST"])
def clock(): return next(ticks) * cost / 1000
@pytest.mark.benchmark(timer=clock)
@pytest.mark.parametrize("name", ["a b", "bad"])
def test_sum(benchmark, name):
    print(name, file=open("log", "a"))
    benchmark.pedantic(int, rounds=5)
    assert name != "bad" or cost == 1
def test_unit(): assert False
""")
    old, new = (f"env COST={cost} {sys.executable} -m pytest --benchmark-max-time=1"
                for cost in (1, 2))
    result = gate(aba, old, new, "--warmup", 0, status=1)
    assert states(result) == {"test_x.py::test_sum[a b]": "broken", "geomean": "broken",
                              "test_x.py::test_sum[bad]": "undecided"}
    assert changes(result)["geomean"] == pytest.approx(1)
    assert Path("log").read_text().count("bad") == 3  # the traced one is tried again


def test_timeit_is_judged_by_its_time_and_not_its_loops(aba):
    old, new = (f"{sys.executable} -S -m timeit -n 20 'sum(range({n}))'" for n in (10, 20000))
    result = aba.json("compare", "--suite", old, new, "--runs", 3)
    assert changes(result)["timeit"] > 20


def commit_and_compare(aba, command, *flags):
    """Commits the folder, then a README, and gives what the gate saw of the two."""
    git("init", "-q")
    for message in "code", "readme":
        Path("README").write_text(message)
        git("add", "README", *map(str, Path().glob("*.*")))
        git("commit", "-qm", message)
    aba("compare", "--git", "HEAD~", "HEAD", "--suite", command, "--runs", 3, "-o", "run", *flags)
    return json.loads(Path("run/run.json").read_text())["observed"].get("identical")


@needs_go
def test_go_test_is_the_same_program_after_a_change_to_the_readme(aba, go):
    go(".", 'func BenchmarkA(b *testing.B) { b.ReportMetric(5, "ns/op") }')
    assert commit_and_compare(aba, "go test -bench .") == {"HEAD": "HEAD~"}
    assert "usual settings" not in notes(aba.json("analyze", "run"))


@needs_go
@pytest.mark.parametrize("packages", [["a"], ["a", "b"]])
def test_go_test_keeps_the_program_of_a_lone_package(aba, go, packages):
    go("a", """func BenchmarkA(b *testing.B) {
    log, _ := os.OpenFile(os.Getenv("LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
    log.WriteString(os.Args[0] + "\\n")
    b.ReportMetric(cost, "ns/op")
}""")
    Path("b").mkdir()
    Path("b/b.go").write_text("package b\n")
    old, new = (f"env COST={cost} LOG={Path.cwd()}/log go test -bench . -benchtime 1x "
                + " ".join(f"./{name}" for name in packages) for cost in (1, 2))
    result = aba.json("compare", "--suite", old, new, "--runs", 3, "--warmup", 0)
    assert changes(result) == pytest.approx({"A": 1})
    # A program that has just been linked runs from a new temporary folder.
    kept = ["/go-build" not in path for path in Path("log").read_text().splitlines()[-3:]]
    assert kept == [len(packages) == 1] * 3


@needs_go
def test_a_package_that_does_not_compile_shows_the_compilers_words(aba, go):
    go(".", "func BenchmarkA(b *testing.B) { mistyped() }")
    said = aba("compare", "--suite", "go test -bench .", "go test -bench A", status=3).stderr
    assert "undefined: mistyped" in said


@needs_pytest_benchmark
def test_pytest_is_the_same_program_after_a_change_to_the_readme(aba, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    Path("test_x.py").write_text("import os\ndef test_a(benchmark):\n"
                                 "    assert 'GIT_DIR' not in os.environ\n    benchmark(int)\n")
    command = f"env PYTHONPATH=. {sys.executable} -m pytest"
    assert commit_and_compare(aba, command) == {"HEAD": "HEAD~"}
