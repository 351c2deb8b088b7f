"""Metrics from stderr and from formulas, and units that the trials tell."""
import json
from pathlib import Path

import pytest

from scripted import scripted, trials_started
from support import rows


def values(name):
    return {row["arm"]: row[name] for row in rows("out")}


def test_each_metric_is_read_from_its_own_stream(aba):
    each = """echo "n=1"; echo '{"j": 3}'
              { echo "n=$1"; echo '{"j": 4}'; echo "took 2 s"; seq 5000; } >&2"""
    aba("run", scripted(".", each=each, metrics={
        "n": {"from": "stderr"}, "out": {"token": "n"}, "j": {"json": "/j"},
        "k": {"json": "/j", "from": "stderr"},
        "t": {"regex": r"took (\d+)", "from": "stderr", "unit": "ms"}}), "--out", "out")
    assert values("n") == {"a": "100", "b": "200"}
    assert [values(name)["b"] for name in ("out", "j", "k", "t")] == ["1", "3", "4", "2000"]


def test_a_formula_uses_metrics_variables_and_earlier_formulas(aba):
    path = scripted(".", each="echo hw_us=$1 jobs=4", vars={"K": 3}, require="scaled >= 175",
                    metrics={"per_job": {"formula": "hw_us / jobs", "unit": "us"},
                             "scaled": {"formula": "per_job * K + V", "role": "info"},
                             "wall_ms": {"formula": "wall_s * 1000", "role": "info"},
                             "hw_us": {"role": "info"}, "jobs": {"role": "info"}})
    (row,) = aba.json("run", path, "--out", "out")["comparisons"]
    assert row["metric"] == "per_job" and row["verdict"] != "void"
    assert values("per_job") == {"a": "25", "b": "50"}
    assert values("scaled") == {"a": "175", "b": "350"}
    assert all(float(row["wall_ms"]) == pytest.approx(1000 * float(row["wall_s"]))
               for row in rows("out"))


def test_a_division_by_zero_fails_the_trial_unless_a_condition_explains_it(aba):
    keys = {"each": "echo jobs=0", "metrics": {"r": {"formula": "5 / jobs"}, "jobs": {}}}
    done = aba("run", scripted(".", **keys), status=3)
    assert "bad metric r: undefined, as it is 5 / jobs, but jobs = 0" in done.stderr
    aba("run", scripted(".", require="jobs > 0", **keys), "--out", "out", status=None)
    assert rows("out")[0]["status"] == "require: jobs > 0, but jobs = 0"


@pytest.mark.parametrize("metrics, message", [
    ({"x": {"formula": "x + 1"}}, "uses itself"),
    ({"x": {"formula": "y"}, "y": {"formula": "x"}}, "'y' is computed further down"),
    ({"x": {"formula": "wall_z"}}, "did you mean 'wall_s'"),
    ({"x": {"formula": "wall_s > 1"}}, "a comparison is not a number"),
    ({"x": {"formula": "1", "token": "y"}}, "one source"),
    ({"x": {"formula": "1", "from": "stderr"}}, "a formula reads no output"),
    ({"wall_s": {"formula": "1"}}, "built-in"), ({"x": {"from": "2"}}, "stdout or stderr"),
])
def test_faults_are_found_before_any_trial(aba, metrics, message):
    assert message in aba("plan", scripted(".", metrics=metrics), status=2).stderr


def test_a_metric_without_a_unit_keeps_the_first_one_printed(aba):
    path = scripted(".", each='[ $1 = 100 ] && echo t=980 ms || echo t=1.2 s', metrics=["t"],
                    at={5: "exit 1"})
    aba("run", path, "--out", "out", status=3)
    unit = json.loads(Path("out/run.json").read_text())["design"]["metrics"][0]["unit"]
    aba("resume", "out")
    assert {(row["arm"], row["t"]) for row in rows("out") if row["status"] == "ok"} == {
        "ms": {("a", "980"), ("b", "1200")}, "s": {("a", "0.98"), ("b", "1.2")}}[unit]


@pytest.mark.parametrize("name", ["peak", "max_rss_kb"])
def test_a_constraint_on_a_metric_points_to_require(aba, name):
    Path("t.yaml").write_text("command: run {n}\nspace: {vars: {n: [1, 2]}}\n"
                              f"metrics: [t, peak]\nconstraints: {name} < 5")
    assert "move this condition to `require`" in aba("plan", "t.yaml", status=2).stderr


def test_an_optional_metric_may_be_absent_but_not_garbled(aba):
    keys = {"metrics": {"v": {}, "o": {"optional": True, "role": "info"},
                        "d": {"formula": "2 * o", "role": "info"}}}
    aba("run", scripted(".", each="[ $1 = 100 ] || echo o=4", **keys), "--out", "out")
    assert values("d") == {"a": "", "b": "8"} and set(values("status").values()) == {"ok"}
    (row,) = aba.json("run", scripted(".", require="o > 0", **keys), status=None)["comparisons"]
    assert row["verdict"] == "void"
    assert "bad metric o" in aba("run", scripted(".", each="echo o=x", **keys), status=3).stderr


@pytest.mark.parametrize("name, unit", [("tokens_per_s", ""), ("x", " MB/s")])
def test_half_the_rate_is_worse(aba, name, unit):
    path = scripted(".", each=f"echo {name}=$((10000 / $1)){unit}", metrics=[name], trials=6,
                    expect="not worse")
    said = aba("check", path, status=1).stdout
    assert "broken" in said and "assumed" not in said


def test_a_guessed_direction_is_owned_up_to_and_bears_no_later_claim(aba):
    said = aba("run", scripted(".", metrics=["v"]), "--out", "out").stdout
    assert said.count("Lower was assumed to be better for") == 1
    assert said == aba("analyze", "out").stdout
    assert "--better v=higher" in aba("check", "out", "--expect", "better", status=2).stderr
    aba("check", "out", "--expect", "better by 900%", "--better", "v=higher", status=1)


@pytest.mark.parametrize("command, flags, keys", [
    ("check", ["--expect", "better"], {}),
    ("check", [], {"expect": {"ratio": "r", "is": "not worse"},
                   "ratios": {"r": {"of": "b", "to": "a"}}}),
    ("run", [], {"expect": {"metric": "hit_pct", "is": "worse by 5%"}}),
    ("run", ["--warmup", 0], {"expect": "not better"})])
def test_a_claim_on_a_guessed_direction_is_refused_after_one_trial(aba, command, flags, keys):
    path = scripted(".", each="echo hit_pct=$((9000 / $1))", metrics=["hit_pct"], **keys)
    done = aba(command, path, *flags, "--out", "out", status=2)
    assert "`hit_pct: {better: higher}`" in done.stderr and trials_started(path) == 1
    folder = next(Path("out").rglob("run.json")).parent
    assert "which way is better" in aba("resume", folder, status=2).stderr


@pytest.mark.parametrize("command", ["plan", "run"])
def test_it_is_refused_at_once_if_no_printed_unit_could_settle_it(aba, command):
    path = scripted(".", metrics={"v": {"unit": "%"}}, expect="not worse")
    assert "`v: {better: higher}`" in aba(command, path, status=2).stderr
    assert trials_started(path) == 0


@pytest.mark.parametrize("metrics, expect", [
    ({"hit_pct": {"better": "higher"}}, "better"), (["hit_pct"], "same"),
    ({"hit_pct": {}, "v": {"unit": "ms"}}, {"metric": "v", "is": "better"})])
def test_a_claim_that_needs_no_guess_is_judged(aba, metrics, expect):
    aba("check", scripted(".", each="echo hit_pct=$((9000 / $1 + n % 2))", metrics=metrics,
                          expect=expect, trials=6), status=1)


def test_a_suite_of_bare_numbers_needs_better(aba):
    gate = ["compare", "--suite", "printf 'depth=90.1\\nerrors=1.5'",
            "printf 'depth=45.1\\nerrors=1.5'", "-r", 6, "--expect", "not worse"]
    assert "--better value=higher" in aba(*gate, status=2).stderr
    assert not Path("aba-runs").exists()
    assert "did you mean 'value'" in aba(*gate, "--better", "valu=higher", status=2).stderr
    aba(*gate, "--better", "value=higher", status=1)
