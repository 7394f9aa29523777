/* ROM images: an ELF file's contents, laid out by physical address. */
#pragma once

#include "base/diagnostics.h"
#include "base/output_file.h"

typedef enum {
    IMAGE_BINARY,
    IMAGE_INTEL_HEX,
    IMAGE_S_RECORDS,
} image_format;

typedef struct {
    uint64_t address;
    lode_string bytes; /* in the ELF file; not empty */
    const char *name;  /* for messages */
} image_piece;

typedef struct {
    VECTOR(image_piece) pieces; /* by rising address, and apart; at least one */
    uint64_t entry;
} image_layout;

/* False after an error, which is reported at `path`. Either way, free the pieces. */
bool image_lay_out(image_layout *layout, const char *path, lode_string bytes, lode_report *report);

/* Whether the format has space for the layout's addresses. */
bool image_check_range(const image_layout *layout, image_format format, const char *path,
                       lode_report *report);

/* Returns 0 or an errno value. */
int image_write(const image_layout *layout, image_format format, const char *output_path);
