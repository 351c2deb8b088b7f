// The model: loss = level + the candidate's effect + noise. The noise is autoregressive, so that
// drift and rhythms cancel. Its innovations have heavy tails and a scale that changes with time, so
// that a trial in a quiet stretch counts for more than one in a burst. The effects have heavy tails
// too: where most candidates are alike, each tells what the machine was doing beside the others.
// The parts are fitted in turn, each allowing for the doubt about the effects.
#include "stats/scores.h"

#include <gsl/gsl_linalg.h>
#include <math.h>

enum { LAGS = 4, PASSES = 12 };
static const double NOISE_FREEDOM = 4, EFFECT_FREEDOM = 3; // of the two t distributions
static const double MEMORY = 0.8;        // what is left of a trial's say in the scale, a trial on
static const double POOLED_TRIALS = 1;   // the say of the whole history in that scale
static const double RIDGE = 4;           // as so many trials without any autocorrelation
static const double LEAST_SPREAD = 0.01; // candidates are never taken to be more alike than this
static const double LEAST_VARIANCE = 1e-12;

typedef struct {
    guint lags;        // how many points before this one are its neighbours
    double noise;      // what the level and the effect leave
    double innovation; // what the neighbours leave of that
    double square;     // the innovation's expected square
    double variance;   // of innovations about this time
    double weight;
} Residual;

// An innovation that a candidate's effect enters. Each candidate has a list of them, in order.
typedef struct Reach {
    guint point;
    guint lags; // bit j is set if the point j before that one is the candidate's
    struct Reach *next;
} Reach;

typedef struct {
    Reach *reaches;
    double value, variance;
} CandidateEffect;

typedef struct {
    const ScoredTrial *points;
    guint count, arms;
    Residual *residuals;
    CandidateEffect *effects;
    Score *scores;
    double filter[LAGS + 1];     // 1, then the negated autoregressive coefficients
    double leverages[2 << LAGS]; // by a Reach's lags: how its innovation moves with the effect
    double level, centre, spread2;
} RaceModel;

static void update_noise(RaceModel *model)
{
    double sum = 0;
    for (guint t = 0; t < model->count; t++)
        sum += model->points[t].loss - model->effects[model->points[t].arm].value;
    model->level = sum / model->count;
    for (guint t = 0; t < model->count; t++)
        model->residuals[t].noise =
            model->points[t].loss - model->effects[model->points[t].arm].value - model->level;
}

static double doubt_at(const RaceModel *model, guint t)
{
    return model->effects[model->points[t].arm].variance;
}

// Weighted least squares, with a ridge that keeps a short history from inventing a rhythm.
static void fit_filter(RaceModel *model)
{
    double moments[LAGS][LAGS] = {{0}}, target[LAGS] = {0};
    for (guint t = 0; t < model->count; t++) {
        const Residual *now = &model->residuals[t];
        if (now->lags < LAGS)
            continue;
#pragma GCC unroll 4 // a tuning spends much of its time in these short loops
        for (guint i = 0; i < LAGS; i++) {
            double weighted = now->weight * model->residuals[t - 1 - i].noise;
            target[i] += weighted * now->noise;
            moments[i][i] += now->weight * doubt_at(model, t - 1 - i);
#pragma GCC unroll 4
            for (guint j = 0; j <= i; j++)
                moments[i][j] += weighted * model->residuals[t - 1 - j].noise;
        }
    }
    for (guint i = 0; i < LAGS; i++)
        moments[i][i] = moments[i][i] * (1 + 1e-9) + RIDGE;
    gsl_matrix_view matrix = gsl_matrix_view_array(&moments[0][0], LAGS, LAGS);
    gsl_vector_view vector = gsl_vector_view_array(target, LAGS);
    gsl_linalg_cholesky_decomp1(&matrix.matrix);
    gsl_linalg_cholesky_svx(&matrix.matrix, &vector.vector);
    for (guint i = 0; i < LAGS; i++)
        model->filter[i + 1] = -target[i];
    for (guint j = 0; j <= LAGS; j++)
        for (guint lags = 0; lags < 1U << j; lags++)
            model->leverages[1U << j | lags] = model->leverages[lags] + model->filter[j];
}

static void whiten(RaceModel *model)
{
    for (guint t = 0; t < model->count; t++) {
        Residual *now = &model->residuals[t];
        double doubt = 0;
        now->innovation = 0;
        for (guint j = 0; j <= now->lags; j++) {
            now->innovation += model->filter[j] * model->residuals[t - j].noise;
            doubt += model->filter[j] * model->filter[j] * doubt_at(model, t - j);
        }
        now->square = now->innovation * now->innovation + doubt + LEAST_VARIANCE;
    }
}

// The square of an innovation, tamed as Student's t would.
static double tamed_square(const Residual *residual)
{
    return residual->square * residual->weight * residual->variance;
}

// The scale at each point is a mean of the squares about it, fading on both sides.
static void fit_weights(RaceModel *model)
{
    Residual *residuals = model->residuals;
    g_autofree double *before = g_new(double, model->count);
    g_autofree double *mass = g_new(double, model->count);
    double pooled = 0, sum = 0;
    for (guint t = 0; t < model->count; t++) {
        mass[t] = t ? MEMORY * (mass[t - 1] + 1) : 0;
        before[t] = sum;
        sum = MEMORY * (sum + tamed_square(&residuals[t]));
        pooled += tamed_square(&residuals[t]) / model->count;
    }
    sum = 0;
    for (guint t = model->count; t-- > 0;) {
        Residual *now = &residuals[t];
        double own = tamed_square(now);
        now->variance = (before[t] + own + sum + POOLED_TRIALS * pooled) /
                        (mass[t] + 1 + mass[model->count - 1 - t] + POOLED_TRIALS);
        now->weight = (NOISE_FREEDOM + 1) / (NOISE_FREEDOM * now->variance + now->square);
        sum = MEMORY * (sum + own);
    }
}

static void fit_effect(RaceModel *model, guint arm)
{
    CandidateEffect *effect = &model->effects[arm];
    double information = 0, pull = 0;
    for (const Reach *reach = effect->reaches; reach; reach = reach->next) {
        const Residual *now = &model->residuals[reach->point];
        double x = model->leverages[reach->lags];
        information += now->weight * x * x;
        pull += now->weight * x * now->innovation;
    }
    double alone = effect->value + pull / information;
    double offset = effect->value - model->centre;
    double prior = (EFFECT_FREEDOM + 1) /
                   (EFFECT_FREEDOM * model->spread2 + offset * offset + effect->variance);
    double value = (information * alone + prior * model->centre) / (information + prior);
    for (const Reach *reach = effect->reaches; reach; reach = reach->next)
        model->residuals[reach->point].innovation -=
            model->leverages[reach->lags] * (value - effect->value);
    effect->value = value;
    effect->variance = 1 / (information + prior);
    model->scores[arm].loss = model->level + alone;
    model->scores[arm].error = 1 / sqrt(information);
    model->scores[arm].expected = model->level + value;
}

static void fit_spread(RaceModel *model)
{
    double weights = 0, sum = 0, squares = 0;
    for (guint arm = 0; arm < model->arms; arm++) {
        if (!model->scores[arm].trials)
            continue;
        const CandidateEffect *effect = &model->effects[arm];
        double offset = effect->value - model->centre, square = offset * offset + effect->variance;
        double weight = 1 / (EFFECT_FREEDOM + square / model->spread2);
        weights += weight;
        sum += weight * effect->value;
        squares += weight * square;
    }
    model->centre = sum / weights;
    model->spread2 = MAX(squares / weights, LEAST_SPREAD * LEAST_SPREAD);
}

// Starts from each candidate's plain mean and the scatter about those means.
static void start(RaceModel *model)
{
    guint seen = 0;
    for (guint t = model->count; t-- > 0;) {
        CandidateEffect *effect = &model->effects[model->points[t].arm];
        guint trials = ++model->scores[model->points[t].arm].trials;
        seen += trials == 1;
        effect->value += (model->points[t].loss - effect->value) / trials;
        model->centre += model->points[t].loss / model->count;
    }
    update_noise(model);
    double variance = LEAST_VARIANCE;
    for (guint t = 0; t < model->count; t++) {
        double offset = model->points[t].loss - model->centre;
        variance += pow(model->residuals[t].noise, 2) / MAX(model->count - seen, 1);
        model->spread2 += offset * offset / model->count;
    }
    model->spread2 = MAX(model->spread2 - variance, LEAST_SPREAD * LEAST_SPREAD);
    for (guint arm = 0; arm < model->arms; arm++) {
        CandidateEffect *effect = &model->effects[arm];
        double information = model->scores[arm].trials / variance;
        effect->variance = 1 / (information + 1 / model->spread2);
        effect->value =
            model->centre + (effect->value - model->centre) * information * effect->variance;
    }
    for (guint t = 0; t < model->count; t++) {
        Residual *now = &model->residuals[t];
        now->lags = t && !model->points[t].after_gap ? MIN(now[-1].lags + 1, LAGS) : 0;
        now->variance = variance;
        now->weight = 1 / variance;
    }
}

// `room` has LAGS + 1 entries for each point.
static void list_reaches(RaceModel *model, Reach *room)
{
    for (guint t = model->count; t-- > 0;)
        for (guint j = 0; j <= model->residuals[t].lags; j++) {
            Reach **first = &model->effects[model->points[t - j].arm].reaches;
            if (!*first || (*first)->point != t) {
                *room = (Reach){t, 0, *first};
                *first = room++;
            }
            (*first)->lags |= 1U << j;
        }
}

Score *stats_scores(const ScoredTrial *points, guint count, guint arms)
{
    Score *scores = g_new(Score, arms);
    for (guint arm = 0; arm < arms; arm++)
        scores[arm] = (Score){0, NAN, NAN, NAN, NAN};
    if (!count)
        return scores;
    g_autofree Residual *residuals = g_new0(Residual, count);
    g_autofree CandidateEffect *effects = g_new0(CandidateEffect, arms);
    RaceModel model = {points, count, arms, residuals, effects, scores, .filter = {1}};
    g_autofree Reach *reaches = g_new(Reach, (gsize)count * (LAGS + 1));
    start(&model);
    list_reaches(&model, reaches);
    for (guint pass = 0; pass < PASSES; pass++) {
        update_noise(&model);
        fit_filter(&model);
        whiten(&model);
        fit_weights(&model);
        for (guint arm = 0; arm < arms; arm++)
            if (scores[arm].trials)
                fit_effect(&model, arm);
        fit_spread(&model);
    }
    for (guint t = 0; t < count; t++) {
        Score *score = &scores[points[t].arm];
        score->best = fmin(score->best, score->expected + residuals[t].innovation);
    }
    return scores;
}
