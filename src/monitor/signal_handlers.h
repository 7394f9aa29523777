/* The part of the monitor that the helper executables need too. */
#pragma once

#include <stdbool.h>

/* If the executable in this file contains the monitor's runtime, maps that and installs its signal
 * handlers. No page of it is touched before it is needed. Returns whether it did. */
bool monitor_install_handlers(int descriptor);
