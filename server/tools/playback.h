#ifndef PEGBAR_SERVER_TOOLS_PLAYBACK_H_
#define PEGBAR_SERVER_TOOLS_PLAYBACK_H_

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/tools/playback_draft.h"

namespace pegbar::tools {

inline constexpr int kMaxCues = 256;

// Cues on a subject, as PlaybackService describes them. Times are seconds. It follows the
// data-blocks that names first resolve to, through renames. Not thread-safe.
class Playback {
 public:
  static absl::StatusOr<Playback> Create(const model::Snapshot& snapshot, v1::PoseQuery query);

  // False while the query names none and there has been no cue.
  bool has_subject() const { return !query_.subject().empty(); }

  // `now` is its time, if it has none.
  absl::Status Add(const model::Snapshot& snapshot, v1::Cue cue, double now);

  // No pose is to be asked for before this.
  double earliest() const { return earliest_; }
  // Moves `earliest` on, and forgets the cues whose shares are spent by then.
  void ForgetBefore(double time);
  // The same up to the latest cue that has started by `time`, which no new cue can come before.
  void Reach(double time);

  // Good until a cue is added.
  absl::StatusOr<Performance> Compile(const model::Snapshot& snapshot) const;

 private:
  explicit Playback(v1::PoseQuery query) : query_(std::move(query)) {}

  absl::StatusOr<Stage> FindStage(const model::Snapshot& snapshot) const;
  absl::Status Admit(const model::Snapshot& snapshot, Voice& voice);
  void Silence(const Voice& voice);

  v1::PoseQuery query_;       // With ids.
  std::string subject_name_;  // For messages.
  // From the first cue, for an Object: it has no rate of its own, and perhaps no skeleton or rig.
  std::optional<v1::FrameRate> first_rate_;
  std::optional<v1::Reference> first_skeleton_;
  std::optional<v1::Reference> first_rig_;

  std::vector<Voice> voices_;
  std::vector<Voice> silent_;  // One for each clip that was played, if the format has need of them.
  double earliest_ = -HUGE_VAL;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PLAYBACK_H_
