/* The properties in a GNU note: what a program needs of the processor and the loader. */
#include "inspect/readelf/internal.h"

enum {
    PROPERTY_MEMORY_SEAL = 3
};

enum {
    PROPERTY_HEADER_SIZE = 8
};

/* A property whose value is a word of bits. */
typedef struct {
    const char *label; /* NULL if the type is no such property */
    const char *bits;
    const char *if_zero;
} bit_property;

static const char x86_levels[] = "x86-64-baseline|x86-64-v2|x86-64-v3|x86-64-v4";
static const char x86_state[] = "x86|x87|MMX|XMM|YMM|ZMM|FXSR|XSAVE|XSAVEOPT|XSAVEC|TMM|MASK";

/* Two earlier ways to name instruction sets. */
static const char x86_first_sets[] =
    "i486|586|686|SSE|SSE2|SSE3|SSSE3|SSE4_1|SSE4_2|AVX|AVX2|"
    "AVX512F|AVX512CD|AVX512ER|AVX512PF|AVX512VL|AVX512DQ|AVX512BW";
static const char x86_second_sets[] =
    "CMOV|SSE|SSE2|SSE3|SSSE3|SSE4_1|SSE4_2|AVX|AVX2|FMA|AVX512F|AVX512CD|AVX512ER|AVX512PF|"
    "AVX512VL|AVX512DQ|AVX512BW|AVX512_4FMAPS|AVX512_4VNNIW|AVX512_BITALG|AVX512_IFMA|AVX512_VBMI|"
    "AVX512_VBMI2|AVX512_VNNI|AVX512_BF16";

static bit_property find_x86(uint32_t type)
{
    switch (type - GNU_PROPERTY_LOPROC) {
    case 0:
        return (bit_property){"x86 ISA used", x86_first_sets, ""};
    case 1:
        return (bit_property){"x86 ISA needed", x86_first_sets, ""};
    case 2:
        return (bit_property){"x86 feature", "IBT|SHSTK|LAM_U48|LAM_U57", "<None>"};
    case 0x8000:
        return (bit_property){"x86 ISA needed", x86_second_sets, "<None>"};
    case 0x8001:
        return (bit_property){"x86 feature needed", x86_state, "<None>"};
    case 0x8002:
        return (bit_property){"x86 ISA needed", x86_levels, ""};
    case 0x10000:
        return (bit_property){"x86 ISA used", x86_second_sets, "<None>"};
    case 0x10001:
        return (bit_property){"x86 feature used", x86_state, "<None>"};
    case 0x10002:
        return (bit_property){"x86 ISA used", x86_levels, ""};
    default:
        return (bit_property){0};
    }
}

static bit_property find_bit_property(uint16_t machine, uint32_t type)
{
    if (type == GNU_PROPERTY_1_NEEDED)
        return (bit_property){"1_needed", "indirect external access", ""};
    if (machine == EM_AARCH64 && type == GNU_PROPERTY_AARCH64_FEATURE_1_AND)
        return (bit_property){"AArch64 feature", "BTI|PAC|GCS", ""};
    if (machine == EM_X86_64 || machine == EM_386 || machine == EM_IAMCU)
        return find_x86(type);
    return (bit_property){0};
}

static void print_bits(record_stream *out, const bit_property *property, uint32_t value)
{
    stream_print(out, "{name}%s: %s", property->label, value ? "" : property->if_zero);
    stream_json_number(out, "value", value);
    uint64_t rest = name_list_print_bits(out, "flag_names", property->bits, value, ", ");
    for (; rest; rest &= rest - 1)
        stream_print(out, "%s<unknown: %lx>", rest == value ? "" : ", ", rest & -rest);
}

static void print_property(const readelf_file *file, uint32_t type, elf_bytes data)
{
    record_stream *out = file->out;
    elf_cursor cursor = {data.data, file->view.format};
    bit_property property = find_bit_property(file->header->machine, type);
    stream_json_number(out, "type_number", type);
    if (property.label && data.size == 4) {
        print_bits(out, &property, elf_read32(&cursor));
    } else if (type == GNU_PROPERTY_STACK_SIZE && data.size == elf_word_size(file->view.format)) {
        stream_print(out, "{name}%s: {value}%#lx", "stack size", elf_read_word(&cursor));
    } else if (type == GNU_PROPERTY_NO_COPY_ON_PROTECTED && !data.size) {
        stream_print(out, "{name}%s ", "no copy on protected");
    } else if (type == PROPERTY_MEMORY_SEAL) {
        stream_print(out, "{name}%s ", "memory seal");
        if (data.size)
            stream_print(out, "<corrupt length: %#zx> ", data.size);
    } else if (type >= GNU_PROPERTY_UINT32_AND_LO && type <= GNU_PROPERTY_UINT32_OR_HI &&
               data.size == 4) {
        stream_print(out, "UINT32_%s (%#x): {value}%#x",
                     type <= GNU_PROPERTY_UINT32_AND_HI ? "AND" : "OR", type, elf_read32(&cursor));
    } else {
        stream_print(out, "<%s type %#x data: ",
                     type < GNU_PROPERTY_LOPROC   ? "unknown"
                     : type < GNU_PROPERTY_LOUSER ? "processor-specific"
                                                  : "application-specific",
                     type);
        stream_bytes(out, "bytes", data.data, data.size, " ");
        stream_char(out, '>');
    }
}

/* Each has a type, a size, and data padded to a word. */
void readelf_print_properties(const readelf_file *file, elf_bytes description)
{
    record_stream *out = file->out;
    size_t word_size = elf_word_size(file->view.format);
    size_t offset = 0;
    stream_text(out, "      Properties: ");
    stream_open_list(out, "properties");
    while (description.size % word_size == 0 && description.size - offset >= PROPERTY_HEADER_SIZE) {
        elf_cursor cursor = {description.data + offset, file->view.format};
        uint32_t type = elf_read32(&cursor);
        uint32_t size = elf_read32(&cursor);
        if (size > description.size - offset - PROPERTY_HEADER_SIZE)
            break;
        if (offset)
            stream_text(out, file->options->is_wide ? ", " : "\n\t");
        stream_open_record(out, NULL);
        print_property(file, type, (elf_bytes){cursor.next, size});
        stream_close_record(out);
        offset += PROPERTY_HEADER_SIZE + align_up(size, word_size);
    }
    stream_close_list(out);
    if (offset < description.size || !offset) {
        stream_print(out, "<corrupt GNU_PROPERTY_TYPE, size = %#zx>", description.size);
        VIEW_ERROR(&file->view, "a note of GNU properties is corrupt");
    }
}
