pegbar_library(curve)
