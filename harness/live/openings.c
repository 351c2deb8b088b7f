// Sees which files anybody opens in some folders, through inotify. Unlike tracing, that costs next
// to nothing and reaches into sudo and containers, but it cannot say which process it was.
#include "live/revision.h"

#include <errno.h>
#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "live/program.h"

// Watches are rationed for each user, and an editor may need some too.
enum { MOST_FOLDERS_ELSEWHERE = 2000 };
enum { TREE_WATCH = 1 }; // the kernel numbers them from 1, and the tree's top folder comes first

struct Openings {
    int fd;
    gboolean whole;
    GPtrArray *folders; // char *, by watch descriptor
    GHashTable *opened; // the set of paths
    GThread *reader;
};

static gboolean watch_folder(Openings *self, const char *folder)
{
    int watch = inotify_add_watch(self->fd, folder, IN_OPEN);
    if (watch >= (int)self->folders->len) {
        g_ptr_array_set_size(self->folders, watch + 1);
        self->folders->pdata[watch] = g_strdup(folder);
    }
    return watch >= 0;
}

static void watch_elsewhere(Openings *self, const char *top)
{
    guint most = self->folders->len + MOST_FOLDERS_ELSEWHERE;
    FTS *walk = walk_begin(top);
    for (FTSENT *entry; (entry = walk_next(walk));)
        if (entry->fts_info == FTS_D &&
            (self->folders->len >= most || (entry->fts_level && *entry->fts_name == '.') ||
             !watch_folder(self, entry->fts_path)))
            fts_set(walk, entry, FTS_SKIP);
}

// A build opens more files than the kernel's queue holds, so a thread empties it meanwhile.
static void *read_events(void *data)
{
    Openings *self = data;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    _Alignas(struct inotify_event) char bytes[4096];
    for (ssize_t got; (got = read(self->fd, bytes, sizeof bytes)) > 0 || errno == EINTR;)
        for (const char *at = bytes; at < bytes + MAX(got, 0);) {
            const struct inotify_event *event = (const void *)at;
            at += sizeof *event + event->len;
            self->whole &= !(event->mask & IN_Q_OVERFLOW);
            if (event->mask & IN_Q_OVERFLOW ||
                (event->mask & IN_IGNORED && event->wd == TREE_WATCH))
                return NULL;
            if (event->mask == IN_OPEN)
                g_hash_table_add(self->opened, g_build_filename(self->folders->pdata[event->wd],
                                                                event->name, NULL));
        }
    return NULL;
}

Openings *openings_watch(const char *tree, char **elsewhere)
{
    Openings *self = g_new(Openings, 1);
    *self = (Openings){inotify_init1(IN_CLOEXEC), .folders = g_ptr_array_new_with_free_func(g_free),
                       .opened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!(self->whole = watch_folder(self, tree)))
        return self;
    g_autofree char *users = revision_tree(NULL);
    FTS *walk = walk_begin(tree);
    for (const FTSENT *entry; (entry = walk_next(walk));) {
        if (entry->fts_info != FTS_D)
            continue;
        g_autofree char *twin = g_build_filename(users, path_inside(tree, entry->fts_path), NULL);
        self->whole &= watch_folder(self, entry->fts_path);
        watch_folder(self, twin);
    }
    for (; elsewhere && *elsewhere; elsewhere++)
        watch_elsewhere(self, *elsewhere);
    self->reader = g_thread_new("openings", read_events, self);
    return self;
}

gboolean openings_finish(Openings *self, GHashTable *files)
{
    // The end of a watch is an event too, and follows all the others in the queue.
    if (self->reader) {
        inotify_rm_watch(self->fd, TREE_WATCH);
        g_thread_join(self->reader);
    }
    g_autoptr(GList) paths = files ? g_hash_table_get_keys(self->opened) : NULL;
    for (const GList *each = paths; each; each = each->next)
        if (!g_hash_table_contains(files, each->data))
            trace_add_file(files, each->data, each->data,
                           program_is_compiled(each->data) ? USE_PROGRAM : USE_READ);
    gboolean whole = self->whole;
    close(self->fd);
    g_ptr_array_unref(self->folders);
    g_hash_table_unref(self->opened);
    g_free(self);
    return whole;
}
