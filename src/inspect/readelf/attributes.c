/* -A: build attributes, which record what an object assumes of the processor and of the ABI. */
#include "inspect/elf/attributes.h"
#include "inspect/readelf/internal.h"

enum {
    ARM_TAG_ALSO_COMPATIBLE = 65
};

/* A tag's name and, after a colon, the names of its values, with ';' where a name list has '|'. */
static const char arm_tags[] =
    "4=CPU_raw_name|CPU_name|"
    "CPU_arch:Pre-v4;v4;v4T;v5T;v5TE;v5TEJ;v6;v6KZ;v6T2;v6K;v7;v6-M;v6S-M;v7E-M;v8;v8-R;"
    "v8-M.baseline;v8-M.mainline;v8.1-A;v8.2-A;v8.3-A;v8.1-M.mainline;v9|"
    "CPU_arch_profile:None;65=Application;77=Microcontroller;82=Realtime;Application or Realtime|"
    "ARM_ISA_use:No;Yes|"
    "THUMB_ISA_use:No;Thumb-1;Thumb-2;Yes|"
    "FP_arch:No;VFPv1;VFPv2;VFPv3;VFPv3-D16;VFPv4;VFPv4-D16;FP for ARMv8;FPv5/FP-D16 for ARMv8|"
    "WMMX_arch:No;WMMXv1;WMMXv2|"
    "Advanced_SIMD_arch:No;NEONv1;NEONv1 with Fused-MAC;NEON for ARMv8;NEON for ARMv8.1|"
    "PCS_config:None;Bare platform;Linux application;Linux DSO;PalmOS 2004;PalmOS (reserved);"
    "SymbianOS 2004;SymbianOS (reserved)|"
    "ABI_PCS_R9_use:V6;SB;TLS;Unused|"
    "ABI_PCS_RW_data:Absolute;PC-relative;SB-relative;None|"
    "ABI_PCS_RO_data:Absolute;PC-relative;None|"
    "ABI_PCS_GOT_use:None;direct;GOT-indirect|"
    "ABI_PCS_wchar_t:None;??? 1;2;??? 3;4|"
    "ABI_FP_rounding:Unused;Needed|"
    "ABI_FP_denormal:Unused;Needed;Sign only|"
    "ABI_FP_exceptions:Unused;Needed|"
    "ABI_FP_user_exceptions:Unused;Needed|"
    "ABI_FP_number_model:Unused;Finite;RTABI;IEEE 754|"
    "ABI_align_needed:None;8-byte;4-byte;??? 3|"
    "ABI_align_preserved:None;8-byte, except leaf SP;8-byte;??? 3|"
    "ABI_enum_size:Unused;small;int;forced to int|"
    "ABI_HardFP_use:As Tag_FP_arch;SP only;Reserved;Deprecated|"
    "ABI_VFP_args:AAPCS;VFP registers;custom;compatible|"
    "ABI_WMMX_args:AAPCS;WMMX registers;custom|"
    "ABI_optimization_goals:None;Prefer Speed;Aggressive Speed;Prefer Size;Aggressive Size;"
    "Prefer Debug;Aggressive Debug|"
    "ABI_FP_optimization_goals:None;Prefer Speed;Aggressive Speed;Prefer Size;Aggressive Size;"
    "Prefer Accuracy;Aggressive Accuracy|"
    "34=CPU_unaligned_access:None;v6|"
    "36=FP_HP_extension:Not Allowed;Allowed|"
    "38=ABI_FP_16bit_format:None;IEEE 754;Alternative Format|"
    "42=MPextension_use:Not Allowed;Allowed|"
    "44=DIV_use:Allowed in Thumb-ISA, v7-R or v7-M;Not allowed;"
    "Allowed in v7-A with integer division extension|"
    "46=DSP_extension:Follow architecture;Allowed|"
    "48=MVE_arch:No MVE;MVE Integer only;MVE Integer and FP|"
    "50=PAC_extension:No PAC/AUT instructions;PAC/AUT instructions permitted in the NOP space;"
    "PAC/AUT instructions permitted in the NOP and in the non-NOP space|"
    "52=BTI_extension:BTI instructions not permitted;BTI instructions permitted in the NOP space;"
    "BTI instructions permitted in the NOP and in the non-NOP space|"
    "64=nodefaults:True|also_compatible_with|T2EE_use:Not Allowed;Allowed|conformance|"
    "Virtualization_use:Not Allowed;TrustZone;Virtualization Extensions;"
    "TrustZone and Virtualization Extensions|"
    "70=MPextension_use_legacy:Not Allowed;Allowed|"
    "74=BTI_use:Compiled without branch target enforcement;Compiled with branch target enforcement|"
    "76=PACRET_use:Compiled without return address signing and authentication;"
    "Compiled with return address signing and authentication";

static const char riscv_tags[] =
    "4=RISCV_stack_align|RISCV_arch|RISCV_unaligned_access:No unaligned access;Unaligned access|"
    "8=RISCV_priv_spec|10=RISCV_priv_spec_minor|12=RISCV_priv_spec_revision";

static const char *get_gnu_tags(uint16_t machine)
{
    switch (machine) {
    case EM_PPC:
    case EM_PPC64:
        return "4=GNU_Power_ABI_FP|8=GNU_Power_ABI_Vector:unspecified;generic;AltiVec;SPE|"
               "12=GNU_Power_ABI_Struct_Return:unspecified;r3/r4;memory";
    case EM_S390:
        return "8=GNU_S390_ABI_Vector:any;software;hardware";
    case EM_MIPS:
        return "4=GNU_MIPS_ABI_FP|8=GNU_MIPS_ABI_MSA:Any MSA or not;128-bit MSA";
    case EM_68K:
        return "4=GNU_M68K_ABI_FP:unspecified hard/soft float;hard float;soft float";
    default:
        return "";
    }
}

typedef struct {
    record_stream *out;
    const char *tags; /* NULL for a vendor that is not known */
} attribute_printer;

/* Leaves the tag's name in the entry, and returns the names of its values. */
static lode_string split_entry(lode_string *entry)
{
    const char *colon = memchr(entry->data, ':', entry->size);
    lode_string whole = *entry;
    if (!colon)
        return STRING("");
    entry->size = (size_t)(colon - entry->data);
    return string_skip(whole, entry->size + 1);
}

static void print_choice(record_stream *out, lode_string choices, uint64_t value)
{
    char list[sizeof arm_tags];
    for (size_t index = 0; index < choices.size; index++)
        list[index] = (char)(choices.data[index] == ';' ? '|' : choices.data[index]);
    list[choices.size] = '\0';
    lode_string name = name_list_find(list, value);
    if (name.size)
        stream_string(out, "meaning", name);
    else
        stream_print(out, "??? (%lu)", value);
}

static short_name get_power_float_name(uint64_t value)
{
    lode_string floats = name_list_find(
        "unspecified hard/soft float|hard float|soft float|single-precision hard float", value & 3);
    lode_string doubles =
        name_list_find("unspecified|128-bit IBM|64-bit|128-bit IEEE", value >> 2 & 3);
    return short_name_format("%.*s, %.*s long double", STRING_ARGS(floats), STRING_ARGS(doubles));
}

static void print_number(record_stream *out, lode_string name, lode_string choices, uint64_t value)
{
    stream_json_number(out, "value", value);
    if (!name.size)
        stream_print(out, "%lu (0x%lx)", value, value);
    else if (string_equal(name, STRING("GNU_Power_ABI_FP")))
        stream_print(out, "{meaning}%s", get_power_float_name(value).text);
    else if (string_equal(name, STRING("GNU_MIPS_ABI_FP")))
        stream_print(out, "{meaning}%s", readelf_get_mips_float_abi(value).text);
    else if (string_starts_with(name, STRING("ABI_align")) && value >= 4 && value <= 12)
        stream_print(out, "8-byte and up to %u-byte extended", 1U << value);
    else if (choices.size)
        print_choice(out, choices, value);
    else
        stream_print(out, string_ends_with(name, STRING("_align")) ? "%lu-bytes" : "%lu", value);
}

/* Arm's tag 65 contains another tag and its value, as a string. */
static void print_nested(record_stream *out, dwarf_reader *reader)
{
    lode_string entry = name_list_find(arm_tags, dwarf_read_leb128(reader, false));
    lode_string choices = split_entry(&entry);
    if (string_equal(entry, STRING("CPU_arch")))
        print_choice(out, choices, dwarf_read_leb128(reader, false));
    else
        stream_text(out, "???");
    dwarf_read_string(reader);
}

static void print_attribute(const attribute_printer *printer, dwarf_reader *reader)
{
    record_stream *out = printer->out;
    bool is_arm = printer->tags == arm_tags;
    uint64_t tag = dwarf_read_leb128(reader, false);
    lode_string name = tag == ATTRIBUTE_TAG_COMPATIBILITY ? STRING("compatibility")
                                                          : name_list_find(printer->tags, tag);
    lode_string choices = split_entry(&name);
    bool is_string = attribute_has_string(tag, is_arm);
    stream_json_number(out, "tag", tag);
    if (tag == ATTRIBUTE_TAG_COMPATIBILITY && !is_arm)
        stream_json_string(out, "name", name);
    else if (name.size)
        stream_print(out, "  Tag_{name}%.*s: ", STRING_ARGS(name));
    else
        stream_print(out, "  Tag_unknown_%lu: ", tag);

    if (tag == ATTRIBUTE_TAG_COMPATIBILITY) {
        stream_print(out, "flag = {value}%lu, vendor = ", dwarf_read_leb128(reader, false));
        stream_string(out, "string", dwarf_read_string(reader));
    } else if (is_arm && tag == ARM_TAG_ALSO_COMPATIBLE) {
        print_nested(out, reader);
    } else if (is_string) {
        lode_string text = dwarf_read_string(reader);
        stream_print(out, "\"{string}%.*s\"", STRING_ARGS(text));
    } else {
        print_number(out, name, choices, dwarf_read_leb128(reader, false));
    }
    stream_char(out, '\n');
}

static void print_list(const attribute_printer *printer, uint64_t scope, dwarf_reader *list)
{
    record_stream *out = printer->out;
    lode_string scope_name = name_list_find("1=File|Section|Symbol", scope);
    if (scope_name.size)
        stream_print(out, "{scope}%.*s Attributes", STRING_ARGS(scope_name));
    else
        stream_print(out, "Unknown tag: %lu", scope);
    if (scope > ATTRIBUTE_SCOPE_FILE && scope <= ATTRIBUTE_SCOPE_SYMBOLS) {
        stream_char(out, ':');
        stream_open_list(out, "indexes");
        for (uint64_t index; (index = dwarf_read_leb128(list, false));)
            stream_print(out, " {}%lu", index);
        stream_close_list(out);
    }
    stream_char(out, '\n');
    if (!printer->tags || !scope_name.size) {
        stream_text(out, "  Unknown attribute:\n");
        readelf_print_hex_dump(out, (elf_bytes){(const uint8_t *)list->rest.data, list->rest.size},
                               0);
        return;
    }
    stream_open_list(out, "entries");
    while (list->rest.size) {
        stream_open_record(out, NULL);
        print_attribute(printer, list);
        stream_close_record(out);
    }
    stream_close_list(out);
}

/* Returns false if the subsection is malformed. */
static bool print_subsection(const readelf_file *file, dwarf_reader *section)
{
    dwarf_reader subsection = attributes_read_subsection(section);
    lode_string vendor = dwarf_read_string(&subsection);
    uint16_t machine = file->header->machine;
    attribute_printer printer = {.out = file->out};
    if (string_equal(vendor, STRING("aeabi")) && machine == EM_ARM)
        printer.tags = arm_tags;
    else if (string_equal(vendor, STRING("riscv")) && machine == EM_RISCV)
        printer.tags = riscv_tags;
    else if (string_equal(vendor, STRING("gnu")))
        printer.tags = get_gnu_tags(machine);
    stream_print(file->out, "Attribute Section: %.*s\n", STRING_ARGS(vendor));

    while (subsection.rest.size) {
        uint64_t scope;
        dwarf_reader list = attributes_read_list(&subsection, &scope);
        stream_open_record(file->out, NULL);
        stream_json_string(file->out, "vendor", vendor);
        print_list(&printer, scope, &list);
        stream_close_record(file->out);
        if (list.has_failed)
            return false;
    }
    return !subsection.has_failed;
}

void readelf_print_attributes(readelf_file *file)
{
    bool is_aarch64 = file->header->machine == EM_AARCH64;
    bool has_own =
        is_aarch64 || file->header->machine == EM_ARM || file->header->machine == EM_RISCV;
    stream_open_list(file->out, "attributes");
    for (uint32_t index = 1; index < file->view.elf.section_count; index++) {
        elf_section section = view_get_section(&file->view, index);
        if (!section.size || (section.type != SHT_GNU_ATTRIBUTES &&
                              !(has_own && section.type == SECTION_TYPE_ATTRIBUTES)))
            continue;
        elf_bytes bytes = view_get_contents(&file->view, &section);
        dwarf_reader reader = {.rest = string_from_bytes(bytes),
                               .is_big_endian = file->view.format.is_big_endian};
        bool is_valid = dwarf_read_number(&reader, 1) == 'A';
        bool has_aarch64_format = is_aarch64 && section.type == SECTION_TYPE_ATTRIBUTES;
        if (is_valid && has_aarch64_format)
            stream_text(file->out, "Subsections:\n");
        while (is_valid && reader.rest.size)
            is_valid = has_aarch64_format ? readelf_print_aarch64_subsection(file->out, &reader)
                                          : print_subsection(file, &reader);
        if (!is_valid)
            VIEW_ERROR(&file->view, "the attributes in section '%s' are corrupt",
                       view_get_section_name(&file->view, &section));
    }
    stream_close_list(file->out);
}
