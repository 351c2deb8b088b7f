#include "spec/commands.h"

#include "spec/detail.h"

static Node *map_without(GPtrArray *pool, const Node *map, const char *const *names)
{
    Node *copy = node_new(pool, NODE_MAP, NULL, map);
    copy->key = map->key;
    for (guint i = 0; map->kind == NODE_MAP && i < node_count(map); i++)
        if (!g_strv_contains(names, node_name(node_at(map, i))))
            node_add(copy, node_at(map, i));
    return copy;
}

static void add_commits(GPtrArray *pool, Node *factors, const Design *design, RevisionPair pair)
{
    gboolean taken = design_find(design->factors, "commit") != NONE ||
                     design_find(design->metrics, "commit") != NONE;
    Node *factor = node_put(pool, factors, taken ? "bisected" : "commit", NODE_MAP, NULL);
    for (guint i = 0; i < 2; i++)
        node_put(pool, node_put(pool, factor, pair.names[i], NODE_MAP, NULL), "git", NODE_TEXT,
                 pair.commits[i]);
}

// Each factor keeps the arm's level alone, unless that only named a revision.
static void add_levels(GPtrArray *pool, Node *factors, const Node *all, const Arm *arm,
                       RevisionPair pair)
{
    const char *replaced[] = {"git", pair.build ? "build" : NULL, NULL};
    for (guint f = 0; all && all->kind == NODE_MAP && f < node_count(all); f++) {
        const Node *factor = node_at(all, f);
        Node *level = node_at(factor, arm->levels[f]);
        if (factor->kind == NODE_MAP && !node_count(level = map_without(pool, level, replaced)))
            continue;
        node_add(node_put(pool, factors, node_name(factor), factor->kind, NULL), level);
    }
}

Spec *spec_at_revisions(const Spec *base, RevisionPair pair, const Overrides *overrides,
                        GError **error)
{
    g_autoptr(Spec) spec = spec_new(base->detail->label, base->dir);
    GPtrArray *pool = spec->detail->pool;
    spec->text = g_strdup(base->text);
    const Node *file = node_parse(pool, spec->text, spec->detail->label, error);
    if (!file)
        return NULL;
    Node *root = map_without(pool, file,
                             (const char *[]){"factors", "compare", "ratios", "expect", "fit",
                                              "question", pair.build ? "build" : NULL, NULL});
    Node *factors = node_put(pool, root, "factors", NODE_MAP, NULL);
    add_commits(pool, factors, base->design, pair);
    add_levels(pool, factors, node_get(file, "factors"), design_arm(base->design, pair.arm), pair);
    Node *build = pair.build ? node_put(pool, root, "build", NODE_LIST, NULL) : NULL;
    for (guint i = 0; build && i < 3; i++)
        node_put(pool, build, NULL, NODE_TEXT, (const char *[]){"/bin/sh", "-c", pair.build}[i])
            ->literal = TRUE;
    spec->detail->factors_replaced = TRUE;
    return spec_read(spec, root, overrides, error) ? g_steal_pointer(&spec) : NULL;
}
