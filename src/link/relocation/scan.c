/* Scans the relocations of all allocated sections, to find which symbols need a GOT entry, a PLT
 * entry or a copy relocation, and which dynamic relocations the output needs.
 *
 * A large object, such as link-time optimisation makes, is scanned in parts. What they find is then
 * joined in their order, and so does not depend on the threads. */
#include "link/passes.h"
#include "link/relocation/iterator.h"

enum {
    MAX_UNSPLIT_OBJECT_SIZE = 8 << 20,
    RELOCATIONS_PER_PART = 16 << 10,
};

typedef struct {
    uint32_t index;
    uint8_t needs;
} local_need;

/* Its message takes a pass over the line table, and so is made only if it will be shown. */
typedef struct {
    const input_section *section;
    size_t position;
    const char *cause;
} scan_error;

typedef struct {
    linker *link;
    const input_section *first_section;
    const input_section *section_end;
    relocation_span reloc_span; /* all, unless the part is within one section */

    dynamic_relocation_vector relative_relocations;
    dynamic_relocation_vector symbolic_relocations;
    symbol_uses reported_uses;
    VECTOR(local_need) local_needs;
    VECTOR(scan_error) error_records;
    scan_error text_relocation; /* the first */
    lode_report report;
} scan_part;

typedef struct {
    linker *link;
    VECTOR(scan_part) parts;
    size_t *first_parts; /* by object, and one more */
} relocation_scan;

static const char changes_text[] = "changes a read-only section at run time; compile with -fPIC";

/* ---- Scanning a part ---- */

static void record_error(scan_part *part, const relocation_context *reloc, const char *cause)
{
    if (part->error_records.count < MAX_ERRORS_PER_REPORT)
        VECTOR_PUSH(&part->error_records, (scan_error){reloc->section, reloc->position, cause});
}

ALWAYS_INLINE void add_needs(scan_part *part, const relocation_context *reloc, uint8_t needs)
{
    uint32_t index = reloc->entry.symbol;
    if (index < reloc->object->symbols.first_global) {
        VECTOR_PUSH(&part->local_needs, (local_need){index, needs});
        return;
    }
    _Atomic uint8_t *known = &part->link->symbols[get_object_global(reloc->object, index)].needs;
    if (needs & ~*known)
        *known |= needs;
}

static section_id get_section_id(const relocation_context *reloc)
{
    return (section_id)(reloc->section - reloc->link->sections);
}

/* The loader must make the pages writable for a while, and processes can no longer share them. */
static void note_text_relocation(scan_part *part, const relocation_context *reloc)
{
    if (reloc->link->options->allows_text_relocations == LINK_NO)
        record_error(part, reloc, changes_text);
    if (!part->text_relocation.section)
        part->text_relocation = (scan_error){reloc->section, reloc->position, changes_text};
}

static void record_dynamic_relocation(scan_part *part, const relocation_context *reloc,
                                      dynamic_relocation_vector *list)
{
    if (!(reloc->link->outputs.items[reloc->section->output].flags & SHF_WRITE))
        note_text_relocation(part, reloc);
    VECTOR_PUSH(list, (dynamic_relocation){reloc->output_offset & (UINT64_MAX >> 16),
                                           (uint16_t)reloc->entry.type, reloc->entry.addend,
                                           get_section_id(reloc), reloc->entry.symbol});
}

ALWAYS_INLINE uint8_t get_plain_needs(scan_part *part, const relocation_context *reloc)
{
    switch (reloc->type->value_kind) {
    case VALUE_LABEL:
        if (reloc->symbol->precedence == SYMBOL_SHARED)
            record_error(part, reloc,
                         "needs an address at link time, but the symbol is in a shared library");
        return 0;
    case VALUE_PLT:
        if (UNLIKELY(!(reloc->link->sections[reloc->symbol->section].flags & SHF_EXECINSTR)) &&
            symbol_is_defined_here(reloc->symbol))
            part->link->has_branch_to_data = true;
        if (UNLIKELY(reloc->symbol->is_absolute) && !reloc->symbol->is_preemptible &&
            reloc->link->is_position_independent)
            record_error(part, reloc,
                         "branches to an absolute address from position-independent output; call "
                         "through the GOT or a register");
        return reloc->symbol->is_preemptible ? NEEDS_PLT : 0;
    case VALUE_GOT_ENTRY:
        return NEEDS_GOT;
    case VALUE_TLSGD:
        return NEEDS_TLSGD;
    case VALUE_TLSDESC:
        return NEEDS_TLSDESC;
    case VALUE_GOTTP:
        return NEEDS_GOTTP;
    case VALUE_NEGATED_GOTTP:
        return NEEDS_NEGATED_GOTTP;
    case VALUE_TLSLD:
        part->link->needs_tlsld = true;
        return 0;
    default:
        return 0;
    }
}

/* Returns what the symbol needs as a result. */
ALWAYS_INLINE uint8_t add_dynamic_relocation(scan_part *part, const relocation_context *reloc,
                                             relocation_action action)
{
    record_dynamic_relocation(part, reloc,
                              action == ACTION_DYNAMIC_RELATIVE ? &part->relative_relocations
                                                                : &part->symbolic_relocations);
    if (LIKELY(reloc->type->value_kind < VALUE_GOTTP))
        return 0;
    part->link->has_static_tls = true;
    return reloc->type->value_kind == VALUE_GOTTP ? NEEDS_GOTTP : 0;
}

/* An undefined weak symbol is 0, which no offset from a movable address gives. A branch to it is
 * accepted, since the code tests the address first. */
static bool is_relative_to_null(const relocation_context *reloc)
{
    return reloc->link->is_position_independent && reloc->symbol->precedence == SYMBOL_UNDEFINED &&
           !reloc->symbol->is_required && reloc->type->value_kind == VALUE_SYMBOL &&
           reloc->type->base >= BASE_PC && reloc->section->content != CONTENT_EH_FRAME &&
           !is_untyped_branch(reloc);
}

/* False if the symbol cannot be used here. */
ALWAYS_INLINE bool check_symbol(scan_part *part, const relocation_context *reloc,
                                relocation_action action)
{
    const link_symbol *symbol = reloc->symbol;
    const input_section *home = &reloc->link->sections[symbol->section];
    if (UNLIKELY(symbol->precedence == SYMBOL_UNDEFINED || symbol->has_warning)) {
        symbol_use use = {get_object_global(reloc->object, reloc->entry.symbol),
                          get_section_id(reloc), reloc->entry.offset};
        VECTOR_PUSH(&part->reported_uses, use);
        if (action == ACTION_PLAIN && is_relative_to_null(reloc))
            record_error(
                part, reloc,
                "cannot give an undefined weak symbol the address 0 in position-independent "
                "output; load the address from the GOT");
    }
    if (UNLIKELY(home->is_discarded)) {
        if (!may_refer_to_discarded(reloc->section))
            record_error(part, reloc, CAUSE_DISCARDED);
        return false;
    }
    bool is_tls = symbol->type == STT_TLS || (home->flags & SHF_TLS);
    if (UNLIKELY(is_tls != (reloc->type->value_kind >= VALUE_TLSGD)) &&
        symbol->precedence != SYMBOL_UNDEFINED && symbol->precedence != SYMBOL_LINKER_DEFINED &&
        reloc->type->value_kind != VALUE_SIZE) {
        record_error(part, reloc, "disagrees with the definition on whether it is thread-local");
        return false;
    }
    return true;
}

ALWAYS_INLINE void scan_relocation(void *context, const relocation_context *reloc,
                                   relocation_action action)
{
    scan_part *part = context;
    if (reloc->type->value_kind == VALUE_NONE || !check_symbol(part, reloc, action))
        return;
    if (reloc->type->base >= BASE_GOT || reloc->type->value_kind == VALUE_GOT_BASE)
        part->link->needs_got_base = true;
    uint8_t needs = reloc->symbol->is_preemptible ? NEEDS_DYNSYM : 0;
    if (UNLIKELY(reloc->symbol->type == STT_GNU_IFUNC) && !needs)
        needs = reloc->type->value_kind == VALUE_PLT ? NEEDS_PLT
                                                     : NEEDS_PLT | NEEDS_COPY_OR_CANONICAL_PLT;
    if (action == ACTION_PLAIN)
        needs |= get_plain_needs(part, reloc);
    else if (action == ACTION_COPY_OR_CANONICAL_PLT)
        needs |= NEEDS_COPY_OR_CANONICAL_PLT;
    else if (action == ACTION_TO_INITIAL_EXEC)
        needs |= NEEDS_GOTTP;
    else if (action <= ACTION_DYNAMIC_OWN_TLS)
        needs |= add_dynamic_relocation(part, reloc, action);
    else if (action == ACTION_CALL_PLT)
        needs |= NEEDS_PLT;
    else if (action == ACTION_NOT_PIC)
        record_error(part, reloc,
                     reloc->link->target->not_pic_cause
                         ? reloc->link->target->not_pic_cause
                         : "is not position-independent; compile with -fPIC");
    else if (action == ACTION_UNKNOWN_CODE)
        record_error(part, reloc, "is not in the code sequence that the ABI defines");
    if (needs)
        add_needs(part, reloc, needs);
}

static bool is_scanned(const input_section *section)
{
    return section->relocations && (section->flags & SHF_ALLOC) && section_is_live(section);
}

/* Works on a copy, since neighbouring parts share cache lines. */
static void scan_one_part(void *context, size_t position, size_t worker)
{
    (void)worker;
    scan_part *stored = &((relocation_scan *)context)->parts.items[position];
    scan_part part = *stored;
    for (const input_section *section = part.first_section; section < part.section_end; section++) {
        if (is_scanned(section))
            visit_relocations(true, part.link, section, part.reloc_span, choose_action,
                              scan_relocation, &part, &part.report);
    }
    *stored = part;
}

/* ---- Cutting objects into parts ---- */

static void add_part(relocation_scan *scan, const input_section *first, const input_section *end,
                     relocation_span reloc_span)
{
    VECTOR_PUSH(&scan->parts, (scan_part){scan->link, first, end, .reloc_span = reloc_span});
}

static void split_section(relocation_scan *scan, const input_section *section,
                          const elf_relocations *table)
{
    for (uint32_t first = 0, end; first < table->count; first = end) {
        end = (uint32_t)min_u64((uint64_t)first + RELOCATIONS_PER_PART, table->count);
        while (end < table->count && !relocation_is_independent(scan->link, table, end))
            end++;
        add_part(scan, section, section + 1, (relocation_span){first, end});
    }
}

static void split_object(relocation_scan *scan, const input_file *object)
{
    const input_section *first = &scan->link->sections[object->first_section];
    const input_section *end = first + object->section_count;
    size_t count = 0;
    for (const input_section *section = first;
         object->contents.size > MAX_UNSPLIT_OBJECT_SIZE && section < end; section++) {
        if (!is_scanned(section))
            continue;
        elf_relocations table = section_relocations(object, section);
        count += table.count;
        if (count <= RELOCATIONS_PER_PART)
            continue;
        add_part(scan, first, section, ALL_RELOCATIONS);
        first = section;
        count = table.count;
        if (count > RELOCATIONS_PER_PART && section->content != CONTENT_EH_FRAME) {
            split_section(scan, section, &table);
            first++;
            count = 0;
        }
    }
    add_part(scan, first, end, ALL_RELOCATIONS);
}

/* ---- Joining the parts ---- */

static void report_scan_error(const linker *link, input_file *object, lode_severity severity,
                              const scan_error *error_record)
{
    relocation_context reloc;
    relocation_open(&reloc, link, error_record->section);
    relocation_load(&reloc, error_record->position);
    (severity == SEVERITY_ERROR ? report_relocation : warn_about_relocation)(
        &object->report, &reloc, error_record->cause);
}

static void report_scan_errors(input_file *object, scan_part *part)
{
    const linker *link = part->link;
    if (part->text_relocation.section && !object->has_text_relocations) {
        object->has_text_relocations = true;
        if (link->options->allows_text_relocations == LINK_DEFAULT)
            report_scan_error(link, object, SEVERITY_WARNING, &part->text_relocation);
    }
    VECTOR_EACH (error_record, &part->error_records)
        report_scan_error(link, object, SEVERITY_ERROR, error_record);
    VECTOR_FREE(&part->error_records);
    report_merge(&object->report, &part->report);
}

static void join_parts(void *context, size_t position, size_t worker)
{
    const relocation_scan *scan = context;
    input_file *object = scan->link->objects.items[position];
    for (size_t index = scan->first_parts[position]; index < scan->first_parts[position + 1];
         index++) {
        scan_part *part = &scan->parts.items[index];
        VECTOR_MOVE(&object->relative_relocations, &part->relative_relocations);
        VECTOR_MOVE(&object->symbolic_relocations, &part->symbolic_relocations);
        VECTOR_MOVE(&object->reported_uses, &part->reported_uses);
        if (part->local_needs.count && !object->local_needs)
            object->local_needs =
                arena_allocate(&scan->link->workers[worker].arena, object->symbols.first_global);
        VECTOR_EACH (local, &part->local_needs)
            object->local_needs[local->index] |= local->needs;
        VECTOR_FREE(&part->local_needs);
        report_scan_errors(object, part);
    }
}

void scan_relocations(linker *link)
{
    size_t count = link->objects.count;
    relocation_scan scan = {link, .first_parts = ARENA_ARRAY(&link->arena, size_t, count + 1)};
    for (size_t position = 0; position < count; position++) {
        split_object(&scan, link->objects.items[position]);
        scan.first_parts[position + 1] = scan.parts.count;
    }
    parallel_for(link->pool, scan.parts.count, scan_one_part, &scan);
    parallel_for(link->pool, count, join_parts, &scan);
    collect_reports(link);
    VECTOR_FREE(&scan.parts);
}

void release_scan_results(linker *link)
{
    VECTOR_EACH (object, &link->objects) {
        VECTOR_FREE(&(*object)->relative_relocations);
        VECTOR_FREE(&(*object)->symbolic_relocations);
        VECTOR_FREE(&(*object)->reported_uses);
    }
}
