pegbar_library(edit pegbar_model)
