#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "pegbar/v1/read.pb.h"
#include "server/model/check.h"
#include "server/model/limits.h"
#include "server/tools/apply.h"
#include "server/tools/continuity.h"
#include "server/tools/key_target.h"
#include "server/tools/plan.h"
#include "server/tools/property_reader.h"
#include "server/tools/transform_change.h"
#include "server/tools/visible_batch.h"

namespace pegbar::tools {
namespace {

using Column = PropertyReader::Column;
using Eigen::Matrix3d;
using Eigen::Quaterniond;
using Eigen::Vector3d;
using Eigen::VectorXd;
using model::Quoted;
using model::Role;

template <typename Number>
std::span<const Number> SpanOf(const google::protobuf::RepeatedField<Number>& numbers) {
  return {numbers.data(), static_cast<size_t>(numbers.size())};
}

std::string OwnerOf(const std::string& joint) {
  return joint.empty() ? "" : model::JointPath(joint);
}

absl::Status Check(const v1::AdjustPoses& edit) {
  const v1::ChannelSelector& place = edit.channels();
  if (place.paths_size() + place.subtrees_size() + place.patterns_size() + place.sets_size() > 0)
    return model::InvalidValue("the changes say what is keyed, so the selector takes no lists");
  if (edit.frames().empty()) return model::InvalidValue("no frames are given to adjust");
  if (edit.frames_size() > model::kMaxGhosts)
    return model::LimitExceeded(edit.frames_size(), " frames are to be adjusted; the limit is ",
                                model::kMaxGhosts);
  std::set<double> seen;
  for (const double frame : edit.frames()) {
    RETURN_IF_ERROR(model::CheckFrame(frame, "a frame"));
    if (!seen.insert(frame).second) return model::InvalidValue("frame ", frame, " is given twice");
  }
  RETURN_IF_ERROR(model::CheckArray(edit.weights(), edit.frames_size(), "the list of weights"));
  for (const float weight : edit.weights())
    RETURN_IF_ERROR(model::CheckWeight(weight, "a frame's weight"));
  for (const v1::TransformChange& change : edit.transforms()) RETURN_IF_ERROR(CheckChange(change));
  if (edit.transforms_size() + edit.offsets_size() + edit.values_size() > 0)
    return absl::OkStatus();
  return model::InvalidValue("there is nothing to adjust; give transforms, offsets or values");
}

// Works out what each frame is to show, from what they all show now.
class Adjuster {
 public:
  static absl::StatusOr<Adjuster> Open(const model::Snapshot& snapshot, const v1::AdjustPoses& edit,
                                       const v1::PoseQuery& query) {
    ASSIGN_OR_RETURN(
        const PropertyReader plain,
        PropertyReader::Open(snapshot, query,
                             {.also = {*model::ParsePath("location")}, .without_rigs = true}));
    const eval::Performer& performer = plain.performer();
    const auto& joints = performer.figure.joints;
    std::map<std::string, Role> rotations;
    // The first joint tells where the object itself is.
    const std::string first = joints && !joints->list.empty() ? joints->list[0].name() : "";
    std::set<std::string> names = {first};
    for (const v1::TransformChange& change : edit.transforms()) names.insert(change.joint());
    eval::CompileOptions options{.without_rigs = true};
    for (const std::string& joint : names) {
      if (!joint.empty() && !(joints && joints->position_by_name.contains(joint)))
        return model::NotFound(Quoted(performer.label), " has no joint called ", Quoted(joint));
      const Role rotation = rotations[joint] = RotationOf(plain, joint);
      for (const Role role : {Role::kLocation, rotation, Role::kScale})
        options.also.push_back(*model::ParsePath(model::TransformPath(OwnerOf(joint), role)));
    }
    for (const auto* list : {&edit.offsets(), &edit.values()}) {
      for (const v1::VisibleValue& value : *list) {
        ASSIGN_OR_RETURN(options.also.emplace_back(), model::ParsePath(value.path()));
      }
    }
    ASSIGN_OR_RETURN(PropertyReader reader, PropertyReader::Open(snapshot, query, options));
    ASSIGN_OR_RETURN(eval::ProgramPtr world,
                     eval::Compile(snapshot, query, {.without_rigs = true}));
    return Adjuster(snapshot, edit, std::move(reader), std::move(world), std::move(rotations));
  }

  absl::StatusOr<v1::KeyVisible> KeysAt(double frame, double weight) {
    ASSIGN_OR_RETURN(shown_, reader_.At(frame));
    ASSIGN_OR_RETURN(matrices_, world_.Evaluate({&frame, 1}));
    v1::KeyVisible keys;
    *keys.mutable_channels() = edit_.channels();
    keys.set_frame(frame);
    keys.set_player(edit_.player());
    keys.set_interpolation(edit_.interpolation());
    keys.set_type(edit_.type());
    for (const v1::TransformChange& change : edit_.transforms())
      RETURN_IF_ERROR(AddTransform(change, weight, keys));
    for (const v1::VisibleValue& offset : edit_.offsets())
      RETURN_IF_ERROR(AddOffset(offset, weight, keys));
    for (const v1::VisibleValue& value : edit_.values()) AddValue(value, weight, keys);
    return keys;
  }

  bool IsDiscrete(const v1::VisibleValue& value) const {
    return value.has_name() ||
           model::IsDiscrete(
               reader_.Find(model::ParsePath(value.path())->property)->property->kind);
  }

 private:
  Adjuster(const model::Snapshot& snapshot, const v1::AdjustPoses& edit, PropertyReader reader,
           eval::ProgramPtr world, std::map<std::string, Role> rotations)
      : edit_(edit),
        reader_(std::move(reader)),
        program_(std::move(world)),
        world_(snapshot, program_),
        rotations_(std::move(rotations)) {}

  // The way in which a transform's rotation is written: as it is animated, or else as its mode
  // says.
  static Role RotationOf(const PropertyReader& reader, const std::string& joint) {
    for (const Role role : {Role::kQuaternion, Role::kEuler, Role::kAxisAngle}) {
      const Column* column = reader.Find(model::TransformPath(OwnerOf(joint), role));
      if (column && column->poses) return role;
    }
    const eval::Figure& figure = reader.performer().figure;
    return eval::RoleOf(
        figure.rotation_modes[joint.empty()
                                  ? reader.Find("location")->property->transform
                                  : figure.transforms[figure.joints->position_by_name.at(joint)]]);
  }

  const Column& ColumnOf(const std::string& joint, Role role) const {
    return *reader_.Find(model::TransformPath(OwnerOf(joint), role));
  }

  Quaterniond ShownRotation(const std::string& joint) const {
    const Column& column = ColumnOf(joint, rotations_.at(joint));
    return column.RotationOf(column.In(shown_));
  }

  // The axes, in the world, along which a transform's location and rotation are measured.
  Matrix3d AxesAround(const std::string& joint) const {
    const eval::Performer& performer =
        *std::ranges::find(program_->performers, "", &eval::Performer::prefix);
    const auto& joints = performer.figure.joints;
    Matrix3d world = Matrix3d::Identity();
    if (joint.empty() && joints && !joints->list.empty()) {
      const v1::Joint& first = joints->list[0];
      world = AxesAround(first.name());
      if (!first.offset().empty()) world *= LinearPart(first.offset().data()).inverse();
    } else if (!performer.picks.empty()) {
      world = LinearPart(
          &matrices_[performer.picks[joint.empty() ? 0 : joints->position_by_name.at(joint)]
                         .offset]);
    }
    const Vector3d scale = ToVector(ColumnOf(joint, Role::kScale).In(shown_));
    return world * scale.cwiseInverse().asDiagonal() *
           ShownRotation(joint).conjugate().toRotationMatrix();
  }

  static Matrix3d LinearPart(const float* rows) {
    return Eigen::Matrix<float, 3, 4, Eigen::RowMajor>::Map(rows).leftCols<3>().cast<double>();
  }

  static void Add(const std::string& path, const VectorXd& numbers, v1::KeyVisible& keys) {
    v1::VisibleValue& value = *keys.add_values();
    value.set_path(path);
    for (const double number : numbers) value.add_numbers(static_cast<float>(number));
  }

  absl::Status AddTransform(const v1::TransformChange& change, double weight,
                            v1::KeyVisible& keys) const {
    const std::string& joint = change.joint();
    const Column& location = ColumnOf(joint, Role::kLocation);
    const Column& scale = ColumnOf(joint, Role::kScale);
    const solve::Transform shown{ToVector(location.In(shown_)), ShownRotation(joint),
                                 ToVector(scale.In(shown_))};
    const Matrix3d axes = change.in_world() ? AxesAround(joint) : Matrix3d::Identity();
    ASSIGN_OR_RETURN(const solve::Transform now,
                     Changed(shown, change, weight, axes, keys.frame()));
    if (!change.move().empty()) Add(location.property->path, now.location, keys);
    if (!change.scale().empty()) Add(scale.property->path, now.scale, keys);
    if (change.turn().empty()) return absl::OkStatus();
    const Column& rotation = ColumnOf(joint, rotations_.at(joint));
    Add(rotation.property->path,
        NumbersNear(now.rotation, rotation.property->role, rotation.order,
                    ToVector(rotation.In(shown_))),
        keys);
    return absl::OkStatus();
  }

  // What the value's components show. Those that nothing animates are 0.
  VectorXd Shown(const model::Path& path, int count) const {
    const std::span<const float> all = reader_.Find(path.property)->In(shown_);
    VectorXd numbers = VectorXd::Zero(count);
    for (int i = 0, c = path.index.value_or(0); i < count && c < std::ssize(all); ++i, ++c)
      numbers[i] = all[c];
    return numbers;
  }

  absl::Status AddOffset(const v1::VisibleValue& offset, double weight,
                         v1::KeyVisible& keys) const {
    const model::Path path = *model::ParsePath(offset.path());
    const v1::ChannelKind kind = reader_.Find(path.property)->property->kind;
    RETURN_IF_ERROR(CheckOffset(offset, path, kind));
    VectorXd sum = Shown(path, offset.numbers_size()) + weight * ToVector(SpanOf(offset.numbers()));
    if (kind == v1::CHANNEL_KIND_INT) sum = sum.array().round();
    Add(offset.path(), sum, keys);
    return absl::OkStatus();
  }

  void AddValue(const v1::VisibleValue& value, double weight, v1::KeyVisible& keys) const {
    const model::Path path = *model::ParsePath(value.path());
    const Column& column = *reader_.Find(path.property);
    const bool discrete = IsDiscrete(value);
    const VectorXd shown = Shown(path, value.numbers_size());
    // KeyVisible refuses it.
    const bool is_no_rotation =
        path.role == Role::kQuaternion && std::ranges::count(value.numbers(), 0.0F) == 4;
    if (weight == 1 || (discrete && weight >= 0.5) || is_no_rotation) {
      *keys.add_values() = value;
    } else if (value.has_name()) {
      v1::VisibleValue& kept = *keys.add_values() = value;
      kept.set_name(model::HasNames(column.property->kind) ? reader_.NameOf(column.In(shown_)[0])
                                                           : "");
    } else if (path.role == Role::kQuaternion && value.numbers_size() == 4) {
      const Quaterniond q = column.RotationOf(column.In(shown_))
                                .slerp(weight, column.RotationOf(SpanOf(value.numbers())));
      Add(value.path(), Eigen::Vector4d(q.w(), q.x(), q.y(), q.z()), keys);
    } else {
      Add(value.path(),
          shown + (discrete ? 0 : weight) * (ToVector(SpanOf(value.numbers())) - shown), keys);
    }
  }

  const v1::AdjustPoses& edit_;
  PropertyReader reader_;
  eval::ProgramPtr program_;
  eval::Evaluator world_;
  std::map<std::string, Role> rotations_;  // By joint.
  std::vector<float> shown_;               // These two are of the frame at hand.
  std::vector<float> matrices_;
};

// Where a player has other names for the Animation's joints, as KeyTarget holds them.
absl::StatusOr<decltype(KeyTarget::own_joints)> PairJoints(const model::Snapshot& snapshot,
                                                           const v1::PoseQuery& query) {
  ASSIGN_OR_RETURN(const PropertyReader reader,
                   PropertyReader::Open(snapshot, query, {.without_rigs = true}));
  decltype(KeyTarget::own_joints) pairs;
  if (!reader.performer().score) return pairs;
  const eval::Scope& scope = *reader.performer().score->top->scope;
  const auto pair = [&](const model::Path& path) {
    const absl::StatusOr<model::Path> bound = scope.binding.Bind(path);
    if (bound.ok() && bound->joint != path.joint) pairs[bound->joint] = path.joint;
  };
  for (const auto& [text, name] : scope.names) pair(name.path);
  if (!scope.skeleton) return pairs;
  for (const v1::Joint& joint : scope.skeleton.joints->list)
    pair(*model::ParsePath(model::JointPath(joint.name())));
  return pairs;
}

// Gives joints the names that the player has for them.
absl::Status NameAsShown(const KeyTarget& target, v1::AdjustPoses& edit) {
  for (v1::TransformChange& change : *edit.mutable_transforms()) {
    for (const auto& [shown, own] : target.own_joints) {
      if (own != change.joint()) continue;
      change.set_joint(shown);
      break;
    }
  }
  for (auto* list : {edit.mutable_offsets(), edit.mutable_values()}) {
    for (v1::VisibleValue& value : *list) {
      ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(value.path()));
      value.set_path(target.Shown(path).ToString());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> KeySingly(edit::Transaction& transaction, const edit::Edits& edits) {
  int64_t count = 0;
  for (const v1::Edit& each : edits) {
    ASSIGN_OR_RETURN(const v1::EditResult done, Apply(transaction, each.key_visible()));
    count += done.key_count();
  }
  return count;
}

absl::StatusOr<int64_t> KeyTogether(edit::Transaction& transaction, const v1::PoseQuery& query,
                                    const v1::Draft& keys, std::span<KeyTarget> targets) {
  if (keys.edits().empty()) return 0;
  ASSIGN_OR_RETURN(const model::BlockPtr subject, transaction.snapshot().Block(query.subject()));
  // The first frame may have made channels.
  ASSIGN_OR_RETURN(const model::BlockPtr animation,
                   transaction.snapshot().Block(targets[0].animation->id()));
  for (KeyTarget& target : targets) target.animation = animation;
  const edit::Result done =
      CarryOut(transaction, keys, {animation, subject}, [&](const model::Snapshot& snapshot) {
        return PlanTogether(snapshot, query, keys.edits(), targets);
      });
  if (model::ReasonOf(done.status()) == v1::ERROR_REASON_UNSOLVABLE)
    return KeySingly(transaction, keys.edits());
  RETURN_IF_ERROR(done.status());
  return done->key_count();
}

}  // namespace

edit::Result Apply(edit::Transaction& transaction, const v1::AdjustPoses& edit) {
  RETURN_IF_ERROR(Check(edit));
  const model::Snapshot before = transaction.Frozen();
  v1::ChannelSelector place = edit.channels();
  ASSIGN_OR_RETURN(const model::BlockPtr animation, FindAnimation(before, place.animation()));
  ASSIGN_OR_RETURN(const model::BlockPtr subject,
                   edit.player().empty() ? animation : FindPlayer(before, edit.player(), *animation, place));
  ASSIGN_OR_RETURN(std::vector<KeyTarget> targets,
                   FindKeyTargets(before, place, SpanOf(edit.frames())));
  v1::PoseQuery query;
  query.set_subject(subject->id());
  if (edit.player().empty()) query.set_slot(targets.front().slot->slot().id());
  if (!edit.player().empty()) {
    ASSIGN_OR_RETURN(const auto own_joints, PairJoints(before, query));
    for (KeyTarget& target : targets) target.own_joints = own_joints;
  }
  v1::AdjustPoses named = edit;
  RETURN_IF_ERROR(NameAsShown(targets.front(), named));
  ASSIGN_OR_RETURN(Adjuster adjuster, Adjuster::Open(before, named, query));

  // The first frame goes through KeyVisible, which checks the values. So do discrete ones.
  edit::Edits singly;
  v1::Draft together;
  for (int i = 0; i < edit.frames_size(); ++i) {
    ASSIGN_OR_RETURN(v1::KeyVisible keys,
                     adjuster.KeysAt(edit.frames(i), edit.weights().empty() ? 1 : edit.weights(i)));
    const auto values = std::exchange(*keys.mutable_values(), {});
    v1::KeyVisible numbers = keys;
    for (const v1::VisibleValue& value : values)
      *(i == 0 || adjuster.IsDiscrete(value) ? keys : numbers).add_values() = value;
    if (!keys.values().empty()) *singly.Add()->mutable_key_visible() = std::move(keys);
    if (!numbers.values().empty())
      *together.add_edits()->mutable_key_visible() = std::move(numbers);
  }
  ASSIGN_OR_RETURN(const int64_t first, KeySingly(transaction, singly));
  ASSIGN_OR_RETURN(const int64_t rest,
                   KeyTogether(transaction, query, together, std::span(targets).subspan(1)));
  v1::EditResult result;
  result.set_key_count(first + rest);
  return result;
}

}  // namespace pegbar::tools
