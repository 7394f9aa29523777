#!/bin/bash
# --icf folds identical functions, recursive ones too, and no others.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >main.cc <<'END'
extern "C" {
int one() { return 1; }
int two() { return 2; }
int calls_one() { return one(); }
int calls_two() { return two(); }
int down(int n) { return n ? down(n - 1) + 1 : 0; }
int down_too(int n) { return n ? down_too(n - 1) + 1 : 0; }
int taken() { return 7; }
int taken_too() { return 7; }
}
template <class T> int catches() { try { throw 1; } catch (T) { return 1; } catch (...) { return 2; } }
int (*volatile pointers[])() = {taken, taken_too};
int main() {
    if (calls_one() + calls_two() + down(2) + down_too(3) != 8) return 9;
    if (catches<int>() != 1 || catches<char>() != 2) return 9;
    return pointers[0] == pointers[1];
}
END
g++ -c -g -ffunction-sections main.cc

addresses() {
    nm program | grep -E " ($1|$2)$" | cut -d' ' -f1 | sort -u | wc -l
}

link_with g++ main.o -Wl,--icf=all
assert_exit_status 1 ./program
assert_output 1 addresses down down_too
assert_output 2 addresses calls_one calls_two
link_with g++ main.o -Wl,--icf=safe,--gc-sections
./program
assert_output 1 addresses down down_too
link_with g++ main.o -Wl,--icf=none
assert_output 2 addresses down down_too
