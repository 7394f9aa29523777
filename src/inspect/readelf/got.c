/* --got-contents: each entry of the GOT sections, with the relocation that fills it in. */
#include "base/memory.h"
#include "format/relocation_names.h"
#include "inspect/elf/relocations.h"
#include "inspect/readelf/relr.h"

/* Its strings are in the file. */
typedef struct {
    bool is_relocated;
    bool has_addend;
    int64_t addend;
    lode_string type;
    lode_string symbol; /* NULL if there is none */
    symbol_version version;
} got_entry;

typedef struct {
    readelf_file *file;
    elf_section section;
    size_t entry_size;
    size_t entry_count;
    got_entry *entries;
    lode_arena arena;
} got_table;

/* NULL unless the address is of an entry that has no relocation yet. */
static got_entry *claim_entry(got_table *got, uint64_t address)
{
    uint64_t offset = address - got->section.address;
    uint64_t index = offset / got->entry_size;
    if (index >= got->entry_count || offset % got->entry_size || got->entries[index].is_relocated)
        return NULL;
    got->entries[index].is_relocated = true;
    return &got->entries[index];
}

static void add_table(got_table *got, const elf_relocations *table, const symbol_table *symbols)
{
    for (size_t index = 0; index < table->count; index++) {
        elf_relocation relocation = relocations_get(&got->file->view, table, index);
        got_entry *entry = claim_entry(got, relocation.offset);
        if (!entry)
            continue;
        entry->type = relocation_get_name(got->file->header->machine, relocation.type);
        entry->has_addend = table->has_addends;
        entry->addend = relocation.addend;
        if (relocation.symbol && relocation.symbol < symbols->symbols.count) {
            elf_symbol symbol = symbols_get(symbols, relocation.symbol);
            entry->symbol = symbols_get_name(symbols, relocation.symbol, &symbol);
            entry->version = symbols_get_version(symbols, relocation.symbol);
        }
    }
}

static void add_relr(got_table *got, elf_bytes entries)
{
    lode_string type = relocation_get_relative_name(got->file->header->machine);
    relr_reader reader = {.cursor = {entries.data, got->file->view.format}};
    while (relr_read_entry(&reader, entries)) {
        for (uint64_t address; relr_read_address(&reader, &address);) {
            got_entry *entry = claim_entry(got, address);
            if (entry)
                entry->type = type;
        }
    }
}

static void add_all_relocations(got_table *got)
{
    const elf_view *view = &got->file->view;
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        elf_relocations table;
        if (section.type == SHT_RELR)
            add_relr(got, view_get_available_bytes(view, &section));
        else if (relocations_is_table_type(section.type) &&
                 relocations_open(view, &section, &got->arena, &table))
            add_table(got, &table,
                      section.link ? readelf_get_symbols(got->file, section.link)
                                   : &readelf_no_symbols);
    }
}

static void print_relocation(const got_table *got, const got_entry *entry, uint64_t contents)
{
    record_stream *out = got->file->out;
    lode_string type = entry->type.size ? entry->type : STRING("unknown");
    bool is_wide = got->file->options->is_wide || out->is_json;
    stream_char(out, ' ');
    stream_pad(
        out,
        stream_string(out, "type", is_wide ? type : string_slice(type, 0, min_u64(type.size, 17))),
        is_wide ? 22 : 17);
    int64_t addend = entry->has_addend ? entry->addend : (int64_t)contents;
    stream_char(out, ' ');
    if (entry->symbol.data) {
        stream_string(out, "symbol", entry->symbol);
        readelf_print_version(out, &entry->version, entry->symbol, "version");
        stream_text(out, addend < 0 ? " - " : " + ");
    } else if (addend < 0) {
        stream_char(out, '-');
    }
    stream_hex(out, NULL, addend < 0 ? -(uint64_t)addend : (uint64_t)addend, 1);
    stream_json_signed(out, "addend", addend);
}

static void print_entries(const got_table *got, elf_bytes bytes)
{
    record_stream *out = got->file->out;
    bool is_wide = got->file->options->is_wide;
    bool is_64 = got->file->view.format.is_64;
    stream_print(out, "%sIndex:%s", is_wide ? "   " : " ",
                 is_64 ? (is_wide ? "      Address          " : "    Address       ")
                       : "  Address      ");
    stream_print(out, "%-*sSym. Name + Addend/Value\n", is_wide ? 18 : is_64 ? 14 : 13, "Reloc");
    stream_open_list(out, "entries");
    for (size_t index = 0; index < got->entry_count; index++) {
        elf_cursor cursor = {bytes.data + index * got->entry_size, got->file->view.format};
        uint64_t contents = got->entry_size == 8 ? elf_read64(&cursor) : elf_read32(&cursor);
        stream_open_record(out, NULL);
        stream_decimal(out, NULL, index, is_wide ? 8 : 6);
        stream_text(out, ": ");
        stream_hex(out, "address", got->section.address + index * got->entry_size,
                   !is_64    ? 8
                   : is_wide ? 16
                             : 12);
        stream_json_number(out, "contents", contents);
        if (got->entries[index].is_relocated) {
            print_relocation(got, &got->entries[index], contents);
        } else {
            stream_pad(out, 0, is_wide ? 24 : 19);
            stream_hex(out, NULL, contents, 1);
        }
        stream_char(out, '\n');
        stream_close_record(out);
    }
    stream_close_list(out);
}

static void print_section(readelf_file *file, const elf_section *section, const char *name)
{
    got_table got = {.file = file, .section = *section};
    got.entry_size = file->view.format.is_64 || file->header->machine == EM_X86_64 ? 8 : 4;
    elf_bytes bytes = view_get_contents(&file->view, section);
    got.entry_count = bytes.size / got.entry_size;
    got.entries = memory_allocate(got.entry_count + 1, sizeof *got.entries);
    add_all_relocations(&got);
    stream_open_record(file->out, NULL);
    stream_print(file->out, "\nGlobal Offset Table '{section}%s' contains %zu %s:\n", name,
                 got.entry_count, plural(got.entry_count, "entry", "entries"));
    print_entries(&got, bytes);
    stream_close_record(file->out);
    free(got.entries);
    arena_free(&got.arena);
}

void readelf_print_got(readelf_file *file)
{
    bool is_linked = file->header->type == ET_EXEC || file->header->type == ET_DYN;
    if (is_linked && file->header->machine == EM_MIPS) {
        if (!(file->options->parts & SHOW_MACHINE_DATA))
            readelf_print_mips(file);
        return;
    }
    bool has_got = false;
    stream_open_list(file->out, "got_sections");
    for (uint32_t index = 1; is_linked && index < file->view.elf.section_count; index++) {
        elf_section section = view_get_section(&file->view, index);
        const char *name = view_get_section_name(&file->view, &section);
        if (section.type == SHT_PROGBITS && section.size &&
            string_starts_with(string_from(name), STRING(".got"))) {
            print_section(file, &section, name);
            has_got = true;
        }
    }
    stream_close_list(file->out);
    if (!has_got)
        stream_text(file->out, "\nThere is no GOT section in this file.\n");
}
