/* -d: the dynamic section. */
#include "inspect/names/elf_names.h"
#include "inspect/readelf/internal.h"

#include <time.h>

enum {
    TAG_GNU_FLAGS_1 = 0x6ffffdf4,
    TAG_USED = 0x7ffffffe,
};

static const char flags_1[] =
    "NOW|GLOBAL|GROUP|NODELETE|LOADFLTR|INITFIRST|NOOPEN|ORIGIN|DIRECT|TRANS|INTERPOSE|NODEFLIB|"
    "NODUMP|CONFALT|ENDFILTEE|DISPRELDNE|DISPRELPND|NODIRECT|IGNMULDEF|NOKSYMS|NOHDR|EDITED|"
    "NORELOC|SYMINTPOSE|GLOBAUDIT|SINGLETON|STUB|PIE|KMOD|WEAKFILTER|NOCOMMON";

static const char mips_flags[] =
    "QUICKSTART|NOTPOT|NO_LIBRARY_REPLACEMENT|NO_MOVE|SGI_ONLY|GUARANTEE_INIT|DELTA_C_PLUS_PLUS|"
    "GUARANTEE_START_INIT|PIXIE|DEFAULT_DELAY_LOAD|REQUICKSTART|REQUICKSTARTED|CORD|"
    "NO_UNRES_UNDEF|RLD_ORDER_SAFE";

/* The tags whose value is an offset into the strings. */
static const char string_labels[] =
    "1=Shared library|14=Library soname|Library rpath|29=Library runpath|"
    "0x6ffffefa=Configuration file|Dependency audit library|Audit library|"
    "0x7ffffffd=Auxiliary library|Not needed object|Filter library";

static void print_string(const readelf_file *file, dynamic_entry entry, lode_string label)
{
    const char *text = dynamic_get_string(&file->dynamic, entry.value);
    if (text) {
        stream_print(file->out, "%.*s: [{string}%s]", STRING_ARGS(label), text);
        return;
    }
    if (entry.tag > DT_LOOS && entry.tag != TAG_USED)
        stream_print(file->out, "%.*s: ", STRING_ARGS(label));
    stream_print(file->out, "0x%lx", entry.value);
    VIEW_ERROR(&file->view, "the name in a dynamic entry of type %s lies outside the string table",
               get_dynamic_tag_name(file->header->machine, entry.tag).text);
}

static void print_flags(record_stream *out, const char *list, uint64_t value)
{
    stream_text(out, value ? "Flags: " : "Flags: None");
    uint64_t rest = name_list_print_bits(out, "flag_names", list, value, " ");
    if (rest)
        stream_print(out, rest == value ? "%lx" : " %lx", rest);
}

static void print_old_flags(record_stream *out, uint64_t value)
{
    uint64_t rest = name_list_print_bits(out, "flag_names",
                                         "ORIGIN|SYMBOLIC|TEXTREL|BIND_NOW|STATIC_TLS", value, " ");
    for (; rest; rest &= rest - 1)
        stream_text(out, rest == value ? "unknown" : " unknown");
}

static void print_time(record_stream *out, uint64_t value)
{
    time_t seconds = (time_t)value;
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        stream_print(out, "%04d-%02d-%02dT%02d:%02d:%02d", parts.tm_year + 1900, parts.tm_mon + 1,
                     parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
    else
        stream_print(out, "<corrupt time val: %lx>", value);
}

static void print_mips_value(const readelf_file *file, dynamic_entry entry)
{
    record_stream *out = file->out;
    switch (entry.tag) {
    case DT_MIPS_FLAGS:
        stream_text(out, entry.value ? "" : "NONE");
        name_list_print_bits(out, "flag_names", mips_flags, entry.value, " ");
        break;
    case DT_MIPS_TIME_STAMP:
        stream_text(out, "Time Stamp: ");
        print_time(out, entry.value);
        break;
    case DT_MIPS_IVERSION: {
        const char *text = dynamic_get_string(&file->dynamic, entry.value);
        stream_print(out, "Interface Version: {string}%s",
                     text ? text : short_name_format("<corrupt: %lx>", entry.value).text);
        break;
    }
    case DT_MIPS_RLD_VERSION:
    case DT_MIPS_LOCAL_GOTNO:
    case DT_MIPS_CONFLICTNO:
    case DT_MIPS_LIBLISTNO:
    case DT_MIPS_SYMTABNO:
    case DT_MIPS_UNREFEXTNO:
    case DT_MIPS_HIPAGENO:
    case DT_MIPS_DELTA_CLASS_NO:
    case DT_MIPS_DELTA_INSTANCE_NO:
    case DT_MIPS_DELTA_RELOC_NO:
    case DT_MIPS_DELTA_SYM_NO:
    case DT_MIPS_DELTA_CLASSSYM_NO:
    case DT_MIPS_COMPACT_SIZE:
        stream_print(out, "%ld", (int64_t)entry.value);
        break;
    default:
        stream_print(out, "0x%lx", entry.value);
    }
}

static void print_other_value(const readelf_file *file, dynamic_entry entry)
{
    uint16_t machine = file->header->machine;
    bool has_no_value = machine == EM_AARCH64 &&
                        (entry.tag == DT_AARCH64_BTI_PLT || entry.tag == DT_AARCH64_PAC_PLT);
    lode_string label = name_list_find(string_labels, entry.tag);
    if (label.size)
        print_string(file, entry, label);
    else if (machine == EM_MIPS)
        print_mips_value(file, entry);
    else if (!has_no_value)
        stream_print(file->out, "0x%lx", entry.value);
}

static void print_value(const readelf_file *file, dynamic_entry entry)
{
    record_stream *out = file->out;
    switch (entry.tag) {
    case DT_PLTRELSZ:
    case DT_RELASZ:
    case DT_RELAENT:
    case DT_STRSZ:
    case DT_SYMENT:
    case DT_RELSZ:
    case DT_RELENT:
    case DT_INIT_ARRAYSZ:
    case DT_FINI_ARRAYSZ:
    case DT_PREINIT_ARRAYSZ:
    case DT_RELRSZ:
    case DT_RELRENT:
    case DT_GNU_CONFLICTSZ:
    case DT_GNU_LIBLISTSZ:
    case DT_PLTPADSZ:
    case DT_MOVEENT:
    case DT_MOVESZ:
        stream_print(out, "%lu (bytes)", entry.value);
        break;
    case DT_RELACOUNT:
    case DT_RELCOUNT:
    case DT_VERDEFNUM:
    case DT_VERNEEDNUM:
        stream_print(out, "%lu", entry.value);
        break;
    case DT_PLTREL:
        stream_text(out, get_dynamic_tag_name(file->header->machine, entry.value).text);
        break;
    case DT_BIND_NOW:
        break;
    case DT_FLAGS:
        print_old_flags(out, entry.value);
        break;
    case DT_FLAGS_1:
        print_flags(out, flags_1, entry.value);
        break;
    case TAG_GNU_FLAGS_1:
        print_flags(out, "UNIQUE", entry.value);
        break;
    case DT_FEATURE_1:
        print_flags(out, "PARINIT|CONFEXP", entry.value);
        break;
    case DT_POSFLAG_1:
        print_flags(out, "LAZYLOAD|GROUPPERM", entry.value);
        break;
    case DT_GNU_PRELINKED:
        print_time(out, entry.value);
        break;
    default:
        print_other_value(file, entry);
    }
}

static void print_entry(const readelf_file *file, dynamic_entry entry)
{
    record_stream *out = file->out;
    short_name tag = get_dynamic_tag_name(file->header->machine, entry.tag);
    /* As with printf's negative widths, a name that is too long gets more spaces, not fewer. */
    int gap = abs((file->view.format.is_64 ? 19 : 27) - (int)strlen(tag.text));
    stream_open_record(out, NULL);
    stream_print(out, " 0x{tag_number}%.*lx ({tag}%s)%*s", (int)file->digits, entry.tag, tag.text,
                 gap, " ");
    stream_json_number(out, "value", entry.value);
    print_value(file, entry);
    stream_char(out, '\n');
    stream_close_record(out);
}

void readelf_print_dynamic(readelf_file *file)
{
    record_stream *out = file->out;
    const dynamic_table *table = &file->dynamic;
    if (table->count)
        stream_print(out,
                     "\nDynamic section at offset %#zx contains %zu %s:\n"
                     "  Tag        Type                         Name/Value\n",
                     (size_t)(table->records - file->view.elf.bytes.data), table->count,
                     plural(table->count, "entry", "entries"));
    else
        stream_text(out, "\nThere is no dynamic section in this file.\n");
    stream_open_list(out, "dynamic");
    for (size_t index = 0; index < table->count; index++)
        print_entry(file, dynamic_get_entry(table, index));
    stream_close_list(out);
}
