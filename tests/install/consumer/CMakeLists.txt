# A user's project: it finds an installed rbfkit, or fetches the one at RBFKIT_REPOSITORY.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C)

if(RBFKIT_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(rbfkit GIT_REPOSITORY ${RBFKIT_REPOSITORY} GIT_TAG ${RBFKIT_COMMIT})
  FetchContent_MakeAvailable(rbfkit)
else()
  find_package(rbfkit REQUIRED)
endif()

add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE rbfkit::rbfkit)
