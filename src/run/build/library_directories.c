/* Finds the directories of the C library and of libgcc when a program is built, not when lode is,
 * so that the C compiler can be upgraded or removed. */
#include "run/build/build.h"

#include <glob.h>
#include <unistd.h>

void build_add_c_library_directories(link_names *directories, bool is_i386)
{
    /* The linker skips a file for the other processor. */
    static const char candidates[][2][28] = {
        {"/usr/lib/x86_64-linux-gnu", "/usr/lib/i386-linux-gnu"},
        {"/usr/lib64", "/usr/lib32"},
        {"/usr/lib", "/usr/lib"},
    };
    for (size_t index = 0; index < COUNT_OF(candidates); index++)
        VECTOR_PUSH(directories, candidates[index][is_i386]);
}

/* Returns the directory of the match with the highest version, or NULL. */
static const char *find_latest_libgcc(run_job *job, const char *directory_pattern, bool is_i386)
{
    const char *pattern =
        arena_format(&job->arena, "%s%s/libgcc.a", directory_pattern, is_i386 ? "/32" : "").data;
    glob_t matches;
    if (glob(pattern, GLOB_NOSORT, NULL, &matches) != 0)
        return NULL;
    const char *latest = matches.gl_pathv[0];
    for (size_t index = 1; index < matches.gl_pathc; index++) {
        if (strverscmp(matches.gl_pathv[index], latest) > 0)
            latest = matches.gl_pathv[index];
    }
    size_t length = (size_t)(strrchr(latest, '/') - latest);
    const char *directory = arena_string(&job->arena, (lode_string){latest, length}).data;
    globfree(&matches);
    return directory;
}

static const char *query_compiler_for_libgcc(run_job *job, bool is_i386)
{
    lode_file output;
    if (!build_capture_output((const char *[]){"cc", "-print-libgcc-file-name", NULL}, &output))
        return NULL;
    const char *slash = memrchr(output.contents.data, '/', output.contents.size);
    const char *directory = NULL;
    if (slash) {
        directory = arena_format(&job->arena, "%.*s%s", (int)(slash - output.contents.data),
                                 output.contents.data, is_i386 ? "/32" : "")
                        .data;
        if (access(arena_format(&job->arena, "%s/libgcc.a", directory).data, R_OK) != 0)
            directory = NULL;
    }
    file_close(&output);
    return directory;
}

/* Code that `cc` has just compiled may need its own libgcc. For other code any will do, and
 * starting `cc` would take longer than the search. */
const char *build_find_libgcc_directory(run_job *job, bool is_i386)
{
    const char *directory = job->has_compiled_c ? query_compiler_for_libgcc(job, is_i386) : NULL;
    if (!directory)
        directory = find_latest_libgcc(job, LODE_GCC_VERSIONS_DIRECTORY "*", is_i386);
    if (!directory)
        directory = find_latest_libgcc(job, "/usr/lib/gcc/x86_64*-linux*/*", is_i386);
    if (!directory && !job->has_compiled_c)
        directory = query_compiler_for_libgcc(job, is_i386);
    return directory;
}
