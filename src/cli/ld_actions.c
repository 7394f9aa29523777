/* Applies each option of lode ld to the command. */
#include "cli/ld_options.h"

#include "format/demangle.h"

#include <elf.h>
#include <sys/stat.h>

/* For an option whose value name lists its choices. */
static unsigned parse_listed_choice(ld_command *command, option_match match)
{
    return ld_parse_choice(command, match, match.option->value_name);
}

/* ---- Inputs ---- */

static void add_input(ld_command *command, option_match match)
{
    static const link_input_kind kinds[] = {
        [OPTION_OPERAND] = LINK_INPUT_PATH,     [LIBRARY] = LINK_INPUT_LIBRARY,
        [SCRIPT] = LINK_INPUT_SCRIPT,           [ASSIGNMENT] = LINK_INPUT_ASSIGNMENT,
        [GROUP_START] = LINK_INPUT_GROUP_START, [GROUP_END] = LINK_INPUT_GROUP_END,
        [LAZY_START] = LINK_INPUT_LAZY_START,   [LAZY_END] = LINK_INPUT_LAZY_END,
        [JUST_SYMBOLS] = LINK_INPUT_SYMBOLS,
    };
    link_input input = command->next;
    input.kind = kinds[match.id];
    input.name = match.value;
    if (link_remap_input(&command->link, &input))
        VECTOR_PUSH(&command->link.inputs, input);
}

static void add_symbols_file_or_run_path(ld_command *command, option_match match)
{
    struct stat status;
    if (match.letter == 'R' && (stat(match.value, &status) != 0 || S_ISDIR(status.st_mode)))
        VECTOR_PUSH(&command->link.run_paths, match.value);
    else
        add_input(command, match);
}

static void push_or_pop_state(ld_command *command, option_match match)
{
    if (match.id == PUSH)
        VECTOR_PUSH(&command->saved, command->next);
    else if (command->saved.count)
        command->next = command->saved.items[--command->saved.count];
    else
        report_error(&command->report, NULL, "--pop-state has no --push-state before it");
}

static void set_library_kind(ld_command *command, option_match match)
{
    command->next.is_static = parse_listed_choice(command, match) == 0;
}

static void append_split_names(ld_command *command, link_names *names, const char *list,
                               const char *separators)
{
    char *rest = (char *)arena_string(&command->arena, string_from(list)).data;
    while (rest)
        VECTOR_PUSH(names, strsep(&rest, separators));
}

/* Solaris writes "-Y P,DIR:DIR". */
static void set_default_directories(ld_command *command, option_match match)
{
    command->link.default_directories.count = 0;
    append_split_names(command, &command->link.default_directories,
                       match.value + (strncmp(match.value, "P,", 2) == 0 ? 2 : 0), ":");
}

static bool is_binary_format(ld_command *command, const char *format)
{
    bool is_binary = strcmp(format, "binary") == 0;
    if (!is_binary && strcmp(format, "default") != 0 && !link_is_known_format(format))
        report_error(&command->report, NULL, "lode does not support the format %s", format);
    return is_binary;
}

static void set_input_format(ld_command *command, option_match match)
{
    command->next.is_raw = is_binary_format(command, match.value);
}

/* ---- The output and its layout ---- */

static void set_output_format(ld_command *command, option_match match)
{
    command->link.is_flat_binary = is_binary_format(command, match.value);
    if (strncmp(match.value, "elf", 3) == 0)
        command->link.emulation = match.value;
}

static void set_relocatable(ld_command *command, option_match)
{
    command->next.is_static = command->link.is_relocatable = true;
}

static void set_paging(ld_command *command, option_match match)
{
    command->next.is_static |= match.id != PAGED;
    command->link.is_unpaged = match.id != PAGED;
    command->link.has_writable_code = match.id == WRITABLE_CODE;
}

/* The size is for MIPS, and has no effect. ld.c joins a separate one to the option. */
static void apply_small_data_size(ld_command *command, option_match match)
{
    if (match.value)
        ld_parse_number(command, match.value, 0);
    else
        command->link.output_kind = LINK_SHARED;
}

static void set_page_size(ld_command *command, option_match match)
{
    uint64_t size = ld_parse_number(command, match.value, 0);
    if (__builtin_popcountll(size) != 1)
        report_error(&command->report, NULL, "the page size %s is not a power of two", match.value);
    *(match.id == PAGE_SIZE_MAX ? &command->link.max_page_size : &command->link.common_page_size) =
        size;
}

static void add_section_address(ld_command *command, option_match match)
{
    static const char names[][8] = {".text", ".data", ".bss"};
    const char *sign = strrchr(match.value, '=');
    if ((match.id == SECTION_ADDRESS) != (sign != NULL)) {
        report_error(&command->report, NULL, "expected %sADDRESS, not '%s'",
                     sign ? "" : "NAME=", match.value);
        return;
    }
    link_address given = {sign ? (lode_string){match.value, (size_t)(sign - match.value)}
                               : string_from(names[match.id - TEXT_ADDRESS]),
                          ld_parse_number(command, sign ? sign + 1 : match.value, 16)};
    VECTOR_PUSH(&command->link.section_addresses, given);
}

static void add_segment_address(ld_command *command, option_match match)
{
    static const char names[][16] = {"text-segment", "rodata-segment", "ldata-segment"};
    VECTOR_PUSH(&command->link.segment_addresses,
                (link_address){string_from(names[match.id - TEXT_SEGMENT]),
                               ld_parse_number(command, match.value, 16)});
}

static void set_common_order(ld_command *command, option_match match)
{
    bool is_ascending = match.value && ld_parse_choice(command, match, "descending|ascending");
    command->link.common_order = is_ascending ? LINK_SORT_ASCENDING_ALIGNMENT : LINK_SORT_ALIGNMENT;
}

static void set_section_order(ld_command *command, option_match match)
{
    command->link.section_order =
        parse_listed_choice(command, match) ? LINK_SORT_ALIGNMENT : LINK_SORT_NAME;
}

static void add_unique_sections(ld_command *command, option_match match)
{
    if (match.value)
        VECTOR_PUSH(&command->link.unique_sections, match.value);
    else
        command->link.has_unique_orphans = true;
}

static void set_split_limit(ld_command *command, option_match match)
{
    bool is_size = match.id == SPLIT_BY_SIZE;
    uint64_t limit = match.value ? ld_parse_number(command, match.value, 0) : is_size ? 1 : 32768;
    *(is_size ? &command->link.split_size : &command->link.split_relocation_count) =
        max_u64(limit, 1);
}

static void set_compression(ld_command *command, option_match match)
{
    static const link_compression methods[] = {LINK_COMPRESS_NONE, LINK_COMPRESS_ZLIB,
                                               LINK_COMPRESS_ZSTD, LINK_COMPRESS_ZLIB_GNU,
                                               LINK_COMPRESS_ZLIB};
    command->link.compression = methods[parse_listed_choice(command, match)];
}

static void check_ctf_sharing(ld_command *command, option_match match)
{
    if (strcmp(match.value, "share-duplicated") == 0)
        report_error(&command->report, NULL,
                     "lode does not support --ctf-share-types=share-duplicated: it does not "
                     "deduplicate CTF types");
    else
        parse_listed_choice(command, match);
}

/* ---- Symbols ---- */

static void set_unresolved_policy(ld_command *command, option_match match)
{
    unsigned ignored = parse_listed_choice(command, match);
    command->link.rejects_undefined = ignored & 1 ? LINK_NO : LINK_YES;
    command->link.checks_libraries = ignored & 2 ? LINK_NO : LINK_YES;
}

static void set_group_binding(ld_command *command, option_match)
{
    command->link.dynamic_flags_1 |= DF_1_GROUP;
    command->link.rejects_undefined = command->link.checks_libraries = LINK_YES;
}

static void set_hash_style(ld_command *command, option_match match)
{
    parse_listed_choice(command, match);
    command->link.has_sysv_hash = strcmp(match.value, "gnu") != 0;
    command->link.omits_gnu_hash = strcmp(match.value, "sysv") == 0;
}

static void add_excluded_libraries(ld_command *command, option_match match)
{
    append_split_names(command, &command->link.excluded_libraries, match.value, ",:");
}

/* ---- Messages and reports ---- */

static void set_demangling(ld_command *command, option_match match)
{
    command->link.shows_mangled_names = false;
    command->link.demangling_style = match.value;
    if (!demangle_style_named(match.value, &(demangle_style){}))
        report_error(&command->report, NULL, "unknown demangling style '%s'", match.value);
}

static void suppress_messages(ld_command *command, option_match)
{
    command->suppresses_messages = command->link.continues_after_errors = true;
}

static void set_lam_report(ld_command *command, option_match match)
{
    command->link.lam_u48_report = command->link.lam_u57_report =
        parse_listed_choice(command, match);
}

static void set_map_to_listing(ld_command *command, option_match)
{
    command->link.map_path = "-";
}

static void raise_trace_level(ld_command *command, option_match)
{
    command->link.lists_members = command->link.lists_files;
    command->link.lists_files = true;
}

static void enable_timings(ld_command *command, option_match)
{
    command->link.timings = command->link.listing;
}

static void set_statistics_path(ld_command *command, option_match match)
{
    command->statistics_path = match.id == NO_STATISTICS ? NULL : match.value ? match.value : "";
}

static void reject_option(ld_command *command, option_match match)
{
    const char *name = match.word ? match.word : match.option->names;
    report_error(&command->report, NULL, "lode does not support %s%.*s: %s",
                 *name == '-' ? "" : "-z ", (int)strcspn(name, " ="), name, match.option->help);
}

/* ---- Dispatch ---- */

static void apply_keyword(ld_command *command, option_match match)
{
    if (ld_match_keyword(match.value, &match, &command->report))
        ld_apply_option(command, match);
}

static void store_option(ld_command *command, option_match match)
{
    void *field = (char *)command + (uint16_t)match.id;
    unsigned constant = (uint8_t)(match.id >> CONSTANT_SHIFT);
    switch (match.id >> ACTION_SHIFT) {
    case STORE_BOOL:
        *(bool *)field = constant;
        break;
    case STORE_ENUM:
        *(unsigned *)field = constant;
        break;
    case STORE_CHOICE:
        *(unsigned *)field = parse_listed_choice(command, match);
        break;
    case STORE_BIT:
        *(uint32_t *)field |= UINT32_C(1) << constant;
        break;
    case STORE_NUMBER:
        *(uint64_t *)field = ld_parse_number(command, match.value, 0);
        break;
    case STORE_VALUE:
        *(const char **)field = match.value;
        break;
    default:
        VECTOR_PUSH((link_names *)field, match.value);
    }
}

/* ---- AArch64 and Arm ---- */

/* Both values move the instruction to a patch. */
static void apply_erratum_843419(ld_command *command, option_match match)
{
    if (match.value)
        ld_parse_choice(command, match, "full|adrp");
    command->link.target.fixes_erratum_843419 = true;
}

static void apply_group_size(ld_command *command, option_match match)
{
    bool is_negative = match.value[0] == '-';
    uint64_t size = ld_parse_number(command, match.value + is_negative, 0);
    command->link.target.thunk_group_size = is_negative ? -size : size;
}

static void apply_thumb_entry(ld_command *command, option_match match)
{
    command->link.entry = match.value;
    command->link.target.has_thumb_entry = true;
}

static void require_none(ld_command *command, option_match match)
{
    match.value = match.value ? match.value : "default";
    ld_parse_choice(command, match, "none");
}

static void (*const actions[])(ld_command *command, option_match match) = {
    [OPTION_OPERAND] = add_input,
    [LIBRARY] = add_input,
    [SCRIPT] = add_input,
    [ERRATUM_843419] = apply_erratum_843419,
    [GROUP_SIZE] = apply_group_size,
    [THUMB_ENTRY] = apply_thumb_entry,
    [ONLY_NONE] = require_none,
    [MRI_SCRIPT] = ld_read_mri_script,
    [ASSIGNMENT] = add_input,
    [GROUP_START] = add_input,
    [GROUP_END] = add_input,
    [LAZY_START] = add_input,
    [LAZY_END] = add_input,
    [JUST_SYMBOLS] = add_symbols_file_or_run_path,
    [PUSH] = push_or_pop_state,
    [POP] = push_or_pop_state,
    [LIBRARY_KIND] = set_library_kind,
    [DEFAULT_DIRECTORIES] = set_default_directories,
    [REMAP] = ld_parse_remapping,
    [REMAP_FILE] = ld_read_remappings,
    [RELOCATABLE] = set_relocatable,
    [UNPAGED] = set_paging,
    [WRITABLE_CODE] = set_paging,
    [PAGED] = set_paging,
    [SMALL_DATA_SIZE] = apply_small_data_size,
    [KEYWORD] = apply_keyword,
    [BUILD_ID] = ld_parse_build_id,
    [TEXT_ADDRESS] = add_section_address,
    [DATA_ADDRESS] = add_section_address,
    [BSS_ADDRESS] = add_section_address,
    [SECTION_ADDRESS] = add_section_address,
    [TEXT_SEGMENT] = add_segment_address,
    [RODATA_SEGMENT] = add_segment_address,
    [LDATA_SEGMENT] = add_segment_address,
    [INPUT_FORMAT] = set_input_format,
    [OUTPUT_FORMAT] = set_output_format,
    [HASH_STYLE] = set_hash_style,
    [EXCLUDE_LIBRARIES] = add_excluded_libraries,
    [COMPRESSION] = set_compression,
    [UNRESOLVED] = set_unresolved_policy,
    [GROUP_BINDING] = set_group_binding,
    [SORT_COMMON] = set_common_order,
    [SORT_SECTION] = set_section_order,
    [UNIQUE_SECTIONS] = add_unique_sections,
    [SPLIT_BY_SIZE] = set_split_limit,
    [SPLIT_BY_RELOCATIONS] = set_split_limit,
    [RETAIN_SYMBOLS] = ld_read_retained_symbols,
    [CTF_SHARING] = check_ctf_sharing,
    [PACKAGE_METADATA] = ld_parse_package_metadata,
    [CALL_PADDING] = ld_parse_call_padding,
    [LAM_REPORT] = set_lam_report,
    [PAGE_SIZE_MAX] = set_page_size,
    [PAGE_SIZE_COMMON] = set_page_size,
    [DEMANGLE] = set_demangling,
    [NO_WARNINGS] = suppress_messages,
    [PRINT_MAP] = set_map_to_listing,
    [TRACE] = raise_trace_level,
    [TIME] = enable_timings,
    [STATISTICS] = set_statistics_path,
    [NO_STATISTICS] = set_statistics_path,
    [HELP] = ld_print_help,
    [TARGET_HELP] = ld_print_help,
    [VERSION] = ld_print_version,
    [SHOW_VERSION] = ld_print_version,
    [SHOW_EMULATIONS] = ld_print_version,
    [VERBOSE] = ld_print_version,
    [UNSUPPORTED] = reject_option,
};

void ld_apply_option(ld_command *command, option_match match)
{
    if (match.id >> ACTION_SHIFT)
        store_option(command, match);
    else if (match.id != NO_EFFECT)
        actions[match.id](command, match);
}

void ld_read_environment(ld_command *command)
{
    const char *emulation = getenv("LDEMULATION");
    if (emulation && *emulation)
        command->link.emulation = emulation;
    const char *format = getenv("GNUTARGET");
    if (format && *format)
        command->next.is_raw = is_binary_format(command, format);
    command->link.shows_mangled_names = getenv("COLLECT_NO_DEMANGLE");
    const char *statistics_path = getenv("LD_STATS");
    command->statistics_path = statistics_path && !*statistics_path ? "-" : statistics_path;
}
