/* The DLLs that lode supplies itself. The address of one of these serves as its module handle. */
#pragma once

#include "windows/api.h"

typedef struct windows_builtin windows_builtin;

/* Each returns NULL if there is none. */
const windows_builtin *windows_find_builtin_by_name(const char *library);
const windows_builtin *windows_find_builtin_by_address(const void *handle);
const void *windows_find_builtin_export(const windows_builtin *builtin, const char *name);
const char *windows_suggest_export(const char *name);
