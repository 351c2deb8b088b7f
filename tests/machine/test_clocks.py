"""Governors, frequencies and the machine gate, on trees in the shape of a board's."""
import os
import shutil
import signal

import pytest

from planted import events, record
from scripted import scripted, trials_started
from support import rows, wait_for
from sysfs import Tree, rk3576, rk3588


@pytest.fixture
def tree(tmp_path):
    return rk3588(tmp_path / "board" / "sys")


@pytest.fixture
def run(aba, tmp_path, tree):
    def run(status=0, sysfs=tree, **keys):
        return aba("run", scripted(tmp_path, **keys), "--sysfs", sysfs, "--out", "out",
                   "--seed", 1, status=status)
    return run


def levels(a, b):
    return {"f": {"a": {"vars": {"V": 100}, "system": a}, "b": {"vars": {"V": 200}, "system": b}}}


def seen(tmp_path):
    return set((tmp_path / "seen").read_text().splitlines())


def look_at(*files):
    return f"echo $1 $(cat {' '.join(map(str, files))}) >> seen"


@pytest.mark.parametrize("build, soc", [(rk3588, "rk3588"), (rk3576, "rk3576")])
def test_pins_every_device_records_it_and_puts_it_back(run, tmp_path, build, soc):
    tree = build(tmp_path / "root" / "sys")
    before, governors = tree.settings(), tree.governors()
    run(sysfs=tmp_path / "root", each=look_at(*(tree.file(d, "governor") for d in tree.devices)))
    assert seen(tmp_path) == {f"{v}{' performance' * len(tree.devices)}" for v in (100, 200)}
    assert tree.settings() == before
    run_json = record("out")
    assert run_json["machine"]["soc"] == soc and run_json["settings"]["pinned"]
    assert {d: s["governor"] for d, s in run_json["settings"]["before"].items()} == governors
    assert {s["governor"] for s in run_json["settings"]["during"].values()} == {"performance"}
    reading = events("out", "machine")[0]
    assert reading["clocks_hz"]["dmc"] == 2112e6 and reading["clocks_hz"]["policy0"] >= 1800e6
    assert reading["temperatures_c"]["npu-thermal"] == 42 and reading["throttled"] is False
    assert not events("out", "set_aside")


@pytest.mark.parametrize("folder", ["ondemand", "../ondemand"])
def test_the_tunables_that_the_kernel_frees_with_a_governor_come_back(run, tree, tmp_path, folder):
    """Each trial under `performance` resets them here, as the kernel does when ondemand returns."""
    tunable = tree.devices["policy0"] / folder / "up_threshold"
    tunable.parent.mkdir()
    tunable.write_text("25\n")
    run(factors=levels({}, {"governor": "keep"}),
        each=f"if [ $1 = 100 ]; then echo 95 > {tunable}; else {look_at(tunable)}; fi")
    assert seen(tmp_path) == {"200 25"} and tunable.read_text() == "25\n"


def test_the_energy_preference_that_a_governor_overwrites_comes_back(run, tree):
    preference = tree.devices["policy0"] / "energy_performance_preference"
    preference.write_text("balance_power\n")
    run(each=f"echo performance > {preference}")
    assert preference.read_text() == "balance_power\n"
    before = record("out")["settings"]["before"]
    assert before["policy0"]["energy_performance_preference"] == "balance_power"


@pytest.mark.parametrize("files, boost", [
    ({}, None), ({"cpufreq/boost": 1}, True), ({"intel_pstate/no_turbo": 1}, False),
    ({"cpufreq/boost": 1, "cpufreq/policy4/boost": 0}, False),
])
def test_boost_and_idle_states_are_recorded(run, tree, files, boost):
    tree.fill("devices/system/cpu", files)
    for cpu in 4, 5:
        tree.fill(f"devices/system/cpu/cpu{cpu}/cpuidle", {
            "state0/name": "WFI", "state0/disable": cpu - 4,
            "state1/name": "cpu-sleep", "state1/disable": 1})
    run()
    during = record("out")["settings"]["during"]
    assert during["policy4"].get("boost") is boost
    assert during["policy4"]["idle_states"] == {"WFI": True, "cpu-sleep": False}
    assert "idle_states" not in during["policy0"] and "boost" not in during["dmc"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_settings_come_back_after_a_signal(aba, tmp_path, tree, number):
    before = tree.settings()
    experiment = scripted(tmp_path, at={2: "exec sleep 60"}, system={"frequency": "min"})
    with aba.start("run", experiment, "--sysfs", tree) as process:
        wait_for(lambda: trials_started(experiment) == 2)
        assert tree.read("fb000000.gpu", "max_freq") == "300000000"
        process.send_signal(number)
        assert process.wait() == -number
    wait_for(lambda: tree.settings() == before)


def test_a_sparse_tree_is_enough(run, tmp_path):
    sparse = Tree(tmp_path / "sparse")
    policy = sparse.fill("devices/system/cpu/cpufreq/policy0", {"scaling_governor": "ondemand"})
    dmc = sparse.fill("class/devfreq/dmc", {"governor": "dmc_ondemand", "cur_freq": 528000000})
    run(sysfs=sparse, each=look_at(policy / "scaling_governor", dmc / "governor"))
    assert seen(tmp_path) == {"100 performance performance", "200 performance performance"}
    assert not events("out", "set_aside")


def test_keep_leaves_a_device_alone(run, tmp_path, tree):
    run(system={"governor": {"memory": "keep", "little": "powersave"}},
        each=look_at(*(tree.file(d, "governor") for d in ("dmc", "policy0", "policy6"))))
    assert "100 dmc_ondemand powersave performance" in seen(tmp_path)


def test_nothing_to_pin_is_said_and_strict_refuses(run, tmp_path):
    done = run(sysfs=tmp_path / "no-sysfs")
    assert "not pinned" in done.stdout and record("out")["settings"]["pinned"] is False
    shutil.rmtree("out")
    assert "not pinned" in run(2, tmp_path / "no-sysfs", system={"strict": True}).stderr


def test_a_missing_governor_is_a_shortfall(run, tree):
    (tree.devices["dmc"] / "available_governors").write_text("dmc_ondemand userspace\n")
    run()
    assert record("out")["settings"]["summary"] == "not pinned: dmc: no governor 'performance'"
    assert not events("out", "set_aside")


@pytest.mark.skipif(os.getuid() == 0, reason="root may write any file")
def test_no_permission_runs_on_unless_a_frequency_is_fixed(run, tree):
    for device in ("policy0", "dmc"):
        tree.file(device, "governor").chmod(0o444)
        tree.file(device, "min_freq").chmod(0o444)
    run()
    assert "policy0, dmc: no permission" in record("out")["settings"]["summary"]
    shutil.rmtree("out")
    assert "sudo" in run(3, system={"frequency": {"memory": "max"}}).stderr


def test_frequency_as_a_factor(run, tmp_path, tree):
    before = tree.settings()
    run(factors=levels({"frequency": {"memory": "528MHz", "big": "1.2GHz"}},
                       {"frequency": {"dmc": "max"}}),
        each=look_at(*(tree.file(d, f) for d in ("dmc", "policy6")
                       for f in ("min_freq", "max_freq"))))
    assert seen(tmp_path) == {"100 528000000 528000000 1200000 1200000",
                              "200 2112000000 2112000000 408000 2256000"}
    assert tree.settings() == before and not events("out", "set_aside")


@pytest.mark.parametrize("system, message", [
    ({"frequency": {"memory": "1GHz"}}, "528, 1068, 1560 and 2112 MHz"),
    ({"frequency": {"cpu": "2208MHz"}}, "policy0 cannot run at 2208 MHz"),
    ({"governor": {"memroy": "performance"}}, "did you mean 'memory'"),
    ({"cpus": "1000"}, "cannot run on CPUs 1000"),
])
def test_what_the_machine_lacks_is_refused_before_any_trial(run, tmp_path, system, message):
    assert message in run(2, system=system).stderr
    assert trials_started(tmp_path / "x.yaml") == 0


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_big_against_little(run, tmp_path):
    big, little = sorted(os.sched_getaffinity(0))[:2]
    run(sysfs=rk3588(tmp_path / "two", little=[little], big=[[big]]),
        factors=levels({"cpus": "little"}, {"cpus": "big"}),
        each="echo $1 $(grep Cpus_allowed_list /proc/self/status | cut -f2) >> seen")
    assert seen(tmp_path) == {f"100 {little}", f"200 {big}"}


def disturbances(tree):
    cooler = tree.coolers["cpufreq-cpu4"]
    clock = tree.file("policy4", "cur_freq")
    return {
        "governor of dmc": (f"echo powersave > {tree.file('dmc', 'governor')}", ":"),
        "lower limit of dmc": (f"echo 528000000 > {tree.file('dmc', 'min_freq')}", ":"),
        "cooling state 2": (f"echo 2 > {cooler}/cur_state", f"echo 0 > {cooler}/cur_state"),
        "slowed for a while": (f"echo 2 > {cooler}/stats/total_trans", ":"),
        "clock of policy4": (f"echo 1608000 > {clock}", f"echo 2256000 > {clock}"),
    }


@pytest.mark.parametrize("reason", ["governor of dmc", "lower limit of dmc", "cooling state 2",
                                    "slowed for a while", "clock of policy4"])
def test_a_disturbed_block_is_set_aside_and_run_again(aba, run, tree, reason):
    start, end = disturbances(tree)[reason]
    before = tree.settings()
    run(at={6: start, 11: end}, system={"frequency": {"memory": "max"}})
    aside = events("out", "set_aside")
    assert aside[0]["block"] == int(rows("out")[5]["block"]) and reason in aside[0]["reason"]
    assert len(aside) == 1 or end != ":"
    comparison, = aba.json("analyze", "out")["comparisons"]
    assert (comparison["verdict"], comparison["trials"]) == ("worse", 4)
    assert tree.settings() == before


def test_throttling_that_persists_voids_the_run(aba, run, tree):
    tree.throttle(1)
    done = run(3)
    assert "void" in done.stdout and "throttled" in done.stdout


def test_a_fan_and_an_unpinned_clock_disturb_nothing(run, tree):
    run(system={"governor": {"memory": "keep"}},
        each=f"echo $n > {tree.coolers['pwm-fan']}/cur_state; "
             f"echo $((2112000000 / n)) > {tree.file('dmc', 'cur_freq')}")
    assert not events("out", "set_aside")


def test_cool_to_waits_between_blocks(aba, tmp_path, tree):
    tree.heat(71.5, "npu")
    experiment = scripted(tmp_path, system={"cool_to": "60C"})
    with aba.start("run", experiment, "--sysfs", tree) as process:
        assert any("waiting to cool" in line for line in process.stderr)
        assert trials_started(experiment) == 0
        tree.heat(59, "npu")
        process.communicate()
    assert process.returncode == 0


def test_a_sysfs_that_is_no_folder_is_refused(run):
    assert "--sysfs: 'nowhere' is not a folder" in run(2, "nowhere").stderr
