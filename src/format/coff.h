/* The numbers of COFF, the format of Windows' object files and the core of its programs. */
#pragma once

enum {
    COFF_MACHINE_I386 = 0x14c,
    COFF_MACHINE_AMD64 = 0x8664,
    COFF_MACHINE_ARM64 = 0xaa64,
};

enum {
    COFF_FILE_NO_RELOCATIONS = 0x1, /* an image that cannot move */
    COFF_FILE_EXECUTABLE = 0x2,
    COFF_FILE_NO_LINE_NUMBERS = 0x4,
    COFF_FILE_NO_LOCAL_SYMBOLS = 0x8,
    COFF_FILE_32_BIT = 0x100,
    COFF_FILE_NO_DEBUG_INFORMATION = 0x200,
    COFF_FILE_DLL = 0x2000,
};

/* The sizes of records in the file. */
enum {
    COFF_HEADER_SIZE = 20,
    COFF_SECTION_SIZE = 40,
    COFF_RELOCATION_SIZE = 10,
    COFF_SYMBOL_SIZE = 18,
    COFF_NAME_SIZE = 8, /* a longer name is in the string table */
};

/* A section's flags. They do not all fit in an int, as an enumerator must. */
#define COFF_SECTION_CODE 0x20U
#define COFF_SECTION_DATA 0x40U
#define COFF_SECTION_ZEROED 0x80U
#define COFF_SECTION_FOR_LINKER 0x200U
#define COFF_SECTION_REMOVED 0x800U
#define COFF_SECTION_COMDAT 0x1000U
#define COFF_SECTION_MANY_RELOCATIONS 0x1000000U /* the first one contains their count */
#define COFF_SECTION_DISCARDABLE 0x2000000U
#define COFF_SECTION_SHARED 0x10000000U
#define COFF_SECTION_EXECUTE 0x20000000U
#define COFF_SECTION_READ 0x40000000U
#define COFF_SECTION_WRITE 0x80000000U

enum {
    COFF_ALIGNMENT_SHIFT = 20, /* in the flags: the alignment's logarithm, plus one */
    COFF_MAX_ALIGNMENT = 8192,
    COFF_MAX_SECTIONS = 0xfeff,
};

/* How a linker chooses among COMDAT sections that have the same symbol. */
enum {
    COFF_SELECT_ONE_ONLY = 1,
    COFF_SELECT_SAME_SIZE = 3,
    COFF_SELECT_SAME_CONTENTS = 4,
    COFF_SELECT_ASSOCIATIVE = 5, /* stays if another section does */
    COFF_SELECT_NEWEST = 7,
};

/* Special section numbers of a symbol. */
enum {
    COFF_IN_OTHER_FILE = 0,
    COFF_IN_ABSOLUTE = 0xffff,
    COFF_IN_DEBUG = 0xfffe,
};

enum {
    COFF_CLASS_EXTERNAL = 2,
    COFF_CLASS_STATIC = 3,
    COFF_CLASS_LABEL = 6,
    COFF_CLASS_FILE = 103,
    COFF_CLASS_WEAK = 105,
};

enum {
    COFF_TYPE_FUNCTION = 0x20,
    COFF_TYPE_DERIVED = 0x30, /* the bits that mark a pointer, a function or an array */
};

enum {
    COFF_I386_ADDRESS = 0x6,
    COFF_I386_FROM_IMAGE = 0x7,
    COFF_I386_SECTION = 0xa,
    COFF_I386_FROM_SECTION = 0xb,
    COFF_I386_RELATIVE = 0x14,
};

enum {
    COFF_AMD64_ADDRESS_64 = 0x1,
    COFF_AMD64_ADDRESS_32 = 0x2,
    COFF_AMD64_FROM_IMAGE = 0x3,
    COFF_AMD64_RELATIVE = 0x4,
    COFF_AMD64_SECTION = 0xa,
    COFF_AMD64_FROM_SECTION = 0xb,
};

/* ---- Images: programs and DLLs ---- */

enum {
    PE_MAGIC_32 = 0x10b,
    PE_MAGIC_64 = 0x20b, /* PE32+ */
};

enum {
    PE_SUBSYSTEM_WINDOWS = 2,
    PE_SUBSYSTEM_CONSOLE = 3,
};

enum {
    PE_NO_EXECUTE_COMPATIBLE = 0x100 /* among the DLL flags */
};

/* lode's own: the DLL name from which a program that is run from sources imports. */
#define PE_ANY_LIBRARY "*"
#define PE_CALL_MAIN "__lode_call_main" /* the start-up code that it imports, for its `main` */

enum {
    PE_DIRECTORY_EXPORTS,
    PE_DIRECTORY_IMPORTS,
    PE_DIRECTORY_RESOURCES,
    PE_DIRECTORY_EXCEPTIONS,
    PE_DIRECTORY_CERTIFICATES,
    PE_DIRECTORY_BASE_RELOCATIONS,
    PE_DIRECTORY_DEBUG,
    PE_DIRECTORY_ARCHITECTURE,
    PE_DIRECTORY_GLOBAL_POINTER,
    PE_DIRECTORY_TLS,
    PE_DIRECTORY_LOAD_CONFIGURATION,
    PE_DIRECTORY_BOUND_IMPORTS,
    PE_DIRECTORY_IMPORT_SLOTS,
    PE_DIRECTORY_DELAYED_IMPORTS,
    PE_DIRECTORY_MANAGED,
    PE_DIRECTORY_RESERVED,
    PE_DIRECTORY_COUNT,
};

/* The types of base relocations. */
enum {
    PE_RELOCATION_PADDING = 0,
    PE_RELOCATION_32 = 3,
    PE_RELOCATION_64 = 10,
};
