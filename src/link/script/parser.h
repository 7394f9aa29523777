/* What the parts of the script parser share.
 *
 * What makes a word depends on where it stands: "a-b" is a difference in an expression, and one
 * name in a list of files. So there is no token stream; the parser says what it wants next.
 * The first mistake is reported and moves the cursor to the end, which ends every loop. */
#pragma once

#include "link/script/script.h"

typedef struct {
    linker *link;
    const script_source *source;
    size_t cursor; /* never at white space or a comment */
    unsigned depth;
    bool has_failed;
    input_vector *inputs;
} script_parser;

typedef enum {
    WORD_SYMBOL,
    WORD_SECTION,
    WORD_PATTERN, /* also a file name */
} word_kind;

typedef struct {
    const char *name;
    uint32_t value;
} named_value;

/* parser.c */
script_parser parser_open(linker *link, script_source source);
bool parser_at_end(const script_parser *parser);
script_location parser_get_location(const script_parser *parser); /* of what comes next */
bool parser_sees(const script_parser *parser, const char *text);
bool parser_accept(script_parser *parser, const char *text);
bool parser_accept_keyword(script_parser *parser, const char *keyword);

/* Consumes the keyword of one row of `table` and returns that row, or else NULL. */
#define ACCEPT_ONE_OF(parser, table) parser_accept_one_of(parser, table, COUNT_OF(table))
const named_value *parser_accept_one_of(script_parser *parser, const named_value *table,
                                        size_t count);

void parser_expect(script_parser *parser, const char *text);

/* Loops over a list: false once it has taken the closing text, or has failed. */
bool parser_until(script_parser *parser, const char *closing);

/* Empty if no word comes next. A quoted word loses its quotes. */
lode_string parser_try_word(script_parser *parser, word_kind kind);
script_name *parser_name(script_parser *parser, word_kind kind, const char *what);

void parser_fail(script_parser *parser, script_location loc, const char *message);
void parser_fail_expecting(script_parser *parser, const char *what);

/* Counts one more level of nesting, which the caller undoes. False past the limit. */
bool parser_descend(script_parser *parser);

/* Reads the file that INCLUDE names, by calling `parse` until it is at the end. */
typedef void item_parser(script_parser *parser, void *context);
void parser_include(script_parser *parser, item_parser *parse, void *context);

/* expressions.c */
script_expression *parse_expression(script_parser *parser);
script_expression *parse_argument(script_parser *parser);                /* in parentheses */
uint32_t parse_constant(script_parser *parser, const char *alternative); /* for the message */
script_fill parse_fill(script_parser *parser);
bool parse_assignment(script_parser *parser, statement_list *list); /* or an assertion, if any */
script_expression *make_named(script_parser *parser, expression_kind kind, lode_string name);
script_expression *make_binary(script_parser *parser, expression_kind kind, script_expression *left,
                               script_expression *right);

/* versions.c */
void parse_version(script_parser *parser);

/* section_ordering.c: adds the descriptions that --section-ordering-file has for the section. */
void apply_section_ordering(const script_parser *parser, script_section *section);

/* input_descriptions.c */
void parse_input_description(script_parser *parser, script_section *section);

/* input_sections.c */
void parse_sections(script_parser *parser);
