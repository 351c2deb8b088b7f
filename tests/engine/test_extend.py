"""aba resume with --time, --max-trials or --precision."""
import json
import shutil
from pathlib import Path

import pytest

import planted
from support import ROOT, rows

NOISY = ("n=0; [ -e n ] && read n <n; echo $((n + 1)) >n; "
         "echo t=$((T + n * n * 997 % 2003))")


def undecided(aba, **keys):
    """A change of 4% under noise of 5%, after four trials."""
    path = planted.write({"a": 10000, "b": 10440}, script=NOISY, trials={"max": 4},
                         precision="none", **keys)
    done = aba("run", path, "--out", "out", "--seed", 1)
    assert "inconclusive" in done.stdout and "aba resume out --time" in done.stdout
    return rows("out")


def test_more_trials_decide_and_analyze_agrees(aba):
    before = undecided(aba)
    assert aba.json("resume", "out", "--max-trials", 9)["comparisons"][0]["trials"] == 9
    done = aba("resume", "out", "--time", "5min")
    assert "worse" in done.stdout and done.stdout == aba("analyze", "out").stdout
    assert f"extended after trial {len(before)}," in done.stdout
    assert rows("out")[:len(before)] == before
    assert planted.record("out")["design"]["planned_blocks"] == 4
    looks = planted.events("out", "look")
    blocks = [look["blocks"] for look in looks]
    assert blocks == sorted(set(blocks)) and blocks[:3] == [3, 4, 5]
    # The looks that were planned keep their level, and the later ones get less and less.
    assert looks[0]["alpha"] == looks[1]["alpha"] > looks[2]["alpha"] > looks[-1]["alpha"]


def test_a_gate_is_held_to_its_claims_again(aba):
    path = planted.write({"a": 10000, "b": 10880}, script=NOISY, trials={"max": 3}, expect="worse")
    done = aba("check", path, "--out", "out", "--seed", 1, status=3)
    assert "aba resume out --time" in done.stdout
    done = aba("resume", "out", "--max-trials", 200)
    assert "holds" in done.stdout and "aba resume" not in done.stderr
    aba("check", "out")


def test_a_settled_run_goes_on_only_for_precision(aba):
    path = planted.write({"a": 10000, "b": 30000}, script=NOISY, precision="none")
    aba("run", path, "--out", "out", "--seed", 1)
    stored = Path("out/run.json").read_text()
    assert "nothing to add" in aba("resume", "out", "--time", "1min", status=2).stderr
    assert Path("out/run.json").read_text() == stored
    (found,) = aba.json("resume", "out", "--precision", "4%")["comparisons"]
    assert (1 + found["high"]) / (1 + found["change"]) <= 1.04


def test_max_trials_counts_those_that_were_run(aba):
    before = undecided(aba)
    assert "give 5 or more" in aba("resume", "out", "--max-trials", 4, status=2).stderr
    assert rows("out") == before


@pytest.mark.parametrize("name, message", [
    ("format-1/runs/undecided", "method 1"), ("format-1-method-2/runs/tuned", "a search")])
def test_what_cannot_be_extended(aba, name, message):
    shutil.copytree(ROOT / "tests/stored" / name, "out")
    aba("time", "true", "--runs", 3, "--out", "here")
    moved = planted.record("out") | {"machine": planted.record("here")["machine"]}
    Path("out/run.json").write_text(json.dumps(moved))
    assert message in aba("resume", "out", "--time", "1min", status=2).stderr
