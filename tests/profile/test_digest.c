// Which differences in machine code count as a change, on both architectures.
#include <elf.h>

#include "profile/sampler.h"

static const char *name_at(G_GNUC_UNUSED Object *object, guint64 address)
{
    return address == 0x9000 ? "malloc" : "free";
}

static guint64 digest(guint machine, guint64 start, const void *bytes, gsize size)
{
    return machine_code_digest(
        &(MachineCode){machine, bytes, start, size, 0x400000, 0x500000, name_at, NULL});
}

#define ARM(start, ...)                                                                            \
    digest(EM_AARCH64, start, (guint32[]){__VA_ARGS__}, sizeof((guint32[]){__VA_ARGS__}))
#define X86(start, bytes) digest(EM_X86_64, start, bytes, sizeof(bytes) - 1)

static void test_aarch64(void)
{
    // adrp x1, PAGE; add x1, x1, #0x10; ldr x0, [x2, #8]; bl malloc; ret
    guint64 first = ARM(0x1000, 0xB0000001, 0x91004021, 0xF9400440, 0x94001FFD, 0xD65F03C0);
    // After malloc this time, with its data on another page, and with a NOP.
    g_assert_cmpuint(
        first, ==,
        ARM(0xA000, 0xD0000021, 0x91120021, 0xF9400440, 0x97FFFBFD, 0xD503201F, 0xD65F03C0));
    // ldr x0, [x2, #16]
    g_assert_cmpuint(first, !=,
                     ARM(0x1000, 0xB0000001, 0x91004021, 0xF9400840, 0x94001FFD, 0xD65F03C0));
    // bl free
    g_assert_cmpuint(first, !=,
                     ARM(0x1000, 0xB0000001, 0x91004021, 0xF9400440, 0x94002FFD, 0xD65F03C0));
}

static void test_x86(void)
{
    // lea rdi, [rip + 0x10]; mov esi, 0x401000; add eax, 0x20; call malloc
    guint64 first =
        X86(0x1000, "\x48\x8d\x3d\x10\0\0\0\xbe\0\x10\x40\0\x83\xc0\x20\xe8\xec\x7f\0\0");
    g_assert_cmpuint(
        first, ==,
        X86(0x2000, "\x48\x8d\x3d\0\xff\xff\xff\xbe\0\x20\x40\0\x83\xc0\x20\xe8\xec\x6f\0\0\x90"));
    // add eax, 0x21
    g_assert_cmpuint(
        first, !=,
        X86(0x1000, "\x48\x8d\x3d\x10\0\0\0\xbe\0\x10\x40\0\x83\xc0\x21\xe8\xec\x7f\0\0"));
    // call free
    g_assert_cmpuint(
        first, !=,
        X86(0x1000, "\x48\x8d\x3d\x10\0\0\0\xbe\0\x10\x40\0\x83\xc0\x20\xe8\xec\x8f\0\0"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/digest/aarch64", test_aarch64);
    g_test_add_func("/digest/x86", test_x86);
    return g_test_run();
}
