"""--profile on real programs. Their changes are large, so that six pairs of trials show them."""
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from repository import Repository
from support import BUILD, ROOT, rows

WORK = Path(__file__).with_name("work.c")
NOBODY = 65534
QUICK = ["--max-trials", 3, "--warmup", 0, "--profile-time", "0.01s", "--out", "out"]


@pytest.fixture(autouse=True)
def may_sample():
    greeting = subprocess.run([BUILD / "aba-sampler", str(os.getpid()), "100000"], input="",
                              capture_output=True, text=True, check=True).stdout
    if not greeting.startswith("0 "):
        pytest.skip("the kernel does not permit sampling")


def build(name, *flags):
    subprocess.run(["gcc", "-O2", "-pthread", WORK, "-o", name, *flags], check=True)
    return f"./{name}"


def stored(folder="out"):
    return json.loads(Path(folder, "profile.json").read_text())


def code():
    return {function["name"]: function["code"] for function in stored()[0]["functions"]}


@pytest.mark.parametrize("flags", [[], ["--sliced"]])
def test_the_slower_function_is_named(aba, flags):
    found = aba.json("compare", build("a"), build("b", "-DPARSE=8"), *QUICK, *flags)
    first = found["functions"][0]
    assert (first["name"], first["object"], first["code_changed"]) == ("parse", "b", True)
    assert first["low"] > 0
    assert aba.json("analyze", "out")["functions"] == found["functions"]
    assert found["comparisons"][0]["trials"] == 3


def test_sampled_trials_are_not_among_those_judged(aba):
    aba("compare", "sh -c 'echo >> log'", "sh -c 'echo >>log'", *QUICK)
    assert len(Path("log").read_text()) == len(rows("out")) + 2 + len(stored()[0]["trials"])


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-fno-pie"]])
def test_code_that_only_moved_is_the_same(aba, flags):
    aba("compare", build("a", *flags), build("b", "-DPAD", *flags), *QUICK)
    assert [code()[name] for name in ("main", "steady", "parse", "helper")] == ["same"] * 4
    assert {state for name, state in code().items() if name[0] != "["} == {"same"}


def test_children_and_threads_are_sampled_and_hooks_are_not(aba):
    aba("compare", f"sh -c '{build('a', '-DTHREAD')}; true'", "./a 2", *QUICK,
        "--prepare", build("hook", "-DALLOCATE"))
    profile, = stored()
    names = [function["name"] for function in profile["functions"]]
    stacks = [[names[int(number)] for number in stack.split()] for stack in profile["stacks"]]
    first = [stacks[int(each.split(":")[0])] for each in profile["trials"][0]["samples"].split()]
    assert {"main" in stack for stack in first if stack[0] == "steady"} == {True, False}
    assert "copy_names" not in names


def test_a_new_allocation_is_traced_to_its_caller(aba):
    found = aba.json("compare", build("a"), build("b", "-DALLOCATE", "-g"), *QUICK)
    assert code()["copy_names"] == "new"
    assert ("free", "copy_names") in [(row["name"], row["caller"]) for row in found["functions"]]


@pytest.mark.parametrize("flags, state", [([], "gone"), (["-g"], "changed")])
def test_an_inlined_function_keeps_its_name_if_the_build_tells_it(aba, flags, state):
    aba("compare", build("a", *flags), build("b", "-DHELPER=", *flags), *QUICK)
    assert code()["helper"] == state


def test_a_sleep_is_waiting(aba):
    found = aba.json("compare", build("a"), build("b", "-DSLEEP=150000"), *QUICK)
    sums = found["profiles"][0]
    assert sums["waiting"]["change"] > 0.8 * sums["total"]["change"] > 0


def test_builds_that_overwrite_one_program(aba):
    found = aba.json("compare", "-n", "a", "./work", "-n", "b", "./work", *QUICK,
                     "--prepare", f"cp {build('a')} work",
                     "--prepare", f"cp {build('b', '-DPAD', '-DPARSE=8')} work")
    assert found["functions"][0]["name"] == "parse" and code()["steady"] == "same"


def test_names_are_demangled(aba):
    names = {"parse": "_ZN4json6Parser5parseEPKc", "helper": "_ZN5crate6helper17h0123456789abcdefE",
             "steady": "_RNvCs1234_5crate6steady"}
    build("a", *(f"-D{name}={symbol}" for name, symbol in names.items()))
    aba("compare", "./a", "./a 1", *QUICK)
    assert {"json::Parser::parse", "crate::helper", "crate::steady"} <= set(code())


@pytest.mark.parametrize("runtime, script", [
    ("python3.12", "def parse():\n    for i in range(%d * 100000): pass\nparse()"),
    ("node", "function parse() { let s = 1; for (let i = 0; i < %d * 1e6; i++) s = s * 3 + i | 0; "
             "return s }\nprocess.exitCode = +(parse() === 7)")])
def test_a_runtime_names_its_own_functions(aba, runtime, script):
    program = sys.executable if "python" in runtime and sys.version_info >= (3, 12) else runtime
    if not shutil.which(program) or subprocess.run([program, "--version"]).returncode:
        pytest.skip(f"needs {runtime}")
    Path("a").write_text(script % 1)
    Path("b").write_text(script % 12)
    found = aba.json("compare", f"{program} a", f"{program} b", *QUICK)
    assert (found["functions"][0]["name"], found["functions"][0]["code_changed"]) == ("parse", None)
    assert not list(Path().glob("isolate-*"))


def test_a_suite_profiles_what_changed(aba):
    suite = Path(__file__).parent.parent / "suite/fake_suite"
    found = aba.json("compare", "--suite", f"{suite} one=5 two=5", f"{suite} one=5 two=10",
                     "--profile-time", "0.01s")
    profile, = found["profiles"]
    assert profile["case"] == "two" and profile["total"]["change"] == pytest.approx(1)


def test_a_timed_loop_is_profiled_by_the_call_and_without_its_setup(aba):
    flags = "-DLOOP", f"-I{ROOT}/harness/calls/client"
    found = aba.json("compare", "--loop", build("a", "-DPARSE=0.001", *flags),
                     build("b", "-DPARSE=0.008", *flags) + " 3", *QUICK)
    first = found["functions"][0]
    assert first["name"] == "parse" and first["change"] > 2
    assert "steady" not in [row["name"] for row in found["functions"]]


def test_a_bisection_profiles_the_commit_that_it_names(aba):
    repository = Repository("repository")
    for name, flags, cost in [("first", "", 0), ("slow", "-DPARSE=8", 500),
                              ("pad", "-DPARSE=8 -DPAD", 0)]:
        repository.commit(name, cost, files={"flags": flags})
    Path("time.yaml").write_text(json.dumps({
        "command": ["sh", "-c", "./work; sh program"], "metrics": {"t": {"better": "lower"}},
        "build": ["sh", "-c", f"sh build.sh; gcc -O2 $(cat flags) {WORK} -o work"]}))
    found = aba.json("bisect", repository.commits["first"], "HEAD", "../time.yaml",
                     "--profile-time", "0.01s", "--out", "../out", cwd="repository")
    first = found["functions"][0]
    assert first["name"] == "parse" and repository.commits["slow"].startswith(first["arm"])
    assert "\nparse " in aba("analyze", "out").stdout


@pytest.mark.skipif(os.getuid() != 0, reason="needs root")
@pytest.mark.parametrize("sudo", [True, False])
def test_an_ordinary_user(aba, sudo):
    if subprocess.run(["test", "-x", aba.path], user=NOBODY).returncode != 0:
        pytest.skip("only its owner can run this build")
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        build(f"{folder}/a"), build(f"{folder}/b", "-DPARSE=8")
        # The leak checker needs ptrace, which a process with mixed IDs is refused.
        env = {**os.environ, "ABA_STATE_DIR": f"{folder}/state", "ABA_SYSFS": folder,
               "ASAN_OPTIONS": "detect_leaks=0", **({"SUDO_UID": str(NOBODY)} if sudo else {})}
        done = aba("compare", "./a", "./b", *QUICK, cwd=folder, env=env, status=None,
                   user=None if sudo else NOBODY)
    if paranoia > 2 and done.returncode and not sudo:
        assert "Run aba under sudo" in done.stderr
    else:
        assert "\nparse " in done.stdout, done.stderr
        assert ("or in the kernel" in done.stdout) == (paranoia > 1 and not sudo)


def test_a_failure_under_sampling_leaves_the_verdict(aba):
    done = aba("compare", "true", "sh -c 'test -z $PYTHONPERFSUPPORT'", *QUICK)
    assert "has no profile: a sampled trial failed: exit 1" in " ".join(done.stdout.split())


def test_a_stored_run_can_be_profiled(aba):
    aba("compare", build("a"), build("b", "-DPARSE=8"), "--max-trials", 3, "--out", "out")
    found = aba.json("resume", "out", "--profile-time", "0.01s")
    assert found["functions"][0]["name"] == "parse"
