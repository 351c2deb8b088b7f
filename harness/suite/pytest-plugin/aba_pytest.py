"""What aba needs of pytest-benchmark that no flag gives. tools/pytest.c puts it on the path."""
from __future__ import annotations

import os
import sys
import time
from typing import Any, Callable, TypeVar

import pytest

Hook = TypeVar("Hook")
early: Callable[[Hook], Hook] = pytest.hookimpl(optionalhook=True, tryfirst=True)
failed: set[str] = set()

# As it loads, pytest-benchmark has git look through the whole tree. That is slow, and aba would
# take every file for one that the benchmarks read. So git finds nothing until the plugins are in.
git_dir = os.environ.get("GIT_DIR")
os.environ["GIT_DIR"] = os.devnull


@early
def pytest_load_initial_conftests() -> None:
    os.environ.pop("GIT_DIR", None)
    if git_dir is not None:
        os.environ["GIT_DIR"] = git_dir


def pytest_sessionstart() -> None:
    """Finding the timer's resolution would take a second in every trial, and 10 ms is plenty."""
    timers: Any = sys.modules.get("pytest_benchmark.timers")
    if timers:
        timers.timeout_timer = lambda: 100 * time.monotonic()


def pytest_collection_modifyitems(items: list[Any]) -> None:
    only = set(os.environ.get("ABA_PYTEST_ONLY", "").splitlines())
    if only:
        items[:] = [item for item in items if item.nodeid in only]


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed:
        failed.add(report.nodeid)


@early
def pytest_benchmark_generate_machine_info() -> dict[str, Any]:
    """Describing the CPU would take a second in every trial."""
    return {}


@early
def pytest_benchmark_generate_commit_info() -> dict[str, Any]:
    return {}


@early
def pytest_benchmark_generate_json(benchmarks: list[Any]) -> dict[str, Any]:
    """One value for each test in place of every round's, and a word of those that failed."""
    tests = [{"fullname": test.fullname, "stats": {
        "data": [test.stats.mean], "rounds": test.stats.rounds, "iterations": test.iterations}}
        for test in benchmarks if test.stats and test.fullname not in failed]
    return {"machine_info": {},
            "benchmarks": tests + [{"fullname": name, "failed": True} for name in sorted(failed)]}
