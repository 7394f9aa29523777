/* The register-preserving trampoline of lazy binding and TLS descriptors, whose callers expect
 * every register to be unchanged.
 *
 *     lea function(%rip), %r11
 *     call dl_call_preserving_registers
 *
 * The function is `uintptr_t function(dl_saved_registers *)`, and its result is returned in R11.
 * All else but the flags is preserved: also the vector, mask, tile and extended general registers.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For what is named only in assembly. */
#define DL_NAMED_IN_ASSEMBLY __attribute__((used, visibility("hidden")))
#define DL_NAKED __attribute__((naked, no_sanitize("address", "undefined")))

typedef struct {
    uintptr_t r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbx;
    uintptr_t return_address;
    uintptr_t stack[]; /* as it was before the call */
} dl_saved_registers;

void dl_call_preserving_registers(void);

/* Once, before the first such call. */
void dl_prepare_trampoline(void);
