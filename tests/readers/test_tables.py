"""Tables as people keep them."""
import random

import pytest

from readers.reading import figures, medians, notes, write

WIDE = "trial,old,new\n1,10.5,12.5\n2,11.5,13\n3,10,12.25\n"
LONG = "arm,time\nold,10.5\nold,11.5\nold,10\nnew,12.5\nnew,13\nnew,12.25\n"
MEDIANS = {"old": (3, 10.5), "new": (3, 12.5)}


def analyze(aba, text, *flags, encoding="utf-8"):
    return aba.json("analyze", write("table.txt", text, encoding), *flags)


def refusal(aba, text, *flags):
    return aba("analyze", write("table.txt", text), *flags, status=2).stderr


def markdown(text):
    lines = ["| " + line.replace(",", " | ") + " |" for line in text.splitlines()]
    return "\n".join([lines[0], "|:--" * (lines[0].count("|") - 1) + "|", *lines[1:], ""])


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


SAVED_AS = {
    "tabs": lambda t: t.replace(",", "\t"),
    "semicolons": lambda t: t.replace(",", ";"),
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": lambda t: t.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": each_line(
        lambda line: '"' + line.replace(",", '","').replace(".", ",") + '"'),
    "aligned with blanks": lambda t: t.replace(",", "    "),
    "padded": lambda t: t.replace(",", " , "),
    "markdown": markdown,
    "markdown without outer bars": lambda t: t.replace(",", " | "),
    "markdown in a page": lambda t: f"# Run 7\n\nOn 4 cores, twice:\n\n{markdown(t)}\nThat's all.",
    "markdown with emphasis": lambda t: markdown(t).replace("13", "**13**").replace("old", "`old`"),
    "windows": lambda t: "\ufeff" + t.replace("\n", "\r\n"),
    "old mac": lambda t: t.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "title": lambda t: "Timings, second try\n,,\n\n" + t,
    "export details": lambda t: "Exported,2025-03-01\nSheet,12\n\n" + t,
    "separator line": lambda t: "sep=,\n" + t,
    "blank rows": lambda t: t.replace("\n", "\n\n , \n"),
    "comments": lambda t: "# by hand\n" + t + "# 3 of each, I think\n",
    "header in a comment": lambda t: "# " + t,
    "code fence": lambda t: f"```csv\n{t}```\n",
    "empty last column": each_line(lambda line: line + ","),
    "remarks": each_line(lambda line: line + ",Remarks"),
    "capitals": lambda t: t.replace("trial", "TRIAL").replace("arm", "Arm"),
    "mean below": lambda t: t + "Mean" + ",11.6" * t.split()[0].count(",") + "\n",
    "exponents": lambda t: t.replace("10.5", "1.05E+01"),
    "wide digits": lambda t: t.replace("10.5", "１０.５"),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("table", [WIDE, LONG], ids=["wide", "long"])
def test_a_table_reads_the_same_however_it_was_saved(aba, table, form):
    result = analyze(aba, SAVED_AS[form](table))
    assert medians(result) == MEDIANS
    assert figures(result) == figures(analyze(aba, table))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_units_in_cells_are_reconciled(aba, encoding):
    result = analyze(aba, "old\tnew\n1100 µs\t1.2 ms\n1 200 us\t0.0013s\n1.15ms\t1250 µs\n",
                     encoding=encoding)
    assert medians(result) == {"old": (3, 1150), "new": (3, 1250)}
    assert result["comparisons"][0]["unit"] == "us"
    assert "assumed" not in notes(result)


SHAPES = {
    "units in headings": ("old (ms),new [s]\n10,0.02\n11,0.03\n12,0.04\n",
                          {"old": (3, 11), "new": (3, 30)}),
    "units as suffixes": ("old_ms,new_us\n10,2000\n", {"old": (1, 10), "new": (1, 2)}),
    "a row of units": ("old,new\nms,s\n10,0.02\n", {"old": (1, 10), "new": (1, 20)}),
    "a column of units": ("arm,value,unit\na,10,ms\nb,0.02,s\n", {"a": (1, 10), "b": (1, 20)}),
    "shell times": ("a,b\n0m1.500s,1:02.50\n", {"a": (1, 1.5), "b": (1, 62.5)}),
    "unequal columns": ("a,b\n1.9,2\n2,3\n,4\n,5\n,6\n", {"a": (2, 1.95), "b": (5, 4)}),
    "short rows": ("a,b\n1.5,2\n2.5,3\n3.5\n3.6\n5.5\n", {"a": (5, 3.5), "b": (2, 2.5)}),
    "numbers as arms": ("trial,1,2\n1,8,4\n2,9,5\n", {"1": (2, 8.5), "2": (2, 4.5)}),
    "any name for the arm": ("flag,cost\n-s,1\n-S,3\n-s,2\n-S,4\n",
                             {"-s": (2, 1.5), "-S": (2, 3.5)}),
    "letter case of labels": ("arm,ms\nDRAM,1\ndram,2\nSram,3\nSRAM,4\n",
                              {"DRAM": (2, 1.5), "Sram": (2, 3.5)}),
    "spellings of a label": ("arm,ms\ncafé,1\ncafe\u0301.,2\n**café**,3\nb,4\n",
                             {"café": (3, 2), "b": (1, 4)}),
    "arms called min and max": ("arm,ms\nmin,1\nmin,2\nmax,3\nmax,4\n",
                                {"min": (2, 1.5), "max": (2, 3.5)}),
    "merged cells": ("arm,ms\na,1\n,2\n,3\nb,4\n,5\n,6\n", {"a": (3, 2), "b": (3, 5)}),
    "trials across": ("arm,run 1,run 2,run 3\na,1,2,6\nb,4,5,9\n", {"a": (3, 2), "b": (3, 5)}),
    "named trials": ("run,a,b\nrun 1,1,4\nrun 2,2,5\naverage,1.5,4.5\n",
                     {"a": (2, 1.5), "b": (2, 4.5)}),
    "a data frame's index": (",a,b\n0,5,7\n1,6,8\n2,7,9\n", {"a": (3, 6), "b": (3, 8)}),
    "dates": ("date,a,b\n2025-01-01,5,7\n2025-01-02,6,8\n", {"a": (2, 5.5), "b": (2, 7.5)}),
    "a ratio column": ("a,b,b/a,Speedup\n5,10,2,0.5\n", {"a": (1, 5), "b": (1, 10)}),
    "cases in a wide table": ("input,old,new\nx,1,2\nx,3,4\ny,5,6\n",
                              {("x", "old"): (2, 2), ("x", "new"): (2, 3),
                               ("y", "old"): (1, 5), ("y", "new"): (1, 6)}),
    "sizes in a long table": ("arm,size,ms\na,10,1\nb,10,2\na,99,3\nb,99,4\n",
                              {("10", "a"): (1, 1), ("10", "b"): (1, 2),
                               ("99", "a"): (1, 3), ("99", "b"): (1, 4)}),
    "no header": ("a,1\na,2\nb,3\nb,4\n", {"a": (2, 1.5), "b": (2, 3.5)}),
    "files joined": ("arm,ms\na,1\narm,ms\nb,3\n", {"a": (1, 1), "b": (1, 3)}),
    "thousands": ('a,b\n987,"1,012"\n990,"1,020"\n', {"a": (2, 988.5), "b": (2, 1016)}),
    "thousands and decimals": ("a;b\n1.234,5;1.000\n", {"a": (1, 1234.5), "b": (1, 1000)}),
    "three decimals": ("a;b\n1,234;2\n", {"a": (1, 1.234), "b": (1, 2)}),
    "negative": ("a,b\n−1.5,-2\n", {"a": (1, -1.5), "b": (1, -2)}),
    "line ends in a name": ('arm,ms\n"a\n""1"", x",1\nb,2\n', {'a\n"1", x': (1, 1), "b": (1, 2)}),
    "one column": ("# warm\n1.5\n\n2.5 # slow\n3.5\t\n", {"table.txt": (3, 2.5)}),
    "one column with units": ("Time\n1100 µs\n1.2 ms\n", {"table.txt": (2, 1150)}),
    "one column of decimal commas": ("Zeit\n1,5\n2,5\n3\n", {"table.txt": (3, 2.5)}),
    "one Markdown column": ("| ms |\n|---|\n| 1 |\n| 2 |\n", {"table.txt": (2, 1.5)}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(aba, shape):
    text, expected = SHAPES[shape]
    assert medians(analyze(aba, text)) == expected


@pytest.mark.parametrize("text, message", [
    ("", "empty"),
    ("arm,time\n", "no samples"),
    ("just some words\nand more\n", "no samples"),
    (LONG.replace("13", "about 13"), ":6: 'about 13' in column 'time' is not a number"),
    (LONG.replace("10.5", "timeout"), ":2: 'timeout'"),
    (LONG.replace("13", "inf"), ":6: 'inf'"),
    (LONG.replace("new,13", ",13"), ":6: column 'arm' is empty"),
    (LONG.replace(".", ","), "decimal commas"),
    (LONG + '"new,1\n', "quote"),
    ("1\n2\nthree\n4\n", ":3: 'three'"),
    ("a,b\n1.9,2\n2,3\noops,4\n,5\n,6\n", ":4: 'oops'"),
    ("a,a\n1,2\n", "two columns are called 'a'"),
    ("a,b\n1 ms,2 ms\n3 MB,4 ms\n", "cannot be converted"),
    ("a,b\n1 ms,2 ms\n3 s,4 ms\n5,6 ms\n", ":4: '5' in column 'a' is ambiguous"),
    ("a\tb\n1,234\t2\n1,456\t3\n", "'1,234' is ambiguous"),
    ("a\tb\n987\t1.012\n990\t1.020\n", "'1.012' is ambiguous"),
    ("100,110\n101,112\n", "'100,110' is ambiguous"),
    ("1,57\n2,58\n3,56\n", "'1,57' is ambiguous"),
    ("| arm | ms |\n|--|--|\n| a | 1.0 ± 0.1 |\n| b | 2.0 ± 0.1 |\n", "no samples"),
    ("arm,f,ms\na,a,1\na,a,1\nb,b,2\nb,b,2\nb,c,2\n", ":6: arm 'b' has f 'c' here"),
    (b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03abc", "gunzip"),
    (b"PK\x03\x04\x14\x00\x00\x00\x08\x00abc", "save the sheet as CSV"),
])
def test_a_refusal_names_its_cause(aba, text, message):
    assert message in refusal(aba, text)


@pytest.mark.parametrize("text, note", [
    (LONG, "drift cannot be told from effect"),
    (WIDE, "were paired"),
    (WIDE, "Lower was assumed to be better"),
    (WIDE + "4,n/a,#DIV/0!\n", "left out: 2, the first on line 5"),
    (WIDE + "Total,32,37.75\n", "left out: 1, the first on line 5"),
    ("a\tb\n1,234\t1,456\n", "read as a thousands separator"),
    ("a;b\n1.234;1.456\n", "read as a decimal mark"),
    ("12,5\n13,25\n12,75\n", "decimal comma"),
    ("trial,arm,ms\n1,a,1\n1,b,2\n2,a,1\n2,b,2\n3,a,9\n", "no partner"),
    ("1\n2\n3\n", "only one arm"),
])
def test_what_was_assumed_is_noted(aba, text, note):
    assert note in notes(analyze(aba, text))


def test_a_trial_column_pairs_the_rows(aba):
    rows = [(1, 10.01, 11.01), (2, 10.5, 11.54), (3, 40, 44.02), (4, 80, 87.9)]
    wide = "trial,a,b\n" + "".join("%d,%g,%g\n" % row for row in rows)
    long = "trial,arm,value\n" + "".join(
        f"{row[0]},{arm},{row[i]}\n" for i, arm in ((1, "a"), (2, "b")) for row in rows)
    unpaired = "a,b\n" + "".join("%g,%g\n" % row[1:] for row in rows)
    assert analyze(aba, wide)["comparisons"][0]["verdict"] == "worse"
    assert figures(analyze(aba, long)) == figures(analyze(aba, wide))
    assert analyze(aba, unpaired)["comparisons"][0]["verdict"] == "inconclusive"


def test_means_alone_decide_nothing(aba):
    result = analyze(aba, "arm,mean,stddev\na,1,0.1\nb,2,0.2\n")
    assert {c["verdict"] for c in result["comparisons"]} == {"inconclusive"}


def test_two_trials_are_too_few(aba):
    assert analyze(aba, "a,b\n1,9\n1,9\n")["comparisons"][0]["verdict"] == "inconclusive"


@pytest.mark.parametrize("heading, better", [
    ("tokens_per_s", "higher"), ("copy (MB/s)", "higher"), ("mb_s", "higher"),
    ("Throughput", "higher"), ("gops", "higher"), ("Latency in ms", "lower"), ("ns/op", "lower"),
])
def test_a_name_can_tell_the_direction(aba, heading, better):
    result = analyze(aba, LONG.replace("time", heading))
    assert result["comparisons"][0]["better"] == better
    assert "assumed" not in notes(result)


def test_metrics_by_column_and_by_row_agree(aba):
    rows = [(arm, n, 7 * n) for arm, values in (("a", (1, 2, 3)), ("b", (4, 5, 7))) for n in values]
    columns = "arm,time_ms,rss_kb\n" + "".join("%s,%d,%d\n" % row for row in rows)
    tidy = "arm,metric,value\n" + "".join(
        f"{arm},time_ms,{time}\n{arm},rss_kb,{rss}\n" for arm, time, rss in rows)
    assert len(figures(analyze(aba, tidy))) == 2
    assert figures(analyze(aba, tidy)) == figures(analyze(aba, columns))


def test_the_baseline_is_the_first_arm_unless_one_is_called_so(aba):
    assert analyze(aba, "x,y\n1,2\n")["comparisons"][0]["baseline"] == "x"
    assert analyze(aba, "after,before\n1,2\n")["comparisons"][0]["baseline"] == "before"


def test_flags(aba):
    table = "arm,ms,hits\na,10,3\na,10.1,1\na,10.2,2\nb,20,9\nb,20.1,5\nb,20.2,6\n"
    [only] = analyze(aba, table, "--metric", "ms", "--baseline", "B")["comparisons"]
    assert (only["metric"], only["baseline"], only["verdict"]) == ("ms", "b", "better")
    result = analyze(aba, table, "--better", "higher")
    assert [c["better"] for c in result["comparisons"]] == ["lower", "higher"]
    assert "assumed" not in notes(result)
    assert "did you mean 'hits'" in refusal(aba, table, "--metric", "hit")
    assert "no arm 'other'" in refusal(aba, table, "--baseline", "other")
    assert "only one arm" in refusal(aba, "1\n2\n", "--baseline", "a")


def test_a_sorted_table_is_understood_from_all_of_it(aba):
    text = "flag,ms\n" + "".join(f"{arm},{value}\n" * 20000 for arm, value in ("x1", "y2"))
    assert medians(analyze(aba, text)) == {"x": (20000, 1), "y": (20000, 2)}


@pytest.mark.parametrize("arms", [["dram", "sram"], ["zlib", "lz4", "zlib"]])
@pytest.mark.parametrize("seed", range(3))
def test_row_order_does_not_matter_with_blocks(aba, arms, seed):
    rng = random.Random(seed)
    rows = [f"{case},{block},{arm},{rng.uniform(1, 1.1) + block:.4f}\n"
            for case in "xy" for block in range(8) for arm in arms]
    expected = figures(analyze(aba, "case,block,arm,ms\n" + "".join(rows)))
    rng.shuffle(rows)
    assert figures(analyze(aba, "case,block,arm,ms\n" + "".join(rows))) == expected
    assert {key[2] for key in expected} == {arms[0]}


def test_a_pipe_reads_like_a_file(aba):
    assert medians(aba.json("analyze", "/dev/stdin", input=WIDE)) == MEDIANS
