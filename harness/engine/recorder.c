#include "engine/recorder.h"

#include <string.h>

// Beside a trial this long, a sync costs nothing that matters.
enum { LONG_TRIAL_US = 500000 };

static gboolean on_starting(Observer *self, const Trial *trial, GError **error)
{
    Recorder *recorder = (Recorder *)self;
    progress_update(&recorder->progress, recorder->study, recorder->policy, trial);
    // An arm that takes the board down will most likely do so the first time.
    gboolean durably = recorder->careful || !recorder->arm_has_run[trial->arm] ||
                       g_get_monotonic_time() - recorder->started_us > LONG_TRIAL_US;
    recorder->arm_has_run[trial->arm] = TRUE;
    recorder->started_us = g_get_monotonic_time();
    InFlight in_flight = {recorder->study->trials->len + 1, trial->case_index, trial->arm};
    return folder_start_trial(recorder->folder, in_flight, durably, error);
}

// The trials tell the backend, the runtime, some units and what they use. All of it only grows.
static gsize learned_length(const Study *study)
{
    const RunInfo *info = &study->info;
    gsize length =
        (info->backend ? strlen(info->backend) : 0) + (info->runtime ? strlen(info->runtime) : 0);
    json_t *cases = json_object_get(info->observed, "cases");
    for (gsize c = 0; c < json_array_size(cases); c++)
        length += json_array_size(json_array_get(cases, c));
    length += json_array_size(json_object_get(info->observed, "records"));
    for (guint m = 0; m < study->design->metrics->len; m++)
        length += strlen(design_metric(study->design, m)->unit);
    return length;
}

gboolean recorder_catch_up(Recorder *recorder, GError **error)
{
    const Study *study = recorder->study;
    for (; recorder->events_seen < study->events->len; recorder->events_seen++) {
        const Event *event = study_event(study, recorder->events_seen);
        recorder->careful |= event->kind == EVENT_DEATH;
        if (event->kind == EVENT_SET_ASIDE && event->block)
            progress_say(&recorder->progress, "block %u is set aside: %s", event->block,
                         event->reason);
        else if (event->kind == EVENT_FALL_BACK && !recorder->progress.quiet)
            progress_say(&recorder->progress, "going on with plain blocks: %s", event->reason);
    }
    gboolean learned = recorder->learned_saved != learned_length(study);
    recorder->learned_saved = learned_length(study);
    return (!learned || folder_save_info(recorder->folder, study, error)) &&
           folder_catch_up(recorder->folder, study, error);
}

static gboolean on_grown(Observer *self, GError **error)
{
    Recorder *recorder = (Recorder *)self;
    const Study *study = recorder->study;
    const Spec *spec = study->trials->len && !study_trial(study, study->trials->len - 1)->status
                           ? g_steal_pointer(&recorder->unsettled)
                           : NULL;
    return recorder_catch_up(recorder, error) &&
           (!spec || spec_settle_directions(spec, study->design, TRUE, error));
}

Recorder *recorder_new(const Study *study, Policy *policy, gboolean quiet)
{
    Recorder recorder = {.observer = {.starting = on_starting, .grown = on_grown},
                         .study = study,
                         .policy = policy,
                         .progress = progress_begin(study, quiet),
                         .events_seen = study->events->len,
                         .learned_saved = learned_length(study),
                         .arm_has_run = g_new0(guint8, study->design->arms->len)};
    for (guint i = 0; i < study->events->len; i++)
        recorder.careful |= study_event(study, i)->kind == EVENT_DEATH;
    return g_memdup2(&recorder, sizeof recorder);
}

void recorder_free(Recorder *recorder)
{
    if (!recorder)
        return;
    progress_clear(&recorder->progress);
    folder_free(recorder->folder);
    g_free(recorder->arm_has_run);
    g_free(recorder);
}
