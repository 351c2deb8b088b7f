"""aba report --update: only what lies between the markers changes."""
import os
from pathlib import Path

import pytest

from support import ROOT


def region(name, content="old\n"):
    return f"<!-- aba:begin {name} -->\n{content}<!-- aba:end {name} -->\n"


def update(aba, text, *arguments, name="page.md", status=0):
    """Returns the page afterwards, and what aba said."""
    Path(name).write_bytes(text.encode())
    done = aba("report", "--update", name, *(arguments or ["run"]), status=status)
    assert done.stdout == ""
    return Path(name).read_bytes().decode(), done.stderr


@pytest.fixture(autouse=True)
def run(isolated, stored):
    return stored("run")


@pytest.mark.parametrize("name", ["weight", "run"])
def test_a_region_is_named_after_the_experiment_or_the_folder(aba, name):
    page, _ = update(aba, "# Title\n" + region(name) + "After.", "./run/")
    assert page.startswith(f"# Title\n<!-- aba:begin {name} -->\n\n**sram is faster than dram")
    assert page.endswith(f"</sub>\n\n<!-- aba:end {name} -->\nAfter.")
    assert "old" not in page and "\n#" not in page


def test_check_tells_stale_from_fresh_and_a_fresh_page_is_not_written(aba):
    page, said = update(aba, region("weight"), "run", "--check", status=1)
    assert page == region("weight") and "stale" in said and "weight" in said
    aba("report", "run", "--update", "page.md")
    first = os.stat("page.md")
    aba("report", "run", "--update", "page.md", "--check")
    aba("report", "run", "--update", "page.md")
    assert (os.stat("page.md").st_ino, os.stat("page.md").st_mtime_ns) == (
        first.st_ino, first.st_mtime_ns)


def test_every_other_byte_stays_with_the_mode_and_the_link(aba):
    head = b"\xef\xbb\xbf<!--aba:begin  weight-->"
    tail = b"<!-- aba:end weight --> caf\xe9\r\nlone\nend"
    real = Path("real.md")
    real.write_bytes(head + b"\r\n" + tail)
    real.chmod(0o640)
    Path("link.md").symlink_to(real)
    aba("report", "run", "--update", "link.md")
    page = real.read_bytes()
    assert page.startswith(head) and page.endswith(tail) and b"| sram |" in page
    assert b"\n" not in page[:-len(tail)].replace(b"\r\n", b"")
    assert Path("link.md").is_symlink() and real.stat().st_mode & 0o777 == 0o640
    aba("report", "run", "--update", "link.md", "--check")


@pytest.mark.parametrize("name, code", [
    ("page.md", f"```html\n{region('weight')}```\n"),
    ("page.md", f"~~~\n```\n{region('weight')}~~~\n"),
    ("page.md", f"````\n```\n{region('weight')}```\n````\n"),
    ("page.md", "- item\n\n  ```\n  <!-- aba:begin weight -->\n  ```\n"),
    ("page.md", "Write `<!-- aba:begin weight -->` first.\n"),
    ("page.md", "Like this:\n\n    <!-- aba:begin weight -->\n\n"),
    ("page.wiki", f"<pre>\n{region('weight')}</pre><nowiki/>\n"),
    ("page.wiki", "<NoWiki><!-- aba:begin weight --></nowiki>\n")])
def test_markers_shown_as_code_do_not_count(aba, name, code):
    page, _ = update(aba, code + region("weight"), name=name)
    assert page.startswith(code) and page.count("is faster") == 1


@pytest.mark.parametrize("name, flags, table", [
    ("page.wiki", [], "wikitable"), ("page", ["--format", "mediawiki"], "wikitable"),
    ("page.html", [], "<table>"), ("page", [], "|---")])
def test_the_ending_or_the_flag_gives_the_format(aba, name, flags, table):
    page, _ = update(aba, region("weight"), "run", *flags, name=name)
    assert table in page and "DOCTYPE" not in page


@pytest.mark.parametrize("text, words", [
    ("\n<!-- aba:begin weight -->\nmine\n", "page.md:2: aba:begin weight has no end"),
    ("<!-- aba:end weight -->\n", "page.md:1: aba:end weight has no <!-- aba:begin"),
    (region("weight", region("other")), "page.md:2: aba:begin other comes before the end"),
    ("<!-- aba:begin weight -->\n<!-- aba:end wieght -->\n", "page.md:2: aba:end wieght comes"),
    ("<!-- aba:begin -->\n", "needs the name"),
    (region("wieght"), "has no place for run; add the lines <!-- aba:begin weight -->"),
    ("<\0!\0-\0-\0", "save it as UTF-8")])
def test_a_bad_page_is_refused_untouched(aba, text, words):
    page, said = update(aba, text, status=2)
    assert page == text and words in said


def test_index_boards_and_regions_without_a_folder(aba, stored):
    stored("second", host="rock5b")
    stored("third", name="cores")
    page, said = update(aba, region("index") + region("weight") + region("other"),
                        "run", "second", "third")
    index, rest = page.split("<!-- aba:end index -->")
    assert index.count("| Does ") == 3
    assert "weight on desk" in rest and "weight on rock5b" in rest and "cores" not in rest
    assert page.endswith(region("other")) and "other" in said


def test_names_cannot_forge_a_marker_or_a_fence(aba, stored):
    stored("odd", factors={"f": ["<!-- aba:end odd -->", "\n```\n<pre>"]})
    for name in "page.md", "page.wiki", "page.html":
        page, _ = update(aba, region("odd"), "odd", name=name)
        assert page.count("<!--") == 2
        aba("report", "odd", "--update", name, "--check")


def test_the_manual_shows_markers_only_as_code(aba):
    manual = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    assert "aba:begin" in manual
    assert update(aba, manual + region("run"))[0].startswith(manual)
