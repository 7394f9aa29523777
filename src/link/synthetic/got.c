/* GOT allocation: assigns the GOT and PLT entries that the relocation scan has requested, and
 * writes the GOT. */
#include "link/synthetic/got.h"

#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/relocation/iterator.h"
#include "link/script/script.h"

symbol_aux *obtain_symbol_aux(linker *link, symbol_id id)
{
    if (!link->symbols[id].aux_index) {
        link->symbols[id].aux_index = (uint32_t)link->aux.count;
        VECTOR_PUSH(&link->aux, (symbol_aux){.symbol = id});
    }
    return &link->aux.items[link->symbols[id].aux_index];
}

static uint32_t add_word(linker *link, symbol_id id, got_kind kind)
{
    VECTOR_PUSH(&link->got, (got_entry){id, kind});
    return (uint32_t)link->got.count;
}

static uint32_t add_pair(linker *link, symbol_id id, got_kind first, got_kind second)
{
    add_word(link, id, first);
    return add_word(link, id, second) - 1;
}

static void allocate_symbol_entries(linker *link, symbol_id id)
{
    link_symbol *symbol = &link->symbols[id];
    if ((symbol->needs & NEEDS_COPY_OR_CANONICAL_PLT) && symbol->is_preemptible)
        allocate_copy_or_canonical_plt(link, id);
    /* A library is relocated before the executable, whose IFUNC resolvers cannot run until then. */
    else if (symbol->type == STT_GNU_IFUNC && symbol->is_exported &&
             link->options->output_kind != LINK_SHARED)
        symbol->needs |= NEEDS_PLT | NEEDS_COPY_OR_CANONICAL_PLT;
    symbol = &link->symbols[id]; /* a copy's other names may have moved the table */
    symbol_aux *aux = obtain_symbol_aux(link, id);
    if (symbol->needs & NEEDS_GOT)
        aux->got = add_word(link, id, GOT_ADDRESS);
    if (symbol->needs & NEEDS_GOTTP) {
        aux->tls_offset = add_word(link, id, GOT_TLS_OFFSET);
        link->has_static_tls = true;
    }
    if (symbol->needs & NEEDS_NEGATED_GOTTP) {
        aux->tls_negated_offset = add_word(link, id, GOT_TLS_NEGATED_OFFSET);
        link->has_static_tls = true;
    }
    if (symbol->needs & NEEDS_TLSGD)
        aux->tlsgd = add_pair(link, id, GOT_TLS_MODULE, GOT_TLS_MODULE_OFFSET);
    if (symbol->needs & NEEDS_TLSDESC)
        aux->tls_descriptor = add_pair(link, id, GOT_TLS_DESCRIPTOR, GOT_TLS_ARGUMENT);
}

/* A local symbol with needs gets a record like a global one's. */
static void allocate_locals(linker *link, input_file *object)
{
    symbol_id *ids = ARENA_ARRAY(&link->arena, symbol_id, object->symbols.first_global);
    for (uint32_t index = 0; index < object->symbols.first_global; index++) {
        if (!object->local_needs[index])
            continue;
        link_symbol symbol;
        get_object_symbol(link, object, index, &symbol);
        symbol.needs = object->local_needs[index];
        ids[index] = symbols_add_unnamed(link, symbol);
        allocate_symbol_entries(link, ids[index]);
    }
    object->local_ids = ids;
}

/* IFUNC resolvers may call through the entries of preemptible symbols, so those are bound first. */
typedef enum {
    PLT_PREEMPTIBLE,
    PLT_IFUNC,
    PLT_CANONICAL_IFUNC,
    PLT_KIND_COUNT,
} plt_kind;

static plt_kind get_plt_kind(const link_symbol *symbol)
{
    if (symbol->is_preemptible)
        return PLT_PREEMPTIBLE;
    return symbol->needs & NEEDS_COPY_OR_CANONICAL_PLT ? PLT_CANONICAL_IFUNC : PLT_IFUNC;
}

/* The names of one IFUNC must give one address, and so share a canonical entry. Returns the first.
 */
static symbol_id find_ifunc_leader(linker *link, lode_map *leaders, symbol_id id)
{
    const uint64_t key[] = {link->symbols[id].section, link->symbols[id].value};
    if (get_plt_kind(&link->symbols[id]) != PLT_CANONICAL_IFUNC ||
        link->symbols[id].section == SECTION_NONE)
        return id;
    map_entry *entry =
        map_insert(leaders, (lode_string){arena_copy(&link->arena, key, sizeof key), sizeof key});
    if (!entry->id)
        entry->id = id;
    return entry->id;
}

static void number_plt_entries(linker *link)
{
    lode_map leaders = {};
    VECTOR(symbol_alias) aliases = {};
    id_vector symbols[PLT_KIND_COUNT] = {};
    VECTOR_EACH (aux, &link->aux) {
        const link_symbol *symbol = &link->symbols[aux->symbol];
        if (!(symbol->needs & NEEDS_PLT))
            continue;
        symbol_id leader = find_ifunc_leader(link, &leaders, aux->symbol);
        if (leader == aux->symbol)
            VECTOR_PUSH(&symbols[get_plt_kind(symbol)], aux->symbol);
        else
            VECTOR_PUSH(&aliases, (symbol_alias){aux->symbol, leader});
    }
    for (plt_kind kind = 0; kind < PLT_KIND_COUNT; kind++)
        VECTOR_MOVE(&link->plt_symbols, &symbols[kind]);
    for (uint32_t index = 0; index < link->plt_symbols.count; index++)
        obtain_symbol_aux(link, link->plt_symbols.items[index])->plt = index + 1;
    VECTOR_EACH (pair, &aliases)
        obtain_symbol_aux(link, pair->alias)->plt =
            get_symbol_aux(link, &link->symbols[pair->target])->plt;
    VECTOR_FREE(&aliases);
    map_free(&leaders);
}

static elf_relocation make_got_word(uint32_t type, uint64_t contents)
{
    return (elf_relocation){.type = type, .addend = (int64_t)contents};
}

static elf_relocation make_local_got_word(const linker *link, const link_symbol *symbol,
                                          got_kind kind)
{
    const dynamic_types *types = &link->target->dynamic;
    bool is_shared = link->options->output_kind == LINK_SHARED;
    switch (kind) {
    case GOT_ADDRESS:
        return make_got_word(is_symbol_load_relative(link, symbol) ? types->relative : 0,
                             get_symbol_address(link, symbol, 0));
    case GOT_TLS_OFFSET:
        return is_shared ? make_got_word(types->tls_offset, get_tls_module_offset(link, symbol))
                         : make_got_word(0, get_thread_pointer_offset(link, symbol));
    case GOT_TLS_NEGATED_OFFSET:
        return is_shared
                   ? make_got_word(types->tls_negated_offset, -get_tls_module_offset(link, symbol))
                   : make_got_word(0, -get_thread_pointer_offset(link, symbol));
    case GOT_TLS_MODULE:
        return is_shared ? make_got_word(types->tls_module, 0) : make_got_word(0, 1);
    case GOT_TLS_BASE_OFFSET:
        return make_got_word(0, get_tls_base(link) - link->tls_start);
    case GOT_TLS_MODULE_OFFSET:
        return make_got_word(0, get_tls_module_offset(link, symbol) - link->target->tls.dtv_bias);
    default:
        return make_got_word(kind == GOT_TLS_DESCRIPTOR ? types->tls_descriptor : 0,
                             get_tls_module_offset(link, symbol));
    }
}

elf_relocation get_got_relocation(const linker *link, uint32_t number)
{
    const dynamic_types *types = &link->target->dynamic;
    const uint32_t by_kind[GOT_KIND_COUNT] = {
        [GOT_ADDRESS] = types->got,
        [GOT_TLS_OFFSET] = types->tls_offset,
        [GOT_TLS_NEGATED_OFFSET] = types->tls_negated_offset,
        [GOT_TLS_MODULE] = types->tls_module,
        [GOT_TLS_MODULE_OFFSET] = types->tls_module_offset,
        [GOT_TLS_DESCRIPTOR] = types->tls_descriptor,
    };
    got_entry entry = link->got.items[number - 1];
    const link_symbol *symbol = &link->symbols[entry.symbol];
    elf_relocation relocation = {.symbol = get_symbol_aux(link, symbol)->dynamic_index,
                                 .type = by_kind[entry.kind]};
    if (!symbol->is_preemptible)
        relocation = make_local_got_word(link, symbol, entry.kind);
    relocation.offset = get_got_entry_address(link, number);
    return relocation;
}

uint8_t *store_got_header(const linker *link, synthetic_kind section, uint8_t *out)
{
    const got_format *format = &link->target->got;
    if (section == format->base)
        store_word(out, link->format,
                   link->is_dynamic ? get_synthetic_address(link, SYNTHETIC_DYNAMIC) : 0);
    if (section == SYNTHETIC_GOT_PLT && format->marks_resolver_slot)
        store_word(out, link->format, UINT64_MAX);
    size_t count = section == SYNTHETIC_GOT ? format->reserved_count : format->plt_reserved_count;
    return out + count * elf_word_size(link->format);
}

static void write_got(const linker *link, const input_section *, uint8_t *out)
{
    out = store_got_header(link, SYNTHETIC_GOT, out);
    for (uint32_t number = 1; number <= link->got.count; number++)
        out = store_word(out, link->format, (uint64_t)get_got_relocation(link, number).addend);
}

void allocate_got_plt_entries(linker *link)
{
    link->counts_from_got_output = link->target->got.counts_from_output && link->script->has_layout;
    VECTOR_PUSH(&link->aux, (symbol_aux){0});
    VECTOR_EACH (id, &link->globals) {
        if (link->symbols[*id].needs || link->symbols[*id].is_exported)
            allocate_symbol_entries(link, *id);
    }
    VECTOR_EACH (object, &link->objects) {
        if ((*object)->local_needs)
            allocate_locals(link, *object);
    }
    if (link->needs_tlsld)
        link->tls_module = add_pair(link, 0, GOT_TLS_MODULE, GOT_TLS_BASE_OFFSET);
    number_plt_entries(link);
    size_t reserved_count = is_got_used(link) ? link->target->got.reserved_count : 0;
    plan_synthetic_section(link, SYNTHETIC_GOT,
                           (reserved_count + link->got.count) * elf_word_size(link->format),
                           write_got);
    if (link->got.count && !has_synthetic_section(link, SYNTHETIC_GOT))
        report_error(link->report, NULL, "the script discards .got, which the code needs");
}

void release_got_plt_entries(linker *link)
{
    VECTOR_FREE(&link->aux);
    VECTOR_FREE(&link->got);
    VECTOR_FREE(&link->plt_symbols);
}
