#include "turns/turns.h"

#include <math.h>

#include "stats/student.h"
#include "stats/summary.h"

// Every result has the first number of plain blocks behind it, and a doubtful one up to the second.
enum { FEWEST_CHECKS = 6, MOST_CHECKS = 24 };

// A false alarm costs only time. The check is repeated as blocks come in, hence the small chance.
static const double ALARM_ALPHA = 0.001, LAST_ALARM_ALPHA = 0.005, DOUBT_ERRORS = 1.5;
static const double DOUBT_ALPHA = 0.05;
static const double TRIM = 0.2;
static const double TOLERATED_SHARE = 0.05; // of a change's size, beside half the margin
static const double WALL_CLOCK_RATIO = 1.5; // three processes that take turns make it about 3
static const double LEAST_ASLEEP_S = 0.008; // more than one turn of three processes

// An arm and its baseline in one block that counts, as indices of trials.
typedef struct {
    guint arm, opening, closing; // a plain block has one baseline, which is both
    guint processes;
} ReviewedBlock;

typedef struct {
    const Study *study;
    guint arm, baseline;
    GArray *sliced, *plain; // ReviewedBlock
    GArray *screens;        // the same, for the arm's trials alone
    gboolean spoiled;       // the comparison is void, whatever else is run
    int wall, asleep;       // metrics of a whole process, or NONE
    int real, cpu;          // of one benchmark, or NONE
} Evidence;

static void gather(Evidence *self, const GArray *trials)
{
    for (guint i = 0, end = 0; i < trials->len; i = end) {
        const Trial *first = study_trial(self->study, g_array_index(trials, guint, i));
        ReviewedBlock block = {0};
        guint arms = 0, baselines = 0, unsound = 0;
        for (; end < trials->len; end++, block.processes++) {
            guint index = g_array_index(trials, guint, end);
            const Trial *trial = study_trial(self->study, index);
            if (trial->block != first->block)
                break;
            unsound += trial->status || trial->set_aside;
            if (trial->arm == self->arm)
                block.arm = index, arms++;
            else if (trial->arm == self->baseline)
                block.opening = baselines++ ? block.opening : index, block.closing = index;
            else
                continue;
            self->spoiled |= trial->status &&
                             (!trial->set_aside ||
                              status_classify(study_status(self->study, index)) == STATUS_ASSERT);
        }
        if (arms && baselines && !unsound && (first->took_turns || first->kind == KIND_CHECK))
            g_array_append_val(first->took_turns ? self->sliced : self->plain, block);
        else if (arms && !unsound && first->kind == KIND_SCREEN)
            g_array_append_val(self->screens, block);
    }
}

static double value_of(const Evidence *self, guint trial, int metric)
{
    return metric == NONE ? NAN : study_value(self->study, trial, metric);
}

// A plain trial's time is all that elapsed, so the check sees whatever the turns leave out.
static double log_value(const Evidence *self, guint trial, int metric)
{
    return log(value_of(self, trial, metric));
}

// Of the blocks' contrasts, or of the arm's own values.
static Student trimmed_mean(const Evidence *self, const GArray *blocks, int metric,
                            gboolean contrast)
{
    g_autofree double *values = g_new(double, blocks->len);
    gsize count = 0;
    for (guint i = 0; i < blocks->len; i++) {
        const ReviewedBlock *block = &g_array_index(blocks, ReviewedBlock, i);
        values[count] = log_value(self, block->arm, metric);
        if (contrast)
            values[count] -= (log_value(self, block->opening, metric) +
                              log_value(self, block->closing, metric)) /
                             2;
        count += isfinite(values[count]) != 0;
    }
    return count < FEWEST_TRIALS ? (Student){NAN, NAN, 0} : stats_trimmed_mean(values, count, TRIM);
}

static char *say_it_waits(const Evidence *self, guint arm)
{
    return g_strdup_printf("'%s' waits (for a sleep, I/O or a device), and a wait goes on while "
                           "the process is stopped",
                           design_arm(self->study->design, arm)->name);
}

// Of a long wait, only the part that falls into the process's own turns is seen. The worst block
// is left out, since a busy disk can stall any program once. A wait that is rare may come only in
// the arm's screen.
static gboolean slept_in_turns(const Evidence *self, gboolean of_arm)
{
    double asleep_s = 0, worst_s = 0, worked_s = 0;
    guint blocks = self->sliced->len;
    for (guint i = 0; i < blocks + (of_arm ? self->screens->len : 0); i++) {
        const ReviewedBlock *block = i < blocks
                                         ? &g_array_index(self->sliced, ReviewedBlock, i)
                                         : &g_array_index(self->screens, ReviewedBlock, i - blocks);
        guint trial = of_arm ? block->arm : block->opening;
        double whole_s = value_of(self, trial, self->asleep) * block->processes;
        asleep_s += whole_s;
        worst_s = MAX(worst_s, whole_s);
        worked_s += value_of(self, trial, self->wall);
    }
    return asleep_s - worst_s > MAX(LEAST_ASLEEP_S, worked_s * self->study->design->margin / 2);
}

static Moments waited_alone(const Evidence *self, gboolean of_arm)
{
    g_autofree double *waits = g_new(double, self->plain->len);
    for (guint i = 0; i < self->plain->len; i++) {
        const ReviewedBlock *block = &g_array_index(self->plain, ReviewedBlock, i);
        waits[i] = value_of(self, of_arm ? block->arm : block->opening, self->asleep);
    }
    return stats_moments(waits, self->plain->len);
}

// A neighbour delays some of a benchmark's plain trials, but a wait of its own is in them all.
static gboolean outlasts_its_cpu_time(const Evidence *self, gboolean of_arm)
{
    gboolean always = self->plain->len >= FEWEST_CHECKS;
    for (guint i = 0; i < self->plain->len; i++) {
        const ReviewedBlock *block = &g_array_index(self->plain, ReviewedBlock, i);
        guint trial = of_arm ? block->arm : block->opening;
        always &= value_of(self, trial, self->real) >
                  value_of(self, trial, self->cpu) * (1 + self->study->design->margin / 2);
    }
    return always;
}

// A few short trials have too few turns to show a short wait, but plain trials show it each time.
static char *find_waiting(const Evidence *self)
{
    if (self->asleep == NONE)
        return outlasts_its_cpu_time(self, TRUE)    ? say_it_waits(self, self->arm)
               : outlasts_its_cpu_time(self, FALSE) ? say_it_waits(self, self->baseline)
                                                    : NULL;
    if (slept_in_turns(self, TRUE))
        return say_it_waits(self, self->arm);
    if (slept_in_turns(self, FALSE))
        return say_it_waits(self, self->baseline);
    if (self->plain->len < FEWEST_CHECKS)
        return NULL;
    Moments arm = waited_alone(self, TRUE), baseline = waited_alone(self, FALSE);
    double limit_s = exp(trimmed_mean(self, self->plain, self->wall, FALSE).value) *
                     self->study->design->margin / 2;
    return arm.least > baseline.most + limit_s   ? say_it_waits(self, self->arm)
           : baseline.least > arm.most + limit_s ? say_it_waits(self, self->baseline)
                                                 : NULL;
}

static char *find_inflation(const Evidence *self, int metric)
{
    const Design *design = self->study->design;
    const Metric *judged = design_metric(design, metric);
    Student plain = trimmed_mean(self, self->plain, metric, FALSE);
    double rise = trimmed_mean(self, self->sliced, metric, FALSE).value - plain.value;
    double ratio = exp(judged->higher_is_better ? -rise : rise);
    if (self->plain->len < FEWEST_CHECKS || !(ratio > WALL_CLOCK_RATIO))
        return NULL;
    return g_strdup_printf("the %s of '%s' is %.1f times worse when it takes turns; it may lose "
                           "its cache at each one, or read a wall clock",
                           judged->name, design_arm(design, self->arm)->name, ratio);
}

static void compare_changes(const Evidence *self, int metric, gboolean final, TurnsReview *review)
{
    const Design *design = self->study->design;
    Student sliced = trimmed_mean(self, self->sliced, metric, TRUE);
    Student plain = trimmed_mean(self, self->plain, metric, TRUE);
    if (self->plain->len < FEWEST_CHECKS || isnan(sliced.value) || isnan(plain.value))
        return;
    gboolean last = self->plain->len >= MOST_CHECKS;
    double tolerated = design->margin / 2 + TOLERATED_SHARE * fabs(plain.value);
    Student gap = stats_sum((Student[]){sliced, {-plain.value, plain.error, plain.freedom}}, 2);
    double beyond = fabs(gap.value) > tolerated ? fabs(gap.value) : 0;
    // One false alarm among a suite's benchmarks would hold up the whole gate.
    double alpha = (last && final ? LAST_ALARM_ALPHA : ALARM_ALPHA) / design->cases->len;
    if (beyond > stats_half_width(gap, alpha))
        review->fault = g_strdup_printf(
            "the %s of '%s' changed by %+.1f%% in turns but by %+.1f%% in plain blocks; a program "
            "may lose its cache at each turn, or share a power limit",
            design_metric(design, metric)->name, design_arm(design, self->arm)->name,
            100 * expm1(sliced.value), 100 * expm1(plain.value));
    // A change that the plain blocks could not tell from none has not been checked. More of them
    // are run, unless they scatter so much that even the most would come nowhere near it.
    double reach =
        stats_half_width(plain, DOUBT_ALPHA) * sqrt((double)self->plain->len / MOST_CHECKS);
    gboolean unseen = fabs(sliced.value) > fmax(design->margin / 2, reach) &&
                      fabs(sliced.value) < stats_half_width(plain, ALARM_ALPHA);
    review->wants_check |= final && !last && (beyond > DOUBT_ERRORS * gap.error || unseen);
}

// Checks alternate with the first sliced blocks, and then thin out.
static guint checks_due(guint sliced, gboolean final)
{
    guint early = final ? FEWEST_CHECKS : MIN(sliced + 1, FEWEST_CHECKS);
    return MAX(early, (guint)sqrt(2.0 * sliced));
}

TurnsReview turns_review(const Study *study, const GArray *trials, guint arm, guint baseline,
                         gboolean final)
{
    const Design *design = study->design;
    g_autoptr(GArray) sliced = g_array_new(FALSE, FALSE, sizeof(ReviewedBlock));
    g_autoptr(GArray) plain = g_array_new(FALSE, FALSE, sizeof(ReviewedBlock));
    g_autoptr(GArray) screens = g_array_new(FALSE, FALSE, sizeof(ReviewedBlock));
    Evidence evidence = {study,
                         arm,
                         baseline,
                         sliced,
                         plain,
                         screens,
                         design_arm(design, arm)->refusal || design_arm(design, baseline)->refusal,
                         design_find(design->metrics, "wall_s"),
                         design_find(design->metrics, "asleep_s"),
                         design_find(design->metrics, "real_time"),
                         design_find(design->metrics, "cpu_time")};
    gather(&evidence, trials);
    if (evidence.spoiled || (final && !sliced->len))
        return (TurnsReview){0};
    TurnsReview review = {plain->len < checks_due(sliced->len, final), find_waiting(&evidence)};
    for (int m = 0; m < (int)design->metrics->len && !review.fault; m++)
        if (design_metric(design, m)->role == ROLE_PRIMARY &&
            !(review.fault = find_inflation(&evidence, m)))
            compare_changes(&evidence, m, final, &review);
    return review;
}
