"""The one next step, and how to repeat a run: each follows the evidence, and each command runs."""
import csv
import json
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

import planted
from support import BUILD, ROOT, rows

# Values within about 10% of T, which are the same on every machine.
NOISY = ("[ -e n ] && read n < n; n=$((n + 1)); echo $n > n; "
         "echo t=$((T + n * n * 7919 % 199))")


def shell(command, status=(0,)):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=120,
                          env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert done.returncode in status, command + done.stdout + done.stderr
    return done


def printed_commands(done):
    """Each stands indented or fenced on lines of its own, or after a colon at the end of one."""
    text = (done.stdout + done.stderr).replace("\\\n", "")
    return re.findall(r"(?:^ {4}|^```sh\n|: )(aba (?!\w*:)\w+ .*)$", text, re.M)


def plant_trials(folder, seconds):
    """The run took this long, and its trials only computed."""
    table = rows(folder)
    for number, row in enumerate(table):
        wall = 1 + number * number % 7 / 100
        row |= {"start_s": seconds * number / len(table), "wall_s": wall, "user_s": 0.97 * wall,
                "sys_s": 0.02, "cpu_wait_s": 0, "status": "ok"}
    with open(Path(folder, "trials.csv"), "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([table[0], *(r.values() for r in table)])


@pytest.fixture
def open_run(aba):
    """An inconclusive run. Its length and the machine's readings are planted afterwards."""
    def make(seconds=0, readings=(), could_slice=False, folder="it's open"):
        aba("run", planted.write({"a": 1000, "b": 1030}, script=NOISY, trials=4), "--out", folder,
            "--seed", 1)
        plant_trials(folder, seconds)
        Path(folder, "events.jsonl").write_text("".join(
            json.dumps({"event": "machine", "block": 1, "foreign_cpu": 0} | reading) + "\n"
            for reading in readings))
        record = planted.record(folder)
        record["experiment"]["could_slice"] = could_slice
        record["machine"]["cpus"] = 2
        Path(folder, "run.json").write_text(json.dumps(record))
        return aba.json("analyze", folder)["next_step"]
    return make


def test_an_answered_question_gets_no_advice(aba):
    path = planted.write({"a": 1000, "b": 2000}, trials=20,
                         script=NOISY.replace("(T +", "(T + 20 * n +"))
    text = " ".join(aba("run", path, "--out", "out").stdout.split())
    assert "drifted" in text and not re.search("Next step|warmup|prepare|cool_to", text)
    assert aba.json("analyze", "out")["next_step"] is None


def test_a_decided_claim_is_an_answer(aba, open_run):
    assert open_run()["command"] == "aba resume 'it'\\''s open' --time 1min"
    done = aba("check", "it's open", "--expect", "not worse", "--margin", "90%")
    assert "Next step" not in done.stdout and "would decide" not in done.stdout


def test_a_change_that_rounds_to_zero_has_no_sign(aba):
    Path("t.csv").write_text("old,new\n" + "".join(f"{t},{t - 1}\n" for t in range(9000, 9012)))
    done = aba("check", "t.csv", "--expect", "not worse", "--better", "lower")
    assert "not worse  0.0% (" in done.stdout and "-0.0%" not in done.stdout


HOT = [{"temperatures_c": {"soc": 50}}, {"temperatures_c": {"soc": 80}}]


@pytest.mark.parametrize("run, words", [
    ({"seconds": 0.1, "readings": HOT, "could_slice": True}, "Add trials"),
    ({"seconds": 30, "readings": [{"foreign_cpu": 1.3}, {"foreign_cpu": 1.5}]}, "took 1.4 of"),
    ({"seconds": 30, "readings": HOT}, "cool_to"),
    ({"seconds": 30, "could_slice": True}, "aba run --sliced e.yaml"),
    ({"seconds": 1e5}, "--margin")])
def test_advice_follows_the_evidence(open_run, run, words):
    step = json.dumps(open_run(**run))
    assert words in step and ("cool_to" in step) == (words == "cool_to")


def test_the_advice_to_slice_runs(aba):
    command = "true 'it is'\n:"
    aba("compare", "--shell", "sh", command, command + " b", "-r", 3, "--seed", 1, "--out", "out",
        status=None)
    plant_trials("out", seconds=1000)
    Path("out/events.jsonl").write_text("")
    [printed] = re.findall(r"^    (aba compare --sliced .*?)\n\n", aba("analyze", "out").stdout,
                           re.M | re.S)
    shell(printed + " --out again", status=(0, 3))
    assert planted.record("again")["experiment"]["commands"] == [command, command + " b"]
    assert planted.record("again")["design"]["sliced"]


@pytest.mark.parametrize("flags, could", [([], True), (["--sliced"], False),
                                          (["--show-output"], False), (["--build", "true"], False)])
def test_turns_are_offered_only_where_they_are_allowed(aba, flags, could):
    aba("compare", "true a", "true b", "-r", 3, "--out", "out", *flags, status=None)
    assert planted.record("out")["experiment"].get("could_slice", False) == could


def test_every_printed_command_runs(aba):
    Path("ready").write_text("")
    failing = planted.write({"a": 1, "b": 2}, name="failing", script="test -e ready && echo t=$T")
    open_ = planted.write({"a": 1000, "b": 1030}, name="open", script=NOISY, trials=4)
    search = planted.write({}, name="search", factors=None, space={"env": {"T": [2, 1]}})
    search.write_text(search.read_text().replace('"factors": null,', ""))
    Path("ready").unlink()
    outputs = [aba("run", failing, "--out", "a b", status=3),
               aba("analyze", "a b", status=3),
               aba("run", failing, "--out", "a b", status=2),
               aba("run", search, status=2),
               aba("run", open_, "--out", "$open", "--seed", 1),
               aba("check", "$open", "--expect", "not worse", status=3),
               aba("compare", "true 'a b'", "true", "-r", 3, "--out", "c",
                   "--prepare", "true", "--format", "markdown", status=None),
               aba("report", "$open")]
    Path("ready").touch()
    for number, done in enumerate(outputs):
        commands = printed_commands(done)
        assert commands, done.stdout + done.stderr
        for command in commands:
            brief = f" --max-trials {4 + number}" if "--time" in command else ""
            shell(command + brief, status=(0, 3) if " compare " in command else (0,))


@pytest.mark.parametrize("folder", ["-x", "a long name that no terminal has room for " * 2 + "'"])
def test_a_run_that_stopped_is_finished_by_each_command_printed_for_it(aba, folder):
    path = planted.write({"a": 1, "b": 2}, trials=60)
    full = aba("run", path, f"--out={folder}", status=3,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000)))
    for done in full, aba("analyze", f"./{folder}"):
        [command] = re.findall(r"aba resume .*", done.stdout + done.stderr)
        assert "worse" in shell(command).stdout


def test_no_command_is_printed_for_a_run_that_cannot_be_resumed(aba):
    for run in (ROOT / "tests/stored/format-1/runs").glob("unfinished*"):
        shutil.copytree(run, run.name)
        text = " ".join(aba("analyze", run.name, status=None).stdout.split())
        assert "only aba 0.1 can finish" in text and "aba resume" not in text


def test_a_new_experiment_runs_as_told(aba):
    [command] = printed_commands(aba("new", "it's mine"))
    assert "trials" in shell(command + " --max-trials 3", status=(0, 3)).stdout


def test_every_command_that_a_message_names_has_those_flags(aba):
    """Messages and the experiments' comments also name commands that their reader completes."""
    known = re.findall(r"^  ([a-z]+)  +[A-Z]", aba("--help").stdout, re.M)
    helps = {command: aba(command, "--help").stdout for command in known}
    texts = [path.read_text() for path in ROOT.glob("experiments/*.yaml")]
    for path in (*ROOT.glob("analysis/**/*.c"), *ROOT.glob("harness/**/*.c")):
        joined = re.sub(r'"\s*(\\\n)?\s*"', "", path.read_text())
        texts += re.findall(r'"((?:[^"\\\n]|\\.)*)"', joined)
    named = [found for text in texts for found in re.findall(r"(`?)aba ([a-z]+)([^`;\n]*)", text)]
    assert len(named) > 60
    for quoted, command, rest in named:
        assert command in known or not quoted, command + rest
        for flag in re.findall(r" (--[a-z-]+)", rest) if command in known else ():
            assert re.search(flag + r"\s", helps[command]), command + rest


def test_a_page_lets_its_reader_repeat_the_run(aba):
    shell("git init -q . && git -c user.name=t -c user.email=t@example.org commit -q "
          "--allow-empty -m first")
    path = planted.write({"a": 1, "b": 2}, vars={"N": 1}, build="true {N}", expect="not worse",
                         env={"API_TOKEN": "hunter2", "URL": "https://me:hunter2@example.org/"})
    live = aba("check", path, "--set", "N=2", "--margin", "7%", "--out", "out", "--format",
               "markdown", status=1).stdout
    stored = aba("report", "out/e" if Path("out/e").exists() else "out").stdout
    commit = shell("git rev-parse HEAD").stdout[:10]
    for page in live, stored:
        assert "aba check e.yaml --set=N=2 --margin=7% --format=markdown\n" in page
        assert f"commit {commit}" in page and '"build": "true {N}"' in page
        assert re.search(r"\| \*\*broken\*\* \|.* not worse \|", page)
        assert "hunter2" not in page and "example.org" in page


def test_an_index_links_to_each_run(aba, stored):
    runs = stored("one", name="one"), stored("two", name="two")
    for form, link in ("markdown", "[two](#run-2)"), ("mediawiki", "[[#run-2|two]]"):
        page = aba("report", *runs, "--format", form).stdout
        assert link in page and re.search(r'<span id="run-2"></span>\n\n[#=]+ two', page)


def test_close_values_get_the_digits_that_tell_them_apart(aba):
    path = planted.write({"a": 31.4913, "b": 31.5320}, script="echo t=$T ppl=$T", trials=3,
                         metrics={"t": {}, "ppl": {"role": "info"}})
    page = aba("run", path, "--format", "markdown").stdout
    assert "| a | 31.49 |" in page and "| b | 31.53 |" in page
    assert "| ppl | 31.49 | 31.53 |" in page


def test_a_name_is_no_mention_on_github(aba, stored):
    page = aba("report", stored("run", cases=["by @octocat", "see #12", "me@example.org"])).stdout
    assert "by `@octocat`" in page and "see `#12`" in page and "me@example.org" in page
