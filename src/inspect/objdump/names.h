/* Formats a symbol, and an address relative to the preceding label. */
#pragma once

#include "inspect/objdump/filter.h"
#include "inspect/object/labels.h"

static inline void write_full_address(record_stream *out, const dump_object *object,
                                      const char *key, uint64_t address)
{
    stream_hex(out, key, object_wrap(object, address), object->address_digits);
}

/* The name, demangled if that is requested; `scratch` is as for demangle_symbol(). */
lode_string get_display_name(const dump_object *object, lode_string name, lode_buffer *scratch);

/* "@VERSION" or "@@VERSION", if the symbol has one. */
void write_version(record_stream *out, const dump_symbol *symbol);

/* Both of those. */
void write_symbol_name(record_stream *out, const dump_object *object, const char *key,
                       const dump_symbol *symbol, lode_buffer *scratch);

/* "+0x10" or "-0x10", or in text nothing for zero. */
void write_addend(record_stream *out, const char *key, int64_t addend, size_t digits);

/* As get_display_name(), but the result lives as long as the labels. Thread-safe. */
lode_string get_label_name(const label_index *labels, code_label *label);

/* " <name+0x10>", for an address that the section's code refers to. If it is one of the section's
 * own, only the section's labels count. */
void print_symbolic_address(record_stream *out, const label_index *labels,
                            const dump_section *section, uint64_t address, bool is_own);

/* The same with a given label, or NULL for the section's name. */
void print_labelled_address(record_stream *out, const label_index *labels,
                            const dump_section *section, uint64_t address, code_label *label);

/* The same with the symbol of a relocation, which may be undefined. */
void print_symbol_with_offset(record_stream *out, const dump_object *object,
                              const dump_section *section, uint64_t address,
                              const dump_symbol *symbol);
