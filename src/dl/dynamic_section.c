/* Reads an object's dynamic section, and checks that each table that it names is in the object. */
#include "dl/object.h"

#include "dl/allocate.h"
#include "elf/hash_table.h"
#include "elf/symbol_versions.h"

constexpr elf_format NATIVE_FORMAT = {.is_64 = true};

/* The tags whose numbers are too large for `tags`. */
typedef struct {
    uint64_t gnu_hash;
    uint64_t version_indexes;
    uint64_t version_definitions;
    uint64_t version_needs;
    uint64_t relative_count;
} far_tags;

static uint64_t *find_slot(dl_object *object, far_tags *far, int64_t tag)
{
    switch (tag) {
    case DT_GNU_HASH:
        return &far->gnu_hash;
    case DT_VERSYM:
        return &far->version_indexes;
    case DT_VERDEF:
        return &far->version_definitions;
    case DT_VERNEED:
        return &far->version_needs;
    case DT_RELACOUNT:
        return &far->relative_count;
    case DT_FLAGS_1:
        return &object->flags_1;
    default:
        return tag >= 0 && tag < DT_NUM ? &object->tags[tag] : NULL;
    }
}

/* glibc adds the base to these entries, and programs that read the section count on that. */
static bool is_moved(int64_t tag)
{
    return tag == DT_HASH || tag == DT_PLTGOT || tag == DT_STRTAB || tag == DT_SYMTAB ||
           tag == DT_RELA || tag == DT_JMPREL || tag == DT_VERSYM || tag == DT_GNU_HASH ||
           tag == DT_RELR;
}

static uint64_t get_flags(const Elf64_Dyn *entry)
{
    switch (entry->d_tag) {
    case DT_FLAGS:
        return entry->d_un.d_val;
    case DT_BIND_NOW:
        return DF_BIND_NOW;
    case DT_TEXTREL:
        return DF_TEXTREL;
    case DT_SYMBOLIC:
        return DF_SYMBOLIC;
    default:
        return 0;
    }
}

static bool read_entries(dl_object *object, far_tags *far, size_t count, bool is_adopted)
{
    Elf64_Dyn *entries = object->link.l_ld;
    bool is_writable = dl_get_permissions(object, (uintptr_t)entries) & PF_W;
    for (Elf64_Dyn *entry = entries; entry < entries + count; entry++) {
        if (entry->d_tag == DT_NULL)
            return true;
        uint64_t value = entry->d_un.d_val;
        if (is_writable && value && is_moved(entry->d_tag)) {
            if (is_adopted)
                value -= dl_get_base(object);
            else
                entry->d_un.d_ptr += dl_get_base(object);
        }
        uint64_t *slot = find_slot(object, far, entry->d_tag);
        if (slot)
            *slot = value;
        object->flags |= get_flags(entry);
        if (entry->d_tag == DT_DEBUG && is_writable)
            object->debug_entry = &entry->d_un.d_val;
    }
    return false;
}

/* The bytes from `linked_address` to the end of its segment. Empty if it is 0 or misaligned. */
static elf_bytes get_remaining_bytes(const dl_object *object, uint64_t linked_address,
                                     size_t alignment)
{
    uintptr_t address = dl_get_base(object) + linked_address;
    bool is_valid = linked_address && address % alignment == 0;
    return (elf_bytes){(const uint8_t *)address,
                       is_valid ? dl_get_readable_size(object, address) : 0};
}

/* NULL unless it is aligned, and all of it is in one segment. */
static const void *get_table(const dl_object *object, uint64_t linked_address, uint64_t size,
                             size_t alignment)
{
    elf_bytes bytes = get_remaining_bytes(object, linked_address, alignment);
    return bytes.size && size <= bytes.size ? bytes.data : NULL;
}

#define RECORD_AT(object, linked_address, type) \
    ((const type *)get_table(object, linked_address, sizeof(type), _Alignof(type)))

/* For a table of 64-bit words. */
static bool has_table(const dl_object *object, int address_tag, int size_tag)
{
    const uint64_t *tags = object->tags;
    return !tags[size_tag] ||
           get_table(object, tags[address_tag], tags[size_tag], sizeof(uint64_t));
}

/* ---- Symbols. No tag gives their number, so each table is bounded by its segment. ---- */

static size_t min_size(size_t left, size_t right)
{
    return left < right ? left : right;
}

static void set_hash_table(dl_object *object, const elf_hash_table *table)
{
    object->bucket_count = (uint32_t)table->bucket_count;
    object->buckets = (const void *)table->buckets;
    object->chains = (const void *)table->chains;
    object->first_hashed = min_size(table->first_symbol, object->symbol_limit);
    object->chain_limit = min_size(table->chain_count, object->symbol_limit - object->first_hashed);
}

static bool read_gnu_hash(dl_object *object, uint64_t address)
{
    elf_hash_table table;
    if (!elf_open_gnu_hash(&table, NATIVE_FORMAT,
                           get_remaining_bytes(object, address, sizeof(uint64_t))))
        return false;
    uint32_t word_count = (uint32_t)(table.bloom_filter.size / sizeof(uint64_t));
    if (!word_count || word_count & (word_count - 1))
        return false;
    object->bloom_mask = word_count - 1;
    object->bloom_shift = table.bloom_shift % 32;
    object->bloom_filter = (const void *)table.bloom_filter.data;
    set_hash_table(object, &table);
    return true;
}

static bool read_sysv_hash(dl_object *object, uint64_t address)
{
    elf_hash_table table;
    if (!elf_open_sysv_hash(&table, NATIVE_FORMAT, sizeof(uint32_t),
                            get_remaining_bytes(object, address, sizeof(uint32_t))))
        return false;
    set_hash_table(object, &table);
    object->symbol_limit = object->chain_limit;
    return true;
}

static bool read_symbols(dl_object *object, const far_tags *far)
{
    const uint64_t *tags = object->tags;
    object->strings = get_table(object, tags[DT_STRTAB], tags[DT_STRSZ], 1);
    object->symbols = RECORD_AT(object, tags[DT_SYMTAB], Elf64_Sym);
    if (!object->strings || !tags[DT_STRSZ] || object->strings[tags[DT_STRSZ] - 1] ||
        !object->symbols)
        return false;
    object->strings_size = tags[DT_STRSZ];
    object->symbol_limit =
        dl_get_readable_size(object, (uintptr_t)object->symbols) / sizeof(Elf64_Sym);
    object->version_indexes = RECORD_AT(object, far->version_indexes, uint16_t);
    if (object->version_indexes)
        object->symbol_limit = min_size(
            dl_get_readable_size(object, (uintptr_t)object->version_indexes) / sizeof(uint16_t),
            object->symbol_limit);
    if (far->gnu_hash)
        return read_gnu_hash(object, far->gnu_hash);
    return !tags[DT_HASH] || read_sysv_hash(object, tags[DT_HASH]);
}

/* ---- Versions. The lists are walked twice: to count, then to fill in. ---- */

static void note_version(dl_object *object, uint16_t index, dl_version version)
{
    index &= ELF_VERSION_INDEX;
    if (object->versions)
        object->versions[index] = version;
    else if (index >= object->version_count)
        object->version_count = index + 1U;
}

[[gnu::always_inline]] static inline bool
walk_version_table(dl_object *object, elf_version_table table, uint64_t address)
{
    if (!address)
        return true;
    elf_version_reader reader = elf_open_versions(
        table, NATIVE_FORMAT, get_remaining_bytes(object, address, sizeof(uint32_t)),
        ELF_VERSIONS_UNCOUNTED);
    while (elf_read_version(&reader)) {
        const elf_version_entry *entry = &reader.entry;
        if (table == ELF_VERSION_REQUIREMENTS)
            note_version(object, entry->index,
                         (dl_version){.name = dl_get_string(object, entry->name),
                                      .file = dl_get_string(object, entry->file),
                                      .is_hidden = entry->index & ELF_VERSION_HIDDEN,
                                      .is_weak = entry->flags & VER_FLG_WEAK});
        else if (!(entry->flags & VER_FLG_BASE))
            note_version(object, entry->index,
                         (dl_version){.name = dl_get_string(object, entry->name)});
    }
    return !reader.is_malformed;
}

static bool walk_versions(dl_object *object, const far_tags *far)
{
    return walk_version_table(object, ELF_VERSION_DEFINITIONS, far->version_definitions) &&
           walk_version_table(object, ELF_VERSION_REQUIREMENTS, far->version_needs);
}

/* ---- Relocations ---- */

static dl_relocations get_relocations(const dl_object *object, int address_tag, int size_tag)
{
    return (dl_relocations){(const Elf64_Rela *)(dl_get_base(object) + object->tags[address_tag]),
                            object->tags[size_tag] / sizeof(Elf64_Rela)};
}

static void read_relocations(dl_object *object, const far_tags *far)
{
    dl_relocations all = get_relocations(object, DT_RELA, DT_RELASZ);
    dl_relocations plt_relocations = get_relocations(object, DT_JMPREL, DT_PLTRELSZ);
    if (plt_relocations.count <= all.count &&
        all.items + all.count == plt_relocations.items + plt_relocations.count)
        all.count -= plt_relocations.count; /* old linkers count them in both */
    size_t relative_count = min_size(far->relative_count, all.count);
    object->relative = (dl_relocations){all.items, relative_count};
    object->symbolic = (dl_relocations){all.items + relative_count, all.count - relative_count};
    object->plt_relocations = plt_relocations;
}

static const char *get_optional_string(const dl_object *object, int tag)
{
    return object->tags[tag] ? dl_get_string(object, object->tags[tag]) : NULL;
}

const char *dl_read_tables(dl_object *object, size_t entry_count, bool is_adopted)
{
    far_tags far = {0};
    if (!read_entries(object, &far, entry_count, is_adopted))
        return "its dynamic section has no end";
    if (!read_symbols(object, &far))
        return "its table of dynamic symbols is malformed";
    if (!walk_versions(object, &far))
        return "its table of symbol versions is malformed";
    object->versions = dl_allocate((object->version_count + 1) * sizeof(dl_version));
    if (!object->versions) {
        object->version_count = 0;
        return "out of memory";
    }
    walk_versions(object, &far);
    object->defines_versions = far.version_definitions != 0;

    if (object->tags[DT_RELSZ])
        return "it has relocations without addends, which x86-64 does not use";
    if (!has_table(object, DT_RELA, DT_RELASZ) || !has_table(object, DT_JMPREL, DT_PLTRELSZ) ||
        !has_table(object, DT_RELR, DT_RELRSZ))
        return "its relocations are outside its segments";
    read_relocations(object, &far);
    if (!has_table(object, DT_INIT_ARRAY, DT_INIT_ARRAYSZ) ||
        !has_table(object, DT_FINI_ARRAY, DT_FINI_ARRAYSZ) ||
        !has_table(object, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ))
        return "its list of constructors is outside its segments";

    object->soname = get_optional_string(object, DT_SONAME);
    object->requester.rpath = get_optional_string(object, DT_RPATH);
    object->requester.runpath = get_optional_string(object, DT_RUNPATH);
    object->requester.skips_system_directories = object->flags_1 & DF_1_NODEFLIB;
    return NULL;
}
