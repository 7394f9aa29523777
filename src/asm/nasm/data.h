/* The operations that are not instructions. The parser is at the operation's name. */
#pragma once

#include "asm/nasm/expression.h"

bool data_define(asm_parser *parser);  /* db and its like */
bool data_reserve(asm_parser *parser); /* resb and its like */
bool data_include(asm_parser *parser); /* incbin */

/* For `times`, `dup` and `resb`: a number of at least 0, which decides the statement's size. */
bool data_read_count(asm_parser *parser, const char *user, int64_t *count);
