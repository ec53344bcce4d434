#include "server/tools/visible_request.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "server/edit/blocks.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/path.h"
#include "server/model/selection.h"
#include "server/tools/plan.h"

namespace pegbar::tools {
namespace {

using model::Quoted;
using model::Role;
using model::Text;

bool HasLists(const v1::ChannelSelector& selector) {
  return selector.paths_size() + selector.subtrees_size() + selector.patterns_size() +
             selector.sets_size() >
         0;
}

absl::Status AddValue(const v1::VisibleValue& value, const model::Path& path, Goal& goal) {
  const std::string name = Quoted(value.path());
  RETURN_IF_ERROR(model::CheckFinite(value.numbers(), Text("the value of ", name)));
  const int needed = path.index ? 1 : model::WidthOf(path.role);
  const int size = value.numbers_size();
  if (value.has_name() ? size > 0 || needed > 0 : size == 0 || (needed > 0 && size != needed)) {
    return model::InvalidValue(name, " needs ",
                               needed > 0 ? Text(needed, needed == 1 ? " number" : " numbers")
                                          : "either numbers or a name");
  }
  if (path.role == Role::kQuaternion && std::ranges::count(value.numbers(), 0.0F) == 4) {
    return model::InvalidValue("the value of ", name, " is all zeros; no rotation is (1, 0, 0, 0)");
  }
  if (value.has_name()) goal.name = value.name();
  for (int i = 0; i < size; ++i) {
    const int component = path.index.value_or(0) + i;
    const auto at = std::ranges::lower_bound(goal.components, component);
    if (at != goal.components.end() && *at == component)
      return model::InvalidValue(name, " is given twice");
    goal.numbers.insert(goal.numbers.begin() + (at - goal.components.begin()), value.numbers(i));
    goal.components.insert(at, component);
  }
  return absl::OkStatus();
}

class RequestReader {
 public:
  RequestReader(const model::Snapshot& snapshot, const v1::KeyVisible& edit,
                const v1::PoseQuery& query, KeyTarget& target)
      : snapshot_(snapshot), edit_(edit), query_(query), target_(target) {}

  absl::StatusOr<std::map<std::string, Goal>> Read() && {
    if (!edit_.player().empty()) RETURN_IF_ERROR(PairJoints());
    RETURN_IF_ERROR(ReadValues());
    if (edit_.values().empty() || HasLists(edit_.channels())) RETURN_IF_ERROR(Select());
    return std::move(goals_);
  }

 private:
  // Notes the Animation's own name for each joint that the player calls something else.
  absl::Status PairJoints() {
    ASSIGN_OR_RETURN(const PropertyReader reader,
                     PropertyReader::Open(snapshot_, query_, {.without_rigs = true}));
    const eval::Scope& scope = *reader.performer().score->top->scope;
    const auto pair = [&](const model::Path& path) {
      const absl::StatusOr<model::Path> bound = scope.binding.Bind(path);
      if (bound.ok() && bound->joint != path.joint) target_.own_joints[bound->joint] = path.joint;
    };
    for (const auto& [text, name] : scope.names) pair(name.path);
    if (!scope.skeleton) return absl::OkStatus();
    for (const v1::Joint& joint : scope.skeleton.joints->list)
      pair(*model::ParsePath(model::JointPath(joint.name())));
    return absl::OkStatus();
  }

  absl::Status ReadValues() {
    for (const v1::VisibleValue& value : edit_.values()) {
      ASSIGN_OR_RETURN(model::Path path, model::ParsePath(value.path()));
      path = target_.Shown(path);
      if (path.property.starts_with("layer.") || path.property.starts_with("strip.")) {
        return model::InvalidValue(Quoted(value.path()),
                                   " is a setting, which nothing mixes; set a plain key");
      }
      Goal& goal = goals_[path.property];
      (goal.path = path).index.reset();
      if (!edit_.zero()) RETURN_IF_ERROR(AddValue(value, path, goal));
      if (edit_.zero() && path.index) goal.components.push_back(*path.index);
    }
    return absl::OkStatus();
  }

  // The figure's properties, and on request the transforms that nothing animates yet.
  std::vector<model::Path> Candidates(const eval::Figure& figure, bool with_unanimated) const {
    std::vector<model::Path> paths;
    const auto add_transform = [&](const std::string& owner, v1::RotationMode mode) {
      const auto is_animated = [&](Role role) {
        return figure.properties.contains(model::TransformPath(owner, role));
      };
      const bool turns = std::ranges::any_of(
          std::array{Role::kQuaternion, Role::kEuler, Role::kAxisAngle}, is_animated);
      for (const Role role : {Role::kLocation, eval::RoleOf(mode), Role::kScale}) {
        if (is_animated(role) || (turns && model::IsRotation(role))) continue;
        paths.push_back(*model::ParsePath(model::TransformPath(owner, role)));
      }
    };
    for (const auto& [path, property] : figure.properties) paths.push_back(*model::ParsePath(path));
    if (!with_unanimated) return paths;
    if (target_.slot->slot().type() == v1::DATA_BLOCK_TYPE_OBJECT) {
      add_transform("", figure.joints ? v1::ROTATION_MODE_XYZ : figure.rotation_modes[0]);
    }
    for (int i = 0; figure.joints && i < figure.joints->list.size(); ++i) {
      add_transform(model::JointPath(figure.joints->list[i].name()),
                    figure.joints->list[i].rotation_mode());
    }
    return paths;
  }

  absl::Status Select() {
    v1::ChannelSelector selector = edit_.channels();
    RETURN_IF_ERROR(ResolveSelector(snapshot_, *target_.animation, selector));
    ASSIGN_OR_RETURN(const auto matcher, model::ChannelMatcher::Make(*target_.animation, selector));
    ASSIGN_OR_RETURN(const PropertyReader reader,
                     PropertyReader::Open(snapshot_, query_, {.without_rigs = true}));
    const eval::Figure& figure = reader.performer().figure;
    const model::Joints* own_joints = reader.performer().score->top->scope->skeleton.joints.get();
    absl::flat_hash_set<std::string> turned;  // A rotation that is mixed whole is keyed once.
    for (const auto& [text, goal] : goals_) {
      if (model::IsRotation(goal.path.role)) turned.emplace(goal.path.Owner());
    }
    for (const model::Path& path : Candidates(figure, HasLists(selector))) {
      const PropertyReader::Column* column = reader.Find(path.property);
      const model::Path own = target_.Stored(path);
      Goal goal{.path = path, .required = false};
      for (int c = 0; c < (column ? column->property->width : model::WidthOf(path.role)); ++c) {
        if (matcher.TakesIn({target_.slot->slot().id(), own_joints, own.property, own.joint, c})) {
          goal.components.push_back(c);
        }
      }
      if (goal.components.empty() || (model::IsRotation(path.role) && !target_.per_component() &&
                                      !turned.emplace(path.Owner()).second)) {
        continue;
      }
      goals_.try_emplace(path.property, std::move(goal));
    }
    if (!goals_.empty()) return absl::OkStatus();
    return model::NotFound("nothing in ", Describe(*target_.animation),
                           " is animated or chosen to be keyed");
  }

  const model::Snapshot& snapshot_;
  const v1::KeyVisible& edit_;
  const v1::PoseQuery& query_;
  KeyTarget& target_;
  std::map<std::string, Goal> goals_;
};

}  // namespace

absl::StatusOr<std::map<std::string, Goal>> RequestedGoals(const model::Snapshot& snapshot,
                                                           const v1::KeyVisible& edit,
                                                           const v1::PoseQuery& query,
                                                           KeyTarget& target) {
  return RequestReader(snapshot, edit, query, target).Read();
}

}  // namespace pegbar::tools
