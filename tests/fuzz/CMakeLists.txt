# NAME.c becomes the libFuzzer program fuzz-NAME, which scripts/fuzz.sh runs.
function(lode_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;USES")
    list(TRANSFORM fuzzer_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
    file(GLOB sources CONFIGURE_DEPENDS ${name}.c fuzz.c ${fuzzer_SOURCES})
    add_executable(fuzz-${name} ${sources})
    target_compile_definitions(fuzz-${name} PRIVATE LODE_VERSION="${PROJECT_VERSION}")
    target_link_libraries(fuzz-${name} PRIVATE lode_base ${fuzzer_USES})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer -Wl,--wrap=file_open,--wrap=stat
        -Wl,--defsym=__libc_calloc=calloc,--defsym=__libc_free=free) # ASan must see dl/'s memory
endfunction()

lode_fuzzer(assembly USES lode_asm)
lode_fuzzer(gnu_assembly USES lode_asm)
lode_fuzzer(inspect USES lode_inspect lode_run lode_disasm SOURCES src/cli/explain_file.c src/cli/inspector.c
    src/cli/frame.c src/cli/nm.c src/cli/objdump.c src/cli/readelf.c src/cli/size.c)
lode_fuzzer(link USES lode_asm lode_link)
lode_fuzzer(prototype USES lode_abi)
lode_fuzzer(shared_object USES lode_dl)
lode_fuzzer(start_cache USES lode_dl SOURCES src/run/host/cache_entry.c)
lode_fuzzer(system_cache USES lode_dl)
lode_fuzzer(windows USES lode_format lode_monitor m SOURCES src/run/build/pe_link.c src/windows/*.c
    src/windows/loader/*.c src/windows/filesystem/*.c
    src/windows/kernel32/*.c src/windows/msvcrt/*.c src/windows/x86_64/*.c)
lode_fuzzer(xmodem USES lode_load SOURCES bootloader/xmodem.c)

add_library(cached-library MODULE cached_library.c)
target_compile_options(cached-library PRIVATE -O0 -fno-sanitize=all)
target_link_options(cached-library PRIVATE -nostdlib -fno-sanitize=all -Wl,-z,norelro)
add_dependencies(fuzz-start_cache cached-library)
