"""Parts of a run, servers, the memory of a tree, and metrics from files and energy sensors."""
import json
import shlex
import sys
from pathlib import Path

import pytest

from support import rows

QUICK = ("--runs", 3, "--out", "out")
PYTHON = f"{sys.executable} -E -S"


def column(name, arm=None):
    return [float(row[name]) for row in rows("out")
            if row["kind"] == "measure" and arm in (None, row["arm"])]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def experiment(**keys):
    write("e.yaml", json.dumps({"shell": True, "trials": 3, **keys}))
    return "run", "e.yaml", "--out", "out"


def test_until_times_a_start_that_a_pipe_would_hide_and_ends_the_program(aba):
    write("serve.py", "import time\ntime.sleep(0.1)\nprint('\\033[1mup\\033[0m on 80')\n"
                      "time.sleep(60)\nopen('finished', 'w')")
    aba("time", "--shell", "--until", r"^up on \d{2}$", f"sleep 60 & {PYTHON} serve.py", *QUICK)
    assert all(0.1 < time < 20 for time in column("wall_s"))
    assert not Path("finished").exists()


def test_a_slower_part_is_worse_in_a_run_that_is_faster(aba):
    line = "sleep {}; echo begin >&2; sleep {}; echo end"
    done = aba.json("compare", "--shell", "--from", "begin", "--until", "end",
                    line.format(0.4, 0.03), line.format(0, 0.25), "--expect", "not worse",
                    "--out", "out", status=1)
    assert "worse" in json.dumps(done)
    assert min(column("wall_s")) < 0.2
    assert {row["user_s"] for row in rows("out")} == {""}


@pytest.mark.parametrize("flags, command, said", [
    ("--until up", "echo down", "no line of its output matched 'up'"),
    ("--from a --until b", "echo b; sleep 0.05; echo a", "no line of its output matched 'b'"),
    ("--until up --timeout 0.2s", "sleep 60", "watching its output"),
    ("--from a --until b", r"printf 'a\nb\n'", "as soon as it began"),
    ("--until up", "(echo up; sleep 0.2) | tac", "only as it ended"),
    ("--until up", "(echo up; sleep 0.2) | tac; [ -e once ] || { touch once; sleep 0.1; }",
     "only as it ended"),
    ("--from up", "(echo up; sleep 0.2) | tac", "buffered"),
    ("--until ^7$", "seq 700 > lines; cat lines; sleep 60", "buffered"),
])
def test_a_line_that_is_missing_or_held_back_fails(aba, flags, command, said):
    assert said in aba("time", "--shell", *flags.split(), command, "--runs", 9, status=3).stderr


@pytest.mark.parametrize("mode", ["--sliced", "--loop", "--suite"])
@pytest.mark.parametrize("flag", ["--until=x", "--from=x", "--metrics=tree_rss_kb"])
def test_modes_that_share_or_split_a_process_are_refused(aba, mode, flag):
    assert "runs alone" in aba("compare", mode, flag, "true", "true", status=2).stderr


@pytest.mark.parametrize("keys, said", [
    ({"until": "x", "metrics": ["user_s"]}, "whole process"),
    ({"until": "x", "metrics": {"a": {"formula": "user_s + sys_s", "role": "info"},
                                "b": {"formula": "a * 1000"}}}, "whole process"),
    ({"until": "("}, "correct the pattern"),
    ({"ready": "up"}, "beside that `setup`"),
    ({"metrics": {"n": {"counter": "a", "gauge": "b"}}}, "no other source"),
])
def test_keys_that_cannot_act_are_refused(aba, keys, said):
    assert said in aba(*experiment(command="true", **keys), status=2).stderr


def forker(action, child="if (fork) { wait }"):
    return ["perl", "-MPOSIX", "-e", f"sigaction SIGCHLD, POSIX::SigAction->new({action}); {child}"]


@pytest.mark.parametrize("action", ["IGNORE, undef, 0", "DEFAULT, undef, 2"],
                         ids=["SIG_IGN", "SA_NOCLDWAIT"])
@pytest.mark.parametrize("metrics, lacking", [
    (["user_s"], "user_s"), (["wall_s", "max_rss_kb"], "max_rss_kb"),
    ({"cpu": {"formula": "user_s + sys_s"}}, "user_s")])
def test_no_verdict_rests_on_an_account_that_lacks_children(aba, action, metrics, lacking):
    done = aba(*experiment(command=shlex.join(forker(action)), metrics=metrics), status=3)
    assert f"leaves its children out of {lacking};" in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("command, metric", [
    (forker("IGNORE, undef, 0"), "wall_s"), (forker("IGNORE, undef, 0", ""), "max_rss_kb"),
    (forker("DEFAULT, undef, 0"), "max_rss_kb")])
def test_an_account_that_is_whole_or_not_judged_is_accepted(aba, command, metric):
    aba(*experiment(command=shlex.join(command), metrics=[metric]), status=None)
    assert {row["status"] for row in rows("out")} == {"ok"}


def test_a_tree_has_the_memory_of_all_its_processes_and_what_is_asked_for_is_shown(aba):
    write("hold.py", "import os, sys, time\nheld = b'x' * (40 << 20)\nopen(sys.argv[1], 'w')\n"
                     "while len(os.listdir('held')) < 2: time.sleep(0.01)\ntime.sleep(0.2)")
    done = aba("time", "--shell", "--prepare", "rm -rf held; mkdir held", "-w", 0,
               "--metrics", "tree_rss_kb,page_faults",
               f"{PYTHON} hold.py held/a & {PYTHON} hold.py held/b; wait", *QUICK)
    assert max(column("max_rss_kb")) < 60_000 < 80_000 < max(column("tree_rss_kb")) < 120_000
    for text in done.stdout, aba("analyze", "out").stdout:
        assert "tree_rss_kb" in text and "page_faults" in text


SERVER = """import os, sys, time
time.sleep(0.2)
name, cost = sys.argv[1], float(sys.argv[2])
held = b'x' * int(cost * 1e9)
os.mkfifo(name + '.done')
os.mkfifo(name)
print('listening')
while True:
    open(name).read()
    end = time.process_time() + cost
    while time.process_time() < end: pass
    open(name + '.done', 'w').close()
"""


def test_servers_are_awaited_and_measured(aba):
    write("server.py", SERVER)
    done = aba(*experiment(
        command="test -p {at} && echo > {at} && cat {at}.done",
        metrics={"server_cpu_s": {}, "server_rss_kb": {"role": "info"}},
        factors={"server": {
            "a": {"vars": {"at": "a"}, "setup": f"{PYTHON} server.py a 0.01", "ready": "^listen"},
            "b": {"vars": {"at": "b"}, "setup": f"{PYTHON} server.py b 0.05 &",
                  "ready": {"command": "test -p {at}"}}}}), status=None)
    assert all(0.009 < cpu < 0.03 for cpu in column("server_cpu_s", "a"))
    assert all(0.049 < cpu < 0.08 for cpu in column("server_cpu_s", "b"))
    assert 35_000 < column("server_rss_kb", "b")[0] - column("server_rss_kb", "a")[0] < 45_000
    assert "server_rss_kb" in done.stdout


@pytest.mark.parametrize("keys, said", [
    ({"setup": "echo no port >&2; exit 1", "ready": "up"}, "no port"),
    ({"setup": "sleep 0.1; exit 1", "ready": {"command": "false"}}, "ended while aba waited"),
    ({"setup": "sleep 60", "ready": "up", "timeout": "0.3s"}, "a line that matches 'up'"),
    ({"metrics": ["server_cpu_s"]}, "no server"),
    ({"metrics": {"n": {"counter": "absent"}}}, "absent gave no number"),
    ({"prepare": "echo 9 > n", "command": "echo 1 > n", "metrics": {"n": {"counter": "n"}}},
     "went down"),
])
def test_what_cannot_be_measured_fails(aba, keys, said):
    assert said in aba(*experiment(**{"command": "true", **keys}), status=3).stderr


def test_counters_and_gauges(aba):
    aba(*experiment(
        prepare="echo 'some 1 total=500' > stalls; echo 0 > load", warmup=0,
        command="echo 'some 2 total=507' > stalls; sleep 0.1; echo 1 > load; sleep 0.1",
        metrics={"stalls": {"counter": "{dir}/stalls", "regex": r"total=(\d+)", "role": "info"},
                 "load": {"gauge": "load", "role": "info"}}))
    assert column("stalls") == [7, 7, 7]
    assert 0.2 < sorted(column("load"))[1] < 0.8


def test_powercap_counts_each_joule_once_through_a_wrap(aba):
    zones = {"intel-rapl:0": "package-0", "intel-rapl:0:0": "core", "intel-rapl:0:1": "dram",
             "intel-rapl:1": "psys", "intel-rapl-mmio:0": "package-0"}
    for zone, name in zones.items():
        for file, text in ("name", name), ("energy_uj", "0"), ("max_energy_range_uj", "10000000"):
            write(f"fake/class/powercap/{zone}/{file}", text + "\n")
    fill = "for f in fake/class/powercap/*/energy_uj; do echo {} > $f; done".format
    flags = "time", "--shell", "--sysfs", "fake", "--metrics", "energy", "-p", fill(9000000)
    assert "energy_j" in aba(*flags, fill(2000000) + "; sleep 0.06", *QUICK).stdout
    assert column("energy_j") == [6, 6, 6]
    assert "did not move" in aba(*flags, "sleep 0.06", status=3).stderr


def test_hwmon_is_used_if_there_is_one_sensor_and_the_trial_is_long_enough(aba):
    flags = "time", "--sysfs", "fake", "--metrics", "energy"
    write("fake/class/hwmon/hwmon0/update_interval", "9000\n")
    assert "no powercap or hwmon" in aba(*flags, "true", status=3).stderr
    write("fake/class/hwmon/hwmon0/power1_input", "5000000\n")
    assert "at least 90 s" in aba(*flags, "true", status=3).stderr
    write("fake/class/hwmon/hwmon0/update_interval", "2\n")
    aba(*flags, "sleep 0.1", *QUICK)
    watts = [joules / time for joules, time in zip(column("energy_j"), column("wall_s"))]
    assert 4.9 < min(watts) < 7
    write("fake/class/hwmon/hwmon1/energy1_input", "5\n")
    assert "several sensors" in aba(*flags, "true", status=3).stderr
