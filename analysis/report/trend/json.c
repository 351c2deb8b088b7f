// A trend for programs; docs/json.md describes the fields.
#include "report/trend/trend.h"

#include "model/better.h"
#include "report/experiment/experiment.h"
#include "report/format/quantity.h"
#include "report/origin.h"

static json_t *point_json(const TrendSeries *series, const TrendPoint *point)
{
    const Comparison *found = point->comparison;
    Interval change =
        found ? trend_change(series, point) : (Interval){NAN, point->own.low, point->own.high};
    json_t *object =
        json_pack("{si so so so so ss?}", "run", point->run, "date",
                  json_from_text(point->study->info.date), "commit", json_from_text(point->commit),
                  "baseline_value", json_from_number(found ? point->base : NAN), "arm_value",
                  json_from_number(found ? found->arm_value : point->base), "verdict",
                  found ? verdict_names[found->finding.verdict] : NULL);
    return change_to_json(object, change);
}

static json_t *move_json(const Trend *trend, const TrendMove *move)
{
    static const char *const kinds[] = {[MOVE_CHANGE] = "change",
                                        [MOVE_OWN_COMMITS] = "commits",
                                        [MOVE_BASELINE] = "baseline",
                                        [MOVE_BASELINE_ALONE] = "baseline_alone"};
    g_auto(GStrv) words = trend_bisect_command(trend, move);
    return json_pack("{ss sb si si si so so so}", "kind", kinds[move->kind], "finding",
                     move_is_finding(move), "run", move->at->run, "good_run", move->good->run,
                     "bad_run", move->bad->run, "before", json_from_number(move->before), "after",
                     json_from_number(move->after), "bisect", command_to_json(words));
}

static json_t *series_json(const Trend *trend, const TrendSeries *series)
{
    const Comparison *latest = series_latest(series)->comparison;
    json_t *points = json_array(), *moves = json_array();
    for (guint i = 0; i < series->points->len; i++)
        json_array_append_new(points, point_json(series, series_point(series, i)));
    for (guint i = 0; i < trend->moves->len; i++)
        if (trend_move(trend, i)->series == series)
            json_array_append_new(moves, move_json(trend, trend_move(trend, i)));
    const char *baseline = latest ? design_arm(series->design, latest->baseline)->name : NULL;
    return json_pack("{so so so so so sb so so}", "case", json_from_text(series->names[PART_CASE]),
                     "metric", json_from_text(series->metric->name), "unit",
                     json_from_text(series->metric->unit), "baseline", json_from_text(baseline),
                     "arm", json_from_text(series->names[PART_ARM]), "differences",
                     series->differences, "points", points, "moves", moves);
}

json_t *trend_json(const Section *section)
{
    const Trend *trend = section->results;
    json_t *folders = json_array(), *series = json_array();
    for (guint run = 0; run < trend->runs->len; run++)
        json_array_append_new(folders, json_from_text(trend_study(trend, run)->source));
    for (guint i = 0; i < trend->series->len; i++)
        json_array_append_new(series, series_json(trend, trend->series->pdata[i]));
    g_autofree char *title = trend_title(trend), *answer = trend_answer(trend);
    return json_pack("{so so so so so}", "experiment",
                     json_from_text(trend_study(trend, 0)->design->name), "title",
                     json_from_text(title), "answer", json_from_text(answer), "folders", folders,
                     "series", series);
}

static void add_plot_fields(json_t *object, const Trend *trend, const TrendSeries *series)
{
    g_autofree char *label = trend_series_label(trend, series);
    json_object_update_new(object,
                           scale_to_json(series->metric->unit, series_latest(series)->base));
    json_object_update_new(object, json_pack("{so ss}", "label", json_from_text(label), "better",
                                             better_name(series->metric)));
}

json_t *trend_plot_data(const Section *section)
{
    const Trend *trend = section->results;
    const Study *study = section->study;
    json_t *object = trend_json(section), *dates = json_array();
    for (guint run = 0; run < trend->runs->len; run++) {
        g_autofree char *date = trend_date(trend, run);
        json_array_append_new(dates, json_from_text(date));
    }
    for (guint i = 0; i < trend->series->len; i++)
        add_plot_fields(json_array_get(json_object_get(object, "series"), i), trend,
                        trend->series->pdata[i]);
    g_autofree char *footer = trend_footer(trend);
    json_object_update_new(object, json_pack("{ss so so so sf}", "kind", "trend", "dates", dates,
                                             "footer", json_from_text(footer), "source",
                                             json_from_text(study->info.credit), "confidence",
                                             study->design->confidence));
    return object;
}
