/* Where lines come from: files, which are read as they go, and the blocks of macros and %rep. */
#include "asm/nasm/listing.h"
#include "asm/nasm/preprocess/directives.h"

/* ---- Entering and leaving ---- */

pp_frame *pp_enter(preprocessor *pp, pp_frame_kind kind, pp_block lines, bool is_unlisted)
{
    pp_frame *outer = pp->frame;
    if (UNLIKELY(outer->depth >= pp->as->limits[LIMIT_MACRO_LEVELS])) {
        asm_fatal(pp->as, AT_LINE, "macros and included files nest more than %u deep",
                  outer->depth);
        return nullptr;
    }
    if (UNLIKELY(!outer->inner)) {
        outer->inner = ARENA_NEW(pp->as->arena, pp_frame);
        outer->inner->outer = outer;
        outer->inner->depth = outer->depth + 1;
    }
    pp_frame *frame = outer->inner;
    frame->next = lines.start;
    frame->end = lines.end;
    frame->current = nullptr;
    frame->call = kind == FRAME_REP ? outer->call : nullptr;
    frame->stack_top = pp->top;
    frame->kind = kind;
    frame->listed_depth = outer->listed_depth + 1;
    frame->condition_count = pp->conditions.count;
    frame->is_unlisted = outer->is_unlisted || is_unlisted;
    frame->is_quiet = outer->is_quiet || (is_unlisted && kind != FRAME_REP);
    frame->caller = nullptr;
    return pp->frame = frame;
}

void pp_enter_text(preprocessor *pp, const char *name, lode_string text, bool is_built_in)
{
    pp_frame *frame = pp_enter(pp, FRAME_FILE, (pp_block){}, is_built_in);
    if (!frame)
        return;
    if (is_built_in && listing_has_option(pp->as->listing, 'b'))
        frame->is_unlisted = false;
    asm_token file = atom_intern(pp->atoms, string_from(name));
    frame->file = (pp_file_reader){
        .next = text.data, .end = text.data + text.size, .name = file, .next_number = 1, .step = 1};
}

void pp_enter_source(preprocessor *pp, asm_source *source, asm_tokens offending_tokens)
{
    lode_string text;
    const char *foreign = source_get_text(&pp->as->sources, source, &text);
    if (foreign && tokens_are_empty(offending_tokens))
        asm_fatal(pp->as, offending_tokens, "this is %s", foreign);
    else if (foreign)
        asm_fatal(pp->as, offending_tokens, "'%s' is %s", source->path, foreign);
    else
        pp_enter_text(pp, source->path, text, false);
    if (!source->is_standard_input)
        sources_add_dependency(&pp->as->sources, source->path);
    source->was_included = true;
}

static void report_open_condition(preprocessor *pp)
{
    const pp_condition *open = VECTOR_LAST(&pp->conditions);
    asm_location origin = {
        .file = open->file, .text = open->text, .line = open->line, .sequence = UINT32_MAX};
    pp->as->current.location = &origin;
    asm_fatal(pp->as, AT_LINE, "this has no %%endif before the end of the file");
    pp->as->current.location = nullptr;
}

void pp_leave(preprocessor *pp)
{
    pp_frame *frame = pp->frame;
    if (frame->kind == FRAME_MACRO)
        frame->own_call.macro->active_count--;
    else if (frame->kind == FRAME_FILE && pp->conditions.count > frame->condition_count)
        report_open_condition(pp);
    pp->frame = frame->outer;
}

/* ---- Taking lines ---- */

static void list_line(preprocessor *pp, const pp_line *line)
{
    const pp_frame *frame = pp->frame;
    lode_string text = {line->text, strcspn(line->text, "\n")};
    lode_buffer tokens = {};
    if (frame->kind != FRAME_FILE) {
        tokens_append_text(&tokens, pp_lex(pp, line->text));
        text = buffer_string(&tokens);
    }
    listing_add_line(pp->as->listing, line->number, frame->listed_depth - 1, text);
    VECTOR_FREE(&tokens);
}

static pp_line *consume_from_frame(preprocessor *pp)
{
    pp_frame *frame = pp->frame;
    pp_line *line = nullptr;
    if (frame->kind == FRAME_FILE)
        line = pp_read_line(pp, &frame->file);
    else if (frame->next < frame->end)
        line = frame->next++;
    if (!line)
        return nullptr;
    frame->current = line;
    if (UNLIKELY(pp->as->listing) && !frame->is_unlisted)
        list_line(pp, line);
    if (UNLIKELY(line->role == ROLE_LINE)) {
        if (!pp->as->options->ignores_line_directives)
            pp_renumber(pp, &frame->file);
        line->role = ROLE_BLANK;
    }
    return line;
}

pp_line *pp_consume_line_slowly(preprocessor *pp)
{
    while (pp->frame->outer && !pp->as->messages.is_fatal) {
        pp_line *line = consume_from_frame(pp);
        if (line)
            return line;
        if (pp->frame->kind != FRAME_REP || !pp_start_another_round(pp))
            pp_leave(pp);
    }
    return nullptr;
}

/* ---- The blocks of %macro and %rep ---- */

static pp_role get_opening_role(pp_role closing)
{
    return closing == ROLE_ENDREP ? ROLE_REP : ROLE_MACRO;
}

/* The next line of the block that is open, or nullptr at its closing line or at the frame's end. */
static pp_line *consume_from_block(preprocessor *pp, pp_role closing, size_t *depth,
                                   bool *is_closed)
{
    pp_line *line = consume_from_frame(pp);
    if (!line)
        return nullptr;
    *is_closed = line->role == closing && (*depth)-- == 0;
    *depth += line->role == get_opening_role(closing);
    return *is_closed ? nullptr : line;
}

/* A file has only one line at a time, so a block in it is copied, without its blank lines. */
static bool copy_block(preprocessor *pp, pp_role closing, pp_block *block)
{
    bool keeps_blanks = pp->as->listing || pp->as->options->job != ASM_ASSEMBLE;
    VECTOR(pp_line) lines = {};
    size_t depth = 0;
    bool is_closed = false;
    for (const pp_line *line; (line = consume_from_block(pp, closing, &depth, &is_closed));) {
        if (line->role != ROLE_BLANK || keeps_blanks)
            VECTOR_PUSH(&lines, *line);
    }
    block->start = arena_copy(pp->as->arena, lines.items, lines.count * sizeof(pp_line));
    block->end = block->start + lines.count;
    VECTOR_FREE(&lines);
    return is_closed;
}

/* A block within a block is a slice of it, and its first line remembers how long. */
static bool slice_block(preprocessor *pp, pp_role closing, pp_block *block)
{
    pp_line *opening = pp->frame->current;
    size_t depth = 0;
    bool is_closed = false;
    while (consume_from_block(pp, closing, &depth, &is_closed))
        continue;
    *block = (pp_block){opening + 1, pp->frame->current};
    if (is_closed && opening->role == get_opening_role(closing) && !pp->as->listing)
        opening->skip = (uint32_t)(block->end - opening);
    return is_closed;
}

bool pp_consume_block(preprocessor *pp, pp_role closing, pp_block *block)
{
    pp_frame *frame = pp->frame;
    pp_line *current = frame->current;
    if (current->skip && current + current->skip < frame->end) {
        *block = (pp_block){current + 1, current + current->skip};
        frame->next = block->end + 1;
        return true;
    }
    pp_line opening = *current;
    if (frame->kind == FRAME_FILE ? copy_block(pp, closing, block)
                                  : slice_block(pp, closing, block))
        return true;
    frame->current = arena_copy(pp->as->arena, &opening, sizeof opening);
    return asm_fatal(pp->as, AT_LINE, "this has no %s",
                     closing == ROLE_ENDREP ? "%endrep" : "%endmacro");
}

/* ---- Origins ---- */

/* The frame whose current line the user would point at. */
static pp_frame *get_visible_frame(pp_frame *frame)
{
    while (frame->is_quiet || (frame->kind == FRAME_MACRO && !frame->current))
        frame = frame->outer;
    return frame;
}

/* The macro or file in which the frame's lines stand. */
static pp_frame *get_owner_frame(pp_frame *frame)
{
    while (frame->kind == FRAME_REP)
        frame = frame->outer;
    return frame;
}

/* Each macro and file keeps the origin of its caller, so only the new part of the chain is made. */
const asm_location *preprocessor_get_location(preprocessor *pp)
{
    const asm_location *innermost = nullptr;
    asm_location *callee = nullptr;
    pp_frame *called = nullptr;
    for (pp_frame *frame = pp->frame;; frame = called->outer) {
        pp_frame *visible = get_visible_frame(frame);
        const pp_line *line = visible->current;
        if (!line)
            return innermost;
        pp_frame *owner = get_owner_frame(visible);
        asm_location *origin = ARENA_NEW(pp->as->arena, asm_location);
        *origin = (asm_location){
            .caller = owner->caller,
            .macro = owner->kind == FRAME_MACRO ? owner->own_call.called_as : nullptr,
            .file = line->file,
            .text = line->text,
            .line = line->number,
            .sequence = pp->as->input.sequence,
            .is_in_hidden_macro = frame->is_quiet,
        };
        if (callee)
            callee->caller = called->caller = origin;
        else
            innermost = origin;
        if (owner->caller)
            return innermost;
        callee = origin;
        called = owner;
    }
}
