/* Branch relaxation.
 *
 * A jump has a short form with an 8-bit displacement, and a near form. Its size depends on the
 * fragments between it and its target, and theirs depend on it. Every jump starts short, and passes
 * over the fragments lengthen those that are out of range, until nothing changes. A jump never
 * shrinks, so this ends. Padding can absorb growth, so several layouts may be consistent; the
 * passes estimate forward targets as GNU as does, in order to reach the same one.
 *
 * A pass carries growth forwards only, so a chain of jumps, each of which pushes the previous one
 * out of range, would take a pass per jump. After a few passes, a worklist therefore follows such
 * chains directly. Growth affects only the short jumps within 128 bytes, so that takes linear
 * time. */
#include "object/relax.h"

#include "x86/x86.h"

#include <stdckdint.h>

constexpr unsigned WORKLIST_PASS = 16;
constexpr unsigned MAX_PASS_COUNT = 1000;
constexpr int64_t SHORT_JUMP_RANGE = 128;

typedef struct {
    object_file *object;
    const object_front_end *front_end;
    object_section *section;
    unsigned pass;
    bool keeps_sizes; /* convergence is slow, so LEB128 values no longer shrink */
} relaxer;

/* ---- Jumps ---- */

static uint64_t get_near_size(const object_fragment *jump)
{
    return (jump->opcode == X86_OPCODE_SHORT_JUMP ? 1U : 2U) + jump->displacement_size;
}

/* Whether the linker cannot redirect `jump` to another definition of `target`. */
static bool is_binding_final(const relaxer *state, const object_fragment *jump,
                             const object_symbol *target)
{
    if (target->type == OBJECT_IFUNC || target->binding == OBJECT_WEAK)
        return false;
    if (target->binding == OBJECT_LOCAL || target->visibility != OBJECT_DEFAULT_VISIBILITY)
        return true;
    return jump->specifier != SPECIFIER_PLT && !state->front_end->preempts_globals;
}

/* nullptr unless the target is a label. `addend` receives the offset from it. */
static const object_symbol *get_target(const relaxer *state, const object_fragment *jump,
                                       int64_t *addend)
{
    object_value value = jump->value;
    if (object_evaluate(state->object, state->front_end, &value) || !value.plus || value.minus)
        return nullptr;
    *addend = value.addend;
    return object_get_symbol(state->object, value.plus);
}

static bool is_external_jump(const relaxer *state, const object_fragment *jump)
{
    int64_t addend;
    const object_symbol *target = get_target(state, jump, &addend);
    return !target || target->section != state->section->id ||
           !is_binding_final(state, jump, target);
}

/* The region of the bytes before fragment `index`. */
static uint32_t get_region(const object_section *section, uint32_t index)
{
    if (index < section->fragments.count)
        return section->fragments.items[index].region;
    const object_fragment *last = VECTOR_LAST(&section->fragments);
    return last->region +
           (last->kind == FRAGMENT_KIND_ALIGNMENT || last->kind == FRAGMENT_KIND_ORIGIN);
}

/* `growth` is how far `jump` has moved in this pass. Later labels have not moved yet. */
static bool is_in_short_range(const relaxer *state, const object_fragment *jump, uint64_t address,
                              int64_t growth)
{
    int64_t addend = 0;
    const object_symbol *label = get_target(state, jump, &addend);
    if (!label)
        return false;
    uint64_t target =
        object_get_address(state->object, object_get_label_location(label)) + (uint64_t)addend;
    if (growth && label->fragment > jump - state->section->fragments.items) {
        if (growth < 0 || get_region(state->section, label->fragment) == jump->region)
            target += (uint64_t)growth;
        else if (target <= address)
            return true; /* padding may absorb the growth: the next pass decides */
    }
    return x86_is_short_jump((int64_t)address, SHORT_JUMP_SIZE, (int64_t)target);
}

/* ---- Chains of jumps ---- */

/* The same test from the current sizes, in time proportional to the range of a short jump. */
static bool is_in_short_range_locally(const relaxer *state, size_t index)
{
    const object_fragment *fragments = state->section->fragments.items;
    int64_t addend = 0;
    const object_symbol *label = get_target(state, &fragments[index], &addend);
    if (!label || addend)
        return true; /* left to the passes */
    int64_t distance = (int64_t)(label->value - fragments[index].offset);
    for (size_t next = index + 1; next < label->fragment && distance < SHORT_JUMP_RANGE; next++)
        distance += (int64_t)fragments[next].size;
    for (size_t end = index + 1; end > label->fragment && distance >= -SHORT_JUMP_RANGE; end--)
        distance -= (int64_t)fragments[end - 1].size;
    return distance == (int8_t)distance;
}

static bool is_short_jump(const object_fragment *fragment)
{
    return fragment->kind == FRAGMENT_KIND_JUMP && fragment->size == SHORT_JUMP_SIZE;
}

typedef VECTOR(size_t) index_list;

/* Adds the short jumps that can span fragment `index`. `step` is 1 or -1. */
static void add_neighbours(const object_section *section, size_t index, size_t step,
                           index_list *worklist)
{
    const object_fragment *fragments = section->fragments.items;
    uint64_t skipped_size = 0;
    for (size_t next = index + step; next < section->fragments.count; next += step) {
        uint64_t fixed_size = (fragments[next].offset - fragments[index].offset) * step;
        if (fixed_size + skipped_size > SHORT_JUMP_RANGE)
            return;
        if (is_short_jump(&fragments[next]))
            VECTOR_PUSH(worklist, next);
        skipped_size += fragments[next].size;
    }
}

static void propagate_growth(const relaxer *state)
{
    object_section *section = state->section;
    index_list worklist = {};
    for (size_t index = 0; index < section->fragments.count; index++)
        VECTOR_PUSH(&worklist, index);
    while (worklist.count) {
        size_t index = worklist.items[--worklist.count];
        object_fragment *jump = &section->fragments.items[index];
        if (!is_short_jump(jump) || is_in_short_range_locally(state, index))
            continue;
        jump->size = get_near_size(jump);
        add_neighbours(section, index, 1, &worklist);
        add_neighbours(section, index, SIZE_MAX, &worklist);
    }
    VECTOR_FREE(&worklist);
    uint64_t total_size = 0;
    VECTOR_EACH (fragment, &section->fragments)
        fragment->total_size = total_size += fragment->size;
}

/* ---- Other fragments ---- */

static uint64_t measure_alignment(const object_fragment *fragment, uint64_t address)
{
    uint64_t size = -address & (((uint64_t)1 << fragment->shift) - 1);
    return fragment->value.addend && size > (uint64_t)fragment->value.addend ? 0 : size;
}

const char *relax_measure_padding(const object_file *object, const object_front_end *front_end,
                                  const object_section *section, const object_fragment *fragment,
                                  uint64_t address, uint64_t *size)
{
    *size = 0;
    object_value value = fragment->value;
    const char *error = object_evaluate(object, front_end, &value);
    if (error)
        return error;
    uint64_t number = (uint64_t)value.addend;
    if (fragment->kind == FRAGMENT_KIND_SPACE) {
        if (!object_is_constant(value))
            return "the size is not a constant or the difference of two labels in one section";
        if (value.addend < 0)
            return "the size is negative";
        if (ckd_mul(&number, number, fragment->fill.pattern_size) || number > MAX_FRAGMENT_SIZE)
            return "the size exceeds the limit of 2^62 bytes";
        *size = number;
        return nullptr;
    }
    const object_symbol *label = value.plus ? object_get_symbol(object, value.plus) : nullptr;
    if (value.minus || (label && label->section != section->id))
        return "the new location counter is not an offset in this section";
    number += label ? object_get_address(object, object_get_label_location(label)) : 0;
    if (number - address > MAX_FRAGMENT_SIZE)
        return "the location counter cannot move backwards";
    *size = number - address;
    return nullptr;
}

static uint64_t measure_leb128(const relaxer *state, const object_fragment *fragment)
{
    object_value value = fragment->value;
    if (object_evaluate(state->object, state->front_end, &value))
        return 1;
    uint64_t bits = (uint64_t)value.addend;
    if (fragment->kind == FRAGMENT_KIND_SLEB128)
        bits = (value.addend < 0 ? ~bits : bits) << 1;
    uint64_t size = (uint64_t)(70 - __builtin_clzll(bits | 1)) / 7;
    /* A size can oscillate with the padding after it. A longer encoding is valid too. */
    return state->keeps_sizes ? max_u64(size, fragment->size) : size;
}

static uint64_t measure_fragment(const relaxer *state, const object_fragment *fragment,
                                 uint64_t address, int64_t growth)
{
    uint64_t size = fragment->size;
    switch (fragment->kind) {
    case FRAGMENT_KIND_JUMP:
        if (size == SHORT_JUMP_SIZE && !is_in_short_range(state, fragment, address, growth))
            return get_near_size(fragment);
        return size;
    case FRAGMENT_KIND_ALIGNMENT:
        return measure_alignment(fragment, address);
    case FRAGMENT_KIND_SPACE:
    case FRAGMENT_KIND_ORIGIN:
        relax_measure_padding(state->object, state->front_end, state->section, fragment, address,
                              &size);
        return size;
    default:
        return measure_leb128(state, fragment);
    }
}

/* ---- Passes ---- */

static void assign_minimum_sizes(const relaxer *state)
{
    uint64_t total_size = 0;
    uint32_t region = 0;
    VECTOR_EACH (fragment, &state->section->fragments) {
        fragment->region = region;
        region +=
            fragment->kind == FRAGMENT_KIND_ALIGNMENT || fragment->kind == FRAGMENT_KIND_ORIGIN;
        if (fragment->kind == FRAGMENT_KIND_JUMP) {
            fragment->is_external = is_external_jump(state, fragment);
            fragment->size = fragment->is_external ? get_near_size(fragment) : SHORT_JUMP_SIZE;
        } else if (fragment->kind == FRAGMENT_KIND_ALIGNMENT) {
            fragment->size = measure_alignment(fragment, fragment->offset + total_size);
        } else {
            fragment->size = fragment->kind >= FRAGMENT_KIND_ULEB128;
        }
        fragment->total_size = total_size += fragment->size;
    }
}

/* Returns the last fragment whose size changed, or nullptr. */
static const object_fragment *run_pass(const relaxer *state)
{
    const object_fragment *changed = nullptr;
    uint64_t total_size = 0;
    VECTOR_EACH (fragment, &state->section->fragments) {
        int64_t growth = (int64_t)(total_size - (fragment->total_size - fragment->size));
        uint64_t size = measure_fragment(state, fragment, fragment->offset + total_size, growth);
        if (size != fragment->size)
            changed = fragment;
        fragment->size = size;
        total_size = min_u64(total_size + size, 2 * MAX_FRAGMENT_SIZE);
        fragment->total_size = total_size;
    }
    return changed;
}

/* Returns the last fragment whose size changed, or nullptr. */
static const object_fragment *relax_section(relaxer *state)
{
    const object_fragment *last_changed = nullptr;
    for (state->pass = 0; state->pass < MAX_PASS_COUNT; state->pass++) {
        const object_fragment *changed = run_pass(state);
        if (!changed)
            break;
        last_changed = changed;
        if (state->pass >= WORKLIST_PASS) {
            state->keeps_sizes = true;
            propagate_growth(state);
        }
    }
    return last_changed;
}

const object_fragment *relax_sections(object_file *object, const object_front_end *front_end)
{
    relaxer state = {.object = object, .front_end = front_end};
    VECTOR_EACH (section, &object->sections) {
        state.section = *section;
        assign_minimum_sizes(&state);
    }
    /* A size can depend on labels in another section. */
    const object_fragment *changed = nullptr;
    for (unsigned round = 0; round < MAX_PASS_COUNT && (changed || !round); round++) {
        changed = nullptr;
        state.keeps_sizes |= round >= WORKLIST_PASS;
        VECTOR_EACH (section, &object->sections) {
            state.section = *section;
            const object_fragment *last_changed = relax_section(&state);
            if (state.pass == MAX_PASS_COUNT)
                return last_changed;
            changed = last_changed ? last_changed : changed;
        }
    }
    return changed;
}
