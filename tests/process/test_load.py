"""Work that runs beside the trials."""
import os
import subprocess
from pathlib import Path

import pytest

from process.trials import experiment, once, two_cpus
from support import BUILD, rows, skip_if_crowded_out

pytestmark = two_cpus
LOAD_CPU, TRIAL_CPU = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
FIND = "load=$(pgrep -P $(pgrep -P $PPID aba-keeper))\n"


def run(aba, script, load, status=0):
    """Runs `script` idle and loaded, and returns the rows of each arm."""
    levels = {"idle": {"env": {"ARM": "idle"}},
              "loaded": {"env": {"ARM": "loaded"}, "load": {"cpus": LOAD_CPU, **load}}}
    file = experiment(script, factors={"beside": levels}, system={"cpus": TRIAL_CPU},
                      allow_leftovers=True)
    done = aba("run", file, "--out", "out", status=None)
    if status == 0:
        skip_if_crowded_out(done)
    assert done.returncode == status, done.stdout + done.stderr
    return ([row for row in rows("out") if row["arm"] == arm] for arm in levels)


def when_loaded(script):
    return "[ $ARM = idle ] && exit\n" + once(FIND + script)


def command(script, **keys):
    return {"command": ["sh", "-c", script], "ramp": "20ms", **keys}


@pytest.mark.parametrize("kind, least, most", [("spin", 0.01, 1.05), ("memory", 0.01, 500)])
def test_a_built_in_load_is_measured_beside_the_trial_and_alone(aba, kind, least, most):
    idle, loaded = run(aba, "[ $ARM = idle ] || sleep 0.15", {"kind": kind})
    assert {row["load_rate"] + row["load_solo"] + row["load_share"] for row in idle} == {""}
    for row in loaded:
        assert row["status"] == "ok"
        assert least < float(row["load_rate"]) < most and least < float(row["load_solo"]) < most


def test_one_load_serves_the_run_and_sleeps_through_idle_trials(aba):
    script = """pgrep -P $PPID aba-keeper > /dev/null || exit 0\n""" + FIND + """
        used() { cat /proc/$load/task/*/schedstat | cut -d' ' -f1; }
        sleep 0.03; before=$(used); sleep 0.05
        [ "$before" = "$(used)" ] && state=asleep || state=working
        echo $ARM $state $load >> seen"""
    list(run(aba, script, {"kind": "spin"}))
    seen = [line.split() for line in Path("seen").read_text().splitlines()]
    assert {(arm, state) for arm, state, _ in seen} == {("idle", "asleep"), ("loaded", "working")}
    assert len({pid for _, _, pid in seen}) == 1


def test_threads_are_pinned_and_their_buffers_are_in_memory_before_the_trial(aba):
    script = "grep -h Cpus_allowed_list /proc/$load/task/*/status > cpus; " \
        "grep RssAnon /proc/$load/status > memory"
    list(run(aba, when_loaded(script), {"kind": "memory", "threads": 3, "buffer": "16MiB"}))
    assert Path("cpus").read_text().split()[1::2] == [str(LOAD_CPU)] * 4
    assert int(Path("memory").read_text().split()[1]) >= 48 * 1024


def test_a_command_is_running_before_the_trial_and_is_stopped_after_it(aba):
    load = command("trap 'rm busy; echo load_rate=1 not_load_rate=2 load_rate=12.5; exit' TERM; "
                   "seq 99999; setsid sleep 60 & touch busy; wait", ramp="0.3s")
    script = "(sleep 60 &); if [ $ARM = idle ]; then ! [ -e busy ]; else [ -e busy ]; fi"
    _, loaded = run(aba, script, load)
    assert {(row["status"], row["load_rate"], row["load_share"]) for row in loaded} == {
        ("ok", "12.5", "100")}


def test_a_commands_rate_is_the_cpus_that_it_keeps_busy(aba):
    _, loaded = run(aba, "true", command("sh -c 'while :; do :; done' & wait"))
    assert all(0.01 < float(row["load_solo"]) < 1.2 for row in loaded)


@pytest.mark.parametrize("load, reason", [
    (command("exit 0"), "exited with status 0"),
    (command("echo no device >&2; exit 7"), "status 7 before it was stopped (no device)"),
    (command("kill -SEGV $$"), "died of signal 11"),
    (command("kill -STOP $$"), "suspended by SIGSTOP"),
    (command("trap 'echo load_rate=fast; exit' TERM; sleep 60 & wait"), "not a number"),
    (command("sleep 60", min_rate=0.5), "min_rate"),
])
def test_a_load_that_fails_voids_the_trial(aba, load, reason):
    _, loaded = run(aba, "true", load, status=3)
    assert loaded[0]["status"].startswith("load: ") and reason in loaded[0]["status"]


STARVE = f"""chrt --all-tasks --idle --pid 0 $load
    taskset -c {LOAD_CPU} timeout 2 sh -c 'while :; do :; done'; true"""


@pytest.mark.parametrize("load, script, reason", [
    ({"kind": "spin"}, "kill -KILL $load; sleep 0.2", "died of signal 9"),
    ({"kind": "spin"}, "kill -KILL $(pgrep -P $PPID aba-keeper); sleep 0.2", "died"),
    ({"kind": "spin"}, "kill -STOP $load; sleep 0.7; kill -CONT $load; sleep 0.3", "stalled"),
    ({"kind": "spin"}, STARVE, "the load was starved"),
], ids=["killed", "keeper killed", "stalled", "starved"])
def test_a_load_that_is_hit_during_the_trial_voids_it(aba, load, script, reason):
    _, loaded = run(aba, when_loaded(script), load, status=3)
    # A load that is starved enough also stalls.
    assert reason in loaded[0]["status"] or script == STARVE and "stalled" in loaded[0]["status"]


def test_a_command_that_is_starved_voids_the_trial(aba):
    load = command("echo $$ > load.pid; while :; do :; done", ramp="0.3s")
    script = "[ $ARM = idle ] && exit; read load < load.pid\n" + STARVE
    _, loaded = run(aba, script, load, status=3)
    assert "the load was starved" in loaded[0]["status"]


def test_a_command_that_mostly_sleeps_is_not_starved(aba):
    _, loaded = run(aba, when_loaded("sleep 0.5"), command("while :; do sleep 0.1; done"))
    assert {row["status"] for row in loaded} == {"ok"}


def test_sharing_its_cpu_lowers_the_rate_but_voids_nothing(aba):
    script = f"taskset -c {LOAD_CPU} timeout 0.8 sh -c 'while :; do :; done'; true"
    _, loaded = run(aba, when_loaded(script), {"kind": "spin"})
    assert loaded[0]["status"] == "ok" and float(loaded[0]["load_rate"]) < 0.75


def test_more_loads_than_can_stay_parked(aba):
    levels = {f"{n} threads": {"load": {"kind": "spin", "threads": n}} for n in range(1, 6)}
    aba("run", experiment("test $(pgrep -c -P $(pgrep -d, -P $PPID aba-keeper)) -le 4",
                          factors={"beside": levels}), "--out", "out")
    assert {row["status"] for row in rows("out")} == {"ok"}


@pytest.mark.parametrize("helper", ["aba-load", "aba-supervisor"])
def test_the_helpers_refuse_to_run_by_hand(helper):
    done = subprocess.run([BUILD / helper], input="", capture_output=True, text=True)
    assert done.returncode == 2 and "started by aba" in done.stderr
