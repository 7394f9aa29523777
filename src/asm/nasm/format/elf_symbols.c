/* Converts the source's symbols, with their attributes, for an ELF object. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/debug.h"
#include "asm/nasm/format/elf.h"
#include "asm/nasm/format/nearest_symbol.h"

#include <elf.h>

typedef enum : uint8_t {
    SETS_TYPE,
    SETS_BINDING,
    SETS_VISIBILITY,
} attribute_kind;

static const struct {
    char word[10];
    attribute_kind kind;
    uint8_t value;
} attribute_words[] = {
    {"function", SETS_TYPE, OBJECT_FUNCTION},
    {"gnu_ifunc", SETS_TYPE, OBJECT_IFUNC},
    {"data", SETS_TYPE, OBJECT_DATA},
    {"object", SETS_TYPE, OBJECT_DATA},
    {"notype", SETS_TYPE, OBJECT_NO_TYPE},
    {"weak", SETS_BINDING, OBJECT_WEAK},
    {"strong", SETS_BINDING, OBJECT_GLOBAL},
    {"default", SETS_VISIBILITY, OBJECT_DEFAULT_VISIBILITY},
    {"hidden", SETS_VISIBILITY, OBJECT_HIDDEN},
    {"internal", SETS_VISIBILITY, OBJECT_INTERNAL},
    {"protected", SETS_VISIBILITY, OBJECT_PROTECTED},
};

static bool consume_attribute_word(lode_string *text, object_symbol *entry)
{
    uint8_t *const fields[] = {&entry->type, &entry->binding, &entry->visibility};
    lode_string rest = *text;
    lode_string word = words_consume(&rest);
    for (size_t index = 0; index < COUNT_OF(attribute_words); index++) {
        if (word_is(word, attribute_words[index].word)) {
            *fields[attribute_words[index].kind] = attribute_words[index].value;
            *text = rest;
            return true;
        }
    }
    return false;
}

/* attributes = [alignment, if common] {word} [size] */
static void read_attributes(asm_state *as, asm_symbol *symbol, object_symbol *entry)
{
    asm_tokens offending_tokens = format_locate_symbol(as, symbol);
    lode_string text = symbol->attributes;
    if (symbol->kind == SYMBOL_COMMON)
        format_read_alignment(as, words_consume(&text), &entry->value);
    while (text.size && consume_attribute_word(&text, entry))
        continue;
    if (!symbol_is_global(symbol) && entry->binding != OBJECT_LOCAL)
        asm_error(as, offending_tokens, "only a global symbol can be weak or strong");
    if (!text.size)
        return;

    /* The size is read as if at the definition, where "(.end - name)" means what it should. */
    if (symbol->is_label && !strchr(symbol->name->text, '.'))
        as->current.scope = symbol->name;
    section_enter_absolute(as, symbol->section, symbol->offset);
    as->current.progress.offset = symbol->offset;
    int64_t size;
    if (expression_evaluate_text(as, text, "global", &size))
        entry->size = (uint64_t)size;
}

/* With debugging information, a local label that data follows is an object. */
static void add_type(const asm_state *as, asm_symbol *const *item, object_symbol *entry)
{
    if (entry->binding != OBJECT_LOCAL || entry->type != OBJECT_NO_TYPE ||
        !object_is_in_section(entry))
        return;
    const asm_symbol *next = item < VECTOR_LAST(&as->symbols.defined) ? item[1] : nullptr;
    debug_type type = debug_get_type(as, *item, next);
    if (type.size) {
        entry->type = OBJECT_DATA;
        entry->size = type.size;
    }
}

void elf_add_symbols(asm_state *as, object_file *object)
{
    elf_target *target = as->format_state;
    VECTOR_EACH (item, &as->symbols.defined) {
        asm_symbol *symbol = *item;
        object_symbol entry = format_convert_symbol(as, symbol);
        if (symbol->kind == SYMBOL_COMMON)
            format_check_common_size(as, symbol, target->word_size);
        if (symbol->attributes.size)
            read_attributes(as, symbol, &entry);
        if (entry.type == OBJECT_IFUNC && target->os_abi == ELFOSABI_NONE)
            target->os_abi = ELFOSABI_GNU;
        if (object_is_in_section(&entry) && symbol->section->flags & SHF_TLS)
            entry.type = OBJECT_TLS;
        if (as->debug_format)
            add_type(as, item, &entry);
        if (symbol_is_global(symbol) && object_is_in_section(&entry))
            nearest_symbol_add(as->arena, &symbol->section->nearest_symbols, symbol);
        symbol->output_id = object_add_symbol(object, entry);
    }
}
