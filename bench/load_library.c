/* Loads an ELF file that is in memory, and prints the seconds for bench/libraries.py.
 *
 * usage: load_library FILE
 *
 * It uses libelf and memcpy, or with USE_LOAD, lode/load.h. */
#include "now.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEMORY_SIZE = 32 << 20,
    ROUNDS = 200,
};

static char memory[MEMORY_SIZE];
static char file[MEMORY_SIZE];

#ifdef USE_LOAD
#include "lode/load.h"

static void *map(void *context, lode_word address, size_t size, unsigned permissions)
{
    (void)size;
    (void)permissions;
    return (char *)context + address;
}

static bool load(size_t size)
{
    lode_target target = {map, memory, .window_end = MEMORY_SIZE, .ignores_entry = true};
    lode_source source = {lode_read_memory, file, size};
    lode_segment segments[16];
    lode_plan plan = {.target = &target, .segments = segments, .segment_capacity = 16};
    return lode_plan_file(&plan, &source) == LODE_OK && lode_load(&plan, &source) == LODE_OK;
}
#else
#include <gelf.h>

static bool load(size_t size)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(file, size);
    GElf_Phdr header;
    int index = 0;
    for (; gelf_getphdr(elf, index, &header); index++) {
        if (header.p_type != PT_LOAD)
            continue;
        char *end = mempcpy(memory + header.p_vaddr, file + header.p_offset, header.p_filesz);
        memset(end, 0, header.p_memsz - header.p_filesz);
    }
    elf_end(elf);
    return index > 0;
}
#endif

int main(int count, char **words)
{
    FILE *stream = count == 2 ? fopen(words[1], "rb") : NULL;
    if (!stream)
        return EXIT_FAILURE;
    size_t size = fread(file, 1, sizeof file, stream);
    fclose(stream);
    bool is_loaded = load(size);
    double start = now();
    for (int round = 0; round < ROUNDS; round++)
        is_loaded &= load(size);
    printf("%g\n", (now() - start) / ROUNDS);
    return is_loaded ? EXIT_SUCCESS : EXIT_FAILURE;
}
