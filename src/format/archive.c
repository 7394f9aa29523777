#include "format/archive.h"

#include <ctype.h>
#include <endian.h>

#define PLAIN_MAGIC STRING(ARMAG)
#define THIN_MAGIC STRING("!<thin>\n")

const char *archive_status_text(archive_status status)
{
    static const char *const texts[] = {
        [ARCHIVE_OK] = "no error",
        [ARCHIVE_NOT_ARCHIVE] = "not an archive",
        [ARCHIVE_TRUNCATED] = "the archive is truncated",
        [ARCHIVE_MALFORMED_HEADER] = "the header of an archive member is malformed",
        [ARCHIVE_MALFORMED_NAME] = "the name of an archive member is malformed",
        [ARCHIVE_MALFORMED_INDEX] = "the archive's symbol index is malformed",
    };
    return texts[status];
}

bool archive_has_magic(lode_string bytes)
{
    return string_starts_with(bytes, PLAIN_MAGIC) || string_starts_with(bytes, THIN_MAGIC);
}

static bool parse_decimal(lode_string field, uint64_t *value)
{
    size_t size = 0;
    for (*value = 0; size < field.size && isdigit((unsigned char)field.data[size]); size++)
        *value = *value * 10 + (uint64_t)(field.data[size] - '0');
    return size > 0;
}

static uint64_t read_big_endian(const char *bytes, size_t size)
{
    if (size == 4) {
        uint32_t narrow;
        memcpy(&narrow, bytes, sizeof narrow);
        return be32toh(narrow);
    }
    uint64_t wide;
    memcpy(&wide, bytes, sizeof wide);
    return be64toh(wide);
}

/* The index and the table of long names: "/", "/SYM64/" and "//". */
static bool is_special(lode_string name)
{
    return name.size > 0 && name.data[0] == '/' &&
           (name.size == 1 || !isdigit((unsigned char)name.data[1]));
}

/* Leaves the name as the header has it. */
static archive_status read_member(const archive_file *archive, uint64_t offset,
                                  archive_member *member)
{
    lode_string bytes = archive->bytes;
    if (offset > bytes.size || bytes.size - offset < sizeof(struct ar_hdr))
        return ARCHIVE_TRUNCATED;
    const struct ar_hdr *header = (const struct ar_hdr *)(bytes.data + offset);
    uint64_t size;
    if (memcmp(header->ar_fmag, ARFMAG, sizeof header->ar_fmag) != 0 ||
        !parse_decimal((lode_string){header->ar_size, sizeof header->ar_size}, &size))
        return ARCHIVE_MALFORMED_HEADER;

    member->name = (lode_string){header->ar_name, sizeof header->ar_name};
    while (string_ends_with(member->name, STRING(" ")))
        member->name.size--;
    if (archive->is_thin && !is_special(member->name))
        size = 0;
    uint64_t start = offset + sizeof *header;
    if (size > bytes.size - start)
        return ARCHIVE_TRUNCATED;
    member->header = header;
    member->contents = string_slice(bytes, start, start + size);
    member->next = start + size + size % 2;
    return ARCHIVE_OK;
}

/* "/N" is at offset N of the long names. BSD's "#1/N" is the first N bytes of the data. */
static archive_status expand_name(const archive_file *archive, archive_member *member)
{
    lode_string name = member->name;
    uint64_t number;
    const char *colon = archive->is_thin ? memchr(name.data, ':', name.size) : NULL;
    member->inner_offset = 0;
    if (colon && name.data[0] == '/')
        parse_decimal(string_skip(name, (size_t)(colon + 1 - name.data)), &member->inner_offset);
    if (string_starts_with(name, STRING("/")) && parse_decimal(string_skip(name, 1), &number)) {
        if (number >= archive->long_names.size)
            return ARCHIVE_MALFORMED_NAME;
        name = string_skip(archive->long_names, number);
        const char *end = memchr(name.data, archive->long_name_end, name.size);
        if (!end)
            return ARCHIVE_MALFORMED_NAME;
        name.size = (size_t)(end - name.data);
    } else if (string_starts_with(name, STRING("#1/")) &&
               parse_decimal(string_skip(name, 3), &number)) {
        if (number > member->contents.size)
            return ARCHIVE_MALFORMED_NAME;
        name = (lode_string){member->contents.data, strnlen(member->contents.data, number)};
        member->contents = string_skip(member->contents, number);
    }
    if (string_ends_with(name, STRING("/")))
        name.size--;
    member->name = name;
    return ARCHIVE_OK;
}

archive_status archive_get_member(const archive_file *archive, uint64_t offset,
                                  archive_member *member)
{
    archive_status status = read_member(archive, offset, member);
    return status == ARCHIVE_OK ? expand_name(archive, member) : status;
}

lode_string get_thin_member_directory(const char *archive_path, lode_string member)
{
    const char *slash = strrchr(archive_path, '/');
    bool is_relative = slash && !string_starts_with(member, STRING("/"));
    return (lode_string){archive_path, is_relative ? (size_t)(slash + 1 - archive_path) : 0};
}

static lode_string remove_unterminated_name(lode_string names)
{
    while (names.size > 0 && names.data[names.size - 1] != '\0')
        names.size--;
    return names;
}

static archive_status open_index(archive_index *index, lode_string bytes, size_t offset_size)
{
    if (bytes.size < offset_size)
        return ARCHIVE_MALFORMED_INDEX;
    uint64_t count = read_big_endian(bytes.data, offset_size);
    if (count >= bytes.size / offset_size)
        return ARCHIVE_MALFORMED_INDEX;
    lode_string names = remove_unterminated_name(string_skip(bytes, (count + 1) * offset_size));
    *index = (archive_index){count, bytes.data + offset_size, offset_size, names};
    return ARCHIVE_OK;
}

uint64_t archive_index_offset(const archive_index *index, size_t position)
{
    return read_big_endian(index->offsets + position * index->offset_size, index->offset_size);
}

/* Microsoft's archives have a second "/", with the same index in another format. */
static archive_status read_special(archive_file *archive, const archive_member *member)
{
    lode_string bytes = member->contents;
    if (string_equal(member->name, STRING("/")) && !archive->index.offset_size)
        return open_index(&archive->index, bytes, 4);
    if (string_equal(member->name, STRING("/SYM64/")))
        return open_index(&archive->index, bytes, 8);
    if (string_equal(member->name, STRING("//"))) {
        archive->long_names = bytes;
        bool has_lines = memchr(bytes.data, '\n', strnlen(bytes.data, bytes.size));
        archive->long_name_end = has_lines ? '\n' : '\0';
    }
    return ARCHIVE_OK;
}

static uint64_t read_little_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return le64toh(value);
}

/* The entries and the names each follow a word with their size in bytes. */
static archive_status open_bsd_index(archive_bsd_index *index, const archive_member *member)
{
    size_t word_size = string_starts_with(member->name, STRING("__.SYMDEF_64")) ? 8 : 4;
    lode_string bytes = member->contents;
    if (bytes.size < 2 * word_size)
        return ARCHIVE_MALFORMED_INDEX;
    uint64_t size = read_little_endian(bytes.data, word_size);
    if (size > bytes.size - 2 * word_size)
        return ARCHIVE_MALFORMED_INDEX;
    *index =
        (archive_bsd_index){size / (2 * word_size), bytes.data + word_size, word_size,
                            remove_unterminated_name(string_skip(bytes, size + 2 * word_size))};
    return ARCHIVE_OK;
}

uint64_t archive_read_bsd_entry(const archive_bsd_index *index, size_t position, lode_string *name)
{
    const char *entry = index->entries + position * 2 * index->word_size;
    uint64_t name_offset = read_little_endian(entry, index->word_size);
    *name = name_offset < index->names.size ? string_from(index->names.data + name_offset)
                                            : (lode_string){};
    return read_little_endian(entry + index->word_size, index->word_size);
}

archive_status archive_open(archive_file *archive, lode_string bytes)
{
    if (!archive_has_magic(bytes))
        return ARCHIVE_NOT_ARCHIVE;
    *archive = (archive_file){.bytes = bytes,
                              .is_thin = string_starts_with(bytes, THIN_MAGIC),
                              .first_member = PLAIN_MAGIC.size};
    while (archive->first_member < bytes.size) {
        archive_member member;
        archive_status status = read_member(archive, archive->first_member, &member);
        if (status != ARCHIVE_OK)
            return status;
        if (is_special(member.name))
            status = read_special(archive, &member);
        else if (expand_name(archive, &member) == ARCHIVE_OK &&
                 string_starts_with(member.name, STRING("__.SYMDEF")))
            status = open_bsd_index(&archive->bsd_index, &member);
        else
            break;
        if (status != ARCHIVE_OK)
            return status;
        archive->first_member = member.next;
    }
    return ARCHIVE_OK;
}
