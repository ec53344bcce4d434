file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
add_library(pegbar_client STATIC ${sources})
add_library(pegbar::client ALIAS pegbar_client)
target_compile_features(pegbar_client PUBLIC cxx_std_20)
target_include_directories(pegbar_client PUBLIC include)
target_link_libraries(pegbar_client
  PUBLIC pegbar_messages absl::status absl::statusor absl::time Eigen3::Eigen
  PRIVATE pegbar_options gRPC::grpc++ absl::strings absl::synchronization
          nlohmann_json::nlohmann_json)

if(PEGBAR_TESTS)
  add_executable(raise_arm examples/raise_arm.cc)
  set_target_properties(raise_arm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  target_link_libraries(raise_arm PRIVATE pegbar::client pegbar_options)
endif()
