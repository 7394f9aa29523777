/* Each command takes a NULL-terminated argv, which starts with the command's name, and returns the
 * exit status. */
#pragma once

int command_as(char **arguments);
int command_gas(char **arguments);

int command_ld(char **arguments);

int command_run(char **arguments);
int command_exec(char **arguments);
int command_build(char **arguments);
int command_boot(char **arguments);
int command_image(char **arguments);
int command_objdump(char **arguments);
int command_ndisasm(char **arguments);
int command_explain(char **arguments);

int command_readelf(char **arguments);
int command_nm(char **arguments);
int command_size(char **arguments);
int command_ldd(char **arguments);
