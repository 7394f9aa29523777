/* Commands go to Linux's shell, but for those of cmd.exe that only attend to the console. */
#include "windows/msvcrt/msvcrt.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLANKS " \t"
#define WORD_ENDS BLANKS "&|;<>()"

static bool starts_with_word(const char *text, const char *word)
{
    size_t size = strcspn(text, WORD_ENDS);
    return size == strlen(word) && strncasecmp(text, word, size) == 0;
}

/* With ">nul" as ">/dev/null", which would otherwise make a file. The caller frees the result. */
static char *build_shell_command(const void *command, bool is_wide)
{
    char *original = windows_duplicate_as_utf8(command, is_wide);
    lode_buffer text = {0};
    bool is_quoted = false;
    for (const char *next = original; *next;) {
        char character = *next++;
        VECTOR_PUSH(&text, character);
        is_quoted ^= character == '"';
        if (is_quoted || (character != '<' && character != '>'))
            continue;
        const char *target = next + strspn(next, BLANKS);
        if (starts_with_word(target, "nul")) {
            buffer_format(&text, "/dev/null");
            next = target + strlen("nul");
        }
    }
    VECTOR_PUSH(&text, '\0');
    free(original);
    return text.items;
}

static void print_console_text(const char *text)
{
    fputs(text, stdout);
    fflush(stdout);
}

/* The console's only code page is UTF-8. Returns the exit code. */
static int run_chcp(const char *argument, bool is_shown)
{
    argument += strspn(argument, BLANKS);
    int length = (int)strcspn(argument, WORD_ENDS);
    if (length > 0 && !starts_with_word(argument, "65001")) {
        msvcrt_print_error("lode: error: chcp: only code page 65001 (UTF-8) is supported\n");
        return 1;
    }
    print_console_text(is_shown ? "Active code page: 65001\r\n" : "");
    return 0;
}

/* False if it is none of them, or more than one command. */
static bool run_console_command(const char *command, int *exit_code)
{
    command += strspn(command, BLANKS "@");
    if (strpbrk(command, "&|"))
        return false;
    bool is_shown = !strchr(command, '>');
    if (starts_with_word(command, "pause")) {
        print_console_text(is_shown ? "Press any key to continue . . . " : "");
        msvcrt_read_key();
        print_console_text(is_shown ? "\r\n" : "");
        return true;
    }
    if (starts_with_word(command, "cls")) {
        print_console_text(is_shown && isatty(STDOUT_FILENO) ? "\033[H\033[2J" : "");
        return true;
    }
    if (starts_with_word(command, "chcp")) {
        *exit_code = run_chcp(command + strlen("chcp"), is_shown);
        return true;
    }
    /* The terminal keeps its own settings. */
    return starts_with_word(command, "color") || starts_with_word(command, "mode") ||
           starts_with_word(command, "title");
}

static int get_exit_code(int status)
{
    if (status < 0)
        return msvcrt_check_result(status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int run_command(const void *command, bool is_wide)
{
    if (!command)
        return true;
    char *text = build_shell_command(command, is_wide);
    int exit_code = 0;
    if (!run_console_command(text, &exit_code))
        exit_code = get_exit_code(system(text));
    free(text);
    return exit_code;
}

static crt_file *open_pipe(const void *command, const char *mode, bool is_wide)
{
    char *text = build_shell_command(command, is_wide);
    FILE *host = popen(text, *mode == 'w' ? "w" : "r");
    free(text);
    return msvcrt_wrap_stream(host, strchr(mode, 'b') != nullptr);
}

DEFINE_BOTH(int, system, wsystem, (const void *command), run_command(command, is_wide))
DEFINE_BOTH(crt_file *, popen, wpopen, (const void *command, const void *mode),
            open_pipe(command, NARROW(mode), is_wide))
DEFINE(int, pclose, (crt_file * file), get_exit_code(pclose(msvcrt_release_stream(file))))

const windows_export msvcrt_commands_exports[] = {
    CRT(system), CRT_(wsystem), CRT_AND_WIDE_(popen), CRT_(pclose), {0},
};
