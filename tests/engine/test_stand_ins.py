"""A build, or a server that aba did not start, must not put another copy in a revision's place."""
import contextlib
import shutil
import subprocess
from pathlib import Path

import pytest

from engine.revisions import BUILD, MAIN, PYTHON, history, pause, revisions


@pytest.mark.parametrize("build, name", [
    ("cc -o bench main.c {here}/pause.c", "pause.c"),
    ("cc -o bench -I{here} whole.c", "pause.c"),
    ("make -s", "pause.c"),
    ("cc -c pause.c && ar rc libpause.a pause.o && cc -o bench main.c -L{here} -lpause",
     "libpause.a"),
], ids=["source", "header", "makefile", "archive"])
def test_a_build_from_the_users_own_copy_is_void(aba, build, name):
    here = Path.cwd()
    history({"main.c": MAIN, "pause.c": pause(1), "whole.c": "#include <pause.c>\n" + MAIN,
             "Makefile": f"bench:\n\tcc -o bench main.c {here}/pause.c\n"}, {"pause.c": pause(30)})
    subprocess.run("cc -c pause.c && ar rc libpause.a pause.o", shell=True, check=True)
    text = revisions(aba, "--build", build.format(here=here), "./bench", status=3)
    assert f"was built with {here}/{name} in place of its own {name}" in text


@pytest.mark.parametrize("product", ["pause.o", "libpause.a"])
@pytest.mark.parametrize("changed, status", [("pause.c", 3), ("main.c", 1)])
def test_what_the_user_built_must_not_replace_a_changed_source(aba, product, changed, status):
    slower = {"pause.c": pause(30), "main.c": MAIN.replace("1000", "30000")}
    history({"main.c": MAIN, "pause.c": pause(1), "tool.c": ""},
            {changed: slower[changed], "tool.c": "int unused;"})
    subprocess.run("cc -c pause.c && ar rc libpause.a pause.o", shell=True, check=True)
    text = revisions(aba, "--build", f"cc -o bench main.c {Path.cwd()}/{product}", "./bench",
                     status=status)
    assert (f"{product} in place of its own pause.c" if status == 3 else "broken") in text


def test_a_build_from_an_installed_copy_is_void(aba, monkeypatch, elsewhere):
    history({"main.c": "#include <pause.h>\n" + MAIN, "pause.h": pause(1)}, {"pause.h": pause(30)})
    (elsewhere / "pause.h").write_text(pause(1))
    monkeypatch.setenv("CPATH", str(elsewhere))
    text = revisions(aba, "--build", "cc -o bench main.c", "./bench", status=3)
    assert f"was built with {elsewhere}/pause.h in place of its own pause.h" in text


@pytest.mark.parametrize("build", [
    "cp {here}/main.c . && " + BUILD, "cat {here}/pause.c > /dev/null && " + BUILD,
], ids=["shared benchmark", "also read"])
def test_a_build_may_read_the_users_tree_beside_its_own(aba, build):
    history({"main.c": MAIN + "// old", "pause.c": pause(1)},
            {"main.c": MAIN, "pause.c": pause(30)})
    assert "broken" in revisions(aba, "--build", build.format(here=Path.cwd()), "./bench", status=1)


def test_a_file_that_was_opened_during_one_build_alone_is_no_stand_in(aba):
    history({"main.c": MAIN, "pause.c": pause(1), "NEWS": "a"}, {"pause.c": pause(30), "NEWS": "b"})
    editor = f"if mkdir {Path.cwd()}/state; then cat {Path.cwd()}/NEWS; fi; "
    assert "broken" in revisions(aba, "--build", editor + BUILD, "./bench", status=1)


SERVER = """import socket, sys, time
from delay import DELAY
if sys.argv[1] == "tcp":
    s = socket.create_server(("127.0.0.1", 0))
else:
    s = socket.create_server("socket", family=socket.AF_UNIX)
print(s.getsockname()[1], flush=True)
while True:
    c, _ = s.accept()
    time.sleep(DELAY)
    c.close()
"""
CLIENT = """import socket, sys
if sys.argv[1].isdigit():
    s = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
else:
    s = socket.socket(socket.AF_UNIX)
    s.connect(sys.argv[1])
s.recv(1)
"""
COMPILED_SERVER = """#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>
int pause_ms(void);
int main(void) {
    struct sockaddr_in at = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof at;
    int s = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(s, (void *)&at, size) || listen(s, 9) || getsockname(s, (void *)&at, &size))
        return 1;
    dprintf(1, "%d\\n", ntohs(at.sin_port));
    for (int c; (c = accept(s, 0, 0)) >= 0; close(c))
        usleep(1000 * pause_ms());
}
"""
SERVICE = {"server.py": SERVER, "client.py": CLIENT, "delay.py": "DELAY = 0.001\n"}


@contextlib.contextmanager
def running(command, folder="."):
    """Starts a server as its user would have, and gives the command of its client."""
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE, text=True, cwd=folder) as server:
        try:
            port = server.stdout.readline().strip()
            yield f"{PYTHON} client.py {port if port.isdigit() else Path('socket').resolve()}"
        finally:
            server.kill()


@pytest.mark.parametrize("kind", ["tcp", "unix"])
def test_a_server_that_runs_from_the_users_tree_is_void(aba, kind):
    history(SERVICE, {"delay.py": "DELAY = 0.1\n"})
    with running(f"{PYTHON} server.py {kind}") as client:
        text = revisions(aba, client, status=3)
    assert "runs from your own tree, and never used its own delay.py" in text and "`setup`" in text


def test_a_compiled_server_from_the_users_tree_is_void(aba):
    history({"main.c": COMPILED_SERVER, "pause.c": pause(1), "client.py": CLIENT},
            {"pause.c": pause(100)})
    subprocess.run(BUILD.split(), check=True)
    with running("./bench") as client:
        text = revisions(aba, "--build", BUILD, client, status=3)
    assert f"that uses {Path.cwd()}/bench in place of its own bench" in text


@pytest.mark.parametrize("unrelated", [False, True], ids=["unchanged", "unrelated"])
def test_a_server_may_be_a_fixture_for_the_client(aba, elsewhere, unrelated):
    change = {"client.py": CLIENT + "import time\ntime.sleep(0.1)\n", "README": "b"}
    history({**SERVICE, "README": "a", "other.py": "a = 1\n"},
            {**change, "other.py": f"a = {1 + unrelated}\n"})
    for name in SERVICE:
        shutil.copy(name, elsewhere)
    with running(f"{PYTHON} server.py tcp", elsewhere if unrelated else ".") as client:
        assert "broken" in revisions(aba, client, status=1)
