"""aba bisect in real repositories."""
import csv
import json
import signal
import subprocess
from pathlib import Path

import pytest

from board import SSHD, Board
from repository import BUILD, Repository
from support import rows, wait_for


def bisect(aba, repo, *flags, status=0, **keys):
    return aba.json("bisect", repo.commits["start"], "HEAD", repo.experiment(**keys), "--out",
                    "../out", *flags, status=status)


def named(repo, result):
    names = {commit: name for name, commit in repo.commits.items()}
    return [names.get(step["commit"]) for step in result["steps"]]


def test_it_descends_into_a_merge_past_a_commit_that_does_not_build(aba, repo):
    repo.idle(2)
    repo.git("checkout", "-qb", "topic")
    repo.idle(1)
    repo.commit("Copy the <table> each time", cost=100)
    repo.idle(2)
    repo.git("checkout", "-q", "main")
    repo.commit("break", files={"broken": ""})
    repo.commit("mend", remove="broken")
    repo.merge("topic", "merge")
    repo.idle(2)
    Path("costs/base").write_text("work in progress")
    before = repo.git("status", "--short"), repo.git("rev-parse", "HEAD")

    result = bisect(aba, repo)
    step, = result["steps"]
    assert step["commit"] == step["first"] == step["last"] == repo.commits[step["subject"]]
    assert step["subject"] == "Copy the <table> each time"
    assert step["merge"] == repo.commits["merge"]
    assert step["low"] <= step["change"] == pytest.approx(0.1) and step["change"] <= step["high"]
    assert [commit["subject"] for commit in result["lines"][0]["commits"] if commit["fault"]] == [
        "break"]
    assert (repo.git("status", "--short"), repo.git("rev-parse", "HEAD")) == before
    assert len(repo.git("worktree", "list").splitlines()) == 1
    built = [commit for commit, _ in repo.builds()]
    assert len(built) == len(set(built))

    # The size is that of a run of the commit against its parent, which can be read alone.
    fresh, = aba.json("analyze", Path("../out", step["folder"]))["comparisons"]
    assert fresh["change"] == step["change"] and step["commit"].startswith(fresh["arm"])
    assert aba.json("analyze", "../out") == result == json.loads(
        Path("../out/verdicts.json").read_text())
    text = aba("analyze", "../out").stdout
    assert step["commit"][:10] in text and "+10.0%" in text and "its build failed: exit 2" in text
    assert max(map(len, text.splitlines())) <= 80
    row, ends = csv.DictReader(aba("analyze", "../out", "--format", "csv").stdout.splitlines())
    assert (row["commit"], ends["kind"]) == (step["commit"], "ends")
    page = aba("report", "../out", "--format", "html").stdout
    assert "Copy the &lt;table&gt; each time" in page and "<table> each" not in page


def test_it_finds_a_loss_and_a_gain_with_few_worktrees(aba, repo):
    repo.idle(5)
    repo.commit("loss", cost=300)
    repo.idle(11)
    repo.commit("gain", cost=-130)
    repo.idle(6)
    result = bisect(aba, repo)
    assert named(repo, result) == ["loss", "gain"]
    assert [step["change"] for step in result["steps"]] == pytest.approx([0.3, -0.1])
    assert [step["direction"] for step in result["steps"]] == ["worse", "better"]
    assert len(repo.builds()) > 6 == max(count for _, count in repo.builds())


def test_ends_that_do_not_differ_name_nothing(aba, repo):
    repo.idle(3)
    result = bisect(aba, repo)
    assert (result["steps"], result["ends"]["verdict"], len(repo.builds())) == ([], "same", 2)


def test_ends_that_cannot_be_told_apart_give_status_3(aba, repo):
    repo.idle(1)
    result = bisect(aba, repo, status=3, trials=3, shell=True,
                    command=f"sh program >> {repo.log}; echo t=$(wc -l < {repo.log}) ok=1")
    assert (result["steps"], result["ends"]["verdict"]) == ([], "inconclusive")
    assert aba.json("resume", "../out", "--max-trials", 5, status=3)["trials"] > result["trials"]


def test_a_creep_is_not_blamed_on_a_commit(aba, repo):
    for number in range(12):
        repo.commit(f"creep {number}", cost=8)
    result = bisect(aba, repo)
    creep, = result["creeps"]
    assert result["steps"] == [] and creep["change"] == pytest.approx(0.096, abs=0.01)


@pytest.mark.parametrize("fault, reason", [
    ("broken", "its build failed"), ("wrong", "assert: ok == 1"), ("crash", "exit 1")])
def test_a_step_among_unusable_commits_is_a_range(aba, repo, fault, reason):
    repo.idle(1)
    repo.commit("first", cost=200, files={fault: ""})
    repo.commit("last", remove=fault)
    result = bisect(aba, repo)
    step, = result["steps"]
    assert (step["commit"], step["first"], step["last"]) == (
        None, repo.commits["first"], repo.commits["last"])
    assert step["confirmed"] and "builds and runs" in step["why"]
    assert reason in aba("analyze", "../out").stdout


def test_commits_that_were_left_out_can_be_tried_again(aba, repo):
    repo.commit("culprit", cost=200, files={"needs": ""})
    repo.commit("last", remove="needs")
    build = f"{BUILD} && {{ test ! -e needs || test -e {repo.path.parent}/library; }}"
    assert named(repo, bisect(aba, repo, "--build", build)) == [None]
    Path("../library").touch()
    assert named(repo, aba.json("resume", "../out", "--retry-suspects")) == ["culprit"]


def test_a_merge_is_named_when_its_branch_alone_is_innocent(aba, repo):
    repo.git("checkout", "-qb", "topic")
    repo.commit("a", files={"clash-a": ""})
    repo.git("checkout", "-q", "main")
    repo.commit("b", files={"clash-b": ""})
    repo.merge("topic", "merge")
    result = bisect(aba, repo)
    assert named(repo, result) == ["merge"] and "it is a merge" in result["steps"][0]["why"]


def test_a_step_that_a_branch_took_from_the_main_line_is_named_once(aba, repo):
    repo.git("checkout", "-qb", "topic")
    repo.commit("theirs", cost=200)
    repo.git("checkout", "-q", "main")
    repo.commit("ours", cost=100)
    repo.git("checkout", "-q", "topic")
    repo.merge("main", "catch up")
    repo.git("checkout", "-q", "main")
    repo.merge("topic", "merge")
    assert named(repo, bisect(aba, repo)) == ["ours", "theirs"]


def test_a_branch_whose_fork_does_not_build_is_still_searched(aba, repo):
    repo.commit("fork", files={"broken": ""})
    repo.git("checkout", "-qb", "topic")
    repo.commit("mend there", remove="broken")
    repo.commit("culprit", cost=200)
    repo.git("checkout", "-q", "main")
    repo.commit("mend here", remove="broken")
    repo.merge("topic", "merge")
    assert named(repo, bisect(aba, repo)) == ["culprit"]


def test_good_may_lie_on_a_merged_branch(aba, repo):
    repo.git("checkout", "-qb", "topic")
    repo.commit("start")
    repo.commit("culprit", cost=200)
    repo.git("checkout", "-q", "main")
    repo.idle(1)
    repo.merge("topic", "merge")
    assert named(repo, bisect(aba, repo)) == ["culprit"]


def test_the_file_gives_the_arm_case_and_metric(aba, repo):
    repo.commit("culprit", cost=200)
    repo.idle(1)
    keys = {"command": "eval {RUN}", "shell": True, "expect": "same",
            "cases": [{"name": "idle", "RUN": "echo t=5 flat=5 ok=1"},
                      {"name": "busy", "RUN": "sh program"}],
            "factors": {"scale": {"once": {}, "twice": {"env": {"SCALE": 2}}}},
            "metrics": {"flat": {}, "t": {}, "ok": {"role": "info"}}}
    result = bisect(aba, repo, **keys)
    assert (result["arm"], result["case"], result["metric"]) == ("twice", "busy", "t")
    assert named(repo, result) == ["culprit"]
    fresh, = aba.json("analyze", Path("../out", result["steps"][0]["folder"]))["comparisons"]
    assert fresh["baseline_value"] == pytest.approx(2000)
    other = aba.json("bisect", "HEAD~2", "HEAD", repo.experiment(**keys), "--arm", "once",
                     "--metric", "flat", "--case", "busy", "--out", "../other")
    assert (other["arm"], other["metric"], other["steps"]) == ("once", "flat", [])


def test_a_suite_is_followed_in_the_benchmark_that_changed(aba, repo):
    def commit(name, parse, render):
        lines = [f"BenchmarkParse-2 1000 {parse} ns/op"] * bool(parse)
        lines.append(f"BenchmarkRender-2 1000 {render} ns/op")
        repo.commit(name, files={"results": "goos: linux\n" + "\n".join(lines) + "\nPASS\n"})

    commit("start", 1000, 1000)
    commit("render", 1000, 1100)
    commit("absent", None, 1100)
    commit("back", 1000, 1100)
    commit("parse", 1500, 1100)
    words = "bisect", "HEAD~4", "HEAD", "cat results", "--suite", "--max-trials", 8
    result = aba.json(*words, "--out", "../out")
    assert "Parse" in result["case"] and named(repo, result) == ["parse"]
    assert any("Render" in note for note in result["notes"])
    render = result["case"].replace("Parse", "Render")
    result = aba.json(*words, "--case", render, "--metric", result["metric"], "--out", "../other")
    assert named(repo, result) == ["render"]


def test_a_command_is_timed_in_each_worktree(aba, repo):
    repo.commit("fast", files={"work": "true\n"})
    repo.commit("slow", files={"work": "sleep 0.1\n"})
    done = aba("bisect", "HEAD~1", "HEAD", "--build", "cp work job", "sh job", "--warmup", "0",
               "--out", "../out", "--precision", "none")
    assert "Which commit changed sh job?" in done.stdout
    assert f"Commit {repo.commits['slow'][:10]} (slow) made wall_s" in done.stdout


def test_sliced_runs_take_turns(aba, repo):
    repo.commit("fast", files={"work": "i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done"})
    repo.commit("slow", files={"work": "i=0; while [ $i -lt 15000 ]; do i=$((i + 1)); done"})
    result = aba.json("bisect", "HEAD~1", "HEAD", "sh work", "--sliced", "--out", "../out",
                      "--precision", "none")
    assert named(repo, result) == ["slow"]
    assert "check" in {row["kind"] for row in rows("../out")} or "unslice" in Path(
        "../out/events.jsonl").read_text()


def test_it_resumes_after_a_kill(aba, repo):
    repo.idle(3)
    repo.commit("culprit", cost=200)
    repo.idle(4)
    hold = repo.path.parent / "hold"
    hold.touch()
    wait = f"test $(wc -l < {repo.log}) -lt 4 || while test -e {hold}; do sleep 0.01; done"
    running = aba.start("bisect", "HEAD~8", "HEAD", repo.experiment(), "--out", "../out",
                        "--build", f"{BUILD}; {wait}")
    wait_for(lambda: repo.log.exists() and len(repo.builds()) == 4)
    assert "another aba" in aba("resume", "../out", status=None).stderr
    running.send_signal(signal.SIGKILL)
    running.wait()
    hold.unlink()
    running.communicate()
    partial = aba.json("analyze", "../out", status=3)
    assert not partial["finished"] and partial["steps"][0]["commit"] is None
    first_probe = Path("../out/001/trials.csv").read_text()
    repo.idle(1)
    result = aba.json("resume", "../out")
    assert named(repo, result) == ["culprit"]
    assert Path("../out/001/trials.csv").read_text() == first_probe
    assert len(repo.git("worktree", "list").splitlines()) == 1
    builds = repo.builds()
    assert aba.json("resume", "../out") == result and repo.builds() == builds


@pytest.mark.parametrize("failing", ["build", "prepare"])
def test_a_full_disk_is_no_commits_fault(aba, repo, failing):
    repo.idle(3)
    repo.commit("culprit", cost=200)
    repo.idle(4)
    full = repo.path.parent / "full"
    full.touch()
    script = repo.path.parent / "write.sh"
    script.write_text(
        f"test $(wc -l <{repo.log}) -lt 3 || test ! -e {full} || cp program /dev/full")
    keys = {"build": f"{BUILD} && sh {script}"} if failing == "build" else {
        "prepare": f"sh {script}"}
    done = aba("bisect", "HEAD~8", "HEAD", repo.experiment(shell=True, **keys), "--out", "../out",
               status=3)
    assert "a disk is full" in done.stderr and "left out" not in done.stdout
    full.unlink()
    result = aba.json("resume", "../out")
    assert named(repo, result) == ["culprit"]
    assert not any(commit["fault"] for commit in result["lines"][0]["commits"])


@pytest.mark.parametrize("small", ["worktrees", "results"])
def test_a_disk_that_really_fills_stops_it(aba, repo, tmp_path, small):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    repo.idle(3)
    repo.commit("culprit", cost=200)
    repo.idle(4)
    disk = tmp_path / "disk"
    disk.mkdir()
    # Neither build says a word of why it fails, or why aba will.
    build, place = {
        "worktrees": ("{ head -c 4000000 /dev/zero >big 2>&- || { rm big; false; }; }", "TMPDIR"),
        "results": (f"{{ test $(wc -l <{repo.log}) != 3 || cat /dev/zero >{disk}/big 2>&- || :; }}",
                    "OUT")}[small]
    script = f"""
        mount -t tmpfs -o size=10m none {disk} && export OUT={tmp_path} {place}={disk}
        "$@" --out $OUT/out >&2; echo $?
        mount -o remount,size=100m {disk} && "$1" resume $OUT/out --format json"""
    words = [aba.path, "bisect", "HEAD~8", "HEAD", repo.experiment(), "--build",
             f"{BUILD} && {build}"]
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script, "sh", *words],
                          capture_output=True, text=True)
    status, result = done.stdout.split("\n", 1)
    assert status == "3" and "leaving out" not in done.stderr, done.stderr
    assert named(repo, json.loads(result)) == ["culprit"]


def test_a_finished_search_opens_with_the_results_that_it_stored(aba, repo):
    repo.commit("culprit", cost=200)
    repo.idle(1)
    result = bisect(aba, repo)
    path = Path("../out/verdicts.json")
    path.write_text(json.dumps(result | {"unseen": 0.5}))
    assert aba.json("analyze", "../out") == result | {"unseen": 0.5}
    path.write_text("{")
    assert aba.json("analyze", "../out") == result


def test_time_stops_it_and_resume_goes_on(aba, repo):
    repo.idle(1)
    repo.commit("culprit", cost=200)
    result = bisect(aba, repo, "--time", "0.001s", status=3)
    assert not result["finished"] and len(repo.builds()) == 2
    assert named(repo, aba.json("resume", "../out", "--time", "5min")) == ["culprit"]


@pytest.mark.skipif(not SSHD, reason="needs sshd")
def test_on_a_host_it_uses_the_repository_there(aba, tmp_path):
    board = Board(tmp_path, "rock1", tmp_path / "ssh_config")
    try:
        repo = Repository(board.home / "project")
        repo.commit("culprit", cost=200)
        repo.idle(1)
        result = aba.json("bisect", "HEAD~2", "HEAD", repo.experiment(), "--host", "rock1",
                          "--ssh-config", board.config, "--out", "out",
                          "--remote-aba", f"cd project && {aba.path}")
    finally:
        board.cut_power()
    assert named(repo, result) == ["culprit"]
    assert aba.json("analyze", "out")["steps"] == result["steps"]


def test_bad_input_is_refused_before_any_build(aba, repo):
    repo.idle(2)
    repo.git("checkout", "-qb", "topic", "HEAD~1")
    repo.idle(1)
    file = repo.experiment()
    for words, message in [
            (["main", "main~2", "true"], "give the older commit first"),
            (["main", "main", "true"], "are one commit"),
            (["topic", "main", "true"], "is not an ancestor"),
            (["nothing", "main", "true"], "'nothing' is not a revision"),
            (["main~2", "main"], "needs GOOD BAD"),
            (["main~2", "main", "true", "--arm", "x"], "are for an experiment file"),
            (["main~2", "main", "true", "--case", "x"], "unknown case 'x'"),
            (["main~2", "main", file, "--arm", "nwe"], "did you mean 'new'"),
            (["main~2", "main", file, "--metric", "tt"], "there is no metric 'tt'"),
            (["main~2", "main", file, "--setup", "true"], "go with a command")]:
        assert message in aba("bisect", *words, status=2).stderr
    assert not repo.log.exists() and not Path("aba-runs").exists()


def test_an_end_that_does_not_build_is_an_error(aba, repo):
    repo.commit("break", files={"broken": ""})
    assert "syntax error" in aba("bisect", "HEAD~1", "HEAD", repo.experiment(), status=3).stderr


def test_a_damaged_record_is_refused(aba, repo):
    repo.commit("culprit", cost=200)
    bisect(aba, repo)
    path = Path("../out/bisect.json")
    whole = path.read_text()
    for key, value in ("new", 7), ("line", 1), ("folder", "../x"), ("purpose", "ends"):
        record = json.loads(whole)
        record["runs"][-1][key] = value
        path.write_text(json.dumps(record))
        assert "bisect.json is damaged" in aba("analyze", "../out", status=2).stderr
