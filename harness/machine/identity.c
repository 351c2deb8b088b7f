// Which machine this is.
#include "machine/private.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"

#define DEVICE_TREE "firmware/devicetree/base/"

// `compatible` runs from the board to the chip: "radxa,rock-5b" "rockchip,rk3588".
char *machine_soc(const char *sysfs)
{
    g_autofree char *root = sysfs_root(sysfs, NULL);
    g_autofree char *compatible = root ? sysfs_text(root, DEVICE_TREE "compatible") : NULL;
    if (!compatible)
        return NULL;
    const char *last = strrchr(g_strdelimit(compatible, ",\n", ' '), ' ');
    char *soc = g_strdup(last ? last + 1 : compatible);
    // The RK3588S and the RK3588J are the same die in other packages.
    if (g_regex_match_simple("^rk\\d{4}\\D", soc, G_REGEX_RAW, 0))
        soc[strlen("rk3588")] = '\0';
    return soc;
}

// Boards flashed from one image share a machine-id, but not a serial number. Neither is meant to be
// published, and run folders are.
static char *read_id(const Machine *machine, const char *hostname)
{
    g_autofree char *serial = sysfs_text(machine->root, DEVICE_TREE "serial-number");
    g_autofree char *installation = sysfs_text("/etc", "machine-id");
    g_autofree char *both =
        g_strdup_printf("aba %s %s", serial ? serial : "", installation ? installation : hostname);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    return g_strndup(digest, 12);
}

// Arm kernels give a part number in place of a name.
static const char *name_part(const char *part)
{
    static const char *const names[][2] = {
        {"0xd03", "Cortex-A53"}, {"0xd05", "Cortex-A55"},  {"0xd08", "Cortex-A72"},
        {"0xd0b", "Cortex-A76"}, {"0xd0c", "Neoverse-N1"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(part, names[i][0]))
            return names[i][1];
    return part;
}

char *machine_cpuinfo(void)
{
    return file_read("/proc/cpuinfo", 16 << 20, NULL, NULL);
}

static char *read_cpu(void)
{
    g_autofree char *info = machine_cpuinfo();
    g_autoptr(GRegex) field = g_regex_new("^(?:model name|CPU part)\\s*: (.+)$",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (g_regex_match(field, info ? info : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1);
        const char *name = name_part(g_strstrip(value));
        if (!strstr(names->str, name))
            g_string_append_printf(names, "%s%s", names->len ? " + " : "", name);
    }
    return names->len ? g_strdup(names->str) : NULL;
}

// Appends the start of the GNU build ID in a file of ELF notes, if it has one.
static void append_build_id(GString *text, const Machine *machine, const char *file)
{
    enum { SHOWN_BYTES = 6 };
    static const char head[] = "\3\0\0\0GNU"; // the note's type and owner
    g_autofree char *path = g_build_filename(machine->root, file, NULL), *notes = NULL;
    gsize size = 0;
    g_file_get_contents(path, &notes, &size, NULL);
    const guchar *id =
        size > SHOWN_BYTES ? memmem(notes, size - SHOWN_BYTES, head, sizeof head) : NULL;
    for (guint i = 0; id && i < SHOWN_BYTES; i++)
        g_string_append_printf(text, "%s%02x", i ? "" : " build ", id[sizeof head + i]);
}

// Patched drivers switch their fixes with these parameters, and keep counters among them.
static json_t *describe_npu_driver(const Machine *machine)
{
    g_autoptr(GPtrArray) paths = sysfs_list(machine->root, "module/rknpu/parameters", NULL);
    g_autoptr(GString) text = g_string_new("rknpu");
    append_build_id(text, machine, "module/rknpu/notes/.note.gnu.build-id");
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i], *name = strrchr(path, '/') + 1;
        g_autofree char *value = sysfs_text(path, NULL);
        struct stat status;
        if (value && stat(path, &status) == 0 && (status.st_mode & S_IWUSR) &&
            !g_regex_match_simple("^(cnt|hw)_", name, G_REGEX_RAW, 0))
            g_string_append_printf(text, " %s=%s", name, value);
    }
    return paths->len ? json_from_text(text->str) : NULL;
}

json_t *machine_describe(const Machine *machine)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *id = read_id(machine, system.nodename);
    g_autofree char *cpu = read_cpu();
    g_autofree char *soc = machine_soc(machine->root);
    g_autoptr(GString) build = g_string_new(system.version);
    append_build_id(build, machine, "kernel/notes");
    return json_pack("{so so so si so so so so* so}", "hostname", json_from_text(system.nodename),
                     "id", json_from_text(id), "cpu", json_from_text(cpu), "cpus",
                     (int)sysconf(_SC_NPROCESSORS_ONLN), "soc", json_from_text(soc), "kernel",
                     json_from_text(system.release), "kernel_build", json_from_text(build->str),
                     "npu_driver", describe_npu_driver(machine), "architecture",
                     json_from_text(system.machine));
}
