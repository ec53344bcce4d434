#ifndef PEGBAR_SERVER_TOOLS_MOTION_SOURCE_H_
#define PEGBAR_SERVER_TOOLS_MOTION_SOURCE_H_

#include <optional>
#include <vector>

#include "pegbar/v1/tool_scope.pb.h"
#include "server/model/selection.h"
#include "server/tools/key_target.h"
#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// Joints times samples in one Motion.
inline constexpr int64_t kMaxTransformsInMotion = 4'000'000;

struct SourceOptions {
  // The tool names joints, and so needs to be told the slot if there are several.
  bool one_slot = false;
  // Poses are as they show, and not as the layers give them.
  bool with_rigs = false;
  // A range of one frame will do, as for a pose.
  bool allow_one_frame = false;
  // The scope may have no destination.
  bool read_only = false;
};

// What a ToolScope reads: its Animation, range and slots, checked.
class MotionSource {
 public:
  static absl::StatusOr<MotionSource> Open(const model::Snapshot& snapshot,
                                           const v1::ToolScope& scope,
                                           const SourceOptions& options = {});
  // All of another Animation, which may be pinned. `slot` is an id or label, or empty.
  static absl::StatusOr<MotionSource> Open(const model::Snapshot& snapshot, v1::Reference animation,
                                           const std::string& slot, const SourceOptions& options);

  const model::Snapshot& snapshot() const { return snapshot_; }
  const v1::ToolScope& scope() const { return scope_; }
  const model::BlockPtr& animation() const { return animation_; }
  const v1::FrameRange& range() const { return range_; }
  // The scope gives no range.
  bool is_whole() const { return !scope_.has_range() && scope_.named_range().empty(); }
  double frames_per_second() const;
  const std::vector<model::RecordPtr>& slots() const { return slots_; }
  const model::ChannelMatcher& matcher() const { return matcher_; }

  // When overwriting: where the slot's keys for the start of the range go. Later frames follow one
  // to one.
  absl::StatusOr<KeyTarget> TargetOf(const model::Id& slot) const;
  // That which it reads: all, or when overwriting up to the layer.
  const v1::View& view() const { return view_; }
  // The same with another view, or at another state of the library.
  MotionSource With(v1::View view) const;
  MotionSource With(model::Snapshot snapshot) const;

  // Over the range. An additive Animation gives its differences.
  absl::StatusOr<Motion> Read(const model::Record& slot) const;
  // On any ascending frames, within the range or not.
  absl::StatusOr<Motion> Read(const model::Record& slot, std::vector<double> frames) const;

 private:
  MotionSource(model::Snapshot snapshot, v1::ToolScope scope, const SourceOptions& options)
      : snapshot_(std::move(snapshot)), scope_(std::move(scope)), options_(options) {}

  absl::Status FindRange();
  absl::Status FindSlots();
  absl::Status FindPlace();
  absl::StatusOr<bool> Loops(const model::Record& slot) const;

  model::Snapshot snapshot_;
  v1::ToolScope scope_;
  SourceOptions options_;
  model::BlockPtr animation_;
  v1::FrameRange range_;
  std::vector<model::RecordPtr> slots_;
  model::ChannelMatcher matcher_;
  v1::View view_;
};

// Fails with LIMIT_EXCEEDED if so many samples of a body would be too many.
absl::Status CheckMotionSize(const Body& body, double samples);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_SOURCE_H_
