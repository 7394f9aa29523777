/* The second half of object_lay_out(): merging the fragments' bytes into the sections. */
#include "object/relax.h"
#include "x86/x86.h"

constexpr uint64_t MAX_CONTENTS_SIZE = UINT32_MAX;

typedef struct {
    object_file *object;
    const object_front_end *front_end;
    const object_section *section;
    object_section merged; /* receives the contents and fixups */
} section_merger;

static void report_error(const section_merger *merger, uint32_t source, const char *message)
{
    if (message)
        merger->front_end->report_error(merger->front_end->context, source, message);
}

static void write_jump(section_merger *merger, const object_fragment *jump)
{
    lode_buffer *out = &merger->merged.contents;
    uint8_t size = jump->size == SHORT_JUMP_SIZE ? 1 : jump->displacement_size;
    if (size == 1) {
        VECTOR_PUSH(out, (char)jump->opcode);
    } else if (jump->opcode == X86_OPCODE_SHORT_JUMP) {
        VECTOR_PUSH(out, (char)X86_OPCODE_NEAR_JUMP);
    } else {
        VECTOR_PUSH(out, X86_OPCODE_ESCAPE);
        VECTOR_PUSH(out, (char)(X86_OPCODE_NEAR_CONDITIONAL | (jump->opcode & 0xf)));
    }
    object_value target = jump->value;
    if (jump->is_external || object_evaluate(merger->object, merger->front_end, &target) ||
        !target.plus) {
        object_append_fixup(&merger->merged,
                            (object_fixup){jump->value, .source = jump->source, .size = size,
                                           .kind = FIXUP_RELATIVE, .specifier = jump->specifier,
                                           .pc_distance = size});
        return;
    }
    const object_symbol *label = object_get_symbol(merger->object, target.plus);
    uint64_t displacement = object_get_address(merger->object, object_get_label_location(label)) +
                            (uint64_t)target.addend - out->count - size;
    if (!x86_wraps_into((int64_t)displacement, size))
        report_error(merger, jump->source, "the jump's target is out of range");
    buffer_append_little_endian(out, displacement, size);
}

static void write_leb128(section_merger *merger, const object_fragment *fragment)
{
    object_value value = fragment->value;
    const char *error = object_evaluate(merger->object, merger->front_end, &value);
    if (!error && !object_is_constant(value))
        error = "a LEB128 value must be a constant or the difference of two labels in one section";
    report_error(merger, fragment->source, error);
    char *out = buffer_extend(&merger->merged.contents, fragment->size);
    int64_t rest = value.addend;
    for (uint64_t index = 0; index < fragment->size; index++) {
        out[index] = (char)((rest & 0x7f) | (index + 1 < fragment->size ? 0x80 : 0));
        rest = fragment->kind == FRAGMENT_KIND_SLEB128 ? rest >> 7 : (int64_t)((uint64_t)rest >> 7);
    }
}

static void check_padding(const section_merger *merger, const object_fragment *fragment)
{
    uint64_t size;
    if (fragment->kind == FRAGMENT_KIND_SPACE || fragment->kind == FRAGMENT_KIND_ORIGIN)
        report_error(merger, fragment->source,
                     relax_measure_padding(merger->object, merger->front_end, merger->section,
                                           fragment, relax_get_address(fragment), &size));
    else if (fragment->kind == FRAGMENT_KIND_ALIGNMENT &&
             fragment->size % fragment->fill.pattern_size)
        report_error(merger, fragment->source,
                     "the size of the padding is not a multiple of the size of the fill pattern");
}

static void write_fragment(section_merger *merger, const object_fragment *fragment)
{
    if (fragment->kind == FRAGMENT_KIND_JUMP) {
        write_jump(merger, fragment);
    } else if (fragment->kind >= FRAGMENT_KIND_ULEB128) {
        write_leb128(merger, fragment);
    } else {
        check_padding(merger, fragment);
        object_write_fill(buffer_extend(&merger->merged.contents, fragment->size), fragment->size,
                          fragment->fill);
    }
}

/* Copies the fixed bytes from `start` to `end`, and their fixups. Returns the next fixup's index.
 */
static size_t copy_fixed_bytes(section_merger *merger, uint64_t start, uint64_t end, size_t index)
{
    const object_section *section = merger->section;
    for (; index < section->fixups.count && section->fixups.items[index].offset < end; index++) {
        object_fixup fixup = section->fixups.items[index];
        fixup.offset += (uint32_t)(merger->merged.contents.count - start);
        VECTOR_PUSH(&merger->merged.fixups, fixup);
    }
    buffer_append(&merger->merged.contents, section->contents.items + start, end - start);
    return index;
}

static void merge_fragments(section_merger *merger, object_section *section)
{
    uint64_t size = object_get_address(merger->object, object_get_end(section));
    if (size > MAX_CONTENTS_SIZE) {
        const object_fragment *largest = section->fragments.items;
        VECTOR_EACH (fragment, &section->fragments)
            largest = fragment->size > largest->size ? fragment : largest;
        report_error(merger, largest->source, "the section is larger than the limit of 4 GiB");
        return;
    }
    VECTOR_RESERVE(&merger->merged.contents, size + 1);
    VECTOR_RESERVE(&merger->merged.fixups, section->fixups.count);
    uint64_t offset = 0;
    size_t fixup_index = 0;
    VECTOR_EACH (fragment, &section->fragments) {
        fixup_index = copy_fixed_bytes(merger, offset, fragment->offset, fixup_index);
        offset = fragment->offset;
        write_fragment(merger, fragment);
    }
    copy_fixed_bytes(merger, offset, section->contents.count, fixup_index);
    VECTOR_FREE(&section->contents);
    VECTOR_FREE(&section->fixups);
    section->contents = merger->merged.contents;
    section->fixups = merger->merged.fixups;
}

/* Any contents of such a section are zeros that only count towards its size. */
static void merge_reservations(const section_merger *merger, object_section *section)
{
    VECTOR_EACH (fragment, &section->fragments)
        check_padding(merger, fragment);
    section->reserved_size = object_get_address(merger->object, object_get_end(section));
    VECTOR_FREE(&section->contents);
}

void object_lay_out(object_file *object, const object_front_end *front_end)
{
    const object_fragment *unstable = relax_sections(object, front_end);
    if (unstable) {
        front_end->report_error(front_end->context, unstable->source,
                                "the size does not converge: it depends on itself");
        return;
    }
    VECTOR_EACH (section, &object->sections) {
        section_merger merger = {object, front_end, *section, {}};
        if (!(*section)->has_contents)
            merge_reservations(&merger, *section);
        else if ((*section)->fragments.count)
            merge_fragments(&merger, *section);
    }
    VECTOR_EACH (symbol, &object->symbols) {
        if (!symbol->fragment)
            continue;
        symbol->value = object_get_address(object, object_get_label_location(symbol));
        symbol->fragment = 0;
    }
}
