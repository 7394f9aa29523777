#include "asm/nasm/line_cache.h"

#include "asm/nasm/layout/emit.h"
#include "asm/nasm/preprocess/preprocessor.h"
#include "base/hash.h"

enum {
    MIN_SOURCE_SIZE = 256 << 10,
    SOURCE_BYTES_PER_ENTRY = 128,
    MAX_ENTRIES = 64 << 10,
};

/* One cache line. */
struct cached_line {
    uint32_t generation;
    uint8_t text_size;
    uint8_t byte_count;
    char bytes[12];
    char text[46];
};

line_cache line_cache_start(asm_state *as)
{
    size_t size = as->sources.opened.count ? as->sources.opened.items[0]->text.size : 0;
    if (size < MIN_SOURCE_SIZE || as->listing || as->debug_format || as->instrumentation.is_enabled)
        return (line_cache){};
    size_t count = MAX_ENTRIES;
    while (count > size / SOURCE_BYTES_PER_ENTRY)
        count /= 2;
    uintptr_t table = (uintptr_t)ARENA_ARRAY(as->arena, cached_line, count + 1);
    return (line_cache){.table = (cached_line *)align_up(table, sizeof(cached_line)),
                        .mask = count - 1};
}

/* The table outgrows the nearer caches, so each entry is fetched one line early. */
static line_cache_slot find_slot(const line_cache *known, const char *start)
{
    lode_string text = {start, (size_t)((const char *)rawmemchr(start, '\n') - start)};
    cached_line *line = &known->table[hash_string(text) & known->mask];
    __builtin_prefetch(line);
    return (line_cache_slot){text, line};
}

void line_cache_replay(asm_state *as, line_cache *known)
{
    known->current.line = nullptr;
    for (lode_string rest; known->table && as->position.output &&
                           (rest = preprocessor_peek(as->input.preprocessor)).size;) {
        line_cache_slot slot =
            known->next.text.data == rest.data ? known->next : find_slot(known, rest.data);
        lode_string text = slot.text;
        if (text.size + 1 < rest.size)
            known->next = find_slot(known, text.data + text.size + 1);
        const cached_line *line = slot.line;
        if (line->generation != as->input.generation || line->text_size != text.size ||
            memcmp(line->text, text.data, text.size) != 0) {
            known->current = slot;
            known->generation = as->input.generation;
            known->message_count = as->messages.list.count;
            return;
        }
        emit_start_of(as, line->bytes, sizeof line->bytes, line->byte_count);
        preprocessor_skip_line(as->input.preprocessor, text);
    }
}

void line_cache_insert(asm_state *as, line_cache *known)
{
    cached_line *line = known->current.line;
    lode_string text = known->current.text;
    const asm_progress *progress = &as->current.progress;
    size_t count = (size_t)(as->position.offset - progress->offset);
    if (!line || as->input.generation != known->generation || progress->uses_names ||
        progress->must_be_kept || as->messages.list.count != known->message_count ||
        text.size > sizeof line->text || count == 0 || count > sizeof line->bytes ||
        !preprocessor_passed_unchanged(as->input.preprocessor, text))
        return;
    const lode_buffer *output = as->position.output;
    line->generation = as->input.generation;
    line->text_size = (uint8_t)text.size;
    line->byte_count = (uint8_t)count;
    memcpy(line->bytes, output->items + output->count - count, count);
    memcpy(line->text, text.data, text.size);
}
