"""Run folders, whole and damaged, and their trials.csv on its own."""
import csv
import io
import json
import random
import subprocess
from pathlib import Path

import pytest

import planted
from readers.reading import figures, medians, notes, write
from support import rows

# Prints a value that depends on the arm, with noise that a counter file makes repeatable.
WORKER = """n=$(($(cat count 2>/dev/null || echo 0) + 1)); echo $n > count
echo "ms=$(($1 + $2 + n * n * 7919 % 41)).5"
"""

TWO_ARMS = {"factors": {"code": {"old": {"vars": {"A": 1000}}, "new": {"vars": {"A": 1100}}}}}
DESIGNS = {
    "two arms": TWO_ARMS,
    "cases and three arms": {
        "cases": [{"name": "small", "B": 0}, {"name": "large", "B": 5000}],
        "factors": {"cores": {name: {"vars": {"A": a}}
                              for name, a in (("4", 1000), ("2", 1200), ("1", 1500))}}},
    "compare within a factor": {
        "compare": "code",
        "factors": {"load": {"idle": {"vars": {"B": 0}}, "busy": {"vars": {"B": 700}}},
                    **TWO_ARMS["factors"]}},
}


def run(aba, design=TWO_ARMS):
    write("worker", WORKER)
    write("e.yaml", json.dumps({"command": "sh worker {A} {B}", "vars": {"A": 0, "B": 0},
                                "metrics": {"ms": {"unit": "ms"}}, **design}, ensure_ascii=False))
    return aba.json("run", "e.yaml", "--out", "run", "--seed", 1)


def edit_run(**changes):
    write("run/run.json", json.dumps({**json.loads(Path("run/run.json").read_text()), **changes}))


def through_a_spreadsheet(path, seed):
    """Sorted some other way, with other column order, semicolons, decimal commas and a BOM."""
    header, *body = csv.reader(io.StringIO(Path("run/trials.csv").read_text()))
    random.Random(seed).shuffle(body)
    out = io.StringIO()
    csv.writer(out, delimiter=";").writerows(
        [cell.replace(".", ",") for cell in reversed(row)] for row in [header, *body])
    return write(path, out.getvalue(), "utf-8-sig")


def counted(result):
    return sum(count for count, _ in medians(result).values())


@pytest.mark.parametrize("design", DESIGNS)
def test_the_folder_and_its_table_give_the_numbers_of_the_run(aba, design):
    expected = figures(run(aba, DESIGNS[design]))
    assert expected
    bare = write("bare/trials.csv", Path("run/trials.csv").read_bytes())
    for path in "run", "run/trials.csv", bare, "bare", through_a_spreadsheet("sheet.csv", 1):
        assert figures(aba.json("analyze", path)) == expected, path
    through_a_spreadsheet("run/trials.csv", 2)
    assert figures(aba.json("analyze", "run")) == expected


@pytest.mark.parametrize("delimiter, mark", [(",", ","), (";", "."), ("\t", ","), (";", " ")])
def test_thousands_that_a_spreadsheet_grouped_read_the_same_in_the_folder_and_alone(
        aba, delimiter, mark):
    run(aba, {"factors": {"code": {"old": {"vars": {"A": 900}}, "new": {"vars": {"A": 1240}}}}})
    table = [{**row, "ms": int(float(row["ms"]))} for row in rows("run")]

    def save(delimiter, mark):
        with open("run/trials.csv", "w", newline="") as out:
            writer = csv.DictWriter(out, list(table[0]), delimiter=delimiter)
            writer.writeheader()
            for row in table:
                cells = {key: str(cell).replace(".", "," if delimiter == ";" else ".")
                         for key, cell in row.items()}
                writer.writerow({**cells, "ms": f"{row['ms']:,}".replace(",", mark)})

    save(",", "")
    expected = aba.json("analyze", "run")
    assert 0.3 < expected["comparisons"][0]["change"] < 0.45
    save(delimiter, mark)
    for path in "run", write("bare.csv", Path("run/trials.csv").read_bytes()):
        assert figures(aba.json("analyze", path)) == figures(expected)


def test_a_run_s_table_under_a_title_and_sorted_gives_its_numbers(aba):
    expected = figures(run(aba))
    header, *body = Path("run/trials.csv").read_text().splitlines()
    text = "\n".join(["Monday", header, *reversed(body), ""]).replace(",", " | ")
    assert figures(aba.json("analyze", write("t", text))) == expected


def test_slips_of_the_hand_leave_a_bare_run_as_it_was(aba):
    expected = figures(run(aba, DESIGNS["compare within a factor"]))
    for column in "case", "arm", "code":
        table = rows("run")
        table[0][column] = table[0][column].upper()
        table[-1][column] += "."
        lines = [",".join(table[0]).replace("max_rss_kb", "Max RSS KB"),
                 *(",".join(row.values()) for row in table)]
        assert figures(aba.json("analyze", write("t", "\n".join(lines) + "\n"))) == expected, column


def test_factors_and_metrics_of_a_bare_run_can_have_any_name(aba):
    text = "trial,block,case,arm,kind,status,start_s,unit,round,runs,mean,wall_s\n"
    for trial, arm in enumerate(["cpu+1", "npu+2", "cpu+1"] * 3):
        cells = [trial + 1, trial // 3 + 1, "c", arm, "measure", "ok", trial, *arm.split("+")]
        text += ",".join(map(str, [*cells, 5, 6, 7])) + "\n"
    assert list(figures(aba.json("analyze", write("t", text)))) == [
        ("c", metric, "cpu+1", "npu+2") for metric in ("runs", "mean")]


@pytest.mark.parametrize("seed", range(4))
def test_any_name_survives_the_round_trip(aba, seed):
    rng = random.Random(seed)
    pieces = [",", '"', ";", "|", " ", "=", "#", "µ", "名", "'", "1", "mean", "\\", "x"]
    old, new, case = (f"{''.join(rng.choices(pieces, k=5))}{tail}" for tail in "abc")
    design = {"cases": [{"name": case}],
              "factors": {"code": {old: {"vars": {"A": 1000}}, new: {"vars": {"A": 1500}}}}}
    expected = figures(run(aba, design))
    assert list(expected) == [(case, "ms", old, new)]
    assert figures(aba.json("analyze", "run")) == expected
    bare = write("bare.csv", Path("run/trials.csv").read_bytes())
    assert figures(aba.json("analyze", bare)) == expected


def test_a_last_row_cut_anywhere_is_left_out(aba):
    run(aba)
    edit_run(state="running")
    whole = Path("run/trials.csv").read_bytes()
    start = whole.rindex(b"\n", 0, -1) + 1
    write("run/trials.csv", whole[:start])
    expected = aba.json("analyze", "run")
    assert "aba resume run" in notes(expected) and "cut short" not in notes(expected)
    for end in range(start + 1, len(whole)):
        write("run/trials.csv", whole[:end] + b"\0" * 100000 * (end % 5 == 0))
        result = aba.json("analyze", "run")
        assert result["summaries"] == expected["summaries"]
        assert "cut short" in notes(result)


def test_a_finished_run_needs_no_last_line_end_but_a_whole_row(aba):
    expected = run(aba)
    whole = Path("run/trials.csv").read_bytes()
    write("run/trials.csv", whole[:-1])
    assert figures(aba.json("analyze", "run")) == figures(expected)
    for ending in b"", b"\n":
        write("run/trials.csv", whole.rsplit(b",", 2)[0] + ending)
        result = aba.json("analyze", "run")
        assert counted(result) < counted(expected) and "cut short" in notes(result)


@pytest.mark.parametrize("length", [None, 0, 9, "header"])
def test_a_run_that_died_before_its_first_trial(aba, length):
    run(aba)
    edit_run(state="running")
    text = Path("run/trials.csv").read_text()
    Path("run/events.jsonl").unlink()
    Path("run/trials.csv").unlink()
    if length is not None:
        write("run/trials.csv", text[:text.index("\n") + 1 if length == "header" else length])
    result = aba.json("analyze", "run")
    assert not result["summaries"]
    assert [c["verdict"] for c in result["comparisons"]] == ["inconclusive"]


def test_events_set_blocks_aside_and_refuse_arms(aba):
    before = counted(run(aba))
    aside = '{"event": "machine", "block": 2}\n{"event": "set_aside", "block": 1, "reason": "x"}\n'
    write("run/events.jsonl", aside + '{"event": "set_aside", "block": 2')
    result = aba.json("analyze", "run")
    assert 3 <= before - counted(result) <= 5 and "events.jsonl was cut short" in notes(result)
    write("run/events.jsonl", '{"event": "refuse", "arm": "new", "reason": "a wedge"}\n\0\0\0')
    assert aba.json("analyze", "run", status=3)["comparisons"][0]["verdict"] == "void"
    write("run/events.jsonl", '{"event": "set_aside", \n' + aside)
    assert "events.jsonl:1: not valid JSON" in aba("analyze", "run", status=2).stderr


@pytest.mark.parametrize("old, new, message", [
    ("\n3,", "\n2,", "trial 2 comes twice"),
    (",new,", ",newer,", "has no arm 'newer'"),
    (",measure,", ",measured,", "not a kind"),
    (".5,", ".5x,", "in column 'ms' is not a number"),
    ("\n3,", "\n", "trials.csv:4: this row has"),
    (",ms,", ",us,", "no column 'ms'"),
    ("\n3,", "\n\0\0\0", "NUL bytes"),
])
def test_damage_before_the_end_is_an_error(aba, old, new, message):
    run(aba)
    write("run/trials.csv", Path("run/trials.csv").read_text().replace(old, new, 1))
    assert message in aba("analyze", "run", status=2).stderr


@pytest.mark.parametrize("key", ["format", "method"])
def test_a_later_version_is_refused(aba, key):
    run(aba)
    edit_run(**{key: 9})
    assert f"its {key} is version 9" in aba("analyze", "run", status=2).stderr


def test_flags_on_a_run(aba):
    [original] = run(aba)["comparisons"]
    result = aba.json("analyze", "run", "--baseline", "new")
    [swapped] = result["comparisons"]
    assert (swapped["baseline"], swapped["arm"]) == ("new", "old")
    assert (1 + swapped["change"]) * (1 + original["change"]) == pytest.approx(1, abs=0.01)
    assert "only paired" in notes(result)
    assert aba.json("analyze", "run", "--better", "higher")["comparisons"][0]["verdict"] == "better"
    assert [c["metric"] for c in aba.json("analyze", "run", "--metric", "wall_s", status=None)[
        "comparisons"]] == ["wall_s"]


def test_the_baseline_can_be_a_level_of_the_compared_factor(aba):
    run(aba, DESIGNS["compare within a factor"])
    assert {key[2:] for key in figures(aba.json("analyze", "run", "--baseline", "new"))} == {
        ("idle+new", "idle+old"), ("busy+new", "busy+old")}


def test_runs_are_never_pooled(aba):
    run(aba)
    count = sum(row["arm"] == "new" and row["kind"] == "measure" for row in rows("run"))
    bare = write("bare.csv", Path("run/trials.csv").read_bytes())
    assert [c["trials"] for c in aba.json("analyze", "run", bare)["comparisons"]] == [count] * 2


def test_a_folder_that_is_no_run(aba):
    assert "not a run folder" in aba("analyze", ".", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_refused_with_a_command_that_converts_them(aba, encoding):
    Path("my times.csv").write_text("old,café\n1,2\n1.1,2.1\n1.2,2.2\n", encoding=encoding)
    message = aba("analyze", "my times.csv", status=2).stderr
    subprocess.run(message[message.index("iconv -f"):], shell=True, check=True)
    assert aba.json("analyze", "converted")["comparisons"][0]["arm"] == "café"


def test_a_folder_with_raw_bytes_opens(aba):
    aba("run", planted.write({"a": 1, "b": 2}), "--out", "out")
    before = aba.json("analyze", "out")["comparisons"][0]["change"]
    with open("out/trials.csv", "ab") as table:
        table.write(b"99,9,default,b,measure,exit 1: caf\xe9 \xc3")
    assert aba.json("analyze", "out")["comparisons"][0]["change"] == before
