#include "inspect/names/elf_names.h"

#include "format/machine_names.h"

static const char os_abis[] =
    "UNIX - System V|UNIX - HP-UX|UNIX - NetBSD|UNIX - GNU|6=UNIX - Solaris|UNIX - AIX|UNIX - IRIX|"
    "UNIX - FreeBSD|UNIX - TRU64|Novell - Modesto|UNIX - OpenBSD|VMS - OpenVMS|"
    "HP - Non-Stop Kernel|AROS|FenixOS|Nuxi CloudABI|Stratus Technologies OpenVOS|51=CUDA";

static const char file_types[] =
    "NONE (None)|REL (Relocatable file)|EXEC (Executable file)|DYN (Shared object file)|"
    "CORE (Core file)";

static const char section_types[] =
    "NULL|PROGBITS|SYMTAB|STRTAB|RELA|HASH|DYNAMIC|NOTE|NOBITS|REL|SHLIB|DYNSYM|14=INIT_ARRAY|"
    "FINI_ARRAY|PREINIT_ARRAY|GROUP|SYMTAB SECTION "
    "INDICES|RELR|0x60000001=ANDROID_REL|ANDROID_RELA|"
    "0x6fff4c00=LLVM_ODRTAB|LLVM_LINKER_OPTIONS|0x6fff4c03=LLVM_ADDRSIG|LLVM_DEPENDENT_LIBRARIES|"
    "LLVM_SYMPART|LLVM_PART_EHDR|LLVM_PART_PHDR|LLVM_BB_ADDR_MAP_V0|LLVM_CALL_GRAPH_PROFILE|"
    "LLVM_BB_ADDR_MAP|LLVM_OFFLOADING|LLVM_LTO|0x6fffff00=ANDROID_RELR|0x6ffffff4=GNU_SFRAME|"
    "GNU_ATTRIBUTES|GNU_HASH|GNU_LIBLIST|CHECKSUM|GNU_OBJECT_ONLY|SUNW_MOVE|SUNW_COMDAT|"
    "SUNW_SYMINFO|VERDEF|VERNEED|VERSYM|0x6ffffff0=VERSYM|"
    "0x6fff4700=GNU_INCREMENTAL_INPUTS|0x7ffffffd=AUXILIARY|0x7fffffff=FILTER";

static const char segment_types[] =
    "NULL|LOAD|DYNAMIC|INTERP|NOTE|SHLIB|PHDR|TLS|NUM|0x6474e550=GNU_EH_FRAME|GNU_STACK|GNU_RELRO|"
    "GNU_PROPERTY|GNU_SFRAME|0x65a3dbe5=OPENBSD_MUTABLE|OPENBSD_RANDOMIZE|OPENBSD_WXNEEDED|OPENBSD_"
    "NOBTCFI|OPENBSD_SYSCALLS|"
    "0x65a41be6=OPENBSD_BOOTDATA";

static const char dynamic_tags[] =
    "NULL|NEEDED|PLTRELSZ|PLTGOT|HASH|STRTAB|SYMTAB|RELA|RELASZ|RELAENT|STRSZ|SYMENT|INIT|FINI|"
    "SONAME|RPATH|SYMBOLIC|REL|RELSZ|RELENT|PLTREL|DEBUG|TEXTREL|JMPREL|BIND_NOW|INIT_ARRAY|"
    "FINI_ARRAY|INIT_ARRAYSZ|FINI_ARRAYSZ|RUNPATH|FLAGS|32=PREINIT_ARRAY|PREINIT_ARRAYSZ|"
    "SYMTAB_SHNDX|RELRSZ|RELR|RELRENT|0x6ffffff0=VERSYM|0x6ffffff9=RELACOUNT|RELCOUNT|FLAGS_1|"
    "VERDEF|VERDEFNUM|VERNEED|VERNEEDNUM|0x6ffffef5=GNU_HASH|TLSDESC_PLT|TLSDESC_GOT|GNU_CONFLICT|"
    "GNU_LIBLIST|CONFIG|DEPAUDIT|AUDIT|PLTPAD|MOVETAB|SYMINFO|0x6ffffdf4=GNU_FLAGS_1|GNU_PRELINKED|"
    "GNU_CONFLICTSZ|GNU_LIBLISTSZ|CHECKSUM|PLTPADSZ|MOVEENT|MOVESZ|FEATURE|POSFLAG_1|SYMINSZ|"
    "SYMINENT|0x7ffffffd=AUXILIARY|USED|FILTER";

/* A machine's own numbers, counted from the start of the processors' range. */
typedef struct {
    const char *sections;
    const char *segments;
    const char *tags;
} machine_names;

static const char mips_sections[] =
    "MIPS_LIBLIST|MIPS_MSYM|MIPS_CONFLICT|MIPS_GPTAB|MIPS_UCODE|MIPS_DEBUG|MIPS_REGINFO|"
    "MIPS_PACKAGE|MIPS_PACKSYM|MIPS_RELD|0xb=MIPS_IFACE|MIPS_CONTENT|MIPS_OPTIONS|0x10=MIPS_SHDR|"
    "MIPS_FDESC|MIPS_EXTSYM|MIPS_DENSE|MIPS_PDESC|MIPS_LOCSYM|MIPS_AUXSYM|MIPS_OPTSYM|MIPS_LOCSTR|"
    "MIPS_LINE|MIPS_RFDESC|MIPS_DELTASYM|MIPS_DELTAINST|MIPS_DELTACLASS|MIPS_DWARF|MIPS_DELTADECL|"
    "MIPS_SYMBOL_LIB|MIPS_EVENTS|MIPS_TRANSLATE|MIPS_PIXIE|MIPS_XLATE|MIPS_XLATE_DEBUG|MIPS_WHIRL|"
    "MIPS_EH_REGION|MIPS_XLATE_OLD|MIPS_PDR_EXCEPTION|MIPS_ABIFLAGS|MIPS_XHASH";

static const char mips_tags[] =
    "1=MIPS_RLD_VERSION|MIPS_TIME_STAMP|MIPS_ICHECKSUM|MIPS_IVERSION|MIPS_FLAGS|MIPS_BASE_ADDRESS|"
    "MIPS_MSYM|MIPS_CONFLICT|MIPS_LIBLIST|MIPS_LOCAL_GOTNO|MIPS_CONFLICTNO|0x10=MIPS_LIBLISTNO|"
    "MIPS_SYMTABNO|MIPS_UNREFEXTNO|MIPS_GOTSYM|MIPS_HIPAGENO|0x16=MIPS_RLD_MAP|MIPS_DELTA_CLASS|"
    "MIPS_DELTA_CLASS_NO|MIPS_DELTA_INSTANCE|MIPS_DELTA_INSTANCE_NO|MIPS_DELTA_RELOC|"
    "MIPS_DELTA_RELOC_NO|MIPS_DELTA_SYM|MIPS_DELTA_SYM_NO|0x20=MIPS_DELTA_CLASSSYM|"
    "MIPS_DELTA_CLASSSYM_NO|MIPS_CXX_FLAGS|MIPS_PIXIE_INIT|MIPS_SYMBOL_LIB|MIPS_LOCALPAGE_GOTIDX|"
    "MIPS_LOCAL_GOTIDX|MIPS_HIDDEN_GOTIDX|MIPS_PROTECTED_GOTIDX|MIPS_OPTIONS|MIPS_INTERFACE|"
    "MIPS_DYNSTR_ALIGN|MIPS_INTERFACE_SIZE|MIPS_RLD_TEXT_RESOLVE_ADDR|MIPS_PERF_SUFFIX|"
    "MIPS_COMPACT_SIZE|MIPS_GP_VALUE|MIPS_AUX_DYNAMIC|MIPS_PLTGOT|0x34=MIPS_RWPLT|MIPS_RLD_MAP_REL|"
    "MIPS_XHASH";

static machine_names get_machine_names(uint16_t machine)
{
    switch (machine) {
    case EM_X86_64:
        return (machine_names){"1=X86_64_UNWIND", "",
                               "DT_X86_64_PLT|DT_X86_64_PLTSZ|3=DT_X86_64_PLTENT"};
    case EM_ARM:
        return (machine_names){
            "1=ARM_EXIDX|ARM_PREEMPTMAP|ARM_ATTRIBUTES|ARM_DEBUGOVERLAY|ARM_OVERLAYSECTION",
            "ARM_ARCHEXT|ARM_EXIDX", ""};
    case EM_AARCH64:
        return (machine_names){"3=AARCH64_ATTRIBUTES|AARCH64_AUTH_RELR|7=AARCH64_MEMTAG_GLOBALS_"
                               "STATIC|AARCH64_MEMTAG_GLOBALS_DYNAMIC",
                               "AARCH64_ARCHEXT|2=AARCH64_MEMTAG_MTE",
                               "1=AARCH64_BTI_PLT|3=AARCH64_PAC_PLT|5=AARCH64_VARIANT_PCS|9="
                               "AARCH64_MEMTAG_MODE|12=AARCH64_MEMTAG_STACK"};
    case EM_RISCV:
        return (machine_names){"3=RISCV_ATTRIBUTES", "3=RISCV_ATTRIBUTES", "1=RISCV_VARIANT_CC"};
    case EM_PPC:
        return (machine_names){"0xfffffff=ORDERED", "", "PPC_GOT|PPC_OPT"};
    case EM_PPC64:
        return (machine_names){"0xfffffff=ORDERED", "",
                               "PPC64_GLINK|PPC64_OPD|PPC64_OPDSZ|PPC64_OPT"};
    case EM_S390:
        return (machine_names){"", "S390_PGSTE", ""};
    case EM_MIPS:
        return (machine_names){mips_sections, "REGINFO|RTPROC|OPTIONS|ABIFLAGS", mips_tags};
    default:
        return (machine_names){"", "", ""};
    }
}

static lode_string find_shared_or_own(const char *shared, const char *own, uint64_t number)
{
    lode_string name = number >= SHT_LOPROC ? name_list_find(own, number - SHT_LOPROC) : STRING("");
    return name.size ? name : name_list_find(shared, number);
}

short_name get_machine_name(uint16_t machine)
{
    lode_string name = find_machine_name(machine);
    return short_name_or(name, "<unknown>: 0x%x", machine);
}

short_name get_os_abi_name(const elf_header *header)
{
    lode_string name = name_list_find(os_abis, header->os_abi);
    if (!name.size && header->machine == EM_ARM)
        name = name_list_find("65=ARM FDPIC|97=ARM", header->os_abi);
    return short_name_or(name, "<unknown: %x>", header->os_abi);
}

short_name get_file_type_name(const elf_header *header, const dynamic_table *dynamic)
{
    unsigned type = header->type;
    if (type == ET_DYN && dynamic_get_value(dynamic, DT_FLAGS_1) & DF_1_PIE)
        return short_name_from(STRING("DYN (Position-Independent Executable file)"));
    if (type <= ET_CORE)
        return short_name_from(name_list_find(file_types, type));
    if (type >= ET_LOOS)
        return short_name_format("%s Specific: (%x)", type >= ET_LOPROC ? "Processor" : "OS", type);
    return short_name_format("<unknown>: %x", type);
}

/* Sections and segments have the same two ranges. */
static short_name format_range_name(uint32_t type)
{
    if (type >= SHT_LOPROC)
        return short_name_format("LOPROC+%#x", type - SHT_LOPROC);
    return short_name_format("LOOS+%#x", type - SHT_LOOS);
}

short_name get_section_type_name(uint16_t machine, uint32_t type)
{
    lode_string name = find_shared_or_own(section_types, get_machine_names(machine).sections, type);
    if (name.size)
        return short_name_from(name);
    if (type >= SHT_LOUSER)
        return short_name_format("LOUSER+%#x", type - SHT_LOUSER);
    return type >= SHT_LOOS ? format_range_name(type) : short_name_format("%08x: <unknown>", type);
}

short_name get_segment_type_name(uint16_t machine, uint32_t type)
{
    lode_string name = find_shared_or_own(segment_types, get_machine_names(machine).segments, type);
    if (name.size)
        return short_name_from(name);
    return type >= PT_LOOS && type <= PT_HIPROC ? format_range_name(type)
                                                : short_name_format("<unknown>: %x", type);
}

short_name get_dynamic_tag_name(uint16_t machine, uint64_t tag)
{
    lode_string name = find_shared_or_own(dynamic_tags, get_machine_names(machine).tags, tag);
    const char *range = tag >= DT_LOPROC && tag <= DT_HIPROC ? "Processor Specific"
                        : tag >= DT_LOOS && tag <= DT_HIOS   ? "Operating System specific"
                                                             : "<unknown>";
    return short_name_or(name, "%s: %lx", range, tag);
}

short_name name_or_symbol_range(lode_string name, unsigned number)
{
    const char *range = number >= STT_LOPROC ? "processor specific"
                        : number >= STT_LOOS ? "OS specific"
                                             : "unknown";
    return short_name_or(name, "<%s>: %u", range, number);
}

short_name get_symbol_type_name(const elf_header *header, unsigned type)
{
    lode_string name =
        name_list_find("NOTYPE|OBJECT|FUNC|SECTION|FILE|COMMON|TLS|8=RELC|SRELC", type);
    if (type == STT_GNU_IFUNC &&
        (header->os_abi == ELFOSABI_GNU || header->os_abi == ELFOSABI_FREEBSD))
        name = STRING("IFUNC");
    else if (type == STT_ARM_TFUNC && header->machine == EM_ARM)
        name = STRING("THUMB_FUNC");
    return name_or_symbol_range(name, type);
}

short_name get_symbol_binding_name(const elf_header *header, unsigned binding)
{
    lode_string name = name_list_find("LOCAL|GLOBAL|WEAK", binding);
    if (binding == STB_GNU_UNIQUE && header->os_abi == ELFOSABI_GNU)
        name = STRING("UNIQUE");
    return name_or_symbol_range(name, binding);
}

short_name get_symbol_other_name(uint16_t machine, unsigned other)
{
    const char *list = "";
    unsigned entry = other >> STO_PPC64_LOCAL_BIT;
    if (machine == EM_PPC64 && !(other & ~(unsigned)STO_PPC64_LOCAL_MASK) && entry < 7)
        return short_name_format("<localentry>: %u", entry < 2 ? entry : 1U << entry);
    if (machine == EM_AARCH64)
        list = "0x80=VARIANT_PCS";
    else if (machine == EM_RISCV && other != STO_RISCV_VARIANT_CC)
        return short_name_format(other & STO_RISCV_VARIANT_CC ? "VARIANT_CC | %x" : "%x",
                                 other & 0x7f);
    else if (machine == EM_RISCV)
        list = "0x80=VARIANT_CC";
    else if (machine == EM_MIPS)
        list = "4=OPTIONAL|8=MIPS PLT|0x20=MIPS PIC|0x80=MICROMIPS|0xa0=MICROMIPS, MIPS PIC|"
               "0xf0=MIPS16";
    lode_string name = name_list_find(list, other);
    return short_name_or(name, "<other>: %x", other);
}

short_name get_symbol_section_name(const symbol_table *table, uint32_t index,
                                   const elf_symbol *symbol)
{
    const elf_file *elf = &table->view->elf;
    uint32_t section = elf_symbol_section(&table->symbols, index, symbol);
    if (section && elf->section_count && section >= elf->section_count)
        return short_name_format("bad section index[%3u]", section);
    if (section)
        return short_name_format("%3u", section);

    section = symbol->section;
    const char *own = elf->header.machine == EM_X86_64 ? "0xff02=LARGE_COM"
                      : elf->header.machine == EM_MIPS ? "0xff03=SCOMMON|SUNDEF"
                                                       : "";
    lode_string name = name_list_find("UND|0xfff1=ABS|COM", section);
    if (!name.size)
        name = name_list_find(own, section);
    const char *range = section <= SHN_HIPROC ? "PRC" : section <= SHN_HIOS ? "OS " : "RSV";
    return short_name_or(name, "%s[0x%04x]", range, section);
}
