"""Every example in the README and the manual runs, among files of the names that it uses."""
import json
import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
import yaml

import planted
import sysfs
from board import SSHD, Board
from support import BUILD, ROOT, rows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"

# One needs the ork runtime's source, and the other is what runs this file.
NOT_RUN = re.compile(r"make libork|tests/run")
# These need an NPU, so here they must end in "cannot tell". tests/ork runs them against doubles.
NEEDS_BOARD = re.compile(r"--backend npu|aba-ork sram-|weight-sram")
# The stand-in board's sudo would be the machine's own, and the model's full shapes take minutes.
SUBSTITUTES = [("'sudo aba'", "aba"), ("tune qwen2.5-7b ", "plan qwen2.5-7b "), (" ktile ", " ")]
# A test must leave the machine's caches alone, and need no second compiler.
SUBSTITUTES += [("sync; ", ""), ("/proc/sys/vm/", ""), ("gcc,clang", "gcc,cc")]
# Less work shows as much.
SUBSTITUTES += [("run cores", "run cores --set M=16"), ("seq 300000", "seq 3000")]
SUBSTITUTES += [(" --profile", " --profile --profile-time 0.2s"), ("run dtype", "plan dtype")]


# Left alone, a run goes on for seconds to narrow its intervals. One that must settle a claim, or
# that sets its own number of trials, is run as written.
BRIEF_ABA = f"""#!/bin/bash
case " $* " in
*" --runs "* | *" -r "* | *-trials" "* | *" --expect "*) ;;
" run "* | " compare "* | " time "*) set -- "$@" --max-trials 3 ;;
" resume "*) set -- "$@" --max-trials 6 --precision 0.1% ;;
" bisect "*) set -- "$@" --precision none ;;
" doctor "*) set -- "$@" --time 0.1s ;;
esac
exec '{BUILD}/aba' "$@"
"""


def blocks(page):
    found = re.findall(r"^( *)```(\w*)\n(.*?)^\1```", page.read_text(), re.M | re.S)
    return [(language, textwrap.dedent(block)) for _, language, block in found]


def examples(wanted):
    """Each distinct block. The tutorial's build on each other, and have a test of their own."""
    names = {block: f"{page.stem}-{number}" for page in PAGES if page != TUTORIAL
             for number, (language, block) in enumerate(blocks(page), 1)
             if language == wanted and not NOT_RUN.match(block)}
    return [pytest.param(block, id=name) for block, name in names.items()]


def session(block):
    """Each command of a console block, with the output that is shown for it."""
    return [step.split("\n", 1) for step in re.split(r"^\$ ", block, flags=re.M)[1:]]


def write(name, text, mode=0o644):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    Path(name).chmod(mode)


def stage_data(aba, example):
    write("file", "TODO\n")
    write("old.txt", "ms\n20\n21\n22\n")
    write("new.txt", "ms\n10\n11\n12\n")
    write("timings.csv", "sram,dram\n1,2\n1.1,2.1\n1,2.2\n")
    write("hyperfine.json", json.dumps({"results": [
        {"command": name, "times": [time, time * 1.01, time * 1.02]}
        for name, time in (("a", 1), ("b", 2))]}))
    Path("perf").mkdir()
    for name in "parse", "render":
        planted.write({"a": 2, "b": 1}, name=f"perf/{name}", expect="better")
    if "aba-runs" in example:
        undecided = planted.write({"a": 9, "b": 9}, name="cores", trials={"max": 3},
                                  script="echo >>count; echo t=$((T + $(wc -l <count) % 5))")
        aba("run", undecided, "--seed", 1, "--out", "aba-runs/cores-1")
    write("wiki/Results.md", "<!-- aba:begin index -->\n<!-- aba:end index -->\n")


@pytest.fixture
def brief_aba(tmp_path, monkeypatch):
    write("bin/aba", BRIEF_ABA, 0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{BUILD}:{os.environ['PATH']}")


@pytest.fixture
def programs(brief_aba):
    """Stand-ins for the reader's own programs, which print what the examples read."""
    for source in "sum.c", "solve.c":
        write(source, "int main(void) { return 0; }\n")
    write("lines.txt", "b\na\n")
    scripts = {
        "stream": "",
        "matmul": "echo jobs=2 sram_bytes=4096 call_us=9 cores_used=$4 ktile_used=${KTILE:-0} "
                  "correct=1 cksum=7; echo took 5 >&2",
        "bin/llama-bench": """echo '[{"avg_ts": 12.5, "n_gpu_layers": 0}]'""",
    }
    for build, time in ("old", 10), ("new", 5):
        scripts[f"suite-{build}"] = f"{ROOT}/tests/suite/fake_suite BM_parse={time} BM_print=3"
    for name, script in scripts.items():
        write(name, f"#!/bin/sh\n{script}\n", 0o755)


def stage_repository():
    write("Makefile", "bench:\n\tcp work bench\nclean:\n\trm -f bench\n")
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    for seconds in 0.1, 0.001:
        write("work", f"#!/bin/sh\nsleep {seconds}\n", 0o755)
        subprocess.run([*git, "add", "work", "Makefile"], check=True)
        subprocess.run([*git, "commit", "-qm", "work"], check=True)


@pytest.fixture
def stage(aba, programs, tmp_path, monkeypatch, example):
    stage_data(aba, example)
    stage_repository()
    write("bin/sudo", '#!/bin/sh\nexec env "$@"\n', 0o755)
    ssh = shutil.which("ssh")
    write("bin/ssh", f'#!/bin/sh\nexec {ssh} -F {tmp_path}/ssh_config "$@"\n', 0o755)
    monkeypatch.setenv("PARALLEL_HOME", str(tmp_path))
    if "--host" in example and not SSHD:
        pytest.skip("needs sshd")
    boards = [Board(tmp_path, name, tmp_path / "ssh_config")
              for name in ("rock1", "rock2") if "--host" in example]
    yield
    for board in boards:
        board.cut_power()


def shell(line):
    for written, run in SUBSTITUTES:
        line = line.replace(written, run)
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, timeout=1200)


def assert_answered(done):
    """These time real programs, so on a busy machine the A-B-A gate may rightly void them."""
    said = " ".join((done.stdout + done.stderr).split())
    assert done.returncode == 0 or (done.returncode == 3 and "did not return" in said), said


def assert_like(shown, done):
    """Figures and verdicts vary, but questions, headings and the count of claims do not."""
    assert_answered(done)
    printed = (done.stdout + done.stderr).split()
    steady = r".*\?$|\S+ +change .* verdict|.*: rewrote .*|^\d+ claim.*"
    for part in re.findall(steady, shown, re.M):
        assert " ".join(part.split()) in " ".join(printed) or done.returncode, done.stdout


@pytest.mark.parametrize("example", examples("sh"))
def test_shell_example(stage, example):
    for line in example.replace("\\\n", " ").splitlines():
        done = shell(line)
        if NEEDS_BOARD.search(line):
            assert done.returncode == 3, line + done.stderr
        elif "--profile" in line and done.returncode and "perf_event_paranoid" in done.stderr:
            pytest.skip("the kernel forbids sampling")
        else:
            assert_answered(done)


@pytest.mark.parametrize("example", ["aba-runs"])
def test_the_example_in_each_help(aba, stage):
    write("data", "TODO\n")
    Path("cores.yaml").unlink()  # it would hide the installed experiment
    subprocess.run(["git", "tag", "v1.2", "HEAD~1"], check=True)
    Path("aba-runs/cores-1").rename("aba-runs/cores-20261225-093000")
    commands = re.findall(r"^  ([a-z]+)  +[A-Z]", aba("--help").stdout, re.M)
    helps = aba("--help").stdout + "".join(aba(command, "--help").stdout for command in commands)
    lines = dict.fromkeys(re.findall(r"Example:\n  (.*)", helps))
    assert len(lines) >= len(commands)
    for line in lines:
        # The search would take most of a minute, and tests/tune runs it.
        assert_answered(shell(line.replace("aba tune qwen", "aba plan qwen")))


@pytest.mark.parametrize("example", examples("yaml"))
def test_experiment_example(aba, programs, monkeypatch, example):
    brief = example.replace("500000", "500").replace("-n 20000", "-c 2 -n 300")
    experiment = {"command": "true", "trials": 3} | yaml.safe_load(brief)
    if "system" in example:
        cpus = sorted(os.sched_getaffinity(0))
        board = sysfs.rk3588("sys", little=(cpus[-1] + 1,), big=(cpus[:1],))
        monkeypatch.setenv("ABA_SYSFS", os.fspath(board))
    if "load:" in example and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("a load needs a CPU of its own")
    if "redis" in example and not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    if "confirm" in experiment:
        write(f"{experiment['confirm']}.yaml", "command: ./matmul\nmetrics: [call_us]\ntrials: 3")
    write("example.yaml", json.dumps(experiment))
    done = aba("tune" if "space" in experiment else "run", "example.yaml", "--out", "out",
               status=None)
    assert_answered(done)
    assert {row["status"] for row in rows("out")} == {"ok"}


def test_the_tutorial_from_start_to_end(brief_aba):
    files = {"yaml": "levels.yaml", "markdown": "Results.md"}
    for language, block in blocks(TUTORIAL):
        if language in files:
            with open(files[language], "a") as file:
                file.write(block)
            continue
        assert language == "console"
        for command, shown in session(block):
            assert_like(shown, shell(command))
    assert "| case | level=6 | level=1 | change |" in Path("Results.md").read_text()


def test_quickstart_ends_in_a_verdict(brief_aba):
    """Installing and building have steps of their own in CI, so here they do nothing."""
    shutil.copy(ROOT / "quickstart", ".")
    for tool in "install-packages", "build":
        write(f"tools/{tool}", "#!/bin/sh\n", 0o755)
    write("build/aba", BRIEF_ABA, 0o755)
    ((command, shown),) = [step for page in PAGES if page != TUTORIAL
                           for language, block in blocks(page) if language == "console"
                           for step in session(block)]
    done = shell(command)
    assert_like(shown, done)
    assert re.search(r"^gzip -1 .* (better|inconclusive|void) ", done.stdout, re.M)


def test_the_tables_of_results_are_current(aba):
    aba("report", ROOT / "results/regcmd-replication", "--update", ROOT / "results/README.md",
        "--check")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("bench/*/README.md"))],
                         ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[[^]]*\]\((docs/[^)#]*)\) ", PAGES[0].read_text(), re.M)
    assert {ROOT / path for path in listed} == set(PAGES[1:])
