/* Programs that cannot be hosted, above all those that reach past the C library's public interface
 * into its loader. */
#include "run/host/host.h"

#include "dl/bind/lookup.h"
#include "dl/error.h"
#include "elf/relocation_types.h"

/* The releases whose start-up and unwinding work as the host expects. */
enum {
    FIRST_KNOWN_GLIBC = 35,
    LAST_KNOWN_GLIBC = 43,
};

static bool reject_program(host_job *job, const dl_object *object, const char *reason)
{
    return dl_set_error(&job->error, LODE_DL_UNSUPPORTED, "%s: %s", object->requester.path, reason);
}

static bool is_sanitizer_library(const dl_object *object)
{
    static const char prefixes[][16] = {"libasan.", "libtsan.", "liblsan.", "libhwasan.",
                                        "libclang_rt."};
    for (size_t index = 0; object->soname && index < COUNT_OF(prefixes); index++) {
        if (string_starts_with(string_from(object->soname), string_from(prefixes[index])))
            return true;
    }
    return false;
}

static bool has_auditor(const dl_object *object)
{
    for (const Elf64_Dyn *entry = object->link.l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_AUDIT || entry->d_tag == DT_DEPAUDIT)
            return true;
    }
    return false;
}

/* Undefined symbols come before those that a GNU hash table covers. */
static bool check_imports(host_job *job)
{
    const dl_object *program = job->program;
    size_t count = program->bloom_filter ? program->first_hashed : program->chain_limit;
    for (size_t index = 1; index < count; index++) {
        const dl_version *version = dl_get_symbol_version(program, (uint32_t)index);
        const char *name = dl_get_string(program, program->symbols[index].st_name);
        if (version && strcmp(name, "__monstartup") == 0)
            return reject_program(job, program, "it is built for gprof");
        if (string_starts_with(string_from(name), STRING("_dl_")) && version &&
            strcmp(version->name, "GLIBC_PRIVATE") == 0)
            return reject_program(job, program, "it uses the insides of glibc's loader");
    }
    return true;
}

/* A library that is built with -mno-direct-extern-access uses its protected symbols directly. A
 * copy of such a variable in the program, or a PLT entry as such a function's address, would be a
 * second instance. */
static bool check_protected_symbols(host_job *job, const dl_object *library)
{
    dl_object *program = job->program;
    const dl_relocations tables[] = {program->symbolic, program->plt_relocations};
    for (const dl_relocations *table = tables; table < tables + COUNT_OF(tables); table++) {
        for (const Elf64_Rela *item = table->items; item < table->items + table->count; item++) {
            uint32_t index = (uint32_t)ELF64_R_SYM(item->r_info);
            if (index >= program->symbol_limit)
                continue;
            const Elf64_Sym *reference = &program->symbols[index];
            bool is_copy = ELF64_R_TYPE(item->r_info) == ELF_R_X86_64_COPY;
            dl_definition definition;
            if (!(is_copy || (reference->st_shndx == SHN_UNDEF && reference->st_value)) ||
                !dl_find_reference(program, index, is_copy ? DL_FOR_COPY : DL_FOR_CALL,
                                   &definition) ||
                definition.owner != library)
                continue;
            dl_query query = dl_make_query(dl_get_string(program, reference->st_name), DL_FOR_CALL);
            query.version = dl_get_symbol_version(program, index);
            const Elf64_Sym *symbol = dl_find_symbol(library, &query);
            if (symbol && ELF64_ST_VISIBILITY(symbol->st_other) == STV_PROTECTED)
                return dl_set_error(
                    &job->error, LODE_DL_BAD_FILE,
                    "%s: %s the protected symbol '%s' of %s, which requires indirect "
                    "external access; compile the program with -fPIC",
                    program->requester.path, is_copy ? "it copies" : "it has its own address for",
                    query.name.data, library->requester.path);
        }
    }
    return true;
}

bool host_check_program(host_job *job)
{
    unsigned glibc = dl_get_glibc_version();
    if (glibc < FIRST_KNOWN_GLIBC || glibc > LAST_KNOWN_GLIBC)
        return reject_program(job, dl_process.c_library,
                              "lode does not know this version of glibc");
    const dl_scope *search_list = job->program->search_list;
    for (size_t index = 0; index < search_list->count; index++) {
        if (is_sanitizer_library(search_list->items[index]))
            return reject_program(job, search_list->items[index],
                                  "a sanitizer works only with glibc's loader");
        if (search_list->items[index]->needs_indirect_access &&
            !check_protected_symbols(job, search_list->items[index]))
            return false;
    }
    dl_query query = dl_make_query("__sanitizer_set_report_path", DL_FOR_CALL);
    if (dl_find_symbol(job->program, &query))
        return reject_program(job, job->program, "a sanitizer works only with glibc's loader");
    if (has_auditor(job->program))
        return reject_program(job, job->program, "it names an auditing library");
    return check_imports(job);
}
