// A program may work only once, as when its output is in its way the next time, and a shell round
// it may hide that. So where the answer depends on it, one more trial is traced after the last.
#include "live/revision.h"

#include "base/text.h"

// A program that has to print its own result cannot fail unseen.
static gboolean is_timed_by_aba(const Spec *spec, const Variant *variant)
{
    for (guint m = 0; m < spec->design->metrics->len; m++)
        if (spec->sources[m] == SOURCE_BUILTIN &&
            formulas_judge(variant->recipe->formulas, spec->design, m))
            return TRUE;
    return FALSE;
}

gboolean closing_is_needed(const Spec *spec, const Study *study, const Variant *variant)
{
    const Sighting *seen = &variant->seen;
    gboolean has_parts = seen->lives && seen->lives->len > 1;
    gboolean is_gate = (seen->tree || study->design->claims->len) && !spec->tuning;
    return has_parts && (is_gate || seen->spoke_later) && is_timed_by_aba(spec, variant) &&
           !failure_is_recorded(study, variant) &&
           !design_arm(study->design, variant->arm)->refusal;
}

// Tracing may have slowed the trial past its timeout, and then its ends mean nothing.
void closing_judge(const Spec *spec, Study *study, Variant *variant, const Finished *finished)
{
    const Trace *trace = finished->trace;
    if (!trace || finished->timed_out)
        return;
    g_autofree char *failure =
        failure_inside(spec, trace->ends) ?: failure_since(spec, &variant->seen, trace->ends);
    g_array_append_vals(variant->seen.ends, trace->ends->data, trace->ends->len);
    if (!failure)
        return;
    g_autofree char *reason =
        g_strdup_printf("a last, untimed trial of '%s' failed: %s", variant->name, failure);
    g_autofree char *shown = text_printable(reason, -1, FALSE);
    study_add_event(study, (Event){EVENT_REFUSE, .arm = (int)variant->arm, .reason = shown});
}

void closing_compare(const Spec *spec, Study *study, const Variant *variant)
{
    if (closing_is_needed(spec, study, variant) &&
        closing_is_needed(spec, study, variant->baseline))
        revision_refuse_lone_failure(spec, study, variant);
}
