/* A PE file's sections are not aligned to pages in the file, so they are copied, not mapped. */
#include "windows/loader/module.h"

#include "windows/pages.h"

#include <inttypes.h>
#include <sys/mman.h>

enum {
    MAX_TLS_SIZE = 256 << 20
};

#define REPORT_LOAD_ERROR(module, report, ...) \
    (report_error(report, FILE_LOCATION((module)->path), __VA_ARGS__), false)

static bool check_headers(windows_module *module, lode_report *report)
{
    const coff_file *file = &module->file;
    coff_status status = coff_open(&module->file, module->source.contents);
    if (status == COFF_OK && file->is_image)
        status = pe_open_exports(file, &module->exports);
    if (status != COFF_OK)
        return REPORT_LOAD_ERROR(module, report, "%s", coff_status_text(status));
    if (!file->is_image)
        return REPORT_LOAD_ERROR(module, report, "an object file, which must be linked first");
    if (file->machine != (coff_word_size(file) == 8 ? COFF_MACHINE_AMD64 : COFF_MACHINE_I386))
        return REPORT_LOAD_ERROR(module, report, "for a processor other than x86 (machine 0x%x)",
                                 file->machine);
    if (coff_word_size(file) != sizeof(void *))
        return REPORT_LOAD_ERROR(module, report,
                                 "%zu-bit code, which a %zu-bit program cannot load",
                                 coff_word_size(file) * 8, sizeof(void *) * 8);
    if (file->image.directories[PE_DIRECTORY_MANAGED].address)
        return REPORT_LOAD_ERROR(module, report, "a .NET assembly, which needs a .NET runtime");
    if (file->image.entry >= file->image.image_size)
        return REPORT_LOAD_ERROR(module, report, "the entry point is outside the image");
    return true;
}

static bool is_relocatable(const coff_file *file)
{
    /* A DLL may have no absolute address to relocate; of a program, that is not to be assumed. */
    return !(file->flags & COFF_FILE_NO_RELOCATIONS) &&
           (file->flags & COFF_FILE_DLL ||
            file->image.directories[PE_DIRECTORY_BASE_RELOCATIONS].size);
}

static bool reserve_image(windows_module *module, lode_report *report)
{
    const pe_header *header = &module->file.image;
    module->size = windows_get_page_span(nullptr, header->image_size);
    if (header->base)
        module->base = windows_map_pages((void *)(uintptr_t)header->base, module->size,
                                         PAGE_READWRITE, MEM_IMAGE);
    if (!module->base && !is_relocatable(&module->file))
        return REPORT_LOAD_ERROR(module, report,
                                 "its address 0x%" PRIx64
                                 " is not free, and it has no relocations to move by",
                                 header->base);
    if (!module->base)
        module->base = windows_map_pages(nullptr, module->size, PAGE_READWRITE, MEM_IMAGE);
    return module->base ||
           REPORT_LOAD_ERROR(module, report, "cannot allocate its %u bytes", header->image_size);
}

static void copy_section_data(char *target, lode_string bytes)
{
    /* One call is cheaper than a fault for each page. */
    if (bytes.size > WINDOWS_PAGE_SIZE)
        madvise(windows_get_page_start(target), windows_get_page_span(target, bytes.size),
                MADV_POPULATE_WRITE);
    memcpy(target, bytes.data, bytes.size);
}

static bool copy_sections(const windows_module *module, lode_report *report)
{
    const coff_file *file = &module->file;
    size_t headers_size = file->image.headers_size;
    if (headers_size > file->bytes.size || headers_size > module->size)
        return REPORT_LOAD_ERROR(module, report, "%s", coff_status_text(COFF_TRUNCATED_HEADER));
    copy_section_data(module->base, string_slice(file->bytes, 0, headers_size));

    for (uint32_t index = 0; index < file->section_count; index++) {
        coff_section section = coff_section_at(file, index);
        char *target = windows_get_image_range(module, section.address,
                                               coff_section_memory_size(file, &section));
        lode_string contents;
        if (!target)
            return REPORT_LOAD_ERROR(module, report, "section '%.*s' is outside the image",
                                     STRING_ARGS(section.name));
        if (coff_section_contents(file, &section, &contents) != COFF_OK)
            return REPORT_LOAD_ERROR(module, report, "the file is truncated within section '%.*s'",
                                     STRING_ARGS(section.name));
        /* Debug information is often most of the file. */
        if (!(section.flags & COFF_SECTION_DISCARDABLE) ||
            !string_starts_with(section.name, STRING(".debug_")))
            copy_section_data(target, contents);
    }
    return true;
}

static bool apply_relocation(const windows_module *module, pe_relocation relocation, uint64_t delta)
{
    size_t size = relocation.type == PE_RELOCATION_64 ? 8 : 4;
    char *location = windows_get_image_range(module, relocation.address, size);
    if (!location || (relocation.type != PE_RELOCATION_32 && relocation.type != PE_RELOCATION_64))
        return relocation.type == PE_RELOCATION_PADDING;
    uint64_t value = coff_number(location, size) + delta;
    memcpy(location, &value, size);
    return true;
}

static bool relocate_image(const windows_module *module, lode_report *report)
{
    uint64_t delta = (uintptr_t)module->base - module->file.image.base;
    if (delta == 0)
        return true;
    pe_relocation_block block;
    coff_status status;
    for (uint32_t offset = 0;
         (status = pe_relocation_block_at(&module->file, offset, &block)) == COFF_OK;
         offset += block.size) {
        for (uint32_t index = 0; index < block.count; index++) {
            if (!apply_relocation(module, pe_relocation_at(&block, index), delta))
                return REPORT_LOAD_ERROR(module, report, "%s",
                                         coff_status_text(COFF_DAMAGED_BASE_RELOCATIONS));
        }
    }
    return status == COFF_END || REPORT_LOAD_ERROR(module, report, "%s", coff_status_text(status));
}

static bool contains_range(const windows_module *module, const void *start, size_t size)
{
    return windows_get_image_range(module, (uintptr_t)start - (uintptr_t)module->base, size) !=
           nullptr;
}

static bool find_tls(windows_module *module, lode_report *report)
{
    uint32_t address = module->file.image.directories[PE_DIRECTORY_TLS].address;
    if (address == 0)
        return true;
    windows_tls tls = {0};
    const void *directory = windows_get_image_range(module, address, sizeof tls);
    if (directory)
        memcpy(&tls, directory, sizeof tls);
    size_t size = (uintptr_t)tls.end - (uintptr_t)tls.start;
    if (!contains_range(module, tls.index, sizeof(DWORD)) ||
        (size && !contains_range(module, tls.start, size)) ||
        (tls.callbacks && !contains_range(module, tls.callbacks, sizeof *tls.callbacks)))
        return REPORT_LOAD_ERROR(module, report, "the TLS directory is malformed");
    if ((uint64_t)size + tls.zeroed_size > MAX_TLS_SIZE)
        return REPORT_LOAD_ERROR(module, report, "the TLS data is larger than %d MiB",
                                 MAX_TLS_SIZE >> 20);
    module->tls = tls;
    return true;
}

bool windows_map_image(windows_module *module, lode_report *report)
{
    return check_headers(module, report) && reserve_image(module, report) &&
           copy_sections(module, report) && relocate_image(module, report) &&
           find_tls(module, report);
}

/* A 32-bit image that does not claim to be ready for it may run any of its bytes. */
static DWORD get_section_protection(const coff_file *file, uint32_t flags)
{
    bool runs_data = sizeof(void *) == 4 && !(file->image.dll_flags & PE_NO_EXECUTE_COMPATIBLE);
    if (flags & COFF_SECTION_EXECUTE || runs_data)
        return flags & COFF_SECTION_WRITE ? PAGE_EXECUTE_READWRITE : PAGE_EXECUTE_READ;
    return flags & COFF_SECTION_WRITE ? PAGE_READWRITE : PAGE_READONLY;
}

void windows_protect_image(const windows_module *module)
{
    const coff_file *file = &module->file;
    if (file->image.section_alignment < WINDOWS_PAGE_SIZE) {
        windows_protect_pages(module->base, module->size, PAGE_EXECUTE_READWRITE);
        return;
    }
    /* Adjacent sections with the same protection share one system call. */
    size_t start = 0;
    DWORD protection = PAGE_READONLY;
    for (uint32_t index = 0; index <= file->section_count; index++) {
        bool is_end = index == file->section_count;
        coff_section section = is_end ? (coff_section){0} : coff_section_at(file, index);
        size_t end = is_end ? module->size : section.address;
        DWORD next = get_section_protection(file, section.flags);
        if (!is_end && next == protection)
            continue;
        if (protection != PAGE_READWRITE && end > start)
            windows_protect_pages(module->base + start, end - start, protection);
        start = end;
        protection = next;
    }
}
