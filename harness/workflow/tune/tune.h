// What the files of aba tune share.
#pragma once

#include "schedule/policy.h"
#include "search/tune.h"
#include "workflow/request.h"

// policy.c. It borrows the plan. `resumed_at` is how many trials there are already: it warms up
// again there. Its blocks follow from the seed, the plan and the trials.
Policy *tune_policy_new(const TunePlan *plan, guint64 seed, guint resumed_at);

// Where the search stands after the study's trials, whatever the seed. The policy owns the result.
const TuneOutcome *tune_policy_outcome(Policy *policy, const Study *study);

// records.c. Candidates go by name, so a record outlives a change in what other cases allow.
// Reading gives finished, cached standings, or NULL when the record is damaged.
json_t *standings_to_json(const Standings *standings, const Design *design);
Standings *standings_from_json(const json_t *record, const Design *design);
json_t *tune_plan_to_json(const TunePlan *plan, const Design *design);
TunePlan *tune_plan_read(const Study *stored, GError **error) MUST_CHECK;

// key.c. All that a recipe does, so that equal descriptions mean equal trials.
json_t *recipe_describe(const Spec *spec, guint case_index, guint arm);

// An array with one key for each case: the SoC or CPU model, the runtime, the programs, every
// allowed arm's recipe, the metrics that are judged and the margin.
// It may run a command, and takes the machine then.
json_t *keys_of_cases(const Spec *spec, MachineSession *session, GError **error) MUST_CHECK;

// A key's checksum, in hexadecimal.
char *key_digest(const json_t *key);

// cache.c. The folder that is `given`, or else aba under $XDG_CACHE_HOME, or else under ~/.cache.
char *cache_locate(const char *given);

// Makes the folder if need be. One that cannot be written is an input error.
gboolean cache_prepare(const char *cache, GError **error) MUST_CHECK;

// Whether a result that was read back makes sense.
typedef gboolean (*CacheCheck)(const json_t *result, const Design *design);

// The result whose intervals have the design's confidence, or NULL for a miss. A damaged entry is a
// miss, and is kept under another name; one from a newer release is a miss, and is left alone. Each
// gives a warning.
json_t *cache_get(const char *cache, const json_t *key, CacheCheck check, const Spec *spec);

// `study` is the run of `spec` that the result came from.
gboolean cache_put(const char *cache, const json_t *key, const json_t *result, const Spec *spec,
                   const Study *study, GError **error) MUST_CHECK;

// What the steps of one tuning share.
typedef struct {
    const Request *request;
    const Spec *spec;
    MachineSession *session;
    char *cache;   // its folder
    char *confirm; // the path of the end-to-end experiment, or NULL
    TunePlan *plan;
    json_t *keys;   // by case
    json_t *record; // of the end-to-end run, once that is settled
} Tuner;

// end_to_end.c. Its path. A file beside the tuning file comes before one here, and before an
// installed one.
char *end_to_end_locate(const Spec *tuned, GError **error) MUST_CHECK;

// Loads it, if there is one, so that a slip in it shows before the search and not after.
gboolean end_to_end_check(const Tuner *tuner, GError **error) MUST_CHECK;

// Sets the tuner's record for `arm`, if that can be had without a trial, and says whether it could.
gboolean end_to_end_recall(Tuner *tuner, guint arm);

// Sets it in any case: by running or resuming the experiment within the search's folder, if need
// be. The experiment's failing is a finding in the record, and not an error.
gboolean end_to_end_settle(Tuner *tuner, const Study *search, guint arm, GError **error);
