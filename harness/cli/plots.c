// Runs analysis/plots with a Python that has matplotlib.
#include "cli/cli.h"

#include <string.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/install.h"
#include "process/user.h"

// What the script printed. NULL without an error when this Python cannot draw at all.
static char *run_script(const char *python, const char *data, const char *folder, GError **error)
{
    enum { NOT_FOUND = 127 }; // as a version manager's stand-in for python3 may exit
    g_autofree char *plots = install_data("analysis/plots");
    g_autofree char *script = g_build_filename(plots, "draw.py", NULL);
    const char *argv[] = {python, "-B", script, data, folder, NULL};
    g_auto(GStrv) envp = user_environment(g_get_environ());
    g_autofree char *out = NULL, *err = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)argv, envp, G_SPAWN_SEARCH_PATH, user_child_setup, NULL, &out,
                      &err, &status, NULL))
        return NULL;
    if (status == 0)
        return g_steal_pointer(&out);
    if (!WIFEXITED(status) ||
        (WEXITSTATUS(status) != EX_UNAVAILABLE && WEXITSTATUS(status) != NOT_FOUND)) {
        const char *last_line = strrchr(g_strchomp(err), '\n');
        error_run(error, "%s could not draw the plots: %s", python,
                  last_line ? last_line + 1 : err);
    }
    return NULL;
}

static char *run_any_python(const char *data, const char *folder, GError **error)
{
    const char *chosen = g_getenv("ABA_PYTHON");
    gboolean is_chosen = chosen && *chosen;
    const char *pythons[] = {is_chosen ? chosen : "python3", is_chosen ? NULL : "/usr/bin/python3",
                             NULL};
    g_autoptr(GError) cause = NULL;
    for (guint i = 0; pythons[i]; i++) {
        char *out = run_script(pythons[i], data, folder, cause ? NULL : &cause);
        if (out)
            return out;
    }
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        error_run(error,
                  "plots need matplotlib, which %s does not have; install it (on Debian: sudo apt "
                  "install python3-matplotlib), or set ABA_PYTHON to a Python that has it",
                  pythons[0]);
    return NULL;
}

static void figure_free(void *data)
{
    Figure *figure = data;
    g_free(figure->name);
    g_free(figure->caption);
    g_free(figure->path);
    g_free(figure->svg);
    g_free(figure);
}

static char **path_parts(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return g_strsplit(whole + strspn(whole, "/"), "/", -1);
}

// Empty, or ending in a slash.
static char *way_between(const char *from_folder, const char *to_folder)
{
    g_auto(GStrv) from = path_parts(from_folder);
    g_auto(GStrv) to = path_parts(to_folder);
    guint shared = 0;
    while (from[shared] && g_strcmp0(from[shared], to[shared]) == 0)
        shared++;
    GString *way = g_string_new(NULL);
    for (guint i = shared; from[i]; i++)
        g_string_append(way, "../");
    for (guint i = shared; to[i]; i++)
        g_string_append_printf(way, "%s/", to[i]);
    return g_string_free(way, FALSE);
}

// `way` leads from the page to the figures' files, and is NULL if there are none.
static GPtrArray *read_figures(const json_t *entries, const char *way)
{
    GPtrArray *figures = g_ptr_array_new_with_free_func(figure_free);
    for (gsize i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        Figure figure = {.name = g_strdup(json_get_text(entry, "name", "")),
                         .caption = g_strdup(json_get_text(entry, "caption", "")),
                         .svg = g_strdup(json_get_text(entry, "svg", NULL))};
        figure.path = way ? g_strconcat(way, figure.name, ".svg", NULL) : NULL;
        g_ptr_array_add(figures, g_memdup2(&figure, sizeof figure));
    }
    return figures;
}

GPtrArray *plots_draw(const GPtrArray *sections, const char *folder, const char *page_folder,
                      GError **error)
{
    g_autoptr(json_t) plot_data = sections_plot_data(sections);
    g_autofree char *data = NULL;
    int fd = g_file_open_tmp("aba-plots-XXXXXX.json", &data, error);
    if (fd < 0)
        return NULL;
    close(fd);
    g_autofree char *out =
        json_write_file(data, plot_data, error) ? run_any_python(data, folder, error) : NULL;
    unlink(data);
    if (!out)
        return NULL;
    g_autoptr(json_t) studies = json_loads(out, 0, NULL);
    if (json_array_size(studies) != sections->len) {
        error_run(error, "the plots were not drawn; check that ABA_PYTHON, if set, names a Python");
        return NULL;
    }
    g_autofree char *way = folder ? way_between(page_folder, folder) : NULL;
    GPtrArray *all_figures = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < sections->len; i++)
        g_ptr_array_add(all_figures, read_figures(json_array_get(studies, i), way));
    return all_figures;
}
