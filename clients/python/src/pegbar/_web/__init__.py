"""The parts of `pegbar.grpc_web_transport`."""
