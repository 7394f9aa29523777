/* What the parts of readelf share. Each part prints one of readelf's tables. */
#pragma once

#include "format/dwarf_reader.h"
#include "inspect/elf/symbols.h"
#include "inspect/names/name_list.h"
#include "inspect/readelf/readelf.h"

typedef struct {
    elf_view view;
    record_stream *out;
    const readelf_options *options;
    const elf_header *header;
    size_t digits;        /* of an address */
    int max_title_length; /* readelf cuts a section's name in most titles and lists, even with -W */
    dynamic_table dynamic;
    lode_buffer scratch;
    symbol_table symbols; /* the last that readelf_get_symbols() opened */
    uint32_t symbols_index;
} readelf_file;

void readelf_print_header(readelf_file *file);
void readelf_print_sections(readelf_file *file);
void readelf_print_groups(readelf_file *file);
void readelf_print_segments(readelf_file *file);
void readelf_print_dynamic(readelf_file *file);
void readelf_print_relocations(readelf_file *file);
void readelf_print_unwind_tables(readelf_file *file);
void readelf_print_symbol_tables(readelf_file *file);
void readelf_print_histograms(readelf_file *file);
void readelf_print_versions(readelf_file *file);
void readelf_print_dumps(readelf_file *file);
void readelf_print_got(readelf_file *file);
void readelf_print_notes(readelf_file *file);
void readelf_print_attributes(readelf_file *file);

/* Consumes one subsection. Returns false if it is malformed. */
bool readelf_print_aarch64_subsection(record_stream *out, dwarf_reader *section);

void readelf_print_mips(readelf_file *file);
void readelf_print_archive_index(record_stream *out, const inspect_input *input,
                                 const archive_file *archive);

/* Pieces of those. */
void readelf_print_header_flags(const readelf_file *file);
void readelf_print_properties(const readelf_file *file, elf_bytes description);
void readelf_print_lines(const readelf_file *file, const elf_view *view, uint32_t index,
                         bool names_file);
void readelf_print_hex_dump(record_stream *out, elf_bytes bytes, uint64_t address);
void readelf_print_strings(const readelf_file *file, elf_bytes bytes);
void readelf_print_version(record_stream *out, const symbol_version *version, lode_string name,
                           const char *key);
short_name readelf_get_mips_float_abi(uint64_t value);

/* What stands in for a table that the file does not have. */
extern const symbol_table readelf_no_symbols;

/* The symbols of that section, good until the next call. Empty if they cannot be read. */
const symbol_table *readelf_get_symbols(readelf_file *file, uint32_t section_index);

/* Prints a name, demangled on request. Unless the output is wide, it is cut to `width`. A
 * negative width also pads. Returns the columns used. JSON gets the whole name. */
size_t readelf_print_name(record_stream *out, const readelf_options *options, lode_buffer *scratch,
                          const char *key, lode_string name, int width);

static inline const char *readelf_get_section_name(const readelf_file *file, uint32_t index)
{
    if (index >= file->view.elf.section_count)
        return "<corrupt>";
    elf_section section = view_get_section(&file->view, index);
    return view_get_section_name(&file->view, &section);
}

static inline const char *plural(uint64_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}
