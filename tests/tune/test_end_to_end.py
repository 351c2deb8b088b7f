"""`confirm:`, and the files that ship."""
import json
import os
import shutil
from pathlib import Path

import pytest
from pytest import approx

from support import rows
from tune import tiny_model
from tune.tuning import comparison, runs, winner, write_pair

REPLY = Path(__file__).parent / "data" / "llama-bench-reply.json"


def test_a_gain_that_carries_over_gives_the_kernels_share(aba):
    path = write_pair('e=100000; [ "$TILE" = 512 ] && e=80000')
    found = comparison(aba.json("tune", path, "--out", "run"))
    assert (found["verdict"], found["change"]) == ("better", approx(-0.2))
    assert found["carries_over"] is True
    share = found["kernel_share"]
    assert share["value"] == approx(0.4) and share["low"] <= share["value"] <= share["high"]
    assert {row["arm"] for row in rows("run/confirm")} == {"default", "tuned"}
    text = aba("analyze", "run").stdout
    assert "-50.0%" in text and "-20.0%" in text and "The kernel gain carries over" in text


def test_a_rate_is_turned_into_time_for_the_share(aba):
    path = write_pair('e=80000; [ "$TILE" = 512 ] && e=100000', "higher")
    found = comparison(aba.json("tune", path))
    assert (found["change"], found["kernel_share"]["value"]) == approx((0.25, 0.4))


@pytest.mark.parametrize("tuned, verdict", [(99000, "same"), (110000, "worse")])
def test_it_says_when_the_gain_does_not_carry_over(aba, tuned, verdict):
    path = write_pair(f'e=100000; [ "$TILE" = 512 ] && e={tuned}')
    assert "does not carry over" in aba("tune", path).stdout
    found = comparison(aba.json("tune", path))
    assert (found["verdict"], found["carries_over"]) == (verdict, False)
    assert verdict == "worse" or 0.02 <= round(found["kernel_share"]["high"], 6) < 0.06


@pytest.mark.parametrize("tuned, exported", [(99000, True), (110000, False)])
def test_a_setting_that_is_worse_end_to_end_is_not_exported(aba, tuned, exported):
    path = write_pair(f'e=100000; [ "$TILE" = 512 ] && e={tuned}')
    lines = aba("tune", path, "--export", "--out", "run").stdout.splitlines()
    assert ("export TILE=512" in lines) == exported and not lines[-1].startswith("#")
    assert ("is best" in aba("report", "run", "run").stdout) == exported


def test_a_second_tune_runs_no_end_to_end_trial_either(aba):
    path = write_pair('e=100; [ "$TILE" = 512 ] && e=80')
    first = aba.json("tune", path)
    before = runs()
    second = aba.json("tune", path)
    assert runs() == before and second["end_to_end"] == first["end_to_end"] | {"cached": True}
    kernel = runs("t")
    third = aba.json("tune", write_pair('e=100; [ "$TILE" = 512 ] && e=60'))
    assert runs("t") == kernel and comparison(third)["change"] == approx(-0.4)


def test_an_end_to_end_interval_keeps_its_own_confidence(aba):
    path = write_pair('e=100; [ "$TILE" = 512 ] && e=80', confidence="99%")
    for _ in "fresh", "cached":
        text = aba("tune", path).stdout
        assert "99% interval" in text and text.count(" at 95%") == 1


def test_when_the_default_stays_there_is_nothing_to_confirm(aba):
    assert aba.json("tune", write_pair("e=1", script="t=1"))["end_to_end"] is None
    assert runs("whole") == 0


@pytest.mark.parametrize("command, cause",
                         [("no-such-bench", "not found"), ("sh whole.sh", "no model")])
def test_winners_are_printed_and_cached_when_it_cannot_run(aba, command, cause):
    path = write_pair("echo no model >&2; exit 1", command=command)
    done = aba("tune", path, "--export", status=3)
    assert "export TILE=512" in done.stdout
    assert "could not run" in done.stderr and cause in done.stderr
    kernel = runs("t")
    result = aba.json("tune", write_pair("e=500"))
    assert winner(result)["cached"] and runs("t") == kernel
    assert comparison(result)["verdict"] == "same"


def test_set_reaches_whichever_file_uses_it(aba):
    path = write_pair('e=100; [ "$1$TILE" = "my {m}.gguf512" ] && e=80',
                      command="sh whole.sh {MODEL}", vars={"N": 1}, env={"SIZE": "{N}"})
    flags = "--set", "MODEL=my {m}.gguf", "--set", "N=2"
    refused = aba("tune", path, *flags, "--set", "O=1", status=2)
    assert "neither t nor whole uses a variable 'O'" in refused.stderr
    assert comparison(aba.json("tune", path, *flags))["change"] == approx(-0.2)


def test_a_variable_reaches_it_by_name_or_through_the_environment(aba):
    keys = {"script": "t=$((200 / C))", "space": {"vars": {"C": [1, 2]}}}
    path = write_pair("e=$((100 / $1))", **keys)
    assert comparison(aba.json("tune", path))["change"] == approx(-0.5)
    path = write_pair("e=$((100 / CORES))", command="sh whole.sh", env={"CORES": "{C}"}, **keys)
    result = aba.json("tune", path)
    assert comparison(result)["change"] == approx(-0.5) and result["end_to_end"]["notes"] == []


def test_a_setting_that_cannot_reach_it_is_not_passed_off_as_tested(aba):
    path = write_pair("e=1", command="sh whole.sh", script="t=$((200 / C))",
                      space={"vars": {"C": [1, 2]}})
    assert "reads none of the settings" in " ".join(aba("tune", path).stdout.split())
    assert runs("whole") == 0


def test_prefill_reads_a_recorded_reply_of_llama_bench(aba):
    bench = Path("llama-bench").resolve()
    bench.write_text(f'#!/bin/sh\necho "$GGML_NO_REPACK ${{ORK_KTILE-unset}} $*" >> calls\n'
                     f'cat "{REPLY}"\n')
    bench.chmod(0o755)
    env = os.environ | {"PATH": f"{bench.parent}:{os.environ['PATH']}", "ORK_KTILE": "64"}
    result = aba.json("run", "prefill", "--set", "MODEL=tiny.gguf", "--out", "run", env=env,
                      status=3)
    assert "nothing was submitted" in result["comparisons"][0]["notes"][0]
    rate = json.loads(REPLY.read_text())[0]["avg_ts"]
    assert all(float(row["prefill_ts"]) == approx(rate) for row in rows("run"))
    assert "1 unset -m tiny.gguf -ngl 0 -t 4 -p 256 -n 0 -r 2 -o json" in Path("calls").read_text()


@pytest.mark.skipif(not shutil.which("llama-bench"), reason="needs llama-bench")
def test_prefill_drives_a_real_llama_bench(aba):
    tiny_model.write("model.gguf")
    aba("run", "prefill", "--max-trials", 3, "--out", "run", status=3)
    assert rows("run")
    assert all("nothing was submitted" in row["status"] and float(row["prefill_ts"]) > 0
               for row in rows("run"))


def test_the_small_file_tunes_the_host_library(aba):
    flags = "qwen2.5-7b-small", "--case", "kv_proj", "--max-trials", 3, "--set", "M=1"
    found = winner(aba.json("tune", *flags, "--out", "run"))
    assert found["candidates"] == 24 and not found["disqualified"]
    assert found["settings"]["ORK_SMALLTILE"] is None
    assert sum(row["ORK_SMALLTILE"] == "1" for row in rows("run")) == 12
    assert winner(aba.json("tune", *flags))["cached"]


def test_the_full_file_has_the_authors_shapes(aba):
    plan = aba("plan", "qwen2.5-7b", "--case", "down").stdout
    assert "--m 256 --k 18944 --n 3584" in plan and "ORK_KTILE=1792" in plan
