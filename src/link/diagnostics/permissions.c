/* Reports memory that would be both writable and executable at run time. */
#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/script/script.h"
#include "link/target/target.h"

static void check_stack(linker *link)
{
    const link_options *options = link->options;
    lode_severity severity =
        options->execstack_warning_is_error ? SEVERITY_ERROR : SEVERITY_WARNING;
    if (options->has_executable_stack == LINK_YES &&
        options->execstack_warning == LINK_WARN_EXECSTACK_ALWAYS)
        report_add(link->report, severity, NULL, STRING("-z execstack makes the stack executable"));
    if (options->has_executable_stack != LINK_DEFAULT ||
        options->execstack_warning == LINK_WARN_EXECSTACK_NEVER)
        return;
    VECTOR_EACH (object, &link->objects) {
        if (!(*object)->requests_executable_stack)
            continue;
        report_object(link->report, severity, *object,
                      "requires an executable stack: its .note.GNU-stack section is executable");
        report_note(link->report, NULL,
                    "-z execstack accepts that, and -z noexecstack overrides it");
        return;
    }
}

static void check_segments(linker *link)
{
    VECTOR_EACH (segment, &link->segments) {
        const elf_segment *header = &segment->header;
        bool is_rwx = header->type == PT_LOAD && (~header->flags & (PF_R | PF_W | PF_X)) == 0;
        bool is_executable_tls = header->type == PT_TLS && (header->flags & PF_X);
        if (header->memory_size == 0 || !(is_rwx || is_executable_tls))
            continue;
        lode_string message =
            arena_format(&link->arena, "the %s segment at 0x%lx, with section '%.*s', has %s",
                         is_rwx ? "LOAD" : "TLS", header->virtual_address,
                         STRING_ARGS(link->outputs.items[segment->first].name),
                         is_rwx ? "RWX permissions" : "execute permission");
        report_add(link->report,
                   link->options->rwx_warning_is_error ? SEVERITY_ERROR : SEVERITY_WARNING,
                   link->output_path ? FILE_LOCATION(link->output_path) : NULL, message);
        report_note(link->report, NULL,
                    "start writable sections on a new page, or pass --no-warn-rwx-segments");
        return;
    }
}

void check_permissions(linker *link)
{
    if (link->script->is_flat_binary)
        return;
    check_stack(link);
    link_choice choice = link->options->warns_of_rwx_segments;
    if (choice == LINK_DEFAULT
            ? link->options->warns_of_rwx_by_default && !link->emulation->is_bare_metal
            : choice == LINK_YES)
        check_segments(link);
}
