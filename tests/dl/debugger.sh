#!/usr/bin/env bash
# gdb sees the program and its libraries, whether it starts lode or attaches later.
# shellcheck source=tests/dl/helpers.bash
source "$(dirname "$0")/helpers.bash"

library libearly.so 'void early(void (*next)(void)) { next(); }' -g
library liblate.so '#include <sys/prctl.h>
    void late(void) { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); puts("here"); fflush(0); getchar(); }' -g
program program 'void early(void *);
    int main(void) { early(dlsym(dlopen("./liblate.so", RTLD_NOW), "late")); }' -g "${HERE[@]}" -learly

frames() {
    gdb -q -nx -batch "$@" 2>&1 | sed -nE 's/^#.* (late|early|main) \(.* at <stdin>.*/\1/p' | xargs
}

assert_output 'late early main' frames -ex 'set breakpoint pending on' -ex 'break late' -ex run -ex bt \
    --args "${OWN[@]}" ./program

# This needs /proc/self/exe to be the program's: see tests/run/own_path.sh.
coproc "${OWN[@]}" ./program
read -r -u "${COPROC[0]}"
if [[ /proc/$COPROC_PID/exe -ef program ]]; then
    assert_output 'late early main' frames -p "$COPROC_PID" -ex bt
else
    assert_output 'late early main' frames ./program -p "$COPROC_PID" -ex bt
fi
echo >&"${COPROC[1]}"
wait
