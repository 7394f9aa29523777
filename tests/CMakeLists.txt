# Tests are found by name: DIR/NAME_test.c is a cmocka program linked with src/DIR, and
# DIR/NAME.sh and DIR/NAME_test.py drive the command, which they find in $LODE.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c */*.sh */*_test.py)

set(tool_directory ${CMAKE_CURRENT_BINARY_DIR}/bin)
execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make_tool_directory.sh ${tool_directory}
    COMMAND_ERROR_IS_FATAL ANY)

foreach(path IN LISTS tests)
    string(REGEX REPLACE "(_test)?\\.[a-z]+$" "" name ${path})
    if(path MATCHES "\\.c$")
        cmake_path(GET path PARENT_PATH directory)
        string(REPLACE "/" "_" program ${name}_test)
        add_executable(${program} ${path})
        target_link_libraries(${program} PRIVATE lode_${directory} cmocka)
        add_test(NAME ${name} COMMAND ${program})
    elseif(path MATCHES "\\.sh$")
        add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${path})
    else()
        add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${path})
    endif()
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT_MODIFICATION
        "LODE=set:${PROJECT_BINARY_DIR}/lode;PATH=path_list_prepend:${tool_directory}")
endforeach()

if(LODE_FUZZ)
    add_subdirectory(fuzz)
endif()

target_sources(x86_forms_test PRIVATE x86/samples.c x86/oracles.c)
target_sources(x86_gnu_forms_test PRIVATE x86/samples.c x86/oracles.c)
target_link_libraries(x86_forms_test PRIVATE Zydis)
target_link_libraries(x86_gnu_forms_test PRIVATE Zydis)
