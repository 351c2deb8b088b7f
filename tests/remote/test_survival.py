"""--host through dropped connections, dead boards and signals."""
import json
import shutil
import signal
from pathlib import Path

import pytest

from board import send
from planted import events, record
from scripted import scripted, trials_started
from support import finish, rows, wait_for

HELD = 9  # the trial that waits until the test lets it go


def held(tmp_path, name="x", **keys):
    return scripted(tmp_path, name, **keys,
                    at={HELD: f"until [ -e {tmp_path}/go ]; do sleep 0.02; done"})


def mirrored(folder="out"):
    """The rows before the held trial, once they have arrived."""
    wait_for(lambda: Path(folder, "trials.csv").exists() and len(rows(folder)) == HELD - 1)
    return rows(folder)


def assert_whole(board, first, folder=""):
    table = Path("out", folder, "trials.csv")
    assert table.read_bytes() == (board.run_folder() / folder / "trials.csv").read_bytes()
    everything = rows(table.parent)
    assert everything[:len(first)] == first
    assert [int(row["trial"]) for row in everything] == list(range(1, len(everything) + 1))
    assert record(table.parent)["state"] == "done"
    wait_for(lambda: not board.processes())


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["closed", "silent"])
def test_a_dropped_connection_does_not_stop_the_run(aba, tmp_path, board, host, how):
    experiment = held(tmp_path)
    process = aba.start("run", experiment, *host, "--out", "out", "--recover", "touch recovered")
    first = mirrored()
    sessions = board.drop_connections(how)
    Path("go").touch()
    _, err = finish(process)
    if how == signal.SIGSTOP:
        send(sessions, signal.SIGKILL)
    assert "trying again" in err and err.count("trials are in") == 1
    assert_whole(board, first)
    assert len(rows("out")) == trials_started(experiment)
    assert not events("out", "gap") and not Path("recovered").exists()


def lose_last_rows(folder):
    table = folder / "trials.csv"
    table.write_bytes(table.read_bytes()[:-250])


def zero_last_rows(folder):
    table = folder / "trials.csv"
    table.write_bytes(table.read_bytes()[:-250] + bytes(300))


def lose_everything(folder):
    shutil.rmtree(folder.parent.parent)


def recover(board):
    wait_for(Path("recovered").exists)
    Path("go").touch()
    board.boot()


RECOVER = ["--recover", 'echo "$ABA_HOST" | tee -a recovered']


@pytest.mark.parametrize("damage", [zero_last_rows, lose_everything])
def test_a_board_that_restarts_gets_back_what_it_lost(aba, tmp_path, board, host, damage):
    process = aba.start("run", held(tmp_path), *host, "--out", "out")
    first = mirrored()
    board.cut_power()
    damage(board.run_folder())
    board.boot()
    finish(process)
    assert_whole(board, first)


def test_a_dead_board_is_recovered_and_gets_its_rows_back(aba, tmp_path, board, host):
    before = board.tree.settings()
    process = aba.start("run", held(tmp_path), *host, *RECOVER, "--out", "out", "--format", "json")
    first = mirrored()
    board.cut_power()
    lose_last_rows(board.run_folder())
    recover(board)
    out, _ = finish(process)
    assert json.loads(out)["comparisons"][0]["trials"] == 4
    assert Path("recovered").read_text() == "rock1\n"
    assert_whole(board, first)
    assert [gap["trial"] for gap in events("out", "gap")] == [HELD]
    assert board.tree.settings() == before


def test_recovery_is_bounded_and_resume_finds_the_board_again(aba, tmp_path, board, host):
    # Under this seed, two blocks end before the held trial. Other schedules end one, or three.
    process = aba.start("run", held(tmp_path), *host, *RECOVER, "--retries", 2, "--out", "out",
                        "--recover-wait", "0.1s", "--seed", 2)
    first = mirrored()
    board.cut_power()
    _, err = finish(process, 3)
    assert Path("recovered").read_text() == "rock1\n" * 2 and "aba resume out" in err
    so_far, = aba.json("analyze", "out")["comparisons"]
    assert (so_far["verdict"], so_far["trials"]) == ("inconclusive", 2)
    assert "aba resume out" in so_far["notes"][-1]
    recover(board)
    assert "worse" in aba("resume", "out").stdout
    assert_whole(board, first)


def test_a_suite_goes_on_where_the_board_died(aba, tmp_path, board, host):
    suite = [scripted(tmp_path, "one", expect="worse"), held(tmp_path, "two", expect="worse"),
             scripted(tmp_path, "three", expect="worse")]
    process = aba.start("check", *suite, *host, "--out", "out", "--junit", "claims.xml")
    first = mirrored("out/two")
    board.cut_power()
    board.boot()
    finish(process)
    assert_whole(board, first, "two")
    # With no warm-up, each arm of a gate runs once more, to be observed.
    assert len(rows("out/one")) == trials_started(suite[0]) - 2
    assert Path("claims.xml").read_text().count("<testcase") == 3


def test_a_search_goes_on_where_the_board_died(aba, tmp_path, board, host):
    experiment = held(tmp_path, factors=None, trials=None, space={"vars": {"V": [200, 100, 300]}})
    process = aba.start("tune", experiment, *host, "--out", "out", "--format", "json")
    first = mirrored()
    board.cut_power()
    board.boot()
    out, _ = finish(process)
    assert str(json.loads(out)["winners"][0]["settings"]["V"]) == "100"
    assert_whole(board, first)


def test_ctrl_c_stops_the_run_on_the_board(aba, tmp_path, board, host):
    before = board.tree.settings()
    process = aba.start("run", held(tmp_path), *host, "--out", "out")
    first = mirrored()
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    assert board.tree.settings() == before and record("out")["state"] == "interrupted"
    wait_for(lambda: not board.processes())
    aba("resume", "out")
    assert_whole(board, first)


def test_a_killed_run_is_resumed_and_an_interrupted_one_is_not(aba, tmp_path, board, host):
    experiment = scripted(tmp_path, at={HELD: "exec sleep 60", HELD + 2: "exec sleep 60"})
    process = aba.start("run", experiment, *host, "--out", "out")
    for count, number in ((HELD, signal.SIGKILL), (HELD + 2, signal.SIGINT)):
        wait_for(lambda: trials_started(experiment) == count)
        send([int((board.run_folder().parent / "pid").read_text())], number)
    _, err = finish(process, 3)
    assert err.count("resuming it") == 1 and "interrupted on rock1" in err


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP])
def test_the_run_outlives_this_end(aba, tmp_path, board, host, number):
    process = aba.start("run", held(tmp_path), *host, "--out", "out")
    first = mirrored()
    assert "another aba" in aba("resume", "out", status=3).stderr
    process.send_signal(number)
    finish(process, -number)
    lose_last_rows(Path("out"))
    Path("go").touch()
    assert "worse" in aba("resume", "out").stdout
    assert_whole(board, first)
    assert not events("out", "gap")


def test_a_copied_folder_resumes_only_on_its_own_board(aba, tmp_path, new_board, board, host):
    aba("run", scripted(tmp_path, at={HELD: "exit 1"}), *host, "--out", "out", status=3)
    Path("out/remote.json").unlink()
    other = new_board("rock2")
    done = aba("resume", "out", "--host", other.name, "--ssh-config", other.config, status=2)
    assert "the machine has changed" in done.stderr
    assert "worse" in aba("resume", "out", *host).stdout
