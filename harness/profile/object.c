// Names, inlined functions and unwinding rules for the addresses in a file or a perf map.
#include "profile/sampler.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

typedef struct {
    guint64 start, size;
    const char *raw;  // borrowed from the file or the map
    const char *name; // interned on first use
    guint rank;       // of several at one address, the highest gives the name
} CodeSymbol;

struct Object {
    const char *path, *name; // interned
    int fd;                  // -1 once it is loaded
    struct stat status;
    gboolean compiled; // it is a runtime's perf map
    char *map;
    Dwfl *session;
    Dwfl_Module *module; // or NULL
    GArray *symbols;     // CodeSymbol, by address
    GHashTable *places;  // Place, by offset
};

static const char LIBRARY_FILES[] =
    "^(lib(c|m|pthread|gcc_s|stdc\\+\\+|c\\+\\+|(je|tc|mi)malloc\\w*)|ld)[.-]|^\\[vdso";
// For programs that are linked statically, or bring their own.
static const char LIBRARY_FUNCTIONS[] =
    "^(_*(libc_|int_|rust_|rdl_)?([mc]?alloc|realloc|dealloc|c?free)|mem(cpy|move|set)|__rustc::.*|"
    "operator (new|delete).*|runtime\\..*|\\[stubs\\])$";
// A symbol's version, the ending of a compiler's clone, and what glibc adds for each kind of CPU.
static const char NAME_EXTRAS[] =
    "(@|\\.(cold|part|isra|constprop|lto_priv|llvm|__uniq|abi0)\\b).*|"
    "^__(?=(mem|str)\\w+_(avx|evex|s+e\\d|a?simd|sve))(\\w+?)_\\w+";

// Equal texts give one pointer, which lasts as long as the sampler.
static const char *intern(const char *text)
{
    static GStringChunk *texts;
    texts = texts ?: g_string_chunk_new(1 << 16);
    return g_string_chunk_insert_const(texts, text);
}

static void place_free(void *place)
{
    g_array_unref(((Place *)place)->frames);
    g_free(place);
}

static Object *object_new(const char *path, int fd)
{
    Object *object = g_rc_box_new0(Object);
    *object = (Object){intern(path), intern(basename(path)), fd,
                       .symbols = g_array_new(FALSE, FALSE, sizeof(CodeSymbol)),
                       .places = g_hash_table_new_full(NULL, NULL, NULL, place_free)};
    fstat(fd, &object->status);
    return object;
}

static void object_clear(void *data)
{
    Object *object = data;
    close(object->fd);
    dwfl_end(object->session);
    g_free(object->map);
    g_array_unref(object->symbols);
    g_hash_table_unref(object->places);
}

void object_unref(void *object)
{
    g_rc_box_release_full(object, object_clear);
}

Object *object_open(const char *path)
{
    static GHashTable *latest;
    latest = latest ?: g_hash_table_new_full(NULL, NULL, NULL, object_unref);
    Object *object = g_hash_table_lookup(latest, intern(path));
    struct stat now;
    gboolean is_file = *path == '/' && stat(path, &now) == 0 && S_ISREG(now.st_mode);
    if (!object ||
        (is_file && (now.st_ino != object->status.st_ino ||
                     memcmp(&now.st_ctim, &object->status.st_ctim, sizeof now.st_ctim) != 0))) {
        object = object_new(path, is_file ? open(path, O_RDONLY) : -1);
        g_hash_table_insert(latest, (char *)object->path, object);
    }
    return g_rc_box_acquire(object);
}

Object *object_for_runtime(guint pid)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", pid);
    Object *object = object_new(path, -1);
    object->compiled = TRUE;
    object->name = intern("[compiled at run time]");
    return object;
}

const char *object_name(const Object *object)
{
    return object->name;
}

// Each line is "START SIZE NAME". Code that came later replaces what was at its address.
static void read_perf_map(Object *object)
{
    object->map = g_file_test(object->path, G_FILE_TEST_IS_REGULAR)
                      ? file_read(object->path, MOST_INPUT_BYTES, &(gsize){0}, NULL)
                      : NULL;
    for (char *rest = object->map, *line; (line = strsep(&rest, "\n"));) {
        CodeSymbol symbol = {.start = g_ascii_strtoull(line, &line, 16),
                             .rank = object->symbols->len};
        symbol.size = g_ascii_strtoull(line, &line, 16);
        symbol.raw = g_strchug(line);
        g_array_append_val(object->symbols, symbol);
    }
}

static void read_symbols(Object *object)
{
    for (int i = 0, count = dwfl_module_getsymtab(object->module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *raw =
            dwfl_module_getsym_info(object->module, i, &entry, &start, NULL, NULL, NULL);
        if (!raw || !entry.st_size || entry.st_shndx == SHN_UNDEF)
            continue;
        // The shortest of a function's aliases is the one that people know.
        CodeSymbol symbol = {start, entry.st_size, raw, .rank = G_MAXUINT - strlen(raw)};
        // A stripped libc has no symbol for the version of memcpy that it chose for this CPU. The
        // sampler has the same libc, and so can ask.
        Dl_info own;
        void *chosen =
            GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC ? dlsym(RTLD_DEFAULT, raw) : NULL;
        struct stat status;
        if (chosen && dladdr(chosen, &own) && stat(own.dli_fname, &status) == 0 &&
            status.st_ino == object->status.st_ino) {
            symbol.start = (char *)chosen - (char *)own.dli_fbase;
            symbol.size = 4096;
        } else if (GELF_ST_TYPE(entry.st_info) != STT_FUNC) {
            continue;
        }
        g_array_append_val(object->symbols, symbol);
    }
}

static void read_elf(Object *object)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    // It is copied, since the next trial's build may write over it.
    int copy = memfd_create("object", 0);
    while (sendfile(copy, object->fd, NULL, G_MAXINT32 / 2) > 0)
        continue;
    close(object->fd);
    object->fd = -1;
    object->session = dwfl_begin(&callbacks);
    object->module = dwfl_report_elf(object->session, object->name, object->path, copy, 0, true);
    dwfl_report_end(object->session, NULL, NULL);
    if (object->module)
        read_symbols(object);
    else
        close(copy);
}

static int by_address(const void *first, const void *second)
{
    const CodeSymbol *a = first, *b = second;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->rank > b->rank) - (a->rank < b->rank);
}

void object_load(Object *object)
{
    if (object->fd < 0 && (!object->compiled || object->map))
        return;
    (object->compiled ? read_perf_map : read_elf)(object);
    g_array_sort(object->symbols, by_address);
}

static CodeSymbol *symbol_at(const Object *object, guint64 address)
{
    CodeSymbol *symbols = (CodeSymbol *)object->symbols->data;
    guint low = 0;
    for (guint high = object->symbols->len; low < high;)
        if (symbols[(low + high) / 2].start <= address)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low && address - symbols[low - 1].start < symbols[low - 1].size ? &symbols[low - 1]
                                                                           : NULL;
}

// Parameters and other extras are left out, so that a function keeps its name from build to build.
static const char *plain_name(const char *raw)
{
    static GRegex *extras;
    extras = extras ?: g_regex_new(NAME_EXTRAS, G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace(extras, raw, -1, 0, "\\5", 0, NULL);
    g_autofree char *demangled = cplus_demangle(bare, DMGL_AUTO);
    return intern(demangled ?: bare);
}

static const char *symbol_name(CodeSymbol *symbol)
{
    return symbol->name ?: (symbol->name = plain_name(symbol->raw));
}

// Python writes "py::NAME:FILE", and Node "JS:*NAME FILE:LINE:COLUMN" with a mark for the tier.
static Frame compiled_frame(const Object *object, const char *raw)
{
    static GRegex *form;
    form = form
               ?: g_regex_new("^(?|py::(.*?):(.*)|\\w+:[~^+*]'?(.*?) (\\S+):\\d+:\\d+)$",
                              G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, raw, 0, &match))
        return (Frame){intern(raw), object->name, "compiled", NULL};
    g_autofree char *name = g_match_info_fetch(match, 1), *file = g_match_info_fetch(match, 2);
    return (Frame){intern(*name ? name : "(anonymous)"), intern(basename(file)), "compiled", NULL};
}

static void add_frame(Place *place, const Object *object, const char *name, const char *host)
{
    static GRegex *files, *functions;
    files = files ?: g_regex_new(LIBRARY_FILES, G_REGEX_RAW, 0, NULL);
    functions = functions ?: g_regex_new(LIBRARY_FUNCTIONS, G_REGEX_RAW, 0, NULL);
    gboolean library =
        g_regex_match(files, object->name, 0, NULL) || g_regex_match(functions, name, 0, NULL);
    Frame frame = {intern(name), object->name, library ? "library" : "native", host};
    g_array_append_val(place->frames, frame);
}

// Searches the entries under `scope`. What was inlined from the system's headers, such as
// std::vector's methods, stays part of its caller.
static gboolean add_inlined(Place *place, const Object *object, Dwarf_Die *scope, guint64 address)
{
    Dwarf_Die die;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_namespace && add_inlined(place, object, &die, address))
            return TRUE;
        if (dwarf_haspc(&die, address) <= 0)
            continue;
        Dwarf_Attribute linkage;
        const char *name =
            dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &linkage))
                ?: dwarf_diename(&die);
        const char *file =
            dwarf_tag(&die) == DW_TAG_inlined_subroutine ? dwarf_decl_file(&die) : NULL;
        if (name && file && !strstr(file, "/include/c++/") && !g_str_has_prefix(file, "/rustc/") &&
            !g_str_has_prefix(file, "/usr/include/") && !g_str_has_prefix(file, "/usr/lib/"))
            add_frame(place, object, plain_name(name), g_array_index(place->frames, Frame, 0).host);
        add_inlined(place, object, &die, address);
        return TRUE;
    }
    return FALSE;
}

// Where the register was saved, from the caller's stack pointer; or 0.
static gint64 saved_at(Dwarf_Frame *frame, int number, gboolean *undefined)
{
    Dwarf_Op room[3], *operations = NULL;
    size_t count = 0;
    *undefined =
        dwarf_frame_register(frame, number, room, &operations, &count) == 0 && !count && operations;
    return count == 2 && operations[1].atom == DW_OP_plus_uconst ? (gint64)operations[1].number : 0;
}

static void read_unwinding(Place *place, const Object *object, guint64 address)
{
    Dwarf_Addr bias;
    Dwarf_CFI *table = dwfl_module_eh_cfi(object->module, &bias);
    g_autofree Dwarf_Frame *frame = NULL;
    Dwarf_Op *base;
    size_t count;
    if (!table || dwarf_cfi_addrframe(table, address - bias, &frame) != 0 ||
        dwarf_frame_cfa(frame, &base, &count) != 0 || count != 1 || base->atom != DW_OP_bregx)
        return;
    place->from_fp = base->number == DWARF_FP;
    place->offset = (gint64)base->number2;
    place->fp_at = saved_at(frame, DWARF_FP, &(gboolean){0});
    place->return_at = saved_at(frame, DWARF_RETURN, &place->outermost);
}

static Elf *elf_of(const Object *object)
{
    return object->module ? dwfl_module_getelf(object->module, &(GElf_Addr){0}) : NULL;
}

// Finds the loaded segment that holds an offset into the file, or else an address.
static gboolean find_segment(const Object *object, guint64 at, gboolean in_file, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(elf_of(object), i, segment); i++)
        if (segment->p_type == PT_LOAD &&
            at - (in_file ? segment->p_offset : segment->p_vaddr) < segment->p_filesz)
            return TRUE;
    return FALSE;
}

static gboolean is_stub(const Object *object, Dwarf_Addr address)
{
    Elf_Scn *section = dwfl_module_address_section(object->module, &address, &(Dwarf_Addr){0});
    GElf_Shdr header;
    size_t names;
    return gelf_getshdr(section, &header) && elf_getshdrstrndx(elf_of(object), &names) == 0 &&
           g_str_has_prefix(elf_strptr(elf_of(object), names, header.sh_name) ?: "", ".plt");
}

// Two builds of a program may have different file names, which must not split its time.
static char *name_unknown_code(const Object *object)
{
    if (strstr(object->name, ".so"))
        return g_strdup_printf("[%s]", object->name);
    return g_strdup(*object->name == '[' ? object->name : "[no symbols]");
}

static void describe_native(Place *place, Object *object, guint64 offset)
{
    GElf_Phdr segment;
    gboolean loaded = find_segment(object, offset, TRUE, &segment);
    guint64 address = loaded ? offset - segment.p_offset + segment.p_vaddr : 0;
    CodeSymbol *symbol = loaded ? symbol_at(object, address) : NULL;
    if (loaded && !symbol && is_stub(object, address)) {
        // A stub only jumps, so the return address is where the call left it.
        *place = (Place){place->frames, .offset = CALL_BYTES, .return_at = -CALL_BYTES};
        add_frame(place, object, "[stubs]", NULL);
        return;
    }
    if (loaded)
        read_unwinding(place, object, address);
    if (!symbol) {
        g_autofree char *unknown = name_unknown_code(object);
        add_frame(place, object, unknown, NULL);
        return;
    }
    add_frame(place, object, symbol_name(symbol), symbol_name(symbol));
    if (g_str_equal(g_array_index(place->frames, Frame, 0).kind, "library"))
        return;
    Dwarf_Addr bias;
    // Clang writes no index of the units' addresses.
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(object->module, unit, &bias));)
        if (dwarf_haspc(unit, address - bias) > 0 &&
            add_inlined(place, object, unit, address - bias))
            break;
}

const Place *object_place(Object *object, guint64 offset)
{
    Place *place = g_hash_table_lookup(object->places, GSIZE_TO_POINTER(offset));
    if (place)
        return place;
    object_load(object);
    // Without a rule, the chain of frame pointers is the best guess.
    place = g_new(Place, 1);
    *place = (Place){g_array_new(FALSE, FALSE, sizeof(Frame)), TRUE, FALSE, 16, -8, -16};
    g_hash_table_insert(object->places, GSIZE_TO_POINTER(offset), place);
    if (!object->compiled) {
        describe_native(place, object, offset);
        return place;
    }
    const CodeSymbol *symbol = symbol_at(object, offset);
    Frame frame = compiled_frame(object, symbol ? symbol->raw : object->name);
    g_array_append_val(place->frames, frame);
    // Python's stubs take 16 bytes of the stack, and on x86-64 leave the frame pointer alone.
    if (symbol && g_str_has_prefix(symbol->raw, "py::") && CALL_BYTES > 0)
        *place = (Place){place->frames, .offset = 16, .return_at = -8};
    return place;
}

static const char *name_at(Object *object, guint64 address)
{
    CodeSymbol *symbol = symbol_at(object, address);
    return symbol ? symbol_name(symbol) : "";
}

void object_add_digests(Object *object, GHashTable *sums, gboolean shared)
{
    GElf_Ehdr header;
    size_t length;
    if (!gelf_getehdr(elf_of(object), &header))
        return;
    const guint8 *file = (guint8 *)elf_rawfile(elf_of(object), &length);
    MachineCode code = {header.e_machine, .name_at = name_at, .object = object};
    if (header.e_type == ET_EXEC)
        dwfl_module_info(object->module, NULL, &code.fixed_start, &code.fixed_end, NULL, NULL, NULL,
                         NULL);
    for (guint i = 0; i < object->symbols->len; i++) {
        CodeSymbol *symbol = &g_array_index(object->symbols, CodeSymbol, i);
        GElf_Phdr segment;
        guint64 *sum = g_hash_table_lookup(sums, shared ? symbol->name : symbol_name(symbol));
        if (!sum || !find_segment(object, symbol->start, FALSE, &segment))
            continue;
        guint64 offset = MIN(symbol->start - segment.p_vaddr + segment.p_offset, length);
        code.bytes = file + offset;
        code.start = symbol->start;
        code.size = MIN(symbol->size, length - offset);
        *sum += shared ? 1 : machine_code_digest(&code);
    }
}
