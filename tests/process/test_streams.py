"""Where a trial's input comes from and its output goes, and which exits are failures."""
import os
from pathlib import Path

import pytest

from process.trials import experiment
from support import rows

WHERE = "where=$(readlink /proc/$$/fd/1); echo ${where%:*} >> seen; echo t=1"


def seen():
    return Path("seen").read_text().split()


def test_output_that_nothing_reads_is_discarded_but_for_the_warm_ups(aba):
    aba("run", experiment(WHERE, warmup=1), status=None)
    assert seen()[:2] == ["pipe", "pipe"]
    assert set(seen()[2:]) == {"/dev/zero"}


@pytest.mark.parametrize("keys, flags", [
    ({"metrics": ["t"]}, []), ({"output": "pipe"}, []), ({"output": None}, ["--output", "pipe"])])
def test_output_gets_a_pipe_when_it_is_read_or_asked_for(aba, keys, flags):
    aba("run", experiment(WHERE, **keys), *flags, status=None)
    assert set(seen()) == {"pipe"}


def test_a_program_that_names_its_backend_in_a_warm_up_is_read_from_then_on(aba):
    aba("run", experiment(WHERE + " backend=gpu", warmup=1), status=None)
    assert set(seen()) == {"pipe"}


def test_without_warm_ups_no_timed_trial_pays_for_a_pipe(aba):
    aba("run", experiment(WHERE, warmup=0), status=None)
    assert set(seen()) == {"/dev/zero"}


def test_an_output_file_is_the_trials_own_stdout_and_holds_the_last_trials(aba):
    aba("run", experiment(WHERE), "--output", "./kept", status=None)
    assert set(seen()) == {os.path.abspath("kept")}
    assert Path("kept").read_text() == "t=1\n"


def test_metrics_are_still_read_when_the_output_goes_to_a_file(aba):
    aba("run", experiment(WHERE, metrics=["t"], output="{dir}/kept"), "--out", "out")
    assert {row["t"] for row in rows("out")} == {"1"}
    assert Path("kept").read_text() == "t=1\n"


def test_an_output_file_that_fills_up_ends_the_run(aba):
    done = aba("run", experiment(WHERE, metrics=["t"]), "--output", "/dev/full", status=3)
    assert "cannot write a trial's output to /dev/full: No space left" in done.stderr


def test_shown_output_is_passed_on_and_still_read(aba):
    file = experiment("echo t=7; echo grumble >&2", metrics=["t"])
    done = aba("run", file, "--show-output", "--quiet", "--out", "out")
    assert done.stdout.count("t=7\n") == done.stderr.count("grumble\n") == len(rows("out"))
    assert {row["t"] for row in rows("out")} == {"7"}


@pytest.mark.parametrize("output", ["null", "pipe", "./kept"])
def test_a_failure_shows_its_stderr_wherever_stdout_goes(aba, output):
    done = aba("run", experiment("echo no $((6 * 7)) >&2; exit 4"), "--output", output, status=3)
    assert "no 42" in done.stderr and "--ignore-failure" in done.stderr


def test_each_trial_reads_its_input_from_the_start_and_hooks_get_none(aba):
    Path("small").write_text("abc")
    Path("large").write_text("abcdef")
    file = experiment("echo n=$(wc -c)", metrics=["n"], input="{size}",
                      cases=[{"size": "small"}, {"size": "large"}], prepare="sh -c 'cat >> hook'")
    aba("run", file, "--out", "out")
    assert {(row["case"], row["n"]) for row in rows("out")} == {
        ("size=small", "3"), ("size=large", "6")}
    assert Path("hook").read_text() == ""


def test_the_input_may_be_made_by_a_hook_and_its_name_is_only_a_name(aba):
    aba("compare", "-r", 3, "--setup", "echo hi > '{a} b'", "--input", "{a} b", "grep hi",
        "grep -c hi", "--out", "out", status=None)
    assert {row["status"] for row in rows("out")} == {"ok"}


@pytest.mark.parametrize("keys, flags, message", [
    ({}, ["--input", "absent"], "cannot read the trials' input absent"),
    ({}, ["--input", "."], "not a file that each trial can read from its start"),
    ({}, ["--input", "fifo"], "not a file that each trial can read from its start"),
    ({}, ["--input", "data", "--output", "./data"], "both input and output"),
    ({}, ["--output", "pip"], "for a file, write ./pip"),
    ({}, ["--output", "pipe", "--show-output"], "give one of the two"),
    ({"metrics": ["t"]}, ["--output", "null"], "cannot go to null"),
    ({}, ["--ignore-failure=1,x"], "'x' is not an exit status"),
    ({"ignore_failure": [256]}, [], "'256' is not an exit status"),
])
def test_what_cannot_work_is_refused_before_any_trial(aba, keys, flags, message):
    os.mkfifo("fifo")
    Path("data").write_text("precious")
    assert message in aba("run", experiment("touch ran", **keys), *flags, status=2).stderr
    assert not Path("ran").exists() and Path("data").read_text() == "precious"


@pytest.mark.parametrize("keys, flags", [
    ({}, ["-i"]), ({}, ["--ignore-failure=2,4"]), ({"ignore_failure": True}, []),
    ({"ignore_failure": [4]}, [])])
def test_an_ignored_failure_counts_and_is_on_record(aba, keys, flags):
    aba("run", experiment("echo t=1; exit 4", metrics=["t"], **keys), *flags, "--out", "out")
    assert {(row["status"], row["exit_code"]) for row in rows("out")} == {("ok", "4")}
    assert "'b' exited with 4, which was ignored" in aba("analyze", "out").stdout


@pytest.mark.parametrize("script, flag, status", [
    ("exit 5", "--ignore-failure=2,4", "exit 5"), ("kill -9 $$", "-i", "signal 9")])
def test_other_ends_are_still_failures(aba, script, flag, status):
    aba("run", experiment(script), flag, "--out", "out", status=3)
    assert rows("out")[-1]["status"] == status
