#!/usr/bin/env bash
# Windows programs beside Wine: the same output and status, then the time from start to exit.
# The programs are those of tests/windows/, and Lua, built by mingw from Debian's source.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"
need hyperfine wine wine64 g++-mingw-w64-{x86-64,i686}-posix gcc-mingw-w64-{x86-64,i686}-win32
lua=$(debian_source lua5.4)
programs=$ROOT/tests/windows/programs
mkdir -p "$CACHE/windows"
cd "$CACHE/windows"
export WINEPREFIX=$PWD/wine WINEDEBUG=-all

for machine in x86_64 i686; do
    compiler=$machine-w64-mingw32-gcc
    mkdir -p $machine
    if [[ ! -e $machine/lua.exe ]]; then
        # Debian's build writes this header.
        echo '#define DEB_HOST_MULTIARCH "none"' >$machine/lua5.4-deb-multiarch.h
        mapfile -t sources < <(find "$lua/src" -name '*.c' ! -name lua.c ! -name luac.c)
        flags=(-O2 -s -static-libgcc -I"$machine" -DLUA_BUILD_AS_DLL)
        $compiler "${flags[@]}" -shared "${sources[@]}" -o $machine/lua54.dll
        $compiler "${flags[@]}" "$lua/src/lua.c" $machine/lua54.dll -o $machine/lua.exe
    fi
    for name in c_library files system arguments; do
        $compiler -w -O1 -fno-builtin "$programs/$name.c" -o $machine/$name.exe
    done
    $machine-w64-mingw32-g++-posix -std=c++17 -O1 -static "$programs/language.cpp" -o $machine/language.exe
    printf '#include <stdio.h>\nint main(void) { puts("hello"); }\n' | $compiler -xc - -o $machine/hello.exe
done

cat >sample.lua <<'END'
local words = {}
for word in ("the quick brown fox"):gmatch("%a+") do words[#words + 1] = word:upper() end
table.sort(words)
print(table.concat(words, ","), ("%5.2f %g %q"):format(math.pi, 2 ^ 70, 0.1), 7 // 2, math.sin(1))
print(pcall(error, "thrown"))
print(coroutine.wrap(function(n) return coroutine.yield(n + 1) end)(1))
local file = assert(io.open("sample.txt", "w+"))
file:write("one\n", 2.5, "\n")
file:seek("set")
print(file:read("l", "n"), file:seek("end"), file:close(), os.remove("sample.txt"))
print(os.date("!%Y-%m-%d %H:%M", 1e9), utf8.char(8364), io.read("l"), io.open("none"))
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
print(fibonacci(24))
os.exit(3)
END

# A server that stays up, with its services started, is Wine at its warmest.
wineboot --init >/dev/null 2>&1
wineserver --wait
wineserver --persistent
trap 'wineserver --kill' EXIT
wine x86_64/hello.exe >/dev/null 2>&1

printf '1,one two\r\n2,three\n' >input
outcome() {
    local status=0
    "$@" <input || status=$?
    echo "status $status"
}

for command in hello.exe c_library.exe files.exe system.exe language.exe 'arguments.exe a\ b"c' \
    'lua.exe sample.lua'; do
    read -ra words <<<"$command"
    outcome wine "x86_64/${words[0]}" "${words[@]:1}" >expected
    for machine in x86_64 i686; do
        outcome "$LODE" run "$machine/${words[0]}" "${words[@]:1}" | diff expected -
    done
    echo "as Wine, in both widths: $command"
done

for command in hello.exe 'lua.exe -e x=1'; do
    hyperfine --shell=none --warmup 10 --export-json race.json "wine x86_64/$command" \
        "$LODE run x86_64/$command" "$LODE run i686/$command" >/dev/null 2>&1
    python3 - "$command" <<'END'
import json, sys
wine, wide, narrow = (result["median"] * 1e3 for result in json.load(open("race.json"))["results"])
print(f"{sys.argv[1]:16} Wine {wine:6.2f} ms, lode {wide:5.2f} ms, {wine / wide:.1f}x; "
      f"32-bit {narrow:5.2f} ms")
END
done
