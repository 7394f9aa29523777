#include "asm/nasm/listing.h"

#include <ctype.h>

enum {
    DATA_WIDTH = 18,
    MAX_TEXT_LENGTH = 1020,
};

/* A row is printed when the next begins, since its bytes arrive after its text. */
struct asm_listing {
    lode_buffer *out;
    lode_buffer text;
    lode_buffer messages;
    char data[2 * DATA_WIDTH + 8];
    size_t data_size;
    int64_t offset;
    int64_t reserved_size; /* if that is all that `data` shows */
    uint32_t line;
    uint32_t depth;
    uint64_t options; /* a bit for each letter */
    bool has_text;
    bool is_paused;
};

asm_listing *listing_start(asm_state *as)
{
    asm_listing *listing = ARENA_NEW(as->arena, asm_listing);
    listing->out = &as->result->listing;
    listing->out->count = 0;
    const char *letters = as->options->listing;
    listing_change_options(listing, string_from(strchr(letters, '+') ? "bdefFmps" : letters));
    return listing;
}

static uint64_t get_option_bit(char letter)
{
    return isalpha((unsigned char)letter) ? UINT64_C(1) << (letter - 'A') : 0;
}

void listing_change_options(asm_listing *listing, lode_string letters)
{
    bool turns_on = true;
    for (size_t index = 0; index < letters.size; index++) {
        char letter = letters.data[index];
        if (letter == '+' || letter == '-')
            turns_on = letter == '+';
        else if (turns_on != listing_has_option(listing, letter))
            listing->options ^= get_option_bit(letter);
    }
}

bool listing_has_option(const asm_listing *listing, char letter)
{
    return listing && listing->options & get_option_bit(letter);
}

void listing_pause(asm_listing *listing, bool is_paused)
{
    listing->is_paused = is_paused;
}

/* ---- Rows ---- */

/* Right-aligned in `width` columns. printf would take most of the time of a listing. */
static void append_number(lode_buffer *out, uint32_t number, unsigned radix, size_t width)
{
    char digits[16];
    size_t count = 0;
    do {
        digits[sizeof digits - ++count] = "0123456789ABCDEF"[number % radix];
        number /= radix;
    } while (number);
    buffer_fill(out, radix == 16 ? '0' : ' ', count < width ? width - count : 0);
    buffer_append(out, digits + sizeof digits - count, count);
}

static void append_depth(lode_buffer *out, uint32_t depth)
{
    if (depth) {
        buffer_append_string(out, depth < 10 ? STRING(" <") : STRING("<"));
        append_number(out, depth, 10, 1);
        VECTOR_PUSH(out, '>');
    } else {
        buffer_fill(out, ' ', 4);
    }
}

static void print_row(asm_listing *listing)
{
    lode_buffer *out = listing->out;
    if (listing->has_text || listing->data_size) {
        append_number(out, listing->line, 10, 6);
        VECTOR_PUSH(out, ' ');
        if (listing->data_size)
            append_number(out, (uint32_t)listing->offset, 16, 8);
        buffer_fill(out, ' ', listing->data_size ? 1 : 9);
        buffer_append(out, listing->data, listing->data_size);
        if (listing->data_size <= DATA_WIDTH)
            buffer_fill(out, ' ', DATA_WIDTH + 1 - listing->data_size);
        if (listing->depth || listing->has_text)
            append_depth(out, listing->depth);
        if (listing->has_text) {
            VECTOR_PUSH(out, ' ');
            buffer_append_string(out, buffer_string(&listing->text));
        }
        VECTOR_PUSH(out, '\n');
    }
    buffer_append_string(out, buffer_string(&listing->messages));
    listing->has_text = false;
    listing->data_size = 0;
    listing->messages.count = 0;
}

void listing_finish(asm_listing *listing)
{
    print_row(listing);
    VECTOR_FREE(&listing->text);
    VECTOR_FREE(&listing->messages);
}

void listing_add_line(asm_listing *listing, uint32_t line, uint32_t depth, lode_string text)
{
    if (listing->is_paused)
        return;
    print_row(listing);
    listing->line = line ? line : listing->line;
    listing->depth = depth;
    listing->has_text = true;
    listing->text.count = 0;
    buffer_append(&listing->text, text.data,
                  text.size < MAX_TEXT_LENGTH ? text.size : MAX_TEXT_LENGTH);
    if (text.size >= MAX_TEXT_LENGTH)
        buffer_append_string(&listing->text, STRING("..."));
}

void listing_add_message(asm_listing *listing, lode_severity severity, lode_string text)
{
    static const char severity_names[][8] = {"note", "warning", "error"};
    lode_buffer *out = &listing->messages;
    buffer_format(out, "%6u          ", listing->line);
    buffer_fill(out, '*', DATA_WIDTH);
    VECTOR_PUSH(out, ' ');
    append_depth(out, listing->depth);
    buffer_format(out, "  %s: %.*s\n", severity_names[severity], STRING_ARGS(text));
}

/* ---- The column of bytes ---- */

static void add_piece(asm_listing *listing, int64_t offset, lode_string piece)
{
    if (listing->is_paused)
        return;
    if (listing->data_size + piece.size > DATA_WIDTH) {
        listing->data[listing->data_size++] = '-';
        print_row(listing);
    }
    if (!listing->data_size)
        listing->offset = offset;
    memcpy(listing->data + listing->data_size, piece.data, piece.size);
    listing->data_size += piece.size;
    listing->reserved_size = 0;
}

static char *write_byte(char *out, uint8_t byte)
{
    *out++ = "0123456789ABCDEF"[byte >> 4];
    *out++ = "0123456789ABCDEF"[byte & 15];
    return out;
}

void listing_add_bytes(asm_listing *listing, int64_t offset, const void *bytes, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        char piece[2];
        write_byte(piece, ((const uint8_t *)bytes)[index]);
        add_piece(listing, offset++, (lode_string){piece, sizeof piece});
    }
}

void listing_add_address(asm_listing *listing, int64_t offset, int64_t target, size_t size,
                         bool is_relative)
{
    char piece[DATA_WIDTH];
    char *end = piece;
    *end++ = is_relative ? '(' : '[';
    for (size_t index = 0; index < size; index++)
        end = write_byte(end, (uint8_t)(target >> 8 * index));
    *end++ = is_relative ? ')' : ']';
    add_piece(listing, offset, (lode_string){piece, (size_t)(end - piece)});
}

static void add_summary(asm_listing *listing, int64_t offset, const char *what, int64_t count)
{
    char piece[2 * DATA_WIDTH];
    if (listing_has_option(listing, 'd'))
        snprintf(piece, sizeof piece, "<%s %ld>", what, count);
    else
        snprintf(piece, sizeof piece, "<%s %lXh>", what, (uint64_t)count);
    add_piece(listing, offset, string_from(piece));
}

void listing_add_reserved(asm_listing *listing, int64_t offset, int64_t size)
{
    bool is_first = listing->data_size == 0;
    if (size > 8)
        add_summary(listing, offset, "res", size);
    else
        add_piece(listing, offset, (lode_string){"????????????????", 2 * (size_t)size});
    listing->reserved_size = is_first ? size : 0;
}

void listing_add_included(asm_listing *listing, int64_t offset, int64_t size)
{
    add_summary(listing, offset, "bin", size);
}

void listing_add_repeat(asm_listing *listing, int64_t size, int64_t count)
{
    if (size && size == listing->reserved_size && size <= INT64_MAX / count) {
        listing->data_size = 0;
        listing_add_reserved(listing, listing->offset, size * count);
    } else {
        add_summary(listing, listing->offset, "rep", count);
    }
}
