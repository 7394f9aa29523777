#!/usr/bin/env bash
# usage: bench/glibc.sh
# Builds glibc from Debian's source with lode as its linker, and runs dynamic, static, threaded and
# dlopen programs against the result. The objects stay in the cache; every run links again.
# LINKER=ld.bfd gives the same with GNU ld.
# shellcheck source=bench/common.sh
. "$(dirname "$0")/common.sh"

DIRECTORY=$CACHE/glibc
LINKER=${LINKER:-$("$LODE" --tool-dir)/ld}
COMPILER="gcc -B$DIRECTORY/tools/"

fetch_source() {
    apt-get download -qq glibc-source
    mkdir -p unpacking
    dpkg-deb --fsys-tarfile glibc-source_*.deb | tar -xO --wildcards './usr/src/glibc/glibc-*.tar.xz' |
        tar -xJ -C unpacking --strip-components=1
    mv unpacking source
    rm glibc-source_*.deb
}

# glibc cannot be compiled without optimization; -O1 is the quickest level that it accepts.
configure_glibc() {
    mkdir -p build
    (cd build && ../source/configure --quiet --prefix=/usr --disable-werror --disable-nscd \
        --disable-build-nscd --disable-mathvec --disable-crypt --without-selinux --enable-cet \
        CC="$COMPILER" CXX=false CFLAGS='-O1 -pipe')
}

# Programs and libraries are executable files; the others listed here come from "ld -r".
remove_linked_files() {
    find build -type f \( -perm -u+x -exec grep -qam1 $'^\x7fELF' {} \; -o -name '*crt1.o' \
        -o -name libc_pic.os -o -name librtld.os -o -name librtld.map -o -name dl-allobjs.os \
        -o -name format.lds \) -delete
}

# link_program NAME FLAGS...: links NAME.c with the new start files and libraries only.
link_program() {
    local name=$1 libraries=(build/libc.so build/libc_nonshared.a build/elf/ld.so) start=Scrt1.o
    case " $* " in
    *" -static-pie "*) libraries=(build/libc.a) start=rcrt1.o ;;
    *" -static "*) libraries=(build/libc.a) start=crt1.o ;;
    *" -no-pie "*) start=crt1.o ;;
    esac
    [[ $* == *-static* ]] || set -- "$@" "-Wl,-dynamic-linker,$DIRECTORY/build/elf/ld.so" \
        "-Wl,-rpath,$DIRECTORY/build:$DIRECTORY/build/math"
    $COMPILER -O1 -fPIE -nostdlib -Wl,--eh-frame-hdr -o "$name" "build/csu/$start" build/csu/crti.o \
        "$(gcc -print-file-name=crtbeginS.o)" "$name.c" "${@:2}" \
        -Wl,--start-group "${libraries[@]}" -lgcc -lgcc_eh -Wl,--end-group \
        "$(gcc -print-file-name=crtendS.o)" build/csu/crtn.o
}

# check_program NAME EXPECTED_OUTPUT FLAGS...
check_program() {
    local output
    link_program "$1" "${@:3}"
    output=$(GCONV_PATH=$DIRECTORY "./$1")
    echo "$1 ${*:3}: $output"
    [[ $output == "$2" ]]
}

write_programs() {
    cat >hello.c <<<'#include <errno.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int main(int count, char **arguments) {
            strtol("99999999999999999999", NULL, 10);
            return printf("%s %.1f %m\n", strrchr(arguments[0], 47), 1.5 * count) < 0;
        }'
    cat >threads.c <<<'#include <pthread.h>
        #include <stdio.h>
        static _Thread_local long total = 1;
        static void *add(void *value) { pthread_exit((void *)(total += (long)value)); }
        int main(void) {
            pthread_t threads[8];
            for (long index = 0; index < 8; index++)
                pthread_create(&threads[index], NULL, add, (void *)index);
            for (int index = 0; index < 8; index++) {
                void *result;
                pthread_join(threads[index], &result);
                total += (long)result;
            }
            return printf("%ld\n", total) < 0;
        }'
    cat >dlopen.c <<<'#include <dlfcn.h>
        #include <iconv.h>
        #include <stdio.h>
        int main(void) {
            double (*power)(double, double) = dlsym(dlopen("libm.so.6", RTLD_NOW), "pow");
            char text[] = "\xc3\xa9", converted[8] = "", *in = text, *out = converted;
            size_t in_size = 2, out_size = sizeof converted;
            iconv(iconv_open("ISO-8859-15", "UTF-8"), &in, &in_size, &out, &out_size);
            return printf("%g %hhx\n", power(2, 10), converted[0]) < 0;
        }'
    echo "module INTERNAL ISO-8859-15// $DIRECTORY/build/iconvdata/ISO8859-15 1" >gconv-modules
}

need bison gawk python3 xz-utils
mkdir -p "$DIRECTORY/tools"
cd "$DIRECTORY"
ln -sf "$(command -v "$LINKER")" tools/ld
[[ -d source ]] || fetch_source
[[ -f build/Makefile ]] || configure_glibc
remove_linked_files
make -s -C build -j"$JOBS" >make.log 2>&1 || { tail make.log && exit 1; }
readelf -p .comment build/libc.so build/elf/ld.so | grep -o 'Linker: .*' || echo "not linked by lode"

write_programs
for kind in -pie -no-pie -static -static-pie; do
    check_program hello "/hello 1.5 Numerical result out of range" $kind
    check_program threads 37 $kind
done
check_program dlopen "1024 e9" -pie
# The system's own programs must run on the new library too.
build/testrun.sh /bin/bash -c 'echo bash: running'
