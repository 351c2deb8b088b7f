"""What is made of stored samples, which are planted here."""
import json
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

CODE = {"main": "same", "parse": "changed", "moved": "same", "xmalloc": "same", "malloc": "same",
        "_int_malloc": "same", "run<script>;": "same"}
LIBRARY = {"malloc", "_int_malloc"}
BASELINE = {"parse main": 200, "moved main": 300, "run<script>; main": 400,
            "_int_malloc malloc main": 100}


@pytest.fixture
def plant(aba):
    """Gives the run `out` a profile, from each side's mean number of samples by stack."""
    aba("compare", "-n", "a", "true", "-n", "b", "sleep 0.02", "--max-trials", 8,
        "--out", "out")

    def plant(changes, waiting=0, seed=1, **more):
        rng = random.Random(seed)
        sides = [BASELINE, {**BASELINE, **changes}]
        names, stacks, trials = list(CODE), list(sides[1]), []
        for number in range(40):
            means = [sides[number % 2].get(stack, 0) for stack in stacks]
            counts = [max(round(rng.gauss(mean, mean ** 0.5)), 0) for mean in means]
            trials.append({"time": sum(counts) + waiting * (number % 2), "busy": sum(counts),
                           "samples": " ".join(f"{i}:{n}" for i, n in enumerate(counts))})
        profile = {"case": "default", "baseline": "a", "arm": "b", "kernel": True, "trials": trials,
                   "functions": [{"name": name, "object": "work", "code": code,
                                  "kind": "library" if name in LIBRARY else "native"}
                                 for name, code in CODE.items()],
                   "stacks": [" ".join(str(names.index(name)) for name in stack.split())
                              for stack in stacks], **more}
        Path("out/profile.json").write_text(json.dumps([profile]))
    return plant


def test_changed_code_comes_first_and_the_rows_add_up(aba, plant):
    plant({"parse main": 250, "moved main": 200}, waiting=30)
    found = aba.json("analyze", "out")
    parse, moved = found["functions"]
    assert [(row["name"], row["object"], row["code_changed"]) for row in (parse, moved)] == [
        ("parse", "work", True), ("moved", "work", False)]
    assert parse["low"] < 0.05 < parse["high"] and moved["low"] < -0.1 < moved["high"]
    sums = found["profiles"][0]
    assert sums["waiting"]["change"] == pytest.approx(0.03, abs=0.001)
    parts = parse, moved, sums["waiting"], sums["everything_else"]
    assert sum(row["change"] for row in parts) == pytest.approx(sums["total"]["change"])
    assert re.search(r"(?ms)^parse .* changed.*^with the same code:\n^moved .*^waiting",
                     aba("analyze", "out").stdout)


def test_an_allocation_is_traced_past_a_wrapper(aba, plant):
    plant({"_int_malloc malloc xmalloc parse main": 20, "malloc xmalloc parse main": 10})
    row, = aba.json("analyze", "out")["functions"]
    assert (row["name"], row["caller"], row["caller_changed"]) == ("malloc", "parse", True)
    assert row["before"] == 0 and row["low"] < 0.03 < row["high"]


def test_noise_is_seldom_a_finding(aba, plant):
    wrong = 0
    for seed in range(30):
        plant({}, seed=seed)
        wrong += bool(aba.json("analyze", "out")["functions"])
    assert wrong <= 2


def test_a_benchmark_has_only_the_stacks_under_it(aba, plant):
    plant({"moved main": 900}, benchmark="parse")
    assert [row["name"] for row in aba.json("analyze", "out")["functions"]] == ["parse"]


def test_a_function_that_only_happens_to_bear_its_name_does_not_narrow_it(aba, plant):
    plant({"parse main": 400, "xmalloc main": 1}, benchmark="xmal")
    found = aba.json("analyze", "out")
    assert found["functions"][0]["name"] == "parse"
    assert found["profiles"][0]["waiting"]["change"] == pytest.approx(0, abs=0.001)


def test_the_flame_graph_colours_only_findings(aba, plant):
    plant({"parse main": 300, "moved main": 200})
    page = aba("analyze", "out", "--format", "html").stdout
    graph = ElementTree.fromstring(re.search(r"(?s)<svg.*</svg>", page)[0])
    fills = {box[0].text.split(": ")[0]: box[1].get("fill") for box in graph}
    assert "<script>" not in page
    assert fills["main"] == fills["malloc"] == fills["run<script>;"]
    assert len({fills["main"], fills["parse"], fills["moved"]}) == 3


def test_folded_stacks(aba, plant):
    assert "run with --profile" in aba("analyze", "out", "--folded", status=2).stderr
    plant({"parse main": 400})
    lines = [line.rsplit(" ", 2) for line in aba("analyze", "out", "--folded").stdout.splitlines()]
    times = {stack: (int(before), int(after)) for stack, before, after in lines}
    assert times["b against a;main;parse"] == pytest.approx((200_000, 400_000), rel=0.05)
    assert "b against a;main;run<script>," in times


@pytest.mark.parametrize("claim, status", [("better", 1), ("worse", 0)])
def test_a_comment_has_the_table_for_a_broken_claim(aba, plant, claim, status):
    plant({"parse main": 400})
    done = aba("check", "out", "--expect", claim, "--format", "markdown", status=status)
    assert ("| parse " in done.stdout) == bool(status)


@pytest.mark.parametrize("damage", [{"stacks": ["99"]}, {"stacks": [""]}, {"trials": []},
                                    {"functions": 1}, {"trials": [{"samples": "x"}] * 8}])
def test_damage_is_refused(aba, plant, damage):
    plant({}, **damage)
    assert "profile.json is damaged" in aba("analyze", "out", status=2).stderr
