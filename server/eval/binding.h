#ifndef PEGBAR_SERVER_EVAL_BINDING_H_
#define PEGBAR_SERVER_EVAL_BINDING_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/lookup.h"
#include "server/model/skeleton.h"

namespace pegbar::eval {

// A Skeleton with its joints loaded. Both are null if there is none.
struct Skeleton {
  static absl::StatusOr<Skeleton> Load(const model::Snapshot& snapshot,
                                       const v1::Reference& reference);

  explicit operator bool() const { return joints != nullptr; }
  // Null if it has none of that name.
  const v1::Joint* Find(const std::string& joint) const;

  model::BlockPtr block;
  std::shared_ptr<const model::Joints> joints;
};

using PathMappings = google::protobuf::RepeatedPtrField<v1::PathMapping>;

// Whether one side of a path mapping takes the path in.
bool LiesAt(const model::Path& path, std::string_view prefix);

// How the paths of a source become those of what plays it: by prefix, and then by joint name.
class Binding {
 public:
  Binding() = default;
  Binding(PathMappings paths, std::string joint_namespace, Skeleton source, Skeleton target);

  // A path for a joint that the target lacks stays as it is. An error says why it does not play.
  absl::StatusOr<model::Path> Bind(const model::Path& path) const;

  // Whether a prefix takes the path elsewhere.
  bool Moves(const model::Path& path) const;

 private:
  using ByBareName = absl::flat_hash_map<std::string_view, std::vector<std::string>>;

  absl::StatusOr<model::Path> Remap(const model::Path& path) const;
  absl::StatusOr<std::string> JointFor(const std::string& joint) const;

  PathMappings paths_;
  std::string namespace_;
  Skeleton source_;
  Skeleton target_;
  bool matches_names_ = false;
  ByBareName source_joints_;
  ByBareName target_joints_;
};

// A property as one scope calls it.
struct Name {
  model::Path path;  // Without an index.
  // What it is called in the next scope out, and in the outermost. Null if it does not get there.
  const Name* outer = nullptr;
  const Name* outermost = nullptr;
  absl::Status problem;
  // Of its joint in this scope's skeleton. Unspecified: that of the transform that it drives.
  v1::RotationMode rotation_mode = v1::ROTATION_MODE_UNSPECIFIED;
};

// One slot of one Animation, as it is played by the scope around it. The outermost has only the
// skeleton that is posed.
struct Scope {
  using Names = std::map<std::string, Name, std::less<>>;

  // Remembers the name here and in the scopes around.
  const Name& Resolve(const model::Path& path);

  model::Referent played;  // Its snapshot serves only while the score is read.
  model::Id slot;          // Empty when channels are of no interest.
  Skeleton skeleton;       // The slot's, or else that of the scope around.
  Scope* outer = nullptr;
  Binding binding;
  bool is_subject = false;  // Its Animation is the one that was asked for, and not an instance.
  Names& names;             // The score's.
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_BINDING_H_
