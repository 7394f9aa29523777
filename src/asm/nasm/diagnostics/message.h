/* The assembler's errors and warnings. Each points at the offending token, in the line of the macro
 * expansion backtrace where it was written. */
#pragma once

#include "asm/nasm/context.h"

#define AT_TOKEN(pointer) ((asm_tokens){pointer, (pointer) + 1})
#define AT_LINE NO_TOKENS

/* For a macro's complaint about its arguments: the line that made the outermost call. */
#define AT_CALL AT_TOKEN(&as->atoms.end)

/* These return false, for a caller that is failing. A repeat of the same message for the same
 * source line is dropped, and so is everything during a layout pass. */
__attribute__((cold)) PRINTF_LIKE(3) bool asm_error(asm_state *as, asm_tokens offending_token,
                                                    const char *format, ...);
__attribute__((cold)) PRINTF_LIKE(3) bool asm_fatal(asm_state *as, asm_tokens offending_token,
                                                    const char *format, ...);
__attribute__((cold)) PRINTF_LIKE(4) void asm_warn(asm_state *as, warning_class class,
                                                   asm_tokens offending_token, const char *format,
                                                   ...);

/* For %error, whose condition may turn out to be false once the labels have converged. */
void asm_provisional_error(asm_state *as, const char *text);

/* "expected WHAT, found 'TOKEN'" */
__attribute__((cold)) bool asm_expected(asm_state *as, const asm_token *found, const char *what);

/* These add to the latest message. */
PRINTF_LIKE(2) void asm_note(asm_state *as, const char *format, ...);
void asm_note_at(asm_state *as, const asm_location *origin, asm_token offending_token,
                 const char *text);
void asm_suggest(asm_state *as, lode_string name);

/* A suggestion costs a look at every name, so only the first messages get one. */
bool asm_can_suggest(const asm_state *as);

/* Removes the current statement's warning of this class, when an error supersedes it. */
void asm_withdraw_warning(asm_state *as, warning_class class);

const asm_location *asm_get_location(asm_state *as);

void messages_clear(asm_messages *messages);

/* Moves them to the report, in source order. */
void messages_deliver(asm_messages *messages, lode_report *report);
