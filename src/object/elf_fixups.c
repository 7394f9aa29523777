#include "object/elf_fixups.h"

#include "elf/relocation_types.h"
#include "x86/x86.h"

#include <elf.h>

typedef enum : uint8_t {
    END_OF_RULES = 0,
    ABSOLUTE = 1,
    RELATIVE = 2,
    EITHER = ABSOLUTE | RELATIVE,
} addressing;

typedef struct {
    object_specifier specifier;
    uint8_t size;
    addressing addressing; /* in an instruction; data can have any specifier */
    uint8_t type;
} relocation_rule;

static const relocation_rule x86_64_rules[] = {
    {SPECIFIER_NONE, 4, ABSOLUTE, ELF_R_X86_64_32},
    {SPECIFIER_NONE, 8, ABSOLUTE, ELF_R_X86_64_64},
    {SPECIFIER_NONE, 4, RELATIVE, ELF_R_X86_64_PC32},
    {SPECIFIER_PLT, 4, EITHER, ELF_R_X86_64_PLT32},
    {SPECIFIER_NONE, 8, RELATIVE, ELF_R_X86_64_PC64},
    {SPECIFIER_NONE, 2, ABSOLUTE, ELF_R_X86_64_16},
    {SPECIFIER_NONE, 2, RELATIVE, ELF_R_X86_64_PC16},
    {SPECIFIER_NONE, 1, ABSOLUTE, ELF_R_X86_64_8},
    {SPECIFIER_NONE, 1, RELATIVE, ELF_R_X86_64_PC8},
    {SPECIFIER_REX_GOTPCRELX, 4, RELATIVE, ELF_R_X86_64_REX_GOTPCRELX},
    {SPECIFIER_GOTPCRELX, 4, RELATIVE, ELF_R_X86_64_GOTPCRELX},
    {SPECIFIER_CODE_4_GOTPCRELX, 4, RELATIVE, ELF_R_X86_64_CODE_4_GOTPCRELX},
    {SPECIFIER_CODE_6_GOTPCRELX, 4, RELATIVE, ELF_R_X86_64_CODE_6_GOTPCRELX},
    {SPECIFIER_GOTPCREL, 4, EITHER, ELF_R_X86_64_GOTPCREL},
    {SPECIFIER_GOTPCREL, 8, EITHER, ELF_R_X86_64_GOTPCREL64},
    {SPECIFIER_PLTOFF, 8, ABSOLUTE, ELF_R_X86_64_PLTOFF64},
    {SPECIFIER_GOT, 4, ABSOLUTE, ELF_R_X86_64_GOT32},
    {SPECIFIER_GOT, 8, ABSOLUTE, ELF_R_X86_64_GOT64},
    {SPECIFIER_GOTOFF, 8, ABSOLUTE, ELF_R_X86_64_GOTOFF64},
    {SPECIFIER_GOTPC, 4, EITHER, ELF_R_X86_64_GOTPC32},
    {SPECIFIER_GOTPC, 8, EITHER, ELF_R_X86_64_GOTPC64},
    {SPECIFIER_GOTPLT, 8, ABSOLUTE, ELF_R_X86_64_GOTPLT64},
    {SPECIFIER_SIZE, 4, ABSOLUTE, ELF_R_X86_64_SIZE32},
    {SPECIFIER_SIZE, 8, ABSOLUTE, ELF_R_X86_64_SIZE64},
    {SPECIFIER_TLSGD, 4, RELATIVE, ELF_R_X86_64_TLSGD},
    {SPECIFIER_TLSLD, 4, RELATIVE, ELF_R_X86_64_TLSLD},
    {SPECIFIER_GOTTPOFF, 4, RELATIVE, ELF_R_X86_64_GOTTPOFF},
    {SPECIFIER_CODE_4_GOTTPOFF, 4, RELATIVE, ELF_R_X86_64_CODE_4_GOTTPOFF},
    {SPECIFIER_CODE_6_GOTTPOFF, 4, RELATIVE, ELF_R_X86_64_CODE_6_GOTTPOFF},
    {SPECIFIER_TPOFF, 4, ABSOLUTE, ELF_R_X86_64_TPOFF32},
    {SPECIFIER_TPOFF, 8, ABSOLUTE, ELF_R_X86_64_TPOFF64},
    {SPECIFIER_DTPOFF, 4, ABSOLUTE, ELF_R_X86_64_DTPOFF32},
    {SPECIFIER_DTPOFF, 8, ABSOLUTE, ELF_R_X86_64_DTPOFF64},
    {SPECIFIER_TLSDESC, 4, RELATIVE, ELF_R_X86_64_GOTPC32_TLSDESC},
    {SPECIFIER_CODE_4_TLSDESC, 4, RELATIVE, ELF_R_X86_64_CODE_4_GOTPC32_TLSDESC},
    {SPECIFIER_TLSCALL, 0, EITHER, ELF_R_X86_64_TLSDESC_CALL},
    {},
};

static const relocation_rule i386_rules[] = {
    {SPECIFIER_NONE, 4, ABSOLUTE, ELF_R_386_32},
    {SPECIFIER_NONE, 4, RELATIVE, ELF_R_386_PC32},
    {SPECIFIER_NONE, 2, ABSOLUTE, ELF_R_386_16},
    {SPECIFIER_NONE, 2, RELATIVE, ELF_R_386_PC16},
    {SPECIFIER_NONE, 1, ABSOLUTE, ELF_R_386_8},
    {SPECIFIER_NONE, 1, RELATIVE, ELF_R_386_PC8},
    {SPECIFIER_PLT, 4, EITHER, ELF_R_386_PLT32},
    {SPECIFIER_GOT, 4, ABSOLUTE, ELF_R_386_GOT32},
    {SPECIFIER_GOTX, 4, ABSOLUTE, ELF_R_386_GOT32X},
    {SPECIFIER_GOTOFF, 4, ABSOLUTE, ELF_R_386_GOTOFF},
    {SPECIFIER_GOTPC, 4, EITHER, ELF_R_386_GOTPC},
    {SPECIFIER_SIZE, 4, ABSOLUTE, ELF_R_386_SIZE32},
    {SPECIFIER_TLSGD, 4, ABSOLUTE, ELF_R_386_TLS_GD},
    {SPECIFIER_TLSLDM, 4, ABSOLUTE, ELF_R_386_TLS_LDM},
    {SPECIFIER_GOTTPOFF, 4, ABSOLUTE, ELF_R_386_TLS_IE_32},
    {SPECIFIER_TPOFF, 4, ABSOLUTE, ELF_R_386_TLS_LE_32},
    {SPECIFIER_NTPOFF, 4, ABSOLUTE, ELF_R_386_TLS_LE},
    {SPECIFIER_DTPOFF, 4, ABSOLUTE, ELF_R_386_TLS_LDO_32},
    {SPECIFIER_GOTNTPOFF, 4, ABSOLUTE, ELF_R_386_TLS_GOTIE},
    {SPECIFIER_INDNTPOFF, 4, ABSOLUTE, ELF_R_386_TLS_IE},
    {SPECIFIER_TLSDESC, 4, ABSOLUTE, ELF_R_386_TLS_GOTDESC},
    {SPECIFIER_TLSCALL, 0, EITHER, ELF_R_386_TLS_DESC_CALL},
    {},
};

typedef struct {
    object_file *object;
    const elf_target *target;
    const object_front_end *front_end;
    object_section *section;
} fixup_resolver;

static void add_to_addend(object_fixup *fixup, uint64_t amount)
{
    fixup->value.addend = (int64_t)((uint64_t)fixup->value.addend + amount);
}

static const char *check_range(const fixup_resolver *resolver, const object_fixup *fixup)
{
    int64_t value = fixup->value.addend;
    /* Except in 64-bit mode, a near branch wraps around with the instruction pointer. */
    bool is_signed = fixup->kind == FIXUP_SIGNED ||
                     (fixup->kind == FIXUP_RELATIVE &&
                      (fixup->size == 1 || (fixup->size == 4 && resolver->target->word_size == 8)));
    if (!fixup->size || (is_signed ? value == x86_sign_extend(value, fixup->size)
                                   : x86_wraps_into(value, fixup->size)))
        return nullptr;
    return arena_format(resolver->object->arena, "the %s %ld does not fit in %u %sbits",
                        fixup->kind == FIXUP_RELATIVE ? "displacement" : "value", value,
                        8U * fixup->size, is_signed ? "signed " : "")
        .data;
}

/* Subtracting a label of the fixup's own section makes the value PC-relative. */
static const char *remove_subtrahend(const fixup_resolver *resolver, object_fixup *fixup)
{
    const object_symbol *minus = object_get_symbol(resolver->object, fixup->value.minus);
    if (minus->section != resolver->section->id || fixup->kind == FIXUP_RELATIVE)
        return arena_format(resolver->object->arena,
                            minus->section == OBJECT_UNDEFINED
                                ? "cannot subtract '%.*s': it is not defined"
                                : "cannot subtract '%.*s': it is in another section",
                            STRING_ARGS(minus->name))
            .data;
    add_to_addend(fixup, fixup->offset - minus->value);
    fixup->value.minus = 0;
    fixup->kind = FIXUP_RELATIVE;
    return nullptr;
}

/* Whether a relocation against the symbol's section would have the same effect. */
static bool can_use_section(const fixup_resolver *resolver, const object_fixup *fixup,
                            const object_symbol *symbol, bool has_offset)
{
    bool is_got_offset = fixup->specifier == SPECIFIER_GOTOFF && fixup->is_displacement &&
                         resolver->target->machine == EM_386;
    bool needs_only_address = fixup->specifier <= SPECIFIER_PLT ||
                              (fixup->specifier == SPECIFIER_EXPLICIT && symbol->is_temporary) ||
                              is_got_offset;
    if (!needs_only_address || !object_is_in_section(symbol) || symbol->binding != OBJECT_LOCAL ||
        symbol->type == OBJECT_IFUNC)
        return false;
    /* In a mergeable section, the linker finds the piece from the symbol plus the addend. */
    uint64_t flags = object_get_section(resolver->object, symbol->section)->flags;
    return !(flags & SHF_TLS) && !(flags & SHF_MERGE && (has_offset || is_got_offset));
}

/* Replaces a local symbol by its section, or by a constant if the fixup is relative to that. */
static void choose_symbol(const fixup_resolver *resolver, object_fixup *fixup, bool has_offset)
{
    object_file *object = resolver->object;
    object_symbol *symbol = object_get_symbol(object, fixup->value.plus);
    if (fixup->specifier == SPECIFIER_SIZE && symbol->binding == OBJECT_LOCAL &&
        object_is_in_section(symbol)) {
        add_to_addend(fixup, symbol->size);
        fixup->value.plus = 0;
        fixup->specifier = SPECIFIER_NONE;
        return;
    }
    bool is_distance = fixup->kind == FIXUP_RELATIVE && fixup->specifier <= SPECIFIER_PLT &&
                       symbol->section == resolver->section->id;
    if (!can_use_section(resolver, fixup, symbol, has_offset && !is_distance)) {
        symbol->is_temporary = false;
        if (fixup->specifier >= SPECIFIER_TLSGD && fixup->specifier <= SPECIFIER_TLSCALL)
            symbol->type = OBJECT_TLS;
        return;
    }
    add_to_addend(fixup, symbol->value - (is_distance ? fixup->offset : 0));
    if (fixup->specifier == SPECIFIER_PLT) {
        fixup->kind = FIXUP_RELATIVE;
        fixup->specifier = SPECIFIER_NONE;
    }
    fixup->value.plus =
        is_distance
            ? 0
            : object_get_section_symbol(object, object_get_section(object, symbol->section));
}

static const char *choose_type(const fixup_resolver *resolver, object_fixup *fixup)
{
    bool is_x86_64 = resolver->target->machine == EM_X86_64;
    addressing required = fixup->kind == FIXUP_RELATIVE ? RELATIVE : ABSOLUTE;
    if (fixup->kind == FIXUP_DATA && fixup->specifier)
        required = EITHER;
    for (const relocation_rule *rule = is_x86_64 ? x86_64_rules : i386_rules; rule->type; rule++) {
        if (rule->specifier != fixup->specifier || rule->size != fixup->size ||
            !(rule->addressing & required))
            continue;
        bool is_signed = is_x86_64 && rule->type == ELF_R_X86_64_32 && fixup->kind == FIXUP_SIGNED;
        fixup->type = is_signed ? ELF_R_X86_64_32S : rule->type;
        return nullptr;
    }
    return arena_format(resolver->object->arena, "%s has no relocation for %s %u-bit field%s",
                        is_x86_64 ? "x86-64" : "i386",
                        required == RELATIVE ? "a PC-relative" : "an absolute", 8U * fixup->size,
                        fixup->specifier ? " with this specifier" : "")
        .data;
}

static const char *add_relocation(const fixup_resolver *resolver, object_fixup *fixup)
{
    const elf_target *target = resolver->target;
    const char *error =
        fixup->specifier == SPECIFIER_EXPLICIT ? nullptr : choose_type(resolver, fixup);
    if (!error && !target->has_addends)
        error = check_range(resolver, fixup);
    else if (!error && target->word_size == 4 && !x86_wraps_into(fixup->value.addend, 4))
        error = "the addend does not fit in 32 bits";
    VECTOR_PUSH(&resolver->section->relocations,
                (object_relocation){fixup->offset, fixup->value.addend, fixup->value.plus,
                                    fixup->type, fixup->size, fixup->kind == FIXUP_RELATIVE});
    return error;
}

static const char *resolve_fixup(const fixup_resolver *resolver, object_fixup fixup)
{
    const elf_target *target = resolver->target;
    /* A specifier applies to an absolute symbol itself, and not to its value. */
    bool names_constant =
        fixup.specifier > SPECIFIER_BRANCH && fixup.value.plus &&
        fixup.specifier != SPECIFIER_EXPLICIT &&
        object_get_symbol(resolver->object, fixup.value.plus)->section == OBJECT_ABSOLUTE;
    const char *error = names_constant
                            ? nullptr
                            : object_evaluate(resolver->object, resolver->front_end, &fixup.value);
    bool has_offset = fixup.value.addend || fixup.value.minus ||
                      (fixup.kind == FIXUP_RELATIVE && target->has_addends);
    if (fixup.specifier == SPECIFIER_BRANCH)
        fixup.specifier = target->machine == EM_X86_64 && fixup.size == 4 && fixup.value.plus &&
                                  !fixup.value.addend
                              ? SPECIFIER_PLT
                              : SPECIFIER_NONE;
    if (!error && fixup.value.minus)
        error = remove_subtrahend(resolver, &fixup);
    if (error)
        return error;
    add_to_addend(&fixup, -(uint64_t)fixup.pc_distance);
    if (fixup.specifier == SPECIFIER_SIZE && fixup.value.plus &&
        object_get_symbol(resolver->object, fixup.value.plus)->is_temporary &&
        !object_get_symbol(resolver->object, fixup.value.plus)->size)
        return "the size of a section or of a temporary label is not supported";
    bool is_relative_to_constant = !fixup.value.plus && fixup.kind == FIXUP_RELATIVE;
    if (fixup.value.plus)
        choose_symbol(resolver, &fixup, has_offset);
    if (fixup.value.plus || fixup.specifier || is_relative_to_constant)
        return add_relocation(resolver, &fixup);
    object_store_field(&resolver->section->contents, fixup.offset, fixup.size, fixup.value.addend);
    return check_range(resolver, &fixup);
}

void elf_resolve_fixups(object_file *object, const elf_target *target,
                        const object_front_end *front_end)
{
    fixup_resolver resolver = {object, target, front_end, nullptr};
    VECTOR_EACH (entry, &object->sections) {
        object_section *section = resolver.section = *entry;
        VECTOR_RESERVE(&section->relocations, section->fixups.count);
        VECTOR_EACH (fixup, &section->fixups) {
            const char *error = resolve_fixup(&resolver, *fixup);
            if (error)
                front_end->report_error(front_end->context, fixup->source, error);
        }
        VECTOR_FREE(&section->fixups);
        section->has_adjacent_relocations = section->relocations.count > 0;
    }
}
