#ifndef PEGBAR_SERVER_RPC_SERVICES_H_
#define PEGBAR_SERVER_RPC_SERVICES_H_

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "server/library/library.h"
#include "server/rpc/ghost_streams.h"
#include "server/rpc/worker_pool.h"

namespace pegbar::rpc {

// All the services of the API. The arguments must outlive them.
std::vector<std::unique_ptr<grpc::Service>> MakeServices(library::Library& library,
                                                         WorkerPool& pool,
                                                         GhostStreams& ghost_streams);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_SERVICES_H_
