"""Trials that hang, leave children, or print without end."""
import re
import signal
import sys
from pathlib import Path

import pytest

from process.trials import HOLD, experiment, living, once, read_line_with, wait_for_file
from support import rows, wait_for

LEAVERS = {
    "background": "sleep 60 &",
    "new session": "setsid sleep 60 &",
    "double fork": "(setsid sh -c 'sleep 60 & exit' &)",
    "deaf": "trap '' TERM; setsid sleep 60 &",
    "suspended": "sleep 60 & kill -STOP $!",
    "forking": "(while :; do (sleep 60 &); done) & sleep 0.02",
    "printing": "yes & yes >&2 &",
}


def peak_kb(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_a_timeout_asks_the_whole_family_and_lets_it_tidy_up(aba):
    Path("tidy").write_text("trap 'sleep 0.2 && echo $1 >> tidied; exit' TERM; sleep 60 & wait")
    script = "sh tidy group & setsid sh tidy session & exec sh tidy leader"
    aba("run", experiment(script, timeout="0.7s", grace="30s"), "--out", "out", status=3)
    assert rows("out")[0]["status"] == "timeout"
    assert sorted(Path("tidied").read_text().split()) == ["group", "leader", "session"]


def test_a_child_that_leaves_the_group_as_its_trial_ends_is_asked_too(aba):
    """The moment is short, so it takes many trials to meet it."""
    script = "[ -e unasked ] || setsid sh -c 'sleep 10 && touch unasked' &"
    aba("run", experiment(script, grace="never", trials=150, allow_leftovers=True), "--out", "out")
    assert len(rows("out")) >= 300
    assert not Path("unasked").exists()


def test_sigkill_comes_only_after_the_grace(aba):
    script = "trap 'echo TERM >> signals' TERM; while :; do sleep 0.05; done"
    aba("run", experiment(script, timeout="0.4s", grace="0.6s"), "--out", "out", status=3)
    assert Path("signals").read_text() == "TERM\n"
    assert float(rows("out")[0]["wall_s"]) >= 1


def test_with_no_sigkill_it_says_what_it_waits_for(aba):
    run = aba.start("run", experiment("trap '' TERM; " + HOLD, timeout="0.3s", grace="never"))
    pid = int(re.search(r"pid (\d+)", read_line_with(run.stderr, "waiting for"))[1])
    assert living()[pid] == "sh"
    Path("finish").touch()
    assert "timeout" in run.communicate()[1] and run.returncode == 3


def test_a_second_signal_leaves_the_waiting_to_the_supervisor(aba, tree):
    before = tree.settings()
    run = aba.start("run", experiment("trap '' TERM; " + HOLD, grace="never"))
    wait_for_file()
    run.send_signal(signal.SIGINT)
    read_line_with(run.stderr, "waiting for")
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == -signal.SIGINT
    assert "sh" in living().values()
    Path("finish").touch()
    run.communicate()
    wait_for(lambda: not living())
    assert tree.settings() == before


@pytest.mark.parametrize("leaver", LEAVERS)
def test_no_child_outlives_its_trial(aba, leaver):
    script = f'[ -e once ] && exec test "$(pgrep -P $PPID)" = $$\n{once(LEAVERS[leaver])}'
    aba("run", experiment(script, grace="0.2s", allow_leftovers=True), "--out", "out", timeout=50)
    assert {row["status"] for row in rows("out")} == {"ok"}


def test_what_setup_started_lives_until_the_run_ends(aba):
    # The server keeps making orphans and printing, as the trials do.
    Path("server").write_text("""
        echo $$ > server.pid
        while :; do (sleep 60 & echo $! >> orphans); head -c 100k /dev/zero; sleep 0.01; done""")
    file = experiment("(sleep 60 &); sleep 0.03; kill -0 $(cat server.pid orphans)",
                      allow_leftovers=True,
                      setup="sh -c 'setsid sh server & until [ -s orphans ]; do sleep 0.01; done'",
                      cleanup="sh -c 'kill -0 $(cat server.pid) && touch served-to-the-end'")
    aba("run", file)
    assert Path("served-to-the-end").exists()
    assert len(Path("orphans").read_text().split()) > 1


def test_a_failed_setup_shows_its_stderr(aba):
    file = experiment("true", setup="sh -c 'sleep 60 & echo no $((6 * 7)) >&2; exit 1'")
    assert "no 42" in aba("run", file, status=3).stderr


def test_a_flood_costs_no_memory_and_hides_neither_end(aba, monkeypatch):
    # ASan would otherwise hold on to every buffer that aba has freed.
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0", prepend=":")
    script = f"""
        echo first=1
        [ -e once ] || {{ touch once; echo last=2; {HOLD}; exit; }}
        [ -e twice ] || {{ head -c 1G /dev/zero; head -c 50M /dev/zero >&2; }}
        [ -e twice ] && [ ! -e thrice ] && {{ touch thrice; until [ -e go ]; do sleep 0.02; done; }}
        touch twice; echo ' last=2'"""
    run = aba.start("run", experiment(script, metrics={"first": {}, "last": {}}), "--out", "out")
    wait_for_file()
    before_kb = peak_kb(run.pid)
    Path("finish").touch()
    wait_for(Path("thrice").exists, 120)
    after_kb = peak_kb(run.pid)
    Path("go").touch()
    run.communicate()
    assert after_kb - before_kb < 24 * 1024
    assert {(row["status"], row["first"], row["last"]) for row in rows("out")} == {("ok", "1", "2")}


@pytest.mark.parametrize("before", [2097143, 9_000_000])
def test_a_metric_in_the_middle_of_a_flood_is_read_whole(aba, before):
    # The first 2 MiB end in "x=12".
    script = f"""echo x=7; head -c {before} /dev/zero; echo; echo x=1234; head -c 20M /dev/zero"""
    aba("run", experiment(script, metrics={"x": {}}), "--out", "out")
    assert {row["x"] for row in rows("out")} == {"1234"}


def test_more_numbers_than_can_be_searched_fail_the_trial(aba):
    script = "echo x=7; yes 1234567890 | head -c 270M"
    assert "256 MiB" in aba("run", experiment(script, metrics={"x": {}}), status=3).stderr


def test_a_failure_after_a_flood_shows_the_last_words(aba):
    script = "head -c 5M /dev/urandom >&2; printf '\\nlast %s\\n' words >&2; exit 4"
    done = aba("run", experiment(script), status=3)
    assert "last words" in done.stderr and "\x1b" not in done.stderr and len(done.stderr) < 20_000


def test_a_trial_may_close_its_output_or_reopen_it(aba):
    script = "echo x=5 > /dev/stdout; exec >&- 2>&-; sleep 0.01"
    aba("run", experiment(script, metrics={"x": {}}), "--out", "out")
    assert {row["x"] for row in rows("out")} == {"5"}


def test_a_child_whose_sigterm_went_to_its_parents_handler_is_asked_again(aba):
    """A shell's child has the shell's traps for a moment, which this one makes last."""
    Path("slow.py").write_text("""import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
if not os.fork():
    signal.sigwait([signal.SIGTERM])
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    os.execvp("sh", ["sh", "-c", "sleep 10 && touch unasked"])
""")
    script = once(f"{sys.executable} -S slow.py")
    aba("run", experiment(script, grace="never", allow_leftovers=True))
    assert not Path("unasked").exists()
