pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)
pegbar_library(storage absl::status absl::statusor absl::strings absl::synchronization absl::time
  absl::cleanup absl::flat_hash_map SQLite::SQLite3 PkgConfig::utf8proc PkgConfig::xxhash
  PkgConfig::libpq spdlog::spdlog)
