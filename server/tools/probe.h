#ifndef PEGBAR_SERVER_TOOLS_PROBE_H_
#define PEGBAR_SERVER_TOOLS_PROBE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/eval/program.h"

namespace pegbar::tools {

// One property of one performer, or one component: what bears on it, and how to read it from a
// pose.
class Probe {
 public:
  // `path` is as in ExplainRequest.
  static absl::StatusOr<Probe> Find(const model::Snapshot& snapshot, const v1::PoseQuery& query,
                                    const std::string& path);

  const eval::Program& program() const { return *program_; }
  const eval::Performer& performer() const { return program_->performers[performer_]; }
  // The Animation that it plays, if any.
  const std::optional<model::Referent>& played() const { return played_; }
  const model::Path& path() const { return path_; }
  const eval::Property& property() const { return *property_; }

  v1::PropertyValue Read(std::vector<eval::Row> pose) const;

  // Of the property itself, or of another way to write the same rotation.
  bool Concerns(const eval::Property* property, std::optional<int> component) const;
  bool Concerns(const eval::BoundChannel& channel) const;
  bool Concerns(const eval::Components& components) const;
  // Muted or not.
  bool Concerns(const eval::Source& source) const;
  bool Concerns(const eval::ScoreStrip& strip) const;
  bool Concerns(const eval::ScoreLayer& layer) const;

  // Whether the strip's placement moves it.
  bool IsPlacedBy(const eval::ScoreStrip& strip) const;
  // The greatest of the components that it concerns.
  float WeightIn(const eval::Mask& mask) const;

 private:
  eval::ProgramPtr program_;
  size_t performer_ = 0;
  std::optional<model::Referent> played_;
  model::Path path_;
  const eval::Property* property_ = nullptr;
  eval::Components components_;
  std::optional<v1::PropertyValue> stored_;  // If it is no transform's, and nothing animates it.
  mutable absl::flat_hash_map<const eval::Source*, bool> concerned_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PROBE_H_
