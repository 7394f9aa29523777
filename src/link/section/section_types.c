/* Decides which section types may be copied to the output.
 *
 * A section of an unknown type may hold symbol indexes, offsets or a header, which concatenation
 * would corrupt, so it is never copied. */
#include "link/diagnostics/messages.h"
#include "link/section/input_sections.h"
#include "link/section/sframe.h"
#include "link/target/target.h"

enum {
    ELF_SHT_LLVM_ODRTAB = 0x6fff4c00,
    ELF_SHT_LLVM_LINKER_OPTIONS = 0x6fff4c01,
    ELF_SHT_LLVM_CALL_GRAPH_PROFILE_V0 = 0x6fff4c02,
    ELF_SHT_LLVM_ADDRSIG = 0x6fff4c03,
    ELF_SHT_LLVM_DEPENDENT_LIBRARIES = 0x6fff4c04,
    ELF_SHT_LLVM_BB_ADDR_MAP_V0 = 0x6fff4c08,
    ELF_SHT_LLVM_CALL_GRAPH_PROFILE = 0x6fff4c09,
    ELF_SHT_LLVM_BB_ADDR_MAP = 0x6fff4c0a,
    ELF_SHT_LLVM_OFFLOADING = 0x6fff4c0b,
    ELF_SHT_LLVM_LTO = 0x6fff4c0c,
    ELF_SHT_LLVM_JT_SIZES = 0x6fff4c0d,
    ELF_SHT_LLVM_CFI_JUMP_TABLE = 0x6fff4c0e,
    ELF_SHT_LLVM_CALL_GRAPH = 0x6fff4c0f,
};

/* Other string tables, such as .stabstr, belong to sections that are copied. */
static bool is_name_table(const input_file *object, const elf_section *header)
{
    if (header->offset > object->elf.bytes.size)
        return false;
    const uint8_t *contents = object->elf.bytes.data + header->offset;
    return contents == object->symbols.names.data || contents == object->section_names.data;
}

section_type_class classify_section_type(const linker *link, const input_file *object,
                                         const elf_section *header)
{
    switch (header->type) {
    case SHT_PROGBITS:
    case SHT_NOBITS:
    case SHT_NOTE:
    case SHT_INIT_ARRAY:
    case SHT_FINI_ARRAY:
    case SHT_PREINIT_ARRAY:
    case SHT_GROUP:
    case ELF_SHT_GNU_SFRAME:
    case ELF_SHT_LLVM_LINKER_OPTIONS:
    case ELF_SHT_LLVM_DEPENDENT_LIBRARIES:
    case ELF_SHT_LLVM_BB_ADDR_MAP_V0:
    case ELF_SHT_LLVM_BB_ADDR_MAP:
    case ELF_SHT_LLVM_OFFLOADING:
    case ELF_SHT_LLVM_LTO:
    case ELF_SHT_LLVM_JT_SIZES:
    case ELF_SHT_LLVM_CFI_JUMP_TABLE:
    case ELF_SHT_LLVM_CALL_GRAPH:
        return SECTION_TYPE_CONTENTS;
    case SHT_NULL:
    case SHT_SYMTAB:
    case SHT_SYMTAB_SHNDX:
    case SHT_REL:
    case SHT_RELA:
    case ELF_SHT_CREL:
    /* Optimization hints, which are valid for one object only. */
    case ELF_SHT_LLVM_ODRTAB:
    case ELF_SHT_LLVM_ADDRSIG:
    case ELF_SHT_LLVM_CALL_GRAPH_PROFILE_V0:
    case ELF_SHT_LLVM_CALL_GRAPH_PROFILE:
        return SECTION_TYPE_METADATA;
    case SHT_STRTAB:
        return is_name_table(object, header) ? SECTION_TYPE_METADATA : SECTION_TYPE_CONTENTS;
    default:
        if (header->type == link->target->eh_frame_type ||
            header->type == link->target->attributes.section_type ||
            (header->type == SHT_ARM_EXIDX && link->target->has_exidx))
            return SECTION_TYPE_CONTENTS;
        /* The gABI leaves this range to applications, so its contents are opaque to a linker. */
        return header->type >= SHT_LOUSER && !(header->flags & SHF_ALLOC) ? SECTION_TYPE_CONTENTS
                                                                          : SECTION_TYPE_UNKNOWN;
    }
}

void reject_unknown_section(input_file *object, input_section *section)
{
    bool is_optional = section->type >= SHT_LOOS && section->type <= SHT_HIOS &&
                       !(section->flags & (SHF_ALLOC | SHF_OS_NONCONFORMING));
    report_object(&object->report, is_optional ? SEVERITY_WARNING : SEVERITY_ERROR, object,
                  "section '%s' has the unknown type 0x%x, and %s", section->name, section->type,
                  is_optional ? "is discarded" : "cannot be linked");
    section->is_discarded = true;
    section_set_live(section, false);
}
