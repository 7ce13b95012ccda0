# The command. Each verbs/NAME.c defines `const cli_verb cli_verb_NAME`.

rbfkit_list_files(verbs.inc "CLI_VERB(@name@)" "" ${CMAKE_CURRENT_SOURCE_DIR}/verbs/*.c)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(rbfkit_cli ${sources})
rbfkit_configure(rbfkit_cli)
set_target_properties(rbfkit_cli PROPERTIES OUTPUT_NAME rbfkit)
target_link_libraries(rbfkit_cli PRIVATE rbfkit_io rbfkit m)
