/* Writes an Intel and Microsoft OMF object, for DOS, OS/2 and Borland's linkers.
 *
 * An OMF fixup names a frame as well as a target, and a segment's contents may have gaps. An
 * object_file expresses neither, so this writer has its own model. Indexes count from 1. */
#pragma once

#include "base/buffer.h"

/* These have the values of the format's fields. */
typedef enum : uint8_t {
    OMF_PRIVATE = 0,
    OMF_PUBLIC = 2,
    OMF_STACK = 5,
    OMF_COMMON = 6,
} omf_combination;

typedef enum : uint8_t {
    OMF_SEGMENT = 0,
    OMF_GROUP = 1,
    OMF_EXTERNAL = 2,
    OMF_TARGET_FRAME = 5, /* only for a frame: that of the target */
} omf_reference_kind;

typedef enum : uint8_t {
    OMF_OFFSET_16 = 1,
    OMF_SELECTOR = 2,
    OMF_OFFSET_32 = 9,
} omf_field_kind;

enum {
    OMF_EXPORT_MAX_PARAMETERS = 0x1f,
    OMF_EXPORT_NO_DATA = 0x20,
    OMF_EXPORT_RESIDENT = 0x40,
    OMF_EXPORT_BY_ORDINAL = 0x80,
};

constexpr unsigned OMF_MAX_ALIGNMENT = 4096;

typedef struct {
    omf_reference_kind kind;
    uint32_t index;
} omf_reference;

/* The addend is in the field. */
typedef struct {
    uint32_t offset;
    omf_reference target;
    omf_reference frame;
    omf_field_kind kind;
    uint8_t size; /* of the field, of which a selector is the low two bytes */
    bool is_relative;
} omf_fixup;

typedef struct {
    uint32_t start;
    uint32_t end;
} omf_range;

typedef struct {
    lode_string name;
    uint32_t offset;
    uint16_t frame; /* of an absolute symbol */
} omf_public;

typedef VECTOR(omf_public) omf_public_list;

typedef struct {
    lode_string name;
    lode_string class_name; /* these two have nullptr data if they are not given */
    lode_string overlay_name;
    lode_string contents;
    VECTOR(omf_range) gaps; /* in order, as are the fixups */
    VECTOR(omf_fixup) fixups;
    omf_public_list publics;
    uint32_t group; /* that its offsets count from, or 0 */
    uint32_t alignment;
    omf_combination combination;
    bool is_32_bit;
    bool is_absolute;
    uint16_t frame; /* if it is absolute */
} omf_segment;

typedef struct {
    lode_string name;
    VECTOR(uint32_t) segments;
} omf_group;

typedef struct {
    lode_string name;
    uint32_t common_size;  /* 0 for a plain external */
    uint32_t element_size; /* of a far common; 0 for a near one */
} omf_external;

typedef struct {
    lode_string name;
    lode_string library;
    lode_string entry_name; /* nullptr data selects the ordinal */
    uint16_t ordinal;
} omf_import;

typedef struct {
    lode_string exported_name;
    lode_string internal_name; /* empty if it is the same */
    uint16_t ordinal;
    uint8_t flags; /* OMF_EXPORT_, and the number of parameters */
} omf_export;

typedef struct {
    lode_string path;
    uint32_t timestamp; /* in the format of DOS */
} omf_dependency;

typedef struct {
    lode_string name;
    lode_string translator;
    VECTOR(omf_dependency) dependencies;
    VECTOR(omf_import) imports;
    VECTOR(omf_export) exports;
    VECTOR(omf_segment) segments;
    VECTOR(omf_group) groups;
    VECTOR(omf_external) externals;
    omf_public_list absolute_publics;
    uint32_t entry_segment; /* 0 if there is no entry point */
    uint32_t entry_offset;
    bool has_upper_case_names;
} omf_module;

/* Appends the file to `out`. Returns an error message, or nullptr. */
[[nodiscard]] const char *omf_write_module(const omf_module *module, lode_buffer *out);

void omf_free_module(omf_module *module);
