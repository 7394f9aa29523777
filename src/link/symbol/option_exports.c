/* The options that stand for entries of a version script or a dynamic list. */
#include "link/symbol/option_exports.h"

#include "link/script/script.h"

static void add_pattern(version_patterns *patterns, lode_string text, uint16_t version,
                        uint16_t node)
{
    VECTOR_PUSH(patterns,
                (version_pattern){text, version, .is_wildcard = has_wildcard(text), .node = node});
}

static void add_cxx_pattern(link_script *script, lode_string text)
{
    add_pattern(&script->dynamic_list, text, VER_NDX_GLOBAL, 0);
    VECTOR_LAST(&script->dynamic_list)->is_demangled = true;
}

/* Returns the version's number. It is added unless a script defines it. */
static uint16_t find_or_add_version(link_script *script, lode_string name)
{
    VECTOR_EACH (version, &script->versions) {
        if (string_equal(version->name, name))
            return (uint16_t)(version - script->versions.items + 2);
    }
    VECTOR_PUSH(&script->versions, (script_version){.name = name});
    return (uint16_t)(script->versions.count + 1);
}

/* The section has zero-terminated names, and is not part of the output. */
static void read_exports_section(link_script *script, input_section *section, uint16_t version)
{
    const char *names = (const char *)section->data;
    for (size_t offset = 0; offset < section->size; offset++) {
        lode_string name = {names + offset, strnlen(names + offset, section->size - offset)};
        if (name.size)
            add_pattern(&script->version_patterns, name, version, version);
        offset += name.size;
    }
    section->is_discarded = true;
    section_set_live(section, false);
}

static void read_exports_sections(linker *link, lode_string version_name)
{
    uint16_t version =
        version_name.size ? find_or_add_version(link->script, version_name) : VER_NDX_GLOBAL;
    VECTOR_EACH (object, &link->objects) {
        OBJECT_EACH_SECTION (section, link, *object) {
            if (section->object && section->data && strcmp(section->name, ".exports") == 0)
                read_exports_section(link->script, section, version);
        }
    }
    add_pattern(&link->script->version_patterns, STRING("*"), VER_NDX_LOCAL, version);
}

lode_string get_output_soname(const linker *link)
{
    const char *path = link->output_path ? basename(link->output_path) : "";
    return string_from(link->options->soname ? link->options->soname : path);
}

void add_option_exports(linker *link)
{
    const link_options *options = link->options;
    link_script *script = link->script;
    if (options->dynamic_list_has_new) {
        add_cxx_pattern(script, STRING("operator new*"));
        add_cxx_pattern(script, STRING("operator delete*"));
    }
    if (options->dynamic_list_has_typeinfo) {
        add_cxx_pattern(script, STRING("typeinfo name for*"));
        add_cxx_pattern(script, STRING("typeinfo for*"));
    }
    if (options->exports_section_version && !options->is_relocatable)
        read_exports_sections(link, string_from(options->exports_section_version));
    if (options->has_default_version)
        script->default_version = find_or_add_version(script, get_output_soname(link));
}
