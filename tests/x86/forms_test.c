/* Encodes random operands for every form of the table, in each mode and at each -O level.
 *
 * The forms that NASM lacks are left to gnu_forms_test.c. The bytes must be NASM's. Where NASM
 * refuses, or has a known fault, Zydis must find that ours mean what the source says. SEED in the
 * environment picks other operands. */
#include "oracles.h"

#include "base/memory.h"
#include "x86/encoder.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

typedef VECTOR(sample) sample_list;

/* Each list is one pattern for fnmatch(). */

/* The mnemonics for which NASM can give wrong bytes, as docs/instructions.md explains. For
 * xchg, 2.16.01 puts two registers in the opposite fields from 2.16.03. */
static const char faulty_in_nasm[] =
    "@(v*[ps]h|v*[ps]h2*|v*pch|vmovw|vcvtneps2bf16|vcvtusi2ss|vmovq|retw|vmgexit|ptwrite|wrssd|"
    "enqcmd*|kandn|kmov|monitor*|xchg|erets|eretu)";

/* Zydis has another name for these. */
static const char aliases[] = "@(j*|loop*|retw|vmgexit|vcmp*|vf*@(123|312|321)??|vp*m@(add|sub)*h|"
                              "vendscale?h|vgetm@(ax|in)?h|v*pch|vcvtps2ph|v4dpwssd*|kandn|kmov)";

/* Zydis 4.0 lacks some forms of these, or sees other operands in them. */
static const char beyond_zydis[] =
    "@(aor|wrmsrns|vbcstne*|vcvtne*|vpdpb*|vpmadd52*|pdistib|"
    "pmachriw|pmv*|v4f*ss|bnd??x|erets|eretu|lkgs|vsha512*|vsm[34]*)";

static bool is_listed(const char *name, const char *list)
{
    return fnmatch(list, name, FNM_EXTMATCH) == 0;
}

/* Far forms need a segment, which a flat binary lacks. NASM lets some 64-bit registers through in
 * the other modes, and encodes the 32-bit ones. */
static bool can_be_sampled(const x86_form *form, unsigned bits)
{
    for (size_t index = 0; index < form->operand_count; index++) {
        const x86_pattern *pattern = &x86_patterns[form->patterns[index]];
        if (pattern->tail == X86_TAIL_FAR ||
            (bits != 64 && (pattern->tolerated & TRAITS_KIND) == TRAIT(X86_CLASS_GPR64)))
            return false;
    }
    return form->shape & SHAPE_BITS(bits) && !(form->flags & X86_FORM_NEW);
}

static sample_list make_samples(unsigned bits, unsigned *seed)
{
    sample_list samples = {0};
    for (x86_mnemonic mnemonic = 1; mnemonic <= (x86_mnemonic)x86_mnemonic_count(); mnemonic++) {
        for (const x86_form *form = x86_first_form(mnemonic); form < x86_forms_end(mnemonic);
             form++) {
            if (!can_be_sampled(form, bits))
                continue;
            for (int copy = form->scheme == X86_SCHEME_LEGACY ? 3 : 1; copy > 0; copy--)
                VECTOR_PUSH(&samples, make_sample(mnemonic, form, bits, FOR_NASM, seed));
        }
    }
    return samples;
}

static machine_code encode(const x86_instruction *instruction, const x86_mode *mode,
                           uint32_t *warnings)
{
    machine_code code = {0};
    x86_encoding encoding;
    if (!x86_encode(instruction, mode, 0, &encoding))
        return code;
    code.size = encoding.size;
    memcpy(code.bytes, encoding.bytes, code.size);
    for (const x86_field *field = encoding.fields; field < encoding.fields + encoding.field_count;
         field++) {
        assert_int_equal(field->kind, X86_FIELD_RELATIVE);
        int64_t distance = instruction->operands[field->operand].value - encoding.size;
        memcpy(code.bytes + field->offset, &distance, field->size);
    }
    *warnings = encoding.warnings;
    return code;
}

static void print_code(const char *author, const sample *source, const machine_code *code,
                       unsigned bits)
{
    printf("    %s:", author);
    for (size_t index = 0; index < code->size; index++)
        printf(" %02x", code->bytes[index]);
    printf(" %s\n", code->size ? ask_zydis(source, code, bits).text : "refused");
}

static bool check_sample(const sample *source, const x86_mode *mode, const machine_code *nasm)
{
    char name[32];
    snprintf(name, sizeof name, "%.*s",
             STRING_ARGS(x86_mnemonic_name(source->instruction.mnemonic)));
    uint32_t warnings = 0;
    machine_code ours = encode(&source->instruction, mode, &warnings);
    decoding meaning = ask_zydis(source, &ours, mode->bits);
    bool has_own_name = strcmp(meaning.mnemonic, name) == 0;
    /* Zydis refuses what the processor would, and the encoder warns of. */
    bool is_undecodable =
        is_listed(name, beyond_zydis) ||
        warnings & (1U << X86_WARN_REGISTERS_OVERLAP | 1U << X86_WARN_NOT_LOCKABLE);
    bool is_faithful = meaning.has_same_operands && (has_own_name || is_listed(name, aliases));

    bool is_right;
    if (ours.size == nasm->size && memcmp(ours.bytes, nasm->bytes, ours.size) == 0)
        is_right = !has_own_name || is_faithful || is_undecodable;
    else if (nasm->size && !is_listed(name, faulty_in_nasm))
        is_right = false;
    else
        is_right = ours.size && (is_faithful || is_undecodable);
    if (!is_right) {
        printf("bits %u, -O%c: %.*s\n", mode->bits, "01x"[mode->optimization],
               STRING_ARGS(buffer_string(&source->text)));
        print_code("lode", source, &ours, mode->bits);
        print_code("NASM", source, nasm, mode->bits);
    }
    return is_right;
}

static void check_mode(uint8_t bits)
{
    const char *seed_text = getenv("SEED");
    unsigned seed = seed_text ? (unsigned)strtoul(seed_text, NULL, 10) : 1;
    size_t wrong_count = 0;
    for (unsigned level = X86_OPTIMIZE_NONE; level <= X86_OPTIMIZE_ALL; level++) {
        x86_mode mode = {.bits = bits, .optimization = (uint8_t)level};
        sample_list samples = make_samples(bits, &seed);
        machine_code *answers = memory_allocate(samples.count, sizeof *answers);
        ask_nasm(samples.items, samples.count, &mode, answers);

        size_t accepted_count = 0;
        for (size_t index = 0; index < samples.count; index++) {
            accepted_count += answers[index].size > 0;
            wrong_count += !check_sample(&samples.items[index], &mode, &answers[index]);
            VECTOR_FREE(&samples.items[index].text);
        }
        assert_true(accepted_count > samples.count * 9 / 10);
        free(answers);
        VECTOR_FREE(&samples);
    }
    assert_int_equal(wrong_count, 0);
}

/* Returns false if the processor would read more or fewer bytes than the encoder wrote. */
static bool check_size_prefix(const sample *source, const x86_mode *mode, const char *prefix)
{
    uint32_t warnings = 0;
    x86_instruction instruction = source->instruction;
    machine_code plain = encode(&instruction, mode, &warnings);
    x86_add_prefix(&instruction, x86_find_prefix(string_from(prefix)));
    machine_code prefixed = encode(&instruction, mode, &warnings);
    if (!prefixed.size || measure_with_zydis(&plain, mode->bits) != plain.size)
        return true;
    size_t decoded_size = measure_with_zydis(&prefixed, mode->bits);
    if (!decoded_size || decoded_size == prefixed.size)
        return true;
    printf("bits %u: %s %.*s\n", mode->bits, prefix, STRING_ARGS(buffer_string(&source->text)));
    print_code("lode", source, &prefixed, mode->bits);
    return false;
}

static void size_prefixes_keep_the_decoded_length(void **state)
{
    (void)state;
    static const char *const prefixes[] = {"o16", "o32", "o64", "osp", "a16", "a32", "a64", "asp"};
    unsigned seed = 1;
    size_t wrong_count = 0;
    for (x86_mode mode = {.bits = 16, .optimization = X86_OPTIMIZE_ALL}; mode.bits <= 64;
         mode.bits *= 2) {
        sample_list samples = make_samples(mode.bits, &seed);
        VECTOR_EACH (source, &samples) {
            for (size_t index = 0; index < COUNT_OF(prefixes); index++)
                wrong_count += !check_size_prefix(source, &mode, prefixes[index]);
            VECTOR_FREE(&source->text);
        }
        VECTOR_FREE(&samples);
    }
    assert_int_equal(wrong_count, 0);
}

static void agrees_in_16_bits(void **state)
{
    (void)state;
    check_mode(16);
}

static void agrees_in_32_bits(void **state)
{
    (void)state;
    check_mode(32);
}

static void agrees_in_64_bits(void **state)
{
    (void)state;
    check_mode(64);
}

int main(void)
{
    char directory[] = "/tmp/lode-forms-XXXXXX";
    if (!mkdtemp(directory) || chdir(directory) != 0) {
        perror(directory);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_in_16_bits),
        cmocka_unit_test(agrees_in_32_bits),
        cmocka_unit_test(agrees_in_64_bits),
        cmocka_unit_test(size_prefixes_keep_the_decoded_length),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(directory);
    return failures;
}
