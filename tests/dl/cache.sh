#!/usr/bin/env bash
# The cache never changes what a program does.
# shellcheck source=tests/dl/helpers.bash disable=SC2016
source "$(dirname "$0")/helpers.bash"

# table PATH NUMBER FLAGS...: enough relocations to be worth remembering. NUMBER moves the symbols.
table() {
    local text="char padding[$2 * 64] = {1}; static int own[1200] = {[1199] = $2};"
    for ((index = 0; index < 1200; index++)); do
        text+="int v$index = $2, *p$index = &v$index, *r$index = own + $index;"
    done
    library "$1" "$text int get(void) { return *p1199 * 10 + *r1199; }" -Wl,--build-id "${@:3}"
    sleep 0.1
}

# starts OUTPUT STATE
starts() {
    assert_output "$1" "${OWN[@]}" -v ./program 2>steps
    grep -q "the cache is $2\$" steps || fail "expected '$2' in: $(cat steps)"
}

table second/libtable.so 1
program program 'int get(void); int main(void) { printf("%d\n", get()); }' -Lsecond -ltable \
    -Wl,--enable-new-dtags,-rpath,'$ORIGIN/first:$ORIGIN/second'
sleep 0.1
starts 11 written
starts 11 used
assert_output $'700\n600' stat -c %a cache/lode cache/lode/*

# Rebuilt; then overwritten in place, with the old size and time.
table second/libtable.so 2
starts 22 written
table other/libtable.so 3
touch -r second/libtable.so other/libtable.so
cp -p other/libtable.so second/libtable.so
sleep 0.1
starts 33 written

# A file earlier in the path, and variables that change the path or the scope.
table first/libtable.so 4
starts 44 written
LD_LIBRARY_PATH=other starts 33 written
library libfirst.so 'int v1199 = 9;'
sleep 0.1
LD_PRELOAD=./libfirst.so starts 94 written
starts 44 used

# Damaged, cut short, empty, or open to other users.
damage() {
    for entry in cache/lode/*; do
        "$@" "$entry"
    done
    starts 44 written
}
damage sh -c 'printf xx | dd of="$0" bs=1 seek=2000 conv=notrunc status=none'
damage truncate -s 100
damage truncate -s 0
damage chmod 666

# Many starts at once.
rm -r cache
for index in {1..8}; do
    "${OWN[@]}" ./program >"output$index" &
done
wait
assert_output 44 sort -u output?
assert_output 1 sh -c 'ls -A cache/lode | wc -l'
starts 44 used

# No home to write to.
XDG_CACHE_HOME=/proc/absent starts 44 'not available'
XDG_CACHE_HOME='' HOME=/dev/null starts 44 'not available'
rm -r cache
assert_output 44 sh -c 'ulimit -f 0; exec "$@"' - "${OWN[@]}" ./program

# The oldest entries are evicted.
rm -rf cache
mkdir -m 700 cache cache/lode
truncate -s 40M cache/lode/{0000000000000001,0000000000000002}
touch -d yesterday cache/lode/0000000000000002
starts 44 written
[[ -e cache/lode/0000000000000001 && ! -e cache/lode/0000000000000002 ]]

# Addends that are only in the relocations, as lld leaves them.
python3 - <<'END'
import re, struct, subprocess
path = "first/libtable.so"
data = bytearray(open(path, "rb").read())
segments = subprocess.check_output(["readelf", "-lrW", path], text=True)
offset, address = (int(n, 16) for n in re.findall(r"LOAD +(\S+) (\S+)", segments)[-1])
for place in re.findall(r"(?m)^(\w+) .*_RELATIVE", segments):
    struct.pack_into("<Q", data, int(place, 16) - address + offset, 0)
open(path, "wb").write(data)
END
sleep 0.1
starts 44 written
starts 44 used

# In a reproducible file system image, another file can have the same inode, size and times. So can
# one that is changed through a shared mapping whose pages are already dirty.
for build_id in none sha1; do
    for order in '0 1 1199' '1199 -1 0'; do
        read -ra range <<<"$order"
        library "build/libindex${range[0]}.so" \
            "$(seq "${range[@]}" | sed 's/.*/int get&(void) { return &; }/')" \
            -Wl,-soname,libindex.so,--build-id=$build_id
    done
    cp build/libindex0.so libindex.so
    program indexed "$(seq 0 1199 | sed 's/.*/int get&(void);/')
        int main(void) { printf(\"%d\", $(seq 0 1199 | sed 's/.*/(get&() != &) + /') 0); }" \
        "${HERE[@]}" -lindex
    python3 - "${OWN[@]}" -v ./indexed <<'END'
import mmap, os, subprocess, sys, time
with open("libindex.so", "r+b") as file:
    mapping = mmap.mmap(file.fileno(), 0)
mapping[:] = mapping[:]
time.sleep(0.1)
for name, state in (("0", "written"), ("0", "used"), ("1199", "written")):
    mapping[:] = open(f"build/libindex{name}.so", "rb").read()
    age = time.time() - os.stat("libindex.so").st_ctime
    time.sleep(max(0, 0.1 - age))  # if the kernel has written the pages back in between
    result = subprocess.run(sys.argv[1:], capture_output=True, text=True)
    assert result.stdout == "0" and (state == "used" or f"cache is {state}" in result.stderr), result
END
done
