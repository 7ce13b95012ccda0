# Each example is one program, which CTest runs without arguments in a scratch folder.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS programs)
  get_filename_component(stem ${source} NAME_WE)
  set(name example_${stem})
  add_executable(${name} ${source})
  rbfkit_configure(${name})
  target_link_libraries(${name} PRIVATE rbfkit $<TARGET_NAME_IF_EXISTS:rbfkit_io> m)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# So that an example finds data/ as it does when it is run from this folder.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/data ${CMAKE_CURRENT_BINARY_DIR}/data SYMBOLIC)
