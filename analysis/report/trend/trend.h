// A trend as a section of a report: one table, its moves, and one plot.
#pragma once

#include "report/section.h"
#include "search/trend.h"

// The sections, with each three or more runs of one experiment replaced by their trend, which
// stands where the first of them stood. The array borrows the other sections and all results.
GPtrArray *trends_gather(const GPtrArray *sections);

// The sections as they are, and then those trends: for formats that keep every run.
GPtrArray *trends_append(const GPtrArray *sections);

// words.c: what a trend is called, and the sentences and commands for its moves.
char *trend_title(const Trend *trend);
char *trend_answer(const Trend *trend);
char *trend_footer(const Trend *trend);

// The day of a run; with its time, where another run shares the day.
char *trend_date(const Trend *trend, guint run);

// The first digits of the commit, and a + where the checkout had changes; or NULL.
char *trend_short_commit(const TrendPoint *point);

// Names only what tells it from the other series: "large, cores=2".
char *trend_series_label(const Trend *trend, const TrendSeries *series);

// A change or a difference; empty where there is none.
char *trend_change_text(const TrendSeries *series, double change);

char *trend_move_sentence(const Trend *trend, const TrendMove *move);

// The words of the `aba bisect` command for a finding; NULL without two commits to search between.
char **trend_bisect_command(const Trend *trend, const TrendMove *move);

// json.c. docs/json.md describes the fields.
json_t *trend_json(const Section *section);
json_t *trend_plot_data(const Section *section);
