pegbar_library(solve Eigen3::Eigen)
