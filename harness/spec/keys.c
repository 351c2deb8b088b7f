#include "spec/keys.h"

#define ONE(...) (&(const ValueShape){.scalar = __VA_ARGS__})

static const ValueShape text = {.scalar = &scalar_text};
static const ValueShape name = {.scalar = &scalar_name};
static const ValueShape label = {.scalar = &scalar_text, .verbatim = TRUE};
static const ValueShape boolean = {.scalar = &scalar_boolean};
static const ValueShape positive = {.scalar = &scalar_positive};
static const ValueShape trial_count = {.scalar = &scalar_trials};
static const ValueShape value = {.scalar = &scalar_text, .nullable = TRUE};
static const ValueShape names = {"a name or a list of names", &scalar_name, &name, .keys = NULL};
static const ValueShape command = {"a command, as text or as a list of words", &scalar_text, &value,
                                   .keys = NULL};
static const ValueShape conditions = {"a condition or a list of conditions", &scalar_name, &name,
                                      .keys = NULL};
static const ValueShape settings = {"a map of names to values, such as {N: 1}", .values = &value};

static const ValueShape cpus = {
    .scalar = &scalar_cpus, .items = ONE(&scalar_cpus, .variables = TRUE), .variables = TRUE};
static const ValueShape governor = {"a governor's name, or a map of devices to names", &scalar_name,
                                    .values = ONE(&scalar_name, .variables = TRUE),
                                    .variables = TRUE};
static const ValueShape frequency = {
    "a frequency, or a map of devices to frequencies", &scalar_frequency,
    .values = ONE(&scalar_frequency, .variables = TRUE), .variables = TRUE};

static const Key system_keys[] = {
    {"cpus", &cpus, "all",
     .help = "the CPUs that trials run on: `4-7`, `\"0,2\"`, `big` or `little`"},
    {"governor", &governor, "`performance`",
     .help = "a governor, or `keep` to leave it alone; or a map of these by device"},
    {"frequency", &frequency,
     .help = "a fixed clock: `1800MHz`, `1.8GHz`, `max` or `min`; or a map of these by device"},
    {"soc", &name, .help = "the hardware that the experiment needs, such as `rk3588`"},
    {"strict", &boolean, "`false`", .help = "refuse to run when the clocks cannot be pinned"},
    {"cool_to", ONE(&scalar_celsius),
     .help = "wait between blocks until the machine is this cool, such as `60C`"},
    {"user", ONE(&scalar_user), "`caller`",
     .help = "who runs the trials under sudo: `caller` or `root`"},
    {0},
};
static const Key level_system_keys[] = {
    {"cpus", &cpus, .help = "replaces the file's"},
    {"governor", &governor, .help = "applied after the file's"},
    {"frequency", &frequency, .help = "applied after the file's"},
    {0},
};

static const Key load_keys[] = {
    {"kind", ONE(&scalar_load_kind, .variables = TRUE),
     .help = "`spin`, `memory`, or `none` (`idle`)"},
    {"command", &command, .help = "a load of your own, in place of `kind`"},
    {"threads", ONE(&scalar_threads, .variables = TRUE), "one per CPU",
     .help = "for `spin` and `memory`"},
    {"cpus", &cpus, "those that trials do not use",
     .help = "written as `system.cpus`, and apart from them"},
    {"buffer", ONE(&scalar_bytes, .variables = TRUE), "well past the last cache",
     .help = "for `memory`: the size for each thread, such as `64MiB`"},
    {"ramp", ONE(&scalar_duration, .variables = TRUE),
     .help = "how long it gets to reach its full rate before the trial starts"},
    {"rate", ONE(&scalar_rate, .variables = TRUE), "as fast as it can",
     .help = "for `memory`: the GB/s that its threads keep to, together"},
    {"min_rate", ONE(&scalar_positive, .variables = TRUE), "90% of `rate`",
     .help = "the `load_solo` that it must reach, or the trial is void: GB/s for `memory`, else "
             "CPUs kept busy"},
    {0},
};
static const ValueShape load = {"none, spin, memory, a command or a map", &scalar_name, &value,
                                load_keys, .section = "load"};

static const Key ready_keys[] = {
    {"command", &command, .help = "is run until it succeeds", .required = TRUE},
    {0},
};
static const ValueShape ready = {"a pattern, or a map such as {command: ./ping}", &scalar_name,
                                 .keys = ready_keys};

static const Key level_keys[] = {
    {"command", &command, .help = "replaces the file's"},
    {"shell", &boolean, .help = "replaces the file's, for this level's trials, load and hooks"},
    {"env", &settings, .help = "applied after the file's"},
    {"vars", &settings, .help = "variables, which win over all others"},
    {"load", &load, .help = "replaces the file's"},
    {"require", &conditions, .help = "added to the file's"},
    {"assert", &conditions, .help = "added to the file's"},
    {"system", &(const ValueShape){"a map", .keys = level_system_keys},
     .help = "`cpus`, `governor` and `frequency`, over the file's"},
    {"prepare", &command, .help = "replaces the file's"},
    {"conclude", &command, .help = "replaces the file's"},
    {"setup", &command, .help = "runs after the file's, before this level's trials"},
    {"ready", &ready, .help = "as in the file, for this `setup`"},
    {"cleanup", &command, .help = "runs after them, and before the file's"},
    {"git", &name, .help = "a revision to check out in a worktree, build, and run the trials in"},
    {"build", &command, .help = "replaces the file's"},
    {0},
};
static const ValueShape level = {
    "a map of what the level sets, such as {command: ./new}, {vars: {N: 1}} or {}",
    .keys = level_keys, .section = "level"};
static const ValueShape factor = {"a map of levels or a list of values", .items = &value,
                                  .values = &level};

static const Key case_keys[] = {
    {"name", &label, "its variables, as in `M=256 K=512`",
     .help = "the name in reports and for `--case`"},
    {"weight", &positive, "1",
     .help = "its share of the whole job, when `aba tune` picks one setting for all cases",
     TUNING_FILE},
    {0},
};
static const ValueShape one_case = {"a map of variables, such as {name: small, N: 10}",
                                    .keys = case_keys, .values = &value, .section = "case"};

static const Key metric_keys[] = {
    {"unit", &label, .help = "what its values are converted to"},
    {"better", ONE(&scalar_better), "by its name and unit", .help = "`lower` or `higher`"},
    {"role", ONE(&scalar_role), "`primary`",
     .help = "`primary` gets verdicts; `control` must not move; `info` is only recorded"},
    {"exact", &boolean, "`false`",
     .help =
         "every trial gives the same value, as a size or a perplexity does, so 7 trials will do"},
    {"ceiling", ONE(&scalar_ceiling),
     .help = "the largest gain that the mechanism allows, such as `5%`; a larger one is void"},
    {"reference", &positive,
     .help = "an outside figure, in the same unit, to quote values against"},
    {"wall_clock", &boolean, "`true`",
     .help = "`false` for a CPU time or a count, which `sliced` allows"},
    {"token", &name, "the metric's name", .help = "read it from `TOKEN=value`"},
    {"regex", &name,
     .help = "read it from the first group of this pattern, or else the whole match"},
    {"json", &text, .help = "read it at this JSON pointer (RFC 6901), such as `/0/avg_ts`"},
    {"optional", &boolean, "`false`", .help = "a trial may leave it out, and it then has no value"},
    {"from", ONE(&scalar_stream), "`stdout`", .help = "read it from `stdout` or `stderr`"},
    {"counter", &name, .help = "take the increase of the number in this file"},
    {"gauge", &name, .help = "take its mean"},
    {"formula", &name, .help = "compute it from other metrics and variables, as in `hw_us / jobs`"},
    {0},
};
static const ValueShape metric = {"a map such as {unit: us}, or {}", .keys = metric_keys,
                                  .section = "metric"};

static const Key trials_keys[] = {
    {"min", &trial_count, "3", .help = "the fewest blocks; at least 3"},
    {"max", &trial_count, "60; 120 in a tuning file; 10000 with `time`",
     .help = "the most blocks; a larger `min` raises the default"},
    {"time", ONE(&scalar_budget), .help = "stop after about this long, such as `5min`"},
    {0},
};
static const ValueShape trials = {"a count, or a map of min, max and time", &scalar_trials,
                                  .keys = trials_keys, .section = "trials"};

static const Key claim_keys[] = {
    {"is", &name, .help = "the claim", .required = TRUE},
    {"case", &label, "every case", .help = "the case that it is about"},
    {"arm", &label, "every arm", .help = "an arm, or a level of the factor named by `compare`"},
    {"metric", &name, "every primary metric", .help = "the metric that it is about"},
    {"ratio", &label, .help = "one of `ratios`, in place of `arm`"},
    {"soc", &name, .help = "the hardware that it is about; anywhere else it is undecided"},
    {"runtime", &label,
     .help = "the same for the version that trials print as `runtime=`; `*` matches anything"},
    {0},
};
static const ValueShape claim = {"a claim, or a map such as {arm: fast, is: better}", &scalar_name,
                                 .keys = claim_keys, .section = "claim"};
static const ValueShape claims = {"a claim or a list of claims", &scalar_name, &claim, claim_keys,
                                  .section = "claim"};

static const Key ratio_keys[] = {
    {"of", &names, .help = "the numerator: an arm, an earlier ratio, or a list of them to multiply",
     .required = TRUE},
    {"to", &names, .help = "the denominator, with as many arms as `of`", .required = TRUE},
    {"metric", &name, "every primary metric", .help = "the metric to take it of"},
    {0},
};
static const ValueShape ratio = {"a map such as {of: loaded, to: idle}", .keys = ratio_keys,
                                 .section = "ratio"};

static const Key fit_keys[] = {
    {"size", &name, .help = "arithmetic over each case's variables, such as `K * N`",
     .required = TRUE},
    {"metric", &name, "the primary metric", .help = "the metric to fit"},
    {"min_share", ONE(&scalar_margin),
     .help =
         "all is void when `b * size` is less than this share of the metric at the largest size"},
    {"arm", &label, "the baseline", .help = "the arm that is held to `min_share`"},
    {"crossing", &boolean, "`false`",
     .help = "report the size at which each arm's line crosses its baseline's"},
    {0},
};

static const ValueShape knobs = {"a map of names to lists of values",
                                 .values =
                                     &(const ValueShape){"a list of values", .items = &value}};
static const Key space_keys[] = {
    {"vars", &knobs, .help = "for each variable, the values to try; the first is the default"},
    {"env", &knobs, .help = "the same for environment variables; `null` leaves one unset"},
    {0},
};

static const ValueShape cases = {"a list of cases, such as [{N: 10}, {N: 100}]",
                                 .items = &one_case};
static const ValueShape factors = {"a map of factors, such as {threads: [1, 2]}",
                                   .values = &factor};
static const ValueShape metrics = {"a map of metrics or a list of names", &scalar_name, &name,
                                   .values = &metric};
static const ValueShape ratios = {"a map of named ratios", .values = &ratio};
static const ValueShape fit = {"a map such as {size: N}", .keys = fit_keys, .section = "fit"};
static const ValueShape machine = {"a map such as {cpus: 4-7}", .keys = system_keys,
                                   .section = "system"};
static const ValueShape space = {"a map of vars and env", .keys = space_keys, .section = "space"};

static const ValueShape exit_statuses = {"true, false or a list of exit statuses", &scalar_boolean,
                                         &name, .keys = NULL};

static const Key file_keys[] = {
    {"question", &label, .help = "what the experiment asks; the report answers it"},
    {"command", &command, .help = "what one trial runs; needed unless every arm has its own"},
    {"shell", &boolean, "`false`", .help = "run commands and hooks that are text with `sh -c`"},
    {"env", &settings,
     .help = "environment variables; `null` unsets a name, or a pattern such as `\"ORK_*\"`"},
    {"vars", &settings, .help = "variables, used as `{name}`"},
    {"cases", &cases, "one, `default`", .help = "sets of variables, each with verdicts of its own"},
    {"factors", &factors, .help = "what varies: for each factor, its levels", EXPERIMENT_FILE},
    {"compare", &label,
     .help = "compare this factor's levels within each combination of the others", EXPERIMENT_FILE},
    {"metrics", &metrics, "`wall_s`", .help = "what is measured"},
    {"counters", &names,
     .help = "counts for aba to take, such as `instructions`; `metrics` may then name them"},
    {"input", &value, "`null`", .help = "a file for each trial's stdin"},
    {"output", &value, "`pipe` if it is read, else `null`",
     .help = "where a trial's stdout goes: `null`, `pipe`, `inherit` or a file's path"},
    {"from", &name, .help = "start the clock at a line of output that matches this pattern"},
    {"until", &name, .help = "stop the clock, and the trial, at such a line"},
    {"ignore_failure", &exit_statuses, "`false`",
     .help = "count trials that exit with a failure: `true`, or a list of exit statuses"},
    {"allow_leftovers", &boolean, "`false`",
     .help = "count trials that leave a process running, or whose `setup` left one that died"},
    {"require", &conditions,
     .help = "conditions that show the factor acted; a comparison that fails one is void"},
    {"differ", &names,
     .help = "`NAME=value` tokens on stdout or stderr; an arm is void unless one of them differs "
             "from its baseline's",
     EXPERIMENT_FILE},
    {"assert", &conditions,
     .help = "conditions that show the result is right; failing one also exits 1"},
    {"agree", &names,
     .help = "`NAME=value` tokens, or `stdout`, that must be equal in every arm, as for `assert`"},
    {"expect", &claims, .help = "claims, which `aba check` holds the run to", EXPERIMENT_FILE},
    {"ratios", &ratios, .help = "named ratios between arms, reported with intervals",
     EXPERIMENT_FILE},
    {"fit", &fit, .help = "fit `metric = a + b * size` across the cases, for each arm",
     EXPERIMENT_FILE},
    {"trials", &trials, "3 to 60, and then up to 30 s",
     .help = "how many blocks to run: an exact count, or bounds"},
    {"suite", &boolean, "`false`",
     .help = "the command prints many results, and each is a case; see [suites](suites.md)"},
    {"sliced", &boolean, "`false`", .help = "a block's processes take turns of about 2 ms",
     EXPERIMENT_FILE},
    {"loop", &boolean, "`false`",
     .help = "the program has a [timed loop](loops.md), and `call_s` is judged"},
    {"margin", ONE(&scalar_margin), "`3%`", .help = "the smallest change that matters"},
    {"tail", ONE(&scalar_precision), "`10%`",
     .help =
         "the rarest slowdown that a claim must [rule out](method.md#rare-slow-trials); or `none`"},
    {"precision", ONE(&scalar_precision), "half the margin, while that is cheap",
     .help = "go on until each interval is this near its estimate; `none` stops at the verdict"},
    {"confidence", ONE(&scalar_confidence), "`95%`", .help = "over the whole experiment"},
    {"warmup", ONE(&scalar_count), "1; 0 in a tuning file, or if all that is judged is `exact`",
     .help = "unmeasured trials of each arm; 0 turns them off"},
    {"timeout", ONE(&scalar_timeout), "`10min`", .help = "when a trial gets SIGTERM; or `never`"},
    {"grace", ONE(&scalar_grace), "`5s`; with a Rockchip NPU, `never`",
     .help = "how long after that it gets SIGKILL; or `never`"},
    {"setup", &command, .help = "runs once, before all trials"},
    {"ready", &ready,
     .help =
         "a line's pattern, or `{command: ...}`, that shows its [server](trials.md#servers) is up"},
    {"prepare", &command, .help = "runs before each trial, untimed"},
    {"conclude", &command,
     .help = "runs after each trial, untimed; what `prepare` started lives until then"},
    {"cleanup", &command, .help = "runs once, after all trials"},
    {"build", &command, .help = "builds what an arm runs, before its trials"},
    {"relink", &boolean, "`false`",
     .help = "run `build` before each trial, with the code at new addresses"},
    {"load", &load, "`none`", .help = "work that runs beside each trial"},
    {"system", &machine, .help = "CPUs, clocks and hardware"},
    {"space", &space, .help = "the settings to search, in place of `factors`", TUNING_FILE},
    {"constraints", &conditions, .help = "conditions that a candidate must meet to be tried",
     TUNING_FILE},
    {"confirm", &name,
     .help = "an end-to-end experiment to run with the best setting: a name or a path",
     TUNING_FILE},
    {"identity", &command, .help = "prints what else cached winners depend on, such as a version",
     TUNING_FILE},
    {"effective", &names,
     .help =
         "metrics that tell which setting a candidate resolved to; equal ones are measured once",
     TUNING_FILE},
    {0},
};

const ValueShape keys_file = {"a map of keys such as `command:` and `factors:`", .keys = file_keys,
                              .section = "file"};
