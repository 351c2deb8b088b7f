"""Sliced trials: whole process trees take turns, and none is left behind."""
import json
import os
import signal
import sys
from pathlib import Path

import pytest

from process.trials import experiment, kill_both, living, pid_of, two_cpus
from support import rows, wait_for

SLICED = {"sliced": True, "margin": "50%"}
WORK = "i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done"
# The two trials of the first check end at once. Those of the first sliced block go on for ever,
# with a child in a session of its own.
ENDLESS = """echo $$ >> begun; [ $(wc -l < begun) -le 2 ] && exit
    trap 'echo $$ >> asked; exit' TERM
    setsid sh -c 'echo $$ >> strays; while :; do :; done' &
    while :; do :; done"""

# Each of its threads, and an orphan in another session, logs its trial whenever it runs.
CROWD = """
import os, threading, time
log = os.open("log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
line = b"%d\\n" % os.getpid()
def scribble():
    for _ in range(20000):
        os.write(log, line)
done, held = os.pipe()
if not os.fork():
    os.setsid()
    if not os.fork():
        scribble()
    os._exit(0)
os.close(held)
threads = [threading.Thread(target=scribble) for _ in range(2)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
os.read(done, 1)
os.write(log, b"end " + line)
"""


def lines(name):
    return Path(name).read_text().split() if Path(name).exists() else []


def sliced_rows():
    return [row for row in rows("out") if row["kind"] == "sliced"]


def unslicings():
    events = map(json.loads, Path("out/events.jsonl").read_text().splitlines())
    return [event["reason"] for event in events if event["event"] == "unslice"]


def test_the_folder_and_every_report_say_that_trials_were_sliced(aba):
    result = aba.json("run", experiment(WORK, **SLICED), "--out", "out")
    assert [row["arm"] for row in sliced_rows()] == list("aba") * 3
    assert sum(row["kind"] == "check" for row in rows("out")) >= 6
    assert all(0 < float(row["wall_s"]) <= float(row["user_s"]) + float(row["sys_s"]) + 1e-9
               for row in sliced_rows())
    assert json.loads(Path("out/run.json").read_text())["design"]["sliced"] is True
    assert aba.json("analyze", "out") == result
    for form in "text", "json", "csv", "markdown", "mediawiki", "html":
        assert "Trials were sliced" in aba("report", "out", "--format", form).stdout
    assert "Trials were sliced" in aba("analyze", "out/trials.csv").stdout
    gate = aba("check", "out", "--expect", "not worse", "--junit", "claims.xml", status=None)
    assert "· sliced ·" in gate.stdout and "· sliced ·" in Path("claims.xml").read_text()


def test_threads_and_strays_take_turns_with_their_trial(aba):
    Path("crowd.py").write_text(CROWD)
    file = experiment("", command=[sys.executable, "-IS", "crowd.py"], **SLICED)
    run = aba.start("run", file, "--out", "out")
    wait_for(lambda: Path("out/trials.csv").exists() and len(sliced_rows()) >= 3)
    run.terminate()
    run.communicate()
    writers = [word for word in lines("log") if word != "end"][2 * 60001:5 * 60001]
    changes = sum(a != b for a, b in zip(writers, writers[1:]))
    # Any two that ran at once on two CPUs would alternate tens of thousands of times.
    assert len(set(writers)) == 3 and 3 <= changes < 5000


def test_each_process_has_its_own_output_input_hook_and_counts(aba):
    Path("data").write_text("abc")
    script = f"echo n=$(wc -c) seed=$ABA_SEED; head -c $SIZE /dev/zero; {WORK}"
    file = experiment(script, input="data", prepare="sh -c 'echo $ABA_SEED >> seeds'",
                      factors={"size": {"a": {"env": {"SIZE": 0}}, "b": {"env": {"SIZE": 99000}}}},
                      metrics=dict.fromkeys(("n", "seed"), {"wall_clock": False, "role": "info"}),
                      **SLICED)
    aba("run", file, "--out", "out", status=None)
    for row in sliced_rows():
        assert row["n"] == "3" and row["seed"] in lines("seeds")
        assert (float(row["written_bytes"]) > 99000) == (row["arm"] == "b")
    assert len({row["seed"] for row in sliced_rows()}) == len(sliced_rows()) >= 3


@two_cpus
@pytest.mark.parametrize("helper, cpus", [(":", 1), (f"({WORK})", len(os.sched_getaffinity(0)))])
def test_only_programs_of_one_thread_are_kept_on_one_cpu(aba, helper, cpus):
    script = f"{helper}; {WORK}; exec nproc"
    metrics = {"n": {"regex": r"\d+", "wall_clock": False, "role": "info"}}
    aba("run", experiment(script, metrics=metrics, **SLICED), "--out", "out", status=None)
    assert str(cpus) in {row["n"] for row in sliced_rows()}
    assert cpus == 1 or "1" not in {row["n"] for row in sliced_rows()}


def test_work_that_waits_gets_the_plain_answer(aba):
    done = aba("compare", "--sliced", "-r", 3, "sleep 0.03", "sleep 0.09", "--out", "out",
               status=None)
    assert "waits (for a sleep" in unslicings()[0] and "plain blocks, not sliced" in done.stdout
    (in_folder,), (alone,) = (aba.json("analyze", path, status=None)["comparisons"]
                              for path in ("out", "out/trials.csv"))
    assert in_folder["trials"] == alone["trials"] == 3
    assert in_folder["baseline_value"] == pytest.approx(alone["baseline_value"])
    assert in_folder["baseline_value"] > 0.03


def test_a_wait_that_comes_only_in_the_screen_is_seen(aba):
    """Its first blocks are long over when it begins to sleep in every fifth trial."""
    Path("count").write_text("0\n")
    seldom = "read n < count; echo $((n + 1)) > count; [ $((n < 25 || n % 5)) = 1 ] || sleep 0.1"
    aba("compare", "--sliced", "-S", "sh", "-r", 3, "; ".join([WORK] * 4), f"{WORK}; {seldom}",
        "--expect", "not worse", "--margin", "50%", "--out", "out", status=None)
    assert "waits (for a sleep" in unslicings()[0]
    screens = [row for row in rows("out") if row["kind"] == "screen"]
    slept = next(row for row in screens if float(row["asleep_s"]) > 0.02)
    assert float(slept["wall_s"]) > float(slept["asleep_s"])


@pytest.mark.parametrize("action, child", [
    ("IGNORE, undef, 0", "exit"), ("DEFAULT, undef, 2", "1 for 1 .. 2e6")],
    ids=["SIG_IGN", "SA_NOCLDWAIT"])
def test_children_whose_cpu_time_the_kernel_forgets_are_timed_in_plain_blocks(aba, action, child):
    job = (f"perl -MPOSIX -e 'sigaction SIGCHLD, POSIX::SigAction->new({action}); "
           f"if (fork) {{ wait }} else {{ {child} }}'")
    aba("compare", "--sliced", "-r", 3, "true", job, "--out", "out", status=None)
    assert "discard its children's CPU time" in unslicings()[0]


def test_children_that_are_waited_for_or_adopted_lose_no_cpu_time(aba):
    script = f"({WORK}) | ({WORK}); (({WORK}) &) | cat; ({WORK}) & exec cat /dev/null"
    aba("run", experiment(script, **SLICED), "--out", "out", status=None)
    assert {row["status"] for row in sliced_rows()} == {"ok"}


def test_copies_that_collide_go_on_in_plain_blocks(aba):
    aba("run", experiment(f"mkdir busy || exit 9; {WORK}; {WORK}; rmdir busy", **SLICED),
        "--out", "out")
    assert "failed when it took turns (exit 9)" in unslicings()[0]


def test_a_timeout_counts_a_trials_own_turns_and_ends_its_tree(aba):
    aba("run", experiment(ENDLESS, timeout="0.4s", **SLICED), "--out", "out", status=3)
    assert sliced_rows()[0]["status"] == "timeout"
    assert set(lines("begun")[2:5]) <= set(lines("asked"))


@pytest.fixture
def endless(aba):
    run = aba.start("run", experiment(ENDLESS, cleanup="touch cleaned", **SLICED), "--out", "out",
                    start_new_session=True)
    wait_for(lambda: len(lines("strays")) == 3)
    yield run
    run.communicate()


def test_ctrl_c_ends_stopped_processes_in_good_order(endless):
    os.killpg(endless.pid, signal.SIGINT)
    assert endless.wait(30) == -signal.SIGINT
    assert len(lines("asked")) == 3 and Path("cleaned").exists() and not living()


def test_sigkill_leaves_nothing_and_the_run_resumes(aba, endless):
    os.killpg(endless.pid, signal.SIGKILL)
    wait_for(lambda: not living())
    assert len(lines("asked")) == 3
    Path("begun").unlink()
    Path("begun").symlink_to("/dev/null")
    aba("resume", "out", status=None)
    assert json.loads(Path("out/run.json").read_text())["state"] == "done"
    assert len(sliced_rows()) >= 3


def test_aba_ends_them_when_the_supervisor_is_killed(endless):
    os.kill(pid_of("aba-supervisor"), signal.SIGKILL)
    assert endless.wait(30) == 3
    assert Path("cleaned").exists() and not living()


def test_restore_ends_them_when_both_are_killed(aba, endless):
    kill_both(endless)
    aba("restore")
    wait_for(lambda: not living())


@pytest.mark.parametrize("keys, flags, reason", [
    ({"load": "spin"}, [], "a load would run beside"),
    ({"metrics": ["ms"]}, [], "may read 'ms' off a wall clock"),
    ({"env": {"ORK_NPU_MC": 3}}, [], "the NPU works on"),
    ({"command": "aba-ork matmul"}, [], "the NPU works on"),
    ({}, ["--show-output"], "would mix their output"),
    ({"factors": {"n": {str(n): {} for n in range(33)}}}, [], "more than 32 arms"),
    ({"factors": {"n": {"a": {"setup": "echo a"}, "b": {"setup": "echo b"}}}}, [], "one server"),
])
def test_what_cannot_take_turns_is_refused(aba, keys, flags, reason):
    assert reason in aba("run", experiment("touch ran", **keys), "--sliced", *flags,
                         status=2).stderr
    assert not Path("ran").exists()


def test_a_suite_takes_turns_and_only_its_broken_benchmark_is_run_plain(aba):
    for name, slow in ("old", 100), ("new", 200):
        results = [{"name": case, "run_type": "iteration", "iterations": 1000, "real_time": time,
                    "cpu_time": time, "time_unit": "ns"}
                   for case, time in (("steady", 100), ("slowed", slow))]
        Path(name).write_text(json.dumps({"context": {"num_cpus": 2}, "benchmarks": results}))
    result = aba.json("compare", "--suite", "--sliced", "--max-trials", 12, "--expect", "not worse",
                      "cat old", "cat new", "--out", "out", status=1)
    states = {claim["case"]: claim["state"] for claim in result["claims"]}
    assert (states["steady"], states["slowed"]) == ("holds", "broken")
    kinds = {(row["case"], row["kind"]) for row in rows("out")}
    assert {("steady", "sliced"), ("steady", "check"), ("slowed", "measure")} <= kinds
    assert ("steady", "measure") not in kinds


@pytest.mark.parametrize("fails", [False, True])
def test_each_process_is_concluded_while_its_own_server_lives(aba, fails):
    Path("start").write_text("sleep 100 & echo $! > pid$ABA_SEED; echo $ABA_SEED >> started\n")
    Path("stop").write_text("kill $(cat pid$ABA_SEED) && echo $ABA_SEED >> stopped\n")
    # The first sliced block is the third to fifth trials.
    script = "[ $(wc -l < started) != 5 ] || exit 1" if fails else WORK
    aba("run", experiment(f"{WORK}; {script}", prepare="sh start", conclude="sh stop", **SLICED),
        "--out", "out", status=None)
    assert sorted(lines("stopped")) == sorted(lines("started"))
    assert {row["status"] for row in sliced_rows()} - {"ok"} == ({"exit 1"} if fails else set())
