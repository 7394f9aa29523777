/* The passes of a link, in the order in which link.c runs them. Each relies only on those before
 * it, and none runs after one has reported an error. */
#pragma once

#include "link/context.h"

void open_inputs(linker *link);                  /* inputs.c */
void read_names(linker *link);                   /* intern.c */
void resolve_symbols(linker *link);              /* resolve.c */
void run_lto(linker *link);                      /* lto/compile.c */
void build_sections(linker *link);               /* input_sections.c */
void define_symbols(linker *link);               /* define.c */
void declare_script_symbols(linker *link);       /* linker_defined.c */
void load_dependencies(linker *link);            /* dependencies.c */
void choose_exports(linker *link);               /* exports.c */
void gc_sections(linker *link);                  /* gc_sections.c */
void fold_identical_code(linker *link);          /* icf.c */
void merge_ctf_sections(linker *link);           /* ctf.c */
void place_sections(linker *link);               /* output_sections.c */
void export_boundary_symbols(linker *link);      /* exports.c */
void check_library_uses(linker *link);           /* dependencies.c */
void merge_constants(linker *link);              /* merge.c */
void prune_eh_frame(linker *link);               /* eh_frame.c */
void scan_relocations(linker *link);             /* scan.c */
void check_references(linker *link);             /* undefined.c */
void check_header_references(linker *link);      /* undefined.c */
void allocate_got_plt_entries(linker *link);     /* got.c */
void merge_properties(linker *link);             /* gnu_property.c */
void plan_plt(linker *link);                     /* plt.c */
void plan_unwind_tables(linker *link);           /* eh_frame.c */
void separate_dynamic_relocations(linker *link); /* separate_relocations.c */
void plan_dynamic_tables(linker *link);          /* dynamic.c */
void assign_addresses(linker *link);             /* assign_addresses.c */
void check_lost_relocations(linker *link);       /* lost_relocations.c */
void check_permissions(linker *link);            /* permissions.c */
void check_cross_references(linker *link);       /* nocrossrefs.c */
void split_dynamic_relocations(linker *link);    /* nocombreloc.c */
void build_gdb_index(linker *link);              /* gdb_index.c */
void plan_emitted_relocations(linker *link);     /* emit_relocs.c */
void plan_symbol_table(linker *link);            /* symtab.c */
void compress_debug_sections(linker *link);      /* compress.c */
void assign_file_offsets(linker *link);          /* elf_headers.c */
void write_output(linker *link);                 /* write.c */
void write_import_library(linker *link);         /* import_library.c */

/* Each frees what the pass in the same file has allocated, whether or not that has run. */
void release_inputs(linker *link);
void release_resolution(linker *link);
void release_symbol_warnings(linker *link);
void release_boundary_symbols(linker *link);
void release_dependencies(linker *link);
void release_output_sections(linker *link);
void release_scan_results(linker *link);
void release_got_plt_entries(linker *link);
void release_separate_tables(linker *link);
void release_dynamic_tables(linker *link);
void release_layout(linker *link);

/* ---- Running in parallel ---- */

typedef void object_task(linker *link, input_file *object, link_worker *worker);

enum {
    SYMBOLS_PER_TASK = 2048
};

void workers_open(linker *link);

/* From now on, uses the threads that so many bytes of objects are worth. */
void workers_engage(linker *link, uint64_t size);
void workers_close(linker *link);

/* Messages stay in each object's own report. */
void workers_visit(linker *link, const object_vector *objects, object_task *task);

/* Moves the loaded objects' messages to the link's report, in link order. */
void collect_reports(linker *link);

/* Visits the loaded objects, and collects their messages. */
void for_each_object(linker *link, object_task *task);

/* Zeroed, and aligned to a cache line. */
void *allocate_lines(linker *link, size_t count, size_t item_size);
