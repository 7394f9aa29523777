#include "windows/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

const char *windows_get_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/' || *path == '\\')
            name = path + 1;
    }
    return name;
}

static void convert_to_host_path(const char *path, char *host)
{
    if (strncmp(path, "\\\\?\\", 4) == 0)
        path += 4;
    if (isalpha((unsigned char)path[0]) && path[1] == ':')
        path += 2;
    *stpncpy(host, path, PATH_MAX) = '\0';
    for (char *slash = host; (slash = strchr(slash, '\\'));)
        *slash = '/';
}

static const char *get_device_path(const char *name)
{
    if (strcasecmp(name, "nul") == 0 || strcasecmp(name, "nul:") == 0)
        return "/dev/null";
    bool is_console = strcasecmp(name, "con") == 0 || strcasecmp(name, "conin$") == 0 ||
                      strcasecmp(name, "conout$") == 0;
    return is_console ? "/dev/tty" : nullptr;
}

/* Replaces the path's last component with the directory entry that matches it in any case. */
static bool match_name(char *path, size_t name_offset)
{
    char *name = path + name_offset;
    char first = *name;
    *name = '\0';
    DIR *directory = opendir(*path ? path : ".");
    *name = first;
    if (!directory)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(directory)) && strcasecmp(entry->d_name, name) != 0)
        continue;
    if (entry)
        memcpy(name, entry->d_name, strlen(name));
    closedir(directory);
    return entry != nullptr;
}

static void match_letter_case(char *path)
{
    bool is_found = true;
    for (char *name = path; is_found && *(name += strspn(name, "/"));) {
        char *end = strchrnul(name, '/');
        char after = *end;
        *end = '\0';
        is_found = access(path, F_OK) == 0 || match_name(path, (size_t)(name - path));
        *end = after;
        name = end;
    }
}

const char *windows_get_host_path(const void *path, bool is_wide, windows_name_buffer *buffer)
{
    convert_to_host_path(path ? NARROW(path) : "", buffer->text);
    const char *device = get_device_path(buffer->text);
    if (device)
        return device;
    int saved_error = errno;
    if (access(buffer->text, F_OK) != 0)
        match_letter_case(buffer->text);
    errno = saved_error;
    return buffer->text;
}

static void append_components(lode_buffer *full, char *path)
{
    for (const char *part; (part = strsep(&path, "/"));) {
        if (strcmp(part, "..") == 0) {
            const char *last = memrchr(full->items, '\\', full->count);
            full->count = last ? (size_t)(last - full->items) : full->count;
        } else if (*part && strcmp(part, ".") != 0) {
            buffer_format(full, "\\%s", part);
        }
    }
}

const char *windows_get_full_path(const char *path, windows_name_buffer *buffer)
{
    lode_buffer full = {0};
    char directory[PATH_MAX];
    buffer_format(&full, "Z:");
    convert_to_host_path(path, buffer->text);
    if (buffer->text[0] != '/' && getcwd(directory, sizeof directory))
        append_components(&full, directory);
    append_components(&full, buffer->text);
    if (full.count == strlen("Z:") || (*path && !*windows_get_base_name(path)))
        VECTOR_PUSH(&full, '\\');
    snprintf(buffer->text, sizeof buffer->text, "%.*s", STRING_ARGS(buffer_string(&full)));
    VECTOR_FREE(&full);
    return buffer->text;
}
