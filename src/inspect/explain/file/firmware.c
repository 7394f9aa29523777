/* Firmware has no loader and no pages. Its image is stored in ROM by load address (LMA), and its
 * own start-up code copies the variables to their run address (VMA) in RAM, and clears .bss. This
 * recognizes such a file, and divides its regions between ROM and RAM. */
#include "inspect/elf/attributes.h"
#include "inspect/explain/file/layout.h"

/* A kernel that runs in the upper half also has load addresses, but most of its code is moved. */
static bool runs_in_place_and_copies_data(const elf_file *file)
{
    uint64_t code_in_place_size = 0;
    uint64_t moved_code_size = 0;
    bool has_copy = false;
    for (uint32_t index = 0; index < file->segment_count; index++) {
        elf_segment segment = elf_segment_at(file, index);
        if (segment.type != PT_LOAD || !segment.file_size)
            continue;
        bool is_moved = segment.physical_address != segment.virtual_address;
        has_copy |= is_moved;
        if (segment.flags & PF_X)
            *(is_moved ? &moved_code_size : &code_in_place_size) += segment.file_size;
    }
    return has_copy && code_in_place_size > moved_code_size;
}

/* A program for an operating system maps its ELF header. */
static bool lacks_operating_system(const file_layout *layout)
{
    const elf_file *file = &layout->view.elf;
    for (uint32_t index = 0; index < file->segment_count; index++) {
        elf_segment segment = elf_segment_at(file, index);
        if (segment.type == PT_LOAD && !segment.offset && segment.file_size)
            return false;
    }
    return true;
}

bool layout_is_firmware(const file_layout *layout)
{
    const elf_view *view = &layout->view;
    uint16_t machine = view->elf.header.machine;
    if (view->elf.header.type != ET_EXEC || layout_find_header(layout, PT_DYNAMIC).type ||
        layout_find_header(layout, PT_INTERP).type)
        return false;
    if (machine == EM_ARM && view_read_attributes(view).numbers[ARM_TAG_CPU_ARCH_PROFILE] == 'M')
        return true;
    return runs_in_place_and_copies_data(&view->elf) ||
           (machine != EM_X86_64 && machine != EM_386 && lacks_operating_system(layout));
}

static bool is_bss(const file_region *region)
{
    return strstr(region->name, "bss") || strcmp(region->name, "zeros") == 0;
}

static startup_action choose_startup_action(const file_region *region)
{
    if (!region->is_in_file)
        return is_bss(region) ? STARTUP_CLEAR : STARTUP_NOTHING;
    return region->load_address != region->address ? STARTUP_COPY : STARTUP_NOTHING;
}

static const char *get_purpose(const file_region *region)
{
    if (region->action == STARTUP_CLEAR)
        return "Variables that start as zero. They take no space in ROM: the start-up code must "
               "clear them.";
    if (!region->is_in_file)
        return "RAM that is reserved without contents, such as a stack or a heap.";
    if (region->action == STARTUP_COPY)
        return region->kind == REGION_CODE ? "Machine code that runs from RAM. The start-up code "
                                             "must copy it there from ROM."
                                           : "Variables with initial values. The values are stored "
                                             "in ROM, and the start-up code must copy them to RAM.";
    if (region->is_in_ram)
        return "Variables with initial values. They are not copied, so this part of the image must "
               "be loaded into RAM.";
    return region->kind == REGION_CODE ? "Machine code, which runs where it is stored."
                                       : "Constants, which are read where they are stored.";
}

static int compare_load_addresses(const void *left, const void *right)
{
    return compare_numbers((*(file_region *const *)left)->load_address,
                           (*(file_region *const *)right)->load_address);
}

/* Writable data that is not copied needs RAM, unless it precedes code or the file has copies: a
 * vector table in ROM is often marked writable. Returns the lowest address of such data. */
static uint64_t find_uncopied_data_start(const file_layout *layout)
{
    uint64_t start = 0;
    VECTOR_EACH (region, &layout->regions) {
        if (region->segment == NO_SEGMENT || !region->is_in_file)
            continue;
        if (layout_get_load_address(layout, region) != region->address)
            return UINT64_MAX;
        if (region->kind == REGION_CODE)
            start = region->address;
    }
    return start;
}

static void add_firmware_region(firmware_layout *firmware, file_region *region,
                                uint64_t uncopied_data_start)
{
    uint64_t size = region->size - region->gap_size;
    region->action = choose_startup_action(region);
    region->is_in_ram = !region->is_in_file || region->action == STARTUP_COPY ||
                        (region->kind == REGION_DATA && region->address >= uncopied_data_start);
    region->purpose = get_purpose(region);
    if (region->is_in_file) {
        VECTOR_PUSH(&firmware->rom, region);
        firmware->rom_size += size;
        firmware->is_loaded_into_ram |= region->is_in_ram && region->action != STARTUP_COPY;
    }
    if (region->is_in_ram) {
        VECTOR_PUSH(&firmware->ram, region);
        firmware->ram_size += size;
    }
}

void layout_divide_firmware(file_layout *layout)
{
    firmware_layout *firmware = &layout->firmware;
    uint64_t uncopied_data_start = find_uncopied_data_start(layout);
    VECTOR_EACH (region, &layout->regions) {
        if (region->segment == NO_SEGMENT || region->kind == REGION_PADDING ||
            region->is_header_table)
            continue;
        region->load_address = layout_get_load_address(layout, region);
        add_firmware_region(firmware, region, uncopied_data_start);
    }
    if (!firmware->rom.count)
        return;
    qsort(firmware->rom.items, firmware->rom.count, sizeof(file_region *), compare_load_addresses);
    const file_region *last = *VECTOR_LAST(&firmware->rom);
    firmware->image_start = firmware->rom.items[0]->load_address;
    firmware->image_size = last->load_address + last->size - firmware->image_start;
}
