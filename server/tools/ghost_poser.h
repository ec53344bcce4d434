#ifndef PEGBAR_SERVER_TOOLS_GHOST_POSER_H_
#define PEGBAR_SERVER_TOOLS_GHOST_POSER_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/ghost.pb.h"
#include "server/eval/columns.h"
#include "server/eval/evaluator.h"
#include "server/eval/key_times.h"

namespace pegbar::tools {

// Some targets of a program, as ghosts of any state give them.
class GhostLayout {
 public:
  // All that the program gives.
  explicit GhostLayout(eval::ProgramPtr program);
  // Some of its properties.
  GhostLayout(eval::ProgramPtr program, eval::Columns columns);

  const eval::ProgramPtr& program() const { return program_; }
  const v1::PoseLayout& layout() const { return own_ ? *own_ : program_->layout; }
  const eval::Columns& columns();

  // The number that stands for a name. One that is new is added to the layout.
  float CodeOf(const std::string& name);
  // Call it after the last of those.
  void Finish();

 private:
  eval::ProgramPtr program_;
  std::optional<eval::Columns> columns_;
  std::optional<v1::PoseLayout> own_;
  std::optional<eval::NameTable> names_;
};

// Evaluates one state of a subject, and fits its numbers to a layout.
class GhostPoser {
 public:
  // The program is the layout's own, or one that gives all targets in its format.
  GhostPoser(const model::Snapshot& snapshot, eval::ProgramPtr program, GhostLayout& layout);

  const eval::Program& program() const { return *program_; }
  // Equal if the numbers are, on every frame.
  const model::Digest& digest() const { return digest_; }
  // The layout's targets that the state lacks.
  const std::vector<int>& missing() const { return missing_; }
  // The keys of the layout's targets, and of what they hang from. It must not outlive this.
  eval::KeyFilter KeysOf(GhostLayout& layout) const;

  absl::Status Write(double frame, float* out);

 private:
  struct Copy {
    int from;
    int to;
    int width;
    bool is_name;
  };

  eval::ProgramPtr program_;
  eval::Evaluator evaluator_;
  model::Digest digest_;
  int size_;
  bool fits_;  // Its poses are in the layout as they are.
  eval::Columns matched_;
  std::vector<int> missing_;
  std::vector<Copy> copies_;
  std::vector<float> codes_;  // For each of its own names.
  std::vector<float> pose_;
};

// The layout of the values that come with the poses of `poses`. Nothing if there are none.
absl::StatusOr<std::optional<GhostLayout>> LayOutValues(const model::Snapshot& snapshot,
                                                        const v1::PoseQuery& query,
                                                        v1::GhostValues choice, GhostLayout& poses);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_GHOST_POSER_H_
