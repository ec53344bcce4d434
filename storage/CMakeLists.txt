pegbar_library(storage absl::status absl::statusor absl::strings absl::synchronization absl::time
  absl::cleanup SQLite::SQLite3 PkgConfig::xxhash)
