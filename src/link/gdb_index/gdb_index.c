/* --gdb-index: writes .gdb_index, version 7, by which gdb finds the unit that has a name or an
 * address without reading all debug information at start-up.
 *
 * The debug sections are built and relocated ahead of the output file, which later copies them.
 * Each unit's names come from .debug_gnu_pubnames and .debug_gnu_pubtypes if the compiler has
 * written those, and otherwise from the unit's entries. The section is a header, the lists of
 * compilation and type units, the address ranges, and the symbol table. */
#include "link/gdb_index/index.h"

#include "format/dwarf_entries.h"
#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/layout/address_index.h"
#include "link/output/chunks.h"
#include "link/passes.h"
#include "link/relocation/emit_relocs.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"

enum {
    INDEX_VERSION = 7,
    HEADER_SIZE = 24,
    COMPILATION_UNIT_SIZE = 16,
    TYPE_UNIT_SIZE = 24,
    RANGE_SIZE = 20,
    MAX_UNIT_COUNT = 1 << 24,
    CHUNK_SIZE = 256 << 10,
};

/* The units of .debug_info, or those of .debug_types. */
typedef struct {
    linker *link;
    const output_section *output;
    id_vector code_outputs; /* by address */
    dwarf_info info;
    index_unit *units;
    dwarf_unit_names *names;
    bool has_cross_references;
} unit_set;

/* ---- Building the debug sections ---- */

static output_section *find_debug_output(const linker *link, lode_string name)
{
    VECTOR_EACH (id, &link->output_order) {
        output_section *output = &link->outputs.items[*id];
        if (!(output->flags & SHF_ALLOC) && output->type != SHT_NOBITS && output->size &&
            string_equal(output->name, name))
            return output;
    }
    return nullptr;
}

typedef struct {
    const linker *link;
    chunk_vector chunks;
    char *bytes;
    lode_buffer *buffers; /* by worker */
} section_builder;

static void build_one_chunk(void *context, size_t index, size_t worker)
{
    const section_builder *builder = context;
    file_chunk *chunk = &builder->chunks.items[index];
    lode_string bytes = build_chunk(builder->link, chunk, &builder->buffers[worker]);
    memcpy(builder->bytes + chunk->start, bytes.data, bytes.size);
}

/* Empty if the output has no section of that name. */
static lode_string build_debug_section(linker *link, lode_string name)
{
    output_section *output = find_debug_output(link, name);
    if (!output)
        return STRING("");
    section_builder builder = {link, .bytes = arena_allocate(&link->arena, output->size),
                               .buffers =
                                   ARENA_ARRAY(&link->arena, lode_buffer, link->worker_count)};
    cut_chunks(link, output, CHUNK_SIZE, &builder.chunks);
    parallel_for(link->pool, builder.chunks.count, build_one_chunk, &builder);
    VECTOR_EACH (chunk, &builder.chunks)
        report_merge(link->report, &chunk->report);
    for (size_t worker = 0; worker < link->worker_count; worker++)
        VECTOR_FREE(&builder.buffers[worker]);
    VECTOR_FREE(&builder.chunks);
    output->packed = builder.bytes;
    return (lode_string){builder.bytes, output->size};
}

static void build_string_sections(linker *link, dwarf_info *info, dwarf_info *types_info)
{
    info->strings = types_info->strings = build_debug_section(link, STRING(".debug_str"));
    info->line_strings = types_info->line_strings =
        build_debug_section(link, STRING(".debug_line_str"));
    info->string_offsets = types_info->string_offsets =
        build_debug_section(link, STRING(".debug_str_offsets"));
}

static void remove_output(linker *link, output_section *output)
{
    size_t count = 0;
    VECTOR_EACH (id, &link->output_order) {
        if (&link->outputs.items[*id] != output)
            link->output_order.items[count++] = *id;
    }
    link->output_order.count = count;
    output->is_present = false;
}

/* ---- Units ---- */

static void open_unit_set(unit_set *set, lode_string section_name)
{
    linker *link = set->link;
    set->output = find_debug_output(link, section_name);
    set->info.entries = build_debug_section(link, section_name);
    if (!dwarf_read_unit_headers(&set->info))
        report_error(link->report, NULL, "--gdb-index: %.*s has a malformed unit header",
                     STRING_ARGS(section_name));
    set->units = ARENA_ARRAY(&link->arena, index_unit, set->info.units.count);
    set->names = ARENA_ARRAY(&link->arena, dwarf_unit_names, set->info.units.count);
}

static int compare_unit_offset(const void *offset, const void *unit)
{
    return compare_numbers(*(const uint64_t *)offset, ((const dwarf_unit *)unit)->offset);
}

/* Gives each unit its set of the section, which the index then replaces. A set has a version, the
 * unit's offset and size, and the names. */
static void assign_public_sets(const unit_set *set, size_t kind, lode_string section_name)
{
    dwarf_reader section = {.rest = build_debug_section(set->link, section_name)};
    if (section.rest.size && !emits_relocation_tables(set->link))
        remove_output(set->link, find_debug_output(set->link, section_name));
    while (section.rest.size > 0 && set->info.units.count) {
        size_t offset_size;
        dwarf_reader names = dwarf_read_unit(&section, &offset_size);
        dwarf_read_bytes(&names, 2);
        uint64_t offset = dwarf_read_number(&names, offset_size);
        dwarf_read_bytes(&names, offset_size);
        const dwarf_unit *unit = bsearch(&offset, set->info.units.items, set->info.units.count,
                                         sizeof *unit, compare_unit_offset);
        if (unit && !names.has_failed)
            set->units[unit - set->info.units.items].public_sets[kind] = names;
    }
}

/* Each name follows the offset of its entry and a byte of flags. */
static void read_public_names(dwarf_reader reader, size_t offset_size, dwarf_names *names)
{
    while (dwarf_read_number(&reader, offset_size)) {
        uint8_t flags = (uint8_t)dwarf_read_number(&reader, 1);
        lode_string text = dwarf_read_string(&reader);
        if (text.size)
            VECTOR_PUSH(names, (dwarf_name){text, flags});
    }
}

/* The member that contains `offset`, or the last one before it. */
static const input_section *find_member(const linker *link, const output_section *output,
                                        uint64_t offset)
{
    size_t low = 0;
    for (size_t high = output->members.count; low + 1 < high;) {
        size_t middle = low + (high - low) / 2;
        *(link->sections[output->members.items[middle]].offset <= offset ? &low : &high) = middle;
    }
    return &link->sections[output->members.count ? output->members.items[low] : SECTION_NONE];
}

/* A range of discarded code is relocated to address 0, where firmware has real code too. So a range
 * counts only if it lies in code from the unit's own object. */
static bool is_live_range(const unit_set *set, const dwarf_range *range, uint32_t object)
{
    const linker *link = set->link;
    for (size_t count = count_outputs_up_to(link, &set->code_outputs, range->start); count > 0;
         count--) {
        const output_section *output = &link->outputs.items[set->code_outputs.items[count - 1]];
        const input_section *code = find_member(link, output, range->start - output->address);
        if (code->object == object && (code->flags & SHF_EXECINSTR) &&
            range->end - output->address <= code->offset + code->size)
            return true;
        if (count > 1 &&
            link->outputs.items[set->code_outputs.items[count - 2]].address != output->address)
            break;
    }
    return false;
}

static void open_unit(void *context, size_t index, size_t)
{
    const unit_set *set = context;
    dwarf_unit *unit = &set->info.units.items[index];
    dwarf_ranges *ranges = &set->units[index].ranges;
    set->units[index].is_malformed = !dwarf_open_unit(&set->info, unit, ranges);
    uint32_t object = find_member(set->link, set->output, unit->offset)->object;
    size_t count = 0;
    VECTOR_EACH (range, ranges) {
        if (is_live_range(set, range, object))
            ranges->items[count++] = *range;
    }
    ranges->count = count;
}

static bool has_public_names(const index_unit *unit)
{
    return unit->public_sets[0].rest.data;
}

/* Scans the units without public names; on a second call, those that other units may refer to. */
static void scan_unit(void *context, size_t index, size_t worker)
{
    unit_set *set = context;
    index_unit *unit = &set->units[index];
    if (has_public_names(unit) == set->has_cross_references)
        unit->is_malformed |=
            !dwarf_scan_unit(&set->info, index, set->names, &set->link->workers[worker].arena);
    if (set->has_cross_references)
        dwarf_read_all_abbreviations(&set->info.units.items[index]);
}

static void collect_unit_names(void *context, size_t index, size_t worker)
{
    unit_set *set = context;
    index_unit *unit = &set->units[index];
    dwarf_names *names = &set->names[index].names;
    lode_arena *arena = &set->link->workers[worker].arena;
    dwarf_name_definitions(&set->info, index, set->names, arena);
    for (size_t kind = 0; kind < COUNT_OF(unit->public_sets) && has_public_names(unit); kind++)
        read_public_names(unit->public_sets[kind], set->info.units.items[index].offset_size, names);
    distribute_names(unit, names, arena);
    VECTOR_FREE(names);
}

static void read_unit_set(unit_set *set)
{
    linker *link = set->link;
    size_t count = set->info.units.count;
    parallel_for(link->pool, count, open_unit, set);
    parallel_for(link->pool, count, scan_unit, set);
    for (size_t index = 0; index < count; index++)
        set->has_cross_references |= set->names[index].refers_to_other_units;
    if (set->has_cross_references)
        parallel_for(link->pool, count, scan_unit, set);
    parallel_for(link->pool, count, collect_unit_names, set);
    for (size_t index = 0; index < count; index++) {
        const input_section *section =
            find_member(link, set->output, set->info.units.items[index].offset);
        if (set->units[index].is_malformed)
            report_object(link->report, SEVERITY_ERROR, get_section_object(link, section),
                          "--gdb-index: the unit at %s+0x%lx is malformed", section->name,
                          set->info.units.items[index].offset - section->offset);
        dwarf_free_names(&set->names[index]);
    }
}

/* Appends the set's type units, or its other units. Returns their count. */
static size_t number_units(const unit_set *set, bool are_types, index_units *units)
{
    size_t start = units->count;
    for (size_t index = 0; index < set->info.units.count; index++) {
        if ((set->info.units.items[index].type_offset != 0) != are_types)
            continue;
        set->units[index].number = (uint32_t)units->count;
        set->units[index].header = &set->info.units.items[index];
        VECTOR_PUSH(units, &set->units[index]);
    }
    return units->count - start;
}

/* ---- The section ---- */

static uint8_t *write_units(const index_units *units, uint8_t *out)
{
    VECTOR_EACH (unit, units) {
        const dwarf_unit *header = (*unit)->header;
        out = store(out, header->offset, 8);
        out = header->type_offset
                  ? store(store(out, header->type_offset, 8), header->type_signature, 8)
                  : store(out, header->end - header->offset, 8);
    }
    VECTOR_EACH (unit, units) {
        VECTOR_EACH (range, &(*unit)->ranges)
            out = store(store(store(out, range->start, 8), range->end, 8), (*unit)->number, 4);
    }
    return out;
}

static void add_index_section(linker *link, const index_units *units, size_t compilation_unit_count)
{
    index_symbols symbols = merge_names(link, units);
    size_t range_count = 0;
    VECTOR_EACH (unit, units)
        range_count += (*unit)->ranges.count;
    const uint64_t sizes[] = {HEADER_SIZE, COMPILATION_UNIT_SIZE * compilation_unit_count,
                              TYPE_UNIT_SIZE * (units->count - compilation_unit_count),
                              RANGE_SIZE * range_count, SLOT_SIZE * symbols.slot_count};
    uint8_t header[HEADER_SIZE];
    uint8_t *field = store(header, INDEX_VERSION, 4);
    uint64_t size = 0;
    for (size_t part = 0; part < COUNT_OF(sizes); part++)
        field = store(field, size += sizes[part], 4);
    size += symbols.pool_size;
    if (size > UINT32_MAX || units->count > MAX_UNIT_COUNT) {
        report_error(link->report, NULL, "--gdb-index is limited to 4 GiB and %d units",
                     MAX_UNIT_COUNT);
        write_symbol_table(link, &symbols, nullptr);
        return;
    }
    uint8_t *bytes = arena_allocate(&link->arena, size);
    write_symbol_table(link, &symbols, write_units(units, mempcpy(bytes, header, HEADER_SIZE)));
    output_id id = add_table(link, ".gdb_index", SHT_PROGBITS, 4);
    link->outputs.items[id].packed = (const char *)bytes;
    link->outputs.items[id].size = size;
    VECTOR_PUSH(&link->output_order, id);
}

static void index_unit_sets(linker *link, unit_set *compilations, unit_set *types)
{
    index_units units = {};
    size_t compilation_unit_count = number_units(compilations, false, &units);
    size_t type_unit_count = number_units(compilations, true, &units);
    if (number_units(types, true, &units) && type_unit_count) {
        report_error(link->report, NULL,
                     "--gdb-index cannot list type units of both DWARF 4 and DWARF 5");
    } else {
        assign_public_sets(compilations, 0, STRING(".debug_gnu_pubnames"));
        assign_public_sets(compilations, 1, STRING(".debug_gnu_pubtypes"));
        bool needs_strings = false;
        VECTOR_EACH (unit, &units)
            needs_strings |= !has_public_names(*unit);
        if (needs_strings)
            build_string_sections(link, &compilations->info, &types->info);
        read_unit_set(compilations);
        read_unit_set(types);
        add_index_section(link, &units, compilation_unit_count);
    }
    VECTOR_EACH (unit, &units)
        VECTOR_FREE(&(*unit)->ranges);
    VECTOR_FREE(&units);
}

void build_gdb_index(linker *link)
{
    if (!link->options->has_gdb_index || link->script->is_flat_binary ||
        !find_debug_output(link, STRING(".debug_info")))
        return;
    dwarf_info info = {
        .abbreviations = build_debug_section(link, STRING(".debug_abbrev")),
        .addresses = build_debug_section(link, STRING(".debug_addr")),
        .ranges = build_debug_section(link, STRING(".debug_ranges")),
        .range_lists = build_debug_section(link, STRING(".debug_rnglists")),
        .includes_type_units = true,
    };
    unit_set compilations = {link, .code_outputs = list_outputs_by_address(link, SHF_EXECINSTR),
                             .info = info};
    unit_set types = {link, .info = info};
    types.info.is_types_section = true;
    open_unit_set(&compilations, STRING(".debug_info"));
    open_unit_set(&types, STRING(".debug_types"));
    if (!link->report->error_count)
        index_unit_sets(link, &compilations, &types);
    dwarf_free_info(&compilations.info);
    dwarf_free_info(&types.info);
    VECTOR_FREE(&compilations.code_outputs);
}
