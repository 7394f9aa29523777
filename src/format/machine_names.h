/* The names of ELF's e_machine values, as readelf prints them. */
#pragma once

#include "base/string_view.h"

#include <stdint.h>

/* Empty if the value is not known. */
lode_string find_machine_name(uint16_t machine);
