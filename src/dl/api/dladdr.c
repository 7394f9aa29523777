/* dladdr, dl_iterate_phdr, _dl_find_object, dlinfo and backtrace_symbols, for lode's objects. */
#include "dl/api/dlfcn.h"

#include "dl/bind/lookup.h"
#include "dl/bind/tls.h"
#include "dl/error.h"

#include <stdio.h>
#include <unistd.h>

enum {
    PROGRAM_HEADERS = 11 /* RTLD_DI_PHDR, since glibc 2.36 */
};

static bool is_program(const dl_object *object)
{
    return object == dl_process.program;
}

/* ---- Addresses ---- */

/* Programs find the C library by the address of dlopen, so a replaced function reports glibc's. */
static const void *get_original_address(const void *address)
{
    for (size_t index = 0; index < dl_process.replacement_count; index++) {
        const dl_replacement *entry = &dl_process.replacements[index];
        const void *original = (uintptr_t)entry->address == (uintptr_t)address
                                   ? dl_find_glibc_function(entry->name)
                                   : NULL;
        if (original)
            return original;
    }
    return address;
}

int dl_get_address_info(const void *address, Dl_info *info, void **extra, int flags)
{
    address = get_original_address(address);
    dl_start_reading();
    dl_object *object = dl_find_object_by_address(address);
    bool is_known = object && (object != dl_process.main || dl_process.program);
    if (is_known) {
        const Elf64_Sym *symbol = dl_find_symbol_by_address(object, (uintptr_t)address);
        *info = (Dl_info){
            .dli_fname = is_program(object) ? dl_process.arguments[0] : object->requester.path,
            .dli_fbase = (void *)dl_page_start(object->extent.start),
            .dli_sname = symbol ? dl_get_string(object, symbol->st_name) : NULL,
            .dli_saddr = symbol ? (void *)(dl_get_base(object) + symbol->st_value) : NULL,
        };
        if (flags == RTLD_DL_SYMENT || flags == RTLD_DL_LINKMAP)
            *extra = flags == RTLD_DL_SYMENT ? (void *)symbol : object;
    }
    dl_stop_reading();
    return is_known || dladdr1(address, info, extra, flags);
}

int dl_find_eh_frame(void *address, struct dl_find_object *result)
{
    dl_start_reading();
    dl_object *object = dl_find_object_by_address(address);
    if (object) {
        result->dlfo_flags = 0;
        result->dlfo_map_start = (void *)object->extent.start;
        result->dlfo_map_end = (void *)(object->extent.start + object->extent.size);
        result->dlfo_link_map = &object->link;
        result->dlfo_eh_frame = (void *)object->eh_frame_hdr;
    }
    dl_stop_reading();
    return object ? 0 : dl_process.find_glibc_eh_frame(address, result);
}

/* ---- dl_iterate_phdr ---- */

typedef struct {
    int (*visit)(struct dl_phdr_info *info, size_t size, void *context);
    void *context;
    struct dl_phdr_info glibc_counts;
    int result;
} iteration;

/* Callers keep what they have learnt for as long as these two counts stay the same. */
static int visit_object(const iteration *walk, struct dl_phdr_info info)
{
    info.dlpi_adds = walk->glibc_counts.dlpi_adds + dl_process.load_count;
    info.dlpi_subs = walk->glibc_counts.dlpi_subs + dl_process.unload_count;
    return walk->visit(&info, sizeof info, walk->context);
}

/* Only the program may have no name, so the host gets its own. */
static int visit_glibc_object(struct dl_phdr_info *info, size_t size, void *walk)
{
    (void)size;
    struct dl_phdr_info shown = *info;
    shown.dlpi_tls_modid = dl_tls_translate_glibc_id(info->dlpi_tls_modid);
    if (dl_process.program && !*info->dlpi_name)
        shown.dlpi_name = dl_process.main->requester.path;
    return visit_object(walk, shown);
}

static int visit_own_objects(const iteration *walk)
{
    int result = 0;
    for (const dl_object *object = dl_get_first_object(); object && !result;
         object = dl_get_next_object(object)) {
        if (!object->namespace)
            continue;
        result =
            visit_object(walk, (struct dl_phdr_info){
                                   .dlpi_addr = dl_get_base(object),
                                   .dlpi_name = is_program(object) ? "" : object->requester.path,
                                   .dlpi_phdr = object->headers,
                                   .dlpi_phnum = object->header_count,
                                   .dlpi_tls_modid = object->tls.module_id,
                                   .dlpi_tls_data = dl_tls_get_block(object),
                               });
    }
    return result;
}

/* The program comes first. */
static int visit_all_objects(struct dl_phdr_info *first, size_t size, void *context)
{
    (void)size;
    iteration *walk = context;
    walk->glibc_counts = *first;
    walk->result = dl_process.program ? visit_own_objects(walk) : 0;
    if (!walk->result)
        walk->result = dl_process.iterate_glibc_objects(visit_glibc_object, walk);
    if (!walk->result && !dl_process.program)
        walk->result = visit_own_objects(walk);
    return 1;
}

int dl_iterate_objects(int (*visit)(struct dl_phdr_info *info, size_t size, void *context),
                       void *context)
{
    iteration walk = {.visit = visit, .context = context};
    dl_process.iterate_glibc_objects(visit_all_objects, &walk);
    return walk.result;
}

/* ---- dlinfo ---- */

typedef struct {
    Dl_serinfo *list;
    char *text; /* NULL to measure the list */
    unsigned count;
} directory_list;

static void add_directory(void *context, const dl_candidate *candidate, int error)
{
    (void)error;
    directory_list *directories = context;
    if (candidate->rule == DL_RULE_LD_SO_CACHE)
        return;
    const char *slash = strrchr(candidate->path, '/');
    lode_string directory =
        slash ? (lode_string){candidate->path, (size_t)(slash - candidate->path)} : STRING(".");
    if (!directories->text) {
        directories->list->dls_cnt++;
        directories->list->dls_size += sizeof(Dl_serpath) + directory.size + 1;
    } else if (directories->count < directories->list->dls_cnt) {
        Dl_serpath *entries = directories->list->dls_serpath;
        entries[directories->count++] = (Dl_serpath){.dls_name = directories->text};
        directories->text = mempcpy(directories->text, directory.data, directory.size);
        *directories->text++ = '\0';
    }
}

/* Collects the directories by searching for a name that is too long to exist. */
static void list_directories(const dl_object *object, Dl_serinfo *list, bool measures)
{
    directory_list directories = {.list = list};
    if (measures)
        *list = (Dl_serinfo){.dls_size = sizeof *list};
    else
        directories.text =
            (char *)list + offsetof(Dl_serinfo, dls_serpath) + list->dls_cnt * sizeof(Dl_serpath);
    const dl_namespace *namespace = object->namespace    ? object->namespace
                                    : dl_process.program ? dl_process.program->namespace
                                                         : NULL;
    dl_search search = {.machine = EM_X86_64,
                        .format.is_64 = true,
                        .observe_miss = add_directory,
                        .context = &directories};
    if (namespace) {
        search.library_path = namespace->search.library_path;
        search.program = namespace->search.program;
    }
    char name[NAME_MAX + 2] = {0};
    dl_image image;
    dl_candidate candidate;
    dl_search_find(&search, &object->requester, memset(name, 'x', NAME_MAX + 1), &image,
                   &candidate);
    dl_search_release_cache(&search);
}

int dl_get_information(dl_object *object, int request, void *result, lode_dl_error *error)
{
    switch (request) {
    case RTLD_DI_LMID:
        *(Lmid_t *)result = LM_ID_BASE;
        return 0;
    case RTLD_DI_LINKMAP:
        *(struct link_map **)result = &object->link;
        return 0;
    case RTLD_DI_SERINFO:
    case RTLD_DI_SERINFOSIZE:
        list_directories(object, result, request == RTLD_DI_SERINFOSIZE);
        return 0;
    case RTLD_DI_ORIGIN:
        sprintf(result, "%.*s", STRING_ARGS(dl_get_origin(&object->requester)));
        return 0;
    case RTLD_DI_TLS_MODID:
        *(size_t *)result = object->tls.module_id;
        return 0;
    case RTLD_DI_TLS_DATA:
        *(void **)result = dl_tls_get_block(object);
        return 0;
    case PROGRAM_HEADERS:
        *(const Elf64_Phdr **)result = object->headers;
        return object->header_count;
    default:
        dl_set_error(error, LODE_DL_UNSUPPORTED, "unsupported dlinfo request");
        return -1;
    }
}

/* ---- Backtraces ---- */

/* In the form of glibc's backtrace_symbols. Returns the size that the text needs. */
static size_t describe_frame(char *text, size_t capacity, void *address, const char *gap)
{
    Dl_info info;
    struct link_map *link = NULL;
    if (!dl_get_address_info(address, &info, (void **)&link, RTLD_DL_LINKMAP) || !*info.dli_fname)
        return (size_t)snprintf(text, capacity, "[%p]", address);
    uintptr_t start = info.dli_sname ? (uintptr_t)info.dli_saddr : link->l_addr;
    if (!start)
        return (size_t)snprintf(text, capacity, *gap ? "%s() [%p]" : "%s[%p]", info.dli_fname,
                                address);
    return (size_t)snprintf(text, capacity, "%s(%s+%#lx)%s[%p]", info.dli_fname,
                            info.dli_sname ? info.dli_sname : "", (uintptr_t)address - start, gap,
                            address);
}

/* The caller frees the result, so it comes from the malloc that the caller sees. */
static char **describe_frames(void *const *addresses, int count)
{
    size_t size = (size_t)count * sizeof(char *);
    for (int index = 0; index < count; index++)
        size += describe_frame(NULL, 0, addresses[index], " ") + 1;
    char **lines = dl_process.allocate_for_program(size);
    char *text = lines ? (char *)(lines + count) : NULL;
    for (int index = 0; lines && index < count; index++) {
        lines[index] = text;
        text +=
            describe_frame(text, size - (size_t)(text - (char *)lines), addresses[index], " ") + 1;
    }
    return lines;
}

static void write_frames(void *const *addresses, int count, int descriptor)
{
    char line[2048];
    for (int index = 0; index < count; index++) {
        describe_frame(line, sizeof line, addresses[index], "");
        size_t size = strlen(line);
        line[size++] = '\n';
        if (write(descriptor, line, size) < 0)
            return;
    }
}

void dl_replace_backtrace_functions(void)
{
    DL_REPLACE("backtrace_symbols", describe_frames);
    DL_REPLACE("backtrace_symbols_fd", write_frames);
}
