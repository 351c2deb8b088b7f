"""The exports of other benchmark tools, written out here in miniature."""
import json
import shutil
import subprocess

import pytest

from readers.reading import medians, notes, write


def save(name, document):
    return write(name, json.dumps(document, indent=2))


def hyperfine(**commands):
    return {"results": [{"command": name, "mean": 99, "times": times}
                        for name, times in commands.items()]}


def gbench(*rows):
    return {"context": {}, "benchmarks": [
        {"name": name, "real_time": time, "cpu_time": time, "time_unit": "ns", **rest}
        for name, time, rest in rows]}


def llama(rates, **settings):
    return {"n_threads": 4, "n_prompt": 512, "n_gen": 0, "avg_ts": 1, "stddev_ts": 0,
            "samples_ts": rates, **settings}


def verdicts(result):
    return {(c["case"], c["metric"]): c["verdict"] for c in result["comparisons"]}


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="needs hyperfine")
def test_every_export_of_the_real_hyperfine(aba):
    printed = subprocess.run(
        ["hyperfine", "-N", "-r", "4", "true", "true", "--export-json", "h.json",
         "--export-csv", "h.csv", "--export-markdown", "h.md"], check=True, capture_output=True)
    with open("h.json") as export:
        first, second = (pytest.approx(r["median"]) for r in json.load(export)["results"])
    assert medians(aba.json("analyze", "h.json")) == {"true": (4, first), "true (2)": (4, second)}
    for name in "h.csv", "h.md", write("h.txt", printed.stdout):
        assert "--export-json" in aba("analyze", name, status=2).stderr


def test_a_command_that_failed_is_void(aba):
    export = hyperfine(works=[2, 2.1, 2.2], crashes=[1, 1.1, 1.2])
    export["results"][1]["exit_codes"] = [0, None, 1]
    assert aba.json("analyze", save("h.json", export), status=3)["comparisons"][0][
        "verdict"] == "void"
    for result in export["results"]:
        result["exit_codes"] = [1, 1, 1]
    assert "status 1" in notes(aba.json("analyze", save("h.json", export)))


def test_files_are_old_and_new(aba):
    old = save("main/h.json", hyperfine(ls=[1, 2, 3], cp=[4, 5, 6], rm=[1]))
    new = save("topic/h.json", hyperfine(cp=[7, 8, 9], ls=[2, 3, 4]))
    result = aba.json("analyze", old, new)
    assert medians(result) == {("ls", "main/h.json"): (3, 2), ("ls", "topic/h.json"): (3, 3),
                               ("cp", "main/h.json"): (3, 5), ("cp", "topic/h.json"): (3, 8),
                               ("rm", "main/h.json"): (1, 1)}
    assert "rm (only in main/h.json)" in notes(result)
    assert result["comparisons"][0]["baseline"] == "main/h.json"
    assert aba.json("analyze", old, new, "--baseline", new.resolve())["comparisons"][0][
        "baseline"] == "topic/h.json"


def test_files_with_different_commands(aba):
    one, two = save("1.json", hyperfine(a=[1])), save("2.json", hyperfine(b=[2]))
    more = save("3.json", hyperfine(c=[3], d=[4]))
    assert medians(aba.json("analyze", one, two)) == {"1.json": (1, 1), "2.json": (1, 2)}
    assert medians(aba.json("analyze", one, more)) == {"a": (1, 1), "c": (1, 3), "d": (1, 4)}


def test_units_are_reconciled_across_formats(aba):
    old = save("old.json", hyperfine(job=[0.1, 0.2, 0.3]))
    result = aba.json("analyze", old, write("new.csv", "time (ms)\n400\n500\n600\n"))
    assert medians(result) == {"old.json": (3, 0.2), "new.csv": (3, 0.5)}
    assert "no unit" in notes(aba.json("analyze", old, write("bare", "1\n2\n")))
    assert "cannot be compared" in aba("analyze", old, write("size", "1 MB\n"), status=2).stderr


def test_files_with_nothing_in_common_are_refused(aba):
    old = write("old", "BenchmarkA 1 1 ns/op\nBenchmarkB 1 1 ns/op\n")
    new = write("new", "BenchmarkC 1 1 ns/op\nBenchmarkD 1 1 ns/op\n")
    assert "no benchmark in common" in aba("analyze", old, new, status=2).stderr


def test_google_benchmark_aggregates_are_not_samples(aba):
    rows = [("sum", t, {}) for t in (1, 2, 9)] + [("rolling_mean", 5, {"lost": float("nan")})]
    rows += [("sum_" + kind, 70, {}) for kind in ("mean", "median", "stddev", "max")]
    rows += [("fit", 70, {"run_type": "aggregate"}), ("slow", 3, {"time_unit": "us"})]
    result = aba.json("analyze", save("g", gbench(*rows)))
    assert medians(result) == {("sum", "g"): (3, 2), ("rolling_mean", "g"): (1, 5),
                               ("slow", "g"): (1, 3000)}
    assert "inside one process" in notes(result)


def test_a_google_benchmark_error_is_no_fast_result(aba):
    failure = {"error_occurred": True, "error_message": "no device"}
    old = save("old", gbench(*[("a", t, {}) for t in (5, 6, 7)]))
    new = save("new", gbench(("b", 1, {}), *[("a", 0, failure)] * 3))
    assert verdicts(aba.json("analyze", old, new, status=3))["a", "real_time"] == "void"


def test_go_units_packages_and_sides(aba):
    def side(commit, scale):
        lines = [f"commit: {commit}"]
        for package in "ab":
            lines += [f"pkg: {package}", "Benchmarking is hard 1 2 times", "BenchmarkX", "PASS"]
            lines += [f"BenchmarkX-8 \t10\t{t * scale} ms/op\t{t / scale} MB/s\t{t * scale} hits"
                      for t in (100, 100.1, 100.2)]
        return "\n".join(lines) + "\n"
    result = aba.json("analyze", write("go", side("f00", 1) + side("ba5", 2)
                                       + "Unit hits better=higher\n"))
    assert medians(result)["a.X-8", "ba5"] == (3, 200.2e6)
    assert verdicts(result) == {(case, metric): verdict for case in ("a.X-8", "b.X-8")
                                for metric, verdict in (("ns/op", "worse"), ("MB/s", "worse"),
                                                        ("hits", "better"))}
    assert "assumed" not in notes(result)


def test_llama_bench_settings_are_arms(aba):
    tests = [llama([10, 10.1, 10.2]), llama([20, 20.1, 20.2], n_threads=8)]
    text = "ggml: found 1 device\n" + "".join(json.dumps(t) + "\n[INFO] done\n" for t in tests)
    result = aba.json("analyze", write("l.jsonl", text + '{"n_prompt": 5'))
    assert medians(result) == {("pp512", "n_threads=4"): (3, 10.1),
                               ("pp512", "n_threads=8"): (3, 20.1)}
    assert verdicts(result) == {("pp512", "tokens_per_s"): "better"}
    assert "cut short" in notes(result) and "inside one process" in notes(result)


def test_a_pyperf_run_is_one_trial(aba):
    runs = [{"warmups": [[1, 9]]}, {"values": [1, 2, 6]}, {"values": [5, 7], "warmups": [[1, 9]]}]
    result = aba.json("analyze", save("p", {"benchmarks": [{"metadata": {"name": "x"},
                                                            "runs": runs}]}))
    assert medians(result) == {("x", "p"): (2, 4.5)}


@pytest.mark.parametrize("text, message", [
    ('{"results": [{"command": "a", "mean": 1}]}', "--export-json"),
    ('{"results": [{"command": "a", "times": [1, "x"]}]}', "run 2 of 'a'"),
    ('{\n"results": [\n{"command": "a", "times": [1', ":4: not valid JSON"),
    ('{"n_prompt": 1, "n_gen": 0, "avg_ts": 3}', "llama-bench -o json"),
    ('{"benchmarks": [{"runs": [{"warmups": [[1, 2]]}]}]}', "no samples"),
    ('{"something": "else"}', "no samples"),
    ('{"Action":"start","Package":"a"}', "without -json"),
    ("name,iterations,real_time,cpu_time,time_unit\na,1,2,2,ns\n", "--benchmark_out"),
    ("BenchmarkA 1 5 ns/op 7\n", ":1: '7'"),
])
def test_a_file_without_samples_says_how_to_get_them(aba, text, message):
    assert message in aba("analyze", write("export", text), status=2).stderr


def test_json_with_a_byte_order_mark(aba):
    encoding = "utf-8-sig"
    text = json.dumps(hyperfine(a=[1, 2], b=[3]), indent=1).replace("\n", "\r\n")
    assert medians(aba.json("analyze", write("h", text, encoding))) == {"a": (2, 1.5), "b": (1, 3)}
