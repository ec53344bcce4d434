set(records ${PEGBAR_GENERATED}/server/model/records.pb)
add_custom_command(
  OUTPUT ${records}.cc ${records}.h
  COMMAND protobuf::protoc -I. -Iproto --cpp_out=${PEGBAR_GENERATED} server/model/records.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS records.proto
  COMMENT "Generating the stored records' C++ code")

pegbar_library(model pegbar_messages pegbar_curve absl::status absl::statusor absl::strings
  absl::flat_hash_map absl::flat_hash_set absl::synchronization OpenSSL::Crypto PkgConfig::xxhash
  PkgConfig::utf8proc)
target_sources(pegbar_model PRIVATE ${records}.cc ${records}.h)
