/* The archive in which the kernel gets its files and its first program's arguments. */
#pragma once

#include "boot/boot.h"

bool boot_make_archive(const boot_options *options, lode_buffer *archive, lode_report *report);
