/* The build attributes of an Arm or RISC-V file. */
#pragma once

#include "format/build_attributes.h"
#include "inspect/elf/view.h"

/* As many as can be read. A string is followed by a zero byte. */
build_attributes view_read_attributes(const elf_view *view);
