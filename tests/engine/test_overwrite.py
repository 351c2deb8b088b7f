"""What aba writes replaces an earlier output of the same kind, and nothing else."""
import shutil
from pathlib import Path

import pytest

from repository import Repository
from support import ROOT

GATE = ["compare", "-q", "-r", 3, "--margin", "99%", "--expect", "<= 100", "--allow-undecided"]
WRITERS = ["--export-json", "--export-csv", "--export-markdown", "--export-asciidoc",
           "--export-orgmode", "--junit"]
STORED = ROOT / "tests/stored/format-1-method-2/runs"


def refused(aba, path, *words):
    before = Path(path).read_bytes()
    done = aba(*words, status=2)
    assert Path(path).read_bytes() == before and not Path("ran").exists()
    assert Path(path).name in done.stderr


@pytest.mark.parametrize("flag", WRITERS)
def test_an_export_replaces_only_an_earlier_one(aba, flag):
    Path("out").touch()
    aba(*GATE, "true 1", "true 2", flag, "out")
    aba(*GATE, "true 3", "true 4", flag, "out")
    assert "true 4" in Path("out").read_text()
    Path("link").symlink_to("out")
    refused(aba, "out", *GATE, "--shell", "touch ran", "wc <link", flag, "out")
    refused(aba, "out", *GATE, "touch ran", "true", "--input", "out", flag, "out")
    Path("notes").write_text("| Command | Mean |\n\nAnd what I made of it.\n")
    refused(aba, "notes", *GATE, "touch ran", "true", flag, "notes")


def test_a_glob_after_junit_costs_no_experiment(aba):
    for name in "e.yaml", "f.yaml":
        Path(name).write_text("command: touch ran {n}\nfactors: {n: [1, 2]}\nexpect: same\n")
    refused(aba, "e.yaml", "check", "--junit", "e.yaml", "f.yaml")


def test_no_run_folder_is_written_over(aba):
    aba("time", "-r", 3, "-o", "new", "--export-csv", "./new/trials.csv", "touch ran", status=2)
    assert not Path("new").exists()
    shutil.copytree(STORED / "bisection", "old")
    for name in "trials.csv", "verdicts.json", "bisect.json":
        refused(aba, f"old/{name}", "time", "--export-json", f"old/{name}", "touch ran")
        refused(aba, f"old/{name}", "report", "old", "--out", f"old/{name}")
    refused(aba, "old/trials.csv", "report", "old", "--update", "old/trials.csv")


def test_two_outputs_need_two_files(aba):
    done = aba("time", "touch ran", "--export-csv", "x", "--export-json", "./x", status=2)
    assert "two outputs" in done.stderr and not Path("ran").exists()


def test_what_the_run_itself_made_is_kept(aba):
    done = aba("time", "-r", 3, "--shell", "echo made >x", "--export-csv", "x", status=2)
    assert Path("x").read_text() == "made\n" and "wall_s" in done.stdout


@pytest.mark.parametrize("ending", ["md", "wiki", "html", "csv", "json", "txt"])
def test_a_report_replaces_only_an_earlier_one(aba, ending, monkeypatch):
    monkeypatch.setenv("ABA_PYTHON", "false")
    runs = sorted(STORED.iterdir())
    for folders in [*([run] for run in runs if (run / "run.json").exists()), runs[:1]]:
        aba("report", *folders, "--out", f"out.{ending}")
    Path(f"mine.{ending}").write_text("# My project\n\nDocs · Licence\n")
    refused(aba, f"mine.{ending}", "report", runs[0], "--out", f"mine.{ending}")


def test_a_page_that_ends_with_a_table_of_abas_is_no_report(aba):
    Path("README.md").write_text("# Mine\n\n<!-- aba:begin tuned -->\n<!-- aba:end tuned -->\n")
    aba("report", STORED / "tuned", "--update", "README.md")
    assert "trials" in Path("README.md").read_text()
    refused(aba, "README.md", "report", STORED / "tuned", "--out", "README.md")


def test_a_plot_replaces_only_an_earlier_one(aba):
    pytest.importorskip("matplotlib")
    for _ in range(2):
        aba("report", STORED / "bisection", "--plots", "plots")
    (picture,) = Path("plots").glob("*.png")
    picture.write_bytes(b"\x89PNG of my own")
    done = aba("report", STORED / "bisection", "--plots", "plots", status=3)
    assert picture.read_bytes() == b"\x89PNG of my own" and picture.name in done.stderr


def test_the_trials_output_replaces_nothing_that_is_known_to_be_else(aba):
    for _ in range(2):
        aba("time", "-r", 3, "--output", "./out", "seq 3")
    assert Path("out").read_text() == "1\n2\n3\n"
    Path("link").symlink_to("out")
    for command in "sort out", "dd if=link", "sh -c 'touch ran; sort <out'":
        refused(aba, "out", "time", "--output", "./out", command)
    Path("e.yaml").write_text("command: touch ran\noutput: ./e.yaml\n")
    refused(aba, "e.yaml", "run", "e.yaml")
    shutil.copytree(STORED / "tuned", "old")
    refused(aba, "old/trials.csv", "time", "--output", "old/trials.csv", "touch ran")
    Repository("project")
    refused(aba, "project/build.sh", "time", "--output", "project/build.sh", "touch ran")


def test_the_trials_output_spares_a_file_that_only_a_script_names(aba):
    Path("data").write_text("precious\n")
    Path("job").write_text("sort data\n")
    done = aba("time", "--output", "./data", "sh job", status=3)
    assert Path("data").read_text() == "precious\n" and "it reads ./data" in done.stderr


@pytest.mark.parametrize("how", [[], ["-w", 0]])
def test_the_trials_output_keeps_a_copy_of_what_no_trial_wrote(aba, how):
    def run():
        done = aba("compare", "-r", 3, *how, "--output", "./notes", "seq 1", "echo 1")
        assert Path("notes").read_text() == "1\n"
        return done.stderr, [path.read_text() for path in sorted(Path().glob("notes.*"))]
    Path("notes").write_text("precious\n")
    Path("notes").chmod(0o600)
    said, copies = run()
    assert copies == ["precious\n"] and "kept as ./notes.replaced-1" in said
    assert Path("notes.replaced-1").stat().st_mode & 0o777 == 0o600
    assert run()[1] == ["precious\n"]
    Path("notes").write_text("1\nand my remark\n")
    assert run()[1] == ["precious\n", "1\nand my remark\n"]
