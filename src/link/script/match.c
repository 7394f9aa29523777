/* Finds the input section description that matches an input section.
 *
 * Patterns hang in a trie at the end of their literal beginning, so a name meets only the few that
 * could match it, however many the script has. */
#include "link/script/script.h"

static bool is_special(char letter)
{
    return letter == '*' || letter == '?' || letter == '[' || letter == '\\';
}

static size_t measure_literal(lode_string pattern)
{
    size_t size = 0;
    while (size < pattern.size && !is_special(pattern.data[size]))
        size++;
    return size;
}

bool has_wildcard(lode_string pattern)
{
    return measure_literal(pattern) < pattern.size;
}

/* The size of the class, such as "[!a-z]", that starts the pattern if it has the letter, or 0. */
static size_t match_class(lode_string pattern, char letter)
{
    bool is_negated = pattern.size > 1 && (pattern.data[1] == '!' || pattern.data[1] == '^');
    size_t first = is_negated ? 2 : 1;
    bool has_letter = false;
    for (size_t index = first; index < pattern.size; index++) {
        char low = pattern.data[index];
        if (low == ']' && index > first)
            return has_letter != is_negated ? index + 1 : 0;
        if (index + 2 < pattern.size && pattern.data[index + 1] == '-' &&
            pattern.data[index + 2] != ']')
            index += 2;
        has_letter |= low <= letter && letter <= pattern.data[index];
    }
    return letter == '[';
}

/* How much of the pattern one letter uses up, or 0 if it does not match. */
static size_t match_letter(lode_string pattern, char letter)
{
    if (pattern.size == 0)
        return 0;
    if (pattern.data[0] == '[')
        return match_class(pattern, letter);
    if (pattern.data[0] == '\\' && pattern.size > 1)
        return pattern.data[1] == letter ? 2 : 0;
    return pattern.data[0] == '?' || pattern.data[0] == letter;
}

/* The next place from which the pattern after a star could match, or one past the text's end. */
static size_t skip_for_star(lode_string pattern, lode_string text, size_t start)
{
    size_t size = measure_literal(pattern);
    if (start > text.size || size == 0)
        return start;
    const char *found = memmem(text.data + start, text.size - start, pattern.data, size);
    return found ? (size_t)(found - text.data) : text.size + 1;
}

/* Unlike fnmatch(), this takes strings with no terminator, and the last star costs nothing if plain
 * text follows it. After a mismatch, only the latest star needs to take more letters. */
bool wildcard_matches(lode_string pattern, lode_string text)
{
    lode_string after_star = {0};
    size_t star_end = 0;
    for (size_t index = 0; index <= text.size;) {
        if (string_starts_with(pattern, STRING("*"))) {
            pattern = after_star = string_skip(pattern, 1);
            if (!has_wildcard(pattern))
                return string_ends_with(string_skip(text, index), pattern);
            index = star_end = skip_for_star(pattern, text, index);
            continue;
        }
        if (index == text.size)
            return pattern.size == 0;
        size_t used = match_letter(pattern, text.data[index++]);
        if (used) {
            pattern = string_skip(pattern, used);
        } else if (after_star.data) {
            pattern = after_star;
            index = star_end = skip_for_star(pattern, text, star_end + 1);
        } else {
            return false;
        }
    }
    return false;
}

static uint32_t find_child(const link_script *script, uint32_t node, char letter)
{
    const matcher_node *nodes = script->matcher.items;
    uint32_t child = nodes[node].first_child;
    while (child && nodes[child].letter != letter)
        child = nodes[child].next_sibling;
    return child;
}

static uint32_t add_path(link_script *script, lode_string letters)
{
    uint32_t node = 0;
    for (size_t index = 0; index < letters.size; index++) {
        uint32_t child = find_child(script, node, letters.data[index]);
        if (!child) {
            matcher_node added = {.next_sibling = script->matcher.items[node].first_child,
                                  .letter = letters.data[index]};
            child = (uint32_t)script->matcher.count;
            script->matcher.items[node].first_child = child;
            VECTOR_PUSH(&script->matcher, added);
        }
        node = child;
    }
    return node;
}

/* Goes backwards, so that each node lists its patterns in the script's order. */
void script_build_matcher(link_script *script)
{
    VECTOR_PUSH(&script->matcher, (matcher_node){0});
    for (size_t number = script->patterns.count; number > 0; number--) {
        script_pattern *pattern = &script->patterns.items[number - 1];
        size_t size = measure_literal(pattern->text);
        uint32_t node = add_path(script, string_slice(pattern->text, 0, size));
        pattern->rest = string_skip(pattern->text, size);
        pattern->next = script->matcher.items[node].first_pattern;
        script->matcher.items[node].first_pattern = (uint32_t)number;
    }
}

/* "ARCHIVE:MEMBER" may leave out either part. A plain pattern is for a file's path, or for a
 * member's own name. The exact path of an archive selects all its members. */
static bool file_matches(lode_string pattern, const input_file *object)
{
    lode_string path = string_from(object->path);
    bool is_member = object->member_name.size > 0;
    lode_string name = is_member ? object->member_name : path;
    const char *colon = memchr(pattern.data, ':', pattern.size);
    if (!colon)
        return wildcard_matches(pattern, name) || string_equal(pattern, path);
    lode_string archive = {pattern.data, (size_t)(colon - pattern.data)};
    lode_string member = string_skip(pattern, archive.size + 1);
    if (member.size && !wildcard_matches(member, name))
        return false;
    return archive.size ? is_member && wildcard_matches(archive, path) : !is_member;
}

static bool is_excluded(const script_name *patterns, const input_file *object)
{
    for (; patterns; patterns = patterns->next) {
        if (file_matches(patterns->text, object) ||
            wildcard_matches(patterns->text, string_from(object->path)))
            return true;
    }
    return false;
}

static bool pattern_matches(const link_script *script, const script_pattern *pattern,
                            lode_string rest, const input_file *object)
{
    lode_string text = pattern->rest;
    int last = text.size ? text.data[text.size - 1] : '*';
    if (!is_special((char)last) && last != ']' && (!rest.size || rest.data[rest.size - 1] != last))
        return false;
    if (text.size == 0 ? rest.size != 0
                       : !string_equal(text, STRING("*")) && !wildcard_matches(text, rest))
        return false;
    const input_description *rule = &script->rules.items[pattern->rule];
    if (rule->file_pattern.size && !file_matches(rule->file_pattern, object))
        return false;
    return !is_excluded(rule->excluded_files, object) &&
           !is_excluded(pattern->excluded_files, object);
}

/* Which rules a search considers. As in GNU ld, the last two go by names alone. */
typedef enum {
    APPLICABLE_RULES,
    KEEP_RULES,
    RELRO_RULES,
} rule_filter;

static bool passes_filter(const input_description *rule, rule_filter filter, uint64_t flags)
{
    if (filter != APPLICABLE_RULES)
        return filter == KEEP_RULES ? rule->is_kept : rule->is_in_relro;
    return !rule->section->is_disabled && !(flags & rule->forbidden_flags) &&
           !(~flags & rule->required_flags);
}

ALWAYS_INLINE const script_pattern *find_pattern(const link_script *script,
                                                 const input_file *object,
                                                 const input_section *section, rule_filter filter)
{
    uint32_t best = UINT32_MAX;
    const char *rest = section->name;
    const char *end = strchr(rest, '\0');
    uint32_t node = 0;
    do {
        uint32_t number = script->matcher.items[node].first_pattern;
        while (number && number < best) {
            const script_pattern *pattern = &script->patterns.items[number - 1];
            const input_description *rule = &script->rules.items[pattern->rule];
            if (pattern_matches(script, pattern, (lode_string){rest, (size_t)(end - rest)},
                                object) &&
                passes_filter(rule, filter, section->flags))
                best = number;
            number = pattern->next;
        }
        node = find_child(script, node, *rest++);
    } while (node);
    return best == UINT32_MAX ? nullptr : &script->patterns.items[best - 1];
}

void script_visit_matches(const link_script *script, const input_file *object,
                          const input_section *section, pattern_visitor *visit, void *context)
{
    const char *rest = section->name;
    uint32_t node = 0;
    do {
        for (uint32_t number = script->matcher.items[node].first_pattern; number;) {
            const script_pattern *pattern = &script->patterns.items[number - 1];
            if (pattern_matches(script, pattern, string_from(rest), object))
                visit(context, pattern, section);
            number = pattern->next;
        }
        node = find_child(script, node, *rest++);
    } while (node);
}

bool script_keeps_section(const link_script *script, const input_file *object,
                          const input_section *section)
{
    return script->rules.items[section->rule].is_kept ||
           (script->has_layout && find_pattern(script, object, section, KEEP_RULES));
}

bool script_matches_in_relro(const link_script *script, const input_file *object,
                             const input_section *section)
{
    return find_pattern(script, object, section, RELRO_RULES);
}

uint32_t script_match(const link_script *script, const input_file *object,
                      const input_section *section)
{
    const script_pattern *pattern = find_pattern(script, object, section, APPLICABLE_RULES);
    return pattern ? pattern->rule : 0;
}
