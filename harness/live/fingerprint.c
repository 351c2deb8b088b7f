#include "live/fingerprint.h"

#include "live/program.h"

Fingerprints *fingerprints_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

const char *fingerprints_of_file(Fingerprints *known, const char *path)
{
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    if (!g_hash_table_contains(known, path)) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
        g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
        g_hash_table_insert(known, g_strdup(path),
                            bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL);
    }
    return g_hash_table_lookup(known, path);
}

// Other arguments that name files are left out: they may as well be logs that every trial changes.
void fingerprints_add_command(Fingerprints *known, char **command, char **envp, json_t *checksums)
{
    g_auto(GStrv) argv = program_inner_command(command);
    g_autofree char *program = program_find(argv[0], envp, NULL, NULL);
    g_autofree char *name = g_utf8_make_valid(argv[0], -1);
    json_object_set_new(checksums, name, json_from_text(fingerprints_of_file(known, program)));
    if (!program_is_called(argv[0], "^((ba|da|z)?sh|python[0-9.]*|perl|ruby|node|lua[0-9.]*)$"))
        return;
    char **script = argv + 1;
    while (*script && **script == '-')
        script++;
    const char *checksum = fingerprints_of_file(known, *script);
    if (checksum) {
        g_autofree char *script_name = g_utf8_make_valid(*script, -1);
        json_object_set_new(checksums, script_name, json_string(checksum));
    }
}
