/* -u: the exception tables of 32-bit Arm. readelf decodes those of none of lode's other machines.
 *
 * The index has two words for each function: its address, and either its unwind instructions or the
 * address of an entry that has them. An address is a 31-bit PC-relative offset, which in an object
 * has a relocation. */
#include "elf/relocation_types.h"
#include "inspect/elf/relocations.h"
#include "inspect/names/elf_names.h"
#include "inspect/readelf/arm_opcodes.h"
#include "inspect/readelf/internal.h"

enum {
    INDEX_ENTRY_SIZE = 8,
    CANNOT_UNWIND = 1,
    MAX_NAME_DISTANCE = 1 << 20,
    MAX_OPCODE_COUNT = 4 * 256,
};

constexpr uint32_t IS_INLINE = 0x80000000;
constexpr uint32_t THUMB_BIT = 1U;

typedef struct {
    uint32_t section; /* 0 in a linked file, where the offset is an address */
    uint32_t offset;
} section_offset;

/* A function, or a relocation: where it is, and its symbol. */
typedef struct {
    section_offset where;
    uint32_t symbol;
    int32_t addend;
    bool has_addend;
} function_symbol;

typedef VECTOR(function_symbol) function_symbols;

typedef struct {
    readelf_file *file;
    const symbol_table *symbols;
    function_symbols functions;
    function_symbols relocations;
} unwinder;

typedef struct {
    uint32_t word;
    uint32_t address; /* where the word points, if it is a distance */
    section_offset target;
    uint32_t symbol;
} table_word;

static int compare_relocations(const void *left, const void *right)
{
    section_offset first = ((const function_symbol *)left)->where;
    section_offset second = ((const function_symbol *)right)->where;
    int order = compare_numbers(first.section, second.section);
    return order ? order : compare_numbers(first.offset, second.offset);
}

static int compare_functions(const void *left, const void *right)
{
    const function_symbol *first = left;
    const function_symbol *second = right;
    int order = compare_numbers(first->where.offset, second->where.offset);
    return order ? order : compare_numbers(first->symbol, second->symbol);
}

/* The nearest at or before the address, of those that a binary search meets. readelf orders an
 * object's functions without regard to their sections, so like it, this may miss one. */
static const function_symbol *find_function(const function_symbols *list, section_offset where)
{
    const function_symbol *best = NULL;
    for (size_t start = 0, end = list->count; start < end;) {
        size_t middle = start + (end - start) / 2;
        const function_symbol *item = &list->items[middle];
        if ((item->where.offset & ~THUMB_BIT) > where.offset) {
            end = middle;
            continue;
        }
        if ((!where.section || item->where.section == where.section) &&
            (!best || (item->where.offset & ~THUMB_BIT) > (best->where.offset & ~THUMB_BIT)))
            best = item;
        start = middle + 1;
    }
    return best;
}

static void collect_relocations(unwinder *state, const elf_section *section)
{
    const elf_view *view = &state->file->view;
    elf_relocations table;
    lode_arena arena = {0};
    relocations_open(view, section, &arena, &table);
    for (size_t index = 0; index < table.count; index++) {
        elf_relocation relocation = elf_relocation_at(&table, index);
        if (relocation.type == ELF_R_ARM_PREL31 &&
            relocation.symbol < state->symbols->symbols.count)
            VECTOR_PUSH(&state->relocations,
                        (function_symbol){{section->info, (uint32_t)relocation.offset},
                                          relocation.symbol,
                                          (int32_t)relocation.addend,
                                          table.has_addends});
    }
    arena_free(&arena);
}

static void collect_function_symbols(unwinder *state)
{
    const elf_view *view = &state->file->view;
    bool is_object = view->elf.header.type == ET_REL;
    for (uint32_t index = 1; index < state->symbols->symbols.count; index++) {
        elf_symbol symbol = symbols_get(state->symbols, index);
        section_offset where = {is_object ? symbols_get_section(state->symbols, index, &symbol) : 0,
                                (uint32_t)symbol.value};
        if (ELF64_ST_TYPE(symbol.info) == STT_FUNC && symbol.value && symbol.name)
            VECTOR_PUSH(&state->functions, (function_symbol){.where = where, .symbol = index});
    }
    for (uint32_t index = 1; is_object && index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        if (relocations_is_table_type(section.type))
            collect_relocations(state, &section);
    }
    if (state->functions.count)
        qsort(state->functions.items, state->functions.count, sizeof(function_symbol),
              compare_functions);
    if (state->relocations.count)
        qsort(state->relocations.items, state->relocations.count, sizeof(function_symbol),
              compare_relocations);
}

static uint32_t sign_extend_offset(uint32_t word)
{
    return (word & ~IS_INLINE) | (word << 1 & IS_INLINE);
}

/* Here the address always has a section. False if it lies outside it. */
static bool read_word(const unwinder *state, section_offset where, table_word *result)
{
    const elf_view *view = &state->file->view;
    elf_section section = view_get_section(view, where.section);
    elf_bytes bytes;
    if (elf_section_contents(&view->elf, &section, &bytes) != ELF_OK ||
        (uint64_t)where.offset + 4 > bytes.size)
        return false;
    uint32_t word = elf_read32(&(elf_cursor){bytes.data + where.offset, view->format});
    uint32_t address = (uint32_t)section.address + where.offset + sign_extend_offset(word);
    *result = (table_word){.word = word, .address = address, .target.offset = address};

    const function_symbols *list = &state->relocations;
    const function_symbol *relocation =
        list->count ? bsearch(&(function_symbol){.where = where}, list->items, list->count,
                              sizeof(function_symbol), compare_relocations)
                    : NULL;
    if (relocation) {
        elf_symbol symbol = symbols_get(state->symbols, relocation->symbol);
        address = (uint32_t)symbol.value + (relocation->has_addend ? (uint32_t)relocation->addend
                                                                   : sign_extend_offset(word));
        section_offset target = {symbols_get_section(state->symbols, relocation->symbol, &symbol),
                                 address};
        *result = (table_word){word & IS_INLINE, address, target, relocation->symbol};
    }
    return true;
}

/* Returns the function's name, or an empty one. */
static lode_string print_function(const unwinder *state, const table_word *word, bool is_routine)
{
    record_stream *out = state->file->out;
    uint32_t offset = word->target.offset & ~THUMB_BIT;
    const function_symbol *function =
        find_function(&state->functions, (section_offset){word->target.section, offset});
    uint32_t distance = function ? offset - (function->where.offset & ~THUMB_BIT) : 0;
    uint32_t index = function && distance < MAX_NAME_DISTANCE ? function->symbol : 0;
    if (is_routine && word->symbol && !word->target.section)
        index = word->symbol;
    stream_print(out, is_routine ? "0x{routine_address}%x" : "0x{address}%x", word->address);
    if (!index)
        return STRING("");
    elf_symbol symbol = symbols_get(state->symbols, index);
    lode_string name = symbols_get_name(state->symbols, index, &symbol);
    stream_print(out, is_routine ? " <{routine}%s" : " <{function}%s", name.data);
    stream_print(out, distance ? "+0x%x>" : ">", distance);
    return name;
}

/* The first word, at `where`, has `size` opcodes in its low bytes, and `more` words follow it. */
static bool print_opcodes(const unwinder *state, uint32_t first, size_t size, uint32_t more,
                          section_offset where)
{
    uint8_t opcodes[MAX_OPCODE_COUNT];
    size_t count = 0;
    for (table_word next = {.word = first};; more--, size = 4) {
        while (size-- > 0)
            opcodes[count++] = (uint8_t)(next.word >> 8 * size);
        where.offset += 4;
        if (!more || !read_word(state, where, &next))
            break;
    }
    return arm_opcodes_print(state->file->out, (elf_bytes){opcodes, count}) && !more;
}

static bool print_entry(const unwinder *state, section_offset where)
{
    record_stream *out = state->file->out;
    table_word first;
    if (!read_word(state, where, &first))
        return false;
    if (first.word & IS_INLINE) {
        uint32_t model = first.word >> 24 & 0x7f;
        stream_print(out, "  Compact model index: {model}%u\n", model);
        if (model > 2)
            stream_text(out, "  [reserved]\n");
        return model <= 2 && print_opcodes(state, first.word, model ? 2 : 3,
                                           model ? first.word >> 16 & 0xff : 0, where);
    }
    stream_text(out, "  Personality routine: ");
    lode_string routine = print_function(state, &first, true);
    stream_char(out, '\n');
    /* GCC's routines are followed by opcodes, as the compact models are. */
    if (!string_starts_with(routine, STRING("__g")) || !strstr(routine.data, "_personality_v0"))
        return true;
    where.offset += 4;
    return read_word(state, where, &first) &&
           print_opcodes(state, first.word, 3, first.word >> 24, where);
}

static section_offset find_address(const elf_view *view, uint32_t address)
{
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        if (address >= section.address && address - section.address < section.size)
            return (section_offset){index, (uint32_t)(address - section.address)};
    }
    return (section_offset){0};
}

static bool print_index_entry(const unwinder *state, section_offset where)
{
    record_stream *out = state->file->out;
    section_offset second = {where.section, where.offset + 4};
    table_word function;
    table_word entry;
    if (!read_word(state, where, &function) || !read_word(state, second, &entry))
        return false;
    stream_char(out, '\n');
    print_function(state, &function, false);
    if (entry.word == CANNOT_UNWIND) {
        stream_text(out, ": 0x1 [cantunwind]\n");
        return true;
    }
    if (entry.word & IS_INLINE) {
        stream_print(out, ": 0x%x\n", entry.word);
        return print_entry(state, second);
    }
    stream_print(out, ": @0x{entry_address}%x\n", entry.address);
    section_offset target =
        entry.target.section ? entry.target : find_address(&state->file->view, entry.address);
    return target.section && print_entry(state, target);
}

static void print_index(const unwinder *state, uint32_t index, const elf_section *section)
{
    const readelf_file *file = state->file;
    const char *name = view_get_section_name(&file->view, section);
    size_t count = view_get_contents(&file->view, section).size / INDEX_ENTRY_SIZE;
    bool is_valid = true;
    stream_print(file->out, "\nUnwind section '%.*s' at offset %#lx contains %zu %s:\n",
                 file->max_title_length, name, section->offset, count,
                 plural(count, "entry", "entries"));
    for (uint32_t entry = 0; entry < count; entry++) {
        stream_open_record(file->out, NULL);
        is_valid &= print_index_entry(state, (section_offset){index, INDEX_ENTRY_SIZE * entry});
        stream_close_record(file->out);
    }
    stream_char(file->out, '\n');
    if (!is_valid)
        VIEW_ERROR(&file->view, "the unwinding table in section '%s' is corrupt", name);
}

static void print_arm(readelf_file *file)
{
    uint32_t symbols = view_find_type(&file->view, SHT_SYMTAB);
    unwinder state = {.file = file,
                      .symbols =
                          symbols ? readelf_get_symbols(file, symbols) : &readelf_no_symbols};
    collect_function_symbols(&state);
    stream_open_list(file->out, "unwinding");
    for (uint32_t index = 1; index < file->view.elf.section_count; index++) {
        elf_section section = view_get_section(&file->view, index);
        if (section.type == SHT_ARM_EXIDX)
            print_index(&state, index, &section);
    }
    stream_close_list(file->out);
    VECTOR_FREE(&state.functions);
    VECTOR_FREE(&state.relocations);
}

void readelf_print_unwind_tables(readelf_file *file)
{
    uint16_t machine = file->header->machine;
    if (machine == EM_X86_64 || machine == EM_386)
        stream_text(file->out, "No processor specific unwind information to decode\n");
    else if (machine != EM_ARM)
        stream_print(file->out,
                     "\nThe decoding of unwind sections for machine type %s is not currently "
                     "supported.\n",
                     get_machine_name(machine).text);
    else if (view_find_type(&file->view, SHT_ARM_EXIDX))
        print_arm(file);
    else
        stream_text(file->out, "\nThere are no unwind sections in this file.\n");
}
