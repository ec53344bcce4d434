#ifndef PEGBAR_SERVER_EVAL_CONTROL_H_
#define PEGBAR_SERVER_EVAL_CONTROL_H_

#include <algorithm>
#include <memory>

#include "absl/status/statusor.h"
#include "server/model/key_tree.h"

namespace pegbar::eval {

// A layer's or strip's own channel, held whole. It is evaluated in double precision, since an error
// in time grows in everything that is played at it.
class Control {
 public:
  // Null for null.
  static absl::StatusOr<std::shared_ptr<const Control>> Load(const model::Snapshot& snapshot,
                                                             const model::RecordPtr& channel);

  double At(double frame) const;
  // Clamped to 0 to 1.
  float WeightAt(double frame) const { return static_cast<float>(std::clamp(At(frame), 0.0, 1.0)); }

  const model::Record& channel() const { return *channel_; }
  std::span<const curve::Key> keys() const { return keys_.curve(0); }
  size_t Bytes() const { return channel_->bytes + sizeof(curve::Key) * keys_.size(); }

 private:
  Control(model::RecordPtr channel, model::KeyRun keys)
      : channel_(std::move(channel)), keys_(std::move(keys)) {}

  model::RecordPtr channel_;
  model::KeyRun keys_;
};
using ControlPtr = std::shared_ptr<const Control>;

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_CONTROL_H_
