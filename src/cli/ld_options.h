/* The options of lode ld, and the command that they fill in. */
#pragma once

#include "base/arena.h"
#include "base/options.h"
#include "link/link.h"

typedef struct {
    link_options link;
    link_input next; /* the settings for the inputs that follow */
    VECTOR(link_input) saved;
    const char *output;
    const char *statistics_path; /* NULL without --stats; empty for a summary on standard error */
    bool has_shown_version;
    bool shows_script;
    bool shows_output_format;
    bool shows_sysroot;
    bool suppresses_messages;
    bool must_not_fork;
    bool is_done;
    lode_arena arena;
    lode_report report;
} ld_command;

/* An option that only stores a value needs no function: its id encodes an action, a constant, and
 * the offset of a field in ld_command. */
enum {
    STORE_BOOL = 1,
    STORE_ENUM,
    STORE_CHOICE, /* the index of the value in the row's value name, such as "none|warning" */
    STORE_BIT,    /* sets the bit with that number in a uint32_t */
    STORE_NUMBER, /* in a uint64_t */
    STORE_VALUE,
    APPEND_VALUE,
};

enum {
    CONSTANT_SHIFT = 16,
    ACTION_SHIFT = 24,
};

#define ENCODE_STORE(action, constant, field)                       \
    ((action) << ACTION_SHIFT | (int)(constant) << CONSTANT_SHIFT | \
     (int)offsetof(ld_command, field))

#define SET(field) ENCODE_STORE(STORE_BOOL, true, field)
#define CLEAR(field) ENCODE_STORE(STORE_BOOL, false, field)
#define ASSIGN(field, enumerator) ENCODE_STORE(STORE_ENUM, enumerator, field)
#define YES(field) ASSIGN(field, LINK_YES)
#define NO(field) ASSIGN(field, LINK_NO)
#define CHOICE(field) ENCODE_STORE(STORE_CHOICE, 0, field)
#define FLAG(field, mask) ENCODE_STORE(STORE_BIT, __builtin_ctz(mask), field)
#define NUMBER(field) ENCODE_STORE(STORE_NUMBER, 0, field)
#define VALUE(field) ENCODE_STORE(STORE_VALUE, 0, field)
#define LIST(field) ENCODE_STORE(APPEND_VALUE, 0, field)

/* The ids of all other options and keywords, each of which has its function in ld_actions.c. */
enum {
    LIBRARY = 1,
    SCRIPT,
    MRI_SCRIPT,
    ERRATUM_843419,
    GROUP_SIZE,
    THUMB_ENTRY,
    ONLY_NONE,
    ASSIGNMENT,
    GROUP_START,
    GROUP_END,
    LAZY_START,
    LAZY_END,
    JUST_SYMBOLS,
    PUSH,
    POP,
    LIBRARY_KIND,
    DEFAULT_DIRECTORIES,
    REMAP,
    REMAP_FILE,
    RELOCATABLE,
    UNPAGED,
    WRITABLE_CODE,
    PAGED,
    SMALL_DATA_SIZE,
    KEYWORD,
    BUILD_ID,
    TEXT_ADDRESS,
    DATA_ADDRESS,
    BSS_ADDRESS,
    SECTION_ADDRESS,
    TEXT_SEGMENT,
    RODATA_SEGMENT,
    LDATA_SEGMENT,
    INPUT_FORMAT,
    OUTPUT_FORMAT,
    HASH_STYLE,
    EXCLUDE_LIBRARIES,
    COMPRESSION,
    UNRESOLVED,
    GROUP_BINDING,
    SORT_COMMON,
    SORT_SECTION,
    UNIQUE_SECTIONS,
    SPLIT_BY_SIZE,
    SPLIT_BY_RELOCATIONS,
    RETAIN_SYMBOLS,
    CTF_SHARING,
    PACKAGE_METADATA,
    CALL_PADDING,
    LAM_REPORT,
    PAGE_SIZE_MAX,
    PAGE_SIZE_COMMON,
    DEMANGLE,
    NO_WARNINGS,
    PRINT_MAP,
    TRACE,
    TIME,
    STATISTICS,
    NO_STATISTICS,
    HELP,
    TARGET_HELP,
    VERSION,
    SHOW_VERSION,
    SHOW_EMULATIONS,
    VERBOSE,
    NO_EFFECT,
    UNSUPPORTED, /* the row's help text is the reason */
};

extern const lode_option ld_options[];
extern const size_t ld_option_count;

/* ld_keywords.c: the keywords of -z. A value follows "=". */
extern const lode_option ld_keywords[];
extern const size_t ld_keyword_count;
bool ld_match_keyword(const char *word, option_match *match, lode_report *report);

/* ld_help.c */
void ld_print_help(ld_command *command, option_match match);
void ld_print_version(ld_command *command, option_match match);

/* ld_mri.c */
void ld_read_mri_script(ld_command *command, option_match match);

/* ld_actions.c */
void ld_apply_option(ld_command *command, option_match match);
void ld_read_environment(ld_command *command); /* before the options, which override it */

/* ld_values.c: the options whose values need parsing. */
uint64_t ld_parse_number(ld_command *command, const char *text, int base);
void ld_parse_build_id(ld_command *command, option_match match);
void ld_parse_package_metadata(ld_command *command, option_match match);
void ld_parse_call_padding(ld_command *command, option_match match);
void ld_parse_remapping(ld_command *command, option_match match);
void ld_read_remappings(ld_command *command, option_match match);
void ld_read_retained_symbols(ld_command *command, option_match match);

/* A writable, zero-terminated copy of the file's text; empty after an error. */
char *ld_read_text_file(ld_command *command, const char *path);

/* The index of the value among the `names`, which "|" separates; 0 after an error. */
unsigned ld_parse_choice(ld_command *command, option_match match, const char *names);
