/* -p for COFF and PE: the headers, and the tables of imports, exports and base relocations. */
#include "format/pe_tables.h"
#include "inspect/objdump/internal.h"

#include <time.h>

/* Each on a line of its own. */
static void write_flags(record_stream *out, const char *key, unsigned flags, const char *names,
                        const char *indent)
{
    stream_open_list(out, key);
    for (unsigned bit = 0; flags >> bit; bit++) {
        lode_string name = name_list_find(names, bit);
        if (flags >> bit & 1 && name.size) {
            stream_text(out, indent);
            stream_print(out, "{}%.*s\n", STRING_ARGS(name));
        }
    }
    stream_close_list(out);
}

/* ---- The headers ---- */

static void write_word(const dump_object *object, const char *title, const char *key,
                       uint64_t value)
{
    stream_text(object->out, title);
    write_full_address(object->out, object, key, value);
    stream_char(object->out, '\n');
}

static void print_characteristics(record_stream *out, const coff_file *file)
{
    static const char flags[] =
        "relocations stripped|executable|line numbers stripped|symbols stripped|"
        "5=large address aware|7=little endian|32 bit words|debugging information removed|"
        "copy to swap file if on removable media|copy to swap file if on network media|"
        "system file|DLL|run only on uniprocessor machine|big endian";
    stream_print(out, "\nCharacteristics 0x%x\n", file->flags);
    write_flags(out, "characteristics", file->flags, flags, "\t");
    time_t seconds = file->time_stamp;
    char date[32];
    stream_text(out, "\nTime/Date\t\t");
    stream_text(out, ctime_r(&seconds, date));
    stream_json_number(out, "time", file->time_stamp);
}

static void print_layout(const dump_object *object, const pe_header *image)
{
    record_stream *out = object->out;
    stream_print(out, "Magic\t\t\t{magic}%04x", image->magic);
    if (image->magic)
        stream_text(out, image->magic == PE_MAGIC_64 ? "\t(PE32+)" : "\t(PE32)");
    stream_print(out, "\nMajorLinkerVersion\t%u\nMinorLinkerVersion\t%u\n",
                 image->linker_version.major, image->linker_version.minor);
    write_word(object, "SizeOfCode\t\t", "code_size", image->code_size);
    write_word(object, "SizeOfInitializedData\t", "data_size", image->data_size);
    write_word(object, "SizeOfUninitializedData\t", "zeroed_size", image->zeroed_size);
    write_word(object, "AddressOfEntryPoint\t", "entry", image->entry);
    write_word(object, "BaseOfCode\t\t", "code_address", image->code_address);
    if (object->address_digits == 8)
        write_word(object, "BaseOfData\t\t", "data_address", image->data_address);
    write_word(object, "ImageBase\t\t", "base", image->base);
    stream_print(
        out, "SectionAlignment\t{section_alignment}%08x\nFileAlignment\t\t{file_alignment}%08x\n",
        image->section_alignment, image->file_alignment);
    stream_print(out, "MajorOSystemVersion\t%u\nMinorOSystemVersion\t%u\n",
                 image->system_version.major, image->system_version.minor);
    stream_print(out, "MajorImageVersion\t%u\nMinorImageVersion\t%u\n", image->image_version.major,
                 image->image_version.minor);
    stream_print(out, "MajorSubsystemVersion\t%u\nMinorSubsystemVersion\t%u\n",
                 image->subsystem_version.major, image->subsystem_version.minor);
    stream_print(out, "Win32Version\t\t%08x\nSizeOfImage\t\t{image_size}%08x\n",
                 image->win32_version, image->image_size);
    stream_print(out, "SizeOfHeaders\t\t{headers_size}%08x\nCheckSum\t\t{checksum}%08x\n",
                 image->headers_size, image->checksum);
}

static void print_environment(const dump_object *object, const pe_header *image)
{
    static const char subsystems[] =
        "unspecified|NT native|Windows GUI|Windows CUI|7=POSIX CUI|9=Wince CUI|"
        "EFI application|EFI boot service driver|EFI runtime driver|SAL runtime driver|XBOX";
    static const char flags[] =
        "5=HIGH_ENTROPY_VA|DYNAMIC_BASE|FORCE_INTEGRITY|NX_COMPAT|NO_ISOLATION|NO_SEH|NO_BIND|"
        "APPCONTAINER|WDM_DRIVER|GUARD_CF|TERMINAL_SERVICE_AWARE";
    record_stream *out = object->out;
    lode_string subsystem = name_list_find(subsystems, image->subsystem);
    stream_print(out, "Subsystem\t\t{subsystem}%08x", image->subsystem);
    if (subsystem.size)
        stream_print(out, "\t(%.*s)", STRING_ARGS(subsystem));
    stream_print(out, "\nDllCharacteristics\t%08x\n", image->dll_flags);
    write_flags(out, "dll_characteristics", image->dll_flags, flags, "\t\t\t\t\t");
    write_word(object, "SizeOfStackReserve\t", "stack_reserve", image->stack_reserve);
    write_word(object, "SizeOfStackCommit\t", "stack_commit", image->stack_commit);
    write_word(object, "SizeOfHeapReserve\t", "heap_reserve", image->heap_reserve);
    write_word(object, "SizeOfHeapCommit\t", "heap_commit", image->heap_commit);
    stream_print(out, "LoaderFlags\t\t%08x\nNumberOfRvaAndSizes\t%08x\n", image->loader_flags,
                 image->directory_count);
}

static void print_directories(const dump_object *object, const pe_header *image)
{
    static const char names[PE_DIRECTORY_COUNT][56] = {
        "Export Directory [.edata (or where ever we found it)]",
        "Import Directory [parts of .idata]",
        "Resource Directory [.rsrc]",
        "Exception Directory [.pdata]",
        "Security Directory",
        "Base Relocation Directory [.reloc]",
        "Debug Directory",
        "Description Directory",
        "Special Directory",
        "Thread Storage Directory [.tls]",
        "Load Configuration Directory",
        "Bound Import Directory",
        "Import Address Table Directory",
        "Delay Import Directory",
        "CLR Runtime Header",
        "Reserved",
    };
    record_stream *out = object->out;
    stream_text(out, "\nThe Data Directory\n");
    stream_open_list(out, "directories");
    for (unsigned index = 0; index < PE_DIRECTORY_COUNT; index++) {
        stream_open_record(out, NULL);
        stream_print(out, "Entry %x {address}%0*x {size}%08x %s\n", index,
                     (int)object->address_digits, image->directories[index].address,
                     image->directories[index].size, names[index]);
        stream_close_record(out);
    }
    stream_close_list(out);
}

/* ---- The tables ---- */

static bool is_read(const dump_object *object, coff_status status)
{
    if (status != COFF_OK && status != COFF_END)
        OBJECT_ERROR(object, "%s", coff_status_text(status));
    return status == COFF_OK;
}

/* False if the image has no such table. */
static bool announce_table(const dump_object *object, size_t directory, const char *noun,
                           const char *title)
{
    const pe_header *image = &object->coff.image;
    uint64_t address = image->base + image->directories[directory].address;
    if (!image->directories[directory].address)
        return false;
    VECTOR_EACH (section, &object->sections) {
        if (address - (section->address - section->shift) < section->size) {
            stream_print(object->out,
                         "\nThere is an %s table in %.*s at 0x%lx\n\nThe %s Tables (interpreted "
                         "%.*s section contents)\n",
                         noun, STRING_ARGS(section->name), address, title,
                         STRING_ARGS(section->name));
            return true;
        }
    }
    OBJECT_ERROR(object, "the %s table is in none of the sections", noun);
    return false;
}

static void print_library(const dump_object *object, const pe_library *library)
{
    record_stream *out = object->out;
    stream_open_record(out, NULL);
    stream_print(out, " %08x\t%08x %08x %08x %08x %08x\n", library->address,
                 library->lookup_address, library->time_stamp, library->forwarder_chain,
                 library->name_address, library->slots_address);
    stream_print(out,
                 "\n\tDLL Name: {library}%s\n\tvma:     Ordinal  Hint  Member-Name  Bound-To\n",
                 library->name.data);
    stream_open_list(out, "symbols");
    pe_import import;
    for (uint32_t index = 0; is_read(object, pe_import_at(&object->coff, library, index, &import));
         index++) {
        stream_open_record(out, NULL);
        stream_print(out, "\t%08lx  ", library->slots_address + index * object->address_digits / 2);
        if (import.is_by_ordinal)
            stream_print(out, "{ordinal}%5u  <none> <none>\n", import.ordinal);
        else
            stream_print(out, "<none>  {hint}%04x  {name}%s\n", import.ordinal, import.name.data);
        stream_close_record(out);
    }
    stream_close_list(out);
    stream_char(out, '\n');
    stream_close_record(out);
}

static void print_imports(const dump_object *object)
{
    record_stream *out = object->out;
    if (!announce_table(object, PE_DIRECTORY_IMPORTS, "import", "Import"))
        return;
    stream_text(out, " vma:            Hint    Time      Forward  DLL       First\n"
                     "                 Table   Stamp     Chain    Name      Thunk\n");
    stream_open_list(out, "imports");
    uint32_t index = 0;
    for (pe_library library; is_read(object, pe_library_at(&object->coff, index, &library));
         index++)
        print_library(object, &library);
    stream_close_list(out);
    stream_print(out, " %08x\t00000000 00000000 00000000 00000000 00000000\n",
                 object->coff.image.directories[PE_DIRECTORY_IMPORTS].address +
                     index * PE_LIBRARY_SIZE);
}

static void print_export_lists(const dump_object *object, const pe_exports *exports)
{
    record_stream *out = object->out;
    stream_print(out,
                 "\nExport Address Table -- Ordinal Base %u\n\t          Ordinal  Address  Type\n",
                 exports->first_ordinal);
    stream_open_list(out, "addresses");
    pe_export export;
    for (uint32_t index = 0; is_read(object, pe_export_at(&object->coff, exports, index, &export));
         index++) {
        if (!export.address)
            continue;
        stream_open_record(out, NULL);
        stream_print(out, "\t[{index}%4u] +base[{ordinal}%4u] {address}%08x ", index,
                     index + exports->first_ordinal, export.address);
        if (export.forward.size)
            stream_print(out, "Forwarder RVA -- {forward}%s\n", export.forward.data);
        else
            stream_text(out, "Export RVA\n");
        stream_close_record(out);
    }
    stream_close_list(out);
    stream_print(
        out, "\n[Ordinal/Name Pointer] Table -- Ordinal Base %u\n\t          Ordinal   Hint Name\n",
        exports->first_ordinal);
    stream_open_list(out, "names");
    for (uint32_t position = 0; position < exports->name_count; position++) {
        lode_string name;
        uint32_t index;
        if (!is_read(object, pe_export_name_at(&object->coff, exports, position, &name, &index)))
            break;
        stream_open_record(out, NULL);
        stream_print(out, "\t[{index}%4u] +base[%4u]  %04x {name}%s\n", index,
                     index + exports->first_ordinal, position, name.data);
        stream_close_record(out);
    }
    stream_close_list(out);
}

static void print_exports(const dump_object *object)
{
    record_stream *out = object->out;
    pe_exports exports;
    if (!announce_table(object, PE_DIRECTORY_EXPORTS, "export", "Export") ||
        !is_read(object, pe_open_exports(&object->coff, &exports)))
        return;
    stream_open_record(out, "exports");
    stream_print(out, "\nExport Flags \t\t\t%x\nTime/Date stamp \t\t%x\nMajor/Minor \t\t\t%u/%u\n",
                 exports.flags, exports.time_stamp, exports.version.major, exports.version.minor);
    stream_print(out, "Name \t\t\t\t%0*x {name}%.*s\nOrdinal Base \t\t\t%u\n",
                 (int)object->address_digits, exports.name_address, STRING_ARGS(exports.name),
                 exports.first_ordinal);
    stream_print(
        out, "Number in:\n\tExport Address Table \t\t%08x\n\t[Name Pointer/Ordinal] Table\t%08x\n",
        exports.count, exports.name_count);
    write_word(object, "Table Addresses\n\tExport Address Table \t\t", NULL,
               exports.addresses_address);
    write_word(object, "\tName Pointer Table \t\t", NULL, exports.names_address);
    write_word(object, "\tOrdinal Table \t\t\t", NULL, exports.indexes_address);
    print_export_lists(object, &exports);
    stream_close_record(out);
}

static void print_base_relocations(const dump_object *object)
{
    static const char types[] = "ABSOLUTE|HIGH|LOW|HIGHLOW|HIGHADJ|10=DIR64";
    record_stream *out = object->out;
    if (!object->coff.image.directories[PE_DIRECTORY_BASE_RELOCATIONS].size)
        return;
    stream_text(out, "\n\nPE File Base Relocations (interpreted .reloc section contents)\n");
    stream_open_list(out, "base_relocations");
    pe_relocation_block block;
    for (uint32_t offset = 0;
         is_read(object, pe_relocation_block_at(&object->coff, offset, &block));
         offset += block.size) {
        stream_print(out, "\nVirtual Address: %08x Chunk size %u (0x%x) Number of fixups %u\n",
                     block.page, block.size, block.size, block.count);
        for (uint32_t index = 0; index < block.count; index++) {
            pe_relocation relocation = pe_relocation_at(&block, index);
            lode_string type = name_list_find(types, relocation.type);
            stream_open_record(out, NULL);
            stream_print(out, "\treloc %4u offset %4x [{address}%4x] {type}%s\n", index,
                         relocation.address - block.page, relocation.address,
                         type.size ? short_name_from(type).text : "UNKNOWN");
            stream_close_record(out);
        }
    }
    stream_close_list(out);
}

void print_pe_headers(dump_object *object)
{
    const pe_header *image = &object->coff.image;
    stream_open_record(object->out, "pe");
    print_characteristics(object->out, &object->coff);
    print_layout(object, image);
    print_environment(object, image);
    print_directories(object, image);
    print_imports(object);
    print_exports(object);
    print_base_relocations(object);
    stream_close_record(object->out);
}
