/* Reads the notes of a SHT_NOTE section or a PT_NOTE segment. */
#pragma once

#include "elf/reader.h"

typedef struct {
    elf_bytes owner; /* as stored, with its zero byte */
    uint32_t type;
    elf_bytes description;
} elf_note;

typedef struct {
    elf_format format;
    elf_bytes rest; /* not empty after the last note if the next one is malformed */
    uint64_t alignment;
} note_reader;

bool notes_next(note_reader *reader, elf_note *note);
