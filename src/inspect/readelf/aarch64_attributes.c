/* -A for AArch64, whose subsections have no lists. Each has a name, a byte that marks it as
 * optional, a byte that gives the encoding of all its values, and then the tags and values. */
#include "inspect/elf/attributes.h"
#include "inspect/readelf/internal.h"

static const char *get_tag_names(lode_string subsection_name)
{
    if (string_equal(subsection_name, STRING("aeabi_feature_and_bits")))
        return "Feature_BTI|Feature_PAC|Feature_GCS";
    return string_equal(subsection_name, STRING("aeabi_pauthabi")) ? "1=PAuth_Platform|PAuth_Schema"
                                                                   : "";
}

static void print_attribute(record_stream *out, dwarf_reader *subsection, const char *tag_names,
                            bool has_string)
{
    uint64_t tag = dwarf_read_leb128(subsection, false);
    lode_string name = name_list_find(tag_names, tag);
    stream_open_record(out, NULL);
    stream_json_number(out, "tag", tag);
    if (name.size)
        stream_print(out, "    Tag_{name}%.*s:\t", STRING_ARGS(name));
    else
        stream_print(out, "    Tag_unknown_%lu:\t", tag);
    if (has_string) {
        lode_string text = dwarf_read_string(subsection);
        stream_print(out, "\"{string}%.*s\"\n", STRING_ARGS(text));
    } else {
        uint64_t value = dwarf_read_leb128(subsection, false);
        stream_print(out, "{value}%lu (0x%lx)\n", value, value);
    }
    stream_close_record(out);
}

bool readelf_print_aarch64_subsection(record_stream *out, dwarf_reader *section)
{
    size_t size_before = section->rest.size;
    dwarf_reader subsection = attributes_read_subsection(section);
    lode_string name = dwarf_read_string(&subsection);
    uint64_t is_optional = dwarf_read_number(&subsection, 1);
    uint64_t has_strings = dwarf_read_number(&subsection, 1);
    if (subsection.has_failed || is_optional > 1 || has_strings > 1)
        return false;
    stream_open_record(out, NULL);
    stream_print(out, " - Name:\t  {vendor}%.*s\n", STRING_ARGS(name));
    stream_print(out, "   Scope:\t  {scope}%s\n",
                 string_starts_with(name, STRING("aeabi")) ? "public" : "private");
    stream_print(out, "   Length:\t  %zu\n", size_before - section->rest.size);
    stream_print(out, "   Comprehension: {comprehension}%s\n",
                 is_optional ? "optional" : "required");
    stream_print(out, "   Encoding:\t  %s\n   Values:\n", has_strings ? "NTBS" : "ULEB128");
    stream_open_list(out, "entries");
    while (subsection.rest.size)
        print_attribute(out, &subsection, get_tag_names(name), has_strings);
    stream_close_list(out);
    stream_close_record(out);
    stream_char(out, '\n');
    return !subsection.has_failed;
}
