"""The rules of docs/architecture.md that a machine can check, on the product's C files."""
import graphlib
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from support import BUILD, ROOT

# A folder may include its own layer and those before it.
LAYERS = [["base"], ["stats"], ["model"], ["method"], ["verdict"], ["folder"], ["import"],
          ["search"], ["report"], ["machine", "process", "supervisor", "load"], ["spec"],
          ["schedule"], ["live"], ["meters"], ["build"], ["turns"], ["calls"],
          ["suite"], ["profile"], ["engine"],
          ["workflow"], ["remote"], ["cli"]]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
SOURCES = {str(path.relative_to(ROOT)): path.read_text() for top in ("analysis", "harness", "ork")
           for path in sorted((ROOT / top).rglob("*.[ch]"))}
TYPE_DEFINITION = re.compile(
    r"^(?:\} (\w+);|typedef (?:struct|enum|union) \{.*\} (\w+);|struct (\w+) \{"
    r"|typedef [^(\n]*\(\*(\w+)\)|typedef (?!struct )[\w *]+?(\w+);)", re.MULTILINE)


def symbols():
    """Which files define each symbol, and which symbols each file uses."""
    files = {}
    for command in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(BUILD, command["file"]).resolve().relative_to(ROOT)
        if str(source) in SOURCES and (BUILD / command["output"]).exists():
            files[command["output"]] = str(source)
    listing = subprocess.check_output(["nm", "-APg", *files], cwd=BUILD, text=True)
    definers, uses = defaultdict(set), defaultdict(set)
    for line in listing.splitlines():
        output, name, kind = line.split()[:3]
        source = files[output.rstrip(":")]
        if kind == "U":
            uses[source].add(name)
        else:
            definers[name].add(source)
    return definers, uses


def test_no_files_call_each_other_in_a_circle():
    definers, uses = symbols()
    assert len(uses) > 100
    # ork's programs are linked apart from aba's, and its preloaded library stands in for libc.
    calls = {source: {definer: name for name in sorted(names) for definer in definers[name]
                      if definer.startswith("ork/") == source.startswith("ork/")}
             for source, names in uses.items()}
    circles = []
    while True:
        try:
            graphlib.TopologicalSorter(calls).prepare()
            break
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            circles.append("".join(f"{caller} -{calls[caller][called]}-> "
                                   for caller, called in zip(circle, circle[1:])))
            del calls[circle[0]][circle[1]]
    assert not circles, "\n".join(circles)


def test_no_type_name_is_defined_twice():
    homes = defaultdict(set)
    for source, text in SOURCES.items():
        for groups in TYPE_DEFINITION.findall(text):
            homes["".join(groups)].add(source)
    assert homes["Study"] == {"analysis/model/study.h"}
    twice = [f"{name}: {sorted(files)}" for name, files in homes.items() if len(files) > 1]
    assert not twice, "\n".join(twice)


def test_includes_follow_the_layers():
    upward = [f"{source} includes {folder}/{header}"
              for source, text in SOURCES.items() if not source.startswith("ork/")
              for folder, header in re.findall(r'^#include "(\w+)/(.*)"', text, re.MULTILINE)
              if DEPTH.get(folder, len(LAYERS)) > DEPTH.get(source.split("/")[1], 0)]
    assert not upward, "\n".join(upward)
