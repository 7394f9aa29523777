#include "disasm/llvm/library.h"

#include "base/compiler.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY_NAME "libLLVM.so.22.1"

/* `function` points to a function pointer. */
static bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static bool register_targets(void *library)
{
    static const char targets[][8] = {"AArch64", "ARM", "RISCV", "X86"};
    static const char components[][13] = {"TargetInfo", "TargetMC", "Disassembler"};
    for (size_t target = 0; target < COUNT_OF(targets); target++) {
        for (size_t component = 0; component < COUNT_OF(components); component++) {
            char name[128];
            snprintf(name, sizeof name, "LLVMInitialize%s%s", targets[target],
                     components[component]);
            void (*initialize)();
            if (!find_function(library, name, &initialize))
                return false;
            initialize();
        }
    }
    return true;
}

/* The C interface has this setting only as a process-wide command-line option. */
static bool disable_riscv_aliases(void *library)
{
    void (*parse_options)(int count, const char *const *arguments, const char *overview);
    if (!find_function(library, "LLVMParseCommandLineOptions", &parse_options))
        return false;
    parse_options(2, (const char *[]){"objdump", "-riscv-no-aliases"}, "");
    return true;
}

static bool load_library(disasm_llvm *llvm)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_LAZY);
    return library &&
           find_function(library, "LLVMCreateDisasmCPUFeatures", &llvm->create_context) &&
           find_function(library, "LLVMSetDisasmOptions", &llvm->set_options) &&
           find_function(library, "LLVMDisasmInstruction", &llvm->disassemble) &&
           find_function(library, "LLVMDisasmDispose", &llvm->dispose_context) &&
           register_targets(library) && (!llvm->omits_aliases || disable_riscv_aliases(library));
}

const char *disasm_load_llvm(disasm_llvm *llvm)
{
    pthread_mutex_lock(&llvm->lock);
    if (!llvm->was_load_attempted && !load_library(llvm))
        snprintf(llvm->load_error, sizeof llvm->load_error,
                 "needs LLVM 22's library; install the package libllvm22 (%s)", dlerror());
    llvm->was_load_attempted = true;
    pthread_mutex_unlock(&llvm->lock);
    return llvm->load_error[0] ? llvm->load_error : nullptr;
}

const char *disasm_get_x86_warning(disasm_llvm *llvm)
{
    return llvm->has_undecoded_x86 ? llvm->load_error : nullptr;
}
