"""usage: seeds.py LODE DIR. Fills DIR/KIND/ with inputs from our own tests and examples."""
import hashlib
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LODE, DIRECTORY = (Path(word).resolve() for word in sys.argv[1:])
BUILD = r"""
cat >small.c <<'END'
__thread int counter = 1;
extern int outer(const char *);
int _start(void) { return outer("text") + counter; }
END
echo 'V1 { global: _start; local: *; };' >versions
printf 'global _start\n_start: ret\nsection .data\ndq _start\n' >bare.asm
gcc -O1 -g -fPIC -c small.c -o debug.elf
gcc -O1 -g -gz -c small.c -o compressed.elf
gcc -O1 -m32 -c small.c -o narrow.elf
"$0" as -f elf64 -g "$1/examples/args.asm" -o args.elf
"$0" as -f elf64 bare.asm -o bare.elf
"$0" ld -shared -z noseparate-code debug.elf --version-script versions -o shared.elf
"$0" ld -n bare.elf -o program.elf
"$0" ld -n -pie --no-dynamic-linker bare.elf -o movable.elf
cp bare.elf a_member_with_a_long_name.o
ar rc whole.archive debug.elf a_member_with_a_long_name.o
ar rcT thin.archive bare.elf
"$0" as -f win64 -g "$1/examples/windows.asm" -o object.pe
"$0" as -f win32 bare.asm -o narrow.pe
x86_64-w64-mingw32-gcc -shared -nostdlib -s -x c - -lkernel32 -e go -o library.pe \
    <<<'void Sleep(int); void go(void) { Sleep(1); } void *place = go;'

for style in gnu sysv; do
    gcc -O1 -s -shared -fPIC -nostdlib small.c -lc -o $style.shared_object -Wl,--hash-style=$style \
        -Wl,-z,noseparate-code,-z,pack-relative-relocs,--version-script=versions,-soname,small
done
cp shared.elf own.shared_object

cp library.pe plain.image
printf '%s\n' EXPORTS main 'nameless = main @9 NONAME' 'measure = msvcrt.strlen' >names.def
cat >main.c <<'END'
int puts(const char *), absent(void) __attribute__((weak)), room, _tls_index;
int main(void) { return puts("text") + room + absent(); }
void *callbacks[2], *_tls_used[5] = {callbacks, callbacks + 1, &_tls_index, callbacks};
void __main(void) {}
END
for machine in x86_64 i686; do
    $machine-w64-mingw32-gcc -O1 -fcommon -c main.c -o $machine.coff
done
x86_64-w64-mingw32-gcc -shared -nostdlib -s x86_64.coff names.def -lmsvcrt -e main -o moved.image \
    -Wl,--image-base=0
cp object.pe assembled.coff
cp narrow.pe narrow.coff
"""


def save(kind, data):
    (DIRECTORY / kind).mkdir(parents=True, exist_ok=True)
    (DIRECTORY / kind / hashlib.sha1(data).hexdigest()).write_bytes(data)


def texts(pattern):
    """The here-documents and quoted strings of shell tests."""
    for path in ROOT.glob(pattern):
        source = path.read_bytes()
        yield from re.findall(rb"<<'?(?:END|EOF)'?[^\n]*\n(.*?\n)(?:END|EOF)\n", source, re.DOTALL)
        for text in re.findall(rb"'([^'\n]{8,})'", source):
            yield text.replace(rb"\n", b"\n")


def xmodem_transfer(data):
    line = b""
    for number, start in enumerate(range(0, len(data), 128), 1):
        block = data[start:start + 128].ljust(128, b"\x1a")
        line += bytes([1, number & 255, ~number & 255]) + block + bytes([sum(block) & 255])
    return line + b"\x04"


def system_cache():
    name = b"libsmall.so.1\0"
    header = b"glibc-ld.so.cache1.1" + struct.pack("<IIB19x", 2, 0, 2)
    entries = (struct.pack("<IIIIQ", 0x303, 96, 96 + len(name), 0, bits) for bits in (1 << 62, 0))
    return header + b"".join(entries) + name + b"/lib/glibc-hwcaps/x86-64-v2/" + name


for text in texts("tests/asm/*.sh"):
    save("assembly", text)
for path in ROOT.glob("examples/**/*.asm"):
    save("assembly", path.read_bytes())
for text in texts("tests/gas/*.sh"):
    save("gnu_assembly", text)
for text in texts("tests/link/*.sh"):
    if re.search(rb"SECTIONS|MEMORY|PHDRS|INPUT|global:|local:", text):
        save("script", text)
for path in ROOT.glob("[bk]*/*.ld"):
    save("script", path.read_bytes())
for text in texts("tests/abi/explain.sh"):
    save("prototype", text)
save("system_cache", system_cache())
save("system_cache", b"ld.so-1.7.0".ljust(16, b"\0") + system_cache())
save("start_cache", bytes(4096))

with tempfile.TemporaryDirectory() as scratch:
    subprocess.run(["bash", "-ec", BUILD, LODE, ROOT], cwd=scratch, check=True)
    for kind in ("elf", "archive", "pe"):
        for path in Path(scratch).glob("*." + kind):
            save(kind, path.read_bytes())
            if kind != "pe":
                save("link", path.read_bytes())
    for kind in ("shared_object", "image", "coff"):
        for path in Path(scratch).glob("*." + kind):
            save(kind, path.read_bytes())
    for name in ("program.elf", "movable.elf"):
        program = Path(scratch, name).read_bytes()
        save("xmodem", program)
        save("xmodem", xmodem_transfer(program))
