pegbar_library(http pegbar_library PkgConfig::httplib)
