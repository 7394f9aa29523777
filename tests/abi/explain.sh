#!/usr/bin/env bash
# `lode explain call`: its three forms, and what it refuses.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

# assert_explanation PATTERN ARGUMENTS...: a line of the text matches.
assert_explanation() {
    "$LODE" explain call "${@:2}" >text
    grep -qE -- "$1" text || fail "expected '$1' in: $(cat text)"
}

assert_explanation '^long count +rdi +ecx$' 'void f(long count, double scale)'
assert_explanation '^double scale +xmm0 +xmm1$' 'void f(long count, double scale)'
assert_explanation 'rsp-128 \| red zone' 'void f(void)'
assert_explanation 'rsp\+32 \| shadow space for r9' 'void f(void)'
assert_explanation '^callee saves +rbx rbp r12-r15 +rbx rbp rsi rdi r12-r15 xmm6-xmm15$' 'void f()'
assert_explanation '^pair p +edi: a, b +ecx: a, b$' 'typedef struct { short a, b; } pair; void f(pair p);'
assert_explanation 'rdi: hidden address of a buffer \(24 bytes\)' 'struct big { double v[3]; } f(int)'
assert_explanation 'al = 1' 'int printf(const char *, ..., float)'
assert_explanation 'xmm1, and also rdx' 'int printf(const char *, ..., float)'
assert_explanation '^void \(\*handler\)\(int\) +rsi' 'void (*signal(int number, void (*handler)(int)))(int);'
assert_explanation '^result: void \(\*\)\(int\) +rax' 'void (*signal(int number, void (*handler)(int)))(int);'
assert_explanation '^FILE \*stream +rdi' $'\xef\xbb\xbf// caf\xc3\xa9\r\nint fclose(FILE *stream /* open */);\r\n'
assert_explanation 'the callee: ret 12$' --abi stdcall 'BOOL WINAPI f([in] HANDLE file, [out] double d)'
assert_explanation 'the caller: 12 bytes$' --abi cdecl 'int f(int a, double d)'
assert_explanation 'the caller: 4 bytes$' --abi stdcall 'int f(int a, ...)'
assert_explanation '^int a +\[esp\+4\]: 4 bytes +ecx$' --abi cdecl --abi win64 'int f(int a)'

# As headers and manuals write them.
assert_explanation '^size_t n +rsi +rdx$' 'extern void *f(void *__restrict p, size_t n) __THROW __nonnull ((1));'
assert_explanation '^result: WINBOOL +eax' 'WINBASEAPI DECLSPEC_NORETURN WINBOOL EXPORTED f(_Out_writes_(n) LPVOID p);'
assert_explanation '^LPVOID p +rdi' 'BOOL f(_Reserved_ _Out_writes_(n, *m) LPVOID p);'
assert_explanation '^result: state \* +rax' 'extern "C" API state *ZEXPORT f(IN state FAR *s) noexcept;'
assert_explanation '^result: double +xmm0' 'LUA_API double (f) (lua_State *L);'
assert_explanation '^int a +edi' 'static av_always_inline int clip(int a) { return a; }'
assert_explanation '^int n +edx' '[[noreturn]] void f(void p[.n * .m], char *_Nullable restrict q, int n);'
assert_explanation '^result: float +xmm0' 'typedef float (*sum)(const float v[4 * N + 1]);'
assert_explanation '^result: float +xmm0' 'typedef float *list, (*sum)(list v); sum add'
assert_explanation '^__int16 h +di +cx$' 'void (*put)(__int16 h);'
assert_explanation '^COORD c +edi: X, Y' 'lldiv_t f(COORD c)'
assert_error "unknown type 'number'" "$LODE" explain call 'API number f(void)'
assert_error "unknown type 'point'" "$LODE" explain call 'int f(point a int b)'
assert_error "expected ')'" "$LODE" explain call 'int f(int A int b)'
assert_error "'MY_FASTCALL' may change" "$LODE" explain call 'int MY_FASTCALL f(int a)'
assert_error "'BIG' may change" "$LODE" explain call 'int f(unsigned BIG a)'
assert_error "'WIDE' may change" "$LODE" explain call 'WIDE int f(void)'
assert_error "'IN_REGISTERS' may change" "$LODE" explain call 'int f(int a) IN_REGISTERS(3)'
assert_error "'LONG_LONG' may change" "$LODE" explain call 'int f(unsigned LONG_LONG a)'
assert_error "unknown type 'WIDE'" "$LODE" explain call 'struct s { WIDE int a; }; int f(struct s)'
assert_error "length as a number" "$LODE" explain call 'struct s { int a[N]; }; int f(struct s)'

"$LODE" explain call --json 'long f(struct { char c; double d; } s, ..., float)' >facts
python3 - <<'END'
import json
sysv, win64 = json.load(open("facts"))["conventions"]
assert [location["register"] for location in sysv["arguments"][0]["places"]] == ["rdi", "xmm0"]
assert (sysv["al"], sysv["result"]["size"], win64["result"]["size"]) == (2, 8, 4)
assert win64["arguments"][0]["by_reference"] and win64["stack"]["shadow_space"] == 32
assert win64["arguments"][1]["places"] == [
    {"register": "xmm1", "also": "rdx", "offset": 0, "size": 8}]
END

# Names that NASM or the C library use do no harm.
for name in add main memcpy; do
    for abi in sysv win64; do
        "$LODE" explain call --abi $abi --asm "long double $name(char c, __int128 n, float f)" >call.asm
        "$LODE" run call.asm
    done
done
sed -i 's/movss \[memcpy_got_3\].*//' call.asm
assert_exit_status 1 "$LODE" run call.asm

assert_error "prototype:1:7: error: unknown type 'point'" "$LODE" explain call 'int f(point p)'
assert_error "the size of this type is not known" "$LODE" explain call 'int f(struct point p)'
assert_error "is a comma missing" "$LODE" explain call 'int f(int double)'
assert_error "expected ')'" "$LODE" explain call 'int f(int a'
assert_error "expected a function" "$LODE" explain call 'int x'
assert_error "one prototype at a time" "$LODE" explain call 'int f(); int g();'
assert_error "32-bit code has no __int128" "$LODE" explain call --abi cdecl '__int128 f(void)'
assert_error "'__fastcall' changes how values travel" "$LODE" explain call 'int __fastcall f(int)'
assert_error "at most 268435456 bytes" "$LODE" explain call 'int f(struct { int a[99999][99999]; })'
assert_error "nested more than 64 deep" "$LODE" explain call "int f($(printf 'struct { %.0s' {1..99})"
assert_error "--abi takes sysv" "$LODE" explain call --abi pascal 'int f(void)'
assert_error "no prototype given" "$LODE" explain call
