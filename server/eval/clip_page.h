#ifndef PEGBAR_SERVER_EVAL_CLIP_PAGE_H_
#define PEGBAR_SERVER_EVAL_CLIP_PAGE_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/eval/kernels/lanes.h"
#include "server/model/digest.h"

namespace pegbar::eval {

// All of a clip's parts over one page of time.
struct ClipPage {
  double start = 0;
  std::vector<PartView> views;
  // The values of the dense parts, a frame after another. So a pose reads one stretch of memory.
  std::vector<Row> dense;
  int dense_frames = 0;
  int arc_terms = 0;  // The most of any part.
  // For each part. Null where `dense` says everything.
  std::vector<std::shared_ptr<const PartPage>> parts;
  std::vector<model::Digest> digests;
  size_t bytes = sizeof(ClipPage);

  size_t Bytes() const { return bytes; }
};

using LoadPartPage =
    absl::FunctionRef<absl::StatusOr<std::shared_ptr<const PartPage>>(size_t part)>;

// `digests` are those of the parts' keys, and `frames` counts the whole frames from `start` on that
// will be read. Parts that `earlier` has are taken from it. It may be null, and otherwise has the
// same start and length.
absl::StatusOr<ClipPage> AssemblePage(std::span<const Part> parts,
                                      std::span<const model::Digest> digests, double start,
                                      int frames, const ClipPage* earlier, LoadPartPage load);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_CLIP_PAGE_H_
