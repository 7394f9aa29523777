/* The directives that define symbols or set their attributes. */
#include "asm/gas/directives.h"
#include "asm/gas/evaluate.h"
#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"
#include "asm/gas/sections.h"

#include <elf.h>

constexpr int64_t MAX_COMMON_SIZE = (int64_t)1 << 62;

static bool parse_symbol(gas_state *gas, object_symbol_id *id)
{
    lode_string name;
    if (!gas_parse_name(gas, &name))
        return false;
    *id = gas_obtain_symbol(gas, name);
    return true;
}

static bool consume_list_comma(gas_state *gas)
{
    return gas_consume(gas, ',') && !gas_is_at_end(gas);
}

/* ---- Attributes ---- */

/* Weak and unique take precedence over global, in either order. */
bool gas_run_binding(gas_state *gas, int binding)
{
    do {
        object_symbol_id id;
        if (!parse_symbol(gas, &id))
            return false;
        object_symbol *symbol = gas_get_symbol(gas, id);
        if (symbol->binding == OBJECT_LOCAL || symbol->binding == OBJECT_GLOBAL)
            symbol->binding = (object_binding)binding;
        gas_get_details(gas, id)->is_declared_local = binding == OBJECT_LOCAL;
    } while (consume_list_comma(gas));
    return true;
}

bool gas_run_visibility(gas_state *gas, int visibility)
{
    do {
        object_symbol_id id;
        if (!parse_symbol(gas, &id))
            return false;
        gas_get_symbol(gas, id)->visibility = (object_visibility)visibility;
    } while (consume_list_comma(gas));
    return true;
}

/* type = ".type" name [","] ["@" | "%"] word, where the word may be in quotes */
bool gas_run_type(gas_state *gas, int)
{
    static const struct {
        char names[44];
        object_symbol_type type;
    } types[] = {
        {"function STT_FUNC 2", OBJECT_FUNCTION},
        {"object STT_OBJECT 1 gnu_unique_object", OBJECT_DATA},
        {"tls_object STT_TLS 6", OBJECT_TLS},
        {"notype STT_NOTYPE 0", OBJECT_NO_TYPE},
        {"common STT_COMMON 5", OBJECT_DATA},
        {"gnu_indirect_function STT_GNU_IFUNC 10", OBJECT_IFUNC},
    };
    object_symbol_id id;
    if (!parse_symbol(gas, &id))
        return false;
    gas_consume(gas, ',');
    bool is_quoted = gas_consume(gas, '"');
    if (!gas_consume(gas, '@'))
        gas_consume(gas, '%');
    lode_string word = gas_consume_word(gas);
    object_symbol *symbol = gas_get_symbol(gas, id);
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        if (!gas_is_listed(word, types[index].names))
            continue;
        /* A specific type is kept when its general one follows. */
        object_symbol_type type = types[index].type;
        if (!(symbol->type == OBJECT_IFUNC && type == OBJECT_FUNCTION) &&
            !(symbol->type == OBJECT_TLS && type == OBJECT_DATA))
            symbol->type = type;
        if (string_equal(word, STRING("gnu_unique_object")))
            symbol->binding = OBJECT_UNIQUE;
        return !is_quoted || gas_expect(gas, '"');
    }
    gas->cursor = word.data;
    return gas_expected(gas, "a symbol type such as '@function' or '@object'");
}

/* size = ".size" name "," expression */
bool gas_run_size(gas_state *gas, int)
{
    gas_symbol_value size = {.location = gas_locate_statement(gas)};
    if (!parse_symbol(gas, &size.symbol) || !gas_expect(gas, ',') ||
        !gas_parse_expression(gas, &size.value))
        return false;
    gas_get_details(gas, size.symbol)->has_size = true;
    VECTOR_PUSH(&gas->symbols.sizes, size);
    return true;
}

static bool parse_versioned_name(gas_state *gas, lode_string *name)
{
    if (gas_peek(gas) == '"')
        return gas_parse_name(gas, name);
    const char *start = gas->cursor;
    while (*gas->cursor == '@' || gas_has_class(*gas->cursor, CHARACTER_NAME))
        gas->cursor++;
    *name = (lode_string){start, (size_t)(gas->cursor - start)};
    return true;
}

/* symver = ".symver" name "," name ("@" | "@@" | "@@@") version ["," ("local" | "hidden" |
 * "remove")] */
bool gas_run_symver(gas_state *gas, int)
{
    static const char actions[][8] = {[VERSION_MAKES_LOCAL] = "local", "hidden", "remove"};
    gas_version version = {.location = gas_locate_statement(gas)};
    if (!parse_symbol(gas, &version.symbol) || !gas_expect(gas, ',') ||
        !parse_versioned_name(gas, &version.name))
        return false;
    if (!memchr(version.name.data, '@', version.name.size))
        return gas_error(gas, gas->statement, "the name '%.*s' has no '@' and version",
                         STRING_ARGS(version.name));
    if (gas_consume(gas, ',')) {
        for (version.action = VERSION_MAKES_LOCAL;
             !gas_consume_keyword(gas, actions[version.action]); version.action++) {
            if (version.action == VERSION_REMOVES_NAME)
                return gas_expected(gas, "'local', 'hidden' or 'remove'");
        }
    }
    VECTOR_PUSH(&gas->symbols.versions, version);
    return true;
}

/* ---- Definitions ---- */

bool gas_parse_assignment(gas_state *gas, lode_string name, gas_assignment kind)
{
    gas_peek(gas);
    gas_location location = gas_locate(gas, gas->cursor);
    gas_value value;
    if (!gas_parse_value(gas, &value))
        return false;
    if (string_equal(name, STRING(".")) && !value.reg)
        return gas_set_location_counter(gas, value.terms, 0);
    object_symbol_id id = gas_assign_symbol(gas, name, value, kind);
    if (id && kind == ASSIGN_LAZY && !value.reg) {
        gas_get_details(gas, id)->is_lazy = true;
        gas_get_details(gas, id)->location = location;
    }
    return id;
}

bool gas_run_set(gas_state *gas, int kind)
{
    lode_string name;
    return gas_parse_name(gas, &name) && gas_expect(gas, ',') &&
           gas_parse_assignment(gas, name, (gas_assignment)kind);
}

/* weakref = ".weakref" alias "," target */
bool gas_run_weakref(gas_state *gas, int)
{
    object_symbol_id alias;
    object_symbol_id target;
    if (!parse_symbol(gas, &alias) || !gas_expect(gas, ',') || !parse_symbol(gas, &target) ||
        !gas_check_undefined(gas, alias))
        return false;
    gas_bind_expression(gas, alias, (gas_expression){.left.plus = target});
    gas_get_symbol(gas, alias)->is_temporary = true;
    gas_get_details(gas, alias)->is_weak_alias = true;
    gas_get_details(gas, target)->is_weakly_referenced = true;
    return true;
}

/* Local common symbols follow the rest of .bss. */
static bool allocate_local_common(gas_state *gas, object_symbol_id id, gas_section *section)
{
    uint64_t alignment = gas_get_symbol(gas, id)->value;
    gas_section *outer = gas->section;
    gas->section = gas_obtain_subsection(gas, section, 1);
    gas_align(gas, (uint8_t)__builtin_ctzll(alignment), (object_fill){.pattern_size = 1}, 0);
    object_symbol *symbol = gas_get_symbol(gas, id);
    object_define_label(symbol, object_get_end(gas->section->output));
    bool is_valid = gas_append_space(gas, (object_value){.addend = (int64_t)symbol->size},
                                     (object_fill){.pattern_size = 1});
    gas->section = outer;
    return is_valid;
}

static uint64_t get_default_alignment(uint64_t size, int kind, bool is_local)
{
    uint64_t alignment = 1;
    while (kind == COMMON_LOCAL ? alignment < 8 && 2 * alignment <= size
                                : !is_local && alignment < 16 && alignment < size)
        alignment *= 2;
    return alignment;
}

/* common = ".comm" name "," size ["," alignment] */
bool gas_run_common(gas_state *gas, int kind)
{
    object_symbol_id id;
    int64_t size;
    int64_t alignment = 0;
    if (!parse_symbol(gas, &id))
        return false;
    gas_consume(gas, ',');
    if (!gas_parse_bounded(gas, "size", 0,
                           gas->target.word_size == 8 ? MAX_COMMON_SIZE : UINT32_MAX, &size) ||
        (gas_consume(gas, ',') &&
         !gas_parse_bounded(gas, "alignment", 0, (int64_t)1 << 31, &alignment)))
        return false;
    if (alignment & (alignment - 1))
        return gas_error(gas, gas->statement, "the alignment %ld is not a power of two", alignment);
    object_symbol *symbol = gas_get_symbol(gas, id);
    bool is_large = kind == COMMON_LARGE && gas->target.machine == EM_X86_64;
    object_section_id section = is_large ? OBJECT_LARGE_COMMON : OBJECT_COMMON;
    if (!(symbol->section == section && symbol->size == (uint64_t)size) &&
        !gas_check_undefined(gas, id))
        return false;
    gas_symbol *details = gas_get_details(gas, id);
    bool is_local = kind == COMMON_LOCAL || details->is_declared_local;
    details->location = gas_locate_statement(gas);
    details->has_size = true;
    symbol->size = (uint64_t)size;
    symbol->type = !is_local && gas->options->uses_common_type ? OBJECT_COMMON_DATA : OBJECT_DATA;
    symbol->value =
        max_u64(symbol->value, alignment ? (uint64_t)alignment
                                         : get_default_alignment(symbol->size, kind, is_local));
    gas_section *zeroed = gas_obtain_named_section(gas, is_large ? ".lbss" : ".bss");
    if (is_local)
        return allocate_local_common(gas, id, zeroed);
    symbol->section = section;
    if (symbol->binding == OBJECT_LOCAL)
        symbol->binding = OBJECT_GLOBAL;
    return true;
}
