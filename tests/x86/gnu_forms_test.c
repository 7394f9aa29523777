/* Compares the table with GNU as, on random operands: every VEX, EVEX and new form, and every
 * legacy form with a REX2 prefix. SEED in the environment picks other operands. */
#include "oracles.h"

#include "base/memory.h"
#include "x86/encoder.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

constexpr int SAMPLES_PER_FORM = 4;
constexpr uint32_t OBSOLETE_WARNINGS =
    1U << X86_WARN_OBSOLETE_NOP | 1U << X86_WARN_OBSOLETE_REMOVED;

/* Each list is one pattern for fnmatch(). */

/* The names, or some of their forms, that only NASM has. */
static const char missing_in_gnu_as[] =
    "@(@(add|and|andn|not|or|ortest|test|xnor|xor|mov|sh[lr]|shift[lr]|ksh[lr]|?(k)unpck)[bwdq]|"
    "unpck@(bw|wd|dq)|kmov|"
    "vf*@(123|312|321)??|vp?(n)m@(add|sub)*h|vendscale?h|vgetm@(ax|in)?h|v*pch|v4dpwssd*|vmovntqq|"
    "vmovqq?|vldqqu|"
    "vpcmp@(ge|ngt|gtu)*|hint_nop*|brkpt|nop2|monitor?|rolx|salx|"
    "vbcstnebf16ps|set*zu|ccmp|ctest|push?(p)|pop?(p)|mov|movzx?(d)|rmpread|cmpxchg486|[ix]bts|"
    "jmpe|umov|"
    "@(rs|sv)@(dc|ldt|ts)|p@(add|sub)siw|paveb|pdistib|pfr*v|pmachriw|pmagw|pmulhr@(iw|wa|wc)|pmv*"
    "b)";

/* GNU as allows fewer sizes of some operands, or a rounding mode only where it has an effect. */
static const char stricter_in_gnu_as[] = "@(kmov[bw]|v4f?(n)maddss|vcvtps2ph|vcvt?(u)si2sd|vcvt?(u)"
                                         "dq2pd|vmovw|vpbroadcast[bw]|?(v)p@(ext|ins)r[bwd]|"
                                         "enterq|lar|lsl|l[fgs]s|punpckl*|rdpid)";

/* GNU as selects another encoding with the same meaning for some operands. */
static const char other_choice_in_gnu_as[] = "@(vf?(n)m@(add|sub|addsub|subadd)[ps][sd]|vpperm|?(v)"
                                             "pextrw|pinsrw|movmskp?|lar|lsl|lkgs|str|mov|xchg)";

typedef struct {
    VECTOR(sample) samples; /* SAMPLES_PER_FORM for each form */
    VECTOR(machine_code) expected;
} sample_set;

static bool is_listed(const sample *source, const char *list)
{
    char name[32];
    snprintf(name, sizeof name, "%.*s",
             STRING_ARGS(x86_mnemonic_name(source->instruction.mnemonic)));
    return fnmatch(list, name, FNM_EXTMATCH) == 0;
}

/* GNU syntax has no optional operands, and other ways to write a branch or a mask's width. */
static bool can_be_sampled(const x86_form *form, unsigned bits)
{
    for (size_t index = 0; index < form->operand_count; index++) {
        const x86_pattern *pattern = &x86_patterns[form->patterns[index]];
        if ((__builtin_popcount(pattern->locations) > 1 && form->scheme != X86_SCHEME_LEGACY) ||
            (pattern->tolerated & TRAIT_IMMEDIATE && !(pattern->tolerated & TRAIT_UNSIZED)) ||
            pattern->tail == X86_TAIL_RELATIVE || pattern->tail == X86_TAIL_OFFSET ||
            pattern->tolerated &
                (TRAIT_FAR | TRAIT_NEAR | TRAIT(X86_CLASS_X87) | TRAIT(X86_CLASS_BOUND)) ||
            (bits != 64 && (pattern->tolerated & TRAITS_KIND) == TRAIT(X86_CLASS_GPR64)))
            return false;
    }
    bool is_covered = form->scheme != X86_SCHEME_LEGACY || form->flags & X86_FORM_NEW ||
                      (bits == 64 && x86_allows_rex2(form) &&
                       form->locations & (X86_LOCATION_RM | X86_LOCATION_OPCODE));
    return is_covered && form->shape & SHAPE_BITS(bits) && !(form->flags & X86_FORM_NEEDS_KEYWORD);
}

/* Draws operands until the encoder accepts them without a warning. */
static void add_sample(sample_set *set, x86_mnemonic mnemonic, const x86_form *form, uint8_t bits,
                       unsigned *seed)
{
    x86_mode mode = {.bits = bits, .optimization = X86_OPTIMIZE_IMMEDIATES};
    for (int attempt = 0; attempt < 200; attempt++) {
        sample source = make_sample(mnemonic, form, bits, FOR_GNU_AS, seed);
        x86_encoding encoding;
        if (x86_encode(&source.instruction, &mode, 0, &encoding) &&
            !(encoding.warnings & ~OBSOLETE_WARNINGS)) {
            machine_code code = {.size = encoding.size};
            memcpy(code.bytes, encoding.bytes, code.size);
            VECTOR_PUSH(&set->samples, source);
            VECTOR_PUSH(&set->expected, code);
            return;
        }
        VECTOR_FREE(&source.text);
    }
    fail_msg("a form of '%.*s' has no valid operands", STRING_ARGS(x86_mnemonic_name(mnemonic)));
}

static sample_set make_samples(uint8_t bits)
{
    const char *seed_text = getenv("SEED");
    unsigned seed = seed_text ? (unsigned)strtoul(seed_text, nullptr, 10) : 1;
    sample_set set = {};
    for (x86_mnemonic mnemonic = 1; mnemonic <= (x86_mnemonic)x86_mnemonic_count(); mnemonic++)
        for (const x86_form *form = x86_first_form(mnemonic); form < x86_forms_end(mnemonic);
             form++)
            for (int copy = 0; copy < SAMPLES_PER_FORM && can_be_sampled(form, bits); copy++)
                add_sample(&set, mnemonic, form, bits, &seed);
    return set;
}

/* NASM writes the operand-size prefix before the address-size prefix. */
static void swap_size_prefixes(machine_code *code)
{
    if (code->size > 2 && code->bytes[0] == 0x67 && code->bytes[1] == 0x66) {
        code->bytes[0] = 0x66;
        code->bytes[1] = 0x67;
    }
}

static bool is_same_code(machine_code left, machine_code right)
{
    swap_size_prefixes(&left);
    swap_size_prefixes(&right);
    return left.size == right.size && memcmp(left.bytes, right.bytes, left.size) == 0;
}

static void print_mismatch(const sample *source, const machine_code *ours,
                           const machine_code *theirs)
{
    printf("%.*s\t", STRING_ARGS(buffer_string(&source->text)));
    for (size_t index = 0; index < ours->size; index++)
        printf("%02x", ours->bytes[index]);
    printf("\tGNU as: %s", theirs->size ? "" : "rejected");
    for (size_t index = 0; index < theirs->size; index++)
        printf("%02x", theirs->bytes[index]);
    printf("\n");
}

static bool is_known_difference(const sample *source, const machine_code *theirs)
{
    if (theirs->size)
        return is_listed(source, other_choice_in_gnu_as);
    return is_listed(source, missing_in_gnu_as) || is_listed(source, stricter_in_gnu_as);
}

static void check_mode(uint8_t bits)
{
    sample_set set = make_samples(bits);
    machine_code *answers = memory_allocate(set.samples.count, sizeof *answers);
    ask_gnu_as(set.samples.items, set.samples.count, bits, answers);
    size_t same_count = 0;
    size_t wrong_count = 0;
    for (size_t index = 0; index < set.samples.count; index++) {
        sample *source = &set.samples.items[index];
        if (is_same_code(set.expected.items[index], answers[index])) {
            same_count++;
        } else if (!is_known_difference(source, &answers[index])) {
            print_mismatch(source, &set.expected.items[index], &answers[index]);
            wrong_count++;
        }
        VECTOR_FREE(&source->text);
    }
    printf("%u bits: %zu of %zu samples are identical\n", bits, same_count, set.samples.count);
    assert_true(same_count > set.samples.count * 8 / 10);
    fflush(stdout);
    free(answers);
    VECTOR_FREE(&set.samples);
    VECTOR_FREE(&set.expected);
    assert_int_equal(wrong_count, 0);
}

static void agrees_in_32_bits([[maybe_unused]] void **state)
{
    check_mode(32);
}

static void agrees_in_64_bits([[maybe_unused]] void **state)
{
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
        cmocka_unit_test(agrees_in_32_bits),
        cmocka_unit_test(agrees_in_64_bits),
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    rmdir(directory);
    return failures;
}
