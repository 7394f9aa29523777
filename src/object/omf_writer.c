/* An OMF file is a sequence of records: a type, a 16-bit length, the payload and a checksum. An odd
 * type is the variant with 32-bit offsets. Old linkers limit a record to 1,024 bytes, so a longer
 * list continues in another record, which repeats the list's header. */
#include "object/omf_writer.h"

#include <ctype.h>

typedef enum : uint8_t {
    RECORD_THEADR = 0x80,
    RECORD_COMENT = 0x88,
    RECORD_MODEND = 0x8a,
    RECORD_EXTDEF = 0x8c,
    RECORD_PUBDEF = 0x90,
    RECORD_LNAMES = 0x96,
    RECORD_SEGDEF = 0x98,
    RECORD_GRPDEF = 0x9a,
    RECORD_FIXUPP = 0x9c,
    RECORD_LEDATA = 0xa0,
    RECORD_COMDEF = 0xb0,
} record_type;

/* A comment's class, in the high byte, and its flags. */
enum {
    COMMENT_TRANSLATOR = 0x0000,
    COMMENT_EXTENSION = 0xa0c0,
    COMMENT_END_OF_DEFINITIONS = 0xa240,
    COMMENT_DEPENDENCY = 0xe9c0,
};

constexpr size_t MAX_PAYLOAD_SIZE = 1021;
constexpr uint32_t MAX_INDEX = 0x7fff;

typedef struct {
    const omf_module *module;
    lode_buffer *out;
    lode_buffer payload; /* of the record under construction */
    lode_buffer entry;   /* of a list, before it is known which record it goes in */
    const char *error;
} omf_writer;

/* ---- Fields and records ---- */

static void append_number(lode_buffer *out, uint64_t number, size_t size)
{
    buffer_append_little_endian(out, number, size);
}

static void append_index(lode_buffer *out, uint32_t index)
{
    if (index >= 0x80)
        append_number(out, 0x80 | index >> 8, 1);
    append_number(out, index & 0xff, 1);
}

static void append_name(omf_writer *writer, lode_buffer *out, lode_string name)
{
    if (name.size > UINT8_MAX)
        writer->error = "a name is longer than OMF's limit of 255 bytes";
    append_number(out, name.size, 1);
    for (size_t index = 0; index < name.size; index++) {
        unsigned char character = (unsigned char)name.data[index];
        VECTOR_PUSH(out,
                    (char)(writer->module->has_upper_case_names ? toupper(character) : character));
    }
}

/* Writes and empties the payload, unless it is empty. */
static void flush_record(omf_writer *writer, record_type type, bool is_32_bit)
{
    lode_buffer *out = writer->out;
    size_t start = out->count;
    if (!writer->payload.count)
        return;
    append_number(out, type | is_32_bit, 1);
    append_number(out, writer->payload.count + 1, 2);
    buffer_append_string(out, buffer_string(&writer->payload));
    unsigned sum = 0;
    for (size_t index = start; index < out->count; index++)
        sum += (uint8_t)out->items[index];
    append_number(out, (uint8_t)-sum, 1);
    writer->payload.count = 0;
}

/* Moves the entry to the payload. Returns whether that started another record. */
static bool commit_entry(omf_writer *writer, record_type type, bool is_32_bit)
{
    bool is_full = writer->payload.count + writer->entry.count > MAX_PAYLOAD_SIZE;
    if (is_full)
        flush_record(writer, type, is_32_bit);
    buffer_append_string(&writer->payload, buffer_string(&writer->entry));
    writer->entry.count = 0;
    return is_full;
}

/* ---- Comments ---- */

static void write_import(omf_writer *writer, const omf_import *import)
{
    lode_buffer *out = &writer->payload;
    append_number(out, COMMENT_EXTENSION, 2);
    append_number(out, 1, 1); /* IMPDEF */
    append_number(out, !import->entry_name.data, 1);
    append_name(writer, out, import->name);
    append_name(writer, out, import->library);
    if (import->entry_name.data)
        append_name(writer, out, import->entry_name);
    else
        append_number(out, import->ordinal, 2);
    flush_record(writer, RECORD_COMENT, false);
}

static void write_export(omf_writer *writer, const omf_export *export)
{
    lode_buffer *out = &writer->payload;
    append_number(out, COMMENT_EXTENSION, 2);
    append_number(out, 2, 1); /* EXPDEF */
    append_number(out, export->flags, 1);
    append_name(writer, out, export->exported_name);
    append_name(writer, out, export->internal_name);
    if (export->flags & OMF_EXPORT_BY_ORDINAL)
        append_number(out, export->ordinal, 2);
    flush_record(writer, RECORD_COMENT, false);
}

static void write_header(omf_writer *writer)
{
    const omf_module *module = writer->module;
    lode_buffer *out = &writer->payload;
    append_name(writer, out, string_slice(module->name, 0, min_u64(module->name.size, UINT8_MAX)));
    flush_record(writer, RECORD_THEADR, false);
    append_number(out, COMMENT_TRANSLATOR, 2);
    append_name(writer, out, module->translator);
    flush_record(writer, RECORD_COMENT, false);
    VECTOR_EACH (dependency, &module->dependencies) {
        append_number(out, COMMENT_DEPENDENCY, 2);
        append_number(out, dependency->timestamp, 4);
        append_name(writer, out, dependency->path);
        flush_record(writer, RECORD_COMENT, false);
    }
    VECTOR_EACH (import, &module->imports)
        write_import(writer, import);
    VECTOR_EACH (export, &module->exports)
        write_export(writer, export);
}

/* ---- Segments and groups ---- */

/* Name 1 is empty. The others follow in the order in which the definitions use them. */
static void write_names(omf_writer *writer)
{
    append_name(writer, &writer->entry, STRING(""));
    VECTOR_EACH (segment, &writer->module->segments) {
        append_name(writer, &writer->entry, segment->name);
        if (segment->class_name.data)
            append_name(writer, &writer->entry, segment->class_name);
        if (segment->overlay_name.data)
            append_name(writer, &writer->entry, segment->overlay_name);
        commit_entry(writer, RECORD_LNAMES, false);
    }
    VECTOR_EACH (group, &writer->module->groups) {
        append_name(writer, &writer->entry, group->name);
        commit_entry(writer, RECORD_LNAMES, false);
    }
    writer->entry.count = 0; /* without segments and groups, there is no record */
    flush_record(writer, RECORD_LNAMES, false);
}

/* The format has the alignments 1, 2, 4, 16, 256 and 4096. Others are rounded up. */
static unsigned get_alignment_code(const omf_segment *segment)
{
    static const uint8_t codes_by_logarithm[] = {1, 2, 5, 3, 3, 4, 4, 4, 4, 6, 6, 6, 6};
    return segment->is_absolute ? 0 : codes_by_logarithm[__builtin_ctz(segment->alignment)];
}

static void write_segment_definition(omf_writer *writer, const omf_segment *segment,
                                     uint32_t *name_count)
{
    lode_buffer *out = &writer->payload;
    size_t size = segment->contents.size;
    bool is_big = !segment->is_32_bit && size == 0x10000; /* a flag stands for this size */
    bool has_long_size = size > UINT16_MAX && !is_big;
    append_number(out,
                  get_alignment_code(segment) << 5 | (unsigned)segment->combination << 2 |
                      (unsigned)is_big << 1 | segment->is_32_bit,
                  1);
    if (segment->is_absolute)
        append_number(out, segment->frame, 3);
    append_number(out, size, has_long_size ? 4 : 2);
    append_index(out, ++*name_count);
    append_index(out, segment->class_name.data ? ++*name_count : 1);
    append_index(out, segment->overlay_name.data ? ++*name_count : 1);
    flush_record(writer, RECORD_SEGDEF, has_long_size);
}

static void write_definitions(omf_writer *writer)
{
    uint32_t name_count = 1;
    VECTOR_EACH (segment, &writer->module->segments)
        write_segment_definition(writer, segment, &name_count);
    VECTOR_EACH (group, &writer->module->groups) {
        append_index(&writer->payload, ++name_count);
        VECTOR_EACH (index, &group->segments) {
            append_number(&writer->payload, 0xff, 1); /* a segment index follows */
            append_index(&writer->payload, *index);
        }
        if (writer->payload.count > MAX_PAYLOAD_SIZE)
            writer->error = "a group has more segments than fit in one OMF record";
        flush_record(writer, RECORD_GRPDEF, false);
    }
    if (name_count > MAX_INDEX || writer->module->externals.count > MAX_INDEX)
        writer->error = "OMF allows only 32767 names of segments, and as many externals";
}

/* ---- Symbols ---- */

/* `segment` is 0 for absolute symbols. A record has one frame, and one size of offset. */
static void write_publics(omf_writer *writer, const omf_public_list *publics, uint32_t group,
                          uint32_t segment)
{
    lode_buffer *out = &writer->payload;
    bool is_32_bit = false;
    VECTOR_EACH (symbol, publics) {
        bool needs_32_bits = symbol->offset > UINT16_MAX;
        size_t size = 1 + symbol->name.size + (is_32_bit ? 4 : 2) + 1;
        if (!out->count || symbol->frame != symbol[-1].frame || needs_32_bits > is_32_bit ||
            out->count + size > MAX_PAYLOAD_SIZE) {
            flush_record(writer, RECORD_PUBDEF, is_32_bit);
            is_32_bit = needs_32_bits;
            append_index(out, group);
            append_index(out, segment);
            if (!segment)
                append_number(out, symbol->frame, 2);
        }
        append_name(writer, out, symbol->name);
        append_number(out, symbol->offset, is_32_bit ? 4 : 2);
        append_index(out, 0); /* no type */
    }
    flush_record(writer, RECORD_PUBDEF, is_32_bit);
}

/* Above 128, the first byte gives the size of the number. */
static void append_common_length(lode_buffer *out, uint32_t length)
{
    if (length <= 0x80) {
        append_number(out, length, 1);
        return;
    }
    unsigned size = 2U + (length > 0xffff) + (length > 0xffffff);
    append_number(out, size == 2 ? 0x81 : 0x78 + 4 * size, 1);
    append_number(out, length, size);
}

static void write_externals(omf_writer *writer)
{
    enum {
        FAR_DATA = 0x61,
        NEAR_DATA = 0x62
    };
    lode_buffer *out = &writer->entry;
    record_type type = RECORD_EXTDEF;
    VECTOR_EACH (external, &writer->module->externals) {
        record_type next_type = external->common_size ? RECORD_COMDEF : RECORD_EXTDEF;
        if (next_type != type)
            flush_record(writer, type, false);
        type = next_type;
        append_name(writer, out, external->name);
        append_index(out, 0); /* no type */
        if (external->common_size && external->element_size) {
            append_number(out, FAR_DATA, 1);
            append_common_length(out, external->common_size / external->element_size);
            append_common_length(out, external->element_size);
        } else if (external->common_size) {
            append_number(out, NEAR_DATA, 1);
            append_common_length(out, external->common_size);
        }
        commit_entry(writer, type, false);
    }
    flush_record(writer, type, false);
}

/* ---- Contents ---- */

static void append_references(lode_buffer *out, omf_reference frame, omf_reference target,
                              bool has_displacement)
{
    append_number(out, (unsigned)frame.kind << 4 | (has_displacement ? 0 : 4U) | target.kind, 1);
    if (frame.kind != OMF_TARGET_FRAME)
        append_index(out, frame.index);
    append_index(out, target.index);
}

/* For the data record that starts at `start`. Some linkers require that the type of the record has
 * the size of each relative field in it. */
static void write_fixups(omf_writer *writer, const omf_segment *segment, const omf_fixup *fixup,
                         const omf_fixup *end, uint32_t start)
{
    unsigned relative_size = 0;
    for (; fixup < end; fixup++) {
        if (fixup->is_relative && relative_size && relative_size != fixup->size)
            flush_record(writer, RECORD_FIXUPP, segment->is_32_bit || relative_size == 4);
        if (fixup->is_relative)
            relative_size = fixup->size;
        uint32_t position = fixup->offset - start;
        append_number(
            &writer->entry,
            (fixup->is_relative ? 0x80 : 0xc0) | (unsigned)fixup->kind << 2 | position >> 8, 1);
        append_number(&writer->entry, position, 1);
        append_references(&writer->entry, fixup->frame, fixup->target, false);
        if (commit_entry(writer, RECORD_FIXUPP, segment->is_32_bit || relative_size == 4))
            relative_size = 0;
    }
    flush_record(writer, RECORD_FIXUPP, segment->is_32_bit || relative_size == 4);
}

/* No field is divided between two records. `*next` is the index of the first fixup in `range`. */
static void write_range(omf_writer *writer, const omf_segment *segment, omf_range range,
                        size_t *next)
{
    while (range.start < range.end) {
        bool is_32_bit = range.start > UINT16_MAX;
        append_index(&writer->payload, (uint32_t)(segment - writer->module->segments.items + 1));
        append_number(&writer->payload, range.start, is_32_bit ? 4 : 2);
        uint32_t end =
            (uint32_t)min_u64(range.end, range.start + MAX_PAYLOAD_SIZE - writer->payload.count);
        size_t first = *next;
        for (; *next < segment->fixups.count && segment->fixups.items[*next].offset < end;
             ++*next) {
            const omf_fixup *fixup = &segment->fixups.items[*next];
            if (fixup->offset + fixup->size > end) {
                end = fixup->offset;
                break;
            }
        }
        buffer_append_string(&writer->payload, string_slice(segment->contents, range.start, end));
        flush_record(writer, RECORD_LEDATA, is_32_bit);
        if (*next > first)
            write_fixups(writer, segment, segment->fixups.items + first,
                         segment->fixups.items + *next, range.start);
        range.start = end;
    }
}

static void write_contents(omf_writer *writer, const omf_segment *segment)
{
    size_t next_fixup = 0;
    uint32_t start = 0;
    VECTOR_EACH (gap, &segment->gaps) {
        write_range(writer, segment, (omf_range){start, gap->start}, &next_fixup);
        start = gap->end;
    }
    write_range(writer, segment, (omf_range){start, (uint32_t)segment->contents.size}, &next_fixup);
}

/* ---- The module ---- */

static void write_end(omf_writer *writer)
{
    enum {
        MAIN_MODULE_WITH_ENTRY = 0xc1
    };
    const omf_module *module = writer->module;
    bool is_32_bit = false;
    if (module->entry_segment) {
        const omf_segment *segment = &module->segments.items[module->entry_segment - 1];
        omf_reference target = {OMF_SEGMENT, module->entry_segment};
        is_32_bit = segment->is_32_bit || module->entry_offset > UINT16_MAX;
        append_number(&writer->payload, MAIN_MODULE_WITH_ENTRY, 1);
        append_references(&writer->payload,
                          segment->group ? (omf_reference){OMF_GROUP, segment->group} : target,
                          target, true);
        append_number(&writer->payload, module->entry_offset, is_32_bit ? 4 : 2);
    } else {
        VECTOR_EACH (segment, &module->segments)
            is_32_bit |= segment->is_32_bit;
        append_number(&writer->payload, 0, 1);
    }
    flush_record(writer, RECORD_MODEND, is_32_bit);
}

const char *omf_write_module(const omf_module *module, lode_buffer *out)
{
    omf_writer writer = {.module = module, .out = out};
    write_header(&writer);
    write_names(&writer);
    write_definitions(&writer);
    for (uint32_t index = 0; index < module->segments.count; index++) {
        const omf_segment *segment = &module->segments.items[index];
        write_publics(&writer, &segment->publics, segment->group, index + 1);
    }
    write_publics(&writer, &module->absolute_publics, 0, 0);
    write_externals(&writer);
    if (!module->entry_segment) {
        append_number(&writer.payload, COMMENT_END_OF_DEFINITIONS, 2);
        append_number(&writer.payload, 1, 1);
        flush_record(&writer, RECORD_COMENT, false);
    }
    VECTOR_EACH (segment, &module->segments)
        write_contents(&writer, segment);
    write_end(&writer);
    VECTOR_FREE(&writer.payload);
    VECTOR_FREE(&writer.entry);
    return writer.error;
}

void omf_free_module(omf_module *module)
{
    VECTOR_EACH (segment, &module->segments) {
        VECTOR_FREE(&segment->gaps);
        VECTOR_FREE(&segment->fixups);
        VECTOR_FREE(&segment->publics);
    }
    VECTOR_EACH (group, &module->groups)
        VECTOR_FREE(&group->segments);
    VECTOR_FREE(&module->dependencies);
    VECTOR_FREE(&module->imports);
    VECTOR_FREE(&module->exports);
    VECTOR_FREE(&module->segments);
    VECTOR_FREE(&module->groups);
    VECTOR_FREE(&module->externals);
    VECTOR_FREE(&module->absolute_publics);
}
