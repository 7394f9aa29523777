/* Explains why a file would not load. The load plan decides; this adds the values that caused the
 * error, and the checks that depend on this machine. */
#include "inspect/explain/file/layout.h"

#include "dl/search/search.h"

#include <unistd.h>

#define SAY(layout, list, ...) \
    VECTOR_PUSH(&(layout)->list, arena_format(&(layout)->arena, __VA_ARGS__).data)

/* The first loadable segment that extends beyond the file, or whose p_filesz exceeds p_memsz. */
static void explain_sizes(file_layout *layout)
{
    const elf_file *file = &layout->view.elf;
    for (uint32_t index = 0; index < file->segment_count; index++) {
        elf_segment segment = elf_segment_at(file, index);
        elf_bytes bytes;
        if (segment.type != PT_LOAD || !segment.file_size)
            continue;
        if (elf_range(file, segment.offset, segment.file_size, &bytes) != ELF_OK) {
            SAY(layout, load_errors,
                "The segment for address %#lx needs %lu bytes from offset %#lx, but the file has "
                "only %zu in all. It may have been truncated while it was copied.",
                segment.virtual_address, segment.file_size, segment.offset, file->bytes.size);
            return;
        }
        if (segment.file_size > segment.memory_size) {
            SAY(layout, load_errors,
                "The segment for address %#lx has %lu bytes in the file, which do not fit in its "
                "%lu bytes of memory.",
                segment.virtual_address, segment.file_size, segment.memory_size);
            return;
        }
    }
}

static void explain_overlap(file_layout *layout)
{
    for (size_t index = 1; index < layout->plan.segment_count; index++) {
        const lode_segment *first = &layout->segments[index - 1];
        if (layout_find_segment_at(layout, first[1].address) < index)
            SAY(layout, load_errors,
                "Segments %zu and %zu overlap: one reaches up to %#lx, and the next starts at "
                "%#lx. Two sections were given the same addresses.",
                index, index + 1, first->address + first->memory_size, first[1].address);
    }
}

static bool is_load_address_of_code(const file_layout *layout, uint64_t address)
{
    for (size_t index = 0; index < layout->plan.segment_count; index++) {
        const lode_segment *segment = &layout->segments[index];
        if (segment->permissions & LODE_EXECUTE &&
            address - layout->load_addresses[index] < segment->file_size)
            return layout->has_load_addresses;
    }
    return false;
}

static void explain_entry(file_layout *layout)
{
    uint64_t entry = layout->view.elf.header.entry;
    size_t index = layout_find_segment_at(layout, entry);
    if (is_load_address_of_code(layout, entry))
        SAY(layout, load_errors,
            "Its entry point, 0x%lx, is where its code is loaded, and not where it is linked to "
            "run. So a boot loader can start it, as a kernel, but it cannot be a process.",
            entry);
    else if (index == NO_SEGMENT)
        SAY(layout, load_errors,
            "Its entry point, 0x%lx, is in none of the segments. The linker may not have found "
            "_start.",
            entry);
    else
        SAY(layout, load_errors,
            "Its entry point, 0x%lx, is in segment %zu, which is %s, so the first instruction "
            "would fault. Is the code in .text?",
            entry, index + 1, layout_describe_permissions(layout->segments[index].permissions));
}

static void explain_load_status(file_layout *layout)
{
    size_t count = layout->load_errors.count;
    uint16_t type = layout->view.elf.header.type;
    lode_status status = layout->status;
    if (layout->is_debug_only)
        SAY(layout, load_errors,
            "Its code and data were left out. A debugger reads it beside the stripped file that "
            "has them.");
    else if (layout_is_kernel_module(layout))
        SAY(layout, load_errors,
            "It does not become a process: 'insmod' has the kernel link it into itself.");
    else if (status == LODE_NOT_EXECUTABLE && type == ET_REL)
        SAY(layout, load_errors,
            "It is not linked yet: it has sections, but no segments and no addresses. 'lode build' "
            "makes a program of it.");
    else if (status == LODE_NOT_EXECUTABLE && type == ET_CORE)
        SAY(layout, load_errors,
            "It is the memory of a process that has ended, and not a program.");
    else if (status == LODE_TRUNCATED_SEGMENT || status == LODE_SEGMENT_LARGER_THAN_MEMORY)
        explain_sizes(layout);
    else if (status == LODE_SEGMENTS_OVERLAP)
        explain_overlap(layout);
    else if (status == LODE_ENTRY_NOT_EXECUTABLE)
        explain_entry(layout);
    if (status != LODE_OK && layout->load_errors.count == count)
        SAY(layout, load_errors, "The loader rejects it: %s.", lode_status_text(status));
}

static void note_unmappable_segments(file_layout *layout)
{
    for (size_t index = 0; index < layout->plan.segment_count; index++) {
        const lode_segment *segment = &layout->segments[index];
        if (segment->file_size &&
            (segment->address - segment->file_offset) & layout->plan.page_mask)
            SAY(layout, notes,
                "Segment %zu starts at one offset within a page in the file, and at another in "
                "memory. lode copies it; Linux would reject it.",
                index + 1);
    }
}

static const char *get_dynamic_text(const file_layout *layout, uint64_t tag)
{
    uint64_t offset = dynamic_get_value(&layout->dynamic, tag);
    return offset ? dynamic_get_string(&layout->dynamic, offset) : NULL;
}

/* Those that the file itself names. A library may yet get a missing one from its program. */
static void find_libraries(file_layout *layout)
{
    const elf_header *header = &layout->view.elf.header;
    char absolute_path[PATH_MAX];
    dl_requester seeker = {
        .path = layout->view.input->path,
        .absolute_path = realpath(layout->view.input->path, absolute_path) ? absolute_path : "/",
        .rpath = get_dynamic_text(layout, DT_RPATH),
        .runpath = get_dynamic_text(layout, DT_RUNPATH),
        .skips_system_directories = dynamic_get_value(&layout->dynamic, DT_FLAGS_1) & DF_1_NODEFLIB,
    };
    dl_search search = {header->machine, header->format, header->flags,
                        .library_path = getenv("LD_LIBRARY_PATH"), .program = &seeker};
    sentence_list *list = layout->is_library ? &layout->notes : &layout->load_errors;
    VECTOR_EACH (library, &layout->libraries) {
        dl_image image;
        dl_candidate place;
        if (dl_search_find(&search, &seeker, library->name, &image, &place)) {
            library->path = arena_string(&layout->arena, string_from(place.path)).data;
            close(image.descriptor);
        } else {
            VECTOR_PUSH(list, arena_format(&layout->arena,
                                           "It needs %s, which is not found on this machine. 'lode "
                                           "ldd --tree' shows the search path.",
                                           library->name)
                                  .data);
        }
    }
    dl_search_release_cache(&search);
}

static void check_this_machine(file_layout *layout)
{
    uint16_t machine = layout->view.elf.header.machine;
    if (machine != EM_X86_64 && machine != EM_386) {
        SAY(layout, notes, "It is for another kind of machine, so it cannot run on this one.");
        return;
    }
    if (layout->interpreter && !layout->is_library && access(layout->interpreter, F_OK) != 0)
        SAY(layout, load_errors,
            "Its dynamic loader, %s, is not on this machine. A shell would only say \"No such file "
            "or directory\".",
            layout->interpreter);
    find_libraries(layout);
}

void layout_find_load_errors(file_layout *layout)
{
    explain_load_status(layout);
    if (layout->status != LODE_OK || layout->is_firmware)
        return;
    note_unmappable_segments(layout);
    check_this_machine(layout);
}
