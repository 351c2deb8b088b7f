"""A suite's gate does not pass on what was not measured, and says why it was not."""
import json
import shutil
from pathlib import Path

import pytest

from suite.results import states
from support import rows


@pytest.fixture(autouse=True)
def fake(isolated):
    shutil.copy(Path(__file__).with_name("fake_suite"), "suite")


def test_a_claim_about_a_benchmark_that_the_baseline_lacks_is_undecided(aba):
    Path("s.yaml").write_text(json.dumps({
        "suite": True, "command": "./suite a=100 {more}", "trials": 4,
        "factors": {"more": ["b=100", "c=100"]},
        "expect": [{"case": name, "is": "not worse"} for name in "ac"]}))
    result = aba.json("check", "s.yaml", "--allow-undecided", "--allow-missing", status=3)
    assert states(result) == {"a": "holds", "c": "undecided"}
    assert "nothing was measured" in result["claims"][1]["reason"]


def test_a_process_that_fails_after_printing_gives_its_status_to_every_benchmark(aba):
    Path("late").write_text("./suite a=100 b=100; echo >> ran; [ $(wc -l < ran) -lt 7 ] || exit 7")
    aba("compare", "--suite", "./suite a=100 b=100", "sh late", "--runs", 8, "-o", "run", status=3)
    failed = {row["case"]: row["status"] for row in rows("run") if row["status"] != "ok"}
    assert failed == {"a": "exit 7", "b": "exit 7", "geomean": "exit 7"}
