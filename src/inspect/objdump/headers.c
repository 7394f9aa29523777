/* -a, -f and -h: the headers that every format has. */
#include "inspect/objdump/internal.h"

#include <sys/stat.h>
#include <time.h>

/* ---- -a ---- */

static unsigned long parse_archive_number(const char *field, size_t size, int base)
{
    char text[16] = {0};
    return strtoul(memcpy(text, field, size), NULL, base);
}

#define ARCHIVE_NUMBER(field, base) parse_archive_number(field, sizeof(field), base)

static void print_member_header(record_stream *out, const struct ar_hdr *header)
{
    unsigned long mode = ARCHIVE_NUMBER(header->ar_mode, 8);
    char permissions[] = "rwxrwxrwx";
    for (size_t index = 0; permissions[index]; index++) {
        if (!(mode & S_IRUSR >> index))
            permissions[index] = '-';
    }
    time_t seconds = (time_t)ARCHIVE_NUMBER(header->ar_date, 10);
    struct tm local;
    char date[32] = "";
    if (localtime_r(&seconds, &local))
        strftime(date, sizeof date, "%b %e %H:%M %Y", &local);
    stream_open_record(out, "archive_header");
    stream_print(out, "{mode}%s {user}%lu/{group}%lu {size}%6lu %s ", permissions,
                 ARCHIVE_NUMBER(header->ar_uid, 10), ARCHIVE_NUMBER(header->ar_gid, 10),
                 ARCHIVE_NUMBER(header->ar_size, 10), date);
    stream_json_number(out, "time", (uint64_t)seconds);
    stream_close_record(out);
}

void print_archive_header(dump_object *object)
{
    const inspect_input *input = object->input;
    if (input->member.data)
        print_member_header(object->out, input->member_header);
    stream_string(object->out, NULL, input_name(input));
    stream_char(object->out, '\n');
}

/* ---- -f ---- */

void print_file_header(dump_object *object)
{
    record_stream *out = object->out;
    stream_open_record(out, "header");
    stream_print(out, "architecture: {architecture}%s, flags 0x%08x:\n", object->machine_name,
                 object->flags);
    name_list_print_bits(
        out, "flags",
        "HAS_RELOC|EXEC_P|HAS_LINENO|HAS_DEBUG|HAS_SYMS|HAS_LOCALS|DYNAMIC|WP_TEXT|D_PAGED",
        object->flags, ", ");
    stream_text(out, "\nstart address 0x");
    write_full_address(out, object, "entry", object->entry);
    stream_char(out, '\n');
    stream_close_record(out);
}

/* ---- -h ---- */

enum {
    NAME_COLUMNS = 13
};

static void print_section(const dump_object *object, const dump_section *section,
                          size_t name_columns)
{
    record_stream *out = object->out;
    stream_open_record(out, NULL);
    stream_decimal(out, "index", (uint64_t)(section - object->sections.items), 3);
    stream_char(out, ' ');
    stream_pad(out, stream_string(out, "name", section->name), name_columns);
    stream_char(out, ' ');
    stream_hex(out, "size", section->size, 8);
    stream_text(out, "  ");
    write_full_address(out, object, "address", section->address);
    stream_text(out, "  ");
    write_full_address(out, object, "load_address", section->load_address);
    stream_text(out, "  ");
    stream_hex(out, "offset", section->offset, 8);
    stream_text(out, "  2**");
    stream_decimal(out, "alignment_power", section->alignment_power, 0);
    stream_text(out, object_shows(object, DUMP_WIDE) ? "  " : "\n                  ");
    name_list_print_bits(
        out, "flags",
        "CONTENTS|ALLOC|LOAD|RELOC|READONLY|CODE|DATA|DEBUGGING|EXCLUDE|SHARED|NOREAD|"
        "OCTETS|THREAD_LOCAL|GROUP|LINK_ONCE_DISCARD|LINK_ONCE_ONE_ONLY|"
        "LINK_ONCE_SAME_SIZE|LINK_ONCE_SAME_CONTENTS|COMPRESSED",
        section->flags, ", ");
    if (section->comdat_symbol) {
        stream_text(out, " (COMDAT ");
        stream_string(out, "comdat", coff_object_get_symbol(object, section->comdat_symbol).name);
        stream_print(out, " %u)", section->comdat_symbol);
    }
    stream_char(out, '\n');
    stream_close_record(out);
}

void print_sections(dump_object *object)
{
    object_check_sections(object);
    bool is_wide = object_shows(object, DUMP_WIDE);
    size_t name_columns = NAME_COLUMNS;
    VECTOR_EACH (section, &object->sections) {
        if (is_wide && section->name.size > name_columns && object_selects(object, section->name))
            name_columns = section->name.size;
    }
    int columns = (int)object->address_digits + 2;
    stream_print(object->out, "Sections:\nIdx %-*s Size      %-*s%-*sFile off  Algn",
                 (int)name_columns, "Name", columns, "VMA", columns, "LMA");
    stream_text(object->out, is_wide ? "  Flags\n" : "\n");
    stream_open_list(object->out, "sections");
    VECTOR_EACH (section, &object->sections) {
        if (object_selects(object, section->name))
            print_section(object, section, name_columns);
    }
    stream_close_list(object->out);
}
