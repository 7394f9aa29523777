/* Chooses the Mach-O relocation for each field, and the symbol or section that it refers to. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/macho.h"

typedef enum : uint8_t {
    BY_SECTION, /* unless the target is in another file */
    BY_SYMBOL,  /* the nearest at or before the target, if there is one */
    EXACT,      /* there must be a symbol at the target */
} reference_kind;

typedef struct {
    macho_wrt wrt;
    bool is_relative;
    uint8_t sizes; /* their sum */
    uint8_t type;
    reference_kind reference;
} relocation_rule;

static const relocation_rule i386_rules[] = {
    {MACHO_WRT_NOTHING, true, 1 | 2 | 4, MACHO_I386_PLAIN, BY_SECTION},
    {MACHO_WRT_NOTHING, false, 1 | 2 | 4, MACHO_I386_PLAIN, BY_SECTION},
    {MACHO_WRT_TLVP, false, 4, MACHO_I386_THREAD_LOCAL, EXACT},
    {0},
};

static const relocation_rule x86_64_rules[] = {
    {MACHO_WRT_NOTHING, true, 4, MACHO_X86_64_RELATIVE, BY_SYMBOL},
    {MACHO_WRT_NOTHING, false, 8, MACHO_X86_64_ADDRESS, BY_SYMBOL},
    {MACHO_WRT_GOTPCREL, true, 4, MACHO_X86_64_GOT, EXACT},
    {MACHO_WRT_TLVP, true, 4, MACHO_X86_64_THREAD_LOCAL, EXACT},
    {0},
};

static const relocation_rule *find_rule(asm_state *as, asm_relocation *relocation)
{
    const macho_state *state = as->format_state;
    const asm_section *wrt = relocation->target.wrt;
    bool is_relative = relocation->kind == X86_FIELD_RELATIVE;
    format_narrow_address(as, relocation);
    for (const relocation_rule *rule = state->is_64 ? x86_64_rules : i386_rules; rule->sizes;
         rule++) {
        if (rule->wrt == (wrt ? wrt->type : MACHO_WRT_NOTHING) &&
            rule->is_relative == is_relative && rule->sizes & relocation->size)
            return rule;
    }
    format_reject_relocation(as, relocation);
    if (state->is_64 && !wrt && !is_relative)
        asm_note(as, "addresses have 64 bits here: write 'default rel', or load one with "
                     "'lea rax, [rel name]'");
    return nullptr;
}

/* The byte that is `distance` before the field, or 0. */
static uint8_t get_preceding_byte(const asm_section *section, const asm_relocation *relocation,
                                  int64_t distance)
{
    int64_t offset = relocation->offset - distance;
    return offset < 0 ? 0 : (uint8_t)section->output->contents.items[offset];
}

/* "mov r64, [rel field]": REX.W, the opcode, and a ModRM byte with any register. */
static bool is_wide_load(const asm_section *section, const asm_relocation *relocation)
{
    return (get_preceding_byte(section, relocation, 3) & 0xf8) == 0x48 &&
           get_preceding_byte(section, relocation, 2) == 0x8b &&
           (get_preceding_byte(section, relocation, 1) & 0xc7) == 0x05;
}

/* NASM misses a call after an instruction that ends in 0x0f, which only a stub would mind. */
static bool is_branch(const asm_section *section, const asm_relocation *relocation)
{
    uint8_t opcode = get_preceding_byte(section, relocation, 1);
    bool is_escaped = get_preceding_byte(section, relocation, 2) == X86_OPCODE_ESCAPE;
    if (opcode == X86_OPCODE_CALL || opcode == X86_OPCODE_NEAR_JUMP)
        return !is_escaped || section_is_external(relocation->target.section);
    return is_escaped && (opcode & 0xf0) == X86_OPCODE_NEAR_CONDITIONAL;
}

/* The linker may send a branch through a stub, and turn a load from the GOT into `lea`. */
static uint8_t refine_type(const asm_section *section, const asm_relocation *relocation,
                           uint8_t type)
{
    if (!(section->flags & MACHO_SECTION_SOME_CODE) || !relocation->target.section)
        return type;
    if (type == MACHO_X86_64_GOT && is_wide_load(section, relocation))
        return MACHO_X86_64_GOT_LOAD;
    if (type == MACHO_X86_64_RELATIVE && is_branch(section, relocation))
        return MACHO_X86_64_BRANCH;
    return type;
}

/* Leaves nullptr where the relocation is to name a section. False after an error. */
static bool choose_symbol(asm_state *as, const asm_relocation *relocation, reference_kind reference,
                          const asm_symbol **symbol)
{
    const macho_state *state = as->format_state;
    const asm_address *target = &relocation->target;
    *symbol = target->section ? target->section->symbol : nullptr;
    if (*symbol || reference == BY_SECTION)
        return true;
    *symbol = nearest_symbol_find(
        target->section ? target->section->nearest_symbols : state->constants, target->offset);
    if (reference == EXACT && (!target->section || !*symbol || (*symbol)->offset != target->offset))
        return asm_error(as, format_locate_relocation(as, relocation),
                         "'wrt %s' needs a label, with nothing added to it",
                         target->wrt->name.data);
    if (!*symbol && !target->section)
        return asm_error(as, format_locate_relocation(as, relocation),
                         "'macho64' reaches an absolute address only by a name from 'equ'");
    return true;
}

static int64_t get_subsection_start(const asm_section *section, int64_t offset)
{
    const asm_symbol *start = nearest_symbol_find(macho_details(section)->divisions, offset);
    return start ? start->offset : 0;
}

bool macho_can_split_sections(const asm_state *as)
{
    VECTOR_EACH (section, &as->sections) {
        VECTOR_EACH (span, &(*section)->spans) {
            if (get_subsection_start(*section, span->first) !=
                get_subsection_start(*section, span->last))
                return false;
        }
    }
    return as->has_subsections;
}

/* With subsections, even a distance within the section is left to the format. It is final if the
 * linker cannot cut between its ends. */
static bool fill_if_undivided(asm_state *as, asm_section *section, const asm_relocation *relocation)
{
    const asm_address *target = &relocation->target;
    if (relocation->kind != X86_FIELD_RELATIVE || target->section != section || target->wrt ||
        get_subsection_start(section, target->offset) !=
            get_subsection_start(section, relocation->offset))
        return false;
    int64_t distance =
        (int64_t)((uint64_t)format_get_addend(relocation) - (uint64_t)relocation->offset);
    format_check_range(as, relocation, distance, false);
    format_fill_field(&section->output->contents, relocation, distance);
    return true;
}

static void add_relocation(asm_state *as, object_file *object, asm_section *section,
                           asm_relocation *relocation)
{
    const asm_section *target = relocation->target.section;
    if (!target && relocation->kind != X86_FIELD_RELATIVE) {
        format_store_addend(as, section, relocation, relocation->target.offset);
        return;
    }
    if (fill_if_undivided(as, section, relocation))
        return;
    const relocation_rule *rule = find_rule(as, relocation);
    const asm_symbol *symbol;
    if (!rule || !format_check_target(as, relocation) ||
        !choose_symbol(as, relocation, rule->reference, &symbol))
        return;
    const macho_state *state = as->format_state;
    object_relocation converted =
        format_convert_relocation(object, relocation, refine_type(section, relocation, rule->type));
    if (symbol)
        format_use_symbol(&converted, symbol);
    format_check_addend(
        as, relocation,
        macho_get_implicit_addend(object, state->is_64, section->output, &converted),
        relocation->size);
    VECTOR_PUSH(&section->output->relocations, converted);
}

void macho_add_relocations(asm_state *as, object_file *object, asm_section *section)
{
    VECTOR_EACH (relocation, &section->relocations)
        add_relocation(as, object, section, relocation);
}
