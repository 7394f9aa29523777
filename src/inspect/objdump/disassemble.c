/* -d and -D: chooses the sections and the mode, and has each section planned and written. */
#include "inspect/elf/attributes.h"
#include "inspect/objdump/internal.h"
#include "inspect/objdump/listing.h"

enum {
    SMALL_FILE_SIZE = 32 << 10 /* below it, the cache's page faults cost more than it saves */
};

/* Enough for the section's last address and one more digit, in fours. */
static size_t count_address_columns(const dump_object *object, const dump_section *section)
{
    uint64_t end = object_wrap(object, section->address + section->size);
    if (!end && section->address)
        return object->address_digits;
    size_t columns = align_up(stream_count_hex_digits(end) + 1, 4);
    return min_u64(columns, object->address_digits);
}

static void add_relocations(code_listing *listing, const relocation_run *run, uint64_t base)
{
    listing->relocation_symbols = run->symbols;
    VECTOR_RESERVE(&listing->relocations, run->count);
    for (size_t index = 0; index < run->count; index++) {
        dump_relocation relocation = object_get_relocation(listing->object, run, index);
        relocation.address += base;
        VECTOR_PUSH(&listing->relocations, relocation);
    }
}

/* They are the same for every section. Returns whether there are any. */
static bool read_dynamic_relocations(code_listing *listing)
{
    relocation_runs runs = elf_object_get_dynamic_relocations(listing->object);
    VECTOR_EACH (run, &runs)
        add_relocations(listing, run, get_options(listing->object)->address_shift);
    VECTOR_FREE(&runs);
    sort_relocations(listing->relocations.items, listing->relocations.count);
    return listing->relocations.count;
}

static void read_own_relocations(code_listing *listing)
{
    relocation_run run = object_get_relocations(listing->object, listing->section);
    listing->relocations.count = 0;
    add_relocations(listing, &run, listing->section->address);
    sort_relocations(listing->relocations.items, listing->relocations.count);
}

static void write_batches(record_stream *out, void *context, size_t start, size_t end)
{
    for (size_t batch = start; batch < end; batch++)
        listing_write_batch(out, context, batch);
}

static void print_section_code(code_listing *listing, const dump_section *section,
                               bool has_own_relocations)
{
    dump_object *object = listing->object;
    record_stream *out = object->out;
    listing->section = section;
    listing->bytes = object_get_contents(object, section);
    byte_span span = object_get_span(object, section, listing->bytes.size);
    if (span.start >= span.end)
        return;
    listing->own_labels = labels_get_for_section(listing->labels, section);
    listing->stops_at_labels =
        !object_shows(object, DUMP_DATA_AS_CODE) && section->flags & SECTION_CODE;
    listing->address_column_count = count_address_columns(object, section);
    if (listing->style.isa != DISASM_X86)
        find_code_runs(&listing->runs, listing->labels, section, &listing->style,
                       object_shows(object, DUMP_DATA_AS_CODE));
    listing_plan(listing, span);
    if (has_own_relocations && listing->ranges.count)
        read_own_relocations(listing);

    stream_open_record(out, NULL);
    stream_text(out, "\nDisassembly of section ");
    stream_string(out, "section", section->name);
    stream_text(out, ":\n");
    stream_open_list(out, "lines");
    size_t batch_count = listing->batch_starts.count - 1;
    /* Which lines of source are shown depends on all that were shown before. */
    stream_parallel(out, batch_count, listing->source ? batch_count : 1, write_batches, listing);
    stream_close_list(out);
    stream_close_record(out);
}

static bool is_disassembled(const dump_object *object, const dump_section *section)
{
    if (get_options(object)->sections.count)
        return object_selects(object, section->name);
    return section->flags & SECTION_CONTENTS &&
           (section->flags & SECTION_CODE || object_shows(object, DUMP_DATA_AS_CODE));
}

static disasm_style choose_style(const dump_object *object)
{
    const objdump_options *options = get_options(object);
    machine_choice machine = options->machine;
    if (!machine.isa)
        machine = (machine_choice){object->isa,
                                   object->code_bits ? object->code_bits
                                                     : (uint8_t)(4 * object->address_digits),
                                   object->arm_profile};
    disasm_style style = options->style;
    style.isa = machine.isa;
    style.bits = style.bits && machine.isa == DISASM_X86 ? style.bits : machine.bits;
    style.arm_profile = machine.arm_profile ? machine.arm_profile : object->arm_profile;
    bool is_m_profile = style.arm_profile >= DISASM_ARM_M_PROFILE;
    if (style.isa == DISASM_ARM && (is_m_profile || style.forces_thumb))
        style.isa = DISASM_THUMB;
    if (object->isa == DISASM_RISCV)
        style.riscv_architecture =
            view_read_attributes(&object->elf.view).strings[RISCV_TAG_ARCH].data;
    if (object->input->contents.size < SMALL_FILE_SIZE && !object->input->member.data &&
        !object->input->is_one_of_many_files)
        style.cache = NULL;
    return style;
}

/* Returns false after an error. */
static bool check_style(const dump_object *object, const disasm_style *style)
{
    const objdump_options *options = get_options(object);
    const char *error;
    if (style->isa == DISASM_X86)
        return true;
    if (!style->isa && object->format == FORMAT_RAW)
        OBJECT_ERROR(object, "a raw file does not identify its processor: add -m MACHINE, such as "
                             "-m i8086, -m i386:x86-64 or -m arm");
    else if (!style->isa)
        OBJECT_ERROR(object, "cannot disassemble: lode decodes only x86, and little-endian "
                             "AArch64, Arm and RISC-V in ELF or raw files");
    else if (options->omits_aliases && style->isa != DISASM_RISCV)
        OBJECT_ERROR(object, "lode's objdump supports -M no-aliases only for RISC-V");
    else if ((error = options->backend.load_llvm(style->llvm)))
        OBJECT_ERROR(object, "disassembling for this processor %s", error);
    else
        return true;
    return false;
}

static void find_global_pointer(const label_index *labels, disasm_style *style)
{
    VECTOR_EACH (label, &labels->all) {
        if (string_equal(label->symbol.name, STRING("__global_pointer$"))) {
            style->has_global_pointer = true;
            style->global_pointer = label->symbol.address;
        }
    }
}

void print_code(dump_object *object)
{
    label_index labels;
    code_listing listing = {.object = object, .labels = &labels, .style = choose_style(object)};
    if (!check_style(object, &listing.style))
        return;
    labels_open(&labels, object, get_options(object)->uses_separate_symbols);
    if (listing.style.isa == DISASM_RISCV)
        find_global_pointer(&labels, &listing.style);
    if (object_shows(object, DUMP_LINES | DUMP_SOURCE))
        listing.source = source_text_open(&labels);
    bool has_dynamic =
        object_shows(object, DUMP_DYNAMIC_RELOCATIONS) && read_dynamic_relocations(&listing);
    listing.prints_relocations = has_dynamic || object_shows(object, DUMP_RELOCATIONS);
    listing.relocates_targets = (object->isa == DISASM_ARM || object->isa == DISASM_AARCH64) &&
                                !(object->flags & (FILE_EXEC_P | FILE_DYNAMIC));
    stream_open_list(object->out, "disassembly");
    VECTOR_EACH (section, &object->sections) {
        if (is_disassembled(object, section))
            print_section_code(&listing, section,
                               !has_dynamic &&
                                   (listing.prints_relocations || listing.relocates_targets));
    }
    stream_close_list(object->out);
    source_text_close(listing.source);
    labels_close(&labels);
    VECTOR_FREE(&listing.relocations);
    VECTOR_FREE(&listing.runs);
    VECTOR_FREE(&listing.ranges);
    VECTOR_FREE(&listing.batch_starts);
}
