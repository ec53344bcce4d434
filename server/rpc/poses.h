#ifndef PEGBAR_SERVER_RPC_POSES_H_
#define PEGBAR_SERVER_RPC_POSES_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/evaluation_service.pb.h"
#include "pegbar/v1/ghost_service.pb.h"
#include "server/eval/program.h"
#include "server/library/reader.h"
#include "server/rpc/worker_pool.h"

// Poses, cut to the size of messages.

namespace pegbar::rpc {

absl::StatusOr<v1::EvaluateResponse> Answer(const library::Reader& reader,
                                            const v1::EvaluateRequest& request);
absl::StatusOr<v1::GetGhostsResponse> Answer(const library::Reader& reader,
                                             const v1::GetGhostsRequest& request);

// Evaluates on the pool, a few messages ahead of `send`, and stops when that returns false.
absl::Status StreamPoses(const library::Reader& reader, WorkerPool& pool,
                         const v1::StreamPosesRequest& request,
                         absl::FunctionRef<bool(const v1::StreamPosesResponse&)> send);

// The ghosts of one query at one snapshot, not yet evaluated.
class GhostSet {
 public:
  static absl::StatusOr<GhostSet> Find(const model::Snapshot& snapshot,
                                       const v1::GhostQuery& query);

  const eval::Program& program() const { return *program_; }
  model::Revision revision() const { return snapshot_.revision(); }
  size_t size() const { return frames_.size(); }

  // As many ghosts from `first` on as fit in a message, with or without the layout beside them.
  absl::StatusOr<v1::Poses> Evaluate(size_t first, bool with_layout) const;

 private:
  GhostSet(model::Snapshot snapshot, std::shared_ptr<const eval::Program> program,
           std::vector<double> frames)
      : snapshot_(std::move(snapshot)), program_(std::move(program)), frames_(std::move(frames)) {}

  model::Snapshot snapshot_;
  std::shared_ptr<const eval::Program> program_;
  std::vector<double> frames_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_POSES_H_
