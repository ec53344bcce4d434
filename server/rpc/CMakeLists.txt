pegbar_library(rpc pegbar_library pegbar_eval pegbar_services gRPC::grpc++_reflection)
