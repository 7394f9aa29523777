/* The linker as a library: objects, archives, shared libraries and scripts in, one ELF file out.
 *
 * Zeroed options are the defaults: an executable that starts at `_start`, for the machine of the
 * first object. Everything that the options point to must outlive the call. */
#pragma once

#include "base/diagnostics.h"
#include "base/hash_map.h"
#include "base/response_file.h"

typedef enum {
    LINK_INPUT_PATH,    /* an object, archive, shared library or script */
    LINK_INPUT_LIBRARY, /* what follows -l: "c", or ":libc.a" */
    LINK_INPUT_MEMORY,  /* `contents`; the name is for messages */
    LINK_INPUT_GROUP_START,
    LINK_INPUT_GROUP_END,
    LINK_INPUT_SCRIPT,     /* -T: replaces the default layout; `contents` may have its text */
    LINK_INPUT_ASSIGNMENT, /* --defsym: the name is "SYMBOL=EXPRESSION" */
    LINK_INPUT_LAZY_START, /* --start-lib: the objects that follow are like an archive's members */
    LINK_INPUT_LAZY_END,
    LINK_INPUT_SYMBOLS, /* --just-symbols */
} link_input_kind;

typedef struct {
    link_input_kind kind;
    const char *name;
    lode_string contents;
    bool is_static;         /* a library is searched for as an archive only */
    bool is_whole_archive;  /* every member is linked */
    bool is_as_needed;      /* a shared library is recorded only if it is used */
    bool is_needed_by_path; /* a shared library is recorded by its path, and not by its DT_SONAME */
    bool is_first;          /* a script's STARTUP names it */
    bool is_raw;            /* -b binary: the bytes become a data section */
    bool searches_dependencies; /* a shared library's DT_NEEDED libraries resolve symbols too */
} link_input;

typedef struct {
    lode_string pattern;
    const char *replacement;
} link_remapping;

typedef VECTOR(const char *) link_names;

typedef enum {
    LINK_EXECUTABLE,
    LINK_PIE,
    LINK_SHARED,
} link_output_kind;

typedef enum {
    LINK_DEFAULT,
    LINK_YES,
    LINK_NO,
} link_choice;

typedef enum {
    LINK_BUILD_ID_NONE,
    LINK_BUILD_ID_FAST,
    LINK_BUILD_ID_XXHASH, /* the first 16 bytes of the same */
    LINK_BUILD_ID_SHA1,
    LINK_BUILD_ID_MD5,
    LINK_BUILD_ID_GIVEN,
} link_build_id;

/* What becomes of a section that the script does not mention. */
typedef enum {
    LINK_ORPHANS_PLACE,
    LINK_ORPHANS_WARN,
    LINK_ORPHANS_ERROR,
    LINK_ORPHANS_DISCARD,
} link_orphan_policy;

typedef enum {
    LINK_ICF_NONE,
    LINK_ICF_SAFE, /* only functions whose address is not taken */
    LINK_ICF_ALL,
} link_icf_mode;

typedef enum {
    LINK_REPORT_NONE,
    LINK_REPORT_WARNING,
    LINK_REPORT_ERROR,
} link_report_level;

/* Which x86-64 ISA levels of each object are reported. The values are sets of bits. */
typedef enum {
    LINK_ISA_REPORT_NONE,
    LINK_ISA_REPORT_NEEDED,
    LINK_ISA_REPORT_USED,
    LINK_ISA_REPORT_ALL,
} link_isa_report;

/* The byte that pads an x86 indirect call that is relaxed to a direct one. */
typedef struct {
    bool is_given; /* otherwise it is an address-size prefix */
    bool is_suffix;
    uint8_t byte;
} link_call_padding;

/* Which causes of an executable stack get a warning. */
typedef enum {
    LINK_WARN_EXECSTACK_NEVER,
    LINK_WARN_EXECSTACK_OBJECTS,
    LINK_WARN_EXECSTACK_ALWAYS, /* -z execstack too */
} link_execstack_warning;

/* Which of a shared library's references are bound to its own definitions. */
typedef enum {
    LINK_SYMBOLIC_NONE,
    LINK_SYMBOLIC_FUNCTIONS,
    LINK_SYMBOLIC_ALL,
} link_symbolic_binding;

typedef enum {
    LINK_DISCARD_TEMPORARY, /* local symbols that begin with ".L" */
    LINK_DISCARD_ALL,
    LINK_DISCARD_NONE,
} link_discarded_locals;

typedef enum {
    LINK_SORT_NONE,
    LINK_SORT_NAME,
    LINK_SORT_ALIGNMENT, /* descending */
    LINK_SORT_ASCENDING_ALIGNMENT,
} link_sort_order;

typedef enum {
    LINK_VISIBILITY_PROTECTED,
    LINK_VISIBILITY_DEFAULT,
    LINK_VISIBILITY_HIDDEN,
    LINK_VISIBILITY_INTERNAL,
} link_visibility;

/* The first three are numbered as in ELF. */
typedef enum {
    LINK_COMPRESS_NONE,
    LINK_COMPRESS_ZLIB,
    LINK_COMPRESS_ZSTD,
    LINK_COMPRESS_ZLIB_GNU, /* the older format, in sections named .zdebug_* */
} link_compression;

/* Of a section, or of a segment that a script requests with SEGMENT_START. */
typedef struct {
    lode_string name;
    uint64_t address;
} link_address;

/* What R_ARM_TARGET2 stands for. */
typedef enum {
    LINK_TARGET2_DEFAULT,
    LINK_TARGET2_RELATIVE,
    LINK_TARGET2_ABSOLUTE,
    LINK_TARGET2_GOT,
} link_target2;

/* Each has no effect on the other targets. */
typedef struct {
    bool ignores_mismatches;         /* of e_flags and build attributes */
    bool leaves_dynamic_relocations; /* with RELA, their locations keep the input's bytes */

    uint64_t
        thunk_group_size; /* 0 or 1 for the default; negated if thunks serve only earlier code */

    /* AArch64 */
    bool fixes_erratum_835769;
    bool fixes_erratum_843419;
    bool forces_bti;
    bool uses_pac_plt;
    link_choice has_gcs;
    link_report_level bti_report; /* for an object that lacks a forced feature */
    link_report_level gcs_report;

    /* Arm */
    bool has_relative_target1;
    link_target2 target2;
    link_choice fixes_cortex_a8; /* by default for Armv7-A */
    bool skips_arm1176_fix;      /* BLX is then used before Armv6T2 too */
    bool has_thumb_entry;
    bool forces_blx;
    bool forces_pic_thunks;
    bool keeps_exidx_entries;
    bool ignores_enum_sizes;
    bool ignores_wchar_sizes;

    /* RISC-V */
    bool skips_gp_relaxation;
} link_target_options;

typedef struct link_options link_options;

/* Returns the `onload` function of `options->plugin`, or NULL after reporting why not. */
struct ld_plugin_tv;
typedef int link_plugin_entry(struct ld_plugin_tv *services);
typedef link_plugin_entry *link_plugin_loader(const link_options *options, lode_report *report);

struct link_options {
    /* What to read */
    VECTOR(link_input) inputs;
    response_files response_files; /* no output may replace them */
    link_names library_directories;
    link_names default_directories; /* -Y */
    VECTOR(link_remapping) remappings;
    const char *sysroot;
    const char *emulation; /* such as "elf_x86_64" */
    link_target_options target;
    bool skips_default_directories;
    bool accepts_unknown_machine;

    /* Link-time optimisation. The loader runs only if an input contains IR. */
    const char *plugin;
    link_names plugin_options;
    link_plugin_loader *load_plugin;
    void *plugin_context;
    bool keeps_plugin_files;

    /* Symbols */
    const char *entry;
    link_names undefined_symbols; /* -u */
    link_names wrapped_symbols;
    link_names required_symbols;
    link_choice rejects_undefined; /* by default in an executable */
    bool warns_about_commons;
    link_names ignored_symbols; /* they may stay undefined */
    bool warns_of_undefined;    /* instead of an error */
    bool leaves_commons_undefined;
    bool rejects_imported_duplicates; /* of --just-symbols */
    bool resolves_undefined_weak;     /* to 0, even in a dynamic output */
    link_visibility start_stop_visibility;
    bool allows_duplicates;

    /* What to write */
    link_output_kind output_kind;
    bool has_default_path;  /* so a script's OUTPUT may name another */
    bool is_relocatable;    /* -r: another object, with the default `output_kind` */
    bool allocates_commons; /* even then */
    bool dissolves_groups;  /* even then */
    bool emits_relocations;
    const char *import_library_path;
    bool forces_exe_suffix;
    bool omits_section_headers;
    bool is_flat_binary;
    bool strips_debug;
    link_compression compression; /* of debug sections */
    bool strips_symbols;
    link_discarded_locals discarded_locals;
    bool has_retained_symbols;
    lode_map retained_symbols; /* if so, the only ones in .symtab */
    bool keeps_discarded_symbols;
    bool numbers_local_symbols;   /* -z unique-symbol */
    link_choice uses_common_type; /* STT_COMMON under -r; by default as in the input */
    bool collects_garbage;
    bool gc_keeps_exported;
    bool has_start_stop_gc;
    bool has_traditional_format;
    link_icf_mode icf_mode;
    bool has_eh_frame_hdr; /* .eh_frame_hdr */
    bool has_gdb_index;
    bool omits_plt_unwind_info;
    bool discards_sframe;
    bool writes_linker_version; /* where a script has LINKER_VERSION */
    link_build_id build_id;
    lode_string given_build_id;
    const char *package_metadata; /* JSON, for .note.package */
    uint32_t needed_levels;       /* of x86-64, as the bits of the GNU property */
    link_isa_report isa_report;
    link_call_padding call_padding;
    bool marks_plt;

    /* Hardening */
    uint32_t forced_x86_features; /* bits of GNU_PROPERTY_X86_FEATURE_1_AND */
    bool forces_ibt_plt;
    link_report_level cet_report; /* for an object without IBT or SHSTK */
    link_report_level lam_u48_report;
    link_report_level lam_u57_report;
    link_choice needs_indirect_extern_access; /* by default if an object does */
    bool requests_memory_seal;
    link_execstack_warning execstack_warning;
    bool execstack_warning_is_error;
    link_choice warns_of_rwx_segments; /* by default with the next, unless for bare metal */
    bool warns_of_rwx_by_default;
    bool rwx_warning_is_error;

    /* Layout */
    const char *default_script_path;
    const char *section_ordering_path;
    link_sort_order section_order;
    link_sort_order common_order;
    link_names unique_sections; /* patterns */
    bool has_unique_orphans;
    uint64_t split_size; /* under -r, the limits of an output section; 0 is none */
    uint64_t split_relocation_count;
    bool spills_sections; /* --enable-non-contiguous-regions */
    bool warns_of_spills;
    bool has_one_read_only_segment;
    link_choice checks_sections; /* for overlaps; by default except under -r */
    bool warns_of_section_alignment;
    VECTOR(link_address) section_addresses;
    VECTOR(link_address) segment_addresses;
    uint64_t max_page_size;
    uint64_t common_page_size;
    uint64_t stack_size;
    link_choice has_executable_stack;
    bool has_no_relro;
    link_choice separates_code; /* by default on x86 */
    link_orphan_policy orphans;
    bool is_unpaged;        /* -n: segments are not aligned to pages */
    bool has_writable_code; /* -N, together with `is_unpaged` */
    bool skips_relaxation;

    /* Dynamic linking */
    const char *interpreter;
    const char *soname;
    const char *init_function; /* instead of _init */
    const char *fini_function;
    const char *filter;
    link_names auxiliary_filters;
    link_names audit_libraries;
    link_names dependency_audit_libraries;
    uint64_t spare_dynamic_entry_count;
    link_names run_paths;
    link_names needed_directories; /* -rpath-link */
    link_choice checks_libraries;  /* for what they leave undefined; by default in an executable */
    link_names version_scripts;
    link_names dynamic_lists;
    bool dynamic_list_has_data;
    bool dynamic_list_has_new;
    bool dynamic_list_has_typeinfo;
    const char *exports_section_version;
    bool has_default_version;        /* --default-symver */
    bool has_default_import_version; /* --default-imported-symver */
    link_names exported_symbols;
    link_names export_lists; /* files of them, written like dynamic lists */
    bool checks_versioned_names;
    bool has_old_run_path; /* DT_RPATH */
    link_names excluded_libraries;
    link_symbolic_binding symbolic;
    bool has_sysv_hash;
    bool omits_gnu_hash;
    bool binds_now;
    bool is_unique;                      /* DF_GNU_1_UNIQUE */
    uint32_t dynamic_flags_1;            /* DT_FLAGS_1 */
    link_choice allows_text_relocations; /* by default with a warning */
    bool forbids_copy_relocations;       /* of a library's variables */
    bool uses_relr;
    bool separates_relocations;            /* -z nocombreloc */
    link_choice requires_gnu2_tls_version; /* by default if the C library defines it */
    link_choice requires_gnu_tls_version;  /* the same, on i386 */
    bool has_no_interpreter;
    bool exports_all;

    /* Threads, diagnostics and reports */
    size_t thread_count; /* 0 selects it by the size of the inputs */
    bool warnings_are_errors;
    bool continues_after_errors; /* --noinhibit-exec: recoverable errors are warnings */
    const char *error_script;
    bool shows_mangled_names;
    const char *demangling_style; /* NULL for all styles */
    bool skips_cleanup;           /* for a process that ends after the link */
    lode_buffer *timings;         /* receives the duration of each pass, unless it is NULL */
    bool lists_memory_usage;
    bool lists_garbage;
    bool lists_files;
    bool lists_members;
    bool lists_relative_relocations;
    bool map_omits_discarded;
    bool map_has_locals;
    bool lists_cross_references; /* in the map, if there is one */
    link_names traced_symbols;
    link_names explained_symbols; /* --why-live */
    const char *map_path;         /* "-" for the listing */
    const char *dependency_path;
    const char *statistics_path; /* the caller writes it; the link checks that it is no input */
    lode_buffer *listing;        /* receives what a command would print */
};

/* Both return false after adding errors to the report. The file at `path` is replaced only by a
 * complete output. The descriptor is of an empty, seekable file, such as a memfd. */
bool link_to_path(const link_options *options, const char *path, lode_report *report);
bool link_to_descriptor(const link_options *options, int descriptor, lode_report *report);

/* Adds the script by which these options lay out a link that brings none. */
void link_default_script(const link_options *options, lode_buffer *out);

/* The emulation that a cross linker's name, such as "i686-elf-ld", stands for, or NULL. */
const char *link_find_emulation(const char *program_name);
bool link_is_known_format(const char *name);

/* Each name follows a space. */
void link_append_emulations(lode_buffer *out);
void link_append_formats(lode_buffer *out);

/* The name of the output's format, as in a script's OUTPUT_FORMAT. */
const char *link_get_format_name(const link_options *options);

/* Applies the first of the options' remappings that matches the name of a file or library. Returns
 * false if that removes the input. */
bool link_remap_input(const link_options *options, link_input *input);

/* Releases the vectors, but not what their items point to. */
void link_options_free(link_options *options);
