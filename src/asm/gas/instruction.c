/* Parses prefixes and the mnemonic, and runs the other steps. */
#include "asm/gas/instruction.h"

#include "asm/gas/lines.h"
#include "asm/gas/messages.h"
#include "asm/gas/mnemonic.h"
#include "asm/gas/scanner.h"
#include "asm/gas/statement.h"
#include "x86/prefixes.h"

/* pseudo_prefix = "{" name "}" */
static bool parse_pseudo_prefix(gas_state *gas, gas_instruction *instruction)
{
    const char *start = gas->cursor++;
    char buffer[GAS_WORD_CAPACITY];
    lode_string name = gas_to_lower_case(buffer, gas_consume_word(gas));
    if (!gas_expect(gas, '}'))
        return false;
    x86_prefix *scheme = &instruction->x86.prefixes[X86_SLOT_SCHEME];
    if (gas_is_listed(name, "vex vex2"))
        *scheme = X86_VEX;
    else if (gas_is_listed(name, "vex3 evex"))
        *scheme = name.data[0] == 'e' ? X86_EVEX : X86_VEX3;
    else if (gas_is_listed(name, "rex"))
        instruction->prefers_rex = true;
    else if (gas_is_listed(name, "rex2"))
        *scheme = X86_REX2;
    else if (gas_is_listed(name, "nf"))
        instruction->x86.prefixes[X86_SLOT_NO_FLAGS] = X86_NF;
    else if (gas_is_listed(name, "load store"))
        instruction->direction = name.data[0] == 'l' ? X86_DIRECTION_LOAD : X86_DIRECTION_STORE;
    else if (gas_is_listed(name, "disp8 disp16 disp32"))
        instruction->displacement_size = name.data[4] == '8' ? 1 : (name.data[4] == '1' ? 2 : 4);
    else if (!gas_is_listed(name, "nooptimize"))
        return gas_error_in(gas, (lode_string){start, (size_t)(gas->cursor - start)},
                            "the pseudo-prefix '%.*s' is not supported", (int)(gas->cursor - start),
                            start);
    return true;
}

/* data16 and its like name the size that is not the mode's own. */
static bool is_prefix_valid(const gas_state *gas, lode_string name, uint8_t byte)
{
    if ((byte & 0xf0) == PREFIX_REX)
        return gas->mode.bits == 64;
    bool selects_16 = string_ends_with(name, STRING("16")) || name.size == 4 ||
                      string_equal_any_case(name, STRING("aword"));
    if (byte == PREFIX_OPERAND_SIZE)
        return selects_16 == (gas->mode.bits != 16);
    return byte != PREFIX_ADDRESS_SIZE || selects_16 == (gas->mode.bits == 32);
}

/* A prefix on its own is just its byte. */
static bool append_lone_prefixes(gas_state *gas, const gas_instruction *instruction)
{
    x86_encoding encoding = {};
    bool is_valid = gas_merge_prefixes(&encoding, instruction->prefixes, true);
    gas_add_instruction_row(gas);
    buffer_append(&gas->section->output->contents, encoding.bytes, encoding.size);
    gas->section->parent->ends_with_data = !instruction->prefixes.bytes[SLOT_WAIT];
    return is_valid;
}

/* Leaves `instruction->name` empty if there are only prefixes. */
static bool parse_prefixes(gas_state *gas, gas_instruction *instruction, const gas_keyword *keyword)
{
    for (;; keyword = gas_look_up_keyword(gas, instruction->name)) {
        lode_string name = instruction->name;
        if (keyword && !keyword->prefix) {
            instruction->mnemonic = keyword->instruction;
            return true;
        }
        if (keyword && !is_prefix_valid(gas, name, keyword->prefix))
            return gas_error(gas, name.data, "'%.*s' is not a prefix in %u-bit mode",
                             STRING_ARGS(name), gas->mode.bits);
        if (keyword && !gas_add_prefix(&instruction->prefixes, keyword->prefix))
            return gas_error(gas, name.data, "the instruction has a prefix of this kind already");
        gas_consume(gas, '/');
        while (gas_peek(gas) == '{') {
            if (!parse_pseudo_prefix(gas, instruction))
                return false;
        }
        instruction->name = gas_consume_word(gas);
        if (!instruction->name.size)
            return (keyword && gas_is_at_end(gas)) || gas_expected(gas, "an instruction");
    }
}

/* The older spellings of pseudo-prefixes: "mov.s", "jmp.d8" and "jmp.d32". */
static void apply_encoding_suffix(gas_state *gas, gas_instruction *instruction)
{
    lode_string name = instruction->name;
    const char *dot = memrchr(name.data, '.', name.size);
    lode_string suffix = dot ? string_skip(name, (size_t)(dot - name.data)) : name;
    if (suffix.size == name.size || !gas_is_listed(suffix, ".s .d8 .d32"))
        return;
    instruction->mnemonic =
        gas_look_up_keyword(gas, string_slice(name, 0, name.size - suffix.size))->instruction;
    if (suffix.size == 2)
        instruction->direction = X86_DIRECTION_OPPOSITE;
    else
        instruction->displacement_size = suffix.size == 3 ? 1 : 4;
}

/* default_flags = "{" "dfv" "=" [flag {"," flag}] "}" */
static bool parse_default_flags(gas_state *gas, gas_instruction *instruction)
{
    const char *start = gas->cursor++;
    bool is_valid = gas_consume_keyword(gas, "dfv") && gas_consume(gas, '=');
    for (bool has_more = gas_peek(gas) != '}'; is_valid && has_more;
         has_more = gas_consume(gas, ',')) {
        char buffer[GAS_WORD_CAPACITY];
        lode_string name = gas_to_lower_case(buffer, gas_consume_word(gas));
        uint8_t flag = 0;
        is_valid = name.size && x86_parse_default_flags(name, &flag);
        instruction->x86.default_flags |= flag;
    }
    return (is_valid && gas_consume(gas, '}')) ||
           gas_error(gas, start, "expected default flags, such as {dfv=} or {dfv=of,sf,zf,cf}");
}

/* hint = ",pt" | ",pn" */
static bool parse_branch_hint(gas_state *gas, gas_instruction *instruction)
{
    gas->cursor++;
    bool is_taken = gas_consume_keyword(gas, "pt");
    if (!is_taken && !gas_consume_keyword(gas, "pn"))
        return gas_expected(gas, "'pt' or 'pn'");
    return gas_imply_prefix(gas, instruction, is_taken ? PREFIX_DS : PREFIX_CS);
}

/* instruction = {prefix | pseudo_prefix} mnemonic [hint | default_flags] [operand {"," operand}] */
bool gas_assemble_instruction(gas_state *gas, lode_string name, const gas_keyword *keyword)
{
    gas_instruction instruction;
    memset(&instruction.x86, 0, offsetof(x86_instruction, operands));
    memset(&instruction.name, 0, sizeof instruction - offsetof(gas_instruction, name));
    instruction.name = name;
    instruction.mode = gas->mode;
    if (!parse_prefixes(gas, &instruction, keyword))
        return false;
    if (!instruction.name.size)
        return append_lone_prefixes(gas, &instruction);
    if (UNLIKELY(!instruction.mnemonic.mnemonic))
        apply_encoding_suffix(gas, &instruction);
    instruction.x86.mnemonic = instruction.mnemonic.mnemonic;
    if (UNLIKELY(!instruction.x86.mnemonic))
        return gas_reject_keyword(gas, instruction.name);
    if (*gas->cursor == ',' && instruction.mnemonic.rule >= RULE_JUMP &&
        !parse_branch_hint(gas, &instruction))
        return false;
    if (UNLIKELY(gas_peek(gas) == '{') && x86_takes_default_flags(instruction.x86.mnemonic) &&
        !parse_default_flags(gas, &instruction))
        return false;
    if (!gas_parse_operands(gas, &instruction) || !gas_adjust_instruction(gas, &instruction))
        return false;
    gas_add_instruction_row(gas);
    gas->section->parent->ends_with_data = false;
    if (!gas_is_relaxable(&instruction))
        return gas_encode_instruction(gas, &instruction);
    gas_append_jump(gas, &instruction);
    return true;
}
