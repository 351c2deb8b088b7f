"""What earlier releases stored still reads, and resumes, as it did.

SET/runs was written by the release that brought that format or method, and never changes.
SET/expected holds what aba gives for it:

- NAME.figures has every exit status, and all of the JSON and CSV but their sentences. Later
  releases may add fields and columns. A changed verdict or figure needs a new method.
- NAME.resumed is the rest of an unfinished run, which is as fixed as the figures.
- NAME.txt is what people read. After a change of wording, run this file with ABA_ACCEPT=1 and read
  the diff.

ABA_ACCEPT writes the first two only when the build is the release that recorded the set.
"""
import csv
import io
import json
import os
import re
import shutil
from pathlib import Path

import pytest

import planted
from stored.record import SETS, planted_board
from support import rows

HERE = Path(__file__).parent
RUNS = sorted(run.parent for run in HERE.glob("format-*/runs/*/run.json"))
UNFINISHED = [run for run in RUNS if run.name.startswith("unfinished")]
IN_EVERY_FORMAT = {"claims", "factorial", "fit", "ratio", "load", "compare", "tuned", "gap"}
SENTENCES = {"answer", "bisect", "conclusion", "next_step", "notes", "origin", "reading", "reason",
             "title", "trouble", "why"}
each = {"ids": lambda run: f"{run.parts[-3]}/{run.name}"}


@pytest.fixture(autouse=True)
def fixed_surroundings(isolated, monkeypatch):
    monkeypatch.setenv("ABA_SYSFS", str(planted_board("sys")))
    monkeypatch.setenv("ABA_PYTHON", "false")  # plots depend on the version of matplotlib
    shutil.copy(HERE / "trial", ".")


def expected(aba, run, ending, found):
    """The text of the run's expected file, which ABA_ACCEPT first replaces where it may."""
    folder = run.parent.parent
    path = folder / "expected" / (run.name + ending)
    if os.environ.get("ABA_ACCEPT") and (
            ending == ".txt" or SETS[folder.name][0] in aba("--version").stdout.split()):
        path.write_bytes(found.encode())
    return path.read_bytes().decode()


def without_sentences(data):
    if isinstance(data, dict):
        return {key: without_sentences(data[key]) for key in data if key not in SENTENCES}
    return [without_sentences(item) for item in data] if isinstance(data, list) else data


def figures(command, done):
    found = {"exit": done.returncode}
    if command.endswith("json") and done.stdout:
        found["json"] = json.loads(done.stdout)
        if command.startswith("check"):  # the rest is what `aba analyze` gives
            found["json"] = {"claims": found["json"].get("claims")}
    if command.endswith("csv") and "--format" in command:
        header, *lines = csv.reader(io.StringIO(done.stdout))
        found["csv"] = [[name, *([] if name in SENTENCES else cells)]
                        for name, *cells in zip(header, *lines)]
    return without_sentences(found)


def differences(frozen, found, where=""):
    """Where `found` departs from `frozen`. It may have more fields, and more columns at the end."""
    if isinstance(frozen, dict) and isinstance(found, dict):
        for key in frozen:
            yield from differences(frozen[key], found.get(key, "(missing)"), f"{where} {key}")
    elif isinstance(frozen, list) and isinstance(found, list) and (
            len(frozen) == len(found) or where.endswith(" csv") and len(frozen) < len(found)):
        for index, pair in enumerate(zip(frozen, found)):
            yield from differences(*pair, f"{where}[{index}]")
    elif frozen != found:
        yield f"{where}: was {frozen!r}, is {found!r}"


def hold_to(aba, run, pages, data=()):
    """Runs the commands that print for people, and those that print for programs."""
    done = {command: aba(*command.split(), status=None) for command in [*pages, *data]}
    found = {command: figures(command, done[command]) for command in done}
    lines = ",\n".join(f"{json.dumps(command)}: {json.dumps(found[command])}" for command in found)
    frozen = json.loads(expected(aba, run, ".figures", f"{{\n{lines}\n}}\n"))
    assert not list(differences(frozen, found)), "a released figure has changed"

    text = ""
    for command in pages:
        complaints = "" if "html" in command else done[command].stderr
        text += (f"$ aba {command}\n{done[command].stdout}{complaints}"
                 f"[exit {done[command].returncode}]\n\n")
    text += "".join(path.read_text() for path in Path().glob("claims.xml"))
    assert text == expected(aba, run, ".txt", text), "the wording has changed; see ABA_ACCEPT"


def test_only_sentences_and_additions_may_differ():
    frozen = {"json": {"rows": [{"change": 0.5, "verdict": "worse"}]}, "csv": [["low", "1"]]}
    added = {"json": {"rows": [{"change": 0.5, "verdict": "worse", "new": 1}]},
             "csv": [["low", "1"], ["new", "2"]]}
    assert not list(differences(frozen, added))
    changed = {"json": {"rows": [{"change": 0.5000001}]}, "csv": [["new", "2"], ["low", "1"]]}
    assert len(list(differences(frozen, changed))) == 4
    assert len(list(differences(frozen, {"json": {"rows": []}, "csv": []}))) == 2


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("run", RUNS, **each)
def test_it_reads_as_it_did(aba, run):
    name = run.name
    shutil.copytree(run, name)
    before = contents(name)
    data = [f"analyze {name} --format json", f"report {name} --format csv",
            f"check {name} --format json", f"check {name} --expect better --format json"]
    pages = [f"analyze {name}", f"check {name}", f"check {name} --expect better", f"report {name}"]
    if name in IN_EVERY_FORMAT:
        pages += [f"report {name} --format {format}" for format in ("mediawiki", "html")]
    if planted.record(name)["design"]["claims"]:
        pages += [f"check {name} --allow-undecided --format markdown --junit claims.xml"]
    hold_to(aba, run, pages, data)
    assert contents(name) == before


def test_several_read_together_as_they_did(aba):
    runs = HERE / "format-1/runs"
    for name in "holds", "undecided", "tuned":
        shutil.copytree(runs / name, name)
    hold_to(aba, runs / "several", [
        "analyze holds undecided", "check holds undecided", "report holds undecided tuned",
        "analyze holds --baseline b", "analyze holds --margin 60%", "analyze holds/trials.csv"], [
        "analyze holds undecided --format json", "check holds undecided --format json",
        "report holds undecided --format csv", "analyze holds --baseline b --format json",
        "analyze holds --margin 60% --format json", "analyze holds/trials.csv --format json"])


@pytest.mark.parametrize("trend", sorted(HERE.glob("format-*/runs/trend")), **each)
def test_a_trend_reads_as_it_did(aba, trend):
    shutil.copytree(trend, ".", dirs_exist_ok=True)
    report = " ".join(["report", *sorted(path.name for path in trend.iterdir())])
    hold_to(aba, trend, [report, f"{report} --format text"],
            [f"{report} --format json", f"{report} --format csv"])


@pytest.mark.parametrize("run", UNFINISHED, **each)
def test_it_resumes_as_it_did_unless_it_is_of_method_1(aba, run):
    shutil.copytree(run, "out")
    aba("run", planted.write({"a": 1, "b": 2}), "--out", "here")
    moved = planted.record("out") | {"machine": planted.record("here")["machine"]}
    Path("out/run.json").write_text(json.dumps(moved))
    before = rows("out")

    done = aba("resume", "out", "--format", "json", status=None)

    if moved["method"] == 1:
        assert (done.returncode, rows("out")) == (2, before)
        assert "method 1, which runs no more trials" in done.stderr
        return
    after = rows("out")
    assert [{key: row[key] for key in before[0]} for row in after[:len(before)]] == before
    assert (planted.record("out")["state"], planted.record("out")["method"]) == (
        "done", moved["method"])
    lines = [" ".join(row[key] for key in ("trial", "block", "case", "arm", "kind", "status"))
             for row in after[len(before):]]
    if "t" in after[0]:  # planted, so the verdicts repeat too
        lines += [json.dumps(event) for kind in ("look", "set_aside", "death", "refuse")
                  for event in planted.events("out", kind)]
        lines += [json.dumps([found.get(key) for key in ("case", "arm", "verdict", "low", "high")])
                  for kind in ("comparisons", "winners")
                  for found in json.loads(done.stdout).get(kind, [])]
    found = re.sub(r', "reason": "[^"]*"', "", "\n".join([*lines, f"[exit {done.returncode}]\n"]))
    assert found == expected(aba, run, ".resumed", found)


@pytest.mark.parametrize("cache", sorted(HERE.glob("format-*/runs/cache")), **each)
def test_a_cache_still_saves_every_trial(aba, cache):
    shutil.copytree(cache, "winners")
    for path in cache.parent.glob("*.yaml"):
        shutil.copy(path, ".")
    tune = "tune tuned.yaml --cache winners"
    hold_to(aba, cache, [tune, f"{tune} --export"], [f"{tune} --format csv"])
    assert not Path("count").exists()
