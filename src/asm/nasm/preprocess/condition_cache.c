#include "asm/nasm/preprocess/condition_cache.h"

enum {
    SET_BITS = 8,
    WAY_COUNT = 4,
    MAX_ARGUMENTS = 3,
    MAX_USES = 14,
};

/* A name, and what it meant. */
typedef struct {
    asm_token name;
    asm_token replacement;
    uint32_t generation;
} cache_use;

typedef struct {
    const pp_line *line;
    asm_token arguments[MAX_ARGUMENTS];
    uint8_t use_count;
    bool answer;
    cache_use uses[MAX_USES];
} cache_entry;

typedef struct {
    cache_entry *ways[WAY_COUNT]; /* the most recently useful first */
} cache_set;

struct pp_cache {
    cache_entry draft;
    cache_set *draft_set; /* nullptr if the draft cannot be kept */
    cache_set sets[1 << SET_BITS];
};

bool cache_can_store(const pp_line *line)
{
    size_t argument_count = 0;
    for (const asm_token *token = line->tokens.start; token < line->tokens.end; token++) {
        if ((*token)->kind >= TOKEN_MACRO_NAME && (*token)->kind != TOKEN_ARGUMENT)
            return false;
        argument_count += (*token)->kind == TOKEN_ARGUMENT;
    }
    return argument_count <= MAX_ARGUMENTS;
}

/* False unless each argument is a single token. */
static bool gather_arguments(const preprocessor *pp, const pp_line *line, asm_token *arguments)
{
    const pp_call *call = pp->frame->call;
    for (const asm_token *token = line->tokens.start; token < line->tokens.end; token++) {
        if ((*token)->kind != TOKEN_ARGUMENT)
            continue;
        asm_tokens argument = call ? pp_argument(call, (size_t)(*token)->number) : NO_TOKENS;
        if (tokens_count(argument) != 1)
            return false;
        *arguments++ = *argument.start;
    }
    return true;
}

static bool is_still_valid(const cache_entry *entry, const cache_entry *query)
{
    if (entry->line != query->line ||
        memcmp(entry->arguments, query->arguments, sizeof entry->arguments) != 0)
        return false;
    for (const cache_use *use = entry->uses; use < entry->uses + entry->use_count; use++) {
        if (use->name->replacement != use->replacement || use->name->generation != use->generation)
            return false;
    }
    return true;
}

static void move_to_front(cache_set *set, size_t way)
{
    cache_entry *entry = set->ways[way];
    for (; way > 0; way--)
        set->ways[way] = set->ways[way - 1];
    set->ways[0] = entry;
}

bool cache_recall(preprocessor *pp, const pp_line *line, bool *answer)
{
    if (UNLIKELY(!pp->cache))
        pp->cache = ARENA_NEW(pp->as->arena, pp_cache);
    pp_cache *cache = pp->cache;
    cache_entry *query = &cache->draft;
    query->line = line;
    memset(query->arguments, 0, sizeof query->arguments);
    cache->draft_set = nullptr;
    if (line->has_substitutions && !gather_arguments(pp, line, query->arguments))
        return false;

    uint64_t hash = (uintptr_t)line;
    for (size_t index = 0; index < MAX_ARGUMENTS; index++)
        hash = hash * 31 + (uintptr_t)query->arguments[index];
    cache_set *set = &cache->sets[get_hash_slot(hash, SET_BITS)];
    for (size_t way = 0; way < WAY_COUNT && set->ways[way]; way++) {
        if (is_still_valid(set->ways[way], query)) {
            *answer = set->ways[way]->answer;
            move_to_front(set, way);
            return true;
        }
    }
    cache->draft_set = set;
    return false;
}

void cache_start_recording(preprocessor *pp)
{
    pp->cache->draft.use_count = 0;
    pp->cache_is_recording = pp->cache->draft_set != nullptr;
}

static bool add_use(preprocessor *pp, asm_token name)
{
    cache_entry *draft = &pp->cache->draft;
    for (size_t index = 0; index < draft->use_count; index++) {
        if (draft->uses[index].name == name)
            return false;
    }
    if (draft->use_count == MAX_USES) {
        cache_note_unrepeatable(pp);
        return false;
    }
    draft->uses[draft->use_count++] = (cache_use){name, name->replacement, name->generation};
    return true;
}

/* Expansion leaps over a chain of one-token macros, but each link could change. */
void cache_note_use(preprocessor *pp, asm_token token)
{
    while (token && token->kind == TOKEN_NAME && add_use(pp, token))
        token = token->replacement;
}

void cache_finish_recording(preprocessor *pp, bool answer)
{
    if (!pp->cache_is_recording)
        return;
    pp->cache_is_recording = false;
    pp_cache *cache = pp->cache;
    cache_set *set = cache->draft_set;
    move_to_front(set, WAY_COUNT - 1);
    if (!set->ways[0])
        set->ways[0] = ARENA_NEW(pp->as->arena, cache_entry);
    cache->draft.answer = answer;
    *set->ways[0] = cache->draft;
}

void cache_forget_answers(preprocessor *pp)
{
    for (size_t index = 0; pp->cache && index < COUNT_OF(pp->cache->sets); index++) {
        cache_set *set = &pp->cache->sets[index];
        for (size_t way = 0; way < WAY_COUNT && set->ways[way]; way++)
            set->ways[way]->line = nullptr;
    }
}
