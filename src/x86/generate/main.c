/* generate_x86_table OUTPUT.c TABLE... */
#include "base/output_file.h"
#include "x86/generate/generate.h"

int main(int argc, char **argv)
{
    static generator state;
    static lode_buffer source;
    for (int index = 2; index < argc; index++)
        expand_file(&state, argv[index]);
    emit_table(&state, &source);

    state.path = argv[1];
    int error = output_write_file(argv[1], buffer_string(&source), 0666);
    if (error)
        fail(&state, "%s", strerror(error));
    return 0;
}
