"""Tools that are slow to build or start, through stand-ins, and programs that aba does not know."""
import json
import subprocess
import zipfile
from pathlib import Path

import pytest

from suite.results import GATE, changes, notes, states
from support import rows


def script(name, text):
    Path(name).write_text("#!/bin/sh\n" + text)
    Path(name).chmod(0o755)


def compare(aba, command, *flags, status=0):
    """Compares the command at COST=100 and 200."""
    return aba.json("compare", "--suite", f"env COST=100 {command}", f"env COST=200 {command}",
                    "-n", "old", "-n", "new", "--runs", 3, *flags, status=status)


def only(aba, command, case):
    """The same for one benchmark. Gives its change, and the last line of the log."""
    Path("e.yaml").write_text(json.dumps({
        "suite": True, "trials": 3, "command": f"env COST={{cost}} {command}",
        "factors": {"cost": [100, 200]}}))
    result = aba.json("run", "e.yaml", "--case", case)
    return changes(result)[case], Path("log").read_text().splitlines()[-1]


def test_jmh(aba):
    with zipfile.ZipFile("b.jar", "w") as jar:
        jar.writestr("META-INF/BenchmarkList", "")
    script("java", r"""echo "$*" >>log
for word; do case $word in -rff=*) file=${word#*=};; esac; done
one() { echo "{\"benchmark\": \"demo.$1\", \"mode\": \"thrpt\", \"params\": {\"n\": \"1\"},
 \"primaryMetric\": {\"scoreUnit\": \"ops/s\", \"rawData\": [[$2, $2]]}}"; }
echo "[$(one a "$COST"), $(one b 5)]" >"$file"
""")
    change, words = only(aba, "./java -jar b.jar demo -f 3 -rf csv", "demo.a n=1")
    assert change == pytest.approx(1)
    assert words.endswith("-f=1 -wi=5 -w=100ms -i=2 -r=100ms -e=^(?!^demo.a$) demo")
    assert "-wi=" not in only(aba, "./java -jar b.jar -wi 1", "demo.a n=1")[1]


def test_catch2(aba):
    Path("c.c").write_text('#include <unistd.h>\nconst char *flag = "--benchmark-no-analysis";\n'
                           'int main(int c, char **v) { return execv("./body", v); }\n')
    subprocess.run(["cc", "c.c", "-o", "tests"], check=True)
    script("body", r"""printf '%s\n' "$*" >>log
one() { echo "<BenchmarkResults name='$1'><!-- ns --><mean value='$2'/></BenchmarkResults>"; }
echo "<?xml version='1.0'?><Catch2TestRun><TestCase name='a, b'>$(one x 5)<Section name='s'>
$(one x "$COST")</Section></TestCase><TestCase name='c'>$(one x 5)$(one x 6)</TestCase>
</Catch2TestRun>" >"${2#--out=}"
""")
    assert changes(compare(aba, "./tests")) == pytest.approx(
        {"a, b/x": 0, "a, b/s/x": 1, "c/x": 0, "c/x (2)": 0, "geomean": 2 ** 0.25 - 1})
    assert only(aba, "./tests [!benchmark]", "a, b/s/x")[1].endswith(r"warmup-time=10 a\, b")


def test_cargo_gives_criterion_and_libtest_each_their_own_flags(aba):
    script("cargo", r"""runner=${2#*\'\'\'}; runner=${runner%\'\'\'*}
sh "$runner" ./lib-0a1b --bench && sh "$runner" ./fast-2c3d --bench""")
    script("lib-0a1b", """# RUST_TEST_THREADS
case "$*" in *--noplot*) exit 101;; esac
printf '%s; ' "$*" >>log
echo 'test unit ... ignored'
echo "test m::sum  ... bench:       ${COST},000.50 ns/iter (+/- 12)" """)
    script("fast-2c3d", r"""echo "$*" >>log
mkdir -p "$CRITERION_HOME/g/f_1/new" && cd "$CRITERION_HOME/g/f_1/new"
echo '{"full_id": "g/f(1)"}' >benchmark.json
echo "{\"iters\": [1, 9], \"times\": [100, $((COST * 10 - 100))]}" >sample.json""")
    assert changes(compare(aba, "./cargo bench")) == pytest.approx(
        {"m::sum": 1, "g/f(1)": 1, "geomean": 1}, rel=1e-4)
    assert only(aba, "./cargo bench", "g/f(1)")[1] == (
        "--bench --exact g/f(1); --bench --noplot --nresamples 100 --warm-up-time 0.02 "
        "--measurement-time 0.02 --sample-size 10 ^g/f.1.$")


def test_llama_bench(aba):
    script("llama-bench", r"""echo "$*" >>log
echo "[{\"n_prompt\": 512, \"n_gen\": 0, \"samples_ts\": [9]},
{\"n_prompt\": 0, \"n_gen\": 128, \"samples_ts\": [$COST]}]" """)
    assert only(aba, "./llama-bench -m x -p 512 -o md", "tg128") == (
        pytest.approx(1), "-o json -r 1 -p 0 -m x")


def test_a_benchmark_whose_short_runs_mislead_gets_longer_and_the_others_do_not(aba):
    script("suite", r"""echo "${BENCHMARK_MIN_TIME:-own} ${BENCHMARK_FILTER:-}" >>log
one() { echo "{\"name\": \"$1\", \"iterations\": $3, \"real_time\": $2},"; }
late=$COST soon=$COST few=9
case ${BENCHMARK_MIN_TIME:-} in 0.004) late=100 soon=100 few=2;; 0.04) late=100;; esac
echo "{\"context\": {\"library_build_type\": 1}, \"benchmarks\": [$(one late "$late" 9)
$(one soon "$soon" 9) $(one few 7 $few) $(one steady 7 9)]}" >"$BENCHMARK_OUT" """)
    result = compare(aba, "./suite", *GATE, "--tail", "none", status=1)
    assert changes(result) == pytest.approx(
        {"late": 1, "soon": 1, "few": 0, "steady": 0, "geomean": 2 ** 0.5 - 1})
    assert "longer: 'late', 'soon', 'few'." in notes(result)
    assert set(Path("log").read_text().splitlines()[-7:]) <= {
        "0.004 ^steady$", "0.04 ^soon$|^few$", "own ^late$"}
    assert Path("log").read_text().count("0.004 ^steady$") >= 7


@pytest.mark.parametrize("stray", [2, 3, 4])
def test_a_stray_slow_run_does_not_hide_a_slowdown_that_only_long_runs_have(aba, stray):
    script("suite", rf"""echo >>log-$COST
time=100
[ $COST = 200 ] && [ -z "$BENCHMARK_MIN_TIME" -o $(wc -l <log-200) = {stray} ] && time=130
echo '{{"context": {{"library_build_type": 1}}, "benchmarks": [
{{"name": "a", "iterations": 9, "real_time": '$time'}}]}}' >"$BENCHMARK_OUT" """)
    assert changes(compare(aba, "./suite", *GATE, status=1)) == pytest.approx({"a": 0.3})


def test_a_stray_slow_run_at_the_usual_settings_costs_no_more_than_a_few_of_those(aba):
    script("suite", r"""echo "${BENCHMARK_MIN_TIME:-own} $COST" >>log
time=100
[ "$(tail -n 1 log)" = "own 200" ] && [ "$(grep -c 'own 200' log)" = 1 ] && time=150
echo '{"context": {"library_build_type": 1}, "benchmarks": [
{"name": "a", "iterations": 9, "real_time": '$time'}]}' >"$BENCHMARK_OUT" """)
    assert "longer" not in notes(compare(aba, "./suite"))
    assert Path("log").read_text().count("own 200") == 3


def test_a_benchmark_with_two_speeds_keeps_its_short_runs(aba):
    """By chance, three of one arm's first four long runs have the slower speed."""
    script("suite", r"""{ [ -n "$BENCHMARK_MIN_TIME" ] || echo; } >>own-$COST
time=100
case $COST.$BENCHMARK_MIN_TIME.$(wc -l <own-$COST) in 200..[124]) time=125;; esac
echo '{"context": {"library_build_type": 1}, "benchmarks": [
{"name": "a", "iterations": 9, "real_time": '$time'}]}' >"$BENCHMARK_OUT" """)
    assert "longer" not in notes(compare(aba, "./suite"))


def test_a_benchmark_that_waits_goes_plain_and_the_others_take_turns(aba):
    script("suite", r"""echo "{\"context\": {\"library_build_type\": 1}, \"benchmarks\": [
{\"name\": \"waits\", \"real_time\": $((COST + 900)), \"cpu_time\": 100},
{\"name\": \"works\", \"real_time\": 5, \"cpu_time\": 5}]}" """)
    result = compare(aba, "./suite", "--sliced", *GATE, "--margin", "5%", "-o", "run", status=1)
    assert changes(result)["waits"] == pytest.approx(0.1)
    assert (states(result)["waits"], states(result)["works"]) == ("broken", "holds")
    kinds = {case: {row["kind"] for row in rows("run") if row["case"] == case}
             for case in ("waits", "works", "geomean")}
    assert "measure" in kinds["waits"] & kinds["geomean"] and "measure" not in kinds["works"]


def test_a_benchmark_that_waits_only_in_its_screen_does_not_pass(aba):
    script("suite", r"""real=5; echo >>count-$COST; n=$(wc -l <count-$COST)
[ $((COST == 100 || n < 25 || n % 5)) = 1 ] || { sleep 0.1; real=50; }
echo "{\"context\": {\"library_build_type\": 1}, \"benchmarks\": [
{\"name\": \"a\", \"real_time\": $real, \"cpu_time\": 5}]}" """)
    result = compare(aba, "./suite", "--sliced", *GATE, "-o", "run", status=3)
    assert states(result) == {"a": "undecided"}
    assert {float(row["real_time"]) for row in rows("run") if row["kind"] == "screen"} == {5, 50}


def test_nothing_is_cut_from_a_long_output(aba):
    script("suite", """log() { yes "level=info id=$(printf %0999d 1)" | head -c 3300000; echo; }
echo 'BenchmarkOpen-2 9 5 ns/op'; log; echo "BenchmarkParse-2 9 $COST ns/op"; log""")
    assert states(compare(aba, "./suite", *GATE, status=1))["Parse"] == "broken"


def test_output_past_the_limit_fails_the_trial(aba):
    script("suite", "echo a=1; head -c 280000000 /dev/zero; echo b=1")
    assert "limit of 256 MiB" in aba("compare", "--suite", "./suite", "./suite", status=3).stderr


@pytest.mark.parametrize("body", [
    'echo "parse=$COST ms"; echo "loaded 5 files, n=3"; echo \'{"log": 1}\'; echo load=2us',
    'echo parse=1; echo "parse_ms=$COST" | sed s/_ms=/=/\\;s/$/ms/ >"$1"; echo load=2us >>"$1"',
    r'printf "name,time (ms)\nparse,$COST\nload,2\n" >"$1"',
    'echo "BenchmarkX 1 9 ns/op" >/dev/null; printf "parse=${COST}e-3 s\\r\\nload=.5 s\\r\\n"'])
def test_any_program_may_print_lines_or_write_the_results_file(aba, body):
    script("suite", body)
    expected = {"parse": 1, "load": 0, "geomean": 2 ** 0.5 - 1}
    assert changes(compare(aba, "./suite {results}")) == pytest.approx(expected)


def test_lines_are_judged_in_the_direction_of_their_names(aba):
    Path("e.yaml").write_text("""suite: true
shell: true
command: (echo requests_per_s={n}; echo latency_ms={n}; echo accuracy={n}) >{results}
factors: {n: [1, 2]}
expect: [not worse]
trials: 3
""")
    found = states(aba.json("check", "e.yaml", status=1))
    assert [found[name] for name in ("requests_per_s", "latency_ms", "accuracy")] == [
        "holds", "broken", "holds"]


def test_text_is_never_taken_for_a_table(aba):
    said = aba("compare", "--suite", *["printf 'loops, time\\n200, 5\\n'"] * 2, status=3).stderr
    assert "200, 5" in said and "NAME=value" in said


def test_results_that_are_damaged_are_not_replaced_by_a_log(aba):
    script("suite", """echo '{"context": {"library_build_type": 1},'; echo n=5""")
    assert "not valid JSON" in aba("compare", "--suite", "./suite", "./suite", status=3).stderr


def test_programs_with_no_benchmark_in_common_are_not_paired(aba):
    script("old", "echo a=1")
    script("new", "echo b=1")
    said = aba("compare", "--suite", "./old", "./new", status=3).stderr
    assert "no benchmark in common" in said and "a filter" in said


def test_the_results_files_are_removed(aba, monkeypatch, tmp_path):
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    script("suite", 'echo "$1" >log; echo a=1 >"$1"')
    compare(aba, "./suite {results}")
    assert Path("log").read_text().startswith(str(tmp_path)) and not list(Path("tmp").iterdir())


def test_a_package_that_fails_in_both_arms_is_said_to(aba):
    script("suite", "echo 'BenchmarkA 9 5 ns/op'; printf 'FAIL\\tp/q [build failed]\\n'; exit 1")
    result = compare(aba, "./suite", *GATE, status=3)
    (claim,) = [claim for claim in result["claims"] if claim["case"] == "p/q"]
    assert "failed in both arms" in claim["reason"]


def test_a_claim_stays_beside_its_figures_in_a_wide_table(aba):
    script("suite", """echo "BenchmarkALongNameOfABenchmark/size=64 9 $COST a-long-unit-of-cost/op"
echo "BenchmarkAnotherLongName/size=64 9 $((COST * COST)) ns/op" """)
    text = aba("compare", "--suite", "env COST=1 ./suite", "env COST=99 ./suite", *GATE,
               "--runs", 3, status=1).stdout
    assert sum("% to " in line and "broken" in line and "/op" in line
               for line in text.splitlines()) == 4, text


def test_an_export_of_millions_of_rounds_is_read(aba):
    for name, time in ("old", "1e-06"), ("new", "2e-06"):
        rounds = 4_100_000 if name == "old" else 9
        Path(name).write_text('{"benchmarks": [{"fullname": "t", "stats": {\n "data": [\n'
                              + f"{time},\n" * rounds + f"{time}\n]}}}}]}}\n")
    assert changes(aba.json("analyze", "old", "new")) == pytest.approx({"t": 1})
