cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
set(PEGBAR_CCACHE_SETTINGS CCACHE_SLOPPINESS=pch_defines,time_macros)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let another checkout reuse the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR}
    ${PEGBAR_CCACHE_SETTINGS} ${CCACHE})
endif()

project(Pegbar VERSION 1.0.0 LANGUAGES C CXX)

option(PEGBAR_TESTS "Build tests and benchmarks" ON)
option(PEGBAR_WERROR "Treat compiler warnings as errors" OFF)
set(PEGBAR_SANITIZE "" CACHE STRING "Sanitizers for the project's own code, as for -fsanitize")
option(PEGBAR_COVERAGE "Count the lines of server/ and storage/ that run" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(SQLite3 3.37 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

# What all of the project's own code is compiled with. Includes are written from the root.
add_library(pegbar_options INTERFACE)
target_include_directories(pegbar_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(pegbar_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${PEGBAR_WERROR}>:-Werror>)

set(PEGBAR_TEST_FLAGS -O1)
if(PEGBAR_SANITIZE)
  # Unoptimised, which builds far sooner. Generated code stays as in any build, and so is cached.
  set(PEGBAR_FLAGS -O0 -fsanitize=${PEGBAR_SANITIZE} -fno-sanitize-recover=all)
  set(PEGBAR_TEST_FLAGS ${PEGBAR_FLAGS})
  target_compile_options(pegbar_options INTERFACE ${PEGBAR_FLAGS})
  target_link_options(pegbar_options INTERFACE -fsanitize=${PEGBAR_SANITIZE})
  if(PEGBAR_SANITIZE STREQUAL "thread")
    add_library(pegbar_thread_hooks OBJECT tests/support/sanitizers/thread_hooks.cc)
    target_link_libraries(pegbar_options INTERFACE $<TARGET_OBJECTS:pegbar_thread_hooks> ${CMAKE_DL_LIBS})
    target_link_options(pegbar_options INTERFACE -rdynamic)
  endif()
endif()
if(PEGBAR_COVERAGE)
  set(PEGBAR_COVERAGE_FLAGS -O1 --coverage -fprofile-update=atomic -fprofile-exclude-files=^/usr|generated/)
  set(PEGBAR_FLAGS ${PEGBAR_COVERAGE_FLAGS})
  target_link_options(pegbar_options INTERFACE --coverage)
endif()

include(deploy/precompiled.cmake)

# pegbar_library(NAME DEPENDENCY...): all sources below this folder, as the library pegbar_NAME.
function(pegbar_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
  add_library(pegbar_${name} STATIC ${sources})
  set_target_properties(pegbar_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(pegbar_${name} PUBLIC pegbar_options ${ARGN})
  target_compile_options(pegbar_${name} PRIVATE ${PEGBAR_COVERAGE_FLAGS})
  # These three know nothing of the API.
  if(NOT name MATCHES "^(storage|curve|solve)$")
    pegbar_use_precompiled(pegbar_${name} server_headers)
  endif()
endfunction()

# pegbar_for_plugins(TARGET): lets a static library be linked into a shared one, at no cost in speed.
function(pegbar_for_plugins target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
endfunction()

add_subdirectory(proto)
pegbar_precompiled_header(server_headers HEADERS ${PEGBAR_COMMON_HEADERS} FLAGS ${PEGBAR_FLAGS})
add_subdirectory(storage)
add_subdirectory(server)
add_subdirectory(clients)
if(PROJECT_IS_TOP_LEVEL)
  include(deploy/packaging.cmake)
endif()
if(PEGBAR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
