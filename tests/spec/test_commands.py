"""Commands, variables and the environment."""
import json
import subprocess
from pathlib import Path

import pytest

AWKWARD = ["two words", "it's", 'say "hi"', "$(touch made)", "`touch made`", "a;touch made",
           "*", "", "back\\slash", "line\nbreak", "{K}", "$HOME", "#", "-n", "x=y", "é"]


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


@pytest.mark.parametrize("command, argv", [
    ("run 'a b' \"c d\" e\\ f", ["a b", "c d", "e f"]),
    ("run --k={K}x '{K} {K}'", ["--k=7x", "7 7"]),
    ("run ${HOME} ${K} {} '{print $1}' a{1,2} x{3}",
     ["${HOME}", "${K}", "{}", "{print $1}", "a{1,2}", "x{3}"]),
    ("run '{if (a) {print $1}}' '{\"a\":{\"b\":{K}}}'", ["{if (a) {print $1}}", '{"a":{"b":7}}']),
    ("run {{K}} {{{K}}} ${{HOME}} {{}}", ["{K}", "{7}", "${HOME}", "{}"]),
    ("run '|' \\> \"&&\" '$(x)' X=1 ''", ["|", ">", "&&", "$(x)", "X=1", ""]),
    ("run a \\\n  b\n", ["a", "b"]),
    ("run {unset} '' -{unset} {empty}", ["", "-", ""]),
])
def test_text_is_split_and_filled_in(recipe, command, argv):
    text = f"command: {quoted(command)}\nvars: {{K: 7, unset: null, empty: ''}}"
    assert recipe(text)["argv"] == ["run"] + argv


def test_a_list_is_taken_word_for_word(recipe):
    text = "command: [run, '|', 010, 1.0, no, null, 'a {K}']\nvars: {K: b c}\nshell: true"
    assert recipe(text)["argv"] == ["run", "|", "010", "1.0", "no", "null", "a b c"]


@pytest.mark.parametrize("value", AWKWARD)
def test_a_value_is_one_argument(recipe, value):
    assert recipe("command: run {V} '{V}' x{V}", "--set", "V=" + value)["argv"] == [
        "run", value, value, "x" + value]


@pytest.mark.parametrize("script, expected", [
    ("printf '[%s]' {V} '<{V}>' \"<{V}>\" a{V}", "[@][<@>][<@>][a@]"),
    ("printf '[%s]' \"$(printf '<%s>' {V} '{V}' \"{V}\")\" {V}", "[<@><@><@>][@]"),
    ("printf '[%s]' \"`printf '<%s>' {V}`\" \\' {V} \"it's {V}\"", "[<@>]['][@][it's @]"),
    ("# it's {V}\nf() { printf '[%s]' {V}; }; f; x=1; printf %s \"$x{V}\"", "[@]1@"),
    ("cat <<END\nit's {V}\nEND\nprintf '[%s]' $((1 << 2)) {V}", "it's @\n[4][@]"),
])
def test_a_value_is_text_wherever_it_stands_in_a_script(recipe, script, expected):
    for value in AWKWARD + ["plain"]:
        argv = recipe(f"shell: true\ncommand: {quoted(script)}", "--set", "V=" + value)["argv"]
        assert subprocess.check_output(argv, text=True) == expected.replace("@", value)
    assert not Path("made").exists()


def test_a_level_chooses_the_shell_for_its_command_and_hook(load):
    spec = load("command: run {N}\nprepare: ready\nsetup: start\nvars: {N: 4}\n"
                "factors: {f: {a: {}, b: {shell: true}, c: {prepare: mine}, d: {prepare: null}}}")
    arms = spec["recipes"]["default"]
    assert [arm["prepare"] for arm in arms.values()] == [
        ["ready"], ["sh", "-c", "ready"], ["mine"], None]
    assert arms["b"]["argv"] == ["sh", "-c", "run 4"] and spec["setup"] == ["start"]


def test_levels_win_over_set_which_wins_over_cases_and_vars(load, tmp_path):
    text = ("command: run {A} {B} {C} {D} {E} {name}\n"
            "vars: {A: vars, B: vars, C: vars, D: vars, E: '{dir}/{B}'}\n"
            "cases: [{name: one, B: case, C: case, D: case}]\n"
            "factors: {f: {a: {}, b: {vars: {D: level}}}}")
    arms = load(text, "--set", "C=first", "--set", "C=set", "--set", "D=set")["recipes"]["one"]
    assert arms["a"]["argv"] == ["run", "vars", "case", "set", "set", f"{tmp_path}/case", "one"]
    assert arms["b"]["argv"][4] == "level"


def test_patterns_are_unset_first_and_levels_come_last(load):
    spec = load("env: {ORK_A: 1, 'ORK_*': null, K: '{K}', GONE: ~, EMPTY: '', WORD: 'null'}\n"
                "cases: [{K: 010}]\n"
                "factors: {f: {a: {env: {ORK_A: off}}, b: {}}, g: {c: {env: {'X_*': null}}}}")
    own = [["ORK_*", None], ["ORK_A", "1"], ["GONE", None], ["EMPTY", ""], ["WORD", "null"]]
    assert spec["env"] == own
    assert spec["recipes"]["K=010"]["a+c"]["env"] == own[:2] + [["K", "010"]] + own[2:] + [
        ["X_*", None], ["ORK_A", "off"]]


def test_only_levels_with_git_are_built(load):
    arms = load("build: make\nvars: {OLD: v1}\nfactors: {code: {old: {git: '{OLD}'}, "
                "new: {git: 0123456, build: ninja}, mine: {}}}")["recipes"]["default"]
    assert [(arm["git"], arm["build"]) for arm in arms.values()] == [
        ("v1", ["make"]), ("0123456", ["ninja"]), (None, None)]


def test_a_run_sees_the_arguments_and_environment(aba):
    Path("x.yaml").write_text(
        "command: [sh, -c, 'echo n=$# length=${#1} set=${X:-0}', sh, '{V}']\nenv: {X: '{N}'}\n"
        "vars: {V: a b c}\nfactors: {N: [1, 2]}\nmetrics: [n, length, set]\ntrials: 3\n"
        "assert: n == 1 and length == 5 and set == N\n")
    found = {row["metric"]: row["arm_value"] for row in aba.json("run", "x.yaml")["comparisons"]}
    assert found == pytest.approx({"n": 1, "length": 5, "set": 2})


@pytest.mark.parametrize("command", [
    ["sh", "-c", "@"], ["/bin/bash", "-o", "pipefail", "-ec", "@", "name"],
    ["env", "X=1", "{shell}", "-c", "--", "@"], "sh -c \"@\"",
], ids=str)
def test_a_value_is_text_in_a_script_that_the_file_hands_to_a_shell(recipe, command):
    text = "vars: {shell: sh}\ncommand: " + quoted(command).replace("@", "printf [%s] {V} '<{V}>'")
    for value in AWKWARD[1:7] + AWKWARD[8:]:
        argv = recipe(text, "--set", "V=" + value)["argv"]
        assert subprocess.check_output(argv, text=True) == f"[{value}][<{value}>]"
    assert not Path("made").exists()


@pytest.mark.parametrize("script, value, expected", [
    ("printf [%s] {V} \"{V}\"", "-O2 -DN=1", "[-O2][-DN=1][-O2 -DN=1]"),
    ("printf [%s] a {V} b", "", "[a][b]"),
    ("X={V}; printf %s \"$X\"", "a touch made", "a touch made"),
    ("{V}", "echo a | tr a b", "b\n"), ("eval \"{V}\" | tr b c", "echo a | tr a b", "c\n"),
    ("echo $(( ({V}) * 2 )) {V}", "1 + 2", "6 1 + 2\n"),
])
def test_what_such_a_script_may_still_do_with_a_value(aba, recipe, script, value, expected):
    argv = recipe(f"command: [sh, -c, {quoted(script)}]\nvars: {{V: {quoted(value)}}}")["argv"]
    assert subprocess.check_output(argv, text=True) == expected
    assert aba("plan", "x.yaml").stderr == "" and not Path("made").exists()


def test_a_value_that_looks_like_code_is_told_how_to_be_it(aba, load):
    load("command: [sh, -c, 'run {V} {V}']\nvars: {V: '> /dev/null'}")
    (warning,) = aba("plan", "x.yaml").stderr.splitlines()
    assert "x.yaml:1:19" in warning and "'> /dev/null'" in warning and "eval" in warning


@pytest.mark.parametrize("opening", ["<<'END'", "<<END", '<<-"END"'])
def test_a_here_document_gets_the_value(recipe, opening):
    script = f"cat {opening}\nname = {{V}}\nEND\necho {{V}}"
    for value in "one\ntwo", "$(touch made)\n`touch made`\\":
        argv = recipe(f"shell: true\ncommand: {quoted(script)}", "--set", "V=" + value)["argv"]
        assert subprocess.check_output(argv, text=True) == f"name = {value}\n{value}\n"


@pytest.mark.parametrize("script, value, advice", [
    ("cat <<'END'\nx {V}\nEND", "a\nEND\ntouch made", "could end the here-document"),
    ("cat <<'END'\n{V}\nEND", "END", "could end the here-document"),
    ("echo $((1 + {V}))", "a[$(touch made)]", "is not a number"),
])
def test_a_value_that_cannot_stay_text_is_refused(refusal, script, value, advice):
    assert advice in refusal(f"shell: true\ncommand: {quoted(script)}", "--set", "V=" + value)


def test_two_factors_may_each_wait_for_a_server_of_their_own(recipe):
    level = "{a: {setup: ./serve, ready: listening}, b: {}}"
    assert recipe(f"command: x\nfactors: {{f: {level}, g: {level}}}")["argv"] == ["x"]
