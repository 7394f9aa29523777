lode_firmware(bootloader 32 -Os)

set(stem ${PROJECT_BINARY_DIR}/bootloader)
add_custom_command(OUTPUT ${stem}.rom DEPENDS ${stem}.elf
    COMMAND lode image ${stem}.elf -o ${stem}.rom VERBATIM)
add_custom_target(bootloader ALL DEPENDS ${stem}.rom)
