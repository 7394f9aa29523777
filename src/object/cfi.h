/* Call frame information: how to find the caller's frame from each address in a function. */
#pragma once

#include "object/fragment.h"

/* Those up to CFI_VALUE_OFFSET have the values of DWARF's opcodes for their general forms. */
typedef enum : uint8_t {
    CFI_OFFSET = 0x05,
    CFI_RESTORE = 0x06,
    CFI_UNDEFINED = 0x07,
    CFI_SAME_VALUE = 0x08,
    CFI_REGISTER = 0x09, /* `operand` is the other register */
    CFI_REMEMBER_STATE = 0x0a,
    CFI_RESTORE_STATE = 0x0b,
    CFI_DEFINE_CFA = 0x0c,
    CFI_DEFINE_CFA_REGISTER = 0x0d,
    CFI_DEFINE_CFA_OFFSET = 0x0e,
    CFI_VALUE_OFFSET = 0x14,
    CFI_ESCAPE = 0xff, /* `reg` bytes, at offset `operand` in cfi_table.escapes */
} cfi_opcode;

typedef struct {
    int64_t operand; /* an offset is in bytes */
    uint32_t offset; /* with `fragment`, the location in the function's section */
    uint32_t fragment;
    uint32_t reg; /* DWARF's number */
    cfi_opcode opcode;
} cfi_instruction;

/* The encodings of pointers in .eh_frame. */
enum {
    CFI_POINTER_FORMAT_MASK = 0x07,
    CFI_POINTER_SIGNED_4 = 0x0b,
    CFI_POINTER_PC_RELATIVE = 0x10,
    CFI_POINTER_BASE_MASK = 0x70,
    CFI_POINTER_OMITTED = 0xff,
};

typedef struct {
    object_value value;
    uint32_t source;
    uint8_t encoding;
} cfi_pointer;

typedef struct {
    object_location start;
    object_location end;
    uint32_t first_instruction; /* in cfi_table.instructions */
    uint32_t instruction_count;
    uint32_t return_column;
    uint32_t source;
    cfi_pointer personality;
    cfi_pointer lsda;
    bool is_signal_frame;
} cfi_function;

typedef struct {
    VECTOR(cfi_function) functions;
    VECTOR(cfi_instruction) instructions;
    lode_buffer escapes;
    uint8_t address_size;
    uint8_t slot_size; /* offsets are multiples of it */
    uint8_t cie_version;
} cfi_table;

/* The size of a pointer, or 0 if `encoding` is not supported. */
uint8_t cfi_get_pointer_size(const cfi_table *table, uint8_t encoding);

static inline uint64_t cfi_get_address(const object_file *object, const cfi_function *function,
                                       const cfi_instruction *instruction)
{
    return object_get_address(
        object,
        (object_location){instruction->offset, function->start.section, instruction->fragment});
}

/* Appends to .eh_frame or .debug_frame, after object_lay_out(). */
void cfi_write_frames(object_file *object, const cfi_table *table, object_section *section,
                      bool is_eh_frame);

void cfi_free(cfi_table *table);
