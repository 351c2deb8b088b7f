/* Decodes one of the NPU's programs: a list of 64-bit commands, each of which writes a register.
 * Sources: the RK3588 TRM, chapter 36, as named in Mesa's rocket driver and in ork's ork_regs.h. */
#include "watch/parts.h"

/* A command is block << 48 | value << 16 | register, and no two blocks share a register number. */
typedef enum {
    REG_INPUT,
    REG_WEIGHT,
    REG_OUTPUT,
    REG_SOURCE,
    REG_BIAS,
    REG_NORM,
    REG_ELEMENTS,
    REG_POOL_OUTPUT,
    REG_POOL_SOURCE,
    REG_NEXT, /* the last that holds an address */
    REG_NEXT_AMOUNT,
    REG_ENABLE,
    REG_INPUT_FORMAT,
    REG_INPUT_AREA,
    REG_INPUT_CHANNELS,
    REG_WEIGHT_BYTES,
    REG_KERNELS,
    REG_OUTPUT_FORMAT,
    REG_OUTPUT_WIDTH,
    REG_OUTPUT_HEIGHT,
    REG_OUTPUT_CHANNELS,
    REG_COUNT,
} Register;
_Static_assert((int)REG_NEXT == (int)REGCMD_ADDRESS_REGISTERS, "the data's addresses come first");
_Static_assert((int)REG_COUNT == (int)REGCMD_REGISTERS, "a RegisterFile holds them all");

/* By a register's number: 1 more than its name, or 0 for one that the decoder does not read. */
static const uint8_t names[0x8000] = {
    [0x1070] = 1 + REG_INPUT,
    [0x1110] = 1 + REG_WEIGHT,
    [0x4020] = 1 + REG_OUTPUT,
    [0x5018] = 1 + REG_SOURCE,
    [0x5020] = 1 + REG_BIAS,
    [0x502c] = 1 + REG_NORM,
    [0x5038] = 1 + REG_ELEMENTS,
    [0x6070] = 1 + REG_POOL_OUTPUT,
    [0x701c] = 1 + REG_POOL_SOURCE,
    [0x0010] = 1 + REG_NEXT,
    [0x0014] = 1 + REG_NEXT_AMOUNT,
    [0x0008] = 1 + REG_ENABLE,
    [0x100c] = 1 + REG_INPUT_FORMAT,
    [0x1020] = 1 + REG_INPUT_AREA,
    [0x1024] = 1 + REG_INPUT_CHANNELS,
    [0x1030] = 1 + REG_WEIGHT_BYTES,
    [0x1038] = 1 + REG_KERNELS,
    [0x4010] = 1 + REG_OUTPUT_FORMAT,
    [0x4030] = 1 + REG_OUTPUT_WIDTH,
    [0x4034] = 1 + REG_OUTPUT_HEIGHT,
    [0x403c] = 1 + REG_OUTPUT_CHANNELS,
};

/* The bits of REG_ENABLE that start the convolution, the output stage and the pooling. */
enum { ENABLE_CONVOLUTION = 0x1, ENABLE_OUTPUT = 0x8, ENABLE_POOLING = 0x20 };

#define BIT(name) (1U << (name))

uint64_t regcmd_mix(uint64_t digest, uint64_t value)
{
    uint64_t mixed = (digest ^ value) * 0x9e3779b97f4a7c15 + 1;
    return mixed ^ mixed >> 29;
}

/* Four closing commands follow those that a task counts, and they are fetched in pairs. */
size_t regcmd_count(uint32_t amount)
{
    return ((size_t)amount + 4 + 1) / 2 * 2;
}

static bool has(const RegisterFile *file, uint32_t bits)
{
    return (file->written & bits) == bits;
}

uint32_t regcmd_bits(uint32_t precision)
{
    static const uint32_t bits[8] = {8, 16, 16, 16, 32, 32, 4, 0};
    return bits[precision & 7];
}

static uint64_t bytes_of(uint64_t elements, uint32_t precision)
{
    return (elements * regcmd_bits(precision) + 7) / 8;
}

static RegcmdRange range_of(const RegisterFile *file, Register address, uint32_t needs,
                            uint64_t bytes)
{
    return (RegcmdRange){true, has(file, BIT(address) | needs) && bytes > 0, file->values[address],
                         bytes};
}

static void decode_convolution(const RegisterFile *file, Regcmd *program)
{
    const uint32_t *values = file->values;
    uint64_t area =
        (values[REG_INPUT_AREA] >> 16 & 0x7ff) * (uint64_t)(values[REG_INPUT_AREA] & 0x7ff);
    program->depth = has(file, BIT(REG_INPUT_CHANNELS)) ? values[REG_INPUT_CHANNELS] & 0xffff : 0;
    program->ranges[OPERAND_WEIGHT] =
        range_of(file, REG_WEIGHT, BIT(REG_WEIGHT_BYTES), values[REG_WEIGHT_BYTES]);
    if (program->depth && has(file, BIT(REG_INPUT_FORMAT) | BIT(REG_INPUT_AREA) | BIT(REG_KERNELS)))
        program->shape = (JobShape){area, program->depth, values[REG_KERNELS] & 0x3fff,
                                    .precision = values[REG_INPUT_FORMAT] >> 4 & 7, .known = true};
    /* A first layer may read packed pixels, which have fewer channels than the register says. */
    if (values[REG_INPUT_FORMAT] >> 12 & 0xf)
        return;
    program->ranges[OPERAND_INPUT] = range_of(
        file, REG_INPUT, BIT(REG_INPUT_FORMAT) | BIT(REG_INPUT_AREA) | BIT(REG_INPUT_CHANNELS),
        bytes_of(area * program->depth, values[REG_INPUT_FORMAT] >> 4));
}

static RegcmdRange decode_output(const RegisterFile *file)
{
    uint64_t elements = 1;
    uint32_t needs = BIT(REG_OUTPUT_FORMAT);
    for (Register side = REG_OUTPUT_WIDTH; side <= REG_OUTPUT_CHANNELS; side++) {
        elements *= (file->values[side] & 0x1fff) + 1;
        needs |= BIT(side);
    }
    return range_of(file, REG_OUTPUT, needs,
                    bytes_of(elements, file->values[REG_OUTPUT_FORMAT] >> 29));
}

/* Where a register is written twice, the NPU goes by the later write. Returns the digest. */
static uint64_t write_registers(const volatile uint64_t *commands, size_t count, RegisterFile *file)
{
    uint64_t digest = 0;
    for (size_t index = 0; index < count; index++) {
        uint64_t command = commands[index];
        uint16_t number = (uint16_t)command;
        Register name = number < sizeof names && names[number] ? names[number] - 1 : REG_COUNT;
        if (name < REG_COUNT && command >> 48 != 0) {
            file->values[name] = (uint32_t)(command >> 16);
            file->written |= BIT(name);
        }
        digest = regcmd_mix(digest, name <= REG_NEXT ? number : command);
        /* This starts the work. What follows is padding, which may hold anything. */
        if (name == REG_ENABLE)
            break;
    }
    return digest;
}

static void overwrite(RegisterFile *file, const RegisterFile *with)
{
    for (Register name = 0; name < REG_COUNT; name++)
        if (has(with, BIT(name)))
            file->values[name] = with->values[name];
    file->written |= with->written;
}

/* The NPU has two banks of registers, which programs may take in turn. So a register that a program
 * leaves alone holds what the last one or the last but one had, and is known only if both agree. */
static RegisterFile inherit(RegcmdHistory *history, const RegisterFile *own)
{
    RegisterFile *bank = &history->banks[history->programs++ % 2];
    overwrite(bank, own);
    overwrite(&history->latest, own);
    RegisterFile file = *bank;
    for (Register name = 0; name < REG_COUNT; name++)
        if (file.values[name] != history->latest.values[name])
            file.written &= ~BIT(name);
    return file;
}

Regcmd regcmd_decode(RegcmdHistory *history, const volatile uint64_t *commands, size_t count,
                     uint32_t address)
{
    RegisterFile own = {0};
    Regcmd program = {.digest = write_registers(commands, count, &own)};
    RegisterFile file = inherit(history, &own);
    for (int index = 0; index < REGCMD_ADDRESS_REGISTERS; index++)
        program.addresses[index] = own.values[index];
    program.next_address = own.values[REG_NEXT];
    program.next_count = 2 * ((size_t)(own.values[REG_NEXT_AMOUNT] & 0xffff) + 1);

    /* Until it is shown otherwise, the program uses everything, at places unknown. */
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        program.ranges[operand].used = true;
    program.ranges[OPERAND_COMMANDS] = (RegcmdRange){true, true, address, count * sizeof *commands};
    uint32_t enabled = own.values[REG_ENABLE];
    if (enabled & ENABLE_CONVOLUTION)
        decode_convolution(&file, &program);
    else if (enabled)
        program.ranges[OPERAND_WEIGHT].used = false;
    if ((enabled & (ENABLE_OUTPUT | ENABLE_POOLING)) == ENABLE_OUTPUT)
        program.ranges[OPERAND_OUTPUT] = decode_output(&file);
    return program;
}
