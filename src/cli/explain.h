/* The topics of `lode explain`. Each is called as a command is. */
#pragma once

int explain_call(char **arguments);
int explain_file(char **arguments);
int explain_stack(char **arguments);
