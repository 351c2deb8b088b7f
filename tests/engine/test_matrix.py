"""Every way of running against every kind of slowdown: none may pass the gate.

To add a way of running, add a row to WAYS. To add a slowdown, add one to KINDS and to slowdown.c.
"""
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from remote.conftest import board, host, new_board  # noqa: F401
from repository import git

SOURCE = Path(__file__).with_name("slowdown.c")
# The work of each side. With the start of the processes, the slow one takes about twice as long.
US = {"fast": 2000, "slow": 6000}
PYTHON = "/usr/bin/python3 -SB -c"

# A shell's line, to run in the folder of one side.
KINDS = {
    "cpu": "{program} cpu",
    "sleep": "{program} sleep",
    "io": "{program} io",
    "thread": "{program} thread",
    "child": "{program} child",
    "unwaited-child": "{program} unwaited",
    "ignored-child": "{program} ignored",
    "library": "{program} library",
    "module": "{driver} \"" + PYTHON + " '{python}'\"",
    "server": "{program} server {socket}",
}

# `keys` go into the experiment, `words` into the kind's line, and `revisions` makes the two sides
# commits instead of folders.
WAYS = {
    "plain": {},
    "sliced": {"keys": {"sliced": True}},
    "suite": {"keys": {"suite": True}, "wrapper": ["fast/slowdown", "suite"]},
    "loop": {"keys": {"loop": True},
             "words": {"program": "./slowdown loop",
                       "python": "import aba, thing\nfor _ in aba.loop(): thing.work(0.05)"}},
    "git": {"revisions": True},
    "relink": {"keys": {"relink": True, "build": "cc -o linked-{arm} ../slowdown.o -pthread -ldl"},
               "words": {"program": "$OLDPWD/linked-{arm}",
                         "driver": "$OLDPWD/linked-{arm} suite"}},
    "bisect": {"revisions": True},
    "remote": {},
}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    """The folders fast and slow, and a repository whose commits are fast, fast again and slow."""
    top = tmp_path_factory.mktemp("sides")
    subprocess.run(["cc", "-c", SOURCE], cwd=top, check=True)
    git("init", "-q", "repo", cwd=top)
    for side, us in US.items():
        folder = top / side
        folder.mkdir()
        (folder / "us").write_text(f"{us}\n")
        (folder / "thing.py").write_text(f"from time import sleep\ndef work(x): sleep({us}e-6 * x)")
        for words in (["../slowdown.o", "-o", "slowdown", "-pthread", "-ldl"],
                      [SOURCE, f"-DLIBRARY_US={us}", "-shared", "-fPIC", "-o", "libwork.so"]):
            subprocess.run(["cc", *words], cwd=folder, check=True)
    for tag, side in ("old", "fast"), ("fast", "fast"), ("slow", "slow"):
        # With its old date kept, git could take a file of the same size for unchanged.
        shutil.copytree(top / side, top / "repo", dirs_exist_ok=True, copy_function=shutil.copy)
        git("add", "-A", cwd=top / "repo")
        git("commit", "-q", "--allow-empty", "-m", tag, cwd=top / "repo")
        git("tag", tag, cwd=top / "repo")
    return top


def experiment(sides, way, kind, side, sockets):
    revisions = way.get("revisions")
    words = {"program": "./slowdown", "driver": "sh -c",
             "python": "import thing; thing.work(8)",
             "socket": "socket" if revisions else sockets + "/{arm}", **way.get("words", {})}
    enter = "" if revisions else f"cd {sides}/{{folder}} && "
    wrapper = [f"{sides}/{way['wrapper'][0]}", *way["wrapper"][1:]] if "wrapper" in way else None
    levels = {arm: {"git": tag} if revisions else {"vars": {"folder": folder, "arm": arm}}
              for arm, tag, folder in (("old", "old", "fast"), ("new", side, side))}
    for level in levels.values() if kind == "server" else []:
        level["setup"] = ["sh", "-c", f"{enter}./slowdown serve {words['socket']}"]
    return {"command": [*(wrapper or ["sh", "-c"]), f"{enter}exec {KINDS[kind].format(**words)}"],
            "factors": {"side": levels}, "trials": {"max": 400}, "precision": "none",
            "margin": "5%" if side == "slow" else "60%", **way.get("keys", {})}


@pytest.fixture
def judge(aba, sides, request):
    """Compares the fast side with another, and gives `holds`, `broken` or what went wrong."""
    def judge(way, kind, side):
        here = Path(tempfile.mkdtemp(dir=sides))
        path = here / "matrix.yaml"
        path.write_text(json.dumps(experiment(sides, WAYS[way], kind, side, sockets)))
        options = {"cwd": sides / "repo" if "revisions" in WAYS[way] else here, "status": None}
        if way == "bisect":
            done = aba("bisect", "old", side, path, "-o", here / "out", "--format", "json",
                       **options)
            named = [step["subject"] for step in json.loads(done.stdout)["steps"]]
            return {(0,): "holds", (0, "slow"): "broken"}.get((done.returncode, *named), done)
        flags = request.getfixturevalue("host") if way == "remote" else []
        done = aba("check", path, "--expect", "not worse", "-o", here / "out", *flags, **options)
        return {0: "holds", 1: "broken"}.get(done.returncode, done.stdout + done.stderr)

    with tempfile.TemporaryDirectory() as sockets:  # a short path, as sockets need
        yield judge


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("way", WAYS)
def test_twice_as_slow_is_broken(judge, way, kind):
    assert judge(way, kind, "slow") == "broken"


@pytest.mark.parametrize("way", WAYS)
def test_an_unchanged_pair_holds(judge, way):
    assert judge(way, "cpu", "fast") == "holds"
