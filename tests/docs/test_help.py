"""--help, the man page and the completion agree on commands and flags."""
import re
import subprocess

from support import BUILD, ROOT


def commands(aba):
    return re.findall(r"^  ([a-z]+)  +[A-Z]", aba("--help").stdout, re.M)


def flags(aba, command):
    return re.findall(r"^  (?:-., |    )(--[a-z-]+)", aba(command, "--help").stdout, re.M)


def test_every_command_has_an_example(aba):
    assert len(commands(aba)) >= 12
    for command in commands(aba):
        assert re.search(rf"Example:\n  (sudo )?aba {command}\b", aba(command, "--help").stdout)


def test_the_man_page_has_every_command_and_flag_and_no_other(aba):
    page = (BUILD / "docs/aba.1.scd").read_text()
    listed = page[page.index("# COMMANDS"):page.index("# FLAGS")]
    assert re.findall(r"^\*([a-z]+)\*", listed, re.M) == commands(aba)
    known = {flag for command in commands(aba) for flag in flags(aba, command)}
    assert set(re.findall(r"(--[a-z-]+)\*", page)) == known | {"--version"}
    assert "*-o*, *--out* PATH\n\tWrite to this file, or every format and the plots to" in page


def test_long_help_is_grouped_with_at_most_ten_flags_first(aba):
    for command in "compare", "run", "check", "bisect":
        first, *groups = aba(command, "--help").stdout.split("\n\n")[3:]
        assert first.startswith("Most used:") and len(groups) >= 5
        assert 4 <= len(re.findall(r"^  ... --(?!help)", first, re.M)) <= 10
        assert len(set(flags(aba, command))) == len(flags(aba, command))


def test_help_fits_a_terminal(aba):
    for words in [[], *([command] for command in commands(aba))]:
        assert [line for line in aba(*words, "--help").stdout.splitlines() if len(line) > 80] == []


def test_one_version_everywhere(aba):
    version = aba("--version").stdout.split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"aba ({version})")


def complete(aba, *words):
    script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_aba "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
    command = ["bash", "-c", script, "-", ROOT / "docs/completion.bash", aba.path, *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_completion(aba, tmp_path):
    (tmp_path / "corpus.yaml").touch()
    assert complete(aba, "re") == ["resume", "report", "restore"]
    assert complete(aba, "run", "cor") == ["cores", "corpus.yaml"]
    assert complete(aba, "compare", "--") == flags(aba, "compare")
    assert complete(aba, "run", "--format", "m") == ["markdown", "mediawiki"]
    assert complete(aba, "analyze", "--better", "") == ["lower", "higher"]
