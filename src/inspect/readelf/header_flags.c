/* What each machine means by the flags in the ELF header. */
#include "inspect/readelf/internal.h"

static void write_word(record_stream *out, lode_string word)
{
    if (word.size)
        stream_print(out, ", {}%.*s", STRING_ARGS(word));
}

static void write_choice(record_stream *out, const char *list, uint32_t number,
                         const char *otherwise)
{
    lode_string word = name_list_find(list, number);
    write_word(out, word.size ? word : string_from(otherwise));
}

/* From the lowest bit up. Returns those without a name. */
static uint32_t write_bits(record_stream *out, const char *list, uint32_t bits)
{
    uint32_t unknown = 0;
    for (; bits; bits &= bits - 1) {
        lode_string word = name_list_find(list, (uint64_t)__builtin_ctz(bits));
        write_word(out, word);
        unknown |= word.size ? 0 : bits & -bits;
    }
    return unknown;
}

static const char *get_arm_bits(uint32_t version)
{
    switch (version) {
    case 0:
        return "2=interworking enabled|uses APCS/26|uses APCS/float|6=8 bit structure alignment|"
               "uses new ABI|uses old ABI|software FP|VFP";
    case 1:
        return "2=sorted symbol tables";
    case 2:
        return "2=sorted symbol tables|dynamic symbols use segment index|"
               "mapping symbols precede others";
    case 4:
        return "22=LE8|BE8";
    case 5:
        return "9=soft-float ABI|hard-float ABI|22=LE8|BE8";
    default:
        return "";
    }
}

static void write_arm(record_stream *out, uint32_t flags)
{
    uint32_t version = flags >> 24;
    uint32_t rest =
        write_bits(out, "relocatable executable|5=position independent", flags & 0xffffff);
    write_choice(out,
                 "GNU EABI|Version1 EABI|Version2 EABI|Version3 EABI|Version4 EABI|Version5 EABI",
                 version, "<unrecognized EABI>");
    if (write_bits(out, get_arm_bits(version), rest) && version != 3)
        write_word(out, STRING("<unknown>"));
}

static void write_mips(record_stream *out, uint32_t flags)
{
    write_bits(out, "noreorder|pic|cpic|4=ugen_reserved|abi2|7=odk first|32bitmode|10=nan2008",
               flags);
    write_bits(out, "9=fp64", flags);
    if (flags >> 16 & 0xff)
        write_choice(out,
                     "0x81=3900|4010|4100|allegrex|4650|0x87=4120|4111|0x8a=sb1|octeon|xlr|octeon2|"
                     "octeon3|0x91=5400|5900|interaptiv-mr2|0x98=5500|9000|0xa0=loongson-2e|"
                     "loongson-2f|gs464|gs464e|gs264e",
                     flags >> 16 & 0xff, "unknown CPU");
    if (flags >> 12 & 0xf)
        write_choice(out, "1=o32|o64|eabi32|eabi64", flags >> 12 & 0xf, "unknown ABI");
    write_bits(out, "27=mdmx", flags);
    write_bits(out, "26=mips16", flags);
    write_bits(out, "25=micromips", flags);
    write_choice(out,
                 "mips1|mips2|mips3|mips4|mips5|mips32|mips64|mips32r2|mips64r2|mips32r6|mips64r6",
                 flags >> 28, "unknown ISA");
}

static void write_m68k(record_stream *out, uint32_t flags)
{
    const uint32_t family_mask = 0x3818000;
    lode_string family =
        name_list_find("0x1000000=m68000|0x810000=cpu32|0x2000000=fido_a", flags & family_mask);
    write_word(out, family.size ? family : STRING("cf"));
    if (family.size)
        return;
    write_choice(out, "1=isa A|isa A|isa A+|isa B|isa B|isa C|isa C", flags & 0xf, "isa unknown");
    write_choice(out, "1=nodiv|4=nousp|7=nodiv", flags & 0xf, "");
    write_bits(out, "6=float", flags);
    write_choice(out, "1=mac|emac|emac_b", flags >> 4 & 3, "");
}

static void write_flags(record_stream *out, const elf_header *header)
{
    uint32_t flags = header->flags;
    switch (header->machine) {
    case EM_ARM:
        write_arm(out, flags);
        break;
    case EM_MIPS:
        write_mips(out, flags);
        break;
    case EM_68K:
        write_m68k(out, flags);
        break;
    case EM_RISCV:
        write_bits(out, "RVC|3=RVE|TSO", flags);
        write_choice(out, "soft-float ABI|single-float ABI|double-float ABI|quad-float ABI",
                     flags >> 1 & 3, "");
        break;
    case EM_PPC:
        write_bits(out, "31=emb", flags);
        write_bits(out, "16=relocatable", flags);
        write_bits(out, "15=relocatable-lib", flags);
        break;
    case EM_PPC64:
        write_choice(out, "1=abiv1|abiv2|abiv3", flags & EF_PPC64_ABI, "");
        break;
    case EM_S390:
        write_bits(out, "highgprs", flags);
        break;
    default:
        break;
    }
}

void readelf_print_header_flags(const readelf_file *file)
{
    stream_open_list(file->out, "flag_names");
    if (file->header->flags)
        write_flags(file->out, file->header);
    stream_close_list(file->out);
}
