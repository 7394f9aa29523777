/* Remembered answers to costly conditions.
 *
 * Macro packages ask the same questions for every instruction: x86inc has six of the form
 * "%elif size == 16 && notcpuflag(sse)", each of which expands to some fifty tokens. The answer
 * follows from the arguments that the line uses and from the meanings of the names that its
 * expansion met, so it stands for as long as those are the same. */
#pragma once

#include "asm/nasm/preprocess/state.h"

/* False if the answer for the line, with the current arguments and macros, is not known. */
bool cache_recall(preprocessor *pp, const pp_line *line, bool *answer);

/* After a failed recall: what is expanded between these two is what the answer rests on. */
void cache_start_recording(preprocessor *pp);
void cache_finish_recording(preprocessor *pp, bool answer);

void cache_forget_answers(preprocessor *pp);

void cache_note_use(preprocessor *pp, asm_token token);

/* For an answer that rests on something else too. */
static inline void cache_note_unrepeatable(preprocessor *pp)
{
    pp->cache_is_recording = false;
}

/* Whether plain arguments are the only part of the line that changes from call to call. */
bool cache_can_store(const pp_line *line);
