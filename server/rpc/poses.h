#ifndef PEGBAR_SERVER_RPC_POSES_H_
#define PEGBAR_SERVER_RPC_POSES_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/evaluation_service.pb.h"
#include "server/library/reader.h"
#include "server/rpc/worker_pool.h"

// Poses, cut to the size of messages.

namespace pegbar::rpc {

// The pool helps with a crowd.
absl::StatusOr<v1::EvaluateResponse> Answer(const library::Reader& reader, WorkerPool& pool,
                                            const v1::EvaluateRequest& request);
absl::StatusOr<v1::SampleShutterResponse> Answer(const library::Reader& reader,
                                                 const v1::SampleShutterRequest& request);

// Evaluates on the pool, a few messages ahead of `send`, and stops when that returns false.
absl::Status StreamPoses(const library::Reader& reader, WorkerPool& pool,
                         const v1::StreamPosesRequest& request,
                         absl::FunctionRef<bool(const v1::StreamPosesResponse&)> send);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_POSES_H_
