#include "abi/classify.h"

static abi_class merge_classes(abi_class left, abi_class right)
{
    if (left == right || right == ABI_CLASS_NONE)
        return left;
    if (left == ABI_CLASS_NONE)
        return right;
    if (left == ABI_CLASS_MEMORY || right == ABI_CLASS_MEMORY)
        return ABI_CLASS_MEMORY;
    if (left == ABI_CLASS_INTEGER || right == ABI_CLASS_INTEGER)
        return ABI_CLASS_INTEGER;
    return left >= ABI_CLASS_X87 || right >= ABI_CLASS_X87 ? ABI_CLASS_MEMORY : ABI_CLASS_SSE;
}

static void mark_eightbytes(abi_classes *classes, uint32_t offset, uint32_t size, abi_class first,
                            abi_class others)
{
    for (uint32_t index = offset / 8; size && index <= (offset + size - 1) / 8; index++)
        classes->of[index] =
            merge_classes(classes->of[index], index == offset / 8 ? first : others);
}

/* Above two eightbytes, only a value that fills one vector register avoids class MEMORY. */
static bool apply_post_merge_rules(abi_classes *classes, uint32_t first, uint32_t count)
{
    abi_class *of = classes->of + first;
    for (uint32_t index = 0; index < count; index++) {
        abi_class before = index ? of[index - 1] : ABI_CLASS_NONE;
        if (count > 2 && of[index] != (index ? ABI_CLASS_SSE_UPPER : ABI_CLASS_SSE))
            return false;
        if (of[index] == ABI_CLASS_MEMORY ||
            (of[index] == ABI_CLASS_X87_UPPER && before != ABI_CLASS_X87))
            return false;
        if (of[index] == ABI_CLASS_SSE_UPPER && before != ABI_CLASS_SSE &&
            before != ABI_CLASS_SSE_UPPER)
            of[index] = ABI_CLASS_SSE;
    }
    return true;
}

static bool classify_type(const abi_type *type, uint32_t offset, abi_classes *classes);

/* An aggregate gets the psABI's post-merge cleanup before it is merged into its parent. */
static bool classify_aggregate(const abi_type *type, uint32_t offset, abi_classes *classes)
{
    abi_classes own = {0};
    for (uint32_t at = 0; type->element && at < type->size; at += type->element->size) {
        if (!classify_type(type->element, offset + at, &own))
            return false;
    }
    for (const abi_member *member = type->members; member; member = member->next) {
        uint32_t start = offset + member->offset;
        if (member->is_bit_field)
            mark_eightbytes(&own, start, abi_get_member_size(member), ABI_CLASS_INTEGER,
                            ABI_CLASS_INTEGER);
        else if (member->type->size && !classify_type(member->type, start, &own))
            return false;
    }
    if (!apply_post_merge_rules(&own, offset / 8, (offset % 8 + type->size + 7) / 8))
        return false;
    for (size_t index = 0; index < ABI_MAX_EIGHTBYTE_COUNT; index++)
        classes->of[index] = merge_classes(classes->of[index], own.of[index]);
    return true;
}

static bool classify_type(const abi_type *type, uint32_t offset, abi_classes *classes)
{
    switch (type->kind) {
    case ABI_TYPE_INTEGER:
    case ABI_TYPE_POINTER:
        mark_eightbytes(classes, offset, type->size, ABI_CLASS_INTEGER, ABI_CLASS_INTEGER);
        break;
    case ABI_TYPE_FLOAT:
    case ABI_TYPE_VECTOR:
        mark_eightbytes(classes, offset, type->size, ABI_CLASS_SSE, ABI_CLASS_SSE_UPPER);
        break;
    case ABI_TYPE_X87:
        mark_eightbytes(classes, offset, type->size, ABI_CLASS_X87, ABI_CLASS_X87_UPPER);
        break;
    default:
        return classify_aggregate(type, offset, classes);
    }
    return offset % type->size == 0;
}

bool abi_classify(const abi_type *type, abi_classes *classes)
{
    *classes = (abi_classes){0};
    return type->size <= ABI_MAX_EIGHTBYTE_COUNT * 8 && classify_type(type, 0, classes);
}
