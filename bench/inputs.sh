#!/usr/bin/env bash
# Fetches the peers and makes the inputs of bench/all.py, and prints the directory that has them.
# Each kind of input comes small, large, and about ten times as large.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"
need elfutils g++ libclang-14-dev libicu-dev libssl-dev libsqlite3-0 libtree llvm-14 nasm time yasm \
    clang-14 cmake gdb libc6-dbg cpio libelf-dev qemu-system-x86 wine wine64 libz-mingw-w64 \
    g++-mingw-w64-x86-64-win32
LIB=/usr/lib/x86_64-linux-gnu
mkdir -p "$CACHE/all"
cd "$CACHE/all"
pwd
! cmp -s "$ROOT/bench/inputs.sh" complete || exit 0

[[ -x $CACHE/linkers/bin/ld.mold ]] || micromamba create -qy -p "$CACHE/linkers" -c conda-forge mold lld >&2
ln -sf "$CACHE/linkers/bin/"ld.{mold,lld} .

sizes=(small large tenfold)
# three SUFFIX FILE FILE FILE
three() {
    for index in 0 1 2; do
        ln -sf "${*:index+2:1}" "${sizes[index]}.$1"
    done
}

lines=(100 5000 50000)
bytes=(4K 400K 4M)
for index in 0 1 2; do
    "$ROOT/bench/plain_source.py" nasm "${lines[index]}" 100000 >"${sizes[index]}.asm"
    printf 'global _start\n_start:\n%%include "%s"\n' "${sizes[index]}.asm" >"${sizes[index]}.bare.asm"
    cp "$ROOT/examples/printf.asm" "${sizes[index]}.main.asm"
    ((index == 0)) || echo "%include \"${sizes[index]}.asm\"" >>"${sizes[index]}.main.asm"
    head -c "${bytes[index]}" /dev/urandom >rom.bin
    ld -N -b binary rom.bin -e 0 -o "${sizes[index]}.rom"
done
ln -sfn "$(debian_source libass)/libass" libass
three macros libass/x86/{cpuid,be_blur,blur}.asm
three so $LIB/{libutil.so.1,libcrypto.so.3,libclang-cpp.so.14}
three a $LIB/{libc_nonshared.a,libcrypto.a} /usr/lib/llvm-14/lib/libclangStaticAnalyzerCheckers.a
three code /bin/true $LIB/libgmp.so.10 $LIB/libcrypto.so.3
three program /bin/true /usr/bin/cmake /usr/bin/clang-14
three debug "$(dirname "$LODE")"/{lode-host,lode-objdump,lode}

echo 'int main(void) { return __builtin_puts("hello") < 0; }' | gcc -xc -c -fPIC - -o hello.o
echo hello.o >small.objects
echo hello.o --whole-archive $LIB/libcrypto.a --no-whole-archive >large.objects
echo hello.o --whole-archive /usr/lib/llvm-14/lib/libclang{Sema,AST,CodeGen,Basic,Parse,Lex}.a \
    --no-whole-archive >tenfold.objects
{
    echo 'SECTIONS {'
    for letter in {a..z} {A..Z}; do
        echo ".text.$letter : { *(.text._ZN?${letter}* .text._ZNK?${letter}* .text.*${letter}${letter}Ev) }"
    done
    echo '.text : { *(.text .text.*) } .rodata : { *(.rodata .rodata.*) } .data : { *(.data .data.*) }'
    echo '.bss : { *(.bss .bss.*) } }'
} >patterns.ld

echo 'SECTIONS { .text : { *(.text .text.*) } .rodata : { *(.rodata .rodata.*) } }' >joined.ld

# What gcc would pass to ld, for whole programs. mold 2.40 cannot parse the script for libatomic.
arguments() {
    "${@:2}" -fno-use-linker-plugin -fno-link-libatomic -### 2>&1 | grep collect2 | cut -d' ' -f3- >"$1"
}
for size in "${sizes[@]}"; do
    arguments "$size.link" g++ "-Wl,@$size.objects" -Wl,--unresolved-symbols=ignore-all
    arguments "$size.shared" g++ -shared "-Wl,@$size.objects"

    mkdir -p "$size.members"
    tr ' ' '\n' <"$size.objects" | sed -n '/\.a$/p' | xargs -rn1 ar x --output "$size.members"
    find hello.o "$size.members" -name '*.o' | sort >"$size.files"
    arguments "$size.loose" g++ -shared "-Wl,@$size.files"
    ./ld.lld -r --force-group-allocation -T joined.ld "@$size.objects" -o "$size.joined.o"
    arguments "$size.joined" g++ -shared "$size.joined.o"
done
arguments small.static gcc -static hello.o
echo 'double f(int, float, char *); double g(void) { return f(1, 2, 0); }' >small.call
ln -sf /usr/x86_64-w64-mingw32/lib/zlib1.dll /usr/lib/gcc/x86_64-w64-mingw32/*-win32/*.dll .

# A program that only exits, for lode's kernel and for Linux.
for guest in small.guest:1 init:60; do
    printf 'global _start\n_start: mov eax, %s\nxor edi, edi\nsyscall\n' "${guest#*:}" >guest.asm
    "$LODE" build guest.asm -o "${guest%:*}"
done
echo init | cpio --quiet -o -H newc >small.cpio
image=$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/ *Depends: //p')
[[ -e vmlinuz ]] || {
    apt-get download -qq "$image" >&2
    dpkg-deb --fsys-tarfile "$image"_*.deb | tar -xO --wildcards '*/vmlinuz-*' >vmlinuz
}
cp "$ROOT/bench/inputs.sh" complete
