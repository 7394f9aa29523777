/* Unicode spaces and byte-order marks in a source. The lexer would take them for parts of names, so
 * that a prefix or a mnemonic next to one would become a label. */
#pragma once

#include "base/arena.h"

/* Outside strings and comments, replaces each space by an ASCII space and removes each character of
 * zero width. `text` ends with a line feed, and is returned itself if it has no such character. */
lode_string unicode_space_normalize(lode_arena *arena, lode_string text);
