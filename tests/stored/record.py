"""Records a set of run folders and a tuning cache, when a release brings a new format or method.

    /usr/bin/python3 tests/stored/record.py build/aba tests/stored/SET/runs

SETS lists the sets, each with the release that recorded it. Folders that a set already has are left
as they are. The values are planted, not measured.
"""
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MACHINE = {"hostname": "bench", "id": "000000000000", "cpu": "Planted CPU", "cpus": 2,
           "kernel": "6.1.0", "architecture": "x86_64"}


def arms(**levels):
    """Each level is its value of T, or all of its keys."""
    return {name: level if isinstance(level, dict) else {"vars": {"T": level}}
            for name, level in levels.items()}


def level(value, *words, **keys):
    return {"command": ["./trial", str(value), *words], **keys}


def experiment(levels, **keys):
    return {"command": "./trial {T}", "factors": {"x": levels}, "metrics": {"t": {"unit": "ms"}},
            "trials": {"max": 8}} | keys


def grid(product, **keys):
    return experiment({}, shell=True, command=f"./trial $(({product}))", **keys)


INFO = {"t": {"unit": "ms"}, "ok": {"role": "info"}}
EXPERIMENTS = {
    "verdicts": experiment(
        arms(base=100, fast=60, slow=140, level=100, noisy=level(102, env={"NOISE": 12})),
        question="Which of them is faster?", trials={"max": 14}),
    "claims": experiment(
        arms(base=100, fast=60, slow=140, level=100, noisy=level(102, env={"NOISE": 12})),
        margin="5%", expect=[
            {"arm": arm, "is": claim} for arm, claim in [
                ("fast", "better"), ("fast", "better by 30%"), ("fast", "better by 50%"),
                ("fast", "not better"), ("fast", "<= 70"), ("fast", "void"), ("slow", "worse"),
                ("slow", "worse by 20%"), ("slow", "not worse"), ("slow", "not better"),
                ("level", "same"), ("level", "not worse"), ("level", "better"),
                ("noisy", "same"), ("base", ">= 90"), ("base", ">= 120")]
        ] + [{"arm": "fast", "is": "better", "soc": "rk3576"}]),
    "holds": experiment(
        arms(a=100, b=150), expect="better", confidence="99%",
        metrics={"t": {"unit": "tokens/s", "better": "higher", "reference": 200}}),
    "undecided": experiment(arms(a=100, b=level(101, env={"NOISE": 15})), trials=4, expect="same"),
    "gate-return": experiment(arms(a=100, b=level(110, env={"HEAT": 400})), trials=24),
    "gate-held": experiment(arms(a=100, b=level(110, env={"HEAT": 400}))),
    "gate-skew": experiment(arms(a=100, b=level(300, env={"HEAT": 150})), trials=24),
    "gate-control": experiment(
        arms(a=level(100, "c=10", "zero=0"), b=level(60, "c=7", "zero=0"),
             c=level(60, "c=10", "zero=0")),
        command=None, metrics={"t": {}, "c": {"role": "control"}, "zero": {"role": "control"}}),
    "gate-ceiling": experiment(arms(a=100, b=60, c=93), metrics={"t": {"ceiling": "15%"}}),
    "gate-require": experiment(
        arms(a=level(100, "ok=1"), b=level(60, "ok=0", require="ok == 1")),
        command=None, metrics=INFO, expect="void"),
    "gate-assert": experiment(
        arms(a=level(100, "ok=1"), b=level(60, "ok=0")),
        command=None, metrics=INFO, expect="better", **{"assert": "ok == 1"}),
    "gate-load": experiment(
        arms(idle=100, busy=level(120, load={"kind": "spin", "threads": 1, "min_rate": 50})),
        system={"cpus": "0"}),
    "gate-refused": experiment(arms(a=100, b=60), system={"soc": "rk3576"}, expect="better"),
    "load": experiment(arms(idle=100, busy=level(130, load={"kind": "spin", "threads": 1})),
                       system={"cpus": "0"}, trials=3),
    "drift": experiment(arms(a=100, b=80), env={"DRIFT": 15}, trials=12),
    "difference": experiment(arms(a=-10, b=25)),
    "factorial": grid("{P} * {Q} + {P} * {P} * {Q} * {Q} / 40", factors={"P": [2, 3], "Q": [9, 6]}),
    "ratio": grid(
        "{P} * {Q}", factors={"P": [10, 8], "Q": [10, 13]}, compare="P", trials=5,
        ratios={"first": {"of": "10+13", "to": "10+10"}, "second": {"of": "8+13", "to": "8+10"},
                "both": {"of": "second", "to": "first"}},
        expect=[{"arm": "8", "is": "better"}, {"ratio": "first", "is": "worse by 20%"}]),
    "fit": grid("50 + {B} * {N}", factors={"B": [10, 7]}, cases=[{"N": 10}, {"N": 20}, {"N": 40}],
                fit={"size": "N", "min_share": "50%"}, trials=4),
    "gate-share": grid("900 + {B} * {N}", factors={"B": [10, 2]}, cases=[{"N": 10}, {"N": 20}],
                       fit={"size": "N", "min_share": "70%"}, trials=3),
}
TWO_CASES = grid("{T} * {N}", factors={"T": [100, 70, 104]}, cases=[{"N": 1}, {"N": 3}])
TUNING = {
    "command": "./trial {T} ok={T} used={T}", "cases": [{"name": "small"}, {"name": "large"}],
    "space": {"vars": {"T": [100, 70, 90, 13]}}, "assert": "ok > 20", "trials": {"max": 5},
    "metrics": INFO | {"used": {"role": "info"}}, "effective": ["used"]}
WHOLE = grid("{T} + 100", factors={"own": {"a": {}, "b": {"env": {"OWN": 1}}}},
             vars={"T": 100})


def planted_board(folder):
    """A sysfs tree that names a SoC, so that a cache key is the same on every machine."""
    base = Path(folder, "firmware/devicetree/base")
    base.mkdir(parents=True)
    (base / "compatible").write_text("example,planted\0")
    return Path(folder).resolve()


def aba(*words, die=0, fail=0):
    """Runs aba, which is killed in trial `die`; trial `fail` exits with 1."""
    Path("count").write_text("0\n")
    marks = [Path(f"die-{die}"), Path(f"fail-{fail}")]
    for mark in marks:
        mark.touch()
    subprocess.run(["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", ABA, *words, "--quiet"],
                   stdout=subprocess.DEVNULL)
    for mark in marks:
        mark.unlink()


def write(name, keys):
    text = json.dumps({key: value for key, value in keys.items() if value is not None}, indent=1)
    Path(f"{name}.yaml").write_text(text + "\n")
    return f"{name}.yaml"


def start(command, name, keys, *flags, **mishap):
    aba(command, write(name, keys), "--out", f"runs/{name}", "--seed", "7", *flags, **mishap)


def record_method_1():
    for name, keys in EXPERIMENTS.items():
        start("run", name, keys)
    aba("check", "holds.yaml", "undecided.yaml", "--out", "batch", "--seed", "7")
    os.rename("batch/holds", "runs/batch")
    start("run", "gap", TWO_CASES, die=14)
    aba("resume", "runs/gap")
    start("run", "suspect", experiment(arms(a=100, b=60, c=150), warmup=0), die=2)
    aba("resume", "runs/suspect", die=2)
    aba("resume", "runs/suspect")
    start("run", "unfinished", TWO_CASES, "--margin", "4%", "--max-trials", "10", die=25)
    start("run", "unfinished-failed", experiment(arms(a=100, b=60), expect="better"), fail=7)
    compare = ["compare", "--seed", "7", "-r", "6", "-L", "N", "1,2", "./trial {N}", "./trial 5{N}"]
    aba(*compare, "--out", "runs/compare", "-n", "one", "-n", "two")
    aba(*compare, "--out", "runs/unfinished-compare", die=12)
    record_tunings()


def record_tunings():
    write("whole", WHOLE)
    start("tune", "tuned", TUNING | {"confirm": "whole.yaml"}, "--cache", "runs/cache")
    aba("tune", "tuned.yaml", "--cache", "runs/cache", "--out", "runs/tuned-cached")
    for name in "tuned.yaml", "whole.yaml":
        shutil.copy(name, "runs")
    start("tune", "unfinished-race", TUNING, "--cache", "other", die=8)
    start("tune", "unfinished-tuning", TUNING, "--cache", "another", die=66)


SUITE = """#!/bin/sh
for name in Parse:$1 Print:100; do
    echo "Benchmark${name%:*} 1000 $(./trial ${name#*:} | sed -n 's/^t=\\([^ ]*\\).*/\\1/p') ns/op"
done
"""


def record_bisection():
    git = ["git", "-C", "history", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    Path("history").mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    for number, value in enumerate([100, 100, 150]):
        Path("history/value").write_text(str(value))
        subprocess.run([*git, "add", "value"], check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", f"Step {number}"], check=True)
    keys = {"command": ["sh", "-c", "T=$(cat value); cd {dir}; ./trial $T"],
            "metrics": {"t": {"unit": "ms"}}, "trials": {"max": 8}}
    subprocess.run([ABA, "bisect", "HEAD~2", "HEAD", os.path.abspath(write("bisection", keys)),
                    "--out", os.path.abspath("runs/bisection"), "--seed", "7", "--quiet"],
                   cwd="history", stdout=subprocess.DEVNULL)


def record_method_2():
    start("run", "holds", experiment(arms(a=100, b=60), expect="better by 30%"), "--title", "Two")
    start("run", "several-arms", experiment(arms(a=100, b=60, c=101), trials=6))
    start("run", "lone", experiment({}, factors=None, vars={"T": 100}, expect="<= 110", trials=6))
    start("run", "extended", experiment(arms(a=100, b=level(110, env={"NOISE": 6})), trials=3))
    aba("resume", "runs/extended", "--max-trials", "12")
    start("run", "sliced", experiment(
        {}, factors={"K": [300, 3000]}, sliced=True, trials=6, metrics={"t": {"wall_clock": False}},
        shell=True, command="for i in $(seq 20000); do :; done; echo t={K}.$(($$ % 9))"))
    Path("suite").write_text(SUITE)
    Path("suite").chmod(0o755)
    aba("compare", "--suite", "./suite 100", "./suite 150", "--expect", "not worse", "--seed", "7",
        "--max-trials", "8", "--out", "runs/suite")
    start("run", "unfinished", experiment(arms(a=100, b=80), trials=8), die=9)
    record_bisection()
    record_tunings()
    record_trend()
    start("run", "sliced-then-plain", experiment(
        {}, factors={"K": [1, 3]}, sliced=True, trials=6, metrics=None, command="sleep 0.0{K}"))


def record_trend():
    """Eight nightly runs, in the last four of which the arm has lost half of its lead."""
    for night in range(8):
        name = write("nightly", experiment(arms(a=100, b=60 if night < 4 else 80), trials=4))
        folder = Path(f"runs/trend/night-{night}")
        aba("run", name, "--out", str(folder), "--seed", str(night))
        run = json.loads((folder / "run.json").read_text())
        run |= {"date": f"2026-12-{10 + night}T02:00:00Z", "tree": {"commit": f"{night}" * 40}}
        (folder / "run.json").write_text(json.dumps(run))


SETS = {"format-1": ("0.1.0", record_method_1), "format-1-method-2": ("0.1.0", record_method_2)}


def forget_machine(top):
    machine = json.loads(Path("runs/holds/run.json").read_text())["machine"]
    for path in Path("runs").rglob("*.json"):
        text = path.read_text().replace(top, ".")
        for key in "hostname", "cpu":
            text = text.replace(f'"{machine[key]}', f'"{MACHINE[key]}')
        if path.name == "run.json":
            run = json.loads(text)
            run["machine"] |= MACHINE
            text = json.dumps(run, indent=2, ensure_ascii=False) + "\n"
        path.write_text(text)


if __name__ == "__main__":
    ABA, destination = map(os.path.abspath, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(Path(__file__).with_name("trial"), scratch)
        os.chdir(scratch)
        os.environ.update(ABA_STATE_DIR=f"{scratch}/state", ABA_SYSFS=str(planted_board("sys")))
        _, record = SETS[Path(destination).parent.name]
        record()
        forget_machine(scratch)
        os.makedirs(destination, exist_ok=True)
        for path in Path("runs").iterdir():
            if not Path(destination, path.name).exists():
                shutil.move(path, destination)
