/* DWARF: its numbers, and the encoding of the programs that map addresses to source lines. */
#pragma once

#include "base/buffer.h"

enum {
    DWARF_TAG_CLASS_TYPE = 0x02,
    DWARF_TAG_ENUMERATION_TYPE = 0x04,
    DWARF_TAG_COMPILE_UNIT = 0x11,
    DWARF_TAG_STRUCTURE_TYPE = 0x13,
    DWARF_TAG_TYPEDEF = 0x16,
    DWARF_TAG_UNION_TYPE = 0x17,
    DWARF_TAG_INLINED_SUBROUTINE = 0x1d,
    DWARF_TAG_MODULE = 0x1e,
    DWARF_TAG_BASE_TYPE = 0x24,
    DWARF_TAG_CONSTANT = 0x27,
    DWARF_TAG_ENUMERATOR = 0x28,
    DWARF_TAG_SUBPROGRAM = 0x2e,
    DWARF_TAG_VARIABLE = 0x34,
    DWARF_TAG_NAMESPACE = 0x39,
};

enum {
    DWARF_AT_SIBLING = 0x01,
    DWARF_AT_LOCATION = 0x02,
    DWARF_AT_NAME = 0x03,
    DWARF_AT_STMT_LIST = 0x10,
    DWARF_AT_LOW_PC = 0x11,
    DWARF_AT_HIGH_PC = 0x12,
    DWARF_AT_LANGUAGE = 0x13,
    DWARF_AT_COMP_DIR = 0x1b,
    DWARF_AT_PRODUCER = 0x25,
    DWARF_AT_ABSTRACT_ORIGIN = 0x31,
    DWARF_AT_DECL_FILE = 0x3a,
    DWARF_AT_DECL_LINE = 0x3b,
    DWARF_AT_DECLARATION = 0x3c,
    DWARF_AT_EXTERNAL = 0x3f,
    DWARF_AT_FRAME_BASE = 0x40,
    DWARF_AT_SPECIFICATION = 0x47,
    DWARF_AT_RANGES = 0x55,
    DWARF_AT_ENUM_CLASS = 0x6d,
    DWARF_AT_LINKAGE_NAME = 0x6e,
    DWARF_AT_STR_OFFSETS_BASE = 0x72,
    DWARF_AT_ADDR_BASE = 0x73,
    DWARF_AT_RNGLISTS_BASE = 0x74,
    DWARF_AT_MIPS_LINKAGE_NAME = 0x2007,
};

enum {
    DWARF_FORM_ADDR = 0x01,
    DWARF_FORM_BLOCK2 = 0x03,
    DWARF_FORM_BLOCK4 = 0x04,
    DWARF_FORM_DATA2 = 0x05,
    DWARF_FORM_DATA4 = 0x06,
    DWARF_FORM_DATA8 = 0x07,
    DWARF_FORM_STRING = 0x08,
    DWARF_FORM_BLOCK = 0x09,
    DWARF_FORM_BLOCK1 = 0x0a,
    DWARF_FORM_DATA1 = 0x0b,
    DWARF_FORM_FLAG = 0x0c,
    DWARF_FORM_SDATA = 0x0d,
    DWARF_FORM_STRP = 0x0e,
    DWARF_FORM_UDATA = 0x0f,
    DWARF_FORM_REF_ADDR = 0x10,
    DWARF_FORM_REF1 = 0x11,
    DWARF_FORM_REF2 = 0x12,
    DWARF_FORM_REF4 = 0x13,
    DWARF_FORM_REF8 = 0x14,
    DWARF_FORM_REF_UDATA = 0x15,
    DWARF_FORM_INDIRECT = 0x16,
    DWARF_FORM_SEC_OFFSET = 0x17,
    DWARF_FORM_EXPRLOC = 0x18,
    DWARF_FORM_FLAG_PRESENT = 0x19,
    DWARF_FORM_STRX = 0x1a,
    DWARF_FORM_ADDRX = 0x1b,
    DWARF_FORM_REF_SUP4 = 0x1c,
    DWARF_FORM_STRP_SUP = 0x1d,
    DWARF_FORM_DATA16 = 0x1e,
    DWARF_FORM_LINE_STRP = 0x1f,
    DWARF_FORM_REF_SIG8 = 0x20,
    DWARF_FORM_IMPLICIT_CONST = 0x21,
    DWARF_FORM_LOCLISTX = 0x22,
    DWARF_FORM_RNGLISTX = 0x23,
    DWARF_FORM_REF_SUP8 = 0x24,
    DWARF_FORM_STRX1 = 0x25,
    DWARF_FORM_STRX2 = 0x26,
    DWARF_FORM_STRX3 = 0x27,
    DWARF_FORM_STRX4 = 0x28,
    DWARF_FORM_ADDRX1 = 0x29,
    DWARF_FORM_ADDRX2 = 0x2a,
    DWARF_FORM_ADDRX3 = 0x2b,
    DWARF_FORM_ADDRX4 = 0x2c,
    DWARF_FORM_GNU_ADDR_INDEX = 0x1f01,
    DWARF_FORM_GNU_STR_INDEX = 0x1f02,
    DWARF_FORM_GNU_REF_ALT = 0x1f20,
    DWARF_FORM_GNU_STRP_ALT = 0x1f21,
};

enum {
    DWARF_LANGUAGE_ASSEMBLER = 0x8001 /* MIPS's, which all assemblers use */
};

enum {
    DWARF_LINE_EXTENDED = 0,
    DWARF_LINE_COPY = 1,
    DWARF_LINE_ADVANCE_PC = 2,
    DWARF_LINE_ADVANCE_LINE = 3,
    DWARF_LINE_SET_FILE = 4,
    DWARF_LINE_NEGATE_STATEMENT = 6,
    DWARF_LINE_CONST_ADD_PC = 8,
    DWARF_LINE_FIXED_ADVANCE_PC = 9,
};

/* After DWARF_LINE_EXTENDED and a length. */
enum {
    DWARF_LINE_END_SEQUENCE = 1,
    DWARF_LINE_SET_ADDRESS = 2,
    DWARF_LINE_SET_DISCRIMINATOR = 4,
};

/* LEB128: seven bits to a byte, the lowest first. */
void dwarf_append_unsigned(lode_buffer *out, uint64_t value);
void dwarf_append_signed(lode_buffer *out, int64_t value);

/* Reserves space for a 32-bit length, which the second call sets to that of all that came since. */
size_t dwarf_open_length(lode_buffer *out);
void dwarf_close_length(lode_buffer *out, size_t offset);

/* The part of a line table's header, in versions 2 and 3, between its length and its directories.
 */
void dwarf_append_line_parameters(lode_buffer *out);

/* The rows for one run of addresses. */
typedef struct {
    lode_buffer *out;
    uint64_t offset;
    uint32_t file;
    uint32_t line;
} dwarf_sequence;

/* The caller appends the first address. Offsets count from it. */
dwarf_sequence dwarf_start_sequence(lode_buffer *out, size_t address_size);

/* Adds a row, unless the line's number is that of the row before. */
void dwarf_append_row(dwarf_sequence *sequence, uint64_t offset, uint32_t file, uint32_t line);
void dwarf_end_sequence(dwarf_sequence *sequence, uint64_t offset);
