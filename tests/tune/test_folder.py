"""A search's output in every format, its folder, and its resumption."""
import csv
import io
import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from pytest import approx

import planted
from support import ROOT, rows
from tune.tuning import SPEEDS, comparison, reasons, runs, winner, write, write_pair

AWKWARD = ["a b", "it's", "$(touch made)", "two\nlines", "", "<b>|=1", "{x}"]
# The script kills aba, whose process ID is in the file `pid`, and waits to be stopped in turn.
KILL = 'until [ -s pid ]; do sleep 0.01; done; kill -KILL $(cat pid); exec sleep 60'


def killed(aba, *args):
    process = aba.start(*args)
    Path("pid").write_text(str(process.pid))
    process.communicate(timeout=120)
    Path("pid").unlink()
    assert process.returncode == -signal.SIGKILL


def kill_at(count):
    return f'\nif [ $(wc -l < runs.log) = {count} ]; then {KILL}; fi'


def schedule(folder):
    aside = {str(event["block"]) for event in planted.events(folder, "set_aside")}
    return [(row["arm"], row["kind"]) for row in rows(folder)
            if row["kind"] != "warmup" and row["block"] not in aside]


@pytest.mark.parametrize("form", ["text", "json", "csv", "markdown", "mediawiki"])
def test_the_folder_alone_rebuilds_the_report(aba, form):
    path = write_pair('e=100; [ "$TILE" = 512 ] && e=80',
                      space={"vars": {"C": [1, 2]}, "env": {"TILE": [None, 512]}},
                      script='t=1000; [ "$TILE" = 512 ] && t=500; [ $C = 2 ] && ok=0')
    live = aba("tune", path, "--out", "run", "--format", form).stdout
    for made in Path().glob("*.*"):
        made.unlink()
    assert "512" in live
    assert aba("analyze", "run", "--format", form).stdout == live
    assert aba("report", "run", "--format", form).stdout == live
    assert json.loads(Path("run/verdicts.json").read_text()) == aba.json("analyze", "run")


@pytest.mark.parametrize("name", ["page.md", "page.wiki", "page.html"])
def test_a_page_keeps_a_search_up_to_date_beside_experiments(aba, name):
    aba("tune", write(), "--out", "search")
    aba("compare", "true", "true", "--max-trials", 3, "--out", "plain", status=None)
    page = Path(name)
    page.write_text("".join(f"<!-- aba:begin {place} -->\n<!-- aba:end {place} -->\n"
                            for place in ("index", "search")))
    aba("report", "plain", "search", "--update", page, "--check", status=1)
    aba("report", "plain", "search", "--update", page)
    index, search = page.read_text().split("aba:begin search")
    assert "true vs true" in index and "C=2 is best, with t -30.0%" in index
    assert "-30.0%" in search and "confirmed" in search
    aba("report", "search", "plain", "--update", page, "--check")


def test_a_search_joins_a_page_of_experiments_with_its_plot(aba):
    aba("tune", write(), "--out", "search")
    aba("run", planted.write({"a": 100, "b": 50}), "--out", "plain")
    done = aba("report", "search", "plain", "--out", "page/")
    page = Path("page/report.md").read_text()
    assert "C=2 is best" in page and "runner-up" in page and "-50.0%" in page
    assert "no plots" in done.stderr or "C=3" in Path("page/t-candidates.svg").read_text()


def test_csv_has_a_row_for_each_case(aba):
    (row,) = csv.DictReader(io.StringIO(aba("tune", write(), "--format", "csv").stdout))
    assert (row["settings"], float(row["change"]), row["cached"]) == ("C=2", approx(-0.3), "false")


@pytest.mark.parametrize("value", AWKWARD)
def test_exported_values_stay_text(aba, value):
    path = write('t=100; [ "$V" = x ] || t=50', command="sh t.sh",
                 space={"env": {"V": ["x", value], "GONE": [None]}})
    lines = aba("tune", path, "--export").stdout
    shown = subprocess.run(["sh", "-c", f'GONE=1\n{lines}printenv V; echo "${{GONE-unset}}"'],
                           capture_output=True, text=True, check=True).stdout
    assert shown == f"{value}\nunset\n" and not Path("made").exists()


def test_with_several_cases_only_the_best_overall_is_exported(aba):
    path = write("t=100; [ $C = $2 ] && t=$((100 - 10 * C))", command="sh t.sh {C} {N}",
                 cases=[{"N": 2, "name": "a; touch made"}, {"N": 3}])
    lines = aba("tune", path, "--export").stdout.splitlines()
    assert [line for line in lines if not line.startswith("#")] == ["export C=3"]
    assert "# export C=2" in lines
    assert aba("tune", path, "--export", "--case", "a; touch made").stdout == "export C=2\n"


def test_a_search_is_not_judged_as_an_experiment(aba):
    aba("tune", write(), "--out", "run")
    aba("run", planted.write({"a": 100, "b": 50}), "--out", "plain")
    assert "cannot change" in aba("analyze", "run", "--margin", "50%", status=2).stderr
    assert "no claims" in aba("check", "run", status=2).stderr
    done = aba("analyze", "run", "plain", "--format", "json")
    assert "left out" in done.stderr and len(json.loads(done.stdout)["comparisons"]) == 1


@pytest.mark.parametrize("count", [1, 3, 4, 11, 22, 50])
def test_a_killed_search_resumes_on_the_same_schedule(aba, count):
    aba("tune", write(), "--out", "whole", "--seed", 5, "--cache", "other")
    Path("runs.log").unlink()
    path = write(SPEEDS + kill_at(count))
    killed(aba, "tune", path, "--out", "run", "--seed", 5, "--cache", "kept")
    assert len(rows("run")) == count - 1
    assert winner(aba.json("analyze", "run", status=3))["settings"] is None
    found = winner(aba.json("resume", "run"))
    assert (found["settings"], found["change"]) == ({"C": "2"}, approx(-0.3))
    # After the gap, a block cannot share its baseline with the one before.
    assert [trial for trial in schedule("run") if trial[0] != "1"] == [
        trial for trial in schedule("whole") if trial[0] != "1"]
    assert count not in (3, 4) or len(planted.events("run", "set_aside")) == 1
    assert rows("run")[count - 1]["kind"] == "warmup"
    assert winner(aba.json("tune", "t.yaml", "--cache", "kept"))["cached"]


def test_a_finished_search_resumes_to_its_report(aba):
    first = aba.json("tune", write_pair("e=5"), "--out", "run")
    before = runs()
    assert aba.json("resume", "run") == first and runs() == before


def test_a_kill_in_the_end_to_end_run_resumes_there(aba):
    whole = ('e=100; [ "$TILE" = 512 ] && e=80\n'
             f'if [ $(grep -c whole runs.log) = 6 ]; then {KILL}; fi')
    killed(aba, "tune", write_pair(whole), "--out", "run")
    kernel = runs("t")
    assert "not finished" in aba("analyze", "run", status=3).stdout
    assert comparison(aba.json("resume", "run"))["change"] == approx(-0.2)
    assert runs("t") == kernel and len(planted.events("run/confirm", "gap")) == 1


def test_a_candidate_in_flight_at_two_deaths_is_disqualified(aba):
    killed(aba, "tune", write(f"{SPEEDS}if [ $C = 2 ]; then {KILL}; fi"), "--out", "run")
    killed(aba, "resume", "run")
    found = winner(aba.json("resume", "run"))
    assert found["settings"] == {"C": "3"} and "suspected of" in reasons(found)["2"]


def test_a_resume_refuses_another_program(aba):
    killed(aba, "tune", write(SPEEDS + kill_at(9)), "--out", "run")
    write("t=1")
    assert "has changed" in aba("resume", "run", status=2).stderr


def test_a_finished_search_opens_with_the_results_that_it_stored(aba):
    shutil.copytree(ROOT / "tests/stored/format-1-method-2/runs/tuned", "out")
    Path("out/verdicts.json").write_text("{")
    result = aba.json("analyze", "out")
    result["winners"][0]["change"] = -0.123
    Path("out/verdicts.json").write_text(json.dumps(result))
    assert aba.json("analyze", "out") == result and "-12.3%" in aba("analyze", "out").stdout
    Path("out/verdicts.json").write_text(json.dumps(result | {"trials": 3}))
    assert aba.json("analyze", "out")["winners"][0]["change"] != -0.123
