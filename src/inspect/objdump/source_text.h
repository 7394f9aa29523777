/* -l and -S: what stands above an instruction that starts another function or line. */
#pragma once

#include "inspect/object/labels.h"

typedef struct source_text source_text;

source_text *source_text_open(const label_index *labels);
void source_text_close(source_text *source); /* takes NULL too */

/* The next source location is shown in full, whatever came before. */
void source_text_forget(source_text *source);

/* In JSON, the source location is a field of each instruction. */
void source_text_print(source_text *source, const dump_section *section, uint64_t offset);
