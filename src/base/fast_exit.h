/* Ends a process without its parent waiting for the kernel to free its memory, which is a tenth of
 * a large link. */
#pragma once

/* If the file is deleted, its pages and blocks are freed only with the process's memory. */
void fast_exit_hold_file(const char *path);

/* Call it last. If the process is large, a child that shares its memory, and has no open
 * descriptor, exits just after this process, and so pays for unmapping the memory. */
void fast_exit_defer_unmapping(void);
