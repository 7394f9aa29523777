# lode_library(NAME USES...): src/NAME as the library lode_NAME, which may call into USES.
function(lode_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER sources EXCLUDE REGEX "/${name}/(generate|host|i386|preload|runtime)/") # programs of their own
    add_library(lode_${name} STATIC ${sources})
    target_include_directories(lode_${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(lode_${name} PUBLIC ${ARGN})
endfunction()

# lode_helper(NAME SOURCES... FLAGS...): a program beside lode that `lode run` starts. It gets its own
# build of the files that it names, with these flags for the compiler and the linker.
function(lode_helper name)
    cmake_parse_arguments(PARSE_ARGV 1 helper "" "" "SOURCES;FLAGS")
    file(GLOB sources CONFIGURE_DEPENDS ${helper_SOURCES})
    add_executable(${name} ${sources})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(${name} PRIVATE ${helper_FLAGS} -fno-sanitize=all -ffunction-sections)
    target_link_options(${name} PRIVATE ${helper_FLAGS} -fno-sanitize=all -Wl,--gc-sections)
    add_dependencies(lode ${name})
endfunction()

# lode_public_library(NAME PREFIX SOURCES...): liblode-NAME.a, for include/lode/NAME.h. It is one
# object whose names without the prefix are local, so that they cannot clash with the user's.
function(lode_public_library name prefix)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    set(objects lode_${name}_objects)
    add_library(${objects} OBJECT ${sources})
    target_include_directories(${objects} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(${objects} PRIVATE -fno-sanitize=all -fno-plt)
    add_custom_command(OUTPUT ${name}.o DEPENDS lode ${objects} $<TARGET_OBJECTS:${objects}>
        COMMAND lode ld -r -o ${name}.o $<TARGET_OBJECTS:${objects}>
        COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=${prefix}* ${name}.o
        COMMAND_EXPAND_LISTS VERBATIM)
    add_library(lode-${name} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    set_target_properties(${objects} lode-${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF
        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINKER_LANGUAGE C)
endfunction()

find_package(Threads REQUIRED)
add_compile_definitions(LODE_VERSION="${PROJECT_VERSION}")

lode_library(elf)
lode_library(load)
lode_library(base Threads::Threads)
lode_library(x86 lode_base)
include(x86/generate/table.cmake)
lode_library(format lode_base lode_elf iberty z zstd)
lode_library(disasm lode_base Zydis ${CMAKE_DL_LIBS})
lode_library(abi lode_base)
lode_library(object lode_base lode_format md z zstd)
lode_library(asm lode_base lode_format lode_object lode_x86 m)
include(asm/nasm/macros/embed.cmake)
lode_library(link lode_base lode_elf lode_format md z zstd)
lode_library(boot lode_base)
lode_library(exec)
lode_library(image lode_base lode_elf lode_format lode_load)
lode_library(dl lode_elf lode_load)
lode_library(inspect lode_abi lode_base lode_dl lode_elf lode_format lode_load)
lode_library(monitor lode_abi lode_base lode_elf lode_format)
include(monitor/monitor.cmake)
lode_library(run lode_asm lode_base lode_dl lode_elf lode_format lode_link lode_load lode_monitor)

# `lode run` looks for libgcc in each version of this compiler, besides those in /usr/lib/gcc.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-libgcc-file-name OUTPUT_VARIABLE libgcc)
cmake_path(SET gcc_versions_directory NORMALIZE "${libgcc}/../..")
set_source_files_properties(run/build/library_directories.c PROPERTIES
    COMPILE_DEFINITIONS "LODE_GCC_VERSIONS_DIRECTORY=\"${gcc_versions_directory}\"")

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(lode ${command_sources})
set_target_properties(lode PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Only the top libraries: a lower one would be named twice, which GNU ld cannot do with clang's LTO.
target_link_libraries(lode PRIVATE lode_boot lode_exec lode_image lode_inspect lode_run)

# Builds start lode thousands of times, so it loads no shared library. It is position-independent
# to leave the low addresses free for the programs that it runs.
if(NOT LODE_SANITIZE)
    target_link_options(lode PRIVATE -static-pie -Wl,-e,lode_entry)
endif()

# Only a dynamic program can load a compiler's plug-in, so lode hands such links to this one.
file(GLOB ld_sources CONFIGURE_DEPENDS cli/ld.c cli/ld_*.c cli/dynamic/ld_main.c)
list(FILTER ld_sources EXCLUDE REGEX "/ld_plugin\\.c$")
add_executable(lode-ld ${ld_sources})
set_target_properties(lode-ld PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(lode-ld PRIVATE lode_link ${CMAKE_DL_LIBS})
add_dependencies(lode lode-ld)

# Zydis is only to be had as a shared library, so lode hands disassembling to this one.
add_executable(lode-objdump cli/objdump.c cli/ndisasm.c cli/inspector.c cli/dynamic/objdump_main.c)
set_target_properties(lode-objdump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(lode-objdump PRIVATE lode_inspect lode_format :libz.a :libzstd.a lode_disasm)
add_dependencies(lode lode-objdump)

lode_helper(lode-run32 FLAGS ${LODE_I386_FLAGS} -D_FILE_OFFSET_BITS=64 SOURCES
    run/i386/*.c run/exec/exe_link.c run/exec/trampoline.c run/exec/launch.c run/file_type.c
    run/job.c monitor/signal_handlers.c dl/map_segments.c elf/*.c load/*.c
    base/arena.c base/buffer.c base/input_file.c base/memory.c base/diagnostics.c base/escape.c base/vector.c)
target_link_options(lode-run32 PRIVATE -static-pie)

set(dl_sources dl/*.c dl/api/*.c dl/bind/*.c dl/search/*.c)

# With -fPIC, the host uses the C library's variables where they are, and has no copies of its own.
lode_helper(lode-host FLAGS -fPIC SOURCES
    run/host/*.c ${dl_sources} elf/notes.c load/*.c base/buffer.c base/memory.c base/output_file.c base/vector.c)
get_target_property(host_sources lode-host SOURCES)
list(FILTER host_sources EXCLUDE REGEX "/lode_dl\\.c$") # it has a thread-local variable
set_target_properties(lode-host PROPERTIES SOURCES "${host_sources}")
target_link_options(lode-host PRIVATE
    -pie -nostartfiles -Wl,--build-id,-e,host_entry,-z,lazy,-z,nocopyreloc,-z,noseparate-code)

# What `lode exec` preloads into the processes of a build.
add_library(lode-exec MODULE exec/environment.c exec/redirection.c exec/preload/interpose.c)
set_target_properties(lode-exec PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(lode-exec PRIVATE .)
target_compile_options(lode-exec PRIVATE -fno-sanitize=all)
target_link_options(lode-exec PRIVATE -fno-sanitize=all -Wl,-Bsymbolic-functions)
add_dependencies(lode lode-exec)

lode_public_library(load lode_ load/*.c)
lode_public_library(dl lode_dl_ ${dl_sources} elf/notes.c load/*.c)


include(windows/windows.cmake)

# The directories that `lode --tool-dir` and `lode --tool-dir=all` print.
foreach(directory IN ITEMS tools tools-all)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
    foreach(name IN ITEMS nasm ld ld.lode readelf nm size ldd)
        file(CREATE_LINK ../lode ${PROJECT_BINARY_DIR}/${directory}/${name} SYMBOLIC)
    endforeach()
    file(CREATE_LINK ../lode-objdump ${PROJECT_BINARY_DIR}/${directory}/objdump SYMBOLIC)
endforeach()
foreach(name IN ITEMS as ndisasm)
    file(CREATE_LINK ../lode ${PROJECT_BINARY_DIR}/tools-all/${name} SYMBOLIC)
endforeach()
