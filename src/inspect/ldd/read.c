/* Only a few hundred bytes of each library matter, and reading them is quicker than mapping it. */
#include "inspect/ldd/graph.h"

#include "inspect/elf/versions.h"
#include "inspect/elf/view.h"

enum {
    WINDOW_COUNT = 6,
    WINDOW_SIZE = 2048,
    WINDOW_LEAD = 256, /* a version's name often lies just before that of its library */
    MAX_STRING_LENGTH = 128 << 10,
    MAX_VERSION_TABLE_SIZE = 4 << 20,
    DEFINITION_BYTES = 64, /* with its names, as a first guess */
    NEEDS_BYTES = 512,     /* likewise, for the whole table */
};

typedef struct {
    const dl_image *image;
    lode_arena *arena;
    elf_header header;
    const uint8_t *segments;
    dynamic_table dynamic;
    uint64_t strings_offset;
    bool is_corrupt;
    size_t windows_read;              /* each new one replaces the oldest */
    lode_range windows[WINDOW_COUNT]; /* the parts of the file in `bytes` */
    char bytes[WINDOW_COUNT][WINDOW_SIZE];
} file_reader;

static uint64_t count_bytes_left(const file_reader *reader, uint64_t offset)
{
    uint64_t size = (uint64_t)reader->image->status.st_size;
    return offset < size ? size - offset : 0;
}

/* As many of them as the file has. */
static elf_bytes read_bytes(file_reader *reader, uint64_t offset, uint64_t size)
{
    size = min_u64(size, count_bytes_left(reader, offset));
    uint8_t *data = arena_allocate(reader->arena, size);
    return (elf_bytes){data, dl_image_read(reader->image, offset, data, size) ? size : 0};
}

/* NULL unless the bytes, which are that part of the file, have all of the string at the offset. */
static const char *find_string_within(const char *bytes, lode_range part, uint64_t offset)
{
    uint64_t skipped = offset - part.start;
    return skipped < part.size && memchr(bytes + skipped, 0, part.size - skipped) ? bytes + skipped
                                                                                  : NULL;
}

static const char *open_window(file_reader *reader, uint64_t offset)
{
    size_t index = reader->windows_read++ % WINDOW_COUNT;
    uint64_t start = offset - min_u64(offset, WINDOW_LEAD);
    size_t size = min_u64(WINDOW_SIZE, count_bytes_left(reader, start));
    bool is_read = dl_image_read(reader->image, start, reader->bytes[index], size);
    reader->windows[index] = (lode_range){start, is_read ? size : 0};
    return find_string_within(reader->bytes[index], reader->windows[index], offset);
}

/* The names of libraries and versions lie in a few clusters, so the last parts read are kept. */
static const char *read_string(file_reader *reader, uint64_t offset)
{
    const dl_image *image = reader->image;
    const char *text =
        find_string_within((const char *)image->start, (lode_range){0, image->start_size}, offset);
    for (size_t index = 0; !text && index < WINDOW_COUNT; index++)
        text = find_string_within(reader->bytes[index], reader->windows[index], offset);
    if (!text)
        text = open_window(reader, offset);
    if (text)
        return arena_string(reader->arena, string_from(text)).data;

    elf_bytes bytes = read_bytes(reader, offset, MAX_STRING_LENGTH);
    text = find_string_within((const char *)bytes.data, (lode_range){offset, bytes.size}, offset);
    reader->is_corrupt |= !text;
    return text ? text : "";
}

static const char *read_dynamic_string(file_reader *reader, uint64_t offset)
{
    return read_string(reader, reader->strings_offset + offset);
}

static elf_segment find_segment(const file_reader *reader, size_t index)
{
    elf_segment segment;
    elf_decode_segment(reader->header.format,
                       reader->segments + index * reader->header.segment_size, &segment);
    return segment;
}

/* Past the end of the file if no segment has the address. */
static uint64_t get_file_offset(const file_reader *reader, uint64_t address)
{
    for (size_t index = 0; index < reader->header.segment_count; index++) {
        elf_segment segment = find_segment(reader, index);
        if (segment.type == PT_LOAD && address - segment.virtual_address < segment.file_size)
            return segment.offset + (address - segment.virtual_address);
    }
    return INT64_MAX;
}

static void read_segments(file_reader *reader, ldd_node *node)
{
    for (size_t index = 0; index < reader->header.segment_count; index++) {
        elf_segment segment = find_segment(reader, index);
        if (segment.type == PT_INTERP && segment.file_size)
            node->interpreter = read_string(reader, segment.offset);
        if (segment.type != PT_DYNAMIC)
            continue;
        elf_bytes records = read_bytes(reader, segment.offset, segment.file_size);
        reader->is_corrupt |= records.size < segment.file_size;
        reader->dynamic = dynamic_table_from_bytes(reader->header.format, records);
    }
}

static const char *read_optional_string(file_reader *reader, uint64_t tag)
{
    uint64_t offset = dynamic_get_value(&reader->dynamic, tag);
    return offset ? read_dynamic_string(reader, offset) : NULL;
}

static bool names_library(uint64_t tag)
{
    return tag == DT_NEEDED || tag == DT_FILTER || tag == DT_AUXILIARY;
}

static void read_names(file_reader *reader, ldd_node *node)
{
    const dynamic_table *table = &reader->dynamic;
    size_t count = 0;
    for (size_t index = 0; index < table->count; index++)
        count += names_library(dynamic_get_entry(table, index).tag);
    node->needs = ARENA_ARRAY(reader->arena, ldd_need, count);
    for (size_t index = 0; node->need_count < count; index++) {
        dynamic_entry entry = dynamic_get_entry(table, index);
        if (names_library(entry.tag))
            node->needs[node->need_count++].name = read_dynamic_string(reader, entry.value);
    }
    node->soname = read_optional_string(reader, DT_SONAME);
    node->requester.rpath = read_optional_string(reader, DT_RPATH);
    node->requester.runpath = read_optional_string(reader, DT_RUNPATH);
    node->requester.skips_system_directories = dynamic_get_value(table, DT_FLAGS_1) & DF_1_NODEFLIB;
}

/* A table's size is not recorded, so more is read until its chain ends. */
static void read_version_rows(file_reader *reader, version_kind kind, version_rows *rows)
{
    bool are_needs = kind == VERSION_NEEDED;
    uint64_t count = dynamic_get_value(&reader->dynamic, are_needs ? DT_VERNEEDNUM : DT_VERDEFNUM);
    if (!count)
        return;
    uint64_t offset = get_file_offset(
        reader, dynamic_get_value(&reader->dynamic, are_needs ? DT_VERNEED : DT_VERDEF));
    size_t first = rows->count;
    uint64_t size = are_needs ? NEEDS_BYTES : min_u64(count, ELF_VERSION_INDEX) * DEFINITION_BYTES;
    for (; size <= MAX_VERSION_TABLE_SIZE; size *= 4) {
        if (versions_read(rows, kind, reader->header.format, read_bytes(reader, offset, size),
                          count))
            return;
        rows->count = first;
    }
    reader->is_corrupt = true;
}

static void read_versions(file_reader *reader, ldd_node *node)
{
    version_rows rows = {0};
    read_version_rows(reader, VERSION_DEFINED, &rows);
    size_t defined_count = rows.count;
    read_version_rows(reader, VERSION_NEEDED, &rows);
    node->versions = ARENA_ARRAY(reader->arena, ldd_version, rows.count);
    const char *file = NULL;
    for (size_t index = 0; index < rows.count; index++) {
        const elf_version_entry *row = &rows.items[index];
        bool is_need = index >= defined_count;
        if (is_need && row->name_index == 0)
            file = read_dynamic_string(reader, row->file);
        if (is_need || row->name_index == 0)
            node->versions[node->version_count++] = (ldd_version){
                file, read_dynamic_string(reader, row->name), row->flags & VER_FLG_WEAK};
    }
    VECTOR_FREE(&rows);
}

const char *ldd_read_node(ldd_node *node, const dl_image *image, elf_header *header,
                          lode_arena *arena)
{
    static const char not_dynamic[] = "not a dynamic executable";
    const uint8_t *start = (const uint8_t *)image->start;
    elf_format format;
    if (image->start_size < sizeof(Elf64_Ehdr) || !elf_has_magic(start) ||
        !elf_decode_format(start, &format))
        return not_dynamic;
    elf_decode_header(format, start, header);
    if ((header->type != ET_EXEC && header->type != ET_DYN) ||
        header->segment_size != elf_segment_size(format))
        return not_dynamic;

    file_reader reader; /* but not the bytes of its windows, which are many */
    memset(&reader, 0, offsetof(file_reader, bytes));
    reader.image = image;
    reader.arena = arena;
    reader.header = *header;
    size_t table_size = (size_t)header->segment_count * header->segment_size;
    elf_bytes segments = read_bytes(&reader, header->segments_offset, table_size);
    if (segments.size < table_size)
        return "its program headers are truncated";
    reader.segments = segments.data;
    read_segments(&reader, node);
    if (!reader.dynamic.count && !reader.is_corrupt)
        return not_dynamic;
    reader.strings_offset = get_file_offset(&reader, dynamic_get_value(&reader.dynamic, DT_STRTAB));
    read_names(&reader, node);
    read_versions(&reader, node);
    node->device = image->status.st_dev;
    node->inode = image->status.st_ino;
    return reader.is_corrupt ? "its dynamic section is corrupt or truncated" : NULL;
}
