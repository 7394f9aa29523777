/* Turns a plain row, "NAMES | OPERANDS | ENCODING", into a draft for each size and scheme. */
#include "x86/generate/generate.h"

/* One of the ways to encode a row, from a word such as "sse" or "evex256". */
typedef struct {
    const char *name;
    x86_scheme scheme;
    unsigned smallest_vector; /* in bytes */
    unsigned largest_vector;
} variant;

static const variant variants[] = {
    {"mmx", X86_SCHEME_LEGACY, 8, 8},     {"sse", X86_SCHEME_LEGACY, 16, 16},
    {"vex", X86_SCHEME_VEX, 16, 32},      {"avx2", X86_SCHEME_VEX, 16, 32},
    {"vex128", X86_SCHEME_VEX, 16, 16},   {"vex256", X86_SCHEME_VEX, 32, 32},
    {"xop", X86_SCHEME_XOP, 16, 32},      {"evex", X86_SCHEME_EVEX, 16, 64},
    {"evex128", X86_SCHEME_EVEX, 16, 16}, {"evex256", X86_SCHEME_EVEX, 32, 32},
    {"evex512", X86_SCHEME_EVEX, 64, 64}, {"evex256+", X86_SCHEME_EVEX, 32, 64},
    {"apx", X86_SCHEME_EVEX, 16, 16},
};

/* Properties of a row that the encoder need not know. */
enum {
    ROW_EVEX_W1 = 1 << 0,
    ROW_W0 = 1 << 1,
    ROW_ROUNDING = 1 << 2,
    ROW_SAE = 1 << 3,
    ROW_NO_MASK = 1 << 4,
    ROW_NATIVE = 1 << 5,
    ROW_PLUS_REGISTER = 1 << 6,
    ROW_NEW_EVEX = 1 << 7,
};

static const struct {
    const char *name;
    uint32_t form_flags;
    uint32_t row_flags;
} flag_words[] = {
    {"np", 0, 0},
    {"w0", 0, ROW_W0},
    {"w1", X86_FORM_W, 0},
    {"ew0", 0, 0},
    {"ew1", 0, ROW_EVEX_W1},
    {"now", X86_FORM_NO_W, 0},
    {"er", 0, ROW_ROUNDING},
    {"sae", 0, ROW_SAE},
    {"nomask", 0, ROW_NO_MASK},
    {"masked", X86_FORM_NEEDS_MASK, 0},
    {"distinct", X86_FORM_DISTINCT, 0},
    {"exact", X86_FORM_EXACT_SIZE, 0},
    {"keyword", X86_FORM_NEEDS_KEYWORD, 0},
    {"by4", X86_FORM_BY_FOUR, 0},
    {"native", 0, ROW_NATIVE},
    {"lock", X86_FORM_LOCK | X86_FORM_ELIDES, 0},
    {"lockonly", X86_FORM_LOCK, 0},
    {"locked", X86_FORM_LOCK | X86_FORM_ALWAYS_LOCKED, 0},
    {"release", X86_FORM_RELEASES, 0},
    {"noelision", X86_FORM_NO_ELISION, 0},
    {"bnd", X86_FORM_BND, 0},
    {"wait", X86_FORM_WAIT, 0},
    {"rep", X86_FORM_REPEAT, 0},
    {"sib", X86_FORM_SIB, 0},
    {"split", X86_FORM_SPLIT, 0},
    {"skip", X86_FORM_SKIP_JUMP, 0},
    {"obsolete", X86_FORM_OBSOLETE, 0},
    {"unbuilt", X86_FORM_OBSOLETE | X86_FORM_NEVER_BUILT, 0},
    {"nop", X86_FORM_NOW_NOP, 0},
    {"Ox", X86_FORM_OPTIMIZED, 0},
    {"relax", X86_FORM_RELAXED, 0},
    {"relaxO0", X86_FORM_RELAXED | X86_FORM_RELAXED_AT_O0, 0},
    {"late", X86_FORM_LATE_VEX, 0},
    {"nf", X86_FORM_NF, 0},
    {"zu", X86_FORM_ZU, 0},
    {"rex2", X86_FORM_REX2, 0},
    {"new", X86_FORM_NEW, 0},
    {"newevex", 0, ROW_NEW_EVEX},
};

/* Words that set a byte of the form. */
static const struct {
    const char *name;
    size_t offset;
    uint8_t value;
} field_words[] = {
    {"0f", offsetof(x86_form, map), 1},
    {"0f38", offsetof(x86_form, map), 2},
    {"0f3a", offsetof(x86_form, map), 3},
    {"map4", offsetof(x86_form, map), X86_MAP_APX},
    {"map5", offsetof(x86_form, map), 5},
    {"map6", offsetof(x86_form, map), 6},
    {"map7", offsetof(x86_form, map), 7},
    {"map8", offsetof(x86_form, map), 8},
    {"map9", offsetof(x86_form, map), 9},
    {"map10", offsetof(x86_form, map), 10},
    {"nd", offsetof(x86_form, evex_bits), X86_EVEX_ND},
    {"nf1", offsetof(x86_form, evex_bits), X86_EVEX_NF},
    {"a16", offsetof(x86_form, address_bits), 16},
    {"a32", offsetof(x86_form, address_bits), 32},
    {"a64", offsetof(x86_form, address_bits), 64},
};

typedef struct {
    string_list names;
    string_list operands;
    x86_form form; /* what all its forms share */
    uint32_t flags;
    unsigned modes; /* the sum of 16, 32 and 64, or of some */
    VECTOR(uint8_t) bytes;
    size_t prefix_count; /* of the bytes, those that stand before the map */
    bool has_digit;
    bool has_own_cpu;
    lode_string locations;
    string_list sizes;   /* "16", "32", "d64" */
    bool has_size_bytes; /* "o32" needs a prefix in 16-bit mode, and "w32" does not */
    VECTOR(const variant *) variants;
    bool has_legacy_variant;
    bool has_mmx_variant;
} table_row;

/* ---- The encoding column ---- */

static bool parse_named_word(table_row *row, lode_string word)
{
    for (size_t index = 0; index < COUNT_OF(flag_words); index++) {
        if (is_word(word, flag_words[index].name)) {
            row->form.flags |= flag_words[index].form_flags;
            row->flags |= flag_words[index].row_flags;
            return true;
        }
    }
    for (size_t index = 0; index < COUNT_OF(field_words); index++) {
        /* After the map, 0f is an opcode. */
        bool is_map = field_words[index].offset == offsetof(x86_form, map);
        if (is_word(word, field_words[index].name) && !(is_map && row->form.map)) {
            ((uint8_t *)&row->form)[field_words[index].offset] |= field_words[index].value;
            if (is_map)
                row->prefix_count = row->bytes.count;
            return true;
        }
    }
    for (size_t index = 0; index < COUNT_OF(variants); index++) {
        if (is_word(word, variants[index].name)) {
            VECTOR_PUSH(&row->variants, &variants[index]);
            row->has_legacy_variant |= variants[index].scheme == X86_SCHEME_LEGACY;
            row->has_mmx_variant |= variants[index].largest_vector == 8;
            return true;
        }
    }
    return false;
}

/* Two hexadecimal digits, to which others may be added: "70+4", "b8+r". */
static bool parse_byte(table_row *row, lode_string word)
{
    if (consume_suffix(&word, "+r"))
        row->flags |= ROW_PLUS_REGISTER;
    string_list terms = split(word, '+');
    unsigned sum = 0;
    VECTOR_EACH (term, &terms) {
        unsigned value;
        if (terms.items[0].size != 2 || !parse_number(*term, 16, &value))
            return false;
        sum += value;
    }
    VECTOR_PUSH(&row->bytes, (uint8_t)sum);
    return true;
}

static void parse_encoding_word(const generator *state, table_row *row, lode_string word)
{
    unsigned number;
    if (parse_named_word(row, word) || parse_byte(row, word))
        return;
    if (is_word(word, "not64")) {
        row->modes = 16 | 32;
    } else if (is_word(word, "d64")) {
        row->sizes = split(word, '/');
    } else if (consume_prefix(&word, "in") && parse_number(word, 10, &number)) {
        row->modes = number;
    } else if (consume_prefix(&word, "cpu=") && x86_find_cpu(word)) {
        row->form.cpu = (uint8_t)x86_find_cpu(word);
        row->has_own_cpu = true;
    } else if (consume_prefix(&word, "stride") && parse_number(word, 10, &number)) {
        row->form.stride = (uint8_t)(number / 8);
    } else if (consume_prefix(&word, "scc=") && parse_number(word, 16, &number)) {
        row->form.flags |= X86_FORM_CONDITIONAL;
        row->form.evex_bits = (uint8_t)number;
    } else if (consume_prefix(&word, "/") && parse_number(word, 8, &number)) {
        row->form.digit = (uint8_t)number;
        row->has_digit = true;
    } else if (consume_prefix(&word, "[") && consume_suffix(&word, "]")) {
        row->locations = word;
    } else if (word.data[0] == 'o' || word.data[0] == 'w') {
        row->has_size_bytes = word.data[0] == 'o';
        row->sizes = split(string_skip(word, 1), '/');
    } else {
        fail(state, "unknown word '%.*s'", STRING_ARGS(word));
    }
}

/* [PREFIX] [MAP] OPCODE [SUFFIX] */
static void assign_bytes(const generator *state, table_row *row)
{
    static const uint8_t prefixes[] = {0x66, 0xf3, 0xf2};
    const uint8_t *prefix = row->bytes.count > 1 && (row->prefix_count || !row->form.map)
                                ? memchr(prefixes, row->bytes.items[0], sizeof prefixes)
                                : nullptr;
    size_t next = 0;
    if (prefix) {
        row->form.prefix = (uint8_t)(prefix - prefixes + 1);
        next++;
    }
    if (next == row->bytes.count || row->bytes.count - next > 2)
        fail(state, "a row needs an opcode, and may have one byte after it");
    row->form.opcode = row->bytes.items[next++];
    if (next < row->bytes.count) {
        row->form.suffix = row->bytes.items[next];
        row->form.flags |= X86_FORM_SUFFIX;
    }
}

/* ---- Operand locations ---- */

static void assign_by_letter(const generator *state, char letter, x86_pattern *pattern)
{
    static const char letters[] = "rmvoxi"; /* in the order of x86_location */
    const char *found = strchr(letters, letter);
    if (!found)
        fail(state, "unknown operand location '%c'", letter);
    pattern->locations = (uint8_t)(1 << (found - letters));
    if (pattern->locations == X86_LOCATION_TAIL)
        pattern->tail = X86_TAIL_REGISTER;
}

/* By default, r/m takes the operand that can be memory, or else the last register. The other
 * registers go to reg, vvvv and the immediate byte, in this order. */
static void assign_operands(const generator *state, const table_row *row, table_operand *operands)
{
    x86_pattern *open[X86_FORM_OPERANDS];
    size_t count = 0;
    size_t rm = SIZE_MAX;
    for (size_t index = 0; index < row->operands.count; index++) {
        x86_pattern *pattern = &operands[index].pattern;
        if (operands[index].is_fixed || pattern->locations)
            continue;
        if (pattern->tolerated & TRAITS_MEMORY)
            rm = count;
        open[count++] = pattern;
    }
    if (row->locations.size && row->locations.size != count)
        fail(state, "the brackets need a letter for each register or address");
    if (rm == SIZE_MAX)
        rm = count - 1;

    const char *others = row->has_digit ? "vi" : "rvi";
    for (size_t index = 0; index < count; index++) {
        if (row->locations.size)
            assign_by_letter(state, row->locations.data[index], open[index]);
        else if (index != rm)
            assign_by_letter(state, *others++, open[index]);
        else
            open[index]->locations =
                row->flags & ROW_PLUS_REGISTER ? X86_LOCATION_OPCODE : X86_LOCATION_RM;
    }
}

/* ---- Drafts ---- */

static void allow_rounding(const table_row *row, table_operand *operands)
{
    /* It follows the last register. Where that is a general one, it may also come before it. */
    x86_traits vectors = TRAIT(X86_CLASS_XMM) | TRAIT(X86_CLASS_YMM) | TRAIT(X86_CLASS_ZMM);
    for (size_t index = row->operands.count; index-- > 0;) {
        x86_traits *tolerated = &operands[index].pattern.tolerated;
        if (*tolerated & TRAITS_REGISTER)
            *tolerated |= row->flags & ROW_SAE ? TRAIT_SAE : TRAIT_ROUNDING;
        if (*tolerated & vectors)
            break;
    }
}

static void apply_evex(const table_row *row, bool is_widest, table_operand *operands,
                       x86_form *form)
{
    x86_traits *destination = &operands[0].pattern.tolerated;
    if (!(row->flags & ROW_NO_MASK)) {
        *destination |= TRAIT_MASK;
        if (!(*destination & TRAIT(X86_CLASS_MASK)) && !(row->form.flags & X86_FORM_NEEDS_MASK))
            *destination |= TRAIT_ZEROING;
    }
    if (is_widest && row->flags & (ROW_ROUNDING | ROW_SAE))
        allow_rounding(row, operands);
    if (row->flags & ROW_EVEX_W1)
        form->flags |= X86_FORM_W;
    for (size_t index = 0; index < row->operands.count; index++) {
        const x86_pattern *pattern = &operands[index].pattern;
        if (pattern->element_size == 8 && !(row->flags & ROW_W0))
            form->flags |= X86_FORM_W;
        if (pattern->tolerated & TRAITS_MEMORY)
            form->stride = row->form.stride ? row->form.stride : pattern->size;
    }
}

/* General registers 16 to 31 need a REX2 or EVEX prefix. */
static void allow_extended_registers(const table_row *row, table_operand *operands)
{
    for (size_t index = 0; index < row->operands.count; index++) {
        x86_traits *tolerated = &operands[index].pattern.tolerated;
        if (*tolerated & TRAITS_GENERAL && !operands[index].is_fixed)
            *tolerated |= TRAIT_NUMBER_TO_31;
        if (*tolerated & TRAITS_MEMORY && *tolerated & TRAIT_NOT_OFFSET)
            *tolerated |= TRAIT_EXTENDED_ADDRESS;
    }
}

static void add_draft(generator *state, const table_row *row, const x86_form *form,
                      const table_operand *operands, bool omit_optional)
{
    draft result = {.form = *form};
    for (size_t index = 0; index < row->operands.count; index++) {
        const x86_pattern *pattern = &operands[index].pattern;
        if (omit_optional && operands[index].is_optional) {
            x86_pattern *previous = &result.patterns[result.form.operand_count - 1];
            previous->locations |= pattern->locations;
            previous->tolerated |= pattern->tolerated & (TRAIT_ROUNDING | TRAIT_SAE);
        } else {
            result.patterns[result.form.operand_count++] = *pattern;
        }
    }
    VECTOR_EACH (name, &row->names) {
        lode_buffer text = {};
        bool has_prefix = row->has_legacy_variant && form->scheme != X86_SCHEME_LEGACY;
        buffer_format(&text, "%s%.*s", has_prefix ? "v" : "", STRING_ARGS(*name));
        result.name = buffer_string(&text);
        result.order = state->drafts.count;
        VECTOR_PUSH(&state->drafts, result);
    }
}

static void add_drafts(generator *state, const table_row *row, x86_form form,
                       const row_sizes *sizes, bool is_widest)
{
    table_operand operands[X86_FORM_OPERANDS] = {};
    bool has_optional = false;
    for (size_t index = 0; index < row->operands.count; index++) {
        operands[index] = parse_operand(state, row->operands.items[index], sizes);
        has_optional |= operands[index].is_optional;
        /* With another operand size, the processor would read an immediate of another width. */
        const x86_pattern *pattern = &operands[index].pattern;
        if (pattern->tolerated & TRAIT_IMMEDIATE && pattern->locations && pattern->size > 1)
            form.flags |= X86_FORM_EXACT_SIZE;
    }
    assign_operands(state, row, operands);
    form.stride = 0;
    if (form.scheme == X86_SCHEME_EVEX && !(form.flags & X86_FORM_PROMOTED))
        apply_evex(row, is_widest, operands, &form);
    if (form.scheme == X86_SCHEME_EVEX || x86_allows_rex2(&form))
        allow_extended_registers(row, operands);

    /* MMX and SSE have only the short form. */
    if (!has_optional || !row->has_legacy_variant || form.scheme != X86_SCHEME_LEGACY)
        add_draft(state, row, &form, operands, false);
    if (has_optional)
        add_draft(state, row, &form, operands, true);
}

static void raise_cpu(x86_form *form, x86_cpu cpu)
{
    if (form->cpu < cpu)
        form->cpu = (uint8_t)cpu;
}

static bool depends_on_vector_size(const table_row *row)
{
    VECTOR_EACH (operand, &row->operands)
        for (size_t index = 0; index < operand->size; index++)
            if (strchr("VHQE", operand->data[index]))
                return true;
    return false;
}

/* The prefix of a 16-bit operation becomes part of EVEX. */
static void promote_form(x86_form *form)
{
    form->flags |= X86_FORM_PROMOTED | X86_FORM_NEW;
    form->shape &= SHAPE_BITS(64);
    if (form->operand_bits == 16)
        form->prefix = 1;
}

static void add_variant(generator *state, const table_row *row, x86_form form,
                        unsigned operand_size, const variant *way)
{
    form.scheme = (uint8_t)way->scheme;
    if (way->scheme != X86_SCHEME_VEX)
        form.flags &= ~(uint32_t)X86_FORM_LATE_VEX;
    if (strcmp(way->name, "apx") == 0)
        promote_form(&form);
    else
        form.flags &= ~(uint32_t)X86_FORM_NF;
    if (way->scheme == X86_SCHEME_EVEX && row->flags & ROW_NEW_EVEX)
        form.flags |= X86_FORM_NEW;
    if (way->largest_vector == 8) {
        form.prefix = 0;
        form.flags |= form.map == 1 ? X86_FORM_NO_W : 0;
    }
    if (way->scheme == X86_SCHEME_EVEX)
        raise_cpu(&form, X86_CPU_IVYBRIDGE);
    else if (way->scheme == X86_SCHEME_VEX && !(row->has_own_cpu && !row->has_legacy_variant))
        raise_cpu(&form, X86_CPU_SANDYBRIDGE);
    else if (row->has_mmx_variant && way->largest_vector > 8 && form.map == 1)
        raise_cpu(&form, X86_CPU_WILLAMETTE);

    bool is_packed = depends_on_vector_size(row);
    unsigned largest = is_packed ? way->largest_vector : way->smallest_vector;
    for (unsigned size = way->smallest_vector; size <= largest; size *= 2) {
        form.vector_length = (uint8_t)(size / 32);
        if (size == 32 && strcmp(way->name, "avx2") == 0)
            raise_cpu(&form, X86_CPU_IVYBRIDGE);
        row_sizes sizes = {operand_size, size, way->scheme};
        add_drafts(state, row, form, &sizes, size == 64 || !is_packed);
    }
}

static void add_variants(generator *state, const table_row *row, x86_form form,
                         unsigned operand_size, unsigned modes)
{
    if (!modes)
        return;
    form.shape = SHAPE_BITS(modes);
    if (modes == 64 && !(row->flags & ROW_NATIVE))
        raise_cpu(&form, X86_CPU_X64);
    if (!row->variants.count)
        add_drafts(state, row, form, &(row_sizes){.operand_size = operand_size}, false);
    VECTOR_EACH (way, &row->variants)
        add_variant(state, row, form, operand_size, *way);
}

static void add_operand_size(generator *state, const table_row *row, lode_string size)
{
    x86_form form = row->form;
    bool is_default = consume_prefix(&size, "d");
    unsigned bits;
    if (!parse_number(size, 10, &bits))
        fail(state, "unknown operand size '%.*s'", STRING_ARGS(size));

    unsigned modes = row->modes;
    if (bits == 64) {
        modes &= 64;
        form.flags |= is_default ? X86_FORM_NO_W : X86_FORM_W;
    }
    /* Where 64 bits are the default, 32 cannot be had. */
    if (bits == 32 && is_word(*VECTOR_LAST(&row->sizes), "d64"))
        modes &= 16 | 32;
    if (bits == 32 && row->has_size_bytes)
        raise_cpu(&form, X86_CPU_386);
    if (bits == 64 || (bits > 8 && row->has_size_bytes))
        form.operand_bits = (uint8_t)bits;
    /* The opcode's lowest bit distinguishes bytes from wider operands. */
    if (bits > 8 && is_word(row->sizes.items[0], "8"))
        form.opcode++;
    add_variants(state, row, form, bits / 8, modes);
}

/* The mode's own size comes first, so the other one is chosen only by a prefix. */
static void add_native_sizes(generator *state, const table_row *row)
{
    x86_form form = row->form;
    for (form.operand_bits = 16; form.operand_bits <= 64; form.operand_bits *= 2)
        add_variants(state, row, form, form.operand_bits / 8U, row->modes & form.operand_bits);
    form.operand_bits = 16;
    add_variants(state, row, form, 2, row->modes & 32);
    form.operand_bits = 32;
    raise_cpu(&form, X86_CPU_386);
    add_variants(state, row, form, 4, row->modes & 16);
}

/* unsupported-row = "unsupported" ("instruction" | "prefix" | "register") name {name} */
static void add_unsupported_row(generator *state, lode_string text)
{
    static const char *const kind_words[] = {
        [X86_UNSUPPORTED_INSTRUCTION] = "instruction",
        [X86_UNSUPPORTED_PREFIX] = "prefix",
        [X86_UNSUPPORTED_REGISTER] = "register",
    };
    string_list words = split_words(text);
    x86_unsupported_kind kind = X86_UNSUPPORTED_REGISTER;
    while (kind && !is_word(words.items[0], kind_words[kind]))
        kind--;
    if (!kind)
        fail(state, "unknown kind of name '%.*s'", STRING_ARGS(words.items[0]));
    for (size_t index = 1; index < words.count; index++)
        VECTOR_PUSH(&state->unsupported_names, (unsupported_name){words.items[index], kind});
}

void add_row(generator *state, lode_string text)
{
    if (consume_prefix(&text, "unsupported ")) {
        add_unsupported_row(state, text);
        return;
    }
    string_list columns = split(text, '|');
    if (columns.count != 3)
        fail(state, "a row has three columns");
    table_row row = {.names = split_words(columns.items[0]), .modes = 16 | 32 | 64};
    row.form.cpu = (uint8_t)state->cpu;
    if (columns.items[1].size)
        row.operands = split(columns.items[1], ',');
    if (row.operands.count > X86_FORM_OPERANDS)
        fail(state, "too many operands");
    string_list words = split_words(columns.items[2]);
    VECTOR_EACH (word, &words)
        parse_encoding_word(state, &row, *word);
    assign_bytes(state, &row);

    if (row.flags & ROW_NATIVE) {
        add_native_sizes(state, &row);
    } else if (row.sizes.count) {
        VECTOR_EACH (size, &row.sizes)
            add_operand_size(state, &row, *size);
    } else {
        add_variants(state, &row, row.form, 0, row.modes);
    }
}
