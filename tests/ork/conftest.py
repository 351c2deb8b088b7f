"""The worker, and a make-believe board for it: DRM nodes served by the doubles in doubles/."""
import json
import os
import re
import subprocess

import pytest

import sysfs
from ork.shipped import CPUS, edited, read
from support import BUILD, skip_if_crowded_out

DOUBLES = BUILD / "tests" / "ork"
POOL_BYTES = 978944


def read_tokens(tokens):
    metrics = {}
    for token in tokens:
        name, value = token.split("=")
        try:
            metrics[name] = float(value)
        except ValueError:
            metrics[name] = value
    return metrics


class Worker:
    """Runs aba-ork with extra environment given by keyword, and checks its exit status."""

    def __init__(self):
        self.command = [str(BUILD / "aba-ork")]

    def start(self, line, **env):
        words = line.split() if isinstance(line, str) else list(map(str, line))
        return subprocess.Popen(self.command + words, text=True, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE,
                                env=os.environ | {name: str(env[name]) for name in env})

    def run(self, line, status, **env):
        with self.start(line, **env) as process:
            out, err = process.communicate(timeout=120)
        assert process.returncode == status, out + err
        return out, err

    def __call__(self, line, **env):
        """The metrics, numbers as floats, and what went to stderr under "stderr"."""
        out, err = self.run(line, 0, **env)
        return read_tokens(out.split()) | {"stderr": err}

    def watch(self, *command, options=(), **env):
        """The same for a program under `aba-ork watch`, which reports on stderr."""
        _, err = self.run(["watch", *options, "--", *command], 0, **env)
        return read_tokens(re.findall(r"^\w+=\S+$", err, re.M)) | {"stderr": err}

    def fails(self, line, status, **env):
        """The message of a run that must print no metric."""
        out, err = self.run(line, status, **env)
        assert out == ""
        return err


class Board:
    """An RK3588 with a rebuilt kernel and the runtime installed, until a test changes that."""

    doubles = DOUBLES
    pool_bytes = POOL_BYTES

    def __init__(self, root):
        self.root = root
        self.lock = root / "tmp/ork-npu.lock"
        self.set_soc("rk3588")
        self.set_node("card0", "rockchip")
        self.set_node("card1", "rknpu")
        self.write("dev/dma_heap/system", "")
        self.write("journal", "")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def set_soc(self, soc):
        self.write("sys/firmware/devicetree/base/compatible", f"maker,board\0rockchip,{soc}\0")

    def runtime(self, age):
        """The runtime of August 2026, or of October, whose per-core commands are in SRAM."""
        return DOUBLES / {"august": "libork_npu_august.so", "october": "libork_npu.so"}[age]

    def set_node(self, name, driver, sram=POOL_BYTES, nbuf=0):
        self.write(f"dev/dri/{name}", f"drm {driver} {sram} {nbuf}\n")

    def journal(self, start=""):
        """What the doubles saw, a line for each event."""
        lines = (self.root / "journal").read_text().splitlines()
        return [line for line in lines if line.startswith(start)]

    def used(self):
        """For each process that submitted, the NPU's own account of what it was given."""
        return [dict(token.split("=") for token in line.split()[1:])
                for line in self.journal("used ")]


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    """No test here sees a real NPU, its lock or its runtime."""
    path = tmp_path / "root"
    (path / "tmp").mkdir(parents=True)
    for name in ("ABA_ORK_LIB", "ABA_ORK_BACKEND", "ABA_ORK_TASK_BYTES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ABA_ORK_ROOT", str(path))
    return path


@pytest.fixture
def ork():
    return Worker()


@pytest.fixture
def board(root, monkeypatch):
    """Also fails any test in which something would have harmed a real board."""
    monkeypatch.setenv("LD_PRELOAD", str(DOUBLES / "librknpu_double.so"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(DOUBLES))
    monkeypatch.setenv("ASAN_OPTIONS",
                       os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
    made = Board(root)
    yield made
    assert made.journal("WEDGE") == []


@pytest.fixture(params=["august", "october"])
def age(request, board, monkeypatch):
    """Runs a test once with each generation of the runtime."""
    monkeypatch.setenv("ABA_ORK_LIB", str(board.runtime(request.param)))
    return request.param


@pytest.fixture
def rk3588(board, monkeypatch, tmp_path):
    """The doubles, and a sysfs tree that tells aba it is on the board."""
    tree = sysfs.rk3588(tmp_path / "sys", little=(CPUS[-1] + 1,), big=(tuple(CPUS),))
    monkeypatch.setenv("ABA_SYSFS", str(tree))
    return board


@pytest.fixture
def run(aba):
    """Runs a shipped file for a few short blocks; keywords set its variables."""
    def run(name, *flags, status=0, edits=(), blocks=3, **variables):
        quick = {"MS": 1, "CPU": CPUS[-1], "LOAD_CPUS": CPUS[0], "MIN_LOAD_GBPS": 0.001}
        used = read(name).get("vars", {})
        variables = {key: quick[key] for key in quick if key in used} | variables
        done = aba("run", edited(name, edits), "--out", "out", "--warmup", 0, "--min-trials",
                   blocks, "--max-trials", blocks, "--tail", "none", "--format", "json", *flags,
                   *(f"--set={key}={value}" for key, value in variables.items()), status=None)
        assert done.stdout, done.stderr
        skip_if_crowded_out(done)
        result = json.loads(done.stdout)
        assert "load" not in [row["void_cause"] for row in result["comparisons"]], done.stdout
        assert status is None or done.returncode == status, (result["comparisons"], done.stderr)
        return result
    return run
