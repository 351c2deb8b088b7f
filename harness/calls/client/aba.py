"""Times a loop's body.

    for _ in aba.loop():
        work()

Run alone, the program prints the time of one call. Under `aba compare --loop`, it takes turns with
its rivals at the edge of this loop. Give several loops their own names, use them one after another,
and do not break out of them. The manual's page on loops has the protocol. MIT licence.
"""
from __future__ import annotations

import os
import resource
import stat
import sys
from itertools import chain, repeat
from time import perf_counter_ns, process_time_ns

TYPE_CHECKING = False  # importing typing would lengthen every trial
if TYPE_CHECKING:
    from collections.abc import Iterator


def loop(name: str = "loop") -> Iterator[None]:
    """Yields once for each call that is to be timed."""
    socket = os.environ.get("ABA_LOOP")
    return chain.from_iterable(_turns(int(socket), name) if socket else _turns_alone(name))


def _sleeps() -> int:
    """A count that rises when the process waits for anything, a child included."""
    return (resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
            + resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt)


def _empty_ps() -> int:
    """What a loop with nothing in it costs here."""
    began = perf_counter_ns()
    for _ in chain.from_iterable([repeat(None, 1000)]):
        pass
    return perf_counter_ns() - began


def _ask(socket: int, line: str) -> int:
    try:
        os.write(socket, line.encode())
        return int(os.read(socket, 32) or 0)
    except ConnectionError:
        return 0


def _turns(socket: int, name: str) -> Iterator[Iterator[None]]:
    if not os.path.exists(socket) or not stat.S_ISSOCK(os.fstat(socket).st_mode):
        sys.exit("aba.loop: cannot reach aba; whatever starts this program must leave "
                 "the descriptor in ABA_LOOP open")
    calls = _ask(socket, f"loop {min(_empty_ps() for _ in range(5))} {name}\n")
    while calls:
        turn = repeat(None, calls)
        sleeps, cpu_ns, began_ns = _sleeps(), process_time_ns(), perf_counter_ns()
        yield turn
        spent_ns = perf_counter_ns() - began_ns
        held_ns = max(spent_ns - (process_time_ns() - cpu_ns), 0)
        calls = _ask(socket, f"turn {spent_ns} {held_ns}\n" if _sleeps() == sleeps
                     else f"turn {spent_ns}\n")


def _turns_alone(name: str) -> Iterator[Iterator[None]]:
    """Turns double until they last 10 ms, and those are timed for 0.2 s."""
    calls, total_ns, total_calls = 1, 0, 0
    while total_ns < 200_000_000:
        began_ns = perf_counter_ns()
        yield repeat(None, calls)
        spent_ns = perf_counter_ns() - began_ns
        if spent_ns < 10_000_000 and not total_calls:
            calls *= 2
        else:
            total_ns, total_calls = total_ns + spent_ns, total_calls + calls
    print(f"{name}: {total_ns / total_calls:.2f} ns a call")


def run_snippet(snippet: str, setup: str = "") -> None:
    """Runs `setup` once, and times `snippet`, which sees the names that the setup made."""
    names: dict[str, object] = {"__name__": "__main__"}
    exec(compile(setup, "<setup>", "exec"), names)
    compile(snippet, "<snippet>", "exec")  # so that an error names the user's own line
    # In a function the loop's own variable is local, which costs far less than a global one.
    body = snippet.replace("\n", "\n  ")
    source = (f"def aba_snippet(aba_calls):\n global {', '.join(names)}\n"
              f" for aba_call in aba_calls:\n  {body}\n  pass")
    exec(compile(source, "<snippet>", "exec"), names)
    names["aba_snippet"](loop())  # type: ignore[operator]
