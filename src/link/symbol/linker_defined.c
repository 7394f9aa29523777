#include "link/symbol/linker_defined.h"

#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/relocation/emit_relocs.h"
#include "link/script/script.h"
#include "link/symbol/symbol_table.h"

symbol_id add_root(linker *link, lode_string name)
{
    symbol_id id = symbols_mention(link, name);
    link->symbols[id].is_referenced = true;
    VECTOR_PUSH(&link->roots, id);
    return id;
}

static bool is_provision(const script_statement *statement)
{
    return statement->kind == STATEMENT_ASSIGN && statement->assignment.is_provided;
}

static void visit_regions_and_segments(linker *link, expression_visitor *visit)
{
    VECTOR_EACH (region, &link->script->regions) {
        script_visit_expression(link, region->origin, visit);
        script_visit_expression(link, region->length, visit);
    }
    VECTOR_EACH (segment, &link->script->segments) {
        script_visit_expression(link, segment->load_address, visit);
        script_visit_expression(link, segment->flags, visit);
    }
}

static void register_use(linker *link, script_expression *expression)
{
    if (expression->kind == EXPRESSION_SYMBOL)
        expression->symbol = add_root(link, expression->name);
}

/* So that the libraries are asked about it. */
static void intern_name(linker *link, script_expression *expression)
{
    if (expression->kind == EXPRESSION_SYMBOL || expression->kind == EXPRESSION_DEFINED)
        symbols_add(link, expression->name);
}

static void register_statement(void *context, script_statement *statement, script_section *within)
{
    (void)within;
    linker *link = context;
    script_visit_expressions(link, statement, intern_name);
    if (is_provision(statement))
        return;
    script_visit_expressions(link, statement, register_use);
    if (statement->kind == STATEMENT_ASSIGN) {
        symbol_id id = symbols_mention(link, statement->assignment.name);
        link->symbols[id].is_assigned = true;
        statement->assignment.symbol = id;
    }
}

void announce_script_symbols(linker *link)
{
    visit_regions_and_segments(link, register_use);
    script_visit(link->script, register_statement, link);
}

static bool is_referenced_and_undefined(const link_symbol *symbol)
{
    bool is_referenced_by_library =
        symbol->is_known_to_library && symbol->precedence == SYMBOL_UNDEFINED;
    return (symbol->is_listed || is_referenced_by_library) && !symbol_is_defined_here(symbol) &&
           !symbol->is_assigned;
}

static void activate_provision(void *context, script_statement *statement, script_section *within)
{
    (void)within;
    linker *link = context;
    if (!is_provision(statement) || statement->assignment.symbol)
        return;
    symbol_id id = symbols_find(link, statement->assignment.name);
    if (!is_referenced_and_undefined(&link->symbols[id]))
        return;
    symbols_list(link, id);
    link->symbols[id].is_assigned = true;
    statement->assignment.symbol = id;
    script_visit_expressions(link, statement, register_use);
}

/* Until the script assigns a symbol, its name means the object's definition, so expressions that
 * come before the assignment get a copy of that. */
static void resolve_use(linker *link, script_expression *expression)
{
    if (expression->kind == EXPRESSION_DEFINED) {
        expression->number =
            link->symbols[symbols_find(link, expression->name)].precedence != SYMBOL_UNDEFINED;
    } else if (expression->kind == EXPRESSION_SYMBOL) {
        link_symbol symbol = link->symbols[expression->symbol];
        if (symbol.is_assigned && symbol_is_defined_here(&symbol) &&
            symbol.precedence != SYMBOL_LINKER_DEFINED) {
            expression->symbol = symbols_add_unnamed(link, symbol);
            VECTOR_PUSH(&link->roots, expression->symbol);
        }
    }
}

/* DEFINED() is evaluated early, and the branch that it rules out may name an undefined symbol. */
static bool may_be(const script_expression *condition, bool truth)
{
    script_expression *const *operands = condition->operands;
    switch (condition->kind) {
    case EXPRESSION_DEFINED:
    case EXPRESSION_NUMBER:
        return (condition->number != 0) == truth;
    case EXPRESSION_NOT:
        return may_be(operands[0], !truth);
    case EXPRESSION_BOTH:
    case EXPRESSION_EITHER:
        if (truth == (condition->kind == EXPRESSION_BOTH))
            return may_be(operands[0], truth) && may_be(operands[1], truth);
        return may_be(operands[0], truth) || may_be(operands[1], truth);
    default:
        return true;
    }
}

/* Whether the value moves with the image when that is loaded elsewhere. Relocations depend on this,
 * so it must be known before any value is. */
static bool is_address(const linker *link, const script_expression *expression)
{
    script_expression *const *operands = expression->operands;
    switch (expression->kind) {
    case EXPRESSION_DOT:
    case EXPRESSION_ADDRESS:
    case EXPRESSION_ALIGN_DOT:
    case EXPRESSION_NEXT:
    case EXPRESSION_SEGMENT_START:
        return true;
    case EXPRESSION_SYMBOL:
        return !link->symbols[expression->symbol].is_absolute;
    case EXPRESSION_CHOICE:
        return (may_be(operands[0], true) && is_address(link, operands[1])) ||
               (may_be(operands[0], false) && is_address(link, operands[2]));
    case EXPRESSION_SUBTRACT:
        return is_address(link, operands[0]) && !is_address(link, operands[1]);
    case EXPRESSION_ADD:
    case EXPRESSION_AND:
    case EXPRESSION_OR:
    case EXPRESSION_MAX:
    case EXPRESSION_MIN:
    case EXPRESSION_ALIGN:
        return is_address(link, operands[0]) || is_address(link, operands[1]);
    default:
        return false;
    }
}

static bool is_forced_absolute(const script_expression *expression)
{
    if (expression->kind != EXPRESSION_ADD && expression->kind != EXPRESSION_AND &&
        expression->kind != EXPRESSION_ALIGN)
        return expression->kind == EXPRESSION_ABSOLUTE ||
               expression->kind == EXPRESSION_LOAD_ADDRESS;
    return is_forced_absolute(expression->operands[0]);
}

static void make_linker_defined(link_symbol *symbol, bool is_hidden)
{
    symbol->precedence = SYMBOL_LINKER_DEFINED;
    symbol->section = SECTION_NONE;
    symbol->object = symbol->index = 0;
    symbol->value = 0;
    if (is_hidden)
        symbol->visibility = STV_HIDDEN;
}

static void declare_statement(void *context, script_statement *statement, script_section *within)
{
    linker *link = context;
    if (is_provision(statement) && !statement->assignment.symbol)
        return;
    script_visit_expressions(link, statement, resolve_use);
    if (statement->kind != STATEMENT_ASSIGN)
        return;
    link_symbol *symbol = &link->symbols[statement->assignment.symbol];
    make_linker_defined(symbol, statement->assignment.is_hidden);
    if (within)
        within->defines_symbols = true;
    if (statement->value->kind == EXPRESSION_SYMBOL)
        symbol->type = link->symbols[statement->value->symbol].type;
}

typedef struct {
    linker *link;
    size_t count;
} absolute_search;

static void mark_if_absolute(void *context, script_statement *statement, script_section *within)
{
    absolute_search *search = context;
    if (statement->kind != STATEMENT_ASSIGN || !statement->assignment.symbol)
        return;
    const script_expression *value = statement->value;
    bool is_absolute = is_forced_absolute(value) || (!within && !is_address(search->link, value));
    search->link->symbols[statement->assignment.symbol].is_absolute = is_absolute;
    search->count += is_absolute;
}

/* A symbol may be used before its assignment, so each round can find more. */
static void mark_absolute_symbols(linker *link)
{
    absolute_search search = {link, 0};
    size_t known;
    do {
        known = search.count;
        search.count = 0;
        script_visit(link->script, mark_if_absolute, &search);
    } while (search.count > known);
}

static void add_boundary_symbol(linker *link, symbol_id id, boundary_kind kind, uint32_t target)
{
    if (!is_referenced_and_undefined(&link->symbols[id]) || link->options->is_relocatable)
        return;
    link_symbol *symbol = &link->symbols[id];
    bool is_bound = kind == MARK_OUTPUT_START || kind == MARK_OUTPUT_END;
    link_visibility visibility = link->options->start_stop_visibility;
    bool is_visible = is_bound && link->is_dynamic && !has_hidden_visibility(symbol) &&
                      visibility < LINK_VISIBILITY_HIDDEN;
    if (is_visible && visibility == LINK_VISIBILITY_PROTECTED) /* see export_boundary_symbols() */
        symbol->visibility = STV_PROTECTED;
    symbol->is_preemptible = false;
    symbols_list(link, id);
    make_linker_defined(symbol, !is_visible);
    if (is_bound && visibility == LINK_VISIBILITY_INTERNAL)
        symbol->visibility = STV_INTERNAL;
    VECTOR_PUSH(&link->boundary_symbols, (boundary_symbol){id, kind, target});
}

void declare_script_symbols(linker *link)
{
    size_t root_count;
    do {
        root_count = link->roots.count;
        script_visit(link->script, activate_provision, link);
    } while (link->roots.count != root_count);
    script_visit(link->script, declare_statement, link);
    mark_absolute_symbols(link);
    visit_regions_and_segments(link, resolve_use);
    add_boundary_symbol(link, symbols_find(link, STRING("_GLOBAL_OFFSET_TABLE_")),
                        MARK_SYNTHETIC_SECTION, link->target->got.base);
    if (link->is_dynamic)
        add_boundary_symbol(link, symbols_find(link, STRING("_DYNAMIC")), MARK_SYNTHETIC_SECTION,
                            SYNTHETIC_DYNAMIC);
    add_boundary_symbol(link, symbols_find(link, STRING("__ehdr_start")), MARK_FILE_HEADER, 0);
    add_boundary_symbol(link, symbols_find(link, STRING("_TLS_MODULE_BASE_")), MARK_TLS_BASE, 0);
}

symbol_id find_section_bound(const linker *link, lode_string name, boundary_kind kind)
{
    if (string_starts_with(name, STRING(".")))
        return 0;
    lode_buffer bound = {0};
    buffer_append_string(&bound,
                         kind == MARK_OUTPUT_START ? STRING("__start_") : STRING("__stop_"));
    buffer_append_string(&bound, name);
    symbol_id id = symbols_find(link, buffer_string(&bound));
    VECTOR_FREE(&bound);
    return is_referenced_and_undefined(&link->symbols[id]) ? id : 0;
}

void declare_section_bounds(linker *link)
{
    for (output_id id = 1; id < link->outputs.count; id++) {
        const output_section *output = &link->outputs.items[id];
        for (boundary_kind kind = MARK_OUTPUT_START; kind <= MARK_OUTPUT_END; kind++) {
            symbol_id bound = find_section_bound(link, output->name, kind);
            if (output->has_inputs || link->symbols[bound].is_required)
                add_boundary_symbol(link, bound, kind, id);
        }
    }
}

/* The statement's output section, if it is one that can be the section of an address. */
static output_id get_addressable_output(const linker *link, const script_statement *statement)
{
    output_id id = statement->kind == STATEMENT_SECTION ? statement->section->output : 0;
    const output_section *output = &link->outputs.items[id];
    return output->is_present && (output->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC ? id : 0;
}

typedef struct {
    linker *link;
    output_id home;
    bool has_looked_ahead; /* `home` is a section that the script has not reached yet */
} symbol_attacher;

static void find_next_output(symbol_attacher *attacher, const script_statement *statement)
{
    while (statement && !get_addressable_output(attacher->link, statement))
        statement = statement->next;
    if (statement)
        attacher->home = statement->section->output;
    attacher->has_looked_ahead = true;
}

/* An address that is assigned between sections is listed with the one before it, or with the one
 * after it if the location counter has moved on. In a position-independent output, the symbol must
 * be absolute exactly if the relocations have treated it so. */
static void attach_symbol(void *context, script_statement *statement, script_section *within)
{
    symbol_attacher *attacher = context;
    linker *link = attacher->link;
    if (get_addressable_output(link, statement))
        *attacher = (symbol_attacher){link, .home = statement->section->output};
    else if (statement->kind == STATEMENT_SET_DOT && !within && !attacher->has_looked_ahead)
        find_next_output(attacher, statement);
    if (statement->kind != STATEMENT_ASSIGN || !statement->assignment.symbol)
        return;
    link_symbol *symbol = &link->symbols[statement->assignment.symbol];
    output_id output = statement->assignment.output;
    bool is_relative = link->is_position_independent
                           ? !symbol->is_absolute
                           : output || statement->assignment.is_dot_relative;
    symbol->index = !is_relative                             ? 0
                    : link->outputs.items[output].is_present ? output
                                                             : attacher->home;
}

void attach_top_level_symbols(linker *link)
{
    symbol_attacher attacher = {.link = link, .home = find_nearest_present(link, 0)};
    find_next_output(&attacher, link->script->statements.first);
    script_visit(link->script, attach_symbol, &attacher);
}

void update_boundary_symbols(linker *link)
{
    VECTOR_EACH (marker, &link->boundary_symbols) {
        link_symbol *symbol = &link->symbols[marker->symbol];
        symbol->index = link->output_order.count ? link->output_order.items[0] : 0;
        if (marker->kind == MARK_SYNTHETIC_SECTION) {
            symbol->index = get_synthetic_section(link, marker->target)->output;
            symbol->value = get_synthetic_address(link, marker->target);
        } else if (marker->kind == MARK_FILE_HEADER) {
            symbol->value = link->header_address;
        } else if (marker->kind == MARK_TLS_BASE) {
            symbol->value = get_tls_base(link);
        } else {
            const output_section *output = &link->outputs.items[marker->target];
            symbol->index = marker->target;
            symbol->value = output->address + (marker->kind == MARK_OUTPUT_END ? output->size : 0);
        }
    }
}

void release_boundary_symbols(linker *link)
{
    VECTOR_FREE(&link->boundary_symbols);
}
