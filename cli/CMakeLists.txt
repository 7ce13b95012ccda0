# The command. Each verbs/NAME.c defines `const cli_verb cli_verb_NAME`.

option(RBFKIT_STATIC_HDF5 "Link HDF5 into the command where it can be, for a quicker start" ON)

rbfkit_list_files(verbs.inc "CLI_VERB(@name@)" "" ${CMAKE_CURRENT_SOURCE_DIR}/verbs/*.c)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "\\.module\\.c$")
add_executable(rbfkit_cli ${sources})
rbfkit_configure(rbfkit_cli)
set_target_properties(rbfkit_cli PROPERTIES OUTPUT_NAME rbfkit)

# Debian's shared HDF5 loads curl and 30 more libraries, which takes longer than a small job. Its
# archive needs none of them, but cannot go into a shared library, so the command takes io's objects.
if(RBFKIT_STATIC_HDF5)
  include(CheckCSourceCompiles)
  find_library(RBFKIT_HDF5_ARCHIVE libhdf5.a HINTS ${RBFKIT_HDF5_LIBRARY_DIRS} NO_DEFAULT_PATH)
  find_library(RBFKIT_HDF5_HL_ARCHIVE libhdf5_hl.a HINTS ${RBFKIT_HDF5_LIBRARY_DIRS} NO_DEFAULT_PATH)
  set(archives ${RBFKIT_HDF5_HL_ARCHIVE} ${RBFKIT_HDF5_ARCHIVE} sz z m ${CMAKE_DL_LIBS})
  if(RBFKIT_HDF5_ARCHIVE AND RBFKIT_HDF5_HL_ARCHIVE)
    set(CMAKE_REQUIRED_LIBRARIES ${archives})
    check_c_source_compiles("int H5open(void); int main(void) { return H5open(); }" RBFKIT_HDF5_LINKS)
  endif()
endif()

if(RBFKIT_STATIC_HDF5 AND RBFKIT_HDF5_LINKS)
  find_package(PNG REQUIRED)
  get_target_property(libraries rbfkit_io LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "HDF5|hdf5")
  target_sources(rbfkit_cli PRIVATE $<TARGET_OBJECTS:rbfkit_io>)
  target_include_directories(rbfkit_cli PRIVATE ${PROJECT_SOURCE_DIR}/io/include)
  target_link_libraries(rbfkit_cli PRIVATE ${archives} ${libraries})
  add_dependencies(rbfkit_cli rbfkit_io)
else()
  target_link_libraries(rbfkit_cli PRIVATE rbfkit_io rbfkit m)
endif()

# Of libraries that do not need each other, the one linked last starts first.
add_library(rbfkit_spin SHARED spin.module.c)
rbfkit_configure(rbfkit_spin)
target_link_libraries(rbfkit_cli PRIVATE
  -Wl,--push-state,--no-as-needed ${OpenMP_C_LIBRARIES} rbfkit_spin -Wl,--pop-state)

# The manual page is made from the command's own --help, so the command must run on this machine.
if(NOT CMAKE_CROSSCOMPILING AND NOT SKBUILD)
  set(manual_sources ${CMAKE_CURRENT_SOURCE_DIR}/manual.awk ${CMAKE_CURRENT_SOURCE_DIR}/rbfkit.1.in)
  add_custom_command(OUTPUT rbfkit.1 DEPENDS rbfkit_cli ${manual_sources} VERBATIM
    COMMAND awk -v program=$<TARGET_FILE:rbfkit_cli> -v version=${PROJECT_VERSION}
            -f ${manual_sources} > rbfkit.1)
  add_custom_target(rbfkit_manual ALL DEPENDS rbfkit.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rbfkit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
