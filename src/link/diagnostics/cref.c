/* Which files define and use a symbol: the table of --cref, and the lines of --trace-symbol. */
#include "link/diagnostics/messages.h"
#include "link/diagnostics/reports.h"
#include "link/symbol/symbol_table.h"

enum {
    FILE_COLUMN = 50
};

typedef struct {
    lode_string name;
    const input_file *object;
    bool is_definition;
    size_t position; /* in link order */
    bool is_listed;  /* the output's own objects or options name the symbol */
} symbol_mention;

typedef VECTOR(symbol_mention) mention_vector;

static void add_mentions(const linker *link, const object_vector *objects, mention_vector *mentions)
{
    VECTOR_EACH (each, objects) {
        const input_file *object = *each;
        for (uint32_t index = object->symbols.first_global;
             object->is_named && index < object->symbols.count; index++) {
            const link_symbol *symbol = &link->symbols[get_object_global(object, index)];
            symbol_mention mention = {get_symbol_name(symbol), object,
                                      read_input_symbol(&object->symbols, index).section !=
                                          SHN_UNDEF,
                                      mentions->count, symbol->is_listed};
            if (symbol->name)
                VECTOR_PUSH(mentions, mention);
        }
    }
}

static mention_vector find_mentions(const linker *link)
{
    mention_vector mentions = {0};
    add_mentions(link, &link->objects, &mentions);
    add_mentions(link, &link->libraries, &mentions);
    return mentions;
}

/* As in GNU ld: definitions come first, and later files before earlier ones. */
static int compare_mentions(const void *left_mention, const void *right_mention)
{
    const symbol_mention *left = left_mention;
    const symbol_mention *right = right_mention;
    int order = compare_names(left->name, right->name);
    if (order == 0)
        order = right->is_definition - left->is_definition;
    return order ? order : (left->position < right->position) - (left->position > right->position);
}

void list_cross_references(const linker *link, lode_buffer *out)
{
    buffer_format(out, "\nCross Reference Table\n\n%-*sFile\n", FILE_COLUMN, "Symbol");
    mention_vector mentions = find_mentions(link);
    if (mentions.count)
        qsort(mentions.items, mentions.count, sizeof *mentions.items, compare_mentions);
    lode_buffer name = {0};
    VECTOR_EACH (mention, &mentions) {
        if (!mention->is_listed)
            continue;
        bool is_first = mention == mentions.items || !string_equal(mention[-1].name, mention->name);
        name.count = 0;
        buffer_format(out, "%-*s ", FILE_COLUMN - 1,
                      is_first ? describe_name(&name, link, mention->name) : "");
        describe_object(out, mention->object);
        buffer_format(out, "\n");
    }
    VECTOR_FREE(&name);
    VECTOR_FREE(&mentions);
}

void list_traced_symbols(const linker *link, lode_buffer *out)
{
    mention_vector mentions = find_mentions(link);
    VECTOR_EACH (name, &link->options->traced_symbols) {
        VECTOR_EACH (mention, &mentions) {
            if (!string_equal(mention->name, string_from(*name)))
                continue;
            describe_object(out, mention->object);
            append_name_line(out, mention->is_definition ? ": definition of " : ": reference to ",
                             mention->name);
        }
    }
    VECTOR_FREE(&mentions);
}
