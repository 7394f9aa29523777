#include "disasm/syntax_table.h"

#include <stdbool.h>

#define ROW(mnemonic, ...) [ZYDIS_MNEMONIC_##mnemonic] = {__VA_ARGS__}
#define INTEGER(mnemonic) ROW(mnemonic, .suffix = SUFFIX_INTEGER)
#define SHIFT(mnemonic) ROW(mnemonic, .suffix = SUFFIX_SHIFT)
#define STACK(mnemonic) ROW(mnemonic, .suffix = SUFFIX_STACK)
#define FLOAT(mnemonic) ROW(mnemonic, .suffix = SUFFIX_FLOAT)
#define X87_INTEGER(mnemonic) ROW(mnemonic, .suffix = SUFFIX_X87_INTEGER)
#define CONVERT(mnemonic) ROW(mnemonic, .suffix = SUFFIX_CONVERT)
#define VECTOR_LENGTH(mnemonic) ROW(mnemonic, .suffix = SUFFIX_VECTOR)
#define SSE_COMPARE(mnemonic) ROW(mnemonic, .predicate = PREDICATE_SSE)
#define AVX_COMPARE(mnemonic) ROW(mnemonic, .predicate = PREDICATE_AVX)
#define INTEGER_COMPARE(mnemonic) ROW(mnemonic, .predicate = PREDICATE_INTEGER)
#define XOP_COMPARE(mnemonic) ROW(mnemonic, .predicate = PREDICATE_XOP)
#define WIDTH(mnemonic, rule) ROW(mnemonic, .width = WIDTH_##rule)
#define UNMARKED(mnemonic) ROW(mnemonic, .is_never_marked = true)
#define UNSIZED(mnemonic) ROW(mnemonic, .has_unsized_memory = true)

#define CONDITION(code, text)                                           \
    ROW(J##code, .name = "j" text), ROW(SET##code, .name = "set" text), \
        ROW(CMOV##code, .name = "cmov" text)

/* clang-format off */
const disasm_syntax disasm_syntaxes[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
    /* Arithmetic */
    INTEGER(ADC), INTEGER(ADD), INTEGER(AND), INTEGER(BT), INTEGER(BTC), INTEGER(BTR), INTEGER(BTS),
    INTEGER(CMP), INTEGER(DEC), INTEGER(DIV), INTEGER(IDIV), INTEGER(IMUL), INTEGER(INC),
    INTEGER(MOV), INTEGER(MUL), INTEGER(NEG), INTEGER(NOP), INTEGER(NOT), INTEGER(OR), INTEGER(SBB),
    INTEGER(SUB), INTEGER(TEST), INTEGER(XOR),
    SHIFT(RCL), SHIFT(RCR), SHIFT(ROL), SHIFT(ROR), SHIFT(SAR), SHIFT(SHL), SHIFT(SHR),
    ROW(MOVZX, .att_name = "movz", .suffix = SUFFIX_EXTEND),
    ROW(MOVSX, .att_name = "movs", .suffix = SUFFIX_EXTEND),
    ROW(CRC32, .suffix = SUFFIX_SOURCE),
    ROW(PTWRITE, .suffix = SUFFIX_CONVERT),
    ROW(CBW, .att_name = "cbtw", .width = WIDTH_IN_NAME),
    ROW(CWDE, .att_name = "cwtl", .width = WIDTH_IN_NAME),
    ROW(CDQE, .att_name = "cltq", .width = WIDTH_IN_NAME),
    ROW(CWD, .att_name = "cwtd", .width = WIDTH_IN_NAME),
    ROW(CDQ, .att_name = "cltd", .width = WIDTH_IN_NAME),
    ROW(CQO, .att_name = "cqto", .width = WIDTH_IN_NAME),

    /* Conditions */
    CONDITION(Z, "e"),
    CONDITION(NZ, "ne"),
    CONDITION(NB, "ae"),
    CONDITION(NBE, "a"),
    CONDITION(NL, "ge"),
    CONDITION(NLE, "g"),

    /* The stack, and branches */
    STACK(PUSH), STACK(POP), STACK(CALL), STACK(JMP), STACK(RET), STACK(ENTER), STACK(LEAVE),
    STACK(XBEGIN),
    ROW(PUSHF, .name = "pushf", .suffix = SUFFIX_STACK),
    ROW(PUSHFD, .name = "pushf", .suffix = SUFFIX_STACK),
    ROW(PUSHFQ, .name = "pushf", .suffix = SUFFIX_STACK),
    ROW(POPF, .name = "popf", .suffix = SUFFIX_STACK),
    ROW(POPFD, .name = "popf", .suffix = SUFFIX_STACK),
    ROW(POPFQ, .name = "popf", .suffix = SUFFIX_STACK),
    ROW(PUSHA, .name = "pusha", .suffix = SUFFIX_STACK),
    ROW(PUSHAD, .name = "pusha", .suffix = SUFFIX_STACK),
    ROW(POPA, .name = "popa", .suffix = SUFFIX_STACK),
    ROW(POPAD, .name = "popa", .suffix = SUFFIX_STACK),
    ROW(IRET, .name = "iret", .suffix = SUFFIX_FAR),
    ROW(IRETD, .name = "iret", .suffix = SUFFIX_FAR),
    ROW(IRETQ, .name = "iret", .suffix = SUFFIX_FAR),
    ROW(SYSRET, .suffix = SUFFIX_RETURN),
    ROW(SYSEXIT, .suffix = SUFFIX_RETURN),
    ROW(LOOP, .suffix = SUFFIX_LOOP),
    ROW(LOOPE, .suffix = SUFFIX_LOOP),
    ROW(LOOPNE, .suffix = SUFFIX_LOOP),

    /* x87 */
    FLOAT(FADD), FLOAT(FCOM), FLOAT(FCOMP), FLOAT(FDIV), FLOAT(FDIVR), FLOAT(FLD), FLOAT(FMUL),
    FLOAT(FST), FLOAT(FSTP), FLOAT(FSUB), FLOAT(FSUBR),
    X87_INTEGER(FIADD), X87_INTEGER(FICOM), X87_INTEGER(FICOMP), X87_INTEGER(FIDIV),
    X87_INTEGER(FIDIVR), X87_INTEGER(FILD), X87_INTEGER(FIMUL), X87_INTEGER(FIST),
    X87_INTEGER(FISTP), X87_INTEGER(FISTTP), X87_INTEGER(FISUB), X87_INTEGER(FISUBR),
    ROW(FLDENV, .suffix = SUFFIX_X87_STATE),
    ROW(FNSTENV, .suffix = SUFFIX_X87_STATE),
    ROW(FNSAVE, .suffix = SUFFIX_X87_STATE),
    ROW(FRSTOR, .suffix = SUFFIX_X87_STATE),

    /* Conversions, whose source is wider than their destination */
    CONVERT(CVTSI2SD), CONVERT(CVTSI2SS), CONVERT(VCVTSI2SD), CONVERT(VCVTSI2SS),
    CONVERT(VCVTSI2SH), CONVERT(VCVTUSI2SD), CONVERT(VCVTUSI2SS), CONVERT(VCVTUSI2SH),
    VECTOR_LENGTH(VCVTPD2DQ), VECTOR_LENGTH(VCVTPD2PS), VECTOR_LENGTH(VCVTPD2PH),
    VECTOR_LENGTH(VCVTPD2UDQ), VECTOR_LENGTH(VCVTTPD2DQ), VECTOR_LENGTH(VCVTTPD2UDQ),
    VECTOR_LENGTH(VCVTQQ2PS), VECTOR_LENGTH(VCVTUQQ2PS), VECTOR_LENGTH(VCVTQQ2PH),
    VECTOR_LENGTH(VCVTUQQ2PH), VECTOR_LENGTH(VCVTDQ2PH), VECTOR_LENGTH(VCVTUDQ2PH),
    VECTOR_LENGTH(VCVTPS2PHX), VECTOR_LENGTH(VCVTNEPS2BF16), VECTOR_LENGTH(VFPCLASSPD),
    VECTOR_LENGTH(VFPCLASSPS), VECTOR_LENGTH(VFPCLASSPH),

    /* Comparisons */
    SSE_COMPARE(CMPPS), SSE_COMPARE(CMPPD), SSE_COMPARE(CMPSS), SSE_COMPARE(CMPSD),
    AVX_COMPARE(VCMPPS), AVX_COMPARE(VCMPPD), AVX_COMPARE(VCMPSS), AVX_COMPARE(VCMPSD),
    AVX_COMPARE(VCMPPH), AVX_COMPARE(VCMPSH),
    INTEGER_COMPARE(VPCMPB), INTEGER_COMPARE(VPCMPW), INTEGER_COMPARE(VPCMPD),
    INTEGER_COMPARE(VPCMPQ), INTEGER_COMPARE(VPCMPUB), INTEGER_COMPARE(VPCMPUW),
    INTEGER_COMPARE(VPCMPUD), INTEGER_COMPARE(VPCMPUQ),
    XOP_COMPARE(VPCOMB), XOP_COMPARE(VPCOMW), XOP_COMPARE(VPCOMD), XOP_COMPARE(VPCOMQ),
    XOP_COMPARE(VPCOMUB), XOP_COMPARE(VPCOMUW), XOP_COMPARE(VPCOMUD), XOP_COMPARE(VPCOMUQ),
    ROW(PCLMULQDQ, .predicate = PREDICATE_CARRYLESS),
    ROW(VPCLMULQDQ, .predicate = PREDICATE_CARRYLESS),
    ROW(PCMPESTRI, .suffix = SUFFIX_WIDE),
    ROW(PCMPESTRM, .suffix = SUFFIX_WIDE),
    ROW(VPCMPESTRI, .suffix = SUFFIX_WIDE),
    ROW(VPCMPESTRM, .suffix = SUFFIX_WIDE),

    /* Memory that has no size */
    ROW(LGDT, .suffix = SUFFIX_TABLE, .has_unsized_memory = true),
    ROW(LIDT, .suffix = SUFFIX_TABLE, .has_unsized_memory = true),
    ROW(SGDT, .suffix = SUFFIX_TABLE, .has_unsized_memory = true),
    ROW(SIDT, .suffix = SUFFIX_TABLE, .has_unsized_memory = true),
    UNSIZED(WRSSD), UNSIZED(WRSSQ), UNSIZED(WRUSSD), UNSIZED(WRUSSQ),
    UNSIZED(LDDQU), UNSIZED(VLDDQU), UNSIZED(MOVDIR64B), UNSIZED(ENQCMD), UNSIZED(ENQCMDS),
    UNSIZED(INVPCID), UNSIZED(LDTILECFG), UNSIZED(STTILECFG), UNSIZED(TILELOADD),
    UNSIZED(TILELOADDT1), UNSIZED(TILESTORED), UNSIZED(BNDMOV), UNSIZED(BNDMK), UNSIZED(BNDLDX),
    UNSIZED(BNDSTX), UNSIZED(AESENC128KL), UNSIZED(AESDEC128KL), UNSIZED(AESENC256KL),
    UNSIZED(AESDEC256KL), UNSIZED(AESENCWIDE128KL), UNSIZED(AESDECWIDE128KL),
    UNSIZED(AESENCWIDE256KL), UNSIZED(AESDECWIDE256KL),

    /* Operand sizes */
    WIDTH(SLDT, OF_REGISTER), WIDTH(SMSW, OF_REGISTER), WIDTH(STR, OF_REGISTER),
    WIDTH(ARPL, OF_REGISTER), WIDTH(LLDT, OF_REGISTER), WIDTH(LMSW, FIXED), WIDTH(LTR, OF_REGISTER),
    WIDTH(VERR, OF_REGISTER), WIDTH(VERW, OF_REGISTER), WIDTH(VMREAD, FIXED), WIDTH(VMWRITE, FIXED),
    WIDTH(CMPXCHG16B, 64_IN_NAME), WIDTH(PEXTRQ, 64_IN_NAME), WIDTH(PINSRQ, 64_IN_NAME),
    WIDTH(FXSAVE64, 64_IN_NAME), WIDTH(FXRSTOR64, 64_IN_NAME), WIDTH(XSAVE64, 64_IN_NAME),
    WIDTH(XRSTOR64, 64_IN_NAME), WIDTH(XSAVEOPT64, 64_IN_NAME), WIDTH(XSAVEC64, 64_IN_NAME),
    WIDTH(XSAVES64, 64_IN_NAME), WIDTH(XRSTORS64, 64_IN_NAME),

    /* AVX-512 */
    UNMARKED(VPSLLVD), UNMARKED(VPSLLVQ), UNMARKED(VPSRLVD), UNMARKED(VPSRLVQ), UNMARKED(VPSRAVD),

    /* Other names */
    ROW(FENI8087_NOP, .name = "fneni(8087 only)"),
    ROW(FDISI8087_NOP, .name = "fndisi(8087 only)"),
    ROW(FSETPM287_NOP, .name = "fnsetpm(287 only)"),
    ROW(PFSQRT, .name = "pfrsqrt"),
    ROW(XSTORE, .name = "xstore-rng"),
    ROW(XCRYPT_ECB, .name = "xcrypt-ecb"),
    ROW(XCRYPT_CBC, .name = "xcrypt-cbc"),
    ROW(XCRYPT_CTR, .name = "xcrypt-ctr"),
    ROW(XCRYPT_CFB, .name = "xcrypt-cfb"),
    ROW(XCRYPT_OFB, .name = "xcrypt-ofb"),
    ROW(PFCPIT1, .name = "pfrcpit1"),
};
/* clang-format on */
