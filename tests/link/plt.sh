#!/bin/bash
# The PLT keeps IBT, and can be unwound from each of its instructions.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

# Single-steps through calls. Each step must unwind to main(), and if CHECK_IBT is set, each entry
# into a PLT section other than by a direct jump must be at an ENDBR instruction.
cat >main.c <<'END'
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>
#ifdef __x86_64__
#define REG_EIP REG_RIP
#endif
extern const unsigned char __executable_start[], _etext[];
int main(void);
static volatile int is_stepping, step_count;

static _Unwind_Reason_Code find_main(struct _Unwind_Context *context, void *is_found) {
    *(int *)is_found |= _Unwind_GetRegionStart(context) == (uintptr_t)main;
    return _URC_NO_REASON;
}
static void check_step(int, siginfo_t *, void *context) {
    static const unsigned char *previous;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *code = (const unsigned char *)registers[REG_EIP];
    registers[REG_EFL] = (registers[REG_EFL] & ~0x100) | is_stepping << 8;
    if (code >= __executable_start && code < _etext && is_stepping) {
        int is_found = 0;
        _Unwind_Backtrace(find_main, &is_found);
        if (!is_found)
            _exit(2);
        int follows_indirect_branch = previous && previous[0] == 0xff && (previous[1] >> 3 & 7) != 6 && (previous[1] >> 3 & 7) > 1;
        if (CHECK_IBT && follows_indirect_branch && memcmp(code, "\xf3\x0f\x1e", 3) != 0)
            _exit(3);
        step_count++;
    }
    previous = code;
}
static int get_seven(void) { return 7; }
static void *resolve(void) { return get_seven; }
static int call_direct(void) __attribute__((ifunc("resolve")));
static int call_indirect(void) __attribute__((ifunc("resolve")));

int main(void) {
    int (*volatile pointer)(void) = call_indirect;
    int is_found = 0;
    _Unwind_Backtrace(find_main, &is_found); /* Binds the handler's own calls. */
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = check_step, .sa_flags = SA_SIGINFO}, 0);
    is_stepping = 1;
    raise(SIGTRAP);
    int sum = abs(getppid() * 0) + call_direct() + pointer();
    is_stepping = 0;
    return sum != 14 || step_count < 20;
}
END
for bits in -m64 -m32; do
    for kind in "-fPIE -pie" "-fno-pie -no-pie"; do
        read -ra flags <<<"$bits $kind -fcf-protection -std=gnu23"
        link_with gcc "${flags[@]}" -DCHECK_IBT=0 main.c
        ./program
        link_with gcc "${flags[@]}" -DCHECK_IBT=1 main.c -Wl,-z,ibtplt
        ./program
    done

    object protected 'int get_value(void); int use_value(void) { return get_value() + 1; }' $bits -fPIC -fcf-protection
    object unprotected 'int other;' $bits -fcf-protection=none
    "$LODE" ld -shared protected.o -z cet-report=error
    assert_match 'feature: IBT, SHSTK' readelf -n a.out
    assert_match 'endbr' grep -A1 '<get_value@plt>:' <(objdump -d a.out)
    "$LODE" ld -shared protected.o unprotected.o
    assert_no_match 'IBT|SHSTK' readelf -n a.out
    "$LODE" ld -shared protected.o unprotected.o -z ibt -z shstk
    assert_match 'feature: IBT, SHSTK' readelf -n a.out
    assert_error "unprotected.o: error: missing IBT and SHSTK" "$LODE" ld -shared protected.o unprotected.o -z cet-report=error
    "$LODE" ld -shared protected.o --no-ld-generated-unwind-info
    assert_no_match 'DW_CFA_def_cfa_expression' readelf --debug-dump=frames a.out
done

# On i386 only an IFUNC whose address is taken costs the shadow stack, and never silently.
ifunc='static void *resolve(void) { return 0; } static void select(void) __attribute__((ifunc("resolve")));'
object called "$ifunc void use(void) { select(); }" -m32 -fPIC -fcf-protection
"$LODE" ld -shared called.o --fatal-warnings
assert_match 'feature: IBT, SHSTK' readelf -n a.out
object taken "$ifunc void *use(void) { return select; }" -m32 -fPIC -fcf-protection
assert_error "no SHSTK property: the IFUNC 'select'" "$LODE" ld -shared taken.o --fatal-warnings

# A static program has no lazy binding, and so one PLT section.
object static "$ifunc void _start(void) { select(); }" -fcf-protection
"$LODE" ld static.o
assert_match 'feature: IBT, SHSTK' readelf -n a.out
assert_match endbr64 objdump -d -j .plt a.out
