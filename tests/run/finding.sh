#!/usr/bin/env bash
# From the word FILE to an executable: the search path, pipes, scripts, and what is refused.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

assert_output found "$LODE" run echo found
assert_output piped "$LODE" run <(cat /bin/echo) piped

printf '#! /bin/echo  one  word \n' >inner
printf '\xef\xbb\xbf#!./inner\r\n' >outer
assert_output 'one  word ./inner outer last' "$LODE" run outer last

echo '#!./loop' >loop
assert_error 'more than 5 deep' "$LODE" run loop
echo '#!/absent' >orphan
assert_error "orphan: error: cannot open its interpreter '/absent'" "$LODE" run orphan
printf '#!' >bare
assert_error 'names no interpreter' "$LODE" run bare

assert_error 'absent: error: cannot open: No such file' "$LODE" run absent
assert_error 'Is a directory' "$LODE" run .
assert_error 'no file given' "$LODE" run -v
assert_error "unrecognized option '-o'" "$LODE" run -o out /bin/true
assert_error 'apply to a source or an object' "$LODE" run -DX /bin/true
cp /bin/true privileged
chmod u+s privileged
"$LODE" run -v privileged 2>steps
grep -q 'the kernel loads the program: it is a set-user-id program' steps
