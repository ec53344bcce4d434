#include "server/eval/binding.h"

#include <algorithm>

#include "server/model/error.h"
#include "server/model/text.h"

namespace pegbar::eval {
namespace {

using model::Path;
using model::Quoted;
using model::Text;

using model::BareName;

absl::StatusOr<Path> Rebase(const Path& path, std::string_view from, std::string_view to) {
  std::string rest = from.empty() ? Text(".", path.property) : path.property.substr(from.size());
  if (to.empty() && rest.starts_with('.')) rest.erase(0, 1);
  return model::ParsePath(Text(to, rest));
}

}  // namespace

bool LiesAt(const Path& path, std::string_view prefix) {
  if (!prefix.empty()) return model::IsWithin(path.property, prefix);
  return path.role != model::Role::kOther && path.Owner().empty();
}

absl::StatusOr<Skeleton> Skeleton::Load(const model::Snapshot& snapshot,
                                        const v1::Reference& reference) {
  if (reference.data_block().empty()) return Skeleton();
  ASSIGN_OR_RETURN(const model::Referent found, model::Follow(snapshot, reference));
  if (found.block->is_placeholder()) return Skeleton();
  ASSIGN_OR_RETURN(auto joints, model::LoadJoints(found.snapshot, *found.block));
  return Skeleton{found.block, std::move(joints)};
}

const v1::Joint* Skeleton::Find(const std::string& joint) const {
  if (!joints) return nullptr;
  const auto found = joints->position_by_name.find(joint);
  return found == joints->position_by_name.end() ? nullptr : &joints->list[found->second];
}

Binding::Binding(PathMappings paths, std::string joint_namespace, Skeleton source, Skeleton target)
    : paths_(std::move(paths)),
      namespace_(std::move(joint_namespace)),
      source_(std::move(source)),
      target_(std::move(target)),
      matches_names_(target_ && (!source_ || source_.joints->hash != target_.joints->hash ||
                                 !namespace_.empty())) {
  if (namespace_.ends_with(':')) namespace_.pop_back();
  if (!matches_names_) return;
  for (const v1::Joint& joint : target_.joints->list) {
    target_joints_[BareName(joint.name())].push_back(joint.name());
  }
  if (!source_ || source_.joints->hash == target_.joints->hash) return;
  for (const v1::Joint& joint : source_.joints->list) {
    source_joints_[BareName(joint.name())].push_back(joint.name());
  }
}

bool Binding::Moves(const Path& path) const {
  const auto fits = [&](const v1::PathMapping& m) { return LiesAt(path, m.source_path()); };
  const auto mapping = std::ranges::find_if(paths_, fits);
  return mapping != paths_.end() && mapping->source_path() != mapping->path();
}

absl::StatusOr<Path> Binding::Remap(const Path& path) const {
  for (const v1::PathMapping& mapping : paths_) {
    if (!LiesAt(path, mapping.source_path())) continue;
    ASSIGN_OR_RETURN(Path moved, Rebase(path, mapping.source_path(), mapping.path()));
    if (moved.role == path.role && !moved.index) return moved;
    return model::InvalidValue("it is mapped to ", Quoted(moved.ToString()),
                               ", which is another kind of property");
  }
  for (const v1::PathMapping& mapping : paths_) {
    if (!LiesAt(path, mapping.path())) continue;
    return model::InvalidValue(Quoted(mapping.source_path()), " is mapped to its place");
  }
  return path;
}

absl::StatusOr<std::string> Binding::JointFor(const std::string& joint) const {
  const std::string_view bare = BareName(joint);
  std::string match = namespace_.empty() ? joint : Text(namespace_, ":", bare);
  if (!target_.Find(match)) {
    if (!namespace_.empty()) {
      return model::NotFound(Describe(*target_.block), " has no joint called ", Quoted(match));
    }
    const auto fit = target_joints_.find(bare);
    if (fit == target_joints_.end()) return joint;
    if (fit->second.size() > 1) {
      return model::Error(v1::ERROR_REASON_AMBIGUOUS, "joint ", Quoted(joint), " could be any of ",
                          model::ListNames(fit->second), "; give a joint namespace");
    }
    match = fit->second.front();
  }
  const auto rivals = source_joints_.find(bare);
  if (match == joint || rivals == source_joints_.end() || rivals->second.size() == 1) return match;
  return model::InvalidValue("the source's joints ", model::ListNames(rivals->second), " all fit ",
                             Quoted(match), "; map one to it by its path");
}

absl::StatusOr<Path> Binding::Bind(const Path& path) const {
  ASSIGN_OR_RETURN(Path moved, Remap(path));
  if (!matches_names_ || moved.joint.empty()) return moved;
  if (moved.joint != path.joint && target_.Find(moved.joint)) return moved;
  ASSIGN_OR_RETURN(const std::string joint, JointFor(moved.joint));
  if (joint == moved.joint) return moved;
  return Rebase(moved, model::JointPath(moved.joint), model::JointPath(joint));
}

const Name& Scope::Resolve(const Path& path) {
  if (const auto known = names.find(path.property); known != names.end()) return known->second;
  Name& name = names[path.property];
  name.path = path;
  name.path.index.reset();
  if (!outer) {
    name.outermost = &name;
    return name;
  }
  const absl::StatusOr<Path> bound = binding.Bind(name.path);
  name.problem = bound.status();
  if (!bound.ok()) return name;
  name.outer = &outer->Resolve(*bound);
  name.outermost = name.outer->outermost;
  name.problem = name.outer->problem;
  name.rotation_mode = name.outer->rotation_mode;
  if (const v1::Joint* joint = path.moves_joint ? skeleton.Find(path.joint) : nullptr) {
    const bool given = joint->rotation_mode() != v1::ROTATION_MODE_UNSPECIFIED;
    name.rotation_mode = given ? joint->rotation_mode() : v1::ROTATION_MODE_QUATERNION;
  }
  // A layer may see the rotation by another of its names, which masks must then know.
  for (const model::Role role :
       {model::Role::kQuaternion, model::Role::kEuler, model::Role::kAxisAngle}) {
    if (!model::IsRotation(path.role)) break;
    Path other = name.path;
    other.property = model::TransformPath(path.Owner(), other.role = role);
    Resolve(other);
  }
  return name;
}

}  // namespace pegbar::eval
