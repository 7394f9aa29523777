/* Merges RISC-V's e_flags and .riscv.attributes. The output needs every extension that any object
 * needs. */
#include "link/target/attributes.h"
#include "link/target/riscv.h"

#include <ctype.h>

enum : uint32_t {
    TAG_STACK_ALIGN = 4,
    TAG_PRIVILEGED_SPEC = 8, /* its minor version and revision follow */
    TAG_PRIVILEGED_REVISION = 12,
    TAG_ATOMIC_ABI = 14,
    TAG_X3_USAGE = 16,
    ATOMIC_ABI_A6S = 2, /* compatible with both others */
    X3_IS_GP = 1,
};

/* ---- ISA strings ---- */

typedef struct {
    lode_string name;
    lode_string version; /* such as "2p1" */
} isa_extension;

typedef VECTOR(isa_extension) extension_list;

static size_t skip_digits_backwards(lode_string text, size_t end)
{
    while (end > 0 && isdigit((unsigned char)text.data[end - 1]))
        end--;
    return end;
}

static isa_extension split_version(lode_string text)
{
    size_t end = skip_digits_backwards(text, text.size);
    if (end < text.size && end > 1 && text.data[end - 1] == 'p' &&
        skip_digits_backwards(text, end - 1) < end - 1)
        end = skip_digits_backwards(text, end - 1);
    return (isa_extension){string_slice(text, 0, end), string_skip(text, end)};
}

/* The end of the extension that starts the text. A single letter needs no underscore after it. */
static size_t find_extension_end(lode_string text)
{
    bool is_long = strchr("sxz", text.data[0]);
    size_t end = 1;
    for (; end < text.size && text.data[end] != '_'; end++) {
        bool is_minor = text.data[end] == 'p' && isdigit((unsigned char)text.data[end - 1]);
        if (!is_long && !is_minor && !isdigit((unsigned char)text.data[end]))
            break;
    }
    return end;
}

static void add_extensions(extension_list *list, lode_string isa)
{
    for (lode_string text = string_skip(isa, min_u64(isa.size, strlen("rv64"))); text.size;) {
        size_t end = text.data[0] == '_' ? 1 : find_extension_end(text);
        if (text.data[0] != '_')
            VECTOR_PUSH(list, split_version(string_slice(text, 0, end)));
        text = string_skip(text, end);
    }
}

/* Single letters come first in the manual's order, then z* in that of their second letter, s* and
 * x*. */
static uint64_t get_canonical_rank(lode_string name)
{
    static const char letters[] = "eigmafdqlcbkjtpvnh";
    if (name.size > 1 && name.data[0] != 'z')
        return 2 * sizeof letters + (unsigned char)name.data[0];
    const char *found = strchrnul(letters, name.data[name.size > 1]);
    return (uint64_t)(found - letters) + (name.size > 1 ? sizeof letters : 0);
}

static int compare_texts(lode_string left, lode_string right)
{
    int order = memcmp(left.data, right.data, min_u64(left.size, right.size));
    return order ? order : compare_numbers(left.size, right.size);
}

/* The latest version of an extension comes first. */
static int compare_extensions(const void *left_item, const void *right_item)
{
    const isa_extension *left = left_item;
    const isa_extension *right = right_item;
    int order = compare_numbers(get_canonical_rank(left->name), get_canonical_rank(right->name));
    order = order ? order : compare_texts(left->name, right->name);
    order = order ? order : compare_numbers(right->version.size, left->version.size);
    return order ? order : compare_texts(right->version, left->version);
}

static lode_string merge_isa_strings(linker *link, lode_string first, lode_string second)
{
    extension_list list = {};
    add_extensions(&list, first);
    add_extensions(&list, second);
    if (list.count == 0)
        return first;
    qsort(list.items, list.count, sizeof *list.items, compare_extensions);
    lode_buffer isa = {};
    buffer_format(&isa, "rv%d", link->format.is_64 ? 64 : 32);
    VECTOR_EACH (extension, &list) {
        if (extension == list.items || !string_equal(extension->name, extension[-1].name))
            buffer_format(&isa, "%s%.*s%.*s", extension == list.items ? "" : "_",
                          STRING_ARGS(extension->name), STRING_ARGS(extension->version));
    }
    lode_string result = arena_string(&link->arena, buffer_string(&isa));
    VECTOR_FREE(&isa);
    VECTOR_FREE(&list);
    return result;
}

/* ---- Attributes ---- */

static void merge_exclusive(attribute_merge *merge, const input_file *object, unsigned tag,
                            uint32_t value, const char *subject)
{
    uint32_t known = merge->merged.numbers[tag];
    bool is_atomic_abi = tag == TAG_ATOMIC_ABI;
    if (!value || value == known || (is_atomic_abi && known && value == ATOMIC_ABI_A6S))
        return;
    lode_arena *arena = &merge->link->arena;
    if (known && !(is_atomic_abi && known == ATOMIC_ABI_A6S))
        report_conflict(merge->link, SEVERITY_ERROR, object,
                        (attribute_conflict){subject, arena_format(arena, "%u", value).data,
                                             arena_format(arena, "%u", known).data,
                                             merge->owners[tag]});
    else
        set_attribute(merge, tag, value, object);
}

static uint64_t get_privileged_version(const build_attributes *attributes)
{
    uint64_t version = 0;
    for (unsigned tag = TAG_PRIVILEGED_SPEC; tag <= TAG_PRIVILEGED_REVISION; tag += 2)
        version = version << 16 | attributes->numbers[tag];
    return version;
}

static void merge_object(attribute_merge *merge, const input_file *object,
                         const build_attributes *attributes)
{
    build_attributes *merged = &merge->merged;
    bool is_newer = get_privileged_version(attributes) > get_privileged_version(merged);
    for (unsigned tag = 0; tag < ATTRIBUTE_TAG_COUNT; tag++) {
        uint32_t value = attributes->numbers[tag];
        if (tag == RISCV_TAG_ARCH)
            merged->strings[tag] =
                merge_isa_strings(merge->link, merged->strings[tag], attributes->strings[tag]);
        else if (tag == TAG_STACK_ALIGN)
            merge_exclusive(merge, object, tag, value, "stack alignment");
        else if (tag == TAG_ATOMIC_ABI)
            merge_exclusive(merge, object, tag, value, "Tag_RISCV_atomic_abi");
        else if (tag == TAG_X3_USAGE)
            merge_exclusive(merge, object, tag, value, "Tag_RISCV_x3_reg_usage");
        else if (tag >= TAG_PRIVILEGED_SPEC && tag <= TAG_PRIVILEGED_REVISION
                     ? is_newer
                     : value > merged->numbers[tag])
            set_attribute(merge, tag, value, object);
    }
}

/* ---- Flags ---- */

static const char *get_abi_name(linker *link, uint32_t flags)
{
    static const char *const suffixes[] = {" (soft float)", "f (single float)", "d (double float)",
                                           "q (quad float)"};
    return arena_format(&link->arena, "%s%s%s", link->format.is_64 ? "lp64" : "ilp32",
                        flags & RISCV_FLAG_RVE ? "e" : "",
                        suffixes[(flags & RISCV_FLAG_FLOAT_ABI) >> 1])
        .data;
}

static void check_abi(linker *link, const input_file *object, const input_file *first)
{
    uint32_t own = object->elf.header.flags;
    uint32_t others = first->elf.header.flags;
    if ((own ^ others) & (RISCV_FLAG_FLOAT_ABI | RISCV_FLAG_RVE))
        report_conflict(link, SEVERITY_ERROR, object,
                        (attribute_conflict){"float ABI", get_abi_name(link, own),
                                             get_abi_name(link, others), first});
}

static void merge_flags(linker *link)
{
    const input_file *first = nullptr;
    VECTOR_EACH (object, &link->objects) {
        if (!has_code(link, *object))
            continue;
        first = first ? first : *object;
        check_abi(link, *object, first);
        link->header_flags |= (*object)->elf.header.flags;
    }
    if (!first) {
        link->header_flags = (*VECTOR_LAST(&link->objects))->elf.header.flags;
        return;
    }
    VECTOR_EACH (library, &link->libraries)
        check_abi(link, *library, first);
}

void riscv_merge_attributes(linker *link)
{
    merge_flags(link);
    attribute_merge merge = {.link = link};
    merge_build_attributes(&merge, merge_object);
    if (merge.merged.numbers[TAG_X3_USAGE] > X3_IS_GP)
        link->features |= RISCV_FEATURE_RESERVES_GP;
}
