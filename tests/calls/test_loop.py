"""Timed loops. Most programs here speak the protocol and report planted times."""
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from repository import Repository
from support import ROOT, rows

CLIENT = ROOT / "harness/calls/client"
# planted NAME=NANOSECONDS...: one loop for each. With RARE, every 50th call takes 20 times as long.
# With HELD, every fifth turn loses a millisecond to another program.
# With LATE, calls take twice as long after the first 500,000.
PLANTED = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <signal.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    FILE *in = fdopen(atoi(getenv("ABA_LOOP")), "r");
    signal(SIGPIPE, SIG_IGN);
    FILE *log = getenv("LOG") ? fopen(getenv("LOG"), "a") : NULL;
    for (int i = 1; i < argc; i++) {
        char *value = strchr(argv[i], '=');
        *value++ = 0;
        dprintf(fileno(in), "loop 300 %s\n", argv[i]);
        for (long calls, made = 0, turn = 0; fscanf(in, "%ld", &calls) == 1 && calls;) {
            long slow = getenv("RARE") ? (made + calls) / 50 - made / 50 : 0;
            made += calls;
            double ns = (calls + 19 * slow) * atof(value) * (1 + getpid() % 7 / 2000.0);
            ns *= getenv("LATE") && made > 500000 ? 2 : 1;
            long held = getenv("HELD") && ++turn % 5 == 0 ? 1000000 : 0;
            if (log)
                dprintf(fileno(log), "%d\n", getpid());
            if (getenv("WAITS") && !held)
                dprintf(fileno(in), "turn %.0f\n", ns);
            else
                dprintf(fileno(in), "turn %.0f %ld\n", ns + held, held);
        }
    }
}
"""


def compile_c(name, source, *flags, compiler="cc"):
    Path(f"{name}.c").write_text(source)
    subprocess.run([compiler, "-O2", f"-I{CLIENT}", *flags, f"{name}.c", "-o", name], check=True)


@pytest.fixture(scope="session")
def planted_program(tmp_path_factory):
    path = tmp_path_factory.mktemp("loop") / "planted"
    compile_c(str(path), PLANTED)
    return path


@pytest.fixture(autouse=True)
def planted(isolated, planted_program):
    shutil.copy(planted_program, "planted")


def compare(aba, *words, **options):
    return aba.json("compare", "--loop", "--precision", "none", "--out", "out", *words, **options)


def changes(result):
    return {row["case"]: (row["verdict"], pytest.approx(row["change"], abs=0.004))
            for row in result["comparisons"]}


def test_the_time_of_a_call_is_judged_and_stored(aba):
    result = compare(aba, "./planted f=100", "./planted f=110")
    assert changes(result) == {"default": ("worse", 0.1)}
    assert result["comparisons"][0]["metric"] == "call_s"
    assert {row["kind"] for row in rows("out")} == {"warmup", "check", "loop"}
    assert all(100e-9 <= float(row["call_s"]) < 111e-9 for row in rows("out"))
    assert aba.json("analyze", "out")["comparisons"] == result["comparisons"]


def test_a_blocks_processes_take_turns_and_are_never_used_again(aba, monkeypatch):
    monkeypatch.setenv("LOG", "log")
    compare(aba, "--runs", "3", "./planted f=100", "./planted f=110")
    turns = Path("log").read_text().split()
    assert len(set(turns)) == len(rows("out")) + 2  # and the traced one of each arm
    in_turns = sum(row["kind"] == "loop" for row in rows("out"))
    rounds = [turns[i:i + 12] for i in range(len(turns) - 12)]
    mixed = {pid for some in rounds if len(set(some)) == 3 for pid in some
             if all(some.count(other) == 4 for other in some) and len(set(some[:3])) == 3}
    assert len(mixed) == in_turns == 9


def test_named_loops_are_cases(aba):
    result = compare(aba, "./planted parse=100 print=5000 gone=9", "./planted parse=80 print=6000",
                     status=3)
    found = {row["case"]: row["verdict"] for row in result["comparisons"]}
    assert found == {"parse": "better", "print": "worse", "gone": "void"}


def test_one_named_loop_can_be_chosen(aba):
    arms = "./planted parse=100 print=50", "./planted parse=80 print=60"
    assert changes(compare(aba, "--case", "print", *arms)) == {"print": ("worse", 0.2)}
    said = aba("compare", "--loop", "--case", "prnt", *arms, status=2).stderr
    assert "no loop 'prnt'; it has 'parse', 'print'" in said


def test_parameters_give_cases(aba):
    result = compare(aba, "-L", "n", "1,2", "./planted f={n}00", "./planted f={n}40")
    assert list(changes(result).values()) == [("worse", 0.4), ("worse", 0.2)]


@pytest.mark.parametrize("call_ns", [100, 20_000, 1_000_000])
def test_a_call_that_is_slow_now_and_then_is_part_of_the_cost(aba, call_ns):
    result = compare(aba, "--seed", "1", f"./planted f={call_ns}",
                     f"env RARE=1 ./planted f={call_ns}")
    row, = result["comparisons"]
    assert row["verdict"] == "worse" and row["low"] < 0.38 < row["high"]


@pytest.mark.parametrize("flags, status", [([], 0), (["--expect", "not worse"], 1)])
def test_a_cost_that_comes_only_after_many_calls_is_seen(aba, flags, status):
    aba("compare", "--loop", "./planted f=100", "env LATE=1 ./planted f=100", "--runs", 3, *flags,
        "--out", "out", status=status)
    row, = aba.json("analyze", "out")["comparisons"]
    assert row["verdict"] == "worse" and row["change"] > 0.5


def test_an_interrupted_turn_is_discounted_only_in_turns(aba):
    compare(aba, "--runs", "3", "env HELD=1 ./planted f=100", "env HELD=1 ./planted f=110")
    longest = {kind: max(float(row["call_s"]) for row in rows("out") if row["kind"] == kind)
               for kind in ("loop", "check")}
    assert longest["loop"] < 111e-9 and longest["check"] > 200e-9


@pytest.mark.parametrize("variables", ["HELD=1", "HELD=1 WAITS=1"])
def test_interruptions_of_one_arm_alone_are_its_own_cost(aba, variables):
    aba("compare", "--loop", "./planted f=100", f"env {variables} ./planted f=100",
        "--expect", "not worse", status=1)


@pytest.mark.parametrize("new, status", [(100, 0), (200, 1)])
def test_it_gates(aba, new, status):
    aba("compare", "--loop", "./planted f=100", f"./planted f={new}", "--expect", "not worse",
        status=status)


def test_a_lone_arm_and_a_search_use_plain_blocks(aba):
    aba("time", "--loop", "--runs", "3", "./planted f=100", "--out", "lone")
    assert [float(row["call_s"]) for row in rows("lone")] == pytest.approx([1e-7] * 4, rel=0.01)
    Path("t.yaml").write_text(json.dumps({
        "loop": True, "command": "./planted f={T}", "space": {"vars": {"T": [100, 60, 90]}}}))
    winner, = aba.json("tune", "t.yaml")["winners"]
    assert winner["arm"] == "60"


def test_it_finds_a_commit(aba):
    repo = Repository("repo")
    repo.idle(2)
    repo.commit("slow", cost=500)
    repo.idle(2)
    planted = Path("planted").resolve()
    command = f"sh -c '{planted} a=50 b=$(($(cat costs/* | paste -sd+ -)))'"
    done = aba("bisect", "HEAD~5", "HEAD", "--loop", "--case", "b", command, cwd=repo.path)
    assert repo.commits["slow"][:7] in done.stdout


def test_a_run_can_be_extended(aba):
    compare(aba, "--runs", "3", "./planted a=100 b=10", "./planted a=101 b=20")
    aba("resume", "out", "--max-trials", "6", "--precision", "0.001%")
    in_turns = [row["case"] for row in rows("out") if row["kind"] == "loop"]
    assert in_turns.count("a") == in_turns.count("b") == 18


SPEAK = "echo 'loop 0 f' >&7; read calls <&7; "


@pytest.mark.parametrize("script, words", [
    ("true", ["never reached a loop", "aba_loop()"]),
    ("exit 4", ["exit 4", "before it had reached a timed loop"]),
    (SPEAK + "kill -SEGV $$", ["signal 11", "inside its timed loop"]),
    (SPEAK + "sleep 60", ["timeout", "inside its timed loop"]),
    (SPEAK + "true", ["left its loop early"]),
    (SPEAK + "echo 'loop 0 g' >&7; read calls <&7; true", ["do not nest loops"]),
    (SPEAK + "echo 'turn -5' >&7; read calls <&7; true", ["does not understand", "turn -5"]),
    ("./planted f=100 f=100", ["two of its loops are called 'f'"]),
])
def test_a_program_that_misuses_its_loop_fails_clearly(aba, script, words):
    flags = ["--timeout", "2s"] if "timeout" in words else []
    done = aba("compare", "--loop", "--shell", "sh", *flags, "./planted f=100", script, status=3)
    assert all(word in " ".join(done.stderr.split()) for word in words), done.stderr


@pytest.mark.parametrize("keys, reason", [
    ({"sliced": True}, "cannot be sliced as well"),
    ({"suite": True}, "a suite times its own benchmarks"),
    ({"metrics": ["wall_s"]}, "a loop is judged by call_s"),
    ({"metrics": ["t"]}, "off a wall clock"),
    ({"env": {"ORK_NPU_CORES": 1}}, "the NPU"),
])
def test_what_cannot_go_with_a_loop_is_refused(aba, keys, reason):
    Path("e.yaml").write_text(json.dumps(
        {"loop": True, "command": "./planted f={T}", "factors": {"T": [10, 20]}} | keys))
    assert reason in " ".join(aba("run", "e.yaml", status=2).stderr.split())


def test_a_program_that_loads_the_npus_runtime_never_takes_turns(aba):
    compile_c("libork_npu.so", "int unused;", "-shared")
    arms = (f"env LD_PRELOAD=./libork_npu.so ./planted f={ns}" for ns in (100, 120))
    assert changes(compare(aba, *arms)) == {"default": ("worse", 0.2)}
    assert "loop" not in {row["kind"] for row in rows("out")}


def test_a_loop_inside_a_shell_command_is_launched_only_for_its_trials(aba):
    aba("compare", "--loop", "--shell", "sh", "./planted f=100; true",
        "./planted f=200 | cat; echo >> log", "--expect", "not worse", "-o", "out", status=1)
    traced = 1
    assert len(Path("log").read_text()) == traced + sum("200" in row["arm"] for row in rows("out"))


def test_a_wrong_result_in_the_first_process_breaks_a_gate(aba):
    aba("compare", "--loop", "--same-output", "--shell", "sh", "echo 1; ./planted f=100",
        "echo 2; ./planted f=50", "--expect", "not worse", status=1)


REAL = """
#include <stdio.h>
#include <aba.h>
int main(int argc, char **argv)
{
    double x = 1;
    int steps = atoi(argv[argc - 1]);
    while (aba_loop_named("kept")) {
        aba_hide(x);
        double y = x;
        for (int i = 0; i < steps; i++)
            y = 1 / (y + 1);
        aba_keep(y);
    }
    while (aba_loop_named("dropped"))
        x = steps;
    return 0;
}
"""


@pytest.mark.parametrize("compiler, flags", [
    ("cc", ["-std=c99", "-pedantic"]), ("cc", ["-O0"]), ("clang", ["-std=c11"]),
    ("c++", ["-xc++", "-std=c++11"])])
def test_the_header_compiles_cleanly_and_times_itself(compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    compile_c("real", REAL, "-Wall", "-Wextra", "-Werror", *flags, compiler=compiler)
    lines = subprocess.check_output(["./real", "100"], text=True).splitlines()
    times = {line.split(":")[0]: float(line.split()[1]) for line in lines}
    assert times["kept"] > 10 * times["dropped"] >= 0


def test_real_work_is_compared_and_an_emptied_loop_is_void(aba):
    compile_c("real", REAL)
    kept, dropped = compare(aba, "./real 100", "./real 400", status=3)["comparisons"]
    assert (kept["verdict"], dropped["verdict"]) == ("worse", "void")
    assert "aba_keep()" in json.dumps(dropped)


def test_python_snippets_need_no_file(aba, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    result = aba.json("compare", "--python", "--precision", "none", "--python-setup",
                      "from math import *\nx = [0.5] * 100; n = {0: 0}", "n[0] += 1; sum(x)",
                      "for y in x:\n    sqrt(y) + fsum(x[:20])")
    row, = result["comparisons"]
    assert (row["metric"], row["verdict"]) == ("call_s", "worse")
    said = aba("compare", "--python", "sum([1])", "sum(x", status=3).stderr
    assert "SyntaxError" in said and '"<snippet>", line 1' in said


def test_the_python_module_times_itself():
    script = "import aba, time\nfor _ in aba.loop('nap'):\n    time.sleep(0.002)"
    name, ns, *_ = subprocess.check_output([sys.executable, "-Bc", script], text=True,
                                           env={"PYTHONPATH": str(CLIENT)}).split()
    assert name == "nap:" and float(ns) >= 2e6


@pytest.mark.parametrize("command", [
    ["./real", "1"], [sys.executable, "-Bc", "import aba; list(aba.loop())"]])
def test_a_file_in_the_sockets_place_is_left_alone(command):
    compile_c("real", REAL)
    with open("mine", "w") as mine:
        done = subprocess.run(command, stdout=mine, stderr=subprocess.PIPE, text=True,
                              env={"ABA_LOOP": "1", "PYTHONPATH": str(CLIENT)})
    assert (done.returncode, Path("mine").read_text()) == (1, "")
    assert "cannot reach aba" in done.stderr
