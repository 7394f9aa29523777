#include "format/make_rule.h"

#include <fnmatch.h>

enum {
    LINE_WIDTH = 62
};

typedef enum : uint8_t {
    ROLE_TARGET,
    ROLE_PREREQUISITE,
} name_role;

/* ---- GNU make ----
 *
 * It has no general quoting. It unquotes a name in several stages, each for its own characters, and
 * each stage halves the backslashes directly before one of those characters. */

/* The number of stages that would give `character` a special meaning. */
static unsigned count_unquoting_stages(char character, name_role role)
{
    if (character == ';')
        return 2; /* before and after variable expansion */
    return strchr(role == ROLE_TARGET ? " #:%" : " \t#:|", character) != nullptr;
}

static bool is_make_directive(const char *name)
{
    return fnmatch("@(?(un)define|endef|?(un)export|override|private|?(-|s)include|?(-)load|vpath|"
                   "if?(n)def|if?(n)eq|else|endif)?([ \t]*)",
                   name, FNM_EXTMATCH) == 0;
}

/* A leading '~' would be a home directory, even after "./". Returns nullptr if there is none. */
static const char *find_leading_tilde(const char *name)
{
    while (name[0] == '.' && name[1] == '/')
        name += 1 + strspn(name + 1, "/");
    return *name == '~' ? name : nullptr;
}

static bool needs_pattern(const char *name)
{
    return find_leading_tilde(name) || strpbrk(name, "*?[");
}

/* Appends the name or, where necessary, a wildcard pattern that matches only it. */
static void append_literal_pattern(lode_buffer *out, const char *name)
{
    const char *tilde = find_leading_tilde(name);
    bool is_pattern = needs_pattern(name);
    for (; *name; name++) {
        if (name == tilde) {
            buffer_append_string(out, STRING("[~]"));
            continue;
        }
        buffer_fill(out, '\\', is_pattern && strchr("*?[\\", *name));
        VECTOR_PUSH(out, *name);
    }
}

static void quote_for_make(lode_buffer *out, const char *name, name_role role)
{
    lode_buffer pattern = {};
    if (is_make_directive(name))
        buffer_append_string(&pattern, STRING("./"));
    append_literal_pattern(&pattern, name);
    size_t backslash_count = 0;
    VECTOR_EACH (character, &pattern) {
        size_t factor = (size_t)1 << count_unquoting_stages(*character, role);
        buffer_fill(out, '\\', (backslash_count + 1) * (factor - 1));
        backslash_count = *character == '\\' ? backslash_count + 1 : 0;
        if (*character == '$')
            buffer_append_string(out, STRING("$$"));
        else if (*character == '=') /* hidden until the line is known not to be an assignment */
            buffer_append_string(out, STRING("$(or =)"));
        else
            VECTOR_PUSH(out, *character);
    }
    VECTOR_FREE(&pattern);
}

/* No quoting keeps make from splitting a line, trimming a name, or reading an archive member or a
 * special target. */
static bool can_quote_for_make(const char *name, name_role role)
{
    /* A target's '%' is unquoted after wildcards are expanded, so it cannot be quoted for both. */
    if (role == ROLE_TARGET && strchr(name, '%') && needs_pattern(name))
        return false;
    size_t length = strlen(name);
    return length && !strpbrk(name, role == ROLE_TARGET ? "\n\t" : "\n") &&
           !strchr("\r\f\v", name[0]) && !strchr(" \t\r\f\v)\\", name[length - 1]) &&
           fnmatch(".+([A-Z_])", name, FNM_EXTMATCH) != 0;
}

/* ---- Watcom's make ---- */

static void quote_for_watcom(lode_buffer *out, const char *name)
{
    size_t quotes = strpbrk(name, " \t&\"") != NULL;
    buffer_fill(out, '"', quotes);
    for (; *name; name++) {
        if (strchr("$#\"", *name))
            VECTOR_PUSH(out, *name == '"' ? '"' : '$');
        VECTOR_PUSH(out, *name);
    }
    buffer_fill(out, '"', quotes);
}

/* ---- Rules ---- */

static void append_name(lode_buffer *out, const make_rule *rule, const char *name, name_role role)
{
    if (rule->is_for_watcom)
        quote_for_watcom(out, name);
    else
        quote_for_make(out, name, role);
}

static bool can_append_name(const make_rule *rule, const char *name, name_role role)
{
    return rule->is_for_watcom ? !strchr(name, '\n') : can_quote_for_make(name, role);
}

static const char *find_unquotable_name(const make_rule *rule)
{
    if (!rule->target_is_quoted && !can_append_name(rule, rule->target, ROLE_TARGET))
        return rule->target;
    for (size_t index = 0; index < rule->need_count; index++) {
        if (!can_append_name(rule, rule->needs[index],
                             rule->adds_empty_rules ? ROLE_TARGET : ROLE_PREREQUISITE))
            return rule->needs[index];
    }
    return nullptr;
}

bool make_rule_append(lode_buffer *out, const make_rule *rule, lode_report *report)
{
    const char *unquotable_name = find_unquotable_name(rule);
    if (unquotable_name) {
        report_error(report, nullptr, "the file name '%s' cannot be written in a make rule",
                     unquotable_name);
        return false;
    }
    size_t line_start = out->count;
    if (rule->target_is_quoted)
        buffer_append_string(out, string_from(rule->target));
    else
        append_name(out, rule, rule->target, ROLE_TARGET);
    buffer_append_string(out, STRING(" :"));

    lode_buffer name = {0};
    for (size_t index = 0; index < rule->need_count; index++) {
        name.count = 0;
        append_name(&name, rule, rule->needs[index], ROLE_PREREQUISITE);
        if (out->count - line_start + name.count > LINE_WIDTH) {
            buffer_append_string(out, rule->is_for_watcom ? STRING(" &\n ") : STRING(" \\\n "));
            line_start = out->count - 1;
        }
        VECTOR_PUSH(out, ' ');
        buffer_append_string(out, buffer_string(&name));
    }
    VECTOR_FREE(&name);
    buffer_append_string(out, STRING("\n\n"));

    for (size_t index = 0; rule->adds_empty_rules && index < rule->need_count; index++) {
        append_name(out, rule, rule->needs[index], ROLE_TARGET);
        buffer_append_string(out,
                             rule->is_for_watcom ? STRING(" :\n\t%null\n\n") : STRING(" :\n\n"));
    }
    return true;
}
