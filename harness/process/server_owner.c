#include "process/server_owner.h"

#include <stdlib.h>
#include <string.h>

#include "supervisor/family.h"

static char *read_link(pid_t pid, const char *name)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/%s", pid, name);
    return g_file_read_link(link, NULL);
}

// Adds to `sockets` what a descriptor's link would say, with the address that it is bound to.
static void add_listeners(GHashTable *sockets, const char *table, gboolean is_local)
{
    g_autofree char *text = NULL;
    g_autoptr(GRegex) listener =
        g_regex_new(is_local ? "^(?:\\S+ ){4}\\S+ 01 +(?<inode>\\d+) (?<at>.+)$"
                             : "^ *\\d+: \\w+:(?<at>\\w+) 0+:0+ +(?:\\S+ +){6}(?<inode>\\d+)",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(listener, g_file_get_contents(table, &text, NULL, NULL) ? text : "", 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *inode = g_match_info_fetch_named(match, "inode");
        g_autofree char *at = g_match_info_fetch_named(match, "at");
        g_hash_table_insert(sockets, g_strdup_printf("socket:[%s]", inode),
                            is_local ? g_strdup(at)
                                     : g_strdup_printf("port %ld", strtol(at, NULL, 16)));
    }
}

// The kernel lists a socket's path as it was given, which may be from the server's own folder.
static gboolean listens_at(pid_t pid, const char *folder, GHashTable *sockets, const char *address)
{
    g_autofree char *descriptors = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) listing = g_dir_open(descriptors, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename(descriptors, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        const char *at = target ? g_hash_table_lookup(sockets, target) : NULL;
        g_autofree char *path = at ? g_canonicalize_filename(at, folder) : NULL;
        if (at && g_str_equal(*address == '/' ? path : at, address))
            return TRUE;
    }
    return FALSE;
}

// A file that was rebuilt after the server began is listed as deleted.
static void add_file(ServerOwner *owner, const char *word)
{
    g_autofree char *name = g_canonicalize_filename(word, owner->folder);
    if (g_str_has_suffix(name, " (deleted)"))
        *strrchr(name, ' ') = '\0';
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(owner->files, realpath(name, NULL) ?: g_strdup(name));
}

static void add_files(ServerOwner *owner, pid_t pid)
{
    g_autofree char *maps = g_strdup_printf("/proc/%d/maps", pid), *mapped = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(maps, &mapped, NULL, NULL) ? mapped : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (strstr(*line, " r-xp ") && strchr(*line, '/'))
            add_file(owner, strchr(*line, '/'));
    char words[4096] = "";
    process_read_file(pid, "cmdline", words, sizeof words - 1);
    for (const char *word = words; *word; word += strlen(word) + 1)
        add_file(owner, word);
}

ServerOwner server_owner_find(const char *address)
{
    g_autoptr(GHashTable) sockets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    add_listeners(sockets, "/proc/net/unix", TRUE);
    const char *tables[] = {"/proc/net/tcp", "/proc/net/tcp6", "/proc/net/udp", "/proc/net/udp6"};
    for (guint i = 0; i < G_N_ELEMENTS(tables); i++)
        add_listeners(sockets, tables[i], FALSE);
    ServerOwner owner = {0};
    ProcessTree all = family_everyone();
    for (size_t i = 0; i < all.count && !owner.files; i++) {
        pid_t pid = all.members[i].pid;
        g_autofree char *folder = read_link(pid, "cwd");
        if (!folder || *folder != '/' || !listens_at(pid, folder, sockets, address))
            continue;
        owner = (ServerOwner){read_link(pid, "exe"), g_steal_pointer(&folder),
                              g_ptr_array_new_with_free_func(g_free)};
        add_files(&owner, pid);
    }
    free(all.members);
    return owner;
}

void server_owner_clear(ServerOwner *owner)
{
    g_free(owner->program);
    g_free(owner->folder);
    g_clear_pointer(&owner->files, g_ptr_array_unref);
}
