/* A mapped file that another process cuts short raises SIGBUS where its lost part is read. */
#pragma once

#include <signal.h>

/* From now on, that ends the process with an error that names the file. Returns the previous action
 * for SIGBUS. */
struct sigaction install_sigbus_handler(void);
