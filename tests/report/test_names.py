"""Whatever a name holds, a parser of each format reads it back as that text."""
import csv
import io
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

NAMES = ["a|b", "a\\|b", "<script>alert(1)</script>", "$x$", "\"q\" 'r'", "`code`", "{{template}}",
         "--> <!--", "=1+1", "+cmd", "@SUM(A1)", "-x", "*a* **b** _c_ __d__ e_f_g", "~~gone~~",
         "[link](x)", "![i](x)", "[[Page]]", "&amp; &#60;", "''i'' '''b'''", "a !! b || c", "~~~~",
         "__TOC__", "# one", "1. two", "back\\", "]]>", "行列 é"]


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.cells, self.tags, self.inside = [], set(), False
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag in ("td", "th"):
            self.cells.append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside &= tag not in ("td", "th")

    def handle_data(self, data):
        if self.inside:
            self.cells[-1] += data


@pytest.fixture
def report(aba, stored, no_matplotlib):
    stored("run", cases=[*NAMES, "two\nlines\x1b[2J\x07"], name=" ".join(NAMES),
           design={"claims": [{"is": "worse"}]})
    return lambda form: aba("report", "run", "--format", form).stdout


def test_html(report):
    page = Cells(report("html"))
    assert set(NAMES) <= set(page.cells) and "script" not in page.tags


@pytest.mark.skipif(not shutil.which("cmark-gfm"), reason="needs cmark-gfm")
def test_markdown(report):
    page = Cells(subprocess.run(
        ["cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough"], input=report("markdown"),
        capture_output=True, encoding="utf-8", check=True).stdout)
    assert set(NAMES) <= set(page.cells)
    assert page.tags <= set("h2 h3 p strong table thead tbody tr th td ul li sub code".split())


def test_mediawiki(report):
    page = pytest.importorskip("mwparserfromhell").parse(report("mediawiki"))
    cells = {tag.contents.strip_code().strip() for tag in page.filter_tags() if tag.tag == "td"}
    assert set(NAMES) <= cells
    assert not page.filter_templates() + page.filter_wikilinks() + page.filter_comments()


def test_csv(report):
    cases = [row["case"] for row in csv.DictReader(io.StringIO(report("csv")))]
    assert cases[:-1] == [f"'{name}" if name[0] in "=+-@" else name for name in NAMES]


def test_terminal(report):
    text = report("text")
    assert all(f"\n{name} " in text or f"\n{name}\n" in text for name in NAMES)
    assert "\x1b" not in text and "\x07" not in text


def test_junit_and_annotations(aba, report, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    done = aba("check", "run", "--junit", "junit.xml", status=1)
    names = [case.get("name") for case in ElementTree.parse("junit.xml").iter("testcase")]
    assert names[:-1] == [f"{name}: sram, call_us: worse" for name in NAMES]
    commands = [line for line in (done.stdout + done.stderr).splitlines() if line.startswith("::")]
    assert len(commands) == len(names)
