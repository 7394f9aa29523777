#include "format/relocation_names.h"
#include "link/diagnostics/messages.h"
#include "link/relocation/addresses.h"
#include "link/relocation/iterator.h"

int relocation_get_byte(const relocation_context *reloc, int distance)
{
    uint64_t offset = reloc->entry.offset + (uint64_t)distance;
    return offset < reloc->input_size ? reloc->section->data[offset] : -1;
}

bool relocation_has_code(const relocation_context *reloc, int distance, lode_string code)
{
    for (size_t index = 0; index < code.size; index++) {
        if (relocation_get_byte(reloc, distance + (int)index) != (uint8_t)code.data[index])
            return false;
    }
    return true;
}

bool relocation_is_followed(const relocation_context *reloc, int distance)
{
    return reloc->position + 1 < reloc->table.count &&
           relocation_get_byte(reloc, distance + 3) >= 0 &&
           read_input_relocation(&reloc->table, reloc->position + 1).offset ==
               reloc->entry.offset + (uint64_t)distance;
}

/* A symbol that the loader may not find has no size to look up. An executable prefers the size at
 * link time to a text relocation. */
relocation_action choose_for_size(const relocation_context *reloc)
{
    const link_symbol *symbol = reloc->symbol;
    if (!symbol->is_preemptible || (symbol->precedence == SYMBOL_UNDEFINED && !symbol->is_required))
        return ACTION_PLAIN;
    return reloc->link->options->output_kind == LINK_SHARED ||
                   (symbol->precedence == SYMBOL_SHARED && (reloc->section->flags & SHF_WRITE))
               ? ACTION_DYNAMIC_SYMBOLIC
               : ACTION_PLAIN;
}

/* The loader can supply an offset from the thread pointer only as a whole word. */
static relocation_action choose_for_tls_offset(const relocation_context *reloc)
{
    const linker *link = reloc->link;
    if (link->options->output_kind != LINK_SHARED && !reloc->symbol->is_preemptible)
        return ACTION_PLAIN;
    if (!is_word_relocation(link, reloc->type))
        return ACTION_NOT_PIC;
    return reloc->symbol->is_preemptible ? ACTION_DYNAMIC_SYMBOLIC : ACTION_DYNAMIC_OWN_TLS;
}

uint64_t get_own_tls_addend(const linker *link, const relocation_type *type,
                            const link_symbol *symbol, int64_t addend)
{
    uint64_t offset = get_tls_module_offset(link, symbol);
    return (type->value_kind == VALUE_NEGATED_TPOFF ? -offset : offset) + (uint64_t)addend;
}

relocation_action choose_for_tls(const relocation_context *reloc)
{
    bool is_shared = reloc->link->options->output_kind == LINK_SHARED;
    bool is_foreign = reloc->symbol->is_preemptible;
    relocation_value_kind target = reloc->type->value_kind;
    if (target >= VALUE_TPOFF)
        return choose_for_tls_offset(reloc);
    bool has_slot_address = target == VALUE_GOTTP && reloc->type->base == BASE_ZERO;
    relocation_action plain = has_slot_address && reloc->link->is_position_independent
                                  ? ACTION_DYNAMIC_RELATIVE
                                  : ACTION_PLAIN;
    if (is_shared || target == VALUE_DTPOFF || (target == VALUE_GOTTP && is_foreign))
        return plain;
    if (can_target_relax(reloc))
        return is_foreign && target != VALUE_TLSLD ? ACTION_TO_INITIAL_EXEC : ACTION_TO_LOCAL_EXEC;
    return target == VALUE_TLSDESC || target == VALUE_TLSDESC_CALL ? ACTION_UNKNOWN_CODE : plain;
}

static bool is_plain(const linker *link, elf_relocation entry)
{
    return get_relocation_type(link->target, entry.type)->value_kind <= VALUE_PLT;
}

/* Other types may rewrite the code around their location, with the next relocation's. */
bool relocation_is_independent(const linker *link, const elf_relocations *table, size_t position)
{
    return is_plain(link, read_input_relocation(table, position)) &&
           is_plain(link, read_input_relocation(table, position - 1));
}

bool may_refer_to_discarded(const input_section *section)
{
    return section->content == CONTENT_EH_FRAME || (section->flags & SHF_LINK_ORDER) ||
           strcmp(section->name, ".gcc_except_table") == 0;
}

static void describe_relocation(lode_report *report, lode_severity severity,
                                const relocation_context *reloc, const char *cause)
{
    lode_buffer name = {0};
    lode_buffer position = {0};
    report_object(
        report, severity, reloc->object, "%s against '%s' in %s %s",
        relocation_get_name(reloc->link->target->machine, reloc->entry.type).data,
        describe_name(&name, reloc->link, object_symbol_name(reloc->object, reloc->entry.symbol)),
        describe_position(&position, reloc->link, reloc->section, reloc->entry.offset), cause);
    VECTOR_FREE(&name);
    VECTOR_FREE(&position);
}

void report_relocation(lode_report *report, const relocation_context *reloc, const char *cause)
{
    if (report->error_count < MAX_ERRORS_PER_REPORT)
        describe_relocation(report, SEVERITY_ERROR, reloc, cause);
}

void report_recoverable_relocation(lode_report *report, const relocation_context *reloc,
                                   const char *cause)
{
    if (get_recoverable_severity(reloc->link) == SEVERITY_ERROR)
        report_relocation(report, reloc, cause);
    else if (report->warning_count < MAX_ERRORS_PER_REPORT)
        warn_about_relocation(report, reloc, cause);
}

void warn_about_relocation(lode_report *report, const relocation_context *reloc, const char *cause)
{
    describe_relocation(report, SEVERITY_WARNING, reloc, cause);
}

void report_malformed_relocation(lode_report *report, const relocation_context *reloc)
{
    bool is_unknown = reloc->type->value_kind == VALUE_UNKNOWN;
    lode_string name = relocation_get_name(reloc->link->target->machine, reloc->entry.type);
    if (is_unknown && name.size) {
        report_object(report, SEVERITY_ERROR, reloc->object,
                      "relocation %zu of section '%s' has the type %s, which lode does not support "
                      "in an object",
                      reloc->position, reloc->section->name, name.data);
        return;
    }
    report_object(report, SEVERITY_ERROR, reloc->object,
                  "relocation %zu of section '%s' (type %u) %s", reloc->position,
                  reloc->section->name, reloc->entry.type,
                  is_unknown ? "is of an unknown type" : "has a symbol or offset out of range");
}
