/* The GNU properties of the output, for a target's `finish_properties`. */
#pragma once

#include "link/target/target.h"

/* 0 if the property is absent, or does not hold for all objects although it must. */
uint64_t get_property(const property_list *list, uint32_t type);
uint64_t get_object_property(const linker *link, const input_file *object, uint32_t type);

/* Replaces the merged value. */
void set_property(property_list *list, uint32_t type, uint64_t bits);
