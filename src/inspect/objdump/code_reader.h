/* Reads the instructions and embedded data of AArch64, Arm and RISC-V sections.
 *
 * These processors mix code and data in a section. Mapping symbols mark where each run starts: $a
 * for Arm code, $t for Thumb, $x for AArch64 and RISC-V (optionally with an ISA string), and $d for
 * data. */
#pragma once

#include "inspect/object/labels.h"

typedef struct {
    uint64_t start; /* an offset in the section */
    disasm_isa isa; /* DISASM_UNSUPPORTED for data */
    const char *riscv_architecture;
} code_run;

/* The runs of a section, by offset. The first starts at 0. */
typedef VECTOR(code_run) code_runs;

/* Without mapping symbols, Arm function symbols give the instruction set, and otherwise `style`
 * does. `decodes_data` treats $d as code. */
void find_code_runs(code_runs *runs, const label_index *labels, const dump_section *section,
                    const disasm_style *style, bool decodes_data);

/* The run that contains the offset. */
const code_run *find_run_at(const code_runs *runs, uint64_t offset);

/* Set the first four fields, and zero the rest. */
typedef struct {
    const disasm_backend *backend;
    const code_runs *runs;
    const uint8_t *bytes;
    disasm_style style;

    disasm_decoder *decoder;
    const code_run *run;
    uint64_t run_end;
} code_reader;

/* Formats the instruction or data directive at `offset`, which ends at or before `limit`. Returns
 * the size of the groups in which its bytes are printed, and whether it is data. */
typedef struct {
    uint8_t group_size;
    bool is_data;
} code_item;

code_item code_reader_read(code_reader *reader, size_t offset, size_t limit, uint64_t address,
                           disasm_instruction *result);
void code_reader_close(code_reader *reader);
