/* Identical code folding (ICF, --icf): keeps one of each set of identical code sections.
 *
 * Two sections are identical if their bytes and unwind records are, and their relocations lead to
 * the same addresses or to sections that are identical in turn. So each section starts with a
 * digest of all but those sections, and in each round takes in their digests. A round can only
 * split sets of equal digests; once one splits none, the sets are the answer, even for recursive
 * code. */
#include "base/hash.h"
#include "link/passes.h"
#include "link/relocation/iterator.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"

enum {
    CANDIDATES_PER_TASK = 128,
    BUFFER_SPACING = 4,    /* keeps the workers' buffers off each other's cache lines */
    FDE_POINTERS_SIZE = 8, /* its length and the way to its CIE, which say nothing of the code */
};

typedef XXH128_hash_t fold_digest;

typedef struct {
    section_id section;
    uint32_t edge_count;
    uint32_t *edges; /* the candidates that its relocations lead to */
    fold_digest digest;
    fold_digest next_digest;
} icf_candidate;

typedef struct {
    linker *link;
    VECTOR(icf_candidate) candidates; /* in link order */
    uint32_t *numbers;                /* by section: its position in `candidates` plus one */
    bool *is_address_taken;           /* by section */
    const section_id *exidx_sections; /* by section, on Arm */
    lode_buffer *buffers;             /* by worker */
    uint32_t *sets; /* a hash table by digest: the first candidate's position plus one */
    size_t set_mask;
} icf_state;

/* ---- Choosing the candidates ---- */

static bool takes_address(const relocation_context *reloc)
{
    relocation_value_kind kind = reloc->type->value_kind;
    bool is_branch = kind == VALUE_PLT
                         ? (reloc->section->flags & SHF_EXECINSTR) && reloc->type->base == BASE_PC
                         : is_untyped_branch(reloc);
    return kind >= VALUE_SYMBOL && !is_branch;
}

static void find_taken_addresses(const icf_state *state)
{
    const linker *link = state->link;
    VECTOR_EACH (id, &link->roots)
        state->is_address_taken[link->symbols[*id].section] = true;
    VECTOR_EACH (object, &link->objects) {
        OBJECT_EACH_SECTION (section, link, *object) {
            if (!section->relocations || !section_is_live(section) ||
                !(section->flags & SHF_ALLOC) || section->content == CONTENT_EH_FRAME ||
                section->type == SHT_ARM_EXIDX)
                continue;
            relocation_context reloc;
            relocation_open(&reloc, link, section);
            for (size_t position = 0; position < reloc.table.count; position++) {
                if (relocation_load(&reloc, position) && takes_address(&reloc))
                    state->is_address_taken[reloc.symbol->section] = true;
            }
        }
    }
}

/* Code under other names, such as .init, depends on its neighbours or on its address. */
static bool is_candidate(const icf_state *state, const input_section *section)
{
    const linker *link = state->link;
    return section_is_live(section) && section->data && section->size &&
           (section->flags & (SHF_EXECINSTR | SHF_WRITE | SHF_GNU_RETAIN)) == SHF_EXECINSTR &&
           string_starts_with(string_from(section->name), STRING(".text.")) &&
           !script_keeps_section(link->script, get_section_object(link, section), section) &&
           !state->is_address_taken[section - link->sections];
}

/* ---- Digests ---- */

/* Where a relocation leads, unless that is a candidate, for which it gets an edge. */
static void add_relocation(const icf_state *state, icf_candidate *candidate, lode_buffer *key,
                           const relocation_context *reloc, uint64_t start)
{
    const link_symbol *symbol = reloc->symbol;
    struct {
        uint64_t offset;
        uint64_t type;
        int64_t addend;
        uint64_t value;
        uint64_t section;
        uint64_t identity;
    } fields = {reloc->entry.offset - start,
                reloc->entry.type,
                reloc->entry.addend,
                symbol->value,
                symbol->section,
                0};
    bool is_known_by_name =
        symbol->is_preemptible || symbol->type == STT_GNU_IFUNC || symbol->section == SECTION_NONE;
    uint32_t number = is_known_by_name ? 0 : state->numbers[symbol->section];
    if (number) {
        candidate->edges[candidate->edge_count++] = number - 1;
        fields.section = UINT64_MAX;
    }
    if (is_known_by_name && symbol != &reloc->scratch)
        fields.identity = (uint64_t)(symbol - state->link->symbols);
    else if (state->link->sections[symbol->section].flags & SHF_MERGE)
        fields.identity = symbol->type == STT_SECTION;
    buffer_append(key, &fields, sizeof fields);
}

/* A malformed relocation makes its section unique, so that the scan still sees it. */
static void add_byte_range(const icf_state *state, icf_candidate *candidate, lode_buffer *key,
                           const eh_frame_record *run, size_t skipped_size)
{
    const input_section *section = &state->link->sections[run->section];
    skipped_size = min_u64(skipped_size, run->size);
    uint32_t sizes[] = {run->size, run->relocation_count};
    buffer_append(key, sizes, sizeof sizes);
    buffer_append(key, section->data + run->offset + skipped_size, run->size - skipped_size);
    relocation_context reloc;
    relocation_open(&reloc, state->link, section);
    for (uint32_t index = 0; index < run->relocation_count; index++) {
        if (relocation_load(&reloc, run->first_relocation + index))
            add_relocation(state, candidate, key, &reloc, run->offset);
        else
            buffer_append(key, &candidate->section, sizeof candidate->section);
    }
}

static eh_frame_record make_whole_range(const linker *link, section_id id)
{
    const input_section *section = &link->sections[id];
    return (eh_frame_record){
        .size = (uint32_t)section->size,
        .relocation_count =
            (uint32_t)section_relocations(get_section_object(link, section), section).count,
        .section = id};
}

static void start_digest(const icf_state *state, size_t position, size_t worker)
{
    icf_candidate *candidate = &state->candidates.items[position];
    const input_section *section = &state->link->sections[candidate->section];
    const input_file *object = get_section_object(state->link, section);
    const eh_frame_record *frames = object->frames;
    eh_frame_record whole = make_whole_range(state->link, candidate->section);
    eh_frame_record exidx = make_whole_range(
        state->link, state->exidx_sections ? state->exidx_sections[candidate->section] : 0);
    size_t max_edge_count = (size_t)whole.relocation_count + exidx.relocation_count;
    for (uint32_t number = section->detail; number; number = frames[number - 1].next)
        max_edge_count +=
            frames[number - 1].relocation_count + frames[frames[number - 1].cie].relocation_count;
    candidate->edges = ARENA_ARRAY(&state->link->workers[worker].arena, uint32_t, max_edge_count);

    lode_buffer *key = &state->buffers[worker * BUFFER_SPACING];
    uint64_t fields[] = {section->size, section->rule, section->alignment};
    key->count = 0;
    buffer_append(key, fields, sizeof fields);
    if (!section->rule)
        buffer_format(key, "%s\n", section->name);
    add_byte_range(state, candidate, key, &whole, 0);
    if (exidx.section)
        add_byte_range(state, candidate, key, &exidx, 0);
    for (uint32_t number = section->detail; number; number = frames[number - 1].next) {
        add_byte_range(state, candidate, key, &frames[number - 1], FDE_POINTERS_SIZE);
        add_byte_range(state, candidate, key, &frames[frames[number - 1].cie], 0);
    }
    candidate->next_digest = XXH3_128bits(key->items, key->count);
}

static void refine_digest(const icf_state *state, size_t position, size_t worker)
{
    icf_candidate *candidates = state->candidates.items;
    icf_candidate *candidate = &candidates[position];
    lode_buffer *digests = &state->buffers[worker * BUFFER_SPACING];
    digests->count = 0;
    buffer_append(digests, &candidate->digest, sizeof(fold_digest));
    for (uint32_t index = 0; index < candidate->edge_count; index++)
        buffer_append(digests, &candidates[candidate->edges[index]].digest, sizeof(fold_digest));
    candidate->next_digest = XXH3_128bits(digests->items, digests->count);
}

static void start_digests(void *state, parallel_range range)
{
    for (size_t position = range.start; position < range.end; position++)
        start_digest(state, position, range.worker);
}

static void refine_digests(void *state, parallel_range range)
{
    for (size_t position = range.start; position < range.end; position++)
        refine_digest(state, position, range.worker);
}

static void for_all_candidates(icf_state *state, parallel_range_task *task)
{
    parallel_for_ranges(state->link->pool, state->candidates.count, CANDIDATES_PER_TASK, task,
                        state);
}

/* Ends a round: gives each candidate the first of its set as its leader, and counts the sets. */
static size_t find_leaders(icf_state *state, section_id *leaders)
{
    const icf_candidate *candidates = state->candidates.items;
    size_t count = 0;
    memset(state->sets, 0, (state->set_mask + 1) * sizeof *state->sets);
    VECTOR_EACH (candidate, &state->candidates) {
        candidate->digest = candidate->next_digest;
        size_t index = candidate->digest.low64 & state->set_mask;
        uint32_t *sets = state->sets;
        while (sets[index] &&
               !XXH128_isEqual(candidates[sets[index] - 1].digest, candidate->digest))
            index = (index + 1) & state->set_mask;
        leaders[candidate->section] =
            sets[index] ? candidates[sets[index] - 1].section : SECTION_NONE;
        if (!sets[index]) {
            sets[index] = (uint32_t)(candidate - candidates) + 1;
            count++;
        }
    }
    return count;
}

/* ---- Folding ---- */

static void redirect_to_leader(linker *link, const section_id *leaders)
{
    VECTOR_EACH (object, &link->objects) {
        OBJECT_EACH_SECTION (section, link, *object) {
            if (leaders[section - link->sections])
                section_set_live(section, false);
        }
        discard_unlinked_sections(link, *object, true);
        OBJECT_EACH_SECTION (section, link, *object) {
            if (leaders[section - link->sections])
                (*object)->section_ids[section->index] = leaders[section - link->sections];
        }
    }
    for (symbol_id id = 1; id < link->names.symbol_count; id++) {
        if (leaders[link->symbols[id].section])
            link->symbols[id].section = leaders[link->symbols[id].section];
    }
}

void fold_identical_code(linker *link)
{
    if (link->options->icf_mode == LINK_ICF_NONE)
        return;
    lode_arena *arena = &link->arena;
    icf_state state = {link, .numbers = ARENA_ARRAY(arena, uint32_t, link->section_count),
                       .is_address_taken = ARENA_ARRAY(arena, bool, link->section_count),
                       .buffers =
                           ARENA_ARRAY(arena, lode_buffer, link->worker_count * BUFFER_SPACING)};
    if (link->target->has_exidx)
        state.exidx_sections = find_exidx_sections(link);
    if (link->options->icf_mode == LINK_ICF_SAFE)
        find_taken_addresses(&state);
    VECTOR_EACH (object, &link->objects) {
        OBJECT_EACH_SECTION (section, link, *object) {
            if (!is_candidate(&state, section))
                continue;
            section_id id = (section_id)(section - link->sections);
            VECTOR_PUSH(&state.candidates, (icf_candidate){.section = id});
            state.numbers[id] = (uint32_t)state.candidates.count;
        }
    }
    section_id *leaders = ARENA_ARRAY(arena, section_id, link->section_count);
    while (state.set_mask < 4 * state.candidates.count)
        state.set_mask = 2 * state.set_mask + 1;
    state.sets = ARENA_ARRAY(arena, uint32_t, state.set_mask + 1);
    for_all_candidates(&state, start_digests);
    for (size_t known = 0, count; (count = find_leaders(&state, leaders)) != known; known = count)
        for_all_candidates(&state, refine_digests);
    redirect_to_leader(link, leaders);
    for (size_t worker = 0; worker < link->worker_count; worker++)
        VECTOR_FREE(&state.buffers[worker * BUFFER_SPACING]);
    VECTOR_FREE(&state.candidates);
}
