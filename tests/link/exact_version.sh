#!/bin/bash
# An exact name in a version script beats a wildcard, wherever either stands.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object library 'int get_early, get_late, get_hidden, get_other, put_shown, put_other;' -fPIC
echo 'V1 { global: get_early; put_shown; local: get_hidden; };
      V2 { global: get_*; local: put_*; }; V3 { get_late; };' >versions

check() {
    gcc "$1" -shared library.o -Wl,--version-script=versions
    nm -D --defined-only a.out | sed -n 's/.* B //p' | xargs >exports
    assert_output "get_early@@V1 get_late@@V3 get_other@@V2 put_shown@@V1" cat exports
}
each_linker check

# A comment ends with its line, however lines end.
{ echo '# exports' && cat versions; } | tr '\n' '\r' >old_mac
mv old_mac versions
check -B"$TOOLS"
