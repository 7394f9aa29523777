/* glibc has relocated and initialized its C library for the host. This rebinds it to the program.
 */
#include "run/host/host.h"

#include "dl/allocate.h"
#include "dl/api/dlfcn.h"
#include "dl/bind/lookup.h"
#include "dl/bind/relocate.h"
#include "dl/init_fini.h"

#include <sys/mman.h>

#define EXPORTED __attribute__((visibility("default")))

/* What the C library loads for itself finds these two in the host: libgcc_s, to cancel a thread. */
EXPORTED int _dl_find_object(void *address, struct dl_find_object *result)
{
    return dl_find_eh_frame(address, result);
}

EXPORTED int dl_iterate_phdr(int (*callback)(struct dl_phdr_info *, size_t, void *), void *data)
{
    return dl_iterate_objects(callback, data);
}

/* ---- Start-up ---- */

typedef int main_function(int count, char **arguments, char **environment);

int __libc_start_main(main_function *main, int count, char **arguments, void (*initialize)(void),
                      void (*unused)(void), void (*finish)(void), void *stack_end);

static void run_program_constructors(void)
{
    dl_run_constructors(dl_process.program);
}

/* Without a function to run the constructors, the C library would run the host's. A program built
 * for glibc before 2.34 brings its own. */
static int start_main(main_function *main, int count, char **arguments, void (*initialize)(void),
                      void (*unused)(void), void (*finish)(void), void *stack_end)
{
    dl_process.program->is_initialized = initialize != NULL;
    return __libc_start_main(main, count, arguments,
                             initialize ? initialize : run_program_constructors, unused, finish,
                             stack_end);
}

void host_adjust_c_library(void)
{
    DL_REPLACE("__libc_start_main", start_main);
    DL_REPLACE("_r_debug", (uintptr_t)&dl_process.debug);
}

/* ---- Symbols that the program defines too ---- */

static void *find_global(const char *name, dl_object **owner)
{
    dl_query query = dl_make_query(name, DL_FOR_CALL);
    query.namespace = dl_process.program->namespace;
    dl_definition definition = {0};
    dl_find_in_scope(query.namespace->global, 0, &query, &definition);
    *owner = definition.owner;
    return (void *)dl_get_address(&definition);
}

/* The modules that the C library loads, for users' names and character sets, free its memory and
 * give it theirs. glibc binds them by the library's symbol table, so the program's allocator is
 * written into that. We keep a true copy, for an allocator that wraps the original. */
static void publish_allocator(void)
{
    static const char names[][20] = {
        "malloc",   "calloc",        "realloc",        "free",
        "memalign", "aligned_alloc", "posix_memalign", "malloc_usable_size"};
    dl_object *library = dl_process.c_library;
    Elf64_Sym *table = (Elf64_Sym *)library->symbols;
    size_t size = dl_count_symbols(library) * sizeof *table;
    void *pages = (void *)dl_page_start((uintptr_t)table);
    size_t pages_size = (uintptr_t)table % DL_PAGE_SIZE + size;
    Elf64_Sym *copy = dl_allocate(size);
    int protection = dl_get_protection(dl_get_permissions(library, (uintptr_t)table));
    if (!copy || mprotect(pages, pages_size, protection | PROT_WRITE) != 0)
        return;
    library->symbols = memcpy(copy, table, size);
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        dl_object *owner;
        uintptr_t address = (uintptr_t)find_global(names[index], &owner);
        dl_query query = dl_make_query(names[index], DL_FOR_DLSYM);
        const Elf64_Sym *symbol = dl_find_symbol(library, &query);
        if (symbol && address)
            table[symbol - copy].st_value = address - dl_get_base(library);
    }
    mprotect(pages, pages_size, protection);
}

void host_rebind_c_library(void)
{
    dl_rebind(dl_process.c_library, dl_rebind_to_program);
    if (dl_process.unwinder)
        dl_rebind(dl_process.unwinder, dl_rebind_to_program);
    dl_object *owner;
    char ***environment = find_global("__environ", &owner);
    if (environment)
        dl_process.environment = environment;
    void *allocate = find_global("malloc", &owner);
    if (owner && owner->namespace) {
        dl_process.allocate_for_program = allocate;
        publish_allocator();
    }
}
