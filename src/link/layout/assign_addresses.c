/* Evaluates the script, to assign an address to every section and script symbol.
 *
 * A round of the layout has GNU ld's two kinds of pass. A sizing pass assigns section addresses. A
 * symbol pass then repeats the assignments with those addresses fixed; unlike the first, it does
 * not let the address of an unused section move the location counter.
 *
 * A script may use a value before it sets it, and the size of the headers depends on the segments
 * that come out. So rounds repeat until one changes nothing, and one more reports errors. */
#include "link/layout/assign_addresses.h"

#include "format/elf_encode.h"
#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/section/input_sections.h"
#include "link/symbol/linker_defined.h"
#include "link/synthetic/dynamic.h"
#include "link/synthetic/thunks.h"
#include "link/target/target.h"

enum {
    /* A chain of forward references takes a round for each link. */
    MIN_ROUND_LIMIT = 32,
    MAX_STATEMENT_EVALUATIONS = 1 << 25,
    /* Later the headers only grow, since their size may decide the number of segments. */
    HEADER_SHRINK_ROUNDS = 5,
};

/* Any change of a result changes the round's fingerprint. */
static void note_result(layout_pass *pass, uint64_t value)
{
    pass->fingerprint = (pass->fingerprint ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    pass->fingerprint ^= pass->fingerprint >> 32;
}

/* ---- Assignments ---- */

/* A symbol that derives from one Thumb function, and no other symbol, is a Thumb function too. */
static void set_symbol_address(const layout_pass *pass, link_symbol *symbol, uint64_t address)
{
    bool is_thumb = pass->source_count == 1 && address % 2 == 0 &&
                    get_thumb_bit(pass->link, pass->source_symbol);
    symbol->value = address | is_thumb;
    if (is_thumb)
        symbol->type = STT_FUNC;
}

static void run_assignment(layout_pass *pass, script_statement *statement)
{
    if (statement->kind == STATEMENT_ASSIGN && !statement->assignment.symbol)
        return;
    /* Errors in symbol assignments and assertions are reported by the symbol pass only. */
    bool is_final = pass->is_final;
    pass->is_final &= pass->is_sizing == (statement->kind == STATEMENT_SET_DOT);
    pass->is_dot_relative = false;
    pass->source_count = 0;
    script_value value = script_evaluate(pass, statement->value);
    pass->is_final = is_final;
    uint64_t address = script_assigned_address(pass, value);
    note_result(pass, address);
    statement->assignment.result = address;
    if (statement->kind == STATEMENT_ASSIGN) {
        link_symbol *symbol = &pass->link->symbols[statement->assignment.symbol];
        set_symbol_address(pass, symbol, address);
        symbol->index = statement->assignment.output =
            value.is_number ? pass->output : value.output;
        statement->assignment.is_dot_relative = pass->is_dot_relative;
        note_result(pass, symbol->index);
    } else if (statement->kind == STATEMENT_SET_DOT) {
        if (!pass->output || address >= pass->dot)
            pass->dot = address;
        else if (pass->is_final)
            script_error(pass->link, statement->loc,
                         "the location counter cannot move back, from 0x%lx to 0x%lx", pass->dot,
                         address);
    }
}

static bool is_zero_operand(const linker *link, const script_expression *operand)
{
    const link_symbol *symbol = &link->symbols[operand->symbol];
    return operand->is_constant || (operand->kind == EXPRESSION_SYMBOL &&
                                    symbol->precedence == SYMBOL_LINKER_DEFINED && !symbol->index);
}

/* Whether the assignment, if it gives offset 0, is one of the manual's ways not to keep an empty
 * section: ". = 0", ". = . + 0", the same with a symbol, or ". = ALIGN(. != 0 ? N : 1)". */
static bool is_idle_when_empty(const linker *link, const script_expression *value)
{
    script_expression *const *operands = value->operands;
    if (value->kind == EXPRESSION_ALIGN_DOT && operands[0]->kind == EXPRESSION_CHOICE) {
        const script_expression *condition = operands[0]->operands[0];
        return condition->kind == EXPRESSION_UNEQUAL &&
               condition->operands[0]->kind == EXPRESSION_DOT;
    }
    if (value->kind == EXPRESSION_ADD && operands[0]->kind == EXPRESSION_DOT)
        return is_zero_operand(link, operands[1]);
    return is_zero_operand(link, value);
}

/* ---- The contents of an output section ---- */

/* An empty section is aligned too, unless the linker has made or emptied it. GNU ld drops its empty
 * relocation table only after the first pass. */
static bool takes_alignment(const layout_pass *pass, const input_section *section)
{
    if (section->size || section->object)
        return section->size ||
               (section->content != CONTENT_MERGED && !pass->section->skips_padding);
    return pass->is_first && section == get_synthetic_section(pass->link, SYNTHETIC_RELA_DYN) &&
           is_effective_input(pass->link, section);
}

/* A rule that starts where it did in the last pass keeps its members' offsets. Only the packed
 * relocations change their size. */
static void lay_out_input_description(layout_pass *pass, output_section *output,
                                      input_description *rule, uint64_t forced_alignment)
{
    uint64_t start = pass->dot;
    bool may_grow =
        output ==
        &pass->link->outputs.items[get_synthetic_section(pass->link, SYNTHETIC_RELR)->output];
    if (rule->is_laid_out && !may_grow && !forced_alignment &&
        start - output->address == rule->start_offset &&
        (start - rule->start_address) % output->alignment == 0) {
        pass->dot += rule->size;
        return;
    }
    for (uint32_t index = 0; index < rule->member_count; index++) {
        input_section *section = &pass->link->sections[rule->members[index]];
        if (UNLIKELY(pass->is_relaxing))
            relax_before_placing(pass, section);
        if (takes_alignment(pass, section)) {
            pass->dot = align_up(pass->dot, forced_alignment ? forced_alignment
                                                             : UINT64_C(1) << section->alignment);
            output->alignment = forced_alignment ? forced_alignment : output->alignment;
        }
        section->offset = pass->dot - output->address;
        pass->dot += section->size;
    }
    rule->is_laid_out = !pass->is_first || !pass->link->script->has_layout;
    rule->start_address = start;
    rule->start_offset = start - output->address;
    rule->size = pass->dot - start;
}

static void add_fill(layout_pass *pass, output_section *output, script_fill fill)
{
    if (!pass->is_final || !(output->description->traits & TRAIT_CONTENTS))
        return;
    if (fill.value) {
        uint32_t bytes = htobe32((uint32_t)script_evaluate_absolute(pass, fill.value));
        fill.pattern =
            arena_string(&pass->link->arena, (lode_string){(const char *)&bytes, sizeof bytes});
    }
    VECTOR_PUSH(&output->fills, (output_fill){pass->dot - output->address, fill.pattern});
}

/* Each gap starts the current fill pattern anew. */
static void restart_fill(layout_pass *pass, output_section *output)
{
    lode_string pattern = output->fills.count ? VECTOR_LAST(&output->fills)->pattern : STRING("");
    add_fill(pass, output, (script_fill){.pattern = pattern});
}

/* A section in which the location counter is moved takes memory, even without inputs. */
static void move_location_counter(layout_pass *pass, output_section *output,
                                  script_statement *statement)
{
    script_section *section = output->description;
    restart_fill(pass, output);
    run_assignment(pass, statement);
    restart_fill(pass, output);
    if (pass->dot != output->address || !is_idle_when_empty(pass->link, statement->value))
        section->is_kept_when_empty = true;
    if (pass->dot != statement->dot && section->kind != OUTPUT_NO_ALLOC &&
        !(section->traits & (TRAIT_ALLOCATED | TRAIT_DEBUG))) {
        section->traits |= TRAIT_ALLOCATED;
        update_output_header(pass->link, section);
    }
}

static void lay_out_contents(layout_pass *pass, output_section *output, uint64_t member_alignment)
{
    linker *link = pass->link;
    const script_section *section = output->description;
    pass->dot = output->address;
    pass->output = section->output;
    output->fills.count = 0;
    if (section->fill.value || section->fill.pattern.size)
        add_fill(pass, output, section->fill);
    for (script_statement *item = section->statements.first; item; item = item->next) {
        item->dot = pass->dot;
        if (item->kind == STATEMENT_RULE) {
            lay_out_input_description(pass, output, &link->script->rules.items[item->rule],
                                      member_alignment);
        } else if (item->kind == STATEMENT_DATA) {
            link->sections[item->data.section].offset = pass->dot - output->address;
            pass->dot += item->data.size;
        } else if (item->kind == STATEMENT_FILL) {
            add_fill(pass, output, item->fill);
        } else if (item->kind == STATEMENT_SET_DOT) {
            move_location_counter(pass, output, item);
        } else if (item->kind != STATEMENT_CREATE) {
            run_assignment(pass, item);
        }
    }
    output->size = pass->dot - output->address;
    pass->output = 0;
}

/* ---- The sizing pass ---- */

/* Rounded up to a power of two; 0 without an expression. */
static uint64_t evaluate_alignment(layout_pass *pass, const script_expression *expression)
{
    if (!expression)
        return 0;
    uint64_t requested = script_evaluate_absolute(pass, expression);
    return requested > 1 ? UINT64_C(2) << (63 - __builtin_clzll(requested - 1)) % 63 : 1;
}

/* Debug sections hold offsets into each other, so they stay at address 0 unless given another. */
static bool is_outside_layout(const linker *link, const script_section *section)
{
    return ((section->traits & TRAIT_DEBUG) && !section->address) ||
           has_only_identification(link, section);
}

/* Sets the location counter to the end of the section. */
static void leave_section(layout_pass *pass, const script_section *section)
{
    const output_section *output = get_output(pass->link, section);
    pass->dot = output->address +
                (pass->link->options->is_relocatable ? output->size : get_output_footprint(output));
    if (section->overlay_end)
        pass->dot = script_evaluate_absolute(pass, section->overlay_end);
}

static void decide_presence(const layout_pass *pass, script_section *section)
{
    const link_options *options = pass->link->options;
    output_section *output = get_output(pass->link, section);
    section->is_kept_when_empty |= pass->is_first && output->size > 0;
    output->is_present = output->size > 0 || section->is_kept_when_empty || options->is_relocatable;
    bool is_unused = !output->is_present && !section->defines_symbols && !section->overlay_end;
    section->skips_padding |= is_unused && pass->is_first;
    section->is_ignored = is_unused && !pass->is_first;
    if (output->is_present)
        VECTOR_PUSH(&pass->link->output_order, section->output);
}

static void lay_out_section(layout_pass *pass, script_section *section)
{
    output_section *output = get_output(pass->link, section);
    uint64_t outer_dot = pass->dot;
    if (section->address)
        pass->dot = script_evaluate_absolute(pass, section->address);
    script_region *region = get_region(pass, section);
    section->chosen_region = section->is_outside_regions ? nullptr : region;
    if (!section->is_instantiated)
        return;
    bool is_outside = is_outside_layout(pass->link, section);
    uint64_t entry_dot = pass->dot;
    uint64_t start = section->address ? pass->dot : is_outside ? 0 : region->next;
    uint64_t own_alignment = max_u64(evaluate_alignment(pass, section->alignment), 1);
    uint64_t member_alignment = evaluate_alignment(pass, section->member_alignment);
    output->alignment = max_u64(output->alignment, own_alignment);
    output->address = align_up(start, section->address ? own_alignment : output->alignment);

    /* SUBALIGN replaces the alignment. As in GNU ld, that moves the section only from the second
     * pass on, and under -r there is one pass unless the data segment is shifted. */
    lay_out_contents(pass, output, member_alignment);
    output->alignment = max_u64(output->alignment, own_alignment);
    decide_presence(pass, section);
    if (pass->is_final && pass->link->options->warns_of_section_alignment && output->is_present &&
        output->address != start)
        report_warning(pass->link->report, nullptr,
                       "alignment moves the start of section '%.*s' by %lu bytes",
                       STRING_ARGS(output->name), output->address - start);
    pass->dot = section->is_ignored ? entry_dot : output->address;
    choose_load_address(pass, output, region,
                        (get_section_start){own_alignment, output->address - start});
    if (is_outside) {
        pass->dot = outer_dot;
    } else if (!section->is_ignored) {
        leave_section(pass, section);
        occupy_regions(pass, output, region);
    }
    note_result(pass, output->address);
    note_result(pass, output->load_address);
    note_result(pass, output->size);
}

/* Undoes SUBALIGN, so that under -r every round starts like GNU ld's first pass. */
static void restore_alignments(const linker *link)
{
    VECTOR_EACH (section, &link->script->sections)
        get_output(link, *section)->alignment = (*section)->input_alignment;
}

static void size_sections(layout_pass *pass)
{
    linker *link = pass->link;
    pass->is_sizing = true;
    pass->dot = 0;
    pass->section = nullptr;
    link->output_order.count = 0;
    if (!pass->is_first && !link->script->is_default_only)
        sort_link_order_sections(link);
    if (link->options->is_relocatable && pass->data.adjustment == DATA_SEGMENT_UNADJUSTED)
        restore_alignments(link);
    reset_regions(pass);
    for (script_statement *item = link->script->statements.first; item; item = item->next) {
        if (item->kind == STATEMENT_SECTION) {
            pass->section = item->section;
            lay_out_section(pass, item->section);
        } else {
            run_assignment(pass, item);
            pass->default_region.next = pass->dot;
        }
    }
    pass->is_sizing = pass->is_first = pass->is_relaxing = false;
}

/* ---- The symbol pass ---- */

static void store_data(layout_pass *pass, script_statement *statement)
{
    store(statement->data.bytes, script_evaluate_absolute(pass, statement->value), 8);
    if (pass->is_final && !pass->link->report->error_count)
        statement->data.is_address = script_evaluate(pass, statement->value).output != 0;
}

static void assign_section_symbols(layout_pass *pass, const script_section *section)
{
    uint64_t outer_dot = pass->dot;
    pass->output = section->output;
    for (script_statement *item = section->statements.first; item; item = item->next) {
        pass->dot = item->dot;
        if (item->kind == STATEMENT_DATA)
            store_data(pass, item);
        else if (item->kind == STATEMENT_ASSIGN || item->kind == STATEMENT_ASSERT)
            run_assignment(pass, item);
    }
    pass->output = 0;
    pass->dot = outer_dot;
    if (!section->is_ignored && !is_outside_layout(pass->link, section))
        leave_section(pass, section);
}

static void assign_symbols(layout_pass *pass)
{
    pass->dot = 0;
    pass->section = nullptr;
    for (script_statement *item = pass->link->script->statements.first; item; item = item->next) {
        if (item->kind != STATEMENT_SECTION) {
            run_assignment(pass, item);
            continue;
        }
        pass->section = item->section;
        if (item->section->is_instantiated)
            assign_section_symbols(pass, item->section);
    }
}

/* ---- Rounds ---- */

/* Several header sizes may be consistent, so the search starts where that of GNU ld does: with two
 * loadable segments, and none for the properties or the interpreter. */
static size_t estimate_segment_count(const layout_pass *pass)
{
    const linker *link = pass->link;
    if (link->script->segments.count || link->options->is_relocatable || !link->script->has_layout)
        return link->segments.count;
    size_t count = pass->is_relro_enabled && !has_relro_segment(pass) ? 3 : 2;
    VECTOR_EACH (segment, &link->segments) {
        uint32_t type = segment->header.type;
        count += type != PT_LOAD && type != PT_GNU_PROPERTY && type != PT_INTERP && type != PT_PHDR;
    }
    return count;
}

/* Returns whether the sizes that the round started from, of the headers and of the packed
 * relocations, still hold. */
static bool run_round(layout_pass *pass, size_t round)
{
    linker *link = pass->link;
    bool is_first = pass->is_first;
    uint64_t old_header_size = pass->header_size;
    uint64_t old_packed_size = get_synthetic_section(link, SYNTHETIC_RELR)->size;
    pass->fingerprint = 0;
    size_with_data_segment(pass, size_sections);
    build_segments(pass);
    update_boundary_symbols(link);
    assign_symbols(pass);
    note_result(pass, update_relr(link));
    size_t segment_count = is_first ? estimate_segment_count(pass) : link->segments.count;
    uint64_t header_size =
        elf_header_size(link->format) + segment_count * elf_segment_size(link->format);
    if (round < HEADER_SHRINK_ROUNDS || header_size > pass->header_size)
        pass->header_size = header_size;
    note_result(pass, pass->header_size);
    return pass->header_size == old_header_size &&
           get_synthetic_section(link, SYNTHETIC_RELR)->size == old_packed_size;
}

static void align_to_tls_section(output_section **first, output_section *output)
{
    *first = *first ? *first : output;
    (*first)->alignment = max_u64((*first)->alignment, output->alignment);
}

/* The template of thread-local variables must start as aligned as any of its parts. In an object,
 * that applies to the first run of adjacent TLS sections. */
static void prepare_outputs(linker *link)
{
    output_section *first_tls = nullptr;
    for (script_statement *item = link->script->statements.first; item; item = item->next) {
        if (item->kind != STATEMENT_SECTION || !item->section->is_instantiated)
            continue;
        update_output_header(link, item->section);
        if ((item->section->traits & TRAIT_TLS) && !link->options->is_relocatable)
            align_to_tls_section(&first_tls, get_output(link, item->section));
    }
    for (output_id id = 1; link->options->is_relocatable && id < link->outputs.count; id++) {
        output_section *output = &link->outputs.items[id];
        if (output->flags & SHF_TLS)
            align_to_tls_section(&first_tls, output);
        else if (first_tls && output->description->is_instantiated &&
                 !has_only_identification(link, output->description))
            break;
    }
    VECTOR_EACH (section, &link->script->sections)
        (*section)->input_alignment =
            max_u64(get_output(link, *section)->alignment, get_literal_alignment(*section));
}

static void count_statement(void *count, script_statement *, script_section *)
{
    ++*(size_t *)count;
}

static size_t get_round_limit(const linker *link)
{
    size_t statement_count = 1;
    script_visit(link->script, count_statement, &statement_count);
    return MIN_ROUND_LIMIT + min_u64(statement_count, MAX_STATEMENT_EVALUATIONS / statement_count);
}

/* The default script needs no round to confirm its results, and none to report errors. */
static bool converge_layout(layout_pass *pass)
{
    linker *link = pass->link;
    bool is_forward_only = link->script->is_default_only;
    if (!is_forward_only && pass->is_first)
        assign_symbols(pass);
    size_t round_limit = is_forward_only ? MIN_ROUND_LIMIT : get_round_limit(link);
    for (size_t round = 0; round <= round_limit; round++) {
        uint64_t previous = pass->fingerprint;
        if (run_round(pass, round) && is_forward_only)
            return true;
        if (round == 0 || pass->fingerprint != previous)
            continue;
        if (!spill_sections(link))
            return true;
        pass->fingerprint = ~previous;
        round_limit += 2;
    }
    report_error(
        link->report, nullptr,
        "the script's addresses depend on each other and do not converge in %zu iterations",
        round_limit + 1);
    return false;
}

void forget_code_offsets(const linker *link)
{
    VECTOR_EACH (rule, &link->script->rules) {
        if (rule->section && (get_output(link, rule->section)->flags & SHF_EXECINSTR))
            rule->is_laid_out = false;
    }
}

bool repeat_layout(layout_pass *pass)
{
    return !pass->link->report->error_count && converge_layout(pass);
}

void run_relaxing_round(layout_pass *pass)
{
    forget_code_offsets(pass->link);
    pass->is_relaxing = true;
    run_round(pass, 0);
}

static bool resize_code(layout_pass *pass)
{
    linker *link = pass->link;
    const link_target *target = link->target;
    if (target->relax_section && !shrink_sections(pass))
        return false;
    /* The default script's order of sections does not depend on their addresses. */
    bool has_changed = link->script->is_default_only && sort_link_order_sections(link);
    has_changed |= target->has_exidx && merge_exidx_sections(link);
    VECTOR_EACH (index, &link->link_order_rules)
        link->script->rules.items[*index].is_laid_out &= !has_changed;
    if (has_changed && !repeat_layout(pass))
        return false;
    while (target->thunks && create_thunks(link)) {
        forget_code_offsets(link);
        if (!repeat_layout(pass))
            return false;
    }
    add_thunk_symbols(link);
    return !link->report->error_count;
}

static void run_final_round(layout_pass *pass)
{
    pass->is_final = true;
    size_sections(pass);
    build_segments(pass);
    assign_symbols(pass);
}

/* In an object, orphans keep the order of the inputs, where a group precedes its members. */
void order_object_sections(linker *link)
{
    id_vector *order = &link->output_order;
    if (link->options->is_relocatable && order->count)
        qsort(order->items, order->count, sizeof *order->items, compare_ids);
}

/* The symbols of an absent section are listed with the one before it, or else with the first. */
static void finish_output_order(linker *link)
{
    order_object_sections(link);
    const id_vector *order = &link->output_order;
    output_id substitute = order->count ? order->items[0] : 0;
    VECTOR_EACH (output, &link->outputs)
        output->substitute = substitute;
    for (script_statement *item = link->script->statements.first; item; item = item->next) {
        if (item->kind != STATEMENT_SECTION || !item->section->output)
            continue;
        output_section *output = get_output(link, item->section);
        if (output->is_present && (output->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
            substitute = item->section->output;
        output->substitute = substitute;
    }
}

void assign_addresses(linker *link)
{
    finish_output_attributes(link);
    script_repeat_insertions(link);
    position_orphans(link);
    prepare_outputs(link);
    inherit_load_regions(link);
    layout_pass pass = {.link = link, .is_first = true, .is_relro_enabled = is_relro_enabled(link)};
    if (!converge_layout(&pass) || (!link->options->is_relocatable && !resize_code(&pass)))
        return;
    if (!link->script->is_default_only)
        run_final_round(&pass);
    if (!link->options->is_relocatable)
        separate_tbss_sections(link);
    if (link->segments.count >= PN_XNUM)
        report_error(link->report, nullptr, "the output has more than %d segments", PN_XNUM - 1);
    if (pass.is_relro_enabled && pass.data.relro_end && !pass.data.has_end &&
        !link->options->is_relocatable)
        report_warning(
            link->report, nullptr,
            "the output has no PT_GNU_RELRO segment, since the script's "
            "DATA_SEGMENT_RELRO_END is not between DATA_SEGMENT_ALIGN and DATA_SEGMENT_END");
    finish_output_order(link);
    attach_top_level_symbols(link);
}

void release_layout(linker *link)
{
    VECTOR_FREE(&link->output_order);
    VECTOR_FREE(&link->segments);
    VECTOR_FREE(&link->synthetic_symbols);
    release_thunks(link);
}
