#ifndef PEGBAR_SERVER_TOOLS_GHOST_SET_H_
#define PEGBAR_SERVER_TOOLS_GHOST_SET_H_

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/ghost.pb.h"
#include "server/tools/ghost_poser.h"

namespace pegbar::tools {

// The state that one series shows.
struct SeriesSource {
  v1::SeriesState state;
  std::optional<model::Snapshot> shown;  // Nothing if `state` has a problem.
  std::optional<model::Snapshot> fresh;  // What a refresh would show, if it is locked and can.
  bool is_plain = false;                 // It shows the set's own snapshot.
  // What keeps it from being shown is its problem, and no error.
  bool lenient = false;
};

// The ghosts of one query at one time. Their numbers are evaluated when asked for. Not thread-safe.
class GhostSet {
 public:
  // The settings have been checked, and their subtrees are among those of `query`, whose subject is
  // an id. There is a source for each series.
  static absl::StatusOr<std::unique_ptr<GhostSet>> Make(const model::Snapshot& snapshot,
                                                        const v1::PoseQuery& query,
                                                        const v1::GhostSettings& settings,
                                                        double playhead,
                                                        std::vector<SeriesSource> sources);
  explicit GhostSet(eval::ProgramPtr program) : poses_(std::move(program)) {}

  const v1::PoseLayout& layout() const { return poses_.layout(); }
  const v1::PoseLayout& value_layout() const {
    return values_ ? values_->layout() : v1::PoseLayout::default_instance();
  }
  // Its ghosts and series, and nothing else.
  const v1::GhostSet& outline() const { return outline_; }
  int size() const { return outline_.ghosts_size(); }
  size_t BytesOfGhost() const {
    return sizeof(float) * (layout().pose_size() + value_layout().pose_size());
  }
  // The subject first, then all whose change at the head may change the set.
  std::vector<model::Id> Dependencies() const;
  // False if a state could not be shown. Any commit may then change the set.
  bool knows_dependencies() const { return !lacks_fresh_ && !std::ranges::count(shown_, nullptr); }

  // Ghosts with the same key have the same numbers, in this set or another.
  model::Digest KeyOf(int ghost) const;
  // Appends its numbers to the message's.
  absl::Status Append(int ghost, v1::GhostSet& message);

 private:
  struct State {
    GhostPoser pose;
    std::optional<GhostPoser> values;

    model::Digest digest() const {
      return model::DigestOf(pose.digest(), values ? values->digest() : model::Digest());
    }
  };

  absl::StatusOr<State*> Open(const model::Snapshot& snapshot, const v1::PoseQuery& query,
                              bool is_plain);
  absl::Status AddSeries(const v1::PoseQuery& query, const v1::GhostSettings& settings,
                         int position, double playhead, const SeriesSource& source);
  // The targets and values that the query would give in that state, and that the layouts lack.
  absl::StatusOr<std::vector<std::string>> LeftOut(const model::Snapshot& snapshot,
                                                   v1::PoseQuery query, v1::GhostValues choice);
  absl::StatusOr<bool> Differ(State& a, State& b, double frame) const;
  absl::StatusOr<std::vector<float>> Positions(State& state, double frame) const;

  GhostLayout poses_;
  std::optional<GhostLayout> values_;
  std::vector<std::unique_ptr<State>> states_;  // The first is the set's own.
  std::vector<State*> shown_;                   // For each series. May be null.
  bool lacks_fresh_ = false;                    // A locked series could not be refreshed.
  v1::GhostSet outline_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_GHOST_SET_H_
