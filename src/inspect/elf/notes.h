/* The owner of an ELF note, as a string. */
#pragma once

#include "base/string_view.h"
#include "elf/notes.h"

/* As stored, with its zero byte. */
static inline lode_string note_get_owner(const elf_note *note)
{
    return (lode_string){(const char *)note->owner.data, note->owner.size};
}

static inline bool note_is_from(const elf_note *note, const char *owner)
{
    return string_starts_with(note_get_owner(note), string_from(owner));
}
