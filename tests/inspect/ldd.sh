#!/usr/bin/env bash
# ldd lists what glibc's lists, without running anything.
# shellcheck source=tests/dl/helpers.bash disable=SC2016
source "$(dirname "$0")/../dl/helpers.bash"

listing() {
    "$@" 2>/dev/null | sed -E 's/\(0x[0-9a-f]+\)/(ADDRESS)/' || echo "status $?"
}

same() {
    assert_output "$(listing /usr/bin/ldd "$@")" listing "$("$LODE" --tool-dir)/ldd" "$@"
}

echo 'V1 { one; }; V2 { two; };' >versions
library lib/libdeep.so 'int one, two;' -Wl,--version-script,versions
library lib/libgone.so 'int gone;'
library lib/libtop.so 'extern int two; int *top = &two;' -Llib -Wl,--no-as-needed -ldeep -lgone
program app 'int main(void) {}' -Llib -Wl,--no-as-needed -ltop -lgone -Wl,-rpath-link,lib \
    -Wl,--disable-new-dtags,-rpath,'$ORIGIN/lib'
program narrow 'int main(void) {}' -m32
program static 'int main(void) {}' -static
program static-pie 'int main(void) {}' -static-pie
same -v "$PWD/app"
same /usr/bin/gdb narrow "$(gcc -print-file-name=libc.so.6)" lib/libtop.so lib/libdeep.so static-pie
same static versions absent .
LD_PRELOAD=libm.so.6 same /bin/true

rm lib/libgone.so
echo 'V1 { one; two; };' >versions
library lib/libdeep.so 'int one, two;' -Wl,--version-script,versions
same -v "$PWD/app"
"$LODE" ldd --tree app >tree
grep -q "libdeep.so: version \`V2' not found (required by .*libtop.so)" tree
grep -qF "│  ├─ libdeep.so => $PWD/lib/libdeep.so (RPATH of app)" tree
grep -qF "tried $PWD/lib/libgone.so (RPATH of app)" tree
"$LODE" ldd --json app | python3 -c '
import json, sys
[file] = json.load(sys.stdin)
top, gone = file["libraries"][:2]
assert top["rule"] == "RPATH" and top["needs"][0] == "libdeep.so" and top["needed_by"] == "app"
assert not gone["found"] and gone["tried"][-1]["path"] == "/usr/lib/libgone.so"
assert [v["version"] for v in file["versions"] if not v["found"]] == ["V2"]'

# Another machine's system, where an absolute link stays inside.
mkdir -p root/usr/lib/aarch64-linux-gnu root/opt
cross() {
    library "$@"
    printf '\xb7' | dd of="$1" bs=1 seek=18 conv=notrunc status=none
}
library libarm.so 'int arm;' -nostdlib
cross root/user.so 'int user;' -nostdlib -L. -Wl,--no-as-needed -larm
cross root/opt/libarm.so 'int arm;' -nostdlib
ln -s /opt/libarm.so root/usr/lib/aarch64-linux-gnu/
ln -s usr/lib root/lib
assert_output $'\t'"libarm.so => $PWD/root/lib/aarch64-linux-gnu/libarm.so (ADDRESS)" \
    listing "$LODE" ldd --sysroot root root/user.so

# Build systems write run paths of many kilobytes.
program far 'int main(void) {}' -Llib -Wl,--no-as-needed -ldeep \
    -Wl,-rpath,"$(printf '/no/such/dir/%s:' {1..1000})$PWD/lib"
same "$PWD/far"

head -c 2000 app >short
assert_error 'short: error: its dynamic section is corrupt' "$LODE" ldd short
assert_error 'does not support the option -u' "$LODE" ldd -u app
