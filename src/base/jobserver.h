/* make's jobserver: a pipe with one byte for each further job that may run now. */
#pragma once

#include <stddef.h>

/* The pipe that MAKEFLAGS names, opened afresh so as not to block; -1 if there is none. */
int jobserver_open(void);

/* Takes up to `max_count` tokens, without waiting. They must be given back. */
size_t jobserver_take(int jobserver, char *tokens, size_t max_count);
void jobserver_give_back(int jobserver, const char *tokens, size_t count);
