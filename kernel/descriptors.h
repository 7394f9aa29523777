/* A process's descriptors: a list by rising number, so that any number can be used. */
#pragma once

#include "files.h"

typedef enum {
    DESCRIPTION_FILE,
    DESCRIPTION_CONSOLE_INPUT,
    DESCRIPTION_CONSOLE_OUTPUT,
} description_kind;

/* An open file description. Descriptors that dup2 made from each other share one. */
typedef struct file_description {
    description_kind kind;
    kernel_file *file;
    uint32_t offset;
    uint32_t descriptor_count;
    struct file_description *copy; /* only during a fork */
} file_description;

typedef struct kernel_descriptor {
    struct kernel_descriptor *next;
    file_description *description;
    int number;
} kernel_descriptor;

typedef struct {
    kernel_descriptor *first;
} descriptor_list;

file_description *descriptor_find(descriptor_list *list, int number);

/* These two return the new descriptor's number, or -1. Opening takes the first free one from
 * `lowest` up. */
int descriptor_open(descriptor_list *list, int lowest, description_kind kind, kernel_file *file);
int descriptor_duplicate(descriptor_list *list, int old_number, int number);

bool descriptor_close(descriptor_list *list, int number);
void descriptors_close_all(descriptor_list *list);

/* Into an empty list, with offsets of its own. After a failure, the copy is still to be closed. */
bool descriptors_copy(descriptor_list *copy, const descriptor_list *list);
