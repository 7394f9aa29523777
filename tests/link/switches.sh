#!/bin/bash
# --no-demangle, --no-eh-frame-hdr, --export-dynamic-symbol-list and -z nocopyreloc.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object caller 'void missing(int); int main() { missing(1); }' -x c++
assert_error "'_Z7missingi'" "$LODE" ld caller.o --no-demangle
assert_error "'missing(int)'" "$LODE" ld caller.o --no-demangle --demangle

object main 'int shown, unshown; int main(void) {}'
echo '{ shown; };' >list
link_with gcc main.o -Wl,--export-dynamic-symbol-list=list,--no-eh-frame-hdr,--check-sections
assert_output shown nm -Dj --defined-only program
[[ $(readelf -SW program) != *.eh_frame_hdr* ]]

source='extern int optind; int main(void) { return optind; }'
object direct "$source" -fno-pic
assert_error "'optind' cannot be copied" gcc -B"$TOOLS" -no-pie direct.o -Wl,-z,nocopyreloc
object indirect "$source" -fPIC
link_with gcc indirect.o -Wl,-z,nocopyreloc
assert_exit_status 1 ./program
