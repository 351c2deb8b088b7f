// The race for one case: every candidate runs in shuffled heats, and then only the leader and those
// who might yet beat it. It only nominates; the confirmation decides.
#include "search/tune.h"

#include <math.h>

#include "base/number.h"
#include "base/rng.h"
#include "stats/scores.h"

Standings *standings_new(guint arms)
{
    Standings standings = {.arms = arms,
                           .candidates = g_new(Candidate, arms),
                           .default_value = NAN,
                           .winner_value = NAN,
                           .others = g_array_new(FALSE, FALSE, sizeof(OtherMetric)),
                           .notes = g_ptr_array_new_with_free_func(g_free)};
    for (guint arm = 0; arm < arms; arm++)
        standings.candidates[arm] = (Candidate){CANDIDATE_UNTRIED, arm, .value = NAN, .error = NAN,
                                                .change = {NAN, NAN, NAN}};
    return g_memdup2(&standings, sizeof standings);
}

void standings_free(Standings *standings)
{
    if (!standings)
        return;
    for (guint arm = 0; arm < standings->arms; arm++)
        g_free(standings->candidates[arm].reason);
    g_free(standings->candidates);
    g_array_unref(standings->others);
    g_ptr_array_unref(standings->notes);
    g_free(standings);
}

guint standings_count(const Standings *standings, CandidateState state)
{
    guint count = 0;
    for (guint arm = 0; arm < standings->arms; arm++)
        count += standings->candidates[arm].state == state;
    return count;
}

// The default runs alone only to explain the latest screen of a challenger in its case.
static guint screened_before(const Study *study, guint end)
{
    guint case_index = study_trial(study, end)->case_index;
    for (guint i = end; i-- > 0;) {
        const Trial *trial = study_trial(study, i);
        if (trial->kind == KIND_SCREEN && trial->arm && trial->case_index == case_index)
            return trial->arm;
    }
    return 0;
}

gboolean history_next(const Study *study, guint count, PastBlock *block)
{
    if (block->end >= count)
        return FALSE;
    const Trial *opening = study_trial(study, block->end), *last = opening;
    gboolean goes_on = block->challenger && block->challenger == opening->arm && !opening[-1].arm &&
                       !opening->after_gap && opening[-1].case_index == opening->case_index;
    *block = (PastBlock){block->end, block->end,
                         .is_heat = opening->kind == KIND_MEASURE && opening->arm && !goes_on};
    do {
        last = study_trial(study, block->end++);
        if ((last->kind == KIND_MEASURE || last->kind == KIND_SCREEN) && last->arm)
            block->challenger = last->arm;
    } while (last->block && block->end < count && last[1].block == last->block);
    if (last->kind == KIND_SCREEN && !last->arm)
        block->challenger = screened_before(study, block->first);
    gboolean whole = last->kind == KIND_SCREEN || (!last->arm && last->kind == KIND_MEASURE);
    if (block->is_heat || !whole || last->status || last->set_aside)
        block->challenger = 0;
    return TRUE;
}

static void disqualify(Candidate *candidate, const char *reason)
{
    if (candidate->state == CANDIDATE_DISQUALIFIED)
        return;
    candidate->state = CANDIDATE_DISQUALIFIED;
    candidate->reason = g_strdup(reason);
}

// The default may have failed only because a candidate wedged the machine, so a later success
// clears its failure. A wrong result is never cleared.
static void clear_default(Candidate *candidate)
{
    if (candidate->state == CANDIDATE_DISQUALIFIED &&
        status_classify(candidate->reason) != STATUS_ASSERT) {
        candidate->state = CANDIDATE_RACED;
        g_clear_pointer(&candidate->reason, g_free);
    }
}

static char *effective_setting(const Study *study, const TunePlan *plan, guint trial)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < plan->effective->len; i++) {
        number_append(text, study_value(study, trial, g_array_index(plan->effective, guint, i)));
        g_string_append_c(text, ' ');
    }
    return g_string_free(text, FALSE);
}

static void merge(Standings *standings, guint arm, guint into)
{
    standings->candidates[arm].state = CANDIDATE_MERGED;
    standings->candidates[arm].same_as = standings->candidates[into].same_as;
}

// Where several candidates are one setting, the first in the file stands for all, even if it
// failed.
static void merge_twins(const Study *study, const TunePlan *plan, const int *same_recipe,
                        const int *first_ok, Standings *standings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint arm = 0; arm < plan->arms; arm++) {
        if (same_recipe[arm] == NONE)
            standings->candidates[arm].state = CANDIDATE_BARRED;
        else if (same_recipe[arm] != (int)arm)
            merge(standings, arm, same_recipe[arm]);
        if (first_ok[arm] == NONE || !plan->effective->len)
            continue;
        g_autofree char *setting = effective_setting(study, plan, first_ok[arm]);
        void *twin;
        if (!g_hash_table_lookup_extended(seen, setting, NULL, &twin))
            g_hash_table_insert(seen, g_steal_pointer(&setting), GUINT_TO_POINTER(arm));
        else if (standings->candidates[arm].state == CANDIDATE_RACED)
            merge(standings, arm, GPOINTER_TO_UINT(twin));
    }
}

Standings *history_standings(const Study *study, guint count, const TunePlan *plan,
                             guint case_index)
{
    Standings *standings = standings_new(plan->arms);
    g_autofree int *first_ok = g_new(int, plan->arms);
    for (guint arm = 0; arm < plan->arms; arm++)
        first_ok[arm] = NONE;
    for (guint i = 0; i < count; i++) {
        const Trial *trial = study_trial(study, i);
        if (trial->case_index != case_index)
            continue;
        Candidate *candidate = &standings->candidates[trial->arm];
        standings->trials++;
        if (trial->arm == 0)
            clear_default(candidate);
        if (trial->status)
            disqualify(candidate, study_status(study, i));
        else if (!isfinite(study_value(study, i, plan->metric)))
            disqualify(candidate, "it gave no value for the metric");
        else if (first_ok[trial->arm] == NONE)
            first_ok[trial->arm] = (int)i;
        if (candidate->state == CANDIDATE_UNTRIED)
            candidate->state = CANDIDATE_RACED;
    }
    for (guint arm = 0; arm < plan->arms; arm++)
        if (design_arm(study->design, arm)->refusal)
            disqualify(&standings->candidates[arm], design_arm(study->design, arm)->refusal);
    merge_twins(study, plan, tune_plan_case(plan, case_index), first_ok, standings);
    return standings;
}

enum {
    HEAT_SIZE = 8,     // small, so that little is lost with a block that is set aside
    SMALLEST_HEAT = 6, // fewer runners go round again
    HEAT_GROWTH = 16,  // a heat may be this part of the race so far, which bounds the refitting
    FULL_ROUNDS = 2,   // one trial cannot tell a slow candidate from a slow moment
    FEWEST_POINTS = 16,
    SECOND_CHANCES = 4, // until it has this many trials, one good trial keeps a candidate in
    BUDGET_PER_CANDIDATE = 20,
    SMALLEST_BUDGET = 120,
};
static const double CLEARLY = 2.5;          // standard errors
static const double INDIFFERENCE = 1.0 / 3; // of the margin: not worth telling apart

// The most trials of one candidate.
static guint most_trials(const Design *design)
{
    return isnan(design->time_budget_s) ? MIN(design->max_blocks, search_rules(design)->most_raced)
                                        : design->max_blocks;
}

typedef struct {
    RaceRules rules;
    const Design *design;
    GArray *points; // ScoredTrial: the counted trials, each under the arm that stands for it
    GArray *field;  // guint: the candidates that are still eligible, the default first
    double sign;    // -1 when higher is better
    double scale;   // 0 when a loss is a logarithm; otherwise what the values were divided by
    gboolean out_of_time;
    const Score *scores;
} Race;

typedef struct {
    guint arm;
    double behind; // the leader, in standard errors
} Rival;

// Logarithms where the values allow them.
static void turn_into_losses(Race *race)
{
    ScoredTrial *points = (ScoredTrial *)race->points->data;
    gboolean positive = TRUE;
    double size = 0;
    for (guint i = 0; i < race->points->len; i++) {
        positive = positive && points[i].loss > 0;
        size += fabs(points[i].loss) / race->points->len;
    }
    if (!positive)
        race->scale = size > 0 ? size : 1;
    for (guint i = 0; i < race->points->len; i++)
        points[i].loss =
            race->sign * (positive ? log(points[i].loss) : points[i].loss / race->scale);
}

static void read_heats(Race *race, const Study *study, guint count, const Standings *standings)
{
    gboolean gap = FALSE;
    double began_s = NAN;
    for (PastBlock block = {0}; history_next(study, count, &block);) {
        const Trial *opening = study_trial(study, block.first);
        gboolean counts =
            block.is_heat && opening->case_index == race->rules.case_index && !opening->set_aside;
        for (guint i = block.first; i < block.end; i++) {
            const Trial *trial = study_trial(study, i);
            ScoredTrial point = {study_value(study, i, race->rules.plan->metric),
                                 standings->candidates[trial->arm].same_as,
                                 gap || trial->after_gap};
            gap = point.after_gap || trial->set_aside;
            if (!counts || trial->status || !isfinite(point.loss))
                continue;
            began_s = race->points->len ? began_s : trial->start_s;
            race->out_of_time = trial->start_s - began_s >= race->rules.most_time_s;
            g_array_append_val(race->points, point);
            gap = FALSE;
        }
    }
    turn_into_losses(race);
}

static guint runner(const Race *race, guint index)
{
    return g_array_index(race->field, guint, index);
}

// The standard errors come from a model of the noise, and deserve less trust after few trials.
static double variance(const Score *score)
{
    return score->error * score->error * (1 + 2.0 / score->trials);
}

// By how many standard errors `score` is more than `allowance` behind `other`.
static double behind(const Score *score, const Score *other, double allowance)
{
    return (score->loss - other->loss - allowance) / sqrt(variance(score) + variance(other));
}

// Each candidate's standard error is added to its loss, so a few lucky trials do not give the lead.
static guint find_leader(const Race *race)
{
    guint leader = 0;
    for (guint i = 0; i < race->field->len; i++) {
        const Score *score = &race->scores[runner(race, i)], *best = &race->scores[leader];
        if (score->loss + score->error < best->loss + best->error)
            leader = runner(race, i);
    }
    return leader;
}

// The race opens with rounds that every candidate runs. This adds some that have not run this one.
static void pick_from_round(const Race *race, GArray *heat)
{
    guint count = race->field->len, round = G_MAXUINT;
    for (guint i = 0; i < count; i++)
        round = MIN(round, race->scores[runner(race, i)].trials);
    if (round >= most_trials(race->design) || (round > 0 && race->out_of_time) ||
        (round >= FULL_ROUNDS && race->points->len >= FEWEST_POINTS))
        return;
    g_autofree guint *order = g_memdup2(race->field->data, count * sizeof *order);
    Rng rng = rng_keyed(race->rules.seed, race->rules.case_index, race->points->len);
    rng_shuffle(&rng, order, count);
    guint size = MAX(HEAT_SIZE, race->points->len / HEAT_GROWTH);
    for (guint i = 0; i < count && heat->len < size; i++)
        if (race->scores[order[i]].trials == round)
            g_array_append_val(heat, order[i]);
}

static int nearest_first(const void *a, const void *b)
{
    double first = ((const Rival *)a)->behind, second = ((const Rival *)b)->behind;
    return (first > second) - (first < second);
}

// Adds the leader and its nearest rivals, unless all of them are clearly behind.
static void pick_rivals(const Race *race, GArray *heat)
{
    guint leader = find_leader(race), most = most_trials(race->design);
    const Score *lead = &race->scores[leader];
    double margin = log1p(race->design->margin);
    g_autoptr(GArray) rivals = g_array_new(FALSE, FALSE, sizeof(Rival));
    for (guint i = 0; i < race->field->len; i++) {
        const Score *score = &race->scores[runner(race, i)];
        Rival rival = {runner(race, i), behind(score, lead, -INDIFFERENCE * margin)};
        if (score->trials < SECOND_CHANCES && score->best < lead->loss + margin)
            rival.behind = MIN(rival.behind, 0);
        if (rival.arm != leader && rival.behind < CLEARLY && score->trials < most)
            g_array_append_val(rivals, rival);
    }
    g_array_sort(rivals, nearest_first);
    guint size = MAX(HEAT_SIZE, race->points->len / HEAT_GROWTH);
    for (guint i = 0; i < rivals->len && i + 1 < size; i++)
        g_array_append_val(heat, g_array_index(rivals, Rival, i).arm);
    if (heat->len && lead->trials < most)
        g_array_append_val(heat, leader);
}

// When there are few runners, each runs several times in the heat, and all are shuffled together.
// Otherwise two of them would alternate, and could fall in step with a rhythm in the noise.
static void add_laps(const Race *race, GArray *heat)
{
    guint runners = heat->len, laps = SMALLEST_HEAT / runners;
    for (guint i = 0; i < runners; i++) {
        guint arm = g_array_index(heat, guint, i), trials = race->scores[arm].trials;
        for (guint lap = 1; lap < laps && trials + lap < most_trials(race->design); lap++)
            g_array_append_val(heat, arm);
    }
}

static void line_up(const Race *race, GArray *heat, gboolean in_laps, GArray *slots)
{
    Rng rng = rng_keyed(~race->rules.seed, race->rules.case_index, race->points->len);
    if (heat->len == 1 && g_array_index(heat, guint, 0) == 0) {
        guint company = runner(race, 1 + rng_below(&rng, race->field->len - 1));
        g_array_append_val(heat, company);
    }
    if (in_laps)
        add_laps(race, heat);
    guint *arms = (guint *)heat->data;
    do
        rng_shuffle(&rng, arms, heat->len);
    while (arms[0] == 0);
    for (guint i = 0; i < heat->len; i++)
        g_array_append_vals(slots, &(Slot){arms[i], KIND_MEASURE}, 1);
}

// A leader that clearly cannot gain the margin over the default is not worth confirming.
static guint nominate(const Race *race)
{
    guint leader = find_leader(race);
    double gap = behind(&race->scores[leader], &race->scores[0], -log1p(race->design->margin));
    return gap < CLEARLY ? leader : 0;
}

void race_step(RaceRules rules, const Study *study, guint count, Standings *standings,
               GArray *slots)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(ScoredTrial));
    g_autoptr(GArray) field = g_array_new(FALSE, FALSE, sizeof(guint));
    gboolean higher = design_metric(study->design, rules.plan->metric)->higher_is_better;
    Race race = {rules, study->design, points, field, .sign = higher ? -1 : 1};
    read_heats(&race, study, count, standings);
    g_autofree const Score *scores = race.scores =
        stats_scores((const ScoredTrial *)points->data, points->len, standings->arms);
    for (guint arm = 0; arm < standings->arms; arm++) {
        Candidate *candidate = &standings->candidates[arm];
        candidate->trials = scores[arm].trials;
        double loss = race.sign * scores[arm].expected;
        candidate->value = race.scale > 0 ? loss * race.scale : exp(loss);
        candidate->error = scores[arm].error;
        if (arm == 0 || candidate->state == CANDIDATE_RACED ||
            candidate->state == CANDIDATE_UNTRIED)
            g_array_append_val(field, arm);
    }
    if (field->len == 1)
        return;

    g_autoptr(GArray) heat = g_array_new(FALSE, FALSE, sizeof(guint));
    pick_from_round(&race, heat);
    gboolean in_round = heat->len > 0;
    guint budget = MAX(BUDGET_PER_CANDIDATE * standings->arms, SMALLEST_BUDGET);
    if (!in_round && points->len < budget && !race.out_of_time)
        pick_rivals(&race, heat);
    if (!heat->len) {
        standings->leader = nominate(&race);
        return;
    }
    // The first round has no laps: it may show that two candidates are one.
    gboolean in_laps = !in_round || (heat->len == field->len && scores[0].trials > 0);
    line_up(&race, heat, in_laps, slots);
}

Interval raced_change(const Design *design, const Candidate *candidate, const Candidate *baseline)
{
    double ratio = candidate->value / baseline->value;
    double doubt =
        exp(stats_critical_z(1 - design->confidence) * hypot(candidate->error, baseline->error));
    return (Interval){ratio - 1, ratio / doubt - 1, ratio * doubt - 1};
}
