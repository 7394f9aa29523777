#include "inspect/readelf/build_notes.h"

#include "format/dwarf_reader.h"

enum {
    NOTE_OF_FILE = 0x100,
    NOTE_OF_FUNCTION = 0x101,
    ATTRIBUTE_STACK_PROTECTOR = 2,
    ATTRIBUTE_PIC = 7,
    FILE_SYMBOL_BIAS = 2, /* keeps a file's symbol off that of its first function */
};

/* After "GA" comes the kind of value: a string, a number, true or false. */
bool is_build_note(const elf_note *note)
{
    return (note->type == NOTE_OF_FILE || note->type == NOTE_OF_FUNCTION) &&
           note->owner.size >= 4 && note_is_from(note, "GA") && note->owner.data[2] &&
           strchr("$*+!", note->owner.data[2]);
}

static void print_text(readelf_file *file, lode_string text, int column_count)
{
    readelf_print_name(file->out, file->options, &file->scratch, "value", text, -column_count);
}

static void print_number(readelf_file *file, unsigned attribute, lode_string bytes,
                         int column_count)
{
    uint64_t value =
        dwarf_read_number(&(dwarf_reader){.rest = bytes}, bytes.size - (bytes.size > 0));
    const char *words = attribute == ATTRIBUTE_PIC               ? "static|pic|PIC|pie|PIE"
                        : attribute == ATTRIBUTE_STACK_PROTECTOR ? "off|on|all|strong|explicit"
                                                                 : "";
    lode_string word = name_list_find(words, value);
    if (word.size) {
        print_text(file, word, column_count);
        return;
    }
    bool is_wide = file->options->is_wide;
    stream_print(file->out, "0x{value}%.*lx", is_wide || !value ? 1 : column_count, value);
    if (is_wide && column_count > 0)
        stream_pad(file->out, 2 + stream_count_hex_digits(value), (size_t)column_count);
}

void build_note_print_attribute(readelf_file *file, const elf_note *note)
{
    bool is_wide = file->options->is_wide;
    int column_count = is_wide ? 25 : 17;
    char kind = note_get_owner(note).data[2];
    lode_string rest = string_skip(note_get_owner(note), 3);
    unsigned attribute = (unsigned char)rest.data[0];
    stream_print(file->out, "{owner}%s%c", "GA", kind);
    if (attribute < ' ') {
        lode_string name = name_list_find(
            "1=version|stack prot|relro|stack size|tool|ABI|PIC|short enum", attribute);
        short_name shown = short_name_or(name, "unknown:_%u", attribute);
        stream_print(file->out, "<{attribute}%s>", shown.text);
        column_count -= (int)strlen(shown.text) + 2;
        rest = string_skip(rest, 1);
    } else {
        dwarf_reader reader = {.rest = rest};
        lode_string name = dwarf_read_string(&reader);
        stream_print(file->out, "{attribute}%.*s:",
                     is_wide || (int)name.size < column_count ? (int)name.size : column_count,
                     name.data);
        column_count -= (int)name.size + 1;
        rest = reader.rest;
    }
    if (column_count < 1 && !is_wide)
        return;
    if (kind == '*')
        print_number(file, attribute, rest, column_count);
    else if (kind == '$')
        print_text(file, dwarf_get_string(rest, 0), column_count);
    else
        print_text(file, kind == '+' ? STRING("true") : STRING("false"), column_count);
}

/* ---- Ranges ---- */

static int compare_symbols(const void *left, const void *right)
{
    const valued_symbol *first = left;
    const valued_symbol *second = right;
    if (first->value != second->value)
        return compare_numbers(first->value, second->value);
    return compare_numbers(first->index, second->index);
}

static void index_symbols(build_note_reader *reader)
{
    uint32_t section = view_find_type(&reader->file->view, SHT_SYMTAB);
    reader->table = section ? readelf_get_symbols(reader->file, section) : &readelf_no_symbols;
    for (uint32_t index = 1; index < reader->table->symbols.count; index++) {
        elf_symbol symbol = symbols_get(reader->table, index);
        const char *name = elf_string_at(reader->table->symbols.names, symbol.name);
        if (name && *name && *name != '$')
            VECTOR_PUSH(&reader->symbols, (valued_symbol){symbol.value, index});
    }
    if (reader->symbols.count)
        qsort(reader->symbols.items, reader->symbols.count, sizeof(valued_symbol), compare_symbols);
}

/* For a function's note, the first function at the address. For a file's, anything else there: an
 * object before a global symbol, and that before a local one. 0 if there is none. */
static uint32_t find_symbol(const build_note_reader *reader, uint64_t address, bool is_of_file)
{
    const valued_symbol *symbols = reader->symbols.items;
    size_t slot = 0;
    for (size_t count = reader->symbols.count; count > 1; count -= count / 2)
        slot += symbols[slot + count / 2].value < address ? count / 2 : 0;
    uint32_t best = 0;
    bool has_object = false;
    for (; slot < reader->symbols.count && symbols[slot].value <= address; slot++) {
        elf_symbol symbol = symbols_get(reader->table, symbols[slot].index);
        unsigned type = ELF64_ST_TYPE(symbol.info);
        unsigned binding = ELF64_ST_BIND(symbol.info);
        if (symbol.value != address || (type == STT_FUNC) == is_of_file)
            continue;
        bool is_thing = type == STT_OBJECT || type == STT_FILE;
        if (!is_of_file || (is_thing && symbol.size))
            return symbols[slot].index;
        if (is_thing || (binding == STB_GLOBAL && !has_object) || (binding == STB_LOCAL && !best)) {
            best = symbols[slot].index;
            has_object = type == STT_OBJECT;
        }
    }
    return best;
}

static void print_new_range(build_note_reader *reader, elf_bytes bytes, bool is_of_file)
{
    record_stream *out = reader->file->out;
    elf_cursor cursor = {bytes.data, {bytes.size == 16, reader->file->view.format.is_big_endian}};
    uint64_t start = elf_read_word(&cursor);
    uint64_t end = bytes.size > 4 ? elf_read_word(&cursor) : 0;
    if (!reader->table)
        index_symbols(reader);
    uint32_t index = find_symbol(reader, start, is_of_file);
    if (!index && is_of_file)
        index = find_symbol(reader, start + FILE_SYMBOL_BIAS, true);
    elf_symbol symbol = index ? symbols_get(reader->table, index) : (elf_symbol){0};
    if (!end && symbol.size)
        end = start + symbol.size;

    stream_print(out, "{start}%#lx", start);
    reader->ranges[is_of_file].start = start;
    if (end) {
        stream_print(out, " to {end}%#lx", end);
        reader->ranges[is_of_file].end = end;
    }
    if (index)
        stream_print(out, " ({symbol}%s)", symbols_get_name(reader->table, index, &symbol).data);
}

bool build_note_print_range(build_note_reader *reader, const elf_note *note)
{
    record_stream *out = reader->file->out;
    size_t size = note->description.size;
    bool is_of_file = note->type == NOTE_OF_FILE;
    if (size != 0 && size != 4 && size != 8 && size != 16)
        return false;
    stream_text(out, "    Applies to region from ");
    if (size) {
        print_new_range(reader, note->description, is_of_file);
    } else {
        stream_print(out, "{start}%#lx", reader->ranges[is_of_file].start);
        if (reader->ranges[is_of_file].end > reader->ranges[is_of_file].start)
            stream_print(out, " to {end}%#lx", reader->ranges[is_of_file].end);
    }
    stream_char(out, '\n');
    return true;
}
