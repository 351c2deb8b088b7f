"""Fixtures for every end-to-end test: a scratch folder, a lock of its own, and the programs."""
import json
import os
import re
import signal
import subprocess

import pytest

from support import BUILD, SHARED


def pytest_configure():
    """Under nohup or as a background job, every program would inherit these as ignored."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the machine's lock, governors or cache, or the CI service around it."""
    for name in list(os.environ):
        if name.startswith(("SUDO_", "GITHUB_", "ORK_")):
            monkeypatch.delenv(name)
    (tmp_path / "no-sysfs").mkdir()
    monkeypatch.setenv("ABA_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("ABA_SYSFS", str(tmp_path / "no-sysfs"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # Planted values then give the same schedule, and so the same verdict, every time.
    monkeypatch.setenv("ABA_SEED_WORD", "tests")
    # With an empty cache, matplotlib would list the machine's fonts again for every plot.
    monkeypatch.setenv("MPLCONFIGDIR", str(BUILD / "matplotlib"))
    monkeypatch.chdir(tmp_path)


class Aba:
    """Runs aba and checks its exit status; `status=None` accepts any of its own, but no crash."""

    path = str(BUILD / "aba")

    def __call__(self, *args, status=0, **options):
        options.setdefault("timeout", 300)
        done = subprocess.run([self.path, *map(str, args)], capture_output=True,
                              encoding="utf-8", errors="replace", **options)
        allowed = range(4) if status is None else [status]
        assert done.returncode in allowed, done.stdout + done.stderr
        # A sanitizer exits with 1, as a broken claim does.
        assert not re.search("SUMMARY: .*Sanitizer|: runtime error: ", done.stderr), done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--format", "json", **options).stdout)

    def start(self, *args, **options):
        return subprocess.Popen([self.path, *map(str, args)], stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE, encoding="utf-8", **options)


@pytest.fixture
def aba():
    return Aba()


@pytest.fixture
def shared():
    """The folder of outside test data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the outside test data is not beside the checkout")
    return SHARED
