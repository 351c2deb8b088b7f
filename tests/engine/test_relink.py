"""ABA_SEED, and code at new addresses for each trial."""
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from scripted import scripted
from support import ROOT, rows, wait_for

# Aligned to a cache line, as a padding object in front of it would not move it within one.
SOURCE = """#include <stdio.h>
__asm__(".text\\n.p2align 6");
int where(void) { return (unsigned long)where % 4096; }
int main(void) { return !printf("at=%d\\n", where()); }
"""
MAKEFILE = "p: p.o\n\tcc p.o -o p $(LINK)\n"


def addresses(folder="out"):
    return [int(row["at"]) for row in rows(folder)]


def relinked(**keys):
    Path("p.c").write_text(SOURCE)
    Path("Makefile").write_text(MAKEFILE)
    return scripted(".", **{"command": "./p", "build": "make", "relink": True, "trials": 3,
                            "factors": {"f": {"a": {}, "b": {}}}, "metrics": ["at"], **keys})


def test_prepare_and_its_trial_share_a_fresh_seed(aba, monkeypatch):
    monkeypatch.setenv("ABA_SEED", "5")
    experiment = scripted(".", each="echo s=$ABA_SEED p=$(cat seed)", metrics=["s", "p"],
                          prepare=["sh", "-c", "echo $ABA_SEED > seed"], at={4: "exit 1"})
    aba("run", experiment, "--seed", 1, "--out", "stopped", status=3)
    aba("resume", "stopped")
    seeds = {}
    for folder, seed in ("one", 1), ("two", 2), ("stopped", None):
        if seed:
            aba("run", experiment, "--seed", seed, "--out", folder)
        table = [row for row in rows(folder) if row["status"] == "ok"]
        seeds[folder] = [int(row["s"]) for row in table]
        assert [int(row["p"]) for row in table] == seeds[folder]
        assert len(set(seeds[folder])) == len(table) and max(seeds[folder]) < 2 ** 31
    assert seeds["stopped"][:3] == seeds["one"][:3] and not set(seeds["one"]) & set(seeds["two"])


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_each_trial_has_its_own_addresses(aba, linker):
    if not shutil.which("ld." + linker):
        pytest.skip(f"{linker} is not installed")
    experiment = relinked(build=f"make LINK=-fuse-ld={linker}")
    subprocess.run(["make"], check=True, capture_output=True)
    compiled = Path("p.o").stat().st_mtime_ns
    aba("run", experiment, "--seed", 1, "--out", "out")
    assert len(set(addresses())) >= len(addresses()) - 1
    assert len({address % 64 for address in addresses()}) > 2
    assert Path("p.o").stat().st_mtime_ns == compiled


def test_a_build_that_links_nothing_is_refused_and_harms_nothing(aba):
    experiment = relinked(build="true")
    subprocess.run(["make"], check=True, capture_output=True)
    before = Path("p").stat().st_mtime_ns
    assert "linked nothing" in aba("run", experiment, status=3).stderr
    assert Path("p").stat().st_mtime_ns == before
    assert "'a' has none" in aba("run", relinked(build=None), status=2).stderr


def git(folder, *words):
    subprocess.run(["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.org",
                    "-c", "protocol.file.allow=always", *words], check=True, capture_output=True)


def commit(folder, **files):
    for name, text in files.items():
        Path(folder, name).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "next")


def test_revisions_get_their_own_submodules_without_a_network(aba, tmp_path, monkeypatch):
    for name in "deep", "lib", "top":
        git(".", "init", name)
    commit("deep", d="7")
    commit("lib", n="1")
    git("lib", "submodule", "add", "../deep", "deep")
    commit("lib")
    git("top", "submodule", "add", "../lib", "third party/lib")
    git("top", "submodule", "update", "--init", "--recursive")
    commit("top", **{"p.c": SOURCE, "Makefile": MAKEFILE})
    commit("top/third party/lib", n="2")
    commit("top")
    shutil.rmtree("lib")
    shutil.rmtree("deep")
    experiment = scripted(
        tmp_path, command=["sh", "-c", "./p; cd third*/lib; echo n=$(cat n deep/d)"],
        build="make", relink=True, metrics=["n", "at"], trials=3,
        factors={"f": {"old": {"git": "HEAD~1"}, "new": {"git": "HEAD"}}})
    monkeypatch.chdir("top")
    aba("run", experiment, "--seed", 1, "--out", "../out")
    assert {(row["arm"], row["n"]) for row in rows("../out")} == {("old", "17"), ("new", "27")}
    assert len(set(addresses("../out"))) > 3
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""
    assert len(subprocess.check_output(["git", "worktree", "list"]).splitlines()) == 1


@pytest.mark.parametrize("new, flags, noted", [
    (1060, [], True), (1500, [], False), (1060, ["--relink"], False), (1000, [], False),
])
def test_a_small_change_between_two_builds_names_the_layout(aba, new, flags, noted):
    Path("t.c").write_text('#include <stdio.h>\n#include <unistd.h>\n'
                           'int main(void) { printf("t=%d", T + getpid() % 3); }')
    Path("Makefile").write_text(
        "t%: t%.o\n\tcc $< -o $@\nt%.o:\n\tcc -c -DT=$T t.c -o $@\n.SECONDARY:")
    experiment = scripted(".", command="./t{f}", build="make t{f} T={T}", metrics=["t"], factors={
        "g": {"a": {"vars": {"f": "a", "T": 1000}}, "b": {"vars": {"f": "b", "T": new}}}})
    aba("run", experiment, "--out", "out", *flags)
    assert ("--relink" in aba("analyze", "out").stdout.replace("\n", "")) == noted


def test_the_recipe_in_the_manual_pads_each_trial_anew(aba):
    Path("sum.c").write_text('#include <stdio.h>\nint main(void) { printf("at=%d", PAD); }')
    recipe = (ROOT / "docs/layout.md").read_text().split("```yaml")[1].split("```")[0]
    Path("x.yaml").write_text(recipe + "metrics: [at]\ntrials: 3\nwarmup: 0")
    aba("run", "x.yaml", "--seed", 1, "--out", "out")
    assert len(set(addresses())) >= len(addresses()) - 1


def test_a_shared_library_that_is_up_to_date_moves_too(aba):
    experiment = relinked()
    Path("Makefile").write_text("p: libp.so\n\tcc -L. -lp -Wl,-rpath,. -o p\n"
                                "libp.so: p.o\n\tcc -shared p.o -o libp.so\nCFLAGS = -fPIC\n")
    subprocess.run(["make"], check=True, capture_output=True)
    aba("run", experiment, "--seed", 1, "--out", "out")
    assert len(set(addresses())) >= len(addresses()) - 1


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_the_members_of_an_archive_move_apart(aba, linker):
    if not shutil.which("ld." + linker):
        pytest.skip(f"{linker} is not installed")
    experiment = relinked(build=f"make LINK=-fuse-ld={linker}")
    Path("q.c").write_text('#include <stdio.h>\nint r(void);\n'
                           'int main(void) { printf("at=%d", (int)((char *)r - (char *)main)); }')
    Path("r.c").write_text("int r(void) { return 0; }")
    Path("Makefile").write_text("p: libq.a\n\tcc -L. -lq -o p $(LINK)\n"
                                "libq.a: q.o r.o\n\tar rc $@ $^\n")
    aba("run", experiment, "--seed", 1, "--out", "out")
    assert len(set(addresses())) > 3


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()
            if path.is_file() and path.name != "count"}


BUILDS = {
    "response file": "p: p.o\n\techo '-o p p.o' > words; cc @words\n",
    "tool under a stamp": "all: stamp p\nstamp:\n\tcc p.c -o tool; touch $@\n" + MAKEFILE,
    "copy": "p: linked\n\tcp linked p\nlinked: p.o\n\tcc p.o -o linked\n",
    "only when missing": "all: p.o\n\ttest -e p || cc p.o -o p\n",
}


@pytest.mark.parametrize("makefile", BUILDS)
def test_the_tree_ends_as_a_plain_build_leaves_it(aba, makefile):
    experiment = relinked()
    Path("Makefile").write_text(BUILDS[makefile])
    Path("a.out").write_text("precious")
    before = files()
    aba("run", experiment, "--seed", 1, "--out", "out")
    assert len(set(addresses())) > 3
    after = files()
    for name in after.keys() - before.keys():
        Path(name).unlink()
    subprocess.run(["make"], check=True, capture_output=True)
    assert after == files() and after["a.out"] == b"precious"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_padded_program_outlives_a_stopped_run(aba, how):
    experiment = relinked(command=["sh", "-c", "./p; grep -q relinked p && >held && sleep 60; :"])
    subprocess.run(["make"], check=True, capture_output=True)
    plain = Path("p").read_bytes()
    run = aba.start("run", experiment)
    wait_for(Path("held").exists)
    run.send_signal(how)
    run.communicate()
    if how == signal.SIGKILL:
        subprocess.run(["make"], check=True, capture_output=True)
    assert Path("p").read_bytes() == plain


def test_it_is_the_measured_program_that_moves(aba):
    experiment = relinked()
    Path("Makefile").write_text("all: tool p\ntool: p.c\n\tcc p.c -o tool\n" + MAKEFILE)
    subprocess.run(["make", "p"], check=True, capture_output=True)
    aba("run", experiment, "--seed", 1, "--out", "out")
    assert len(set(addresses())) > 3


def test_a_program_that_another_linker_makes_is_refused(aba):
    if not shutil.which("ld.gold"):
        pytest.skip("gold is not installed")
    experiment = relinked(build=["sh", "-c", "cc p.c -o tool; cc -fuse-ld=gold p.c -o p"])
    assert "linked nothing that its trials run" in aba("run", experiment, status=3).stderr


def test_a_library_that_stays_is_named(aba):
    experiment = relinked(env={"LD_PRELOAD": "./plugin.so"})
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", "plugin.so"], check=True)
    assert "plugin.so, which the build did not link" in " ".join(
        aba("run", experiment).stdout.split())


def test_a_search_relinks_too(aba):
    aba("tune", relinked(factors=None, space={"env": {"X": [1, 2]}}), "--seed", 1, "--out", "out")
    assert len(set(addresses())) > 3
