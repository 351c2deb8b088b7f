"""--suite: a program that prints many results."""
import json
import shutil
from pathlib import Path

import pytest

from suite.results import GATE, changes, states
from support import rows

FAKE = Path(__file__).with_name("fake_suite")


@pytest.fixture(autouse=True)
def fake(isolated, monkeypatch):
    shutil.copy(FAKE, "suite")
    monkeypatch.setenv("SUITE_LOG", str(Path("log").resolve()))


def compare(old, new, *flags):
    commands = f"./suite {old}", f"./suite {new}"
    return "compare", "--suite", *commands, "-n", "old", "-n", "new", *flags


def test_benchmarks_are_matched_by_name_and_have_a_geometric_mean(aba):
    result = aba.json(*compare("a=100 b=10", "b=5 a=800", "--runs", 4, "-o", "run"))
    assert changes(result) == pytest.approx({"a": 7, "b": -0.5, "geomean": 1})
    assert {c["metric"] for c in result["comparisons"]} == {"real_time"}
    assert changes(aba.json("analyze", "run")) == changes(result)
    # Each arm also ran four times to check that aba's short time gives the same answer.
    processes = len(Path("log").read_text().splitlines()) - 8
    assert sum(row["case"] == "a" for row in rows("run")) == processes
    assert f"{processes - 2} trials" in aba("analyze", "run").stdout


def test_later_trials_run_only_what_is_open(aba):
    result = aba.json(*compare("a=100 b=10 c=7", "a=200 b=10 c=7", *GATE), status=1)
    assert states(result) == {"a": "broken", "b": "holds", "c": "holds", "geomean": "broken"}
    log = Path("log").read_text().splitlines()
    assert (log[0], log[-1]) == ("0.004 a b c", "0.004 b c")


def test_the_users_own_time_stands(aba, monkeypatch):
    monkeypatch.setenv("BENCHMARK_MIN_TIME", "2")
    aba(*compare("a=1", "a=1", "--runs", 3))
    assert set(Path("log").read_text().splitlines()) == {"2 a"}


@pytest.mark.parametrize("new, flags, status, expected", [
    ("a=1", [], 3, "undecided"), ("a=1", ["--allow-missing"], 0, None),
    ("a=1 b=error", ["--allow-missing"], 3, "undecided"),
    ("a=1 b=skip", ["--allow-missing"], 3, "undecided"),
    ("a=1 b=once", ["--allow-missing"], 3, "undecided"), ("a=1 b=2 c=3", [], 0, "holds")])
def test_a_benchmark_that_is_added_removed_or_failing(aba, new, flags, status, expected):
    found = states(aba.json(*compare("a=1 b=2", new, *GATE, "--runs", 4, *flags), status=status))
    assert (found["a"], found.get("b"), found.get("c")) == ("holds", expected, None)


def test_a_claim_about_the_mean_alone(aba):
    claim = "--expect", "geomean not worse", "--runs", 4
    assert states(aba.json(*compare("a=1 b=4", "a=2 b=1", *claim))) == {"geomean": "holds"}
    assert states(aba.json(*compare("a=1 b=4", "a=1", *claim), status=3))["b"] == "undecided"
    assert "--suite" in aba("compare", "true", "true", *claim, status=2).stderr


def test_a_file_names_its_metric_and_a_benchmark(aba):
    text = ("suite: true\ncommand: ./suite a=1 b={b}\nfactors: {b: [4, 2]}\nmetrics: [cpu_time]\n"
            "trials: 4\nexpect: [{case: b, is: better by 40%}]\n")
    Path("s.yaml").write_text(text)
    (claim,) = aba.json("check", "s.yaml")["claims"]
    assert (claim["case"], claim["metric"], claim["state"]) == ("b", "cpu_time", "holds")
    for old, new, message in (("case: b", "case: z", "no benchmark 'z'"),
                              ("cpu_time", "cpu_tim", "did you mean 'cpu_time'"),
                              ("trials: 4", "cases: [{n: 1}]", "cannot have `cases`")):
        Path("s.yaml").write_text(text.replace(old, new))
        assert message in aba("check", "s.yaml", status=2).stderr


def test_the_table_is_worst_first_and_markdown_folds_the_rest(aba):
    aba(*compare("same=5 fast=9 slow=1 slower=1", "same=5 fast=3 slow=2 slower=4", "--runs", 4,
                 "-o", "run"))
    names = ["slower", "slow", "same", "fast", "geomean"]
    lines = [line.split() for line in aba("analyze", "run").stdout.splitlines()]
    assert [words[0] for words in lines if words and words[0] in names] == names
    shown, folded = aba("check", "run", *GATE, "--format", "markdown",
                        status=1).stdout.split("<details>", 1)
    assert "| slower |" in shown and "| fast |" in shown and "geomean" in shown
    assert "| same |" in folded and "| same |" not in shown


def test_a_large_suite_fits_a_comment(aba):
    old, new = (" ".join(f"BM_a_long_name_of_a_benchmark/{i}={t}" for i in range(700))
                for t in (1, 2))
    text = aba(*compare(old, new, "--runs", 3, "--format", "markdown")).stdout
    assert len(text) < 65536 and "do not fit" in text and "geomean" in text


def test_a_suite_that_crashed_is_resumed(aba):
    Path("crash").write_text('[ "$(wc -l <log)" = 11 ] && [ ! -e mended ] && exit 9\n'
                             'exec ./suite "$@"\n')
    Path("log").touch()
    aba("compare", "--suite", "sh crash a=1 b=2", "sh crash a=3 b=2", "--runs", 6, "-o", "run",
        status=3)
    Path("mended").touch()
    result = aba.json("resume", "run")
    assert changes(result) == pytest.approx({"a": 2, "b": 0, "geomean": 3 ** 0.5 - 1})
    assert {c["trials"] for c in result["comparisons"]} == {6}


def test_three_arms_may_each_lack_a_benchmark(aba):
    result = aba.json("compare", "--suite", "./suite a=1 b=1", "./suite a=2", "./suite a=3 b=4 c=1",
                      "--runs", 4)
    assert [(c["case"], c["change"]) for c in result["comparisons"] if c["case"] != "geomean"] == [
        ("a", pytest.approx(1)), ("a", pytest.approx(2)), ("b", pytest.approx(3))]


def test_only_a_suite_with_cpu_times_takes_turns(aba):
    result = aba.json(*compare("a=4 b=2", "a=2 b=2", "--sliced", "--runs", 4, "-o", "turns"))
    assert changes(result)["a"] == pytest.approx(-0.5)
    assert {row["kind"] for row in rows("turns")} == {"warmup", "check", "sliced"}
    go = "echo BenchmarkA 1 5 ns/op"
    result = aba.json("compare", "--suite", "--sliced", go, go, "--runs", 3, "-o", "plain")
    assert not {row["kind"] for row in rows("plain")} & {"sliced", "check"}
    assert "no CPU time" in " ".join(result["notes"])


def test_any_format_will_do(aba):
    for name, time in ("old", 1), ("new", 2):
        Path(name).write_text(json.dumps({"results": [
            {"command": "x", "times": [time, 3 * time]}, {"command": "y", "times": [1]}]}))
    result = aba.json("compare", "--suite", "cat old", "cat new", "--runs", 3)
    assert changes(result) == pytest.approx({"x": 1, "y": 0, "geomean": 2 ** 0.5 - 1})
    assert "no results" in aba("compare", "--suite", "true", "true", status=3).stderr


@pytest.mark.parametrize("seen_by", [(), ("--warmup", 0, "--output", "pipe")])
def test_without_the_flag_there_is_a_warning(aba, seen_by):
    result = aba.json("compare", "./suite a=1", "./suite a=9", "--runs", 3, *seen_by, status=None)
    assert sum("--suite" in note for note in result["notes"]) == 1


@pytest.mark.parametrize("command, tool", [
    ("sh -c 'echo \"Run on (8 X 2400 MHz CPU s)\" >&2'", "Google Benchmark"),
    ("true -test.bench=.", "go test"), ("./llama-bench -m model", "llama-bench"),
    ("true --benchmark llama-bench.txt", None)])
def test_known_suites_are_seen_with_their_output_unread(aba, command, tool):
    Path("llama-bench").symlink_to("/bin/true")
    notes = aba.json("time", command, "--runs", 3, "--warmup", 0)["notes"]
    assert [tool in note for note in notes if "--suite" in note] == [True] * bool(tool)


@pytest.mark.parametrize("keys, metrics", [
    ("", "its format's default"), ("metrics: [ns/op]", "ns/op")])
def test_a_plan_does_not_promise_wall_time(aba, keys, metrics):
    Path("e.yaml").write_text(
        f"suite: true\ncommand: ./suite a={{t}}\nfactors: {{t: [1, 2]}}\n{keys}\n")
    text = aba("plan", "e.yaml").stdout
    assert f"that the command prints: {metrics}\n" in text and "block 6" in text


def test_a_sliced_experiment_has_a_plan(aba):
    Path("e.yaml").write_text("command: echo {t}\nfactors: {t: [a, b]}\n")
    text = aba("plan", "e.yaml", "--sliced").stdout
    assert "take turns" in text and "block 6: a, b, a\n" in text


def test_inconclusive_benchmarks_share_a_note_and_an_extension_counts_processes(aba):
    Path("noisy").write_text("""n=$(($(cat "count$1" 2>/dev/null) + 1)); echo $n >"count$1"
        for b in 1 2 3 4 5; do echo BenchmarkN$b 1 $((100 + n * (b + $1) * 37 % 60)) ns/op; done""")
    aba("compare", "--suite", "sh noisy 1", "sh noisy 2", "--runs", 3, "--seed", 1, "-o", "run")
    processes = sum(row["case"] == "N1" for row in rows("run"))
    text = " ".join(aba("resume", "run", "--max-trials", 4).stdout.split())
    assert "5 inconclusive" in text and text.count("could have shown") == 1
    alike = sum("could have shown" in " ".join(comparison["notes"])
                for comparison in aba.json("analyze", "run")["comparisons"])
    assert f"and {alike - 1} more like it: These trials" in text
    assert "flips" not in text and f"extended after trial {processes}," in text


def test_what_conclude_prints_is_not_taken_for_the_results(aba):
    result = aba.json(*compare("a=1", "a=2", "--runs", 3, "--conclude", "echo done"))
    assert changes(result) == pytest.approx({"a": 1})


def test_there_are_no_times_to_export(aba):
    refused = aba(*compare("a=1", "a=2", "--export-json", "times.json"), status=2)
    assert "--format json" in refused.stderr and not Path("log").exists()


def test_benchmarks_that_have_had_unlike_numbers_of_blocks_share_the_next(aba, monkeypatch):
    """The steady one settles first, and its screen reopens it while the noisy one still runs."""
    monkeypatch.setenv("BENCHMARK_MIN_TIME", "1")
    Path("noisy").write_text("""echo >>ran-$1; n=$(wc -l <ran-$1); steady=$((1000 + n * 7 % 5))
[ $1 = new ] && [ $n -gt 12 ] && [ $((n % 5)) = 0 ] && steady=1600
./suite steady=$steady noisy=$((1000 + n * n * 37 % 601))""")
    aba("compare", "--suite", "sh noisy old", "sh noisy new", "-n", "old", "-n", "new", *GATE,
        "--max-trials", 20, "--seed", 1, "-o", "run", status=3)
    steady, noisy = ([row["block"] for row in rows("run")
                      if (row["case"], row["arm"], row["kind"]) == (case, "new", "measure")]
                     for case in ("steady", "noisy"))
    assert any(steady.index(block) != noisy.index(block) for block in set(steady) & set(noisy))
