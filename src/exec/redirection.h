/* Decides what `lode exec` does about a program that a build starts. */
#pragma once

#include <limits.h>

/* Returns the name of the link in lode's tool directory that replaces the program, or NULL. A
 * linker for a target that lode lacks is not replaced, and nor is a program at a relative path,
 * which the build has made itself. */
const char *exec_find_replacement(const char *path, char *const *arguments);

/* False for an ELF program for another processor, whose loader would warn about lode-exec.so. */
bool exec_can_preload_into(const char *path);

/* clang gives LLD the options for link-time optimisation, but no plug-in, since LLD needs none. For
 * such `arguments`, finds the plug-in of the calling process's LLVM installation. */
bool exec_find_llvm_plugin(char *const *arguments, char path[PATH_MAX]);
