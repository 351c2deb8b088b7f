// Seeded properties of the policy and the judge together, on replayed noise.

#include "base/rng.h"
#include "engine/loop.h"
#include "replay.h"
#include "schedule/aba_policy.h"
#include "verdict/judge.h"

enum { NOISE_LENGTH = 5003, SEEDS = 24 };

static guint method; // the version under test

// By seed: one factor or two, with or without `compare`, one case or three, perhaps a fit.
static Design *varied_design(guint seed)
{
    Design *design = design_new("test");
    guint first = 2 + seed % 2, second = 1 + seed / 2 % 2;
    for (guint f = 0; f < 2; f++) {
        Factor *factor = design_add_factor(design, f ? "b" : "a");
        for (guint level = 0; level < (f ? second : first); level++)
            g_ptr_array_add(factor->levels, g_strdup_printf("%u", level));
    }
    for (guint arm = 0; arm < first * second; arm++)
        design_add_arm(design, NULL, (guint[]){arm % first, arm / first});
    for (guint c = 0; c < 1 + seed / 4 % 2 * 2; c++)
        design_add_case(design, "case")->size = 1 + c;
    design_add_metric(design, "t", "", ROLE_PRIMARY);
    design->compare = seed / 8 % 3 == 1 ? 0 : NONE;
    design->fit.metric = seed / 8 % 3 == 2 ? 0 : NONE;
    design->max_blocks = 20;
    design->method = method;
    return design;
}

// Arm 1 is far slower, and the others only slightly.
static double plant(Replay *replay, const Trial *trial, guint metric G_GNUC_UNUSED, double noise)
{
    double effect = trial->arm == 1 ? 1.8 : 1 + 0.02 * trial->arm;
    return *(double *)replay->data * noise * effect * (1 + trial->case_index);
}

static void run(Study *study, Policy *stolen_policy, double scale)
{
    static double noise[NOISE_LENGTH];
    Rng rng = rng_keyed(7, 0, 0);
    for (guint i = 0; i < NOISE_LENGTH; i++)
        noise[i] = 1 + 0.1 * rng_uniform(&rng) + 0.03 * (i % 2);
    g_autoptr(Policy) policy = stolen_policy;
    Replay replay = replay_of(noise, NOISE_LENGTH, study->trials->len);
    replay.trials = study->trials->len;
    replay.plant = plant;
    replay.data = &scale;
    g_assert_true(
        loop_run(&(Loop){.study = study, .policy = policy, .executor = &replay.executor}, NULL));
}

static Study *run_varied(guint seed, double scale)
{
    Study *study = study_new(varied_design(seed));
    run(study, aba_policy_new(seed), scale);
    return study;
}

static void assert_same_schedule(const Study *a, const Study *b)
{
    g_assert_cmpuint(a->trials->len, ==, b->trials->len);
    for (guint i = 0; i < a->trials->len; i++) {
        const Trial *x = study_trial(a, i), *y = study_trial(b, i);
        g_assert_true(x->arm == y->arm && x->case_index == y->case_index && x->kind == y->kind);
    }
}

static guint count_trials(const Study *study, guint case_index, guint arm)
{
    guint count = 0;
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        count +=
            trial->case_index == case_index && trial->arm == arm && trial->kind == KIND_MEASURE;
    }
    return count;
}

// The nearest measured baselines on both sides of an arm's trial are its own.
static void check_between_baselines(const Study *study, const guint *baselines, guint index)
{
    const Trial *trial = study_trial(study, index);
    for (int step = -1; step <= 1; step += 2) {
        const Trial *other;
        guint at = index;
        do {
            at += step;
            g_assert_cmpuint(at, <, study->trials->len);
            other = study_trial(study, at);
            g_assert_cmpuint(other->case_index, ==, trial->case_index);
            g_assert_cmpuint(baselines[other->arm], ==, baselines[trial->arm]);
            g_assert_cmpuint(other->arm, !=, trial->arm);
        } while (other->kind != KIND_MEASURE || other->arm != baselines[trial->arm]);
    }
}

static void test_blocks_are_a_b_a(void)
{
    for (guint seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Study) study = run_varied(seed, 1);
        g_autofree guint *baselines = design_baselines(study->design);
        for (guint i = 0; i < study->trials->len; i++)
            if (baselines[study_trial(study, i)->arm] != study_trial(study, i)->arm &&
                study_trial(study, i)->kind != KIND_SCREEN)
                check_between_baselines(study, baselines, i);
        g_autoptr(Results) results = judge_study(study);
        for (guint i = 0; i < results->comparisons->len; i++) {
            const Comparison *one = &g_array_index(results->comparisons, Comparison, i);
            guint count = count_trials(study, one->finding.case_index, one->arm);
            g_assert_cmpuint(one->finding.trials, ==, count);
            g_assert_true(count >= FEWEST_TRIALS && count <= 20);
            g_assert_true(count == 20 || one->finding.verdict != VERDICT_INCONCLUSIVE);
            g_assert_true(one->arm != 1 || one->finding.verdict == VERDICT_WORSE);
        }
    }
}

static void test_scale_changes_nothing(void)
{
    for (guint seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Study) plain = run_varied(seed, 1);
        g_autoptr(Study) scaled = run_varied(seed, seed % 2 ? 3.7e-9 : 1.3e12);
        assert_same_schedule(plain, scaled);
        g_autoptr(Results) a = judge_study(plain);
        g_autoptr(Results) b = judge_study(scaled);
        for (guint i = 0; i < a->comparisons->len; i++) {
            const Finding *x = &g_array_index(a->comparisons, Comparison, i).finding;
            const Finding *y = &g_array_index(b->comparisons, Comparison, i).finding;
            g_assert_cmpint(x->verdict, ==, y->verdict);
            g_assert_cmpfloat_with_epsilon(x->change.low, y->change.low, 1e-8);
        }
    }
}

// A new policy, given the run up to any trial, asks for the block that the first one asked for.
static void test_resume_keeps_the_schedule(void)
{
    for (guint seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Study) study = run_varied(seed, 1);
        g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
        guint all = study->trials->len;
        for (guint cut = seed % 23; cut < all; cut += 23) {
            guint first = cut;
            while (first && study_trial(study, first - 1)->block == study_trial(study, cut)->block)
                first--;
            g_autoptr(Policy) policy = aba_policy_new(seed);
            Block block = {.slots = g_array_set_size(slots, 0)};
            // A block that shares its opening cannot be begun again once it has trials.
            study->trials->len = first;
            g_assert_true(policy->next(policy, study, &block));
            study->trials->len = all;
            g_assert_cmpuint(block.case_index, ==, study_trial(study, first)->case_index);
            for (guint i = 0; i < slots->len; i++) {
                g_assert_cmpuint(g_array_index(slots, Slot, i).arm, ==,
                                 study_trial(study, first + i)->arm);
                g_assert_cmpuint(g_array_index(slots, Slot, i).kind, ==,
                                 study_trial(study, first + i)->kind);
            }
        }
        g_autoptr(Policy) policy = aba_policy_new(seed);
        g_assert_false(policy->next(policy, study, &(Block){.slots = g_array_set_size(slots, 0)}));
    }
}

static void test_decided_arms_stop(void)
{
    g_autoptr(Study) study = run_varied(1, 1);
    g_assert_cmpuint(count_trials(study, 0, 1), <=, 5);
    g_assert_cmpuint(count_trials(study, 0, 2), >, 5);

    g_autoptr(Study) patient = study_new(varied_design(1));
    patient->design->min_blocks = 7;
    run(patient, aba_policy_new(1), 1);
    g_assert_cmpuint(count_trials(patient, 0, 1), ==, 7);
}

static void test_time_is_shared(void)
{
    const double budgets_s[] = {1e-6, 0.6};
    for (guint i = 0; i < G_N_ELEMENTS(budgets_s); i++) {
        g_autoptr(Study) study = study_new(varied_design(4));
        study->design->max_blocks = 1000;
        study->design->time_budget_s = budgets_s[i];
        run(study, aba_policy_new_fixed(4), 1);
        // A block is about three trials of a millisecond, since it shares a baseline.
        for (guint c = 0; c < 3; c++)
            g_assert_cmpfloat_with_epsilon(count_trials(study, c, 1), i ? 66 : 3, i ? 5 : 0.5);
        g_assert_cmpuint(study->trials->len, <=, 603);
    }
}

static void test_set_aside_blocks_count_for_nothing(void)
{
    g_autoptr(Study) study = study_new(varied_design(0));
    const double values[] = {1, 1000, 1};
    for (guint i = 0; i < 3; i++)
        study_add(study, (Trial){.block = 1, .arm = i % 2, .set_aside = TRUE}, NULL, &values[i]);
    run(study, aba_policy_new(0), 1);
    g_autoptr(Results) results = judge_study(study);
    const Finding *finding = &g_array_index(results->comparisons, Comparison, 0).finding;
    g_assert_cmpuint(finding->trials, ==, count_trials(study, 0, 1) - 1);
    g_assert_cmpfloat_with_epsilon(finding->change.value, 0.8, 0.15);
}

// A claim on a lone arm, whose first `quiet` trials take 0.6 and the rest 1.
static ClaimState claim_on_lone_arm(Design *design, const char *claim, double trial_s, guint quiet,
                                    guint *trials)
{
    g_ptr_array_add(design_add_factor(design, "a")->levels, g_strdup("only"));
    design_add_arm(design, NULL, (guint[]){0});
    design_add_case(design, "case");
    design_add_metric(design, "t", "", ROLE_PRIMARY);
    g_assert_nonnull(design_add_claim(design, claim, NULL));
    design->method = method;
    double noise[NOISE_LENGTH];
    Rng rng = rng_keyed(7, 0, 0);
    for (guint i = 0; i < NOISE_LENGTH; i++)
        noise[i] = (i < quiet ? 0.6 : 1) + 0.01 * rng_uniform(&rng);
    Replay replay = replay_of(noise, NOISE_LENGTH, 0);
    replay.trial_s = trial_s;
    g_autoptr(Study) study = study_new(design);
    g_autoptr(Policy) policy = aba_policy_new(1);
    g_assert_true(
        loop_run(&(Loop){.study = study, .policy = policy, .executor = &replay.executor}, NULL));
    *trials = study->trials->len;
    g_autoptr(Results) results = judge_study(study);
    return g_array_index(results->claims, ClaimResult, 0).state;
}

static void test_a_close_limit_outwaits_a_quiet_spell(void)
{
    guint trials;
    Design *near = design_new("near"), *far = design_new("far");
    near->open_ended = far->open_ended = TRUE;
    g_assert_cmpint(claim_on_lone_arm(near, "<= 0.9", 0.01, 600, &trials), ==, CLAIM_UNDECIDED);
    g_assert_cmpint(claim_on_lone_arm(far, "<= 3", 0.01, 600, &trials), ==, CLAIM_HOLDS);
    g_assert_cmpuint(trials, <, 400);
}

static void test_only_a_short_screen_outruns_the_limit(void)
{
    guint trials;
    Design *quick = design_new("quick"), *slow = design_new("slow");
    quick->max_blocks = slow->max_blocks = 4;
    g_assert_cmpint(claim_on_lone_arm(quick, "<= 3", 14, 0, &trials), ==, CLAIM_HOLDS);
    g_assert_cmpuint(trials, ==, 44);
    g_assert_cmpint(claim_on_lone_arm(slow, "<= 3", 16, 0, &trials), ==, CLAIM_UNDECIDED);
    g_assert_cmpuint(trials, ==, 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    method = argc > 1 ? (guint)g_ascii_strtoull(argv[1], NULL, 10) : METHOD_VERSION;
    g_test_add_func("/schedule/blocks-are-a-b-a", test_blocks_are_a_b_a);
    g_test_add_func("/schedule/scale-changes-nothing", test_scale_changes_nothing);
    g_test_add_func("/schedule/resume-keeps-the-schedule", test_resume_keeps_the_schedule);
    g_test_add_func("/schedule/decided-arms-stop", test_decided_arms_stop);
    g_test_add_func("/schedule/time-is-shared", test_time_is_shared);
    g_test_add_func("/schedule/set-aside", test_set_aside_blocks_count_for_nothing);
    if (method > 2) {
        g_test_add_func("/schedule/quiet-spell", test_a_close_limit_outwaits_a_quiet_spell);
        g_test_add_func("/schedule/screen-and-limit", test_only_a_short_screen_outruns_the_limit);
    }
    return g_test_run();
}
