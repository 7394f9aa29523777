#include "descriptors.h"

#include "memory.h"

_Static_assert(sizeof(file_description) <= OBJECT_SIZE, "a file description fits in an object");
_Static_assert(sizeof(kernel_descriptor) <= OBJECT_SIZE, "so is a descriptor");

/* What points to the descriptor, or to where it would go. */
static kernel_descriptor **find_link(descriptor_list *list, int number)
{
    kernel_descriptor **link = &list->first;
    while (*link && (*link)->number < number)
        link = &(*link)->next;
    return link;
}

file_description *descriptor_find(descriptor_list *list, int number)
{
    const kernel_descriptor *descriptor = *find_link(list, number);
    return descriptor && descriptor->number == number ? descriptor->description : NULL;
}

static file_description *create_description(description_kind kind, kernel_file *file,
                                            uint32_t offset)
{
    file_description *description = object_allocate();
    if (!description)
        return NULL;
    *description = (file_description){.kind = kind, .file = file, .offset = offset};
    if (file)
        file_hold(file);
    return description;
}

static void free_if_unused(file_description *description)
{
    if (description->descriptor_count > 0)
        return;
    if (description->file)
        file_release(description->file);
    object_free(description);
}

/* `description` is NULL if it could not be allocated. */
static bool insert(kernel_descriptor **link, int number, file_description *description)
{
    if (!description)
        return false;
    kernel_descriptor *descriptor = object_allocate();
    if (!descriptor) {
        free_if_unused(description);
        return false;
    }
    *descriptor = (kernel_descriptor){*link, description, number};
    *link = descriptor;
    description->descriptor_count++;
    return true;
}

static void remove_at(kernel_descriptor **link)
{
    kernel_descriptor *descriptor = *link;
    *link = descriptor->next;
    descriptor->description->descriptor_count--;
    free_if_unused(descriptor->description);
    object_free(descriptor);
}

int descriptor_open(descriptor_list *list, int lowest, description_kind kind, kernel_file *file)
{
    int number = lowest;
    kernel_descriptor **link = find_link(list, number);
    for (; *link && (*link)->number == number; number++)
        link = &(*link)->next;
    return insert(link, number, create_description(kind, file, 0)) ? number : -1;
}

int descriptor_duplicate(descriptor_list *list, int old_number, int number)
{
    kernel_descriptor **link = find_link(list, number);
    if (number < 0 || !insert(link, number, descriptor_find(list, old_number)))
        return -1;
    kernel_descriptor **replaced = &(*link)->next;
    if (*replaced && (*replaced)->number == number)
        remove_at(replaced);
    return number;
}

bool descriptor_close(descriptor_list *list, int number)
{
    kernel_descriptor **link = find_link(list, number);
    bool is_open = *link && (*link)->number == number;
    if (is_open)
        remove_at(link);
    return is_open;
}

void descriptors_close_all(descriptor_list *list)
{
    while (list->first)
        remove_at(&list->first);
}

bool descriptors_copy(descriptor_list *copy, const descriptor_list *list)
{
    for (const kernel_descriptor *each = list->first; each; each = each->next)
        each->description->copy = NULL;
    kernel_descriptor **end = &copy->first;
    for (const kernel_descriptor *each = list->first; each; each = each->next) {
        file_description *description = each->description;
        if (!description->copy)
            description->copy =
                create_description(description->kind, description->file, description->offset);
        if (!insert(end, each->number, description->copy))
            return false;
        end = &(*end)->next;
    }
    return true;
}
