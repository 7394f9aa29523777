/* Opens an object, and enters its names in the symbol table. */
#include "format/elf_encode.h"
#include "format/machine_names.h"
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"
#include "link/lto/lto.h"
#include "link/symbol/shared_lookup.h"
#include "link/symbol/symbol_table.h"
#include "link/target/target.h"

/* A thin archive may refer to a member of an ordinary archive, which `contents` then is. */
static void select_inner_member(input_file *object, const char *archive_path, uint64_t offset)
{
    archive_file archive;
    archive_member member;
    archive_status status = archive_open(&archive, object->contents);
    if (status == ARCHIVE_OK)
        status = archive_get_member(&archive, offset, &member);
    if (status != ARCHIVE_OK) {
        (void)OBJECT_ERROR(object, "%s, at offset %#lx", archive_status_text(status), offset);
        return;
    }
    object->path = archive_path;
    object->member_name = member.name;
    object->contents = member.contents;
}

static void open_thin_member(linker *link, input_file *object, uint64_t inner_offset)
{
    const char *path = get_thin_member_path(link, object->path, object->member_name);
    found_file file;
    int error = open_file(link, path, &file);
    if (error) {
        (void)OBJECT_ERROR(object, "cannot open %s: %s", path, strerror(error));
        return;
    }
    object->contents = file.contents;
    if (inner_offset)
        select_inner_member(object, file.path, inner_offset);
}

input_file *get_member_object(linker *link, link_member *member, lode_arena *arena)
{
    if (member->object)
        return member->object;
    input_file *object = member->object = ARENA_NEW(arena, input_file);
    object->path = member->archive->path;
    archive_member found;
    archive_status status = archive_get_member(&member->archive->file, member->offset, &found);
    if (status != ARCHIVE_OK) {
        (void)OBJECT_ERROR(object, "%s", archive_status_text(status));
        return object;
    }
    object->member_name = found.name;
    object->contents = found.contents;
    if (member->archive->file.is_thin)
        open_thin_member(link, object, found.inner_offset);
    return object;
}

static bool reject_ir_file(const linker *link, input_file *object, const char *compiler)
{
    if (link->lto && link->lto->has_compiled)
        return OBJECT_ERROR(object, "this object is needed only after link-time optimisation; "
                                    "compile it without -flto");
    return OBJECT_ERROR(object,
                        "this object holds only %s intermediate code; link through that compiler "
                        "with -flto, or compile it without -flto",
                        compiler);
}

static bool is_bitcode(const input_file *object)
{
    return string_starts_with(object->contents, STRING("BC\xc0\xde"));
}

static bool is_gcc_code(const input_file *object, const elf_section *header)
{
    const char *name = elf_string_at(object->section_names, header->name);
    return name && string_starts_with(string_from(name), STRING(".gnu.lto_"));
}

static bool check_header(const linker *link, input_file *object)
{
    lode_string contents = object->contents;
    elf_status status = elf_open(&object->elf, contents.data, contents.size);
    if (status == ELF_NOT_ELF)
        return OBJECT_ERROR(object, "not an ELF file, an archive or a linker script");
    if (status != ELF_OK)
        return OBJECT_ERROR(object, "%s", elf_status_text(status));

    const elf_header *header = &object->elf.header;
    bool is_accepted = header->machine == link->target->machine ||
                       (header->machine == EM_NONE && link->options->accepts_unknown_machine);
    if (!is_accepted || header->format.is_64 != link->format.is_64 ||
        header->format.is_big_endian) {
        const link_target *other = get_object_target(contents);
        if (other)
            return OBJECT_ERROR(object, "the file is for %s, but the output is for %s", other->name,
                                link->target->name);
        lode_string name = find_machine_name(header->machine);
        return OBJECT_ERROR(
            object,
            "the file is for %.*s (%d-bit, %s-endian, e_machine %u), for which lode does not link",
            STRING_ARGS(name.size ? name : STRING("an unknown processor")),
            header->format.is_64 ? 64 : 32, header->format.is_big_endian ? "big" : "little",
            header->machine);
    }
    if (header->type != ET_REL && !object->library)
        return OBJECT_ERROR(object, "%s cannot be linked: it is not a relocatable object",
                            header->type == ET_EXEC ? "an executable" : "this kind of ELF file");
    return true;
}

static bool find_tables(input_file *object)
{
    const elf_file *elf = &object->elf;
    uint32_t table_type = object->library ? SHT_DYNSYM : SHT_SYMTAB;
    elf_status status = elf_open_strings(elf, elf->section_names_index, &object->section_names);
    for (uint32_t index = 1; index < elf->section_count && status == ELF_OK; index++) {
        elf_section header = read_input_section(elf, index);
        uint32_t type = header.type;
        if (UNLIKELY(header.flags & SHF_EXCLUDE) && !object->library)
            object->awaits_plugin |= is_gcc_code(object, &header);
        if (type == table_type)
            status = elf_open_symbols(elf, index, &object->symbols);
        object->group_count += type == SHT_GROUP;
    }
    return status == ELF_OK || OBJECT_ERROR(object, "%s", elf_status_text(status));
}

void object_open(linker *link, input_file *object, link_worker *worker)
{
    if (object->is_open || object->report.error_count)
        return;
    if (UNLIKELY(is_bitcode(object))) {
        object->is_open = object->awaits_plugin = true;
        return;
    }
    object->is_open = check_header(link, object) && find_tables(object) &&
                      (!object->library || library_open(object, &worker->arena));
}

size_t object_name_count(const input_file *object)
{
    return (size_t)entered_symbols_end(object) - object->symbols.first_global + object->group_count;
}

lode_string get_table_name(const char *name, bool *has_version)
{
    const char *end = strchrnul(name, '@');
    if (UNLIKELY(*end)) {
        *has_version = true;
        if (end[1] != '@')
            end += strlen(end);
    }
    return (lode_string){name, (size_t)(end - name)};
}

static bool make_key(const linker *link, input_file *object, uint32_t index, symbol_key *key)
{
    elf_symbol record = read_input_symbol(&object->symbols, index);
    const char *name = elf_string_at(object->symbols.names, record.name);
    if (!name)
        return OBJECT_ERROR(object, "the name of symbol %u is outside the string table", index);
    if (ELF64_ST_BIND(record.info) == STB_LOCAL && !object->library)
        return OBJECT_ERROR(object, "the local symbol '%s' stands among the global ones", name);
    if (record.section == SHN_COMMON && strcmp(name, "__gnu_lto_slim") == 0)
        return reject_ir_file(link, object, "GCC's");
    /* -r leaves versions to the final link. */
    *key = symbols_key(link, UNLIKELY(link->options->is_relocatable)
                                 ? string_from(name)
                                 : get_table_name(name, &object->has_versioned_names));
    return true;
}

static bool read_globals(linker *link, input_file *object, link_worker *worker)
{
    uint32_t first = object->symbols.first_global;
    uint32_t count = entered_symbols_end(object) - first;
    object->global_ids = ARENA_ARRAY(&worker->arena, symbol_id, object->symbols.count - first);
    for (uint32_t done = 0; done < count; done += KEYS_PER_BATCH) {
        symbol_key keys[KEYS_PER_BATCH];
        uint32_t size = (uint32_t)min_u64(KEYS_PER_BATCH, count - done);
        for (uint32_t index = 0; index < size; index++) {
            if (!make_key(link, object, first + done + index, &keys[index]))
                return false;
        }
        for (uint32_t index = 0; index < size; index++)
            object->global_ids[done + index] = symbols_intern(link, worker, keys[index]);
    }
    return true;
}

/* A group is named by a symbol, which is mostly a global one and so needs no hashing. */
static bool read_groups(linker *link, input_file *object, link_worker *worker)
{
    object->groups = ARENA_ARRAY(&worker->arena, section_group, object->group_count);
    for (uint32_t index = 1, count = 0; count < object->group_count; index++) {
        elf_section header = read_input_section(&object->elf, index);
        if (header.type != SHT_GROUP)
            continue;
        elf_bytes words;
        if (elf_section_contents(&object->elf, &header, &words) != ELF_OK || words.size < 4 ||
            header.info >= object->symbols.count)
            return OBJECT_ERROR(object, "the section group %u is damaged", index);
        section_group *group = &object->groups[count++];
        group->section_index = index;
        group->may_have_several_members = words.size > 8;
        if (!(load32(words.data) & GRP_COMDAT))
            continue;
        group->signature =
            header.info >= object->symbols.first_global
                ? get_object_global(object, header.info)
                : symbols_intern(link, worker,
                                 symbols_key(link, object_symbol_name(object, header.info)));
    }
    return true;
}

void object_read_names(linker *link, input_file *object, link_worker *worker)
{
    if (object->is_named || object->awaits_plugin || object->report.error_count)
        return;
    object->is_named = read_globals(link, object, worker) &&
                       (object->is_claimed || read_groups(link, object, worker));
}

/* An object that no plug-in takes may still have machine code. */
static void submit_to_plugin(linker *link, input_file *object)
{
    if (link->options->plugin && !lto_submit_input(link, object))
        return;
    object->awaits_plugin = false;
    if (!object->is_claimed && is_bitcode(object))
        reject_ir_file(link, object, "LLVM's");
}

bool object_prepare(linker *link, input_file *object)
{
    if (UNLIKELY(object->is_claimed) && link->lto->has_compiled) {
        reject_ir_file(link, object, "");
        report_merge(link->report, &object->report);
        return false;
    }
    if (object->is_named)
        return true;
    object_open(link, object, &link->workers[0]);
    if (object->awaits_plugin && !object->report.error_count)
        submit_to_plugin(link, object);
    symbols_reserve(link, object_name_count(object));
    object_read_names(link, object, &link->workers[0]);
    report_merge(link->report, &object->report);
    return object->is_named;
}
