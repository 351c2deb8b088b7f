"""aba check: exit statuses, suites, and what CI services read."""
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

import planted

# Values that swing by half, so that three blocks decide nothing.
NOISY = "echo >>count; echo t=$(( T + $(wc -l <count) * 37 % 50 ))"


@pytest.mark.parametrize("claim, word, status", [
    ("better", "holds", 0), ("not worse", "holds", 0), ("better by 30%", "holds", 0),
    ("<= 60", "holds", 0), ("worse", "broken", 1), ("same", "broken", 1),
    ("better by 70%", "broken", 1), (">= 60", "broken", 1),
])
def test_a_claim_live_and_stored(aba, claim, word, status):
    path = planted.write({"a": 100, "b": 50}, expect=claim)
    live = aba("check", path, "--out", "out", status=status).stdout
    assert word in live.splitlines()[0]
    assert aba("check", "out", status=status).stdout == live


def test_only_a_lack_of_trials_is_forgiven(aba):
    unsure = planted.write({"a": 100, "b": 100}, script=NOISY, expect="same", trials=3)
    assert "undecided" in aba("check", unsure, "--seed", 1, status=3).stdout
    Path("count").unlink()
    aba("check", unsure, "--seed", 1, "--allow-undecided")
    for keys in {"require": "t < 0"}, {"command": "false"}, {"system": {"soc": "rk3588"}}:
        path = planted.write({"a": 1, "b": 1}, expect="same", **keys)
        aba("check", path, "--allow-undecided", status=3)


def test_an_expected_void_holds(aba):
    aba("check", planted.write({"a": 100, "b": 1}, require="t > 50", expect="void"))


def test_a_check_without_claims_is_refused(aba):
    assert "no claim" in aba("check", planted.write({"a": 1, "b": 2}), status=2).stderr


def test_a_suite_goes_on_past_a_failure_and_tells_ci(aba):
    suite = [planted.write({"a": 1, "b": 2}, name="unready", setup="false", expect="worse"),
             planted.write({"a": 1, "b": 2}, name="slower", expect="not worse"),
             planted.write({"a": 2, "b": 1}, name="faster", expect="better")]
    Path("summary.md").write_text("earlier step\n")
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"}
    done = aba("check", *suite, "--out", "out", "--junit", "reports/claims.xml", status=1,
               env=os.environ | github)
    assert "::error" in done.stdout
    assert sorted(os.listdir("out")) == ["faster", "slower"]
    assert planted.record("out/faster")["design"]["suite"] == 3
    cases = list(ElementTree.parse("reports/claims.xml").iter("testcase"))
    failing = [case.find("failure") is not None or case.find("error") is not None for case in cases]
    assert failing == [True, True, False]
    summary = Path("summary.md").read_text()
    assert summary.startswith("earlier step\n") and "broken" in summary


def test_a_table_can_be_held_to_a_claim(aba):
    Path("table.csv").write_text("old,new\n100,150\n101,152\n99,149\n100,151\n")
    aba("check", "table.csv", "--expect", "not worse", "--better", "lower", status=1)
    aba("check", "table.csv", "--expect", "not worse", "--better", "higher")


def test_a_suite_can_be_continued(aba):
    suite = [planted.write({"a": 1, "b": 2}, name=name, expect="worse", vars={"V": 0}, prepare=hook)
             for name, hook in (("one", "true {V}"), ("two", "test -e ready{V}"))]
    aba("check", *suite, "--out", "out", status=3)
    first = Path("out/one/trials.csv").read_text()
    Path("ready0").touch()
    changed = aba("check", *suite, "--out", "out", "--continue", "--set", "V=1", status=2)
    assert "has changed" in changed.stderr
    aba("check", *suite, "--out", "out", "--continue")
    assert Path("out/one/trials.csv").read_text() == first


def test_a_claim_about_other_hardware_costs_no_trials(aba):
    path = planted.write({"a": 1000, "b": 500}, script=NOISY,
                         expect=[{"is": "better by 49%", "soc": "rk3588"}])
    result = aba.json("check", path, "--seed", 1, status=3)
    assert result["claims"][0]["state"] == "undecided"
    assert result["comparisons"][0]["trials"] <= 6


@pytest.mark.parametrize("flag", ["--sliced", "--relink", "-i", "--input=x", "--output=null",
                                  "--show-output", "--metrics=cycles"])
def test_a_flag_for_trials_is_refused_where_none_will_run(aba, flag):
    Path("times.csv").write_text("old_ms,new_ms\n1,1\n1,1\n1,1\n")
    refused = aba("check", "times.csv", "--expect", "not worse", flag, status=2)
    assert "nothing to act on" in refused.stderr
