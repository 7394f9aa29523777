#include "dl/bind/relocate.h"

#include "dl/bind/lookup.h"
#include "dl/bind/tls.h"
#include "dl/bind/trampoline.h"
#include "dl/error.h"
#include "elf/relocation_types.h"

#include <sys/mman.h>

/* A cached binding, from the lowest bit up: the symbol's value, its owner, its type, and a set bit.
 * Zero means that the name must be looked up. */
enum {
    VALUE_BITS = 40,
    OWNER_SHIFT = VALUE_BITS, /* its `initial_index`, or 0 for none */
    OWNER_MASK = 0xffff,
    TYPE_SHIFT = 56,
    TYPE_MASK = 0xf,
    KNOWN_SHIFT = 63,
};

typedef struct {
    dl_object *object;
    lode_dl_error *error;
    lode_range target; /* where it may write */
    bool is_lazy;
    bool is_second_pass;
    const Elf64_Rela *first_deferred; /* of the table that is being applied */

    /* Linkers sort relocations by symbol, so one look-up serves a run of them. */
    uint64_t last_info;
    dl_definition last;
} relocator;

static uint32_t get_type(const Elf64_Rela *relocation)
{
    return ELF64_R_TYPE(relocation->r_info);
}

static uint32_t get_symbol_index(const Elf64_Rela *relocation)
{
    return (uint32_t)ELF64_R_SYM(relocation->r_info);
}

static bool stores_address(uint32_t type)
{
    return type == ELF_R_X86_64_GLOB_DAT || type == ELF_R_X86_64_JUMP_SLOT ||
           type == ELF_R_X86_64_64;
}

/* The slots of the GOT take none. */
static uint64_t get_address_addend(const Elf64_Rela *relocation, uint32_t type)
{
    return type == ELF_R_X86_64_64 ? (uint64_t)relocation->r_addend : 0;
}

/* A relocated location may have any alignment. */
static void store_word(uintptr_t location, uint64_t value)
{
    memcpy((void *)location, &value, sizeof value);
}

static uint64_t load_word(uintptr_t location)
{
    uint64_t value;
    memcpy(&value, (const void *)location, sizeof value);
    return value;
}

/* ---- Symbols ---- */

static bool look_up_symbol(dl_object *object, const Elf64_Rela *relocation,
                           dl_definition *definition)
{
    dl_purpose purpose = DL_FOR_ADDRESS;
    if (get_type(relocation) == ELF_R_X86_64_JUMP_SLOT)
        purpose = DL_FOR_CALL;
    else if (get_type(relocation) == ELF_R_X86_64_COPY)
        purpose = DL_FOR_COPY;
    return dl_find_reference(object, get_symbol_index(relocation), purpose, definition);
}

uint64_t dl_encode_cached_binding(dl_object *object, const Elf64_Rela *relocation)
{
    dl_definition definition;
    if (get_type(relocation) == ELF_R_X86_64_COPY ||
        !look_up_symbol(object, relocation, &definition) || definition.value >> VALUE_BITS)
        return 0;
    if (!definition.owner && get_type(relocation) == ELF_R_X86_64_JUMP_SLOT)
        return 0; /* a library that is opened before the first call may have it */
    uint64_t owner = definition.owner ? definition.owner->initial_index : 0;
    if (owner > OWNER_MASK || (definition.owner && !owner))
        return 0;
    return 1ULL << KNOWN_SHIFT | (uint64_t)definition.type << TYPE_SHIFT | owner << OWNER_SHIFT |
           definition.value;
}

static inline bool decode_cached_binding(uint64_t binding, dl_definition *definition)
{
    size_t owner = binding >> OWNER_SHIFT & OWNER_MASK;
    if (!binding || owner > dl_process.initial_objects->count)
        return false;
    *definition = (dl_definition){
        .owner = owner ? dl_process.initial_objects->items[owner - 1] : NULL,
        .value = binding & ((1ULL << VALUE_BITS) - 1),
        .type = binding >> TYPE_SHIFT & TYPE_MASK,
    };
    return true;
}

static bool set_reference_error(const dl_object *object, uint32_t index, lode_dl_error *error)
{
    if (index >= object->symbol_limit)
        return dl_set_error(error, LODE_DL_BAD_FILE,
                            "%s: a relocation names symbol %u, which it lacks",
                            object->requester.path, index);
    return dl_set_symbol_error(error, object, dl_get_string(object, object->symbols[index].st_name),
                               dl_get_symbol_version(object, index));
}

static void notify_observer(const dl_object *object, const Elf64_Rela *relocation,
                            const dl_definition *definition, uintptr_t address,
                            bool is_lazy_binding)
{
    const dl_observer *observer = object->namespace->observer;
    if (UNLIKELY(observer) && get_symbol_index(relocation))
        observer->observe_binding(object, get_symbol_index(relocation), definition->owner, address,
                                  is_lazy_binding);
}

/* ---- Lazy binding ---- */

__attribute__((noinline)) static _Noreturn void exit_for_lazy_binding(const dl_object *object,
                                                                      uint32_t index)
{
    lode_dl_error error;
    set_reference_error(object, index, &error);
    dl_exit_with_error(&error);
}

uintptr_t dl_resolve_lazy_binding(dl_saved_registers *saved);

/* Two threads may do this at once: both store the same address. */
DL_NAMED_IN_ASSEMBLY uintptr_t dl_resolve_lazy_binding(dl_saved_registers *saved)
{
    dl_object *object = (dl_object *)saved->stack[0];
    size_t number = saved->stack[1];
    const Elf64_Rela *relocation = &object->plt_relocations.items[number];
    dl_definition definition;
    const uint64_t *bindings = object->cached.plt_bindings;
    if (!decode_cached_binding(bindings ? bindings[number] : 0, &definition)) {
        dl_start_reading();
        bool is_found = look_up_symbol(object, relocation, &definition);
        dl_stop_reading();
        if (!is_found)
            exit_for_lazy_binding(object, get_symbol_index(relocation));
    }
    uintptr_t address = dl_get_address(&definition);
    __atomic_store_n((uintptr_t *)(dl_get_base(object) + relocation->r_offset), address,
                     __ATOMIC_RELEASE);
    notify_observer(object, relocation, &definition, address, true);
    return address;
}

/* The lazy-binding entry point, as glibc's _dl_runtime_resolve. The PLT has pushed the relocation's
 * index, then the object. */
DL_NAKED static void enter_lazy_binding(void)
{
    __asm__("   .cfi_adjust_cfa_offset 16\n"
            "   lea dl_resolve_lazy_binding(%rip), %r11\n"
            "   call dl_call_preserving_registers\n"
            "   add $16, %rsp\n"
            "   .cfi_adjust_cfa_offset -16\n"
            "   jmp *%r11\n");
}

/* ---- Relative relocations ---- */

static bool set_location_error(const relocator *work, uintptr_t location)
{
    return dl_set_error(work->error, LODE_DL_BAD_FILE,
                        "%s: a relocation at %#lx is outside its data",
                        work->object->requester.path, location - dl_get_base(work->object));
}

/* RELR: see elf/relr.h. Without `addends`, each location contains its addend. */
static bool apply_relr(const relocator *work, const uint64_t *words, size_t count,
                       const uint32_t *addends)
{
    uintptr_t base = dl_get_base(work->object);
    uintptr_t next = 0;
    for (const uint64_t *word = words; word < words + count; word++) {
        bool is_bitmap = *word & 1;
        uintptr_t start = is_bitmap ? next : base + *word;
        uint64_t bits = is_bitmap ? *word >> 1 : 1;
        if (bits &&
            !dl_range_contains(work->target, start, 8 * (size_t)(64 - __builtin_clzll(bits))))
            return set_location_error(work, start);
        for (; bits; bits &= bits - 1) {
            uintptr_t location = start + 8 * (size_t)__builtin_ctzll(bits);
            store_word(location, base + (addends ? *addends++ : load_word(location)));
        }
        next = start + (is_bitmap ? 63 * 8 : 8);
    }
    return true;
}

static bool apply_relative(const relocator *work)
{
    const dl_object *object = work->object;
    uintptr_t base = dl_get_base(object);
    const uint64_t *packed = (const uint64_t *)(base + object->tags[DT_RELR]);
    if (!apply_relr(work, packed, object->tags[DT_RELRSZ] / sizeof *packed, NULL))
        return false;
    const dl_cached_relocations *cached = &object->cached;
    if (cached->relative)
        return apply_relr(work, cached->relative, cached->relative_count, cached->addends);
    const Elf64_Rela *end = object->relative.items + object->relative.count;
    for (const Elf64_Rela *relocation = object->relative.items; relocation < end; relocation++) {
        if (!dl_range_contains(work->target, base + relocation->r_offset, 8))
            return set_location_error(work, base + relocation->r_offset);
        store_word(base + relocation->r_offset, base + (uint64_t)relocation->r_addend);
    }
    return true;
}

/* ---- Symbolic relocations ---- */

static bool store_narrow(const relocator *work, uintptr_t location, uint64_t value, bool is_signed)
{
    uint32_t narrow = (uint32_t)value;
    memcpy((void *)location, &narrow, sizeof narrow);
    return value == (is_signed ? (uint64_t)(int32_t)narrow : narrow) ||
           dl_set_error(
               work->error, LODE_DL_UNSUPPORTED,
               "%s: an address does not fit its 32 bits; the file should be built with -fPIC",
               work->object->requester.path);
}

static bool apply_copy_relocation(const relocator *work, const Elf64_Rela *relocation,
                                  uintptr_t location, const dl_definition *definition)
{
    const Elf64_Sym *symbol = &work->object->symbols[get_symbol_index(relocation)];
    if (definition->size > symbol->st_size)
        dl_log_message("lode: warning: %s: the variable '%s' has grown in its library; link again",
                       work->object->requester.path, dl_get_string(work->object, symbol->st_name));
    size_t size = definition->size < symbol->st_size ? definition->size : symbol->st_size;
    if (!dl_range_contains(work->target, location, size))
        return set_location_error(work, location);
    if (size)
        memcpy((void *)location, (const void *)dl_get_address(definition), size);
    return true;
}

static bool apply_other_type(const relocator *work, const Elf64_Rela *relocation,
                             uintptr_t location, const dl_definition *definition)
{
    uint64_t addend = (uint64_t)relocation->r_addend;
    dl_object *owner = definition->owner;
    switch (get_type(relocation)) {
    case ELF_R_X86_64_RELATIVE:
    case ELF_R_X86_64_RELATIVE64:
        store_word(location, dl_get_base(work->object) + addend);
        return true;
    case ELF_R_X86_64_IRELATIVE:
        store_word(location, ((uintptr_t (*)(void))(dl_get_base(work->object) + addend))());
        return true;
    case ELF_R_X86_64_COPY:
        return apply_copy_relocation(work, relocation, location, definition);
    case ELF_R_X86_64_DTPMOD64:
        store_word(location, owner ? (uint64_t)owner->tls.id : 0);
        return true;
    case ELF_R_X86_64_DTPOFF64:
        store_word(location, definition->value + addend);
        return true;
    case ELF_R_X86_64_TPOFF64:
        if (owner && !owner->tls.offset && !dl_tls_make_static(owner, work->error))
            return false;
        store_word(location, owner ? (uint64_t)owner->tls.offset + definition->value + addend : 0);
        return true;
    case ELF_R_X86_64_TLSDESC:
        dl_tls_fill_descriptor((uint64_t *)location, owner, definition->value + addend);
        return true;
    case ELF_R_X86_64_SIZE64:
    case ELF_R_X86_64_SIZE32: {
        dl_definition sized; /* a cached binding has no size */
        look_up_symbol(work->object, relocation, &sized);
        if (get_type(relocation) == ELF_R_X86_64_SIZE32)
            return store_narrow(work, location, sized.size + addend, false);
        store_word(location, sized.size + addend);
        return true;
    }
    case ELF_R_X86_64_32:
        return store_narrow(work, location, dl_get_address(definition) + addend, false);
    case ELF_R_X86_64_PC32:
        return store_narrow(work, location, dl_get_address(definition) + addend - location, true);
    default:
        return dl_set_error(work->error, LODE_DL_UNSUPPORTED, "%s: unexpected relocation type %u",
                            work->object->requester.path, get_type(relocation));
    }
}

static size_t get_field_size(uint32_t type)
{
    if (type == ELF_R_X86_64_32 || type == ELF_R_X86_64_PC32 || type == ELF_R_X86_64_SIZE32)
        return 4;
    return type == ELF_R_X86_64_TLSDESC ? 16 : type == ELF_R_X86_64_COPY ? 0 : 8;
}

/* The object's own resolvers may use its data, and a block is fixed with its final contents. */
static bool must_defer(const relocator *work, uint32_t type, const dl_definition *definition)
{
    if (type == ELF_R_X86_64_TPOFF64) {
        const dl_object *owner = definition->owner;
        return owner && (!owner->tls.offset || owner->tls.stub);
    }
    return type == ELF_R_X86_64_IRELATIVE ||
           (definition->type == STT_GNU_IFUNC && definition->owner == work->object);
}

static bool apply_one(relocator *work, const Elf64_Rela *relocation, uint64_t binding)
{
    dl_object *object = work->object;
    uint32_t type = get_type(relocation);
    uintptr_t location = dl_get_base(object) + relocation->r_offset;
    if (type == ELF_R_X86_64_NONE)
        return true;
    if (!dl_range_contains(work->target, location, get_field_size(type)))
        return set_location_error(work, location);
    if (type == ELF_R_X86_64_JUMP_SLOT && work->is_lazy) {
        if (!work->is_second_pass)
            store_word(location, dl_get_base(object) + load_word(location));
        return true;
    }

    dl_definition *definition = &work->last;
    bool is_new = relocation->r_info != work->last_info;
    work->last_info = relocation->r_info;
    if (is_new && !decode_cached_binding(binding, definition) &&
        !look_up_symbol(object, relocation, definition))
        return set_reference_error(object, get_symbol_index(relocation), work->error);
    if (must_defer(work, type, definition) != work->is_second_pass) {
        if (!work->first_deferred)
            work->first_deferred = relocation;
        return true;
    }

    if (stores_address(type)) {
        uintptr_t address = dl_get_address(definition);
        store_word(location, address + get_address_addend(relocation, type));
        if (is_new)
            notify_observer(object, relocation, definition, address, false);
        return true;
    }
    if (type == ELF_R_X86_64_COPY)
        notify_observer(object, relocation, definition, dl_get_address(definition), false);
    return apply_other_type(work, relocation, location, definition);
}

/* Starts at `*next`, and sets that to the first deferred relocation, or NULL. */
static bool apply_table(relocator *work, const dl_relocations *table, const Elf64_Rela **next)
{
    const dl_cached_relocations *cached = &work->object->cached;
    const uint64_t *bindings =
        table == &work->object->plt_relocations ? cached->plt_bindings : cached->bindings;
    work->first_deferred = NULL;
    for (const Elf64_Rela *item = *next; item && item < table->items + table->count; item++) {
        if (!apply_one(work, item, bindings ? bindings[item - table->items] : 0))
            return false;
    }
    *next = work->first_deferred;
    return true;
}

/* The second pass applies the deferred relocations. */
static bool apply_all(relocator *work)
{
    const dl_object *object = work->object;
    const Elf64_Rela *next_call = object->plt_relocations.items;
    const Elf64_Rela *next_symbolic = object->symbolic.items;
    if (!apply_relative(work) || !apply_table(work, &object->plt_relocations, &next_call) ||
        !apply_table(work, &object->symbolic, &next_symbolic))
        return false;
    work->is_second_pass = true;
    work->last_info = 0;
    return apply_table(work, &object->symbolic, &next_symbolic) &&
           apply_table(work, &object->plt_relocations, &next_call);
}

/* ---- One object ---- */

static bool protect_pages(lode_range range, int protection)
{
    return !range.size || mprotect((void *)range.start, range.size, protection) == 0;
}

static bool protect_code(const dl_object *object, int added_protection)
{
    bool succeeded = true;
    for (size_t index = 0; index < object->header_count; index++) {
        const Elf64_Phdr *header = &object->headers[index];
        uintptr_t address = dl_get_base(object) + header->p_vaddr;
        lode_range pages = {dl_page_start(address), header->p_memsz + address % DL_PAGE_SIZE};
        if (header->p_type == PT_LOAD && !(header->p_flags & PF_W))
            succeeded &=
                protect_pages(pages, dl_get_protection(header->p_flags) | added_protection);
    }
    return succeeded;
}

static bool prepare_lazy_binding(dl_object *object)
{
    uintptr_t table = dl_get_base(object) + object->tags[DT_PLTGOT];
    if (object->namespace->binds_now || object->flags & DF_BIND_NOW || object->flags_1 & DF_1_NOW ||
        !object->plt_relocations.count ||
        !dl_range_contains(object->writable, table, 3 * sizeof(uintptr_t)))
        return false;
    store_word(table + 1 * sizeof(uintptr_t), (uintptr_t)object);
    store_word(table + 2 * sizeof(uintptr_t), (uintptr_t)enter_lazy_binding);
    return true;
}

bool dl_relocate(dl_object *object, bool may_bind_lazily, lode_dl_error *error)
{
    bool changes_code = object->flags & DF_TEXTREL;
    relocator work = {
        .object = object,
        .error = error,
        .target = changes_code ? object->extent : object->writable,
        .is_lazy = may_bind_lazily && prepare_lazy_binding(object),
    };
    if (changes_code && !protect_code(object, PROT_WRITE))
        return dl_set_error(error, LODE_DL_UNSUPPORTED,
                            "%s: cannot make its code writable to relocate it",
                            object->requester.path);
    if (!apply_all(&work))
        return false;
    object->is_relocated = true;
    object->is_lazy = work.is_lazy;
    if ((changes_code && !protect_code(object, 0)) || !protect_pages(object->relro, PROT_READ))
        return dl_set_error(error, LODE_DL_NO_MEMORY, "%s: cannot protect it after relocating it",
                            object->requester.path);
    return true;
}

/* ---- glibc's objects ---- */

uintptr_t dl_rebind_to_program(dl_object *object, const Elf64_Rela *relocation)
{
    dl_definition definition;
    bool is_own_handle = look_up_symbol(object, relocation, &definition) && definition.owner &&
                         definition.owner->namespace;
    return is_own_handle ? dl_get_address(&definition) : 0;
}

void dl_rebind(dl_object *object, dl_rebinder *choose)
{
    bool is_unprotected = false;
    const dl_relocations tables[] = {object->symbolic, object->plt_relocations};
    for (const dl_relocations *table = tables; table < tables + COUNT_OF(tables); table++) {
        for (const Elf64_Rela *item = table->items; item < table->items + table->count; item++) {
            uintptr_t address = stores_address(get_type(item)) ? choose(object, item) : 0;
            if (!address)
                continue;
            uintptr_t location = dl_get_base(object) + item->r_offset;
            if (!is_unprotected && dl_range_contains(object->relro, location, 1))
                is_unprotected = protect_pages(object->relro, PROT_READ | PROT_WRITE);
            store_word(location, address + get_address_addend(item, get_type(item)));
        }
    }
    if (is_unprotected)
        protect_pages(object->relro, PROT_READ);
}
