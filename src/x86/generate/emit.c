/* Groups the drafts by mnemonic, and writes them as the C arrays that table.h declares. */
#include "base/hash.h"
#include "x86/generate/generate.h"

#include <inttypes.h>

typedef struct {
    VECTOR(x86_pattern) patterns;
    VECTOR(x86_name) names;
    lode_buffer text;
    uint16_t slots[X86_NAME_SLOTS];
} finished_table;

/* Within a mnemonic the order is as written, except that EVEX, the longest, comes last. */
static int compare_drafts(const void *left_draft, const void *right_draft)
{
    const draft *left = left_draft;
    const draft *right = right_draft;
    size_t shorter = left->name.size < right->name.size ? left->name.size : right->name.size;
    int order = memcmp(left->name.data, right->name.data, shorter);
    if (!order)
        order = (int)left->name.size - (int)right->name.size;
    if (!order)
        order = (left->form.scheme == X86_SCHEME_EVEX) - (right->form.scheme == X86_SCHEME_EVEX);
    return order ? order : (int)left->order - (int)right->order;
}

/* Whether two forms could fit the same operands, but for the size of the memory at `position`. */
static bool differ_only_in_size(const draft *left, const draft *right, size_t position)
{
    if (left->form.operand_count != right->form.operand_count)
        return false;
    for (size_t index = 0; index < left->form.operand_count; index++) {
        x86_traits common = left->patterns[index].tolerated & right->patterns[index].tolerated;
        if (!(common & (index == position ? TRAIT_MEMORY : TRAITS_KIND)) ||
            !(common & (TRAIT_NO_DISTANCE | TRAIT_FAR)))
            return false;
    }
    return left->patterns[position].size != right->patterns[position].size;
}

/* A size keyword is needed only where it chooses between forms. */
static void allow_unsized_memory(draft *first, const draft *end)
{
    for (draft *current = first; current < end; current++) {
        for (size_t index = 0; index < current->form.operand_count; index++) {
            bool is_clear = current->patterns[index].tolerated & TRAIT_MEMORY;
            for (const draft *other = first; other < end && is_clear; other++)
                is_clear = !differ_only_in_size(current, other, index);
            if (is_clear)
                current->patterns[index].tolerated |= TRAIT_UNSIZED;
        }
    }
}

static uint16_t number_pattern(finished_table *table, const x86_pattern *pattern)
{
    VECTOR_EACH (known, &table->patterns)
        if (known->tolerated == pattern->tolerated && known->locations == pattern->locations &&
            known->tail == pattern->tail && known->size == pattern->size &&
            known->element_size == pattern->element_size)
            return (uint16_t)(known - table->patterns.items);
    VECTOR_PUSH(&table->patterns, *pattern);
    return (uint16_t)(table->patterns.count - 1);
}

static void add_name(finished_table *table, lode_string text, size_t first_form, x86_register reg)
{
    uint64_t slot = hash_string(text);
    while (table->slots[slot % X86_NAME_SLOTS])
        slot++;
    table->slots[slot % X86_NAME_SLOTS] = (uint16_t)table->names.count;
    x86_name name = {.offset = (uint16_t)table->text.count,
                     .size = (uint8_t)text.size,
                     .first_form = (uint16_t)first_form,
                     .reg = reg};
    VECTOR_PUSH(&table->names, name);
    buffer_append_string(&table->text, text);
}

static void add_mnemonics(generator *state, finished_table *table)
{
    draft *drafts = state->drafts.items;
    qsort(drafts, state->drafts.count, sizeof *drafts, compare_drafts);
    for (size_t first = 0, end = 0; first < state->drafts.count; first = end) {
        while (end < state->drafts.count && string_equal(drafts[end].name, drafts[first].name))
            end++;
        allow_unsized_memory(&drafts[first], &drafts[end]);
        add_name(table, drafts[first].name, first, 0);
    }
}

static void add_registers(finished_table *table, size_t form_count)
{
    for (x86_register_class kind = X86_CLASS_GPR8; kind <= X86_CLASS_TILE; kind++) {
        for (unsigned index = 0; index < x86_register_count(kind); index++) {
            x86_register reg = X86_REGISTER(kind, x86_first_register(kind) + index);
            lode_buffer name = {};
            x86_append_register_name(&name, reg);
            add_name(table, buffer_string(&name), form_count, reg);
        }
    }
}

static void add_unsupported_names(const generator *state, finished_table *table)
{
    VECTOR_EACH (entry, &state->unsupported_names) {
        VECTOR_EACH (known, &table->names) {
            if (string_equal(entry->name,
                             (lode_string){table->text.items + known->offset, known->size}))
                fail(state, "the unsupported name '%.*s' is already in the table",
                     STRING_ARGS(entry->name));
        }
        add_name(table, entry->name, state->drafts.count, 0);
        VECTOR_LAST(&table->names)->unsupported_kind = (uint8_t)entry->kind;
    }
}

static void record_locations(x86_form *form, const x86_pattern *patterns)
{
    for (uint8_t index = 0; index < form->operand_count; index++) {
        uint8_t locations = patterns[index].locations;
        form->locations |= locations;
        if (locations & X86_LOCATION_REG)
            form->reg_operand = index;
        if (locations & (X86_LOCATION_RM | X86_LOCATION_OPCODE))
            form->rm_operand = index;
        if (locations & (X86_LOCATION_VVVV | X86_LOCATION_INDEX))
            form->vvvv_operand = index;
        if (locations & X86_LOCATION_TAIL)
            form->tail_operands |= (uint8_t)(1U << index);
    }
}

static void emit_form(finished_table *table, draft *source, lode_buffer *out)
{
    x86_form *form = &source->form;
    record_locations(form, source->patterns);
    x86_traits kinds[X86_FORM_OPERANDS] = {TRAIT_ABSENT, TRAIT_ABSENT};
    uint16_t patterns[X86_FORM_OPERANDS] = {};
    for (size_t index = 0; index < form->operand_count; index++) {
        kinds[index] = source->patterns[index].tolerated;
        patterns[index] = number_pattern(table, &source->patterns[index]);
    }
    uint64_t shape =
        form->shape | SHAPE_KINDS(kinds[0], kinds[1]) | SHAPE_COUNT(form->operand_count);
    buffer_format(out, "{%#" PRIx64 ", {%u, %u, %u, %u}, %#x, ", shape, patterns[0], patterns[1],
                  patterns[2], patterns[3], form->flags);
    /* From here on, every member is one byte. */
    for (size_t offset = offsetof(x86_form, operand_count);
         offset <= offsetof(x86_form, tail_operands); offset++)
        buffer_format(out, "%u, ", ((const uint8_t *)form)[offset]);
    buffer_format(out, "}, /* %.*s */\n", STRING_ARGS(source->name));
}

static void emit_names(const finished_table *table, lode_buffer *out)
{
    buffer_format(out, "const x86_name x86_names[] = {\n");
    VECTOR_EACH (name, &table->names)
        buffer_format(out, "{%u, %u, %u, %u, %u},\n", name->offset, name->size,
                      name->unsupported_kind, name->first_form, name->reg);
    buffer_format(out, "};\nconst char x86_name_text[] =\n");
    VECTOR_EACH (name, &table->names)
        buffer_format(out, "\"%.*s\"\n", name->size, table->text.items + name->offset);
    buffer_format(out, ";\nconst uint16_t x86_name_slots[] = {\n");
    for (size_t slot = 0; slot < X86_NAME_SLOTS; slot++)
        buffer_format(out, "%u,\n", table->slots[slot]);
    buffer_format(out, "};\n");
}

void emit_table(generator *state, lode_buffer *out)
{
    finished_table table = {};
    VECTOR_PUSH(&table.names, (x86_name){});
    add_mnemonics(state, &table);
    size_t last_mnemonic = table.names.count - 1;
    add_registers(&table, state->drafts.count);
    add_unsupported_names(state, &table);
    if (table.text.count > UINT16_MAX || state->drafts.count > UINT16_MAX ||
        table.names.count > X86_NAME_SLOTS / 2)
        fail(state, "the table has outgrown the types in table.h");

    buffer_format(out, "/* Generated from src/x86/table/. */\n#include \"x86/table.h\"\n");
    buffer_format(out, "const uint16_t x86_last_mnemonic = %zu;\n", last_mnemonic);
    buffer_format(out, "const x86_form x86_forms[] = {\n");
    VECTOR_EACH (source, &state->drafts)
        emit_form(&table, source, out);
    buffer_format(out, "};\nconst x86_pattern x86_patterns[] = {\n");
    VECTOR_EACH (pattern, &table.patterns)
        buffer_format(out, "{%#" PRIx64 ", %u, %u, %u, %u},\n", pattern->tolerated,
                      pattern->locations, pattern->tail, pattern->size, pattern->element_size);
    buffer_format(out, "};\n");
    emit_names(&table, out);
}
