/* The map of a link. Its headings and columns are GNU ld's, since scripts read them. */
#include "link/diagnostics/messages.h"
#include "link/diagnostics/reports.h"
#include "link/layout/assign_addresses.h"
#include "link/relocation/addresses.h"
#include "link/script/script.h"
#include "link/symbol/symbol_table.h"

#include <ctype.h>

enum {
    NAME_WIDTH = 16,
    MEMBER_WIDTH = 30,
    COMMON_WIDTH = 20,
    SIZE_DIGITS = 8,
    MEMBERS_PER_PART = 64,
    PARTS_PER_WORKER = 16,
    FLUSHED_SIZE = 128 << 10,
    USUAL_MEMBER_TEXT = 512,
};

typedef struct {
    const linker *link;
    lode_buffer *out;
    lode_output *file;               /* takes the text from `out` now and then; may be NULL */
    const input_file *property_host; /* the object whose note stands for the merged one */
    int write_error;
    int digits;                   /* of an address */
    symbol_id *symbols;           /* by section */
    uint32_t *first_symbols;      /* by section, and one more: its position in `symbols` */
    struct local_symbol **locals; /* by section, for --print-map-locals: a linked list */
    uint64_t end;                 /* of what was listed last in the current output section */
} map_writer;

/* Ends the text from `start` on as a column. Too long a text gets a line to itself. */
static void end_column(lode_buffer *out, size_t start, size_t width)
{
    size_t size = out->count - start;
    if (size + 1 >= width) {
        VECTOR_PUSH(out, '\n');
        size = 0;
    }
    buffer_fill(out, ' ', width - size);
}

static void append_object(lode_buffer *out, const input_file *object)
{
    if (object->order == 0 && !object->library)
        buffer_format(out, "linker stubs");
    else
        describe_object(out, object);
}

static void append_name(lode_buffer *out, const linker *link, const link_symbol *symbol)
{
    describe_name(out, link, get_symbol_name(symbol));
}

/* There are two on most lines, and printf would take as long as the link. */
static void append_hex(lode_buffer *out, uint64_t value, size_t digit_count)
{
    char *digits = mempcpy(buffer_extend(out, 2 + digit_count), "0x", 2);
    for (; digit_count > 0; value /= 16)
        digits[--digit_count] = "0123456789abcdef"[value % 16];
}

static size_t count_hex_digits(uint64_t value)
{
    return (size_t)(67 - __builtin_clzll(value | 1)) / 4;
}

static void append_address(const map_writer *map, uint64_t address)
{
    append_hex(map->out, address, max_u64((size_t)map->digits, count_hex_digits(address)));
}

static void append_extent(const map_writer *map, const char *indent, lode_string name,
                          uint64_t address, uint64_t size)
{
    size_t start = map->out->count;
    buffer_append_string(map->out, string_from(indent));
    buffer_append_escaped(map->out, name);
    end_column(map->out, start, NAME_WIDTH);
    append_address(map, address);
    buffer_fill(map->out, ' ', 1 + SIZE_DIGITS - min_u64(count_hex_digits(size), SIZE_DIGITS));
    append_hex(map->out, size, count_hex_digits(size));
}

static void append_section(const map_writer *map, const input_section *section, uint64_t address)
{
    append_extent(map, " ", string_from(section->name), address, section->size);
    VECTOR_PUSH(map->out, ' ');
    bool is_property_note = section == get_synthetic_section(map->link, SYNTHETIC_PROPERTIES);
    append_object(map->out,
                  is_property_note ? map->property_host : get_section_object(map->link, section));
    VECTOR_PUSH(map->out, '\n');
}

static void append_value(const map_writer *map, uint64_t value)
{
    buffer_fill(map->out, ' ', NAME_WIDTH);
    append_address(map, value);
    buffer_fill(map->out, ' ', NAME_WIDTH);
}

/* ---- Before the layout ---- */

static void note_users(const object_vector *objects, const input_file **users)
{
    VECTOR_EACH (each, objects) {
        const input_file *object = *each;
        for (uint32_t index = object->symbols.first_global;
             object->is_named && index < object->symbols.count; index++) {
            elf_symbol record = read_input_symbol(&object->symbols, index);
            const input_file **user = &users[get_object_global(object, index)];
            if (!*user && record.section == SHN_UNDEF && ELF64_ST_BIND(record.info) != STB_WEAK)
                *user = object;
        }
    }
}

static void list_members(const linker *link, lode_buffer *out, lode_arena *arena)
{
    const input_file **users = ARENA_ARRAY(arena, const input_file *, link->names.symbol_count);
    note_users(&link->objects, users);
    note_users(&link->libraries, users);
    const char *heading = "Archive member included to satisfy reference by file (symbol)\n\n";
    VECTOR_EACH (object, &link->objects) {
        if (!(*object)->member_name.size)
            continue;
        buffer_format(out, "%s", heading);
        heading = "";
        size_t start = out->count;
        append_object(out, *object);
        end_column(out, start, MEMBER_WIDTH);
        symbol_id reason = (*object)->loaded_for;
        if (users[reason]) {
            append_object(out, users[reason]);
            VECTOR_PUSH(out, ' ');
        }
        buffer_format(out, reason ? "(" : "(--whole-archive");
        if (reason)
            append_name(out, link, &link->symbols[reason]);
        buffer_format(out, ")\n");
    }
}

static void list_commons(const linker *link, lode_buffer *out)
{
    const char *heading =
        "\nAllocating common symbols\nCommon symbol       size              file\n\n";
    VECTOR_EACH (id, &link->globals) {
        const link_symbol *symbol = &link->symbols[*id];
        if (symbol->precedence != SYMBOL_COMMON)
            continue;
        buffer_format(out, "%s", heading);
        heading = "";
        size_t start = out->count;
        append_name(out, link, symbol);
        end_column(out, start, COMMON_WIDTH);
        buffer_format(out, "0x%-16lx", get_symbol_size(link, symbol));
        append_object(out, link->objects.items[symbol->object]);
        VECTOR_PUSH(out, '\n');
    }
}

/* The property notes that were merged into the first one count as discarded. */
static void list_discarded(const map_writer *map)
{
    buffer_format(map->out, "\nDiscarded input sections\n\n");
    VECTOR_EACH (object, &map->link->objects) {
        OBJECT_EACH_SECTION (section, map->link, *object) {
            if (section->object && !section_is_live(section))
                append_section(map, section, 0);
        }
        input_section note = {".note.gnu.property", .size = (*object)->properties.size,
                              .object = (*object)->order};
        if (note.size && *object != map->property_host)
            append_section(map, &note, 0);
    }
}

static void append_attributes(lode_buffer *out, const char *prefix, uint32_t attributes)
{
    static const struct {
        uint32_t bit;
        char letter;
    } letters[] = {{REGION_ALLOCATED, 'a'},
                   {REGION_EXECUTABLE, 'x'},
                   {REGION_READ_ONLY, 'r'},
                   {REGION_WRITABLE, 'w'},
                   {REGION_INITIALIZED, 'l'}};
    if (attributes)
        buffer_format(out, "%s", prefix);
    for (size_t index = 0; index < COUNT_OF(letters); index++) {
        if (attributes & letters[index].bit)
            VECTOR_PUSH(out, letters[index].letter);
    }
}

static void append_region(const map_writer *map, const script_region *region)
{
    buffer_append_escaped(map->out, region->name);
    buffer_fill(map->out, ' ', NAME_WIDTH - min_u64(region->name.size, NAME_WIDTH));
    buffer_format(map->out, " 0x%0*lx%*s 0x%0*lx", map->digits, region->start, 16 - map->digits, "",
                  map->digits, region->size);
    if (region->attributes || region->refused)
        buffer_fill(map->out, ' ', (size_t)(17 - map->digits));
    append_attributes(map->out, "", region->attributes);
    append_attributes(map->out, "!", region->refused);
    VECTOR_PUSH(map->out, '\n');
}

static void list_regions(const map_writer *map)
{
    buffer_format(map->out, "\nMemory Configuration\n\n"
                            "Name             Origin             Length             Attributes\n");
    VECTOR_EACH (region, &map->link->script->regions)
        append_region(map, region);
    append_region(map, &(script_region){STRING("*default*"),
                                        .size = map->link->format.is_64 ? UINT64_MAX : UINT32_MAX});
}

static void list_sources(const linker *link, lode_buffer *out)
{
    const char *last = NULL; /* the members of a whole archive share its path */
    VECTOR_EACH (source, &link->sources) {
        if (!source->object && !source->archive) {
            buffer_format(out, "%s GROUP\n", source->kind == SOURCE_GROUP_START ? "START" : "END");
            continue;
        }
        const char *path = source->object ? source->object->path : source->archive->path;
        if (path != last)
            append_name_line(out, "LOAD ", string_from(path));
        last = path;
    }
}

/* ---- The layout ---- */

static int compare_symbols(const void *left_id, const void *right_id, void *symbols)
{
    const link_symbol *left = (const link_symbol *)symbols + *(const symbol_id *)left_id;
    const link_symbol *right = (const link_symbol *)symbols + *(const symbol_id *)right_id;

    if (left->value != right->value)
        return left->value < right->value ? -1 : 1;
    return compare_names(get_symbol_name(left), get_symbol_name(right));
}

/* A counting sort. Each section's count is kept two places on, and ends up as its start. */
static void group_symbols(map_writer *map, lode_arena *arena)
{
    const linker *link = map->link;
    uint32_t *starts = ARENA_ARRAY(arena, uint32_t, link->section_count + 2);
    VECTOR_EACH (id, &link->globals)
        starts[link->symbols[*id].section + 2]++;
    for (section_id id = 2; id < link->section_count + 2; id++)
        starts[id] += starts[id - 1];
    map->symbols = ARENA_ARRAY(arena, symbol_id, link->globals.count);
    VECTOR_EACH (id, &link->globals)
        map->symbols[starts[link->symbols[*id].section + 1]++] = *id;
    map->first_symbols = starts;
}

typedef struct local_symbol {
    struct local_symbol *next;
    uint32_t index;
} local_symbol;

static void group_local_symbols(map_writer *map, lode_arena *arena)
{
    const linker *link = map->link;
    map->locals = ARENA_ARRAY(arena, local_symbol *, link->section_count);
    VECTOR_EACH (object, &link->objects) {
        for (uint32_t index = (*object)->symbols.first_global; index-- > 1;) {
            link_symbol scratch;
            const link_symbol *symbol = get_object_symbol(link, *object, index, &scratch);
            if (symbol->type == STT_SECTION ||
                link->sections[symbol->section].object != (*object)->order ||
                string_starts_with(object_symbol_name(*object, index), STRING(".L")))
                continue;
            local_symbol *local = ARENA_NEW(arena, local_symbol);
            *local = (local_symbol){map->locals[symbol->section], index};
            map->locals[symbol->section] = local;
        }
    }
}

static void list_local_symbols(const map_writer *map, section_id id)
{
    const linker *link = map->link;
    const input_file *object = get_section_object(link, &link->sections[id]);
    for (const local_symbol *local = map->locals[id]; local; local = local->next) {
        link_symbol scratch;
        append_value(map, get_definition_address(
                              link, get_object_symbol(link, object, local->index, &scratch), 0));
        map->out->count -= strlen("(local) ");
        buffer_append_string(map->out, STRING("(local) "));
        describe_name(map->out, link, object_symbol_name(object, local->index));
        VECTOR_PUSH(map->out, '\n');
    }
}

static void list_gap(map_writer *map, uint64_t address)
{
    if (address <= map->end)
        return;
    append_extent(map, " ", STRING("*fill*"), map->end, address - map->end);
    buffer_append_string(map->out, STRING(" \n"));
    map->end = address;
}

static void list_member(map_writer *map, section_id id)
{
    const linker *link = map->link;
    const input_section *section = &link->sections[id];
    if (!section->object && !section->size)
        return;
    list_gap(map, get_section_address(link, section));
    append_section(map, section, get_section_address(link, section));
    map->end += section->size;
    symbol_id *symbols = map->symbols + map->first_symbols[id];
    size_t count = map->first_symbols[id + 1] - map->first_symbols[id];
    qsort_r(symbols, count, sizeof *symbols, compare_symbols, link->symbols);
    for (size_t index = 0; index < count; index++) {
        const link_symbol *symbol = &link->symbols[symbols[index]];
        append_value(map, get_definition_address(link, symbol, 0) - get_thumb_bit(link, symbol));
        append_name(map->out, map->link, symbol);
        VECTOR_PUSH(map->out, '\n');
    }
    if (map->locals)
        list_local_symbols(map, id);
}

typedef struct {
    map_writer map;
    lode_buffer text;
    const section_id *members;
    size_t count;
} map_part;

static void list_part(void *parts, size_t position, size_t worker)
{
    (void)worker;
    map_part *stored = (map_part *)parts + position;
    map_part part = *stored; /* neighbours share cache lines */
    part.map.out = &part.text;
    VECTOR_RESERVE(&part.text, part.count * USUAL_MEMBER_TEXT);
    for (size_t index = 0; index < part.count; index++)
        list_member(&part.map, part.members[index]);
    stored->text = part.text;
}

static void flush_batch(map_writer *map)
{
    if (!map->file)
        return;
    if (!map->write_error)
        map->write_error = output_append(map->file, buffer_string(map->out));
    map->out->count = 0;
}

/* Demangling is most of the work, so the workers share it. */
static void list_batch(map_writer *map, const section_id *members, size_t count)
{
    if (count <= MEMBERS_PER_PART) {
        for (size_t index = 0; index < count; index++)
            list_member(map, members[index]);
        if (map->out->count >= FLUSHED_SIZE)
            flush_batch(map);
        return;
    }
    VECTOR(map_part) parts = {0};
    for (size_t index = 0; index < count; index++) {
        if (index % MEMBERS_PER_PART == 0)
            VECTOR_PUSH(&parts, (map_part){.map = *map, .members = members + index});
        VECTOR_LAST(&parts)->count++;
        const input_section *section = &map->link->sections[members[index]];
        if (section->object || section->size)
            map->end = max_u64(map->end, get_section_address(map->link, section)) + section->size;
    }
    parallel_for(map->link->pool, parts.count, list_part, parts.items);
    VECTOR_EACH (part, &parts) {
        VECTOR_MOVE(map->out, &part->text);
        if (map->out->count >= FLUSHED_SIZE)
            flush_batch(map);
    }
    VECTOR_FREE(&parts);
}

static void list_rule(map_writer *map, uint32_t id)
{
    const link_script *script = map->link->script;
    const input_description *rule = &script->rules.items[id];
    lode_string files = rule->file_pattern.size ? rule->file_pattern : STRING("*");
    size_t index = rule->first_pattern;
    for (; index < script->patterns.count && script->patterns.items[index].rule == id; index++) {
        VECTOR_PUSH(map->out, ' ');
        if (index == rule->first_pattern) {
            buffer_append_escaped(map->out, files);
            VECTOR_PUSH(map->out, '(');
        }
        buffer_append_escaped(map->out, script->patterns.items[index].text);
    }
    if (index > rule->first_pattern)
        buffer_format(map->out, ")\n");
    size_t batch_size = MEMBERS_PER_PART * PARTS_PER_WORKER * map->link->worker_count;
    for (size_t done = 0; done < rule->member_count; done += batch_size)
        list_batch(map, rule->members + done, min_u64(batch_size, rule->member_count - done));
}

static void list_data(map_writer *map, const script_statement *statement)
{
    static const char *const names[] = {[1] = "BYTE", [2] = "SHORT", [4] = "LONG", [8] = "QUAD"};
    uint64_t address =
        get_section_address(map->link, &map->link->sections[statement->data.section]);
    elf_cursor bytes = {statement->data.bytes, map->link->format};
    list_gap(map, address);
    append_extent(map, "", STRING(""), address, statement->data.size);
    buffer_format(map->out, " %s 0x%lx\n", names[statement->data.size], elf_read64(&bytes));
    map->end += statement->data.size;
}

/* As the script has it, but on one line. */
static void append_assignment(lode_buffer *out, const script_statement *statement)
{
    script_location loc = statement->loc;
    lode_string text = loc.source ? (lode_string){loc.source->text.data + loc.offset,
                                                  statement->assignment.text_size}
                                  : statement->assignment.name;
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    for (size_t index = 0; index < text.size; index++) {
        if (!isspace((unsigned char)text.data[index]))
            buffer_append_escaped(out, string_slice(text, index, index + 1));
        else if (*VECTOR_LAST(out) != ' ')
            VECTOR_PUSH(out, ' ');
    }
}

static void list_assignment(map_writer *map, const script_statement *statement)
{
    bool is_provided = statement->assignment.is_provided;
    if (is_provided && !statement->assignment.symbol)
        buffer_format(map->out, "%*s%-*s", NAME_WIDTH, "", map->digits + 2 + NAME_WIDTH,
                      "[!provide]");
    else
        append_value(map, statement->assignment.result);
    buffer_format(map->out, "%s", is_provided ? "PROVIDE (" : "");
    append_assignment(map->out, statement);
    buffer_format(map->out, "%s\n", is_provided ? ")" : "");
}

static void list_statements(map_writer *map, const statement_list *list, bool is_in_section);

static void list_output(map_writer *map, const script_section *description)
{
    const output_section *output = &map->link->outputs.items[description->output];
    if (description->is_orphan && !output->is_present)
        return;
    VECTOR_PUSH(map->out, '\n');
    if (output->is_present)
        append_extent(map, "", description->name, output->address, output->size);
    else
        buffer_append_escaped(map->out, description->name);
    if (output->is_present && output->load_address != output->address)
        buffer_format(map->out, " load address 0x%0*lx", map->digits, output->load_address);
    VECTOR_PUSH(map->out, '\n');
    map->end = output->address;
    if (!description->is_discarded)
        list_statements(map, &description->statements, true);
}

static void list_statements(map_writer *map, const statement_list *list, bool is_in_section)
{
    for (const script_statement *item = list->first; item; item = item->next) {
        if (item->kind == STATEMENT_SECTION)
            list_output(map, item->section);
        else if (item->kind == STATEMENT_RULE)
            list_rule(map, item->rule);
        else if (item->kind == STATEMENT_DATA)
            list_data(map, item);
        else if (item->kind == STATEMENT_ASSIGN || item->kind == STATEMENT_SET_DOT)
            list_assignment(map, item);
        if (item->kind == STATEMENT_SET_DOT && is_in_section)
            list_gap(map, item->assignment.result);
    }
}

int list_map(const linker *link, lode_buffer *out, lode_output *file)
{
    lode_arena arena = {0};
    map_writer map = {link, out, file, find_synthetic_owner(link),
                      .digits = 2 * (int)elf_word_size(link->format)};
    list_members(link, out, &arena);
    buffer_format(out, "\nMerging object attributes\n\n");
    if (map.property_host->properties.size)
        buffer_format(out, "\nMerging program properties\n\n");
    list_commons(link, out);
    if (!link->options->map_omits_discarded)
        list_discarded(&map);
    list_regions(&map);
    buffer_format(out, "\nLinker script and memory map\n\n");
    list_sources(link, out);
    group_symbols(&map, &arena);
    if (link->options->map_has_locals)
        group_local_symbols(&map, &arena);
    list_statements(&map, &link->script->statements, false);
    buffer_append_string(out, STRING("OUTPUT("));
    buffer_append_escaped(out, string_from(link->output_path ? link->output_path : "-"));
    buffer_format(out, " %s)\n",
                  link->script->is_flat_binary ? "binary" : link->target->format_name);
    if (link->options->lists_cross_references)
        list_cross_references(link, out);

    arena_free(&arena);
    flush_batch(&map);
    return map.write_error;
}
