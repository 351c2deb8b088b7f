"""The flags and exports that a user of hyperfine expects."""
import csv
import json
import os
import statistics
import subprocess
from pathlib import Path

import pytest

import planted
from support import rows

QUICK = ("--runs", 3, "--out", "out")

# Those of hyperfine 1.20.0, hidden ones too.
FLAGS = """-w --warmup -m --min-runs -M --max-runs -r --runs -s --setup --reference --reference-name
-p --prepare -C --conclude -c --cleanup -P --parameter-scan -D --parameter-step-size -L
--parameter-list -S --shell -N -i --ignore-failure --style --sort -u --time-unit --export-asciidoc
--export-csv --export-json --export-markdown --export-orgmode --show-output --output --input -n
--command-name --min-benchmarking-time --debug-mode""".split()


def arms():
    return [arm["name"] for arm in planted.record("out")["design"]["arms"]]


def exported():
    return json.loads(Path("r.json").read_text())["results"]


def test_no_flag_is_unknown(aba):
    for command in "compare", "time":
        assert [flag for flag in FLAGS
                if "no flag" in aba(command, flag, status=2).stderr] == []


@pytest.mark.parametrize("scan, values", [
    ("1 3", "1 2 3"), ("-2 3 -D 2", "-2 0 2"), ("0.1 0.3 -D 0.1", "0.1 0.2 0.3"),
    ("1 2 -D 0.5", "1 1.5 2.0"), ("-0.5 0.55 -D 0.5", "-0.5 0.0 0.5")])
def test_a_scan_counts_in_decimals(aba, scan, values):
    aba("compare", "-P", "n", *scan.split(), "touch f{n}", *QUICK, status=None)
    assert arms() == values.split()
    assert {f"f{value}" for value in values.split()} < set(os.listdir())


def test_the_json_and_the_csv(aba):
    aba("compare", "-L", "n", "1,2", "true {n}", "=x", "-n", "a{n}", "--shell", "-i", *QUICK,
        "--export-json", "r.json", "--export-csv", "r.csv", status=None)
    assert [(entry["command"], entry["parameters"]["n"], set(entry["exit_codes"]))
            for entry in exported()] == [
        ("a1", "1", {0}), ("=x", "1", {127}), ("a2", "2", {0}), ("=x", "2", {127})]
    entry = exported()[1]
    trials = [row for row in rows("out")
              if (row["case"], row["arm"], row["kind"]) == ("n=1", "=x", "measure")]
    times = [float(row["wall_s"]) for row in trials]
    assert entry["times"] == times
    assert entry["memory_usage_byte"] == [1024 * int(row["max_rss_kb"]) for row in trials]
    assert [entry[key] for key in ("mean", "stddev", "median", "min", "max", "user")] == (
        pytest.approx([statistics.mean(times), statistics.stdev(times), statistics.median(times),
                       min(times), max(times),
                       statistics.mean(float(row["user_s"]) for row in trials)]))
    head, _, second, *_ = csv.reader(Path("r.csv").read_text().splitlines())
    assert head == "command mean stddev median user system min max parameter_n".split()
    assert (second[0], float(second[1])) == ("'=x", entry["mean"])
    assert aba.json("analyze", "r.json", status=3)["summaries"][0]["count"] == len(
        exported()[0]["times"])


def test_the_tables(aba):
    done = aba("compare", "--reference", "sleep 0.1", "--reference-name", "old", "true '`|`'",
               "--sort", "mean-time", "-u", "second", "--export-markdown", "-",
               "--export-orgmode", "r.org", "--export-asciidoc", "r.adoc", *QUICK, status=None)
    head, rule, fast, slow = done.stdout.splitlines()
    assert head == "| Command | Mean [s] | Min [s] | Max [s] | Relative | Verdict |"
    assert rule == "|---|---:|---:|---:|---:|---|"
    assert fast.startswith("| `` true '`\\|`' `` | 0.")
    assert slow.startswith("| `old` | 0.") and slow.endswith("| 1.00 | baseline |")
    assert "95% interval" in done.stderr
    assert "\n| =old= | 0." in Path("r.org").read_text()
    assert Path("r.adoc").read_text().count("\n| ") == 18


def test_an_export_to_a_pipe_leaves_the_pipe(aba):
    os.mkfifo("pipe")
    with subprocess.Popen(["timeout", "60", "cat", "pipe"], stdout=subprocess.PIPE) as reader:
        done = aba("time", "true", "--export-csv", "pipe", "--style", "none", *QUICK)
        assert reader.stdout.read().startswith(b"command,mean")
    assert Path("pipe").is_fifo() and done.stdout + done.stderr == ""


def test_a_failed_run_exports_nothing_until_it_is_resumed(aba):
    aba("time", "test -e ready", "--export-json", "r.json", *QUICK, status=3)
    assert not Path("r.json").exists()
    Path("ready").touch()
    aba("resume", "out")
    assert len(exported()[0]["times"]) == 3


@pytest.mark.parametrize("shell", [["--shell=bash"], ["-S", "bash --norc"], ["--shell", "bash"]])
def test_another_shell(aba, shell):
    aba("time", *shell, "echo {1..3} >got", "--prepare", "[[ -d . ]]", *QUICK)
    assert Path("got").read_text() == "1 2 3\n"


def test_compare_takes_the_word_after_shell_as_its_name(aba):
    aba("compare", "--shell", "bash", "[[ a ]]", "[[ b ]]", *QUICK)
    assert arms() == ["[[ a ]]", "[[ b ]]"]


def test_what_a_shell_would_have_done_is_told(aba):
    assert "'*' is passed on as it is" in aba("time", "true *", "-r", 3).stderr
    assert "warning" not in aba("time", "true '*' \\$x a~", "-r", 3).stderr
    assert "ABA_SEED" in aba("time", "--shell", ": $HYPERFINE_ITERATION", "-r", 3).stderr
    assert "warning" not in aba("time", "-N", "true *", "-r", 3).stderr


def test_what_prepare_starts_lives_until_conclude(aba):
    aba("time", "--shell", "kill -0 $(cat pid)", "--prepare", "sleep 100 & echo $! >pid",
        "--conclude", "kill $(cat pid) && echo x >>log", *QUICK)
    assert len(Path("log").read_text().split()) == len(rows("out"))
    failed = aba("time", "true", "--conclude", "exit 4", status=3)
    assert "the conclude hook of 'true' failed: exit 4" in failed.stderr


def test_a_range_of_revisions(aba):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in ["init"], *[["commit", "--allow-empty", "-m", "x"]] * 2:
        subprocess.run(git + words, check=True, capture_output=True)
    aba("compare", "--git", "HEAD~1..", "ls", "--export-json", "r.json", *QUICK, status=None)
    assert [entry["command"] for entry in exported()] == [
        "ls (revision = HEAD~1)", "ls (revision = HEAD)"]


@pytest.mark.parametrize("words, message", [
    ("-P n 3 1", "MAX is below MIN"), ("-P n 0.1 0.5", "needs a step"), ("-P n a 3", "not 'a'"),
    ("-P n 1 3 -D 0", "above zero"), ("-P n 1 999999999", "too many"), ("-D 2", "add -P"),
    ("-P n 1 3 -L n 1,2", "given twice"), ("-P m 1 3", "no command has {m}"),
    ("-P n 1 3 --setup make-{n}", "use --prepare"), ("--git a...b", "merge-base a b"),
    ("-P n 1 3 --export-json no/r.json", "cannot export"), ("--debug-mode", "aba plan"),
    ("-P n 1 3 --output null --output log", "give it once"),
    ("-P n 1 3 --reference-name x", "goes with --reference"),
])
def test_bad_usage_is_explained(aba, words, message):
    done = aba("compare", *words.split(), "true {n}", status=2)
    assert message in done.stderr and not Path("aba-runs").exists()


@pytest.mark.parametrize("commands", [1, 2])
def test_a_value_of_a_list_stays_text(aba, commands):
    values = ["{who}", "{fmt}", "{{x}}", "${who}", "{dir}"]
    aba("compare", "--shell", "-L", "fmt", ",".join(values), "-L", "who", "a",
        *["echo {who} {fmt} >>got"] * commands, *QUICK)
    assert set(Path("got").read_text().splitlines()) == {f"a {value}" for value in values}


def test_snippets_are_no_commands_to_export_or_to_expand(aba):
    said = aba("time", "--python", "2 * 3", "--export-json", "r.json", status=2).stderr
    assert "which --python does not keep" in said
    assert "without a shell" not in aba("time", "--python", "sum(range(2 * 9))", "-r", 3).stderr
