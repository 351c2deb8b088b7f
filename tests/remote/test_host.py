"""--host while all goes well, and with bad input."""
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from planted import record
from scripted import scripted
from support import BUILD, ROOT, rows
from sysfs import rk3588

NOBODY = 65534


def test_a_run_is_mirrored_and_reads_as_a_local_one(aba, tmp_path, board, host):
    before = board.tree.settings()
    done = aba("run", scripted(tmp_path, each="touch ran-here"), *host, "--out", "out")
    assert done.stdout == aba("analyze", "out").stdout and "worse" in done.stdout
    assert "trials are in out" in done.stderr
    for file in board.run_folder().iterdir():
        assert (tmp_path / "out" / file.name).read_bytes() == file.read_bytes()
    assert (board.home / "ran-here").exists()
    assert record("out")["settings"]["pinned"] and board.tree.settings() == before


def test_arguments_and_paths_stay_text(aba, tmp_path, board, host):
    folder = tmp_path / "it's a $(touch pwned) folder"
    folder.mkdir()
    experiment = folder / "-x y.yaml"
    experiment.write_text("""
command: [sh, -c, 'printf "%s\\n" "$1" >> got', sh, "{TEXT}"]
vars: {TEXT: none}
factors: {f: {a: {}, b: {}}}
trials: {max: 3}
""")
    text = "--out a  'b' \"c\" $(touch pwned) `touch pwned`; %41 \\ é"
    aba("run", experiment, *host, "--set", f"TEXT={text}", "--out", folder / "o ut", status=None)
    assert set((board.home / "got").read_text().splitlines()) == {text}
    assert rows(folder / "o ut") and not list(tmp_path.rglob("pwned"))


def test_only_the_files_that_dir_names_are_sent(aba, tmp_path, board, host):
    named = ["x.yaml", "my data.txt", "in-1.bin", "in-2.bin", "tree/a/b", "../up.txt",
             "tree/a/run.json"]
    earlier_run = [f"tree/old/{name}" for name in ("run.json", "trials.csv", "experiment.yaml")]
    for name in named + earlier_run + ["private.txt", "tree/.git/config"]:
        path = tmp_path / "perf" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    Path("perf/x.yaml").write_text("""
# {dir} is this folder
command: cat "{dir}/my data.txt" {dir}/in-{N}.bin {dir}/../up.txt
setup: [ls, "{dir}/tree"]
factors: {n: {one: {vars: {N: 1}}, two: {vars: {N: 2}}}}
trials: {max: 3}
""")
    aba("run", "perf/x.yaml", *host, "--out", "out", status=None)
    assert {row["status"] for row in rows("out")} == {"ok"}
    files, = board.home.glob("aba-runs/remote/files-*")
    sent = {"/" + str(path.relative_to(files)) for path in files.rglob("*") if path.is_file()}
    assert sent == {os.path.normpath(tmp_path / "perf" / name) for name in named}


def test_a_failed_trial_comes_back_and_the_run_can_be_resumed(aba, tmp_path, host):
    done = aba("run", scripted(tmp_path, at={5: "echo no luck >&2; exit 7"}), *host, "--out", "out",
               status=3)
    assert "no luck" in done.stderr and "aba resume out" in done.stderr
    assert rows("out")[-1]["status"] == "exit 7"
    assert aba.json("resume", "out")["comparisons"][0]["verdict"] == "worse"
    finished = rows("out")
    assert "worse" in aba("resume", "out").stdout and rows("out") == finished


def test_check_writes_its_files_here(aba, tmp_path, host, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    suite = [scripted(tmp_path, "true", expect="worse"), scripted(tmp_path, "false", expect="same")]
    done = aba("check", *suite, *host, "--out", "out", "--junit", "claims.xml", status=1)
    assert done.stdout == aba("check", "out/true", "out/false", status=1).stdout
    assert Path("claims.xml").read_text().count("<failure") == 1
    assert "broken" in Path("summary.md").read_text()


def test_tune_uses_the_boards_cache(aba, tmp_path, board, host):
    scripted(tmp_path, "whole", factors={"V": {"a": {}, "b": {}}}, vars={"V": 200})
    experiment = scripted(tmp_path, factors=None, trials=None, confirm="whole",
                          space={"vars": {"V": [200, 100, 300]}})
    winner, = aba.json("tune", experiment, *host, "--out", "out")["winners"]
    assert str(winner["settings"]["V"]) == "100" and not winner["cached"]
    assert rows("out") and record("out/confirm")["state"] == "done"
    winner, = aba.json("tune", experiment, *host, "--out", "again")["winners"]
    assert winner["cached"] and not rows("again")
    assert list(board.home.glob(".cache/aba/*"))


def test_an_installed_name_is_the_boards(aba, host):
    aba("run", "noise", *host, "--max-trials", 3, status=None)
    folder, = Path("aba-runs").glob("noise-*")
    assert record(folder)["state"] == "done"
    assert "no file or installed experiment" in aba("run", "nothing", *host, status=2).stderr
    assert list(Path("aba-runs").iterdir()) == [folder]


def test_a_talkative_login_does_no_harm(aba, tmp_path, host):
    aba("run", scripted(tmp_path), *host, "--remote-aba", "echo '{}'; printf Welcome; aba")


@pytest.mark.skipif(os.getuid() != 0, reason="needs root")
def test_under_sudo_root_pins_and_the_user_runs(aba, tmp_path, board, host):
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, NOBODY, NOBODY)
        if subprocess.run(["test", "-x", BUILD / "aba-supervisor"], user=NOBODY).returncode:
            pytest.skip("other users cannot reach the build folder")
        tree = rk3588(Path(home, "sys"))
        Path("x.yaml").write_text(f"""
command: sh -c 'echo $(id -u) $(cat {tree.file("dmc", "governor")}) > seen'
factors: {{f: {{a: {{}}, b: {{}}}}}}
trials: {{max: 3}}
""")
        done = aba("run", "x.yaml", *host, "--sysfs", tree, "--remote-aba",
                   f"cd {home} && ABA_STATE_DIR={home}/state SUDO_UID={NOBODY} aba", status=None)
        assert "trials are in" in done.stderr
        assert Path(home, "seen").read_text() == f"{NOBODY} performance\n"
        assert {path.stat().st_uid for path in Path(home, "aba-runs").rglob("*")} == {NOBODY}


@pytest.mark.parametrize("remote_aba, message", [
    ("no-such-aba", "cannot start aba on rock1"),
    ("true", "no aba answered"),
    ("""echo '{"aba": "hello", "protocol": 1, "version": "0.0.1"}'; read x; :""", "has aba 0.0.1"),
])
def test_a_missing_or_other_aba_is_a_clear_error(aba, tmp_path, host, remote_aba, message):
    done = aba("run", scripted(tmp_path), *host, "--remote-aba", remote_aba, "--out", "out",
               "--recover", "touch recovered", status=2)
    assert message in done.stderr and "--remote-aba" in done.stderr
    assert not Path("out").exists() and not Path("recovered").exists()


def test_a_board_that_refuses_the_key_keeps_its_power(aba, tmp_path, board, host):
    (board.folder / "user_key.pub").write_text("")
    done = aba("run", scripted(tmp_path), *host, "--recover", "touch recovered", status=3)
    assert "Permission denied" in done.stderr and not Path("recovered").exists()


@pytest.mark.parametrize("flags, message", [
    (["--host=-oProxyCommand=touch pwned"], "not a host name"),
    (["--host", "$(touch pwned)"], "not a host name"),
    (["--host", ""], "not a host name"),
    (["--recover", "true"], "with --host"),
    (["--host", "rock1", "--retries", "many"], "--retries"),
    (["--host", "rock1", "--recover-wait", "soon"], "--recover-wait"),
    (["--host", "rock1", "--margin", "wide"], "--margin"),
])
def test_bad_flags(aba, tmp_path, board, flags, message):
    done = aba("run", scripted(tmp_path), "--ssh-config", board.config, *flags, status=2)
    assert message in done.stderr and not Path("pwned").exists()
    assert "Accepted" not in (board.folder / "log").read_text()


@pytest.mark.skipif(not shutil.which("parallel"), reason="needs GNU parallel")
def test_the_recipe_for_several_boards(aba, tmp_path, new_board):
    boards = [new_board("rock1"), new_board("rock2")]
    for folder in ("perf", "bin"):
        (tmp_path / folder).mkdir()
    for name in "abcd":
        scripted(tmp_path / "perf", name, expect="worse", each=f"echo {name} >> order")
    Path("bin/ssh").write_text(
        f'#!/bin/sh\nexec {shutil.which("ssh")} -F {boards[0].config} "$@"\n')
    Path("bin/ssh").chmod(0o755)
    manual = (ROOT / "docs" / "remote.md").read_text()
    recipe = re.search(r"## Several boards.*?```sh\n(.*?)```", manual, re.S)[1]
    env = {**os.environ, "HOME": tmp_path, "PATH": f"{tmp_path}/bin:{BUILD}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", recipe], capture_output=True, text=True, timeout=120,
                          env=env)
    assert done.returncode == 0, done.stderr
    assert "waiting" not in done.stderr
    used = {name: json.loads(Path(f"runs/{name}/remote.json").read_text())["host"]
            for name in "abcd"}
    assert set(used.values()) == {"rock1", "rock2"}
    assert len({record(f"runs/{name}")["machine"]["id"] for name in "abcd"}) == 2
    for board in boards:
        ran = set((board.home / "order").read_text().split())
        assert ran == {name for name in used if used[name] == board.name}
    assert len(aba.json("analyze", *Path("runs").iterdir())["comparisons"]) == 4
