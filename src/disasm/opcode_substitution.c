/* Encodings that objdump names and Zydis 4.0 does not know: mostly instructions of 2022. Each is
 * decoded as a known instruction that has the same operands, and then gets its own name. */
#include "disasm/printer.h"

#include "base/compiler.h"

/* The two bits by which VEX stands for a prefix. */
enum {
    NONE,
    P66,
    PF3,
    PF2,
};

typedef struct {
    uint8_t prefix;
    uint8_t width; /* the W bit */
    uint8_t opcode;
} vex_opcode;

typedef struct {
    char name[20];
    vex_opcode own;
    vex_opcode known;
} vex_substitute;

/* clang-format off */
#define VPDPBUSD {P66, 0, 0x50}
#define VMOVNTDQA {P66, 0, 0x2a}
#define VPBROADCASTW {P66, 0, 0x79}
/* clang-format on */

/* All are in the map 0F 38. */
static const vex_substitute vex_substitutes[] = {
    {"vpdpbuud", {NONE, 0, 0x50}, VPDPBUSD},
    {"vpdpbsud", {PF3, 0, 0x50}, VPDPBUSD},
    {"vpdpbssd", {PF2, 0, 0x50}, VPDPBUSD},
    {"vpdpbuuds", {NONE, 0, 0x51}, VPDPBUSD},
    {"vpdpbsuds", {PF3, 0, 0x51}, VPDPBUSD},
    {"vpdpbssds", {PF2, 0, 0x51}, VPDPBUSD},
    {"{vex} vpmadd52luq", {P66, 1, 0xb4}, VPDPBUSD},
    {"{vex} vpmadd52huq", {P66, 1, 0xb5}, VPDPBUSD},
    {"vcvtneoph2ps", {NONE, 0, 0xb0}, VMOVNTDQA},
    {"vcvtneeph2ps", {P66, 0, 0xb0}, VMOVNTDQA},
    {"vcvtneebf162ps", {PF3, 0, 0xb0}, VMOVNTDQA},
    {"vcvtneobf162ps", {PF2, 0, 0xb0}, VMOVNTDQA},
    {"vbcstnesh2ps", {P66, 0, 0xb1}, VPBROADCASTW},
    {"vbcstnebf162ps", {PF3, 0, 0xb1}, VPBROADCASTW},
    {"tdpfp16ps", {PF2, 0, 0x5c}, {PF3, 0, 0x5c}},
};

/* CMPccXADD has the operands of BEXTR, with the first two exchanged. */
static const char *replace_compare_add(uint8_t *bytes)
{
    static const char names[16][12] = {"cmpoxadd", "cmpnoxadd", "cmpbxadd",  "cmpaexadd",
                                       "cmpexadd", "cmpnexadd", "cmpbexadd", "cmpaxadd",
                                       "cmpsxadd", "cmpnsxadd", "cmppxadd",  "cmpnpxadd",
                                       "cmplxadd", "cmpgexadd", "cmplexadd", "cmpgxadd"};
    const char *name = names[bytes[3] & 15];
    bytes[2] &= (uint8_t)~3;
    bytes[3] = 0xf7;
    return name;
}

static const char *replace_vex(uint8_t *bytes)
{
    if (bytes[3] >> 4 == 0xe && (bytes[2] & 3) == P66 && bytes[4] < MODRM_REGISTER)
        return replace_compare_add(bytes);
    for (size_t index = 0; index < COUNT_OF(vex_substitutes); index++) {
        const vex_substitute *row = &vex_substitutes[index];
        if (bytes[3] != row->own.opcode || (bytes[2] & 3) != row->own.prefix ||
            bytes[2] >> 7 != row->own.width)
            continue;
        bytes[2] = (uint8_t)((bytes[2] & 0x7c) | row->known.width << 7 | row->known.prefix);
        bytes[3] = row->known.opcode;
        return row->name;
    }
    return NULL;
}

const char *replace_unknown_opcode(uint8_t *bytes)
{
    enum {
        REGISTER_FIELD = 0x38
    };
    if (bytes[0] == OPCODE_VEX_LONG && (bytes[1] & 0x1f) == 2)
        return replace_vex(bytes);
    /* The coprocessor's unused opcodes still have an address: FLDENV's has no size either. */
    if (is_x87_opcode(bytes[0]) && bytes[1] < MODRM_REGISTER) {
        bytes[0] = 0xd9;
        bytes[1] = (uint8_t)((bytes[1] & ~REGISTER_FIELD) | 4 << 3);
        return "(bad)";
    }
    if (bytes[0] == 0xdb && bytes[1] == 0xe5) {
        bytes[1] = 0xe3;
        return "frstpm(287 only)";
    }
    /* A move of a control or debug register that does not exist. */
    if (bytes[0] == OPCODE_ESCAPE && is_control_move(bytes[1])) {
        bytes[2] &= (uint8_t)~REGISTER_FIELD;
        return "mov";
    }
    /* A move to CS, or of a segment register that does not exist. */
    if (is_segment_move(bytes[0])) {
        bytes[1] &= (uint8_t)~REGISTER_FIELD;
        return "mov";
    }
    return NULL;
}
