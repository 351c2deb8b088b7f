// A command such as `make run` builds as it runs. If it builds into a place that the revisions
// share, it may find one revision's product up to date for both. A cache that is keyed by contents
// is safe, and shows it by reading each revision's sources.
#include "live/revision.h"

#include "live/record.h"

#define MEND "; have the command build inside its worktree, or build with --build"

static gboolean has_used(const Sighting *seen, const char *path, FileUse uses)
{
    return (traced_uses(seen->files, path) & uses) != 0;
}

// A file of its tree that `maker` read, and that differs in the other's tree; or NULL. With
// `unread`, it is one that the other did not read.
static const char *find_source(const Sighting *maker, const Sighting *other, gboolean unread)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(maker->files);
    for (const GList *each = paths; each; each = each->next) {
        const char *name = path_inside(maker->tree, each->data);
        g_autofree char *twin = name ? g_build_filename(other->tree, name, NULL) : NULL;
        if (name && has_used(maker, each->data, USE_CONTENTS) &&
            !has_used(maker, each->data, USE_OUTPUT) && g_file_test(twin, G_FILE_TEST_IS_REGULAR) &&
            !(unread && has_used(other, twin, USE_CONTENTS)) &&
            !revision_files_match(each->data, twin, TRUE))
            return name;
    }
    return NULL;
}

// A file outside its tree that `user` used in one of those ways, and that was last written between
// the two moments; or NULL.
static const char *find_product(const Sighting *user, FileUse uses, gint64 from_ns, gint64 until_ns)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(user->files);
    for (const GList *each = paths; each; each = each->next) {
        const char *path = each->data;
        if (path_inside(user->tree, path) || record_is_system_state(path) ||
            !has_used(user, path, uses))
            continue;
        gint64 written_ns = record_ctime_ns(path);
        if (from_ns <= written_ns && written_ns < until_ns)
            return path;
    }
    return NULL;
}

char *shared_products_check(const Variants *variants, const Variant *variant)
{
    const Sighting *own = &variant->seen;
    for (guint arm = 0; arm < variants->arms; arm++) {
        Sighting *earlier = &variants_get(variants, variant->case_index, arm)->seen;
        if (!earlier->files || !earlier->tree || g_str_equal(earlier->tree, own->tree))
            continue;
        const char *borrowed = find_product(own, USE_CODE, earlier->began_ns, own->began_ns)
                                   ?: find_product(own, USE_READ, earlier->began_ns, own->began_ns);
        const char *source = borrowed ? find_source(earlier, own, TRUE) : NULL;
        if (source)
            return g_strdup_printf("used %s, which a trial of another revision wrote, and never "
                                   "read its own %s" MEND,
                                   borrowed, source);
        const char *replaced = find_product(earlier, USE_CODE, own->began_ns, G_MAXINT64);
        if (replaced && !earlier->lost_product && find_source(own, earlier, FALSE))
            earlier->lost_product = g_strdup(replaced);
    }
    return NULL;
}

void shared_products_before(Sighting *seen)
{
    seen->lost_product_ns = seen->lost_product ? record_ctime_ns(seen->lost_product) : 0;
}

char *shared_products_after(Sighting *seen)
{
    g_autofree char *product = seen->lost_product_ns ? g_steal_pointer(&seen->lost_product) : NULL;
    if (!product || record_ctime_ns(product) != seen->lost_product_ns)
        return NULL;
    return g_strdup_printf("did not make %s again after a trial of another revision had replaced "
                           "it" MEND,
                           product);
}
