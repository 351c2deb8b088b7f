"""From a file to its design, its rules and its machine settings."""
import pytest

GRID = "factors: {place: {dram: {}, sram: {}}, beside: {idle: {}, busy: {}}}\n"


def names(entries):
    return [entry["name"] for entry in entries]


def test_defaults(load):
    spec = load("")
    design = spec["design"]
    assert (design["name"], names(design["cases"])) == ("x", ["default"])
    assert (design["margin"], design["confidence"]) == (0.03, 0.95)
    assert (spec["warmup"], spec["timeout"], spec["grace"]) == (1, 600, None)
    assert [(m["name"], m["unit"], m["role"]) for m in design["metrics"]] == [
        ("wall_s", "s", "primary"), ("user_s", "s", "info"), ("sys_s", "s", "info"),
        ("max_rss_kb", "KiB", "info"), ("page_faults", "", "info"), ("major_faults", "", "info"),
        ("context_switches", "", "info"), ("read_bytes", "B", "info"),
        ("written_bytes", "B", "info"), ("cpu_wait_s", "s", "info")]
    assert spec["recipes"]["default"]["a"]["pins"] == [[None, "performance", None]]


def test_names_stay_as_written(load):
    written = ["on", "off", "no", "010", "1.0", "null", "~", "1e3"]
    as_map = load("factors:\n  yes:\n" + "".join(f"    {name}:\n" for name in written))
    as_list = load(f"command: run {{yes}}\nfactors: {{yes: [{', '.join(written)}]}}")
    for spec in as_map, as_list:
        assert spec["design"]["factors"] == [{"name": "yes", "levels": written}]
    assert [arm["argv"][1] for arm in as_list["recipes"]["default"].values()] == written
    odd = load("factors: {'a|b, c': {'=1+1': {}, '<script> {x} “é”': {}}}")
    assert names(odd["design"]["arms"]) == ["=1+1", "<script> {x} “é”"]


@pytest.mark.parametrize("encode", [
    lambda text: b"\xef\xbb\xbf" + text.encode(), lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.replace("\n", "\r").encode(), lambda text: f"---\n{text}...\n".encode(),
    lambda text: f"{text}---\n".encode(),
])
def test_a_file_reads_the_same_however_it_was_saved(load, encode):
    text = "question: Café?\ncommand: |\n  run µs\nfactors:\n  f:\n    a:\n    b:\n"
    assert load(encode(text), whole=True) == load(text, whole=True)


def test_cases_are_named_from_their_variables(load):
    text = "command: run {M} {K}\ncases: [{M: 1, K: 2}, {M: 3, K: 2}, {name: 010, M: 4, K: 5}]"
    assert names(load(text)["design"]["cases"]) == ["M=1 K=2", "M=3 K=2", "010"]
    assert names(load(text, "--set", "M=9")["design"]["cases"]) == ["M=9 K=2", "010"]
    assert names(load(text, "--case", "010")["design"]["cases"]) == ["010"]


@pytest.mark.parametrize("trials, flags, expected", [
    ("{}", [], (3, 60, None)), ("20", [], (20, 20, None)), ("{min: 100}", [], (100, 100, None)),
    ("{time: 5min}", [], (3, 10000, 300)), ("{time: 90, max: 7}", [], (3, 7, 90)),
    ("{}", ["--time", "1h"], (3, 10000, 3600)),
    ("{max: 9}", ["--min-trials", "12"], (12, 12, None)),
    ("20", ["--max-trials", "5"], (5, 5, None)), ("{min: 5}", ["--max-trials", "8"], (5, 8, None)),
])
def test_trials(load, trials, flags, expected):
    design = load("trials: " + trials, *flags)["design"]
    assert (design["min_blocks"], design["max_blocks"], design["time_budget_s"]) == expected


def test_flags_override_the_rules(load):
    text = "margin: 5%\nconfidence: 99 %\nwarmup: 0\ntimeout: never\ngrace: 250ms"
    spec = load(text)
    assert (spec["design"]["margin"], spec["design"]["confidence"]) == (0.05, 0.99)
    assert (spec["warmup"], spec["timeout"], spec["grace"]) == (0, "inf", 0.25)
    spec = load(text, "--margin", "1%", "--warmup", "2", "--timeout", "3s", "--grace", "never")
    assert (spec["design"]["margin"], spec["warmup"], spec["timeout"], spec["grace"]) == (
        0.01, 2, 3, "inf")


def test_metrics(load):
    metrics = load("load: spin\nmetrics: {ops: {unit: GOPS, better: higher, ceiling: 5%, "
                   "reference: 73.6}, user_s: {role: control, ceiling: 1%}, load_share: }"
                   )["design"]["metrics"]
    assert [(m["name"], m["unit"], m["role"], m["better"]) for m in metrics[:4]] == [
        ("ops", "GOPS", "primary", "higher"), ("user_s", "s", "control", "lower"),
        ("load_share", "%", "primary", "higher"), ("wall_s", "s", "info", "lower")]
    assert (metrics[0]["ceiling"], metrics[0]["reference"]) == (0.05, 73.6)
    assert metrics[1]["ceiling"] == 0.01
    assert names(metrics[6:8]) == ["load_rate", "load_solo"]
    metrics = load("load: idle\nmetrics: {correct: {role: info}}")["design"]["metrics"]
    assert [m["role"] for m in metrics] == ["info", "primary"] + ["info"] * 9


def test_system(load):
    spec = load("system: {soc: RK3588, strict: yes, cool_to: 60 °C, user: root, cpus: [0, 2-3],\n"
                "  governor: {npu: keep}, frequency: {big: 1.8GHz}}\n"
                "factors: {f: {a: {}, b: {system: {cpus: big, frequency: {dmc: min, gpu: max}}}}}")
    assert (spec["design"]["soc"], spec["strict"], spec["cool_to"], spec["as_root"]) == (
        "rk3588", True, 60, True)
    a, b = spec["recipes"]["default"].values()
    assert (a["cpus"], b["cpus"]) == ("0,2-3", "big")
    assert a["pins"] == [[None, "performance", None], ["npu", "keep", None], ["big", None, 1.8e9]]
    assert b["pins"] == a["pins"] + [["dmc", None, 0], ["gpu", None, "inf"]]


def test_a_list_of_values_can_drive_the_system_and_the_load(recipe):
    made = recipe("system: {governor: keep, frequency: '{mhz}MHz'}\n"
                  "load: {kind: '{busy}', threads: '{n}'}\n"
                  "factors: {mhz: [408], n: [2], busy: [none, spin]}", arm="408+2+spin")
    assert made["pins"] == [[None, "keep", None], [None, None, 408e6]]
    assert (made["load"]["kind"], made["load"]["threads"]) == ("spin", 2)


@pytest.mark.parametrize("written, expected", [
    ("idle", {"kind": "none"}), ("null", {"kind": "none"}),
    ("spin", {"kind": "spin", "ramp": None}),
    ("stress -c 2", {"kind": "command", "argv": ["stress", "-c", "2"]}),
    ("[spin]", {"kind": "command", "argv": ["spin"]}),
    ("{command: make, ramp: 2s}", {"kind": "command", "argv": ["make"], "ramp": 2}),
    ("{kind: memory, threads: 3, cpus: '0, 1', buffer: 64MiB, min_rate: 1.5}",
     {"kind": "memory", "threads": 3, "cpus": "0,1", "buffer": 64 << 20, "min_rate": 1.5}),
])
def test_load(recipe, written, expected):
    assert expected.items() <= recipe("load: " + written)["load"].items()


def test_claims_are_narrowed(load):
    text = GRID + ("compare: place\ncases: [{name: one}, {name: two}]\nmetrics: [t, u]\n"
                   "ratios: {r: {of: sram+busy, to: sram+idle, metric: u}}\nexpect:\n"
                   "- not worse\n- {arm: sram, case: two, metric: u, is: better by 30%, soc: x1}\n"
                   "- {ratio: r, is: '>= 0.5'}\n- {arm: sram+busy, case: one, is: void}")

    def claims(*flags, **options):
        design = load(text, *flags, **options)["design"]
        return [tuple(claim.values()) for claim in design["claims"]]

    everything = ("not worse", None, None, None, None, None)
    assert claims("--case", "two") == [
        everything, ("better by 30%", "two", "sram+idle", "u", None, "x1"),
        ("better by 30%", "two", "sram+busy", "u", None, "x1"),
        (">= 0.5", None, None, None, "r", None)]
    assert claims("--case", "one")[1:] == [(">= 0.5", None, None, None, "r", None),
                                           ("void", "one", "sram+busy", None, None, None)]
    assert claims(factors="{g: {c: {}, d: {}}}") == [everything]


def test_a_claim_can_be_about_the_baseline_or_a_metric_that_is_not_primary(aba, tmp_path):
    (tmp_path / "x.yaml").write_text(
        "command: echo t=1 size={n}\nfactors: {n: [100, 200]}\ntrials: 5\n"
        "metrics: {t: {}, size: {role: info}}\n"
        "expect: [{arm: 100, metric: size, is: '<= 150'}, {metric: size, is: worse by 50%}]")
    assert aba("check", "x.yaml").stdout.count("holds") >= 2


def test_ratios_multiply_and_nest(load):
    ratios = load(GRID + "ratios:\n  d: {of: dram+busy, to: dram+idle, metric: user_s}\n"
                  "  s: {of: sram+busy, to: sram+idle}\n  both: {of: s, to: d}\n"
                  "  lists: {of: [sram+busy, dram+idle], to: [sram+idle, dram+busy]}"
                  )["design"]["ratios"]
    assert [ratio["weights"] for ratio in ratios] == [
        [-1, 1, 0, 0], [0, 0, -1, 1], [1, -1, -1, 1], [1, -1, -1, 1]]
    assert [ratio["metric"] for ratio in ratios] == ["user_s", None, "user_s", None]


def test_fit(load):
    text = ("vars: {N: 10}\ncases: [{K: 1}, {K: 3}]\n"
            "fit: {size: '{K} * N / 2', min_share: 70%, arm: b}")
    design = load(text)["design"]
    assert [case["size"] for case in design["cases"]] == [5, 15]
    assert list(design["fit"].values()) == ["wall_s", "K * N / 2", "b", 0.7]
    assert load(text, "--case", "K=1")["design"]["fit"] is None


def test_a_space_is_pruned_by_its_constraints(load):
    spec = load("command: run {C} {FLAG}\ncases: [{K: 512}, {K: 2048, weight: 3}]\n"
                "space: {vars: {C: [2, 1], FLAG: [null, -x]}, env: {T: [null, 1024, 4096]}}\n"
                "constraints: [not set(T) or T < K, FLAG != '-x' or C == 2, T + C != 1]\n"
                "metrics: [t, used]\neffective: used\nconfirm: whole\nidentity: run -V")
    assert names(spec["design"]["arms"]) == [
        "2+unset+unset", "2+unset+1024", "2+-x+unset", "2+-x+1024", "1+unset+1024"]
    small, large = (list(arms.values()) for arms in spec["recipes"].values())
    assert [arm["allowed"] for arm in small] == [True, False, True, False, False]
    assert all(arm["allowed"] for arm in large)
    assert (large[0]["argv"], large[0]["env"]) == (["run", "2"], [["T", None]])
    assert (large[3]["argv"], large[3]["env"]) == (["run", "2", "-x"], [["T", "1024"]])
    assert spec["tuning"] == {
        "knobs": [["C", False, ["2", "1"]], ["FLAG", False, [None, "-x"]],
                  ["T", True, [None, "1024", "4096"]]],
        "effective": [1], "confirm": "whole", "identity": ["run", "-V"]}
    assert [case["weight"] for case in spec["design"]["cases"]] == [1, 3] and spec["warmup"] == 0


def test_thousands_of_cases_or_arms(load):
    values = range(3000)
    cases = ", ".join(f"{{N: {n}}}" for n in values)
    assert len(load(f"command: run {{N}}\ncases: [{cases}]")["recipes"]) == 3000
    arms = load(f"command: run {{N}}\nfactors: {{N: {list(values)}}}")["recipes"]["default"]
    assert [arm["argv"][1] for arm in arms.values()] == [str(n) for n in values]
