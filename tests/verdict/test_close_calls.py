"""Claims and exit statuses where one end of an interval, or one condition, makes the difference."""
from pathlib import Path

import pytest

import planted
from support import rows

# Each trial knows its number, N. J is a jitter of 0 to 6.
COUNTER = 'read N < count; N=$((N+1)); echo $N > count; J=$((N * N * 37 % 101 % 7)); '


def table(new, swing):
    """Eight times of each arm, which lie `swing` to either side of 1000 and of `new`."""
    lines = [f"{1000 + swing * (-1) ** (i // 2)},{new + swing * (-1) ** i}\n" for i in range(8)]
    Path("times.csv").write_text("old_ms,new_ms\n" + "".join(lines))
    return "times.csv"


def experiment(levels, script="echo t=$T", **keys):
    Path("count").write_text("0\n")
    return planted.write(levels, script=COUNTER + script, **keys)


def states(result):
    return [claim["state"] for claim in result["claims"]]


@pytest.mark.parametrize("claim, new, figure", [
    ("better by 30%", 690, -0.3), ("better by 30%", 710, -0.3),
    ("worse by 30%", 1310, 0.3), ("worse by 30%", 1290, 0.3),
    ("not better", 960, -0.03), ("not better", 980, -0.03),
    ("not worse", 1040, 0.03), ("not worse", 1020, 0.03),
    ("same", 960, -0.03), ("same", 1040, 0.03)])
def test_a_claim_whose_figure_lies_inside_the_interval_is_undecided(aba, claim, new, figure):
    result = aba.json("check", table(new, swing=20), "--expect", claim, status=3)
    comparison, = result["comparisons"]
    assert comparison["low"] < figure < comparison["high"]
    assert states(result) == ["undecided"]


def test_stored_results_share_the_budget_for_a_broken_claim(aba):
    barely_worse = table(1050, swing=17)
    aba("check", barely_worse, "--expect", "not worse", status=1)
    other = experiment({"a": 200, "b": 100}, metrics={"t": {"exact": True, "better": "lower"}})
    assert "2 claims: 1 holds, 1 undecided" in aba(
        "check", barely_worse, other, "--expect", "not worse", status=3).stdout


def test_a_skip_beside_slow_samples_leaves_the_claim_broken(aba):
    for name, time, ending in ("old.txt", 100, ""), ("new.txt", 150, "--- SKIP: BenchmarkPut-8\n"):
        lines = [f"BenchmarkPut-8 \t1000\t{time + i / 10} ns/op\n" for i in range(6)]
        Path(name).write_text("".join(lines) + ending)
    result = aba.json("check", "old.txt", "new.txt", "--expect", "not worse", status=1)
    assert states(result) == ["broken"]


def test_a_broken_claim_outranks_a_report_that_cannot_be_written(aba):
    Path("file").touch()
    flags = "--expect", "not worse", "--junit", "file/claims.xml"
    assert "claims.xml" in aba("check", table(1500, swing=5), *flags, status=1).stderr
    assert "claims.xml" in aba("check", table(500, swing=5), *flags, status=3).stderr


def test_a_void_that_is_expected_of_one_arm_excuses_no_other(aba):
    keys = {"require": "t > 50", "expect": [{"is": "void", "arm": "b"}], "trials": 3}
    aba("check", experiment({"a": 100, "b": 1, "c": 200}, **keys))
    result = aba.json("check", experiment({"a": 100, "b": 1, "c": 1}, **keys), status=3)
    assert states(result) == ["holds"]


@pytest.mark.parametrize("elsewhere", [{"soc": "no-such-chip"}, {"runtime": "1.*"}], ids=str)
def test_allowing_the_undecided_does_not_pass_a_claim_about_another_system(aba, elsewhere):
    path = experiment({"a": 200, "b": 100}, expect=[{"is": "better"} | elsewhere], trials=3)
    assert states(aba.json("check", path, "--allow-undecided", status=3)) == ["undecided"]


@pytest.mark.parametrize("levels, claim", [
    ({"a": 1000, "b": 900}, "not worse"), ({"b": 900}, "<= 1000")])
def test_a_limit_on_trials_does_not_cut_a_claims_screen_short(aba, levels, claim):
    keys = {"expect": claim, "trials": 5, "warmup": 0}
    steady = "[ $T = 1000 ] || echo >> own; echo t=$((T + J))"
    aba("check", experiment(levels, steady, **keys), "--seed", 1, "--out", "run")
    assert [row["arm"] for row in rows("run") if row["kind"] != "warmup"].count("b") == 44
    aba("check", "run")

    Path("own").write_text("")
    seldom_slow = "[ $T = 1000 ] || { echo >> own; T=$(($(wc -l < own) % 10 ? T : 9 * T)); }; "
    path = experiment(levels, seldom_slow + "echo t=$((T + J))", **keys)
    result = aba.json("check", path, "--seed", 1, status=3)
    assert states(result) == ["undecided"]
    assert all(one["detectable"] > 0.5 for one in result["comparisons"])
    Path("own").write_text("")
    aba("check", path, "--seed", 1, "--tail", "none")


@pytest.mark.parametrize("keys, state", [({}, "broken"), ({"trials": 5}, "undecided")])
def test_an_arm_that_turns_slow_in_its_screen_does_not_pass(aba, keys, state):
    tires = "[ $T = 1000 ] || [ $N -lt 30 ] || T=1600; echo t=$((T + J))"
    path = experiment({"a": 1000, "b": 800}, tires, expect="not worse", **keys)
    result = aba.json("check", path, "--seed", 1, status=1 if state == "broken" else 3)
    assert states(result) == [state]
    assert ("ran alone, and then changed by +59." in str(result)) == (state == "undecided")


def test_a_higher_limit_asks_for_no_screen_at_a_look_that_is_past(aba):
    tires = "[ $T = 1000 ] || [ $N -lt 12 ] || T=1600; echo t=$((T + J))"
    path = experiment({"a": 1000, "b": 800}, tires, trials={"max": 4}, precision="none")
    aba("run", path, "--seed", 1, "--out", "run")
    before = rows("run")
    assert "screen" in {row["kind"] for row in before} and before[-1]["kind"] == "measure"
    aba("resume", "run", "--max-trials", 40, timeout=60)
    assert aba.json("analyze", "run")["comparisons"][0]["verdict"] == "worse"
    assert len(rows("run")) > len(before)


def test_arms_on_both_sides_of_effects_do_not_screen_each_other_for_ever(aba):
    """The machine slows all the time, so every screen is slower than the blocks before it."""
    levels = {name: {"env": {name.upper()[0]: value}}
              for name, value in (("a1", 9), ("a2", 6), ("b1", 9), ("b2", 6))}
    path = experiment({}, "echo t=$((A * B * (1000 + 3 * N + J)))", trials={"max": 12},
                      factors={f: {n: levels[n] for n in levels if n[0] == f} for f in "ab"})
    result = aba.json("run", path, "--seed", 1, "--out", "run", timeout=60)
    assert [one["verdict"] for one in result["comparisons"]] == ["better"] * 3
    assert "screen" in {row["kind"] for row in rows("run")} and len(rows("run")) < 200


def test_a_machine_that_turns_slow_in_a_screen_is_told_by_the_baseline(aba):
    drifts = "[ $N -lt 30 ] || T=$((2 * T)); echo t=$((T + J))"
    path = experiment({"a": 1000, "b": 800}, drifts, expect="not worse", trials=5)
    aba("check", path, "--seed", 1, "--out", "run")
    assert [(row["arm"], row["kind"]) for row in rows("run")[-5:]] == [
        ("b", "screen"), *[("a", "screen")] * 4]


def test_slow_trials_in_both_arms_do_not_keep_a_slow_screen_in_doubt(aba):
    spiky = "[ $((N < 30 || N * N % 1009 % 6)) = 1 ] || T=$((9 * T)); echo t=$((T + J))"
    path = experiment({"a": 1000, "b": 1000}, spiky, expect="not worse", margin="30%",
                      trials={"max": 400})
    aba("check", path, "--seed", 6)


def test_the_baseline_follows_a_slow_screen_while_another_arm_goes_on(aba):
    drifts = ("[ $T != 999 ] || T=$((T + 30 * (N % 5 - 2))); "
              "[ $N -lt 50 ] || T=$((2 * T)); echo t=$((T + J))")
    path = experiment({"a": 1000, "b": 800, "c": 999}, drifts, expect="not worse")
    result = aba.json("check", path, "--seed", 1, "--out", "run", status=None)
    assert states(result)[0] == "holds"
    trials = [(row["arm"], row["kind"]) for row in rows("run")]
    first = trials.index(("a", "screen"))
    assert trials[first - 1] == ("b", "screen") and ("c", "measure") in trials[first:]


def test_a_claim_is_undecided_when_time_cuts_its_screen_short(aba):
    path = experiment({"a": 1000, "b": 500}, "echo t=$((T + J))", expect="not worse",
                      trials={"min": 5, "time": "1ms"})
    claim, = aba.json("check", path, "--seed", 1, "--out", "run", status=3)["claims"]
    assert claim["lacks_trials"] and "5 trials cannot rule out" in claim["reason"]
    aba("check", "run", status=3)
    aba("resume", "run", "--time", "1min")


def test_a_claim_that_comes_after_a_short_run_holds_with_what_it_may_miss(aba):
    path = experiment({"a": 1000, "b": 500}, "echo t=$((T + J))", trials=5)
    aba("run", path, "--seed", 1, "--out", "run")
    shown = " ".join(aba("check", "run", "--expect", "not worse").stdout.split())
    assert "With 5 trials, a bad value that comes under 45% of the time" in shown


def test_a_rate_that_collapses_now_and_then_does_not_pass(aba):
    # One trial in five takes three times as long, so the same work takes 1.4 / 1.1 of the time.
    script = ('[ $T = 1000 ] || { echo >> own; T=$(($(wc -l < own) % 5 ? T : T / 3)); }; '
              'echo t=$((T + J))')
    path = experiment({"a": 1000, "b": 1100}, script, metrics={"t": {"better": "higher"}},
                      expect="not worse", trials={"max": 30})
    result = aba.json("check", path, "--seed", 1, status=3)
    assert states(result) == ["undecided"]
    assert result["comparisons"][0]["mean_change"] == pytest.approx(1.1 / 1.4 - 1, abs=0.04)


def test_a_limit_on_a_value_does_not_hold_while_its_mean_is_over(aba):
    path = experiment({"a": 1000}, "echo t=$((T * (N % 10 ? 1 : 5) + J))", expect="<= 1100",
                      trials={"min": 60, "max": 60})
    result = aba.json("check", path, "--seed", 1, status=3)
    value, = result["values"]
    assert value["value"] < 1010 and value["high"] > 1400
