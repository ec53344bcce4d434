set(PEGBAR_OZZ_PREFIX "" CACHE PATH "Where ozz-animation is installed, to benchmark against it")
pkg_check_modules(assimp REQUIRED IMPORTED_TARGET assimp)

set(floor ${PEGBAR_GENERATED}/tests/bench/floor)
add_custom_command(
  OUTPUT ${floor}.pb.cc ${floor}.pb.h ${floor}.grpc.pb.cc ${floor}.grpc.pb.h
  COMMAND protobuf::protoc -I. -Iproto --cpp_out=${PEGBAR_GENERATED} --grpc_out=${PEGBAR_GENERATED}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> tests/bench/floor.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS floor.proto
  COMMENT "Generating the benchmarks' empty service")

file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "_peer\\.cc$")
add_executable(pegbar_bench ${sources} ${floor}.pb.cc ${floor}.grpc.pb.cc)
set_target_properties(pegbar_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(pegbar_bench pegbard)
set_source_files_properties(pegbard.cc PROPERTIES
  COMPILE_DEFINITIONS PEGBARD="$<TARGET_FILE:pegbard>")
target_link_libraries(pegbar_bench PRIVATE pegbar_rpc pegbar_plain_evaluator
  nlohmann_json::nlohmann_json SQLite::SQLite3 PkgConfig::assimp)

pegbar_use_precompiled(pegbar_bench server_headers)

if(PEGBAR_OZZ_PREFIX)
  target_sources(pegbar_bench PRIVATE ozz_peer.cc)
  target_include_directories(pegbar_bench SYSTEM PRIVATE ${PEGBAR_OZZ_PREFIX}/include)
  foreach(name IN ITEMS animation_offline animation base)
    unset(library)
    find_library(library NAMES ozz_${name} ozz_${name}_r HINTS ${PEGBAR_OZZ_PREFIX}/lib
      NO_DEFAULT_PATH NO_CACHE REQUIRED)
    target_link_libraries(pegbar_bench PRIVATE ${library})
  endforeach()
else()
  target_sources(pegbar_bench PRIVATE absent_peer.cc)
endif()
