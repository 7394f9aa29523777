/* What the files of the preprocessor functions share. */
#pragma once

#include "asm/nasm/preprocess/state.h"

/* An evaluated argument is a number, perhaps after a minus sign, or is left out. */
static inline int64_t get_number_argument(asm_tokens argument, int64_t if_missing)
{
    if (tokens_are_empty(argument))
        return if_missing;
    uint64_t magnitude = (uint64_t)argument.end[-1]->number;
    return (int64_t)(tokens_count(argument) > 1 ? -magnitude : magnitude);
}

/* ---- string_functions.c ---- */

pp_function pp_call_strcat, pp_call_strlen, pp_call_tok, pp_call_substr, pp_call_find, pp_call_chr,
    pp_call_ord, pp_call_b2hs, pp_call_hs2b, pp_call_pathsearch, pp_call_realpath, pp_call_depend;
