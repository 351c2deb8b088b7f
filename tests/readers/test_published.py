"""The ork authors' figures, and what other tools and NIST say of their own sample files."""
import csv
import json
import re
import statistics

import pytest

from readers.reading import medians, notes
from support import ROOT

PUBLISHED = ["regcmd-single-shot", "regcmd-replication", "pingpong", "contention"]


@pytest.fixture(params=["folder", "csv"])
def published(request, aba):
    """Judges an experiment from results/, or from the table that it was published as."""
    if request.param == "folder":
        return lambda name: aba.json("analyze", ROOT / "results" / name)
    tables = request.getfixturevalue("shared") / "published"
    return lambda name: aba.json("analyze", tables / f"{name}.csv")


@pytest.fixture
def peers(shared):
    return shared / "peer-results"


def test_the_single_shot_is_too_few_trials(published):
    [only] = published("regcmd-single-shot")["comparisons"]
    assert (only["verdict"], only["trials"]) == ("inconclusive", 1)
    assert "too few" in " ".join(only["notes"]).lower()


def test_the_replication_is_inconclusive(published):
    [only] = published("regcmd-replication")["comparisons"]
    assert only["verdict"] == "inconclusive"
    assert [round(100 * only[key], 1) for key in ("change", "low", "high")] == [7.4, -4.0, 20.1]


def test_pingpong_is_flat_and_its_sign_flips(published):
    result = published("pingpong")
    assert len(result["comparisons"]) == 3
    assert not {c["verdict"] for c in result["comparisons"] + result["effects"]} & {
        "better", "worse"}
    assert any("flips" in note for c in result["comparisons"] for note in c["notes"])


def test_contention_shows_nothing_on_either_metric(published):
    result = published("contention")
    assert [c["metric"] for c in result["comparisons"]] == ["npu_pct_of_solo", "cpu_pct_of_solo"]
    assert not {c["verdict"] for c in result["comparisons"]} & {"better", "worse"}


@pytest.mark.parametrize("name", PUBLISHED)
def test_stored_figures_are_credited(aba, name):
    result = aba.json("analyze", ROOT / "results" / name)
    assert "ork authors" in result["source"] and "ork authors" in notes(result)


@pytest.mark.parametrize("name", PUBLISHED)
def test_stored_figures_are_those_published(aba, shared, name):
    def primary(path):
        return [(s["arm"].lower(), s["count"], s["mean"], s["min"], s["max"])
                for s in aba.json("analyze", path)["summaries"] if s["role"] == "primary"]
    assert primary(ROOT / "results" / name) == primary(shared / "published" / f"{name}.csv")


def test_every_peer_file_is_read_or_says_that_it_has_no_samples(aba, peers):
    summaries = ("*.stdout", "*.md.log", "readme-2023.csv", "expected.json", "test4_*")
    for path in sorted(peers.glob("*/*")):
        if any(map(path.match, summaries)):
            assert "no samples" in aba("analyze", path, status=2).stderr, path
        elif path.stem in ("AtmWtAg", "SiRstv"):
            assert "--arm-column Instrument" in aba("analyze", path, status=2).stderr
        elif path.name != "SOURCES.md":
            assert aba.json("analyze", path)["summaries"], path


def test_hyperfine_medians(aba, peers):
    for path in (peers / "hyperfine").glob("*.json"):
        expected = {}
        for result in json.loads(path.read_text())["results"]:
            summary = result["summary"]["time_wall_clock"] if "summary" in result else result
            count = summary.get("count") or len(result["times"])
            expected[result["command"]] = (count, pytest.approx(summary["median"]))
        assert medians(aba.json("analyze", path), "wall_s") == expected


@pytest.mark.parametrize("name, count", [("bencher-memory-repetitions.json", 3),
                                         ("scope-gpu-to-host.json", 5),
                                         ("scope-gpu-to-pinned.json", 5)])
def test_google_benchmark_medians(aba, peers, name, count):
    path = peers / "gbench" / name
    expected = {(row["name"].removesuffix("_median"), name):
                (count, pytest.approx(row["real_time"]))
                for row in json.loads(path.read_text())["benchmarks"]
                if row["name"].endswith("_median")}
    assert medians(aba.json("analyze", path), "real_time") == expected


def test_google_benchmark_pairs(aba, peers):
    def changes(old, new):
        result = aba.json("analyze", peers / "gbench" / old, peers / "gbench" / new)
        return {c["case"]: c["change"] for c in result["comparisons"]}
    found = changes("test1_run1.json", "test1_run2.json")
    assert found["BM_2xFaster"] == pytest.approx(-0.5)
    assert found["BM_DifferentTimeUnit"] == pytest.approx(1e-9 - 1, abs=1e-13)
    assert len(changes("scope-gpu-to-host.json", "scope-gpu-to-pinned.json")) == 26


def test_benchstat_medians(aba, peers):
    folder = peers / "gobench"
    expected = {}
    for row in csv.reader((folder / "csvOldNew.stdout").read_text().splitlines()):
        if row[0].startswith("Encode"):
            for name, seconds in ("old.txt", row[1]), ("new.txt", row[3]):
                expected[row[0], name] = (int(row[6].split("n=")[1]),
                                          pytest.approx(float(seconds) * 1e9))
    result = aba.json("analyze", folder / "old.txt", folder / "new.txt")
    assert medians(result) == expected
    assert [c["verdict"] for c in result["comparisons"]] == ["better", "same"]


@pytest.mark.parametrize("name, metric, expected", [
    ("issue19565", "ns/op", {("A", "before"): (6, 100), ("A", "after"): (6, 100),
                             ("B", "before"): (6, 10000), ("C", "after"): (6, 10000)}),
    ("smallSample", "ns/op", {("X", "before"): (1, 100), ("X", "after"): (1, 101)}),
    ("units", "text-bytes", {("Size", "before"): (1, 100), ("Size", "after"): (1, 105),
                             ("NonExact", "before"): (3, 101), ("NonExact", "after"): (3, 101)}),
    ("zero", "y", {(case, side): (1, value) for case in ("NonZeroOverZero", "NonZeroOverZero2")
                   for side, value in (("before", 0), ("after", 100))}),
])
def test_benchstat_sides(aba, peers, name, metric, expected):
    assert medians(aba.json("analyze", peers / "gobench" / f"{name}.txt"), metric) == expected


def test_one_value_decides_an_exact_unit(aba, peers):
    size = aba.json("analyze", peers / "gobench" / "units.txt")["comparisons"][0]
    assert (size["verdict"], size["change"]) == ("worse", pytest.approx(0.05))


def test_llama_bench_means(aba, peers):
    for path in (peers / "llama-bench").glob("*.json*"):
        text = path.read_text()
        tests = json.loads(text if path.suffix == ".json" else f"[{','.join(text.splitlines())}]")
        assert [(s["count"], s["mean"]) for s in aba.json("analyze", path)["summaries"]] == [
            (len(test["samples_ns"]), pytest.approx(test["avg_ts"], rel=1e-5)) for test in tests]


def test_pyperf_runs(aba, peers):
    path = peers / "pyperf" / "py3_performance03.json"
    means = [statistics.mean(run["values"])
             for run in json.loads(path.read_text())["benchmarks"][0]["runs"]]
    assert list(medians(aba.json("analyze", path)).values()) == [
        (10, pytest.approx(statistics.median(means)))]


def test_ministat_summaries(aba, peers):
    folder = peers / "ministat"
    expected = json.loads((folder / "expected.json").read_text())
    result = aba.json("analyze", folder / "iguana", folder / "chameleon")
    assert {s["arm"]: {"n": s["count"], "min": s["min"], "max": s["max"], "median": s["median"],
                       "avg": s["mean"], "stddev": round(s["stddev"], 5)}
            for s in result["summaries"]} == {k: expected[k] for k in ("iguana", "chameleon")}
    assert result["comparisons"][0]["verdict"] == "inconclusive"


def certified(text, label):
    return float(re.search(rf"^{label}.*\s(\S+)\s*$", text, re.MULTILINE)[1])


# NumAcc3 and NumAcc4 differ in their 8th and 9th digits, so a double holds only 8 of the deviation.
@pytest.mark.parametrize("name, tolerance", [
    ("Lew", 1e-13), ("Lottery", 1e-13), ("Mavro", 1e-12), ("Michelso", 1e-12),
    ("NumAcc1", 1e-15), ("NumAcc2", 1e-13), ("NumAcc3", 1e-9), ("NumAcc4", 1e-8)])
def test_nist_summary_statistics(aba, peers, name, tolerance):
    path = peers / "nist" / f"{name}.dat"
    text = path.read_text()
    [found] = aba.json("analyze", path)["summaries"]
    assert found["count"] == certified(text, "Number of Observations")
    assert found["mean"] == pytest.approx(certified(text, "Sample Mean"), rel=1e-14, abs=0)
    assert found["stddev"] == pytest.approx(certified(text, "Sample Standard Deviation"),
                                            rel=tolerance, abs=0)


@pytest.mark.parametrize("name, statistic", [("AtmWtAg", 15.9467335677930),
                                             ("SiRstv", 1.18046237440255)])
def test_nist_groups_give_the_certified_f(aba, peers, name, statistic):
    groups = aba.json("analyze", peers / "nist" / f"{name}.dat",
                      "--arm-column", "Instrument")["summaries"]
    total = sum(g["count"] for g in groups)
    mean = sum(g["count"] * g["mean"] for g in groups) / total
    between = sum(g["count"] * (g["mean"] - mean) ** 2 for g in groups) / (len(groups) - 1)
    within = sum((g["count"] - 1) * g["stddev"] ** 2 for g in groups) / (total - len(groups))
    assert between / within == pytest.approx(statistic, rel=1e-7)
