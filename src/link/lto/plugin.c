/* The linker's side of the plug-in interface. */
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"
#include "link/lto/lto.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef enum ld_plugin_status plugin_status;

enum {
    GNU_LD_VERSION = 240
};

/* The interface gives its calls no context, so a process optimises one link at a time. */
static lto_state *current;

/* ---- What the plug-in calls ---- */

static plugin_status set_claim_hook(ld_plugin_claim_file_handler hook)
{
    current->claim_file = hook;
    return LDPS_OK;
}

static plugin_status set_compile_hook(ld_plugin_all_symbols_read_handler hook)
{
    current->compile = hook;
    return LDPS_OK;
}

static plugin_status set_clean_up_hook(ld_plugin_cleanup_handler hook)
{
    current->clean_up = hook;
    return LDPS_OK;
}

/* A plug-in counts on a fatal message to end the process. */
PRINTF_LIKE(2) static plugin_status report_plugin_message(int level, const char *format, ...)
{
    linker *link = current->link;
    lode_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    lode_severity severity = level == LDPL_INFO      ? SEVERITY_NOTE
                             : level == LDPL_WARNING ? SEVERITY_WARNING
                                                     : SEVERITY_ERROR;
    report_add(link->report, severity, NULL, buffer_string(&text));
    VECTOR_FREE(&text);
    if (level == LDPL_FATAL) {
        report_print(link->report, stderr);
        lto_close(link);
        _exit(EXIT_FAILURE);
    }
    return LDPS_OK;
}

static plugin_status add_symbols(void *handle, int count, const struct ld_plugin_symbol *symbols)
{
    const lto_claim *claim = handle;
    lto_make_symbols(current->link, claim->object, symbols, (uint32_t)count);
    return LDPS_OK;
}

static plugin_status get_symbols(const void *handle, int count, struct ld_plugin_symbol *symbols)
{
    const input_file *object = ((const lto_claim *)handle)->object;
    for (uint32_t position = 0; position < (uint32_t)count; position++)
        symbols[position].resolution =
            (int)lto_get_resolution(current->link, object, position, &symbols[position]);
    return object->is_loaded ? LDPS_OK : LDPS_NO_SYMS;
}

static plugin_status get_view(const void *handle, const void **view)
{
    *view = ((const lto_claim *)handle)->object->contents.data;
    return LDPS_OK;
}

static plugin_status open_claim(const void *handle, struct ld_plugin_input_file *file)
{
    lto_claim *claim = ((const lto_claim *)handle)->file.handle;
    claim->file.fd = open(claim->file.name, O_RDONLY | O_CLOEXEC);
    *file = claim->file;
    return file->fd < 0 ? LDPS_ERR : LDPS_OK;
}

static plugin_status close_claim(const void *handle)
{
    close(((const lto_claim *)handle)->file.fd);
    return LDPS_OK;
}

/* A compiler names its own libraries again, for the calls that compiling adds. They are on the
 * command line too, and so are searched again anyway. */
static plugin_status add_library(const char *name)
{
    (void)name;
    return LDPS_OK;
}

static plugin_status add_file(const char *path)
{
    linker *link = current->link;
    found_file file;
    int error = open_file(link, path, &file);
    if (error) {
        report_error(link->report, FILE_LOCATION(path), "cannot open: %s", strerror(error));
        return LDPS_ERR;
    }
    *VECTOR_LAST(&link->file_paths) = NULL;
    if (archive_has_magic(file.contents))
        return add_library(path);
    input_file *object = ARENA_NEW(&link->arena, input_file);
    object->path = file.path;
    object->contents = file.contents;
    VECTOR_PUSH(&current->compiled, object);
    return LDPS_OK;
}

static plugin_status get_wrapped(uint64_t *count, const char ***names)
{
    *count = current->link->options->wrapped_symbols.count;
    *names = current->link->options->wrapped_symbols.items;
    return LDPS_OK;
}

static const struct ld_plugin_tv services[] = {
    {LDPT_MESSAGE, {.tv_message = report_plugin_message}},
    {LDPT_API_VERSION, {.tv_val = LD_PLUGIN_API_VERSION}},
    {LDPT_GNU_LD_VERSION, {.tv_val = GNU_LD_VERSION}},
    {LDPT_REGISTER_CLAIM_FILE_HOOK, {.tv_register_claim_file = set_claim_hook}},
    {LDPT_REGISTER_ALL_SYMBOLS_READ_HOOK, {.tv_register_all_symbols_read = set_compile_hook}},
    {LDPT_REGISTER_CLEANUP_HOOK, {.tv_register_cleanup = set_clean_up_hook}},
    {LDPT_ADD_SYMBOLS, {.tv_add_symbols = add_symbols}},
    {LDPT_GET_SYMBOLS, {.tv_get_symbols = get_symbols}}, /* required, but never preferred */
    {LDPT_GET_SYMBOLS_V2, {.tv_get_symbols = get_symbols}},
    {LDPT_GET_SYMBOLS_V3, {.tv_get_symbols = get_symbols}},
    {LDPT_GET_VIEW, {.tv_get_view = get_view}},
    {LDPT_GET_INPUT_FILE, {.tv_get_input_file = open_claim}},
    {LDPT_RELEASE_INPUT_FILE, {.tv_release_input_file = close_claim}},
    {LDPT_ADD_INPUT_FILE, {.tv_add_input_file = add_file}},
    {LDPT_ADD_INPUT_LIBRARY, {.tv_add_input_library = add_library}},
    {LDPT_SET_EXTRA_LIBRARY_PATH, {.tv_set_extra_library_path = add_library}},
    {LDPT_GET_WRAP_SYMBOLS, {.tv_get_wrap_symbols = get_wrapped}},
};

/* ---- What the linker calls ---- */

static struct ld_plugin_tv *list_services(linker *link)
{
    static const int output_types[] = {
        [LINK_EXECUTABLE] = LDPO_EXEC, [LINK_PIE] = LDPO_PIE, [LINK_SHARED] = LDPO_DYN};
    const link_options *options = link->options;
    const struct ld_plugin_tv output[] = {
        {LDPT_LINKER_OUTPUT,
         {.tv_val = options->is_relocatable ? LDPO_REL : output_types[options->output_kind]}},
        {LDPT_OUTPUT_NAME, {.tv_string = link->output_path ? link->output_path : "a.out"}},
    };
    size_t count = COUNT_OF(services) + COUNT_OF(output) + options->plugin_options.count;
    struct ld_plugin_tv *list = ARENA_ARRAY(&link->arena, struct ld_plugin_tv, count + 3);
    struct ld_plugin_tv *next =
        mempcpy(mempcpy(list, services, sizeof services), output, sizeof output);
    VECTOR_EACH (option, &options->plugin_options)
        *next++ = (struct ld_plugin_tv){LDPT_OPTION, {.tv_string = *option}};
    /* With -r, GCC would give IR again. */
    if (options->is_relocatable && strstr(options->plugin, "liblto_plugin")) {
        next[0] = (struct ld_plugin_tv){LDPT_OPTION, {.tv_string = "-linker-output-known"}};
        next[1] = (struct ld_plugin_tv){LDPT_OPTION, {.tv_string = "-flinker-output=nolto-rel"}};
    }
    return list;
}

static void load_plugin(linker *link)
{
    const link_options *options = link->options;
    current = link->lto = ARENA_NEW(&link->arena, lto_state);
    current->link = link;
    link_plugin_entry *start = options->load_plugin(options, link->report);
    if (start && (start(list_services(link)) != LDPS_OK || !current->claim_file))
        report_error(link->report, FILE_LOCATION(options->plugin),
                     "the plug-in has failed to start");
}

/* The plug-in reads files by itself, so it needs to know where in which one the object is. */
static lto_claim *locate_input(linker *link, input_file *object)
{
    lto_claim *claim = ARENA_NEW(&link->arena, lto_claim);
    claim->object = object;
    claim->file = (struct ld_plugin_input_file){object->path, .handle = claim,
                                                .filesize = (off_t)object->contents.size};
    for (size_t index = 0; index < link->files.count; index++) {
        lode_string file = link->files.items[index].contents;
        uintptr_t offset = (uintptr_t)object->contents.data - (uintptr_t)file.data;
        if (offset < file.size) {
            claim->file.name = link->file_paths.items[index];
            claim->file.offset = (off_t)offset;
            break;
        }
    }
    return claim;
}

bool lto_submit_input(linker *link, input_file *object)
{
    if (!link->lto)
        load_plugin(link);
    if (link->report->error_count)
        return false;
    if (link->lto->has_compiled)
        return true;
    lto_claim *claim = locate_input(link, object);
    struct ld_plugin_input_file file;
    if (open_claim(claim, &file) != LDPS_OK)
        return OBJECT_ERROR(object, "cannot open: %s", strerror(errno));
    int is_claimed = 0;
    plugin_status status = link->lto->claim_file(&file, &is_claimed);
    close_claim(claim);
    if (is_claimed && !object->is_claimed)
        lto_make_symbols(link, object, NULL, 0);
    return status == LDPS_OK || OBJECT_ERROR(object, "the plug-in cannot read this object");
}

void lto_compile(linker *link)
{
    lto_state *lto = link->lto;
    lto->has_compiled = true;
    if (lto->compile && lto->compile() != LDPS_OK && !link->report->error_count)
        report_error(link->report, FILE_LOCATION(link->options->plugin), "the plug-in has failed");
}

void lto_close(linker *link)
{
    lto_state *lto = link->lto;
    if (!lto)
        return;
    link->lto = NULL;
    if (lto->clean_up && !link->options->keeps_plugin_files)
        lto->clean_up();
    map_free(&lto->group_owners);
    VECTOR_FREE(&lto->compiled);
}
