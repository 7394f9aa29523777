/* The layout as JSON. */
#include "inspect/explain/file/layout.h"

static void write_json_sentences(record_stream *out, const char *key, const sentence_list *list)
{
    stream_open_list(out, key);
    VECTOR_EACH (sentence, list)
        stream_json_text(out, "", *sentence);
    stream_close_list(out);
}

static void write_json_segments(record_stream *out, const file_layout *layout)
{
    stream_open_list(out, "segments");
    for (size_t index = 0; index < layout->plan.segment_count; index++) {
        const lode_segment *segment = &layout->segments[index];
        stream_open_record(out, NULL);
        stream_json_number(out, "offset", segment->file_offset);
        stream_json_number(out, "file_size", segment->file_size);
        stream_json_number(out, "address", segment->address);
        stream_json_number(out, "load_address",
                           layout->has_load_addresses ? layout->load_addresses[index]
                                                      : segment->address);
        stream_json_number(out, "memory_size", segment->memory_size);
        stream_json_text(out, "permissions", layout_format_permissions(segment->permissions).text);
        stream_close_record(out);
    }
    stream_close_list(out);
}

static void write_json_regions(record_stream *out, const file_layout *layout)
{
    stream_open_list(out, "parts");
    VECTOR_EACH (region, &layout->regions) {
        stream_open_record(out, NULL);
        stream_json_text(out, "name", region->name);
        stream_json_text(out, "kind", layout_get_kind_name(region->kind));
        stream_json_number(out, "size", region->size);
        if (region->is_in_file)
            stream_json_number(out, "offset", region->offset);
        if (region->is_in_memory)
            stream_json_number(out, "address", region->address);
        if (region->segment != NO_SEGMENT)
            stream_json_number(out, "segment", region->segment);
        if (layout->is_firmware && region->segment != NO_SEGMENT && region->is_in_file)
            stream_json_number(out, "load_address", layout_get_load_address(layout, region));
        if (region->is_relro)
            stream_json_flag(out, "relro", true);
        stream_close_record(out);
    }
    stream_close_list(out);
}

static void write_json_firmware(record_stream *out, const firmware_layout *firmware)
{
    stream_open_record(out, "firmware");
    stream_json_number(out, "rom_size", firmware->rom_size);
    stream_json_number(out, "ram_size", firmware->ram_size);
    stream_json_number(out, "image_start", firmware->image_start);
    stream_json_number(out, "image_size", firmware->image_size);
    stream_open_list(out, "startup");
    VECTOR_EACH (each, &firmware->ram) {
        const file_region *region = *each;
        if (region->action == STARTUP_NOTHING)
            continue;
        stream_open_record(out, NULL);
        stream_json_text(out, "action", region->action == STARTUP_COPY ? "copy" : "clear");
        stream_json_text(out, "name", region->name);
        if (region->action == STARTUP_COPY)
            stream_json_number(out, "load_address", region->load_address);
        stream_json_number(out, "address", region->address);
        stream_json_number(out, "size", region->size);
        stream_close_record(out);
    }
    stream_close_list(out);
    stream_close_record(out);
}

static void write_json_names(record_stream *out, const file_layout *layout)
{
    stream_open_list(out, "libraries");
    VECTOR_EACH (library, &layout->libraries) {
        stream_open_record(out, NULL);
        stream_json_text(out, "name", library->name);
        stream_json_text(out, "path", library->path);
        stream_close_record(out);
    }
    stream_close_list(out);
    lode_buffer scratch = {0};
    stream_open_list(out, "largest_symbols");
    VECTOR_EACH (symbol, &layout->symbols) {
        stream_open_record(out, NULL);
        stream_json_string(out, "name", layout_get_symbol_name(layout, symbol, &scratch));
        stream_json_number(out, "address", symbol->address);
        stream_json_number(out, "size", symbol->size);
        stream_close_record(out);
    }
    stream_close_list(out);
    VECTOR_FREE(&scratch);
}

void layout_write_json(record_stream *out, const file_layout *layout)
{
    stream_open_record(out, NULL);
    stream_json_text(out, "file", layout->view.input->path);
    stream_json_text(out, "description", layout->description);
    stream_json_number(out, "file_size", layout->view.elf.bytes.size);
    stream_json_number(out, "memory_size", layout->memory_size);
    if (layout_has_entry(layout)) {
        stream_json_number(out, "entry", layout->view.elf.header.entry);
        stream_json_text(out, "entry_symbol", layout->entry_name);
    }
    stream_json_text(out, "interpreter", layout->interpreter);
    write_json_segments(out, layout);
    write_json_regions(out, layout);
    if (layout->is_firmware)
        write_json_firmware(out, &layout->firmware);
    write_json_names(out, layout);
    stream_open_record(out, "hardening");
    VECTOR_EACH (check, &layout->checks)
        stream_json_text(out, check->name, check->answer);
    stream_close_record(out);
    write_json_sentences(out, "notes", &layout->notes);
    write_json_sentences(out, "faults", &layout->load_errors);
    stream_close_record(out);
}

void layout_write_unread_json(record_stream *out, const char *path)
{
    stream_open_record(out, NULL);
    stream_json_text(out, "file", path);
    stream_open_list(out, "faults");
    stream_json_text(out, "", "It cannot be read as an ELF file.");
    stream_close_list(out);
    stream_close_record(out);
}
