"""Where aba report puts its output."""
import csv
import io
import json
import os
import re
from pathlib import Path

import pytest


def test_markdown_is_the_default(aba, stored):
    page = aba("report", stored("run")).stdout
    assert page.startswith("## Does weight matter?\n\n**sram is faster than dram on call_us (")
    assert "desk (Ryzen 7) · governors: performance · backend: host · 9 trials · 2026-03-14" in page


@pytest.mark.parametrize("name, opening", [
    ("a.md", "## "), ("a.WIKI", "== "), ("new/folder/a.csv", "case,metric,"), ("a.json", "{"),
    ("a.txt", "Does"), ("a.html", "<!DOCTYPE html>")])
def test_a_file_gets_the_format_of_its_ending(aba, stored, no_matplotlib, name, opening):
    assert aba("report", stored("run"), "--out", name).stdout == ""
    assert Path(name).read_text(encoding="utf-8").startswith(opening)


def test_the_flag_outranks_the_ending(aba, stored):
    aba("report", stored("run"), "--out", "a.md", "--format", "mediawiki")
    assert '{| class="wikitable"' in Path("a.md").read_text(encoding="utf-8")


def test_a_folder_gets_every_table_even_without_matplotlib(aba, stored, no_matplotlib):
    done = aba("report", stored("run"), "--out", "site")
    assert sorted(os.listdir("site")) == ["report.csv", "report.html", "report.md", "report.wiki"]
    assert "python3-matplotlib" in done.stderr
    assert "<table>" in Path("site/report.html").read_text(encoding="utf-8")
    assert "![" not in Path("site/report.md").read_text(encoding="utf-8")


def test_plots_that_were_asked_for_and_cannot_be_drawn_are_an_error(aba, stored, no_matplotlib):
    done = aba("report", stored("run"), "--plots", "plots", status=3)
    assert "python3-matplotlib" in done.stderr and "| sram |" in done.stdout


def test_aba_python_is_the_only_one_tried(aba, stored, monkeypatch):
    monkeypatch.setenv("ABA_PYTHON", "./absent")
    assert "./absent" in aba("report", stored("run"), "--plots", "plots", status=3).stderr


@pytest.mark.parametrize("flags, words", [
    (["--out", "a.pdf"], "names no format"),
    (["--out", "run/trials.csv"], "would replace the data"),
    (["--out", "pipe.md"], "not a plain file"),
    (["--out", "run/trials.csv/a.md"], "cannot make the folder"),
    (["--check"], "name it with --update"),
    (["--update", "a.md", "--out", "b.md"], "give one"),
    (["--update", "a.md", "--check", "--plots", "p"], "writes nothing"),
    (["--update", "a.md", "--format", "json"], "not json")])
def test_flags_that_cannot_act_are_refused(aba, stored, flags, words):
    before = (stored("run") / "trials.csv").read_bytes()
    os.mkfifo("pipe.md")
    assert words in aba("report", "run", *flags, status=2).stderr
    assert Path("run/trials.csv").read_bytes() == before


def test_an_input_file_is_never_replaced(aba):
    Path("data.csv").write_text("old,new\n1,2\n1.1,2.1\n1.2,2.2\n")
    assert "would replace" in aba("report", "data.csv", "--out", "./data.csv", status=2).stderr
    assert Path("data.csv").read_text().startswith("old,new")


def test_boards_stay_apart(aba, stored):
    folders = [stored("a", host="rock1"), stored("b", host="rock2", value=lambda _, arm: 9 + arm)]
    both = aba.json("report", *folders)
    assert [(row["host"], row["verdict"], row["trials"]) for row in both["comparisons"]] == [
        ("rock1", "better", 3), ("rock2", "worse", 3)]
    assert [each["folder"] for each in both["experiments"]] == ["a", "b"]
    index = aba("report", *folders).stdout.split("\n\n")[1].splitlines()
    assert "faster" in index[2] and "rock1" in index[2]
    assert "slower" in index[3] and "rock2" in index[3]


def test_csv_has_the_numbers_of_json(aba, stored):
    (expected,) = aba.json("report", stored("run"))["comparisons"]
    (row,) = csv.DictReader(io.StringIO(aba("report", "run", "--format", "csv").stdout))
    assert expected["change"] < 0
    for field in "baseline_value", "arm_value", "change", "low", "high", "trials", "spread":
        assert json.loads(row[field]) == expected[field]


@pytest.mark.parametrize("form", ["text", "json", "csv", "markdown", "mediawiki", "html"])
def test_the_measurements_of_others_say_whose_they_are(aba, stored, no_matplotlib, form):
    folder = stored("run", source="the ork authors")
    assert "the ork authors" in aba("report", folder, "--format", form).stdout


def test_a_search_gets_the_tuners_report(aba):
    Path("t.yaml").write_text("command: echo t={X}\nspace: {vars: {X: [3, 1, 2]}}\n"
                              "metrics: {t: {}}\n")
    aba("tune", "t.yaml", "--out", "search")
    aba("report", "search", "--out", "site")
    page = Path("site/report.md").read_text(encoding="utf-8")
    assert re.subn(r"!\[.*\]\(t-candidates.svg\)\n\n", "", page) == (
        aba("analyze", "search", "--format", "markdown").stdout, 1)
    assert "inconclusive" not in aba("report", "search").stdout


def test_a_run_prints_the_same_live_and_from_its_folder(aba):
    live = aba("compare", "true", "true again", "--max-trials", 3, "--out", "run", status=None)
    assert "baseline" in live.stdout
    assert aba("report", "run", "--format", "text").stdout == live.stdout
