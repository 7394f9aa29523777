#include "inspect/objdump/names.h"

#include "base/memory.h"

lode_string get_display_name(const dump_object *object, lode_string name, lode_buffer *scratch)
{
    demangle_style style = get_options(object)->demangling;
    if (!style)
        return name;
    /* 32-bit Windows puts an underscore in front of every name. */
    if (object->format == FORMAT_COFF && object->code_bits == 32 &&
        string_starts_with(name, STRING("_")))
        name = string_skip(name, 1);
    return demangle_symbol(scratch, name, style);
}

void write_version(record_stream *out, const dump_symbol *symbol)
{
    if (!symbol->version.size || symbol->flags & SYMBOL_SECTION)
        return;
    stream_text(out, symbol->flags & SYMBOL_HIDDEN_VERSION || symbol->section == IN_OTHER_FILE
                         ? "@"
                         : "@@");
    stream_string(out, "version", symbol->version);
}

void write_symbol_name(record_stream *out, const dump_object *object, const char *key,
                       const dump_symbol *symbol, lode_buffer *scratch)
{
    stream_string(out, key, get_display_name(object, symbol->name, scratch));
    write_version(out, symbol);
}

void write_addend(record_stream *out, const char *key, int64_t addend, size_t digits)
{
    if (out->is_json) {
        stream_json_signed(out, key, addend);
    } else if (addend) {
        stream_raw(out, addend < 0 ? STRING("-0x") : STRING("+0x"));
        stream_hex(out, NULL, addend < 0 ? -(uint64_t)addend : (uint64_t)addend, digits);
    }
}

/* ---- Addresses, by their labels ---- */

lode_string get_label_name(const label_index *labels, code_label *label)
{
    if (!get_options(labels->object)->demangling)
        return label->symbol.name;
    char *known = label->readable_name;
    if (known)
        return string_from(known);
    lode_buffer scratch = {0};
    lode_string name = get_display_name(labels->object, label->symbol.name, &scratch);
    char *copy = memcpy(memory_allocate(name.size + 1, 1), name.data, name.size);
    VECTOR_FREE(&scratch);
    /* Another thread may have been quicker. */
    if (atomic_compare_exchange_strong(&label->readable_name, &known, copy))
        return string_from(copy);
    free(copy);
    return string_from(known);
}

static void write_distance(record_stream *out, const dump_object *object,
                           const dump_section *section, uint64_t address, uint64_t origin)
{
    if (out->is_json) {
        stream_json_signed(out, "distance", (int64_t)(address - origin));
    } else if (address != origin) {
        stream_raw(out, address < origin ? STRING("-0x") : STRING("+0x"));
        stream_hex(out, NULL,
                   object_wrap(object, address < origin ? origin - address : address - origin), 0);
    }
    stream_char(out, '>');
    if (object_shows(object, DUMP_FILE_OFFSETS))
        stream_print(out, " (File Offset: 0x{offset}%lx)",
                     section->offset + address - section->address);
}

static void open_address_label(record_stream *out, const dump_object *object)
{
    if (!object_shows(object, DUMP_NO_ADDRESSES))
        stream_char(out, ' ');
    stream_char(out, '<');
}

void print_labelled_address(record_stream *out, const label_index *labels,
                            const dump_section *section, uint64_t address, code_label *label)
{
    open_address_label(out, labels->object);
    stream_string(out, "symbol", label ? get_label_name(labels, label) : section->name);
    if (label)
        write_version(out, &label->symbol);
    write_distance(out, labels->object, section, address,
                   label ? label->symbol.address : section->address);
}

void print_symbol_with_offset(record_stream *out, const dump_object *object,
                              const dump_section *section, uint64_t address,
                              const dump_symbol *symbol)
{
    lode_buffer scratch = {0};
    open_address_label(out, object);
    write_symbol_name(out, object, "symbol", symbol, &scratch);
    write_distance(out, object, section, address,
                   symbol->section == IN_OTHER_FILE && object->flags & (FILE_EXEC_P | FILE_DYNAMIC)
                       ? address
                       : symbol->address);
    VECTOR_FREE(&scratch);
}

/* A slot of the GOT goes by the name of what the loader puts there. */
static bool write_slot(record_stream *out, const label_index *labels, const dump_section *section,
                       uint64_t address)
{
    const dump_object *object = labels->object;
    const dump_relocation *slot = labels_find_slot(labels, address);
    if (!slot)
        return false;
    dump_symbol symbol = object_get_symbol(object, TABLE_DYNAMIC, slot->symbol);
    if (symbol.section == IN_ABSOLUTE)
        return false;
    print_symbol_with_offset(out, object, section, address, &symbol);
    return true;
}

/* The other names that the label's section has for the address. */
static void print_aliases(record_stream *out, const label_index *labels, code_label *label,
                          uint64_t address)
{
    const char *separator = object_shows(labels->object, DUMP_WIDE) ? ", <" : ",\n\t<";
    const code_label *end = labels->all.items + labels->all.count;
    for (code_label *alias = label + 1; alias < end && alias->symbol.address == address; alias++) {
        if (alias->symbol.section != label->symbol.section)
            continue;
        stream_text(out, separator);
        stream_string(out, NULL, get_label_name(labels, alias));
        write_version(out, &alias->symbol);
        stream_char(out, '>');
        separator = ", <";
    }
}

void print_symbolic_address(record_stream *out, const label_index *labels,
                            const dump_section *section, uint64_t address, bool is_own)
{
    const dump_object *object = labels->object;
    bool is_line_prefix = is_own;
    code_label *label = labels->all.count ? labels_find_nearest(labels, address) : NULL;
    if (label && label->symbol.section != (size_t)(section - object->sections.items)) {
        /* In an object, all sections have the same addresses. */
        is_own |= object->flags & FILE_HAS_RELOC && address - section->address < section->size;
        label_list list = labels_get_for_section(labels, section);
        code_label *own = list.count ? list.items[labels_find(list, address)] : NULL;
        if (is_own || (own && own->symbol.address == label->symbol.address))
            label = own;
        else if (!(label->symbol.flags & SYMBOL_PLT_ENTRY) &&
                 write_slot(out, labels, section, address))
            return;
    }
    print_labelled_address(out, labels, section, address, label);
    if (label && !is_line_prefix && object_shows(object, DUMP_ALL_LABELS) && !out->is_json)
        print_aliases(out, labels, label, address);
}
