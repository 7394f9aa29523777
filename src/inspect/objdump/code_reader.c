#include "inspect/objdump/code_reader.h"

/* ---- Runs ---- */

static void append_run(code_runs *runs, code_run run)
{
    if (VECTOR_LAST(runs)->start == run.start)
        runs->count--;
    VECTOR_PUSH(runs, run);
}

static disasm_isa get_mapped_isa(char letter, const disasm_style *style, bool decodes_data)
{
    if (letter == 'd' && !decodes_data)
        return DISASM_UNSUPPORTED;
    bool is_arm = style->isa == DISASM_ARM || style->isa == DISASM_THUMB;
    if (!is_arm || letter == 'd')
        return style->isa;
    return letter == 't' || style->forces_thumb ? DISASM_THUMB : DISASM_ARM;
}

static void add_runs_from_functions(code_runs *runs, label_list list, uint64_t base)
{
    for (size_t index = 0; index < list.count; index++) {
        const dump_symbol *symbol = &list.items[index]->symbol;
        if (symbol->flags & (SYMBOL_FUNCTION | SYMBOL_INDIRECT_FUNCTION | SYMBOL_PLT_ENTRY) &&
            symbol->address >= base)
            append_run(runs,
                       (code_run){.start = symbol->address - base,
                                  .isa = symbol->flags & SYMBOL_THUMB ? DISASM_THUMB : DISASM_ARM});
    }
}

void find_code_runs(code_runs *runs, const label_index *labels, const dump_section *section,
                    const disasm_style *style, bool decodes_data)
{
    code_run run = {.isa = style->isa, .riscv_architecture = style->riscv_architecture};
    runs->count = 0;
    VECTOR_PUSH(runs, run);
    mapping_list list = labels_get_mapping_symbols(labels, section);
    if (!list.count && style->isa == DISASM_ARM)
        add_runs_from_functions(runs, labels_get_for_section(labels, section), section->address);
    for (const mapping_symbol *symbol = list.items; symbol < list.items + list.count; symbol++) {
        char letter = symbol->name[1];
        if (!strchr("adtx", letter) || symbol->address < section->address)
            continue;
        run.start = symbol->address - section->address;
        run.isa = get_mapped_isa(letter, style, decodes_data);
        if (letter == 'x' && style->isa == DISASM_RISCV)
            run.riscv_architecture =
                symbol->name[2] == 'r' ? symbol->name + 2 : style->riscv_architecture;
        append_run(runs, run);
    }
}

const code_run *find_run_at(const code_runs *runs, uint64_t offset)
{
    size_t index = 0;
    for (size_t count = runs->count; count > 1; count -= count / 2)
        index += runs->items[index + count / 2].start <= offset ? count / 2 : 0;
    return &runs->items[index];
}

/* ---- Reading ---- */

static void enter_run(code_reader *reader, size_t offset)
{
    const code_run *run = find_run_at(reader->runs, offset);
    reader->run = run;
    reader->run_end = run == VECTOR_LAST(reader->runs) ? UINT64_MAX : run[1].start;
    bool has_decoder = reader->decoder && run->isa == reader->style.isa &&
                       run->riscv_architecture == reader->style.riscv_architecture;
    if (run->isa == DISASM_UNSUPPORTED || has_decoder)
        return;
    code_reader_close(reader);
    reader->style.isa = run->isa;
    reader->style.riscv_architecture = run->riscv_architecture;
    reader->decoder = reader->backend->acquire_decoder(&reader->style);
}

/* Arm and AArch64 data is printed in naturally aligned units. */
static code_item read_data(const code_reader *reader, size_t offset, size_t limit, uint64_t address,
                           disasm_instruction *result)
{
    size_t max_size = reader->style.isa == DISASM_RISCV ? 4 : 4 - address % 4;
    uint8_t size = (uint8_t)min_u64(max_size, min_u64(limit, reader->run_end) - offset);
    if (size == 3)
        size = address % 2 && reader->style.isa != DISASM_RISCV ? 1 : 2;
    char *out = stpcpy(result->text, size == 4   ? ".word\t0x"
                                     : size == 2 ? ".short\t0x"
                                                 : ".byte\t0x");
    for (size_t index = size; index-- > 0; out += 2)
        stream_format_byte(out, reader->bytes[offset + index]);
    result->text_size = (uint8_t)(out - result->text);
    result->suffix_size = 0;
    result->length = size;
    result->target_kind = DISASM_NO_TARGET;
    return (code_item){size, true};
}

code_item code_reader_read(code_reader *reader, size_t offset, size_t limit, uint64_t address,
                           disasm_instruction *result)
{
    if (offset >= reader->run_end)
        enter_run(reader, offset);
    disasm_isa isa = reader->run->isa;
    if (isa == DISASM_UNSUPPORTED ||
        !reader->backend->decode_next(reader->decoder, reader->bytes + offset, limit - offset,
                                      address, result))
        return read_data(reader, offset, limit, address, result);
    return (code_item){isa == DISASM_THUMB || result->length % 4 ? 2 : 4, false};
}

void code_reader_close(code_reader *reader)
{
    if (reader->decoder)
        reader->backend->release_decoder(reader->decoder);
    reader->decoder = nullptr;
}
