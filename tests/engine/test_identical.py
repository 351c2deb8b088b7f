"""Two revisions count as one program only if all that either used, in any case, is alike."""
import csv
import json
from pathlib import Path

import pytest

import planted
from repository import Repository
from support import rows

# It starts no other program, which would be a difference in itself.
PROGRAM = "line=t=100; [ ! -s README ] || read line < $1; echo $line\n"


def identical(aba, old, new, files):
    """Whether aba takes the two commits for one program. Each of `files` is read by one case."""
    repository = Repository("project")
    repository.commit("old", files={"program": PROGRAM, "fixed": "t=100\n"} | old)
    repository.commit("new", files=new)
    Path("project/e.yaml").write_text(json.dumps({
        "command": "sh program {file}", "metrics": {"t": {"better": "lower"}}, "trials": 3,
        "cases": [{"name": file, "file": file} for file in files],
        "factors": {"code": {"old": {"git": "HEAD~1"}, "new": {"git": "HEAD"}}}}))
    aba("run", "e.yaml", "-o", "../out", cwd="project")
    return "identical" in planted.record("out")["observed"]


@pytest.mark.parametrize("files, expected", [
    (["fixed"], True), (["fixed", "cost"], False), (["cost", "fixed"], False)], ids=str)
def test_every_case_must_have_used_the_same_bytes(aba, files, expected):
    old, new = {"README": "a", "cost": "t=100\n"}, {"cost": "t=200\n"}
    assert identical(aba, old, new, files) == expected


# aba passes over the size of a document, so `cost` is the only difference that it can see.
@pytest.mark.parametrize("before, after", [("a", ""), ("", "a")], ids=["old", "new"])
def test_a_changed_file_counts_whichever_revision_read_it(aba, before, after):
    old, new = {"README": before, "cost": "t=50\n"}, {"README": after, "cost": "t=200\n"}
    assert not identical(aba, old, new, ["cost"])


def test_a_baseline_that_seems_not_to_return_casts_no_doubt_on_one_program(aba):
    assert identical(aba, {"README": "a"}, {"README": "b"}, ["fixed"])
    trials = rows("out")
    for before, trial in zip(trials, trials[1:]):
        trial["t"] = 112 if (before["arm"], trial["arm"]) == ("new", "old") else 100
    with open("out/trials.csv", "w", newline="") as file:
        table = csv.DictWriter(file, trials[0], lineterminator="\n")
        table.writeheader()
        table.writerows(trials)
    result = aba.json("check", "out", "--expect", "not worse")
    assert [found["verdict"] for found in result["comparisons"]] == ["same"]
