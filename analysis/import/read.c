#include "import/read.h"

#include "import/formats.h"

// Judging takes room for every arm in every case, whether it ran there or not.
enum { MOST_ARMS_BY_CASES = 10000000, FEW_ARMS_BY_CASES = 10000 };

// The case of each arm, or NULL when some arm is in several.
static guint *find_homes(const Study *study)
{
    g_autofree guint *homes = g_new0(guint, study->design->arms->len);
    g_autofree guint8 *seen = g_new0(guint8, study->design->arms->len);
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        if (seen[trial->arm] && homes[trial->arm] != trial->case_index)
            return NULL;
        seen[trial->arm] = TRUE;
        homes[trial->arm] = trial->case_index;
    }
    return g_steal_pointer(&homes);
}

// Under `compare`, the arms that share a level of the other factor have a baseline of their own.
static void group_by_case(Design *design, const guint *homes)
{
    g_ptr_array_set_size(design->factors, 0);
    Factor *arms = design_add_factor(design, "arm"), *cases = design_add_factor(design, "case");
    g_ptr_array_add(arms->levels, g_strdup("first"));
    g_autofree guint *levels = g_new0(guint, design->cases->len); // from 1, once the case is met
    for (guint i = 0; i < design->arms->len; i++) {
        Arm *arm = design_arm(design, i);
        arm->levels = g_renew(guint, arm->levels, 2);
        arm->levels[0] = levels[homes[i]] ? arms->levels->len : 0;
        if (levels[homes[i]]) {
            g_ptr_array_add(arms->levels, g_strdup(arm->name));
        } else {
            g_ptr_array_add(cases->levels, g_strdup(design_case(design, homes[i])->name));
            levels[homes[i]] = cases->levels->len;
        }
        arm->levels[1] = levels[homes[i]] - 1;
    }
    design->compare = 0;
}

// In data such as "sort: quick, merge; hash: fnv, murmur", no arm comes in two cases, so each case
// gets its own baseline. Other data stays as it is, unless it has too many arms and cases.
static gboolean own_arms_group(Study *study, GError **error)
{
    Design *design = study->design;
    guint64 arms = design->arms->len, cases = design->cases->len;
    g_autofree guint *homes = cases > 1 && arms > cases ? find_homes(study) : NULL;
    if (!homes)
        return arms * cases <= MOST_ARMS_BY_CASES ||
               error_input(error, "%s: arms times cases go past the limit of %d; judge it in parts",
                           study->source, MOST_ARMS_BY_CASES);
    group_by_case(design, homes);
    study_note(study, "Each case has arms of its own, which are compared with the first of them.");
    if (arms * cases <= FEW_ARMS_BY_CASES)
        return TRUE;
    // The arms' names tell the cases apart.
    for (guint i = 0; i < study->trials->len; i++)
        study_trial(study, i)->case_index = 0;
    g_ptr_array_set_size(design->cases, 0);
    design_add_case(design, SAMPLES_DEFAULT);
    return TRUE;
}

// A run goes to `studies`, and anything else waits in `files` to be merged.
static gboolean read_path(const char *path, const ReadOptions *options, GPtrArray *studies,
                          GPtrArray *files, GError **error)
{
    g_autofree char *folder = folder_find(path);
    if (folder) {
        g_ptr_array_add(studies, folder_read(folder, error));
        return studies->pdata[studies->len - 1] != NULL;
    }
    g_autofree char *file =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? folder_file(path, FOLDER_TRIALS) : g_strdup(path);
    g_autoptr(Samples) samples = formats_read(file, options, error);
    if (!samples || (samples->own_format && !own_arms_group(samples->study, error)))
        return FALSE;
    if (samples->own_format)
        g_ptr_array_add(studies, samples_finish(samples));
    else
        g_ptr_array_add(files, g_steal_pointer(&samples));
    return TRUE;
}

// How each table among several files was read, or NULL.
static char *join_readings(const GPtrArray *files)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < files->len; i++) {
        const Study *study = ((Samples *)files->pdata[i])->study;
        if (study->reading)
            g_string_append_printf(all, "%s%s: %s", all->len ? "; " : "", study->source,
                                   study->reading);
    }
    return all->len ? g_strdup(all->str) : NULL;
}

GPtrArray *read_studies(char **paths, const ReadOptions *options, GError **error)
{
    ReadOptions own = options ? *options : (ReadOptions){0};
    own.among_files = paths[0] && paths[1];
    options = &own;
    g_autoptr(GPtrArray) studies = g_ptr_array_new_with_free_func((GDestroyNotify)study_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)samples_free);
    for (; *paths; paths++)
        if (!read_path(*paths, options, studies, files, error))
            return NULL;
    if (files->len) {
        g_autofree char *readings = files->len > 1 ? join_readings(files) : NULL;
        g_autoptr(Samples) whole =
            files->len > 1 ? merge_files(files, error) : g_ptr_array_steal_index(files, 0);
        if (!whole || !own_arms_group(whole->study, error))
            return NULL;
        if (readings)
            whole->study->reading = g_steal_pointer(&readings);
        g_ptr_array_add(studies, samples_finish(whole));
    }
    gboolean has_table = FALSE;
    for (guint i = 0; i < studies->len; i++) {
        Study *study = studies->pdata[i];
        if (!options_apply(study, options, error) ||
            !options_check_directions(study, options, error))
            return NULL;
        if (!study->reading)
            continue;
        // The arms, cases and metrics go before the table's account of its rows and columns.
        g_autofree char *design = table_describe(study->design), *account = study->reading;
        study->reading = g_strdup_printf("Read as %s; %s.", design, account);
        g_ptr_array_insert(study->notes, 0, g_strdup(study->reading));
        has_table = TRUE;
    }
    if (!has_table && (options->arm_columns || options->case_columns || options->ignored_columns ||
                       options->trial_column || options->status_column)) {
        error_input(error, "the flags that end in -column are for tables, and no table was given");
        return NULL;
    }
    return g_steal_pointer(&studies);
}
