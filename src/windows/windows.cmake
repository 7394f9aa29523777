# The Windows loader, three times: the helpers of both widths, and the library of include/lode/pe.h.
set(windows_sources windows/*.c windows/loader/*.c windows/filesystem/*.c
    windows/kernel32/*.c windows/msvcrt/*.c
    format/coff_reader.c format/pe_tables.c base/buffer.c base/input_file.c base/hash_map.c base/memory.c
    base/diagnostics.c base/escape.c base/spelling_suggestion.c base/vector.c)

lode_public_library(pe lode_pe_ ${windows_sources} windows/x86_64/*.c)

lode_helper(lode-win64 SOURCES cli/windows/*.c monitor/signal_handlers.c)
target_link_libraries(lode-win64 PRIVATE lode_pe_objects m -static-pie)

lode_helper(lode-win32 FLAGS ${LODE_I386_FLAGS} -msse2 -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64
    SOURCES ${windows_sources} windows/i386/*.c cli/windows/*.c monitor/signal_handlers.c)
target_link_libraries(lode-win32 PRIVATE m -static-pie)

# Assembly in these files names C functions, which optimisation across files would not see.
set_target_properties(lode-win64 lode-win32 PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
