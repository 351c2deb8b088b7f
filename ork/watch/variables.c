/* Which of the ORK_* variables a runtime asks for, and whether it reads their values. */
#include "watch/watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* `getenv(name) != NULL` and `atoi(getenv(name))` make the same call. To tell them apart, a value
 * that says "off" is handed out in a page of its own, which is mapped only once it is read. */
static _Atomic(char *) pages[VARIABLES_MAX];
static _Atomic pid_t pages_owner; /* a forked child starts with none of them mapped */

bool variables_says_off(const char *value)
{
    static const char *const words[] = {"", "0", "off", "no", "false", NULL};
    for (const char *const *word = words; *word; word++)
        if (strcasecmp(value, *word) == 0)
            return true;
    return false;
}

void variables_list(WatchedVariables *variables)
{
    for (char **entry = environ; entry && *entry && variables->count < VARIABLES_MAX; entry++) {
        WatchedVariable *variable = &variables->items[variables->count];
        size_t length = strcspn(*entry, "=");
        /* These two are precautions, which some calls have no need to read. */
        bool is_precaution = strncmp(*entry, "ORK_NPU_LOCK_WAIT=", length + 1) == 0 ||
                             strncmp(*entry, "ORK_MM_TIMEOUT=", length + 1) == 0;
        if (strncmp(*entry, "ORK_", 4) != 0 || length >= sizeof variable->name ||
            !(*entry)[length] || is_precaution)
            continue;
        memcpy(variable->name, *entry, length);
        snprintf(variable->value, sizeof variable->value, "%s", *entry + length + 1);
        variables->count++;
    }
}

static int find(const WatchedVariables *variables, const char *name)
{
    int index = variables->count - 1;
    while (index >= 0 && strcmp(variables->items[index].name, name) != 0)
        index--;
    return index;
}

static char *make_page(const char *value)
{
    size_t size = strlen(value) + 1;
    int fd = memfd_create("aba-ork-knob", MFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *page = write(fd, value, size) == (ssize_t)size
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0)
                     : MAP_FAILED;
    close(fd);
    return page == MAP_FAILED ? NULL : page;
}

char *variables_note(WatchedVariables *variables, const char *name, char *value)
{
    int index = find(variables, name);
    if (index < 0)
        return value;
    WatchedVariable *variable = &variables->items[index];
    if (!variable->asked)
        variable->asked = true;
    if (!variables_says_off(value) || strcmp(value, variable->value) != 0)
        return value;
    if (!pages[index]) {
        pages_owner = getpid();
        atomic_compare_exchange_strong(&pages[index], &(char *){NULL}, make_page(value));
    }
    return pages[index] ? pages[index] : value;
}

/* Linux, admin-guide/mm/pagemap: 8 bytes for each page, whose top bits say present or swapped. */
static bool is_mapped(int pagemap, const void *address)
{
    uint64_t entry = 0;
    off_t offset = (off_t)((uintptr_t)address / getpagesize() * sizeof entry);
    return pread(pagemap, &entry, sizeof entry, offset) == sizeof entry && entry >> 62;
}

void variables_settle(WatchedVariables *variables)
{
    int fd = pages_owner == getpid() ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    /* An emulator or a sandbox may call every page unmapped, even the stack's. */
    bool can_tell = is_mapped(fd, &fd);
    for (int index = 0; can_tell && index < variables->count; index++) {
        if (!pages[index])
            continue;
        if (is_mapped(fd, pages[index]))
            variables->items[index].value_read = true;
        else
            variables->items[index].value_ignored = true;
    }
    close(fd);
}

bool variables_was_asked(const WatchedVariables *variables, const char *name)
{
    int index = find(variables, name);
    return index >= 0 && variables->items[index].asked;
}

const WatchedVariable *variables_find_misread(const WatchedVariables *variables)
{
    for (int index = 0; index < variables->count; index++)
        if (variables->items[index].value_ignored && !variables->items[index].value_read)
            return &variables->items[index];
    return NULL;
}

/* Anything that could split the token, or the list in it, becomes an underscore. */
static void print_word(const char *text, FILE *out)
{
    for (; *text; text++) {
        bool is_letter = (*text | 0x20) >= 'a' && (*text | 0x20) <= 'z';
        fputc(is_letter || strchr("0123456789:./-", *text) ? *text : '_', out);
    }
}

/* Returns how many there are. */
static int print_list(const WatchedVariables *variables, bool asked, const char *token, FILE *out)
{
    int count = 0;
    for (int index = 0; index < variables->count; index++) {
        const WatchedVariable *variable = &variables->items[index];
        if (variable->asked != asked)
            continue;
        fputs(count++ ? "+" : token, out);
        print_word(variable->name, out);
        fputc(':', out);
        print_word(variable->value, out);
    }
    fputs(count ? "\n" : "", out);
    return count;
}

void variables_print(const WatchedVariables *variables, FILE *out)
{
    print_list(variables, true, "knobs_read=", out);
    fprintf(out, "inert_knobs=%d\n", print_list(variables, false, "inert_env=", out));
}
