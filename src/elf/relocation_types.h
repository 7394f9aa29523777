/* Relocation type numbers, from the psABIs. The set in <elf.h> changes with the version of glibc,
 * so lode uses none of those: ELF_R_X86_64_PC32 is the psABI's R_X86_64_PC32. */
#pragma once

#include "elf/relocation_types_aarch64.h"
#include "elf/relocation_types_arm.h"
#include "elf/relocation_types_riscv.h"

/* X(name, number) for every type of x86-64 and of i386. */
// clang-format off
#define ELF_X86_64_RELOCATION_TYPES(X) \
    X(R_X86_64_NONE, 0) \
    X(R_X86_64_64, 1) \
    X(R_X86_64_PC32, 2) \
    X(R_X86_64_GOT32, 3) \
    X(R_X86_64_PLT32, 4) \
    X(R_X86_64_COPY, 5) \
    X(R_X86_64_GLOB_DAT, 6) \
    X(R_X86_64_JUMP_SLOT, 7) \
    X(R_X86_64_RELATIVE, 8) \
    X(R_X86_64_GOTPCREL, 9) \
    X(R_X86_64_32, 10) \
    X(R_X86_64_32S, 11) \
    X(R_X86_64_16, 12) \
    X(R_X86_64_PC16, 13) \
    X(R_X86_64_8, 14) \
    X(R_X86_64_PC8, 15) \
    X(R_X86_64_DTPMOD64, 16) \
    X(R_X86_64_DTPOFF64, 17) \
    X(R_X86_64_TPOFF64, 18) \
    X(R_X86_64_TLSGD, 19) \
    X(R_X86_64_TLSLD, 20) \
    X(R_X86_64_DTPOFF32, 21) \
    X(R_X86_64_GOTTPOFF, 22) \
    X(R_X86_64_TPOFF32, 23) \
    X(R_X86_64_PC64, 24) \
    X(R_X86_64_GOTOFF64, 25) \
    X(R_X86_64_GOTPC32, 26) \
    X(R_X86_64_GOT64, 27) \
    X(R_X86_64_GOTPCREL64, 28) \
    X(R_X86_64_GOTPC64, 29) \
    X(R_X86_64_GOTPLT64, 30) \
    X(R_X86_64_PLTOFF64, 31) \
    X(R_X86_64_SIZE32, 32) \
    X(R_X86_64_SIZE64, 33) \
    X(R_X86_64_GOTPC32_TLSDESC, 34) \
    X(R_X86_64_TLSDESC_CALL, 35) \
    X(R_X86_64_TLSDESC, 36) \
    X(R_X86_64_IRELATIVE, 37) \
    X(R_X86_64_RELATIVE64, 38) \
    X(R_X86_64_PC32_BND, 39) \
    X(R_X86_64_PLT32_BND, 40) \
    X(R_X86_64_GOTPCRELX, 41) \
    X(R_X86_64_REX_GOTPCRELX, 42) \
    X(R_X86_64_CODE_4_GOTPCRELX, 43) \
    X(R_X86_64_CODE_4_GOTTPOFF, 44) \
    X(R_X86_64_CODE_4_GOTPC32_TLSDESC, 45) \
    X(R_X86_64_CODE_5_GOTPCRELX, 46) \
    X(R_X86_64_CODE_5_GOTTPOFF, 47) \
    X(R_X86_64_CODE_5_GOTPC32_TLSDESC, 48) \
    X(R_X86_64_CODE_6_GOTPCRELX, 49) \
    X(R_X86_64_CODE_6_GOTTPOFF, 50) \
    X(R_X86_64_CODE_6_GOTPC32_TLSDESC, 51) \
    X(R_X86_64_GNU_VTINHERIT, 250) \
    X(R_X86_64_GNU_VTENTRY, 251)

#define ELF_I386_RELOCATION_TYPES(X) \
    X(R_386_NONE, 0) \
    X(R_386_32, 1) \
    X(R_386_PC32, 2) \
    X(R_386_GOT32, 3) \
    X(R_386_PLT32, 4) \
    X(R_386_COPY, 5) \
    X(R_386_GLOB_DAT, 6) \
    X(R_386_JUMP_SLOT, 7) \
    X(R_386_RELATIVE, 8) \
    X(R_386_GOTOFF, 9) \
    X(R_386_GOTPC, 10) \
    X(R_386_32PLT, 11) \
    X(R_386_TLS_TPOFF, 14) \
    X(R_386_TLS_IE, 15) \
    X(R_386_TLS_GOTIE, 16) \
    X(R_386_TLS_LE, 17) \
    X(R_386_TLS_GD, 18) \
    X(R_386_TLS_LDM, 19) \
    X(R_386_16, 20) \
    X(R_386_PC16, 21) \
    X(R_386_8, 22) \
    X(R_386_PC8, 23) \
    X(R_386_TLS_GD_32, 24) \
    X(R_386_TLS_GD_PUSH, 25) \
    X(R_386_TLS_GD_CALL, 26) \
    X(R_386_TLS_GD_POP, 27) \
    X(R_386_TLS_LDM_32, 28) \
    X(R_386_TLS_LDM_PUSH, 29) \
    X(R_386_TLS_LDM_CALL, 30) \
    X(R_386_TLS_LDM_POP, 31) \
    X(R_386_TLS_LDO_32, 32) \
    X(R_386_TLS_IE_32, 33) \
    X(R_386_TLS_LE_32, 34) \
    X(R_386_TLS_DTPMOD32, 35) \
    X(R_386_TLS_DTPOFF32, 36) \
    X(R_386_TLS_TPOFF32, 37) \
    X(R_386_SIZE32, 38) \
    X(R_386_TLS_GOTDESC, 39) \
    X(R_386_TLS_DESC_CALL, 40) \
    X(R_386_TLS_DESC, 41) \
    X(R_386_IRELATIVE, 42) \
    X(R_386_GOT32X, 43) \
    X(R_386_USED_BY_INTEL_200, 200) \
    X(R_386_GNU_VTINHERIT, 250) \
    X(R_386_GNU_VTENTRY, 251)
// clang-format on

#define ELF_DEFINE_RELOCATION_TYPE(name, number) ELF_##name = (number),

enum {
    ELF_X86_64_RELOCATION_TYPES(ELF_DEFINE_RELOCATION_TYPE)
};

enum {
    ELF_I386_RELOCATION_TYPES(ELF_DEFINE_RELOCATION_TYPE)
};

enum {
    ELF_ARM_RELOCATION_TYPES(ELF_DEFINE_RELOCATION_TYPE)
};

enum {
    ELF_AARCH64_RELOCATION_TYPES(ELF_DEFINE_RELOCATION_TYPE)
};

enum {
    ELF_RISCV_RELOCATION_TYPES(ELF_DEFINE_RELOCATION_TYPE)
};

/* Of other processors, the types that occur in debug sections and unwind tables. */
enum {
    ELF_R_LARCH_32 = 1,
    ELF_R_LARCH_64 = 2,
    ELF_R_LARCH_ADD8 = 47,
    ELF_R_LARCH_ADD16 = 48,
    ELF_R_LARCH_ADD32 = 50,
    ELF_R_LARCH_ADD64 = 51,
    ELF_R_LARCH_SUB8 = 52,
    ELF_R_LARCH_SUB16 = 53,
    ELF_R_LARCH_SUB32 = 55,
    ELF_R_LARCH_SUB64 = 56,
    ELF_R_LARCH_32_PCREL = 99,
    ELF_R_LARCH_ADD6 = 105,
    ELF_R_LARCH_SUB6 = 106,
    ELF_R_LARCH_ADD_ULEB128 = 107,
    ELF_R_LARCH_SUB_ULEB128 = 108,
    ELF_R_PPC_ADDR32 = 1,
    ELF_R_PPC_REL32 = 26,
    ELF_R_PPC64_ADDR32 = 1,
    ELF_R_PPC64_REL32 = 26,
    ELF_R_PPC64_ADDR64 = 38,
    ELF_R_390_32 = 4,
    ELF_R_390_PC32 = 5,
    ELF_R_390_64 = 22,
    ELF_R_MIPS_32 = 2,
    ELF_R_MIPS_64 = 18,
    ELF_R_68K_32 = 1,
    ELF_R_68K_PC32 = 4,
    ELF_R_H8_DIR32 = 1,
    ELF_R_H8_DIR16 = 17,
};
