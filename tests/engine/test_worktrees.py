"""Revisions are measured beside the user's tree, which stays as it is."""
import os
import subprocess
from pathlib import Path

import pytest

from repository import GIT, git
from support import rows

# `program` prints the sum of the costs as its time.
MAKEFILE = "program: $(wildcard *.cost)\n\techo echo t=$$(($$(cat *.cost | paste -sd+ -))) > $@\n"
EXPERIMENT = """
command: sh program
build: make
metrics: {t: {unit: ms}}
trials: 3
factors: {code: {old: {git: HEAD}, new: {git: .}}}
"""


@pytest.fixture(autouse=True)
def repository(isolated, monkeypatch, tmp_path):
    Path("e.yaml").write_text(EXPERIMENT)
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    git("init", "-q", "repo")
    monkeypatch.chdir("repo")
    Path("Makefile").write_text(MAKEFILE)
    for name, cost in ("a", 100), ("b", 20):
        Path(f"{name}.cost").write_text(f"{cost}\n")
        git("add", "-A")
        git("commit", "-qm", name)


def state():
    files = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*")
             if path.is_file() and "objects" not in path.parts}
    return files, os.listdir("../tmp")


def times(folder="../out"):
    return {row["arm"]: float(row["t"]) for row in rows(folder)}


def test_the_working_tree_is_measured_as_it_stands_and_left_alone(aba):
    subprocess.run(["make"], check=True, capture_output=True)
    Path("a.cost").write_text("200\n")
    Path("b.cost").unlink()
    Path("new é.cost").write_text("3\n")
    Path("Makefile").write_text(MAKEFILE.replace("$(wildcard *.cost)", "a.cost"))
    Path("staged.cost").write_text("4000\n")
    git("add", "staged.cost")
    before = state()
    aba("run", "../e.yaml", "--out", "../out")
    assert times() == {"old": 120, "new": 4203}
    assert state() == before


@pytest.mark.parametrize("name", ["new", "new é", 'new "\t'])
def test_a_new_file_is_older_than_any_source_that_it_may_be_built_from(aba, name):
    Path(name).write_text("echo t=1\n")
    Path("Makefile").write_text(
        "program: ; echo echo t=$$(find . -name 'new*' ! -newermt 2001-01-01 | wc -l) > $@")
    aba("run", "../e.yaml", "--out", "../out")
    assert times()["new"] == 1


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_measured(aba, mark):
    git("update-index", mark, "a.cost")
    Path("a.cost").write_text("200\n")
    git("update-index", "--skip-worktree", "b.cost")
    Path("b.cost").unlink()  # as in a sparse checkout
    before = state()
    aba("run", "../e.yaml", "--out", "../out")
    assert times() == {"old": 120, "new": 220}
    assert state() == before


def gate_on_script(aba, script, status):
    Path("run").write_text(script + "\n")
    git("add", "-u")
    git("add", "run")
    git("commit", "-qm", "run")
    Path("../gate.yaml").write_text("""
        command: sh run
        metrics: {t: {unit: ms}}
        factors: {code: {old: {git: HEAD}, new: {git: .}}}
        expect: not worse
    """)
    done = aba("check", "../gate.yaml", "--out", "../out", status=status)
    return " ".join((done.stdout + done.stderr).split())


def test_a_new_binary_file_is_measured(aba):
    Path("c.cost").write_bytes(b"\0" * 100)
    gate_on_script(aba, "echo t=$(cat *.cost | wc -c)", 1)
    assert times() == {"old": 7, "new": 107}


def test_a_run_json_of_the_project_hides_no_new_file(aba):
    Path("run.json").write_text("{}\n")
    Path("c.cost").write_text("300\n")
    gate_on_script(aba, "echo t=$(cat *.cost | wc -c)", 1)
    assert times() == {"old": 7, "new": 11}


def test_an_earlier_run_folder_is_no_part_of_the_working_tree(aba):
    Path("Makefile").write_text("program: ; echo echo t=$$(find . -name trials.csv | wc -l) > $@")
    git("commit", "-qam", "count")
    aba("run", "../e.yaml", "--out", "earlier")
    aba("run", "../e.yaml", "--out", "../out")
    assert times() == {"old": 0, "new": 0}


LEFT_OUT = {"large": b"x" * (2**20 + 1), "compiled": b"\x7fELF\0"}


@pytest.mark.parametrize("kind", LEFT_OUT)
@pytest.mark.parametrize("name, script", [
    ("extra", "if [ -e extra ]; then echo t=2; else echo t=1; fi"),
    ("lib/x/extra", "echo t=$((1 + $(ls lib 2>/dev/null | wc -l)))"),
    ("c.cost", "echo t=$(cat *.cost | wc -c)")])
def test_a_new_file_that_was_left_out_and_missed_voids_the_arm(aba, kind, name, script):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(LEFT_OUT[kind])
    assert f"would have used {name}, " in gate_on_script(aba, script, 3)
    git("add", name)
    aba("check", "../gate.yaml", "--out", "../added", status=1)
    assert times("../added")["new"] > times("../added")["old"]


@pytest.mark.parametrize("script", [
    "echo t=$(cat *.cost | wc -c)",
    "[ -e perf.data ]; echo 1 > perf.data; rm perf.data; echo t=1",
    "[ -e ignored.cost ] || echo t=1"])
def test_a_file_that_was_left_out_and_not_missed_does_no_harm(aba, script):
    Path(".git/info/exclude").write_text("ignored.cost\n")
    for name in "perf.data", "ignored.cost":
        Path(name).write_bytes(LEFT_OUT["large"])
    Path("program").write_bytes(LEFT_OUT["compiled"])
    gate_on_script(aba, script, 0)


def test_a_resumed_run_keeps_the_edits_that_it_began_with(aba):
    Path("a.cost").write_text("101\n")
    aba("run", "../e.yaml", "--out", "../out")
    Path("a.cost").write_text("900\n")
    aba("resume", "../out", "--max-trials", "8", "--precision", "0.0001%")
    assert times() == {"old": 120, "new": 121}


@pytest.mark.parametrize("revisions, noted", [(["HEAD~", "HEAD"], True), (["HEAD", "."], False)])
def test_edits_that_are_not_measured_are_noted(aba, revisions, noted):
    Path("a.cost").write_text("200\n")
    done = aba("compare", "--git", *revisions, "--build", "make", "-r", "3", "sh program",
               "--out", "../out", status=None)
    assert ("--git HEAD ." in " ".join(done.stdout.split())) == noted


def test_a_build_inside_a_hook_sees_its_own_worktree(aba):
    hook = Path(".git/hooks/pre-commit")
    hook.write_text(f"#!/bin/sh\n{aba.path} compare --git HEAD~ HEAD -r 3 --out ../out --build "
                    "'git reset -q --hard; make' 'sh program'; test -e ../out/trials.csv\n")
    hook.chmod(0o755)
    Path("a.cost").write_text("7\n")
    git("commit", "-qam", "change")
    assert git("show", "HEAD:a.cost") == "7"


def test_a_makefile_that_reads_pwd_stays_in_its_worktree(aba):
    Path("Makefile").write_text(MAKEFILE.replace("$@", "$(PWD)/program"))
    git("commit", "-qam", "by PWD")
    aba("run", "../e.yaml", "--out", "../out", env=os.environ | {"PWD": os.getcwd()})
    assert not Path("program").exists()


def test_a_read_only_build_folder_is_removed(aba):
    before = state()
    # Root may delete anything, so it gives up that right.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    subprocess.run([*unprivileged, aba.path, "compare", "--git", "HEAD~", "HEAD", "-r", "3",
                    "--out", "../out", "--build", "make; mkdir -p c/d; chmod a-w c",
                    "sh program"], capture_output=True)
    assert rows("../out") and state() == before


def test_a_checkout_that_was_cut_short_is_cleared_by_the_next_run(aba):
    left = Path("../tmp/aba-worktrees-dead00/000").resolve()
    git("worktree", "add", "--detach", "--lock", str(left))
    (left / ".git").unlink()
    aba("run", "../e.yaml", "--out", "../out")
    assert len(git("worktree", "list").splitlines()) == 1 and not os.listdir("../tmp")


def test_a_submodule_that_the_user_does_without_is_not_made_active(aba, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": "protocol.file.allow", "VALUE_0": "always"}.items():
        monkeypatch.setenv("GIT_CONFIG_" + name, value)
    git("init", "-q", "../lib")
    Path("../lib/n").write_text("5\n")
    git("add", "n", cwd="../lib")
    git("commit", "-qm", "n", cwd="../lib")
    git("submodule", "add", str(Path("../lib").resolve()))
    Path("Makefile").write_text(MAKEFILE.replace("cat *.cost", "cat *.cost lib/n"))
    git("commit", "-qam", "with lib")
    subprocess.run([*GIT, "submodule", "deinit", "-f", "lib"], check=True)
    before = state()
    aba("run", "../e.yaml", "--out", "../out")
    assert times() == {"old": 125, "new": 125} and state() == before
