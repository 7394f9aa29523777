/* Dynamic relocations that a script puts into a table of their own.
 *
 * GNU ld has a table for each relocated input section, named ".rel" or ".rela" and the section's
 * name. lode has one table, which gives the same result unless the script selects some of those
 * names for another purpose, as U-Boot does for the relocations of its EFI runtime. */
#include "link/layout/assign_addresses.h"
#include "link/passes.h"
#include "link/section/input_sections.h"
#include "link/synthetic/dynamic.h"
#include "link/target/target.h"

typedef struct separate_table {
    uint32_t rule;
    section_id section;
    dynamic_relocation_vector relative_relocations;
    dynamic_relocation_vector symbolic_relocations;
} separate_table;

/* 0 if the section's relocations stay in the main table. Output sections whose names start with
 * ".rel" are adjacent parts of that. */
static uint32_t find_table_rule(linker *link, const input_section *relocated)
{
    input_section table = *get_synthetic_section(link, SYNTHETIC_RELA_DYN);
    table.name = arena_format(&link->arena, "%s%s", link->target->has_addends ? ".rela" : ".rel",
                              relocated->name)
                     .data;
    uint32_t rule = script_match(link->script, link->objects.items[0], &table);
    const script_section *description = link->script->rules.items[rule].section;
    return rule && description->output && description->output != table.output &&
                   !string_starts_with(description->name, STRING(".rel"))
               ? rule
               : 0;
}

static separate_table *obtain_table(linker *link, uint32_t rule)
{
    VECTOR_EACH (table, &link->separate_tables) {
        if (table->rule == rule)
            return table;
    }
    VECTOR_PUSH(&link->separate_tables, (separate_table){.rule = rule});
    return VECTOR_LAST(&link->separate_tables);
}

static void move_records(linker *link, dynamic_relocation_vector *records, bool are_relative)
{
    size_t kept_count = 0;
    section_id section = SECTION_NONE;
    uint32_t rule = 0;
    VECTOR_EACH (record, records) {
        if (record->section != section)
            rule = find_table_rule(link, &link->sections[section = record->section]);
        if (!rule || (are_relative && is_relr_relocation(link, record))) {
            records->items[kept_count++] = *record;
            continue;
        }
        separate_table *table = obtain_table(link, rule);
        VECTOR_PUSH(are_relative ? &table->relative_relocations : &table->symbolic_relocations,
                    *record);
    }
    records->count = kept_count;
}

static void write_table(const linker *link, const input_section *section, uint8_t *out)
{
    const separate_table *table = &link->separate_tables.items[section->detail];
    VECTOR_EACH (record, &table->relative_relocations)
        out = store_output_relocation(link, out, make_dynamic_relocation(link, record, true));
    VECTOR_EACH (record, &table->symbolic_relocations)
        out = store_output_relocation(link, out, make_dynamic_relocation(link, record, false));
}

static void create_table_section(linker *link, separate_table *table)
{
    input_description *rule = &link->script->rules.items[table->rule];
    table->section = link->section_count++;
    input_section *section = &link->sections[table->section];
    *section = *get_synthetic_section(link, SYNTHETIC_RELA_DYN);
    section->size = (table->relative_relocations.count + table->symbolic_relocations.count) *
                    get_relocation_size(link);
    section->writer = write_table;
    section->content = CONTENT_SYNTHETIC;
    section->detail = (uint32_t)(table - link->separate_tables.items);
    section->output = rule->section->output;
    section->is_discarded = false;
    section_set_live(section, true);
    add_to_summary(&rule->inputs, section);
    insert_member(link, table->section, (member_position){.rule = table->rule});
    VECTOR_PUSH(&link->relocation_tables, table->section);
}

void separate_dynamic_relocations(linker *link)
{
    if (!link->script->has_layout || !link->is_dynamic)
        return;
    VECTOR_EACH (object, &link->objects) {
        move_records(link, &(*object)->relative_relocations, true);
        move_records(link, &(*object)->symbolic_relocations, false);
    }
    VECTOR_EACH (table, &link->separate_tables)
        create_table_section(link, table);
}

void release_separate_tables(linker *link)
{
    VECTOR_EACH (table, &link->separate_tables) {
        VECTOR_FREE(&table->relative_relocations);
        VECTOR_FREE(&table->symbolic_relocations);
    }
    VECTOR_FREE(&link->separate_tables);
    VECTOR_FREE(&link->relocation_tables);
}
