pegbar_library(library pegbar_storage pegbar_edit pegbar_formats absl::time spdlog::spdlog)
