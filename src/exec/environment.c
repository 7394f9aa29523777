#include "exec/environment.h"

#include "base/string_view.h"

enum {
    ADDED_VARIABLE_COUNT = 2
};

#define PRELOAD_PREFIX "LD_PRELOAD="
#define LIBRARY_PATH_PREFIX "LD_LIBRARY_PATH="

static bool has_prefix(const char *variable, const char *prefix)
{
    return strncmp(variable, prefix, strlen(prefix)) == 0;
}

static size_t count_variables(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

size_t exec_get_environment_size(char *const *environment, const char *lode_directory)
{
    size_t count = count_variables(environment);
    size_t size = (count + ADDED_VARIABLE_COUNT + 1) * sizeof(char *) + 2 * strlen(lode_directory) +
                  sizeof(":/" EXEC_LIBRARY_NAME) + sizeof PRELOAD_PREFIX +
                  sizeof LIBRARY_PATH_PREFIX + sizeof ":" EXEC_LIBRARY_NAME;
    for (size_t index = 0; index < count; index++) {
        if (has_prefix(environment[index], PRELOAD_PREFIX) ||
            has_prefix(environment[index], LIBRARY_PATH_PREFIX))
            size += strlen(environment[index]) + 1;
    }
    return size;
}

/* Makes `element` the last of the colon-separated list in a variable or, without `is_present`,
 * removes it. The variable's new text is written to `text`; returns the end of that. */
static char *update_list(char **environment, const char *prefix, const char *element,
                         bool is_present, char *text)
{
    char **variable = environment;
    while (*variable && !has_prefix(*variable, prefix))
        variable++;
    char *start = stpcpy(text, prefix);
    char *end = start;
    const char *list = *variable ? *variable + strlen(prefix) : "";
    for (bool has_more = *list; has_more; list++) {
        lode_string item = {list, strcspn(list, ":")};
        if (!string_equal(item, string_from(element)))
            end = stpcpy(mempcpy(end, item.data, item.size), ":");
        list += item.size;
        has_more = *list;
    }
    if (is_present)
        end = stpcpy(end, element);
    else if (end > start)
        *--end = '\0';
    if (is_present || *variable)
        *variable = text;
    return end + 1;
}

char **exec_build_environment(void *buffer, char *const *environment, const char *lode_directory,
                              bool preloads)
{
    size_t count = count_variables(environment);
    char **copy = buffer;
    for (size_t index = 0; index <= count + ADDED_VARIABLE_COUNT; index++)
        copy[index] = index < count ? environment[index] : NULL;
    char *text = (char *)(copy + count + ADDED_VARIABLE_COUNT + 1);

    /* A space separates the paths in LD_PRELOAD, but not those in LD_LIBRARY_PATH. */
    const char *library = EXEC_LIBRARY_NAME;
    if (strchr(lode_directory, ' ')) {
        text = update_list(copy, LIBRARY_PATH_PREFIX, lode_directory, preloads, text);
    } else {
        library = text;
        text = stpcpy(stpcpy(text, lode_directory), "/" EXEC_LIBRARY_NAME) + 1;
    }
    update_list(copy, PRELOAD_PREFIX, library, preloads, text);
    return copy;
}
