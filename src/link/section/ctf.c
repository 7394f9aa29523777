/* Combines the objects' .ctf sections (Compact C Type Format) into one CTF archive.
 *
 * A section holds one dictionary or one archive, so sections cannot be concatenated. Each
 * dictionary becomes a member of the archive; types are not deduplicated. An archive has a header,
 * an index that is sorted by member name, the members, and their names. */
#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/passes.h"

#define ARCHIVE_MAGIC STRING("\xeb\x3e\x62\xd7\xa4\xf2\x47\x8b")
#define DICTIONARY_MAGIC STRING("\xf2\xdf")

enum {
    FIELD_SIZE = 8,
    /* Header: magic, data model, member count, offset of the names, offset of the members. */
    MEMBER_COUNT_OFFSET = 2 * FIELD_SIZE,
    MEMBERS_OFFSET_OFFSET = 4 * FIELD_SIZE,
    ARCHIVE_HEADER_SIZE = 5 * FIELD_SIZE,
    INDEX_ENTRY_SIZE = 2 * FIELD_SIZE, /* offset of the name, offset of the member */
    MEMBER_NAME_SIZE = 12,
    PARENT_NAME_OFFSET = 8, /* in a dictionary */
    MODEL_ILP32 = 1,
    MODEL_LP64 = 2,
};

typedef VECTOR(lode_string) dictionary_vector;

static uint64_t load_field(lode_string bytes, uint64_t offset)
{
    const uint8_t *field = (const uint8_t *)bytes.data + offset;
    return load32(field) | (uint64_t)load32(field + 4) << 32;
}

/* False unless the dictionary is self-contained: a child refers to its parent by member name. */
static bool add_dictionary(dictionary_vector *dictionaries, lode_string bytes)
{
    VECTOR_PUSH(dictionaries, bytes);
    return bytes.size >= PARENT_NAME_OFFSET + 4 && string_starts_with(bytes, DICTIONARY_MAGIC) &&
           load32((const uint8_t *)bytes.data + PARENT_NAME_OFFSET) == 0;
}

static bool add_section_dictionaries(dictionary_vector *dictionaries, lode_string bytes)
{
    if (bytes.size < ARCHIVE_HEADER_SIZE || !string_starts_with(bytes, ARCHIVE_MAGIC))
        return add_dictionary(dictionaries, bytes);
    uint64_t count = load_field(bytes, MEMBER_COUNT_OFFSET);
    uint64_t members_offset = load_field(bytes, MEMBERS_OFFSET_OFFSET);
    if (count > (bytes.size - ARCHIVE_HEADER_SIZE) / INDEX_ENTRY_SIZE)
        return false;
    for (uint64_t index = 0; index < count; index++) {
        uint64_t offset =
            members_offset +
            load_field(bytes, ARCHIVE_HEADER_SIZE + index * INDEX_ENTRY_SIZE + FIELD_SIZE);
        if (offset > bytes.size - FIELD_SIZE)
            return false;
        lode_string member = string_skip(bytes, offset + FIELD_SIZE);
        member.size = min_u64(member.size, load_field(bytes, offset));
        if (!add_dictionary(dictionaries, member))
            return false;
    }
    return true;
}

/* Readers open the member ".ctf" first. The other members are numbered. */
static void build_archive(linker *link, const dictionary_vector *dictionaries,
                          input_section *section)
{
    size_t members_offset = ARCHIVE_HEADER_SIZE + dictionaries->count * INDEX_ENTRY_SIZE;
    size_t names_offset = members_offset;
    VECTOR_EACH (dictionary, dictionaries)
        names_offset += FIELD_SIZE + align_up(dictionary->size, FIELD_SIZE);
    section->size = names_offset + dictionaries->count * MEMBER_NAME_SIZE;
    uint8_t *archive = arena_allocate(&link->arena, section->size);
    section->data = archive;
    section->alignment = 3;

    uint8_t *out = mempcpy(archive, ARCHIVE_MAGIC.data, FIELD_SIZE);
    out = store(out, link->format.is_64 ? MODEL_LP64 : MODEL_ILP32, FIELD_SIZE);
    out = store(out, dictionaries->count, FIELD_SIZE);
    out = store(store(out, names_offset, FIELD_SIZE), members_offset, FIELD_SIZE);
    size_t member_offset = 0;
    for (uint32_t index = 0; index < dictionaries->count; index++) {
        lode_string dictionary = dictionaries->items[index];
        size_t name_offset = (size_t)index * MEMBER_NAME_SIZE;
        out = store(store(out, name_offset, FIELD_SIZE), member_offset, FIELD_SIZE);
        snprintf((char *)archive + names_offset + name_offset, MEMBER_NAME_SIZE,
                 index ? "%010u" : ".ctf", index);
        memcpy(store(archive + members_offset + member_offset, dictionary.size, FIELD_SIZE),
               dictionary.data, dictionary.size);
        member_offset += FIELD_SIZE + align_up(dictionary.size, FIELD_SIZE);
    }
}

static id_vector find_ctf_sections(const linker *link)
{
    id_vector sections = {};
    VECTOR_EACH (object, &link->objects) {
        if (!(*object)->has_ctf)
            continue;
        OBJECT_EACH_SECTION (section, link, *object) {
            if (section_is_live(section) && section->data && strcmp(section->name, ".ctf") == 0)
                VECTOR_PUSH(&sections, (section_id)(section - link->sections));
        }
    }
    return sections;
}

/* The archive replaces the contents of the first section. */
void merge_ctf_sections(linker *link)
{
    id_vector sections = find_ctf_sections(link);
    dictionary_vector dictionaries = {};
    input_section *first = nullptr;
    for (size_t index = 0; sections.count > 1 && index < sections.count; index++) {
        input_section *section = &link->sections[sections.items[index]];
        size_t previous_count = dictionaries.count;
        if (section->relocations ||
            !add_section_dictionaries(&dictionaries,
                                      (lode_string){(const char *)section->data, section->size})) {
            dictionaries.count = previous_count;
            report_object(
                link->report, SEVERITY_WARNING, get_section_object(link, section),
                "section '.ctf' is discarded: only self-contained CTF dictionaries can be "
                "combined");
        } else if (!first) {
            first = section;
            continue;
        }
        section->is_discarded = true;
        section_set_live(section, false);
    }
    if (first)
        build_archive(link, &dictionaries, first);
    VECTOR_FREE(&dictionaries);
    VECTOR_FREE(&sections);
}
