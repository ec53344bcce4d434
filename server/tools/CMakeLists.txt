pegbar_library(tools pegbar_edit pegbar_eval)
