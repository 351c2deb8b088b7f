"""`agree` and --same-output: a faster arm must give the same result."""
import json
from pathlib import Path

import pytest

from repository import Repository

QUICK = ["-q", "-r", 3]


def said(done):
    return " ".join(done.stdout.split())


@pytest.mark.parametrize("how", [[], ["-w", 0], ["--sliced"], ["--output", "./out"]])
def test_same_output(aba, how):
    aba("compare", *QUICK, *how, "--same-output", "echo 1", "seq 1")
    done = aba("compare", *QUICK, *how, "--same-output", "echo 1", "echo 2", status=1)
    assert "A result was wrong" in said(done) and r'"1\n"' in said(done) and r'"2\n"' in said(done)


@pytest.mark.parametrize("how", [[], ["-w", 0]])
def test_one_byte_in_the_middle_of_a_long_output_counts(aba, how):
    Path("a").write_bytes(bytes(10_000_001))
    Path("b").write_bytes(bytes(5_000_000) + b"x" + bytes(5_000_000))
    aba("compare", *QUICK, *how, "--same-output", "cat a", "cat ./a")
    assert "SHA-256" in said(aba("compare", *QUICK, *how, "--same-output", "cat a", "cat b",
                                 status=1))


def test_an_output_past_the_limit_is_not_called_wrong(aba):
    done = aba("compare", "--same-output", "head -c 300M /dev/zero", "true", status=3)
    assert "print a checksum" in " ".join(done.stderr.split())


def test_a_result_that_goes_wrong_later_breaks_a_gate(aba):
    late = "echo >>count; test $(wc -l <count) -lt 3 && echo 1 || echo 2"
    aba("compare", *QUICK, "--shell", "--same-output", "--expect", "not worse", "echo 1", late,
        status=1)


def test_a_long_output_is_compared_in_timed_trials_too(aba):
    late = "echo >>count; test $(wc -l <count) -lt 3 && seq 50000 || seq 40000"
    done = aba("compare", *QUICK, "--shell", "--same-output", "seq 50000", late, status=1)
    assert "SHA-256" in said(done)


def test_a_baseline_that_varies_is_named(aba):
    done = aba("compare", *QUICK, "--shell", "--same-output", "echo $ABA_SEED", "echo 1", "-w", 2,
               status=1)
    assert "an earlier trial of 'echo $ABA_SEED'" in said(done)


def test_tokens_are_text_and_each_case_has_its_own(aba):
    def run(second, status):
        Path("e.yaml").write_text(json.dumps({
            "command": "echo noise={n} {sum}{size}", "cases": [{"size": 1}, {"size": 2}],
            "factors": {"f": {"a": {"vars": {"n": 1, "sum": "cksum=0xfe"}},
                              "b": {"vars": {"n": 2, "sum": second}}}},
            "agree": ["cksum"], "trials": 3}))
        return said(aba("run", "-q", "e.yaml", status=status))
    run("cksum=0xfe", 0)
    assert 'it was "0xff1", and not "0xfe1"' in run("cksum=0xff", 1)
    assert "it was not printed" in run("none", 1)


@pytest.mark.parametrize("flags", [["--output", "null"], ["--suite"]])
def test_what_cannot_be_compared_is_refused(aba, flags):
    aba("compare", "--same-output", *flags, "touch ran", "true", status=2)
    assert not Path("ran").exists()


def test_a_tuning_disqualifies_a_wrong_result_or_says_that_it_did_not_look(aba):
    Path("job").write_text('test "$1" = 10 && s=bad || s=c0ffee\n'
                           'echo t=$(($1 * 100 + ABA_SEED % 5)) cksum=$s\n')

    def tune(**keys):
        Path("t.yaml").write_text(json.dumps({
            "command": "sh job {K}", "space": {"vars": {"K": [100, 50, 10]}},
            "metrics": {"t": {"unit": "us"}}, "trials": {"max": 8}} | keys))
        return aba.json("tune", "-q", "t.yaml", "--cache", "cache")
    for cached in False, True:
        unchecked = tune()
        assert unchecked["winners"][0]["cached"] == cached
        assert unchecked["overall"]["settings"] == {"K": "10"}
        assert "were not checked" in unchecked["notes"][0]
    checked = tune(agree=["cksum"])
    assert checked["overall"]["settings"] == {"K": "50"} and checked["notes"] == []
    (wrong,) = checked["winners"][0]["disqualified"]
    assert wrong["settings"] == {"K": "10"} and '"bad"' in wrong["reason"]


@pytest.mark.parametrize("at", [2, 3, 4])
def test_a_bisection_leaves_out_the_commit_whose_result_is_wrong(aba, tmp_path, monkeypatch, at):
    repo = Repository(tmp_path / "project")
    monkeypatch.chdir(repo.path)
    for index in range(1, 9):
        repo.commit(f"c{index}", cost=200 * (index == 1),
                    files={"wrong": ""} if index == at else None,
                    remove="wrong" if index == at + 1 else None)
    experiment = repo.experiment(**{"assert": [], "agree": ["ok"]})
    result = aba.json("bisect", "HEAD~8", "HEAD", experiment, "--out", "../out")
    assert result["steps"][0]["subject"] == "c1"
    left_out = [each["subject"] for each in result["lines"][0]["commits"] if each["fault"]]
    assert left_out == ([f"c{at}"] if at != 3 else [])
