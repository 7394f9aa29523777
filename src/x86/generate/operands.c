/* Turns an operand of the table, such as "V/m/b32" or "far m16", into a pattern. */
#include "x86/generate/generate.h"

static const struct {
    const char *name;
    x86_register_class class;
    unsigned size;
} register_classes[] = {
    {"r8", X86_CLASS_GPR8, 1},   {"r16", X86_CLASS_GPR16, 2},    {"r32", X86_CLASS_GPR32, 4},
    {"r64", X86_CLASS_GPR64, 8}, {"sreg", X86_CLASS_SEGMENT, 2}, {"cr", X86_CLASS_CONTROL, 0},
    {"dr", X86_CLASS_DEBUG, 0},  {"tr", X86_CLASS_TEST, 0},      {"st", X86_CLASS_X87, 10},
    {"mm", X86_CLASS_MMX, 8},    {"xmm", X86_CLASS_XMM, 16},     {"ymm", X86_CLASS_YMM, 32},
    {"zmm", X86_CLASS_ZMM, 64},  {"k", X86_CLASS_MASK, 0},       {"k8", X86_CLASS_MASK, 1},
    {"k16", X86_CLASS_MASK, 2},  {"k32", X86_CLASS_MASK, 4},     {"k64", X86_CLASS_MASK, 8},
    {"bnd", X86_CLASS_BOUND, 0}, {"tmm", X86_CLASS_TILE, 0},
};

/* A size of zero stands for the operand size, but at most four bytes. */
static const struct {
    const char *name;
    x86_tail tail;
    unsigned size;
    x86_traits refused;
} immediates[] = {
    {"i", X86_TAIL_WRAPPING, 0, 0},
    {"i8", X86_TAIL_WRAPPING, 1, 0},
    {"i16", X86_TAIL_WRAPPING, 2, 0},
    {"i32", X86_TAIL_WRAPPING, 4, 0},
    {"i64", X86_TAIL_WRAPPING, 8, 0},
    {"u8", X86_TAIL_UNSIGNED, 1, 0},
    {"minus8", X86_TAIL_NEGATED, 1, 0},
    {"s8", X86_TAIL_SIGNED, 1, 0},
    {"fits_s8", X86_TAIL_SIGNED, 1, TRAIT_NOT_BYTE_AS_DWORD},
    {"fits_s32", X86_TAIL_SIGNED, 4, TRAIT_NOT_SIGNED_DWORD},
    {"fits_u32", X86_TAIL_WRAPPING, 4, TRAIT_NOT_UNSIGNED_DWORD},
    {"rel", X86_TAIL_RELATIVE, 0, 0},
    {"rel8", X86_TAIL_RELATIVE, 1, 0},
    {"ptr", X86_TAIL_FAR, 0, 0},
};

static x86_register_class get_general_class(unsigned size)
{
    return size == 1 ? X86_CLASS_GPR8
                     : (x86_register_class)(X86_CLASS_GPR16 + __builtin_ctz(size / 2));
}

/* The smallest register of at least `size` bytes. */
static x86_register_class get_vector_class(unsigned size, const row_sizes *sizes)
{
    if (sizes->vector_size == 8)
        return X86_CLASS_MMX;
    return size <= 16 ? X86_CLASS_XMM
                      : (x86_register_class)(X86_CLASS_XMM + __builtin_ctz(size / 16));
}

/* V is the whole vector; H, Q and E are a half, a quarter and an eighth. Zero for other text. */
static unsigned get_vector_part(lode_string text, const row_sizes *sizes)
{
    static const char parts[] = "VHQE";
    const char *part = text.size == 1 ? strchr(parts, text.data[0]) : nullptr;
    return part ? sizes->vector_size >> (part - parts) : 0;
}

static x86_traits any_number(const row_sizes *sizes)
{
    return TRAITS_NUMBER_TO_15 | (sizes->scheme == X86_SCHEME_EVEX ? TRAIT_NUMBER_TO_31 : 0);
}

static void add_registers(x86_pattern *pattern, x86_register_class class, unsigned size,
                          const row_sizes *sizes)
{
    pattern->tolerated |= TRAIT(class) | any_number(sizes);
    if (class == X86_CLASS_GPR8 && sizes->scheme == X86_SCHEME_LEGACY)
        pattern->tolerated |= TRAIT(X86_CLASS_GPR8_HIGH);
    pattern->size = (uint8_t)size;
}

static bool parse_register_class(lode_string text, const row_sizes *sizes, x86_pattern *pattern)
{
    unsigned part = get_vector_part(text, sizes);
    if (part) {
        add_registers(pattern, get_vector_class(part, sizes), part, sizes);
        return true;
    }
    if (is_word(text, "low8")) {
        pattern->tolerated |= TRAIT(X86_CLASS_GPR8) | TRAITS_NUMBER_TO_15;
        return true;
    }
    if (is_word(text, "r") && sizes->operand_size) {
        add_registers(pattern, get_general_class(sizes->operand_size), sizes->operand_size, sizes);
        return true;
    }
    for (size_t index = 0; index < COUNT_OF(register_classes); index++) {
        if (is_word(text, register_classes[index].name)) {
            add_registers(pattern, register_classes[index].class, register_classes[index].size,
                          sizes);
            return true;
        }
    }
    return false;
}

/* "acc", or the name of one of the first six registers of a class. */
static bool parse_fixed_register(lode_string text, const row_sizes *sizes, x86_pattern *pattern)
{
    if (is_word(text, "acc")) {
        pattern->tolerated |= TRAIT(get_general_class(sizes->operand_size)) | TRAIT_NUMBER(0);
        return true;
    }
    lode_buffer name = {};
    for (x86_register_class kind = X86_CLASS_GPR8; kind <= X86_CLASS_XMM; kind++) {
        for (unsigned number = x86_first_register(kind); number < 6; number++) {
            name.count = 0;
            x86_append_register_name(&name, X86_REGISTER(kind, number));
            if (string_equal(text, buffer_string(&name))) {
                pattern->tolerated |= TRAIT(kind) | TRAIT_NUMBER(number);
                return true;
            }
        }
    }
    return false;
}

/* "m" has the size of the register before it, or else the operand size. With a size, the keyword
 * may be left out after "?", and wherever emit.c finds that no other form could be meant. */
static bool parse_memory(lode_string text, const row_sizes *sizes, x86_pattern *pattern)
{
    x86_traits traits = TRAIT_MEMORY | TRAIT_NOT_OFFSET;
    if (consume_suffix(&text, "?"))
        traits |= TRAIT_UNSIZED;
    unsigned size = 0;
    if (is_word(text, "many")) {
        traits |= TRAITS_SIZE;
    } else if (is_word(text, "m")) {
        size = pattern->size ? pattern->size : sizes->operand_size;
    } else if (is_word(text, "moffs")) {
        traits &= ~TRAIT_NOT_OFFSET;
        size = sizes->operand_size;
        pattern->locations = X86_LOCATION_TAIL;
        pattern->tail = X86_TAIL_OFFSET;
    } else if (!is_word(text, "mem")) {
        if (!consume_prefix(&text, "m"))
            return false;
        size = parse_number(text, 10, &size) ? size / 8 : get_vector_part(text, sizes);
        if (!size)
            return false;
    }
    pattern->tolerated |= traits | x86_size_trait(size);
    pattern->size = (uint8_t)size;
    return true;
}

/* "m32[H]": elements of 32 bits, indexed by a register of half the vector's size. */
static bool parse_vector_address(lode_string text, const row_sizes *sizes, x86_pattern *pattern)
{
    string_list parts = split(text, '[');
    if (parts.count != 2 || !consume_suffix(&parts.items[1], "]") ||
        !parse_memory(parts.items[0], sizes, pattern))
        return false;
    x86_register_class class = get_vector_class(get_vector_part(parts.items[1], sizes), sizes);
    pattern->tolerated &= ~TRAIT_MEMORY;
    pattern->tolerated |= TRAIT_VECTOR_INDEX(class) | any_number(sizes) | TRAIT_UNSIZED;
    return true;
}

static bool parse_broadcast(lode_string text, const row_sizes *sizes, x86_pattern *pattern)
{
    unsigned bits;
    if (!consume_prefix(&text, "b") || !parse_number(text, 10, &bits))
        return false;
    /* "b8" and, for most, "b16" do not exist; a loop writes "b0" for those. */
    if (bits && sizes->scheme == X86_SCHEME_EVEX) {
        pattern->tolerated |= TRAIT_BROADCAST;
        pattern->element_size = (uint8_t)(bits / 8);
    }
    return true;
}

static bool parse_immediate(lode_string text, const row_sizes *sizes, x86_pattern *pattern)
{
    size_t index = 0;
    while (index < COUNT_OF(immediates) && !is_word(text, immediates[index].name))
        index++;
    if (index == COUNT_OF(immediates))
        return false;

    unsigned operand_size = sizes->operand_size;
    unsigned widest = operand_size < 4 ? operand_size : 4;
    unsigned size = immediates[index].size;
    x86_traits refused = immediates[index].refused;
    if (refused == TRAIT_NOT_BYTE_AS_DWORD && operand_size == 2)
        refused = TRAIT_NOT_BYTE_AS_WORD;

    /* The keyword of a value that has shrunk is that of the operation. */
    x86_traits keywords = x86_size_trait(size);
    if (!size || refused)
        keywords = x86_size_trait(operand_size) | (size ? 0 : x86_size_trait(widest));
    pattern->tolerated |= TRAIT_IMMEDIATE | (TRAITS_VALUE & ~refused) | TRAIT_UNSIZED | keywords;
    pattern->locations = X86_LOCATION_TAIL;
    pattern->tail = (uint8_t)immediates[index].tail;
    if (!size && operand_size == 8 && pattern->tail == X86_TAIL_WRAPPING)
        pattern->tail = X86_TAIL_SIGNED;
    pattern->size = (uint8_t)(size ? size : widest);
    return true;
}

static void parse_alternative(const generator *state, lode_string text, const row_sizes *sizes,
                              table_operand *operand)
{
    x86_pattern *pattern = &operand->pattern;
    if (is_word(text, "1")) {
        pattern->tolerated |= TRAIT_IMMEDIATE | (TRAITS_VALUE & ~TRAIT_NOT_ONE) | TRAIT_UNSIZED;
        operand->is_fixed = true;
    } else if (is_word(text, "address")) {
        pattern->tolerated |= TRAIT_IMMEDIATE | TRAITS_VALUE | TRAITS_SIZE;
    } else if (!parse_register_class(text, sizes, pattern) &&
               !parse_immediate(text, sizes, pattern) && !parse_memory(text, sizes, pattern) &&
               !parse_broadcast(text, sizes, pattern) &&
               !parse_vector_address(text, sizes, pattern)) {
        operand->is_fixed = parse_fixed_register(text, sizes, pattern);
        if (!operand->is_fixed)
            fail(state, "unknown operand '%.*s'", STRING_ARGS(text));
    }
}

/* A keyword must be written, unless "?" follows it. */
static void apply_keyword(const generator *state, lode_string word, const row_sizes *sizes,
                          x86_pattern *pattern)
{
    const struct {
        const char *name;
        x86_traits trait;
        x86_traits displaced;
    } keywords[] = {
        {"bare", TRAIT_UNSIZED, TRAITS_SIZE},
        {"byte", x86_size_trait(1), TRAITS_SIZE},
        {"word", x86_size_trait(2), TRAITS_SIZE},
        {"dword", x86_size_trait(4), TRAITS_SIZE},
        {"qword", x86_size_trait(8), TRAITS_SIZE},
        {"oword", x86_size_trait(16), TRAITS_SIZE},
        {"yword", x86_size_trait(32), TRAITS_SIZE},
        {"sized", x86_size_trait(sizes->operand_size), TRAITS_SIZE},
        {"short", TRAIT_SHORT, TRAIT_NO_DISTANCE},
        {"near", TRAIT_NEAR, TRAIT_NO_DISTANCE},
        {"far", TRAIT_FAR, TRAIT_NO_DISTANCE},
        {"to", TRAIT_TO, TRAIT_NO_MARK},
        {"selector", TRAIT_BEFORE_COLON, TRAIT_NO_MARK},
        {"four", TRAIT_SET_OF_FOUR, 0},
        {"nonzero", 0, TRAIT_NUMBER(0)},
        {"nostack", 0, TRAIT_NUMBER(4)},
    };
    bool is_optional = consume_suffix(&word, "?");
    for (size_t index = 0; index < COUNT_OF(keywords); index++) {
        if (is_word(word, keywords[index].name)) {
            if (!is_optional)
                pattern->tolerated &= ~keywords[index].displaced;
            pattern->tolerated |= keywords[index].trait;
            return;
        }
    }
    fail(state, "unknown keyword '%.*s'", STRING_ARGS(word));
}

/* KEYWORD... ALTERNATIVE/ALTERNATIVE...[*] */
table_operand parse_operand(const generator *state, lode_string text, const row_sizes *sizes)
{
    table_operand operand = {.pattern.tolerated = TRAIT_NO_DISTANCE | TRAIT_NO_MARK};
    operand.is_optional = consume_suffix(&text, "*");
    string_list words = split_words(text);
    if (!words.count)
        fail(state, "an operand is missing");
    string_list alternatives = split(words.items[--words.count], '/');
    VECTOR_EACH (alternative, &alternatives)
        parse_alternative(state, *alternative, sizes, &operand);

    x86_pattern *pattern = &operand.pattern;
    if (!(pattern->tolerated & (TRAITS_MEMORY | TRAIT_IMMEDIATE)) && pattern->size)
        pattern->tolerated |= x86_size_trait(pattern->size);
    /* A keyword may name the part of a vector register that is used: movd eax, dword xmm0. */
    if (!(pattern->tolerated & TRAITS_MEMORY) &&
        pattern->tolerated & (TRAIT(X86_CLASS_MMX) | TRAIT(X86_CLASS_XMM)))
        pattern->tolerated |= x86_size_trait(4) | x86_size_trait(8);
    VECTOR_EACH (word, &words)
        apply_keyword(state, *word, sizes, pattern);
    return operand;
}
