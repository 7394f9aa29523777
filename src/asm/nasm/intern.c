#include "asm/nasm/intern.h"

#include "asm/nasm/lexer.h"
#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/definitions.h"
#include "base/memory.h"

enum {
    FIRST_SLOT_COUNT = 2048,
    SHORT_TEXT_SIZE = 256,
};

void atoms_start(asm_atoms *atoms, lode_arena *arena)
{
    atoms->arena = arena;
    atoms->slot_count = FIRST_SLOT_COUNT;
    atoms->slots = ARENA_ARRAY(arena, atom_slot, atoms->slot_count);
    atoms->fast_paths = ARENA_ARRAY(arena, atom_fast_path, 1 << ATOM_FAST_PATH_BITS);
    /* The empty text gets index 0, which also marks a free slot, so it is never looked up. */
    atoms->end = ARENA_NEW(arena, asm_atom);
    *atoms->end = (asm_atom){.text = "", .first_spelling = atoms->end, .next_spelling = atoms->end};
    VECTOR_PUSH(&atoms->all, atoms->end);
    atoms->space = atom_for_character(atoms, ' ');
}

void atoms_free(asm_atoms *atoms)
{
    VECTOR_FREE(&atoms->all);
    VECTOR_FREE(&atoms->free_numbers);
}

static uint64_t load_short_text(const char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* Ignores letter case, so that probing for a new spelling passes the other spellings of the name.
 */
[[gnu::always_inline]] static inline uint32_t hash_any_case(lode_string text)
{
    const uint64_t lower_case = 0x2020202020202020;
    const char *data = text.data;
    size_t size = text.size;
    uint64_t hash = size;
    uint64_t last;
    if (size > 8) {
        for (size_t offset = 0; offset + 8 < size; offset += 8) {
            hash = (hash ^ (load_short_text(data + offset, 8) | lower_case)) * HASH_MULTIPLIER;
            hash ^= hash >> 32;
        }
        last = load_short_text(data + size - 8, 8);
    } else if (size >= 4) {
        last = load_short_text(data, 4) | load_short_text(data + size - 4, 4) << 32;
    } else {
        last = load_short_text(data, 1) | load_short_text(data + size / 2, 1) << 8 |
               load_short_text(data + size - 1, 1) << 16;
    }
    hash = (hash ^ (last | lower_case)) * HASH_MULTIPLIER;
    return (uint32_t)(((hash ^ hash >> 32) * HASH_MULTIPLIER) >> 32);
}

static void insert_slot(atom_slot *slots, size_t slot_count, atom_slot slot)
{
    size_t index = slot.hash & (slot_count - 1);
    while (slots[index].index)
        index = (index + 1) & (slot_count - 1);
    slots[index] = slot;
}

static void grow_slots(asm_atoms *atoms)
{
    size_t count = 4 * atoms->slot_count;
    atom_slot *slots = ARENA_ARRAY(atoms->arena, atom_slot, count);
    for (size_t old = 0; old < atoms->slot_count; old++) {
        if (atoms->slots[old].index)
            insert_slot(slots, count, atoms->slots[old]);
    }
    atoms->slots = slots;
    atoms->slot_count = count;
}

/* Collectable atoms all have the same size, so that any can be reused. */
static asm_token allocate_collectable(asm_atoms *atoms)
{
    constexpr size_t SIZE = sizeof(asm_atom) + DECIMAL_CAPACITY + 1;
    asm_token_vector *free_numbers = &atoms->free_numbers;
    asm_token atom = free_numbers->count
                         ? memset(free_numbers->items[--free_numbers->count], 0, SIZE)
                         : arena_allocate(atoms->arena, SIZE);
    atom->lifetime = ATOM_COLLECTABLE;
    atoms->new_number_count++;
    atoms->has_collectable = true;
    return atom;
}

static void join_ring(asm_token atom, asm_token other_spelling)
{
    asm_token first = other_spelling->first_spelling;
    atom->first_spelling = first;
    atom->next_spelling = first->next_spelling;
    first->next_spelling = atom;
    atom_find_macros(atom);
}

__attribute__((noinline)) static asm_token add_atom(asm_atoms *atoms, lode_string text,
                                                    atom_slot *slot, asm_token other_spelling,
                                                    atom_lifetime lifetime)
{
    asm_token atom = lifetime == ATOM_COLLECTABLE
                         ? allocate_collectable(atoms)
                         : arena_allocate(atoms->arena, sizeof *atom + text.size + 1);
    atom->text = memcpy(atom + 1, text.data, text.size);
    atom->size = (uint32_t)text.size;
    atom->first_spelling = atom;
    atom->next_spelling = atom;
    lexer_classify(atom);
    if (other_spelling)
        join_ring(atom, other_spelling);

    slot->index = (uint32_t)atoms->all.count;
    VECTOR_PUSH(&atoms->all, atom);
    if (2 * atoms->all.count > atoms->slot_count)
        grow_slots(atoms);
    return atom;
}

/* Most names are a few bytes long, where calling memcmp would cost more than comparing. */
[[gnu::always_inline]] static inline bool same_bytes(const char *left, const char *right,
                                                     size_t size)
{
    if (size > 8)
        return memcmp(left, right, size) == 0;
    if (size >= 4)
        return load_short_text(left, 4) == load_short_text(right, 4) &&
               load_short_text(left + size - 4, 4) == load_short_text(right + size - 4, 4);
    return left[0] == right[0] && left[size / 2] == right[size / 2] &&
           left[size - 1] == right[size - 1];
}

/* An existing atom can become permanent, but never collectable. */
[[gnu::always_inline]] static inline asm_token find_or_add_atom(asm_atoms *atoms, lode_string text,
                                                                atom_lifetime lifetime)
{
    uint32_t hash = hash_any_case(text);
    asm_token other_spelling = nullptr;
    for (size_t index = hash;; index++) {
        atom_slot *slot = &atoms->slots[index & (atoms->slot_count - 1)];
        if (!slot->index) {
            slot->hash = hash;
            return add_atom(atoms, text, slot, other_spelling, lifetime);
        }
        if (slot->hash != hash)
            continue;
        asm_token atom = atoms->all.items[slot->index];
        if (LIKELY(atom->size == text.size && same_bytes(atom->text, text.data, text.size))) {
            if (lifetime == ATOM_PERMANENT)
                atom->lifetime = ATOM_PERMANENT;
            return atom;
        }
        if (string_equal_any_case(atom_text(atom), text))
            other_spelling = atom;
    }
}

__attribute__((noinline)) asm_token atom_intern(asm_atoms *atoms, lode_string text)
{
    if (UNLIKELY(text.size == 0))
        return atoms->end;
    return find_or_add_atom(atoms, text, ATOM_PERMANENT);
}

asm_token atom_intern_joined(asm_atoms *atoms, lode_string left, lode_string right)
{
    char short_text[SHORT_TEXT_SIZE];
    size_t size = left.size + right.size;
    char *text = size <= sizeof short_text ? short_text : memory_allocate(size, 1);
    memcpy(mempcpy(text, left.data, left.size), right.data, right.size);
    asm_token atom = atom_intern(atoms, (lode_string){text, size});
    if (text != short_text)
        free(text);
    return atom;
}

asm_token atom_for_number(asm_atoms *atoms, uint64_t number)
{
    bool is_small = number < COUNT_OF(atoms->small_numbers);
    if (is_small && atoms->small_numbers[number])
        return atoms->small_numbers[number];
    char digits[DECIMAL_CAPACITY];
    lode_string text = string_from_number(digits, number);
    if (!is_small)
        return find_or_add_atom(atoms, text, ATOM_COLLECTABLE);
    return atoms->small_numbers[number] = atom_intern(atoms, text);
}

void atoms_sweep(asm_atoms *atoms)
{
    memset(atoms->slots, 0, atoms->slot_count * sizeof *atoms->slots);
    uint32_t count = 1; /* the empty text has no slot */
    for (size_t index = 1; index < atoms->all.count; index++) {
        asm_token atom = atoms->all.items[index];
        if (atom->lifetime == ATOM_COLLECTABLE) {
            VECTOR_PUSH(&atoms->free_numbers, atom);
            continue;
        }
        if (atom->lifetime == ATOM_MARKED)
            atom->lifetime = ATOM_COLLECTABLE;
        insert_slot(atoms->slots, atoms->slot_count,
                    (atom_slot){hash_any_case(atom_text(atom)), count});
        atoms->all.items[count++] = atom;
    }
    atoms->all.count = count;
    atoms->new_number_count = 0;
}

asm_token atom_lend(asm_atoms *atoms, lode_string text)
{
    atom_loan *loan = atoms->loans + atoms->loan_count;
    if (atoms->loan_count == ATOM_MAX_LENT || text.size < ATOM_MIN_LENT_LENGTH ||
        text.size >= sizeof loan->text)
        return atom_intern(atoms, text);
    atoms->loan_count++;
    *(char *)mempcpy(loan->text, text.data, text.size) = '\0';
    loan->atom.text = loan->text;
    loan->atom.size = (uint32_t)text.size;
    lexer_classify(&loan->atom);
    return &loan->atom;
}

void atoms_keep(asm_atoms *atoms, asm_token *tokens, size_t count)
{
    for (size_t index = 0; atoms->has_collectable && index < count; index++)
        tokens[index]->lifetime = ATOM_PERMANENT;
    for (size_t index = 0; atoms->loan_count && index < count; index++) {
        if ((uintptr_t)tokens[index] - (uintptr_t)atoms->loans < sizeof atoms->loans)
            tokens[index] = atom_intern(atoms, atom_text(tokens[index]));
    }
}

asm_tokens tokens_copy(lode_arena *arena, asm_tokens tokens)
{
    size_t count = tokens_count(tokens);
    const asm_token *copy = arena_copy(arena, tokens.start, count * sizeof *copy);
    return (asm_tokens){copy, copy + count};
}

void tokens_append_text(lode_buffer *out, asm_tokens tokens)
{
    for (const asm_token *token = tokens.start; token < tokens.end; token++)
        buffer_append_string(out, atom_text(*token));
}
