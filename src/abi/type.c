#include "abi/type.h"

abi_type *abi_create_scalar(lode_arena *arena, const abi_convention *convention, abi_type_kind kind,
                            uint32_t size)
{
    abi_type *type = ARENA_NEW(arena, abi_type);
    bool is_i386_multiword = convention->word_size == 4 && (size == 8 || size == 12);
    *type = (abi_type){
        .kind = kind,
        .size = size,
        .alignment = is_i386_multiword ? 4 : size,
        .contains_aligned_scalar = size == 16,
    };
    return type;
}

abi_type *abi_create_sequence(lode_arena *arena, abi_type_kind kind, const abi_type *element,
                              uint32_t count)
{
    abi_type *type = ARENA_NEW(arena, abi_type);
    uint32_t size = element->size * count;
    bool is_vector = kind == ABI_TYPE_VECTOR;
    *type = (abi_type){
        .kind = kind,
        .size = size,
        .alignment = is_vector ? size : element->alignment,
        .depth = element->depth + 1,
        .member_count = element->member_count,
        .contains_aligned_scalar = is_vector ? size >= 16 : element->contains_aligned_scalar,
        .element = element,
    };
    return type;
}

/* All in bits. */
typedef struct {
    uint64_t next;
    uint64_t unit_end; /* Microsoft's: of the unit that the last member, a bit-field, lies in */
    uint64_t unit_size;
} layout_cursor;

/* A bit-field goes into the next free bits, unless it would then touch more aligned units than a
 * whole value of its type does. */
static uint64_t lay_out_bit_field(const layout_cursor *cursor, const abi_member *member)
{
    uint64_t unit = (uint64_t)member->type->alignment * 8;
    bool straddles = cursor->next % unit + member->bit_count > (uint64_t)member->type->size * 8;
    if (member->bit_count == 0 || (straddles && !member->is_packed))
        return align_up(cursor->next, unit);
    return cursor->next;
}

/* Bit-fields share a storage unit only while their types have the same size, and a unit always has
 * its full size. */
static uint64_t lay_out_microsoft_member(layout_cursor *cursor, const abi_member *member,
                                         uint32_t alignment)
{
    uint64_t size = (uint64_t)member->type->size * 8;
    if (member->bit_count && cursor->unit_size == size &&
        cursor->next + member->bit_count <= cursor->unit_end)
        return cursor->next;
    uint64_t start = cursor->unit_size ? cursor->unit_end : cursor->next;
    start = align_up(start, (uint64_t)alignment * 8);
    cursor->unit_size = member->bit_count ? size : 0;
    cursor->unit_end = start + cursor->unit_size;
    return start;
}

/* The alignment that the member imposes on its record. */
static uint32_t get_member_alignment(const abi_member *member, const abi_convention *convention,
                                     const layout_cursor *cursor)
{
    bool is_padding = convention->has_microsoft_bit_fields
                          ? member->bit_count == 0 && cursor->unit_size == 0
                          : member->name.size == 0;
    bool is_unaligned = member->is_packed || (member->is_bit_field && is_padding);
    uint32_t alignment = is_unaligned ? 1 : member->type->alignment;
    return member->alignment > alignment ? member->alignment : alignment;
}

bool abi_lay_out_record(abi_type *type, const abi_convention *convention, uint32_t least_alignment)
{
    layout_cursor cursor = {0};
    uint64_t end = 0;
    uint32_t whole_alignment = least_alignment ? least_alignment : 1;
    for (abi_member *member = type->members; member; member = member->next) {
        if (type->kind == ABI_TYPE_UNION)
            cursor = (layout_cursor){0};
        uint32_t alignment = get_member_alignment(member, convention, &cursor);
        uint64_t start = align_up(cursor.next, (uint64_t)alignment * 8);
        if (convention->has_microsoft_bit_fields)
            start = lay_out_microsoft_member(&cursor, member, alignment);
        else if (member->is_bit_field)
            start = lay_out_bit_field(&cursor, member);
        member->offset = (uint32_t)(start / 8);
        member->first_bit = (uint32_t)(start % 8);
        cursor.next =
            start + (member->is_bit_field ? member->bit_count : (uint64_t)member->type->size * 8);

        uint64_t member_end = cursor.unit_end > cursor.next ? cursor.unit_end : cursor.next;
        if (member_end > end)
            end = member_end;
        if (alignment > whole_alignment)
            whole_alignment = alignment;
        if (member->type->depth >= type->depth)
            type->depth = member->type->depth + 1;
        type->member_count += member->type->member_count + 1;
        type->contains_aligned_scalar |= member->type->contains_aligned_scalar;
    }
    uint64_t size = align_up((end + 7) / 8, whole_alignment);
    type->size = (uint32_t)size;
    type->alignment = whole_alignment;
    type->contains_aligned_scalar &= whole_alignment >= 16;
    return size <= ABI_MAX_TYPE_SIZE;
}
