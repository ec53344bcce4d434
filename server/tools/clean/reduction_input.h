#ifndef PEGBAR_SERVER_TOOLS_CLEAN_REDUCTION_INPUT_H_
#define PEGBAR_SERVER_TOOLS_CLEAN_REDUCTION_INPUT_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/model/key_run.h"
#include "server/solve/key_reduction.h"
#include "server/tools/motion/source.h"

// Samples a slot closely enough for its curves to be fitted between frames too.

namespace pegbar::tools {

// Where the keys of a fitted curve go.
struct CurvePlace {
  std::string property;
  std::optional<int> component;
  std::optional<solve::EulerOrder> order;
  // When overwriting: the old keys on its ends, and how many the channel has from one to the other.
  curve::Key first_key;
  curve::Key last_key;
  size_t old_keys = 0;
};

struct ReductionInput {
  Motion motion;
  std::vector<int> stops;
  std::vector<solve::CurveToFit> curves;
  std::vector<CurvePlace> places;  // One for each curve.
};

// The frames of keys, by property and component, which is -1 for all.
using KeyFrames = std::map<std::pair<std::string, int>, std::vector<double>>;

class ReductionReader {
 public:
  // `value_tolerance` is for the curves that move no joint.
  static absl::StatusOr<ReductionReader> Open(const MotionSource& source, const model::Record& slot,
                                              double value_tolerance);

  absl::StatusOr<ReductionInput> Read();
  // Later reads look more closely around these frames.
  void LookCloser(std::span<const double> frames);
  // When overwriting, they then leave it out.
  void Leave(const std::string& property) { stored_.erase(property); }

 private:
  // A channel's keys from the last before the range to the first after it, in the Animation's
  // frames.
  struct Stored {
    model::RecordPtr channel;
    model::KeyRun keys;
  };

  ReductionReader(const MotionSource& source, const model::Record& slot, double value_tolerance)
      : source_(source), slot_(slot), value_tolerance_(value_tolerance) {}

  absl::Status FindKeyFrames(double first, double last);
  absl::Status FindStored();
  absl::StatusOr<ReductionInput> Sample() const;
  void AddShown(ReductionInput& input) const;
  void AddStored(std::span<const Stored> channels, ReductionInput& input) const;
  bool NoteRoughSteps(const ReductionInput& input);

  const MotionSource& source_;
  const model::Record& slot_;
  double value_tolerance_;
  std::vector<double> stops_;  // The frames on which keys may be.
  std::vector<double> rough_;  // Those of them after which, before the next, a curve may jump.
  KeyFrames key_frames_;
  std::map<std::string, std::vector<Stored>> stored_;  // By property.
  bool combines_ = false;
  double influence_ = 1;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLEAN_REDUCTION_INPUT_H_
