# Each tests/c/test_*.c is one cmocka program.
find_library(RBFKIT_CMOCKA cmocka REQUIRED)

file(GLOB programs CONFIGURE_DEPENDS c/test_*.c)
foreach(source IN LISTS programs)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  rbfkit_configure(${name})
  target_link_libraries(${name} PRIVATE rbfkit $<TARGET_NAME_IF_EXISTS:rbfkit_io>
                        ${RBFKIT_CMOCKA} Threads::Threads m)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_subdirectory(fuzz)
