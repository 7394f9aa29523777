/* `lode explain file`: how an ELF file's bytes become a process.
 *
 * The loader's plan gives the segments. The file's headers and sections name what lies in them,
 * and whatever is left over is named too, so that the parts add up to the file and to its pages. */
#pragma once

#include "base/arena.h"
#include "inspect/elf/symbols.h"
#include "inspect/names/name_list.h"
#include "lode/load.h"

typedef enum : uint8_t {
    REGION_HEADERS,
    REGION_LINKING,
    REGION_CODE,
    REGION_CONSTANTS,
    REGION_DATA,
    REGION_ZEROS,
    REGION_TOOLS,
    REGION_PADDING,
    REGION_UNMAPPED,
    REGION_KIND_COUNT,
} region_kind;

constexpr size_t NO_SEGMENT = SIZE_MAX;

/* What the start-up code of firmware must do for a region. */
typedef enum : uint8_t {
    STARTUP_NOTHING,
    STARTUP_COPY,
    STARTUP_CLEAR,
} startup_action;

typedef struct {
    const char *name;
    const char *purpose; /* a sentence or two */
    region_kind kind;
    bool is_in_file;
    bool is_in_memory;
    bool is_relro; /* made read-only once it is relocated */
    size_t segment;
    uint64_t offset;
    uint64_t address;
    uint64_t size;
    uint64_t gap_size;    /* the part of `size` that is between merged sections */
    bool is_header_table; /* the ELF header or a table of headers, not a section */

    /* In firmware only */
    bool is_in_ram;
    startup_action action;
    uint64_t load_address;
} file_region;

typedef struct {
    VECTOR(file_region *) rom; /* by load address */
    VECTOR(file_region *) ram; /* by address */
    uint64_t rom_size;         /* without gaps */
    uint64_t ram_size;
    uint64_t image_start; /* of a binary image, which includes the gaps */
    uint64_t image_size;
    bool is_loaded_into_ram; /* variables are used where the image stores them */
} firmware_layout;

typedef enum : uint8_t {
    VERDICT_GOOD,
    VERDICT_MIXED,
    VERDICT_BAD,
} check_result;

typedef struct {
    const char *name;
    const char *answer;
    const char *meaning;
    check_result verdict;
} hardening_check;

typedef struct {
    const char *name;
    const char *path; /* NULL if it was not found, or not looked for */
} needed_library;

typedef struct {
    uint64_t address;
    uint64_t size;
    uint32_t index; /* in the symbol table */
} sized_symbol;

typedef VECTOR(const char *) sentence_list;

enum {
    LAYOUT_MAX_SEGMENT_COUNT = 256
};

typedef struct {
    lode_arena arena;
    elf_view view;
    dynamic_table dynamic;
    const char *description; /* "position-independent program for x86-64" */

    lode_target target;
    lode_plan plan;
    lode_status status;
    lode_segment segments[LAYOUT_MAX_SEGMENT_COUNT];
    uint64_t load_addresses[LAYOUT_MAX_SEGMENT_COUNT]; /* where a ROM or a boot loader puts each */
    bool has_load_addresses;
    bool is_library;
    bool is_firmware;
    bool is_debug_only; /* the headers of a linked file, without its code and data */
    lode_range sealed;

    VECTOR(file_region) regions; /* those in memory by address, and then the others */
    VECTOR(file_region *) file_order;
    uint64_t memory_size; /* in whole pages */
    firmware_layout firmware;

    sentence_list load_errors; /* why it would not load */
    sentence_list notes;
    const char *entry_name;  /* NULL if no symbol is there */
    const char *interpreter; /* NULL if it has none */
    VECTOR(needed_library) libraries;
    VECTOR(hardening_check) checks;
    symbol_table table;
    bool is_stripped;             /* so the table has only the symbols that are exported */
    VECTOR(sized_symbol) symbols; /* the largest first */
} file_layout;

/* Returns false, with an error, if the ELF header cannot be read. Close it either way. Other errors
 * are reported to `out` too. At most `max_symbol_count` symbols are kept. */
bool layout_open(file_layout *layout, record_stream *out, const inspect_input *input,
                 size_t max_symbol_count);
void layout_close(file_layout *layout);

void layout_write_text(record_stream *out, const file_layout *layout, bool has_colours);
void layout_write_json(record_stream *out, const file_layout *layout);
void layout_write_unread_json(record_stream *out, const char *path);
void layout_write_html(record_stream *out, const file_layout *layout);

/* ---- What its files share ---- */

void layout_find_regions(file_layout *layout);
bool layout_is_firmware(const file_layout *layout);
void layout_divide_firmware(file_layout *layout);
void layout_find_load_errors(file_layout *layout);
void layout_check_hardening(file_layout *layout);
void layout_read_symbols(file_layout *layout, size_t max_count);

region_kind layout_get_section_kind(const elf_section *section, const char *name);
const char *layout_get_section_purpose(lode_arena *arena, const char *name, region_kind kind);
const char *layout_get_kind_name(region_kind kind);

/* The segment that contains the address, or NO_SEGMENT. */
size_t layout_find_segment_at(const file_layout *layout, uint64_t address);

/* The region of a segment that contains the address, or NULL. */
const file_region *layout_find_region_at(const file_layout *layout, uint64_t address);

/* The program header of this type, with type PT_NULL if there is none. */
elf_segment layout_find_header(const file_layout *layout, uint32_t type);

static inline bool layout_has_entry(const file_layout *layout)
{
    return layout->plan.segment_count && (!layout->is_library || layout->view.elf.header.entry);
}

static inline bool layout_starts_in(const file_layout *layout, const file_region *region)
{
    return layout_has_entry(layout) &&
           region == layout_find_region_at(layout, layout->view.elf.header.entry);
}

/* For a region of a segment. */
static inline uint64_t layout_get_load_address(const file_layout *layout, const file_region *region)
{
    if (!layout->has_load_addresses)
        return region->address;
    return layout->load_addresses[region->segment] + region->address -
           layout->segments[region->segment].address;
}

/* The layout has two sides: the file and its memory, or in firmware, ROM and RAM. Each has a name,
 * a size, and regions in order, after which comes NULL. */
static inline const char *layout_get_side_name(const file_layout *layout, bool is_memory)
{
    if (!layout->is_firmware)
        return is_memory ? "memory" : "file";
    return is_memory ? "RAM" : layout->firmware.is_loaded_into_ram ? "image" : "ROM";
}

static inline uint64_t layout_get_side_size(const file_layout *layout, bool is_memory)
{
    if (layout->is_firmware)
        return is_memory ? layout->firmware.ram_size : layout->firmware.rom_size;
    return is_memory ? layout->memory_size : layout->view.elf.bytes.size;
}

static inline uint64_t layout_get_side_start(const file_layout *layout, const file_region *region,
                                             bool is_memory)
{
    return is_memory             ? region->address
           : layout->is_firmware ? region->load_address
                                 : region->offset;
}

const file_region *layout_get_side_region(const file_layout *layout, bool is_memory, size_t index);

static inline bool layout_is_kernel_module(const file_layout *layout)
{
    return layout->view.elf.header.type == ET_REL &&
           view_find_name(&layout->view, ".gnu.linkonce.this_module");
}

/* Good until the next use of `scratch`. */
lode_string layout_get_symbol_name(const file_layout *layout, const sized_symbol *symbol,
                                   lode_buffer *scratch);

short_name layout_format_size(uint64_t size);               /* "13.7 KiB" */
short_name layout_format_permissions(unsigned permissions); /* "r-x" */
const char *layout_describe_permissions(unsigned permissions);

/* As layout_format_size(), but exact in firmware, where every byte counts against a limit. */
static inline short_name layout_format_bytes(const file_layout *layout, uint64_t size)
{
    return layout->is_firmware ? short_name_format("%lu B", size) : layout_format_size(size);
}
