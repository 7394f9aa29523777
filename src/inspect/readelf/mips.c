/* -A for MIPS: the ABI flags, and the global offset tables, which have no relocations there. */
#include "inspect/elf/relocations.h"
#include "inspect/names/elf_names.h"
#include "inspect/readelf/internal.h"

enum {
    GP_DISTANCE = 0x7ff0, /* from the start of the table to where $gp points */
    GP_REACH = 0xfff0,
};

static const char float_abis[] =
    "Hard or soft float|Hard float (double precision)|Hard float (single precision)|Soft float|"
    "Hard float (MIPS32r2 64-bit FPU 12 callee-saved)|Hard float (32-bit CPU, Any FPU)|"
    "Hard float (32-bit CPU, 64-bit FPU)|Hard float compat (32-bit CPU, 64-bit FPU)|"
    "NaN 2008 compatibility";

static const char processors[] =
    "None|RMI XLR|Cavium Networks Octeon2|Cavium Networks OcteonP|5=Cavium Networks Octeon|"
    "Toshiba R5900|MIPS R4650|LSI R4010|NEC VR4100|Toshiba R3900|MIPS R10000|Broadcom SB-1|"
    "NEC VR4111/VR4181|NEC VR4120|NEC VR5400|NEC VR5500|ST Microelectronics Loongson 2E|"
    "ST Microelectronics Loongson 2F|Cavium Networks Octeon3|Imagination interAptiv MR2";

static const char extensions[] =
    "DSP ASE|DSP R2 ASE|13=DSP R3 ASE|2=Enhanced VA Scheme|MCU (MicroController) ASE|MDMX ASE|"
    "MIPS-3D ASE|MT ASE|SmartMIPS ASE|VZ ASE|MSA ASE|MIPS16 ASE|MICROMIPS ASE|XPA ASE|"
    "14=MIPS16e2 ASE|CRC ASE|17=GINV ASE|Loongson MMI ASE|Loongson CAM ASE|Loongson EXT ASE|"
    "Loongson EXT2 ASE";

short_name readelf_get_mips_float_abi(uint64_t value)
{
    lode_string name = name_list_find(float_abis, value);
    return short_name_or(name, "??? (%lu)", value);
}

static int get_register_size(uint8_t code)
{
    return code > 3 ? -1 : code ? 16 << code : 0;
}

static void print_abi_flags(const readelf_file *file, const elf_section *section)
{
    record_stream *out = file->out;
    elf_bytes bytes = view_get_contents(&file->view, section);
    if (bytes.size != sizeof(Elf_MIPS_ABIFlags_v0)) {
        view_check(&file->view, section, ELF_WRONG_RECORD_SIZE);
        return;
    }
    elf_cursor cursor = {bytes.data, file->view.format};
    stream_open_record(out, "mips_abi_flags");
    stream_print(out, "\nMIPS ABI Flags Version: {version}%u\n", elf_read16(&cursor));
    stream_print(out, "\nISA: MIPS{level}%u", elf_read8(&cursor));
    uint8_t revision = elf_read8(&cursor);
    stream_json_number(out, "revision", revision);
    if (revision > 1)
        stream_print(out, "r%u", revision);
    stream_print(out, "\nGPR size: {gpr_size}%d", get_register_size(elf_read8(&cursor)));
    stream_print(out, "\nCPR1 size: {cpr1_size}%d", get_register_size(elf_read8(&cursor)));
    stream_print(out, "\nCPR2 size: {cpr2_size}%d", get_register_size(elf_read8(&cursor)));
    stream_print(out, "\nFP ABI: {float_abi}%s",
                 readelf_get_mips_float_abi(elf_read8(&cursor)).text);
    uint32_t number = elf_read32(&cursor);
    lode_string name = name_list_find(processors, number);
    short_name processor = short_name_or(name, "Unknown (%u)", number);
    stream_print(out, "\nISA Extension: {processor}%s\nASEs:\n\t", processor.text);
    uint32_t bits = elf_read32(&cursor);
    uint64_t rest = name_list_print_bits(out, "extensions", extensions, bits, "\n\t");
    if (rest)
        stream_print(out, rest == bits ? "Unknown (%lx)" : "\n\tUnknown (%lx)", rest);
    stream_print(out, "%s\nFLAGS 1: {flags1}%08x", bits ? "" : "None", elf_read32(&cursor));
    stream_print(out, "\nFLAGS 2: {flags2}%08x\n", elf_read32(&cursor));
    stream_close_record(out);
}

/* ---- Offset tables ---- */

typedef struct {
    readelf_file *file;
    uint64_t start;
    elf_bytes bytes;
    size_t count; /* of the entries that the file has */
    size_t next;
    bool is_for_plt; /* which $gp does not point into */
} offset_table;

static offset_table open_table(readelf_file *file, uint64_t address, elf_bytes bytes,
                               uint64_t reference_count, bool is_for_plt)
{
    size_t count = bytes.size / elf_word_size(file->view.format);
    if (count < reference_count)
        VIEW_ERROR(&file->view, "truncated: the global offset table reaches past its segment");
    return (offset_table){file, address, bytes, min_u64(count, reference_count),
                          .is_for_plt = is_for_plt};
}

static uint64_t get_entry(const offset_table *table, size_t index)
{
    elf_format format = table->file->view.format;
    return elf_read_word(&(elf_cursor){table->bytes.data + index * elf_word_size(format), format});
}

static void print_heading(const offset_table *table, const char *title)
{
    int digits = (int)table->file->digits;
    stream_print(table->file->out, " %s:\n  %*s %s%*s", title, digits, "Address",
                 table->is_for_plt ? "" : "    Access ", digits,
                 table->file->dynamic.count ? "Initial" : "Value");
}

/* Leaves the record and the line open. */
static void open_entry(offset_table *table)
{
    record_stream *out = table->file->out;
    size_t distance = table->next * elf_word_size(table->file->view.format);
    int digits = (int)table->file->digits;
    stream_open_record(out, NULL);
    stream_print(out, "  {address}%.*lx ", digits, table->start + distance);
    if (!table->is_for_plt && distance < GP_REACH)
        stream_print(out, "{gp_offset}%6d(gp) ", (int)distance - GP_DISTANCE);
    else if (!table->is_for_plt)
        stream_pad(out, 0, 11);
    stream_print(out, "{value}%.*lx", digits, get_entry(table, table->next++));
}

static void print_plain_entry(offset_table *table, const char *purpose)
{
    if (table->next == table->count)
        return;
    open_entry(table);
    if (purpose)
        stream_print(table->file->out, " {purpose}%s", purpose);
    stream_char(table->file->out, '\n');
    stream_close_record(table->file->out);
}

static void print_symbol_heading(const offset_table *table, const char *title)
{
    print_heading(table, title);
    stream_print(table->file->out, " %*s Type    Ndx Name\n", (int)table->file->digits, "Sym.Val.");
}

static void print_symbol_entry(offset_table *table, const symbol_table *symbols, uint64_t number)
{
    readelf_file *file = table->file;
    open_entry(table);
    if (number < symbols->symbols.count) {
        uint32_t index = (uint32_t)number;
        elf_symbol symbol = symbols_get(symbols, index);
        int digits = (int)file->digits;
        stream_print(file->out, " %.*lx %-7s %3s ", digits, symbol.value,
                     get_symbol_type_name(file->header, ELF64_ST_TYPE(symbol.info)).text,
                     get_symbol_section_name(symbols, index, &symbol).text);
        readelf_print_name(file->out, file->options, &file->scratch, "symbol",
                           symbols_get_name(symbols, index, &symbol),
                           7 * digits - (table->is_for_plt ? 18 : 29));
    } else {
        VIEW_ERROR(&file->view, "the global offset table has symbol %lu, which does not exist",
                   number);
    }
    stream_char(file->out, '\n');
    stream_close_record(file->out);
}

static bool has_top_bit(const offset_table *table, size_t index)
{
    return index < table->count && get_entry(table, index) >> (4 * table->file->digits - 1);
}

static void print_locals(offset_table *table, uint64_t end)
{
    if (table->next >= end || table->next >= table->count)
        return;
    print_heading(table, "Local entries");
    stream_char(table->file->out, '\n');
    while (table->next < end && table->next < table->count)
        print_plain_entry(table, NULL);
    stream_char(table->file->out, '\n');
}

static void print_static_table(readelf_file *file, const elf_section *section)
{
    elf_bytes bytes = view_get_contents(&file->view, section);
    offset_table table = open_table(file, section->address, bytes,
                                    bytes.size / elf_word_size(file->view.format), false);
    stream_print(file->out, "\nStatic GOT:\n Canonical gp value: %.*lx\n\n", (int)file->digits,
                 table.start + GP_DISTANCE);
    if (has_top_bit(&table, 1) && get_entry(&table, 0) == 0) {
        print_heading(&table, "Reserved entries");
        stream_char(file->out, '\n');
        print_plain_entry(&table, NULL);
        print_plain_entry(&table, NULL);
        stream_char(file->out, '\n');
    }
    print_locals(&table, table.count);
}

/* After the local entries comes one for each dynamic symbol from DT_MIPS_GOTSYM on. */
static void print_primary_table(readelf_file *file, const symbol_table *symbols)
{
    record_stream *out = file->out;
    uint64_t address = dynamic_get_value(&file->dynamic, DT_PLTGOT);
    uint64_t local_count = dynamic_get_value(&file->dynamic, DT_MIPS_LOCAL_GOTNO);
    uint64_t first = dynamic_get_value(&file->dynamic, DT_MIPS_GOTSYM);
    uint64_t end = dynamic_get_value(&file->dynamic, DT_MIPS_SYMTABNO);
    if (!address || !local_count)
        return;
    offset_table table = open_table(file, address, view_get_bytes_at(&file->view, address),
                                    local_count + end - first, false);
    stream_print(out, "\nPrimary GOT:\n Canonical gp value: %.*lx\n\n", (int)file->digits,
                 address + GP_DISTANCE);
    print_heading(&table, "Reserved entries");
    stream_text(out, " Purpose\n");
    print_plain_entry(&table, "Lazy resolver");
    if (has_top_bit(&table, 1))
        print_plain_entry(&table, "Module pointer (GNU extension)");
    stream_char(out, '\n');
    print_locals(&table, local_count);
    if (table.next == table.count)
        return;
    print_symbol_heading(&table, "Global entries");
    for (uint64_t index = first; table.next < table.count && index < symbols->symbols.count;
         index++)
        print_symbol_entry(&table, symbols, index);
    stream_char(out, '\n');
}

static void print_plt_table(readelf_file *file, const symbol_table *symbols)
{
    record_stream *out = file->out;
    uint64_t address = dynamic_get_value(&file->dynamic, DT_MIPS_PLTGOT);
    bool has_addends = dynamic_get_value(&file->dynamic, DT_PLTREL) == DT_RELA;
    uint64_t size = dynamic_get_value(&file->dynamic, DT_PLTRELSZ);
    elf_bytes bytes = view_get_bytes_at(&file->view, dynamic_get_value(&file->dynamic, DT_JMPREL));
    if (!address || !size || size > bytes.size)
        return;
    elf_relocations slots = {file->view.format, has_addends, bytes.data,
                             size / elf_relocation_size(file->view.format, has_addends)};
    offset_table table =
        open_table(file, address, view_get_bytes_at(&file->view, address), 2 + slots.count, true);
    stream_text(out, "\nPLT GOT:\n\n");
    print_heading(&table, "Reserved entries");
    stream_text(out, " Purpose\n");
    print_plain_entry(&table, "PLT lazy resolver");
    print_plain_entry(&table, "Module pointer");
    stream_char(out, '\n');
    print_symbol_heading(&table, "Entries");
    while (table.next < table.count)
        print_symbol_entry(&table, symbols,
                           relocations_get(&file->view, &slots, table.next - 2).symbol);
    stream_char(out, '\n');
}

void readelf_print_mips(readelf_file *file)
{
    uint32_t index = view_find_name(&file->view, ".MIPS.abiflags");
    if (index) {
        elf_section section = view_get_section(&file->view, index);
        print_abi_flags(file, &section);
    }
    stream_open_list(file->out, "mips_offset_table");
    index = view_find_name(&file->view, ".got");
    if (file->dynamic.count) {
        symbol_table symbols;
        symbols_open_dynamic(&symbols, &file->view, &file->dynamic);
        print_primary_table(file, &symbols);
        print_plt_table(file, &symbols);
        symbols_close(&symbols);
    } else if (index) {
        elf_section section = view_get_section(&file->view, index);
        print_static_table(file, &section);
    }
    stream_close_list(file->out);
}
