/* Adds up what the decoded jobs read and wrote, and where that lay. */
#include "watch/parts.h"

#include <inttypes.h>
#include <sys/param.h>

void work_forget(WatchedWork *work)
{
    memset(work, 0, offsetof(WatchedWork, touched_sram_bytes));
    work->kinds.count = work->placements.count = 0;
}

static void count_bytes(OperandTraffic *traffic, const WatchedBuffer *buffer, uint64_t start,
                        uint64_t end, uint64_t sign)
{
    traffic->bytes += sign * (end - start);
    traffic->sram_bytes +=
        sign * (MIN(end, buffer->made.sram_size) - MIN(start, buffer->made.sram_size));
    traffic->direct_bytes += buffer->direct ? sign * (end - start) : 0;
}

/* Counts only bytes that no earlier program read, by merging pieces that touch. */
static void add_weight(WatchedWork *work, const WatchedBuffer *buffer, uint64_t start, uint64_t end)
{
    OperandTraffic *traffic = &work->traffic[OPERAND_WEIGHT];
    WeightPiece *pieces = work->pieces;
    uint64_t base = buffer->number << 36;
    WeightPiece merged = {base + start, base + end};
    size_t last = sorted_rank(pieces, work->piece_count, sizeof *pieces, merged.end), first = last;
    if (last > 0 && pieces[last - 1].start <= merged.start && pieces[last - 1].end >= merged.end)
        return;
    while (first > 0 && pieces[first - 1].end >= merged.start) {
        WeightPiece piece = pieces[--first];
        count_bytes(traffic, buffer, piece.start - base, piece.end - base, (uint64_t)-1);
        merged = (WeightPiece){MIN(merged.start, piece.start), MAX(merged.end, piece.end)};
    }
    count_bytes(traffic, buffer, merged.start - base, merged.end - base, 1);
    if (work->piece_count < WORK_MAX_PIECES)
        sorted_splice(pieces, &work->piece_count, sizeof *pieces, first, last, &merged);
    else
        traffic->unknown = true;
}

static bool can_be_placed(Operand operand, const RegcmdRange *range, const WatchedBuffer *buffer)
{
    if (!range->known || !buffer || (buffer->made.flags & RKNPU_TRY_NBUF))
        return false;
    uint64_t start = range->address - buffer->made.dma_address;
    /* Inputs and outputs may be strided, and so reach past the SRAM that they start in. */
    bool may_straddle = operand >= OPERAND_INPUT && start < buffer->made.sram_size &&
                        buffer->made.sram_size < buffer->made.size;
    return !may_straddle && range->bytes <= buffer->made.size - start;
}

void work_add_range(WatchedWork *work, Operand operand, const RegcmdRange *range,
                    const WatchedBuffer *buffer)
{
    if (!range->used)
        return;
    if (!can_be_placed(operand, range, buffer)) {
        work->traffic[operand].unknown = true;
        return;
    }
    uint64_t start = range->address - buffer->made.dma_address;
    if (operand == OPERAND_WEIGHT)
        add_weight(work, buffer, start, start + range->bytes);
    else
        count_bytes(&work->traffic[operand], buffer, start, start + range->bytes, 1);
}

static bool set_add(DigestSet *set, uint64_t digest)
{
    size_t rank = sorted_rank(set->members, set->count, sizeof digest, digest);
    if (rank > 0 && set->members[rank - 1] == digest)
        return true;
    if (set->count == WORK_MAX_KINDS)
        return false;
    sorted_splice(set->members, &set->count, sizeof digest, rank, rank, &digest);
    return true;
}

void work_add_job(WatchedWork *work, uint64_t kind, uint64_t placement)
{
    if (!set_add(&work->kinds, kind) || !set_add(&work->placements, placement))
        work->incomplete = true;
}

/* 32 bits, which any reader of numbers keeps exact. */
static void print_digest(const char *name, const DigestSet *set, uint64_t with, FILE *out)
{
    uint64_t sum = 0;
    for (size_t index = 0; index < set->count; index++)
        sum += set->members[index];
    fprintf(out, "%s=%" PRIu64 "\n", name, regcmd_mix(sum, with) >> 32);
}

static void print_traffic(const WatchedWork *work, Operand operand, uint64_t calls, FILE *out)
{
    static const char *const names[OPERAND_COUNT][3] = {
        [OPERAND_COMMANDS] = {"regcmd_bytes", "regcmd_sram_bytes"},
        [OPERAND_WEIGHT] = {"weight_bytes", "sram_bytes"},
        [OPERAND_INPUT] = {"input_bytes", "input_sram_bytes", "input_direct_bytes"},
        [OPERAND_OUTPUT] = {"output_bytes", "output_sram_bytes", "output_direct_bytes"},
    };
    const OperandTraffic *traffic = &work->traffic[operand];
    const uint64_t values[] = {traffic->bytes, traffic->sram_bytes, traffic->direct_bytes};
    for (int index = 0; index < 3 && names[operand][index] && !traffic->unknown; index++)
        fprintf(out, "%s=%" PRIu64 "\n", names[operand][index],
                operand == OPERAND_WEIGHT ? values[index] : values[index] / calls);
}

void work_print(const WatchedWork *work, long calls, FILE *out)
{
    if (work->jobs == 0)
        return;
    int cores = work->cores_unknown ? 0 : __builtin_popcount(work->core_mask);
    if (cores)
        fprintf(out, "cores_used=%d\n", cores);
    if (work->pingpong_jobs == 0 || work->pingpong_jobs == work->jobs)
        fprintf(out, "pingpong_used=%d\n", work->pingpong_jobs > 0);
    if (work->incomplete)
        return;
    if (work->depth && !work->traffic[OPERAND_WEIGHT].unknown)
        fprintf(out, "ktile_used=%" PRIu32 "\n", work->depth);
    if (__builtin_popcount(work->widths) == 1)
        fprintf(out, "bits_used=%" PRIu32 "\n", work->widths);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        print_traffic(work, operand, (uint64_t)calls, out);
    print_digest("work_digest", &work->kinds, (uint64_t)cores, out);
    if (!work->placement_unknown)
        print_digest("placement_digest", &work->placements, 0, out);
}
