"""aba time, and files with a single arm."""
import csv
import json
import math
import statistics
from pathlib import Path

import pytest

from support import rows

COUNTED = "n=0; [ -e n ] && read n <n; echo $((n + 1)) >n; echo rate=$((2000 + n * n * 997 % 203))"


def lone(**keys):
    Path("lone.yaml").write_text(json.dumps({
        "command": COUNTED, "shell": True, "metrics": {"rate": {"better": "higher"}}} | keys))
    return "lone.yaml"


def measured(metric):
    return [float(row[metric]) for row in rows("out") if row["kind"] == "measure"]


def test_one_command_gets_a_value_an_interval_and_its_usage(aba):
    done = aba("time", "sleep 0.01", "--runs", 5, "--out", "out")
    assert done.stdout == aba("analyze", "out").stdout
    for words in "wandered over", "range", "user time", "largest process", "wall_s is", "next run":
        assert words in done.stdout
    (value,) = aba.json("analyze", "out")["values"]
    assert value["trials"] == len(measured("wall_s")) == 5
    assert math.isclose(value["value"], statistics.median(measured("wall_s")))
    assert value["low"] < value["value"] < value["high"]
    (row,) = csv.DictReader(aba("analyze", "out", "--format", "csv").stdout.splitlines())
    assert [float(row[key]) for key in ("arm_low", "arm_value", "arm_high")] == [
        value["low"], value["value"], value["high"]]
    assert "wall_s is" in aba("report", "out", "--format", "html").stdout


def test_it_goes_on_to_the_precision(aba):
    (value,) = aba.json("run", lone(precision="1%"), "--out", "out")["values"]
    assert value["trials"] > 10 and value["high"] / value["value"] <= 1.01
    assert value["low"] < 2101 < value["high"]


def test_a_precision_that_is_not_reached_is_told(aba):
    (value,) = aba.json("run", lone(precision="0.1%", trials=4))["values"]
    assert "before it reached a precision of 0.1%" in value["notes"][0]


@pytest.mark.parametrize("claim, status", [(">= 1000", 0), (">= 3000", 1), ("<= 3000", 0)])
def test_a_claim_on_the_value(aba, claim, status):
    aba("check", lone(expect=claim, trials={"max": 60}), status=status)


def test_a_wrong_result_voids_the_value(aba):
    result = aba.json("run", lone(**{"assert": "rate < 5"}), status=1)
    assert [(value["value"], value["void_cause"]) for value in result["values"]] == [
        (None, "assert")]


def test_a_scan_gives_cases_and_words_after_dashes_are_one_command(aba):
    result = json.loads(aba("time", "-P", "n", 1, 2, "-r", 3, "--format", "json", "--",
                            "touch", "-a", "a b{n}").stdout)
    assert Path("a b2").exists()
    assert [value["case"] for value in result["values"]] == ["n=1", "n=2"]


@pytest.mark.parametrize("words, message", [
    (["time", "sleep", "1"], "put it in quotes"),
    (["time", "true", "--expect", "better"], "only one arm"),
    (["compare", "true"], "aba time"),
])
def test_bad_usage(aba, words, message):
    assert message in aba(*words, status=2).stderr


def test_a_claim_on_a_comparison_needs_a_second_arm(aba):
    assert "only one arm" in aba("plan", lone(expect="not worse"), status=2).stderr
