"""The GitHub Action's steps, on a pull request that is checked out as GitHub does it."""
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from repository import git
from support import BUILD, ROOT

PROGRAM = r"""
#include <stdio.h>
int main(void)
{
    int time = TIME;
#ifdef UNLUCKY
    time = UNLUCKY;
#endif
    printf("{\"context\": {}, \"benchmarks\": [{\"name\": \"a\", \"real_time\": 1, \"cpu_time\": 1}"
           ", {\"name\": \"%s\", \"real_time\": %d, \"cpu_time\": %d}]}\n", NAME, time, time);
}
"""
# Keeps the comments in a file, and like GitHub gives them in pages.
GH = f"""#!{sys.executable} -S
import json, os, sys
comments, words = json.load(open("../comments")), sys.argv[1:]
assert os.environ["GH_TOKEN"] and words[0] == "api"
if "--method" not in words:
    assert "repos/o/r/issues/7/comments" in words
    print("\\n".join(map(json.dumps, comments if "--paginate" in words else comments[:1])), end="")
    sys.exit()
if os.path.exists("../fork"):
    sys.exit("HTTP 403")
method, place = words[words.index("--method") + 1:][:2]
if method == "POST":
    comments.append({{"id": len(comments), "user": {{"type": "Bot"}}}})
number = -1 if method == "POST" else int(place.split("issues/comments/")[1])
comments[number] |= json.load(sys.stdin)
json.dump(comments, open("../comments", "w"))
"""


class Job:
    """Runs the shell steps of action.yml, with the inputs of the example workflow."""

    def __init__(self, home):
        self.home = home
        (home / "temp/aba/bin").mkdir(parents=True)
        (home / "temp/aba/bin/aba").symlink_to(BUILD / "aba")  # as if from the cache
        (home / "bin").mkdir()
        (home / "bin/gh").write_text(GH)
        (home / "bin/gh").chmod(0o755)
        (home / "bin/python3").symlink_to(sys.executable)
        (home / "comments").write_text(json.dumps([
            {"id": 0, "user": {"type": "Bot"}, "body": "another workflow's"}]))
        git("init", "-q", "-b", "main", "origin")
        (home / "origin/bench.c").write_text(PROGRAM)
        self.commit(100)

    def commit(self, time, name="b", flags=""):
        (self.home / "origin/Makefile").write_text(
            f"bench: bench.c\n\tcc -DNAME='\"{name}\"' -DTIME={time} {flags} -o $@ $<\n")
        git("add", "-A", cwd="origin")
        git("commit", "-qm", "work", "--allow-empty", cwd="origin")

    def open(self, *change, **options):
        """The branch begins at a slow commit, and the base has got faster since."""
        self.commit(1000)
        git("branch", "pull", cwd="origin")
        self.commit(100)
        git("checkout", "-q", "pull", cwd="origin")
        self.commit(*change, **options)
        git("checkout", "-q", "main", cwd="origin")
        git("merge", "-q", "--no-ff", "-X", "theirs", "-m", "merge", "pull", cwd="origin")
        git("clone", "-q", "--depth=1", f"file://{self.home}/origin", "work")

    def run(self, step, labels=(), given=None, **more):
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        example = yaml.safe_load((ROOT / "docs/examples/performance.yml").read_text())
        inputs = {name: each.get("default") for name, each in action["inputs"].items()}
        inputs |= example["jobs"]["not-worse"]["steps"][-1]["with"] | (given or {})
        values = {f"inputs.{name}": value for name, value in inputs.items()} | {
            "steps.compare.outputs.folder": self.outputs().get("folder"), "github.token": "t",
            "toJSON(matrix)": "null"}
        (found,) = [each for each in action["runs"]["steps"] if each.get("run", "").endswith(step)]
        (self.home / "event").write_text(json.dumps(
            {"pull_request": {"number": 7, "labels": [{"name": name} for name in labels]}}))
        env = os.environ | {
            "PATH": f"{self.home}/bin:{os.environ['PATH']}", "RUNNER_TEMP": f"{self.home}/temp",
            "GITHUB_ACTION_PATH": str(ROOT), "GITHUB_ACTIONS": "true", "GITHUB_JOB": "job",
            "GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": f"{self.home}/event",
            "GITHUB_OUTPUT": f"{self.home}/outputs", "GITHUB_REPOSITORY": "o/r",
            "GITHUB_STEP_SUMMARY": f"{self.home}/summary", "RUNNER_ENVIRONMENT": "self-hosted",
            "GITHUB_SHA": git("rev-parse", "HEAD", cwd="origin")}
        for name, text in found.get("env", {}).items():
            env[name] = re.sub(r"\$\{\{ (.*) }}", lambda match: values[match[1]], text)
        return subprocess.run(["bash", "-ec", found["run"]], cwd="work", env=env | more,
                              capture_output=True, text=True)

    def outputs(self):
        path = self.home / "outputs"
        return dict(line.split("=", 1) for line in path.read_text().splitlines()
                    ) if path.exists() else {}

    def comments(self):
        return [each["body"] for each in json.loads((self.home / "comments").read_text())]


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


@pytest.mark.parametrize("change, labels, status, said", [
    ((200,), [], 1, "**broken**"), ((90,), [], 0, "3 hold"), ((100, "c"), [], 3, "undecided"),
    ((100, "c"), ["removes-benchmark"], 0, "hold"), (("?",), [], 3, "could not be compared")])
def test_the_merge_is_held_against_its_first_parent(job, change, labels, status, said):
    job.open(*change)
    done = job.run("compare", labels)
    assert done.returncode == status, done.stderr
    assert ("::error" in done.stdout + done.stderr) == (status != 0)
    assert job.run("comment").returncode == 0
    assert said in job.comments()[1]
    if "could not" not in said:
        assert Path("summary").read_text().count("| a |") == 1


@pytest.mark.parametrize("better, status", [("", 2), ("lower", 1), ("higher", 0)])
def test_a_result_of_unknown_direction_needs_the_better_input(job, better, status):
    job.open(200)
    run = r"sed -n 's/.*TIME=\([0-9]*\).*/zogs=\1/p' Makefile"
    done = job.run("compare", given={"run": run, "build": "", "better": better})
    assert done.returncode == status, done.stdout + done.stderr


def test_a_small_change_that_relinking_undoes_is_no_failure(job):
    job.open(101, flags="$(if $(ABA_RELINK_LOG),,-DUNLUCKY=110)")
    done = job.run("compare")
    assert done.returncode == 0, done.stderr
    assert "moved about" in done.stdout and "::error" not in done.stdout + done.stderr


def test_each_gate_keeps_one_comment_of_its_own(job):
    job.open(100)
    Path("outputs").write_text(f"folder={job.home}\n")
    for name, text in ("one", "first"), ("two", "second"), ("one", "third"):
        Path("report.md").write_text(text)
        job.run("comment", GITHUB_JOB=name)
    assert [body.split("\n")[-1] for body in job.comments()] == [
        "another workflow's", "third", "second"]
    Path("fork").touch()
    done = job.run("comment")
    assert done.returncode == 0 and "summary" in done.stdout and len(job.comments()) == 3


def test_the_cache_has_a_key_and_other_events_are_refused(job):
    job.open(100)
    assert job.run("prepare").returncode == 0
    assert re.fullmatch(r"aba-\w+-[0-9a-f]{64}", job.outputs()["key"])
    refused = job.run("prepare", GITHUB_EVENT_NAME="pull_request_target")
    assert refused.returncode == 1 and "on: pull_request" in refused.stderr
