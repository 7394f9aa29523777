# The monitor's runtime, as a flat binary of each width, which embed.c includes.
foreach(bits IN ITEMS 64 32)
    set(name monitor${bits})
    add_executable(${name} monitor/runtime/crash_handler.c)
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF
        INTERPROCEDURAL_OPTIMIZATION OFF LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/runtime/runtime.ld)
    target_include_directories(${name} PRIVATE .)
    target_compile_options(${name} PRIVATE -O2 -ffreestanding -fno-pie -mgeneral-regs-only
        -fno-stack-protector -fcf-protection=none -fno-sanitize=all)
    target_link_options(${name} PRIVATE -m${bits} -nostdlib -static -fno-sanitize=all
        -Wl,--build-id=none -T ${CMAKE_CURRENT_LIST_DIR}/runtime/runtime.ld)
    add_dependencies(lode_monitor ${name})
    set_property(SOURCE monitor/embed.c APPEND PROPERTY
        OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()
target_compile_options(monitor32 PRIVATE ${LODE_I386_FLAGS})
target_sources(monitor64 PRIVATE monitor/runtime/abi_check.c monitor/runtime/decode_branch.c)
target_compile_options(lode_monitor PRIVATE --embed-dir=${CMAKE_CURRENT_BINARY_DIR})
