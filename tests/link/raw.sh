#!/bin/bash
# -b binary makes a file into data.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

printf '*' >star.txt
object main 'extern char _binary_star_txt_start[]; int main(void) { return *_binary_star_txt_start; }'
link_with gcc main.o -Wl,-b,binary,star.txt,-b,default
assert_exit_status 42 ./program
