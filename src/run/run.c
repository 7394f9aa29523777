/* From the file that the user names to an executable, and the way to start that. */
#include "base/input_file.h"
#include "base/output_file.h"
#include "base/text_file.h"
#include "format/coff_reader.h"
#include "run/build/monitor.h"
#include "run/exec/launch.h"
#include "run/file_type.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_SCRIPT_DEPTH = 5
};

/* ---- Finding the program ---- */

/* A pipe cannot be mapped, so its bytes go to a file in memory. */
static int open_file(dl_image *image, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    if (lseek(descriptor, 0, SEEK_CUR) >= 0)
        return dl_image_adopt(image, path, descriptor);
    lode_file file;
    int error = file_open_descriptor(&file, descriptor);
    close(descriptor);
    if (error)
        return error;
    lode_output copy = {.descriptor = memfd_create("program", MFD_CLOEXEC)};
    error = copy.descriptor < 0 ? errno : output_append(&copy, file.contents);
    file_close(&file);
    return error ? error : dl_image_adopt(image, path, copy.descriptor);
}

static const char *search_path(run_job *job, const char *name)
{
    for (const char *directories = getenv("PATH"); directories && *directories;) {
        int size = (int)strcspn(directories, ":");
        const char *path = arena_format(&job->arena, "%.*s/%s", size, directories, name).data;
        struct stat status;
        if (size > 0 && access(path, X_OK) == 0 && stat(path, &status) == 0 &&
            S_ISREG(status.st_mode))
            return path;
        directories += size + (directories[size] == ':');
    }
    return NULL;
}

static bool open_program(run_launch *launch, const char *name)
{
    int error = open_file(&launch->program, name);
    bool is_absent = error == ENOENT || error == EISDIR;
    const char *found = is_absent && !strchr(name, '/') ? search_path(&launch->job, name) : NULL;
    if (found)
        error = open_file(&launch->program, found);
    launch->start.started_path = found ? found : name;
    if (error == EACCES && !run_requests_own_loader(launch->job.options) &&
        access(launch->start.started_path, X_OK) == 0) { /* only the kernel may read it */
        launch->program.descriptor = -1;
        launch_by_execve(launch, launch->start.started_path, environ);
        return true;
    }
    if (error)
        report_error(launch->job.report, FILE_LOCATION(launch->start.started_path),
                     "cannot open: %s", strerror(error));
    return !error;
}

/* ---- Scripts ---- */

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

static lode_string trim_blanks(lode_string text)
{
    while (text.size && is_blank(text.data[0]))
        text = string_skip(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* As in Linux, all of the line after the interpreter is one argument. */
static bool follow_script(run_launch *launch)
{
    dl_image *image = &launch->program;
    const char *script = image->path;
    lode_string line =
        string_skip(text_file_decode(dl_image_get_first_bytes(image)).text, strlen("#!"));
    const char *line_end = memchr(line.data, '\n', line.size);
    bool is_whole = line_end || image->start_size < sizeof image->start;
    line =
        trim_blanks(string_slice(line, 0, line_end ? (size_t)(line_end - line.data) : line.size));
    if (!is_whole || line.size == 0) {
        report_error(launch->job.report, FILE_LOCATION(script), "the #! line %s",
                     is_whole ? "names no interpreter" : "is longer than 1023 bytes");
        return false;
    }

    size_t size = 0;
    while (size < line.size && !is_blank(line.data[size]))
        size++;
    const char *path = arena_string(&launch->job.arena, string_slice(line, 0, size)).data;
    launch->arguments.items[0] = script;
    if (size < line.size)
        launch_prepend_argument(
            launch, arena_string(&launch->job.arena, trim_blanks(string_skip(line, size))).data);
    launch_prepend_argument(launch, path);
    close(image->descriptor);
    return launch_open_interpreter(launch, image, path, script);
}

static bool follow_scripts(run_launch *launch)
{
    const dl_image *image = &launch->program;
    for (int depth = 0;
         run_detect_file_type(image->path, dl_image_get_first_bytes(image)) == RUN_FILE_SCRIPT;
         depth++) {
        if (depth == MAX_SCRIPT_DEPTH) {
            report_error(launch->job.report, FILE_LOCATION(launch->start.started_path),
                         "its interpreters are scripts more than %d deep", MAX_SCRIPT_DEPTH);
            return false;
        }
        if (!follow_script(launch))
            return false;
    }
    return true;
}

/* ---- Sources ---- */

static bool build_in_memory(run_launch *launch)
{
    const char *path = launch->program.path;
    close(launch->program.descriptor);
    int descriptor = memfd_create("program", MFD_CLOEXEC);
    if (descriptor >= 0 && !run_build_monitored(&launch->job, descriptor)) {
        const char *argument = launch->arguments.items[1];
        if (argument && *argument == '-')
            report_note(launch->job.report, NULL,
                        "'%s' went to the program: lode's own options go before the file",
                        argument);
        return false;
    }
    int error = descriptor < 0 ? errno : dl_image_adopt(&launch->program, path, descriptor);
    if (error)
        report_error(launch->job.report, NULL, "cannot make a file in memory: %s", strerror(error));
    return !error;
}

static bool get_executable(run_launch *launch)
{
    const run_options *options = launch->job.options;
    run_file_type kind =
        run_detect_file_type(launch->program.path, dl_image_get_first_bytes(&launch->program));
    if (kind == RUN_FILE_ASSEMBLY || kind == RUN_FILE_C || kind == RUN_FILE_OBJECT ||
        (run_targets_windows(options) &&
         !string_starts_with(dl_image_get_first_bytes(&launch->program), STRING("MZ"))))
        return build_in_memory(launch);
    if (options->checks_abi) {
        report_error(launch->job.report, FILE_LOCATION(launch->program.path),
                     "--check-abi needs an assembly source, and there is none");
        return false;
    }
    if (options->files.count > 1 || options->libraries.count ||
        options->library_directories.count || options->include_directories.count ||
        options->definitions.count || options->format) {
        report_error(
            launch->job.report, FILE_LOCATION(launch->program.path),
            "--with, -f, -l, -L, -I and -D apply to a source or an object, and this is neither");
        report_note(launch->job.report, NULL, "the program's own options go after its name");
        return false;
    }
    return follow_scripts(launch);
}

/* ---- Starting ---- */

static bool is_for_i386(const dl_image *image)
{
    Elf32_Ehdr header;
    return dl_image_read(image, 0, &header, sizeof header) &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS32 &&
           header.e_machine == EM_386;
}

static bool launch_foreign(run_launch *launch, const char *helper, const char *platform)
{
    if (!run_requests_own_loader(launch->job.options))
        return launch_by_helper(launch, helper, 0);
    report_error(launch->job.report, FILE_LOCATION(launch->program.path),
                 "--loader=own, --trace and --now are for x86-64 programs, and this is for %s",
                 platform);
    return false;
}

/* The 64-bit helper also reports the error for a file that is neither. */
static const char *select_windows_helper(const dl_image *image)
{
    lode_file file;
    coff_file headers;
    bool is_32_bit = file_open_descriptor(&file, image->descriptor) == 0 &&
                     coff_open(&headers, file.contents) == COFF_OK && coff_word_size(&headers) == 4;
    file_close(&file);
    return is_32_bit ? "lode-win32" : "lode-win64";
}

static bool launch_program(run_launch *launch)
{
    dl_image *program = &launch->program;
    if (is_for_i386(program))
        return launch_foreign(launch, "lode-run32", "i386");
    if (string_starts_with(dl_image_get_first_bytes(program), STRING("MZ")))
        return launch_foreign(launch, select_windows_helper(program), "Windows");
    if (launch_plan(launch, program))
        return launch_with_chosen_loader(launch);
    if (run_detect_file_type(program->path, dl_image_get_first_bytes(program)) == RUN_FILE_OTHER)
        report_note(launch->job.report, NULL,
                    "lode runs ELF and PE files, scripts that start with #!, and sources named "
                    ".asm, .nasm, .s or .c");
    return false;
}

bool run_prepare(const run_options *options, char *const *arguments, run_exec_plan *exec_plan,
                 lode_report *report)
{
    run_launch launch = {.job = run_start_job(options, report), .exec_plan = exec_plan};
    const char *name = options->files.items[0];
    VECTOR_PUSH(&launch.arguments, name);
    launch_append_arguments(&launch, arguments);
    bool is_ready = open_program(&launch, name) &&
                    (exec_plan->arguments || (get_executable(&launch) && launch_program(&launch)));
    if (!exec_plan->arguments) {
        VECTOR_FREE(&launch.arguments);
        arena_free(&launch.job.arena);
    }
    return is_ready;
}
