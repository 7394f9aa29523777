#include "asm/gas/mnemonic.h"

#include "asm/gas/prefixes.h"
#include "asm/gas/scanner.h"
#include "x86/table.h"

static const struct {
    char name[12];
    char table_name[12];
    uint8_t rule;
    uint8_t source_size;
} aliases[] = {
    {"movabs", "mov", RULE_MOVE_ABSOLUTE, 0},
    {"movzb", "movzx", RULE_EXTEND, 1},
    {"movzw", "movzx", RULE_EXTEND, 2},
    {"movzxb", "movzx", RULE_EXTEND, 1},
    {"movzxw", "movzx", RULE_EXTEND, 2},
    {"movsb", "movsx", RULE_EXTEND, 1},
    {"movsw", "movsx", RULE_EXTEND, 2},
    {"movsl", "movsx", RULE_EXTEND, 4},
    {"movsxb", "movsx", RULE_EXTEND, 1},
    {"movsxw", "movsx", RULE_EXTEND, 2},
    {"movsxl", "movsx", RULE_EXTEND, 4},
    {"movsxd", "movsx", RULE_EXTEND, 4},
    {"movs", "movsb", RULE_STRING, 0},
    {"cmps", "cmpsb", RULE_STRING, 0},
    {"stos", "stosb", RULE_STRING, 0},
    {"lods", "lodsb", RULE_STRING, 0},
    {"scas", "scasb", RULE_STRING, 0},
    {"ins", "insb", RULE_STRING, 0},
    {"outs", "outsb", RULE_STRING, 0},
    {"xlat", "xlatb", RULE_STRING, 0},
    {"ljmp", "jmp", RULE_FAR_BRANCH, 0},
    {"lcall", "call", RULE_FAR_BRANCH, 0},
    {"lret", "retf", RULE_IMPLIED_SIZE, 0},
    {"cbtw", "cbw", RULE_NONE, 0},
    {"cwtl", "cwde", RULE_NONE, 0},
    {"cltq", "cdqe", RULE_NONE, 0},
    {"cwtd", "cwd", RULE_NONE, 0},
    {"cltd", "cdq", RULE_NONE, 0},
    {"cqto", "cqo", RULE_NONE, 0},
    {"fcompi", "fcomip", RULE_FLOAT, 0},
    {"fucompi", "fucomip", RULE_FLOAT, 0},
    {"fcmovnae", "fcmovb", RULE_FLOAT, 0},
    {"fcmovna", "fcmovbe", RULE_FLOAT, 0},
    {"fcmovae", "fcmovnb", RULE_FLOAT, 0},
    {"fcmova", "fcmovnbe", RULE_FLOAT, 0},
    {"pmulhrw", "pmulhrwa", RULE_NONE, 0},
    {"xstorerng", "xstore", RULE_NONE, 0},
};

static const struct {
    const char *names;
    uint8_t rule;
} rules[] = {
    {"add and andn not or test xor", RULE_NONE}, /* NASM gives these names suffixes of its own */
    {"mov", RULE_MOVE},
    {"movq", RULE_MOVE_QUADWORD},
    {"movd vmovd", RULE_MOVE_DOUBLEWORD},
    {"movzx movsx", RULE_EXTEND},
    {"crc32", RULE_CHECKSUM},
    {"rol ror rcl rcr shl sal shr sar", RULE_SHIFT},
    {"shld shrd", RULE_DOUBLE_SHIFT},
    {"div idiv", RULE_DIVIDE},
    {"xchg", RULE_EXCHANGE},
    {"in out", RULE_PORT},
    {"movsd cmpsd stosd lodsd scasd insd outsd", RULE_STRING_OR_SCALAR},
    {"push pop", RULE_STACK},
    {"ret leave enter pushf popf pusha popa", RULE_IMPLIED_STACK},
    {"retf iret sysret sysexit lgdt lidt sgdt sidt fxsave fxrstor xsave xrstor xsaveopt pcmpestri "
     "pcmpestrm fldenv fstenv fnstenv fsave fnsave frstor",
     RULE_IMPLIED_SIZE},
    {"int", RULE_INTERRUPT},
    {"pextrb pextrw pinsrb pinsrw pmovmskb movmskps movmskpd extractps vpextrb vpextrw vpinsrb "
     "vpinsrw vextractps sldt str lar lsl tpause umwait",
     RULE_NARROW_REGISTER},
    {"arpl lldt ltr verr verw lkgs", RULE_SELECTOR},
    {"bound invlpga monitor monitorx mwait mwaitx vmrun vmload vmsave skinit",
     RULE_IMPLIED_REGISTERS},
    {"fstsw fnstsw", RULE_STATUS_WORD},
    {"call", RULE_CALL},
    {"loop loope loopz loopne loopnz", RULE_LOOP},
    {"jcxz jecxz jrcxz xbegin", RULE_OTHER_BRANCH},
};

/* A name without a suffix. `is_listed` tells whether one of the tables above has it. */
static gas_mnemonic find_stem(lode_string name, bool *is_listed)
{
    *is_listed = true;
    for (size_t index = 0; index < COUNT_OF(aliases); index++) {
        if (name.size && *name.data == *aliases[index].name &&
            string_equal(name, string_from(aliases[index].name)))
            return (gas_mnemonic){x86_find_mnemonic(string_from(aliases[index].table_name)),
                                  aliases[index].rule, .source_size = aliases[index].source_size};
    }
    gas_mnemonic found = {.mnemonic = x86_find_mnemonic(name)};
    for (size_t index = 0; found.mnemonic && index < COUNT_OF(rules); index++) {
        if (gas_is_listed(name, rules[index].names))
            return (gas_mnemonic){found.mnemonic, .rule = rules[index].rule};
    }
    *is_listed = false;
    if (found.mnemonic && x86_first_form(found.mnemonic)->flags & X86_FORM_RELAXED)
        found.rule = RULE_JUMP;
    else if (found.mnemonic && *name.data == 'f')
        found.rule = RULE_FLOAT;
    return found;
}

/* For the x87, the same letters mean other sizes, which differ between integers and floats. */
static uint8_t get_suffix_size(lode_string stem, uint8_t rule, char letter, bool is_intel)
{
    bool is_integer = string_starts_with(stem, STRING("fi"));
    bool is_vector =
        string_starts_with(stem, STRING("vcvt")) || string_starts_with(stem, STRING("vfpclass"));
    switch (letter) {
    case 'b':
        return 1;
    case 'w':
        return 2;
    case 'l':
        return rule == RULE_FLOAT && !is_integer ? 8 : 4;
    case 'd':
        return is_intel ? 4 : 0;
    case 'q':
        return 8;
    case 's':
        if (stem.data[0] != 'f')
            return 0;
        return is_integer || rule != RULE_FLOAT ? 2 : 4;
    case 't':
        return rule == RULE_FLOAT ? 10 : 0;
    default:
        return is_vector && letter >= 'x' && letter <= 'z' ? (uint8_t)(16 << (letter - 'x')) : 0;
    }
}

static gas_mnemonic find_suffixed(lode_string name, bool is_intel, bool *is_listed)
{
    *is_listed = false;
    if (name.size < 2)
        return (gas_mnemonic){};
    bool is_long_long = string_starts_with(name, STRING("fi")) &&
                        string_ends_with(name, STRING("ll")) &&
                        !string_equal(name, STRING("fimull"));
    lode_string stem = string_slice(name, 0, name.size - 1 - is_long_long);
    gas_mnemonic found = find_stem(stem, is_listed);
    found.size =
        is_long_long ? 8 : get_suffix_size(stem, found.rule, name.data[name.size - 1], is_intel);
    return found.size && found.mnemonic ? found : (gas_mnemonic){};
}

/* Comparisons whose names include the predicate, where the table has only the general form. */
static gas_mnemonic find_comparison(lode_string name)
{
    static const char xop_predicates[][6] = {"lt", "le", "gt", "ge", "eq", "neq", "false", "true"};
    char text[GAS_WORD_CAPACITY + 1];
    if (name.size < 7 || name.size > GAS_WORD_CAPACITY)
        return (gas_mnemonic){};
    if (string_starts_with(name, STRING("vcmp")) && string_ends_with(name, STRING("h"))) {
        snprintf(text, sizeof text, "%.*ss", (int)name.size - 1, name.data);
        x86_mnemonic single = x86_find_mnemonic(string_from(text));
        if (single)
            return (gas_mnemonic){x86_find_mnemonic(name.data[name.size - 2] == 'p'
                                                        ? STRING("vcmpph")
                                                        : STRING("vcmpsh")),
                                  RULE_PREDICATE, .source_size = x86_first_form(single)->suffix};
    }
    for (uint8_t index = 0;
         string_starts_with(name, STRING("vpcom")) && index < COUNT_OF(xop_predicates); index++) {
        lode_string predicate = string_from(xop_predicates[index]);
        if (!string_starts_with(string_skip(name, 5), predicate))
            continue;
        snprintf(text, sizeof text, "vpcom%.*s",
                 STRING_ARGS(string_skip(name, 5 + predicate.size)));
        return (gas_mnemonic){x86_find_mnemonic(string_from(text)), RULE_PREDICATE,
                              .source_size = index};
    }
    return (gas_mnemonic){};
}

gas_mnemonic gas_find_mnemonic(lode_string name, bool is_intel)
{
    bool is_listed;
    bool is_stem_listed;
    gas_mnemonic exact = find_stem(name, &is_listed);
    if (is_listed)
        return exact;
    gas_mnemonic suffixed = find_suffixed(name, is_intel, &is_stem_listed);
    bool prefers_stem = is_stem_listed && suffixed.mnemonic && !string_ends_with(name, STRING("d"));
    if (prefers_stem || (!exact.mnemonic && suffixed.mnemonic && !x86_find_unsupported(name)))
        return suffixed;
    return exact.mnemonic ? exact : find_comparison(name);
}

/* rex = "rex" ["64"] ["x"] ["y"] ["z"] | "rex." ["w"] ["r"] ["x"] ["b"] */
static uint8_t find_rex_prefix(lode_string rest)
{
    static const char spellings[2][4][3] = {{"64", "x", "y", "z"}, {"w", "r", "x", "b"}};
    bool has_dot = rest.size > 1 && rest.data[0] == '.';
    rest = string_skip(rest, has_dot);
    unsigned byte = PREFIX_REX;
    for (unsigned index = 0; index < 4; index++) {
        lode_string part = string_from(spellings[has_dot][index]);
        if (string_starts_with(rest, part)) {
            byte |= 8U >> index;
            rest = string_skip(rest, part.size);
        }
    }
    return rest.size ? 0 : (uint8_t)byte;
}

uint8_t gas_find_prefix(lode_string name)
{
    static const struct {
        char names[32];
        uint8_t byte;
    } prefixes[] = {
        {"lock", PREFIX_LOCK},
        {"rep repe repz xrelease", PREFIX_REPEAT},
        {"repne repnz bnd xacquire", PREFIX_REPEAT_NOT_EQUAL},
        {"data16 data32 word dword", PREFIX_OPERAND_SIZE},
        {"addr16 addr32 aword adword", PREFIX_ADDRESS_SIZE},
        {"es", PREFIX_ES},
        {"cs hnt", PREFIX_CS},
        {"ss", PREFIX_SS},
        {"ds ht notrack", PREFIX_DS},
        {"fs", PREFIX_FS},
        {"gs", PREFIX_GS},
        {"wait", PREFIX_WAIT},
    };
    if (string_starts_with(name, STRING("rex")))
        return find_rex_prefix(string_skip(name, 3));
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (gas_is_listed(name, prefixes[index].names))
            return prefixes[index].byte;
    }
    return 0;
}

bool gas_is_unsupported_mnemonic(lode_string name)
{
    return name.size &&
           (x86_find_unsupported(name) ||
            gas_is_listed(name, "vpermil2ps vpermil2pd clr fnsetpm frstpm sm2 sm3 sm4") ||
            (strchr("bwlqxyz", name.data[name.size - 1]) &&
             x86_find_unsupported(string_slice(name, 0, name.size - 1))));
}

/* A name is also offered with the suffix that the misspelt one seems to have. */
void gas_offer_mnemonics(gas_state *gas, lode_suggestion *suggestion)
{
    lode_string misspelt = suggestion->misspelt;
    lode_suggestion stem = {.misspelt = string_slice(misspelt, 0, misspelt.size - 1)};
    for (size_t mnemonic = 1; mnemonic <= x86_mnemonic_count(); mnemonic++) {
        suggestion_offer(suggestion, x86_mnemonic_name((x86_mnemonic)mnemonic));
        if (x86_first_form((x86_mnemonic)mnemonic)->scheme == X86_SCHEME_LEGACY)
            suggestion_offer(&stem, x86_mnemonic_name((x86_mnemonic)mnemonic));
    }
    for (size_t index = 0; index < COUNT_OF(aliases); index++) {
        suggestion_offer(suggestion, string_from(aliases[index].name));
        suggestion_offer(&stem, string_from(aliases[index].name));
    }
    if (stem.best.size && !gas->is_intel && strchr("bwlq", misspelt.data[misspelt.size - 1]))
        suggestion_offer(suggestion, arena_join(&gas->arena, stem.best,
                                                string_skip(misspelt, misspelt.size - 1)));
}
