set(PEGBAR_GENERATED ${PROJECT_BINARY_DIR}/generated CACHE INTERNAL "")
file(MAKE_DIRECTORY ${PEGBAR_GENERATED})
file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} pegbar/v1/*.proto)
set(services ${protos})
list(FILTER services INCLUDE REGEX "_service\\.proto$")
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${PEGBAR_GENERATED}/\\1.pb.cc" OUTPUT_VARIABLE message_sources)
list(TRANSFORM services REPLACE "(.*)\\.proto" "${PEGBAR_GENERATED}/\\1.grpc.pb.cc" OUTPUT_VARIABLE service_sources)

set(headers ${message_sources} ${service_sources})
list(TRANSFORM headers REPLACE "\\.cc$" ".h")
add_custom_command(
  OUTPUT ${message_sources} ${service_sources} ${headers}
  COMMAND protobuf::protoc -I. --cpp_out=${PEGBAR_GENERATED} ${protos}
  COMMAND protobuf::protoc -I. --grpc_out=${PEGBAR_GENERATED}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${services}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${protos}
  COMMENT "Generating the API's C++ code")

# Messages alone, for code that must not see gRPC.
add_library(pegbar_messages STATIC ${message_sources})
target_include_directories(pegbar_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${PEGBAR_GENERATED}>)
pegbar_for_plugins(pegbar_messages)
target_link_libraries(pegbar_messages PUBLIC protobuf::libprotobuf)

add_library(pegbar_services STATIC ${service_sources})
target_link_libraries(pegbar_services PUBLIC pegbar_messages gRPC::grpc++)
