#include "dl/search/search.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "dl/search/ld_so_cache.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_CACHE_ENTRY_COUNT = 16,
    TOO_LONG = PATH_MAX,
};

/* One call of dl_search_find(). */
typedef struct {
    dl_search *search;
    const char *name;
    dl_image *image;
    dl_candidate *candidate;
} search_state;

const char *dl_get_rule_name(dl_rule rule)
{
    static const char names[][20] = {
        [DL_RULE_PATH] = "its path",
        [DL_RULE_RPATH] = "RPATH",
        [DL_RULE_LIBRARY_PATH] = "LD_LIBRARY_PATH",
        [DL_RULE_RUNPATH] = "RUNPATH",
        [DL_RULE_LD_SO_CACHE] = "the system cache",
        [DL_RULE_SYSTEM_DIRECTORY] = "a system directory",
    };
    return names[rule];
}

/* ---- The system ---- */

/* Below a root, even a link to an absolute path stays below it. */
static int open_path(const dl_search *search, const char *path, int flags)
{
    size_t size = search->root ? strlen(search->root) : 0;
    if (!size || strncmp(path, search->root, size) != 0 || path[size] != '/')
        return open(path, flags | O_CLOEXEC);
    int root = open(search->root, O_PATH | O_CLOEXEC);
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int descriptor = (int)syscall(SYS_openat2, root, path + size, &how, sizeof how);
    int error = errno;
    close(root);
    errno = error;
    return descriptor;
}

static bool has_directory(const dl_search *search, const char *path)
{
    int descriptor = open_path(search, path, O_PATH | O_DIRECTORY);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* Appends to a path of PATH_MAX bytes, and returns its size. One that would outgrow them becomes
 * empty, which names no file, and stays so: its size is TOO_LONG. */
static size_t append_to_path(char *path, size_t size, lode_string text)
{
    if (size + text.size >= PATH_MAX) {
        path[0] = '\0';
        return TOO_LONG;
    }
    *(char *)mempcpy(path + size, text.data, text.size) = '\0';
    return size + text.size;
}

static size_t start_at_root(const dl_search *search, char *path, lode_string absolute_path)
{
    return append_to_path(path,
                          append_to_path(path, 0, string_from(search->root ? search->root : "")),
                          absolute_path);
}

static const dl_hwcaps *get_hwcaps(dl_search *search)
{
    if (!search->knows_hwcaps)
        dl_get_hwcaps(&search->hwcaps, search->machine);
    search->knows_hwcaps = true;
    return &search->hwcaps;
}

/* What Debian calls the machine. */
static const char *get_multiarch_name(const dl_search *search)
{
    bool is_64 = search->format.is_64;
    bool is_big = search->format.is_big_endian;
    switch (search->machine) {
    case EM_X86_64:
        return is_64 ? "x86_64-linux-gnu" : "x86_64-linux-gnux32";
    case EM_386:
        return "i386-linux-gnu";
    case EM_AARCH64:
        return "aarch64-linux-gnu";
    case EM_ARM:
        return search->flags & EF_ARM_ABI_FLOAT_HARD ? "arm-linux-gnueabihf" : "arm-linux-gnueabi";
    case EM_RISCV:
        return "riscv64-linux-gnu";
    case EM_PPC:
        return "powerpc-linux-gnu";
    case EM_PPC64:
        return is_big ? "powerpc64-linux-gnu" : "powerpc64le-linux-gnu";
    case EM_S390:
        return "s390x-linux-gnu";
    case EM_MIPS:
        if (is_64)
            return is_big ? "mips64-linux-gnuabi64" : "mips64el-linux-gnuabi64";
        return is_big ? "mips-linux-gnu" : "mipsel-linux-gnu";
    case EM_68K:
        return "m68k-linux-gnu";
    case EM_SPARCV9:
        return "sparc64-linux-gnu";
    case EM_LOONGARCH:
        return "loongarch64-linux-gnu";
    default:
        return "unknown";
    }
}

/* glibc has this name built in, so it is inferred from which directory exists. */
static const char *get_library_directory(dl_search *search)
{
    char *directory = search->library_directory;
    if (*directory)
        return directory;
    stpcpy(stpcpy(directory, "lib/"), get_multiarch_name(search));
    const char *others[] = {search->format.is_64 ? "lib64" : "lib32", "lib"};
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        char path[PATH_MAX];
        append_to_path(path, start_at_root(search, path, STRING("/")), string_from(directory));
        if (has_directory(search, path))
            break;
        stpcpy(directory, others[index]);
    }
    return directory;
}

static lode_string get_system_cache(dl_search *search)
{
    if (search->has_tried_ld_so_cache)
        return search->ld_so_cache;
    search->has_tried_ld_so_cache = true;
    char path[PATH_MAX];
    start_at_root(search, path, STRING("/etc/ld.so.cache"));
    int descriptor = open_path(search, path, O_RDONLY);
    struct stat status;
    if (descriptor < 0)
        return search->ld_so_cache;
    if (fstat(descriptor, &status) == 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes != MAP_FAILED)
            search->ld_so_cache = (lode_string){bytes, (size_t)status.st_size};
    }
    close(descriptor);
    return search->ld_so_cache;
}

void dl_search_release_cache(dl_search *search)
{
    if (search->ld_so_cache.size)
        munmap((void *)search->ld_so_cache.data, search->ld_so_cache.size);
    search->ld_so_cache = (lode_string){0};
    search->has_tried_ld_so_cache = false;
}

/* ---- $ORIGIN, $LIB and $PLATFORM ---- */

lode_string dl_get_origin(const dl_requester *requester)
{
    const char *path = requester->absolute_path;
    size_t size = (size_t)(strrchr(path, '/') - path);
    return (lode_string){path, size ? size : strlen("/")};
}

/* The size of "$NAME" or "${NAME}" at the start of the text, or 0. */
static size_t get_token_size(lode_string text, lode_string name)
{
    size_t braces = string_starts_with(text, STRING("${"));
    if (!string_starts_with(string_skip(text, 1 + braces), name))
        return 0;
    size_t end = 1 + braces + name.size;
    int next = end < text.size ? (unsigned char)text.data[end] : 0;
    if (braces)
        return next == '}' ? end + 1 : 0;
    return isalnum(next) || next == '_' ? 0 : end;
}

/* Takes a token, a '$' that starts none, or the plain text before the next. Returns its value. */
static lode_string consume_token(dl_search *search, const dl_requester *owner, lode_string *text)
{
    const char *dollar = memchr(text->data, '$', text->size);
    size_t size = dollar ? (size_t)(dollar - text->data) : text->size;
    lode_string value;
    if (size > 0)
        value = string_slice(*text, 0, size);
    else if (owner && (size = get_token_size(*text, STRING("ORIGIN"))))
        value = search->is_secure ? STRING("/dev/null") : dl_get_origin(owner);
    else if ((size = get_token_size(*text, STRING("LIB"))))
        value = string_from(get_library_directory(search));
    else if (get_hwcaps(search)->platform && (size = get_token_size(*text, STRING("PLATFORM"))))
        value = string_from(search->hwcaps.platform);
    else
        value = STRING("$");
    *text = string_skip(*text, size ? size : value.size);
    return value;
}

static size_t expand_tokens(dl_search *search, const dl_requester *owner, lode_string text,
                            char *path)
{
    size_t size = string_starts_with(text, STRING("/")) ? start_at_root(search, path, STRING(""))
                                                        : append_to_path(path, 0, STRING(""));
    while (text.size)
        size = append_to_path(path, size, consume_token(search, owner, &text));
    return size;
}

/* ---- Trying candidates ---- */

/* A file that is not ELF is not skipped: loading it then gives the error. */
static bool is_for_another_machine(const dl_search *search, const dl_image *image)
{
    const uint8_t *bytes = (const uint8_t *)image->start;
    elf_format format;
    elf_header header;
    if (image->start_size < sizeof(Elf64_Ehdr) || !elf_has_magic(bytes) ||
        !elf_decode_format(bytes, &format))
        return false;
    elf_decode_header(format, bytes, &header);
    return format.is_64 != search->format.is_64 || header.machine != search->machine ||
           format.is_big_endian != search->format.is_big_endian;
}

static bool record_miss(const search_state *find, int error)
{
    if (find->search->observe_miss)
        find->search->observe_miss(find->search->context, find->candidate, error);
    errno = error;
    return false;
}

static bool try_file(const search_state *find)
{
    int descriptor = open_path(find->search, find->candidate->path, O_RDONLY);
    int error =
        descriptor < 0 ? errno : dl_image_adopt(find->image, find->candidate->path, descriptor);
    if (!error && is_for_another_machine(find->search, find->image)) {
        close(descriptor);
        error = ENOEXEC;
    }
    return !error || record_miss(find, error);
}

/* Of the directory in `path`. As in glibc, each directory is checked only once. */
static uint32_t find_existing_subdirectories(dl_search *search, char *path, size_t size)
{
    uint64_t hash = hash_string((lode_string){path, size});
    dl_known_directory *known = &search->directories[hash % COUNT_OF(search->directories)];
    if (known->hash == hash && path[0] == '/')
        return known->subdirectories;

    const dl_hwcaps *hwcaps = get_hwcaps(search);
    *known = (dl_known_directory){.hash = hash};
    lode_string last_top = STRING("");
    bool has_top = false;
    for (size_t index = 0; index < hwcaps->count; index++) {
        const char *subdirectory = hwcaps->subdirectories[index];
        lode_string top = {subdirectory, strcspn(subdirectory, "/")};
        if (!string_equal(top, last_top)) {
            append_to_path(path, size, top);
            has_top = has_directory(search, path);
            last_top = top;
        }
        known->subdirectories |= (uint32_t)has_top << index;
    }
    return known->subdirectories;
}

/* The directory is the first `size` bytes of the candidate's path. An empty one is the current
 * directory. */
static bool try_directory(const search_state *find, size_t size)
{
    char *path = find->candidate->path;
    if (size == TOO_LONG)
        return record_miss(find, ENAMETOOLONG);
    while (size > 1 && path[size - 1] == '/')
        size--;
    if (size > 0 && path[size - 1] != '/')
        size = append_to_path(path, size, STRING("/"));
    lode_string name = string_from(find->name);
    for (uint32_t left = find_existing_subdirectories(find->search, path, size); left;
         left &= left - 1) {
        const char *subdirectory = find->search->hwcaps.subdirectories[__builtin_ctz(left)];
        append_to_path(path, append_to_path(path, size, string_from(subdirectory)), name);
        if (try_file(find))
            return true;
    }
    append_to_path(path, size, name);
    return try_file(find);
}

static bool try_list(const search_state *find, dl_rule rule, const dl_requester *owner,
                     const char *list)
{
    bool is_variable = rule == DL_RULE_LIBRARY_PATH;
    find->candidate->rule = rule;
    find->candidate->owner = is_variable ? NULL : owner;
    for (bool has_more = list && *list; has_more;) {
        lode_string directory = {list, strcspn(list, is_variable ? ":;" : ":")};
        if (try_directory(find,
                          expand_tokens(find->search, owner, directory, find->candidate->path)))
            return true;
        has_more = list[directory.size] != '\0';
        list += directory.size + 1;
    }
    return false;
}

static bool try_rpaths(const search_state *find, const dl_requester *requester)
{
    const dl_requester *program = find->search->program;
    for (const dl_requester *owner = requester; owner; owner = owner->loader) {
        if (!owner->runpath && try_list(find, DL_RULE_RPATH, owner, owner->rpath))
            return true;
        if (owner == program)
            return false;
    }
    return program && !program->runpath && try_list(find, DL_RULE_RPATH, program, program->rpath);
}

static bool is_in_system_directory(const char *path)
{
    lode_string text = string_from(path);
    return string_starts_with(text, STRING("/lib")) || string_starts_with(text, STRING("/usr/lib"));
}

static bool try_system_cache(const search_state *find, const dl_requester *requester)
{
    dl_search *search = find->search;
    const char *paths[MAX_CACHE_ENTRY_COUNT];
    size_t count = dl_find_in_ld_so_cache(get_system_cache(search), find->name, get_hwcaps(search),
                                          paths, COUNT_OF(paths));
    find->candidate->rule = DL_RULE_LD_SO_CACHE;
    find->candidate->owner = NULL;
    for (size_t index = 0; index < count; index++) {
        start_at_root(search, find->candidate->path, string_from(paths[index]));
        if (!(requester->skips_system_directories && is_in_system_directory(paths[index])) &&
            try_file(find))
            return true;
    }
    if (count > 0)
        return false;
    start_at_root(search, find->candidate->path, STRING("/etc/ld.so.cache"));
    return record_miss(find, ENOENT);
}

static bool try_system_directories(const search_state *find)
{
    bool is_plain = strcmp(get_library_directory(find->search), "lib") == 0;
    return try_list(find, DL_RULE_SYSTEM_DIRECTORY, NULL,
                    is_plain ? "/lib:/usr/lib" : "/$LIB:/usr/$LIB:/lib:/usr/lib");
}

bool dl_search_find(dl_search *search, const dl_requester *requester, const char *name,
                    dl_image *image, dl_candidate *candidate)
{
    search_state find = {search, name, image, candidate};
    if (strchr(name, '/')) {
        candidate->rule = DL_RULE_PATH;
        candidate->owner = NULL;
        expand_tokens(search, requester, string_from(name), candidate->path);
        return try_file(&find);
    }
    return (!requester->runpath && try_rpaths(&find, requester)) ||
           try_list(&find, DL_RULE_LIBRARY_PATH, search->program, search->library_path) ||
           try_list(&find, DL_RULE_RUNPATH, requester, requester->runpath) ||
           try_system_cache(&find, requester) ||
           (!requester->skips_system_directories && try_system_directories(&find));
}

bool dl_search_has_run_paths(const dl_search *search, const dl_requester *requester)
{
    for (const dl_requester *owner = requester; owner; owner = owner->loader) {
        if (owner->rpath)
            return true;
    }
    return requester->runpath || (search->program && search->program->rpath);
}
