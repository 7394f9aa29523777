/* A C prototype, placed by each calling convention. */
#include "fuzz.h"

#include "abi/call.h"

void fuzz(lode_string input)
{
    lode_arena arena = {0};
    lode_report report = {0};
    for (abi_id id = 0; id < ABI_COUNT; id++)
        abi_describe_call(input, abi_get_convention(id), &arena, &(abi_call){0}, &report);
    VECTOR_FREE(&report.text);
    arena_free(&arena);
}
