/* RISC-V's relaxation: see layout/shrink_sections.c. An instruction may change only if
 * R_RISCV_RELAX follows its relocation.
 *
 *   auipc; jalr          becomes jal, c.j or c.jal, or jalr from the zero register
 *   lui or auipc; use    loses the first instruction, if the address is near gp or near 0
 *   lui                  becomes c.lui
 *   lui; add tp; use     loses the first two, if the offset from tp is small
 *
 * The conditions and margins are GNU ld's, so that firmware gets the same addresses. */
#include "link/diagnostics/messages.h"
#include "link/target/riscv.h"

typedef struct {
    relocation_context reloc;
    lode_arena *arena;
    uint64_t address; /* of the section */
    uint64_t global_pointer;
    bool has_compressed_forms;
} section_relaxation;

static void replace_instruction(const section_relaxation *state, riscv_relaxed_type type,
                                uint64_t kept_size)
{
    const relocation_context *reloc = &state->reloc;
    shrunk_section *shrunk = obtain_shrunk_section(reloc->link, reloc->section, state->arena);
    shrunk->relaxed_types[reloc->position] = type;
    delete_bytes(shrunk, reloc->entry.offset + kept_size, reloc->type->size - kept_size);
}

static output_id get_symbol_output_id(const linker *link, const link_symbol *symbol)
{
    if (symbol->is_preemptible && symbol->section == SECTION_NONE)
        return get_synthetic_section(link, SYNTHETIC_PLT)->output;
    return symbol->precedence == SYMBOL_LINKER_DEFINED ? symbol->index
                                                       : link->sections[symbol->section].output;
}

/* By how much alignment padding can still increase a distance between two output sections. */
static uint64_t get_margin(const linker *link, output_id first, output_id second)
{
    return first && first == second ? link->outputs.items[first].alignment : link->max_alignment;
}

static uint64_t add_margin(uint64_t distance, uint64_t margin)
{
    return (int64_t)distance < 0 ? distance - margin : distance + margin;
}

/* The margin is odd only if nothing is aligned; GNU ld then finds no distance valid. */
static bool is_jump_distance(uint64_t distance, unsigned bit_count)
{
    return distance % 2 == 0 && fits_signed(distance, bit_count);
}

static void relax_call(const section_relaxation *state)
{
    const relocation_context *reloc = &state->reloc;
    const linker *link = reloc->link;
    if (is_unresolved_weak(reloc->symbol))
        return;
    uint64_t target = get_branch_target(link, reloc->symbol, reloc->entry.addend);
    output_id output = reloc->symbol->is_preemptible
                           ? get_synthetic_section(link, SYNTHETIC_PLT)->output
                           : get_symbol_output_id(link, reloc->symbol);
    uint64_t distance = add_margin(
        target - (state->address + get_output_offset(link, reloc->section, reloc->entry.offset)),
        get_margin(link, reloc->section->output, output));
    if (is_jump_distance(distance, 12) && state->has_compressed_forms) {
        uint32_t link_register =
            riscv_get_destination_register(load32(reloc->section->data + reloc->entry.offset + 4));
        if (link_register == RISCV_REGISTER_ZERO ||
            (link_register == RISCV_REGISTER_RA && !link->format.is_64)) {
            replace_instruction(state, RELAXED_C_JUMP, 2);
            return;
        }
    }
    if (is_jump_distance(distance, 21))
        replace_instruction(state, RELAXED_JAL, 4);
    else if (!link->is_position_independent && fits_signed(target, 12))
        replace_instruction(state, RELAXED_JALR, 4);
}

/* One high part may serve several low parts, so the rest of the variable must be in range too. */
static bool is_near_base_register(const section_relaxation *state, uint64_t target)
{
    const relocation_context *reloc = &state->reloc;
    const linker *link = reloc->link;
    if (fits_signed(target, 12))
        return true;
    uint64_t distance = target - state->global_pointer;
    if (!state->global_pointer || !fits_signed(distance, 12))
        return false;
    uint64_t size = get_symbol_size(link, reloc->symbol);
    uint64_t remaining_size = size - min_u64((uint64_t)reloc->entry.addend, size);
    uint64_t margin =
        get_margin(link, get_symbol_output_id(link, &link->symbols[link->global_pointer]),
                   get_symbol_output_id(link, reloc->symbol));
    return fits_signed(add_margin(distance, margin + remaining_size), 12);
}

static bool fits_c_lui(const linker *link, uint64_t target)
{
    uint64_t high = get_page_address(target + RISCV_HIGH_BIAS);
    uint64_t moved = high + link->max_data_shift;
    return high && moved && fits_signed(high, 18) && fits_signed(moved, 18);
}

static void relax_absolute(const section_relaxation *state)
{
    const relocation_context *reloc = &state->reloc;
    uint64_t target = get_symbol_address(reloc->link, reloc->symbol, reloc->entry.addend);
    uint32_t type = reloc->entry.type;
    if (is_near_base_register(state, target)) {
        if (type == ELF_R_RISCV_HI20)
            replace_instruction(state, RELAXED_DELETED, 0);
        else
            replace_instruction(state,
                                type == ELF_R_RISCV_LO12_I ? RELAXED_GPREL_I : RELAXED_GPREL_S, 4);
    } else if (type == ELF_R_RISCV_HI20 && state->has_compressed_forms &&
               fits_c_lui(reloc->link, target)) {
        uint32_t destination =
            riscv_get_destination_register(load32(reloc->section->data + reloc->entry.offset));
        if (destination != RISCV_REGISTER_ZERO && destination != RISCV_REGISTER_SP)
            replace_instruction(state, RELAXED_C_LUI, 2);
    }
}

/* Its low parts follow when they are applied. */
static void relax_auipc(const section_relaxation *state)
{
    const relocation_context *reloc = &state->reloc;
    const linker *link = reloc->link;
    const link_symbol *symbol = reloc->symbol;
    uint64_t flags = symbol->precedence == SYMBOL_LINKER_DEFINED
                         ? link->outputs.items[symbol->index].flags
                         : link->sections[symbol->section].flags;
    if (!(flags & (SHF_MERGE | SHF_EXECINSTR)) &&
        is_near_base_register(state, get_symbol_address(link, symbol, reloc->entry.addend)))
        replace_instruction(state, RELAXED_DELETED, 0);
}

/* An AUIPC that comes after one of its low parts stays. */
static void keep_later_auipc(const section_relaxation *state)
{
    const relocation_context *reloc = &state->reloc;
    size_t index =
        reloc->symbol->value > reloc->entry.offset ? riscv_find_high_part(reloc) : SIZE_MAX;
    if (index != SIZE_MAX && index > reloc->position &&
        read_input_relocation(&reloc->table, index).type == ELF_R_RISCV_PCREL_HI20)
        obtain_shrunk_section(reloc->link, reloc->section, state->arena)->relaxed_types[index] =
            RELAXED_KEPT_AUIPC;
}

static void relax_local_exec(const section_relaxation *state)
{
    const relocation_context *reloc = &state->reloc;
    if (!fits_signed(get_thread_pointer_offset(reloc->link, reloc->symbol) +
                         (uint64_t)reloc->entry.addend,
                     12))
        return;
    if (reloc->entry.type == ELF_R_RISCV_TPREL_LO12_I)
        replace_instruction(state, RELAXED_TPREL_I, 4);
    else if (reloc->entry.type == ELF_R_RISCV_TPREL_LO12_S)
        replace_instruction(state, RELAXED_TPREL_S, 4);
    else
        replace_instruction(state, RELAXED_DELETED, 0);
}

typedef void instruction_relaxer(const section_relaxation *state);

static instruction_relaxer *select_relaxer(const linker *link, uint32_t type)
{
    switch (type) {
    case ELF_R_RISCV_CALL:
    case ELF_R_RISCV_CALL_PLT:
        return relax_call;
    case ELF_R_RISCV_HI20:
    case ELF_R_RISCV_LO12_I:
    case ELF_R_RISCV_LO12_S:
        return relax_absolute;
    case ELF_R_RISCV_PCREL_HI20:
        return link->is_position_independent ? nullptr : relax_auipc;
    case ELF_R_RISCV_PCREL_LO12_I:
    case ELF_R_RISCV_PCREL_LO12_S:
        return link->is_position_independent ? nullptr : keep_later_auipc;
    case ELF_R_RISCV_TPREL_HI20:
    case ELF_R_RISCV_TPREL_ADD:
    case ELF_R_RISCV_TPREL_LO12_I:
    case ELF_R_RISCV_TPREL_LO12_S:
        return relax_local_exec;
    default:
        return nullptr;
    }
}

ALWAYS_INLINE void relax_relocations(record_format format, section_relaxation *state)
{
    relocation_context *reloc = &state->reloc;
    const linker *link = reloc->link;
    const shrunk_section *shrunk = get_shrunk_section(link, reloc->section);
    elf_relocation previous = {};
    for (size_t index = 0; index < reloc->table.count; index++) {
        elf_relocation entry = read_input_relocation_as(format, &reloc->table, index);
        bool is_marked = entry.type == ELF_R_RISCV_RELAX && entry.offset == previous.offset;
        instruction_relaxer *relax = is_marked && !link->options->skips_relaxation
                                         ? select_relaxer(link, previous.type)
                                         : nullptr;
        previous = entry;
        if (entry.type == ELF_R_RISCV_ALIGN)
            obtain_shrunk_section(link, reloc->section, state->arena)->has_alignment = true;
        if (relax && !(shrunk->relaxed_types && shrunk->relaxed_types[index - 1]) &&
            relocation_load_as(format, reloc, index - 1) && reloc->symbol->type != STT_GNU_IFUNC &&
            !is_symbol_dead(reloc))
            relax(state);
    }
}

void riscv_relax_section(const linker *link, const input_section *section, lode_arena *arena)
{
    section_relaxation state;
    relocation_open(&state.reloc, link, section);
    state.arena = arena;
    state.address = get_section_address(link, section);
    state.global_pointer = riscv_get_global_pointer(link);
    state.has_compressed_forms = state.reloc.object->elf.header.flags & RISCV_FLAG_RVC;
    if (link->format.is_64)
        relax_relocations(RELA_64, &state);
    else
        relax_relocations(RELA_32, &state);
}

/* The addend of R_RISCV_ALIGN is the size of the padding, which is less than the alignment. */
void riscv_trim_alignment(const linker *link, input_section *section, lode_report *report)
{
    const input_file *object = get_section_object(link, section);
    shrunk_section *shrunk = get_shrunk_section(link, section);
    elf_relocations table = section_relocations(object, section);
    uint64_t trimmed_size = 0;
    uint64_t previous_end = 0;
    for (size_t index = 0; index < table.count; index++) {
        elf_relocation entry = read_input_relocation(&table, index);
        if (entry.type != ELF_R_RISCV_ALIGN)
            continue;
        uint64_t size = (uint64_t)entry.addend;
        uint64_t start = get_output_offset(link, section, entry.offset) - trimmed_size;
        uint64_t alignment = size ? UINT64_C(2) << (63 - __builtin_clzll(size)) % 32 : 1;
        uint64_t kept_size = align_up(start, alignment) - start;
        if (entry.offset < previous_end || size > shrunk->input_size - entry.offset ||
            kept_size > size || alignment > UINT64_C(1) << section->alignment) {
            report_object(report, SEVERITY_ERROR, object,
                          "R_RISCV_ALIGN at %s+0x%lx cannot align to %lu bytes: it has %lu bytes "
                          "of padding, and its section is aligned to %lu",
                          section->name, entry.offset, alignment, size,
                          UINT64_C(1) << section->alignment);
            return;
        }
        delete_bytes(shrunk, entry.offset + kept_size, size - kept_size);
        trimmed_size += size - kept_size;
        previous_end = entry.offset + size;
    }
}
