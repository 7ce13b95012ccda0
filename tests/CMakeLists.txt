# Both libraries' objects as one library that hides nothing, so that tests can reach the internals.
add_library(rbfkit_unhidden SHARED $<TARGET_OBJECTS:rbfkit> $<TARGET_OBJECTS:rbfkit_io>)
foreach(isa IN LISTS instruction_sets)
  target_sources(rbfkit_unhidden PRIVATE $<TARGET_OBJECTS:rbfkit_${isa}>)
endforeach()
rbfkit_configure(rbfkit_unhidden)
find_package(PNG REQUIRED)
get_target_property(numerics_libraries rbfkit LINK_LIBRARIES)
get_target_property(io_libraries rbfkit_io LINK_LIBRARIES)
list(REMOVE_ITEM io_libraries rbfkit)
target_link_libraries(rbfkit_unhidden PRIVATE ${numerics_libraries} ${io_libraries})
target_include_directories(rbfkit_unhidden PUBLIC
  $<TARGET_PROPERTY:rbfkit_io,INTERFACE_INCLUDE_DIRECTORIES>)
add_dependencies(rbfkit_unhidden rbfkit_io)

# Each tests/c/test_*.c is one cmocka program.
find_library(RBFKIT_CMOCKA cmocka REQUIRED)

file(GLOB programs CONFIGURE_DEPENDS c/test_*.c)
foreach(source IN LISTS programs)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  rbfkit_configure(${name})
  target_link_libraries(${name} PRIVATE rbfkit_unhidden ${RBFKIT_CMOCKA} Threads::Threads m)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_subdirectory(faults)
add_subdirectory(fuzz)
