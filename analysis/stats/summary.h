// Descriptive statistics of an array. No function here changes its input unless it says so.
#pragma once

#include "stats/student.h"

typedef struct {
    double mean;
    double variance; // with n - 1; NaN for a single value
    double least, most;
} Moments;

// Of at least one value.
Moments stats_moments(const double *values, gsize count);

// The value of that rank, counted from 0. It reorders `values`, leaving the smaller ones before it.
double stats_select(double *values, gsize count, gsize rank);

// The median, in linear time; 0 of no values. It reorders `values`.
double stats_median(double *values, gsize count);

// The smallest step between two different values, when ties suggest that the values were rounded;
// otherwise 0. It sorts `values`.
double stats_tick(double *values, gsize count);

// The standard deviation that the middle half of the values implies. It overwrites `values`.
double stats_robust_deviation(double *values, gsize count, double median);

// Whether the values fall into two well separated groups, neither of them rare; if so, their
// means. It sorts `values`.
gboolean stats_two_humps(double *values, gsize count, double *low, double *high);

// The slope of y on x, by least squares.
Student stats_slope(const double *x, const double *y, gsize count);
