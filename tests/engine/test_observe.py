"""aba sees what each arm really ran, and gives no verdict on anything else."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from engine.revisions import BUILD, GATE, MAIN, PYTHON, history, pause, revisions, said
from process.conftest import open_folder  # noqa: F401
from process.trials import as_root
from support import rows

WITH_PATHS = f"{BUILD} -Wl,-rpath,$PWD"


def slower_program():
    history({"main.c": MAIN, "pause.c": pause(1), "data": "x"}, {"pause.c": pause(30)})
    subprocess.run(BUILD.split(), check=True)


def observed(folder="out"):
    return json.loads(Path(folder, "run.json").read_text())["observed"]


def uses(record):
    return {Path(path).name: entry["use"] for path, entry in record["files"].items()}


def compile_c(name, source, *flags):
    Path(f"{name}.c").write_text(source)
    if subprocess.run(["cc", f"{name}.c", "-o", name, *flags], capture_output=True).returncode:
        pytest.skip(f"cc cannot build with {flags}")


def test_the_record_has_programs_libraries_scripts_and_data(aba):
    compile_c("static", '#include <stdio.h>\nint main(void) { return !fopen("data", "r"); }',
              "-static")
    Path("data").write_text("x")
    Path("script").write_text("#!/bin/sh\n./static; grep -q y data; echo > scratch; cat scratch\n")
    Path("script").chmod(0o755)
    done = aba("compare", "-r", 3, "-o", "out", "./script", "./static")
    script, static = (observed()["records"][index] for index in observed()["cases"][0])
    assert uses(static) == {"static": "program", "data": "read"}
    assert {"script": "program", "grep": "program", "libc.so.6": "library",
            **uses(static)}.items() <= uses(script).items()
    assert "scratch" not in uses(script)
    assert static["files"][str(Path("data").resolve())]["digest"].startswith("2d711642b726b044")
    assert script["ends"] == ["grep: exit 1"]
    assert "The arms' files differ in " in said(done)
    assert "The arms' files differ in " in said(aba("report", "out"))


@pytest.mark.parametrize("flags", [[], ["--warmup", 0, "-r", 3], ["--sliced"]], ids=str)
def test_a_program_by_its_full_path_is_void(aba, flags):
    slower_program()
    text = revisions(aba, "--build", BUILD, *flags, Path("bench").resolve(), status=3)
    assert "void" in text and str(Path("bench").resolve()) in text and "relative path" in text


@pytest.mark.parametrize("build", [["--build", BUILD], []], ids=["built", "unbuilt"])
def test_a_program_on_the_path_is_void_though_it_reads_the_worktree(aba, monkeypatch, build):
    slower_program()
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    assert str(Path("bench").resolve()) in revisions(aba, *build, "-S", "sh", "bench < data",
                                                     status=3)


def test_bisect_does_not_call_an_outside_program_unchanged(aba):
    slower_program()
    done = aba("bisect", "HEAD~1", "HEAD", "--build", BUILD, Path("bench").resolve(), status=3)
    assert str(Path("bench").resolve()) in said(done)


def test_an_output_that_both_builds_write_is_void(aba, elsewhere):
    slower_program()
    text = revisions(aba, "--build", f"cc -o {elsewhere}/prog main.c pause.c", "-S", "sh",
                     f"{elsewhere}/prog < data", status=3)
    assert f"{elsewhere}/prog, which the build of another revision wrote" in text


def test_a_shared_output_need_not_be_machine_code(aba, elsewhere):
    history({"job.in": "sleep 0.001", "data": "x"}, {"job.in": "sleep 0.05"})
    assert f"{elsewhere}/job, which the build" in revisions(
        aba, "--build", f"cp job.in {elsewhere}/job", "-S", "sh", f"sh {elsewhere}/job < data",
        status=3)


def test_builds_may_share_data_and_dependencies(aba, elsewhere):
    slower_program()
    build = f"{BUILD}; echo x > {elsewhere}/data; cp -n /bin/cat {elsewhere}; true"
    revisions(aba, "-S", "sh", "--build", build, f"{elsewhere}/cat {elsewhere}/data; ./bench",
              status=1)


def test_an_output_of_its_own_may_lie_outside(aba, elsewhere):
    slower_program()
    place = f"{elsewhere}/$(basename $PWD)"
    revisions(aba, "-S", "sh", "--build", f"cc -o {place} main.c pause.c", place, status=1)


@pytest.mark.parametrize("installed", [False, True], ids=["editable", "older-copy"])
def test_a_module_from_outside_is_void(aba, monkeypatch, elsewhere, installed):
    module = "import time\ndef work():\n    time.sleep({})\n"
    history({"src/thing.py": module.format(0.001), "bench.py": "import thing\nthing.work()\n"},
            {"src/thing.py": module.format(0.05)})
    folder = elsewhere if installed else Path("src").resolve()
    (elsewhere / "thing.py").write_text(module.format(0))
    monkeypatch.setenv("PYTHONPATH", str(folder))
    subprocess.run([*PYTHON.split(), "bench.py"], check=True)  # from now on, the bytecode is read
    assert f"{folder}/thing.py in place of its own src/thing.py" in revisions(
        aba, f"{PYTHON} bench.py", status=3)


def test_a_package_that_is_only_installed_is_void(aba, monkeypatch, elsewhere):
    history({"thing.pyx": "1"}, {"thing.pyx": "2", "NEWS": ""})
    (elsewhere / "thing.py").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(elsewhere))
    assert "used nothing of its own" in revisions(aba, f"{PYTHON} -c 'import thing'", status=3)


@pytest.mark.parametrize("found, status", [(".", 1), ("{}", 3)], ids=["own", "outside"])
def test_an_outside_driver_must_load_the_worktrees_library(aba, found, status):
    history({"main.c": MAIN, "pause.c": pause(1), "data": "x"}, {"pause.c": pause(30)})
    build = "cc -shared -fPIC -o libpause.so pause.c && cc -g -o bench main.c -L. -lpause"
    subprocess.run(build, shell=True, check=True)
    here = Path.cwd()
    text = revisions(aba, "-S", "sh", "--build", build,
                     f"LD_LIBRARY_PATH={found.format(here)} {here}/bench < {here}/data",
                     status=status)
    assert ("libpause.so in place of" in text) == (status == 3)


@pytest.mark.parametrize("command, status", [
    ("sleep 0.5 & sleep 0.5 &", "void: "),
    ("setsid sh -c 'while :; do :; done' & true", "void: "),
    ("gzipp -c /etc/passwd | wc -c", "not found"),
    ("gzipp 2>/dev/null | wc -c", "not found"),
    ("gzipp; true", "not found"),
    ("gzipp 2>/dev/null; true", "not found"),
    ("./gzipp >/dev/null 2>&1; true", "not found"),
    ("cat no-such-file | wc -c", "'cat' failed"),
    ("sh -c 'kill -SEGV $$'; true", "'sh' crashed"),
])
def test_work_that_was_not_done_is_no_fast_trial(aba, command, status):
    done = aba("compare", "-S", "sh", *GATE, "-o", "out", "sleep 0.01", command, status=3)
    assert status in rows("out")[-1]["status"]
    assert "gzipp -c" not in command or "gzipp: not found" in done.stderr


@pytest.mark.parametrize("flags, command", [
    (["--allow-leftovers"], "sleep 5 &"),
    (["--ignore-failure=127"], "gzipp | wc -c"),
    (["--ignore-failure=127"], "gzipp 2>/dev/null; true"),
    ([], "command -v gzipp || type gzipp || echo 'key: not found' >&2"),
    (["--ignore-failure=139"], "sh -c 'kill -SEGV $$'; true"),
    ([], "yes | head -1; grep -c nothing /etc/passwd | cat; rm nothing; true"),
    ([], f"{PYTHON} -c 'while True: print(1)' | head -1"),
    ([], f"{PYTHON} -c 'import os\ntry: os.posix_spawnp(\"gzipp\", [\"x\"], os.environ)\n"
         "except OSError: pass'"),
])
def test_what_is_meant_or_harmless_counts(aba, flags, command):
    aba("time", "-S", "sh", "-r", 3, *flags, command)


def test_a_leftover_of_a_later_trial_is_seen_too(aba):
    text = said(aba("time", "-S", "sh", "-r", 3, "[ -e once ] && sleep 5 & touch once; sleep 0.05",
                    status=3))
    assert "left 'sleep' running" in text and "--allow-leftovers" in text


def test_a_part_that_fails_at_one_revision_alone_is_void(aba):
    history({"job": "sleep 0.01\n"}, {"job": "exit 4\n"})
    assert "exit with 4, which its baseline does not" in revisions(
        aba, "-S", "sh", "sh job; true", status=3)


@pytest.mark.parametrize("shell, command, later, words", [
    ("sh", "sh job | cat", "exec cat no-such-file", "'cat' failed inside it"),
    ("sh", "sh job 2>&- | cat", "exit 4", "exits with 4, which it did not at first"),
    ("sh", "sh job; true", "exit 4", "exits with 4, which it did not at first"),
    ("sh", "sh job; true", "/bin/false; exit 0", "exit with 1, which its baseline does not"),
    ("sh", "exec 2>&-; sh job; true", "kill -SEGV $$", "'sh' crashed inside it"),
    ("sh", "sh job; true", "rm once; kill -SEGV $$", "--ignore-failure=139"),
    ("bash", "sh job; true", "rm once; kill -ABRT $$", "--ignore-failure=134"),
    ("bash", "sh job; true", "rm once; gzipp; exit", "was not found"),
])
def test_a_part_that_fails_only_after_the_first_trial_is_seen(aba, shell, command, later, words):
    history({"job": "sleep 0.02\n"},
            {"job": f"if [ -e once ]; then {later}; fi; : > once; sleep 0.5\n"})
    assert words in revisions(aba, "-S", shell, "-r", 5, command, status=3)


def test_work_that_can_be_done_only_once_gets_no_verdict(aba):
    Path("data").write_bytes(os.urandom(10_000_000))
    text = said(aba("compare", "-S", "sh", "-r", 3, "sleep 0.01", "gzip -k data; true", status=3))
    assert "'gzip' exits with" in text and "--prepare" in text


@pytest.mark.parametrize("job", ["sh job", "/bin/true; strace -o /dev/null sh job"],
                         ids=["seen", "let go"])
def test_a_lesser_part_may_fail_after_the_first_trial(aba, job):
    if "strace" in job and not shutil.which("strace"):
        pytest.skip("strace is not installed")
    first_is_long = "[ -e once ] || sleep 0.5; : > once; "
    history({"job": first_is_long + "sleep 0.01\n"}, {"job": first_is_long + "sleep 0.15\n"})
    assert "broken" in revisions(aba, "-S", "sh", f"mkdir made; {job}", status=1)


SERVER = """import os, socket, sys, time
if sys.argv[2:] and os.path.exists(sys.argv[1]):
    os.remove(sys.argv[1])
s = socket.socket(socket.AF_UNIX)
s.bind(sys.argv[1])
s.listen()
open("ready", "w").close()
while True:
    c, _ = s.accept()
    time.sleep(float(open("delay").read()))
    c.close()
"""
CLIENT = """import socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect(sys.argv[1])
s.recv(1)
"""


@pytest.mark.parametrize("server, address, expected", [
    ("server.py {0}", "/proc/{pid}/cwd/s", "Address already in use"),
    ("server.py {0} steal", "/proc/{pid}/cwd/s", "as another level's does"),
    ("{here}/server.py {0}", "s", None),
], ids=["taken", "stolen", "own"])
def test_each_revision_needs_its_own_server(aba, server, address, expected):
    history({"server.py": SERVER, "client.py": CLIENT, "delay": "0.001"}, {"delay": "0.1"})
    address = address.format(pid=os.getpid())
    setup = (f"{PYTHON} {server.format(address, here=Path.cwd())} & "
             "while [ ! -e ready ] && kill -0 $! 2>/dev/null; do sleep 0.01; done")
    Path("e.yaml").write_text(json.dumps({
        "shell": True, "command": f"{PYTHON} {Path.cwd()}/client.py {address}", "factors": {"rev": {
            "old": {"git": "HEAD~1", "setup": setup}, "new": {"git": "HEAD", "setup": setup}}}}))
    text = said(aba("check", "e.yaml", *GATE, status=3 if expected else 1))
    assert (expected or "broken") in text


@pytest.mark.parametrize("setup", [
    "(echo no licence >&2; exit 7) & wait",
    "(until [ -e go ]; do sleep 0.01; done; echo no licence >&2; exit 7) &"], ids=["early", "late"])
def test_a_server_that_died_voids_the_trials(aba, setup):
    args = "time", "-S", "sh", "-r", 40, "--setup", setup, "touch go; sleep 0.02"
    text = said(aba(*args, status=3))
    assert "has died (exit 7)" in text and "Its stderr ends: no licence" in text
    aba(*args[:4], 3, *args[5:], "--allow-leftovers")


def test_discarded_output_is_still_made(aba):
    aba("time", "-S", "sh", "-r", 3, "[ ! /dev/stdout -ef /dev/null ]")
    aba("time", "-S", "sh", "-r", 3, "--output", "null", "[ /dev/stdout -ef /dev/null ]")


def readme_change(aba, command, *flags, status=0, change=None, between=("HEAD~1", "HEAD")):
    """A gate that no number of trials here could decide, since its margin is so small."""
    history({"main.c": MAIN, "pause.c": pause(20), "README": "a"}, change or {"README": "b"})
    done = aba("compare", "--git", *between, "--expect", "not worse", "--margin", "0.0001%",
               "--max-trials", 30, "-S", "sh", "--build", WITH_PATHS,
               "-o", "out", *flags, command, status=status)
    return said(done), sum(row["arm"] == between[1] and row["kind"] == "measure"
                           for row in rows("out"))


@pytest.mark.parametrize("job, words", [
    ("[ -e {out} ] || {build}; {out}", "never read its own pause.c"),
    ("[ {out} -nt pause.c ] || {build}; {out}", "never read its own pause.c"),
    ("[ -e {out} ] || cp pause.c {out}; cat {out}", "never read its own pause.c"),
    ("[ -e made ] || {{ {build}; touch made; }}; {out}", "did not make {out} again"),
], ids=["kept", "newer", "data", "replaced"])
def test_a_command_that_builds_into_a_shared_place_is_void(aba, tmp_path_factory, job, words):
    out = tmp_path_factory.mktemp("shared") / "out"
    job = job.format(out=out, build=f"cc -o {out} main.c pause.c")
    history({"main.c": MAIN, "pause.c": pause(1), "job": job}, {"pause.c": pause(30)})
    assert words.format(out=out) in revisions(aba, "sh job", status=3)


@pytest.mark.parametrize("job", [
    "cp $(command -v sleep) {out}.new; cat us >> {out}.new; mv {out}.new {out}; {out} $(cat us)",
    "key={out}-$(cksum < us | tr -d ' '); [ -e $key ] || cp us $key; "
    "[ -e {out} ] || cp $(command -v sleep) {out}; {out} $(cat $key)",
], ids=["every-time", "by-contents"])
def test_a_shared_place_may_be_rebuilt_or_keyed_by_contents(aba, tmp_path_factory, job):
    out = tmp_path_factory.mktemp("shared") / "out"
    history({"us": "0.001", "job": job.format(out=out)}, {"us": "0.1"})
    revisions(aba, "sh job", status=1)


def test_the_same_bytes_hold_after_the_fewest_trials(aba):
    text, trials = readme_change(aba, "./bench")
    assert "the very same bytes" in text and trials < 30
    assert "the very same bytes" in said(aba("check", "out"))


def test_a_bisection_of_the_same_bytes_names_nothing(aba):
    history({"main.c": MAIN, "pause.c": pause(20), "README": "a"}, {"README": "b"})
    assert "do not differ" in said(aba("bisect", "HEAD~1", "HEAD", "--margin", "0.0001%",
                                       "--build", BUILD, "-o", "out", "./bench"))


def test_exact_values_need_no_trial_of_their_own_to_be_observed(aba):
    Path("e.yaml").write_text(json.dumps({
        "command": ["sh", "-c", "echo >> log; echo size={n}"], "factors": {"n": [2, 1]},
        "metrics": {"size": {"exact": True, "better": "lower"}}, "expect": "better"}))
    aba("check", "e.yaml", "-o", "out")
    assert len(Path("log").read_text()) == len(rows("out"))
    assert {uses(record)["libc.so.6"] for record in observed()["records"]} == {"library"}


@pytest.mark.parametrize("command, options", [
    ("./bench; cat README", {}),
    ("./bench; [ -e flag ]; true", {"change": {"flag": ""}}),
    ("./bench; echo *", {"change": {"flag": ""}}),
    ("./bench; [ -e once ] && cat README; touch once", {}),
    ("./bench; [ -e once ] && [ -e flag ]; touch once", {"change": {"flag": ""}}),
    ("./bench; strace -o /dev/null true", {}),
    ("./bench", {"between": ("HEAD", "HEAD^0")}),
], ids=["read", "looked-up", "listed", "read-later", "looked-up-later", "unseen", "on-purpose"])
def test_anything_else_runs_in_full(aba, command, options):
    if "strace" in command and not shutil.which("strace"):
        pytest.skip("needs strace")
    readme_change(aba, command, status=None, **options)
    assert "identical" not in observed()


@pytest.mark.parametrize("flags", [[], ["--warmup", 0]], ids=str)
@pytest.mark.parametrize("change", ["cp other data", "ln -sf other link"])
def test_resume_refuses_another_input(aba, change, flags):
    subprocess.run("echo 1 > data; echo 2 > other; ln -s data link", shell=True, check=True)
    aba("compare", "-r", 3, "-o", "out", *flags, "gzip -1 -cf link", "gzip -2 -cf link")
    subprocess.run(change, shell=True, check=True)
    assert "link' has changed" in aba("resume", "out", "--max-trials", 5, status=2).stderr
    subprocess.run("echo 1 > data; ln -sf data link", shell=True, check=True)
    aba("resume", "out", "--max-trials", 5)


def library(path, ms):
    Path(path).parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=pause(ms), text=True,
                   check=True)


@pytest.mark.parametrize("path", ["lib/libpause.so", "first/libpause.so"])
def test_resume_refuses_another_library(aba, monkeypatch, path):
    library("lib/libpause.so", 1)
    compile_c("bench", MAIN, "-Llib", "-lpause")
    monkeypatch.setenv("LD_LIBRARY_PATH", "first:lib")
    aba("compare", "-r", 3, "-o", "out", "./bench 1", "./bench 2")
    library(path, 2)
    assert path in aba("resume", "out", "--max-trials", 5, status=2).stderr


def test_a_file_that_changes_during_a_run_is_noted(aba):
    Path("data").write_text("1")
    assert "data changed during the run" in said(
        aba("time", "-S", "sh", "-r", 3, "--conclude", "echo >> data", "cat data"))


@pytest.mark.parametrize("changed", ["common", "cost-b"])
def test_the_tuners_cache_misses_when_any_candidates_input_changes(aba, changed):
    for name, cost in ("common", 100), ("cost-a", 100), ("cost-b", 50):
        Path(name).write_text(f"{cost}\n")
    Path("job").write_text("echo >> log; echo t=$(($(cat common) + $(cat cost-$K)))\n")
    Path("t.yaml").write_text(json.dumps({"command": "sh job", "space": {"env": {"K": ["a", "b"]}},
                                          "metrics": {"t": {"unit": "ms"}}}))

    def runs():
        Path("log").write_text("")
        aba("tune", "t.yaml")
        return Path("log").read_text() != ""
    assert runs() and not runs()
    Path(changed).write_text("300\n")
    assert runs() and not runs()


@pytest.mark.parametrize("tool, command", [
    ("strace", "strace -f -o log sh -c /bin/true"),
    ("gdb", "gdb -q -batch -nx -readnever -return-child-result -ex run /bin/true"),
    ("unshare", "unshare -rm mount -t tmpfs none /mnt"),
    ("cc", "./sanitized"),
])
def test_tracing_lets_go_of_what_it_would_break(aba, monkeypatch, tool, command):
    if tool == "cc":
        compile_c("sanitized", "int main(void) {}", "-fsanitize=leak")
    if subprocess.run(command, shell=True, capture_output=True).returncode:
        pytest.skip(f"{tool} does not work here")
    text = said(aba("time", "-r", 3, command))
    assert "aba did not see what" in text and "fail when traced" not in text


def test_a_program_that_refuses_to_be_traced_is_tried_again(aba):
    text = said(aba("time", "-r", 3, "grep -qx TracerPid:.0 /proc/self/status"))
    assert "they fail when traced" in text


def test_a_failure_that_is_not_tracings_doing_stands(aba):
    assert "exit 5" in aba("time", "-S", "sh", "[ -e once ] && exit; touch once; exit 5",
                           status=3).stderr


def test_a_traced_trial_is_ended_when_its_supervisor_is_killed(aba):
    assert "supervisor was killed" in aba(
        "time", "-S", "sh", "--grace", "never", "kill -KILL $PPID; while :; do /bin/true; done",
        status=3, timeout=60).stderr


def test_a_trial_with_very_many_system_calls_is_let_go(aba):
    assert "very many system calls" in said(
        aba("time", "-r", 3, "dd if=/dev/zero of=/dev/null bs=1 count=400000"))


def test_what_tracing_cannot_follow_is_still_checked(aba):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    slower_program()
    hidden = "strace -o /dev/null sh -c 'exec {}/ben$(echo ch)'"
    assert "bench in place of its own bench" in revisions(
        aba, "--build", BUILD, hidden.format(Path.cwd()), status=3)
    shutil.rmtree("out")
    revisions(aba, "--build", BUILD, hidden.format("."), "--margin", "3%", status=1)


@as_root
@pytest.mark.parametrize("sudo", [False, True], ids=["user", "sudo"])
def test_an_ordinary_user_is_observed_and_setuid_still_works(
        aba, open_folder, monkeypatch, sudo):  # noqa: F811
    shutil.copy(shutil.which("id"), "id")
    Path("id").chmod(0o4755)
    user = {"user": 65534, "group": 65534}
    if subprocess.check_output(["./id", "-u"], **user) != b"0\n":
        pytest.skip("setuid has no effect here")
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    for name in ("SUDO_UID", "SUDO_GID") if sudo else ():
        monkeypatch.setenv(name, "65534")
    text = said(aba("time", "-S", "sh", "-r", 3, "-o", "out",
                    "./id -u | grep -x 0 && cat /etc/group", **({} if sudo else user)))
    assert f"did not see what ran under {open_folder}/id" in text and "fail when traced" not in text
    assert uses(observed()["records"][0])["group"] == "read"


def test_a_scratch_file_is_no_difference_between_the_arms(aba):
    Path("job").write_text("exec 3<>scratch.$$; cat scratch.$$; rm scratch.$$\n")
    said = " ".join(aba("compare", "-r", 3, "sh job 1", "sh job 2").stdout.split())
    assert "The arms ran and read the same files." in said


def test_an_interpreter_is_no_build_and_a_revisions_own_files_are_named_first(aba, elsewhere):
    (elsewhere / "extra").write_text("")
    history({"job": "echo t=$((1000 + $$ % 3))"},
            {"job": f"/bin/cat {elsewhere}/extra; echo t=$((1080 + $$ % 3))"})
    Path("x.yaml").write_text("command: /bin/sh job\nmetrics: [t]\ntrials: 12\n"
                              "factors: {at: {old: {git: HEAD~}, new: {git: HEAD}}}")
    text = said(aba("run", "x.yaml"))
    assert "worse" in text and "--relink" not in text
    assert "The arms' files differ in ./job, " in text


def test_a_trial_that_reads_thousands_of_files_has_a_digest_for_each(aba):
    Path("data").mkdir()
    for number in range(2500):
        Path(f"data/{number}").write_text(str(number))
    aba("time", "-S", "sh", "-r", 3, "-o", "out", "cat data/*")
    files = observed()["records"][0]["files"]
    assert len({json.dumps(entry) for path, entry in files.items() if "/data/" in path}) == 2500
