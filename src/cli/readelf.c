/* `lode readelf`: GNU readelf's command line. */
#include "inspect/readelf/readelf.h"
#include "cli/commands.h"
#include "cli/inspector.h"

#include <unistd.h>

enum {
    OPTION_WIDE = INSPECTOR_FIRST_OWN,
    OPTION_CUT_SILENTLY,
    OPTION_USE_DYNAMIC,
    OPTION_DECOMPRESS,
    OPTION_HEX_DUMP,
    OPTION_RELOCATED_DUMP,
    OPTION_STRING_DUMP,
    OPTION_SIZE_BASE,
    OPTION_PARTS_SHIFT = 8, /* the id of an option that selects parts is their bits, shifted left */

    HEADERS = SHOW_HEADER | SHOW_SEGMENTS | SHOW_SECTIONS,
    ALL = HEADERS | SHOW_GROUPS | SHOW_DYNAMIC | SHOW_RELOCATIONS | SHOW_UNWINDING | SHOW_SYMBOLS |
          SHOW_HISTOGRAMS | SHOW_VERSIONS | SHOW_NOTES | SHOW_MACHINE_DATA | SHOW_GOT,
};

#define PARTS(bits) ((bits) << OPTION_PARTS_SHIFT)

static const lode_option option_table[] = {
    {PARTS(ALL), "-a --all", NULL, "-h -l -S -g -s -r -d -n -u -V -A -I --got-contents"},
    {PARTS(HEADERS), "-e --headers", NULL, "-h -l -S"},
    {PARTS(SHOW_HEADER), "-h --file-header", NULL, "the ELF header"},
    {PARTS(SHOW_SEGMENTS), "-l --program-headers --segments", NULL, "the segments"},
    {PARTS(SHOW_SECTIONS), "-S --section-headers --sections", NULL, "the sections"},
    {PARTS(SHOW_SECTIONS | SHOW_SECTION_DETAILS), "-t --section-details", NULL,
     "the sections, with their flags in words"},
    {PARTS(SHOW_SECTIONS | SHOW_SECTION_DETAILS), "-N --full-section-name", NULL, NULL},
    {PARTS(SHOW_GROUPS), "-g --section-groups", NULL, "the groups of sections"},
    {PARTS(SHOW_SYMBOLS), "-s --syms --symbols", NULL, "the symbols"},
    {PARTS(SHOW_DYNAMIC_SYMBOLS), "--dyn-syms", NULL, "only the dynamic symbols"},
    {PARTS(SHOW_RELOCATIONS), "-r --relocs", NULL, "the relocations"},
    {PARTS(SHOW_DYNAMIC), "-d --dynamic", NULL, "the dynamic section"},
    {PARTS(SHOW_NOTES), "-n --notes", NULL, "the notes"},
    {PARTS(SHOW_UNWINDING), "-u --unwind", NULL, "Arm's exception tables"},
    {PARTS(SHOW_VERSIONS), "-V --version-info", NULL, "the symbols' versions"},
    {PARTS(SHOW_MACHINE_DATA), "-A --arch-specific", NULL, "build attributes, and MIPS's tables"},
    {PARTS(SHOW_HISTOGRAMS), "-I --histogram", NULL, "the lengths of the hash tables' chains"},
    {PARTS(SHOW_GOT), "--got-contents", NULL, "the GOT's entries and their relocations"},
    {PARTS(SHOW_ARCHIVE_INDEX), "-c --archive-index", NULL, "an archive's index of symbols"},
    {OPTION_HEX_DUMP, "-x --hex-dump", "SECTION", "a section's bytes; give its name or number"},
    {OPTION_RELOCATED_DUMP, "-R --relocated-dump", "SECTION", "likewise, after relocation"},
    {OPTION_STRING_DUMP, "-p --string-dump", "SECTION", "a section's strings"},
    {OPTION_DECOMPRESS, "-z --decompress", NULL, "decompress sections for those three"},
    {INSPECTOR_DEBUG_DUMP, "--debug-dump", "[LIST]", "decodedline, follow-links, no-follow-links"},
    {INSPECTOR_DEBUG_DUMP, "-w", "[LETTERS]", "the same, as L, K and N"},
    {OPTION_USE_DYNAMIC, "-D --use-dynamic", NULL, "find -s and -r through the dynamic section"},
    {OPTION_WIDE, "-W --wide", NULL, "keep names whole, and each row on one line"},
    {OPTION_CUT_SILENTLY, "-T --silent-truncation", NULL, "put no [...] after a name that is cut"},
    {OPTION_SIZE_BASE, "--sym-base", "[BASE]", "print symbols' sizes in base 8, 10 or 16"},
    {INSPECTOR_DEMANGLE, "-C", NULL, "show names as the source has them"},
    {INSPECTOR_DEMANGLE, "--demangle", "[STYLE]",
     "likewise: auto, gnu-v3, rust, dlang, java, gnat"},
    {INSPECTOR_NO_DEMANGLE, "--no-demangle", NULL, NULL},
    {INSPECTOR_JSON, "--json", NULL, "print JSON"},
    {INSPECTOR_HELP, "-H --help", NULL, "print this help"},
    {INSPECTOR_VERSION, "-v --version", NULL, "print the version"},
    {INSPECTOR_NO_EFFECT, "--recurse-limit --recursion-limit", NULL, NULL},
    {INSPECTOR_UNSUPPORTED,
     "-L --lint --enable-checks -P --process-links --lto-syms --sframe --ctf --ctf-parent "
     "--ctf-symbols --ctf-strings --dwarf-depth --dwarf-start -U --unicode --no-recurse-limit",
     "[VALUE]", NULL},
};

static void add_dump(readelf_options *options, dump_kind kind, const char *section)
{
    char *end;
    dump_request request = {.kind = kind, .index = strtoull(section, &end, 0)};
    if (*end || !*section)
        request.name = section;
    VECTOR_PUSH(&options->dumps, request);
}

static void set_size_base(inspector *tool, readelf_options *options, const char *value)
{
    unsigned long base = value ? strtoul(value, NULL, 0) : 0;
    if (base != 0 && base != 8 && base != 10 && base != 16)
        report_error(&tool->report, NULL, "--sym-base is 0, 8, 10 or 16, not '%s'", value);
    options->size_base = (unsigned)base;
}

static void apply_option(inspector *tool, readelf_options *options, const option_match *match)
{
    switch (match->id) {
    case OPTION_WIDE:
        options->is_wide = true;
        break;
    case OPTION_CUT_SILENTLY:
        options->cuts_silently = true;
        break;
    case OPTION_USE_DYNAMIC:
        options->uses_dynamic = true;
        break;
    case OPTION_DECOMPRESS:
        options->decompresses = true;
        break;
    case OPTION_HEX_DUMP:
        add_dump(options, DUMP_HEX, match->value);
        break;
    case OPTION_RELOCATED_DUMP:
        add_dump(options, DUMP_RELOCATED, match->value);
        break;
    case OPTION_STRING_DUMP:
        add_dump(options, DUMP_STRINGS, match->value);
        break;
    case OPTION_SIZE_BASE:
        set_size_base(tool, options, match->value);
        break;
    default:
        options->parts |= (unsigned)match->id >> OPTION_PARTS_SHIFT;
    }
}

int command_readelf(char **arguments)
{
    inspector tool;
    readelf_options options = {0};
    inspector_open(&tool, "readelf", arguments, option_table, COUNT_OF(option_table));
    for (option_match match; inspector_next(&tool, &match);)
        apply_option(&tool, &options, &match);
    options.demangling = tool.demangling;
    options.parts |= tool.shows_line_tables ? SHOW_LINES : 0;
    options.ignores_debug_links = tool.debug_links == DEBUG_LINKS_IGNORED;
    options.is_for_terminal = options.dumps.count && isatty(STDOUT_FILENO);
    options.is_wide |= tool.is_json;
    if (!options.parts && !options.dumps.count && tool.paths.count && !tool.report.error_count)
        report_error(&tool.report, NULL, "say what to show: -a is everything, and --help has more");

    if (inspector_start(&tool, NULL)) {
        input_visitor visitor = readelf_visitor(&options);
        inspector_visit(&tool, &visitor);
    }
    VECTOR_FREE(&options.dumps);
    return inspector_close(&tool);
}
