/* Explains why an instruction has no encoding. If no form matches, the reported cause is the
 * difference between the operands and the nearest form. */
#include "x86/cpu.h"
#include "x86/describe.h"
#include "x86/encoder.h"

#include <limits.h>

enum {
    MAX_LISTED_FORMS = 6,
    ALL_OPERANDS = -1,
};

typedef struct {
    x86_job job;
    const x86_instruction *instruction;
    lode_string name;
    const x86_form *first;
    const x86_form *end;
    bool is_gnu;
    x86_explanation result;
} inquiry;

PRINTF_LIKE(3) static void mark_operand(inquiry *self, int operand, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&self->result.message, format, arguments);
    va_end(arguments);
    self->result.operand = operand;
}

PRINTF_LIKE(2) static void add_hint(inquiry *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&self->result.hint, format, arguments);
    va_end(arguments);
}

/* The first operand from `start` on that has one of the traits, or ALL_OPERANDS. */
static int find_operand(const inquiry *self, int start, x86_traits traits)
{
    for (int index = start; index < self->instruction->operand_count; index++)
        if (self->job.traits[index] & traits)
            return index;
    return ALL_OPERANDS;
}

static bool is_in_mode(const inquiry *self, const x86_form *form)
{
    return form->shape & SHAPE_BITS(self->job.mode.bits);
}

/* ---- The nearest forms ---- */

static x86_traits measure_mismatch(const inquiry *self, const x86_form *form, unsigned index)
{
    return self->job.traits[index] & ~x86_patterns[form->patterns[index]].tolerated;
}

static bool is_of_same_family(x86_traits left, x86_traits right)
{
    x86_traits vector = TRAIT(X86_CLASS_MASK) - TRAIT(X86_CLASS_MMX);
    return (left & TRAITS_GENERAL && right & TRAITS_GENERAL) || (left & vector && right & vector);
}

/* How large a mistake each difference would be. */
enum {
    DISTANCE_NO_SIZE = 2,
    DISTANCE_KEYWORD = 5, /* or a decoration */
    DISTANCE_SPECIAL_CASE = 15,
    DISTANCE_REGISTER_SIZE = 20,
    DISTANCE_KIND = 30,
    DISTANCE_MODE = 500,
    DISTANCE_COUNT = 1000,
};

/* The destination is the least likely to be wrong, so later operands count a little less. */
static unsigned get_form_distance(const inquiry *self, const x86_form *form)
{
    unsigned distance = is_in_mode(self, form) ? 0 : DISTANCE_MODE;
    if (form->operand_count != self->instruction->operand_count)
        return distance + DISTANCE_COUNT;
    for (unsigned index = 0; index < form->operand_count; index++) {
        x86_traits traits = measure_mismatch(self, form, index);
        const x86_pattern *pattern = &x86_patterns[form->patterns[index]];
        if (is_of_same_family(traits, pattern->tolerated))
            distance += DISTANCE_REGISTER_SIZE - index;
        else if (traits & TRAITS_KIND)
            distance += DISTANCE_KIND - index;
        else if (traits)
            distance += traits == TRAIT_UNSIZED ? DISTANCE_NO_SIZE : DISTANCE_KEYWORD;
        /* The form is a special case, as for the accumulator, that these operands are not. */
        if (traits & (TRAITS_NUMBER_TO_15 | TRAITS_VALUE | TRAIT_NOT_OFFSET) &&
            self->job.traits[index] & pattern->tolerated & TRAITS_KIND)
            distance += DISTANCE_SPECIAL_CASE;
    }
    return distance;
}

/* The nearest form that is further than `previous`, or as far and after it. */
static const x86_form *find_next_nearest(const inquiry *self, const x86_form *previous)
{
    unsigned least = previous ? get_form_distance(self, previous) : 0;
    unsigned best_distance = UINT_MAX;
    const x86_form *best = nullptr;
    for (const x86_form *form = self->first; form < self->end; form++) {
        unsigned distance = get_form_distance(self, form);
        bool is_new = !previous || distance > least || (distance == least && form > previous);
        if (is_new && distance < best_distance) {
            best = form;
            best_distance = distance;
        }
    }
    return best;
}

static void list_forms(inquiry *self)
{
    lode_buffer list = {};
    lode_buffer item = {};
    unsigned count = 0;
    const x86_form *form = find_next_nearest(self, nullptr);
    for (; form && count < MAX_LISTED_FORMS; form = find_next_nearest(self, form)) {
        item.count = 0;
        buffer_format(&item, "'%.*s%s", STRING_ARGS(self->name), form->operand_count ? " " : "");
        x86_describe_form(&item, form);
        buffer_format(&item, "'");
        lode_string listed = buffer_string(&list);
        if (is_in_mode(self, form) && !memmem(listed.data, listed.size, item.items, item.count))
            buffer_format(&list, "%s%.*s", count++ ? ", " : "", STRING_ARGS(buffer_string(&item)));
    }
    const char *introduction = count == 1 ? "its only form is" : "its forms are";
    add_hint(self, "%s %.*s", form ? "its nearest forms are" : introduction,
             STRING_ARGS(buffer_string(&list)));
    VECTOR_FREE(&list);
    VECTOR_FREE(&item);
}

/* ---- A form fits the operands, but something else is in the way ---- */

static const char *get_prefix_name(const inquiry *self, unsigned slot)
{
    return x86_prefixes[self->instruction->prefixes[slot]].name;
}

static void hint_at_64_bits(inquiry *self)
{
    add_hint(self, "this code is %u-bit; for 64-bit code write %s", self->job.mode.bits,
             self->is_gnu ? "'.code64', or use --64" : "'bits 64', or use -f elf64");
}

static void explain_mode(inquiry *self, bool is_whole_mnemonic)
{
    const char *which = is_whole_mnemonic ? "" : "this form of ";
    if (self->job.mode.bits == 64) {
        mark_operand(self, ALL_OPERANDS, "%s'%.*s' does not exist in 64-bit mode", which,
                     STRING_ARGS(self->name));
    } else {
        mark_operand(self, ALL_OPERANDS, "%s'%.*s' exists only in 64-bit mode", which,
                     STRING_ARGS(self->name));
        hint_at_64_bits(self);
    }
    if (self->job.mode.bits == 64 && !is_whole_mnemonic)
        list_forms(self);
}

static void explain_broadcast(inquiry *self, const x86_form *form)
{
    int index = find_operand(self, 0, TRAIT_BROADCAST);
    const x86_pattern *pattern = &x86_patterns[form->patterns[index]];
    mark_operand(self, index, "this broadcast does not fill the %u bits of the operand",
                 8U * pattern->size);
    add_hint(self, "write '%s [...]{1to%u}'", x86_size_keyword(pattern->element_size),
             (unsigned)pattern->size / pattern->element_size);
}

static void explain_rejection(inquiry *self, const x86_form *form, x86_error error)
{
    if (error == X86_WRONG_BROADCAST) {
        explain_broadcast(self, form);
    } else if (error == X86_WRONG_CPU) {
        mark_operand(self, ALL_OPERANDS,
                     "this form of '%.*s' needs cpu %s, but the source chose cpu %s",
                     STRING_ARGS(self->name), x86_cpu_name(form->cpu),
                     x86_cpu_name(x86_cpu_level(&self->job.mode)));
    } else if (error == X86_WRONG_SCHEME && !self->instruction->prefixes[X86_SLOT_SCHEME]) {
        mark_operand(self, ALL_OPERANDS, "this form of '%.*s' needs %s, which 'cpu' has turned off",
                     STRING_ARGS(self->name), form->scheme == X86_SCHEME_EVEX ? "EVEX" : "VEX");
    } else if (error == X86_KEYWORD_MISSING) {
        mark_operand(self, ALL_OPERANDS, "the mask width of '%.*s' is not given",
                     STRING_ARGS(self->name));
        add_hint(self,
                 "add the width to the mnemonic, or a size keyword such as 'word' to an operand");
    } else {
        static const uint8_t prefix_slots[] = {
            [X86_WRONG_OPERAND_SIZE_PREFIX] = X86_SLOT_OPERAND_SIZE,
            [X86_WRONG_ADDRESS_SIZE_PREFIX] = X86_SLOT_ADDRESS_SIZE,
            [X86_WRONG_SCHEME] = X86_SLOT_SCHEME,
            [X86_WRONG_NO_FLAGS_PREFIX] = X86_SLOT_NO_FLAGS,
            [X86_WRONG_ZERO_UPPER_PREFIX] = X86_SLOT_ZERO_UPPER,
            [X86_WRONG_REPEAT_PREFIX] = X86_SLOT_REPEAT,
        };
        mark_operand(self, ALL_OPERANDS, "this form of '%.*s' cannot take the prefix '%s'",
                     STRING_ARGS(self->name), get_prefix_name(self, prefix_slots[error]));
    }
}

static bool explain_fitting_form(inquiry *self)
{
    const x86_form *best = nullptr;
    x86_error best_fault = X86_NOT_APPLICABLE;
    bool fits_other_mode = false;
    for (const x86_form *form = self->first; form < self->end; form++) {
        if (form->operand_count != self->instruction->operand_count ||
            !x86_patterns_fit(&self->job, form))
            continue;
        x86_error error = x86_check_form(&self->job, form);
        if (!is_in_mode(self, form)) {
            fits_other_mode = true;
        } else if (error > best_fault) {
            best = form;
            best_fault = error;
        }
    }
    if (best)
        explain_rejection(self, best, best_fault);
    else if (fits_other_mode)
        explain_mode(self, false);
    return best || fits_other_mode;
}

/* ---- No form fits the operands ---- */

/* `counts` has a bit for each number of operands that some form takes. */
static void explain_count(inquiry *self, unsigned counts)
{
    bool takes_none = counts == 1U << 0;
    lode_buffer *message = &self->result.message;
    unsigned written = self->instruction->operand_count;
    mark_operand(self, ALL_OPERANDS, "'%.*s' takes ", STRING_ARGS(self->name));
    size_t listed = 0;
    for (unsigned count = 0; count <= X86_FORM_OPERANDS; count++) {
        if (counts & 1U << count) {
            x86_append_separator(message, listed++, (size_t)__builtin_popcount(counts), "or");
            buffer_format(message, takes_none ? "no" : "%u", count);
        }
    }
    buffer_format(message, " operand%s, but has %u here", counts == 1U << 1 ? "" : "s", written);
    if (!takes_none)
        list_forms(self);
}

static void explain_missing_size(inquiry *self, const x86_form *nearest, unsigned index)
{
    x86_traits keywords = 0;
    for (const x86_form *form = self->first; form < self->end; form++)
        if (get_form_distance(self, form) == get_form_distance(self, nearest))
            keywords |= x86_patterns[form->patterns[index]].tolerated & TRAITS_SIZE;
    keywords &= ~TRAIT_UNSIZED;

    static const uint8_t sizes[] = {1, 2, 4, 8, 10, 16, 32, 64};
    mark_operand(self, (int)index, "the size of this operand is not specified");
    add_hint(self, "write ");
    size_t listed = 0;
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        if (keywords & x86_size_trait(sizes[size])) {
            x86_append_separator(&self->result.hint, listed++,
                                 (size_t)__builtin_popcountll(keywords), "or");
            add_hint(self, "'%s'", x86_size_keyword(sizes[size]));
        }
    }
    add_hint(self, " before it");
}

static unsigned get_operand_size(const x86_operand *operand)
{
    if (operand->kind != X86_OPERAND_REGISTER)
        return operand->size;
    return X86_CLASS_OF(operand->reg) <= X86_CLASS_GPR64 ? x86_register_size(operand->reg) : 0;
}

/* True if the form requires the operand to be as large as another one, and it is not. */
static bool explain_unequal_sizes(inquiry *self, const x86_form *form, unsigned index)
{
    const x86_operand *operands = self->instruction->operands;
    unsigned other = index == 0 ? 1 : 0;
    if (form->operand_count < 2 || !get_operand_size(&operands[index]) ||
        !get_operand_size(&operands[other]) ||
        get_operand_size(&operands[index]) == get_operand_size(&operands[other]) ||
        x86_patterns[form->patterns[index]].size != get_operand_size(&operands[other]))
        return false;

    unsigned later = index + other;
    lode_buffer *message = &self->result.message;
    mark_operand(self, (int)later, "the operands differ in size: ");
    x86_describe_operand(message, &operands[0]);
    buffer_format(message, " has %u bits, and ", 8 * get_operand_size(&operands[0]));
    x86_describe_operand(message, &operands[later]);
    buffer_format(message, " has %u", 8 * get_operand_size(&operands[later]));
    if (string_equal(self->name, STRING("mov")) &&
        get_operand_size(&operands[0]) > get_operand_size(&operands[1]) &&
        operands[0].kind == X86_OPERAND_REGISTER && operands[1].kind != X86_OPERAND_IMMEDIATE)
        add_hint(self, "to widen a value, use 'movzx' or 'movsx'");
    return true;
}

static bool explain_decoration(inquiry *self, unsigned index, x86_traits traits)
{
    static const struct {
        x86_traits trait;
        char words[48];
    } decorations[] = {
        {TRAIT_MASK, "a mask"},
        {TRAIT_ZEROING, "{z}"},
        {TRAIT_BROADCAST, "a broadcast"},
        {TRAIT_ROUNDING, "a rounding mode"},
        {TRAIT_SAE, "{sae}"},
        {TRAIT_NUMBER_TO_31, "a register above 15, as it has no EVEX encoding"},
        {TRAIT_EXTENDED_ADDRESS, "an address with one of r16 to r31"},
        {TRAIT_SET_OF_FOUR | TRAIT_IMPOSSIBLE, "this register set or broadcast"},
        {TRAIT_SHORT, "'short'"},
        {TRAIT_NEAR, "'near'"},
        {TRAIT_FAR, "'far'"},
        {TRAIT_TO, "'to'"},
        {TRAIT_BEFORE_COLON, "a colon"},
    };
    for (size_t entry = 0; entry < COUNT_OF(decorations); entry++) {
        if (traits & decorations[entry].trait) {
            mark_operand(self, (int)index, "operand %u of this form of '%.*s' cannot take %s",
                         index + 1, STRING_ARGS(self->name), decorations[entry].words);
            return true;
        }
    }
    return false;
}

static void explain_combination(inquiry *self, int operand)
{
    unsigned count = self->instruction->operand_count;
    mark_operand(self, operand, "no form of '%.*s' takes ", STRING_ARGS(self->name));
    for (unsigned index = 0; index < count; index++) {
        x86_append_separator(&self->result.message, index, count, "and");
        x86_describe_operand(&self->result.message, &self->instruction->operands[index]);
    }
    list_forms(self);
}

static void explain_mismatch(inquiry *self)
{
    const x86_form *form = find_next_nearest(self, nullptr);
    unsigned wrong_count = 0;
    unsigned index = 0;
    x86_traits all = 0;
    for (unsigned candidate = form->operand_count; candidate-- > 0;) {
        if (measure_mismatch(self, form, candidate)) {
            all |= measure_mismatch(self, form, candidate);
            index = candidate;
            wrong_count++;
        }
    }
    x86_traits traits = measure_mismatch(self, form, index);
    if (all == TRAIT_UNSIZED) {
        explain_missing_size(self, form, index);
    } else if (!(all & TRAITS_KIND) && explain_decoration(self, index, traits)) {
        return;
    } else if (traits & TRAITS_MEMORY &&
               x86_patterns[form->patterns[index]].tolerated & TRAITS_MEMORY) {
        mark_operand(self, (int)index,
                     traits & TRAIT_MEMORY ? "'%.*s' needs a vector register as the index"
                                           : "'%.*s' cannot use this register as an index",
                     STRING_ARGS(self->name));
        list_forms(self);
    } else if (wrong_count > 1 || !explain_unequal_sizes(self, form, index)) {
        explain_combination(self, wrong_count == 1 ? (int)index : ALL_OPERANDS);
    }
}

/* "pop ebp", from a book about 32-bit code. */
static bool explain_narrow_register(inquiry *self)
{
    x86_instruction wider = *self->instruction;
    x86_register *reg = &wider.operands[0].reg;
    if (wider.operand_count != 1 || wider.operands[0].kind != X86_OPERAND_REGISTER ||
        X86_CLASS_OF(*reg) != X86_CLASS_GPR32)
        return false;
    *reg = X86_REGISTER(X86_CLASS_GPR64, X86_NUMBER_OF(*reg));
    x86_encoding encoding;
    if (!x86_encode(&wider, &self->job.mode, 0, &encoding))
        return false;
    mark_operand(self, 0, "in 64-bit mode, '%.*s' takes no 32-bit register",
                 STRING_ARGS(self->name));
    add_hint(self, "use the 64-bit one, or assemble 32-bit code with %s",
             self->is_gnu ? "'--32' or '.code32'" : "'-f elf32' or 'bits 32'");
    return true;
}

static void explain_no_form(inquiry *self)
{
    unsigned counts = 0;
    for (const x86_form *form = self->first; form < self->end; form++)
        if (is_in_mode(self, form))
            counts |= 1U << form->operand_count;
    int memory = find_operand(self, 0, TRAITS_MEMORY);

    if (!counts) {
        explain_mode(self, true);
    } else if (explain_narrow_register(self) || explain_fitting_form(self)) {
        return;
    } else if (!(counts & 1U << self->instruction->operand_count)) {
        explain_count(self, counts);
    } else if (memory >= 0 && find_operand(self, memory + 1, TRAITS_MEMORY) >= 0) {
        mark_operand(self, ALL_OPERANDS, "no form of '%.*s' takes two memory operands",
                     STRING_ARGS(self->name));
        add_hint(self, "load one into a register first");
    } else {
        explain_mismatch(self);
    }
}

/* ---- A form was chosen, but cannot be encoded ---- */

/* Each blames the first operand that has one of the traits. */
static const struct {
    x86_error error;
    x86_traits traits;
    char message[80];
    char hint[96];
} faults[] = {
    {X86_WRONG_SCHEME, 0, "this prefix needs an instruction on its line", ""},
    {X86_MIXED_ADDRESS_SIZES, TRAITS_MEMORY,
     "the address size is not consistent, or does not exist in this mode", ""},
    {X86_BAD_ADDRESS_REGISTER, TRAITS_MEMORY, "a register here cannot be part of an address",
     "an address takes general registers of 16, 32 or 64 bits"},
    {X86_BAD_16_BIT_ADDRESS, TRAITS_MEMORY, "there is no such 16-bit address",
     "it can add one of bx and bp to one of si and di, with no scale"},
    {X86_BAD_SCALE, TRAITS_MEMORY, "an index can be multiplied only by 1, 2, 4 or 8",
     "with no base register, 3, 5 and 9 work too"},
    {X86_STACK_POINTER_AS_INDEX, TRAITS_MEMORY, "the stack pointer cannot be an index",
     "it can appear once in an address, and not multiplied"},
    {X86_BAD_DISPLACEMENT_SIZE, TRAITS_MEMORY,
     "this address cannot have a displacement of that size",
     "the size of the data goes before the bracket"},
    {X86_CANNOT_BE_RIP_RELATIVE, TRAITS_MEMORY,
     "this instruction cannot take an address that is relative to rip",
     "load the address into a register with 'lea' first"},
    {X86_ADDRESS_OUT_OF_RANGE, TRAITS_MEMORY,
     "this address does not fit in a sign-extended 32-bit displacement",
     "load it into a register first or, if it is below 4 GiB, write [a32 ADDRESS]"},
    {X86_NEEDS_64_BITS, 0, "o64, {rex} and {rex2} exist only in 64-bit mode", ""},
    {X86_HIGH_BYTE_WITH_REX, TRAIT(X86_CLASS_GPR8_HIGH),
     "ah, bh, ch and dh cannot be used in an instruction that needs a REX prefix",
     "REX is needed for 64-bit operands, for r8 to r31, and for spl, bpl, sil and dil"},
    {X86_NEEDS_VEX3, 0, "this instruction does not fit the two-byte prefix that {vex2} asks for",
     "write {vex}, which is as short as it can be"},
    {X86_NEEDS_APX, 0, "the REX2 prefix and r16 to r31 are newer than the chosen cpu", ""},
    {X86_COUNT_IS_ADDRESS, TRAIT_IMMEDIATE, "this count must be a number, not an address", ""},
    {X86_TOO_LONG, 0, "this instruction is longer than the processor's limit of 15 bytes",
     "load the immediate or the address into a register first"},
    {X86_BAD_SEGMENT_PREFIX, TRAITS_MEMORY, "segr6 and segr7 cannot override a segment", ""},
    {X86_LOCK_WITH_CR8, 0, "'lock' cannot be added: it is how this mode names cr8 to cr15", ""},
    {X86_ROUNDING_WITH_MEMORY, TRAITS_MEMORY,
     "a rounding mode or {sae} cannot go with a memory operand", "use a register"},
    {X86_ZEROING_WITHOUT_MASK, TRAIT_ZEROING, "{z} needs a mask", "write one of {k1} to {k7} too"},
    {X86_ZEROING_MEMORY, TRAIT_ZEROING, "{z} cannot apply to a destination in memory",
     "a masked store leaves the other elements unchanged"},
    {X86_MASK_MISSING, TRAITS_KIND, "a gather or scatter needs a mask",
     "write one of {k1} to {k7} after the first operand"},
    {X86_FAR_NUMBER, TRAIT_FAR, "a plain number has no segment for 'far' to use",
     "write SEGMENT:OFFSET"},
};

static bool is_only_in_64_bits(x86_register reg)
{
    x86_register_class class = X86_CLASS_OF(reg);
    return class == X86_CLASS_GPR64 || X86_NUMBER_OF(reg) >= (class == X86_CLASS_GPR8 ? 4U : 8U);
}

/* The commonest cause of all in 16- and 32-bit code, so it is looked for first. */
static bool explain_register_of_64_bits(inquiry *self)
{
    for (int index = 0; index < self->instruction->operand_count; index++) {
        const x86_operand *operand = &self->instruction->operands[index];
        x86_register reg = is_only_in_64_bits(operand->reg) ? operand->reg : operand->index;
        if (is_only_in_64_bits(reg)) {
            mark_operand(self, index, "'");
            x86_append_register_name(&self->result.message, reg);
            mark_operand(self, index, "' exists only in 64-bit mode");
            hint_at_64_bits(self);
            return true;
        }
    }
    return false;
}

static void explain_fault(inquiry *self, x86_error error)
{
    size_t index = 0;
    while (faults[index].error != error)
        index++;
    mark_operand(self, find_operand(self, 0, faults[index].traits), "%s", faults[index].message);
    add_hint(self, "%s", faults[index].hint);
    if (error == X86_MIXED_ADDRESS_SIZES)
        add_hint(self, "its registers must all have %u bits, or all %u", self->job.mode.bits,
                 self->job.mode.bits == 32 ? 16U : 32U);
}

x86_explanation x86_explain_failure(const x86_instruction *instruction, const x86_mode *mode,
                                    int64_t address, x86_syntax syntax)
{
    x86_encoding encoding;
    inquiry self = {
        .instruction = instruction,
        .name = x86_mnemonic_name(instruction->mnemonic),
        .first = x86_first_form(instruction->mnemonic),
        .end = x86_forms_end(instruction->mnemonic),
        .is_gnu = syntax == X86_SYNTAX_GNU,
        .result.operand = ALL_OPERANDS,
    };
    x86_start_job(&self.job, instruction, mode, address, &encoding);
    x86_error error = x86_run_job(&self.job);
    if (!error || (mode->bits != 64 && explain_register_of_64_bits(&self)))
        return self.result;
    if (error == X86_NO_FORM)
        explain_no_form(&self);
    else
        explain_fault(&self, error);
    return self.result;
}
