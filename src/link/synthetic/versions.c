/* Symbol versions: those that the output defines, those that it needs, and each symbol's. */
#include "elf/hashes.h"
#include "format/elf_encode.h"
#include "link/input/inputs.h"
#include "link/section/input_sections.h"
#include "link/symbol/option_exports.h"
#include "link/symbol/symbol_table.h"
#include "link/synthetic/dynamic.h"
#include "link/synthetic/got.h"
#include "link/synthetic/plt.h"
#include "link/target/target.h"

/* A record, then its own name and those of its parents. Both classes have the same records. */
static void define_version(dynamic_state *dynamic, const script_version *version, bool is_last)
{
    script_name own = {version->name, .next = version->parents};
    size_t count = 0;
    for (const script_name *name = &own; name; name = name->next)
        count++;
    size_t size = sizeof(Elf64_Verdef) + count * sizeof(Elf64_Verdaux);
    uint32_t number = ++dynamic->version_definition_count;
    Elf64_Verdef record = {
        .vd_version = VER_DEF_CURRENT,
        .vd_flags = number == VER_NDX_GLOBAL ? VER_FLG_BASE : 0,
        .vd_ndx = (uint16_t)number,
        .vd_cnt = (uint16_t)count,
        .vd_hash = elf_sysv_hash(version->name.data, version->name.size),
        .vd_aux = sizeof record,
        .vd_next = is_last ? 0 : (uint32_t)size,
    };
    buffer_append(&dynamic->version_definitions, &record, sizeof record);
    VECTOR_PUSH(&dynamic->version_name_offsets, (uint32_t)dynamic->strings.count);
    for (const script_name *name = &own; name; name = name->next) {
        Elf64_Verdaux entry = {.vda_name = add_dynamic_string(dynamic, name->text),
                               .vda_next = name->next ? sizeof entry : 0};
        buffer_append(&dynamic->version_definitions, &entry, sizeof entry);
    }
}

typedef struct {
    const input_file *library;
    const char *name;
    uint32_t number;
} required_version;

typedef VECTOR(required_version) required_versions;

static uint32_t require_version(const linker *link, required_versions *versions,
                                const input_file *library, const char *name)
{
    uint32_t number =
        (uint32_t)(max_u64(link->dynamic->version_definition_count, 1) + versions->count + 1);
    VECTOR_PUSH(versions, (required_version){library, name, number});
    return number;
}

static void choose_version(const linker *link, required_versions *versions, dynamic_symbol *entry)
{
    const link_symbol *symbol = &link->symbols[entry->id];
    if (symbol->precedence != SYMBOL_SHARED)
        return;
    const input_file *library = link->libraries.items[symbol->object];
    shared_file *details = library->library;
    const char *name = get_library_version_name(library, symbol->index);
    uint16_t *number = &details->default_import_version;
    if (name)
        number =
            &details->output_versions[library_version(library, symbol->index) % ELF_VERSION_HIDDEN];
    else if (link->options->has_default_import_version && !details->versions.size)
        name = details->soname;
    else
        return;
    if (!*number)
        *number = (uint16_t)require_version(link, versions, library, name);
    entry->version = *number;
}

static bool has_version(const shared_file *library, const char *name)
{
    for (uint32_t number = 0; number < library->version_count; number++) {
        if (library->version_names[number] && strcmp(library->version_names[number], name) == 0)
            return true;
    }
    return false;
}

/* Makes a glibc without the feature that `name` stands for reject the output, not misrun it. */
static void require_glibc_feature(const linker *link, required_versions *versions, const char *name,
                                  link_choice choice)
{
    VECTOR_EACH (each, &link->libraries) {
        const shared_file *library = (*each)->library;
        if (string_starts_with(string_from(library->soname), STRING("libc.so.")) &&
            library->version_count &&
            (choice == LINK_DEFAULT ? has_version(library, name) : choice == LINK_YES))
            require_version(link, versions, *each, name);
    }
}

/* Before 2.36, glibc adds a slot relocation's addend to the function's address. Some older releases
 * have that fixed, and then define the version `name`. */
static void require_marked_plt_support(const linker *link, required_versions *versions,
                                       const char *name)
{
    size_t count = versions->count;
    require_glibc_feature(link, versions, name, LINK_DEFAULT);
    bool is_required = versions->count > count;
    VECTOR_EACH (version, versions)
        is_required |= strcmp(version->name, "GLIBC_2.36") == 0;
    if (!is_required)
        require_glibc_feature(link, versions, "GLIBC_2.36", LINK_YES);
}

static bool has_tls_descriptors(const linker *link)
{
    VECTOR_EACH (entry, &link->got) {
        if (entry->kind == GOT_TLS_DESCRIPTOR)
            return true;
    }
    return false;
}

/* Older versions of glibc skip packed relocations, and clobber registers in these two TLS calls. */
static void require_glibc_features(const linker *link, required_versions *versions)
{
    const link_options *options = link->options;
    if (uses_relr(link))
        require_glibc_feature(link, versions, "GLIBC_ABI_DT_RELR", LINK_YES);
    if (get_plt_marks(link))
        require_marked_plt_support(link, versions, get_plt_marks(link)->glibc_version);
    if (has_tls_descriptors(link))
        require_glibc_feature(link, versions, "GLIBC_ABI_GNU2_TLS",
                              options->requires_gnu2_tls_version);
    if (link->target->machine == EM_386 &&
        link->symbols[symbols_find(link, STRING("___tls_get_addr"))].needs)
        require_glibc_feature(link, versions, "GLIBC_ABI_GNU_TLS",
                              options->requires_gnu_tls_version);
}

static int compare_required_versions(const void *left_item, const void *right_item)
{
    const required_version *left = left_item;
    const required_version *right = right_item;
    int order = compare_numbers(left->library->order, right->library->order);
    return order ? order : compare_numbers(left->number, right->number);
}

/* One record for the library, then an entry for each of its `count` versions. */
static void append_library_versions(dynamic_state *dynamic, const required_version *versions,
                                    size_t count, bool is_last)
{
    Elf64_Verneed record = {
        .vn_version = VER_NEED_CURRENT,
        .vn_cnt = (uint16_t)count,
        .vn_file = versions->library->library->soname_offset,
        .vn_aux = sizeof record,
        .vn_next = is_last ? 0 : (uint32_t)(sizeof record + count * sizeof(Elf64_Vernaux)),
    };
    buffer_append(&dynamic->version_needs, &record, sizeof record);
    dynamic->version_need_count++;
    for (size_t index = 0; index < count; index++) {
        lode_string name = string_from(versions[index].name);
        Elf64_Vernaux entry = {
            .vna_hash = elf_sysv_hash(name.data, name.size),
            .vna_other = (uint16_t)versions[index].number,
            .vna_name = add_dynamic_string(dynamic, name),
            .vna_next = index + 1 < count ? sizeof entry : 0,
        };
        buffer_append(&dynamic->version_needs, &entry, sizeof entry);
    }
}

static void plan_required_versions(const linker *link)
{
    dynamic_state *dynamic = link->dynamic;
    required_versions versions = {};
    VECTOR_EACH (entry, &dynamic->symbols)
        choose_version(link, &versions, entry);
    require_glibc_features(link, &versions);
    if (max_u64(dynamic->version_definition_count, 1) + versions.count >= ELF_VERSION_HIDDEN)
        report_error(link->report, NULL, "an output defines and requires at most 32,766 versions");
    if (versions.count)
        qsort(versions.items, versions.count, sizeof *versions.items, compare_required_versions);
    for (size_t start = 0, end = 0; start < versions.count; start = end) {
        while (end < versions.count && versions.items[end].library == versions.items[start].library)
            end++;
        append_library_versions(dynamic, &versions.items[start], end - start,
                                end == versions.count);
    }
    VECTOR_FREE(&versions);
}

static void write_versions(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    VECTOR_EACH (entry, &link->dynamic->symbols)
        out = store(out, entry->version, 2);
}

static void use_bytes(input_section *section, const lode_buffer *bytes)
{
    section->data = (const uint8_t *)bytes->items;
    section->size = bytes->count;
}

void plan_versions(linker *link)
{
    dynamic_state *dynamic = link->dynamic;
    /* The first definition names the file itself. */
    script_version file = {.name = get_output_soname(link)};
    if (link->script->versions.count > 0)
        define_version(dynamic, &file, false);
    VECTOR_EACH (version, &link->script->versions)
        define_version(dynamic, version, version == VECTOR_LAST(&link->script->versions));
    plan_required_versions(link);
    use_bytes(get_synthetic_section(link, SYNTHETIC_VERSION_DEFINITIONS),
              &dynamic->version_definitions);
    use_bytes(get_synthetic_section(link, SYNTHETIC_VERSION_NEEDS), &dynamic->version_needs);
    if (dynamic->version_definition_count || dynamic->version_need_count)
        plan_synthetic_section(link, SYNTHETIC_VERSIONS, 2 * dynamic->symbols.count,
                               write_versions);
}
