/* Chooses the ELF relocation for each field, from its size, its kind and its `wrt`. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/elf.h"
#include "asm/nasm/format/nearest_symbol.h"
#include "elf/relocation_types.h"

#include <elf.h>

typedef enum : uint8_t {
    BY_SECTION, /* a label is its section plus an offset */
    BY_SYMBOL,  /* a label is the nearest global at or before it, plus an offset */
    EXACT,      /* the label must be a global itself */
} reference_kind;

typedef struct {
    elf_wrt wrt;
    bool is_relative;
    uint8_t size;
    uint8_t type;
    reference_kind reference;
} relocation_rule;

static const relocation_rule i386_rules[] = {
    {ELF_WRT_NOTHING, true, 4, ELF_R_386_PC32, BY_SECTION},
    {ELF_WRT_NOTHING, false, 4, ELF_R_386_32, BY_SECTION},
    {ELF_WRT_NOTHING, true, 2, ELF_R_386_PC16, BY_SECTION},
    {ELF_WRT_NOTHING, false, 2, ELF_R_386_16, BY_SECTION},
    {ELF_WRT_NOTHING, true, 1, ELF_R_386_PC8, BY_SECTION},
    {ELF_WRT_NOTHING, false, 1, ELF_R_386_8, BY_SECTION},
    {ELF_WRT_PLT, true, 4, ELF_R_386_PLT32, BY_SECTION},
    {ELF_WRT_GOTPC, false, 4, ELF_R_386_GOTPC, BY_SECTION},
    {ELF_WRT_GOTOFF, false, 4, ELF_R_386_GOTOFF, BY_SECTION},
    {ELF_WRT_GOT, false, 4, ELF_R_386_GOT32, EXACT},
    {ELF_WRT_TLSIE, false, 4, ELF_R_386_TLS_IE, EXACT},
    {ELF_WRT_SYM, false, 4, ELF_R_386_32, BY_SYMBOL},
    {ELF_WRT_SYM, false, 2, ELF_R_386_16, BY_SYMBOL},
    {ELF_WRT_SYM, false, 1, ELF_R_386_8, BY_SYMBOL},
    {0},
};

static const relocation_rule x86_64_rules[] = {
    {ELF_WRT_NOTHING, true, 4, ELF_R_X86_64_PC32, BY_SECTION},
    {ELF_WRT_NOTHING, false, 4, ELF_R_X86_64_32, BY_SECTION},
    {ELF_WRT_NOTHING, false, 8, ELF_R_X86_64_64, BY_SECTION},
    {ELF_WRT_NOTHING, true, 8, ELF_R_X86_64_PC64, BY_SECTION},
    {ELF_WRT_NOTHING, true, 2, ELF_R_X86_64_PC16, BY_SECTION},
    {ELF_WRT_NOTHING, false, 2, ELF_R_X86_64_16, BY_SECTION},
    {ELF_WRT_NOTHING, true, 1, ELF_R_X86_64_PC8, BY_SECTION},
    {ELF_WRT_NOTHING, false, 1, ELF_R_X86_64_8, BY_SECTION},
    {ELF_WRT_PLT, true, 4, ELF_R_X86_64_PLT32, EXACT},
    {ELF_WRT_GOT, true, 4, ELF_R_X86_64_GOTPCREL, EXACT},
    {ELF_WRT_GOT, true, 8, ELF_R_X86_64_GOTPCREL64, EXACT},
    {ELF_WRT_GOT, false, 4, ELF_R_X86_64_GOT32, EXACT},
    {ELF_WRT_GOT, false, 8, ELF_R_X86_64_GOT64, EXACT},
    {ELF_WRT_GOTPC, true, 4, ELF_R_X86_64_GOTPCREL, EXACT},
    {ELF_WRT_GOTPC, true, 8, ELF_R_X86_64_GOTPCREL64, EXACT},
    {ELF_WRT_GOTPC, false, 4, ELF_R_X86_64_GOTPC32, BY_SECTION},
    {ELF_WRT_GOTPC, false, 8, ELF_R_X86_64_GOTPC64, BY_SECTION},
    {ELF_WRT_GOTOFF, false, 8, ELF_R_X86_64_GOTOFF64, BY_SECTION},
    {ELF_WRT_GOTTPOFF, true, 4, ELF_R_X86_64_GOTTPOFF, EXACT},
    {ELF_WRT_SYM, false, 8, ELF_R_X86_64_64, BY_SYMBOL},
    {ELF_WRT_SYM, false, 4, ELF_R_X86_64_32, BY_SYMBOL},
    {ELF_WRT_SYM, false, 2, ELF_R_X86_64_16, BY_SYMBOL},
    {ELF_WRT_SYM, false, 1, ELF_R_X86_64_8, BY_SYMBOL},
    {0},
};

static const relocation_rule *find_rule(asm_state *as, asm_relocation *relocation)
{
    const elf_target *variant = as->format_state;
    const asm_section *wrt = relocation->target.wrt;
    bool is_relative = relocation->kind == X86_FIELD_RELATIVE;
    format_narrow_address(as, relocation);
    const relocation_rule *rule = variant->machine == EM_386 ? i386_rules : x86_64_rules;
    for (; rule->size; rule++) {
        if (rule->wrt == (wrt ? wrt->type : ELF_WRT_NOTHING) && rule->is_relative == is_relative &&
            rule->size == relocation->size)
            return rule;
    }
    format_reject_relocation(as, relocation);
    return nullptr;
}

/* Makes `converted` refer to a global symbol, if `reference` requires one. */
static bool choose_symbol(asm_state *as, const asm_relocation *relocation, reference_kind reference,
                          object_relocation *converted)
{
    const asm_address *target = &relocation->target;
    if (reference == BY_SECTION && !target->section->symbol)
        return true;
    const asm_symbol *symbol = target->section->symbol;
    if (!symbol)
        symbol = nearest_symbol_find(target->section->nearest_symbols, target->offset);
    if (!symbol || (reference == EXACT && symbol->offset != target->offset))
        return asm_error(as, format_locate_relocation(as, relocation),
                         "'wrt %s' needs a global or extern symbol%s", target->wrt->name.data,
                         reference == EXACT ? ", with nothing added to it"
                                            : " at or before the address");
    format_use_symbol(converted, symbol);
    return true;
}

static void add_relocation(asm_state *as, object_file *object, asm_section *section,
                           asm_relocation *relocation)
{
    const elf_target *variant = as->format_state;
    const asm_address *target = &relocation->target;
    /* A plain number with `wrt`. */
    if (!target->section && relocation->kind != X86_FIELD_RELATIVE) {
        format_store_addend(as, section, relocation, format_get_addend(relocation));
        return;
    }
    const relocation_rule *rule = find_rule(as, relocation);
    if (!rule || !format_check_target(as, relocation))
        return;
    object_relocation converted = format_convert_relocation(object, relocation, rule->type);
    if (target->section && !choose_symbol(as, relocation, rule->reference, &converted))
        return;
    /* In "add ebx, _GLOBAL_OFFSET_TABLE_ + $$ - .here wrt ..gotpc", the value counts from $$. */
    if (rule->wrt == ELF_WRT_GOTPC && !converted.is_relative)
        converted.addend += relocation->offset;
    if (relocation->kind == X86_FIELD_SIGNED && variant->machine == EM_X86_64 &&
        rule->type == ELF_R_X86_64_32)
        converted.type = ELF_R_X86_64_32S;
    if (relocation->apx_code_size && rule->wrt == ELF_WRT_GOTTPOFF)
        converted.type = relocation->apx_code_size == 4 ? ELF_R_X86_64_CODE_4_GOTTPOFF
                                                        : ELF_R_X86_64_CODE_6_GOTTPOFF;
    format_check_addend(as, relocation, converted.addend,
                        variant->has_addends ? variant->word_size : relocation->size);
    VECTOR_PUSH(&section->output->relocations, converted);
}

void elf_add_relocations(asm_state *as, object_file *object, asm_section *section)
{
    VECTOR_EACH (relocation, &section->relocations)
        add_relocation(as, object, section, relocation);
}
