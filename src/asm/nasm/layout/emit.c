#include "asm/nasm/layout/emit.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/format.h"
#include "asm/nasm/listing.h"

#include <endian.h>

constexpr int64_t MAX_SECTION_SIZE = (int64_t)4 << 30;
constexpr int64_t MAX_RESERVATION_SIZE = (int64_t)1 << 62;
constexpr int64_t MAX_REPEATED_ADDRESSES = 1 << 24;

/* ---- Bytes ---- */

static void report_ignored_bytes(asm_state *as)
{
    const asm_section *section = as->position.section;
    if (!section) {
        asm_error(as, AT_LINE, "'struc' and 'absolute' space holds no code or data");
        asm_note(as,
                 "reserve space with 'resb' or a similar directive, or switch to a section first");
    } else if (!section->has_contents) {
        asm_warn(as, WARNING_OTHER, AT_LINE, "section '%s' holds no bytes: only the size counts",
                 section->name.data);
    }
}

/* Until the labels have converged, the size may still come down. */
static bool reject_size(asm_state *as, const char *message)
{
    return emit_is_final(as) && asm_error(as, AT_LINE, "%s", message);
}

static bool has_capacity(asm_state *as, int64_t size)
{
    bool has_contents = as->position.section && as->position.section->has_contents;
    int64_t limit = has_contents ? MAX_SECTION_SIZE : MAX_RESERVATION_SIZE;
    if (size <= limit && (!as->position.section || as->position.offset <= limit - size))
        return true;
    return reject_size(as, has_contents
                               ? "this makes the section larger than the limit of 4 GiB"
                               : "this makes the section larger than the limit of 2^62 bytes");
}

/* Capacity for the caller to fill, or nullptr if the bytes are only counted. */
static char *advance_offset(asm_state *as, size_t size)
{
    as->position.offset = (int64_t)((uint64_t)as->position.offset + size);
    return as->position.output ? buffer_extend(as->position.output, size) : nullptr;
}

static void append_output(asm_state *as, const void *bytes, size_t size)
{
    char *capacity = advance_offset(as, size);
    if (LIKELY(capacity))
        memcpy(capacity, bytes, size);
    else if (size && as->replay.pass_kind != PASS_LAYOUT)
        report_ignored_bytes(as);
}

void emit_bytes(asm_state *as, const void *bytes, size_t size)
{
    if (UNLIKELY(as->listing))
        listing_add_bytes(as->listing, as->position.offset, bytes, size);
    append_output(as, bytes, size);
}

void emit_file(asm_state *as, lode_string bytes)
{
    if (!has_capacity(as, (int64_t)bytes.size))
        return;
    if (as->listing)
        listing_add_included(as->listing, as->position.offset, (int64_t)bytes.size);
    append_output(as, bytes.data, bytes.size);
}

void emit_fill(asm_state *as, uint8_t byte, int64_t count)
{
    for (int64_t index = 0; index < count; index++)
        emit_bytes(as, &byte, 1);
}

/* Like a relocation, a gap is recorded in the emit pass, and again for each repetition. */
static void record_gap(asm_state *as, int64_t size)
{
    as->current.progress.must_be_kept = true;
    as->current.progress.address_count++;
    if (as->replay.pass_kind != PASS_EMIT)
        return;
    asm_section *section = as->position.section;
    asm_span gap = {as->position.offset - size, as->position.offset - 1};
    if (section->gaps.count && VECTOR_LAST(&section->gaps)->last + 1 == gap.first)
        VECTOR_LAST(&section->gaps)->last = gap.last;
    else
        VECTOR_PUSH(&section->gaps, gap);
}

void emit_reserve(asm_state *as, int64_t size)
{
    if (size == 0 || !has_capacity(as, size))
        return;
    if (as->listing)
        listing_add_reserved(as->listing, as->position.offset, size);
    char *capacity = advance_offset(as, (size_t)size);
    if (capacity)
        memset(capacity, 0, (size_t)size);
    if (capacity && as->format->has_gaps)
        record_gap(as, size);
    else if (capacity && emit_is_final(as))
        asm_warn(as, WARNING_ZEROING, AT_LINE, "section '%s' holds bytes, so this space is zeroed",
                 as->position.section->name.data);
}

/* ---- Fields ---- */

static bool fits_in_size(int64_t number, unsigned bits)
{
    return bits >= 64 || number >> bits == 0 || number >> bits == -1;
}

static void check_range(asm_state *as, const asm_fixup *field, int64_t number)
{
    unsigned bits = 8U * field->size;
    bool is_signed = field->effective_size > field->size;
    if (fits_in_size(number, bits - is_signed) || !emit_is_final(as))
        return;
    if (field->is_jump && field->size == 1) {
        asm_error(as, field->written,
                  "this jump goes %ld bytes, and a short one reaches from -128 to 127", number);
        return;
    }
    bool is_changed = x86_is_changed_by_extension(number, field->size, field->effective_size);
    asm_warn(as, is_changed ? WARNING_VALUE_CHANGED : WARNING_NUMBER_OVERFLOW, field->written,
             "%ld does not fit in %u %sbits", number, bits, is_signed ? "signed " : "");
}

static void emit_number(asm_state *as, const asm_fixup *field, int64_t number)
{
    check_range(as, field, number);
    uint64_t bytes = htole64((uint64_t)number);
    emit_start_of(as, &bytes, sizeof bytes, field->size);
}

static void warn_of_relocation(asm_state *as, const asm_fixup *field)
{
    bool is_relative = field->kind == X86_FIELD_RELATIVE;
    warning_class first = is_relative ? WARNING_RELOC_REL_BYTE : WARNING_RELOC_ABS_BYTE;
    warning_class class = first + (unsigned)__builtin_ctz(field->size);
    if (UNLIKELY(as->current.modes.warnings.enabled >> class & 1) && field->size <= 8 &&
        (!is_relative || field->target.section != as->position.section || field->target.wrt))
        asm_warn(as, class, field->written, "this needs a relocation of %u bits", 8U * field->size);
}

static void emit_relocation(asm_state *as, const asm_fixup *field)
{
    as->current.progress.must_be_kept = true;
    asm_position *position = &as->position;
    if (as->replay.pass_kind == PASS_EMIT && position->output) {
        asm_relocation relocation = {
            .target = field->target,
            .offset = position->offset,
            .distance = field->counts_from - position->offset,
            .statement = as->current.statement,
            .size = field->size,
            .effective_size = field->effective_size,
            .apx_code_size = field->apx_code_size,
            .kind = field->kind,
        };
        VECTOR_PUSH(&position->section->relocations, relocation);
        warn_of_relocation(as, field);
    }
    if (as->listing)
        listing_add_address(as->listing, position->offset, field->target.offset, field->size,
                            field->kind == X86_FIELD_RELATIVE);
    uint64_t zeros = 0;
    append_output(as, &zeros, field->size);
}

/* The second half of "call far label". */
static void emit_segment(asm_state *as, const asm_fixup *field)
{
    asm_fixup base = *field;
    asm_section *section = field->target.section;
    if (!as->format->get_segment_base) {
        asm_error(as, field->written, "the '%s' format has no segments", as->options->format);
        asm_note(as, "write the target as segment:offset");
        return;
    }
    if (section && section->kind != SECTION_SPECIAL)
        base.target.section = as->format->get_segment_base(as, section);
    base.target.offset = 0;
    base.kind = X86_FIELD_WRAPPING;
    emit_relocation(as, &base);
}

void emit_fixup(asm_state *as, const asm_fixup *field)
{
    const asm_address *target = &field->target;
    emit_depends_on(as, field->dependence);
    if (field->kind != X86_FIELD_RELATIVE && field->kind != X86_FIELD_SEGMENT &&
        !target->is_self_relative && !target->section && !target->wrt) {
        emit_number(as, field, target->offset);
        return;
    }
    as->current.progress.address_count++;
    if (target->is_self_relative && field->kind == X86_FIELD_RELATIVE) {
        asm_error(as, field->written, "this is relative already, so '$' must not be subtracted");
    } else if (field->kind == X86_FIELD_SEGMENT) {
        emit_segment(as, field);
    } else if (target->is_self_relative) {
        asm_fixup relative = *field;
        relative.kind = X86_FIELD_RELATIVE;
        relative.counts_from = 0;
        emit_relocation(as, &relative);
    } else if (field->kind == X86_FIELD_RELATIVE && target->section == as->position.section &&
               !target->wrt && !as->has_subsections) {
        emit_depends_on(as, as->position.dependence);
        emit_number(as, field, (int64_t)((uint64_t)target->offset - (uint64_t)field->counts_from));
    } else {
        emit_relocation(as, field);
    }
}

/* ---- Repetition ---- */

void emit_copies(asm_state *as, int64_t size, int64_t count)
{
    if (as->listing && count > 1)
        listing_add_repeat(as->listing, size, count);
    int64_t total = multiply_saturating(size, count - 1);
    if (!has_capacity(as, total))
        return;
    char *capacity = advance_offset(as, (size_t)total);
    if (!capacity)
        return;
    /* Each step copies all that is there so far. */
    const char *first = capacity - size;
    for (int64_t done = 0; done < total;) {
        int64_t step = size + done < total - done ? size + done : total - done;
        memcpy(capacity + done, first, (size_t)step);
        done += step;
    }
}

/* What is repeated no times is still parsed, for its errors and for where it ends. */
static bool parse_only(asm_parser *parser, emit_action *action, void *context)
{
    asm_state *as = parser->as;
    asm_position position = as->position;
    asm_listing *listing = as->listing;
    asm_section nowhere = {.has_contents = true};
    as->position.output = nullptr;
    as->position.section = position.output ? position.section : &nowhere;
    as->listing = nullptr;
    bool is_valid = action(parser, context);
    as->listing = listing;
    as->position = position;
    return is_valid;
}

/* For data that contains an address, and so differs in each repetition. A listing shows only the
 * first. */
static bool emit_each(asm_parser *parser, const asm_token *start, int64_t count,
                      emit_action *action, void *context)
{
    asm_state *as = parser->as;
    asm_listing *listing = as->listing;
    as->listing = nullptr;
    bool is_valid = true;
    for (; is_valid && count > 0; count--) {
        parser->next = start;
        is_valid = action(parser, context);
    }
    as->listing = listing;
    return is_valid;
}

bool emit_repeatedly(asm_parser *parser, int64_t count, emit_action *action, void *context)
{
    asm_state *as = parser->as;
    if (count == 0)
        return parse_only(parser, action, context);
    const asm_token *start = parser->next;
    int64_t offset = as->position.offset;
    int64_t addresses_before = as->current.progress.address_count;
    if (!action(parser, context))
        return false;
    if (count == 1)
        return true;

    int64_t size = as->position.offset - offset;
    int64_t address_count = as->current.progress.address_count - addresses_before;
    if (address_count == 0 || size == 0) {
        emit_copies(as, size, count);
        return true;
    }
    if (multiply_saturating(address_count, count) > MAX_REPEATED_ADDRESSES)
        return reject_size(as, "this repeats more than the limit of 16,777,216 addresses");
    if (!has_capacity(as, multiply_saturating(size, count - 1)))
        return false;
    if (as->listing)
        listing_add_repeat(as->listing, size, count);
    return emit_each(parser, start, count - 1, action, context);
}
