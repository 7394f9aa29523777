/* Reads the load plan and the other facts of a layout. */
#include "inspect/explain/file/layout.h"

#include "inspect/names/elf_names.h"

enum {
    PAGE_SIZE = 4096
};

elf_segment layout_find_header(const file_layout *layout, uint32_t type)
{
    for (uint32_t index = 0; index < layout->view.elf.segment_count; index++) {
        elf_segment segment = elf_segment_at(&layout->view.elf, index);
        if (segment.type == type)
            return segment;
    }
    return (elf_segment){0};
}

size_t layout_find_segment_at(const file_layout *layout, uint64_t address)
{
    for (size_t index = 0; index < layout->plan.segment_count; index++) {
        if (address - layout->segments[index].address < layout->segments[index].memory_size)
            return index;
    }
    return NO_SEGMENT;
}

/* ---- The plan ---- */

static lode_status make_plan(const file_layout *layout, lode_plan *plan)
{
    lode_string bytes = layout->view.input->contents;
    return lode_plan_file(plan, &(lode_source){lode_read_memory, (void *)bytes.data, bytes.size});
}

static void find_load_addresses(file_layout *layout)
{
    bool is_set = false;
    for (uint32_t index = 0; index < layout->view.elf.segment_count; index++) {
        elf_segment header = elf_segment_at(&layout->view.elf, index);
        size_t segment = header.type == PT_LOAD && header.memory_size
                             ? layout_find_segment_at(layout, header.virtual_address)
                             : NO_SEGMENT;
        if (segment == NO_SEGMENT)
            continue;
        layout->load_addresses[segment] = header.physical_address;
        layout->has_load_addresses |= header.physical_address != header.virtual_address;
        is_set |= header.physical_address != 0;
    }
    /* Some linkers leave them all at zero. */
    layout->has_load_addresses &= is_set || layout->plan.segment_count == 1;
}

static void read_plan(file_layout *layout)
{
    const elf_header *header = &layout->view.elf.header;
    bool has_interpreter = layout_find_header(layout, PT_INTERP).type;
    bool says_program = dynamic_get_value(&layout->dynamic, DT_FLAGS_1) & DF_1_PIE;
    bool has_name = dynamic_get_value(&layout->dynamic, DT_SONAME);
    layout->is_library = header->type == ET_DYN && !says_program && (has_name || !has_interpreter);
    layout->target = (lode_target){
        .page_size = PAGE_SIZE, .has_dynamic_linker = true, .ignores_entry = layout->is_library};
    layout->plan = (lode_plan){&layout->target, layout->segments,
                               .segment_capacity = LAYOUT_MAX_SEGMENT_COUNT};
    layout->status = make_plan(layout, &layout->plan);

    layout->is_firmware = layout_is_firmware(layout);
    if (layout->is_firmware || layout->plan.alignment < PAGE_SIZE) {
        layout->target.page_size = 0;
        layout->status = make_plan(layout, &layout->plan);
    }
    layout->is_firmware &= layout->plan.segment_count > 0;
    elf_segment sealed = layout_find_header(layout, PT_GNU_RELRO);
    if (!layout->is_firmware)
        layout->sealed = (lode_range){sealed.virtual_address, sealed.memory_size};
    find_load_addresses(layout);
}

/* ---- Other facts ---- */

/* `objcopy --only-keep-debug` and `eu-strip -f` empty every loaded section but the notes, even
 * those that cannot be written and so would be zeros for ever. */
static bool has_only_debug_information(const elf_view *view)
{
    bool has_hollow_constants = false;
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        if (!(section.flags & SHF_ALLOC) || section.type == SHT_NOTE)
            continue;
        if (section.type != SHT_NOBITS)
            return false;
        has_hollow_constants |= !(section.flags & SHF_WRITE);
    }
    return has_hollow_constants;
}

static const char *describe_type(const file_layout *layout)
{
    bool is_dynamic = layout->interpreter || layout->libraries.count;
    if (layout->is_debug_only)
        return "separate debug information";
    if (layout_is_kernel_module(layout))
        return "a Linux kernel module";
    if (layout->is_firmware)
        return "firmware";
    switch (layout->view.elf.header.type) {
    case ET_REL:
        return "an object file";
    case ET_CORE:
        return "a core dump";
    case ET_EXEC:
        return is_dynamic ? "a dynamic program" : "a static program";
    case ET_DYN:
        if (layout->is_library)
            return "a shared library";
        return is_dynamic ? "a dynamic, position-independent program"
                          : "a static, position-independent program";
    default:
        return "an ELF file of an unknown type";
    }
}

static void describe(file_layout *layout)
{
    const elf_header *header = &layout->view.elf.header;
    short_name machine = header->machine == EM_X86_64 ? short_name_from(STRING("x86-64"))
                                                      : get_machine_name(header->machine);
    layout->description =
        arena_format(&layout->arena, "%s for %s (%d-bit%s)", describe_type(layout), machine.text,
                     header->format.is_64 ? 64 : 32,
                     header->format.is_big_endian ? ", big-endian" : "")
            .data;
}

static void read_libraries(file_layout *layout)
{
    elf_bytes path;
    lode_range range = layout->plan.interpreter;
    if (range.size && elf_range(&layout->view.elf, range.start, range.size, &path) == ELF_OK)
        layout->interpreter = arena_string(&layout->arena, string_from_bytes(path)).data;
    for (size_t index = 0; index < layout->dynamic.count; index++) {
        dynamic_entry entry = dynamic_get_entry(&layout->dynamic, index);
        if (entry.tag != DT_NEEDED)
            continue;
        const char *name = dynamic_get_string(&layout->dynamic, entry.value);
        if (name)
            VECTOR_PUSH(&layout->libraries, (needed_library){.name = name});
        else
            VECTOR_PUSH(&layout->load_errors,
                        "The name of a library that it needs lies outside the string table.");
    }
}

bool layout_open(file_layout *layout, record_stream *out, const inspect_input *input,
                 size_t max_symbol_count)
{
    memset(layout, 0, sizeof *layout);
    if (!view_open(&layout->view, out, input))
        return false;
    layout->is_debug_only = has_only_debug_information(&layout->view);
    if (layout->is_debug_only) {
        /* Its program headers describe the file that it came from. */
        layout->status = LODE_NOT_EXECUTABLE;
    } else {
        layout->dynamic = view_read_dynamic(&layout->view);
        read_plan(layout);
        read_libraries(layout);
    }
    describe(layout);
    layout_find_regions(layout);
    if (layout->is_firmware)
        layout_divide_firmware(layout);
    layout_read_symbols(layout, max_symbol_count);
    layout_find_load_errors(layout);
    if (layout->status == LODE_OK && !layout->is_firmware)
        layout_check_hardening(layout);
    return true;
}

void layout_close(file_layout *layout)
{
    VECTOR_FREE(&layout->regions);
    VECTOR_FREE(&layout->file_order);
    VECTOR_FREE(&layout->firmware.rom);
    VECTOR_FREE(&layout->firmware.ram);
    VECTOR_FREE(&layout->load_errors);
    VECTOR_FREE(&layout->notes);
    VECTOR_FREE(&layout->libraries);
    VECTOR_FREE(&layout->checks);
    VECTOR_FREE(&layout->symbols);
    symbols_close(&layout->table);
    arena_free(&layout->arena);
}
