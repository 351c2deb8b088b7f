// The lines of events.jsonl.
#include "folder/private.h"

static const char *const event_names[] = {"machine", "look",   "set_aside", "gap",
                                          "death",   "refuse", "unslice"};

static const char *arm_key(EventKind kind)
{
    return kind == EVENT_LOOK ? "baseline" : "arm";
}

json_t *event_to_json(const Event *event, const Design *design)
{
    EventKind kind = event->kind;
    json_t *object = json_pack("{ss}", "event", event_names[kind]);
    if (event->block || event->trial)
        json_object_set_new(object, event->block ? "block" : "trial",
                            json_integer(event->block ? event->block : event->trial));
    if (kind == EVENT_SET_ASIDE || kind == EVENT_REFUSE || kind == EVENT_FALL_BACK)
        json_object_set_new(object, "reason", json_from_text(event->reason));
    if (kind == EVENT_LOOK || kind == EVENT_DEATH ||
        (kind == EVENT_FALL_BACK && event->case_index != NONE))
        json_object_set_new(object, "case",
                            json_from_text(design_case(design, event->case_index)->name));
    if (kind == EVENT_LOOK || kind == EVENT_DEATH || (kind == EVENT_REFUSE && event->arm != NONE))
        json_object_set_new(object, arm_key(kind),
                            json_from_text(design_arm(design, event->arm)->name));
    if (kind == EVENT_LOOK)
        json_object_update_new(
            object, json_pack("{si sf}", "blocks", event->blocks, "alpha", event->alpha));
    if (event->date)
        json_object_set_new(object, "date", json_from_text(event->date));
    if (event->readings)
        json_object_update(object, event->readings);
    return object;
}

static guint count_of(const json_t *object, const char *key)
{
    double count = json_get_number(object, key, 0);
    return count >= 0 && count <= G_MAXINT ? (guint)count : 0;
}

gboolean event_from_json(Event *event, const json_t *object, const Design *design)
{
    EventKind kind = 0;
    while (!g_str_equal(json_get_text(object, "event", ""), event_names[kind]))
        if (++kind == G_N_ELEMENTS(event_names))
            return FALSE;
    const char *arm = json_get_text(object, arm_key(kind), NULL);
    const char *case_name = json_get_text(object, "case", NULL);
    *event = (Event){.kind = kind,
                     .block = count_of(object, "block"),
                     .trial = count_of(object, "trial"),
                     .case_index = case_name ? design_find(design->cases, case_name) : NONE,
                     .arm = arm ? design_find(design->arms, arm) : NONE,
                     .blocks = count_of(object, "blocks"),
                     .alpha = json_get_number(object, "alpha", 0),
                     .reason = json_get_text(object, "reason", NULL),
                     .date = json_get_text(object, "date", NULL),
                     .readings = kind == EVENT_MACHINE ? (json_t *)object : NULL};
    return event->arm != NONE || (!arm && kind != EVENT_LOOK && kind != EVENT_DEATH);
}
