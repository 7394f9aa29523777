/* Turns the command line into a flat list of objects, shared libraries and archives, and reads the
 * scripts. Of an archive, only the index is read. */
#include "link/input/inputs.h"

#include "base/text_file.h"
#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/target/target.h"

#include <errno.h>

enum {
    MAX_SCRIPT_DEPTH = 16,
};

typedef struct {
    linker *link;
    lode_map library_numbers; /* archives found by -l: the position in `archives` plus one */
    const char *script_path;  /* of the script that names the current input */
    unsigned script_depth;
    unsigned group_depth;
    link_archive *virtual_archive; /* between --start-lib and --end-lib */
    uint64_t size;                 /* of the objects that will probably be linked */
} input_reader;

static void add_input(input_reader *reader, const link_input *input);

static void add_source(linker *link, link_source source)
{
    VECTOR_PUSH(&link->sources, source);
}

static void add_member(linker *link, link_archive *archive, uint64_t offset)
{
    VECTOR_PUSH(&link->members, (link_member){archive, offset, NULL});
    archive->member_count++;
}

static int compare_offsets(const void *left, const void *right)
{
    return compare_numbers(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* For an index that is not in the order of the members, such as one that is sorted by name. */
static void number_unordered_members(linker *link, link_archive *archive)
{
    typedef struct {
        uint64_t offset;
        size_t position;
    } index_entry;
    index_entry *entries = ARENA_ARRAY(&link->arena, index_entry, archive->lazy_symbol_count);
    for (size_t position = 0; position < archive->lazy_symbol_count; position++)
        entries[position] =
            (index_entry){archive_index_offset(&archive->file.index, position), position};
    qsort(entries, archive->lazy_symbol_count, sizeof *entries, compare_offsets);
    link->members.count = archive->first_member;
    archive->member_count = 0;
    for (size_t index = 0; index < archive->lazy_symbol_count; index++) {
        if (index == 0 || entries[index].offset != entries[index - 1].offset)
            add_member(link, archive, entries[index].offset);
        archive->lazy_symbols[entries[index].position].member = (uint32_t)link->members.count - 1;
    }
}

static void list_lazy_symbols(linker *link, link_archive *archive)
{
    const archive_index *index = &archive->file.index;
    if (!index->offset_size && archive->file.first_member < archive->file.bytes.size) {
        report_error(link->report, FILE_LOCATION(archive->path),
                     "the archive has no symbol index; run ranlib to add one");
    }
    archive->lazy_symbol_count = index->count;
    archive->lazy_symbols = ARENA_ARRAY(&link->arena, lazy_symbol, index->count);
    VECTOR_PUSH(&link->archives, archive);
    uint64_t previous_offset = 0;
    for (size_t position = 0; position < index->count; position++) {
        uint64_t offset = archive_index_offset(index, position);
        if (offset < previous_offset) {
            number_unordered_members(link, archive);
            return;
        }
        if (position == 0 || offset > previous_offset)
            add_member(link, archive, offset);
        archive->lazy_symbols[position].member = (uint32_t)link->members.count - 1;
        previous_offset = offset;
    }
}

static archive_status add_every_member(linker *link, link_archive *archive)
{
    archive_member member;
    for (uint64_t offset = archive->file.first_member; offset < archive->file.bytes.size;
         offset = member.next) {
        archive_status status = archive_get_member(&archive->file, offset, &member);
        if (status != ARCHIVE_OK)
            return status;
        link_member loc = {archive, offset, NULL};
        add_source(link, (link_source){SOURCE_OBJECT,
                                       .object = get_member_object(link, &loc, &link->arena)});
    }
    return ARCHIVE_OK;
}

static void add_archive(linker *link, const link_input *input, found_file file)
{
    link_archive *archive = ARENA_NEW(&link->arena, link_archive);
    archive->path = file.path;
    archive->first_member = (uint32_t)link->members.count;
    archive_status status = archive_open(&archive->file, file.contents);
    if (status == ARCHIVE_OK && input->is_whole_archive) {
        status = add_every_member(link, archive);
    } else if (status == ARCHIVE_OK) {
        list_lazy_symbols(link, archive);
        add_source(link, (link_source){SOURCE_ARCHIVE, .archive = archive});
    }
    if (status != ARCHIVE_OK)
        report_error(link->report, FILE_LOCATION(file.path), "%s", archive_status_text(status));
}

static bool is_shared_library(lode_string contents)
{
    elf_file elf;
    return elf_open(&elf, contents.data, contents.size) == ELF_OK && elf.header.type == ET_DYN;
}

static void add_object(input_reader *reader, const link_input *input, found_file file)
{
    linker *link = reader->link;
    input_file *object = ARENA_NEW(&link->arena, input_file);
    object->path = file.path;
    object->contents = file.contents;
    if (!is_shared_library(file.contents)) {
        if (reader->virtual_archive && !input->is_whole_archive)
            VECTOR_PUSH(&link->members, (link_member){reader->virtual_archive, .object = object});
        else
            add_source(link, (link_source){SOURCE_OBJECT, .object = object});
        return;
    }
    if (input->is_static || link->options->is_relocatable) {
        report_error(link->report, FILE_LOCATION(file.path),
                     "a shared library cannot be linked statically");
        return;
    }
    /* A library with no name of its own is recorded as the user named it. */
    object->library = ARENA_NEW(&link->arena, shared_file);
    object->library->soname =
        input->kind == LINK_INPUT_LIBRARY ? strrchr(file.path, '/') + 1 : file.path;
    object->library->is_needed_by_path = input->is_needed_by_path;
    object->library->searches_dependencies = input->searches_dependencies;
    add_source(link, (link_source){SOURCE_LIBRARY, input->is_as_needed, .object = object});
}

static void move_last_to_front(linker *link)
{
    link_source *sources = link->sources.items;
    link_source last = *VECTOR_LAST(&link->sources);
    memmove(sources + 1, sources, (link->sources.count - 1) * sizeof *sources);
    sources[0] = last;
}

/* The files that a script names take the settings of the script's own place on the command line. */
static void add_script(input_reader *reader, const link_input *input, script_source source)
{
    linker *link = reader->link;
    if (reader->script_depth == MAX_SCRIPT_DEPTH) {
        report_error(link->report, FILE_LOCATION(source.path), "scripts nest more than %d deep",
                     MAX_SCRIPT_DEPTH);
        return;
    }
    input_vector inputs = {0};
    script_read(link, source, input->kind == LINK_INPUT_SCRIPT, &inputs);
    if (!link->target && link->script->format)
        link->target = find_target_by_format(link->script->format->text);
    const char *outer_path = reader->script_path;
    reader->script_path = source.path;
    reader->script_depth++;
    for (size_t index = 0; index < inputs.count && !link->report->error_count; index++) {
        link_input *inner = &inputs.items[index];
        if (!link_remap_input(link->options, inner))
            continue;
        inner->searches_dependencies = input->searches_dependencies;
        inner->is_static = input->is_static;
        inner->is_whole_archive = input->is_whole_archive;
        inner->is_as_needed |= input->is_as_needed;
        size_t source_count = link->sources.count;
        add_input(reader, inner);
        if (inner->is_first && link->sources.count == source_count + 1)
            move_last_to_front(link);
    }
    reader->script_depth--;
    reader->script_path = outer_path;
    VECTOR_FREE(&inputs);
}

static bool is_text(lode_string bytes)
{
    decoded_text decoded = text_file_decode(bytes);
    if (decoded.error)
        return true; /* the script parser reports it */
    lode_string contents = decoded.text;
    for (size_t index = 0; index < min_u64(contents.size, 256); index++) {
        unsigned char byte = (unsigned char)contents.data[index];
        if (byte == 0x7f || (byte < ' ' && (byte < '\t' || byte > '\r')))
            return false;
    }
    return true;
}

static uint64_t estimate_linked_size(const link_input *input, lode_string contents)
{
    if (archive_has_magic(contents) && !input->is_whole_archive)
        return contents.size / 4;
    return is_shared_library(contents) ? contents.size / 64 : contents.size;
}

static void add_file(input_reader *reader, const link_input *input, found_file file)
{
    linker *link = reader->link;
    reader->size += estimate_linked_size(input, file.contents);
    if (!link->target)
        link->target = input->is_raw ? get_default_emulation(nullptr)->target
                                     : get_object_target(file.contents);
    if (input->is_raw)
        add_object(reader, input, (found_file){file.path, wrap_binary_file(link, file)});
    else if (archive_has_magic(file.contents))
        add_archive(link, input, file);
    else if (is_text(file.contents))
        add_script(reader, input, (script_source){file.path, file.contents});
    else
        add_object(reader, input, file);
}

/* Compilers name an archive such as libgcc several times. It is read once. */
static void add_library(input_reader *reader, const link_input *input)
{
    linker *link = reader->link;
    lode_string key = arena_format(&link->arena, "%d%s", input->is_static, input->name);
    uint32_t number = input->is_whole_archive ? 0 : map_get(&reader->library_numbers, key);
    if (number) {
        add_source(link,
                   (link_source){SOURCE_ARCHIVE, .archive = link->archives.items[number - 1]});
        return;
    }
    found_file file;
    if (!find_library(link, input->name, input->is_static, &file)) {
        run_error_script(link, "missing-lib", arena_format(&link->arena, "-l%s", input->name));
        report_error(link->report, NULL, "cannot find -l%s", input->name);
        if (input->is_static && find_library(link, input->name, false, &file))
            report_note(link->report, NULL, "there is %s, but a static link needs an archive",
                        file.path);
        return;
    }
    add_file(reader, input, file);
    if (link->archives.count && (*VECTOR_LAST(&link->archives))->path == file.path)
        map_insert(&reader->library_numbers, key)->id = (uint32_t)link->archives.count;
}

/* An absolute path in a script under the system root is under it too. A relative one is tried
 * beside the script, in the current directory, and in the library directories. */
static bool find_for_script(input_reader *reader, const char *name, found_file *file)
{
    linker *link = reader->link;
    const char *script = reader->script_path;
    const char *root = link->options->sysroot ? link->options->sysroot : "";
    bool is_under_root = string_starts_with(string_from(script), string_from(root));
    const char *expanded = expand_sysroot(link, name);
    if (expanded != name)
        return open_file(link, expanded, file) == 0;
    if (name[0] == '/' && is_under_root)
        return open_file(link, arena_format(&link->arena, "%s%s", root, name).data, file) == 0;
    const char *slash = strrchr(script, '/');
    if (slash && name[0] != '/') {
        lode_string path =
            arena_format(&link->arena, "%.*s/%s", (int)(slash - script), script, name);
        if (open_file(link, path.data, file) == 0)
            return true;
    }
    return open_file(link, name, file) == 0 || find_in_directories(link, name, file);
}

static void add_path_from_script(input_reader *reader, const link_input *input)
{
    found_file file;
    if (find_for_script(reader, input->name, &file)) {
        add_file(reader, input, file);
        return;
    }
    report_error(reader->link->report, FILE_LOCATION(input->name), "cannot open: %s",
                 strerror(ENOENT));
    report_note(reader->link->report, NULL, "%s requests it", reader->script_path);
}

static bool load_described_file(void *context, const char *name, const char *script_path)
{
    input_reader *reader = context;
    reader->script_path = script_path;
    found_file file;
    if (!find_for_script(reader, name, &file))
        return false;
    add_file(reader, &(link_input){LINK_INPUT_PATH, .name = name}, file);
    return true;
}

static void add_named_file(input_reader *reader, const link_input *input, const opened_file *opened)
{
    linker *link = reader->link;
    const char *path = expand_sysroot(link, input->name);
    found_file file = opened->error ? (found_file){} : keep_file(link, input->name, &opened->file);
    int error = path == input->name ? opened->error : open_file(link, path, &file);
    if (error)
        report_error(link->report, FILE_LOCATION(path), "cannot open: %s", strerror(error));
    else
        add_file(reader, input, file);
}

static bool require_script(linker *link, const char *name, script_source *source)
{
    if (find_script(link, name, source))
        return true;
    report_error(link->report, FILE_LOCATION(name), "cannot open the script: %s", strerror(ENOENT));
    return false;
}

static void end_group(input_reader *reader)
{
    if (reader->group_depth == 0) {
        report_error(reader->link->report, NULL, "--end-group has no --start-group before it");
        return;
    }
    reader->group_depth--;
    add_source(reader->link, (link_source){.kind = SOURCE_GROUP_END});
}

static void delimit_lazy_objects(input_reader *reader, bool is_start)
{
    if (is_start == (reader->virtual_archive != nullptr))
        report_error(reader->link->report, NULL, "%s",
                     is_start ? "--start-lib cannot be nested"
                              : "--end-lib has no --start-lib before it");
    reader->virtual_archive = is_start ? add_virtual_archive(reader->link) : nullptr;
}

static void add_symbols_file(linker *link, const char *name)
{
    input_file *object = import_symbols_file(link, expand_sysroot(link, name));
    if (object)
        add_source(link, (link_source){SOURCE_OBJECT, .object = object});
}

static void add_input(input_reader *reader, const link_input *input)
{
    script_source source;
    switch (input->kind) {
    case LINK_INPUT_PATH:
        add_path_from_script(reader, input);
        break;
    case LINK_INPUT_LIBRARY:
        add_library(reader, input);
        break;
    case LINK_INPUT_MEMORY:
        add_file(reader, input, (found_file){input->name, input->contents});
        break;
    case LINK_INPUT_GROUP_START:
        reader->group_depth++;
        add_source(reader->link, (link_source){.kind = SOURCE_GROUP_START});
        break;
    case LINK_INPUT_GROUP_END:
        end_group(reader);
        break;
    case LINK_INPUT_LAZY_START:
    case LINK_INPUT_LAZY_END:
        delimit_lazy_objects(reader, input->kind == LINK_INPUT_LAZY_START);
        break;
    case LINK_INPUT_SYMBOLS:
        add_symbols_file(reader->link, input->name);
        break;
    case LINK_INPUT_SCRIPT:
        source = (script_source){input->name, input->contents};
        if (source.text.data || require_script(reader->link, input->name, &source))
            add_script(reader, input, source);
        break;
    case LINK_INPUT_ASSIGNMENT:
        script_read_assignment(reader->link, input->name);
        break;
    }
}

static void finish_script(linker *link)
{
    link_script *script = link->script;
    script_source source;
    VECTOR_EACH (path, &link->options->version_scripts) {
        if (require_script(link, *path, &source))
            script_read_versions(link, source);
    }
    VECTOR_EACH (path, &link->options->dynamic_lists) {
        if (require_script(link, *path, &source))
            script_read_dynamic_list(link, source);
    }
    VECTOR_EACH (path, &link->options->export_lists) {
        if (require_script(link, *path, &source))
            script_read_dynamic_list(link, source);
    }
    VECTOR_EACH (name, &link->options->exported_symbols) {
        lode_string text = string_from(*name);
        VECTOR_PUSH(&script->dynamic_list,
                    (version_pattern){text, VER_NDX_GLOBAL, .is_wildcard = has_wildcard(text)});
    }
    if (script->format && find_target_by_format(script->format->text) != link->target)
        script_error(link, script->format->loc, "the output's format is %s",
                     link->target->format_name);
    if (!script->has_layout && !link->options->is_relocatable)
        script_read(link, script_build_default(link), script_is_bare_metal(link), NULL);
    if (script->has_layout && (link->options->split_size || link->options->split_relocation_count))
        report_error(link->report, NULL,
                     "--split-by-file and --split-by-reloc cannot be used with a linker script");
    script_check_section_ordering(link);
    script_apply_insertions(link);
    script_build_matcher(script);
    script->is_flat_binary |= link->options->is_flat_binary ||
                              (script->reads_raw_files && script->has_layout && !script->format);
    if (script->output_path && link->options->has_default_path)
        link->output_path = script->output_path;
}

static bool select_emulation(linker *link)
{
    link->emulation = find_emulation(string_from(link->options->emulation));
    if (link->emulation) {
        link->target = link->emulation->target;
        return true;
    }
    lode_buffer names = {};
    link_append_emulations(&names);
    report_error(link->report, NULL, "unknown emulation '%s'; the emulations are:%.*s",
                 link->options->emulation, STRING_ARGS(buffer_string(&names)));
    VECTOR_FREE(&names);
    return false;
}

void apply_target_defaults(linker *link)
{
    const link_options *options = link->options;
    if (!link->emulation)
        link->emulation = get_default_emulation(link->target);
    link->target = link->emulation->target;
    link->format = link->target->format;
    link->page_size = options->max_page_size
                          ? options->max_page_size
                          : max_u64(link->target->max_page_size, options->common_page_size);
    link->separates_code = options->separates_code == LINK_DEFAULT
                               ? link->target->separates_code
                               : options->separates_code == LINK_YES;
}

static void read_inputs(input_reader *reader)
{
    linker *link = reader->link;
    const link_options *options = link->options;
    script_source source;
    if (options->section_ordering_path &&
        require_script(link, options->section_ordering_path, &source))
        script_read_section_ordering(link, source);
    const opened_file *opened = open_named_files(link);
    VECTOR_EACH (given, &options->inputs) {
        link_input input = *given;
        input.is_raw |= link->script->reads_raw_files;
        if (input.kind == LINK_INPUT_PATH)
            add_named_file(reader, &input, &opened[given - options->inputs.items]);
        else
            add_input(reader, &input);
    }
    while (reader->group_depth > 0)
        end_group(reader);
    reader->virtual_archive = nullptr;
    if (options->default_script_path && !link->script->has_layout)
        add_input(reader, &(link_input){LINK_INPUT_SCRIPT, .name = options->default_script_path});
    if (!link->report->error_count)
        script_load_named_files(link, load_described_file, reader);
}

/* Returns why the options contradict the kind of output, or NULL. */
static const char *find_option_conflict(const link_options *options)
{
    bool is_shared = options->output_kind == LINK_SHARED;
    if (options->is_relocatable && options->output_kind != LINK_EXECUTABLE)
        return "-r makes an object, and so cannot go with -shared or -pie";
    if (options->is_relocatable && options->omits_section_headers)
        return "-r cannot be used with -z nosectionheader";
    if (options->is_relocatable && options->has_gdb_index)
        return "-r cannot be used with --gdb-index";
    if (options->is_relocatable && options->import_library_path)
        return "-r cannot be used with --out-implib";
    if (!is_shared && (options->filter || options->auxiliary_filters.count))
        return "--filter (-F) and --auxiliary (-f) require -shared";
    if (!options->is_relocatable && (options->split_size || options->split_relocation_count))
        return "--split-by-file and --split-by-reloc require -r";
    if (!is_shared && options->leaves_commons_undefined)
        return "--no-define-common requires -shared";
    return nullptr;
}

void open_inputs(linker *link)
{
    const link_options *options = link->options;
    link->script = ARENA_NEW(&link->arena, link_script);
    VECTOR_PUSH(&link->script->rules, (input_description){0});
    VECTOR_PUSH(&link->members, (link_member){0});
    if (options->emulation && !select_emulation(link))
        return;

    if (find_option_conflict(options)) {
        report_error(link->report, NULL, "%s", find_option_conflict(options));
        return;
    }
    link->script->dissolves_groups = options->dissolves_groups;
    link->script->leaves_commons_undefined = options->leaves_commons_undefined;

    workers_open(link);
    input_reader reader = {.link = link};
    read_inputs(&reader);
    map_free(&reader.library_numbers);
    if (link->sources.count == 0 && !link->report->error_count)
        report_error(link->report, NULL, "no input files");
    if (link->report->error_count)
        return;

    apply_target_defaults(link);
    link->is_position_independent = options->output_kind != LINK_EXECUTABLE;
    VECTOR_EACH (source, &link->sources)
        source->number = (uint32_t)(source - link->sources.items) + 1;
    finish_script(link);
    add_dependency_sources(link);
    workers_engage(link, reader.size);
}

static void release_input_file(input_file *object)
{
    VECTOR_FREE(&object->report.text);
    free(object->symbol_order);
}

void release_inputs(linker *link)
{
    VECTOR_EACH (source, &link->sources) {
        if (source->object)
            release_input_file(source->object);
    }
    VECTOR_EACH (member, &link->members) {
        if (member->object)
            release_input_file(member->object);
    }
    VECTOR_EACH (file, &link->files)
        file_close(file);
    VECTOR_FREE(&link->files);
    VECTOR_FREE(&link->file_paths);
    VECTOR_FREE(&link->sources);
    VECTOR_FREE(&link->archives);
    VECTOR_FREE(&link->members);
    script_free(link->script);
    workers_close(link);
}
