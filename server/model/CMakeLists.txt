pegbar_library(model pegbar_messages pegbar_curve absl::status absl::statusor absl::strings
  absl::flat_hash_map absl::flat_hash_set absl::synchronization OpenSSL::Crypto PkgConfig::xxhash)
