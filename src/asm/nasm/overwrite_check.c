#include "asm/nasm/overwrite_check.h"

#include "asm/nasm/diagnostics/message.h"

#include <sys/stat.h>

/* The path of the input that is the same file as `output`, or nullptr. Inputs that were named but
 * not read count too: those of %depend, and those that are unreadable. */
static const char *find_input(const asm_state *as, const lode_file *output)
{
    VECTOR_EACH (source, &as->sources.opened) {
        if ((*source)->file.device == output->device && (*source)->file.inode == output->inode)
            return (*source)->path;
    }
    VECTOR_EACH (path, &as->sources.unread_paths) {
        if (file_is_at(output, *path))
            return *path;
    }
    return nullptr;
}

/* An error can end the assembly before it reaches an %include, while the message file is still
 * written. So any file whose name occurs in a source or in a -P option is taken to be an input. */
static bool may_be_unreached_input(const asm_state *as, const char *path)
{
    const char *name = basename(path);
    VECTOR_EACH (source, &as->sources.opened) {
        lode_string text = (*source)->text;
        if (text.size && memmem(text.data, text.size, name, strlen(name)))
            return true;
    }
    for (size_t index = 0; index < as->options->setting_count; index++) {
        if (strstr(as->options->settings[index].text, name))
            return true;
    }
    return false;
}

static void check_output(asm_state *as, const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    const char *input =
        find_input(as, &(lode_file){.device = status.st_dev, .inode = status.st_ino});
    if (input)
        asm_error(as, AT_LINE, "an output would overwrite the input '%s'", input);
    if (input || (as->messages.is_fatal && may_be_unreached_input(as, path)))
        as->result->may_write_files = false;
}

void overwrite_check_outputs(asm_state *as)
{
    as->current.location = nullptr;
    as->result->may_write_files = true;
    check_output(as, as->options->output_path);
    check_output(as, as->result->map_path);
    for (size_t index = 0; index < COUNT_OF(as->options->other_output_paths); index++)
        check_output(as, as->options->other_output_paths[index]);
}
