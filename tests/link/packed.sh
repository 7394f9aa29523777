#!/bin/bash
# Packed relative relocations: dense, sparse and odd places all get the load address.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >main.c <<'END'
char target;
char *dense[200] = {[0 ... 199] = &target}, *sparse[900] = {[3] = &target, [899] = &target};
struct __attribute__((packed)) { char before, *odd; } record = {0, &target};
int main(void) {
    int count = (record.odd == &target) + (sparse[3] == &target) + (sparse[899] == &target) + !sparse[4];
    for (int index = 0; index < 200; index++)
        count += dense[index] == &target;
    return count;
}
END
for flags in "-m64 -pie" "-m32 -pie" "-m64 -static-pie"; do
    read -ra words <<<"$flags"
    link_with gcc "${words[@]}" main.c -Wl,-z,pack-relative-relocs
    assert_exit_status 204 ./program
    assert_output 1 grep -c _RELATIVE <(readelf -rW program)
done
link_with gcc main.c -Wl,-z,pack-relative-relocs
grep -q GLIBC_ABI_DT_RELR program
