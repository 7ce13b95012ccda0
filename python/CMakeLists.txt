# The extension module. With links to the Python sources, it makes python/ of the build folder
# importable as it stands.
option(RBFKIT_WITH_PYTHON "Build the Python package" OFF)
if(NOT RBFKIT_WITH_PYTHON)
  return()
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
add_library(rbfkit_python MODULE ${sources})
rbfkit_configure(rbfkit_python)
target_link_libraries(rbfkit_python PRIVATE
  rbfkit rbfkit_io Python::Module OpenMP::OpenMP_C Threads::Threads)
set(package ${CMAKE_CURRENT_BINARY_DIR}/rbfkit)
set_target_properties(rbfkit_python PROPERTIES
  OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN/lib")

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rbfkit rbfkit/*.py*)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rbfkit/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)

if(SKBUILD)
  install(TARGETS rbfkit_python LIBRARY DESTINATION rbfkit)
endif()
