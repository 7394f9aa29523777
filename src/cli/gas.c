/* `lode gas`, and lode called as `as`: GNU as's command line. */
#include "asm/gas/gas.h"

#include "base/bits.h"
#include "base/options.h"
#include "base/output_file.h"
#include "base/response_file.h"
#include "cli/commands.h"
#include "format/make_rule.h"

#include <malloc.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    gas_options options;
    gas_strings sources; /* nullptr for standard input */
    const char *dependency_path;
    bool is_done; /* by --help or --version */
    response_files response_files;
    lode_arena arena;
} gas_request;

/* An id from this one on sets the bool at that offset in gas_options. */
constexpr int FIRST_FLAG = 0x100;
#define FLAG(member) (FIRST_FLAG + (int)offsetof(gas_options, member))

enum {
    OPTION_OUTPUT = 1,
    OPTION_64,
    OPTION_32,
    OPTION_X32,
    OPTION_INCLUDE,
    OPTION_DEFINE,
    OPTION_DEPENDENCIES,
    OPTION_DEBUG,
    OPTION_DWARF,
    OPTION_CIE_VERSION,
    OPTION_PREFIX_MAP,
    OPTION_SFRAME,
    OPTION_COMPRESS,
    OPTION_NO_COMPRESS,
    OPTION_EXECUTABLE_STACK,
    OPTION_NO_EXECUTABLE_STACK,
    OPTION_COMMON_TYPE,
    OPTION_SIZE_CHECK,
    OPTION_SYNTAX,
    OPTION_RELAX,
    OPTION_WARN,
    OPTION_ONLY_NO,
    OPTION_CPU,
    OPTION_NO_EFFECT,
    OPTION_UNSUPPORTED,
    OPTION_VERBOSE,
    OPTION_VERSION,
    OPTION_HELP,
};

static const lode_option option_table[] = {
    {OPTION_OUTPUT, "-o", "FILE", "the object file; a.out by default"},
    {OPTION_64, "--64", nullptr, "x86-64, the default"},
    {OPTION_32, "--32", nullptr, "i386"},
    {OPTION_X32, "--x32", nullptr, "x86-64 with 32-bit pointers"},
    {OPTION_INCLUDE, "-I", "DIR", "search DIR for .include and .incbin"},
    {OPTION_DEFINE, "--defsym", "NAME=VALUE", "define a constant"},
    {OPTION_DEPENDENCIES, "--MD", "FILE", "write a make rule"},
    {OPTION_DEBUG, "-g --gen-debug", nullptr, "line information for the assembly source"},
    {OPTION_DWARF, "--gdwarf-2 --gdwarf-3 --gdwarf-4 --gdwarf-5 --gdwarf2", nullptr,
     "the same, in this version of DWARF"},
    {OPTION_CIE_VERSION, "--gdwarf-cie-version", "1|3|4", "the version of CIEs"},
    {OPTION_PREFIX_MAP, "--debug-prefix-map", "OLD=NEW",
     "replace a prefix of paths in debugging information"},
    {OPTION_SFRAME, "--gsframe --gsframe-3", "[yes|no]", "write SFrame, version 3"},
    {OPTION_COMPRESS, "--compress-debug-sections", "[METHOD]", "zlib, zlib-gnu, zstd or none"},
    {OPTION_NO_COMPRESS, "--nocompress-debug-sections", nullptr, "the default"},
    {OPTION_EXECUTABLE_STACK, "--execstack", nullptr, "the object needs an executable stack"},
    {OPTION_NO_EXECUTABLE_STACK, "--noexecstack", nullptr, "it does not"},
    {FLAG(keeps_temporary_symbols), "-L --keep-locals", nullptr, "list .L symbols too"},
    {FLAG(strips_local_constants), "--strip-local-absolute", nullptr,
     "do not list local constants"},
    {OPTION_COMMON_TYPE, "--elf-stt-common", "yes|no", "give common symbols the type STT_COMMON"},
    {OPTION_SIZE_CHECK, "--size-check", "error|warning", "for a .size that is not constant"},
    {FLAG(has_alternate_macros), "--alternate", nullptr, "start with .altmacro"},
    {FLAG(substitutes_section_names), "--sectname-subst", nullptr, "replace %S in section names"},
    {OPTION_SYNTAX, "-msyntax", "att|intel", "the initial syntax"},
    {FLAG(has_bare_registers), "-mnaked-reg", nullptr, "registers need no %"},
    {FLAG(preempts_globals), "-mshared", nullptr, "jumps to global symbols get relocations"},
    {OPTION_RELAX, "-mrelax-relocations", "yes|no", "let the linker relax loads from the GOT"},
    {FLAG(pads_with_single_nops), "-n", nullptr, "pad code with one-byte NOPs"},
    {FLAG(hides_warnings), "-W --no-warn", nullptr, "print no warnings"},
    {FLAG(has_fatal_warnings), "--fatal-warnings", nullptr, "treat warnings as errors"},
    {OPTION_WARN, "--warn", nullptr, nullptr},
    {OPTION_ONLY_NO,
     "-mx86-used-note --generate-missing-build-notes -momit-lock-prefix -mfence-as-lock-add "
     "-mlfence-after-load",
     "yes|no", nullptr},
    {OPTION_CPU, "-march -mtune", "CPU", nullptr},
    {OPTION_NO_EFFECT,
     "--divide -Qy -Qn -k -s -w -X -q -J -K -O0 -nocpp -no-pad-sections -mamd64 --no-info --info "
     "--traditional-format --reduce-memory-overheads",
     nullptr, nullptr},
    {OPTION_NO_EFFECT, "--hash-size -mtls-check -moperand-check -msse-check", "VALUE", nullptr},
    {OPTION_UNSUPPORTED,
     "-a -al -ah -as -alh -adhln -M --mri -R -Z -f -D -O -O1 -O2 -Os --gstabs --gstabs+ "
     "--gdwarf-sections --statistics -msse2avx -mindex-reg -madd-bnd-prefix -mintel64 "
     "-muse-unaligned-vector-move -mbranches-within-32B-boundaries --scfi -mmnemonic -mavxscalar "
     "-mvexwig -mevexlig -mevexwig -mevexrcig -malign-branch -malign-branch-boundary "
     "-malign-branch-prefix-size -mlfence-before-indirect-branch -mlfence-before-ret "
     "--multibyte-handling",
     "[VALUE]", nullptr},
    {OPTION_VERBOSE, "-v -V", nullptr, "print the version, and continue"},
    {OPTION_VERSION, "--version", nullptr, "print the version"},
    {OPTION_HELP, "--help --target-help", nullptr, "print this list"},
};

/* ---- Options ---- */

/* Returns the index of the value in `choices`, which end with nullptr. No value means the first. */
static unsigned parse_choice(const option_match *match, const char *const *choices,
                             lode_report *report)
{
    for (unsigned index = 0; choices[index]; index++) {
        if (!match->value || strcmp(match->value, choices[index]) == 0)
            return index;
    }
    report_error(report, nullptr, "the value '%s' of '%.*s' is not supported", match->value,
                 (int)strcspn(match->word, "="), match->word);
    return 0;
}

#define CHOICE(...) parse_choice(match, (const char *const[]){__VA_ARGS__, nullptr}, report)

static void apply_choice(gas_options *options, const option_match *match, lode_report *report)
{
    static const object_compression methods[] = {OBJECT_ZLIB, OBJECT_ZLIB, OBJECT_ZLIB_GNU,
                                                 OBJECT_ZSTD, OBJECT_UNCOMPRESSED};
    switch (match->id) {
    case OPTION_CIE_VERSION:
        options->cie_version = (const uint8_t[]){1, 3, 4}[CHOICE("1", "3", "4")];
        break;
    case OPTION_SFRAME:
        options->generates_sframe = CHOICE("yes", "no") == 0;
        break;
    case OPTION_COMPRESS:
        options->compression = methods[CHOICE("zlib", "zlib-gabi", "zlib-gnu", "zstd", "none")];
        break;
    case OPTION_COMMON_TYPE:
        options->uses_common_type = CHOICE("no", "yes");
        break;
    case OPTION_SIZE_CHECK:
        options->warns_of_bad_sizes = CHOICE("error", "warning");
        break;
    case OPTION_SYNTAX:
        options->is_intel_syntax = CHOICE("att", "intel");
        break;
    case OPTION_RELAX:
        options->has_no_relaxable_relocations = CHOICE("yes", "no");
        break;
    case OPTION_ONLY_NO:
        CHOICE("no");
        break;
    case OPTION_CPU: /* these change neither the encodings nor the padding */
        CHOICE("default", "generic32", "generic64");
        break;
    case OPTION_UNSUPPORTED:
        report_error(report, nullptr, "the option '%s' is not supported",
                     match->word ? match->word : (const char[]){'-', match->letter, '\0'});
        break;
    default:
        break;
    }
}

static void print_information(gas_request *request, int id)
{
    request->is_done |= id != OPTION_VERBOSE;
    if (id == OPTION_HELP) {
        puts("usage: lode gas [OPTIONS] [SOURCE...]\n");
        options_print_help(stdout, option_table, COUNT_OF(option_table));
        return;
    }
    /* Build systems look for the first two words, and take the last as the version. */
    fputs("GNU assembler (lode " LODE_VERSION ", compatible) " GAS_COMPATIBLE_VERSION "\n",
          id == OPTION_VERSION ? stdout : stderr);
}

static void apply_option(gas_request *request, const option_match *match, lode_report *report)
{
    gas_options *options = &request->options;
    switch (match->id) {
    case OPTION_OPERAND:
        VECTOR_PUSH(&request->sources, strcmp(match->value, "-") == 0 ? nullptr : match->value);
        break;
    case OPTION_OUTPUT:
        options->output_path = match->value;
        break;
    case OPTION_64:
    case OPTION_32:
    case OPTION_X32:
        options->target = (gas_target)(GAS_X86_64 + match->id - OPTION_64);
        break;
    case OPTION_INCLUDE:
        VECTOR_PUSH(&options->include_directories, match->value);
        break;
    case OPTION_DEFINE:
        VECTOR_PUSH(&options->definitions, match->value);
        break;
    case OPTION_PREFIX_MAP:
        VECTOR_PUSH(&options->path_prefixes, match->value);
        break;
    case OPTION_DEPENDENCIES:
        request->dependency_path = match->value;
        break;
    case OPTION_DEBUG:
    case OPTION_DWARF:
        options->generates_lines = true;
        if (match->id == OPTION_DWARF)
            options->dwarf_version = (uint8_t)(match->word[strlen(match->word) - 1] - '0');
        else if (!options->dwarf_version)
            options->dwarf_version = 2;
        break;
    case OPTION_NO_COMPRESS:
        options->compression = OBJECT_UNCOMPRESSED;
        break;
    case OPTION_EXECUTABLE_STACK:
    case OPTION_NO_EXECUTABLE_STACK:
        options->stack =
            match->id == OPTION_EXECUTABLE_STACK ? GAS_STACK_EXECUTABLE : GAS_STACK_NOT_EXECUTABLE;
        break;
    case OPTION_WARN:
        options->hides_warnings = options->has_fatal_warnings = false;
        break;
    case OPTION_VERBOSE:
    case OPTION_VERSION:
    case OPTION_HELP:
        print_information(request, match->id);
        break;
    default:
        if (match->id >= FIRST_FLAG)
            *(bool *)((char *)options + match->id - FIRST_FLAG) = true;
        else
            apply_choice(options, match, report);
    }
}

static void read_options(gas_request *request, char **arguments, lode_report *report)
{
    option_reader reader = {
        .table = option_table,
        .table_size = COUNT_OF(option_table),
        .arguments =
            response_expand(arguments + 1, &request->response_files, &request->arena, report),
        .report = report,
        .allows_one_dash = true,
    };
    request->options.output_path = "a.out";
    for (option_match match; options_next(&reader, &match);)
        apply_option(request, &match, report);
    if (!request->sources.count)
        VECTOR_PUSH(&request->sources, nullptr);
    const char *outputs[] = {request->options.output_path, request->dependency_path};
    response_check_outputs(&request->response_files, outputs, COUNT_OF(outputs), report);
}

/* ---- Running ---- */

static void write_output(const char *path, const lode_buffer *bytes, lode_report *report)
{
    int error = report->error_count ? 0 : output_write_file(path, buffer_string(bytes), 0666);
    if (error)
        report_error(report, FILE_LOCATION(path), "cannot write: %s", strerror(error));
}

static void write_dependencies(const gas_request *request, const gas_state *gas,
                               lode_report *report)
{
    gas_strings paths = gas_get_dependencies(gas);
    VECTOR_EACH (path, &paths) {
        if (output_paths_collide(*path, request->dependency_path))
            report_error(report, nullptr, "the make rule would overwrite the input '%s'", *path);
    }
    make_rule rule = {
        .target = request->options.output_path, .needs = paths.items, .need_count = paths.count};
    lode_buffer text = {};
    if (make_rule_append(&text, &rule, report))
        write_output(request->dependency_path, &text, report);
    VECTOR_FREE(&text);
}

/* For a large source, page faults would take a fifth of the time. This extends malloc's heap once,
 * by more than the source is likely to need, and asks for huge pages there. */
static void prepare_heap(const char *source_path)
{
    constexpr uint64_t HUGE_PAGE_SIZE = 2 << 20;
    constexpr int MIN_SOURCE_SIZE = 400 << 10;
    constexpr uint64_t MAX_RESERVED_SIZE = 256 << 20;
    constexpr size_t INITIAL_TOP_SIZE = 132 << 10; /* what can be free at the end of the heap */
    struct stat status;
    if (!source_path || stat(source_path, &status) != 0 || status.st_size < MIN_SOURCE_SIZE)
        return;
    int size = (int)min_u64(4 * (uint64_t)status.st_size + HUGE_PAGE_SIZE, MAX_RESERVED_SIZE);
    mallopt(M_TOP_PAD, size);
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE_SIZE);
    char *old_end = sbrk(0);
    size_t padding =
        align_up((uintptr_t)old_end + INITIAL_TOP_SIZE, HUGE_PAGE_SIZE) - (uintptr_t)old_end;
    /* This is never written. It makes later allocations start at a huge page. */
    [[maybe_unused]] static void *volatile filler;
    filler = malloc(padding + INITIAL_TOP_SIZE);
    char *end = sbrk(0);
    if (end > old_end + padding)
        madvise(old_end + padding, (size_t)(end - old_end) - padding, MADV_HUGEPAGE);
}

static void assemble_sources(const gas_request *request, lode_report *report)
{
    if (request->sources.count)
        prepare_heap(request->sources.items[0]);
    gas_state *gas = gas_create(&request->options, report);
    VECTOR_EACH (path, &request->sources)
        gas_assemble_file(gas, *path);
    lode_buffer object = {};
    if (gas_finish(gas, &object)) {
        if (request->dependency_path)
            write_dependencies(request, gas, report);
        write_output(request->options.output_path, &object, report);
    }
    lode_buffer printed = {};
    for (lode_string rest = gas_get_printed_text(gas); rest.size;) {
        size_t size = (size_t)((const char *)memchr(rest.data, '\n', rest.size) - rest.data);
        buffer_append_escaped(&printed, string_slice(rest, 0, size));
        printf("%.*s\n", STRING_ARGS(buffer_string(&printed)));
        printed.count = 0;
        rest = string_skip(rest, size + 1);
    }
    VECTOR_FREE(&printed);
    VECTOR_FREE(&object);
    gas_destroy(gas);
}

int command_gas(char **arguments)
{
    lode_report report = {};
    gas_request request = {};
    read_options(&request, arguments, &report);
    if (!report.error_count && !request.is_done)
        assemble_sources(&request, &report);
    report_print(&report, stderr);
    VECTOR_FREE(&request.sources);
    VECTOR_FREE(&request.options.include_directories);
    VECTOR_FREE(&request.options.definitions);
    VECTOR_FREE(&request.options.path_prefixes);
    VECTOR_FREE(&request.response_files);
    arena_free(&request.arena);
    return report.error_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
