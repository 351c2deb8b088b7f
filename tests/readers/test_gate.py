"""`aba check` on other tools' files passes only on what it has seen."""
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from readers.reading import notes, write
from readers.test_tools import gbench, hyperfine, llama, save

WOBBLE = (1, 1.004, 0.997, 1.002, 0.996, 1.001)


def near(value):
    return [value * w for w in WOBBLE]


def go(suffix="-8", before="", **times):
    return "".join(f"{before.format(i=t)}Benchmark{name}{suffix} \t1000\t{t} ns/op\n"
                   for name, time in times.items() for t in near(time))


def google(**times):
    return gbench(*[(name, t, {}) for name, time in times.items() for t in near(time)])


def check(aba, old, new, *flags, status):
    paths = [write(name, side if isinstance(side, str) else json.dumps(side))
             for name, side in (("old.txt", old), ("new.txt", new))]
    if status == 2:
        return aba("check", *paths, "--expect", "not worse", *flags, status=2).stderr
    result = aba.json("check", *paths, "--expect", "not worse", *flags, status=status)
    return {claim["case"]: claim["state"] for claim in result["claims"]}


def changes(result):
    return {c["case"]: round(c["change"], 3) for c in result["comparisons"]}


@pytest.mark.parametrize("ending", ["", ".bench", ".log"])
@pytest.mark.parametrize("results", [
    lambda **times: go("", **times), lambda **times: json.dumps(google(**times))])
def test_results_are_checked_whatever_their_ending(aba, ending, results):
    paths = write(f"old{ending}", results(Put=100)), write(f"new{ending}", results(Put=150))
    assert changes(aba.json("check", *paths, "--expect", "not worse", status=1)) == {"Put": 0.5}


def test_an_experiment_needs_no_ending_either(aba):
    keys = {"command": "echo t=5", "metrics": {"t": {}}, "expect": "<= 9"}
    assert "holds" in aba("check", write("sound", json.dumps(keys))).stdout
    faulty = write("faulty", "command: [true\nexpect: same\n")
    assert "faulty:1:10: this is not valid YAML" in aba("check", faulty, status=2).stderr


@pytest.mark.parametrize("trouble", [
    "--- FAIL: BenchmarkPut-8\n    p_test.go:20: wrong sum\nFAIL\nFAIL\texample.org/p\t1.2s\n",
    "--- FAIL: BenchmarkPut\n", "BenchmarkPut-8 \t--- FAIL: BenchmarkPut-8\n",
    "--- SKIP: BenchmarkPut\n", "BenchmarkPut-8 \t", "BenchmarkPut-8 \t1000\t1,5 ns/op\n",
    "BenchmarkPut-8 \t1000\tNaN ns/op\n", go(Put=100) + "BenchmarkPut-8 \t1000\t9\n",
    go(Put=100) + "--- FAIL: BenchmarkPut-8\n"])
def test_a_go_benchmark_in_trouble_is_undecided_whatever_the_flags(aba, trouble):
    assert check(aba, go(Put=100, Get=50), go(Get=50) + trouble, "--allow-undecided",
                 "--allow-missing", "--junit", "j.xml", status=3) == {
                     "Put-8": "undecided", "Get-8": "holds"}
    errors = ElementTree.parse("j.xml").findall(".//testcase[error]")
    assert [case.get("name").split(":")[0] for case in errors] == ["Put-8"]


def test_a_package_that_did_not_build_is_not_a_removal(aba):
    old = "pkg: a\n" + go(X=1) + "pkg: b\n" + go(X=9)
    new = "pkg: a\n" + go(X=1) + "FAIL\tb [build failed]\n"
    assert check(aba, old, new, "--allow-missing", status=3) == {"a.X-8": "holds", "b": "undecided"}


def test_what_a_go_benchmark_prints_does_not_hide_its_result(aba):
    new = go(Put=150).replace("-8 \t", "-8 \tstate: ready\n    ")
    assert check(aba, go(Put=100), new, status=1) == {"Put-8": "broken"}


def test_a_benchmark_that_vanished(aba):
    old, new = google(a=100, b=5, c=7), google(a=100, d=3)
    assert check(aba, old, new, "--allow-undecided", status=3) == {
        "a": "holds", "b": "undecided", "c": "undecided"}
    assert check(aba, old, new, "--allow-missing", status=0) == {"a": "holds"}


def test_a_metric_that_vanished(aba):
    old = go(Put=100).replace("ns/op", "ns/op\t16 B/op")
    assert check(aba, old, go(Put=100), status=3) == {"Put-8": "undecided"}
    assert check(aba, go(Put=100), old, status=0) == {"Put-8": "holds"}


@pytest.mark.parametrize("row", [
    {"name": "b", "skipped": True, "skip_message": "no GPU"}, {"name": "b", "real_time": None},
    {"name": "b", "error_occurred": True}, {"name": "b_mean", "run_type": "aggregate"}])
def test_a_google_benchmark_without_a_result(aba, row):
    new = google(a=100)
    new["benchmarks"].append(row)
    assert check(aba, google(a=100, b=5), new, "--allow-missing", status=3) == {
        "a": "holds", "b": "undecided"}


@pytest.mark.parametrize("old, new, names", [
    (go(Parse=1000), go(Encode=500), ["Parse", "Encode"]),
    (google(**{"parse/8": 9}), google(**{"encode/8": 5}), ["parse/8", "encode/8"]),
    (hyperfine(a=near(1), b=near(9)), hyperfine(c=near(1), d=near(1)), ["'a'", "'c'"]),
    ([llama(near(9), model_type="Q8")], [llama(near(20), model_type="Q4")], ["Q8", "Q4"]),
    (go(X=9).replace("ns/op", "hits"), go(X=5).replace("ns/op", "misses"), ["hits", "misses"])])
def test_unrelated_things_are_not_paired(aba, old, new, names):
    message = check(aba, old, new, status=2)
    assert all(name in message for name in names)


def test_models_that_moved_are_the_same_models(aba):
    def models(folder):
        return [llama(near(rate), model_filename=f"{folder}/{name}.gguf")
                for name, rate in (("q4", 100), ("q8", 50))]
    assert check(aba, models("/a"), models("/b")[::-1], status=0) == {
        "pp512 model_filename=q4.gguf": "holds", "pp512 model_filename=q8.gguf": "holds"}
    assert check(aba, models("/a"), models("/b")[:1], status=3)[
        "pp512 model_filename=q8.gguf"] == "undecided"


@pytest.mark.parametrize("suffix", ["-4", ""])
def test_go_names_match_without_their_suffix(aba, suffix):
    result = aba.json("analyze", write("old.txt", go(Put=100, Get=50)),
                      write("new.txt", go(suffix, Put=150, Get=50)))
    assert changes(result) == {"Put": 0.5, "Get": 0}
    assert "GOMAXPROCS" in notes(result)


@pytest.mark.parametrize("old, new", [
    (go(before="seed: {i}\n", Put=100), go(before="seed: {i}\n", Put=150)),
    ("dir: a\n" + go(Put=100) + "dir: b\n" + go(Put=100),
     "dir: c\n" + go(Put=150) + "dir: d\n" + go(Put=150))])
def test_a_printed_key_makes_no_arms(aba, old, new):
    result = aba.json("analyze", write("old.txt", old), write("new.txt", new))
    assert changes(result) == {"Put-8": 0.5}
    assert result["comparisons"][0]["trials"] == old.count("Benchmark")


def test_a_scan_of_two_commands_has_a_case_for_each_value(aba):
    results = [{"command": f"{name} -1 {n}", "times": near(n * cost), "parameters": {"n": str(n)}}
               for n in (1, 10) for name, cost in (("a", 2), ("b", 1))]
    results[2:] = results[:1:-1]
    result = aba.json("analyze", save("scan", {"results": results}))
    assert changes(result) == {"n=1": -0.5, "n=10": -0.5}
    assert {c["arm"] for c in result["comparisons"]} == {"b -1 {n}"}


@pytest.mark.parametrize("form", ["text", "markdown", "mediawiki", "html", "csv", "json"])
def test_check_shows_what_analyze_notes(aba, form, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    done = aba("check", write("old.txt", go(Put=100)), write("new.txt", go("-4", Put=100, Get=5)),
               "--expect", "not worse", "--format", form, "--junit", "j.xml")
    for text in done.stdout, Path("j.xml").read_text():
        assert "GOMAXPROCS" in text and "Get (only in new.txt)" in " ".join(text.split())
    assert "::notice" in done.stdout + done.stderr


def test_allowing_the_undecided_ends_with_the_possible_loss(aba):
    files = write("old.txt", "100\n120\n80\n"), write("new.txt", "100\n125\n85\n")
    flags = "--expect", "not worse", "--allow-undecided", "--better", "lower"
    high = aba.json("check", *files, *flags)["comparisons"][0]["high"]
    last = aba("check", *files, *flags).stdout.splitlines()[-1]
    assert f"{100 * high:.1f}% is still possible" in last
    assert "any size" in aba("check", write("a.txt", "1\n"), write("b.txt", "9\n"), *flags).stdout


def test_the_shared_faults(aba, shared):
    def pair(name):
        return sorted((shared / "faults" / name).iterdir(), key=lambda path: path.stem == "new")
    for name, status in {"go-fail": 3, "missing-benchmark": 3, "unrelated": 2, "llama-moved": 0,
                         "jmh": 1, "criterion": 1}.items():
        aba("check", *pair(name), "--expect", "not worse", status=status)
    for name, expected in {"go-procs": {"Put": 0.5, "Get": 0}, "go-printed-key": {"Put-8": 0.5},
                           "criterion": {"parse": 1}, "jmh": {"demo.Sum.loop": -0.2}}.items():
        assert changes(aba.json("analyze", *pair(name))) == expected
    assert changes(aba.json("analyze", shared / "faults/hyperfine-scan.json")) == {
        "n=10": -0.5, "n=100": -0.5}
    for name in "jmh-means.csv", "perf-stat.txt":
        assert "no samples" in aba("analyze", shared / "faults" / name, status=2).stderr
