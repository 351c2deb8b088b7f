"""Two users wedge the NPU, so the worker stands back from any other."""
import contextlib
import fcntl
import glob
import mmap
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import planted
import sysfs
from support import BUILD, wait_for

NOBODY = 65534


@pytest.mark.parametrize("line", ["matmul", "chain", "info", "sram-alloc", "cpu-bw", "guard",
                                  "watch -- true"])
def test_the_lock_is_respected(ork, board, line):
    with open(board.lock, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "holds the NPU's lock" in ork.fails(line, 3)
    assert board.journal() == []


def naps(pid):
    return int(re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)",
                         Path(f"/proc/{pid}/status").read_text())[1])


def has_open(pid, path):
    for link in glob.glob(f"/proc/{pid}/fd/*"):
        # A starting program closes descriptors while they are being listed.
        with contextlib.suppress(FileNotFoundError):
            if os.readlink(link) == str(path):
                return True
    return False


def test_the_lock_can_be_waited_for(ork, board):
    with open(board.lock, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waiting = ork.start("info", ORK_NPU_LOCK_WAIT=100)
        wait_for(lambda: has_open(waiting.pid, board.lock))
        before = naps(waiting.pid)
        wait_for(lambda: naps(waiting.pid) >= before + 3)
        assert waiting.poll() is None and board.journal() == []
    assert "backend=npu" in waiting.communicate(timeout=60)[0]


def test_a_user_of_the_npu_that_takes_no_lock(ork, board):
    with open(board.root / "dev/dri/card1", "r+b") as node:
        assert ork("info")["backend"] == "npu"
        with mmap.mmap(node.fileno(), 0):
            assert f"process {os.getpid()} " in ork.fails("info", 3)


def test_a_fresh_fault_in_the_kernel_log(ork, board):
    now_us = int(time.monotonic() * 1e6)
    board.write("dev/kmsg", f"3,1,{now_us - 121_000_000},-;RKNPU: job timeout, flags: 0x0\n"
                            f"3,2,{now_us},-;panfrost: job timeout\n")
    assert ork("info")["backend"] == "npu"
    board.write("dev/kmsg", f"3,3,{now_us},-;RKNPU: job abort, ret: -110\n")
    assert '"RKNPU: job abort, ret: -110"' in ork.fails("info", 3)


@pytest.fixture
def open_board(board, monkeypatch):
    """The board in a working folder that NOBODY can use, which pytest's own is not."""
    if os.geteuid() != 0 or subprocess.run(["test", "-x", BUILD / "aba"], user=NOBODY).returncode:
        pytest.skip("needs root, and a build that another user can run")
    with tempfile.TemporaryDirectory() as folder:
        moved = type(board)(Path(folder))
        moved.lock.parent.mkdir()
        for path in moved.root, *moved.root.rglob("*"):
            path.chmod(0o777 if path.is_dir() else 0o666)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("ABA_ORK_ROOT", folder)
        monkeypatch.setenv("ABA_STATE_DIR", f"{folder}/state")
        monkeypatch.setenv("ABA_SYSFS", str(sysfs.rk3588(moved.root / "tree")))
        # The leak checker needs ptrace, which a process with mixed IDs is refused.
        monkeypatch.setenv("ASAN_OPTIONS", os.environ["ASAN_OPTIONS"] + ":detect_leaks=0")
        yield moved


def test_under_sudo_a_rival_that_is_root_is_seen(aba, open_board, monkeypatch):
    path = planted.write({"a": 1, "b": 2}, command="aba-ork matmul --m 1 --n 64 --calls 1",
                         metrics=["call_us"], trials=3, warmup=0)
    monkeypatch.setenv("SUDO_UID", str(NOBODY))
    monkeypatch.setenv("SUDO_GID", str(NOBODY))
    with open(open_board.root / "dev/dri/card1", "r+b") as node, mmap.mmap(node.fileno(), 0):
        assert f"process {os.getpid()} " in aba("run", path, status=3).stderr
    assert open_board.journal() == []
    assert aba.json("run", path)["backend"] == "npu"


def test_under_sudo_a_heap_that_is_roots_is_found(aba, open_board, monkeypatch):
    (open_board.root / "dev/dma_heap/system").chmod(0o600)
    monkeypatch.setenv("SUDO_UID", str(NOBODY))
    monkeypatch.setenv("SUDO_GID", str(NOBODY))
    monkeypatch.setenv("DOUBLE_MOST_STEPS", "1e6")
    heap, = (finding for finding in aba.json("doctor", "--time", "0.05s")["findings"]
             if finding["topic"] == "heap")
    assert "user: root" in heap["fix"]


def test_the_lock_file_never_shuts_the_authors_guard_out(open_board):
    """Under fs.protected_regular, root can open a file in /tmp with O_CREAT only if it owns it."""
    def use_npu(user):
        subprocess.run([BUILD / "aba-ork", "info"], user=user, check=True, capture_output=True)

    use_npu(NOBODY)
    assert not open_board.lock.exists()
    open_board.lock.touch(0o644)
    os.chown(open_board.lock, NOBODY, NOBODY)
    use_npu(0)
    status = open_board.lock.stat()
    assert (status.st_uid, status.st_mode & 0o777) == (0, 0o666)
    use_npu(NOBODY)
