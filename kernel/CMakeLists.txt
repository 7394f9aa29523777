lode_firmware(kernel 64 -mcmodel=kernel -mno-red-zone)
add_custom_target(kernel ALL DEPENDS ${PROJECT_BINARY_DIR}/kernel.elf)
