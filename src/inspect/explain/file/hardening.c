/* What the file does to make an attack harder. */
#include "inspect/explain/file/layout.h"

static bool has_tag(const dynamic_table *table, uint64_t tag)
{
    for (size_t index = 0; index < table->count; index++) {
        if (dynamic_get_entry(table, index).tag == tag)
            return true;
    }
    return false;
}

static hardening_check check_position(const file_layout *layout)
{
    if (layout->plan.is_position_independent)
        return (hardening_check){"PIE", "yes", "it can load at a random address", VERDICT_GOOD};
    return (hardening_check){"PIE", "no", "it always loads at the same address", VERDICT_BAD};
}

static hardening_check check_stack(const file_layout *layout)
{
    if (layout->plan.wants_executable_stack)
        return (hardening_check){"NX", "no", "it asks for a stack whose bytes can run",
                                 VERDICT_BAD};
    if (!layout_find_header(layout, PT_GNU_STACK).type)
        return (hardening_check){"NX", "unset",
                                 "it does not say, so the system may let the stack's bytes run",
                                 VERDICT_MIXED};
    return (hardening_check){"NX", "yes", "bytes on the stack cannot run", VERDICT_GOOD};
}

static hardening_check check_relro(const file_layout *layout)
{
    const dynamic_table *dynamic = &layout->dynamic;
    bool binds_now = has_tag(dynamic, DT_BIND_NOW) ||
                     dynamic_get_value(dynamic, DT_FLAGS) & DF_BIND_NOW ||
                     dynamic_get_value(dynamic, DT_FLAGS_1) & DF_1_NOW;
    if (!layout->sealed.size)
        return (hardening_check){"RELRO", "no", "nothing becomes read-only after start-up",
                                 VERDICT_BAD};
    if (!binds_now)
        return (hardening_check){"RELRO", "partial",
                                 "the slots for calls stay writable; -z now seals them too",
                                 VERDICT_MIXED};
    return (hardening_check){"RELRO", "full", "relocated addresses become read-only before main",
                             VERDICT_GOOD};
}

/* A page that two segments share has the permissions of both. */
static hardening_check check_code(file_layout *layout)
{
    const char *name = "writable code";
    const lode_plan *plan = &layout->plan;
    for (size_t index = 0; index < plan->segment_count; index++) {
        const lode_segment *segment = &plan->segments[index];
        unsigned at_edges =
            lode_page_permissions(plan, segment->address) |
            lode_page_permissions(plan, segment->address + segment->memory_size - 1);
        if (!(segment->permissions & LODE_EXECUTE) || !(at_edges & LODE_WRITE))
            continue;
        const char *how = segment->permissions & LODE_WRITE ? "can be both written and run"
                                                            : "shares a page with a writable one";
        return (hardening_check){
            name, "yes", arena_format(&layout->arena, "segment %zu %s", index + 1, how).data,
            VERDICT_BAD};
    }
    if (has_tag(&layout->dynamic, DT_TEXTREL) ||
        dynamic_get_value(&layout->dynamic, DT_FLAGS) & DF_TEXTREL)
        return (hardening_check){name, "briefly", "the loader has to patch read-only pages",
                                 VERDICT_MIXED};
    return (hardening_check){name, "no", "no page can be both written and run", VERDICT_GOOD};
}

void layout_check_hardening(file_layout *layout)
{
    VECTOR_PUSH(&layout->checks, check_position(layout));
    VECTOR_PUSH(&layout->checks, check_stack(layout));
    VECTOR_PUSH(&layout->checks, check_relro(layout));
    VECTOR_PUSH(&layout->checks, check_code(layout));
}
