/* The parts of objdump's output, one for each of its main options. */
#pragma once

#include "inspect/names/name_list.h"
#include "inspect/objdump/names.h"

void print_archive_header(dump_object *object);
void print_file_header(dump_object *object);
void print_sections(dump_object *object);
void print_elf_headers(dump_object *object);
void print_pe_headers(dump_object *object);
void print_symbols(dump_object *object, bool is_dynamic);
void print_relocations(dump_object *object);
void print_dynamic_relocations(dump_object *object);
void print_contents(dump_object *object);
void print_code(dump_object *object);
