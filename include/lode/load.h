/* Loads ELF programs and builds their first stack, for kernels, boot loaders and processes.
 *
 * Freestanding: no C library, allocation, globals or recursion. Any class, byte order and machine.
 *
 *     lode_plan_file()    checks the whole file, and touches no memory
 *     lode_load()         maps, fills and relocates the segments
 *     lode_stream_write() does both as the file's bytes arrive
 *     lode_build_stack()  lays out the arguments
 *
 * Zero is the default of every field. docs/loader.md is the guide. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An address, offset or size. A 32-bit build refuses a 64-bit file whose numbers need more bits,
 * unless LODE_WIDE is defined, as in a 32-bit boot loader for a kernel in the upper half. */
#ifdef LODE_WIDE
typedef uint64_t lode_word;
#else
typedef uintptr_t lode_word;
#endif

typedef enum {
    LODE_OK,
    LODE_READ_FAILED,
    LODE_MAP_FAILED,
    LODE_NOT_ELF,
    LODE_UNKNOWN_FORMAT,
    LODE_TRUNCATED_HEADERS,
    LODE_TRUNCATED_SEGMENT,
    LODE_NOT_EXECUTABLE,
    LODE_WRONG_MACHINE,
    LODE_WRONG_CLASS,
    LODE_WRONG_BYTE_ORDER,
    LODE_WRONG_RECORD_SIZE,
    LODE_NO_SEGMENTS,
    LODE_TOO_MANY_SEGMENTS,
    LODE_SEGMENT_LARGER_THAN_MEMORY,
    LODE_ADDRESS_OVERFLOW,
    LODE_OUTSIDE_WINDOW,
    LODE_SEGMENTS_OVERLAP,
    LODE_MISALIGNED_BASE,
    LODE_ENTRY_NOT_EXECUTABLE,
    LODE_NEEDS_DYNAMIC_LINKER,
    LODE_BAD_DYNAMIC_TABLE,
    LODE_UNSUPPORTED_RELOCATION,
    LODE_RELOCATION_OUTSIDE_SEGMENTS,
    LODE_HEADERS_TOO_FAR,
    LODE_ARGUMENTS_DO_NOT_FIT,
} lode_status;

/* Reads well after "FILE: error: ". */
const char *lode_status_text(lode_status status);

/* ---- What the caller supplies ---- */

/* Permissions, with ELF's values. */
enum {
    LODE_EXECUTE = 1,
    LODE_WRITE = 2,
    LODE_READ = 4,
};

typedef enum {
    LODE_ANY_BYTE_ORDER,
    LODE_LITTLE_ENDIAN,
    LODE_BIG_ENDIAN,
} lode_byte_order;

/* The file. Nothing past `size` is asked for. */
typedef struct {
    bool (*read)(void *context, lode_word offset, void *buffer, size_t size);
    void *context;
    lode_word size;
} lode_source;

/* A `read` for a file in memory, whose first byte is at `context`. */
bool lode_read_memory(void *context, lode_word offset, void *buffer, size_t size);

/* The address space to load into, which need not be the current one. */
typedef struct {
    /* Returns a pointer through which the loader can read and write `size` bytes at `address`, or
     * NULL. The range lies within one page. If that page is not yet mapped, map it for the program
     * with these permissions; it is asked for again, always with the same ones. */
    void *(*map)(void *context, lode_word address, size_t size, unsigned permissions);
    void *context;
    size_t page_size; /* a power of two; 0 without paging, when only the segments are touched */

    lode_word window_start; /* the program's pages lie from here */
    lode_word window_end;   /* up to here; 0 is the end of the address space */
    lode_word base;         /* added to the addresses of a position-independent file */

    uint16_t machine;  /* ELF's number for it; 0 accepts any */
    uint8_t word_size; /* 4 or 8; 0 accepts both */
    lode_byte_order byte_order;

    bool by_physical_address;
    bool has_dynamic_linker; /* accept any dynamic file, and leave its relocations alone */
    bool ignores_entry;      /* for a library or a ROM image */
    bool omits_bss;          /* for a ROM image: a segment is only its bytes from the file */
} lode_target;

/* ---- The plan ---- */

typedef struct {
    lode_word address;        /* where it goes: virtual or physical, with the base added */
    lode_word linked_address; /* the virtual one in the file */
    lode_word memory_size;    /* above zero */
    lode_word file_offset;
    lode_word file_size;
    unsigned permissions;
} lode_segment;

typedef struct {
    lode_word start;
    lode_word size;
} lode_range;

/* Set the first three fields; planning fills in the rest. */
typedef struct {
    const lode_target *target;
    lode_segment *segments; /* by rising address */
    size_t segment_capacity;

    size_t segment_count;
    lode_word entry;
    lode_word base;
    lode_word page_mask; /* the bits of an offset within a page */
    lode_word alignment; /* the largest that a segment asks for */
    uint16_t type;       /* these five are set once the ELF header is read, even on failure */
    uint16_t machine;
    uint8_t word_size;
    bool is_big_endian;
    bool is_position_independent;
    bool wants_executable_stack;

    uint16_t header_size; /* AT_PHENT, AT_PHNUM, and AT_PHDR or 0 if the table is not loaded */
    uint16_t header_count;
    lode_word headers_address;
    lode_word headers_offset;
    lode_range interpreter; /* its path, by offset in the file; not checked */
    lode_range dynamic;     /* by linked address */
} lode_plan;

lode_status lode_plan_file(lode_plan *plan, const lode_source *source);

/* Gives a position-independent file another base, for a caller that chooses one by the size. */
lode_status lode_plan_move(lode_plan *plan, lode_word base);

/* The united permissions of the segments that have bytes in the address's page. */
unsigned lode_page_permissions(const lode_plan *plan, lode_word address);

/* Every byte of the program's pages that does not come from the file becomes zero. After a plan
 * has passed, only the callbacks can fail; the caller then releases what it has mapped. */
lode_status lode_load(const lode_plan *plan, const lode_source *source);

/* ---- Streaming ---- */

/* Set the first three fields and zero the rest. The ELF header and the program headers wait in
 * `headers` until they are checked; 1 KiB is enough for 17 program headers. */
typedef struct {
    lode_plan *plan;
    uint8_t *headers;
    size_t header_capacity; /* at least 64 */

    lode_word offset;
    lode_word wanted; /* the offset at which the headers are looked at next */
    bool is_planned;
    lode_status status;
} lode_stream;

/* Takes the file's next bytes. After a failure, it takes none and returns that failure again. */
lode_status lode_stream_write(lode_stream *stream, const void *data, size_t size);

/* Call it once, at the end. It checks that every segment has arrived, and relocates. */
lode_status lode_stream_finish(lode_stream *stream);

/* ---- The first stack ---- */

typedef enum {
    LODE_STACK_LINUX,  /* argc, argv, envp and the auxiliary vector at the stack pointer */
    LODE_STACK_PINTOS, /* as if _start(argc, argv) had been called */
} lode_stack_style;

/* An entry of the auxiliary vector. Any data is copied to the stack; its address is the value. */
typedef struct {
    lode_word type;
    lode_word value;
    const void *data;
    size_t data_size;
} lode_auxiliary;

typedef enum {
    LODE_ITEM_PADDING,
    LODE_ITEM_RETURN_ADDRESS,
    LODE_ITEM_ARGC,
    LODE_ITEM_ARGV,
    LODE_ITEM_ARGUMENT_POINTER,
    LODE_ITEM_ENVIRONMENT_POINTER,
    LODE_ITEM_AUXILIARY_TYPE,
    LODE_ITEM_AUXILIARY_VALUE,
    LODE_ITEM_ARGUMENT,
    LODE_ITEM_ENVIRONMENT,
    LODE_ITEM_AUXILIARY_DATA,
    LODE_ITEM_END_MARKER,
} lode_stack_item;

typedef struct {
    lode_stack_style style;
    lode_word top;  /* the first address above the stack */
    lode_word size; /* the room below it; 0 is all there is */

    /* The arguments: a line that is split at runs of spaces, or else a list up to a NULL. */
    const char *command_line;
    const char *const *arguments;

    /* The Linux style only. The entry that ends the auxiliary vector is added. */
    const char *const *environment;
    const lode_auxiliary *auxiliary;
    size_t auxiliary_count;

    /* If set, it is told of each written item, by rising address, with the target's context. */
    void (*observe)(void *context, lode_stack_item item, size_t index, lode_range range);
} lode_stack;

/* Addresses in the target. In the Pintos style on x86-64, RDI gets `argc` and RSI `argv`. */
typedef struct {
    lode_word stack_pointer;
    size_t argc;
    lode_word argv;
    lode_range auxiliary_vector;
    lode_range argument_strings;
    lode_range environment_strings;
} lode_stack_layout;

/* The target gives the word size and byte order: 8 and little-endian unless set. */
lode_status lode_measure_stack(const lode_target *target, const lode_stack *stack,
                               lode_stack_layout *layout);

/* Measures, then writes from the stack pointer to the top, and nothing if that does not fit. */
lode_status lode_build_stack(const lode_target *target, const lode_stack *stack,
                             lode_stack_layout *layout);

#ifdef __cplusplus
}
#endif
