pegbar_library(eval pegbar_model pegbar_solve hwy::hwy)
