/* Finds an instruction's prefixes, and names those that nothing else in its text accounts for. */
#include "disasm/printer.h"

unsigned get_prefix_kind(uint8_t byte, unsigned bits)
{
    static const uint16_t kinds[256] = {
        [PREFIX_ES] = KIND_SEGMENT, [PREFIX_CS] = KIND_SEGMENT,      [PREFIX_SS] = KIND_SEGMENT,
        [PREFIX_DS] = KIND_SEGMENT, [PREFIX_FS] = KIND_SEGMENT,      [PREFIX_GS] = KIND_SEGMENT,
        [PREFIX_DATA] = KIND_DATA,  [PREFIX_ADDRESS] = KIND_ADDRESS, [PREFIX_WAIT] = KIND_WAIT,
        [PREFIX_LOCK] = KIND_LOCK,  [PREFIX_REPNZ] = KIND_REPNZ,     [PREFIX_REPZ] = KIND_REPZ,
    };
    return bits == 64 && (byte & 0xf0) == REX_PRESENT ? byte : kinds[byte];
}

bool scan_prefixes(disasm_printer *printer, size_t size)
{
    unsigned bits = printer->style->bits;
    for (; printer->prefix_count < size; printer->prefix_count++) {
        if (printer->prefix_count == DISASM_MAX_BYTES - 1)
            return false;
        uint8_t byte = printer->bytes[printer->prefix_count];
        unsigned kind = get_prefix_kind(byte, bits);
        if (!kind)
            break;
        /* A REX prefix counts only as the last. */
        if (printer->present & REX_PRESENT)
            return false;
        bool ends_the_run = kind == KIND_WAIT && printer->present;
        printer->present |= kind;
        if (kind == KIND_SEGMENT && (bits != 64 || byte >= PREFIX_FS))
            printer->segment = byte;
        if (ends_the_run) {
            printer->prefix_count++;
            break;
        }
    }
    return true;
}

static char *print_rex_name(char *out, uint8_t byte)
{
    out = byte & 15 ? PRINT(out, "rex.") : PRINT(out, "rex");
    for (unsigned index = 0; index < 4; index++) {
        if (byte & (REX_W >> index))
            *out++ = "WRXB"[index];
    }
    return out;
}

char *print_prefix_name(char *out, uint8_t byte, unsigned bits)
{
    switch (byte) {
    case PREFIX_ES:
        return PRINT(out, "es");
    case PREFIX_CS:
        return PRINT(out, "cs");
    case PREFIX_SS:
        return PRINT(out, "ss");
    case PREFIX_DS:
        return PRINT(out, "ds");
    case PREFIX_FS:
        return PRINT(out, "fs");
    case PREFIX_GS:
        return PRINT(out, "gs");
    case PREFIX_DATA:
        return bits == 16 ? PRINT(out, "data32") : PRINT(out, "data16");
    case PREFIX_ADDRESS:
        return bits == 32 ? PRINT(out, "addr16") : PRINT(out, "addr32");
    case PREFIX_WAIT:
        return PRINT(out, "fwait");
    case PREFIX_LOCK:
        return PRINT(out, "lock");
    case PREFIX_REPNZ:
        return PRINT(out, "repnz");
    case PREFIX_REPZ:
        return PRINT(out, "repz");
    default:
        return print_rex_name(out, byte);
    }
}

/* The name that a prefix has before this instruction only, or NULL. */
static const char *get_special_name(const disasm_printer *printer, unsigned kind)
{
    ZydisInstructionAttributes attributes = printer->code.attributes;
    bool is_locked =
        printer->present & KIND_LOCK || attributes & ZYDIS_ATTRIB_ACCEPTS_HLE_WITHOUT_LOCK;
    if (kind == KIND_REPZ && is_string_operation(&printer->code))
        return attributes & ZYDIS_ATTRIB_ACCEPTS_REPE ? NULL : "rep";
    if (kind == KIND_REPZ && is_locked && attributes & ZYDIS_ATTRIB_ACCEPTS_XRELEASE)
        return "xrelease";
    if (kind == KIND_REPNZ && is_locked && attributes & ZYDIS_ATTRIB_ACCEPTS_XACQUIRE)
        return "xacquire";
    if (kind == KIND_REPNZ &&
        (attributes & ZYDIS_ATTRIB_ACCEPTS_BND ||
         (is_one_byte_opcode(&printer->code) && printer->code.opcode == OPCODE_SHORT_JUMP)))
        return "bnd";
    if (kind == KIND_SEGMENT && is_untracked_branch(printer))
        return "notrack";
    return NULL;
}

static bool is_last_of_kind(const disasm_printer *printer, size_t position, unsigned kind)
{
    while (++position < printer->prefix_count) {
        if (get_prefix_kind(printer->bytes[position], printer->style->bits) == kind)
            return false;
    }
    return true;
}

char *print_unused_prefixes(char *out, const disasm_printer *printer)
{
    unsigned used = printer->used & printer->present;
    if (used & REX_BITS)
        used |= REX_PRESENT;
    if (used == printer->present && printer->prefix_count <= 1)
        return out;
    for (size_t position = 0; position < printer->prefix_count; position++) {
        uint8_t byte = printer->bytes[position];
        unsigned kind = get_prefix_kind(byte, printer->style->bits);
        bool is_last = is_last_of_kind(printer, position, kind);
        if (kind == KIND_WAIT || (is_last && (used & kind) == kind))
            continue;
        const char *name = is_last ? get_special_name(printer, kind) : NULL;
        out = name ? print_text(out, name) : print_prefix_name(out, byte, printer->style->bits);
        *out++ = ' ';
    }
    return out;
}
