#!/bin/bash
# With --gdb-index, gdb uses the index and gives the same answers as without it.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

export ASAN_OPTIONS=detect_leaks=0 # the plug-ins leak

cat >shapes.h <<'END'
namespace geometry {
struct shape { struct corner; enum class kind { round, square }; static int count; int get_area() const; int size; };
struct shape::corner { int angle; };
inline int scale(int value) { return value * shape::count; }
template <typename T> T twice(T value) { return value + value; }
}
END
cat >shapes.cc <<'END'
#include "shapes.h"
int geometry::shape::count = 3;
geometry::shape::corner first_corner = {90};
geometry::shape::kind first_kind = geometry::shape::kind::square;
namespace { volatile int hidden = 5; }
int geometry::shape::get_area() const { return scale(twice(size)) + hidden + first_corner.angle + (int)first_kind; }
int unused_function() { return hidden; }
END
cat >plain.c <<'END'
typedef struct record { struct inner { short value; } inner; } record_type;
enum color { RED = 4, GREEN };
static volatile enum color current_color = GREEN;
record_type the_record;
__attribute__((noinline)) static int read_color(void) { return current_color + the_record.inner.value; }
int get_color(void) { return read_color(); }
END
cat >main.cc <<'END'
#include "shapes.h"
extern "C" int get_color();
int main(int count, char **) { return geometry::shape{count}.get_area() + geometry::scale(get_color()); }
END

# Each query runs in a new session, in which no unit is expanded yet.
COMMON_QUERIES=('print first_corner' 'print geometry::shape::count' 'info line geometry::shape::get_area'
    'break geometry::scale' 'break geometry::twice<int>' "print '(anonymous namespace)::hidden'"
    'ptype record_type' 'ptype struct inner' 'print (int)GREEN' 'print current_color'
    'info scope read_color' 'info line *get_color' 'info line *main')
QUERIES=('ptype geometry::shape::corner' 'print (int)geometry::shape::kind::square' "${COMMON_QUERIES[@]}")
run_queries() {
    local query commands=()
    for query in "${QUERIES[@]}"; do
        commands+=(-ex delete -ex file -ex "file $1" -ex "$query")
    done
    gdb -nx -q -batch "${commands[@]}" 2>&1 | sed "s/$1/program/g"
}

# check_index C_COMPILER CXX_COMPILER FLAGS...
check_index() {
    "$1" -g -ffunction-sections -c plain.c "${@:3}"
    "$2" -g -ffunction-sections -c shapes.cc main.cc "${@:3}"
    local link=("$1" -g -B"$TOOLS" main.o shapes.o plain.o "-Wl,--gc-sections" "${@:3}")
    "${link[@]}" -Wl,--no-gdb-index -o unindexed
    "${link[@]}" -Wl,--gdb-index,--threads=2 -o indexed
    assert_match '\.gdb_index: version 7' gdb -nx -q -batch -ex 'maint print objfiles' indexed
    assert_no_match gnu_pubnames readelf -S indexed
    run_queries unindexed >expected
    assert_match 'short value' cat expected
    diff expected <(run_queries indexed) || fail "different answers with ${*}"
}

check_index gcc g++
# The index depends on no thread count, and has no range for the discarded function.
gcc -B"$TOOLS" main.o shapes.o plain.o -Wl,--gc-sections,--gdb-index,--threads=1 -o serial
cmp serial indexed
assert_no_match '^0{16} ' readelf --debug-dump=gdb_index indexed
gcc -B"$TOOLS" main.o shapes.o plain.o -Wl,--gdb-index,--compress-debug-sections=zlib -o compressed
assert_match 'int angle' gdb -nx -q -batch -ex "${QUERIES[0]}" compressed

check_index gcc g++ -O2 -flto
check_index gcc g++ -gdwarf-4 -fdebug-types-section
check_index gcc g++ -gdwarf-5 -fdebug-types-section
check_index clang clang++ -O2
check_index clang clang++ -fdebug-types-section

# GCC's .debug_gnu_pubtypes omits nested types.
QUERIES=("${COMMON_QUERIES[@]}")
check_index gcc g++ -O2 -ggnu-pubnames
check_index gcc g++ -gdwarf-4 -gsplit-dwarf

assert_error "-r cannot be used with --gdb-index" "$LODE" ld -r --gdb-index plain.o
assemble malformed '.section .debug_info; .long 100; .short 5'
assert_error "malformed unit header" "$LODE" ld -e 0 --gdb-index malformed.o
