pegbar_library(edit pegbar_model pegbar_eval)
