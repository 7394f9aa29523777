/* Command lines read by table. The same table gives the help text. */
#pragma once

#include "base/diagnostics.h"

/* A value follows as the next word, or is joined: "-ofile" for a name of one letter, and
 * "--output=file" for a longer one. A value name in brackets is optional, and so must be joined. */
typedef struct {
    int id;                 /* above zero */
    const char *names;      /* separated by spaces: "-o --output" */
    const char *value_name; /* "FILE", "[STYLE]", or NULL if the option takes no value */
    const char *help;       /* NULL keeps the option out of the help */
} lode_option;

/* The id of a word that is not an option. After "--", every word is one. */
enum {
    OPTION_OPERAND = 0
};

enum {
    MAX_OPTION_COUNT = 384, /* rows in a table */
    /* A flag in a row's id, which option_match omits: the names cannot be abbreviated, and so make
     * no abbreviation of another name ambiguous. */
    OPTION_NO_ABBREVIATION = 1 << 30,
};

typedef struct {
    const lode_option *table;
    size_t table_size;
    char *const *arguments; /* those not yet read, up to a NULL */
    lode_report *report;
    bool allows_one_dash; /* as in GNU ld, "-static" and "-stati" mean "--static" */
    bool follows_getopt;  /* "-SW" means "-S -W", and "--dyn" is the one name that starts so */
    bool has_seen_end_marker;
    const char *letters; /* those not yet read, of a word such as "-SW" */
    /* By the first letter of a name, a bit for each row that has such a name. The first look-up
     * builds it. It spares a long command line most string comparisons. */
    bool is_indexed;
    uint64_t rows_by_initial[32][MAX_OPTION_COUNT / 64];
} option_reader;

typedef struct {
    int id;
    const char *value;         /* NULL if there is none */
    const lode_option *option; /* NULL for an operand */
    char letter;               /* the option's name, if that is one letter */
    const char *word;          /* otherwise, the word that starts with its name */
} option_match;

/* Returns false at the end of the arguments. An invalid option is reported and skipped. */
bool options_next(option_reader *reader, option_match *match);

void options_print_help(FILE *stream, const lode_option *table, size_t table_size);
