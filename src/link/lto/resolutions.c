/* Converts the plug-in's symbols to ELF symbols, and reports their resolutions to it. */
#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/lto/lto.h"
#include "link/script/script.h"
#include "link/symbol/symbol_table.h"

static elf_symbol make_symbol_record(const struct ld_plugin_symbol *listed)
{
    static const uint8_t visibilities[] = {[LDPV_DEFAULT] = STV_DEFAULT,
                                           [LDPV_PROTECTED] = STV_PROTECTED,
                                           [LDPV_INTERNAL] = STV_INTERNAL,
                                           [LDPV_HIDDEN] = STV_HIDDEN};
    bool is_weak = listed->def == LDPK_WEAKDEF || listed->def == LDPK_WEAKUNDEF;
    bool is_defined = listed->def == LDPK_DEF || listed->def == LDPK_WEAKDEF;
    return (elf_symbol){
        .size = listed->size,
        .section = listed->def == LDPK_COMMON ? SHN_COMMON
                   : is_defined               ? SHN_ABS
                                              : SHN_UNDEF,
        .info = (uint8_t)ELF64_ST_INFO(is_weak ? STB_WEAK : STB_GLOBAL, STT_NOTYPE),
        .other = visibilities[(size_t)listed->visibility % COUNT_OF(visibilities)],
    };
}

static bool is_in_group(const struct ld_plugin_symbol *listed)
{
    return listed->comdat_key && *listed->comdat_key;
}

void lto_make_symbols(linker *link, input_file *object, const struct ld_plugin_symbol *symbols,
                      uint32_t count)
{
    uint8_t *records = arena_allocate_array(&link->arena, count, elf_symbol_size(link->format));
    uint8_t *next = records;
    lode_buffer names = {0};
    buffer_fill(&names, 0, 1);
    object->groups = ARENA_ARRAY(&link->arena, section_group, count);
    object->group_count = 0;
    for (uint32_t position = 0; position < count; position++) {
        const struct ld_plugin_symbol *listed = &symbols[position];
        elf_symbol record = make_symbol_record(listed);
        record.name = (uint32_t)names.count;
        buffer_append(&names, listed->name, strlen(listed->name) + 1);
        next = store_symbol(next, link->format, &record);
        if (is_in_group(listed) && record.section != SHN_UNDEF)
            object->groups[object->group_count++].signature =
                symbols_add(link, arena_string(&link->arena, string_from(listed->comdat_key)));
    }
    elf_bytes kept_names = {arena_copy(&link->arena, names.items, names.count), names.count};
    VECTOR_FREE(&names);
    object->symbols = (elf_symbols){link->format, records, count, .names = kept_names};
    object->is_claimed = true;
}

static void mark_named(const linker *link, lode_string name)
{
    link->lto->is_used_outside[symbols_find(link, name)] = true;
}

static void mark_expression(const linker *link, const script_expression *expression)
{
    if (!expression)
        return;
    if (expression->kind == EXPRESSION_SYMBOL)
        mark_named(link, expression->name);
    for (size_t index = 0; index < COUNT_OF(expression->operands); index++)
        mark_expression(link, expression->operands[index]);
}

/* What a PROVIDE names becomes a root only later, if at all. */
static void mark_statement(void *context, script_statement *statement, script_section *within)
{
    (void)within;
    mark_expression(context, statement->value);
}

static void mark_object(const linker *link, const input_file *object)
{
    lto_state *lto = link->lto;
    for (uint32_t index = 0; index < object->group_count; index++) {
        symbol_id signature = object->groups[index].signature;
        if (!signature)
            continue;
        map_entry *entry =
            map_insert(&lto->group_owners, get_symbol_name(&link->symbols[signature]));
        if (!entry->id)
            entry->id = object->order;
    }
    if (object->is_claimed)
        return;
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++)
        lto->is_used_outside[get_object_global(object, index)] = true;
}

void lto_find_outside_uses(linker *link)
{
    link->lto->is_used_outside = ARENA_ARRAY(&link->arena, bool, link->names.symbol_count);
    VECTOR_EACH (object, &link->objects)
        mark_object(link, *object);
    VECTOR_EACH (id, &link->roots)
        link->lto->is_used_outside[*id] = true;
    VECTOR_EACH (name, &link->options->wrapped_symbols) {
        mark_named(link, string_from(*name));
        mark_named(link, arena_format(&link->arena, "__wrap_%s", *name));
    }
    script_visit(link->script, mark_statement, link);
}

static bool is_in_ir_file(const linker *link, const link_symbol *symbol)
{
    return symbol_is_defined_here(symbol) && !symbol->is_assigned &&
           link->objects.items[symbol->object]->is_claimed;
}

static enum ld_plugin_symbol_resolution classify_reference(const linker *link,
                                                           const link_symbol *symbol)
{
    if (is_in_ir_file(link, symbol))
        return LDPR_RESOLVED_IR;
    if (symbol_is_defined_here(symbol) || symbol->is_assigned)
        return LDPR_RESOLVED_EXEC;
    return symbol->precedence == SYMBOL_SHARED ? LDPR_RESOLVED_DYN : LDPR_UNDEF;
}

static enum ld_plugin_symbol_resolution classify_prevailing_definition(const linker *link,
                                                                       symbol_id id)
{
    const link_options *options = link->options;
    const link_symbol *symbol = &link->symbols[id];
    if (link->lto->is_used_outside[id] || symbol->is_known_to_library || options->is_relocatable)
        return LDPR_PREVAILING_DEF;
    bool may_export = options->output_kind == LINK_SHARED || options->exports_all ||
                      link->script->dynamic_list.count;
    bool is_visible = symbol->visibility == STV_DEFAULT || symbol->visibility == STV_PROTECTED;
    return may_export && is_visible ? LDPR_PREVAILING_DEF_IRONLY_EXP : LDPR_PREVAILING_DEF_IRONLY;
}

/* The plug-in drops the loser without a word, so no later phase would see both. */
static void report_duplicate(linker *link, const input_file *object, const link_symbol *symbol)
{
    lode_buffer name = {0};
    report_object(link->report, SEVERITY_ERROR, object, "duplicate symbol '%s'",
                  describe_name(&name, link, get_symbol_name(symbol)));
    name.count = 0;
    report_note(link->report, NULL, "first defined in %s",
                describe_object(&name, link->objects.items[symbol->object]));
    VECTOR_FREE(&name);
}

enum ld_plugin_symbol_resolution lto_get_resolution(linker *link, const input_file *object,
                                                    uint32_t position,
                                                    const struct ld_plugin_symbol *listed)
{
    if (!object->is_loaded || position >= object->symbols.count)
        return LDPR_PREEMPTED_REG;
    symbol_id id = get_object_global(object, position);
    const link_symbol *symbol = &link->symbols[id];
    if (listed->def == LDPK_UNDEF || listed->def == LDPK_WEAKUNDEF) {
        bool is_redirected =
            link->symbols[symbols_find(link, string_from(listed->name))].is_wrapped;
        return is_redirected ? LDPR_RESOLVED_EXEC : classify_reference(link, symbol);
    }
    if (symbol->is_assigned || symbol->precedence == SYMBOL_SHARED)
        return LDPR_PREEMPTED_REG;

    if (symbol->object != object->order) {
        if (listed->def == LDPK_DEF && !is_in_group(listed) && !link->options->allows_duplicates)
            report_duplicate(link, object, symbol);
        return is_in_ir_file(link, symbol) ? LDPR_PREEMPTED_IR : LDPR_PREEMPTED_REG;
    }
    /* Were a part of a lost group compiled, it would take the whole group from its owner. */
    uint32_t owner = is_in_group(listed)
                         ? map_get(&link->lto->group_owners, string_from(listed->comdat_key))
                         : 0;
    if (owner && !link->objects.items[owner]->is_claimed)
        return LDPR_PREEMPTED_REG;
    return classify_prevailing_definition(link, id);
}
