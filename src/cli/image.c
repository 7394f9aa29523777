/* `lode image`: a ROM image from an ELF file. */
#include "image/image.h"
#include "base/input_file.h"
#include "cli/commands.h"
#include "cli/frame.h"

#define USAGE "lode image FILE -o OUT [-O binary|ihex|srec]"

enum {
    OPTION_OUTPUT = FRAME_FIRST_OWN,
    OPTION_FORMAT,
};

static const lode_option option_table[] = {
    {OPTION_OUTPUT, "-o --output", "OUT", "the image to write"},
    {OPTION_FORMAT, "-O --output-target", "FORMAT", "binary (the default), ihex or srec"},
    {FRAME_HELP, "-h --help", NULL, "print this help"},
};

static image_format parse_format(const char *name, lode_report *report)
{
    static const char *const names[] = {
        [IMAGE_BINARY] = "binary", [IMAGE_INTEL_HEX] = "ihex", [IMAGE_S_RECORDS] = "srec"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcmp(names[index], name) == 0)
            return (image_format)index;
    }
    report_error(report, NULL, "unknown format '%s': it is binary, ihex or srec", name);
    return IMAGE_BINARY;
}

static void convert_file(const char *path, const char *output_path, image_format format,
                         lode_report *report)
{
    lode_file file;
    image_layout layout = {0};
    int error = file_open(&file, path);
    if (error) {
        report_error(report, FILE_LOCATION(path), "cannot open: %s", strerror(error));
    } else if (file_is_at(&file, output_path)) {
        report_error(report, FILE_LOCATION(path), "the output would replace this input");
    } else if (image_lay_out(&layout, path, file.contents, report) &&
               image_check_range(&layout, format, path, report)) {
        error = image_write(&layout, format, output_path);
        if (error)
            report_error(report, FILE_LOCATION(output_path), "cannot write: %s", strerror(error));
    }
    VECTOR_FREE(&layout.pieces);
    file_close(&file);
}

int command_image(char **arguments)
{
    command_frame frame;
    frame_open(&frame, USAGE, arguments, option_table, COUNT_OF(option_table));
    const char *path = NULL;
    size_t path_count = 0;
    const char *output_path = NULL;
    image_format format = IMAGE_BINARY;
    for (option_match match; frame_next(&frame, &match);) {
        if (match.id == OPTION_OPERAND) {
            path = match.value;
            path_count++;
        } else if (match.id == OPTION_OUTPUT) {
            output_path = match.value;
        } else {
            format = parse_format(match.value, &frame.report);
        }
    }
    frame_require(&frame, path_count == 1 && output_path, "one ELF file and one output are needed");
    if (frame_start(&frame))
        convert_file(path, output_path, format, &frame.report);
    return frame_close(&frame);
}
