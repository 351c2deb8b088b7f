"""Files that aba once misread, and what it does about directions."""
import json

import pytest

from readers.reading import commands, notes, write
from readers.test_tools import hyperfine, save

GATE = "--expect", "not worse"

# The changes in percent, and the flags of the printed command that gives them if aba asks.
TABLES = {
    "open-faults/tables/input-size.csv": [-40, -40, 25],
    "open-faults/tables/array-size-run.csv": ([-20] * 4, "--arm-column cutoff"),
    "open-faults/tables/server-name.csv": (
        [-87, 6678, 7900, 5678, 6344, 7011],
        "--arm-column Server Name --ignore-column Concurrency"),
    "open-faults/tables/rounds-zh.md": ([158], "--arm-column 核数"),
    "open-faults/tables/rounds-and-mean.md": ([10, 9], "--arm-column threads"),
    "open-faults/tables/seeds-with-std.csv": (
        [27, 1, 215], "--trial-column seed --arm-column batch"),
    "open-faults/tables/procs-docs.csv": ([-42, -67] * 2, "--arm-column procs"),
    "faults/versions.csv": [80, 80], "faults/two-tables.csv": [-20, 20],
    "faults/blank-label.csv": [25, -12], "faults/branches.csv": [-20, 200],
    "faults/requests.csv": [-50], "faults/errors.csv": [398], "faults/run-id.csv": [-20, -20],
    "faults/mixed-units.csv": [-50, -50], "faults/ktile.csv": ([-20], "--arm-column ktile"),
    "faults/two-metrics.csv": [-20, 20], "faults/after-before.csv": [-20],
    "faults/warm-up-row.csv": [-20], "faults/aligned-gap.txt": [-20], "faults/minutes.csv": [-16],
    "faults/sizes.csv": [30], "faults/wiki-ratio-in-cell.tsv": [-20, -10, -25, -20],
    "faults/wiki-trials-in-cell.tsv": [-20, -25], "faults/wiki-two-values.tsv": [-12, -16],
    "faults/wiki-remark.tsv": [-10, -10], "faults/wiki-approximate.tsv": [-67, -83],
}


def percents(result):
    return [100 * c["change"] for c in result["comparisons"]]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_read_rightly_or_asks(aba, shared, name):
    words, expected = ["analyze", shared / name], TABLES[name]
    if isinstance(expected, tuple):
        expected, flags = expected
        [words] = [c for c in commands(aba(*words, status=2)) if " ".join(c[2:]) == flags]
    assert percents(aba.json(*words)) == pytest.approx(expected, abs=1)


def test_tables_that_give_no_verdict(aba, shared):
    tables = shared / "open-faults/tables"
    assert ["--arm-column", "db"] in [
        c[2:] for c in commands(aba("analyze", tables / "engines-by-row.csv", status=2))]
    refusal = aba("analyze", tables / "rknn-old.log", tables / "rknn-new.log", status=2).stderr
    assert "is a log" in refusal and "regex" in refusal
    assert "limit" in aba("analyze", shared / "faults/huge.csv", status=2).stderr
    status = commands(aba("analyze", shared / "faults/pass-fail.csv", status=2))[0]
    for words in status, ["analyze", shared / "faults/crashed.csv"]:
        [only] = aba.json(*words, status=3)["comparisons"]
        assert only["verdict"] == "void"


def test_gates_that_once_passed(aba, shared):
    folder = shared / "open-faults"
    aba("check", folder / "tables/input-size.csv", *GATE, status=1)
    aba("check", folder / "tables/better-flips-time.csv", *GATE, "--better", "higher", status=1)
    for name, change in ("named-scan", 60), ("dotnet", 20):
        pair = [folder / f"results/{name}-{side}.json" for side in ("old", "new")]
        assert percents(aba.json("analyze", *pair)) == pytest.approx([change], abs=1)
        aba("check", *pair, *GATE, status=1)


HITS = "arm,ms,hit_pct\n" + "".join(f"{arm},{ms + i / 9:.2f},{hits + i / 7:.2f}\n" for i in range(4)
                                    for arm, ms, hits in (("a", 90, 80), ("b", 70, 90)))


@pytest.mark.parametrize("flags, expected", [
    ("--better hit_pct=higher", ["lower", "higher"]), ("--better higher", ["lower", "higher"]),
    ("--better ms=higher --better lower", ["higher", "lower"]),
    ("--metric ms --better higher", ["higher"])])
def test_a_direction_belongs_to_a_metric(aba, flags, expected):
    result = aba.json("analyze", write("t", HITS), *flags.split())
    assert [c["better"] for c in result["comparisons"]] == expected


def test_a_claim_about_a_guessed_direction_is_refused(aba):
    lower, higher = commands(aba("check", write("t", HITS), *GATE, status=2))
    aba(*lower, status=1)
    aba(*higher, status=0)
    aba("check", "t", "--expect", "same", status=1)
    assert "did you mean 'hit_pct'" in aba("analyze", "t", "--better", "hit_pc=higher",
                                           status=2).stderr


def test_the_commands_of_a_question_also_settle_the_direction(aba):
    text = "p,q,r\n" + "".join(f"{p},{q},{10 * p * q + i / 9:.2f}\n"
                               for p in (1, 4) for q in (2, 8) for i in range(4))
    asked = commands(aba("check", write("a table", text), *GATE, status=2))
    assert len(asked) == 3
    for command in asked:
        aba(*command, status=1)


@pytest.mark.parametrize("code, words", [(127, ["analyze"]), (2, ["analyze"]),
                                         (1, ["check", *GATE])])
def test_hyperfine_runs_that_all_failed_are_void(aba, code, words):
    export = hyperfine(a=[1, 1.01, 1.02], b=[1, 1.01, 1.02])
    for result in export["results"]:
        result["exit_codes"] = [code] * 3
    [only] = aba.json(*words, save("h.json", export), status=3)["comparisons"]
    assert only["verdict"] == "void"


@pytest.mark.parametrize("second, metrics", [(100, {"wall_s"}), (1, {"wall_s", "max_rss_kb"})])
def test_hyperfine_s_running_peak_of_memory_is_left_out(aba, second, metrics):
    export = hyperfine(a=[1, 2, 3], b=[1, 2, 3])
    for result, peak in zip(export["results"], (100, second)):
        result["memory_usage_byte"] = [peak << 20] * 3
    result = aba.json("analyze", save("h.json", export))
    assert {s["metric"] for s in result["summaries"]} == metrics
    assert ("Memory is left out" in notes(result)) == (second == 100)


def test_a_dotnet_benchmark_that_failed_does_not_pass(aba):
    def export(name, statistics):
        return write(name, json.dumps({"HostEnvironmentInfo": {}, "Benchmarks": [
            {"FullName": "A.B", "Statistics": statistics}]}))
    aba("check", export("old", {"OriginalValues": [5, 6, 7]}), export("new", None), *GATE, status=3)
