# What `make install` and `make deb` deliver. The tree works wherever it is put.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where the libraries go, below the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# lode finds its parts beside its own file, so that stays with them, and bin/ gets a link.
set(program_directory ${CMAKE_INSTALL_LIBEXECDIR}/lode)
get_target_property(parts lode MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS lode ${parts} DESTINATION ${program_directory})
install(FILES ${PROJECT_BINARY_DIR}/kernel.elf ${PROJECT_BINARY_DIR}/bootloader.rom
    DESTINATION ${program_directory})
install(DIRECTORY ${PROJECT_BINARY_DIR}/tools ${PROJECT_BINARY_DIR}/tools-all
    DESTINATION ${program_directory})
file(RELATIVE_PATH link_target /${CMAKE_INSTALL_BINDIR} /${program_directory}/lode)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
file(CREATE_LINK ${link_target} ${CMAKE_CURRENT_BINARY_DIR}/bin/lode SYMBOLIC)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin/ DESTINATION ${CMAKE_INSTALL_BINDIR})

# The libraries
foreach(name IN ITEMS load dl pe)
    install(FILES ${PROJECT_BINARY_DIR}/liblode-${name}.a TYPE LIB)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(lode.pc.in lode.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/lode.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/lode)
configure_package_config_file(lode-config.cmake.in lode-config.cmake
    INSTALL_DESTINATION ${package_directory}
    PATH_VARS program_directory CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(lode-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/lode-config.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/lode-config-version.cmake DESTINATION ${package_directory})

# The manual
set(help ${CMAKE_CURRENT_BINARY_DIR}/help)
file(GLOB help_sources CONFIGURE_DEPENDS *.awk *.sh complete.*)
add_custom_command(OUTPUT ${help}/_lode DEPENDS lode ${help_sources}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/from_help.sh $<TARGET_FILE:lode> ${help} VERBATIM)
add_custom_target(help_files ALL DEPENDS ${help}/_lode)
install(DIRECTORY ${help}/man1 TYPE MAN)
install(FILES ${help}/lode DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
foreach(directory IN ITEMS site-functions vendor-completions) # under /usr, Debian reads only the second
    install(FILES ${help}/_lode DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${directory})
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
    ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

# The notices of the libraries that are linked statically: see docs/licences.md.
foreach(notice IN ITEMS doc/libc6-dev/copyright doc/libiberty-dev/copyright doc/libmd-dev/copyright
        doc/libxxhash-dev/copyright doc/libzstd-dev/copyright doc/zlib1g-dev/copyright
        common-licenses/GPL-2 common-licenses/LGPL-2.1)
    string(REGEX MATCH "/([^/]+)" _ ${notice})
    if(EXISTS /usr/share/${notice})
        file(REAL_PATH /usr/share/${notice} path)
        install(FILES ${path} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${CMAKE_MATCH_1})
    else()
        install(CODE "message(WARNING \"/usr/share/${notice} is missing. If you distribute lode, \
add this system's notice for ${CMAKE_MATCH_1} to ${CMAKE_INSTALL_DOCDIR}/licences.\")")
    endif()
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The lode project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "x86 assembler, ELF linker, loaders and inspectors")
set(CPACK_PACKAGE_DESCRIPTION "lode takes a program from assembly source to a running process, and
shows each step. It stands in for NASM, GNU ld, readelf, nm, size,
objdump and ldd.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6-dev)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc, libllvm22")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libc6-dev-i386, qemu-system-x86")
include(CPack)
