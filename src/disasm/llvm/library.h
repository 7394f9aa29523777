/* LLVM's C disassembler interface, loaded with dlopen(). Mapping the library takes longer than most
 * commands do in all, so lode-objdump is not linked with it. The interface is declared here, so
 * building lode needs no LLVM package. */
#pragma once

#include "disasm/disasm.h"

#include <pthread.h>
#include <stdatomic.h>

/* For LLVMSetDisasmOptions(). */
enum {
    LLVM_PRINT_HEXADECIMAL = 2,
    LLVM_ALTERNATE_SYNTAX = 4,
};

struct disasm_llvm {
    /* LLVMCreateDisasmCPUFeatures(), LLVMSetDisasmOptions(), LLVMDisasmInstruction() and
     * LLVMDisasmDispose() */
    void *(*create_context)(const char *triple, const char *cpu, const char *features,
                            void *callback_data, int tag_type, void *get_operand_info,
                            void *look_up_symbol);
    int (*set_options)(void *context, uint64_t options);
    size_t (*disassemble)(void *context, const uint8_t *bytes, uint64_t size, uint64_t address,
                          char *text, size_t text_capacity);
    void (*dispose_context)(void *context);

    bool omits_aliases;
    atomic_bool has_undecoded_x86;

    pthread_mutex_t lock; /* protects the fields below */
    bool was_load_attempted;
    char load_error[512];
    disasm_decoder *idle_decoders;
    size_t idle_count;
};
