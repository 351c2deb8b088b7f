"""What a terminal shows: 80 columns, and the display of a run in progress."""
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata

import pytest

import planted
from support import ROOT


def width(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def on_terminal(aba, *args, columns=80, rows=24):
    """What aba writes to a terminal of that size."""
    leader, follower = pty.openpty()
    fcntl.ioctl(follower, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
    with subprocess.Popen([aba.path, *map(str, args)], stdout=follower, stderr=follower,
                          env=os.environ | {"TERM": "xterm", "NO_COLOR": "1"}):
        os.close(follower)
        written = b""
        try:
            while chunk := os.read(leader, 65536):
                written += chunk
        except OSError:  # the other end was closed
            pass
    os.close(leader)
    return written.decode().replace("\r\r\n", "\r\n")


def frames(written):
    """Each drawing of the display, as its lines and how far the cursor then went up."""
    return [(text.replace("\x1b[K", "").split("\r\n"), int(up or 0)) for text, up in
            re.findall(r"\r([^\r]*?\x1b\[K(?:\r\n[^\r]*?\x1b\[K)*)\x1b\[J\r(?:\x1b\[(\d+)A)?",
                       written)]


@pytest.mark.parametrize("arms, cases, metric", [
    (["a", "b"], ["a long case, " * 9 + "too", "行列" * 50], "t"),
    (["x" * 19, "y" * 20, "z"], ["small", "large"], "a_metric_with_a_very_long_name_" * 3),
    (["run" + " --flag" * 30, "/a/long/path" * 12], ["default"], "t")])
def test_any_names_fit_and_none_is_lost(aba, stored, arms, cases, metric):
    stored("run", factors={"f": arms}, cases=cases, metric=metric, host="h" * 90)
    for command in ["analyze"], ["check", "--expect", "not worse"]:
        text = aba(*command, "run", status=None).stdout
        assert max(map(width, text.splitlines())) <= 80, text
    squeezed = "".join(aba("analyze", "run").stdout.split())
    assert all("".join(name.split()) in squeezed for name in arms + cases if name != "default")


def test_every_stored_run_fits(aba):
    runs = [path.parent for path in (ROOT / "tests/stored").glob("*/runs/*/run.json")]
    text = "".join(aba("analyze", run, status=None).stdout for run in runs)
    wide = [line.split() for line in text.splitlines() if width(line) > 80]
    # A command is never broken, so that it can be pasted.
    assert len(runs) > 20 and [words for words in wide if words[:2] != ["aba", "resume"]] == []


@pytest.mark.parametrize("command", ["list", "plan cores", "plan qwen2.5-7b-small", "new x"])
def test_what_runs_nothing_fits(aba, command):
    assert max(map(width, aba(*command.split()).stdout.splitlines())) <= 80


def test_an_error_is_wrapped_on_a_terminal_and_whole_in_a_log(aba):
    args = "run", "missing-" * 4 + ".yaml", "--margin", "quite a lot more than " * 3
    (logged,) = aba(*args, status=2).stderr.splitlines()
    shown = on_terminal(aba, *args).splitlines()
    assert len(logged) > 80 >= max(map(len, shown))
    assert " ".join(shown).split() == logged.split()


def slow_enough_to_watch(levels):
    return planted.write(levels, script="sleep 0.02; echo t=$((T + $$ % 7))", trials=12)


def test_the_display_shows_estimates_and_wipes_itself(aba):
    written = on_terminal(aba, "run", slow_enough_to_watch({"old": 100, "new": 200}))
    drawn = frames(written)
    assert all(up == len(lines) - 1 and max(map(width, lines)) < 80 for lines, up in drawn)
    assert drawn[0][0][0].startswith("░" * 20) and drawn[-1][0][0].startswith("█")
    assert any(re.match(r"old +10\d baseline$", lines[1]) and
               re.match(r"new +\d+ +\+\d+(\.\d)?% +\S+% to \S+% .*●", lines[2])
               for lines, up in drawn if up == 2)
    assert "worse" not in written[:written.rindex("\r\x1b[J")]
    assert "worse" in written[written.rindex("\r\x1b[J"):]


def test_the_display_keeps_within_a_small_terminal(aba):
    file = slow_enough_to_watch({f"arm{n}": 100 for n in range(5)})
    drawn = frames(on_terminal(aba, "run", file, "--max-trials", 3, "--min-trials", 3,
                               columns=40, rows=5))
    assert all(len(lines) < 5 and max(map(width, lines)) < 40 for lines, _ in drawn)
    assert drawn[-1][0][-1] == "and 3 more arms"


@pytest.mark.parametrize("flag", ["--quiet", "--show-output"])
def test_nothing_is_redrawn_when_quiet_or_among_the_trials_own_output(aba, flag):
    assert "\x1b" not in on_terminal(aba, "compare", "true", "echo", "--runs", 3, flag)


def test_a_suite_in_progress_shows_its_mean_and_not_its_first_benchmark(aba):
    suites = [f"sleep 0.05; echo BenchmarkA 1 7 ns/op; echo BenchmarkB 1 {time} ns/op"
              for time in (7, 28)]
    written = on_terminal(aba, "compare", "--suite", "--shell", *suites, "--runs", 8)
    shown = "\n".join(line for lines, _ in frames(written) for line in lines)
    assert "baseline (geometric mean" in shown and "+100" in shown
