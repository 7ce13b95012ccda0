# drivers/NAME.c becomes bin/bench_NAME.
file(GLOB programs CONFIGURE_DEPENDS drivers/*.c)
foreach(source IN LISTS programs)
  get_filename_component(stem ${source} NAME_WE)
  add_executable(bench_${stem} ${source})
  rbfkit_configure(bench_${stem})
  target_link_libraries(bench_${stem} PRIVATE rbfkit $<TARGET_NAME_IF_EXISTS:rbfkit_io> m)
endforeach()
