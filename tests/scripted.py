"""Experiments whose trials do something at a chosen moment."""
import json
from pathlib import Path


def scripted(folder, name="x", each="", at=None, **keys):
    """Write NAME.yaml and its script. Every trial runs the shell line `each`, and trial N runs
    `at[N]` too. The metric `v` is 100 for arm a and 200 for arm b; `keys` replace the file's."""
    folder = Path(folder)
    log = folder / f"{name}.log"
    cases = "".join(f"{number}) {line} ;;\n" for number, line in (at or {}).items())
    script = folder / f"{name}.sh"
    script.write_text(f"""#!/bin/sh
echo "$1" >> '{log}'
n=$(wc -l < '{log}')
case $n in
{cases}esac
{each}
echo v=$(($1 + n % 2))
""")
    script.chmod(0o755)
    experiment = {
        "command": [f"{{dir}}/{name}.sh", "{V}"],
        "factors": {"f": {"a": {"vars": {"V": 100}}, "b": {"vars": {"V": 200}}}},
        "metrics": {"v": {"better": "lower"}},
        "trials": {"min": 4, "max": 4},
        "warmup": 0,
        **keys,
    }
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({key: value for key, value in experiment.items()
                                if value is not None}, indent=1))
    return path


def trials_started(experiment):
    log = experiment.with_suffix(".log")
    return len(log.read_text().splitlines()) if log.exists() else 0
