"""aba compare, aba time and the extension of a run, on another machine."""
import json
from pathlib import Path

from planted import record
from repository import git
from support import rows


def test_commands_run_there_and_exports_land_here(aba, board, host):
    (board.home / "in.txt").write_text("x\n")
    done = aba("compare", *host, "-P", "n", 1, 2, "--shell=bash", "cat >a{n}; exit 1", "cat >b{n}",
               "--input", "in.txt", "-i", "--conclude", "touch after", "-r", 3, "--out", "out",
               "--export-json", "r.json", "--title", "It's there", status=None)
    assert done.stdout == aba("analyze", "out", status=None).stdout and "It's there" in done.stdout
    assert (board.home / "b2").read_text() == "x\n" and (board.home / "after").exists()
    assert [entry["command"] for entry in json.loads(Path("r.json").read_text())["results"]] == [
        "cat >a1; exit 1", "cat >b1", "cat >a2; exit 1", "cat >b2"]
    assert not (board.home / "r.json").exists()


def test_the_commit_is_that_of_the_boards_checkout(aba, board, host):
    git("init", "-q", cwd=board.home)
    git("commit", "-q", "--allow-empty", "-m", "On the board", cwd=board.home)
    aba("time", *host, "true", "-r", 3, "--out", "out")
    assert record("out")["tree"]["commit"] == git("rev-parse", "HEAD", cwd=board.home)


def test_a_run_is_extended_there(aba, board, host):
    aba("time", *host, "true", "--precision", "0.001%", "--max-trials", 3, "--out", "out",
        "--export-json", "r.json")
    (value,) = aba.json("resume", "out", "--max-trials", 6)["values"]
    (exported,) = json.loads(Path("r.json").read_text())["results"]
    assert value["trials"] == len(exported["times"]) == 6
    assert rows("out") == rows(board.run_folder())
    assert record("out")["design"]["max_blocks"] == 6
    assert "give 7 or more" in aba("resume", "out", "--max-trials", 5, status=2).stderr


def test_timed_loops_run_there_and_are_judged_here(aba, board, host):
    (board.home / "work.py").write_text("""import aba, sys
for name in "short", "long":
    for _ in aba.loop(name):
        sum(range(int(sys.argv[1]) * (100 if name == "short" else 300)))
""")
    result = aba.json("compare", *host, "--loop", "python3 work.py 1", "python3 work.py 20",
                      "--precision", "none", "--out", "out")
    assert [(found["case"], found["metric"], found["verdict"]) for found in result["comparisons"]
            ] == [("short", "call_s", "worse"), ("long", "call_s", "worse")]
    assert rows("out") == rows(board.run_folder())
    assert "loop" in {row["kind"] for row in rows("out")}
