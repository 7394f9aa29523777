/* An instruction's name: a mark for its encoding, its stem, a predicate, and then its suffix. */
#include "disasm/printer.h"

bool has_unsized_memory(const ZydisDecodedInstruction *code)
{
    return disasm_syntaxes[code->mnemonic].has_unsized_memory ||
           code->mnemonic == ZYDIS_MNEMONIC_LEA;
}

static const char *get_name(ZydisMnemonic mnemonic)
{
    const char *name = disasm_syntaxes[mnemonic].name;
    return name[0] ? name : ZydisMnemonicGetString(mnemonic);
}

/* ---- Predicates ---- */

static const char *get_predicate_name(predicate_set set, uint64_t value)
{
    static const char floating[32][9] = {
        "eq",    "lt",     "le",     "unord",    "neq",    "nlt",    "nle",    "ord",
        "eq_uq", "nge",    "ngt",    "false",    "neq_oq", "ge",     "gt",     "true",
        "eq_os", "lt_oq",  "le_oq",  "unord_s",  "neq_us", "nlt_uq", "nle_uq", "ord_s",
        "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us",
    };
    static const char xop[8][6] = {"lt", "le", "gt", "ge", "eq", "neq", "false", "true"};
    static const char halves[4][5] = {"lqlq", "hqlq", "lqhq", "hqhq"};
    switch (set) {
    case PREDICATE_SSE:
        return value < 8 ? floating[value] : NULL;
    case PREDICATE_AVX:
        return value < 32 ? floating[value] : NULL;
    case PREDICATE_INTEGER:
        return value < 7 && value != 3 ? floating[value] : NULL;
    case PREDICATE_XOP:
        return value < 8 ? xop[value] : NULL;
    default:
        if (value == 0x10 || value == 0x11)
            value -= 0x10 - 2;
        return value < 4 ? halves[value] : NULL;
    }
}

static char *print_with_predicate(char *out, disasm_printer *printer, predicate_set set)
{
    const char *name = ZydisMnemonicGetString(printer->code.mnemonic);
    const char *predicate = get_predicate_name(set, printer->code.raw.imm[0].value.u & 0xff);
    if (!predicate)
        return print_text(out, name);
    printer->operand_count--;
    if (set == PREDICATE_CARRYLESS)
        return PRINT(print_text(mempcpy(out, name, strlen(name) - 3), predicate), "dq");
    size_t stem_size = set == PREDICATE_SSE ? 3 : set == PREDICATE_AVX ? 4 : 5;
    return print_text(print_text(mempcpy(out, name, stem_size), predicate), name + stem_size);
}

/* ---- Stems that depend on the encoding ---- */

/* Zydis's name ends in a letter for the size. */
static char *print_string_operation(char *out, disasm_printer *printer)
{
    const char *name = ZydisMnemonicGetString(printer->code.mnemonic);
    out = mempcpy(out, name, strlen(name) - 1);
    bool is_port = printer->code.meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
    bool is_told = !is_port && shows_general_register(printer);
    return printer->style->is_intel || is_told
               ? out
               : print_size_letter(out, printer, printer->memory->size);
}

static char *print_far_branch(char *out, disasm_printer *printer)
{
    bool is_intel = printer->style->is_intel;
    out = print_text(is_intel ? out : PRINT(out, "l"),
                     ZydisMnemonicGetString(printer->code.mnemonic));
    if (is_intel && printer->code.mnemonic == ZYDIS_MNEMONIC_RET)
        *out++ = 'f';
    return print_far_suffix(out, printer);
}

/* Unix's first assembler for the x87 had these the wrong way round, and AT&T syntax still does. */
static ZydisMnemonic get_reversed_name(ZydisMnemonic mnemonic)
{
    static const ZydisMnemonic pairs[] = {
        ZYDIS_MNEMONIC_FSUB, ZYDIS_MNEMONIC_FSUBR, ZYDIS_MNEMONIC_FSUBP, ZYDIS_MNEMONIC_FSUBRP,
        ZYDIS_MNEMONIC_FDIV, ZYDIS_MNEMONIC_FDIVR, ZYDIS_MNEMONIC_FDIVP, ZYDIS_MNEMONIC_FDIVRP,
    };
    for (size_t index = 0; index < sizeof pairs / sizeof pairs[0]; index++) {
        if (pairs[index] == mnemonic)
            return pairs[index ^ 1];
    }
    return mnemonic;
}

static char *print_x87_stem(char *out, const disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    ZydisMnemonic mnemonic = code->mnemonic;
    if (!printer->style->is_intel && !printer->memory && code->opcode != 0xd8)
        mnemonic = get_reversed_name(mnemonic);
    const char *name = get_name(mnemonic);
    if (printer->present & KIND_WAIT && name[1] == 'n' && mnemonic != ZYDIS_MNEMONIC_FNOP)
        return print_text(PRINT(out, "f"), name + 2);
    return print_text(out, name);
}

static char *print_stem(char *out, disasm_printer *printer, const disasm_syntax *syntax)
{
    const ZydisDecodedInstruction *code = &printer->code;
    bool is_intel = printer->style->is_intel;
    if (is_x87(code))
        return print_x87_stem(out, printer);
    if (syntax->predicate)
        return print_with_predicate(out, printer, syntax->predicate);
    if (code->raw.imm[0].size == 64 || code->raw.disp.size == 64)
        return PRINT(out, "movabs");
    if (code->mnemonic == ZYDIS_MNEMONIC_MOVSXD && !is_intel && printer->present & REX_W)
        return PRINT(out, "movslq");
    if (!is_intel && syntax->att_name[0])
        return print_text(out, syntax->att_name);
    return print_text(out, get_name(code->mnemonic));
}

/* ---- Marks ---- */

static char *print_encoding_mark(char *out, const disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    if (code->meta.isa_ext == ZYDIS_ISA_EXT_AVX_VNNI)
        return PRINT(out, "{vex} ");
    const struct ZydisDecodedInstructionRawEvex *evex = &code->raw.evex;
    if (code->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX || evex->aaa || evex->b || evex->L2)
        return out;
    /* These bits are stored inverted. */
    bool has_high_register = !evex->R2 || !evex->V2 || (code->raw.modrm.mod == 3 && !evex->X);
    return !has_high_register && !disasm_syntaxes[code->mnemonic].is_never_marked &&
                   has_vex_equivalent(printer)
               ? PRINT(out, "{evex} ")
               : out;
}

static char *print_branch_hint(char *out, disasm_printer *printer)
{
    bool is_taken = has_prefix(printer, PREFIX_DS);
    if (printer->style->is_intel || is_taken == has_prefix(printer, PREFIX_CS))
        return out;
    printer->used |= KIND_SEGMENT;
    return is_taken ? PRINT(out, ",pt") : PRINT(out, ",pn");
}

/* Instructions that a prefix or an operand turns into another, unknown to Zydis. */
static const char *get_newer_name(disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    unsigned repeat = printer->present & (KIND_REPZ | KIND_REPNZ);
    const char *name = NULL;
    if (code->mnemonic == ZYDIS_MNEMONIC_VMMCALL && repeat)
        name = "vmgexit";
    else if (code->mnemonic == ZYDIS_MNEMONIC_WBINVD && repeat == KIND_REPZ)
        name = "wbnoinvd";
    else if (code->mnemonic == ZYDIS_MNEMONIC_RDPRU && repeat == KIND_REPZ)
        name = "rmpquery";
    else if (code->opcode == OPCODE_0F_PREFETCH && code->mnemonic == ZYDIS_MNEMONIC_NOP &&
             code->raw.modrm.reg >= 6 && printer->memory &&
             printer->memory->mem.base == ZYDIS_REGISTER_RIP && !repeat)
        name = code->raw.modrm.reg == 7 ? "prefetchit0" : "prefetchit1";
    if (name)
        printer->used |= repeat;
    return name;
}

char *print_mnemonic(char *out, disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    const disasm_syntax *syntax = &disasm_syntaxes[code->mnemonic];
    if (code->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return print_far_branch(out, printer);
    if (printer->present)
        note_prefixes(printer, syntax);
    const char *name = code->opcode_map == ZYDIS_OPCODE_MAP_0F ? get_newer_name(printer) : NULL;
    if (name || printer->name)
        return print_text(out, name ? name : printer->name);
    if (is_string_operation(code))
        return print_string_operation(out, printer);
    out = print_stem(print_encoding_mark(out, printer), printer, syntax);
    if (printer->style->is_intel)
        return print_shared_suffix(out, printer, syntax->suffix);
    out = print_att_suffix(out, printer, syntax->suffix);
    if (printer->present & KIND_SEGMENT && code->meta.category == ZYDIS_CATEGORY_COND_BR &&
        !(code->attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return print_branch_hint(out, printer);
    return out;
}
