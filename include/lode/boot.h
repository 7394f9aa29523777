/* What `lode boot` and the reference kernel say to each other. Numbers are little-endian. */
#pragma once

#include <stdint.h>

enum {
    LODE_BOOT_NAME_LIMIT = 14,
    LODE_BOOT_INPUT_LIMIT = 4096,
    LODE_BOOT_MEMORY_LIMIT = 2048, /* in MiB: what the kernel maps */
};

/* ---- The archive, which is the kernel's one boot module. Offsets count from its start. ---- */

typedef struct {
    char name[LODE_BOOT_NAME_LIMIT + 2];
    uint32_t offset;
    uint32_t size;
} lode_boot_file;

typedef struct {
    uint32_t arguments_offset; /* strings, one after another; the first names the program */
    uint32_t argument_count;
    uint32_t file_count;
    lode_boot_file files[];
} lode_boot_archive;

/* ---- Messages from the kernel, on the first serial port ---- */

typedef enum {
    LODE_BOOT_OUTPUT = 1, /* `value` bytes follow, for standard output */
    LODE_BOOT_LOG,        /* the same, for standard error */
    LODE_BOOT_INPUT,      /* asks for at most `value` bytes: a 32-bit count and they come back */
    LODE_BOOT_POWER_OFF,  /* with this exit status */
} lode_boot_kind;

typedef struct {
    uint32_t kind;
    uint32_t value;
} lode_boot_message;
