/* %rep and %exitrep. */
#include "asm/nasm/listing.h"
#include "asm/nasm/preprocess/directives.h"

constexpr int FORECAST_LINES =
    10000000; /* a %rep is judged by its pace once it has repeated this many */

static int64_t read_rounds(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_state *as = pp->as;
    int64_t count;
    if (!pp_evaluate(pp, directive, pp_expand(pp, operands), &count))
        return 0;
    if (count > as->limits[LIMIT_REP]) {
        asm_error(as, operands, "%ld rounds are more than the limit of %ld", count,
                  as->limits[LIMIT_REP]);
        asm_note(as, "'times' has no such limit, and --limit-rep raises this one");
        return 0;
    }
    if (count < 0)
        asm_warn(as, WARNING_REP_NEGATIVE, operands, "the count is negative: %ld", count);
    return count;
}

void pp_run_rep(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    operands = tokens_skip_spaces(operands);
    bool is_unlisted = pp_consume_nolist(pp, &operands);
    int64_t rounds = read_rounds(pp, directive, operands);
    pp_block body;
    if (!pp_consume_block(pp, ROLE_ENDREP, &body) || rounds <= 0)
        return;
    pp_frame *frame = pp_enter(pp, FRAME_REP, body, is_unlisted);
    if (frame)
        frame->rep = (pp_repetition){.start = body.start,
                                     .round = 1,
                                     .round_count = rounds,
                                     .lines_before = pp->repeated_lines};
}

/* ---- Further rounds ---- */

/* Reaching the limit takes minutes, so a %rep that is heading past it is stopped early. */
static bool is_heading_past_limit(const preprocessor *pp)
{
    int64_t lines_left = pp->as->limits[LIMIT_LINES] - pp->repeated_lines;
    for (const pp_frame *frame = pp->frame; frame; frame = frame->outer) {
        const pp_repetition *rep = &frame->rep;
        int64_t lines = pp->repeated_lines - rep->lines_before;
        if (frame->kind == FRAME_REP && lines >= FORECAST_LINES &&
            multiply_saturating(lines / rep->round, rep->round_count - rep->round) > lines_left)
            return true;
    }
    return lines_left < 0;
}

__attribute__((cold)) static bool check_lines(preprocessor *pp)
{
    int64_t limit = pp->as->limits[LIMIT_LINES];
    int64_t next = pp->repeated_lines + FORECAST_LINES;
    pp->next_forecast = next < limit ? next : limit;
    if (!is_heading_past_limit(pp))
        return true;
    asm_fatal(pp->as, AT_LINE, "%%rep is set to repeat more than %ld lines in all", limit);
    asm_note(pp->as, "--limit-lines raises this limit");
    return false;
}

bool pp_start_another_round(preprocessor *pp)
{
    pp_frame *frame = pp->frame;
    pp_repetition *rep = &frame->rep;
    if (rep->round == rep->round_count || rep->start == frame->end)
        return false;
    pp->repeated_lines += frame->end - rep->start;
    if (pp->repeated_lines > pp->next_forecast && !check_lines(pp))
        return false;
    if (UNLIKELY(pp->atoms->new_number_count > pp->collection_threshold))
        pp_collect_numbers(pp);
    rep->round++;
    frame->next = rep->start;
    return true;
}

/* ---- Leaving early ---- */

/* The frame's %endif lines will not run. Those of the macros that it has called still will. */
static void drop_open_conditions(preprocessor *pp, const pp_frame *frame)
{
    size_t end = frame == pp->frame ? pp->conditions.count : frame->inner->condition_count;
    if (end <= frame->condition_count || end > pp->conditions.count)
        return;
    pp_condition *conditions = pp->conditions.items;
    size_t count = end - frame->condition_count;
    memmove(conditions + frame->condition_count, conditions + end,
            (pp->conditions.count - end) * sizeof *conditions);
    pp->conditions.count -= count;
    for (pp_frame *inner = pp->frame; inner != frame; inner = inner->outer)
        inner->condition_count -= count;
}

/* A macro that was called inside the %rep still runs to its end. */
void pp_run_exitrep(preprocessor *pp, asm_token directive, asm_tokens)
{
    pp_frame *frame = pp->frame;
    while (frame->kind == FRAME_MACRO)
        frame = frame->outer;
    if (frame->kind != FRAME_REP) {
        asm_error(pp->as, AT_TOKEN(&directive), "'%s' stands outside any %%rep", directive->text);
        return;
    }
    frame->rep.round_count = frame->rep.round;
    frame->next = frame->end;
    drop_open_conditions(pp, frame);
}
