"""Many runs of one experiment as one table and one plot."""
import csv
import json
import os
import re
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import planted
from repository import Repository

FILE = {"experiment": {"path": "/src/app/perf/weight.yaml"},
        "started": {"command": "run", "directory": "/src/app", "arguments": []}}


def commit(night):
    return f"{night:02x}" * 20


@pytest.fixture
def nights(stored):
    """`baseline` and `change` give each night's truth; `more` gives its other arguments."""
    def write(count=12, baseline=lambda night: 1000, change=lambda night: 0.8,
              more=lambda night: {}, prefix="n"):
        return [stored(f"{prefix}{night}", **FILE | {
            "blocks": 8, "date": f"2026-03-{night + 1:02}T02:00:00Z", "seed": night,
            "tree": {"commit": commit(night)},
            "value": lambda case, arm, night=night: baseline(night) * (change(night) if arm else 1),
        } | more(night)) for night in range(count)]
    return write


def moves(aba, folders):
    (trend,) = aba.json("report", *folders)["trends"]
    return [move for series in trend["series"] for move in series["moves"]]


def words(done):
    return " ".join(done.stdout.split())


def test_a_step_is_marked_with_its_bisect_command(aba, nights):
    folders = nights(30, change=lambda night: 0.8 if night < 17 else 0.9)
    text = aba("report", *reversed(folders), "--format", "text").stdout
    rows = [line.split() for line in text.splitlines() if re.match(r"2026-03-\d\d  ", line)]
    assert [row[:2] for row in rows] == [
        [f"2026-03-{night + 1:02}", commit(night)[:7]] for night in range(30)]
    assert [row[0] for row in rows if "[1]" in row] == ["2026-03-18"]
    assert f"    aba bisect {commit(16)[:10]} {commit(17)[:10]} perf/weight.yaml\n" in text
    assert "sram got worse" in text
    assert len(text.splitlines()) < 50 and max(map(len, text.splitlines())) <= 80
    (move,) = moves(aba, folders)
    assert (move["kind"], move["good_run"], move["bad_run"]) == ("change", 16, 17)
    assert (move["before"], move["after"]) == pytest.approx((-0.2, -0.1), abs=0.005)


@pytest.mark.parametrize("changes, at", [
    ([1, 1, 1.2], [2]), ([1] * 6 + [1.2] + [1] * 5, [6, 7]), ([1] * 6 + [1.02] * 6, []),
    ([1] * 4 + [1.1] * 4 + [0.9] * 4, [4, 8])])
def test_each_move_that_reaches_the_margin_is_found(aba, nights, changes, at):
    folders = nights(len(changes), change=changes.__getitem__)
    assert [move["run"] for move in moves(aba, folders)] == at


@pytest.mark.parametrize("change, kind, said", [
    (lambda night: 0.8, "baseline", "the baseline moved, from 1.00 ms to 1.30 ms"),
    (lambda night: 0.8 if night < 5 else 0.8 / 1.3, "baseline_alone", "the baseline alone moved")])
def test_a_move_of_the_baseline_is_no_finding(aba, nights, change, kind, said):
    folders = nights(baseline=lambda night: 1001 if night < 5 else 1301, change=change)
    assert [(move["kind"], move["finding"], move["run"]) for move in moves(aba, folders)] == [
        (kind, False, 5)]
    text = words(aba("report", *folders))
    assert said in text and "not a finding" in text and "bisect" not in text


@pytest.mark.parametrize("more, said", [
    (lambda night: {"tree": {}}, "These runs recorded no commits"),
    (lambda night: {"tree": {"commit": commit(1)}}, "the cause lies outside the repository"),
    (lambda night: {"tree": {"commit": commit(1), "dirty": True}}, "were not committed"),
    (lambda night: {"tree": {}, "machine": {"hostname": "desk", "kernel": f"6.{night // 2}"}},
     'its kernel was "6.0" and is now "6.1"')])
def test_it_says_what_keeps_it_from_blaming_a_commit(aba, nights, more, said):
    folders = nights(4, change=lambda night: 1 + night // 2, more=more)
    assert said in words(aba("report", *folders, "--format", "text"))
    assert [move["bisect"] for move in moves(aba, folders)] == [None]


def test_the_command_names_the_comparison_that_moved(aba, nights):
    def more(night):
        return {"cases": ["small", "it's <b>"], "factors": {"weight": ["dram", "sram", "l2"]},
                "started": FILE["started"] | {"arguments": ["--set", "N=2"]},
                "value": lambda case, arm: 1500 if (case, arm) == (1, 2) and night > 2 else 1000}
    folders = nights(6, more=more)
    expected = ["aba", "bisect", commit(2)[:10], commit(3)[:10], "perf/weight.yaml", "--arm", "l2",
                "--case", "it's <b>", "--set", "N=2"]
    assert [shlex.split(move["bisect"]) for move in moves(aba, folders)] == [expected]
    text = aba("report", *folders, "--format", "text").stdout
    printed = re.search(r"    aba bisect(.*\\\n)*.*", text)[0]
    assert shlex.split(printed.replace("\\\n", "")) == expected
    assert max(map(len, text.splitlines())) <= 80
    assert "<b>" not in aba("report", *folders, "--format", "mediawiki").stdout


def test_changes_against_different_commits_are_not_compared(aba, nights):
    def more(night):
        return {"factors": {"revision": ["HEAD~1", "HEAD"]}, "name": "compare",
                "design": {"question": None}, "started": {"command": "compare"},
                "experiment": {"revisions": {"HEAD~1": commit(night), "HEAD": commit(night + 1)},
                               "commands": ["./bench -n 3"], "flags": ["--build=make"]}}
    folders = nights(5, change=lambda night: 1.2 if night == 2 else 1, more=more)
    assert [(move["kind"], move["bisect"]) for move in moves(aba, folders)] == [
        ("commits", f"aba bisect {commit(2)[:10]} {commit(3)[:10]} --build=make './bench -n 3'")]


@pytest.mark.parametrize("more, trends", [
    (lambda night: {"host": f"runner{night}"}, 1),
    (lambda night: {"host": f"board{night}", "date": "2026-03-01T02:00:00Z"}, 0),
    (lambda night: {"host": f"board{night % 2}"}, 2),
    (lambda night: {"name": f"other{night}"}, 0),
    (lambda night: {"date": None}, 0),
    (lambda night: {"started": {"command": "run", "arguments": [f"--set=N={night}"]}}, 0)])
def test_only_a_history_is_a_trend(aba, nights, more, trends):
    report = aba.json("report", *nights(6, more=more))
    assert (len(report.get("trends", [])), len(report["comparisons"])) == (trends, 6)


def test_the_runs_of_one_day_name_it_once(aba, nights):
    folders = nights(3, more=lambda night: {"date": f"2026-03-01T0{night}:00:00Z"})
    assert "In 3 runs on 2026-03-01, no change" in words(aba("report", *folders))


def test_a_page_keeps_the_trend_and_programs_keep_every_run(aba, nights):
    folders = nights(6, change=lambda night: 1 + night // 4)
    page = Path("page.md")
    page.write_text("".join(f"<!-- aba:begin {name} -->\n<!-- aba:end {name} -->\n"
                            for name in ("index", "weight", "n0")))
    aba("report", *folders[:5], "--update", page)
    aba("report", *folders[:5], "--update", page, "--check")
    aba("report", *folders, "--update", page, "--check", status=1)
    aba("report", *folders, "--update", page)
    text = page.read_text(encoding="utf-8")
    assert text.count("| 2026-03-") == 6 and text.count("```sh\naba bisect ") == 1
    assert text.count("In 6 runs") == 2 and text.count("(lower is better)\n") == 1
    table = aba("report", *folders, "--format", "csv").stdout.splitlines()
    assert [row["commit"] for row in csv.DictReader(table)] == [*map(commit, range(6))]
    assert aba("report", *folders, "--each-run").stdout.count("## weight on desk") == 6


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_page_shows_the_trends_plot_while_it_is_current(aba, nights, line_end):
    folders = nights(4)
    page = Path("wiki/page.md")
    page.parent.mkdir()
    page.write_text("".join(f"<!-- aba:begin {name} -->\n<!-- aba:end {name} -->\n"
                            for name in ("weight", "n0")), newline=line_end)
    aba("report", *folders[:3], "--update", page)
    aba("report", *folders[:3], "--update", page, "--plots", "wiki/plots")
    assert re.findall(r"!\[.*\]\((.*)\)", page.read_text()) == ["plots/weight-trend.svg"]
    assert Path("wiki/plots/weight-trend.svg").exists()
    aba("report", *folders[:3], "--update", page, "--check")
    aba("report", *folders, "--update", page)
    assert "![" not in page.read_text() and "In 4 runs" in page.read_text()


def test_a_lone_arm_has_values_and_no_findings(aba, nights):
    folders = nights(6, baseline=lambda night: 2000 + 1000 * (night // 3),
                     more=lambda night: {"factors": {"weight": ["dram"]}, "method": 1 + night % 2})
    assert [(move["finding"], move["run"]) for move in moves(aba, folders)] == [(False, 3)]
    text = words(aba("report", *folders, "--format", "text"))
    assert re.search(r"2026-03-04 0303030 \S+ ms, \S+ ms to \S+ ms value \[1\]", text)
    assert "no baseline to tell the code from the machine" in text


def test_a_folder_gets_one_plot(aba, nights):
    pytest.importorskip("matplotlib")
    folders = nights(change=lambda night: 1 + night // 6)
    assert aba("report", *folders, "--out", "site").stderr == ""
    assert sorted(name for name in os.listdir("site") if "report" not in name) == [
        "weight-trend.png", "weight-trend.svg"]
    drawn = "".join(ElementTree.parse("site/weight-trend.svg").getroot().itertext())
    assert all(text in drawn for text in ("2026-03-12", commit(11)[:7], "the change moved here"))


def test_a_run_records_the_commit_of_its_tree(aba):
    def git(*args):
        return subprocess.check_output(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args], text=True)

    def tree(out):
        aba("run", "e.yaml", "--out", out)
        return json.loads(Path(out, "run.json").read_text()).get("tree")

    file = planted.write({"a": 1, "b": 2}, trials=3)
    git("init", "-q")
    assert tree("unborn") is None
    git("add", file)
    git("commit", "-qm", "Add the experiment")
    head = {"commit": git("rev-parse", "HEAD").strip(), "subject": "Add the experiment"}
    assert tree("clean") == head | {"dirty": False}
    planted.write({"a": 1, "b": 3}, trials=3)
    assert tree("changed") == head | {"dirty": True}


def test_the_bisect_command_hides_secrets_in_json_too(aba, nights):
    experiment = FILE["experiment"] | {"set": ["API_TOKEN=hunter2"]}
    folders = nights(6, change=lambda night: 0.8 if night < 3 else 0.9,
                     more=lambda night: {"experiment": experiment})
    (move,) = moves(aba, folders)
    assert "--set API_TOKEN=" in move["bisect"] and "hunter2" not in move["bisect"]


def test_a_suite_is_bisected_as_a_suite(aba, nights):
    def more(night):
        return {"cases": ["parse", "sort", "geomean"], "design": {"benchmarks": {}},
                "value": lambda case, arm: 1500 if case and arm and night > 2 else 1000}
    start = f"aba bisect {commit(2)[:10]} {commit(3)[:10]} perf/weight.yaml --suite"
    assert [move["bisect"] for move in moves(aba, nights(6, more=more))] == [
        f"{start} --case sort", start]


@pytest.mark.parametrize("inside", [True, False])
def test_runs_follow_the_history_of_their_commits(aba, nights, tmp_path, monkeypatch, inside):
    repo = Repository(tmp_path / "project")
    repo.idle(7)
    newest_first = repo.git("rev-list", "HEAD").split()
    started = FILE["started"] | {"directory": "/gone" if inside else str(repo.path)}
    folders = [Path(folder).resolve() for folder in nights(
        8, change=lambda night: 0.95 if night < 4 else 0.8,
        more=lambda night: {"tree": {"commit": newest_first[night]}, "started": started})]
    if inside:
        monkeypatch.chdir(repo.path)
    text = words(aba("report", *folders, "--format", "text"))
    assert "from 2026-03-01 to 2026-03-08, taken in the order of their commits" in text
    assert "sram got worse" in text
    assert f"aba bisect {newest_first[4][:10]} {newest_first[3][:10]} " in text


def test_the_printed_bisect_command_finds_the_commit(aba, tmp_path, monkeypatch):
    repo = Repository(tmp_path / "project")
    monkeypatch.chdir(repo.path)
    repo.commit("culprit", cost=200)
    repo.idle(1)
    experiment = repo.experiment(factors={"side": {"fixed": {"command": "echo t=1000 ok=1"},
                                                   "ours": {}}})
    for back in range(3):
        repo.git("checkout", "-q", f"main~{back}")
        aba("run", experiment, "-o", tmp_path / f"run{back}")
    (move,) = moves(aba, sorted(tmp_path.glob("run?")))
    assert aba.json(*shlex.split(move["bisect"])[1:])["steps"][0]["subject"] == "culprit"
