"""What aba itself does on a machine with this NPU, whatever the command."""
import fcntl
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

import planted
from ork.shipped import LLAMA_BENCH
from support import BUILD, wait_for

BRIEF = ("--runs", 3, "--warmup", 0)
WORKER = "aba-ork matmul --m 1 --k 64 --n 64 --calls 1"


def is_locked(board):
    return subprocess.run(["flock", "-n", board.lock, "true"]).returncode != 0


@pytest.mark.parametrize("grace, killed", [(None, False), ("0.1s", True)])
def test_no_sigkill_unless_the_file_asks(aba, rk3588, grace, killed):
    """Elsewhere the trial would be killed 5 s after its timeout."""
    path = planted.write({"a": 1}, command=["sh", "-c", "trap '' TERM; sleep 6.5; touch ended"],
                         metrics=["wall_s"], timeout="0.5s", warmup=0,
                         **({"grace": grace} if grace else {}))
    assert "timeout" in aba("run", path, status=3).stderr
    assert Path("ended").exists() != killed


def test_the_lock_is_held_for_any_command_and_between_trials(aba, rk3588):
    rk3588.lock.touch()
    rival = f"sh -c 'flock -n {rk3588.lock} echo got in >> rival; echo tried >> rival'"
    aba("compare", *BRIEF, "--setup", rival, "--prepare", rival, "--cleanup", rival, WORKER, rival)
    assert set(Path("rival").read_text().splitlines()) == {"tried"}
    assert rk3588.journal("submit") and not is_locked(rk3588)


def test_without_a_lock_file_the_render_node_keeps_other_workers_out(aba, rk3588):
    rk3588.set_node("renderD129", "rknpu")
    rival = f"sh -c '! flock -n {rk3588.root}/dev/dri/renderD129 true'"
    aba("time", *BRIEF, "--prepare", rival, WORKER)


def test_a_rival_is_waited_for_as_long_as_the_authors_variable_says(aba, rk3588, monkeypatch):
    with open(rk3588.lock, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "ORK_NPU_LOCK_WAIT" in aba("time", "touch ran", status=3).stderr
        monkeypatch.setenv("ORK_NPU_LOCK_WAIT", "100")
        with aba.start("time", *BRIEF, "touch ran") as given_up:
            assert "waiting up to 100 s" in given_up.stderr.readline()
            given_up.terminate()
            assert given_up.wait(60) == -signal.SIGTERM
        waiting = aba.start("time", *BRIEF, "touch ran")
        assert "waiting up to 100 s" in waiting.stderr.readline() and not Path("ran").exists()
    waiting.communicate(timeout=60)
    assert waiting.returncode == 0 and Path("ran").exists()


@pytest.mark.parametrize("command", [
    f"aba time --runs 3 --warmup 0 '{WORKER}'", WORKER, f"aba-ork watch -- {WORKER}"])
def test_a_lock_that_npu_guard_hands_down_is_accepted(rk3588, command):
    script = f"PATH=$PATH:{BUILD}; exec 9>{rk3588.lock}; flock -w 0 9 && {command} && " \
             f"! flock -n {rk3588.lock} true"
    subprocess.run(["bash", "-c", script], check=True, capture_output=True)
    assert rk3588.journal("submit")


def test_a_command_under_npu_guard_would_wait_for_aba(aba, rk3588):
    assert "take that out" in aba("time", "./npu_guard.sh -- ./probe", status=2).stderr


def test_the_lock_outlives_a_killed_aba_while_its_trial_has_the_npu(aba, rk3588):
    rk3588.lock.touch()
    Path("user.py").write_text(f"""import mmap, signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
node = open("{rk3588.root}/dev/dri/card1", "r+b")
mapped = mmap.mmap(node.fileno(), 0)
open("started", "w").close()
open("go").read()
""")
    os.mkfifo("go")
    with aba.start("time", "/usr/bin/python3 -S user.py") as run:
        wait_for(Path("started").exists)
        run.kill()
        run.wait()
        locked = subprocess.run(["flock", "-w", "0.5", rk3588.lock, "true"]).returncode != 0
        Path("go").write_text("")
    assert locked
    wait_for(lambda: not is_locked(rk3588))


def test_the_lock_outlives_a_killed_supervisor(aba, rk3588):
    rk3588.lock.touch()
    done = aba("time", *BRIEF, "--shell", "kill -KILL $PPID",
               "--cleanup", f"flock -n {rk3588.lock} true || touch locked", status=3)
    assert "supervisor was killed" in done.stderr and Path("locked").exists()
    assert not is_locked(rk3588)


def test_the_report_says_what_a_faster_kernel_could_gain_and_that_the_heap_is_shut(aba, rk3588):
    (rk3588.root / "dev/dma_heap/system").unlink()
    said = " ".join(aba("run", "prefill", f"--set=LLAMA_BENCH={LLAMA_BENCH}", "--max-trials", 3,
                        "--warmup", 0).stdout.split())
    assert said.count("a faster kernel could save at most") == 1
    assert "llama.cpp copies its weights" in said


@pytest.mark.parametrize("file, first, second, words", [
    ("module/rknpu/parameters/dom_fix", b"0", b"1", "dom_fix=1"),
    ("kernel/notes", b"\3\0\0\0GNU\0" + bytes(20), b"\3\0\0\0GNU\0" + b"\xab" * 20,
     "build abababababab"),
])
def test_another_kernel_build_or_parameter_shows(aba, rk3588, file, first, second, words):
    tree = Path(os.environ["ABA_SYSFS"])
    counter = tree / "module/rknpu/parameters/cnt_commit"
    for path, content in (tree / file, first), (counter, b"1"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    aba("run", planted.write({"a": 1, "b": 1}, trials=3), "--out", "out")
    counter.write_text("2")
    aba("resume", "out")
    (tree / file).write_bytes(second)
    assert words in aba("resume", "out", "--max-trials", 6, status=2).stderr


def doctor(aba, status=0):
    env = os.environ | {"DOUBLE_MOST_STEPS": "1e6", "DOUBLE_FIXED_US": "9000"}
    report = json.loads(aba("doctor", "--time", "0.05s", "--format", "json", status=status,
                            env=env).stdout)
    topics = {"lock", "runtime", "heap", "product", "decoding", "sram", "governors"}
    return [finding for finding in report["findings"] if finding["topic"] in topics]


def test_doctor_tries_all_that_is_assumed(aba, rk3588):
    findings = doctor(aba)
    assert [(finding["topic"], finding["ok"]) for finding in findings] == [
        (topic, True) for topic in ["lock", "runtime", "heap", *["product", "decoding"] * 3,
                                    "sram", "sram", "governors"]]
    assert "runtime=1.0.165" in findings[3]["stdout"]
    assert {used["bits"] for used in rk3588.used()} == {"4", "8", "16"}


@pytest.mark.parametrize("fault, topic", [
    ("wrong", "product"), ("imported", "decoding"), ("pool-refuses", "sram")])
def test_doctor_names_what_is_not_as_assumed(aba, rk3588, monkeypatch, fault, topic):
    monkeypatch.setenv("DOUBLE_FAULT", fault)
    (rk3588.root / "dev/dma_heap/system").unlink()
    assert {finding["topic"] for finding in doctor(aba) if not finding["ok"]} == {topic, "heap"}


def test_doctor_keeps_off_a_board_that_is_in_use(aba, rk3588):
    with open(rk3588.lock, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert [finding["topic"] for finding in doctor(aba, 3) if not finding["ok"]] == ["lock"]
    assert rk3588.journal() == []


def test_a_winner_is_not_reused_under_another_driver_parameter(aba, rk3588):
    parameter = Path(os.environ["ABA_SYSFS"], "module/rknpu/parameters/dom_fix")
    parameter.parent.mkdir(parents=True)
    Path("t.yaml").write_text("command: echo t={C}\nspace: {vars: {C: [2, 1]}}\nmetrics: [t]\n")
    cached = []
    for value in "001":
        parameter.write_text(value)
        cached.append(aba.json("tune", "t.yaml", "--max-trials", 3)["winners"][0]["cached"])
    assert cached == [False, True, False]
