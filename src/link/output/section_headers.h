#pragma once

#include "link/context.h"

/* Both follow `output_order`. */
section_writer write_section_table;
section_writer write_section_names;
