/* The listing of -l: each source line beside its address and bytes, in NASM's layout.
 *
 * It is made by one more parse pass, after the labels have converged. */
#pragma once

#include "asm/nasm/context.h"

asm_listing *listing_start(asm_state *as);
void listing_finish(asm_listing *listing);

/* The letters of -L, each perhaps after '+' or '-'. */
void listing_change_options(asm_listing *listing, lode_string letters);
bool listing_has_option(const asm_listing *listing, char letter); /* it may be nullptr */
void listing_pause(asm_listing *listing, bool is_paused);

/* `depth` counts the macros and included files around the line. Line 0 keeps the last number. */
void listing_add_line(asm_listing *listing, uint32_t line, uint32_t depth, lode_string text);
void listing_add_message(asm_listing *listing, lode_severity severity, lode_string text);

void listing_add_bytes(asm_listing *listing, int64_t offset, const void *bytes, size_t size);
void listing_add_address(asm_listing *listing, int64_t offset, int64_t target, size_t size,
                         bool is_relative);
void listing_add_reserved(asm_listing *listing, int64_t offset, int64_t size);
void listing_add_included(asm_listing *listing, int64_t offset, int64_t size);

/* The last `size` bytes stand `count` times in all. */
void listing_add_repeat(asm_listing *listing, int64_t size, int64_t count);
