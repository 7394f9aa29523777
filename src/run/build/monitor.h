#pragma once

#include "run/job.h"

/* Builds the executable in this file in memory, with its monitor (see monitor/protocol.h). */
bool run_build_monitored(run_job *job, int descriptor);
