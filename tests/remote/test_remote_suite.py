"""A suite on another machine."""
import shutil

from support import ROOT


def test_a_suite_runs_there_and_is_judged_here(aba, board, host):
    shutil.copy(ROOT / "tests/suite/fake_suite", board.home / "suite")
    result = aba.json("compare", *host, "--suite", "./suite a=1 b=2 c=1", "./suite a=3 b=2",
                      "--runs", 4, "--expect", "not worse", "--allow-missing", status=1)
    assert {claim["case"]: claim["state"] for claim in result["claims"]} == {
        "a": "broken", "b": "holds", "geomean": "broken"}
