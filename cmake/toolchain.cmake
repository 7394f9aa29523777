# Checks the compiler's version, and sets LODE_I386_FLAGS to the flags that compile and link for i386.
set(min_version_GNU 16)
set(min_version_Clang 22)
if(NOT DEFINED min_version_${CMAKE_C_COMPILER_ID}
   OR CMAKE_C_COMPILER_VERSION VERSION_LESS min_version_${CMAKE_C_COMPILER_ID})
    message(FATAL_ERROR "lode needs GCC 16 or clang 22, or later, but ${CMAKE_C_COMPILER} is "
        "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. README.md says where to get one. "
        "Then delete ${CMAKE_BINARY_DIR}, and name the compiler in the variable CC.")
endif()

separate_arguments(compiler_flags UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
execute_process(
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/i386_flags.sh ${CMAKE_C_COMPILER} ${compiler_flags}
    OUTPUT_VARIABLE i386_flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(LODE_I386_FLAGS UNIX_COMMAND ${i386_flags})
