#include "object/line_table.h"

void line_table_free(line_table *table)
{
    VECTOR_EACH (sequence, &table->sequences)
        VECTOR_FREE(&sequence->rows);
    VECTOR_FREE(&table->sequences);
    VECTOR_FREE(&table->files);
    VECTOR_FREE(&table->directories);
}
