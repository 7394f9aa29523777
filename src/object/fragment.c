#include "object/fragment.h"

#include "x86/nops.h"
#include "x86/x86.h"

void object_append_fragment(object_section *section, object_fragment fragment)
{
    fragment.offset = object_get_end(section).offset;
    VECTOR_PUSH(&section->fragments, fragment);
}

void object_append_fixup(object_section *section, object_fixup fixup)
{
    fixup.offset = (uint32_t)section->contents.count;
    VECTOR_PUSH(&section->fixups, fixup);
    buffer_fill(&section->contents, 0, fixup.size);
}

void object_merge_subsection(object_section *section, object_section *subsection)
{
    object_location base = object_get_end(section);
    subsection->parent = section->id;
    subsection->parent_offset = base.offset;
    subsection->first_fragment = base.fragment;
    subsection->is_omitted = true;
    VECTOR_EACH (fragment, &subsection->fragments)
        fragment->offset += base.offset;
    VECTOR_EACH (fixup, &subsection->fixups)
        fixup->offset += (uint32_t)base.offset;
    section->alignment = max_u64(section->alignment, subsection->alignment);
    section->reserved_size += subsection->reserved_size;
    subsection->reserved_size = 0;
    VECTOR_MOVE(&section->contents, &subsection->contents);
    VECTOR_MOVE(&section->fragments, &subsection->fragments);
    VECTOR_MOVE(&section->fixups, &subsection->fixups);
}

object_location object_translate_location(const object_file *object, object_location location)
{
    const object_section *section = object_get_section(object, location.section);
    if (!section->parent)
        return location;
    return (object_location){location.offset + section->parent_offset, section->parent,
                             location.fragment + section->first_fragment};
}

/* ---- Values ---- */

static bool has_section(const object_file *object, object_symbol_id id, object_section_id section)
{
    return id && object_get_symbol(object, id)->section == section;
}

const char *object_evaluate(const object_file *object, const object_front_end *front_end,
                            object_value *value)
{
    if (has_section(object, value->plus, OBJECT_EXPRESSION) ||
        has_section(object, value->minus, OBJECT_EXPRESSION) ||
        has_section(object, value->plus, OBJECT_ABSOLUTE) ||
        has_section(object, value->minus, OBJECT_ABSOLUTE))
        return front_end->expand(front_end->context, value);
    if (!value->plus || !value->minus)
        return nullptr;
    const object_symbol *plus = object_get_symbol(object, value->plus);
    const object_symbol *minus = object_get_symbol(object, value->minus);
    if (object_is_in_section(plus) && plus->section == minus->section && plus->type != OBJECT_IFUNC)
        *value = (object_value){
            .addend = (int64_t)((uint64_t)value->addend +
                                object_get_address(object, object_get_label_location(plus)) -
                                object_get_address(object, object_get_label_location(minus)))};
    return nullptr;
}

/* ---- Padding ---- */

typedef struct {
    uint8_t max_size;
    uint8_t max_count; /* of the longest NOPs; more than that are jumped over */
    x86_nop_table nops;
} nop_set;

/* The i386 has no long NOPs, so these are moves of esi, or si, to itself. */
static const nop_set nop_sets[] = {
    [NOPS_16_BIT] = {5, 2, {"\x90", "\x89\xf6", "\x8d\x74\0", "\x8d\xb4\0\0", "\x2e\x8d\xb4\0\0"}},
    [NOPS_I386] = {8,
                   2,
                   {"\x90", "\x66\x90", "\x8d\x76\0", "\x8d\x74\x26\0", "\x2e\x8d\x74\x26\0",
                    "\x8d\xb6\0\0\0\0", "\x8d\xb4\x26\0\0\0\0", "\x2e\x8d\xb4\x26\0\0\0\0"}},
    [NOPS_LONG] = {X86_MAX_NOP_SIZE + 1, 7, X86_LONG_NOPS},
};

static char *write_nop(char *out, const nop_set *set, size_t size)
{
    if (size > X86_MAX_NOP_SIZE) {
        *out++ = '\x66';
        size--;
    }
    return mempcpy(out, set->nops[size - 1], size);
}

/* Writes a jump to the end of `size` bytes, and returns its length. */
static size_t write_jump_over(char *out, uint64_t size, object_nop_set nops)
{
    if (size - 2 <= INT8_MAX) {
        out[0] = (char)X86_OPCODE_SHORT_JUMP;
        out[1] = (char)(size - 2);
        return 2;
    }
    size_t length = 0;
    if (nops == NOPS_16_BIT)
        out[length++] = '\x66';
    out[length++] = (char)X86_OPCODE_NEAR_JUMP;
    uint64_t displacement = size - length - 4;
    for (int shift = 0; shift < 32; shift += 8)
        out[length++] = (char)(displacement >> shift);
    return length;
}

static void write_nops(char *out, uint64_t size, object_fill fill)
{
    const nop_set *set = &nop_sets[fill.nops];
    const char *end = out + size;
    size_t max_size = fill.max_nop_size ? min_u64(fill.max_nop_size, set->max_size) : set->max_size;
    /* A one-byte NOP absorbs any prefix, which could change the length of a longer one. */
    if (fill.follows_data && size)
        out = write_nop(out, set, 1);
    size = (uint64_t)(end - out);
    if (size / max_size > set->max_count)
        out += write_jump_over(out, size, fill.nops);
    size_t remainder = (size_t)(end - out) % max_size;
    if (remainder)
        out = write_nop(out, set, remainder);
    while (out < end)
        out = write_nop(out, set, max_size);
}

void object_write_fill(char *out, uint64_t size, object_fill fill)
{
    if (fill.nops) {
        write_nops(out, size, fill);
    } else if (fill.pattern_size <= 1 || !fill.pattern) {
        memset(out, (uint8_t)fill.pattern, size);
    } else {
        for (uint64_t index = 0; index < size; index++)
            out[index] = (char)((uint64_t)fill.pattern >> index % fill.pattern_size * 8);
    }
}
