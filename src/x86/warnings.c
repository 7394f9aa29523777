/* The text of the encoder's warnings. */
#include "x86/encoder.h"

/* Arrays, because pointers would have to be relocated at start-up. */
static const struct {
    char class_name[24];
    char message[84];
} warnings[X86_WARNING_COUNT] = {
    [X86_WARN_BYTE_OVERFLOW] = {"number-overflow", "the value does not fit in a byte"},
    [X86_WARN_WORD_OVERFLOW] = {"number-overflow", "the value does not fit in a word"},
    [X86_WARN_DWORD_OVERFLOW] = {"number-overflow", "the value does not fit in a dword"},
    [X86_WARN_SIGNED_BYTE_OVERFLOW] = {"number-overflow-value",
                                       "the value does not fit in a sign-extended byte"},
    [X86_WARN_SIGNED_DWORD_OVERFLOW] =
        {"number-overflow-value",
         "the value does not fit in a sign-extended dword: only 'mov' takes 64 bits"},
    [X86_WARN_IMMEDIATE_OVERFLOW] = {"number-overflow-value",
                                     "the value does not fit in the instruction's 8-bit immediate"},
    [X86_WARN_DISPLACEMENT_OVERFLOW] = {"number-overflow-value",
                                        "the displacement does not fit in its sign-extended field"},
    [X86_WARN_ADDRESS_WRAPS] = {"number-overflow",
                                "the displacement does not fit in the address, and wraps around"},
    [X86_WARN_NOT_LOCKABLE] = {"prefix-lock-error", "this instruction cannot be locked"},
    [X86_WARN_LOCK_REDUNDANT] = {"prefix-lock-xchg", "this instruction is locked without a prefix"},
    [X86_WARN_CANNOT_ELIDE] = {"prefix-hle",
                               "this instruction cannot start or end lock elision in this way"},
    [X86_WARN_ELISION_NEEDS_LOCK] = {"prefix-hle",
                                     "xacquire and xrelease need 'lock' on this instruction"},
    [X86_WARN_BND_DROPPED] = {"prefix-bnd", "'bnd' is dropped, because the jump is short"},
    [X86_WARN_OPERAND_SIZE_PREFIX] = {"prefix-opsize",
                                      "the operand-size prefix disagrees with the operands"},
    [X86_WARN_OPERAND_SIZE_CONFLICT] =
        {"prefix-opsize-conflict", "the operand-size prefix would change the size of the operands"},
    [X86_WARN_SEGMENT_IGNORED] =
        {"prefix-seg", "in 64-bit mode the processor ignores es, cs, ss and ds prefixes"},
    [X86_WARN_ABSOLUTE_NOT_RELATIVE] = {"ea-absolute",
                                        "an absolute address cannot be relative to rip"},
    [X86_WARN_DISPLACEMENT_SIZE_IGNORED] =
        {"ea-dispsize", "the displacement size is ignored in an address without registers"},
    [X86_WARN_REGISTERS_NOT_RELATIVE] = {"other",
                                         "an address with registers cannot be relative to rip"},
    [X86_WARN_REGISTER_SIZE_IGNORED] = {"regsize",
                                        "the size keyword is ignored: the register has its own"},
    [X86_WARN_REGISTERS_OVERLAP] = {"register-overlap",
                                    "this instruction faults when it is given one register twice"},
    [X86_WARN_ZEROING_MEMORY] = {"other", "this instruction faults: {z} cannot apply to memory"},
    [X86_WARN_OBSOLETE_VALID] = {"obsolete-valid",
                                 "this instruction is obsolete, though the chosen cpu has it"},
    [X86_WARN_OBSOLETE_NOP] = {"obsolete-nop",
                               "this instruction is obsolete, and does nothing on the chosen cpu"},
    [X86_WARN_OBSOLETE_REMOVED] = {"obsolete-removed",
                                   "this instruction is obsolete, and the chosen cpu lacks it"},
};

x86_warning_text x86_describe_warning(unsigned bit)
{
    return (x86_warning_text){warnings[bit].class_name, warnings[bit].message};
}
