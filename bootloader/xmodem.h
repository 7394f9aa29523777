/* An XMODEM receiver: blocks of 128 or 1024 bytes, with one-byte checksums. */
#pragma once

#include "lode/load.h"

/* Writes each block to the stream once, and cancels the transfer if the stream fails. Returns the
 * error of the transfer itself, or NULL. The line is idle afterwards. */
const char *xmodem_receive(lode_stream *stream);
