/* `lode objdump`, with GNU objdump's command line. */
#include "inspect/objdump/objdump.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/inspector.h"
#include "cli/objdump_decoder.h"
#include "disasm/cache.h"

#include <ctype.h>
#include <errno.h>

enum {
    OPTION_DISASSEMBLE = INSPECTOR_FIRST_OWN,
    OPTION_SECTION,
    OPTION_START,
    OPTION_STOP,
    OPTION_SHIFT,
    OPTION_FORMAT,
    OPTION_MACHINE,
    OPTION_STYLE,
    OPTION_WIDTH,
    OPTION_BYTES,
    OPTION_NO_BYTES,
    OPTION_COMMENT,
    OPTION_INCLUDE,
    OPTION_PREFIX,
    OPTION_PREFIX_STRIP,
    OPTION_ENDIAN,
    OPTION_DECORATION,

    STATUS_NOTHING_ASKED = 2,

    DUMP = 1 << 29, /* the rest of such an id is what to show */
    DUMP_HEADERS = DUMP_ARCHIVE_HEADER | DUMP_FILE_HEADER | DUMP_PRIVATE_HEADERS | DUMP_SECTIONS |
                   DUMP_SYMBOLS | DUMP_RELOCATIONS,
};

static const lode_option option_table[] = {
    {DUMP | DUMP_CODE, "-d", NULL, "disassemble the sections that hold code"},
    {DUMP | DUMP_CODE | DUMP_DATA_AS_CODE, "-D --disassemble-all", NULL,
     "disassemble all sections"},
    {OPTION_DISASSEMBLE, "--disassemble", "[NAME]", "disassemble this symbol only"},
    {DUMP | DUMP_CODE | DUMP_SOURCE, "-S --source", NULL,
     "disassemble, with the source in between"},
    {DUMP | DUMP_ARCHIVE_HEADER, "-a --archive-headers", NULL, "show each member's owner and date"},
    {DUMP | DUMP_FILE_HEADER, "-f --file-headers", NULL, "show the machine and the entry point"},
    {DUMP | DUMP_PRIVATE_HEADERS, "-p --private-headers", NULL,
     "show segments, libraries, versions"},
    {DUMP | DUMP_SECTIONS, "-h --section-headers --headers", NULL, "list the sections"},
    {DUMP | DUMP_SYMBOLS, "-t --syms", NULL, "list the symbols"},
    {DUMP | DUMP_DYNAMIC_SYMBOLS, "-T --dynamic-syms", NULL, "list the dynamic symbols"},
    {DUMP | DUMP_RELOCATIONS, "-r --reloc", NULL, "list the relocations"},
    {DUMP | DUMP_DYNAMIC_RELOCATIONS, "-R --dynamic-reloc", NULL, "list the dynamic relocations"},
    {DUMP | DUMP_HEADERS, "-x --all-headers", NULL, "the same as -afphtr"},
    {DUMP | DUMP_CONTENTS, "-s --full-contents", NULL, "show the sections' bytes"},
    {OPTION_SECTION, "-j --section", "NAME", "only this section; may be repeated"},
    {OPTION_START, "--start-address", "ADDRESS", "only from here on"},
    {OPTION_STOP, "--stop-address", "ADDRESS", "only up to here"},
    {OPTION_SHIFT, "--adjust-vma", "OFFSET", "add this to the sections' addresses"},
    {OPTION_FORMAT, "-b --target", "FORMAT", "'binary' for a raw file"},
    {OPTION_MACHINE, "-m --architecture", "MACHINE",
     "i8086, i386, i386:x86-64, aarch64, arm, riscv:rv32, riscv:rv64"},
    {OPTION_STYLE, "-M --disassembler-options", "LIST",
     "intel, att, i8086, i386, x86-64, intel64, force-thumb, no-aliases, numeric"},
    {DUMP | DUMP_LINES, "-l --line-numbers", NULL, "name the function, file and line"},
    {INSPECTOR_DEMANGLE, "--demangle", "[STYLE]", "demangle names; also -C"},
    {INSPECTOR_DEMANGLE, "-C", NULL, NULL},
    {DUMP | DUMP_WIDE, "-w --wide", NULL, "do not break lines"},
    {DUMP | DUMP_ZEROS, "-z --disassemble-zeroes", NULL, "do not skip runs of zeros"},
    {DUMP | DUMP_FILE_OFFSETS, "-F --file-offsets", NULL, "show where addresses are in the file"},
    {OPTION_NO_BYTES, "--no-show-raw-insn", NULL, "leave out the instructions' bytes"},
    {OPTION_BYTES, "--show-raw-insn", NULL, "show them, even with --prefix-addresses"},
    {OPTION_WIDTH, "--insn-width", "COUNT", "show this many bytes to a line"},
    {DUMP | DUMP_NO_ADDRESSES, "--no-addresses", NULL, "leave out the addresses"},
    {DUMP | DUMP_LONG_ADDRESSES, "--prefix-addresses", NULL, "start each line with its symbol"},
    {DUMP | DUMP_ALL_LABELS, "--show-all-symbols", NULL, "show every name of an address"},
    {DUMP | DUMP_SPECIAL_SYMBOLS, "--special-syms", NULL, "with -t, list mapping symbols too"},
    {OPTION_COMMENT, "--source-comment", "[TEXT]", "-S, with this before each line of source"},
    {DUMP | DUMP_FILE_START, "--file-start-context", NULL, "show each source from its start"},
    {OPTION_INCLUDE, "-I --include", "DIR", "look for sources here too"},
    {OPTION_PREFIX, "--prefix", "DIR", "put this before a source's absolute path"},
    {OPTION_PREFIX_STRIP, "--prefix-strip", "COUNT", "after taking off this many directories"},
    {INSPECTOR_DEBUG_DUMP, "-W --dwarf", "[PART]", "L: line tables; K: a debug file's symbols"},
    {INSPECTOR_JSON, "--json", NULL, "write JSON"},
    {INSPECTOR_VERSION, "-v -V --version", NULL, "print the version"},
    {INSPECTOR_HELP, "-H --help", NULL, "print this help"},
    {OPTION_ENDIAN, "-E --endian", "ORDER", NULL},
    {OPTION_DECORATION, "--visualize-jumps", "[STYLE]", NULL},
    {OPTION_DECORATION, "--disassembler-color", "STYLE", NULL},
    {OPTION_DECORATION, "-U --unicode", "STYLE", NULL},
    {INSPECTOR_NO_EFFECT, "--recurse-limit --recursion-limit", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "-g --debugging", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "-e --debugging-tags", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "-G --stabs", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "-L --process-links", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "-i --info", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "-P --private", "LIST", NULL},
    {INSPECTOR_UNSUPPORTED, "--inlines", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "--no-recurse-limit --no-recursion-limit", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "--ctf --ctf-parent --sframe", "[SECTION]", NULL},
    {INSPECTOR_UNSUPPORTED, "--dwarf-depth --dwarf-start --dwarf-check", "[N]", NULL},
};

typedef struct {
    inspector tool;
    objdump_options options;
    int bytes_choice;       /* the last of OPTION_BYTES and OPTION_NO_BYTES, or 0 */
    bool has_syntax_choice; /* by -M, which outweighs -m */
    uint8_t address_bits;   /* by -M, or 0 */
    uint8_t data_bits;      /* likewise */
} objdump_command;

/* The names in `list` are separated by spaces. */
static bool is_among(lode_string word, const char *list)
{
    for (const char *end; *list; list = *end ? end + 1 : end) {
        end = strchrnul(list, ' ');
        if (string_equal(word, (lode_string){list, (size_t)(end - list)}))
            return true;
    }
    return false;
}

static uint64_t parse_number(lode_report *report, const option_match *match)
{
    const char *text = match->value;
    char *end;
    errno = 0;
    uint64_t number = strtoul(text, &end, 0);
    if (!isdigit((unsigned char)text[*text == '-']) || *end || errno)
        report_error(report, NULL, "%s takes a number such as 0x1000, not '%s'",
                     match->option->names, text);
    return number;
}

/* The names are binutils', such as "armv7", "armv7e-m" and "armv8-m.main". */
static disasm_arm_profile parse_arm_profile(lode_string name)
{
    if (string_starts_with(name, STRING("armv8.1-m")))
        return DISASM_ARM_V8_1_M;
    if (memmem(name.data, name.size, "-m", 2))
        return DISASM_ARM_M_PROFILE;
    return string_starts_with(name, STRING("armv8")) || string_starts_with(name, STRING("armv9"))
               ? DISASM_ARM_V8
               : DISASM_ARM_V7;
}

static machine_choice parse_machine(lode_string name)
{
    if (is_among(name, "i8086"))
        return (machine_choice){.isa = DISASM_X86, .bits = 16};
    if (is_among(name, "i386 iamcu"))
        return (machine_choice){.isa = DISASM_X86, .bits = 32};
    if (is_among(name, "i386:x86-64 i386:x64-32"))
        return (machine_choice){.isa = DISASM_X86, .bits = 64};
    if (is_among(name, "aarch64"))
        return (machine_choice){.isa = DISASM_AARCH64, .bits = 64};
    if (is_among(name, "riscv riscv:rv64 riscv:rv32"))
        return (machine_choice){.isa = DISASM_RISCV,
                                .bits = is_among(name, "riscv:rv32") ? 32 : 64};
    if (is_among(name, "arm") || string_starts_with(name, STRING("armv")))
        return (machine_choice){DISASM_ARM, 32, parse_arm_profile(name)};
    return (machine_choice){};
}

static void choose_machine(objdump_command *command, const char *value)
{
    objdump_options *options = &command->options;
    lode_string name = string_from(value);
    bool is_intel = string_ends_with(name, STRING(":intel"));
    name.size -= is_intel ? STRING(":intel").size : 0;
    options->machine = parse_machine(name);
    if (!options->machine.isa)
        report_error(&command->tool.report, NULL,
                     "unknown machine '%s': it is i8086, i386, i386:x86-64, aarch64, arm, "
                     "riscv:rv32 or riscv:rv64",
                     value);
    if (!command->has_syntax_choice)
        options->style.is_intel = is_intel;
}

static void apply_style(objdump_command *command, lode_string word)
{
    disasm_style *style = &command->options.style;
    if (is_among(word, "intel intel-mnemonic att att-mnemonic")) {
        command->has_syntax_choice = true;
        style->is_intel = word.data[0] == 'i';
    } else if (is_among(word, "amd64 intel64")) {
        style->has_intel_branches = word.data[0] == 'i';
    } else if (is_among(word, "x86-64 i386 i8086")) {
        style->bits = word.data[0] == 'x' ? 64 : word.data[1] == '3' ? 32 : 16;
    } else if (is_among(word, "addr16 addr32")) {
        command->address_bits = (uint8_t)strtoul(word.data + 4, NULL, 10);
    } else if (is_among(word, "data16 data32")) {
        command->data_bits = (uint8_t)strtoul(word.data + 4, NULL, 10);
    } else if (is_among(word, "force-thumb no-force-thumb")) {
        style->forces_thumb = word.data[0] == 'f';
    } else if (is_among(word, "numeric reg-names-std reg-names-gcc")) {
        style->uses_register_numbers = !is_among(word, "reg-names-gcc");
    } else if (is_among(word, "no-aliases")) {
        command->options.omits_aliases = true;
    } else if (word.size) {
        report_error(&command->tool.report, NULL, "lode's objdump does not support -M %.*s",
                     STRING_ARGS(word));
    }
}

static void apply_styles(objdump_command *command, const char *list)
{
    while (*list) {
        size_t size = strcspn(list, ", ");
        apply_style(command, (lode_string){list, size});
        list += size + (list[size] != '\0');
    }
}

/* "-m i386 -M addr16,data16" is the usual way to select 16-bit code. */
static void resolve_sizes(objdump_command *command)
{
    uint8_t address_bits = command->address_bits;
    if (address_bits != command->data_bits)
        report_error(&command->tool.report, NULL,
                     "lode's objdump takes -M addr16,data16 or -M addr32,data32 only as pairs");
    else if (address_bits)
        command->options.style.bits = address_bits;
}

/* Options that are supported only with the value that matches lode's behaviour. */
static void accept_only(lode_report *report, const option_match *match, const char *values)
{
    if (!match->value || !is_among(string_from(match->value), values))
        report_error(report, NULL, "lode's objdump does not support the option %s%s%s",
                     match->option->names, match->value ? " with the value " : "",
                     match->value ? match->value : "");
}

static void apply_option(objdump_command *command, const option_match *match)
{
    objdump_options *options = &command->options;
    lode_report *report = &command->tool.report;
    switch (match->id) {
    case OPTION_DISASSEMBLE:
        options->shows |= DUMP_CODE;
        options->only_symbol = match->value;
        break;
    case OPTION_SECTION:
        VECTOR_PUSH(&options->sections, (section_filter){.name = match->value});
        break;
    case OPTION_START:
        options->start_address = parse_number(report, match);
        break;
    case OPTION_STOP:
        options->stop_address = parse_number(report, match);
        break;
    case OPTION_SHIFT:
        options->address_shift = parse_number(report, match);
        break;
    case OPTION_FORMAT:
        options->format_name = match->value;
        if (strncmp(match->value, "elf", 3) != 0 && strncmp(match->value, "pe", 2) != 0)
            accept_only(report, match, "binary");
        break;
    case OPTION_MACHINE:
        choose_machine(command, match->value);
        break;
    case OPTION_STYLE:
        apply_styles(command, match->value);
        break;
    case OPTION_WIDTH:
        options->bytes_per_line = parse_number(report, match);
        if (options->bytes_per_line < 1 || options->bytes_per_line > MAX_BYTES_PER_LINE)
            report_error(report, NULL, "--insn-width takes a count from 1 to %d",
                         MAX_BYTES_PER_LINE);
        break;
    case OPTION_BYTES:
    case OPTION_NO_BYTES:
        command->bytes_choice = match->id;
        break;
    case OPTION_COMMENT:
        options->shows |= DUMP_CODE | DUMP_SOURCE;
        options->source_comment = match->value ? match->value : "# ";
        break;
    case OPTION_INCLUDE:
        VECTOR_PUSH(&options->source_directories, match->value);
        break;
    case OPTION_PREFIX:
        options->source_prefix = match->value;
        break;
    case OPTION_PREFIX_STRIP:
        options->source_prefix_strip = parse_number(report, match);
        break;
    case OPTION_ENDIAN:
        accept_only(report, match, "L little");
        break;
    case OPTION_DECORATION:
        accept_only(report, match, "off d default");
        break;
    default:
        options->shows |= (unsigned)(match->id & ~DUMP);
    }
}

static void read_options(objdump_command *command)
{
    inspector *tool = &command->tool;
    objdump_options *options = &command->options;
    for (option_match match; inspector_next(tool, &match);)
        apply_option(command, &match);
    resolve_sizes(command);
    options->demangling = tool->demangling;
    options->shows |= tool->shows_line_tables ? DUMP_LINE_TABLES : 0;
    options->ignores_debug_links = tool->debug_links == DEBUG_LINKS_IGNORED;
    options->uses_separate_symbols =
        tool->debug_links == DEBUG_LINKS_FOLLOWED ||
        (options->shows & DUMP_SOURCE && !options->ignores_debug_links);
    if (command->bytes_choice ? command->bytes_choice == OPTION_BYTES
                              : !(options->shows & DUMP_LONG_ADDRESSES))
        options->shows |= DUMP_BYTES;
    if (options->start_address >= options->stop_address)
        report_error(&tool->report, NULL, "the stop address must come after the start address");
}

/* False, with an error, if a valid command line selects no output. */
static bool check_purpose(objdump_command *command)
{
    inspector *tool = &command->tool;
    if (command->options.shows & DUMP_PARTS || tool->report.error_count || tool->shows_help ||
        tool->shows_version)
        return true;
    report_error(&tool->report, NULL, "nothing is asked for");
    report_note(&tool->report, NULL,
                "-d disassembles, -h lists sections, and --help lists all options");
    return false;
}

/* As in binutils, it is a failure only if none of the names was found. */
static void check_section_names(objdump_command *command)
{
    const objdump_options *options = &command->options;
    VECTOR_EACH (choice, &options->sections) {
        if (choice->was_found)
            return;
    }
    VECTOR_EACH (choice, &options->sections)
        report_error(&command->tool.out.report, NULL, "no input has the section '%s' that -j names",
                     choice->name);
}

static void close_disassembler(objdump_command *command)
{
    const objdump_options *options = &command->options;
    const char *warning = options->backend.get_x86_warning(options->style.llvm);
    if (warning)
        report_warning(&command->tool.out.report, NULL,
                       "some bytes shown as (bad) may be newer instructions; decoding them %s",
                       warning);
    options->backend.close_llvm(options->style.llvm);
    free(options->style.cache);
}

int command_objdump(char **arguments)
{
    objdump_command command = {.options = {.stop_address = UINT64_MAX, .source_comment = ""}};
    objdump_options *options = &command.options;
    inspector *tool = &command.tool;
    inspector_open(tool, "objdump", arguments, option_table, COUNT_OF(option_table));
    read_options(&command);
    bool has_purpose = check_purpose(&command);
    if (options->shows & DUMP_CODE && !tool->report.error_count)
        options->backend = objdump_load_decoder(arguments, &tool->report);
    if (options->backend.decode) {
        options->style.cache = memory_allocate(1, sizeof(disasm_cache));
        options->style.llvm = options->backend.open_llvm(options->omits_aliases);
    }
    if (inspector_start(tool, "a.out")) {
        input_visitor visitor = objdump_visitor(options);
        inspector_visit(tool, &visitor);
        check_section_names(&command);
    }
    if (options->backend.decode)
        close_disassembler(&command);
    VECTOR_FREE(&options->sections);
    VECTOR_FREE(&options->source_directories);
    int status = inspector_close(tool);
    return has_purpose ? status : STATUS_NOTHING_ASKED;
}
