/* ELF as a source sees it: section attributes, special names and directives. */
#include "asm/nasm/format/elf.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/literal.h"

#include <elf.h>

enum {
    WORD = UINT8_MAX, /* as wide as a pointer */
    DATA = SHF_ALLOC | SHF_WRITE,
};

static const struct {
    char name[16];
    uint32_t type;
    uint32_t flags;
    uint8_t alignment;
} standard_sections[] = {
    {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 16},
    {".rodata", SHT_PROGBITS, SHF_ALLOC, 4},
    {".data", SHT_PROGBITS, DATA, 4},
    {".bss", SHT_NOBITS, DATA, 4},
    {".lrodata", SHT_PROGBITS, SHF_ALLOC, 4},
    {".ldata", SHT_PROGBITS, DATA, 4},
    {".lbss", SHT_NOBITS, DATA, 4},
    {".tdata", SHT_PROGBITS, DATA | SHF_TLS, 4},
    {".tbss", SHT_NOBITS, DATA | SHF_TLS, 4},
    {".preinit_array", SHT_PREINIT_ARRAY, SHF_ALLOC, WORD},
    {".init_array", SHT_INIT_ARRAY, SHF_ALLOC, WORD},
    {".fini_array", SHT_FINI_ARRAY, SHF_ALLOC, WORD},
    {".comment", SHT_PROGBITS, 0, 1},
    {".note", SHT_NOTE, 0, 4},
    {"", SHT_PROGBITS, SHF_ALLOC, 1}, /* any other */
};

static const struct {
    char name[16];
    uint32_t type;
    uint32_t flag; /* "no" before the name clears it */
    uint8_t entry_size;
    uint8_t alignment;
} attribute_words[] = {
    {"alloc", .flag = SHF_ALLOC},
    {"exec", .flag = SHF_EXECINSTR},
    {"write", .flag = SHF_WRITE},
    {"tls", .flag = SHF_TLS},
    {"merge", .flag = SHF_MERGE},
    {"strings", .flag = SHF_STRINGS},
    {"progbits", .type = SHT_PROGBITS},
    {"nobits", .type = SHT_NOBITS},
    {"note", .type = SHT_NOTE},
    {"preinit_array", .type = SHT_PREINIT_ARRAY},
    {"init_array", .type = SHT_INIT_ARRAY},
    {"fini_array", .type = SHT_FINI_ARRAY},
    {"byte", .entry_size = 1, .alignment = 1},
    {"word", .entry_size = 2, .alignment = 2},
    {"dword", .entry_size = 4, .alignment = 4},
    {"qword", .entry_size = 8, .alignment = 8},
    {"tword", .entry_size = 10, .alignment = 2},
    {"tbyte", .entry_size = 10, .alignment = 2},
    {"oword", .entry_size = 16, .alignment = 16},
    {"xword", .entry_size = 16, .alignment = 16},
    {"yword", .entry_size = 32, .alignment = 32},
    {"zword", .entry_size = 64, .alignment = 64},
    {"pointer", .entry_size = WORD, .alignment = WORD},
};

/* The attributes in one directive. Zero means unspecified. */
typedef struct {
    uint32_t type;
    uint64_t flags_given;
    uint64_t flags;
    uint64_t alignment;
    uint64_t entry_alignment;
    uint64_t entry_size;
} section_request;

static uint64_t get_type_size(const asm_state *as, uint8_t size)
{
    const elf_target *target = as->format_state;
    return size == WORD ? target->word_size : size;
}

static bool is_array(uint32_t type)
{
    return type == SHT_PREINIT_ARRAY || type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY;
}

/* word = flag | "no" flag | "readonly" | type | size ["*" count] */
static bool read_word(asm_state *as, lode_string word, section_request *request)
{
    if (word_is(word, "readonly"))
        word = STRING("nowrite");
    int64_t count = 1;
    lode_string count_text = word;
    word = words_consume_until(&count_text, '*');
    if (count_text.size)
        literal_read_integer(count_text, &count);
    lode_string negated = word;
    bool has_no = words_consume_prefix(&negated, "no");
    for (size_t index = 0; index < COUNT_OF(attribute_words); index++) {
        uint32_t flag = attribute_words[index].flag;
        bool clears = has_no && flag;
        if (!word_is(clears ? negated : word, attribute_words[index].name))
            continue;
        request->flags_given |= flag;
        request->flags = clears ? request->flags & ~(uint64_t)flag : request->flags | flag;
        if (attribute_words[index].type)
            request->type = attribute_words[index].type;
        if (attribute_words[index].entry_size) {
            request->entry_size =
                get_type_size(as, attribute_words[index].entry_size) * (uint64_t)count;
            request->entry_alignment = get_type_size(as, attribute_words[index].alignment);
        }
        return true;
    }
    return false;
}

static section_request read_request(asm_state *as, lode_string text)
{
    section_request request = {};
    for (format_attribute attribute; format_consume_attribute(&text, &attribute);) {
        uint64_t alignment;
        if (!word_is(attribute.name, "align")) {
            if (!read_word(as, attribute.name, &request))
                asm_warn(as, WARNING_OTHER, AT_LINE, "'%.*s' is not a section attribute in ELF",
                         STRING_ARGS(attribute.name));
        } else if (format_read_alignment(as, attribute.value, &alignment) &&
                   alignment > request.alignment) {
            request.alignment = alignment;
        }
    }
    if (is_array(request.type) && !request.entry_size) {
        request.entry_size = get_type_size(as, WORD);
        request.entry_alignment = request.entry_size;
    }
    return request;
}

static void set_up_section(const asm_state *as, asm_section *section,
                           const section_request *request)
{
    size_t usual = 0;
    while (*standard_sections[usual].name &&
           strcmp(standard_sections[usual].name, section->name.data) != 0)
        usual++;
    section->type = request->type ? request->type : standard_sections[usual].type;
    section->flags = (standard_sections[usual].flags & ~request->flags_given) | request->flags;
    section->has_contents = section->type != SHT_NOBITS;
    if (!request->alignment)
        section_raise_alignment(section, get_type_size(as, standard_sections[usual].alignment));
    if (is_array(standard_sections[usual].type) && !request->entry_size)
        section->entry_size = get_type_size(as, WORD);
}

static bool is_reserved(lode_string name)
{
    static const char *const names[] = {".shstrtab", ".strtab", ".symtab", ".symtab_shndx"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (string_equal(name, string_from(names[index])))
            return true;
    }
    return false;
}

/* What every declaration does, the first or a later one. */
static void apply_request(asm_state *as, asm_section *section, const section_request *request)
{
    if ((request->type && request->type != section->type) ||
        (section->flags & request->flags_given) != request->flags ||
        (request->entry_size && section->entry_size && request->entry_size != section->entry_size))
        asm_warn(as, WARNING_OTHER, AT_LINE, "'%s' keeps the attributes of its first declaration",
                 section->name.data);
    section_raise_alignment(section,
                            request->alignment ? request->alignment : request->entry_alignment);
    if (!section->entry_size)
        section->entry_size = request->entry_size;
    if (request->flags & SHF_MERGE && !section->entry_size) {
        if (!(section->flags & SHF_STRINGS))
            asm_error(as, AT_LINE, "'merge' needs the size of an entry, or 'strings'");
        section->entry_size = 1;
    }
}

static asm_section *select_section(asm_state *as, lode_string name, lode_string attributes)
{
    section_request request = read_request(as, attributes);
    asm_section *section = section_find(as, name);
    if (!section && is_reserved(name)) {
        asm_error(as, AT_LINE, "the section '%.*s' is ELF's own", STRING_ARGS(name));
        return nullptr;
    }
    if (!section)
        section = section_create(as, SECTION_REAL, name);
    if (!section->is_declared) {
        set_up_section(as, section, &request);
        section_declare(as, section);
    }
    apply_request(as, section, &request);
    return section;
}

static asm_section *start_format(asm_state *as)
{
    static const char *const special_names[ELF_WRT_COUNT] = {
        [ELF_WRT_GOTPC] = "..gotpc", [ELF_WRT_GOTOFF] = "..gotoff",     [ELF_WRT_GOT] = "..got",
        [ELF_WRT_PLT] = "..plt",     [ELF_WRT_GOTTPOFF] = "..gottpoff", [ELF_WRT_SYM] = "..sym",
        [ELF_WRT_TLSIE] = "..tlsie",
    };
    as->format_state = arena_copy(as->arena, as->format->details, sizeof(elf_target));
    for (elf_wrt wrt = ELF_WRT_GOTPC; wrt < ELF_WRT_COUNT; wrt++)
        format_define_special(as, special_names[wrt], wrt);
    return section_create(as, SECTION_REAL, STRING(".text"));
}

/* osabi = "osabi" number ["," version] */
static bool run_directive(asm_state *as, asm_directive *directive)
{
    if (!atom_is_word(directive->name, "osabi"))
        return false;
    asm_parser *parser = &directive->parser;
    int64_t abi;
    int64_t version = 0;
    if (!expression_observe_number(parser, "osabi", &abi) ||
        (parser_consume(parser, ',') && !expression_observe_number(parser, "osabi", &version)))
        return true;
    if ((uint64_t)abi > UINT8_MAX || (uint64_t)version > UINT8_MAX)
        asm_error(as, AT_LINE, "'osabi' takes numbers from 0 to 255");
    elf_target *target = as->format_state;
    target->os_abi = (uint8_t)abi;
    target->abi_version = (uint8_t)version;
    return true;
}

/* NASM's symbol table starts with the file and all sections. */
static void add_leading_symbols(asm_state *as, object_file *object)
{
    object_add_symbol(object, (object_symbol){.name = string_from(as->options->source_path),
                                              .section = OBJECT_ABSOLUTE,
                                              .type = OBJECT_FILE});
    VECTOR_EACH (section, &object->sections)
        object_get_section_symbol(object, *section);
}

static void write_file(asm_state *as, lode_buffer *out)
{
    if (section_default_is_used(as))
        select_section(as, as->default_section->name, STRING(""));
    object_file object = {.arena = as->arena};
    format_add_sections(as, &object);
    add_leading_symbols(as, &object);
    if (as->debug_format)
        elf_add_dwarf(as, &object);
    elf_add_symbols(as, &object);
    VECTOR_EACH (section, &as->sections)
        elf_add_relocations(as, &object, *section);
    if (!as->messages.has_error)
        format_report_writer_error(as, elf_write_object(&object, as->format_state, out));
    object_free(&object);
}

static const char macros[] = "%imacro osabi 1+.nolist\n"
                             "    [osabi %1]\n"
                             "%endmacro\n";

#define ELF_FORMAT(format_name, text, initial_bits, ...) \
    {                                                    \
        .name = (format_name),                           \
        .family = "elf",                                 \
        .description = (text),                           \
        .extension = ".o",                               \
        .debug_formats = "dwarf",                        \
        .macros = macros,                                \
        .details = &(const elf_target){__VA_ARGS__},     \
        .bits = (initial_bits),                          \
        .start = start_format,                           \
        .select_section = select_section,                \
        .write = write_file,                             \
        .run_directive = run_directive,                  \
        .directive_names = "osabi",                      \
    }

const asm_format elf32_format =
    ELF_FORMAT("elf32", "ELF for i386", 32, EM_386, 4, .has_addends = false);
const asm_format elf64_format =
    ELF_FORMAT("elf64", "ELF for x86-64", 64, EM_X86_64, 8, .has_addends = true);
const asm_format elfx32_format = ELF_FORMAT("elfx32", "ELF for x86-64 with 32-bit pointers", 64,
                                            EM_X86_64, 4, .has_addends = true);
