/* Files that are deleted when their last handle, in any process, is closed. */
#pragma once

/* Has no effect unless `descriptor` is a regular file. */
void windows_set_delete_on_close(int descriptor);

typedef struct {
    char *path; /* NULL unless the file is delete-on-close */
    int descriptor;
} pending_deletion;

/* These two enclose each operation that closes a descriptor. The second deletes a delete-on-close
 * file that is no longer open, and preserves errno. */
[[nodiscard]] pending_deletion windows_begin_close(int descriptor);
void windows_end_close(pending_deletion deletion);

/* close(), enclosed by the two functions above. */
int windows_close_file(int descriptor);

/* Deletes `path` if it is a delete-on-close file that a killed process left behind. */
void windows_delete_stale_file(const char *path);

/* At process exit. */
void windows_close_temporary_files(void);
