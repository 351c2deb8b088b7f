"""Runs that are killed, cut or interrupted, and then finished."""
import itertools
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import planted
import sysfs
from support import rows, wait_for

# Kills aba, whose number the test leaves in a file, at the trials listed in `deaths`.
KILLER = ("echo >>count; if grep -qx -e $(wc -l <count) -e T$T deaths; then "
          "while [ ! -s pid ]; do sleep 0.01; done; kill -%s $(cat pid); sleep 60; fi; echo t=$T")


def until_it_dies(aba, *words):
    Path("pid").write_text("")
    process = aba.start(*words)
    Path("pid").write_text(str(process.pid))
    process.communicate(timeout=120)
    return process.returncode


def from_first_arm(block):
    """After a gap a block has no baseline to share, and opens with more of its own."""
    return list(itertools.dropwhile(lambda trial: trial[0] == "a", block))


def counted_blocks(folder):
    aside = {event.get("block") for event in planted.events(folder, "set_aside")}
    return [from_first_arm(block) for number, block in planted.blocks(rows(folder)).items()
            if number not in aside]


def planned_blocks(aba, path, *flags):
    schedule = aba.json("plan", path, *flags)["schedule"]
    return [from_first_arm(block) for block in planted.blocks(schedule).values()]


@pytest.mark.parametrize("name", ["KILL", "TERM", "INT"])
def test_resume_finishes_the_same_schedule_with_the_same_flags(aba, tmp_path, name):
    path = planted.write({"a": 1, "b": 2, "c": 3}, script=KILLER % name)
    flags = ("--seed", 5, "--min-trials", 6, "--max-trials", 6, "--margin", "10%")
    Path("deaths").write_text("10\n")
    assert until_it_dies(aba, "run", path, "--out", "out", *flags) == -getattr(signal, "SIG" + name)
    before = rows("out")
    assert len(before) == 9
    aba("analyze", "out")

    Path("elsewhere").mkdir()
    result = aba.json("resume", "../out", cwd="elsewhere")
    after = rows("out")
    assert after[:9] == before and [row["kind"] for row in after[9:12]] == ["warmup"] * 3
    assert [int(row["trial"]) for row in after] == list(range(1, len(after) + 1))
    assert counted_blocks("out") == planned_blocks(aba, path, *flags)
    assert len(planted.events("out", "death")) == (name == "KILL")
    assert result["margin"] == 0.1
    assert result["comparisons"] == aba.json("analyze", tmp_path / "out")["comparisons"]


def test_a_row_cut_in_half(aba):
    path = planted.write({"a": 1, "b": 2}, trials=5)
    aba("run", path, "--out", "out", "--seed", 1)
    table = Path("out/trials.csv")
    table.write_bytes(table.read_bytes()[:-30])
    assert aba.json("analyze", "out")["comparisons"][0]["trials"] == 4
    assert aba.json("resume", "out")["comparisons"][0]["trials"] == 5
    assert counted_blocks("out") == planned_blocks(aba, path, "--seed", 1)


def test_a_warm_up_that_failed_stays_set_aside_in_the_folder(aba):
    path = planted.write({"a": 1, "b": 2}, script="[ $T = 1 -o -e mended ] && echo t=$T")
    aba("run", path, "--out", "out", status=3)
    Path("mended").touch()
    resumed = aba.json("resume", "out")["comparisons"]
    assert resumed[0]["verdict"] == "worse"
    assert aba.json("analyze", "out")["comparisons"] == resumed


@pytest.mark.parametrize("save", [
    lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode(),
    lambda text: text.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.replace("\n", ",remark\n").encode(),
    lambda text: text.replace("\n", "\n\n").encode(),
], ids=["tabs", "semicolons", "old mac", "another column", "blank rows"])
def test_resume_after_a_spreadsheet_saved_the_table(aba, save):
    path = planted.write({"a": 1, "b": 2}, script=KILLER % "INT", trials=5)
    Path("deaths").write_text("10\n")
    until_it_dies(aba, "run", path, "--out", "out", "--seed", 1)
    table = Path("out/trials.csv")
    written = table.read_text()
    table.write_bytes(save(written))
    assert "trials.csv.replaced-1" in aba("resume", "out").stderr
    assert Path("out/trials.csv.replaced-1").read_bytes() == save(written)
    assert table.read_text().startswith(written)
    assert counted_blocks("out") == planned_blocks(aba, path, "--seed", 1)


def test_rows_beyond_a_hole_are_run_again_and_kept_aside(aba):
    path = planted.write({"a": 1, "b": 2}, trials=5)
    aba("run", path, "--out", "out", "--seed", 1)
    table = Path("out/trials.csv")
    damaged = table.read_bytes()[:-300] + bytes(100) + table.read_bytes()[-200:]
    table.write_bytes(damaged)
    assert aba.json("resume", "out")["comparisons"][0]["trials"] == 5
    assert Path("out/trials.csv.replaced-1").read_bytes() == damaged
    assert counted_blocks("out") == planned_blocks(aba, path, "--seed", 1)


def test_a_finished_run_keeps_a_last_row_without_its_line_end(aba):
    aba("run", planted.write({"a": 1, "b": 2}), "--out", "out")
    table = Path("out/trials.csv")
    written = table.read_bytes()
    table.write_bytes(written[:-1])
    aba("resume", "out")
    assert table.read_bytes() == written


def interrupted_script(aba, command, **keys):
    job = Path("job")
    job.write_text("#!/bin/sh\n" + KILLER % "INT" + "\n")
    job.chmod(0o755)
    Path("deaths").write_text("9\n")
    path = planted.write({"a": 1, "b": 2}, command=command, trials=5, **keys)
    until_it_dies(aba, "run", path, "--out", "out")
    return job


@pytest.mark.parametrize("command", ["./job", "sh job", "sh -c 'X=1 exec ./job'"])
def test_a_program_that_changed_is_refused_until_it_is_put_back(aba, command):
    job = interrupted_script(aba, command)
    original, before = job.read_text(), rows("out")
    job.write_text(original + "# another build\n")
    assert "job' has changed since this run began" in aba("resume", "out", status=2).stderr
    assert rows("out") == before
    job.write_text(original)
    assert "two builds" not in aba("resume", "out").stdout


def test_a_program_that_setup_may_have_built_needs_the_users_word(aba):
    job = interrupted_script(aba, "./job", setup="true")
    job.write_text(job.read_text() + "# another build\n")
    assert "--accept-changes" in aba("resume", "out", status=2).stderr
    for words in ("resume", "out", "--accept-changes"), ("analyze", "out"):
        assert "job' changed before trial 9" in " ".join(aba(*words).stdout.split())


def test_a_script_may_be_mended_freely_until_a_trial_has_counted(aba):
    Path("job").write_text("[ $T = 1 ] && echo t=$T")
    aba("run", planted.write({"a": 1, "b": 2}, command="sh job"), "--out", "out", status=3)
    Path("job").write_text("echo t=$T")
    assert "changed" not in aba("resume", "out").stdout


def test_a_script_that_was_mended_after_trials_counted_needs_the_users_word(aba):
    Path("job").write_text("echo >>count; [ $(wc -l <count) -lt 10 ] && echo t=$T")
    aba("run", planted.write({"a": 1, "b": 2}, command="sh job"), "--out", "out", status=3)
    Path("job").write_text("echo t=$T")
    assert "job' has changed" in aba("resume", "out", status=2).stderr
    said = aba("resume", "out", "--accept-changes").stdout
    assert "changed before trial" in " ".join(said.split())


def test_a_finished_run_gains_nothing(aba):
    aba("run", planted.write({"a": 1, "b": 2}), "--out", "out")
    before = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    aba("resume", "out")
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == before


def test_an_arm_in_flight_at_two_deaths_is_not_run_again(aba):
    path = planted.write({"a": 1, "b": 2, "c": 3}, script="touch deaths; " + KILLER % "KILL")
    Path("deaths").write_text("T2\n")
    assert until_it_dies(aba, "run", path, "--out", "out") == -9
    assert until_it_dies(aba, "resume", "out") == -9
    shutil.copytree("out", "copy")
    b, c = aba.json("resume", "out", status=3)["comparisons"]
    assert b["verdict"] == "void" and "suspected of wedging" in b["notes"][0]
    assert c["verdict"] == "worse"
    Path("deaths").write_text("")
    assert "went on without 'b'" in aba("resume", "out", "--retry-suspects", status=3).stderr
    b, c = aba.json("resume", "copy", "--retry-suspects")["comparisons"]
    assert (b["verdict"], c["verdict"]) == ("worse", "worse")


@pytest.mark.parametrize("changed", ["e.yaml", "out/experiment.yaml", "machine"])
def test_resume_refuses_what_has_changed(aba, tmp_path, changed):
    Path("deaths").write_text("6\n")
    path = planted.write({"a": 1, "b": 2}, script=KILLER % "KILL")
    until_it_dies(aba, "run", path, "--out", "out")
    before = rows("out")
    flags = []
    if changed == "machine":
        sysfs.rk3588(tmp_path / "board")
        flags = ["--sysfs", "board"]
    else:
        Path(changed).write_text(Path(changed).read_text().replace('"T": 2', '"T": 3'))
    assert "has changed" in aba("resume", "out", *flags, status=2).stderr
    assert rows("out") == before


def test_a_folder_has_one_writer(aba):
    path = planted.write({"a": 1, "b": 2}, script="touch up; sleep 60")
    process = aba.start("run", path, "--out", "out")
    wait_for(Path("up").exists)
    assert "still being written" in aba("resume", "out", status=3).stderr
    process.terminate()
    process.communicate()


def tree_contents(root):
    return {path: path.read_bytes().strip() for path in root.rglob("*") if path.is_file()}


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"SOAK={folder}".encode() in (process / "environ").read_bytes():
                found.append(process.name)
        except OSError:
            pass
    return found


def test_soak_of_200_kills(aba, tmp_path):
    """No finished trial is lost or doubled, no setting stays changed, no process stays behind."""
    sysfs.rk3588(tmp_path / "board")
    found = tree_contents(tmp_path / "board")
    path = planted.write({"a": 100, "b": 200, "c": 50}, trials=40,
                         metrics={"t": {}, "id": {"role": "info"}},
                         allow_leftovers=True,
                         script="echo $$ >>started; setsid sleep 60 & echo t=$T id=$$")
    chance = random.Random(1)
    kills = runs = 0
    while kills < 200:
        runs += 1
        folder, kept = Path(f"run{runs}"), b""
        Path("started").write_text("")
        deaths = 0
        while True:
            words = (["resume", folder, "--retry-suspects"] if folder.exists() else
                     ["run", path, "--out", folder, "--sysfs", "board", "--seed", runs])
            started = Path("started").stat().st_size
            process = aba.start(*words, env=os.environ | {"SOAK": str(tmp_path)},
                                start_new_session=True)
            # Most kills land among the trials however slow the machine, and the rest in start-up.
            if chance.random() < 0.8:
                wait_for(lambda: Path("started").stat().st_size > started
                         or process.poll() is not None)
            time.sleep(chance.uniform(0, 0.04))
            if process.poll() is None and kills < 200:
                chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
            try:
                stderr = process.communicate(timeout=120)[1]
            except subprocess.TimeoutExpired:
                process.kill()
                raise
            wait_for(lambda: not processes_in(tmp_path))
            assert tree_contents(tmp_path / "board") == found
            table = (folder / "trials.csv").read_bytes() if folder.exists() else b""
            assert table.startswith(kept)
            kept = table[:table.rfind(b"\n") + 1]
            if process.returncode != -signal.SIGKILL:
                assert process.returncode == 0, stderr
                break
            kills += 1
            deaths += 1

        trials, ids = rows(folder), Path("started").read_text().split()
        assert [int(row["trial"]) for row in trials] == list(range(1, len(trials) + 1))
        recorded = [row["id"] for row in trials]
        remaining = iter(ids)
        assert all(pid in remaining for pid in recorded)
        assert len(ids) - len(recorded) <= deaths  # only a trial in flight may be missing
        assert counted_blocks(folder) == planned_blocks(aba, path, "--seed", runs)
        verdicts = [(c["verdict"], c["trials"]) for c in aba.json("analyze", folder)["comparisons"]]
        assert verdicts == [("worse", 40), ("better", 40)]
