// Follows processes and their mappings through the kernel's records, and unwinds their samples.
#include "profile/sampler.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "model/names.h"

// Records wait for the end of the trial, when the CPUs are free and a JVM has written its perf map.
enum { MOST_WAITING_BYTES = 256 << 20, DEEPEST_STACK = 128 };

// The layouts that follow from the attributes in main.c; see perf_event_open(2).
typedef struct {
    guint32 pid, tid;
    guint64 time, abi, registers[SAMPLED_COUNT], stack_bytes;
    guint8 stack[]; // and then how many of those bytes are filled
} SampleRecord;

typedef struct {
    guint32 pid, tid;
    guint64 start, size, offset;
    char path[];
} MappingRecord;

typedef struct {
    guint64 time, period_ns;
    guint pid, cpu;
    Object *object; // of a mapped file; a reference
    struct perf_event_header header;
    guint64 body[];
} Received;

typedef struct {
    guint64 start, size, offset;
    Object *object;
} Mapping;

typedef struct {
    guint64 time_ns;
    double weight;
} WeighedSample;

// A process that the supervisor launched, with its descendants.
typedef struct {
    GPtrArray *objects; // Object: all that they mapped
    GPtrArray *frames;  // Frame: the samples' stacks, each from its innermost to a NULL
    GArray *samples;    // WeighedSample
    GArray *latest_ns;  // guint64, by CPU: the time of their last sample there
    gboolean lost;
} SampledTree;

typedef struct {
    SampledTree *tree;
    GArray *mappings; // Mapping, in the order made
    Object *compiled; // or NULL; its tree holds the reference
} SampledProcess;

static GPtrArray *waiting, *trees;
static GHashTable *processes; // SampledProcess, by pid
static gsize waiting_bytes;

static Names *function_names, *stack_names;
static json_t *functions;
static GPtrArray *hosts;       // by function: the set of the symbols that held it
static GHashTable *objects[2]; // by side: the latest Object of each name
static GHashTable *digests[2]; // by side: guint64, for the name of each of the hosts

static void tree_free(void *data)
{
    SampledTree *tree = data;
    g_ptr_array_unref(tree->objects);
    g_ptr_array_unref(tree->frames);
    g_array_unref(tree->samples);
    g_array_unref(tree->latest_ns);
    g_free(tree);
}

static void process_free(void *process)
{
    g_array_unref(((SampledProcess *)process)->mappings);
    g_free(process);
}

__attribute__((constructor)) static void begin(void)
{
    waiting = g_ptr_array_new_with_free_func(g_free);
    trees = g_ptr_array_new_with_free_func(tree_free);
    processes = g_hash_table_new_full(NULL, NULL, NULL, process_free);
    function_names = names_new();
    stack_names = names_new();
    functions = json_array();
    hosts = g_ptr_array_new();
    for (guint side = 0; side < 2; side++) {
        objects[side] = g_hash_table_new_full(NULL, NULL, NULL, object_unref);
        digests[side] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
}

// Records begin at an exec, so a process whose fork was not seen is the root of a tree.
static SampledProcess *find_process(guint pid)
{
    SampledProcess *process = g_hash_table_lookup(processes, GUINT_TO_POINTER(pid));
    if (process)
        return process;
    SampledTree tree = {g_ptr_array_new_with_free_func(object_unref), g_ptr_array_new(),
                        g_array_new(FALSE, FALSE, sizeof(WeighedSample)),
                        g_array_new(FALSE, TRUE, sizeof(guint64)), FALSE};
    process = g_new0(SampledProcess, 1);
    g_ptr_array_add(trees, process->tree = g_memdup2(&tree, sizeof tree));
    process->mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    g_hash_table_insert(processes, GUINT_TO_POINTER(pid), process);
    return process;
}

static const Place *find_place(const SampledProcess *process, guint64 address)
{
    for (guint i = process->mappings->len; i-- > 0;) {
        const Mapping *mapping = &g_array_index(process->mappings, Mapping, i);
        if (address - mapping->start < mapping->size)
            return object_place(mapping->object, address - mapping->start + mapping->offset);
    }
    return NULL;
}

// 0 where the address is outside the part of the stack that was copied.
static guint64 read_stack(const SampleRecord *sample, guint64 address)
{
    guint64 at = address - sample->registers[SAMPLED_SP], value = 0;
    if (at < sample->stack_bytes && sample->stack_bytes - at >= sizeof value)
        memcpy(&value, sample->stack + at, sizeof value);
    return value;
}

// elfutils can unwind, but works each rule out anew, which would take longer than the trial did.
static void unwind(const SampledProcess *process, const SampleRecord *sample, GPtrArray *frames)
{
    const guint64 ADDRESS_BITS = (1ULL << 48) - 1; // Arm keeps a signature above them
    guint64 pc = sample->registers[SAMPLED_PC], sp = sample->registers[SAMPLED_SP],
            fp = sample->registers[SAMPLED_FP];
    for (guint depth = 0; depth < DEEPEST_STACK; depth++) {
        // A return address is just past the call.
        const Place *place = find_place(process, (pc & ADDRESS_BITS) - (depth > 0));
        for (guint i = place ? place->frames->len : 0; i-- > 0;)
            g_ptr_array_add(frames, &g_array_index(place->frames, Frame, i));
        if (!place || place->outermost || (!place->return_at && depth > 0))
            return;
        guint64 caller_sp = (place->from_fp ? fp : sp) + place->offset;
        if (caller_sp < sp)
            return;
        pc = place->return_at ? read_stack(sample, caller_sp + place->return_at)
                              : sample->registers[SAMPLED_LINK];
        // In an epilogue the frame pointer is back in its register, and its place is off the stack.
        fp = place->fp_at ? read_stack(sample, caller_sp + place->fp_at) ?: fp : fp;
        sp = caller_sp;
    }
}

// Threads that run at the same moment share it, so that the samples add up to time on the clock.
static double weigh(SampledTree *tree, const Received *record)
{
    g_array_set_size(tree->latest_ns, MAX(tree->latest_ns->len, record->cpu + 1));
    guint64 *latest_ns = (guint64 *)tree->latest_ns->data;
    latest_ns[record->cpu] = record->time;
    guint running = 0;
    for (guint cpu = 0; cpu < tree->latest_ns->len; cpu++)
        running += record->time - latest_ns[cpu] < record->period_ns * 5 / 4;
    return 1.0 / running;
}

static void add_sample(const SampledProcess *process, const Received *record)
{
    static Frame kernel = {"[kernel]", "[kernel]", "library", NULL};
    const SampleRecord *sample = (const SampleRecord *)record->body;
    GPtrArray *frames = process->tree->frames;
    guint before = frames->len;
    if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        g_ptr_array_add(frames, &kernel);
    if (sample->abi != PERF_SAMPLE_REGS_ABI_NONE)
        unwind(process, sample, frames);
    if (frames->len == before)
        g_ptr_array_add(frames, &kernel);
    g_ptr_array_add(frames, NULL);
    WeighedSample weighed = {record->time, weigh(process->tree, record)};
    g_array_append_vals(process->tree->samples, &weighed, 1);
}

static void add_mapping(SampledProcess *process, const Received *record)
{
    const MappingRecord *mapped = (const MappingRecord *)record->body;
    if (!record->object && !process->compiled)
        g_ptr_array_add(process->tree->objects,
                        process->compiled = object_for_runtime(record->pid));
    if (record->object)
        g_ptr_array_add(process->tree->objects, record->object);
    Mapping mapping = {mapped->start, mapped->size, record->object ? mapped->offset : mapped->start,
                       record->object ?: process->compiled};
    g_array_append_val(process->mappings, mapping);
}

static void follow(const Received *record)
{
    SampledProcess *process = find_process(record->pid);
    guint32 type = record->header.type, child;
    memcpy(&child, record->body, sizeof child);
    if (type == PERF_RECORD_SAMPLE) {
        add_sample(process, record);
    } else if (type == PERF_RECORD_MMAP) {
        add_mapping(process, record);
    } else if (type == PERF_RECORD_FORK && child != record->pid) {
        SampledProcess copy = {process->tree, g_array_copy(process->mappings), NULL};
        g_hash_table_insert(processes, GUINT_TO_POINTER(child), g_memdup2(&copy, sizeof copy));
    }
    process->tree->lost |= type == PERF_RECORD_LOST;
}

static int by_time(const void *first, const void *second)
{
    guint64 a = (*(Received *const *)first)->time, b = (*(Received *const *)second)->time;
    return (a > b) - (a < b);
}

static void follow_waiting(void)
{
    g_ptr_array_sort(waiting, by_time);
    for (guint i = 0; i < waiting->len; i++)
        follow(waiting->pdata[i]);
    g_ptr_array_set_size(waiting, 0);
    waiting_bytes = 0;
}

void stacks_receive(const struct perf_event_header *record, guint cpu, guint64 period_ns)
{
    // A sample begins with its process and its time, and any other record ends with them.
    gboolean is_sample = record->type == PERF_RECORD_SAMPLE;
    const char *end = (const char *)record + record->size;
    const SampleRecord *sample = is_sample ? (const void *)(record + 1) : end - 16;
    gboolean has_stack = is_sample && sample->abi && sample->stack_bytes;
    guint64 filled = has_stack ? ((const guint64 *)end)[-1] : 0;
    gsize size = has_stack ? sizeof *record + sizeof *sample + filled : record->size;
    Received *kept = g_malloc(sizeof *kept + size);
    *kept = (Received){sample->time, period_ns, sample->pid, cpu, NULL, *record};
    memcpy(kept->body, record + 1, size - sizeof *record);
    if (has_stack)
        ((SampleRecord *)kept->body)->stack_bytes = filled;
    const char *path = ((const MappingRecord *)kept->body)->path;
    if (record->type == PERF_RECORD_MMAP && !g_str_has_prefix(path, "//anon") &&
        !g_str_has_prefix(path, "[anon") && !g_str_has_prefix(path, "/memfd:"))
        kept->object = object_open(path);
    g_ptr_array_add(waiting, kept);
    if ((waiting_bytes += size) > MOST_WAITING_BYTES)
        follow_waiting();
}

// Functions are matched by name alone, since two builds of a program seldom share a path.
static guint number_function(const Frame *frame, guint side)
{
    g_autofree char *name = g_utf8_make_valid(frame->name, -1);
    guint number = names_add(function_names, name);
    if (number == hosts->len) {
        g_ptr_array_add(hosts, g_hash_table_new(NULL, NULL));
        json_array_append_new(functions, json_pack("{ss ss}", "name", name, "kind", frame->kind));
    }
    json_t *function = json_array_get(functions, number);
    const char *object = json_get_text(function, "object", NULL);
    if (!object || (side && !g_str_equal(object, frame->object)))
        json_object_set_new(function, "object", json_from_text(frame->object));
    if (frame->host && g_hash_table_add(hosts->pdata[number], (char *)frame->host))
        for (guint each = 0; each < 2; each++)
            g_hash_table_insert(digests[each], (char *)frame->host, g_new0(guint64, 1));
    return number;
}

static char *count_stacks(const SampledTree *tree, guint side, guint64 from_ns, guint64 until_ns)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, TRUE, sizeof(double));
    g_autoptr(GString) stack = g_string_new(NULL);
    const Frame **frame = (const Frame **)tree->frames->pdata;
    for (guint i = 0; i < tree->samples->len; i++, frame++) {
        g_string_truncate(stack, 0);
        for (; *frame; frame++)
            if (!frame[1] || frame[1]->name != frame[0]->name) // a recursion counts once
                g_string_append_printf(stack, stack->len ? " %u" : "%u",
                                       number_function(*frame, side));
        guint number = names_add(stack_names, stack->str);
        g_array_set_size(counts, MAX(counts->len, number + 1));
        WeighedSample sample = g_array_index(tree->samples, WeighedSample, i);
        if (sample.time_ns >= from_ns && sample.time_ns <= until_ns)
            g_array_index(counts, double, number) += sample.weight;
    }
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < counts->len; i++)
        if (g_array_index(counts, double, i) > 0)
            g_string_append_printf(text, "%s%u:%.6g", text->len ? " " : "", i,
                                   g_array_index(counts, double, i));
    return g_string_free(text, FALSE);
}

// The runtimes wrote these files only because aba asked them for perf maps.
static void remove_maps(void *pid, void *process, void *folder)
{
    if (!((SampledProcess *)process)->compiled)
        return;
    g_autofree char *map = g_strdup_printf("/tmp/perf-%u.map", GPOINTER_TO_UINT(pid));
    g_autofree char *logs =
        g_strdup_printf("%s/isolate-0x*-%u-v8.log", (char *)folder, GPOINTER_TO_UINT(pid));
    unlink(map);
    glob_t found = {0};
    glob(logs, 0, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
}

char *stacks_take(guint root, guint side, guint64 from_ns, guint64 until_ns, const char *folder)
{
    follow_waiting();
    const SampledTree *tree = find_process(root)->tree;
    for (guint i = 0; i < tree->objects->len; i++) {
        Object *object = tree->objects->pdata[i];
        object_load(object);
        g_hash_table_insert(objects[side], (char *)object_name(object), g_rc_box_acquire(object));
    }
    char *text = tree->lost ? NULL : count_stacks(tree, side, from_ns, until_ns);
    g_hash_table_foreach(processes, remove_maps, (char *)folder);
    return text;
}

void stacks_forget(void)
{
    g_hash_table_remove_all(processes);
    g_ptr_array_set_size(trees, 0);
}

static const char *compare_code(GHashTable *own_hosts)
{
    gboolean changed = FALSE, present[2] = {FALSE, FALSE};
    g_autoptr(GList) all = g_hash_table_get_keys(own_hosts);
    for (GList *host = all; host; host = host->next) {
        guint64 before = *(guint64 *)g_hash_table_lookup(digests[0], host->data);
        guint64 after = *(guint64 *)g_hash_table_lookup(digests[1], host->data);
        changed |= before != after;
        present[0] |= before != 0;
        present[1] |= after != 0;
    }
    if (present[0] && present[1])
        return changed ? "changed" : "same";
    return present[0] ? "gone" : present[1] ? "new" : "unknown";
}

json_t *stacks_describe(void)
{
    for (guint side = 0; side < 2; side++) {
        g_autoptr(GList) all = g_hash_table_get_values(objects[side]);
        for (GList *each = all; each; each = each->next)
            object_add_digests(each->data, digests[side],
                               g_hash_table_lookup(objects[!side], object_name(each->data)) ==
                                   each->data);
    }
    for (guint i = 0; i < hosts->len; i++)
        json_object_set_new(json_array_get(functions, i), "code",
                            json_string(compare_code(hosts->pdata[i])));
    return json_pack("{sO so}", "functions", functions, "stacks",
                     json_from_texts(stack_names->list));
}
