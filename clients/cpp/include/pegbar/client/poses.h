#ifndef PEGBAR_CLIENT_POSES_H_
#define PEGBAR_CLIENT_POSES_H_

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/pose.pb.h"

namespace pegbar::client {

// Where each target's numbers lie in a pose. Immutable, and shared by all poses that have it.
class Layout {
 public:
  // Fails if the message contradicts itself.
  static absl::StatusOr<std::shared_ptr<const Layout>> Create(v1::PoseLayout message);

  // Names, parents, rate and warnings.
  const v1::PoseLayout& message() const { return message_; }
  int target_count() const { return message_.targets_size(); }
  // The position of a joint or property among the targets. Takes linear time.
  std::optional<int> Find(std::string_view target) const;

  // Unspecified unless the target is a discrete property.
  v1::ChannelKind kind(int target) const {
    return target < message_.kinds_size() ? message_.kinds(target) : v1::CHANNEL_KIND_UNSPECIFIED;
  }

  // Both count floats.
  int offset(int target) const { return offsets_[target]; }
  int width(int target) const { return offsets_[target + 1] - offsets_[target]; }

 private:
  Layout() = default;

  v1::PoseLayout message_;
  std::vector<int> offsets_;
};

// Poses at some frames, all from one revision. The maps point into the reply's own bytes, and are
// valid as long as this object is. `pose` is a position in frames() and `target` one in layout();
// neither is checked.
class Poses {
 public:
  using Table = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Affine = Eigen::Matrix<float, 3, 4, Eigen::RowMajor>;

  // Fails if there is no layout, or the count of bytes does not fit it.
  static absl::StatusOr<Poses> Create(int64_t revision, std::shared_ptr<const Layout> layout,
                                      v1::Poses message);

  int64_t revision() const { return revision_; }
  const Layout& layout() const { return *layout_; }
  int size() const { return message_.frames_size(); }
  std::span<const double> frames() const {
    return {message_.frames().data(), static_cast<size_t>(size())};
  }

  // A row for each pose.
  Eigen::Map<const Table> values() const {
    return {data(), size(), layout_->message().pose_size()};
  }

  // One target's numbers, in any format.
  Eigen::Map<const Eigen::VectorXf> Components(int pose, int target) const {
    return {At(pose, target), layout_->width(target)};
  }

  // The top three rows, acting on column vectors. Only for world matrices.
  Eigen::Map<const Affine> Matrix(int pose, int target) const {
    return Eigen::Map<const Affine>(At(pose, target));
  }

  // In world space, or for local transforms the location. Not for property values.
  Eigen::Map<const Eigen::Vector3f, 0, Eigen::InnerStride<>> Position(int pose, int target) const {
    const bool matrix = layout_->message().format() == v1::POSE_FORMAT_WORLD_MATRICES;
    return {At(pose, target) + (matrix ? 3 : 0), 3, Eigen::InnerStride<>(matrix ? 4 : 1)};
  }

  // An enum's item, a drawing, or the id of a chosen data-block; empty for none. Nothing if the
  // target is of another kind.
  std::optional<std::string_view> Name(int pose, int target) const;

 private:
  Poses() = default;

  const float* data() const { return reinterpret_cast<const float*>(message_.values().data()); }
  const float* At(int64_t pose, int target) const {
    return data() + pose * layout_->message().pose_size() + layout_->offset(target);
  }

  int64_t revision_ = 0;
  std::shared_ptr<const Layout> layout_;
  v1::Poses message_;
};

// What a shutter sees around some times.
struct ShutterSamples {
  // For each sample of a time: how many frames after it that lies, and its weight. These add up
  // to 1.
  std::vector<double> offsets;
  std::vector<double> weights;
  // All the samples of the first time, then those of the next.
  Poses poses;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_POSES_H_
