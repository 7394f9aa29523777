/* Creates LLVM disassemblers, and keeps idle ones for reuse together with their caches. */
#include "base/memory.h"
#include "disasm/llvm/decoder.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_IDLE_COUNT = 128
};

#define ARM_V7_FEATURES "+neon,+vfp4,+fp16,+hwdiv,+hwdiv-arm,+mp,+virtualization,+trustzone"
#define ARM_M_FEATURES "+dsp,+fp-armv8,+8msecext"

static void *create_arm_context(const disasm_llvm *llvm, const disasm_style *style)
{
    static const struct {
        char arm_triple[16];
        char thumb_triple[24];
        char features[128];
    } profiles[] = {
        [DISASM_ARM_V7] = {"armv7a", "thumbv7a", ARM_V7_FEATURES},
        [DISASM_ARM_V8] = {"armv8.6a", "thumbv8.6a",
                           ARM_V7_FEATURES ",+fp-armv8,+crypto,+fullfp16,+fp16fml,+sb"},
        [DISASM_ARM_M_PROFILE] = {"armv7a", "thumbv8m.main", ARM_M_FEATURES},
        [DISASM_ARM_V8_1_M] = {"armv7a", "thumbv8.1m.main", ARM_M_FEATURES ",+mve.fp,+pacbti"},
    };
    bool is_thumb = style->isa == DISASM_THUMB;
    /* The M profile has no Arm state. */
    auto profile = &profiles[is_thumb || style->arm_profile == DISASM_ARM_V8 ? style->arm_profile
                                                                             : DISASM_ARM_V7];
    return llvm->create_context(is_thumb ? profile->thumb_triple : profile->arm_triple, "",
                                profile->features, nullptr, 0, nullptr, nullptr);
}

static void *create_context(const disasm_llvm *llvm, const disasm_style *style)
{
    if (style->isa == DISASM_ARM || style->isa == DISASM_THUMB)
        return create_arm_context(llvm, style);
    char features[RISCV_FEATURES_CAPACITY] = "";
    const char *triple = style->bits == 64 ? "x86_64" : "i386";
    if (style->isa == DISASM_AARCH64) {
        triple = "aarch64";
        strcpy(features, "+all");
    } else if (style->isa == DISASM_RISCV) {
        triple = style->bits == 64 ? "riscv64" : "riscv32";
        riscv_list_features(features, style->riscv_architecture);
    }
    return llvm->create_context(triple, "", features, nullptr, 0, nullptr, nullptr);
}

static disasm_decoder *create_decoder(const disasm_style *style)
{
    disasm_llvm *llvm = style->llvm;
    disasm_decoder *decoder = memory_allocate(1, sizeof *decoder);
    decoder->llvm = llvm;
    decoder->configuration = *style;
    if (style->riscv_architecture)
        decoder->configuration.riscv_architecture = strcpy(
            memory_allocate(strlen(style->riscv_architecture) + 1, 1), style->riscv_architecture);
    decoder->context = create_context(llvm, style);
    if (style->isa != DISASM_X86) {
        decoder->cache = memory_allocate(1 << DECODER_CACHE_BITS, sizeof *decoder->cache);
        return decoder;
    }
    decoder->intel_context = create_context(llvm, style);
    llvm->set_options(decoder->context, LLVM_PRINT_HEXADECIMAL);
    /* Changing the syntax replaces the printer, so it comes first. */
    llvm->set_options(decoder->intel_context, LLVM_ALTERNATE_SYNTAX);
    llvm->set_options(decoder->intel_context, LLVM_PRINT_HEXADECIMAL);
    return decoder;
}

static void destroy_decoder(disasm_decoder *decoder)
{
    decoder->llvm->dispose_context(decoder->context);
    if (decoder->intel_context)
        decoder->llvm->dispose_context(decoder->intel_context);
    free((char *)decoder->configuration.riscv_architecture);
    free(decoder->cache);
    free(decoder);
}

static bool is_configured_for(const disasm_decoder *decoder, const disasm_style *style)
{
    const disasm_style *own = &decoder->configuration;
    if (own->isa != style->isa || own->bits != style->bits ||
        own->arm_profile != style->arm_profile)
        return false;
    return own->riscv_architecture && style->riscv_architecture
               ? strcmp(own->riscv_architecture, style->riscv_architecture) == 0
               : own->riscv_architecture == style->riscv_architecture;
}

disasm_decoder *disasm_acquire_decoder(const disasm_style *style)
{
    disasm_llvm *llvm = style->llvm;
    pthread_mutex_lock(&llvm->lock);
    disasm_decoder **link = &llvm->idle_decoders;
    while (*link && !is_configured_for(*link, style))
        link = &(*link)->next_idle;
    disasm_decoder *decoder = *link;
    if (decoder) {
        *link = decoder->next_idle;
        llvm->idle_count--;
    } else {
        decoder = create_decoder(style);
    }
    pthread_mutex_unlock(&llvm->lock);
    decoder->style = style;
    decoder->addresses.known_registers = 0;
    return decoder;
}

void disasm_release_decoder(disasm_decoder *decoder)
{
    disasm_llvm *llvm = decoder->llvm;
    if (decoder->remaining_block_length)
        decoder_end_block(decoder);
    pthread_mutex_lock(&llvm->lock);
    if (llvm->idle_count == MAX_IDLE_COUNT) {
        destroy_decoder(decoder);
    } else {
        decoder->next_idle = llvm->idle_decoders;
        llvm->idle_decoders = decoder;
        llvm->idle_count++;
    }
    pthread_mutex_unlock(&llvm->lock);
}

disasm_llvm *disasm_open_llvm(bool omits_aliases)
{
    disasm_llvm *llvm = memory_allocate(1, sizeof *llvm);
    llvm->omits_aliases = omits_aliases;
    pthread_mutex_init(&llvm->lock, nullptr);
    return llvm;
}

void disasm_close_llvm(disasm_llvm *llvm)
{
    for (disasm_decoder *decoder; (decoder = llvm->idle_decoders);) {
        llvm->idle_decoders = decoder->next_idle;
        destroy_decoder(decoder);
    }
    pthread_mutex_destroy(&llvm->lock);
    free(llvm);
}
