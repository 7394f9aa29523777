#include "asm/nasm/format/format.h"

#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/format/bin.h"
#include "asm/nasm/format/coff.h"
#include "asm/nasm/format/elf.h"
#include "asm/nasm/format/macho.h"
#include "asm/nasm/format/omf.h"

static const asm_format *const formats[] = {
    &bin_format,   &intel_hex_format, &s_record_format, &elf32_format,
    &elf64_format, &elfx32_format,    &coff_format,     &win32_format,
    &win64_format, &macho32_format,   &macho64_format,  &omf_format,
};

static const struct {
    const char *name;
    const asm_format *format;
} aliases[] = {
    {"elf", &elf32_format},
    {"win", &win32_format},
    {"macho", &macho32_format},
};

static const asm_format *find_format(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        if (strcasecmp(formats[index]->name, name) == 0)
            return formats[index];
    }
    for (size_t index = 0; index < COUNT_OF(aliases); index++) {
        if (strcasecmp(aliases[index].name, name) == 0)
            return aliases[index].format;
    }
    return nullptr;
}

const char *asm_format_extension(const char *format)
{
    const asm_format *found = find_format(format);
    return found ? found->extension : nullptr;
}

void asm_print_formats(FILE *stream)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        const asm_format *format = formats[index];
        fprintf(stream, "    %-10s%s", format->name, format->description);
        fprintf(stream, *format->debug_formats ? " (-F %s)\n" : "%s\n", format->debug_formats);
    }
    for (size_t index = 0; index < COUNT_OF(aliases); index++)
        fprintf(stream, "    %-10sthe same as %s\n", aliases[index].name,
                aliases[index].format->name);
}

static void report_unknown_format(const char *name, lode_report *report)
{
    lode_buffer names = {};
    for (size_t index = 0; index < COUNT_OF(formats); index++)
        buffer_format(&names, "%s%s", index ? ", " : "", formats[index]->name);
    report_error(report, nullptr, "lode does not write the format '%s'", name);
    report_note(report, nullptr, "it writes %.*s", STRING_ARGS(buffer_string(&names)));
    VECTOR_FREE(&names);
}

/* A format with no debugging information takes a plain -g, as in NASM. */
static bool choose_debug_format(asm_state *as, const char *requested, lode_report *report)
{
    lode_string known = string_from(as->format->debug_formats);
    for (lode_string name; (name = words_consume(&known)).size;) {
        if (!*requested || word_is(name, requested)) {
            as->debug_format = arena_string(&as->result->arena, name).data;
            return true;
        }
    }
    if (!*requested && as->format->unsupported_debug_format)
        requested = as->format->unsupported_debug_format;
    if (!*requested || strcasecmp(requested, "null") == 0)
        return true;
    report_error(report, nullptr,
                 "lode does not write '%s' debugging information for the format '%s'", requested,
                 as->format->name);
    if (*as->format->debug_formats)
        report_note(report, nullptr, "it writes %s", as->format->debug_formats);
    return false;
}

bool format_choose(asm_state *as, lode_report *report)
{
    as->format = find_format(as->options->format);
    if (!as->format)
        report_unknown_format(as->options->format, report);
    const char *debug_format = as->options->debug_format;
    return as->format && (!debug_format || choose_debug_format(as, debug_format, report));
}

bool format_matches_name(const asm_format *format, lode_string word)
{
    return word_is(word, format->name) || word_is_one_of(word, format->family);
}
