/* The multi-byte NOP instructions that Intel recommends, for the assembler and the linker. */
#pragma once

constexpr int X86_MAX_NOP_SIZE = 10;

/* Entry n has n + 1 bytes. */
typedef char x86_nop_table[X86_MAX_NOP_SIZE][X86_MAX_NOP_SIZE + 1];

/* An initializer for x86_nop_table. The first four entries are also valid in 16-bit mode. */
#define X86_LONG_NOPS              \
    {"\x90",                       \
     "\x66\x90",                   \
     "\x0f\x1f\0",                 \
     "\x0f\x1f\x40\0",             \
     "\x0f\x1f\x44\0\0",           \
     "\x66\x0f\x1f\x44\0\0",       \
     "\x0f\x1f\x80\0\0\0\0",       \
     "\x0f\x1f\x84\0\0\0\0\0",     \
     "\x66\x0f\x1f\x84\0\0\0\0\0", \
     "\x66\x2e\x0f\x1f\x84\0\0\0\0\0"}
