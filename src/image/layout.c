/* Computes the image's contents by address. Segments also contain the ELF headers and padding, so,
 * as in objcopy, only the bytes of sections are used. A file without sections contributes its whole
 * segments. */
#include "image/image.h"

#include "base/memory.h"
#include "format/load_address.h"
#include "lode/load.h"

#include <elf.h>
#include <inttypes.h>

/* These two return the text of an error, or NULL. */
static const char *add_sections(image_layout *layout, const elf_file *file)
{
    bool is_physical = elf_has_load_addresses(file);
    elf_bytes names;
    if (elf_open_strings(file, file->section_names_index, &names) != ELF_OK)
        names.size = 0;
    for (uint32_t index = 1; index < file->section_count; index++) {
        elf_section section = elf_section_at(file, index);
        if (!(section.flags & SHF_ALLOC))
            continue;
        elf_bytes bytes;
        elf_status status = elf_section_contents(file, &section, &bytes);
        if (status != ELF_OK)
            return elf_status_text(status);
        const char *name = elf_string_at(names, section.name);
        image_piece piece = {
            .address = is_physical ? elf_load_address(file, &section) : section.address,
            .bytes = {(const char *)bytes.data, bytes.size},
            .name = name ? name : "a section",
        };
        if (bytes.size > 0)
            VECTOR_PUSH(&layout->pieces, piece);
    }
    return NULL;
}

static const char *add_segments(image_layout *layout, const elf_file *file)
{
    lode_target target = {
        .by_physical_address = elf_has_load_addresses(file),
        .has_dynamic_linker = true,
        .ignores_entry = true,
        .omits_bss = true,
    };
    lode_source source = {lode_read_memory, (void *)file->bytes.data, file->bytes.size};
    lode_plan plan = {.target = &target, .segment_capacity = file->segment_count};
    plan.segments = memory_allocate(plan.segment_capacity + 1, sizeof *plan.segments);
    lode_status status = lode_plan_file(&plan, &source);
    for (size_t index = 0; index < plan.segment_count && status == LODE_OK; index++) {
        const lode_segment *segment = &plan.segments[index];
        lode_string bytes = {(const char *)file->bytes.data + segment->file_offset,
                             segment->file_size};
        VECTOR_PUSH(&layout->pieces, (image_piece){segment->address, bytes, "a segment"});
    }
    free(plan.segments);
    return status == LODE_OK ? NULL : lode_status_text(status);
}

static int compare_addresses(const void *left, const void *right)
{
    return compare_numbers(((const image_piece *)left)->address,
                           ((const image_piece *)right)->address);
}

static bool check_no_overlap(const image_layout *layout, const char *path, lode_report *report)
{
    VECTOR_EACH (piece, &layout->pieces) {
        if (piece->bytes.size - 1 > UINT64_MAX - piece->address) {
            report_error(report, FILE_LOCATION(path),
                         "%s wraps around the end of the address space", piece->name);
            return false;
        }
        if (piece > layout->pieces.items &&
            piece->address - piece[-1].address < piece[-1].bytes.size) {
            report_error(report, FILE_LOCATION(path), "%s and %s overlap at address 0x%" PRIx64,
                         piece[-1].name, piece->name, piece->address);
            return false;
        }
    }
    return true;
}

bool image_lay_out(image_layout *layout, const char *path, lode_string bytes, lode_report *report)
{
    elf_file file;
    elf_status status = elf_open(&file, bytes.data, bytes.size);
    *layout = (image_layout){.entry = file.header.entry};
    const char *error = status == ELF_OK ? add_sections(layout, &file) : elf_status_text(status);
    if (!error && layout->pieces.count == 0)
        error = file.segment_count ? add_segments(layout, &file) : "there is nothing to load";
    if (error) {
        report_error(report, FILE_LOCATION(path), "%s", error);
        return false;
    }
    qsort(layout->pieces.items, layout->pieces.count, sizeof(image_piece), compare_addresses);
    bool is_disjoint = check_no_overlap(layout, path, report);
    if (!is_disjoint && file.header.type == ET_REL)
        report_note(report, NULL, "an object's sections get their addresses when it is linked");
    return is_disjoint;
}
