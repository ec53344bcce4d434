# Reading the libraries' headers is over half of what it takes to compile a source, so GCC gets them
# precompiled. CMake's own way to do that names this checkout's path, and so defeats ccache.

set(PEGBAR_PRECOMPILED ${PROJECT_BINARY_DIR}/precompiled)

# pegbar_precompiled_header(NAME HEADERS HEADER... FLAGS FLAG...)
function(pegbar_precompiled_header name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "HEADERS;FLAGS")
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    return()
  endif()
  list(TRANSFORM given_HEADERS REPLACE "(.+)" "#include <\\1>\n")
  list(JOIN given_HEADERS "" includes)
  # clang-tidy goes without, and so finds any include that a source lacks.
  file(CONFIGURE OUTPUT ${PEGBAR_PRECOMPILED}/${name}.h CONTENT "#ifndef __clang__\n${includes}#endif\n")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
  set(launcher)
  if(CCACHE)
    set(launcher ${CMAKE_COMMAND} -E env ${PEGBAR_CCACHE_SETTINGS} ${CCACHE})
  endif()
  add_custom_command(
    OUTPUT ${PEGBAR_PRECOMPILED}/${name}.h.gch
    COMMAND ${launcher} ${CMAKE_CXX_COMPILER} -isystem generated ${flags} -std=c++20 -pthread ${given_FLAGS}
            -x c++-header -c precompiled/${name}.h -o precompiled/${name}.h.gch
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    DEPENDS ${PEGBAR_PRECOMPILED}/${name}.h ${PEGBAR_GENERATED}/pegbar/v1/edit.pb.h
    COMMENT "Precompiling ${name}.h"
    VERBATIM)
  add_custom_target(precompile_${name} DEPENDS ${PEGBAR_PRECOMPILED}/${name}.h.gch)
  add_dependencies(precompile_${name} pegbar_messages)
endfunction()

# pegbar_use_precompiled(TARGET NAME), in the folder that defines the target and after its sources.
function(pegbar_use_precompiled target name)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS ${PEGBAR_PRECOMPILED}/${name}.h.gch)
  target_include_directories(${target} PRIVATE ${PEGBAR_PRECOMPILED})
  target_compile_options(${target} PRIVATE
    -pthread -fpch-preprocess -fpch-deps -Winvalid-pch "SHELL:-include ${name}.h")
  add_dependencies(${target} precompile_${name})
endfunction()

set(PEGBAR_COMMON_HEADERS
  algorithm chrono cmath deque filesystem functional map optional ranges set span thread
  absl/container/flat_hash_map.h absl/container/flat_hash_set.h absl/status/statusor.h
  absl/strings/str_cat.h absl/synchronization/mutex.h pegbar/v1/edit.pb.h)
