#include "inspect/readelf/relr.h"

#include <stdlib.h>

enum {
    MAX_SYMBOL_DISTANCE = 1 << 20,
    NAME_WIDTH = 38,
    NAME_WIDTH_WITH_OFFSET = 28,
};

/* A symbol or a section */
typedef struct {
    uint64_t address;
    lode_string name;
    bool is_local;
} address_label;

typedef struct {
    const readelf_file *file;
    VECTOR(address_label) symbols; /* by address; for each, the one to show is first */
    elf_section section;           /* the one that contained the last address */
    uint64_t section_end;          /* up to which that is the first such section */
    lode_buffer scratch;
} relr_printer;

uint64_t readelf_count_relr(elf_format format, elf_bytes entries)
{
    uint64_t count = 0;
    for (relr_reader reader = {.cursor = {entries.data, format}};
         relr_read_entry(&reader, entries);)
        count += (uint64_t)__builtin_popcountll(reader.bitmap);
    return count;
}

/* Mapping symbols, and RISC-V's symbols for the global pointer, do not name data. */
static bool is_worth_showing(uint16_t machine, lode_string name)
{
    if (machine == EM_RISCV && (string_ends_with(name, STRING("DATA_BEGIN__")) ||
                                string_equal(name, STRING("__BSS_END__"))))
        return false;
    return name.size && !(name.data[0] == '$' && (machine == EM_AARCH64 || machine == EM_RISCV));
}

static int compare_labels(const void *left_item, const void *right_item)
{
    const address_label *left = left_item;
    const address_label *right = right_item;
    if (left->address != right->address)
        return compare_numbers(left->address, right->address);
    return left->is_local != right->is_local ? left->is_local - right->is_local
                                             : strcmp(left->name.data, right->name.data);
}

static void collect_symbols(relr_printer *printer, const symbol_table *symbols)
{
    for (uint32_t index = 1; index < symbols->symbols.count; index++) {
        elf_symbol symbol = symbols_get(symbols, index);
        lode_string name = symbols_get_name(symbols, index, &symbol);
        if (symbol.name && symbol.section != SHN_UNDEF && ELF64_ST_TYPE(symbol.info) != STT_TLS &&
            is_worth_showing(printer->file->header->machine, name))
            VECTOR_PUSH(
                &printer->symbols,
                (address_label){symbol.value, name, ELF64_ST_BIND(symbol.info) == STB_LOCAL});
    }
    if (printer->symbols.count)
        qsort(printer->symbols.items, printer->symbols.count, sizeof(address_label),
              compare_labels);
}

/* Returns the number of symbols whose address is below `limit`. */
static size_t count_symbols_below(const relr_printer *printer, uint64_t limit)
{
    size_t low = 0;
    for (size_t high = printer->symbols.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (printer->symbols.items[middle].address < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Sections can overlap, as .tbss does with what follows it. The first in the table counts. */
static const elf_section *find_section(relr_printer *printer, uint64_t address)
{
    if (address >= printer->section.address && address < printer->section_end)
        return &printer->section;
    const elf_view *view = &printer->file->view;
    uint64_t end = UINT64_MAX;
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        if (section.address > address)
            end = min_u64(end, section.address);
        if (address >= section.address && address - section.address < section.size) {
            printer->section = section;
            printer->section_end = min_u64(end, section.address + section.size);
            return &printer->section;
        }
    }
    return NULL;
}

/* The nearest symbol, or the section if its start is nearer. The name is NULL if there is neither.
 */
static address_label find_label(relr_printer *printer, uint64_t address)
{
    address_label label = {0};
    size_t count = count_symbols_below(printer, address + 1);
    uint64_t distance = count ? address - printer->symbols.items[count - 1].address : UINT64_MAX;
    if (distance < MAX_SYMBOL_DISTANCE)
        label = printer->symbols.items[count_symbols_below(printer, address - distance)];
    const elf_section *section = find_section(printer, address);
    if (section && address - section->address < min_u64(distance, MAX_SYMBOL_DISTANCE))
        label = (address_label){section->address,
                                string_from(view_get_section_name(&printer->file->view, section)),
                                true};
    return label;
}

static void print_address(relr_printer *printer, uint64_t address)
{
    const readelf_file *file = printer->file;
    stream_hex(file->out, "", address, file->digits);
    if (file->out->is_json)
        return;
    stream_text(file->out, "  ");
    address_label label = find_label(printer, address);
    uint64_t offset = address - label.address;
    if (label.name.data)
        readelf_print_name(file->out, file->options, &printer->scratch, NULL, label.name,
                           offset ? NAME_WIDTH_WITH_OFFSET : NAME_WIDTH);
    else
        stream_text(file->out, "<no sym>");
    if (label.name.data && offset) {
        stream_text(file->out, " + 0x");
        stream_hex(file->out, NULL, offset, 1);
    }
    stream_char(file->out, '\n');
}

void readelf_print_relr(const readelf_file *file, elf_bytes entries, const symbol_table *symbols)
{
    record_stream *out = file->out;
    relr_printer printer = {.file = file};
    if (!out->is_json)
        collect_symbols(&printer, symbols);
    stream_print(out, "Index: %-*s %-*s  Symbolic Address\n", (int)file->digits, "Entry",
                 (int)file->digits, "Address");
    stream_open_list(out, "offsets");
    relr_reader reader = {.cursor = {entries.data, file->view.format}};
    for (unsigned index = 0; relr_read_entry(&reader, entries); index++) {
        stream_print(out, "%04u:  %0*lx ", index, (int)file->digits, reader.entry);
        uint64_t address;
        if (!relr_read_address(&reader, &address)) {
            stream_char(out, '\n');
            continue;
        }
        print_address(&printer, address);
        while (relr_read_address(&reader, &address)) {
            stream_pad(out, 0, strlen("0000:  ") + file->digits + 1);
            print_address(&printer, address);
        }
    }
    stream_close_list(out);
    VECTOR_FREE(&printer.symbols);
    VECTOR_FREE(&printer.scratch);
}
