"""Small views of what `aba analyze --format json` prints."""
import shlex
from pathlib import Path


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return path


def medians(result, metric=None):
    """{arm, or (case, arm): (count, median)} of one metric; by default, of the first."""
    metric = metric or result["summaries"][0]["metric"]
    return {(s["arm"] if s["case"] == "default" else (s["case"], s["arm"])):
            (s["count"], float(f"{s['median']:.12g}"))
            for s in result["summaries"] if s["metric"] == metric}


def figures(result, digits=9):
    """Every comparison, without its words and whatever the order."""
    def near(value):
        return None if value is None else round(value, digits)
    return {(c["case"], c["metric"], c["baseline"], c["arm"]):
            (c["verdict"], c["trials"], near(c["change"]), near(c["low"]), near(c["high"]))
            for c in result["comparisons"]}


def notes(result):
    return "\n".join(result["notes"])


def commands(done):
    """The arguments of each command that a question printed."""
    return [shlex.split(line)[1:] for line in done.stderr.splitlines()
            if line.startswith("    aba ")]
