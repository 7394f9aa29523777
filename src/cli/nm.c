/* `lode nm`: GNU nm's command line. */
#include "inspect/nm/nm.h"
#include "cli/commands.h"
#include "cli/inspector.h"

#include <ctype.h>

enum {
    OPTION_FORMAT = INSPECTOR_FIRST_OWN,
    OPTION_RADIX,
    OPTION_INDIRECT_LETTERS,
    OPTION_WITH_VERSIONS,
    OPTION_ONLY_UNDEFINED,
    OPTION_ONLY_DEFINED,
    OPTION_OBJECT_MODE,
    FIRST_FORMAT = 100,
    FIRST_ORDER = 200,
    FIRST_SWITCH = 300,
};

/* The ids of options that choose a format or an order, or that set a flag of nm_options. */
#define FORMAT(format) (FIRST_FORMAT + (format))
#define ORDER(order) (FIRST_ORDER + (order))
#define SET(field) (FIRST_SWITCH + (int)offsetof(nm_options, field))

static const lode_option option_table[] = {
    {SET(reads_dynamic), "-D --dynamic", NULL, "list the dynamic symbols"},
    {SET(lists_debugging_symbols), "-a --debug-syms", NULL, "list those of files and sections too"},
    {SET(lists_special_symbols), "--special-syms", NULL, "list mapping symbols, such as $t, too"},
    {SET(lists_plt_symbols), "--synthetic", NULL, "list NAME@plt too"},
    {SET(lists_only_external), "-g --extern-only", NULL, "only external symbols"},
    {OPTION_ONLY_UNDEFINED, "-u --undefined-only", NULL, "only undefined ones"},
    {OPTION_ONLY_DEFINED, "-U --defined-only", NULL, "only defined ones"},
    {SET(omits_weak), "-W --no-weak", NULL, "no weak ones"},
    {ORDER(ORDER_BY_VALUE), "-n -v --numeric-sort", NULL, "sort by address, not by name"},
    {ORDER(ORDER_BY_SIZE), "--size-sort", NULL, "sort by size"},
    {ORDER(ORDER_OF_FILE), "-p --no-sort", NULL, "keep the file's order"},
    {SET(is_reversed), "-r --reverse-sort", NULL, "sort the other way"},
    {OPTION_FORMAT, "-f --format", "FORMAT", "bsd (the default), posix, sysv or just-symbols"},
    {FORMAT(NM_BSD), "-B", NULL, "--format=bsd"},
    {FORMAT(NM_POSIX), "-P --portability", NULL, "--format=posix"},
    {FORMAT(NM_NAMES_ONLY), "-j --just-symbols", NULL, "--format=just-symbols"},
    {OPTION_RADIX, "-t --radix", "RADIX", "print numbers in d, o or x"},
    {SET(shows_sizes), "-S --print-size", NULL, "print sizes"},
    {SET(shows_lines), "-l --line-numbers", NULL, "print where the source has each symbol"},

    {SET(shows_file_on_each_line), "-A -o --print-file-name", NULL, "name the file on each line"},
    {SET(shows_index), "-s --print-armap", NULL, "print an archive's index"},
    {INSPECTOR_DEMANGLE, "-C", NULL, "show names as the source has them"},
    {INSPECTOR_DEMANGLE, "--demangle", "[STYLE]",
     "likewise: auto, gnu-v3, rust, dlang, java, gnat"},
    {INSPECTOR_NO_DEMANGLE, "--no-demangle", NULL, NULL},
    {SET(omits_versions), "--without-symbol-versions", NULL, "leave out @VERSION"},
    {OPTION_WITH_VERSIONS, "--with-symbol-versions", NULL, NULL},
    {OPTION_INDIRECT_LETTERS, "--ifunc-chars", "LETTERS",
     "for global and local indirect functions"},
    {SET(is_quiet), "--quiet", NULL, "do not say that a file has no symbols"},
    {INSPECTOR_JSON, "--json", NULL, "print JSON"},
    {INSPECTOR_HELP, "-h -H --help", NULL, "print this help"},
    {INSPECTOR_VERSION, "-V --version", NULL, "print the version"},
    {OPTION_OBJECT_MODE, "-X", "MODE", NULL},
    {INSPECTOR_NO_EFFECT, "-e --recurse-limit --recursion-limit", NULL, NULL},
    {INSPECTOR_NO_EFFECT, "--plugin", "FILE", NULL}, /* gcc-nm's: lode reads GCC's objects itself */
    {INSPECTOR_UNSUPPORTED, "--target --unicode --no-recurse-limit --no-recursion-limit", "[VALUE]",
     NULL},
};

/* Only the first letter counts. */
static void set_format(inspector *tool, nm_options *options, const char *name)
{
    static const char letters[] = {
        [NM_BSD] = 'b', [NM_POSIX] = 'p', [NM_SYSTEM_V] = 's', [NM_NAMES_ONLY] = 'j'};
    const char *found = memchr(letters, tolower((unsigned char)name[0]), sizeof letters);
    if (found)
        options->format = (nm_format)(found - letters);
    else
        report_error(&tool->report, NULL,
                     "unknown format '%s': it is bsd, posix, sysv or just-symbols", name);
}

static void set_radix(inspector *tool, nm_options *options, const char *name)
{
    options->radix = name[0] == 'x' ? 16 : name[0] == 'd' ? 10 : name[0] == 'o' ? 8 : 0;
    if (!options->radix)
        report_error(&tool->report, NULL, "unknown radix '%s': it is d, o or x", name);
}

static void apply_option(inspector *tool, nm_options *options, const option_match *match)
{
    if (match->id >= FIRST_SWITCH) {
        *(bool *)((char *)options + match->id - FIRST_SWITCH) = true;
    } else if (match->id >= FIRST_ORDER) {
        options->order = (nm_order)(match->id - FIRST_ORDER);
    } else if (match->id >= FIRST_FORMAT) {
        options->format = (nm_format)(match->id - FIRST_FORMAT);
    } else if (match->id == OPTION_FORMAT) {
        set_format(tool, options, match->value);
    } else if (match->id == OPTION_RADIX) {
        set_radix(tool, options, match->value);
    } else if (match->id == OPTION_INDIRECT_LETTERS) {
        options->indirect_letters = match->value;
    } else if (match->id == OPTION_WITH_VERSIONS) {
        options->omits_versions = false;
    } else if (match->id == OPTION_ONLY_UNDEFINED || match->id == OPTION_ONLY_DEFINED) {
        options->lists_only_undefined = match->id == OPTION_ONLY_UNDEFINED;
        options->lists_only_defined = match->id == OPTION_ONLY_DEFINED;
    } else if (strcmp(match->value, "32_64") != 0) {
        report_error(&tool->report, NULL, "only -X 32_64 is supported");
    }
}

/* NULL where names sort as their bytes do, as they do in C and C.UTF-8. */
static locale_t open_collation(void)
{
    const char *const variables[] = {"LC_ALL", "LC_COLLATE", "LANG"};
    for (size_t index = 0; index < COUNT_OF(variables); index++) {
        const char *name = getenv(variables[index]);
        if (!name || !*name)
            continue;
        bool is_plain =
            strcmp(name, "C") == 0 || strncmp(name, "C.", 2) == 0 || strcmp(name, "POSIX") == 0;
        return is_plain ? NULL : newlocale(LC_COLLATE_MASK, name, NULL);
    }
    return NULL;
}

int command_nm(char **arguments)
{
    inspector tool;
    nm_options options = {.radix = 16};
    inspector_open(&tool, "nm", arguments, option_table, COUNT_OF(option_table));
    for (option_match match; inspector_next(&tool, &match);)
        apply_option(&tool, &options, &match);
    options.demangling = tool.demangling;
    if (inspector_start(&tool, "a.out")) {
        options.collation = options.order == ORDER_OF_FILE ? NULL : open_collation();
        input_visitor visitor = nm_visitor(&options);
        inspector_visit(&tool, &visitor);
    }
    if (options.collation)
        freelocale(options.collation);
    return inspector_close(&tool);
}
