/* Parses the values of lode ld's options, and the lists in the files that they name. */
#include "cli/ld_options.h"

#include <ctype.h>
#include <errno.h>

constexpr size_t UUID_SIZE = 16;

uint64_t ld_parse_number(ld_command *command, const char *text, int base)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, base);
    if (*end || !isxdigit((unsigned char)*text))
        report_error(&command->report, NULL, "'%s' is not a number", text);
    else if (errno == ERANGE)
        report_error(&command->report, NULL, "the number %s does not fit in 64 bits", text);
    return number;
}

unsigned ld_parse_choice(ld_command *command, option_match match, const char *names)
{
    const char *rest = names;
    for (unsigned index = 0; *rest; index++) {
        lode_string name = {rest, strcspn(rest, "|")};
        if (string_equal(name, string_from(match.value)))
            return index;
        rest += name.size + (rest[name.size] == '|');
    }
    const char *option = match.word ? match.word : match.option->names;
    report_error(&command->report, NULL, "invalid value '%s' for %s%.*s; expected %s", match.value,
                 *option == '-' ? "" : "-z ", (int)strcspn(option, "="), option, names);
    return 0;
}

/* ---- --build-id ---- */

/* Pairs of hexadecimal digits, which "-" or ":" may separate. Empty if `text` is invalid. */
static lode_string parse_hex_bytes(lode_arena *arena, const char *text)
{
    char *bytes = arena_allocate(arena, strlen(text));
    size_t size = 0;
    for (; *(text += strspn(text, "-:")); text += 2) {
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return STRING("");
        bytes[size++] = (char)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
    }
    return (lode_string){bytes, size};
}

void ld_parse_build_id(ld_command *command, option_match match)
{
    static const link_build_id styles[] = {
        LINK_BUILD_ID_FAST,  LINK_BUILD_ID_XXHASH, LINK_BUILD_ID_SHA1, LINK_BUILD_ID_MD5,
        LINK_BUILD_ID_GIVEN, LINK_BUILD_ID_NONE,   LINK_BUILD_ID_NONE};
    link_options *link = &command->link;
    match.value = match.value ? match.value : "fast";
    bool is_hex = strncmp(match.value, "0x", 2) == 0;
    link->given_build_id = parse_hex_bytes(&command->arena, is_hex ? match.value + 2 : "");
    link->build_id =
        link->given_build_id.size
            ? LINK_BUILD_ID_GIVEN
            : styles[ld_parse_choice(command, match, "fast|xx|sha1|md5|uuid|none|0xHEX")];
    if (strcmp(match.value, "uuid") == 0) {
        char *bytes = arena_allocate(&command->arena, UUID_SIZE);
        arc4random_buf(bytes, UUID_SIZE);
        link->given_build_id = (lode_string){bytes, UUID_SIZE};
    }
}

/* ---- --package-metadata ---- */

/* Decodes the escape sequence "%XX" or "%[name]" that starts `text`. Returns its length, or 0. */
static size_t decode_escape(const char *text, char *character)
{
    static const struct {
        char sequence[10];
        char character;
    } names[] = {
        {"%[comma]", ','},  {"%[lbrace]", '{'}, {"%[quot]", '"'},
        {"%[rbrace]", '}'}, {"%[space]", ' '},
    };
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strncmp(text, names[index].sequence, strlen(names[index].sequence)) == 0) {
            *character = names[index].character;
            return strlen(names[index].sequence);
        }
    }
    if (text[0] != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
        return 0;
    *character = (char)strtoul((char[]){text[1], text[2], 0}, NULL, 16);
    return 3;
}

void ld_parse_package_metadata(ld_command *command, option_match match)
{
    const char *text = match.value ? match.value : "";
    char *out = arena_allocate(&command->arena, strlen(text) + 1);
    command->link.package_metadata = out;
    for (; *text; out++) {
        *out = *text;
        text += max_u64(decode_escape(text, out), 1);
        if (*out == '\0')
            report_error(&command->report, NULL, "--package-metadata cannot contain %%00");
    }
}

/* ---- -z call-nop ---- */

void ld_parse_call_padding(ld_command *command, option_match match)
{
    link_call_padding padding = {.is_given = true,
                                 .is_suffix = strncmp(match.value, "suffix-", 7) == 0};
    const char *name =
        padding.is_suffix || strncmp(match.value, "prefix-", 7) == 0 ? match.value + 7 : "";
    uint64_t byte = padding.is_suffix ? 0x90 : 0x67;
    if (isdigit((unsigned char)*name))
        byte = ld_parse_number(command, name, 0);
    else
        ld_parse_choice(command, match, "prefix-addr|suffix-nop|prefix-BYTE|suffix-BYTE");
    if (byte > UINT8_MAX)
        report_error(&command->report, NULL, "-z call-nop: %s does not fit in a byte", name);
    padding.byte = (uint8_t)byte;
    command->link.call_padding = padding;
}

/* ---- Lists ---- */

void ld_parse_remapping(ld_command *command, option_match match)
{
    const char *sign = strchr(match.value, '=');
    if (!sign) {
        report_error(&command->report, NULL, "expected --remap-inputs=PATTERN=FILE, not '%s'",
                     match.value);
        return;
    }
    lode_string pattern = {match.value, (size_t)(sign - match.value)};
    VECTOR_PUSH(&command->link.remappings, (link_remapping){pattern, sign + 1});
}

char *ld_read_text_file(ld_command *command, const char *path)
{
    lode_string text =
        response_read(path, &command->link.response_files, &command->arena, &command->report);
    return (char *)arena_string(&command->arena, text).data;
}

/* Each line is empty, or has a pattern and a path, with white space or "=" between them. */
void ld_read_remappings(ld_command *command, option_match match)
{
    char *rest = ld_read_text_file(command, match.value);
    for (lode_location location = {string_from(match.value), .line = 1}; rest; location.line++) {
        char *line = strsep(&rest, "\n");
        const char *pattern = strtok_r(strsep(&line, "#"), " \t\r=", &line);
        const char *path = pattern ? strtok_r(NULL, " \t\r=", &line) : NULL;
        if (path)
            VECTOR_PUSH(&command->link.remappings, (link_remapping){string_from(pattern), path});
        else if (pattern)
            report_error(&command->report, &location, "the pattern '%s' has no replacement",
                         pattern);
    }
}

void ld_read_retained_symbols(ld_command *command, option_match match)
{
    static const char separators[] = " \t\r\n";
    command->link.has_retained_symbols = true;
    char *rest;
    for (const char *name = strtok_r(ld_read_text_file(command, match.value), separators, &rest);
         name; name = strtok_r(NULL, separators, &rest))
        map_insert(&command->link.retained_symbols, string_from(name))->id = 1;
}
