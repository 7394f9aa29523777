/* The encoding of text files: sources, linker scripts and response files. */
#pragma once

#include "base/string_view.h"

typedef struct {
    lode_string text;
    const char *error; /* nullptr, or a description that can follow "the file is " */
} decoded_text;

/* Removes what editors on Windows add to `bytes`: a UTF-8 byte-order mark and a final Ctrl-Z.
 * UTF-16 is an error, and is recognized by its byte-order mark or by two ASCII characters. */
static inline decoded_text text_file_decode(lode_string bytes)
{
    const char *data = bytes.data;
    if (string_starts_with(bytes, STRING("\xff\xfe")) ||
        string_starts_with(bytes, STRING("\xfe\xff")) ||
        (bytes.size >= 4 && !data[0] != !data[1] && !data[0] == !data[2] && !data[1] == !data[3]))
        return (decoded_text){bytes, "UTF-16 text; save it as UTF-8"};
    if (string_starts_with(bytes, STRING("\xef\xbb\xbf")))
        bytes = string_skip(bytes, 3);
    bytes.size -= string_ends_with(bytes, STRING("\x1a"));
    return (decoded_text){.text = bytes};
}
