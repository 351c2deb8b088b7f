"""A small repository with a slower revision, and the gate that compares the two."""
from pathlib import Path

from repository import git

PYTHON = "/usr/bin/python3 -S"
GATE = ["--expect", "not worse", "--margin", "30%"]
MAIN = "#include <unistd.h>\nint pause_ms(void);\nint main(void) { usleep(1000 * pause_ms()); }\n"
BUILD = "cc -g -o bench main.c pause.c"


def said(done):
    return " ".join((done.stdout + done.stderr).split()).replace("/ ", "/")


def pause(ms):
    return f"int pause_ms(void) {{ return {ms}; }}\n"


def history(*commits):
    """A repository in the current folder, with a commit for each dictionary of files."""
    git("init", "-q")
    Path(".git/info/exclude").write_text("state\ncache\nout*\n")
    for files in commits:
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        git("add", *files)
        git("commit", "-q", "-m", "change")


def revisions(aba, *args, status, **options):
    return said(aba("compare", "--git", "HEAD~1", "HEAD", *GATE, "-o", "out", *args, status=status,
                    **options))
