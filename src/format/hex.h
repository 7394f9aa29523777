/* The records of Intel hex and of Motorola's S-records: bytes in hexadecimal, with a checksum.
 *
 * How an image is cut into records, and how a line ends, is the caller's choice. */
#pragma once

#include "base/buffer.h"
#include "base/output_file.h"

typedef enum {
    HEX_DATA,
    HEX_END,
    HEX_SEGMENT,
    HEX_SEGMENTED_ENTRY,
    HEX_UPPER_ADDRESS,
    HEX_ENTRY,
} hex_record_type;

typedef struct {
    lode_buffer *out;
    lode_string line_end;
    uint8_t sum;
    lode_output *output; /* if set, `out` is emptied into it while still in the cache */
    int error;           /* of that */
} hex_writer;

/* Only the low 16 bits of the address count. */
void hex_append_intel_record(hex_writer *writer, hex_record_type type, uint64_t address,
                             lode_string data);

/* A record whose data is a number of 2 or 4 bytes. */
void hex_append_intel_setting(hex_writer *writer, hex_record_type type, uint32_t value,
                              size_t size);

/* 2, 3 or 4: the bytes that the addresses of S-records need. */
size_t hex_s_address_size(uint64_t highest_address);
void hex_append_s_title(hex_writer *writer, lode_string title);
void hex_append_s_data(hex_writer *writer, size_t address_size, uint64_t address, lode_string data);
void hex_append_s_end(hex_writer *writer, size_t address_size, uint64_t entry);

/* For a writer with an output. */
void hex_flush(hex_writer *writer);
