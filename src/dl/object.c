#include "dl/object.h"

#include "dl/allocate.h"
#include "dl/bind/tls.h"
#include "dl/error.h"
#include "dl/notes.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* The one that has this address among its bytes from the file. */
static const Elf64_Phdr *find_segment(const dl_object *object, uintptr_t address)
{
    const Elf64_Phdr *end = object->headers + object->header_count;
    for (const Elf64_Phdr *header = object->headers; header < end; header++) {
        if (header->p_type == PT_LOAD &&
            address - dl_get_base(object) - header->p_vaddr < header->p_filesz)
            return header;
    }
    return NULL;
}

size_t dl_get_readable_size(const dl_object *object, uintptr_t address)
{
    const Elf64_Phdr *header = find_segment(object, address);
    return header && header->p_flags & PF_R
               ? dl_get_base(object) + header->p_vaddr + header->p_filesz - address
               : 0;
}

unsigned dl_get_permissions(const dl_object *object, uintptr_t address)
{
    const Elf64_Phdr *header = find_segment(object, address);
    return header ? header->p_flags : 0;
}

static const Elf64_Phdr *find_header(const dl_object *object, uint32_t type)
{
    for (size_t index = 0; index < object->header_count; index++) {
        if (object->headers[index].p_type == type)
            return &object->headers[index];
    }
    return NULL;
}

static lode_range get_segment_range(const dl_object *object, const Elf64_Phdr *header)
{
    return header ? (lode_range){dl_get_base(object) + header->p_vaddr, header->p_memsz}
                  : (lode_range){0};
}

static void extend_range(lode_range *range, lode_range more)
{
    if (!range->size)
        *range = more;
    if (!more.size)
        return;
    uintptr_t start = more.start < range->start ? more.start : range->start;
    uintptr_t end = range->start + range->size;
    end = more.start + more.size > end ? more.start + more.size : end;
    *range = (lode_range){start, end - start};
}

static bool read_relro(dl_object *object)
{
    lode_range relro = get_segment_range(object, find_header(object, PT_GNU_RELRO));
    uintptr_t start = dl_page_start(relro.start);
    object->relro = (lode_range){start, dl_page_start(relro.start + relro.size) - start};
    return !object->relro.size || dl_range_contains(object->extent, start, object->relro.size);
}

static bool read_tls_segment(dl_object *object)
{
    const Elf64_Phdr *header = find_header(object, PT_TLS);
    if (!header)
        return true;
    uintptr_t image = get_segment_range(object, header).start;
    object->tls = (dl_tls){.image = (const char *)image,
                           .image_size = header->p_filesz,
                           .size = header->p_memsz,
                           .alignment = header->p_align ? header->p_align : 1};
    return header->p_filesz <= header->p_memsz &&
           header->p_filesz <= dl_get_readable_size(object, image) &&
           !(header->p_align & (header->p_align - 1)) &&
           (header->p_memsz | header->p_align) <= INT32_MAX;
}

/* Returns what is wrong with them, or NULL. */
static const char *read_headers(dl_object *object, bool is_adopted)
{
    for (size_t index = 0; index < object->header_count; index++) {
        const Elf64_Phdr *header = &object->headers[index];
        if (header->p_type == PT_LOAD && header->p_flags & PF_W)
            extend_range(&object->writable, get_segment_range(object, header));
        if (header->p_type == PT_LOAD && is_adopted)
            extend_range(&object->extent, get_segment_range(object, header));
    }
    object->eh_frame_hdr =
        (const void *)get_segment_range(object, find_header(object, PT_GNU_EH_FRAME)).start;
    const Elf64_Phdr *stack = find_header(object, PT_GNU_STACK);
    object->wants_executable_stack = !stack || stack->p_flags & PF_X;
    if (!read_relro(object) && !is_adopted)
        return "its RELRO range is outside its segments";
    if (!read_tls_segment(object))
        return "its thread-local segment is malformed";

    lode_range dynamic = get_segment_range(object, find_header(object, PT_DYNAMIC));
    size_t readable_size = dl_get_readable_size(object, dynamic.start);
    if (!dynamic.size || !readable_size)
        return "it has no dynamic section";
    if (dynamic.size > readable_size || dynamic.start % _Alignof(Elf64_Dyn))
        return "its dynamic section is malformed";
    object->link.l_ld = (Elf64_Dyn *)dynamic.start;
    return dl_read_tables(object, dynamic.size / sizeof(Elf64_Dyn), is_adopted);
}

/* One allocation contains the object, its program headers and its paths. */
static dl_object *create_object(const char *path, const char *absolute_path, size_t header_count)
{
    char directory[PATH_MAX];
    if (absolute_path || path[0] == '/' || !getcwd(directory, sizeof directory))
        directory[0] = '\0';
    absolute_path = absolute_path ? absolute_path : path;
    size_t headers_size = header_count * sizeof(Elf64_Phdr);
    size_t text_size = strlen(path) + strlen(directory) + strlen(absolute_path) + sizeof "\0/";
    dl_object *object = dl_allocate(sizeof *object + headers_size + text_size);
    if (!object)
        return NULL;
    object->handle_tag = ~(uintptr_t)object;
    object->headers = (const Elf64_Phdr *)(object + 1);
    object->header_count = (uint16_t)header_count;
    object->requester.path = object->link.l_name = (char *)(object + 1) + headers_size;
    char *text = stpcpy(object->link.l_name, path) + 1;
    object->requester.absolute_path = text;
    if (absolute_path[0] != '/')
        text = stpcpy(stpcpy(text, directory), "/");
    stpcpy(text, absolute_path);
    return object;
}

static bool plan(dl_image *image, lode_dl_error *error)
{
    Elf64_Ehdr header = {0};
    dl_image_read(image, 0, &header, sizeof header);
    image->plan.segment_capacity = header.e_phnum;
    image->plan.segments = dl_allocate((header.e_phnum + 1U) * sizeof(lode_segment));
    if (!image->plan.segments)
        return dl_set_memory_error(error);
    lode_status status = dl_image_plan(image, false);
    bool is_no_library = status >= LODE_NOT_ELF && status <= LODE_NOT_EXECUTABLE;
    return status == LODE_OK ||
           dl_set_error(error, is_no_library ? LODE_DL_NOT_A_LIBRARY : LODE_DL_BAD_FILE, "%s: %s",
                        image->path, lode_status_text(status));
}

static bool map_object(dl_object *object, dl_image *image, lode_dl_error *error)
{
    const lode_plan *plan = &image->plan;
    if (plan->header_size != sizeof(Elf64_Phdr) ||
        !dl_image_read(image, plan->headers_offset, (void *)object->headers,
                       plan->header_count * sizeof(Elf64_Phdr)))
        return dl_set_error(error, LODE_DL_BAD_FILE, "%s: cannot read its program headers",
                            image->path);
    image->written = get_segment_range(object, find_header(object, PT_GNU_RELRO));
    lode_status status = dl_image_map(image);
    object->extent = image->extent;
    if (status == LODE_MAP_FAILED)
        return dl_set_error(error, LODE_DL_NO_MEMORY, "%s: cannot map a segment: %s", image->path,
                            errno == EEXIST ? "the addresses are in use" : strerrordesc_np(errno));
    object->link.l_addr = plan->base;
    object->entry = plan->entry;
    const char *fault = status == LODE_OK ? read_headers(object, false) : lode_status_text(status);
    if (fault)
        return dl_set_error(error, LODE_DL_BAD_FILE, "%s: %s", image->path, fault);

    /* Programs work out their base from where the headers are, so the mapped ones are shown. */
    if (plan->headers_address && plan->headers_address % _Alignof(Elf64_Phdr) == 0 &&
        dl_get_readable_size(object, plan->headers_address))
        object->headers = (const Elf64_Phdr *)plan->headers_address;
    return true;
}

dl_object *dl_object_load(dl_image *image, const char *absolute_path, lode_dl_error *error)
{
    dl_object *object = NULL;
    bool is_loaded = plan(image, error);
    if (is_loaded && !absolute_path && !image->plan.is_position_independent)
        is_loaded = dl_set_error(error, LODE_DL_NOT_A_LIBRARY,
                                 "%s: cannot dynamically load executable", image->path);
    if (is_loaded) {
        object = create_object(image->path, absolute_path, image->plan.header_count);
        is_loaded = object ? map_object(object, image, error) && dl_read_properties(object, error)
                           : dl_set_memory_error(error);
    }
    dl_free(image->plan.segments);
    if (!is_loaded) {
        dl_object_free(object);
        return NULL;
    }
    dl_object_set_file(object, &image->status);
    return object;
}

void dl_object_set_file(dl_object *object, const struct stat *status)
{
    object->file = (dl_file){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                             status->st_mtim, status->st_ctim};
}

dl_object *dl_object_adopt(const struct dl_phdr_info *info)
{
    dl_object *object = create_object(info->dlpi_name, info->dlpi_name, 0);
    if (!object)
        return NULL;
    object->link.l_addr = info->dlpi_addr;
    object->headers = info->dlpi_phdr;
    object->header_count = info->dlpi_phnum;
    read_headers(object, true);
    if (info->dlpi_tls_data) {
        object->tls.offset = (char *)info->dlpi_tls_data - (char *)__builtin_thread_pointer();
        object->tls.id = object->tls.offset;
    }
    object->tls.module_id = dl_tls_translate_glibc_id(info->dlpi_tls_modid);
    object->is_permanent = true;
    object->is_relocated = true;
    return object;
}

void dl_object_free(dl_object *object)
{
    if (!object)
        return;
    if (object->extent.size)
        munmap((void *)object->extent.start, object->extent.size);
    dl_free(object->versions);
    dl_free(object->exports);
    dl_free(object->dependencies);
    dl_free(object->search_list);
    dl_free(object->init_order);
    dl_free(object->scope_owners);
    dl_free(object->local);
    dl_free(object);
}
