#include "run/exec/exe_link.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool exe_link_can_execute(const dl_image *program)
{
    return faccessat(program->descriptor, "", X_OK, AT_EACCESS | AT_EMPTY_PATH) == 0;
}

static bool has_capability(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    uint64_t effective = (uint64_t)sets[1].effective << 32 | sets[0].effective;
    return effective & (1ULL << CAP_SYS_ADMIN | 1ULL << CAP_CHECKPOINT_RESTORE);
}

/* AppArmor may let a process create a user namespace, and deny it every capability there. */
__attribute__((no_sanitize("address"))) static int use_capability(void *)
{
    return syscall(SYS_prctl, PR_CAPBSET_DROP, CAP_CHOWN, 0, 0, 0) != 0;
}

static bool has_capabilities_in_user_namespace(void)
{
    alignas(16) char stack[8192];
    pid_t child = clone(use_capability, stack + sizeof stack, EXE_LINK_CLONE_FLAGS, NULL);
    int status;
    return child > 0 && waitpid(child, &status, (int)__WCLONE) == child && status == 0;
}

exe_link_method exe_link_find_method(const dl_image *program)
{
    unsigned size;
    if (!exe_link_can_execute(program) || prctl(PR_SET_MM, PR_SET_MM_MAP_SIZE, &size, 0, 0) != 0)
        return EXE_LINK_FIXED;
    if (has_capability())
        return EXE_LINK_BY_CAPABILITY;
    return has_capabilities_in_user_namespace() ? EXE_LINK_BY_USER_NAMESPACE : EXE_LINK_FIXED;
}
