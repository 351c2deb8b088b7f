"""Verdicts, checks, claims and notes, from experiments whose commands print planted values."""
from collections import Counter
from pathlib import Path

import pytest

import planted
from support import rows

# Each trial knows its number, N, and the T of the trial before it, P. J is a jitter of 0 to 6.
COUNTER = 'read N P < count; N=$((N+1)); echo $N $T > count; J=$((N * N * 37 % 101 % 7)); '


@pytest.fixture
def run(aba):
    def go(levels, script="echo t=$T", status=0, **keys):
        Path("count").write_text("0 0\n")
        texts = {level: str(value) for level, value in levels.items()}
        path = planted.write(texts, script=COUNTER + script, **keys)
        return aba.json("run", path, "--seed", 1, "--out", "out", status=status)
    return go


def only(result):
    comparison, = result["comparisons"]
    return comparison


def notes(result):
    return " ".join(note for one in result["comparisons"] for note in one["notes"])


def kinds():
    return Counter(row["kind"] for row in rows("out"))


@pytest.mark.parametrize("a, b, verdict", [
    (100, 200, "worse"), (200, 100, "better"), (100, 103, "worse"), (100, 100, "same"),
    (1000, 1020, "same"), (0, 0, "same"), (0, 5, "worse"), (-10, -20, "better")])
def test_constants(run, a, b, verdict):
    found = only(run({"a": a, "b": b}, metrics={"t": {"better": "lower"}}))
    assert (found["verdict"], found["trials"]) == (verdict, 3)
    assert kinds()["screen"] == (0 if verdict == "worse" else 41)
    assert ["With 44 trials" in note for note in found["notes"]] == [True] * (verdict != "worse")


@pytest.mark.parametrize("value, unit, verdict", [
    ("0.02", "s", "inconclusive"), ("120", "ms", "inconclusive"), ("2", None, "inconclusive"),
    ("123", "ms", "same"), ("2", "B", "same")])
def test_a_constant_from_a_coarse_timer_is_not_same(run, value, unit, verdict):
    metrics = {"t": {"better": "lower"} | ({"unit": unit} if unit else {})}
    result = run({"a": value, "b": value}, metrics=metrics, trials=4)
    assert only(result)["verdict"] == verdict
    assert ("rounding could hide" in notes(result)) == (verdict != "same")


def test_a_count_that_is_always_zero_is_shown_as_zero(run):
    found = only(run({"a": 1, "b": 0}, "echo t=$((T * J * J / 8))", trials=12))
    assert (found["arm_value"], found["statistic"]) == (0, "mean")
    assert found["difference"]["low"] >= -found["baseline_value"]


def test_an_exact_metric_takes_seven_trials(run):
    result = run({"a": 31.4913, "b": 31.532}, metrics={"t": {"exact": True, "better": "lower"}},
                 expect="not worse")
    assert [row["arm"] for row in rows("out")] == list("abababa")
    assert result["claims"][0]["state"] == "holds"


# B counts its own trials in K, so that it can be slow in every so many.
SLOW = ('[ $T = 1000 ] || { echo >> own; K=$(wc -l < own); T=$((K %% %d ? T : %d * T)); }; '
        'echo t=$((T + J))')


def test_a_fast_path_with_a_slow_fallback_does_not_pass(run):
    result = run({"a": 1000, "b": 900}, SLOW % (5, 3), expect="not worse",
                 trials={"max": 30})
    assert kinds()["screen"] > 0 and only(result)["trials"] == 30
    assert only(result)["verdict"] != "better" and result["claims"][0]["state"] != "holds"
    assert only(result)["mean_change"] == pytest.approx(0.26, abs=0.05)
    assert "A typical trial changes by -" in notes(result)


@pytest.mark.parametrize("keys, screens, state", [
    ({"tail": "none"}, False, "holds"),
    ({"tail": "10%", "trials": {"max": 10}}, True, "holds"),
    ({"tail": "10%", "trials": {"min": 10, "time": "1ms"}}, False, "undecided")])
def test_a_tail_that_was_set_must_be_ruled_out(aba, run, keys, screens, state):
    result = run({"a": 1000, "b": 900}, "echo t=$((T + J))", expect="better", **keys)
    assert ("screen" in kinds(), result["claims"][0]["state"]) == (screens, state)
    assert ("cannot rule out" in result["claims"][0]["reason"]) == (state == "undecided")
    assert aba.json("analyze", "out", status=None)["claims"] == result["claims"]


def test_higher_is_better_and_the_stored_run_agrees(aba, run):
    live = run({"a": 1000, "b": 1200, "c": 1000}, "echo t=$((T + 9 * J))",
               metrics={"t": {"better": "higher"}})
    assert [one["verdict"] for one in live["comparisons"]] == ["better", "same"]
    assert aba.json("analyze", "out")["comparisons"] == live["comparisons"]


def test_same_on_a_short_budget_says_what_it_could_miss(run):
    result = run({"a": 1000, "b": 1000}, "echo t=$((T + J))", trials={"max": 10})
    assert only(result)["verdict"] == "same"
    assert "under 26% of the time" in notes(result)


@pytest.mark.parametrize("most", [4, 20])
def test_inconclusive_says_what_would_decide_once_the_noise_is_known(run, most):
    found = only(run({"a": 100, "b": 100}, "echo t=$((T + 5 * J))", trials={"max": most}))
    assert found["verdict"] == "inconclusive" and found["detectable"] > 0.03
    assert (found["trials_needed"] or 0) > most if most > 16 else found["trials_needed"] is None


def test_a_baseline_that_does_not_return_is_void(run):
    found = only(run({"a": 1, "b": 2}, "echo t=$((1000 + J + (P == 2) * 200))", status=3))
    assert (found["verdict"], found["void_cause"]) == ("void", "return")


def test_steady_drift_is_noted_and_not_void(run):
    result = run({"a": 1000, "b": 1500}, "echo t=$((T + 10 * N + J))")
    assert only(result)["verdict"] == "worse" and "drifted" in notes(result)


@pytest.mark.parametrize("control, status, verdict, words", [
    ("$((T + J))", 3, "void", "moved too"), ("$((500 + J))", 0, "better", ""),
    ("0", 0, "better", "unchecked")])
def test_control(run, control, status, verdict, words):
    result = run({"a": 1000, "b": 800}, f"echo t=$((T + J)) c={control}", status=status,
                 metrics={"t": {}, "c": {"role": "control"}})
    assert only(result)["verdict"] == verdict and words in notes(result)


@pytest.mark.parametrize("b, status, verdict", [
    (800, 3, "void"), (960, 0, "better"), (1500, 0, "worse")])
def test_ceiling_never_hides_a_loss(run, b, status, verdict):
    result = run({"a": 1000, "b": b}, "echo t=$((T + J))", status=status,
                 metrics={"t": {"ceiling": "5%"}})
    assert only(result)["verdict"] == verdict


def test_a_wrong_arm_stops_and_the_others_stand(run):
    result = run({"a": 100, "b": 7, "c": 170}, status=1, **{"assert": ["t > 10"]})
    assert [one["verdict"] for one in result["comparisons"]] == ["void", "worse"]
    assert sum(row["arm"] == "b" for row in rows("out")) == 1


@pytest.mark.parametrize("claim, b, status", [
    ("better", 800, 0), ("better", 1000, 1), ("worse", 1200, 0), ("same", 1000, 0),
    ("same", 1200, 1), ("not worse", 1000, 0), ("not worse", 1100, 1), ("not better", 1100, 0),
    ("not better", 900, 1), ("better by 30%", 600, 0), ("better by 30%", 800, 1),
    (">= 1100", 1200, 0), (">= 1300", 1200, 1), ("<= 1300", 1200, 0), ("void", 1200, 1)])
def test_claims(aba, claim, b, status):
    Path("count").write_text("0 0\n")
    path = planted.write({"a": "1000", "b": str(b)}, script=COUNTER + "echo t=$((T + J))",
                         expect=claim, trials={"max": 60})
    aba("check", path, "--seed", 1, status=status)


def test_sampling_goes_on_until_the_claim_is_decided(run):
    found = only(run({"a": 1000, "b": 680}, "echo t=$((T + 3 * J))", expect="better by 30%"))
    assert found["trials"] > 3 and found["high"] < -0.3


@pytest.mark.parametrize("value, words", [
    ("T * (N == 1 ? 3 : 1) + J", "first trial was much"),
    ("T * (N % 40 == 20 ? 3 : 1) + J", "is an outlier"),
    ("T * (2 + N % 2) / 2 + J", "two humps")])
def test_notes_name_the_oddity(run, value, words):
    assert words in notes(run({"a": 1000, "b": 2000}, f"echo t=$(({value}))", warmup=0,
                              trials={"min": 20, "max": 20}))


def test_a_flip_across_cases_is_noted(run):
    cases = [{"name": "up", "S": 1}, {"name": "down", "S": -1}]
    result = run({"a": 0, "b": 230}, "echo t=$((1000 + T * S))", cases=cases, env={"S": "{S}"})
    assert [one["verdict"] for one in result["comparisons"]] == ["worse", "better"]
    assert "flips across the cases" in notes(result)


def two_factors(**second):
    return {"x": {"a": {"env": {"T": "10"}}, "b": {"env": {"T": "15"}}},
            "y": {"p": {"env": {"U": "1"}}, "q": {"env": {"U": "2"}} | second}}


def test_main_effects_and_the_interaction(run):
    result = run({}, "echo t=$((100 * T * U * (T * U == 30 ? 2 : 1) + J))", factors=two_factors())
    assert {effect["name"]: effect["change"] for effect in result["effects"]} == pytest.approx(
        {"x: b vs a": 1.5 * 2 ** .5 - 1, "y: q vs p": 2 * 2 ** .5 - 1, "x x y": 1}, abs=0.02)
    assert {effect["verdict"] for effect in result["effects"]} == {"worse"}


def test_a_void_baseline_takes_only_its_group(run):
    result = run({}, "echo t=$((100 * T + J))", factors=two_factors(require=["t < 0"]), compare="x",
                 status=3)
    assert [one["verdict"] for one in result["comparisons"]] == ["worse", "void"]
    assert sum(row["y"] == "q" for row in rows("out")) == 1


@pytest.mark.parametrize("min_share, status", [("70%", 0), ("90%", 3)])
def test_a_fit_and_a_ratio_across_groups(run, min_share, status):
    result = run({}, "echo t=$((100 * T + 1000 * U * S + J))", factors=two_factors(), compare="x",
                 cases=[{"name": f"s{size}", "S": size} for size in (1, 2, 4)], env={"S": "{S}"},
                 ratios={"load": {"of": "a+q", "to": "a+p"}}, trials={"max": 5}, status=status,
                 fit={"size": "S", "min_share": min_share, "arm": "a+p"})
    line = next(line for line in result["fits"] if line["arm"] == "b+q")
    assert [line[key]["value"] for key in ("fixed", "per_size", "fixed_change")] == pytest.approx(
        [1500, 2000, 0.5], rel=0.02)
    assert line["per_size_change"]["low"] < 0 < line["per_size_change"]["high"]
    ratios = [effect["change"] for effect in result["effects"] if effect["name"] == "load"]
    assert ratios == pytest.approx([0.5, 2 / 3, 0.8], abs=0.01)
    assert all((one["verdict"] == "void") == bool(status) for one in result["comparisons"])


def test_a_time_cannot_drift_down_by_more_than_all_of_it(run):
    result = run({"a": 1, "b": 2}, "echo t=$((T * (2400 - 100 * N)))", trials=5, warmup=0)
    baseline = [float(row["t"]) for row in rows("out") if row["arm"] == "a"]
    drift = float(notes(result).split("drifted ")[1].split("%")[0])
    assert drift == pytest.approx(100 * (baseline[-1] / baseline[0] - 1), abs=3)
