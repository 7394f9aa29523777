# lode_firmware(NAME BITS FLAGS...): the current directory's C and assembly files and the loader, for a
# machine with no operating system, linked by NAME.ld into NAME.elf beside lode.
function(lode_firmware name bits)
    file(GLOB c_sources CONFIGURE_DEPENDS *.c ${PROJECT_SOURCE_DIR}/src/load/*.c)
    add_library(${name}_objects OBJECT ${c_sources})
    set_target_properties(${name}_objects PROPERTIES
        POSITION_INDEPENDENT_CODE OFF INTERPROCEDURAL_OPTIMIZATION OFF)
    target_include_directories(${name}_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
    set_source_files_properties(${PROJECT_SOURCE_DIR}/src/load/load.c PROPERTIES
        INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(${name}_objects PRIVATE
        -m${bits} -ffreestanding -fno-pic -mgeneral-regs-only -fno-stack-protector
        -fcf-protection=none -fno-sanitize=all -fno-asynchronous-unwind-tables -ffunction-sections
        ${ARGN})

    file(GLOB assembly_sources CONFIGURE_DEPENDS *.asm)
    foreach(source IN LISTS assembly_sources)
        cmake_path(GET source STEM stem)
        add_custom_command(OUTPUT ${stem}.o DEPENDS ${source} lode
            COMMAND lode as -f elf${bits} ${source} -o ${stem}.o VERBATIM)
        list(APPEND assembled ${stem}.o)
    endforeach()

    set(emulation_32 elf_i386)
    set(emulation_64 elf_x86_64)
    set(script ${CMAKE_CURRENT_SOURCE_DIR}/${name}.ld)
    set(objects ${assembled} $<TARGET_OBJECTS:${name}_objects>)
    add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/${name}.elf
        DEPENDS ${script} ${name}_objects ${objects} lode
        COMMAND lode ld -m ${emulation_${bits}} -T ${script} --gc-sections -z noexecstack
                -z max-page-size=4096 ${objects} -o ${PROJECT_BINARY_DIR}/${name}.elf
        COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
