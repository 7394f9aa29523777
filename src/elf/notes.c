#include "elf/notes.h"

enum {
    NOTE_HEADER_SIZE = 12
};

bool notes_next(note_reader *reader, elf_note *note)
{
    elf_bytes bytes = reader->rest;
    if (bytes.size < NOTE_HEADER_SIZE)
        return false;
    uint64_t padding = reader->alignment == 8 ? 7 : 3;
    elf_cursor cursor = {bytes.data, reader->format};
    uint64_t owner_size = elf_read32(&cursor);
    uint64_t size = elf_read32(&cursor);
    uint32_t type = elf_read32(&cursor);
    uint64_t start = (NOTE_HEADER_SIZE + owner_size + padding) & ~padding;
    if (start + size > bytes.size)
        return false;
    *note = (elf_note){{cursor.next, (size_t)owner_size}, type, {bytes.data + start, (size_t)size}};
    uint64_t end = (start + size + padding) & ~padding;
    if (end > bytes.size)
        end = bytes.size;
    reader->rest = (elf_bytes){bytes.data + end, bytes.size - (size_t)end};
    return true;
}
