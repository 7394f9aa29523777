#include "asm/nasm/instruction.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/emit.h"

/* ---- Parsing ---- */

size_t parser_peek_braced(const asm_parser *parser, char buffer[KEYWORD_CAPACITY],
                          lode_string *name)
{
    char text[KEYWORD_CAPACITY];
    size_t size = 0;
    for (const asm_token *token = parser->next; (*token)->kind != TOKEN_END; token++) {
        if (size + (*token)->size >= sizeof text)
            break;
        memcpy(text + size, (*token)->text, (*token)->size);
        size += (*token)->size;
        if ((*token)->code == '}') {
            *name = keyword_lower_case(buffer, (lode_string){text, size});
            return (size_t)(token + 1 - parser->next);
        }
    }
    return 0;
}

static bool check_prefix(asm_state *as, asm_tokens written, x86_prefix_result result)
{
    if (result == X86_PREFIX_REDUNDANT)
        asm_warn(as, WARNING_OTHER, written, "this prefix is given twice");
    return result != X86_PREFIX_CONFLICTS ||
           asm_error(as, written, "this prefix conflicts with an earlier one");
}

static x86_prefix_result add_segment(x86_instruction *instruction, x86_register segment)
{
    x86_register earlier = instruction->segment;
    instruction->segment = segment;
    instruction->is_segment_a_prefix = true;
    if (!earlier)
        return X86_PREFIX_ADDED;
    return earlier == segment ? X86_PREFIX_REDUNDANT : X86_PREFIX_CONFLICTS;
}

/* prefix = "lock" | "rep" | ... | segment-register | "{" ("vex" | "evex" | ...) "}" */
bool instruction_parse_prefix(asm_parser *parser, asm_instruction *instruction, bool *is_taken)
{
    const asm_token *start = parser->next;
    asm_keyword keyword = get_keyword(*start);
    x86_prefix_result result = X86_PREFIX_ADDED;
    if (keyword == KEYWORD_PREFIX) {
        result = x86_add_prefix(&instruction->x86, (x86_prefix)(*parser->next++)->detail);
    } else if (keyword == KEYWORD_REGISTER && X86_CLASS_OF((*start)->detail) == X86_CLASS_SEGMENT) {
        result = add_segment(&instruction->x86, (*parser->next++)->detail);
    } else if ((*start)->code == '{') {
        char buffer[KEYWORD_CAPACITY];
        lode_string name;
        size_t count = parser_peek_braced(parser, buffer, &name);
        x86_prefix prefix = count ? x86_find_prefix(name) : 0;
        parser->next += count;
        if (prefix)
            result = x86_add_prefix(&instruction->x86, prefix);
        else if (count && word_is_one_of(name, "{pt} {pn}"))
            result =
                add_segment(&instruction->x86,
                            x86_find_register(name.data[2] == 't' ? STRING("ds") : STRING("cs")));
        else
            return asm_error(parser->as, parser_since(parser, start),
                             "expected a prefix such as {evex} or {vex3}");
    }
    *is_taken = parser->next != start;
    return check_prefix(parser->as, parser_since(parser, start), result);
}

static bool reject_rest(asm_parser *parser)
{
    const asm_token *last = parser->next - 1;
    if (word_is_one_of(atom_text(*last), "offset ptr"))
        return asm_error(parser->as, AT_TOKEN(last),
                         "NASM has no '%s': 'name' is an address, and '[name]' what is there",
                         (*last)->text);
    return asm_expected(parser->as, parser->next, "',' or the end of the line");
}

/* default-flags = "{" "dfv" "=" [flag {"," flag}] "}" [","] */
static bool parse_default_flags(asm_parser *parser, x86_instruction *instruction)
{
    const asm_token *start = parser->next;
    char buffer[KEYWORD_CAPACITY];
    lode_string text = {};
    parser->next += parser_peek_braced(parser, buffer, &text);
    lode_string opening = STRING("{dfv=");
    if (!string_starts_with(text, opening) ||
        !x86_parse_default_flags(string_slice(text, opening.size, text.size - 1),
                                 &instruction->default_flags))
        return asm_error(parser->as, parser_since(parser, start),
                         "expected default flags, such as {dfv=} or {dfv=of,sf,zf,cf}");
    parser_consume(parser, ',');
    return true;
}

[[gnu::cold, gnu::noinline]] static bool parse_braces_after_mnemonic(asm_parser *parser,
                                                                     asm_instruction *instruction)
{
    if (x86_takes_default_flags(instruction->x86.mnemonic))
        return parse_default_flags(parser, &instruction->x86);
    bool is_taken = true;
    while ((*parser->next)->code == '{')
        if (!instruction_parse_prefix(parser, instruction, &is_taken))
            return false;
    return true;
}

/* instruction = mnemonic [default-flags | {prefix}] [operand {("," | ":") operand} [","]] */
bool instruction_parse(asm_parser *parser, asm_instruction *instruction)
{
    instruction->written.start = parser->next;
    if (!parser_is_done(parser))
        instruction->x86.mnemonic = (*parser->next++)->detail;
    if (UNLIKELY((*parser->next)->code == '{') && !parse_braces_after_mnemonic(parser, instruction))
        return false;
    while (!parser_is_done(parser)) {
        if (instruction->x86.operand_count == X86_MAX_OPERANDS)
            return asm_error(parser->as, AT_TOKEN(parser->next),
                             "no instruction has more than %d operands", X86_MAX_OPERANDS);
        if (!operand_parse(parser, instruction))
            return false;
        if (!parser_is_done(parser) && !parser_consume(parser, ',') && !parser_consume(parser, ':'))
            return reject_rest(parser);
    }
    instruction->written.end = parser->next;
    return true;
}

/* ---- Encoding ---- */

static bool report_failure(asm_state *as, const asm_instruction *instruction)
{
    const x86_instruction *x86 = &instruction->x86;
    x86_explanation explanation =
        x86_explain_failure(x86, &as->current.modes.x86, as->position.offset, X86_SYNTAX_NASM);
    asm_tokens offending_token = instruction->written;
    if (explanation.operand >= 0)
        offending_token = instruction->details[explanation.operand].written;
    else if (x86->operand_count)
        offending_token = tokens_rest(offending_token);
    asm_error(as, offending_token, "%.*s", STRING_ARGS(buffer_string(&explanation.message)));
    if (explanation.hint.count)
        asm_note(as, "%.*s", STRING_ARGS(buffer_string(&explanation.hint)));
    if (x86->operand_count && x86->operands[0].kind == X86_OPERAND_IMMEDIATE &&
        instruction->details[0].address.section && explanation.operand <= 0)
        asm_note(as, "a label is an address; what is stored there is written in brackets");
    VECTOR_FREE(&explanation.message);
    VECTOR_FREE(&explanation.hint);
    return false;
}

static void report_warnings(asm_state *as, const asm_instruction *instruction, uint32_t warnings)
{
    for (; warnings; warnings &= warnings - 1) {
        x86_warning_text text = x86_describe_warning((unsigned)__builtin_ctz(warnings));
        asm_warn(as, warning_find(text.class_name), instruction->written, "%s", text.message);
    }
}

static void emit_with_fixups(asm_state *as, const asm_instruction *instruction,
                             const x86_encoding *encoding)
{
    int64_t end = as->position.offset + encoding->size;
    size_t done = 0;
    for (size_t index = 0; index < encoding->field_count; index++) {
        const x86_field *slot = &encoding->fields[index];
        const operand_details *details = &instruction->details[slot->operand];
        asm_fixup field = {
            .target = details->address,
            .counts_from = end,
            .size = slot->size,
            .effective_size = slot->effective_size,
            .kind = slot->kind,
            .dependence = details->dependence,
            .is_jump = slot->kind == X86_FIELD_RELATIVE,
            .written = details->written,
        };
        if (UNLIKELY(field.target.wrt) && as->current.modes.x86.bits == 64)
            field.apx_code_size = (uint8_t)x86_get_apx_code_size(encoding, slot);
        emit_bytes(as, encoding->bytes + done, slot->offset - done);
        emit_fixup(as, &field);
        done = (size_t)slot->offset + slot->size;
    }
    emit_bytes(as, encoding->bytes + done, encoding->size - done);
}

/* The default flags can also be a number, as in "ccmpe 9, eax, ebx". */
static bool has_numeric_default_flags(const x86_instruction *x86)
{
    return x86_takes_default_flags(x86->mnemonic) && !x86->default_flags &&
           x86->operand_count == 3 && x86->operands[0].kind == X86_OPERAND_IMMEDIATE;
}

static bool convert_default_flags(asm_state *as, asm_instruction *instruction)
{
    x86_instruction *x86 = &instruction->x86;
    const x86_operand *flags = &x86->operands[0];
    if ((flags->value_kind != X86_VALUE_NUMBER || (uint64_t)flags->value > 15) && emit_is_final(as))
        return asm_error(as, instruction->details[0].written,
                         "the default flags must be a number from 0 to 15");
    x86->default_flags = flags->value & 15;
    x86->operand_count--;
    memmove(x86->operands, x86->operands + 1, x86->operand_count * sizeof *x86->operands);
    memmove(instruction->details, instruction->details + 1,
            x86->operand_count * sizeof *instruction->details);
    return true;
}

[[gnu::cold, gnu::noinline]] static bool handle_failure(asm_state *as, asm_instruction *instruction)
{
    if (has_numeric_default_flags(&instruction->x86))
        return convert_default_flags(as, instruction) && instruction_emit(as, instruction);
    /* With other values, a later pass may find a form. */
    as->current.progress.size_may_change |= as->current.progress.must_be_kept;
    return !emit_is_final(as) || report_failure(as, instruction);
}

bool instruction_emit(asm_state *as, asm_instruction *instruction)
{
    x86_encoding encoding;
    if (!x86_encode(&instruction->x86, &as->current.modes.x86, as->position.offset, &encoding))
        return handle_failure(as, instruction);
    if (encoding.is_relaxable_jump &&
        instruction->x86.operands[0].value_kind != X86_VALUE_ELSEWHERE) {
        instruction->is_relaxable_jump = true;
        emit_size_depends_on(
            as, combine_dependence(instruction->details[0].dependence, as->position.dependence));
    }
    if (encoding.field_count)
        emit_with_fixups(as, instruction, &encoding);
    else
        emit_start_of(as, encoding.bytes, sizeof encoding.bytes, encoding.size);
    if (UNLIKELY(encoding.warnings) && emit_is_final(as))
        report_warnings(as, instruction, encoding.warnings);
    return true;
}

static uint8_t get_size_for_target(const asm_state *as, x86_instruction jump, int64_t target)
{
    x86_encoding encoding;
    jump.operands[0].value_kind = X86_VALUE_THIS_SECTION;
    jump.operands[0].value = target;
    return x86_encode(&jump, &as->current.modes.x86, 0, &encoding) ? encoding.size : 0;
}

void instruction_measure_jump(const asm_state *as, const asm_instruction *jump, asm_fragment *item)
{
    item->short_size = get_size_for_target(as, jump->x86, 0);
    item->near_size = get_size_for_target(as, jump->x86, INT16_MAX); /* too far for a short jump */
}
