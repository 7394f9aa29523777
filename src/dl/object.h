/* An object: a program or library in memory, with the tables that its dynamic section names. */
#pragma once

#include "base/bits.h"
#include "base/compiler.h"
#include "dl/search/search.h"
#include "lode/dl.h"

#include <link.h>
#include <stdatomic.h>

typedef struct lode_dl_library dl_object;
typedef struct lode_dl_space dl_namespace;
typedef struct dl_export_index dl_export_index;

/* Objects in the order in which they are searched. Threads read it without a lock, so an unloaded
 * object leaves a NULL, and a longer list is a new one. */
typedef struct {
    size_t count;
    _Atomic(dl_object *) items[];
} dl_scope;

typedef struct {
    const char *name; /* NULL for no version */
    const char *file; /* for a version that is needed, the library that should have it */
    bool is_hidden;   /* only this exact version matches */
    bool is_weak;
} dl_version;

/* `id` is what __tls_get_addr is given: see dl/bind/tls.c. */
typedef struct {
    const char *image;
    size_t image_size;
    size_t size; /* 0 if the object has no TLS segment */
    size_t alignment;
    intptr_t id;
    size_t module_id; /* what dl_iterate_phdr and dlinfo report; 0 until it is registered */
    intptr_t offset;  /* from the thread pointer; 0 unless it is the same in every thread */
    void *stub;
} dl_tls;

/* The object's entry in the relocation cache: see dl/bind/relocate.h. */
typedef struct {
    const uint64_t *relative; /* the relative ones in RELR's form, or NULL */
    size_t relative_count;
    const uint32_t *addends;  /* NULL if each location contains its addend */
    const uint64_t *bindings; /* one for each symbolic one, or NULL */
    const uint64_t *plt_bindings;
} dl_cached_relocations;

typedef struct {
    const Elf64_Rela *items;
    size_t count;
} dl_relocations;

/* It differs if the file has been replaced or written to. */
typedef struct {
    uint64_t device, inode, size;
    struct timespec modified, changed;
} dl_file;

/* One name of an object, or its inode: see dl/object_index.h. */
typedef struct dl_index_entry {
    struct dl_index_entry *next_in_bucket;
    struct dl_index_entry *next_of_object;
    dl_object *object;
    const char *name; /* NULL for the inode */
    uint32_t hash;
    bool is_allocated;
} dl_index_entry;

enum {
    DL_MAX_BOUND_OBJECT_COUNT = 8
};

struct lode_dl_library {
    struct link_map link;    /* first, since programs take a handle for one */
    uintptr_t handle_tag;    /* its inverted address; glibc's handles have the plain one here */
    dl_namespace *namespace; /* NULL for one of glibc's, which all namespaces share */

    /* Symbols */
    const Elf64_Sym *symbols;
    size_t symbol_limit; /* as many as fit in the table's segment */
    const char *strings;
    size_t strings_size;
    const uint64_t *bloom_filter; /* NULL if the hash table is System V's */
    uint32_t bloom_mask;
    uint32_t bloom_shift;
    uint32_t bucket_count;
    const uint32_t *buckets;
    const uint32_t *chains; /* a word for each symbol from `first_hashed` on */
    size_t first_hashed;
    size_t chain_limit; /* as many words as fit in the segment, and have a symbol */
    const uint16_t *version_indexes;
    dl_version *versions;
    size_t version_count;
    _Atomic(dl_export_index *) exports;
    atomic_size_t look_up_count;
    bool defines_versions;
    bool is_c_library; /* lode replaces some of its functions */

    /* Memory */
    lode_range extent;
    lode_range writable; /* from the first such segment to the last */
    lode_range relro;
    const Elf64_Phdr *headers;
    uint16_t header_count;
    uintptr_t entry;
    const void *eh_frame_hdr; /* PT_GNU_EH_FRAME */
    bool wants_executable_stack;
    bool needs_indirect_access; /* a program must not copy its protected symbols */
    dl_tls tls;

    /* The dynamic section: values as linked, and 0 for what is absent */
    uint64_t tags[DT_NUM];
    uint64_t flags; /* DT_FLAGS, with the older tags that mean the same */
    uint64_t flags_1;
    uint64_t *debug_entry;          /* DT_DEBUG's value, if it can be written */
    dl_relocations relative;        /* the first DT_RELACOUNT entries of DT_RELA */
    dl_relocations symbolic;        /* its others */
    dl_relocations plt_relocations; /* DT_JMPREL */
    dl_cached_relocations cached;

    /* Identity */
    dl_requester requester;
    const char *soname;
    dl_file file;
    dl_index_entry *index_entries; /* these three, and each name that it was requested by */
    dl_index_entry soname_entry, path_entry, file_entry;

    /* Relations */
    dl_object **dependencies;
    size_t dependency_count;
    size_t filtered_count; /* the first of those, for which it is a filter */
    size_t initial_index;  /* among the initial objects, from 1 */
    dl_scope *search_list; /* itself, then all that it needs, breadth first; once opened */
    dl_scope *init_order;  /* the same, with each after those that it needs, and itself last */
    _Atomic(dl_scope *) scope_owners; /* the opened objects whose search lists it is in */
    _Atomic(dl_scope *) local;        /* those lists, joined; NULL for the initial objects */
    _Atomic(dl_object *) bound[DL_MAX_BOUND_OBJECT_COUNT]; /* others that its references lead to */

    /* State */
    size_t open_count;
    atomic_size_t thread_destructor_count; /* of its thread_local variables, that are yet to run */
    atomic_bool is_nodelete;               /* it stays as long as its namespace */
    atomic_bool is_unloading;              /* it is being unloaded */
    bool is_permanent;                     /* glibc's, or loaded with the program */
    bool prefers_local;                    /* RTLD_DEEPBIND */
    bool has_been_requested;
    bool is_relocated;
    bool is_lazy; /* it uses lazy binding */
    bool is_initialized;
    bool is_finalized;
    bool is_marked; /* by the walk that is under way */
};

static inline uintptr_t dl_get_base(const dl_object *object)
{
    return object->link.l_addr;
}

static inline dl_object *dl_get_requester_object(const dl_requester *requester)
{
    return (dl_object *)((const char *)requester - offsetof(dl_object, requester));
}

static inline bool dl_range_contains(lode_range range, uintptr_t address, size_t size)
{
    return address - range.start < range.size && size <= range.size - (address - range.start);
}

static inline bool dl_is_from_file(const dl_object *object, const struct stat *status)
{
    return object->file.inode == status->st_ino && object->file.device == status->st_dev;
}

/* Empty if the offset is outside the table. */
static inline const char *dl_get_string(const dl_object *object, uint64_t offset)
{
    return offset < object->strings_size ? object->strings + offset : "";
}

/* How many bytes of the file can be read from this address on, in its segment. */
size_t dl_get_readable_size(const dl_object *object, uintptr_t address);
unsigned dl_get_permissions(const dl_object *object, uintptr_t address);

/* Maps an open image. A program comes with its real path, and a library with NULL. NULL after an
 * error. */
dl_object *dl_object_load(dl_image *image, const char *absolute_path, lode_dl_error *error);

/* Describes an object that glibc has loaded. NULL without memory. */
dl_object *dl_object_adopt(const struct dl_phdr_info *info);

void dl_object_set_file(dl_object *object, const struct stat *status);
void dl_object_free(dl_object *object);

/* Fills in the symbols, versions and relocations from the dynamic section. Returns what is wrong
 * with it, or NULL. */
const char *dl_read_tables(dl_object *object, size_t entry_count, bool is_adopted);
