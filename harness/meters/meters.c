// Starts and stops a trial's clock and probes, at its ends or at lines of its output.
#include "meters/meters.h"

#include <math.h>
#include <string.h>

#include "supervisor/basics.h"

// The trial's stdout is a terminal, so most programs write each line at once. One that buffers even
// there is suspected in every trial, and a busy machine raises that suspicion only in some.
enum { SUSPECT_TRIALS = 3, CLEARING_TRIALS = 5, BUFFER_BYTES = 2048 };
static const double SHORTEST_PART_S = 200e-6, EXIT_S = 0.02;
#define FLUSH "have the program flush each line, and use no pipe after it"

// Counts of one variant's trials.
typedef struct {
    guint trials;
    guint at_exit;   // the line came only as the program ended
    guint held_back; // those, and the ones in which it came amid a buffer's worth
} Suspicions;

struct Meters {
    Attendant attendant;
    Listener listener;
    Live *live;
    const Spec *spec;
    Study *study;
    Probes *probes;
    Suspicions *suspicions; // by variant
    // Of the trial in hand:
    const LiveTrial *trial;
    GString *unread[2];     // by stream
    guint pieces[2];        // how many times each had something to read
    double from_s, until_s; // when those lines came, or NaN
    int marked;             // the stream that had the last of them
    gboolean in_bulk;       // one came in the middle of a buffer's worth
};

static Suspicions *suspicions_of(const Meters *self)
{
    return &self->suspicions[self->trial->variant - self->live->variants->items];
}

// A busy machine can delay any exit, so it takes several trials that end late to clear a program.
static gboolean may_flush_at_exit(const Suspicions *seen)
{
    return seen->trials - seen->at_exit < CLEARING_TRIALS;
}

static const GRegex *awaited(const Meters *self)
{
    if (self->spec->from && isnan(self->from_s))
        return self->spec->from;
    return isnan(self->until_s) ? self->spec->until : NULL;
}

static gboolean on_output(Listener *listener, int stream, const char *bytes, gsize length)
{
    double heard_s = now_s();
    Meters *self = G_STRUCT_MEMBER_P(listener, -G_STRUCT_OFFSET(Meters, listener));
    // A terminal may hand over the end of a line apart from the rest of it.
    self->pieces[stream] += length != 2 || memcmp(bytes, "\r\n", 2) != 0;
    GString *unread = self->unread[stream];
    if (awaited(self))
        g_string_append_len(unread, bytes, (gssize)length);
    for (const GRegex *pattern; (pattern = awaited(self)) && lines_find(unread, pattern);) {
        self->marked = stream;
        self->in_bulk |= length >= BUFFER_BYTES && unread->len;
        if (pattern == self->spec->from) {
            self->from_s = heard_s;
            probes_start(self->probes, self->trial);
            continue;
        }
        self->until_s = heard_s;
        probes_stop(self->probes);
        // If this is its first output, see whether it was about to end anyway.
        if (self->pieces[stream] == 1 && may_flush_at_exit(suspicions_of(self)))
            g_usleep((gulong)(2 * EXIT_S * G_USEC_PER_SEC));
        return TRUE;
    }
    return FALSE;
}

static gboolean on_launching(Attendant *attendant, const LiveTrial *trial, Launch *launch,
                             G_GNUC_UNUSED GError **error)
{
    Meters *self = (Meters *)attendant;
    self->trial = trial;
    self->from_s = self->until_s = NAN;
    self->in_bulk = FALSE;
    for (int stream = 0; stream < 2; stream++) {
        g_string_truncate(self->unread[stream], 0);
        self->pieces[stream] = 0;
    }
    if (awaited(self)) {
        launch->listener = &self->listener;
        launch->on_terminal = TRUE;
        launch->unread = FALSE;
        launch->awaits_leftovers &= !self->spec->until;
    }
    if (!self->spec->from)
        probes_start(self->probes, trial);
    return TRUE;
}

// Narrows the measurement to the part between the lines.
static char *take_part(Meters *self, const Finished *finished, Measurement *measured)
{
    double ended_s = finished->started_s + finished->wall_s;
    double from_s = self->spec->from ? self->from_s : finished->started_s;
    double until_s = self->spec->until ? self->until_s : ended_s;
    double line_s = fmax(self->from_s, self->until_s);
    gboolean at_exit = self->pieces[self->marked] == 1 && !finished->cut_short &&
                       ended_s - line_s < fmin(EXIT_S, (line_s - finished->started_s) / 2);
    Suspicions *seen = suspicions_of(self);
    // A last line may well belong at the end, unless a pipe could have held it back.
    g_autofree char *command = g_strjoinv(" ", self->trial->variant->recipe->argv);
    if (at_exit && self->spec->until && !self->unread[self->marked]->len && !strchr(command, '|')) {
        at_exit = FALSE;
        if (may_flush_at_exit(seen))
            study_keep_note(
                self->study,
                "The `until` line came only as the program ended; if it is due sooner, " FLUSH ".");
    }
    seen->trials++;
    seen->at_exit += at_exit;
    seen->held_back += at_exit || self->in_bulk;
    if (until_s - from_s < SHORTEST_PART_S && self->spec->from)
        return g_strdup("its part ended as soon as it began, so it is too short to time, or its "
                        "output is buffered; " FLUSH);
    if ((seen->at_exit >= SUSPECT_TRIALS && may_flush_at_exit(seen)) ||
        (seen->held_back >= SUSPECT_TRIALS && seen->held_back == seen->trials))
        return g_strdup_printf("its line came %s, so its output may be buffered; " FLUSH,
                               at_exit ? "only as it ended" : "amid thousands of bytes");
    // The CPU time includes what came before the part, so it cannot explain a change in the part.
    if (self->spec->from)
        measured->usage.ru_utime.tv_sec = measured->usage.ru_stime.tv_sec = -1;
    // To a profile, the part is one call of a timed loop.
    measured->wall_s = measured->call_s = round((until_s - from_s) * 1e9) / 1e9;
    measured->span = (TimedSpan){(gint64)(from_s * 1e6), (gint64)(until_s * 1e6), 1};
    return NULL;
}

static char *on_finished(Attendant *attendant, G_GNUC_UNUSED const LiveTrial *trial,
                         const Finished *finished, Measurement *measured)
{
    Meters *self = (Meters *)attendant;
    probes_stop(self->probes);
    if (awaited(self))
        return g_strdup_printf("no line of its output matched '%s'",
                               g_regex_get_pattern(awaited(self)));
    char *status =
        self->spec->from || self->spec->until ? take_part(self, finished, measured) : NULL;
    return status ?: probes_fill(self->probes, measured);
}

Meters *meters_new(Live *live, const Machine *machine, Study *study, GError **error)
{
    Probes *probes = probes_new(live, machine, study, error);
    if (!probes)
        return NULL;
    Meters *self = g_new(Meters, 1);
    *self = (Meters){{.launching = on_launching, .finished = on_finished, .next = live->attendants},
                     {on_output},
                     live,
                     live->control.spec,
                     study,
                     probes,
                     g_new0(Suspicions, live->variants->count),
                     .unread = {g_string_new(NULL), g_string_new(NULL)}};
    if (self->spec->from || self->spec->until || probes_are_wanted(probes))
        live->attendants = &self->attendant;
    return self;
}

void meters_free(Meters *self)
{
    probes_free(self->probes);
    g_string_free(self->unread[0], TRUE);
    g_string_free(self->unread[1], TRUE);
    g_free(self->suspicions);
    g_free(self);
}
