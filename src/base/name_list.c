#include "base/name_list.h"

#include <stdlib.h>
#include <string.h>

bool name_list_read(name_list_reader *reader)
{
    const char *start = reader->rest;
    if (!*start)
        return false;
    const char *end = strchrnul(start, '|');
    reader->rest = *end ? end + 1 : end;
    reader->number++;
    /* Only an entry that starts with a digit can have a number. */
    const char *equals = *start <= '9' ? memchr(start, '=', (size_t)(end - start)) : NULL;
    if (equals) {
        reader->number = strtoull(start, NULL, 0);
        start = equals + 1;
    }
    reader->name = (lode_string){start, (size_t)(end - start)};
    return true;
}

lode_string name_list_find(const char *list, uint64_t number)
{
    for (name_list_reader reader = name_list_open(list); name_list_read(&reader);) {
        if (reader.number == number)
            return reader.name;
    }
    return STRING("");
}
