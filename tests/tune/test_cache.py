"""What makes a hit, what makes a miss, and what becomes of entries that cannot be used."""
import json
import os
import shutil
from pathlib import Path

import pytest
from pytest import approx

import sysfs
from support import BUILD, rows
from tune.tuning import SPEEDS, runs, winner, write

FORMAT_1 = Path(__file__).parent.parent / "stored/format-1/cache-entry.json"


def is_hit(aba, *args, **options):
    before = runs()
    cached = winner(aba.json("tune", *args, **options))["cached"]
    assert cached == (runs() == before)
    return cached


def entry():
    (path,) = Path("cache/aba").iterdir()
    return path


def test_a_second_tune_runs_no_trial_and_says_the_same(aba):
    path = write(SPEEDS + "[ $C = 4 ] && ok=0")
    first = winner(aba.json("tune", path))
    before = runs()
    second = winner(aba.json("tune", path))
    assert runs() == before and len(list(Path("aba-runs").iterdir())) == 1
    assert second == first | {"cached": True, "trials": 0}


def test_an_inherited_variable_counts_if_the_trials_name_it(aba, monkeypatch):
    path = write(SPEEDS + '[ $C = "$FASTEST" ] && t=1')
    assert not is_hit(aba, path)
    monkeypatch.setenv("NEVER_NAMED", "1")
    assert is_hit(aba, path)
    monkeypatch.setenv("FASTEST", "2")
    assert not is_hit(aba, path) and is_hit(aba, path)
    monkeypatch.setenv("FASTEST", "3")
    assert winner(aba.json("tune", path))["arm"] == "3"


def test_each_confidence_has_entries_of_its_own(aba):
    assert not is_hit(aba, write())
    assert not is_hit(aba, write(confidence="99%"))
    assert is_hit(aba, write(confidence="99%")) and is_hit(aba, write())


@pytest.mark.parametrize("stored, other", [("95%", "99%"), ("99%", "95%")])
def test_an_entry_that_names_no_confidence_has_that_of_its_run(aba, stored, other):
    aba("tune", write(confidence=stored))
    old = json.loads(entry().read_text())
    del old["confidence"]
    entry().rename(entry().with_name(entry().name[:32] + ".json")).write_text(json.dumps(old))
    assert is_hit(aba, write(confidence=stored))
    assert not is_hit(aba, write(confidence=other))


def test_a_hit_with_out_leaves_a_folder_without_trials(aba):
    aba("tune", write())
    result = aba.json("tune", "t.yaml", "--out", "run")
    assert rows("run") == [] and aba.json("analyze", "run")["winners"] == result["winners"]


def test_force_tunes_again_and_replaces_the_entry(aba):
    # A folder is not among the things that the cache watches.
    path = write('t=100; [ -d best-$C ] && t=50')
    os.mkdir("best-2")
    aba("tune", path)
    os.rename("best-2", "best-3")
    assert is_hit(aba, path) and not is_hit(aba, path, "--force")
    assert winner(aba.json("tune", path))["settings"] == {"C": "3"}


def test_the_cache_can_be_moved(aba):
    hits = [is_hit(aba, write(), "--cache", name) for name in ("a/b", "c", "a/b")]
    assert hits == [False, False, True]
    assert not Path("cache").exists()


@pytest.mark.parametrize("change", [
    {"space": {"vars": {"C": [1, 2, 3]}}},
    {"space": {"vars": {"C": [3, 2, 1, 4]}}},
    {"constraints": ["C < 4"]},
    {"command": "sh t.sh {C} more"},
    {"env": {"BACKEND": "other"}},
    {"assert": ["ok >= 1"]},
    {"margin": "5%"},
    {"metrics": {"t": {"unit": "us", "better": "higher"}, "ok": {"role": "info"}}},
    {"script": SPEEDS + ": another build"},
], ids=lambda change: next(iter(change)))
def test_a_change_in_the_file_or_the_program_is_a_miss(aba, change):
    assert [is_hit(aba, write(**keys)) for keys in ({}, change, {})] == [False, False, True]


def test_wording_and_budgets_are_no_part_of_the_key(aba):
    aba("tune", write())
    assert is_hit(aba, write(question="Which?", trials={"max": 20}), "--time", "1h")


def test_a_program_in_a_shell_line_is_part_of_the_key(aba):
    keys = {"command": "X=1 sh t.sh {C} | cat", "shell": True}
    scripts = SPEEDS, SPEEDS, SPEEDS + ":"
    assert [is_hit(aba, write(script, **keys)) for script in scripts] == [False, True, False]


def test_a_program_that_setup_builds_is_a_hit_the_second_time(aba):
    path = write(command="sh built.sh {C}", setup="cp t.sh built.sh")
    assert [is_hit(aba, path), is_hit(aba, path)] == [False, True]


def test_another_runtime_is_a_miss(aba):
    path, hits = write(identity="cat version"), []
    assert "identity" in aba("tune", path, status=3).stderr
    for version in "1.0", "1.1", "1.0":
        Path("version").write_text(version)
        hits.append(is_hit(aba, path))
    assert hits == [False, False, True]


def test_another_soc_is_a_miss(aba, tmp_path):
    board = ["--sysfs", sysfs.rk3588(tmp_path / "sys")]
    assert [is_hit(aba, write(), *flags) for flags in ([], board, board)] == [False, False, True]


def test_the_worker_names_its_own_runtime(aba):
    shutil.copy(BUILD / "libork_host.so", "runtime.so")
    path = write(command="aba-ork matmul --m 1 --k 32 --n 32 --calls {C} --lib ./runtime.so",
                 space={"vars": {"C": [1, 2]}}, metrics={"call_us": {}}, trials=3,
                 **{"assert": []})
    assert [winner(aba.json("tune", path))["cached"] for _ in range(2)] == [False, True]
    assert "backend=host" in json.loads(entry().read_text())["key"]["runtime"]
    with open("runtime.so", "ab") as library:
        library.write(b"rebuilt")
    assert not winner(aba.json("tune", path))["cached"]


def test_a_new_shape_tunes_only_that_shape(aba):
    script = "t=100; [ $C = $2 ] && t=$((100 - 10 * C))"
    aba("tune", write(script, command="sh t.sh {C} {N}", cases=[{"N": 2}]))
    path = write(script, command="sh t.sh {C} {N}", cases=[{"N": 3}, {"N": 2, "name": "renamed"}])
    result = aba.json("tune", path, "--out", "run")
    assert [(found["settings"]["C"], found["cached"]) for found in result["winners"]] == [
        ("3", False), ("2", True)]
    assert {row["case"] for row in rows("run")} == {"N=3"}
    assert result["overall"]["settings"] == {"C": "3"}
    assert "only raced" in result["overall"]["notes"][0]


def test_cases_that_run_the_same_keep_their_own_winners(aba):
    script = ('t=100; [ $C = 2 ] && [ ! -e later ] && t=50; [ $C = 3 ] && t=80\n'
              '[ $(wc -l < runs.log) = 90 ] && : > later')
    path = write(script, cases=[{"name": "a"}, {"name": "b"}, {"name": "c"}])
    first, second = ([found["arm"] for found in aba.json("tune", path)["winners"]]
                     for _ in range(2))
    assert first == second and first[0] != first[2]


def test_format_1_is_still_read(aba):
    aba("tune", write())
    key = json.loads(entry().read_text())["key"]
    entry().write_text(json.dumps(json.loads(FORMAT_1.read_text()) | {"key": key}))
    found = winner(aba.json("tune", "t.yaml"))
    assert found["cached"] and (found["settings"], found["change"]) == ({"C": "3"}, approx(-0.25))
    assert found["disqualified"][0]["reason"] == "timeout" and found["merged"][0]["arm"] == "4"


@pytest.mark.parametrize("damage", [
    lambda text: text[:len(text) // 2], lambda text: "", lambda text: "[]",
    lambda text: text.replace('"winner": "2"', '"winner": "9"'),
    lambda text: text.replace('"raced"', '"barred"'),
])
def test_a_damaged_entry_is_kept_and_tuned_again(aba, damage):
    aba("tune", write())
    path = entry()
    damaged = damage(path.read_text())
    path.write_text(damaged)
    done = aba("tune", "t.yaml")
    assert "is damaged" in done.stderr and "cached" not in done.stdout
    assert Path(f"{path}.damaged").read_text() == damaged
    assert is_hit(aba, "t.yaml")


@pytest.mark.parametrize("text", ['{"format": 2, "winners": "another layout"}', "{damaged"])
def test_force_destroys_no_entry_that_it_cannot_read(aba, text):
    aba("tune", write())
    entry().write_text(text)
    assert "warning" in aba("tune", "t.yaml", "--force").stderr
    assert text in [path.read_text() for path in Path("cache/aba").iterdir()]


def test_a_newer_entry_is_left_alone(aba):
    aba("tune", write())
    path, newer = entry(), '{"format": 2, "winners": "another layout"}'
    path.write_text(newer)
    assert "newer format" in aba("tune", "t.yaml").stderr
    assert is_hit(aba, "t.yaml") and path.read_text() == newer


def test_writers_at_once_lose_nothing(aba):
    path = write(command="sh t.sh {C} {N}", vars={"N": 0})
    writers = [aba.start("tune", path, "--set", f"N={n % 3}", "--out", f"run{n}",
                         env=os.environ | {"ABA_STATE_DIR": f"{os.getcwd()}/state{n}"})
               for n in range(6)]
    assert all("warning: the cache" not in writer.communicate()[1] for writer in writers)
    assert [writer.returncode for writer in writers] == [0] * 6
    assert len(list(Path("cache/aba").iterdir())) == 3
    assert all(is_hit(aba, path, "--set", f"N={n}") for n in range(3))


def test_candidates_that_differ_only_in_their_input_are_measured(aba):
    for name, time in {"a1": 100, "a2": 50, "b1": 50, "b2": 100}.items():
        Path(name).write_text(f"{time}\n")
    keys = {"command": "sh t.sh", "space": {"vars": {"C": [1, 2]}}}
    assert winner(aba.json("tune", write("read t", input="a{C}", **keys)))["arm"] == "2"
    assert winner(aba.json("tune", write("read t", input="b{C}", **keys)))["arm"] == "1"


def test_a_metric_that_is_read_from_elsewhere_is_a_miss(aba):
    script = SPEEDS + "echo other=$((C == 3 ? 10 : 100))"
    aba("tune", write(script))
    path = write(script, metrics={"t": {"unit": "us", "token": "other"}, "ok": {"role": "info"}})
    assert winner(aba.json("tune", path))["arm"] == "3" and is_hit(aba, path)
