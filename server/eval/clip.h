#ifndef PEGBAR_SERVER_EVAL_CLIP_H_
#define PEGBAR_SERVER_EVAL_CLIP_H_

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/eval/clip_page.h"
#include "server/eval/figure.h"
#include "server/eval/mask.h"
#include "server/eval/part_page.h"
#include "server/model/snapshot.h"

namespace pegbar::eval {

// One strip's channels for one slot, bound to a figure's lanes. Its keys are compiled a page of
// time at once, when first needed. A page takes what it can from the one before an edit, which so
// recompiles only the part that it touched, and only where someone looks.
class Clip {
 public:
  struct Options {
    const Mask& mask;
    bool per_component;
    NameTable& names;
    model::Cache& cache;
    // Gets the channels that lose to another way of writing the same property.
    std::vector<model::RecordPtr>& overruled;
  };
  Clip(const Figure& figure, std::span<const BoundChannel> channels, const Options& options);

  // It was made from `before`, and `after` are those channels with other keys. Null if all are the
  // same. A draft's pages stay cached only until a few more drafts have followed.
  std::shared_ptr<const Clip> Rekeyed(std::span<const BoundChannel> before,
                                      std::span<const BoundChannel> after, bool is_draft) const;

  std::span<const Part> parts() const { return *parts_; }
  // Those that it writes.
  const Components& components() const { return components_; }
  std::span<const Tie> ties() const { return ties_; }
  double page_length() const { return page_length_; }
  double pages_in_frame() const { return pages_in_frame_; }

  // The frame to sample for `frame`. Far beyond the keys, it is a nearer one with the same values.
  double Hold(double frame) const { return std::clamp(frame, hold_start_, hold_end_); }
  // Where the page of a held frame starts.
  double PageStart(double frame) const {
    // A frame just short of a key counts as on it, and so belongs to the key's page.
    const double pages = (frame + curve::kOnKeyDistance) * pages_in_frame_;
    const auto whole = static_cast<double>(static_cast<int64_t>(pages));
    return (whole > pages ? whole - 1 : whole) * page_length_;
  }

  absl::StatusOr<std::shared_ptr<const ClipPage>> LoadPage(const model::Snapshot& snapshot,
                                                           double start) const;

  size_t Bytes() const;

 private:
  model::Digest DigestOfPart(size_t part) const;
  // Once the parts stand.
  void Finish(std::span<const BoundChannel> channels);

  std::shared_ptr<const std::vector<Part>> parts_;  // With all clips that have the same.
  std::vector<std::shared_ptr<const std::vector<LaneSource>>> sources_;  // For each part.
  std::vector<model::Digest> part_digests_;
  Components components_;
  std::vector<Tie> ties_;
  model::Digest digest_;
  model::Digest lineage_;  // Stays as the keys change.
  bool is_draft_ = false;
  double page_length_ = 0;  // A power of two.
  double pages_in_frame_ = 0;
  double hold_start_ = 0;
  double hold_end_ = 0;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_CLIP_H_
