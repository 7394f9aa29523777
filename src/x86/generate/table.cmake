# Expands the instruction table into constant arrays, so that lode has nothing to do at start-up.
file(GLOB generator_sources CONFIGURE_DEPENDS x86/generate/*.c)
add_executable(generate_x86_table ${generator_sources} x86/cpu.c x86/registers.c)
target_link_libraries(generate_x86_table PRIVATE lode_base)

file(GLOB x86_tables CONFIGURE_DEPENDS x86/table/*.txt)
add_custom_command(
    OUTPUT x86_table.c
    # The generator leaves its memory to the end of the process.
    COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0
            $<TARGET_FILE:generate_x86_table> x86_table.c ${x86_tables}
    DEPENDS generate_x86_table ${x86_tables})
target_sources(lode_x86 PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/x86_table.c)
