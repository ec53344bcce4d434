pegbar_library(http pegbar_rpc PkgConfig::httplib)
