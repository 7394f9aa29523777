/* Reads a shared library's soname, DT_NEEDED entries, symbol versions and hash table. */
#include "elf/hash_table.h"
#include "elf/symbol_versions.h"
#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"

static bool open_with_strings(const input_file *object, const elf_section *header, elf_bytes *bytes,
                              elf_bytes *strings)
{
    return elf_section_contents(&object->elf, header, bytes) == ELF_OK &&
           elf_open_strings(&object->elf, header->link, strings) == ELF_OK;
}

static bool read_dynamic(input_file *object, const elf_section *header, lode_arena *arena)
{
    shared_file *library = object->library;
    elf_format format = object->elf.header.format;
    elf_bytes bytes;
    elf_bytes strings;
    if (!open_with_strings(object, header, &bytes, &strings))
        return OBJECT_ERROR(object, "the dynamic section is damaged");
    size_t count = bytes.size / (2 * elf_word_size(format));
    library->needed = ARENA_ARRAY(arena, const char *, count);
    library->needed_count = 0;
    elf_cursor cursor = {bytes.data, format};
    for (size_t index = 0; index < count; index++) {
        uint64_t tag = elf_read_word(&cursor);
        uint64_t value = elf_read_word(&cursor);
        if (tag == DT_FLAGS_1 && (value & DF_1_PIE))
            return OBJECT_ERROR(object, "an executable cannot be linked: it is not a library");
        if (tag != DT_SONAME && tag != DT_NEEDED && tag != DT_RUNPATH && tag != DT_RPATH &&
            tag != DT_AUDIT)
            continue;
        const char *name = elf_string_at(strings, (uint32_t)value);
        if (!name)
            return OBJECT_ERROR(object, "the dynamic section is damaged");
        if (tag == DT_NEEDED)
            library->needed[library->needed_count++] = name;
        else if (tag == DT_AUDIT)
            library->audit_libraries = name;
        else if (tag != DT_SONAME || !library->is_needed_by_path)
            *(tag == DT_SONAME ? &library->soname : &library->run_path) = name;
    }
    return true;
}

/* False if `number` is invalid. */
static bool set_version_name(shared_file *library, uint16_t number, const char *name,
                             lode_arena *arena)
{
    if (!name || number >= ELF_VERSION_HIDDEN)
        return false;
    if (number >= library->version_count) {
        uint32_t count = 2 * (uint32_t)number + 2;
        const char **names = ARENA_ARRAY(arena, const char *, count);
        if (library->version_count)
            memcpy(names, library->version_names, library->version_count * sizeof *names);
        library->version_names = names;
        library->version_count = count;
    }
    library->version_names[number] = name;
    return true;
}

[[gnu::always_inline]] static inline bool read_version_names(input_file *object,
                                                             const elf_section *header,
                                                             elf_version_table table,
                                                             lode_arena *arena)
{
    elf_bytes bytes;
    elf_bytes strings;
    if (!open_with_strings(object, header, &bytes, &strings))
        return false;
    if (!bytes.size)
        return true;
    elf_version_reader reader = elf_open_versions(table, (elf_format){.is_big_endian = false},
                                                  bytes, ELF_VERSIONS_UNCOUNTED);
    uint16_t index_mask = table == ELF_VERSION_REQUIREMENTS ? ELF_VERSION_INDEX : UINT16_MAX;
    while (elf_read_version(&reader)) {
        if (!set_version_name(object->library, reader.entry.index & index_mask,
                              elf_string_at(strings, reader.entry.name), arena))
            return false;
    }
    return !reader.is_malformed;
}

/* The table is used only if it covers exactly the library's definitions. */
static void read_hash_table(input_file *object, const elf_section *header)
{
    elf_bytes bytes;
    elf_hash_table table;
    if (elf_section_contents(&object->elf, header, &bytes) != ELF_OK ||
        !elf_open_gnu_hash(&table, object->elf.header.format, bytes))
        return;
    uint32_t first = (uint32_t)table.first_symbol;
    if (first < object->symbols.first_global || first > object->symbols.count ||
        __builtin_popcountll(table.bloom_filter.size) != 1 ||
        object->symbols.count - first > table.chain_count)
        return;
    for (uint32_t index = first; index < object->symbols.count; index++) {
        if (read_input_symbol(&object->symbols, index).section == SHN_UNDEF)
            return;
    }
    shared_file *library = object->library;
    library->filter = table.bloom_filter;
    library->buckets = (elf_bytes){table.buckets, table.bucket_count * table.entry_size};
    library->chains = table.chains;
    library->first_hashed = first;
}

bool library_open(input_file *object, lode_arena *arena)
{
    for (uint32_t index = 1; index < object->elf.section_count; index++) {
        elf_section header = read_input_section(&object->elf, index);
        bool is_valid = true;
        if (header.type == SHT_DYNAMIC && !read_dynamic(object, &header, arena))
            return false;
        if (header.type == SHT_GNU_HASH)
            read_hash_table(object, &header);
        if (header.type == SHT_GNU_verdef)
            is_valid = read_version_names(object, &header, ELF_VERSION_DEFINITIONS, arena);
        if (header.type == SHT_GNU_verneed)
            is_valid = read_version_names(object, &header, ELF_VERSION_REQUIREMENTS, arena);
        if (header.type == SHT_GNU_versym)
            is_valid =
                elf_section_contents(&object->elf, &header, &object->library->versions) == ELF_OK;
        if (!is_valid)
            return OBJECT_ERROR(object, "the symbol versions are damaged");
    }
    object->library->output_versions = ARENA_ARRAY(arena, uint16_t, object->library->version_count);
    return true;
}

uint16_t library_version(const input_file *object, uint32_t index)
{
    elf_bytes versions = object->library->versions;
    return index < versions.size / 2 ? load16(versions.data + 2 * (size_t)index) : VER_NDX_GLOBAL;
}

const char *get_library_version_name(const input_file *object, uint32_t index)
{
    uint32_t number = library_version(object, index) % ELF_VERSION_HIDDEN;
    return number > VER_NDX_GLOBAL && number < object->library->version_count
               ? object->library->version_names[number]
               : nullptr;
}
