#include "asm/nasm/layout/pass.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/expression.h"
#include "asm/nasm/format/format.h"
#include "asm/nasm/layout/constant_order.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/relax.h"
#include "asm/nasm/layout/symbol.h"
#include "asm/nasm/line_cache.h"
#include "asm/nasm/preprocess/preprocessor.h"
#include "asm/nasm/statement.h"

enum {
    FAST_PATH_ROUND = 2, /* by then, every statement that is going to converge has done so */
    ORDERED_CONSTANTS_ROUND = 16, /* until then, the passes are NASM's, and so are the sizes */
};

void pass_begin(asm_state *as, asm_pass_kind kind)
{
    as->replay.pass_kind = kind;
    as->replay.pass++;
    as->replay.moved_count = 0;
    statement_forget(as);
    sections_rewind(as);
}

/* ---- Parse ---- */

static void discard_last_parse(asm_state *as)
{
    if (as->replay.pass > 1)
        messages_clear(&as->messages);
    symbols_forget_declarations(as);
    as->replay.fragments.count = 0;
    as->symbols.defined.count = 0;
    as->input.warning_stack.count = 0;
    as->replay.observation_count = 0;
    as->replay.has_forward_constant = false;
    as->input.sequence = 0;
    as->current.modes = as->initial_modes;
    as->current.kept_modes = nullptr;
    as->current.scope = as->atoms.end;
    as->input.generation++;
}

void pass_parse(asm_state *as)
{
    pass_begin(as, PASS_PARSE);
    discard_last_parse(as);
    if (as->format->begin_parse)
        as->format->begin_parse(as);

    preprocessor_start(as);
    line_cache known = line_cache_start(as);
    for (asm_tokens line; preprocessor_next_line(as->input.preprocessor, &line);) {
        statement_read(as, line);
        line_cache_insert(as, &known);
        line_cache_replay(as, &known);
    }
    preprocessor_finish(as);

    /* This fragment carries the bytes after the last real one. */
    fragment_add(as, (asm_fragment){.kind = FRAGMENT_ABSOLUTE});
    section_leave(as);
    if (as->replay.pass > 1)
        symbols_remove_stale_definitions(as);
    as->result->last_bits = as->current.modes.x86.bits;
    if (as->format->end_parse)
        as->format->end_parse(as);
}

/* ---- Layout ---- */

static void measure_statement(asm_state *as, asm_fragment *fragment)
{
    int64_t start = as->position.offset;
    statement_repeat(as, fragment->statement);
    fragment->size = as->position.offset - start;
    if (!as->current.progress.size_may_change && !as->current.progress.has_failed)
        fragment->kind = FRAGMENT_FIXED_SIZE;
}

static void measure_jump(asm_state *as, asm_fragment *fragment)
{
    const asm_symbol *target = fragment->statement->symbol;
    asm_position *position = &as->position;
    if (target->section != position->section || target->dependence == DEPENDENCE_SECTION) {
        fragment->kind = FRAGMENT_STATEMENT;
        measure_statement(as, fragment);
        return;
    }
    bool is_short = x86_is_short_jump(position->offset, fragment->short_size, target->offset);
    fragment->size = is_short ? fragment->short_size : fragment->near_size;
    position->offset += fragment->size;
}

static bool is_observation_unchanged(asm_state *as, const asm_fragment *fragment)
{
    statement_resume(as, fragment->statement);
    asm_value value;
    asm_parser parser = {.as = as, .next = fragment->statement->tokens};
    return expression_evaluate(&parser, &value) && value.number == fragment->size;
}

/* The fragments that take no space: a label, or a switch to another section. */
static void visit_marker(asm_state *as, const asm_fragment *fragment)
{
    const asm_position *position = &as->position;
    if (fragment->kind == FRAGMENT_LABEL)
        symbol_define(as, fragment->symbol, position->base, position->offset, DEPENDENCE_OFFSET);
    else if (fragment->kind == FRAGMENT_SECTION)
        section_enter(as, fragment->section);
    else if (fragment->kind == FRAGMENT_ABSOLUTE)
        section_enter_absolute(as, fragment->section, fragment->size);
}

/* False if the source must be read again. */
static bool measure_fragments(asm_state *as)
{
    asm_position *position = &as->position;
    VECTOR_EACH (fragment, &as->replay.fragments) {
        position->offset += fragment->fixed_size;
        switch (fragment->kind) {
        case FRAGMENT_FIXED_SIZE:
            position->offset += fragment->size;
            continue;
        case FRAGMENT_JUMP:
            measure_jump(as, fragment);
            break;
        case FRAGMENT_STATEMENT:
            measure_statement(as, fragment);
            break;
        case FRAGMENT_ALIGNMENT:
            fragment->size = -position->offset & (((int64_t)1 << fragment->alignment_shift) - 1);
            position->offset += fragment->size;
            break;
        case FRAGMENT_OBSERVATION:
            if (!as->messages.has_certain_error && !is_observation_unchanged(as, fragment))
                return false;
            continue;
        default:
            visit_marker(as, fragment);
            continue;
        }
        position->dependence = DEPENDENCE_OFFSET;
    }
    return true;
}

/* The pass is undone if an observation fails, since reading must see what this pass first saw. */
static void pass_lay_out(asm_state *as)
{
    VECTOR(asm_symbol) saved = {};
    for (size_t index = 0; as->replay.observation_count && index < as->symbols.all.count; index++)
        VECTOR_PUSH(&saved, *as->symbols.all.items[index]);
    pass_begin(as, PASS_LAYOUT);
    if (!measure_fragments(as)) {
        for (size_t index = 0; index < saved.count; index++)
            *as->symbols.all.items[index] = saved.items[index];
        as->replay.pass--;
        pass_parse(as);
    }
    VECTOR_FREE(&saved);
}

/* A pass carries a value only one step along a chain of forward references. This extra one keeps
 * all sizes, and evaluates each `equ` after those that it refers to. */
static void evaluate_constants_in_order(asm_state *as)
{
    constant_list constants = {};
    pass_begin(as, PASS_LAYOUT);
    VECTOR_EACH (fragment, &as->replay.fragments) {
        as->position.offset += fragment->fixed_size;
        if (fragment_is_constant(fragment))
            VECTOR_PUSH(&constants, (constant_definition){fragment->statement, as->position});
        else if (fragment_is_statement(fragment))
            as->position.offset += fragment->size;
        else
            visit_marker(as, fragment);
        if (fragment->kind == FRAGMENT_STATEMENT || fragment->kind == FRAGMENT_JUMP ||
            fragment->kind == FRAGMENT_ALIGNMENT)
            as->position.dependence = DEPENDENCE_OFFSET;
    }
    constants_sort(as, &constants);
    VECTOR_EACH (constant, &constants) {
        as->position = constant->position;
        statement_repeat(as, constant->statement);
    }
    VECTOR_FREE(&constants);
}

void pass_converge_labels(asm_state *as)
{
    if (as->replay.has_forward_constant && !constants_check_cycles(as))
        return;
    if (as->replay.needs_second_parse && !as->messages.has_certain_error)
        pass_parse(as);
    else
        pass_lay_out(as);

    size_t fewest_moved = SIZE_MAX;
    int64_t stalled_count = 0;
    size_t round = 0;
    while (as->replay.moved_count && !as->messages.is_fatal) {
        stalled_count = as->replay.moved_count < fewest_moved ? 0 : stalled_count + 1;
        fewest_moved =
            as->replay.moved_count < fewest_moved ? as->replay.moved_count : fewest_moved;
        if (stalled_count > as->limits[LIMIT_STALLED_PASSES] ||
            as->replay.pass >= as->limits[LIMIT_PASSES]) {
            pass_begin(as, PASS_EMIT); /* a layout pass drops its messages */
            asm_fatal(as, AT_LINE, "labels still move after %u passes", as->replay.pass - 1);
            asm_note(as, "a size or an 'equ' seems to depend on itself");
            return;
        }
        if (++round == FAST_PATH_ROUND)
            relax_jumps(as);
        if (round >= ORDERED_CONSTANTS_ROUND && as->replay.has_forward_constant)
            evaluate_constants_in_order(as);
        pass_lay_out(as);
    }
}

/* ---- Emit ---- */

static void copy_fixed_bytes(asm_state *as, int64_t size)
{
    asm_section *section = as->position.section;
    if (as->position.output && size) {
        buffer_append(as->position.output, section->fixed.items + section->fixed_copied_size,
                      (size_t)size);
        section->fixed_copied_size += (size_t)size;
    }
    as->position.offset += size;
}

static void write_statement(asm_state *as, const asm_fragment *fragment)
{
    int64_t start = as->position.offset;
    statement_repeat(as, fragment->statement);
    if (as->position.offset - start == fragment->size)
        return;
    if (!as->messages.has_error)
        asm_error(as, AT_LINE, "the size of this line changed after the labels had settled");
    /* Later labels keep their addresses, so that one error gives one message. */
    as->position.offset = start + fragment->size;
}

static void start_line(asm_state *as, const asm_fragment *fragment)
{
    const asm_position *position = &as->position;
    VECTOR_PUSH(&as->lines, (asm_line){.origin = fragment->origin,
                                       .section = position->section,
                                       .offset = position->offset,
                                       .kind = fragment->line_kind});
}

void pass_emit(asm_state *as)
{
    pass_begin(as, PASS_EMIT);
    VECTOR_EACH (fragment, &as->replay.fragments) {
        copy_fixed_bytes(as, fragment->fixed_size);
        bool is_statement = fragment_is_statement(fragment);
        if (as->lines.count && (fragment->fixed_size || (is_statement && fragment->size)))
            VECTOR_LAST(&as->lines)->has_output = true;
        if (is_statement)
            write_statement(as, fragment);
        else if (fragment->kind == FRAGMENT_LINE)
            start_line(as, fragment);
        else if (fragment->kind != FRAGMENT_LABEL)
            visit_marker(as, fragment);
    }
    VECTOR_EACH (section, &as->sections)
        VECTOR_FREE(&(*section)->fixed);
    statement_forget(as);
    as->current.modes.warnings = as->initial_modes.warnings;
}
