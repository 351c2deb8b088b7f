"""Two revisions count as one program only if all that either used, in any case, is alike."""
import json
from pathlib import Path

import pytest

import planted
from repository import Repository

# It starts no other program, which would be a difference in itself.
PROGRAM = "line=t=100; [ ! -s README ] || read line < $1; echo $line\n"


def identical(aba, old, new, files):
    """Whether aba takes the two commits for one program. Each of `files` is read by one case."""
    repository = Repository("project")
    repository.commit("old", files={"program": PROGRAM, "fixed": "t=100\n"} | old)
    repository.commit("new", files=new)
    Path("project/e.yaml").write_text(json.dumps({
        "command": "sh program {file}", "metrics": {"t": {}}, "trials": 3,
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
