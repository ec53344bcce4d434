pegbar_library(library pegbar_storage pegbar_tools pegbar_formats absl::time spdlog::spdlog)
