#include "verdict/profile.h"

#include "model/names.h"

// A row with fewer samples in all could not be told from noise, and would only use up the budget.
enum { FEWEST_SAMPLES = 20 };
// A library's caller is looked for behind this many wrappers, such as xmalloc.
enum { MOST_WRAPPERS = 3 };

// The time of each row in each trial, as shares of the baseline's whole time. Trials alternate
// between the baseline and the arm. Three rows follow the profile's own.
typedef struct {
    double *times, *samples;
    guint trials;
} RowTimes;
enum { ROW_WAITING, ROW_REST, ROW_TOTAL, EXTRA_ROWS };

static double *times_of(const RowTimes *rows, guint row)
{
    return rows->times + (gsize)row * rows->trials;
}

static gboolean code_differs(const ProfiledFunction *function)
{
    return !g_str_equal(function->code, "same") && !g_str_equal(function->code, "unknown");
}

gboolean profile_row_is_blamed(const ProfileRow *row)
{
    return !g_str_equal((row->caller ?: row->function)->code, "same");
}

static gboolean is_kind(const GPtrArray *frames, int depth, const char *kind)
{
    return g_str_equal(((ProfiledFunction *)frames->pdata[depth])->kind, kind);
}

// Returns the depth of the function that is charged with a stack's time.
static int find_owner(const GPtrArray *frames, const ProfiledFunction **caller)
{
    int leaf = (int)frames->len - 1, own = leaf;
    if (code_differs(frames->pdata[leaf]))
        return leaf;
    // An interpreter's time belongs to the function that it is running.
    for (int depth = leaf; depth >= 0 && !code_differs(frames->pdata[depth]); depth--)
        if (is_kind(frames, depth, "compiled"))
            return depth;
    while (own >= 0 && is_kind(frames, own, "library"))
        own--;
    if (own < 0 || own == leaf)
        return leaf;
    *caller = frames->pdata[own];
    for (int depth = own; depth >= MAX(own - MOST_WRAPPERS, 0) && !code_differs(*caller); depth--)
        if (code_differs(frames->pdata[depth]))
            *caller = frames->pdata[depth];
    return own + 1;
}

static void read_stacks(Profile *profile, json_t *stored)
{
    g_autoptr(Names) row_keys = names_new();
    gsize index;
    json_t *each;
    json_array_foreach (json_object_get(stored, "functions"), index, each) {
        ProfiledFunction function = {
            json_get_text(each, "name", ""), json_get_text(each, "object", ""),
            json_get_text(each, "kind", ""), json_get_text(each, "code", "unknown")};
        g_array_append_val(profile->functions, function);
    }
    json_array_foreach (json_object_get(stored, "stacks"), index, each) {
        ProfileStack stack = {.frames = g_ptr_array_new()};
        g_auto(GStrv) numbers = g_strsplit(json_string_value(each), " ", -1);
        for (guint i = g_strv_length(numbers); i-- > 0;)
            g_ptr_array_add(stack.frames,
                            &g_array_index(profile->functions, ProfiledFunction, atoi(numbers[i])));
        ProfileRow row = {0};
        stack.row_depth = find_owner(stack.frames, &row.caller);
        row.function = stack.frames->pdata[stack.row_depth];
        g_autofree char *key = g_strdup_printf("%p %p", (void *)row.function, (void *)row.caller);
        stack.row = names_add(row_keys, key);
        if (stack.row == profile->rows->len)
            g_array_append_val(profile->rows, row);
        g_array_append_val(profile->stacks, stack);
    }
}

// Reads "STACK:SAMPLES ..." into `samples`, which has room for `stacks`.
static gboolean read_samples(const char *text, double *samples, guint stacks)
{
    memset(samples, 0, stacks * sizeof *samples);
    for (char *at = (char *)text; *at;) {
        guint64 stack = g_ascii_strtoull(at, &at, 10);
        if (stack >= stacks || *at != ':' ||
            !isfinite(samples[stack] = g_ascii_strtod(at + 1, &at)))
            return FALSE;
    }
    return TRUE;
}

// Whether nearly every trial has samples in those stacks. If not, the name is a coincidence, as
// when a benchmark called "job" is started by a shell that has wait_for_job.
static gboolean are_usual(const gboolean *chosen, guint stacks, const json_t *trials)
{
    g_autofree double *samples = g_new(double, stacks + 1);
    gsize without = 0;
    for (gsize t = 0; t < json_array_size(trials); t++) {
        read_samples(json_get_text(json_array_get(trials, t), "samples", ""), samples, stacks);
        double sum = 0;
        for (guint s = 0; s < stacks; s++)
            sum += samples[s] * chosen[s];
        without += sum == 0;
    }
    return 10 * without <= json_array_size(trials);
}

// Which stacks count. A benchmark's process does much else, such as building itself, so where some
// function bears the benchmark's name, only the stacks under it do.
static gboolean *choose_stacks(const Profile *profile, const char *benchmark, const json_t *trials)
{
    guint stacks = profile->stacks->len;
    gboolean *chosen = g_new0(gboolean, stacks + 1);
    for (guint s = 0; benchmark && s < stacks; s++) {
        const GPtrArray *frames = g_array_index(profile->stacks, ProfileStack, s).frames;
        for (guint i = 0; i < frames->len; i++)
            chosen[s] |= strstr(((ProfiledFunction *)frames->pdata[i])->name, benchmark) != NULL;
    }
    gboolean narrowed = benchmark && are_usual(chosen, stacks, trials);
    for (guint s = 0; !narrowed && s < stacks; s++)
        chosen[s] = TRUE;
    return chosen;
}

// Fills in the rows' times, and returns the share that one sample stands for.
static double read_times(Profile *profile, json_t *stored, const RowTimes *rows)
{
    json_t *trials = json_object_get(stored, "trials");
    guint stacks = profile->stacks->len, count = profile->rows->len;
    double whole = 0, all_busy = 0, all_samples = 0;
    for (gsize pair = 0; pair < profile->pairs; pair++)
        whole += json_get_number(json_array_get(trials, 2 * pair), "time", 0) / profile->pairs;
    g_autofree gboolean *chosen =
        choose_stacks(profile, json_get_text(stored, "benchmark", NULL), trials);
    g_autofree double *samples = g_new(double, stacks + 1);
    for (guint t = 0; t < 2 * profile->pairs; t++) {
        const json_t *trial = json_array_get(trials, t);
        read_samples(json_get_text(trial, "samples", ""), samples, stacks);
        double sum = 0;
        for (guint s = 0; s < stacks; s++)
            sum += samples[s] *= chosen[s];
        double busy = sum > 0 ? json_get_number(trial, "busy", 0) / whole : 0;
        for (guint s = 0; s < stacks && sum > 0; s++) {
            ProfileStack *stack = &g_array_index(profile->stacks, ProfileStack, s);
            stack->times[t % 2] += samples[s] / sum * busy / profile->pairs;
            times_of(rows, stack->row)[t] += samples[s] / sum * busy;
            rows->samples[stack->row] += samples[s];
        }
        times_of(rows, count + ROW_REST)[t] = busy;
        times_of(rows, count + ROW_TOTAL)[t] = json_get_number(trial, "time", 0) / whole;
        times_of(rows, count + ROW_WAITING)[t] = times_of(rows, count + ROW_TOTAL)[t] - busy;
        all_busy += busy;
        all_samples += sum;
    }
    return all_busy / MAX(all_samples, 1);
}

// The paired t interval. It is of differences and not of ratios, so that the rows add up.
static void judge_row(ProfileRow *row, const double *times, guint pairs, double alpha,
                      double sample)
{
    g_autofree double *differences = g_new(double, pairs);
    for (gsize pair = 0; pair < pairs; pair++) {
        differences[pair] = times[2 * pair + 1] - times[2 * pair];
        row->before += times[2 * pair] / pairs;
    }
    Student change = stats_mean(differences, pairs);
    // Counts of samples can agree by luck, but cannot truly vary less than a Poisson count does.
    change.error = fmax(change.error, sqrt(sample * (2 * row->before + change.value) / pairs));
    row->change = student_interval(change, alpha);
    // Equal times cancel only to within a rounding error.
    row->found = row->change.low > 1e-13 || row->change.high < -1e-13;
}

static int by_blame_and_size(const void *first, const void *second)
{
    const ProfileRow *a = *(ProfileRow *const *)first, *b = *(ProfileRow *const *)second;
    double larger = fabs(b->change.value) - fabs(a->change.value);
    return profile_row_is_blamed(b) - profile_row_is_blamed(a) ?: (larger > 0) - (larger < 0);
}

static void judge_rows(Profile *profile, json_t *stored, const Design *rules, guint profiles)
{
    guint count = profile->rows->len, pairs = profile->pairs;
    g_autofree double *times = g_new0(double, (gsize)(count + EXTRA_ROWS) * 2 * pairs);
    g_autofree double *samples = g_new0(double, count + 1);
    const RowTimes *rows = &(RowTimes){times, samples, 2 * pairs};
    double sample = read_times(profile, stored, rows), sharers = EXTRA_ROWS * profiles;
    for (guint r = 0; r < count; r++)
        sharers += rows->samples[r] >= FEWEST_SAMPLES ? profiles : 0;
    double alpha = (1 - rules->confidence) / sharers;
    for (guint r = 0; r < count; r++) {
        ProfileRow *row = &g_array_index(profile->rows, ProfileRow, r);
        if (rows->samples[r] >= FEWEST_SAMPLES)
            judge_row(row, times_of(rows, r), pairs, alpha, sample);
        if (row->found)
            g_ptr_array_add(profile->findings, row);
        for (guint t = 0; row->found && t < 2 * pairs; t++)
            times_of(rows, count + ROW_REST)[t] -= times_of(rows, r)[t];
    }
    g_ptr_array_sort(profile->findings, by_blame_and_size);
    judge_row(&profile->waiting, times_of(rows, count + ROW_WAITING), pairs, alpha, 0);
    judge_row(&profile->rest, times_of(rows, count + ROW_REST), pairs, alpha, 0);
    judge_row(&profile->total, times_of(rows, count + ROW_TOTAL), pairs, alpha, 0);
}

static void profile_free(void *data)
{
    Profile *profile = data;
    for (guint s = 0; s < profile->stacks->len; s++)
        g_ptr_array_unref(g_array_index(profile->stacks, ProfileStack, s).frames);
    g_array_unref(profile->functions);
    g_array_unref(profile->stacks);
    g_array_unref(profile->rows);
    g_ptr_array_unref(profile->findings);
    g_free(profile);
}

GPtrArray *profiles_judge(const Study *study)
{
    GPtrArray *profiles = g_ptr_array_new_with_free_func(profile_free);
    gsize index;
    json_t *stored;
    json_array_foreach (study->profiles, index, stored) {
        Profile *profile = g_new(Profile, 1);
        *profile = (Profile){json_get_text(stored, "case", ""),
                             json_get_text(stored, "baseline", ""),
                             json_get_text(stored, "arm", ""),
                             json_array_size(json_object_get(stored, "trials")) / 2,
                             json_is_true(json_object_get(stored, "kernel")),
                             g_array_new(FALSE, FALSE, sizeof(ProfiledFunction)),
                             g_array_new(FALSE, FALSE, sizeof(ProfileStack)),
                             g_array_new(FALSE, FALSE, sizeof(ProfileRow)),
                             .findings = g_ptr_array_new()};
        read_stacks(profile, stored);
        judge_rows(profile, stored, study->design, json_array_size(study->profiles));
        g_ptr_array_add(profiles, profile);
    }
    return profiles;
}

static gboolean profile_is_sound(json_t *stored)
{
    json_t *stacks = json_object_get(stored, "stacks"), *trials = json_object_get(stored, "trials"),
           *each;
    gsize index, functions = json_array_size(json_object_get(stored, "functions"));
    gboolean sound = json_array_size(trials) / 2 >= FEWEST_TRIALS;
    json_array_foreach (stacks, index, each) {
        g_auto(GStrv) numbers = g_strsplit(json_string_value(each) ?: "", " ", -1);
        sound &= functions && numbers[0];
        for (char **number = numbers; *number; number++)
            sound &= g_ascii_string_to_unsigned(*number, 10, 0, functions - 1, NULL, NULL);
    }
    g_autofree double *samples = g_new(double, json_array_size(stacks) + 1);
    json_array_foreach (trials, index, each)
        sound &=
            json_get_number(each, "time", 0) > 0 && json_get_number(each, "busy", -1) >= 0 &&
            read_samples(json_get_text(each, "samples", "?"), samples, json_array_size(stacks));
    return sound;
}

gboolean profiles_are_sound(json_t *stored)
{
    gboolean sound = json_is_array(stored);
    for (gsize i = 0; i < json_array_size(stored); i++)
        sound &= profile_is_sound(json_array_get(stored, i));
    return sound;
}
