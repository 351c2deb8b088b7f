// Method 1: A-B-A blocks with random spacers, t intervals from pairing or from a regression with
// autocorrelated errors, and the budget divided equally. It only judges runs that were stored under
// it, and their figures depend on every constant in this folder.
#pragma once

#include "method/method.h"

// An arm that is slow one time in ten goes unseen for this many blocks 2% of the time.
enum { V1_BLOCKS_FOR_SAME = 36 };

extern const Method method_v1;

// Bonferroni's division. The experiments of a batch also share the budgets of broken claims and of
// the checks.
Alphas v1_alphas(Budget budget);

// With few blocks, it keeps the error from being less than the baseline's own noise implies. With
// many, it takes the estimate from the regression below.
Refine v1_refine;

// The levels of several groups whose values share one series of noise:
//
//     y[t] = level[group[t]] + e[t]
//     e[t] = c + phi[1] e[t-1] + ... + phi[4] e[t-4] + innovation[t]
//
// The innovations may be calm for a while and then wild; rows count for less while they are wild.
enum { REGRESSION_LAGS = 4, REGRESSION_MOST_GROUPS = 48 };

typedef struct {
    const double *values; // in time order; no lag reaches across a NaN
    const guint8 *groups; // numbered from 0 with none left out; ignored at a NaN
    gsize count;
    guint group_count;
} Series;

typedef struct Regression Regression;

// NULL when the series has no noise, or too few rows with all their lags. Free it with g_free.
Regression *regression_new(const Series *series);

// How many of a group's values have all their lags.
gsize regression_rows(const Regression *regression, guint group);

// The sum of weight x level over the groups. The weights must sum to zero, and each group that has
// one needs at least two rows.
Student regression_contrast(const Regression *regression, const double *weights);
