/* Synthetic sections, which the linker creates itself. They belong to an internal input file, and
 * scripts place them like any other section. */
#include "link/script/script.h"
#include "link/section/input_sections.h"
#include "link/section/sframe.h"
#include "link/synthetic/thunks.h"
#include "link/target/target.h"

enum {
    PARTS_PER_OBJECT = 3, /* of .symtab and .strtab */
    OTHER_PARTS = 11,
};

#define COMMENT "Linker: lode " LODE_VERSION

static const input_section kinds[SYNTHETIC_COUNT] = {
    [SYNTHETIC_INTERPRETER] = {".interp", .type = SHT_PROGBITS, .flags = SHF_ALLOC},
    [SYNTHETIC_SYSV_HASH] = {".hash", .type = SHT_HASH, .flags = SHF_ALLOC, .alignment = 3},
    [SYNTHETIC_VERSION_DEFINITIONS] = {".gnu.version_d", .type = SHT_GNU_verdef, .flags = SHF_ALLOC,
                                       .alignment = 3},
    [SYNTHETIC_GNU_HASH] = {".gnu.hash", .type = SHT_GNU_HASH, .flags = SHF_ALLOC, .alignment = 3},
    [SYNTHETIC_DYNSYM] = {".dynsym", .type = SHT_DYNSYM, .flags = SHF_ALLOC, .alignment = 3},
    [SYNTHETIC_DYNSTR] = {".dynstr", .type = SHT_STRTAB, .flags = SHF_ALLOC},
    [SYNTHETIC_VERSIONS] = {".gnu.version", .type = SHT_GNU_versym, .flags = SHF_ALLOC,
                            .alignment = 1},
    [SYNTHETIC_VERSION_NEEDS] = {".gnu.version_r", .type = SHT_GNU_verneed, .flags = SHF_ALLOC,
                                 .alignment = 3},
    [SYNTHETIC_RELA_DYN] = {".rela.dyn", .type = SHT_RELA, .flags = SHF_ALLOC, .alignment = 3},
    [SYNTHETIC_DYNAMIC] = {".dynamic", .type = SHT_DYNAMIC, .flags = SHF_ALLOC | SHF_WRITE,
                           .alignment = 3},
    [SYNTHETIC_DYNBSS] = {".dynbss", .type = SHT_NOBITS, .flags = SHF_ALLOC | SHF_WRITE},
    [SYNTHETIC_BUILD_ID] = {".note.gnu.build-id", .type = SHT_NOTE, .flags = SHF_ALLOC,
                            .alignment = 2},
    [SYNTHETIC_PACKAGE] = {".note.package", .type = SHT_NOTE, .flags = SHF_ALLOC, .alignment = 2},
    [SYNTHETIC_RELA_PLT] = {".rela.iplt", .type = SHT_RELA, .flags = SHF_ALLOC, .alignment = 3},
    [SYNTHETIC_RELR] = {".relr.dyn", .type = SHT_RELR, .flags = SHF_ALLOC, .alignment = 3},
    [SYNTHETIC_PROPERTIES] = {".note.gnu.property", .type = SHT_NOTE, .flags = SHF_ALLOC,
                              .alignment = 3},
    [SYNTHETIC_PLT] = {".plt", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_EXECINSTR,
                       .alignment = 4},
    [SYNTHETIC_SECOND_PLT] = {".plt.sec", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_EXECINSTR,
                              .alignment = 4},
    [SYNTHETIC_PLT_EH_FRAME] = {".eh_frame", .type = SHT_PROGBITS, .flags = SHF_ALLOC,
                                .alignment = 2},
    [SYNTHETIC_SFRAME] = {".sframe", .type = ELF_SHT_GNU_SFRAME, .flags = SHF_ALLOC,
                          .alignment = 3},
    [SYNTHETIC_DYNBSS_RELRO] = {".data.rel.ro", .type = SHT_PROGBITS,
                                .flags = SHF_ALLOC | SHF_WRITE},
    [SYNTHETIC_EH_FRAME_HDR] = {".eh_frame_hdr", .type = SHT_PROGBITS, .flags = SHF_ALLOC,
                                .alignment = 2},
    [SYNTHETIC_GOT] = {".got", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_WRITE,
                       .alignment = 3},
    [SYNTHETIC_GOT_PLT] = {".got.plt", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_WRITE,
                           .alignment = 3},
    [SYNTHETIC_IGOT_PLACEHOLDER] = {".igot.plt", .type = SHT_PROGBITS,
                                    .flags = SHF_ALLOC | SHF_WRITE, .alignment = 3},
    [SYNTHETIC_COMMENT] = {".comment", .data = (const uint8_t *)COMMENT, .size = sizeof COMMENT,
                           .type = SHT_PROGBITS, .flags = SHF_MERGE | SHF_STRINGS},
    [SYNTHETIC_ATTRIBUTES] = {".gnu.attributes", .type = SHT_GNU_ATTRIBUTES},
    [SYNTHETIC_STACK_NOTE] = {".note.GNU-stack", .type = SHT_PROGBITS},
};

static void count_data(void *context, script_statement *statement, script_section *within)
{
    (void)within;
    *(size_t *)context += statement->kind == STATEMENT_DATA;
}

size_t count_synthetic_sections(const linker *link)
{
    size_t count = SYNTHETIC_COUNT + PARTS_PER_OBJECT * link->objects.count + OTHER_PARTS;
    count += link->script->rules.count; /* see separate_relocations.c */
    count += link->target->thunks ? MAX_THUNK_SECTION_COUNT : 0;
    script_visit(link->script, count_data, &count);
    return count;
}

static section_id add_section(linker *link, input_section section)
{
    section_id id = link->section_count++;
    link->sections[id] = section;
    return id;
}

/* BYTE, LONG and the like are tiny sections, whose bytes the layout fills in. */
static void make_data(void *context, script_statement *statement, script_section *within)
{
    (void)within;
    if (statement->kind != STATEMENT_DATA)
        return;
    input_section section = {"data",
                             .data = statement->data.bytes,
                             .size = statement->data.size,
                             .type = SHT_PROGBITS,
                             .flags = SHF_ALLOC,
                             .is_live = true};
    statement->data.section = add_section(context, section);
}

static input_section adapt_to_target(linker *link, synthetic_kind which)
{
    input_section section = kinds[which];
    if (section.alignment == 3 && !link->format.is_64)
        section.alignment = 2;
    if (which == SYNTHETIC_ATTRIBUTES && link->target->attributes.name) {
        section.name = link->target->attributes.name;
        section.type = link->target->attributes.section_type;
    }
    if (section.type != SHT_RELA)
        return section;
    /* A static program finds its indirect functions' relocations by their section's name. */
    if (which == SYNTHETIC_RELA_PLT && link->is_dynamic)
        section.name = ".rela.plt";
    if (!link->target->has_addends) {
        section.name = arena_format(&link->arena, ".rel%s", section.name + strlen(".rela")).data;
        section.type = SHT_REL;
    }
    return section;
}

/* GNU ld has a table for each relocated section, and scripts for EFI request those by name. */
static void place_by_older_name(linker *link, input_section *relocations)
{
    input_section renamed = *relocations;
    renamed.name = link->target->has_addends ? ".rela.data" : ".rel.data";
    uint32_t rule = script_match(link->script, link->objects.items[0], &renamed);
    if (!relocations->rule && rule && !link->script->rules.items[rule].section->is_discarded)
        relocations->rule = rule;
}

static void write_package_note(const linker *link, const input_section *section, uint8_t *out)
{
    const char *text = link->options->package_metadata;
    out =
        store_note_header(out, "FDO", NT_FDO_PACKAGING_METADATA, section->size - NOTE_HEADER_SIZE);
    memcpy(out, text, strlen(text) + 1);
}

void create_synthetic_sections(linker *link)
{
    input_file *own = link->objects.items[0];
    own->first_section = link->section_count;
    own->section_count = SYNTHETIC_COUNT;
    for (synthetic_kind which = 0; which < SYNTHETIC_COUNT; which++) {
        link->synthetic[which] = add_section(link, adapt_to_target(link, which));
        classify_section(link, own, get_synthetic_section(link, which));
    }
    place_by_older_name(link, get_synthetic_section(link, SYNTHETIC_RELA_DYN));
    script_visit(link->script, make_data, link);
    /* Compilers pass --build-id by default, and a flat image must start with its own code. */
    if (!link->script->is_flat_binary ||
        (link->script->has_layout && get_synthetic_section(link, SYNTHETIC_BUILD_ID)->rule))
        plan_build_id(link);
    const char *metadata = link->options->package_metadata;
    if (metadata && *metadata)
        plan_synthetic_section(link, SYNTHETIC_PACKAGE,
                               NOTE_HEADER_SIZE + align_up(strlen(metadata) + 1, 4),
                               write_package_note);
}

output_id add_table(linker *link, const char *name, uint32_t type, uint64_t alignment)
{
    VECTOR_PUSH(&link->outputs,
                (output_section){.name = string_from(name), .type = type, .alignment = alignment});
    return (output_id)link->outputs.count - 1;
}

input_section *add_table_part(linker *link, output_id table, section_writer *writer,
                              uint32_t object, uint64_t size)
{
    output_section *output = &link->outputs.items[table];
    input_section part = {output->name.data,           .writer = writer, .size = size,
                          .offset = output->size,      .object = object, .output = table,
                          .content = CONTENT_SYNTHETIC};
    VECTOR_PUSH(&output->members, add_section(link, part));
    output->size += size;
    return &link->sections[*VECTOR_LAST(&output->members)];
}
