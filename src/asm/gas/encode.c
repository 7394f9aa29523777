/* Runs the encoder, and appends the bytes and their fixups to the section. */
#include "asm/gas/input.h"
#include "asm/gas/instruction.h"
#include "asm/gas/messages.h"
#include "asm/gas/mnemonic.h"
#include "asm/gas/registers.h"
#include "object/object.h"
#include "x86/prefixes.h"

#include <elf.h>

constexpr unsigned MAX_INSTRUCTION_SIZE = 15;

static const x86_form *try_encoding(const gas_instruction *instruction, x86_encoding *encoding)
{
    return x86_encode_gnu(&instruction->x86, &instruction->mode, instruction->direction, encoding);
}

/* ---- What the operands leave open ---- */

/* Each form takes a rounding mode after a particular operand, and GNU syntax does not say which. */
static const x86_form *try_rounding_operands(gas_instruction *instruction, x86_encoding *encoding)
{
    x86_instruction *x86 = &instruction->x86;
    for (uint8_t end = x86->operand_count; end > 0; end--) {
        x86->rounding_operand = end - 1;
        const x86_form *form = try_encoding(instruction, encoding);
        if (form)
            return form;
    }
    x86->rounding_operand = x86->operand_count ? x86->operand_count - 1 : 0;
    return nullptr;
}

/* Succeeds only if exactly one count fits. */
static const x86_form *try_broadcast_counts(gas_instruction *instruction, x86_operand *memory,
                                            x86_encoding *encoding)
{
    uint8_t fitting_count = 0;
    for (memory->broadcast = 2; memory->broadcast <= 32; memory->broadcast *= 2) {
        if (try_encoding(instruction, encoding))
            fitting_count = fitting_count ? IMPLIED_BROADCAST : memory->broadcast;
    }
    memory->broadcast = fitting_count ? fitting_count : IMPLIED_BROADCAST;
    return try_encoding(instruction, encoding);
}

/* Intel syntax gives a size even where the table has none, or that of a whole register. */
static const x86_form *try_without_size(gas_instruction *instruction, unsigned index,
                                        x86_encoding *encoding)
{
    x86_operand *memory = &instruction->x86.operands[index];
    uint8_t size = memory->size;
    memory->size = 0;
    const x86_form *form = try_encoding(instruction, encoding);
    const x86_pattern *pattern = form ? &x86_patterns[form->patterns[index]] : nullptr;
    memory->size = size == 6 ? 0 : size;
    return pattern && (!pattern->size || (size == 4 && pattern->tolerated & TRAIT(X86_CLASS_MMX)))
               ? form
               : nullptr;
}

static const x86_form *try_default_size(gas_state *gas, gas_instruction *instruction,
                                        x86_operand *memory, x86_encoding *encoding)
{
    lode_string name = x86_mnemonic_name(instruction->x86.mnemonic);
    memory->size = gas->mode.bits == 16 ? 2 : 4;
    if (instruction->mnemonic.rule == RULE_EXTEND)
        memory->size = 1;
    else if (instruction->mnemonic.rule == RULE_FLOAT)
        memory->size = string_starts_with(name, STRING("fi")) ? 2 : 4;
    const x86_form *form = try_encoding(instruction, encoding);
    if (form)
        gas_warn(gas, instruction->name.data,
                 "there is no size suffix and no register; assuming %u bits", 8U * memory->size);
    else
        memory->size = 0;
    return form;
}

static const x86_form *find_encoding(gas_state *gas, gas_instruction *instruction,
                                     x86_encoding *encoding)
{
    int index = gas_find_memory_operand(instruction);
    x86_operand *memory = index < 0 ? nullptr : &instruction->x86.operands[index];
    if (UNLIKELY(instruction->x86.rounding))
        return try_rounding_operands(instruction, encoding);
    if (UNLIKELY(memory && memory->broadcast == IMPLIED_BROADCAST))
        return try_broadcast_counts(instruction, memory, encoding);
    const x86_form *form =
        memory && memory->size == 6 ? nullptr : try_encoding(instruction, encoding);
    if (LIKELY(form || !memory))
        return form;
    if (gas->is_intel)
        return memory->size && instruction->mnemonic.rule < RULE_JUMP
                   ? try_without_size(instruction, (unsigned)index, encoding)
                   : nullptr;
    return memory->size ? nullptr : try_default_size(gas, instruction, memory, encoding);
}

/* ---- Messages ---- */

static lode_string get_operands_text(const gas_instruction *instruction)
{
    const char *end = instruction->name.data + instruction->name.size;
    for (unsigned index = 0; index < instruction->x86.operand_count; index++) {
        lode_string text = instruction->operands[index].text;
        end = text.data + text.size > end ? text.data + text.size : end;
    }
    return (lode_string){instruction->name.data, (size_t)(end - instruction->name.data)};
}

static bool report_failure(gas_state *gas, const gas_instruction *instruction)
{
    x86_explanation explanation =
        x86_explain_failure(&instruction->x86, &instruction->mode, 0, X86_SYNTAX_GNU);
    lode_string range =
        explanation.operand < 0 || explanation.operand >= instruction->x86.operand_count
            ? get_operands_text(instruction)
            : instruction->operands[explanation.operand].text;
    lode_string message = explanation.message.count
                              ? buffer_string(&explanation.message)
                              : STRING("the instruction has no encoding of the requested kind");
    gas_error_in(gas, range, "%.*s", STRING_ARGS(message));
    if (explanation.hint.count)
        gas_note(gas, "%.*s", STRING_ARGS(buffer_string(&explanation.hint)));
    VECTOR_FREE(&explanation.message);
    VECTOR_FREE(&explanation.hint);
    return false;
}

/* A changed value is an error, a truncated one a warning. The other classes concern NASM. */
static bool report_warnings(gas_state *gas, const gas_instruction *instruction, uint32_t warnings)
{
    for (; warnings; warnings &= warnings - 1) {
        x86_warning_text text = x86_describe_warning((unsigned)__builtin_ctz(warnings));
        if (strcmp(text.class_name, "number-overflow-value") == 0 ||
            strcmp(text.class_name, "register-overlap") == 0 ||
            strcmp(text.class_name, "other") == 0)
            return gas_error_in(gas, get_operands_text(instruction), "%s", text.message);
        if (strcmp(text.class_name, "number-overflow") == 0)
            gas_warn(gas, instruction->name.data, "%s", text.message);
    }
    return true;
}

/* ---- Prefixes ---- */

/* The encoder needs to know of an address-size prefix, since that changes the address. */
static void move_address_size_prefix(gas_instruction *instruction)
{
    if (instruction->prefixes.bytes[SLOT_ADDRESS_SIZE] &&
        gas_find_memory_operand(instruction) >= 0) {
        instruction->prefixes.bytes[SLOT_ADDRESS_SIZE] = 0;
        instruction->x86.prefixes[X86_SLOT_ADDRESS_SIZE] = X86_ASP;
    }
}

static bool has_high_byte_register(const x86_instruction *instruction)
{
    for (unsigned index = 0; index < instruction->operand_count; index++) {
        if (X86_CLASS_OF(instruction->operands[index].reg) == X86_CLASS_GPR8_HIGH)
            return true;
    }
    return false;
}

/* Whether the prefix would make the processor decode another instruction, or another length. */
static bool is_changed_by_size_prefix(const gas_instruction *instruction, const x86_form *form)
{
    constexpr x86_traits VECTORS = TRAIT(X86_CLASS_MMX) | TRAIT(X86_CLASS_XMM);
    for (unsigned index = 0; index < form->operand_count; index++) {
        const x86_pattern *pattern = &x86_patterns[form->patterns[index]];
        bool is_wide_immediate = pattern->tolerated & TRAIT_IMMEDIATE && pattern->size > 1;
        if (pattern->tolerated & VECTORS ||
            (is_wide_immediate && form->operand_bits && !(form->flags & X86_FORM_W) &&
             !instruction->prefixes.bytes[SLOT_REX]))
            return true;
    }
    return false;
}

static const char *check_prefixes(const gas_instruction *instruction, const x86_form *form)
{
    const uint8_t *bytes = instruction->prefixes.bytes;
    if (bytes[SLOT_LOCK] &&
        !(form->flags & X86_FORM_LOCK && gas_find_memory_operand(instruction) >= 0))
        return "this instruction cannot be locked";
    if (form->scheme != X86_SCHEME_LEGACY &&
        (bytes[SLOT_OPERAND_SIZE] || bytes[SLOT_REPEAT] || bytes[SLOT_REX]))
        return "this prefix is invalid before a VEX or EVEX instruction";
    if (bytes[SLOT_OPERAND_SIZE] && is_changed_by_size_prefix(instruction, form))
        return "an operand-size prefix would change the operation or its length";
    return nullptr;
}

static bool add_prefixes(gas_state *gas, gas_instruction *instruction, const x86_form *form,
                         x86_encoding *encoding)
{
    uint8_t *bytes = instruction->prefixes.bytes;
    bool has_rex2 = gas->mode.bits == 64 && x86_has_rex2_prefix(encoding);
    if (has_rex2 && bytes[SLOT_REX])
        return gas_error(gas, gas->statement, "a REX prefix is invalid before a REX2 prefix");
    if (instruction->prefers_rex && gas->mode.bits == 64 && !has_rex2 &&
        !has_high_byte_register(&instruction->x86))
        bytes[SLOT_REX] |= PREFIX_REX;
    if (form->flags & X86_FORM_REPEAT && bytes[SLOT_REPEAT] == PREFIX_REPEAT)
        bytes[SLOT_REPEAT] = 0;
    const char *error = check_prefixes(instruction, form);
    if (!error && !gas_merge_prefixes(encoding, instruction->prefixes, gas->mode.bits == 64))
        error = "the instruction has two prefixes of the same kind";
    if (!error && encoding->size > MAX_INSTRUCTION_SIZE)
        error = "the instruction is longer than the processor's limit of 15 bytes";
    return !error || gas_error(gas, gas->statement, "%s", error);
}

/* ---- Fixups ---- */

/* Whether the psABI lets the linker replace this load from the GOT. */
static bool is_relaxable_load(const gas_state *gas, const x86_form *form,
                              const x86_encoding *encoding, const x86_field *field)
{
    uint8_t opcode = form->opcode;
    uint8_t modrm = encoding->bytes[field->offset - 1];
    bool is_promoted = form->map == X86_MAP_APX && opcode != 0x8b && opcode != 0xff;
    bool is_multiplication =
        opcode == 0xaf &&
        (is_promoted || (form->map == 1 && gas->mode.bits == 64 && x86_has_rex2_prefix(encoding)));
    if (is_multiplication ||
        (is_promoted && form->evex_bits == X86_EVEX_ND && (opcode & 0xc7) == 0x01))
        return !gas->options->has_no_relaxable_relocations && form->operand_bits >= 32;
    if ((!is_promoted && (form->scheme != X86_SCHEME_LEGACY || form->map)) ||
        form->operand_bits == (gas->mode.bits == 16 ? 32 : 16) || field->size != 4 ||
        !(form->locations & X86_LOCATION_RM))
        return false;
    if (gas->target.machine == EM_386 && (modrm & 0xc7) == 0x05 &&
        encoding->bytes[field->offset - 2] == opcode)
        return true; /* without a base register, the linker must know the instruction */
    return !gas->options->has_no_relaxable_relocations &&
           (opcode == 0x8b || opcode == 0x85 || (opcode & 0xc7) == 0x03 ||
            (opcode == 0xff && form->digit % 2 == 0 && form->digit));
}

static bool has_rex_prefix(const x86_encoding *encoding, const x86_field *field)
{
    return field->offset >= 3 && (encoding->bytes[field->offset - 3] & 0xf0) == PREFIX_REX;
}

/* The relocation for an instruction with a REX2 or EVEX prefix tells the linker where that is. */
static object_specifier select_apx_specifier(object_specifier specifier, unsigned code_size,
                                             bool is_relaxable)
{
    if (specifier == SPECIFIER_GOTPCREL && is_relaxable)
        return code_size == 4 ? SPECIFIER_CODE_4_GOTPCRELX : SPECIFIER_CODE_6_GOTPCRELX;
    if (specifier == SPECIFIER_GOTTPOFF)
        return code_size == 4 ? SPECIFIER_CODE_4_GOTTPOFF : SPECIFIER_CODE_6_GOTTPOFF;
    return specifier == SPECIFIER_TLSDESC && code_size == 4 ? SPECIFIER_CODE_4_TLSDESC : specifier;
}

static object_fixup make_fixup(const gas_state *gas, const gas_instruction *instruction,
                               const x86_form *form, const x86_encoding *encoding,
                               const x86_field *field)
{
    const gas_operand *operand = &instruction->operands[field->operand];
    object_fixup fixup = {operand->value, .source = gas_locate(gas, operand->text.data),
                          .size = field->size, .kind = FIXUP_OPERAND,
                          .specifier = operand->specifier};
    fixup.is_displacement = instruction->x86.operands[field->operand].kind == X86_OPERAND_MEMORY;
    if (field->kind == X86_FIELD_RELATIVE) {
        fixup.kind = FIXUP_RELATIVE;
        fixup.pc_distance = encoding->size - field->offset;
    } else if (field->effective_size > field->size) {
        fixup.kind = FIXUP_SIGNED;
    }
    if (LIKELY(fixup.specifier <= SPECIFIER_PLT))
        return fixup;
    /* "$_GLOBAL_OFFSET_TABLE_" is relative to the start of the instruction. */
    if (fixup.specifier == SPECIFIER_GOTPC && fixup.kind != FIXUP_RELATIVE && !fixup.value.minus)
        fixup.value.addend = (int64_t)((uint64_t)fixup.value.addend + field->offset);
    bool is_relaxable = fixup.is_displacement && is_relaxable_load(gas, form, encoding, field);
    unsigned code_size = gas->mode.bits == 64 ? x86_get_apx_code_size(encoding, field) : 0;
    if (code_size && fixup.kind == FIXUP_RELATIVE)
        fixup.specifier = select_apx_specifier(fixup.specifier, code_size, is_relaxable);
    if (code_size || !is_relaxable)
        return fixup;
    if (fixup.specifier == SPECIFIER_GOT && gas->target.machine == EM_386)
        fixup.specifier = SPECIFIER_GOTX;
    else if (fixup.specifier == SPECIFIER_GOTPCREL && fixup.kind == FIXUP_RELATIVE)
        fixup.specifier =
            has_rex_prefix(encoding, field) ? SPECIFIER_REX_GOTPCRELX : SPECIFIER_GOTPCRELX;
    return fixup;
}

static bool append_encoding(gas_state *gas, const gas_instruction *instruction,
                            const x86_form *form, const x86_encoding *encoding)
{
    object_section *section = gas->section->output;
    lode_buffer *out = &section->contents;
    size_t start = out->count;
    VECTOR_RESERVE(out, sizeof encoding->bytes);
    memcpy(out->items + start, encoding->bytes, sizeof encoding->bytes);
    out->count += encoding->size;
    for (const x86_field *field = encoding->fields;
         field < encoding->fields + encoding->field_count; field++) {
        object_fixup fixup = make_fixup(gas, instruction, form, encoding, field);
        fixup.offset = (uint32_t)(start + field->offset);
        /* A number before (%rip) is the displacement itself. */
        if (instruction->x86.operands[field->operand].flags & X86_REL &&
            !fixup.value.plus == !fixup.value.minus && !fixup.specifier) {
            fixup.kind = FIXUP_SIGNED;
            fixup.pc_distance = 0;
        }
        VECTOR_PUSH(&section->fixups, fixup);
    }
    /* @tlscall marks the call, and has no field. */
    const gas_operand *first = &instruction->operands[0];
    if (instruction->x86.operand_count && UNLIKELY(first->specifier == SPECIFIER_TLSCALL))
        VECTOR_PUSH(&section->fixups,
                    (object_fixup){first->value, (uint32_t)start, gas_locate(gas, first->text.data),
                                   .specifier = SPECIFIER_TLSCALL});
    return true;
}

bool gas_encode_instruction(gas_state *gas, gas_instruction *instruction)
{
    /* The linker's replacements for these need a REX prefix, which x32's registers do not imply. */
    if (UNLIKELY(gas->options->target == GAS_X32) && instruction->x86.operand_count == 2)
        instruction->prefers_rex |= instruction->operands[1].specifier == SPECIFIER_GOTTPOFF ||
                                    instruction->operands[1].specifier == SPECIFIER_TLSDESC;
    bool has_prefixes = instruction->prefixes.has_any || instruction->prefers_rex;
    if (UNLIKELY(has_prefixes))
        move_address_size_prefix(instruction);
    x86_encoding encoding;
    const x86_form *form = find_encoding(gas, instruction, &encoding);
    if (UNLIKELY(!form))
        return report_failure(gas, instruction);
    if (UNLIKELY(encoding.warnings) && !report_warnings(gas, instruction, encoding.warnings))
        return false;
    /* The encoder has NASM's order for the two size prefixes. */
    has_prefixes |=
        encoding.bytes[0] == PREFIX_OPERAND_SIZE && encoding.bytes[1] == PREFIX_ADDRESS_SIZE;
    if (UNLIKELY(has_prefixes) && !add_prefixes(gas, instruction, form, &encoding))
        return false;
    return append_encoding(gas, instruction, form, &encoding);
}
