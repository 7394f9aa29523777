#!/usr/bin/env bash
# `lode explain stack`.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

"$LODE" explain stack --abi pintos -- /bin/ls -l foo bar >table
diff - table <<'END'
Address     Name            Bytes        Type
0x4747fffc  argv[3][...]    "bar\0"      char[4]
0x4747fff8  argv[2][...]    "foo\0"      char[4]
0x4747fff5  argv[1][...]    "-l\0"       char[3]
0x4747ffed  argv[0][...]    "/bin/ls\0"  char[8]
0x4747ffe8  padding         0            uint8_t[5]
0x4747ffe0  argv[4]         0            char *
0x4747ffd8  argv[3]         0x4747fffc   char *
0x4747ffd0  argv[2]         0x4747fff8   char *
0x4747ffc8  argv[1]         0x4747fff5   char *
0x4747ffc0  argv[0]         0x4747ffed   char *
0x4747ffb8  return address  0            void (*)()

RSP = 0x4747ffb8
RDI = 4
RSI = 0x4747ffc0
END

"$LODE" explain stack --abi linux --bits 32 --top 0x1000 --env A=1 x $'\e"' | tr -s ' ' >table
grep -qxF '0xff3 argv[1][...] "\x1b\"\0" char[3]' table
grep -qxF '0xfd0 envp[0] 0xff6 char *' table
grep -qxF '0xfc0 argc 2 long' table
grep -qxF 'ESP = 0xfc0' table

assert_error 'linux or pintos' "$LODE" explain stack --abi dos x
assert_error 'do not fit' "$LODE" explain stack --top 16 x
assert_error 'no program name' "$LODE" explain stack
