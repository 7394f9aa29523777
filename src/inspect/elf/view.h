/* An ELF input as the inspectors see it: what can be read of it, with the rest reported. */
#pragma once

#include "elf/reader.h"
#include "inspect/inputs.h"

#include <elf.h>

typedef struct {
    record_stream *out; /* takes the messages, so a batch of stream_parallel() must cause none */
    const inspect_input *input;
    elf_file elf; /* a table of headers that is corrupt counts as empty */
    elf_format format;
    elf_bytes section_names;
} elf_view;

/* False, with an error, if not even the header can be read. */
bool view_open(elf_view *view, record_stream *out, const inspect_input *input);

#define VIEW_ERROR(view, ...) INPUT_ERROR((view)->out, (view)->input, __VA_ARGS__)

static inline lode_string string_from_bytes(elf_bytes bytes)
{
    return (lode_string){(const char *)bytes.data, bytes.size};
}

/* Nearly every file has this format. As a constant, it makes decoding a field a plain load. */
#define USUAL_FORMAT ((elf_format){.is_64 = true})

static inline bool is_usual_format(elf_format format)
{
    return LIKELY(format.is_64 && !format.is_big_endian);
}

/* As elf_section_at(), but quicker for that format. */
__attribute__((always_inline)) static inline elf_section
inspect_decode_section(const elf_file *file, uint32_t index)
{
    if (!is_usual_format(file->header.format))
        return elf_section_at(file, index);
    elf_section section;
    size_t offset = file->header.sections_offset + (size_t)index * file->header.section_size;
    elf_decode_section(USUAL_FORMAT, file->bytes.data + offset, &section);
    return section;
}

__attribute__((always_inline)) static inline elf_section view_get_section(const elf_view *view,
                                                                          uint32_t index)
{
    return inspect_decode_section(&view->elf, index);
}

/* "<corrupt>" or "<no-strings>" if it cannot be read. */
const char *view_get_section_name(const elf_view *view, const elf_section *section);

/* The index of the first such section, or 0. */
uint32_t view_find_type(const elf_view *view, uint32_t type);
uint32_t view_find_name(const elf_view *view, const char *name);

/* True for ELF_OK. Anything else is reported, with the section's name. */
bool view_check(const elf_view *view, const elf_section *section, elf_status status);

/* For those who show the sections' sizes: reports the first that the file does not bear out. */
void view_check_sections(const elf_view *view);

/* As much of a section, or of its strings, as the file has. These two report nothing. */
elf_bytes view_get_available_bytes(const elf_view *view, const elf_section *section);
elf_bytes view_get_available_strings(const elf_view *view, uint32_t index);

/* As the file has them: fewer, with an error, if it ends before the section does. */
elf_bytes view_get_contents(const elf_view *view, const elf_section *section);

/* The file's bytes from this address to the end of the loaded segment; empty if there is none. */
elf_bytes view_get_bytes_at(const elf_view *view, uint64_t address);

/* ---- The dynamic section, found through the program headers if need be ---- */

typedef struct {
    uint64_t tag;
    uint64_t value;
} dynamic_entry;

typedef struct {
    elf_format format;
    const uint8_t *records;
    size_t count; /* with the first DT_NULL; 0 if the file has no such section */
    elf_bytes strings;
} dynamic_table;

dynamic_table view_read_dynamic(const elf_view *view);
dynamic_table dynamic_table_from_bytes(elf_format format,
                                       elf_bytes records); /* without its strings */
dynamic_entry dynamic_get_entry(const dynamic_table *table, size_t index);

/* That of the last entry with the tag, or 0. */
uint64_t dynamic_get_value(const dynamic_table *table, uint64_t tag);

/* The string that an entry's value names; NULL if that lies outside the table. */
const char *dynamic_get_string(const dynamic_table *table, uint64_t value);
