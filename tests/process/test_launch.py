"""What a trial is born with, and what is measured of it."""
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from process.trials import experiment, once, two_cpus
from support import rows


def column(name):
    return [float(row[name]) for row in rows("out")]


def test_a_trial_has_its_own_group_and_no_input(aba):
    script = "echo $$ $(cut -d' ' -f5 /proc/$$/stat) $(readlink /proc/$$/fd/0) $(cat) >> seen"
    aba("run", experiment(script), input="meant for aba")
    for line in Path("seen").read_text().splitlines():
        pid, *rest = line.split()
        assert rest == [pid, "/dev/null"]


def test_no_descriptor_reaches_a_trial(aba):
    with open("private", "w") as private:
        aba("run", experiment("ls /proc/self/fd > seen", setup="sh -c 'ls /proc/self/fd > hook'"),
            pass_fds=[private.fileno()])
    # The fourth is ls's own, for the folder.
    assert Path("seen").read_text().split() == Path("hook").read_text().split() == list("0123")


def test_ignored_and_blocked_signals_do_not_reach_a_trial(aba):
    def spoil_signals():
        for number in (signal.SIGHUP, signal.SIGPIPE, signal.SIGCHLD, signal.SIGUSR1):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGALRM])

    metrics = {name: {"regex": name + r":\s*(\d+)$", "role": "info"}
               for name in ("SigBlk", "SigIgn")}
    file = experiment("", command=["cat", "/proc/self/status"], metrics={"wall_s": {}, **metrics})
    aba("run", file, "--out", "out", preexec_fn=spoil_signals)
    assert set(column("SigBlk") + column("SigIgn")) == {0}


@two_cpus
def test_the_supervisor_sits_on_one_cpu_and_the_trial_has_them_all(aba):
    aba("run", experiment("echo $(nproc) $(grep Cpus_allowed_list /proc/$PPID/status) > seen"))
    count, _, home = Path("seen").read_text().split()
    assert int(count) == len(os.sched_getaffinity(0))
    assert int(home) in os.sched_getaffinity(0) - {0}


@two_cpus
@pytest.mark.parametrize("printing, beside", [("", True), ("; echo log >&2", False)])
def test_aba_leaves_the_trials_cpu_when_it_has_output_to_read(aba, printing, beside):
    script = "for p in $PPID $(ps -o ppid= $PPID); do grep Cpus_allowed_list /proc/$p/status; done"
    aba("run", experiment(script + " > seen" + printing))
    supervisors, own = Path("seen").read_text().splitlines()
    assert (own == supervisors) == beside


def test_a_trial_keeps_to_the_cpus_it_is_given(aba):
    cpu = max(os.sched_getaffinity(0))
    aba("run", experiment("grep Cpus_allowed_list /proc/$$/status > seen", system={"cpus": cpu}))
    assert Path("seen").read_text().split()[1] == str(cpu)


def test_times_are_the_trials_own(aba):
    aba("run", experiment("sleep 0.03", prepare="sh -c 'head -c 5M /dev/zero | gzip -9'"),
        "--out", "out")
    assert min(column("wall_s")) >= 0.03
    assert min(map(sum, zip(column("user_s"), column("sys_s")))) < 0.015


def test_ending_what_a_trial_left_is_not_timed(aba):
    script = once("trap '' TERM; sleep 60 &")
    aba("run", experiment(script, grace="1s", allow_leftovers=True), "--out", "out")
    assert column("start_s")[1] - column("start_s")[0] - column("wall_s")[0] >= 1


def test_peak_memory_is_the_trials_own(aba):
    levels = {"small": {"command": "true"},
              "large": {"command": "dd if=/dev/zero bs=40M count=1 status=none"}}
    aba("run", experiment("", command="true", factors={"size": levels}), "--out", "out")
    small, large = ([float(row["max_rss_kb"]) for row in rows("out") if row["arm"] == arm]
                    for arm in levels)
    assert min(large) > 40 * 1024
    # By the later ones, aba has read megabytes of output.
    assert max(small) < min(small) + 1024
    assert max(small) < min(large) / 3


def test_a_large_environment_arrives_whole(aba):
    large = {f"LARGE_{i}": str(i) * 100_000 for i in range(6)}
    aba("run", experiment("env | grep -c '^LARGE_.=.*[0-9]$' > seen; echo ${#LARGE_5} >> seen"),
        env={**os.environ, **large})
    assert Path("seen").read_text().split() == ["6", "100000"]


def test_a_program_that_cannot_start_says_why(aba):
    Path("broken").write_text("#!/no/such/interpreter\n")
    Path("broken").chmod(0o755)
    done = aba("run", experiment("", command="./broken"), status=None)
    assert done.returncode in (2, 3) and "No such file" in done.stderr


def test_a_trial_that_suspends_itself_is_ended(aba):
    done = aba("run", experiment("trap 'exit 0' TERM; kill -STOP $$"), status=3)
    assert "suspended" in done.stderr


def test_a_trial_that_reads_the_terminal_is_ended(aba):
    leader, follower = pty.openpty()
    done = aba("run", experiment("cat /dev/tty"), status=3, start_new_session=True,
               preexec_fn=lambda: os.close(os.open(os.ttyname(follower), os.O_RDWR)))
    os.close(leader)
    os.close(follower)
    assert "waiting to use the terminal" in done.stderr


def test_a_run_needs_no_standard_descriptors(aba):
    command = '"$0" run "$1" --out out <&- 2>&- >/dev/null'
    subprocess.run(["sh", "-c", command, aba.path, experiment("echo to stderr >&2")], check=True)
    assert {row["status"] for row in rows("out")} == {"ok"}
