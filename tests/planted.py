"""Experiment files whose commands print the values that a test plants."""
import json
from pathlib import Path


def write(levels, name="e", script="echo t=$T", **keys):
    """One factor, `x`, whose levels set T; each trial runs `script` in a shell."""
    experiment = {
        "command": ["sh", "-c", script.replace("{", "{{").replace("}", "}}")],
        "factors": {"x": {level: {"env": {"T": value}} for level, value in levels.items()}},
        "metrics": {"t": {"better": "lower"}},
    } | keys
    path = Path(f"{name}.yaml")
    path.write_text(json.dumps(experiment, indent=1, ensure_ascii=False), encoding="utf-8")
    return path


def events(folder, name):
    lines = (Path(folder) / "events.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == name]


def record(folder):
    return json.loads((Path(folder) / "run.json").read_text())


def blocks(rows):
    """Each block's number and its (arm, kind) pairs."""
    found = {}
    for row in rows:
        if row["kind"] != "warmup":
            found.setdefault(int(row["block"]), []).append((row["arm"], row["kind"]))
    return found
