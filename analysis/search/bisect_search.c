// The search takes the steps of the likeliest shape in turn. While it is unsure in which gap one
// lies, it measures the commit that would tell; once it is sure, it builds the gap's middle; and a
// gap with no middle is confirmed. Then it looks where a further step could still hide.
#include "search/bisect.h"

#include "search/staircase.h"

// The search builds or confirms in a gap once the step lies there with this chance.
static const double SURE = 0.85;
// A confirmation is given up when its step's chance falls below this.
static const double LOST_HOPE = 0.25;
// A probe goes on until its error is this share of the step. One long probe tells more than several
// short ones with as many trials, because the method learns the noise as it goes.
static const double TELLING_ERROR = 0.4;
// The odds of a missed step at which a level stretch is left alone.
static const double TOLERATED_ODDS = 0.004;

enum {
    MOST_DOUBT_BLOCKS = 180, // to tell on which side of a step one commit lies
    MOST_LEVEL_BLOCKS = 60,  // to show that a stretch is level
    MOST_CREEP_BLOCKS = 40,  // for one commit of a creep
    MOST_CREEP_GAPS = 16,
    MOST_TRIES = 3,    // at confirming one step
    MOST_UNUSABLE = 8, // in one gap; beyond that, only the edges of the broken stretch are sought
    MOST_GAPS = 200,
};

static Pair probe_of(guint a, guint b)
{
    return (Pair){PAIR_PROBE, MIN(a, b), MAX(a, b), 0};
}

static gboolean involves(Pair pair, guint commit)
{
    return pair.old == commit || pair.new == commit;
}

// The blocks of the probes that `commit` ran in, except for those against `other`.
static guint blocks_probed(const LineEvidence *evidence, guint commit, guint other)
{
    guint blocks = 0;
    for (guint i = 0; i < evidence->results->len; i++) {
        const PairResult *result = evidence_result(evidence, i);
        if (result->pair.purpose == PAIR_PROBE && involves(result->pair, commit) &&
            !involves(result->pair, other))
            blocks += MAX(result->blocks, FEWEST_TRIALS);
    }
    return blocks;
}

// The blocks of the probes of just this pair.
static guint blocks_between(const LineEvidence *evidence, Pair pair)
{
    return blocks_probed(evidence, pair.old, G_MAXUINT) -
           blocks_probed(evidence, pair.old, pair.new);
}

static CommitState state_at(const Staircase *stairs, guint index)
{
    return stairs->evidence->states[stairs->commits[index]];
}

// Walks the measured commits from `from` up to, but not including, `to`. Returns the first that is
// built, or else the first that can be built again, or else `to`.
static guint first_ready(const Staircase *stairs, guint from, guint to)
{
    for (CommitState wanted = COMMIT_BUILT; wanted <= COMMIT_REMOVED; wanted++)
        for (guint i = from; i != to; i += from < to ? 1 : -1)
            if (state_at(stairs, i) == wanted)
                return i;
    return to;
}

// Runs a commit against one of the measured commits around `room`. That one is far from the place
// in doubt, so that an earlier wrong turn does not spoil this result too. The two sides take turns,
// which also tests that each is level.
static gboolean probe_commit(const Staircase *stairs, guint commit, GapSpan room, Pair *pair)
{
    const LineEvidence *evidence = stairs->evidence;
    guint above = room.from;
    while (stairs->commits[above] < commit)
        above++;
    guint below = stairs->commits[above] == commit ? above : above - 1;
    guint low = first_ready(stairs, room.from, above), high = first_ready(stairs, room.to, below);
    if (low == above && high == below)
        return FALSE;
    gboolean take_low = high == below;
    if (low != above && high != below)
        take_low = state_at(stairs, low) != state_at(stairs, high)
                       ? state_at(stairs, low) == COMMIT_BUILT
                       : blocks_probed(evidence, stairs->commits[low], commit) <=
                             blocks_probed(evidence, stairs->commits[high], commit);
    *pair = probe_of(commit, stairs->commits[take_low ? low : high]);
    return TRUE;
}

// The middle of the gap's longest run of untried commits; or NONE.
static int middle_of(const Staircase *stairs, guint gap)
{
    const CommitState *states = stairs->evidence->states;
    guint low = stairs->commits[gap], high = stairs->commits[gap + 1], unusable = 0, longest = 0;
    for (guint commit = low + 1; commit < high; commit++)
        unusable += states[commit] == COMMIT_UNUSABLE;
    int middle = NONE;
    for (guint before = low, commit = low + 1; commit <= high; commit++) {
        if (commit < high && states[commit] == COMMIT_UNTRIED)
            continue;
        if (commit - before - 1 > longest &&
            (unusable < MOST_UNUSABLE || before == low || commit == high)) {
            longest = commit - before - 1;
            middle = (int)(before + commit) / 2;
        }
        before = commit;
    }
    return stairs->gaps < MOST_GAPS ? middle : NONE;
}

static gboolean may_reach_margin(const Staircase *stairs, guint step)
{
    Student size = stairs->best.sizes[step];
    return fabs(size.value) + size.error >= log1p(stairs->evidence->margin);
}

// The last confirmation that spans the gap and settles it, for or against; or NULL.
static const PairResult *bisect_ruling(const Staircase *stairs, guint gap)
{
    const PairResult *ruling = NULL;
    for (guint i = 0, tries = 0; i < stairs->evidence->results->len; i++) {
        const PairResult *result = evidence_result(stairs->evidence, i);
        if (result->pair.purpose != PAIR_CONFIRM || result->pair.old > stairs->commits[gap] ||
            result->pair.new < stairs->commits[gap + 1])
            continue;
        if (++tries >= MOST_TRIES || result->spent || result->verdict == VERDICT_SAME ||
            pair_confirms(result))
            ruling = result;
    }
    return ruling;
}

static double sum_of(const double *chances, guint from, guint to)
{
    double sum = 0;
    for (guint g = from; g < to; g++)
        sum += chances[g];
    return sum;
}

// The fewest neighbouring gaps that hold a step with 95% chance, as the commits around them.
static Pair bisect_bracket(const Staircase *stairs, guint step)
{
    g_autofree double *chances = staircase_locate(stairs, step);
    guint from = stairs->best.gaps[step], to = from + 1;
    double before = sum_of(chances, 0, from), after = sum_of(chances, to, stairs->gaps);
    while (before + after > 0.05) {
        if (before > after)
            before -= chances[--from];
        else
            after -= chances[to++];
    }
    return (Pair){PAIR_CONFIRM, stairs->commits[from], stairs->commits[to],
                  stairs->best.sizes[step].value};
}

// A measured commit whose worktree is gone needs a build. Its untried neighbour costs no more, and
// tells more, so that is run instead.
static guint stand_in_for(const Staircase *stairs, guint index, int inwards)
{
    guint commit = stairs->commits[index];
    return state_at(stairs, index) != COMMIT_BUILT &&
                   stairs->evidence->states[commit + inwards] == COMMIT_UNTRIED
               ? commit + inwards
               : commit;
}

static gboolean resolve_doubt(const Staircase *stairs, guint step, const double *chances,
                              Pair *pair)
{
    guint gap = stairs->best.gaps[step];
    GapSpan room = staircase_room(stairs, &stairs->best, step);
    double before = sum_of(chances, 0, gap), after = sum_of(chances, gap + 1, stairs->gaps);
    if (1 - chances[gap] - before - after > MAX(before, after)) {
        // The doubt is whether there is a step at all.
        guint low = first_ready(stairs, room.from, gap + 1),
              high = first_ready(stairs, room.to, gap);
        if (low > gap || high <= gap)
            return FALSE;
        *pair = probe_of(stairs->commits[low], stairs->commits[high]);
        return blocks_between(stairs->evidence, *pair) < MOST_DOUBT_BLOCKS;
    }
    guint commit =
        before > after ? stand_in_for(stairs, gap, 1) : stand_in_for(stairs, gap + 1, -1);
    return stairs->evidence->states[commit] != COMMIT_UNUSABLE &&
           blocks_probed(stairs->evidence, commit, G_MAXUINT) < MOST_DOUBT_BLOCKS &&
           probe_commit(stairs, commit, room, pair);
}

static gboolean can_run(const LineEvidence *evidence, Pair pair)
{
    return evidence->states[pair.old] != COMMIT_UNUSABLE &&
           evidence->states[pair.new] != COMMIT_UNUSABLE;
}

static gboolean pursue_step(const Staircase *stairs, guint step, Pair *pair)
{
    guint gap = stairs->best.gaps[step];
    if (!may_reach_margin(stairs, step) || bisect_ruling(stairs, gap))
        return FALSE;
    g_autofree double *chances = staircase_locate(stairs, step);
    if (chances[gap] < SURE) {
        if (resolve_doubt(stairs, step, chances, pair))
            return TRUE;
        *pair = bisect_bracket(stairs, step);
        return can_run(stairs->evidence, *pair);
    }
    int middle = middle_of(stairs, gap);
    if (middle != NONE)
        return probe_commit(stairs, middle, staircase_room(stairs, &stairs->best, step), pair);
    *pair = (Pair){PAIR_CONFIRM, stairs->commits[gap], stairs->commits[gap + 1],
                   stairs->best.sizes[step].value};
    return can_run(stairs->evidence, *pair);
}

// A creep is believed once its commits lie on a line, and so close together that no step of the
// margin fits between two.
static gboolean pursue_creep(const Staircase *stairs, Pair *pair)
{
    const StairShape *best = &stairs->best;
    if (!shape_creeps(best))
        return FALSE;
    double margin = log1p(stairs->evidence->margin);
    guint length = staircase_length(stairs, best->creep_from, best->creep_to), widest = 0;
    double slope = fabs(best->sizes[best->steps].value) / length;
    int middle = NONE;
    for (guint g = best->creep_from; g < best->creep_to; g++) {
        guint width = staircase_length(stairs, g, g + 1), commit = stairs->commits[g];
        if (g > 0 && state_at(stairs, g) == COMMIT_BUILT &&
            blocks_probed(stairs->evidence, commit, G_MAXUINT) < MOST_CREEP_BLOCKS &&
            staircase_level(stairs, g).error > MAX(margin * 2 / 3, slope * width / 3) &&
            probe_commit(stairs, commit, (GapSpan){0, stairs->gaps}, pair))
            return TRUE;
        if (width > widest && slope * width >= margin && width > length / MOST_CREEP_GAPS &&
            middle_of(stairs, g) != NONE) {
            widest = width;
            middle = middle_of(stairs, g);
        }
    }
    return middle != NONE && probe_commit(stairs, middle, (GapSpan){0, stairs->gaps}, pair);
}

static gboolean is_level(const StairShape *shape, guint gap)
{
    return !shape_has_step(shape, gap) && (gap < shape->creep_from || gap >= shape->creep_to);
}

// Runs the ends of a level stretch against each other, if a step could still hide between them.
// Only commits that are already built are used for this.
static gboolean check_stretch(const Staircase *stairs, guint first, guint last, Pair *pair)
{
    while (first < last && state_at(stairs, first) != COMMIT_BUILT)
        first++;
    while (first < last && state_at(stairs, last) != COMMIT_BUILT)
        last--;
    double total = 0, odds;
    for (guint g = first; g < last; g++) {
        staircase_further_step(stairs, g, &odds);
        total += odds;
    }
    *pair = probe_of(stairs->commits[first], stairs->commits[last]);
    return total > TOLERATED_ODDS && blocks_between(stairs->evidence, *pair) < MOST_LEVEL_BLOCKS;
}

static gboolean check_stretches(const Staircase *stairs, Pair *pair)
{
    for (guint first = 0, last = 0; last <= stairs->gaps; last++) {
        if (last < stairs->gaps && is_level(&stairs->best, last))
            continue;
        if (check_stretch(stairs, first, last, pair))
            return TRUE;
        first = last + 1;
    }
    return FALSE;
}

gboolean bisect_next(const LineEvidence *evidence, Pair *pair)
{
    *pair = (Pair){PAIR_ENDS, 0, evidence->count - 1, 0};
    if (!evidence_ends_differ(evidence))
        return evidence->results->len == 0 && can_run(evidence, *pair);
    g_autoptr(Staircase) stairs = staircase_fit(evidence);
    for (guint step = 0; step < stairs->best.steps; step++)
        if (pursue_step(stairs, step, pair)) {
            pair->expected = stairs->best.sizes[step].value;
            return TRUE;
        }
    gboolean more = pursue_creep(stairs, pair) || check_stretches(stairs, pair);
    pair->expected = 2 * log1p(evidence->margin);
    return more;
}

static gboolean has_hope(const LineEvidence *evidence, Pair pair)
{
    g_autoptr(Staircase) stairs = staircase_fit(evidence);
    double within = 0;
    for (guint step = 0; step < stairs->best.steps; step++) {
        g_autofree double *chances = staircase_locate(stairs, step);
        for (guint g = 0; g < stairs->gaps; g++)
            if (stairs->commits[g] >= pair.old && stairs->commits[g + 1] <= pair.new)
                within += chances[g];
    }
    return within >= LOST_HOPE;
}

gboolean bisect_still_wants(const LineEvidence *evidence, PairResult so_far)
{
    g_autoptr(GArray) results = g_array_copy(evidence->results);
    g_array_append_val(results, so_far);
    g_autofree CommitState *states = g_memdup2(evidence->states, evidence->count * sizeof *states);
    states[so_far.pair.old] = states[so_far.pair.new] = COMMIT_BUILT;
    LineEvidence ahead = {evidence->count, states, results, evidence->margin};
    if (so_far.pair.purpose == PAIR_CONFIRM)
        return has_hope(&ahead, so_far.pair);
    if (so_far.shift.error > TELLING_ERROR * fabs(so_far.pair.expected) &&
        so_far.blocks < MOST_PROBE_BLOCKS / 2)
        return TRUE;
    Pair next;
    return bisect_next(&ahead, &next) && next.purpose == PAIR_PROBE &&
           next.old == so_far.pair.old && next.new == so_far.pair.new;
}

// How much a measured commit's worktree is worth: the chance that it is a step or the parent of
// one, which is less beside a long gap.
static void add_worth(const Staircase *stairs, guint step, double *worth)
{
    g_autofree double *chances = staircase_locate(stairs, step);
    double weight = bisect_ruling(stairs, stairs->best.gaps[step]) ? 0.01 : 1;
    for (guint g = 0; g < stairs->gaps; g++) {
        double chance = weight * chances[g] / sqrt(staircase_length(stairs, g, g + 1));
        worth[g] += chance;
        worth[g + 1] += chance;
    }
}

int bisect_spare(const LineEvidence *evidence, Pair pair)
{
    g_autoptr(Staircase) stairs = staircase_fit(evidence);
    g_autofree double *worth = g_new0(double, stairs->gaps + 1);
    for (guint step = 0; step < stairs->best.steps; step++)
        add_worth(stairs, step, worth);
    int spare = NONE;
    double least = INFINITY;
    for (guint commit = 1, index = 1; commit + 1 < evidence->count; commit++) {
        double own = stairs->commits[index] == commit ? worth[index++] : -1;
        if (evidence->states[commit] == COMMIT_BUILT && !involves(pair, commit) && own < least) {
            least = own;
            spare = (int)commit;
        }
    }
    return spare;
}

Interval shift_as_change(Student shift, double confidence)
{
    double half = stats_critical_z(1 - confidence) * shift.error;
    return (Interval){expm1(shift.value), expm1(shift.value - half), expm1(shift.value + half)};
}

static gboolean overlaps(const GArray *steps, guint old, guint new)
{
    for (guint i = 0; i < steps->len; i++) {
        const FoundStep *step = &g_array_index(steps, FoundStep, i);
        if (old < step->new && step->old < new)
            return TRUE;
    }
    return FALSE;
}

static void add_confirmed(const LineEvidence *evidence, GArray *steps)
{
    for (guint i = 0; i < evidence->results->len; i++) {
        const PairResult *result = evidence_result(evidence, i);
        FoundStep step = {result->pair.old, result->pair.new, STEP_CONFIRMED, result->change, i};
        if (pair_confirms(result) && !overlaps(steps, step.old, step.new))
            g_array_append_val(steps, step);
    }
}

// Returns TRUE, and adds nothing, for a step that is under the margin.
static gboolean add_unconfirmed(const Staircase *stairs, guint index, double confidence,
                                GArray *steps)
{
    guint gap = stairs->best.gaps[index];
    const PairResult *ruling = bisect_ruling(stairs, gap);
    Interval change = shift_as_change(stairs->best.sizes[index], confidence);
    if (overlaps(steps, stairs->commits[gap], stairs->commits[gap + 1]))
        return FALSE;
    if (fabs(change.value) < stairs->evidence->margin ||
        (ruling && ruling->verdict == VERDICT_SAME))
        return TRUE;
    Pair around = bisect_bracket(stairs, index);
    FoundStep step = {around.old, around.new, ruling ? STEP_UNCONFIRMED : STEP_UNFINISHED, change,
                      0};
    g_array_append_val(steps, step);
    return FALSE;
}

static void add_to_creep(FoundStep *creep, Student *total, guint old, guint new, Student size)
{
    creep->old = MIN(creep->old, old);
    creep->new = MAX(creep->new, new);
    total->value += size.value;
    total->error = hypot(total->error, size.error);
}

static double largest_unseen(const Staircase *stairs, double confidence)
{
    double largest = 0, odds;
    for (guint g = 0; g < stairs->gaps; g++) {
        if (shape_has_step(&stairs->best, g))
            continue;
        Student size = staircase_further_step(stairs, g, &odds);
        largest = MAX(largest, fabs(size.value) + stats_critical_z(1 - confidence) * size.error);
    }
    return expm1(largest);
}

static int by_age(const void *a, const void *b)
{
    return (int)((const FoundStep *)a)->new - (int)((const FoundStep *)b)->new;
}

FoundSteps found_steps(const LineEvidence *evidence, double confidence)
{
    FoundSteps found = {g_array_new(FALSE, FALSE, sizeof(FoundStep)), .creep.old = G_MAXUINT,
                        .unseen = NAN};
    if (!evidence_ends_differ(evidence))
        return found;
    add_confirmed(evidence, found.steps);
    g_autoptr(Staircase) stairs = staircase_fit(evidence);
    const StairShape *best = &stairs->best;
    Student total = {0, 0, INFINITY};
    for (guint s = 0; s < best->steps; s++)
        if (add_unconfirmed(stairs, s, confidence, found.steps))
            add_to_creep(&found.creep, &total, stairs->commits[best->gaps[s]],
                         stairs->commits[best->gaps[s] + 1], best->sizes[s]);
    if (shape_creeps(best))
        add_to_creep(&found.creep, &total, stairs->commits[best->creep_from],
                     stairs->commits[best->creep_to], best->sizes[best->steps]);
    g_array_sort(found.steps, by_age);
    found.creep.change = shift_as_change(total, confidence);
    found.creeps = fabs(found.creep.change.value) >= evidence->margin &&
                   found.creep.change.low * found.creep.change.high > 0;
    found.unseen = largest_unseen(stairs, confidence);
    return found;
}

void found_steps_clear(FoundSteps *found)
{
    g_clear_pointer(&found->steps, g_array_unref);
}
