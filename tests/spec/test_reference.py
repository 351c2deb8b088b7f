"""The parser, the schema, the manual, the examples and `aba new` keep in step."""
import importlib.util
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from support import ROOT

module = importlib.util.spec_from_file_location("reference", Path(__file__).parent / "reference.py")
reference = importlib.util.module_from_spec(module)
module.loader.exec_module(reference)

MANUAL = reference.MANUAL.read_text(encoding="utf-8")
VALIDATOR = jsonschema.Draft7Validator(json.loads(reference.SCHEMA.read_text(encoding="utf-8")))
SMALLEST = {"command": "run", "factors": {"f": {"a": {}, "b": {}}}}


def examples():
    """The YAML blocks of the docs that are about experiments, and not CI workflows, say."""
    for page in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]:
        blocks = re.findall(r"^```ya?ml\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
        for number, block in enumerate(blocks, 1):
            if not re.search(r"^\s*(jobs:|steps:|- (name|run|uses):.*\n\s*(run|uses|with):)", block,
                             re.M):
                yield pytest.param(block, id=f"{page.name}-{number}")


def test_the_schema_and_the_manual_are_those_of_the_table():
    table = reference.key_table()
    VALIDATOR.check_schema(VALIDATOR.schema)
    assert json.loads(reference.schema_text(table)) == VALIDATOR.schema, reference.__doc__
    assert reference.manual_text(table) == MANUAL, reference.__doc__
    assert sorted(re.findall(r"<!-- keys: (\w+)", MANUAL)) == sorted(reference.tables(table))


@pytest.mark.parametrize("path", sorted(ROOT.glob("experiments/**/*.yaml")), ids=lambda p: p.name)
def test_shipped_experiment(aba, path):
    VALIDATOR.validate(yaml.safe_load(path.read_text(encoding="utf-8")))
    aba("plan", path)


@pytest.mark.parametrize("block", examples())
def test_example_in_the_docs(load, block):
    """A fragment can only be held to the schema; a whole file must load as well."""
    example = yaml.safe_load(block)
    VALIDATOR.validate(example if "space" in example else {**SMALLEST, **example})
    if "command" in example and ("factors" in example or "space" in example):
        assert len(load(block, whole=True)["design"]["arms"]) > 1


@pytest.mark.parametrize("addition, valid", [
    ({"timeout": "1h 30min", "grace": 0, "trials": {"time": 90}, "env": None}, True),
    ({"system": {"cpus": [0, "2-3"], "frequency": {"npu": "1ghz"}, "cool_to": "55.5 C"}}, True),
    ({"load": {"kind": "memory", "buffer": "1G", "threads": "{N}"}, "vars": {"N": 2}}, True),
    ({"expect": {"is": "same"}, "metrics": {"x": None}, "command": ["run", 1, True]}, True),
    ({"comand": "x"}, False), ({"margin": 3}, False), ({"trials": 2}, False),
    ({"trials": {"min": 2}}, False), ({"confirm": "x"}, False), ({"space": {}}, False),
    ({"system": {"frequency": 1800}}, False), ({"system": {"cpus": "fast"}}, False),
    ({"metrics": {"x": {"better": "up"}}}, False), ({"expect": [{"arm": "b"}]}, False),
    ({"factors": {"f": {"a": {"warmup": 1}, "b": {}}}}, False), ({"timeout": "soon"}, False),
], ids=str)
def test_the_schema_and_the_parser_agree(aba, addition, valid):
    Path("x.yaml").write_text(json.dumps({**SMALLEST, **addition}))
    assert VALIDATOR.is_valid({**SMALLEST, **addition}) == valid
    aba("plan", "x.yaml", status=0 if valid else 2)


def test_the_manual_page_has_every_key():
    subprocess.run([sys.executable, ROOT / "docs/man/from_markdown.py", reference.MANUAL, "page.5"],
                   check=True)
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    done = subprocess.run(["groff", "-t", "-man", "-ww", "-Tutf8", "-P-cbou", "page.5"],
                          capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == "" and "`" not in done.stdout
    for _, keys in reference.sections(reference.key_table()):
        for key in keys:
            assert re.search(rf"^ +{key['name']}\b", done.stdout, re.M), key["name"]
    assert r"hw: {regex: 'took ([\d.]+)', from: stderr, unit: us, role: info}" in done.stdout


def test_a_new_file_runs_as_it_is(aba):
    assert "aba run 'my test.yaml'" in aba("new", "my test").stdout
    VALIDATOR.validate(yaml.safe_load(Path("my test.yaml").read_text()))
    (row,) = aba.json("run", "my test.yaml", "--max-trials", 3)["comparisons"]
    assert (row["baseline"], row["arm"], row["trials"]) == ("fast", "small", 3)


def test_the_lines_that_a_new_file_suggests_work(aba, load):
    aba("new", "start.yaml")
    text = re.sub(r"^# (\w+: )", r"\1", Path("start.yaml").read_text(), flags=re.M)
    design = load(text, whole=True)["design"]
    assert len(design["cases"]) == 2 and design["claims"][0]["is"] == "worse"


def test_new_never_overwrites(aba):
    Path("mine.yaml").write_text("mine")
    Path("link.yaml").symlink_to("nowhere")
    for name in "mine", "link":
        assert "already exists" in aba("new", name, status=2).stderr
    assert Path("mine.yaml").read_text() == "mine" and not Path("nowhere").exists()
    assert "cannot create" in aba("new", "no/folder", status=2).stderr
