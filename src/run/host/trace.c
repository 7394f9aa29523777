/* --trace. A line may be printed from a signal handler, or from inside malloc. */
#include "run/host/host.h"

#include "dl/bind/lookup.h"
#include "dl/error.h"

static void trace_library(const dl_object *object, const char *name, const dl_candidate *candidate,
                          const dl_requester *requester)
{
    const dl_requester *owner = candidate ? candidate->owner : NULL;
    dl_log_message("lode: load  %s => %s for %s, by %s%s%s", name, object->requester.path,
                   requester->path,
                   candidate ? dl_get_rule_name(candidate->rule) : "glibc's loader",
                   owner ? " of " : "", owner ? owner->path : "");
}

static const char *get_short_name(const dl_object *object)
{
    const char *slash = strrchr(object->requester.path, '/');
    return slash ? slash + 1 : object->requester.path;
}

static void trace_binding(const dl_object *referrer, uint32_t index, const dl_object *owner,
                          uintptr_t address, bool is_first_call)
{
    const dl_version *version = dl_get_symbol_version(referrer, index);
    dl_log_message("lode: %s  %s%s%s in %s => %s%s%#lx", is_first_call ? "call" : "bind",
                   dl_get_string(referrer, referrer->symbols[index].st_name), version ? "@" : "",
                   version ? version->name : "", get_short_name(referrer),
                   owner ? get_short_name(owner) : "", owner ? "+" : "",
                   address - (owner ? dl_get_base(owner) : 0));
}

const dl_observer host_tracer = {trace_library, trace_binding};
