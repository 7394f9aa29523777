#include "inspect/names/name_list.h"

uint64_t name_list_print_bits(record_stream *out, const char *key, const char *list, uint64_t bits,
                              const char *separator)
{
    const uint64_t all = bits;
    if (key)
        stream_open_list(out, key);
    for (name_list_reader reader = name_list_open(list); bits && name_list_read(&reader);) {
        uint64_t bit = UINT64_C(1) << reader.number;
        if (!(bits & bit))
            continue;
        if (bits != all)
            stream_text(out, separator);
        stream_string(out, key ? "" : NULL, reader.name);
        bits &= ~bit;
    }
    if (key)
        stream_close_list(out);
    return bits;
}

short_name short_name_from(lode_string name)
{
    short_name result = {0};
    memcpy(result.text, name.data, min_u64(name.size, sizeof result.text - 1));
    return result;
}

short_name short_name_or(lode_string name, const char *format, ...)
{
    if (name.size)
        return short_name_from(name);
    short_name result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}
