/* The numbers of Mach-O, the format of macOS's object files. */
#pragma once

#define MACHO_MAGIC_32 0xfeedfaceU
#define MACHO_MAGIC_64 0xfeedfacfU

enum {
    MACHO_CPU_I386 = 7,
    MACHO_CPU_X86_64 = 0x1000007,
    MACHO_CPU_ANY_MODEL = 3,
    MACHO_FILE_OBJECT = 1,
    MACHO_SUBSECTIONS_VIA_SYMBOLS = 0x2000,
    MACHO_ALL_ACCESS = 7,
};

enum {
    MACHO_COMMAND_SEGMENT_32 = 0x1,
    MACHO_COMMAND_SYMBOLS = 0x2,
    MACHO_COMMAND_SEGMENT_64 = 0x19,
};

enum {
    MACHO_NAME_SIZE = 16, /* of a segment or a section */
    MACHO_RELOCATION_SIZE = 8,
    MACHO_SYMBOLS_COMMAND_SIZE = 24,
    MACHO_MAX_SECTIONS = 255,
    MACHO_MAX_SYMBOLS = 1 << 24, /* that a relocation can name */
};

/* A section's flags. They do not all fit in an int, as an enumerator must. */
#define MACHO_SECTION_ZEROED 0x1U
#define MACHO_SECTION_HAS_RELOCATIONS 0x100U
#define MACHO_SECTION_NAMES_SYMBOLS 0x200U /* in its relocations */
#define MACHO_SECTION_SOME_CODE 0x400U
#define MACHO_SECTION_DEBUG 0x2000000U
#define MACHO_SECTION_LIVE_SUPPORT 0x8000000U
#define MACHO_SECTION_NO_DEAD_STRIP 0x10000000U
#define MACHO_SECTION_STRIP_STATICS 0x20000000U
#define MACHO_SECTION_ONLY_CODE 0x80000000U

/* The bits of a symbol's type. */
enum {
    MACHO_SYMBOL_EXTERNAL = 0x1,
    MACHO_SYMBOL_ABSOLUTE = 0x2,
    MACHO_SYMBOL_IN_SECTION = 0xe,
    MACHO_SYMBOL_PRIVATE = 0x10,
};

enum {
    MACHO_I386_PLAIN = 0,
    MACHO_I386_THREAD_LOCAL = 5,
};

enum {
    MACHO_X86_64_ADDRESS = 0,
    MACHO_X86_64_RELATIVE = 1,
    MACHO_X86_64_BRANCH = 2,
    MACHO_X86_64_GOT_LOAD = 3,
    MACHO_X86_64_GOT = 4,
    MACHO_X86_64_THREAD_LOCAL = 9,
};
