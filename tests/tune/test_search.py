"""What aba tune picks, drops and merges."""
import json
import random
from pathlib import Path

import pytest
from pytest import approx

import planted
from support import rows
from tune.tuning import SPEEDS, reasons, runs, winner, write

TWO_CASES = {"command": "sh t.sh {C} {S}",
             "cases": [{"name": "a", "S": "a"}, {"name": "b", "S": "b"}]}
# C=2 is best for a and bad for b, C=3 the reverse, and C=4 is fair for both.
CROSSED = "case $2$C in a2|b3) t=50;; a3|b2) t=150;; ?4) t=80;; *) t=100;; esac"


def measured(folder, arm):
    return [row for row in rows(folder) if row["arm"] == arm]


def test_the_best_is_confirmed_and_then_measured_in_sixteen_fresh_blocks(aba):
    found = winner(aba.json("tune", write(), "--out", "run"))
    assert (found["settings"], found["cached"], found["confirmed"]) == ({"C": "2"}, False, True)
    assert found["change"] == approx(-0.3) and found["low"] <= found["change"] <= found["high"]
    assert (found["default_value"], found["value"]) == approx((100, 70))
    shapes = [[arm for arm, kind in block if kind == "measure"]
              for block in planted.blocks(rows("run")).values()]
    screens = [row["arm"] for row in rows("run") if row["kind"] == "screen"]
    assert screens == ["2"] * 41 and not any(shapes[-(41 + 16):-16])
    assert all(shape in (["1", "2", "1"], ["2", "1"]) for shape in shapes[-16:])


def test_the_reported_gain_owes_nothing_to_the_race_or_the_confirmation(aba):
    aba("tune", write(), "--out", "run", "--seed", 1)
    early = len(measured("run", "2")) - 16
    script = f'{SPEEDS}[ $C = 2 ] && echo >> two && [ $(wc -l < two) -gt {early} ] && t=85'
    assert winner(aba.json("tune", write(script), "--seed", 1))["change"] == approx(-0.15)


def test_a_measurement_that_rules_out_the_gain_overturns_it(aba):
    aba("tune", write(), "--out", "run", "--seed", 1)
    early = len(measured("run", "2")) - 16
    script = f'{SPEEDS}[ $C = 2 ] && echo >> two && [ $(wc -l < two) -gt {early} ] && t=100'
    found = winner(aba.json("tune", write(script), "--seed", 1))
    assert (found["settings"], found["change"]) == ({"C": "1"}, 0)


def test_runners_up_and_other_metrics_are_shown_and_cached(aba):
    path = write(SPEEDS + "echo size=$((C * 50))",
                 metrics={"t": {}, "size": {"role": "info"}, "ok": {"role": "info"}})
    text = aba("tune", path).stdout
    assert ["size", "50", "100", "+100%"] in [line.split() for line in text.splitlines()]
    assert "runner-up" in text and "\nok" not in text and "context_switches" not in text
    found = winner(aba.json("tune", path))
    assert found["cached"] and [row["arm"] for row in found["runners_up"]] == ["3", "4"]
    assert found["runners_up"][0]["change"] == approx(-0.1, abs=0.02)
    assert {"metric": "size", "unit": "", "default_value": 50, "value": 100} in found[
        "other_metrics"]


def test_a_gain_that_only_the_race_saw_is_not_reported(aba):
    script = 't=100; [ $C = 3 ] && echo >> lucky && [ $(wc -l < lucky) -le 4 ] && t=50'
    found = winner(aba.json("tune", write(script)))
    assert (found["settings"], found["change"], found["leader"]["arm"]) == ({"C": "1"}, 0, "3")


@pytest.mark.parametrize("script", ["t=100", "t=$((100 + C))", "t=$((1000 - C))", "t=0"])
def test_without_a_gain_of_the_margin_the_default_stays(aba, script):
    found = winner(aba.json("tune", write(script)))
    assert (found["settings"], found["change"], found["confirmed"]) == ({"C": "1"}, 0, False)


def test_higher_can_be_better(aba):
    path = write("t=$((100 + 10 * C))", metrics={"t": {"better": "higher"}, "ok": {"role": "info"}})
    found = winner(aba.json("tune", path))
    assert (found["settings"], found["change"]) == ({"C": "4"}, approx(140 / 110 - 1))


@pytest.mark.parametrize("script, best, value",
                         [("t=$((C % 3 - 5))", "3", -5), ("t=$((4 - C))", "4", 0)])
def test_a_metric_may_be_zero_or_negative(aba, script, best, value):
    found = winner(aba.json("tune", write(script)))
    assert (found["settings"], found["value"]) == ({"C": best}, approx(value))


@pytest.mark.parametrize("values, best", [([1, 2], "2"), ([2, 1], "2")])
def test_the_smallest_spaces(aba, values, best):
    assert winner(aba.json("tune", write(space={"vars": {"C": values}})))["settings"] == {"C": best}


def test_it_finds_one_among_48_under_drift_and_a_cold_first_run(aba):
    chance = random.Random(1)
    times = (round(1000 + n + chance.gauss(0, 10)) for n in range(3000))
    Path("noise").write_text("\n".join(map(str, times)))
    script = ('t=$(sed -n "$(wc -l < runs.log)p" noise); [ $C = 37 ] && t=$((t * 9 / 10))\n'
              "[ -e warm$C ] || t=$((t * 2)); : > warm$C")
    path = write(script, space={"vars": {"C": list(range(48))}})
    found = winner(aba.json("tune", path, "--seed", 1))
    assert (found["settings"], found["change"]) == ({"C": "37"}, approx(-0.1, abs=0.015))


def test_wrong_crashed_and_hung_candidates_are_dropped_with_their_reasons(aba):
    script = ("t=10; case $C in 1) t=100;; 2) ok=0;; 3) kill -SEGV $$;; 4) exec sleep 60;;"
              " 5) exit 7;; 6) t=;; 7) t=0;; 8) t=80;; esac")
    path = write(script, space={"vars": {"C": list(range(1, 9))}}, timeout="2s", require=["t > 0"])
    found = winner(aba.json("tune", path, "--out", "run"))
    assert found["settings"] == {"C": "8"}
    assert [reason.split(":")[0] for reason in reasons(found).values()] == [
        "assert", "signal 11", "timeout", "exit 7", "bad metric t", "require"]
    assert [len(measured("run", arm)) for arm in "234567"] == [1] * 6
    arms = [row["arm"] for row in rows("run")]
    assert arms[arms.index("4") + 1] == "1"


@pytest.mark.parametrize("nth", [2, 6, 15])
def test_one_wrong_result_is_enough_at_any_stage(aba, nth):
    script = f'{SPEEDS}[ $C = 2 ] && echo >> two && [ $(wc -l < two) = {nth} ] && ok=0'
    found = winner(aba.json("tune", write(script), "--out", "run"))
    assert (found["settings"], found["change"]) == ({"C": "3"}, approx(-0.1))
    assert reasons(found) == {"2": "assert: ok == 1, but ok = 0"}
    assert len(measured("run", "2")) == nth


def test_when_every_candidate_fails_the_default_stays(aba):
    found = winner(aba.json("tune", write("t=5; [ $C = 1 ] || exit 1")))
    assert (found["settings"], found["default_value"]) == ({"C": "1"}, approx(5))
    assert len(reasons(found)) == 3


def test_a_hang_that_takes_the_default_with_it_ends_the_search_until_a_resume(aba):
    script = (f'{SPEEDS}[ -e wedged ] && echo no device >&2 && exit 1\n'
              '[ $C = 4 ] && : > wedged && exec sleep 60')
    done = aba("tune", write(script, timeout="2s"), "--out", "run", "--format", "json", status=3)
    assert "no device" in done.stderr
    assert "right after the candidate 4 failed (timeout)" in done.stderr
    assert winner(json.loads(done.stdout))["settings"] is None
    assert [row["arm"] for row in rows("run")[-2:]] == ["4", "1"]
    Path("wedged").unlink()
    found = winner(aba.json("resume", "run"))
    assert (found["settings"], reasons(found)) == ({"C": "2"}, {"4": "timeout"})


@pytest.mark.parametrize("nth", [1, 3, 12])
@pytest.mark.parametrize("fault, status", [("ok=0", 1), ("exit 9", 3), ("t=0", 3)])
def test_a_default_that_fails_is_an_error_and_nothing_is_cached(aba, fault, status, nth):
    script = f'{SPEEDS}[ $C = 1 ] && echo >> one && [ $(wc -l < one) = {nth} ] && {fault}'
    path = write(script, require=["t > 0"])
    done = aba("tune", path, "--cache", "kept", "--export", status=status)
    assert done.stdout == "" and "The default setting failed" in done.stderr
    assert not list(Path("kept").iterdir())


def test_candidates_with_one_effective_setting_are_measured_once(aba):
    path = write('[ $C -gt 2 ] && C=2\n' + SPEEDS + "echo used=$C", effective=["used"],
                 metrics={"t": {}, "ok": {"role": "info"}, "used": {"role": "info"}})
    found = winner(aba.json("tune", path, "--out", "run"))
    assert found["settings"] == {"C": "2"}
    assert {twin["arm"]: twin["same_as"]["arm"] for twin in found["merged"]} == {"3": "2", "4": "2"}
    assert [len(measured("run", arm)) for arm in "34"] == [1, 1]


def test_candidates_with_one_recipe_run_as_one(aba):
    path = write(space={"vars": {"C": [1, 2, "{X}"], "X": [None, "x"]}}, command="sh t.sh {C}",
                 constraints=["X != 'y'"])
    found = winner(aba.json("tune", path, "--out", "run"))
    assert len(found["merged"]) == 3
    assert {row["X"] for row in rows("run")} == {"unset"}


def test_constraints_hold_in_each_case(aba):
    path = write(CROSSED, **TWO_CASES, constraints=["C != 4", "S == 'a' or C != 3"])
    result = aba.json("tune", path, "--out", "run")
    assert [found["settings"]["C"] for found in result["winners"]] == ["2", "1"]
    assert {(row["case"], row["C"]) for row in rows("run")} == {
        ("a", "1"), ("a", "2"), ("a", "3"), ("b", "1"), ("b", "2")}


def test_the_best_overall_need_not_win_any_case(aba):
    result = aba.json("tune", write(CROSSED, **TWO_CASES), "--out", "run")
    assert [found["settings"]["C"] for found in result["winners"]] == ["2", "3"]
    assert result["overall"]["settings"] == {"C": "4"}
    assert result["overall"]["change"] == approx(-0.2)
    assert len(measured("run", "4")) >= 2 * 12


def test_cases_count_by_weight_and_time(aba):
    cases = [{"name": "a", "S": "a", "weight": 3}, {"name": "b", "S": "b"}]
    overall = aba.json("tune", write(CROSSED, command=TWO_CASES["command"], cases=cases))["overall"]
    assert (overall["settings"], overall["change"]) == ({"C": "2"}, approx(-0.25))
    slow_b = CROSSED + '\n[ $2 = b ] && t=$((t * 30))'
    overall = aba.json("tune", write(slow_b, command=TWO_CASES["command"], cases=cases))["overall"]
    assert (overall["settings"], overall["change"]) == ({"C": "3"}, approx(1950 / 3300 - 1))


def test_a_setting_that_is_wrong_in_one_case_cannot_serve_all(aba):
    result = aba.json("tune", write(SPEEDS + '[ $2$C = b2 ] && ok=0', **TWO_CASES))
    assert [found["settings"]["C"] for found in result["winners"]] == ["2", "3"]
    assert result["overall"]["settings"] == {"C": "3"}


def test_a_gain_beyond_the_ceiling_is_void(aba):
    path = write(metrics={"t": {"ceiling": "5%"}, "ok": {"role": "info"}})
    found = winner(aba.json("tune", path, "--cache", "kept", status=3))
    assert (found["settings"], found["verdict"]) == ({"C": "1"}, "void")
    assert not list(Path("kept").iterdir())


def test_a_warm_up_is_one_trial_of_the_default_unless_asked_for(aba):
    aba("tune", write(), "--out", "cold")
    aba("tune", write(), "--out", "warm", "--warmup", 1, "--force")
    for folder, arms in ("cold", {"1"}), ("warm", {"1", "2", "3", "4"}):
        assert {row["arm"] for row in rows(folder) if row["kind"] == "warmup"} == arms


@pytest.mark.parametrize("keys, flags, message", [
    ({"metrics": {"t": {}, "ok": {}}}, [], "one primary metric"),
    ({}, ["--export", "--format", "json"], "give one"),
    ({"confirm": "nothing-of-the-kind"}, [], "confirm: "),
    ({}, ["--cache", "t.yaml"], "--cache"),
    ({}, ["--set", "D=1"], "uses no variable 'D'"),
])
def test_bad_input_is_refused_before_any_trial(aba, keys, flags, message):
    assert message in aba("tune", write(**keys), *flags, status=2).stderr
    assert runs() == 0


def test_an_experiment_is_not_a_tuning_file(aba):
    assert "no `space`" in aba("tune", planted.write({"a": 1, "b": 2}), status=2).stderr
