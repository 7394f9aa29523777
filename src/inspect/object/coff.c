/* A COFF object or a PE image as objdump sees it. */
#include "inspect/object/object.h"

enum {
    SELECTION_OFFSET = 14 /* in the auxiliary record of a section's symbol */
};

static void set_format_name(dump_object *object)
{
    const coff_file *file = &object->coff;
    object->address_digits = 2 * coff_word_size(file);
    if (file->machine == COFF_MACHINE_AMD64) {
        object->format_name = file->is_image        ? "pei-x86-64"
                              : file->is_big_object ? "pe-bigobj-x86-64"
                                                    : "pe-x86-64";
        object->machine_name = "i386:x86-64";
        object->code_bits = 64;
        object->isa = DISASM_X86;
    } else if (file->machine == COFF_MACHINE_I386) {
        object->format_name = file->is_image        ? "pei-i386"
                              : file->is_big_object ? "pe-bigobj-i386"
                                                    : "pe-i386";
        object->machine_name = "i386";
        object->code_bits = 32;
        object->isa = DISASM_X86;
    } else {
        object->format_name = file->is_image ? "pei" : "pe";
        object->machine_name = "UNKNOWN!";
    }
}

static unsigned get_file_flags(const coff_file *file)
{
    return (file->flags & COFF_FILE_NO_RELOCATIONS ? 0 : FILE_HAS_RELOC) |
           (file->flags & COFF_FILE_EXECUTABLE ? FILE_EXEC_P | FILE_D_PAGED : 0) |
           (file->flags & COFF_FILE_NO_LINE_NUMBERS ? 0 : FILE_HAS_LINENO) |
           (file->flags & COFF_FILE_NO_DEBUG_INFORMATION ? 0 : FILE_HAS_DEBUG) |
           (file->flags & COFF_FILE_NO_LOCAL_SYMBOLS ? 0 : FILE_HAS_LOCALS) |
           (file->symbol_count ? FILE_HAS_SYMS : 0);
}

/* ---- Sections ---- */

static unsigned get_section_flags(const coff_section *header)
{
    lode_string name = header->name;
    bool is_debug =
        string_starts_with(name, STRING(".debug")) || string_starts_with(name, STRING(".zdebug")) ||
        string_starts_with(name, STRING(".stab")) || string_starts_with(name, STRING(".gnu_debug"));
    unsigned flags = header->raw_offset ? SECTION_CONTENTS : 0;
    if (header->relocation_count)
        flags |= SECTION_RELOC;
    if (!(header->flags & COFF_SECTION_WRITE))
        flags |= SECTION_READONLY;
    if (!(header->flags & COFF_SECTION_READ))
        flags |= SECTION_NOREAD;
    if (header->flags & COFF_SECTION_SHARED)
        flags |= SECTION_SHARED;
    if (header->flags & COFF_SECTION_EXECUTE)
        flags |= SECTION_CODE;
    if (header->flags & COFF_SECTION_CODE)
        flags |= SECTION_CODE | SECTION_ALLOC | SECTION_LOAD;
    if (header->flags & COFF_SECTION_DATA)
        flags |= is_debug ? SECTION_DEBUGGING : SECTION_DATA | SECTION_ALLOC | SECTION_LOAD;
    if (header->flags & COFF_SECTION_ZEROED)
        flags |= SECTION_ALLOC;
    if (string_equal(header->name, STRING(".reloc"))) /* only the loader reads it */
        flags &= ~(unsigned)SECTION_ALLOC;
    if (header->flags & COFF_SECTION_FOR_LINKER ||
        (is_debug && header->flags & COFF_SECTION_DISCARDABLE))
        flags |= SECTION_DEBUGGING;
    if (header->flags & COFF_SECTION_REMOVED && !is_debug)
        flags |= SECTION_EXCLUDE;
    return flags;
}

/* An image may omit the alignment; objdump then derives it from the name. */
static unsigned alignment_power(const dump_object *object, const coff_section *header,
                                unsigned flags)
{
    unsigned field = header->flags >> COFF_ALIGNMENT_SHIFT & 15;
    if (field)
        return field - 1;
    if (flags & SECTION_DEBUGGING && string_starts_with(header->name, STRING(".debug")))
        return 0;
    bool is_usual = string_starts_with(header->name, STRING(".text")) ||
                    string_starts_with(header->name, STRING(".data")) ||
                    string_starts_with(header->name, STRING(".rdata")) ||
                    string_equal(header->name, STRING(".bss"));
    return is_usual && object->code_bits == 64 ? 4 : 2;
}

static dump_section read_section(const dump_object *object, uint32_t index)
{
    const coff_file *file = &object->coff;
    coff_section header = coff_section_at(file, index);
    bool is_padded = file->is_image && header.raw_size > header.virtual_size;
    bool is_zeroed = header.flags & COFF_SECTION_ZEROED && (!file->is_image || !header.raw_size);
    dump_section section = {
        .name = header.name,
        .address = header.address ? file->image.base + header.address : 0,
        .size =
            header.virtual_size && (is_padded || is_zeroed) ? header.virtual_size : header.raw_size,
        .offset = header.raw_offset,
        .flags = get_section_flags(&header),
        .header = index,
    };
    section.load_address = section.address;
    section.alignment_power = alignment_power(object, &header, section.flags);
    return section;
}

static unsigned get_selection_flag(const coff_symbol *symbol)
{
    switch (symbol->auxiliary_count ? symbol->auxiliary.data[SELECTION_OFFSET] : 0) {
    case COFF_SELECT_ONE_ONLY:
        return SECTION_ONCE_ONE_ONLY;
    case COFF_SELECT_SAME_SIZE:
        return SECTION_ONCE_SAME_SIZE;
    case COFF_SELECT_SAME_CONTENTS:
        return SECTION_ONCE_SAME_CONTENTS;
    default:
        return SECTION_ONCE_DISCARD;
    }
}

/* A COMDAT section's first symbol has the selection rule, and a later one is its key: the next, or
 * if the section's name has a '$', the one that is named after it. */
static void read_comdats(dump_object *object)
{
    const unsigned once = SECTION_ONCE_DISCARD | SECTION_ONCE_ONE_ONLY | SECTION_ONCE_SAME_SIZE |
                          SECTION_ONCE_SAME_CONTENTS;
    const coff_file *file = &object->coff;
    for (uint32_t index = 0; index < file->symbol_count;
         index = object_next_symbol(object, index)) {
        coff_symbol symbol = coff_symbol_at(file, index);
        if (symbol.section <= 0 || (uint32_t)symbol.section > file->section_count ||
            !(coff_section_at(file, (uint32_t)symbol.section - 1).flags & COFF_SECTION_COMDAT))
            continue;
        dump_section *section = &object->sections.items[symbol.section - 1];
        const char *dollar = memchr(section->name.data, '$', section->name.size);
        lode_string key =
            dollar ? string_skip(section->name, (size_t)(dollar + 1 - section->name.data))
                   : symbol.name;
        size_t underscore = dollar && object->code_bits == 32 && symbol.name.size;
        if (!(section->flags & once))
            section->flags |= get_selection_flag(&symbol);
        else if (!section->comdat_symbol && string_equal(key, string_skip(symbol.name, underscore)))
            section->comdat_symbol = index;
    }
}

bool coff_object_open(dump_object *object)
{
    coff_file *file = &object->coff;
    coff_status status = coff_open(file, object->input->contents);
    if (status == COFF_NOT_COFF)
        OBJECT_ERROR(object, "file format not recognized: it is not ELF, COFF, PE or an archive%s",
                     object->reading.format_hint ? object->reading.format_hint : "");
    else if (status != COFF_OK)
        OBJECT_ERROR(object, "%s", coff_status_text(status));
    if (status != COFF_OK)
        return false;
    object->format = FORMAT_COFF;
    object->flags = get_file_flags(file);
    object->entry = file->image.entry ? file->image.base + file->image.entry : 0;
    set_format_name(object);
    for (uint32_t index = 0; index < file->section_count; index++)
        VECTOR_PUSH(&object->sections, read_section(object, index));
    if (object->reading.reads_comdats && !file->is_image)
        read_comdats(object);
    return true;
}

elf_bytes coff_object_get_contents(dump_object *object, const dump_section *section)
{
    lode_string file = object->input->contents;
    size_t start = min_u64(section->offset, file.size);
    size_t size = min_u64(section->size, file.size - start);
    if (size < section->size)
        OBJECT_ERROR(object, "cannot read section '%.*s': %s", STRING_ARGS(section->name),
                     coff_status_text(COFF_TRUNCATED_CONTENTS));
    return (elf_bytes){(const uint8_t *)file.data + start, size};
}

/* ---- Symbols and relocations ---- */

static uint16_t get_symbol_flags(const coff_symbol *symbol)
{
    uint16_t function = coff_is_function(symbol) ? SYMBOL_FUNCTION : 0;
    switch (symbol->storage_class) {
    case COFF_CLASS_EXTERNAL:
        return symbol->section ? SYMBOL_GLOBAL | function : 0;
    case COFF_CLASS_WEAK:
        return SYMBOL_WEAK | function;
    case COFF_CLASS_STATIC:
    case COFF_CLASS_LABEL:
        return symbol->section == COFF_SYMBOL_DEBUG ? SYMBOL_DEBUGGING : SYMBOL_LOCAL;
    case COFF_CLASS_FILE:
        return SYMBOL_FILE | SYMBOL_DEBUGGING;
    default:
        return SYMBOL_DEBUGGING;
    }
}

/* The name of a source file fills the auxiliary records, or is in the string table. */
static lode_string get_source_name(const coff_file *file, const coff_symbol *symbol)
{
    lode_string text = symbol->auxiliary;
    if (coff_number(text.data, 4) == 0)
        return coff_string_at(file, coff_number(text.data + 4, 4));
    return string_slice(text, 0, strnlen(text.data, text.size));
}

dump_symbol coff_object_get_symbol(const dump_object *object, uint32_t index)
{
    coff_symbol record = coff_symbol_at(&object->coff, index);
    dump_symbol symbol = {.name = record.name,
                          .address = record.value,
                          .section = IN_ABSOLUTE,
                          .flags = get_symbol_flags(&record)};
    if (record.storage_class == COFF_CLASS_FILE && record.auxiliary_count)
        symbol.name = get_source_name(&object->coff, &record);
    if (record.section == COFF_SYMBOL_UNDEFINED) {
        symbol.section = record.value ? IN_COMMON : IN_OTHER_FILE;
    } else if (record.section > 0 && (size_t)record.section <= object->sections.count) {
        symbol.section = (uint32_t)record.section - 1;
        symbol.address += object->sections.items[symbol.section].address;
    }
    return symbol;
}

relocation_run coff_object_get_relocations(dump_object *object, const dump_section *section)
{
    coff_section header = coff_section_at(&object->coff, section->header);
    relocation_run run = {.base = header.address};
    coff_status status = coff_open_relocations(&object->coff, &header, &run.coff);
    if (status == COFF_OK)
        run.count = run.coff.count;
    else
        OBJECT_ERROR(object, "cannot read section '%.*s': %s", STRING_ARGS(section->name),
                     coff_status_text(status));
    return run;
}

/* The true addend is in the section's bytes. objdump shows the symbol's value, negated. */
dump_relocation coff_object_get_relocation(const dump_object *object, const relocation_run *run,
                                           size_t index)
{
    coff_relocation entry = coff_relocation_at(&run->coff, (uint32_t)index);
    dump_relocation relocation = {
        .address = entry.address - run->base, .type = entry.type, .symbol = entry.symbol};
    if (entry.symbol < object->coff.symbol_count)
        relocation.addend = -(int64_t)coff_symbol_at(&object->coff, entry.symbol).value;
    return relocation;
}

lode_string coff_object_get_relocation_name(const dump_object *object, uint32_t type)
{
    static const char amd64[][28] = {
        "IMAGE_REL_AMD64_ABSOLUTE", "IMAGE_REL_AMD64_ADDR64",  "IMAGE_REL_AMD64_ADDR32",
        "IMAGE_REL_AMD64_ADDR32NB", "IMAGE_REL_AMD64_REL32",   "IMAGE_REL_AMD64_REL32_1",
        "IMAGE_REL_AMD64_REL32_2",  "IMAGE_REL_AMD64_REL32_3", "IMAGE_REL_AMD64_REL32_4",
        "IMAGE_REL_AMD64_REL32_5",  "IMAGE_REL_AMD64_SECTION", "IMAGE_REL_AMD64_SECREL",
        "IMAGE_REL_AMD64_SECREL7",
    };
    static const char i386[][9] = {[0x1] = "16",     [0x6] = "dir32",    [0x7] = "rva32",
                                   [0xa] = "secidx", [0xb] = "secrel32", [0x14] = "DISP32"};
    const char *name = "";
    if (object->code_bits == 64 && type < COUNT_OF(amd64))
        name = amd64[type];
    else if (object->code_bits == 32 && type < COUNT_OF(i386))
        name = i386[type];
    return string_from(*name ? name : "UNKNOWN");
}
