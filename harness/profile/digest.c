// A function's machine code, with all that depends on addresses left out.
#include "profile/sampler.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <string.h>

// FNV-1a.
static void mix(guint64 *digest, const void *bytes, gsize count)
{
    for (gsize i = 0; i < count; i++)
        *digest = (*digest ^ ((const guint8 *)bytes)[i]) * 0x100000001b3;
}

// A branch to another function is known by that function's name.
static void mix_target(guint64 *digest, const MachineCode *code, guint64 target)
{
    const char *name = target - code->start < code->size ? "" : code->name_at(code->object, target);
    mix(digest, name, strlen(name));
}

// The operands are read as text, which is the same in every version of Capstone.
static void mix_x86_operands(guint64 *digest, const MachineCode *code, const cs_insn *instruction)
{
    const char *at = instruction->op_str, *name = instruction->mnemonic;
    if (g_ascii_isdigit(*at) && (*name == 'j' || strstr(name, "call") || strstr(name, "jmp"))) {
        mix_target(digest, code, g_ascii_strtoull(at, NULL, 0));
        return;
    }
    while (*at) {
        char *end = (char *)at + 1;
        guint64 number = g_str_has_prefix(at, "0x") ? g_ascii_strtoull(at, &end, 16) : 0;
        if (g_str_has_prefix(at, "rip"))
            end = strchrnul(at, ']');
        else if (number < code->fixed_start || number >= code->fixed_end)
            mix(digest, at, end - at);
        at = end;
    }
}

static void mix_x86(guint64 *digest, const MachineCode *code)
{
    csh decoder;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return;
    cs_option(decoder, CS_OPT_SKIPDATA, CS_OPT_ON);
    cs_insn *instruction = cs_malloc(decoder);
    const uint8_t *bytes = code->bytes;
    uint64_t address = code->start;
    for (size_t left = code->size; cs_disasm_iter(decoder, &bytes, &left, &address, instruction);) {
        // Padding depends on where the function lies.
        if (instruction->id == X86_INS_NOP)
            continue;
        mix(digest, instruction->mnemonic, strlen(instruction->mnemonic));
        mix_x86_operands(digest, code, instruction);
    }
    cs_free(instruction, 1);
    cs_close(&decoder);
}

// An address is made in two steps: ADRP gives a register the page, and an ADD, load or store adds
// the rest. The second may come anywhere, so it is known only by its register.
static void mix_aarch64(guint64 *digest, const MachineCode *code)
{
    g_autofree guint32 *words = g_memdup2(code->bytes, code->size);
    guint32 page_registers = 0;
    for (gsize i = 0; i < code->size / 4; i++)
        if ((words[i] & 0x1F000000) == 0x10000000) { // ADRP, or the ADR that a linker made of it
            page_registers |= 1U << (words[i] & 31);
            words[i] &= 0x1F00001F;
        }
    for (gsize i = 0; i < code->size / 4; i++) {
        guint32 word = words[i];
        gboolean adds = (word & 0xFFC00000) == 0x91000000 || (word & 0x3B000000) == 0x39000000;
        if (adds && page_registers >> (word >> 5 & 31) & 1) {
            word &= ~0x003FFC00U;
        } else if ((word & 0x7C000000) == 0x14000000) { // B and BL
            mix_target(digest, code, code->start + 4 * i + (gint32)(word << 6) / 16);
            word &= 0xFC000000;
        } else if ((word & 0x3B000000) == 0x18000000 || (word & 0xFF000000) == 0x54000000 ||
                   (word & 0x7E000000) == 0x34000000) { // LDR of a literal, B.cond and CBZ
            word &= 0xFF00001F;
        }
        if (word != 0xD503201F) // NOP
            mix(digest, &word, sizeof word);
    }
}

guint64 machine_code_digest(const MachineCode *code)
{
    guint64 digest = 0xcbf29ce484222325;
    (code->machine == EM_AARCH64 ? mix_aarch64 : mix_x86)(&digest, code);
    return digest;
}
