#include "server/eval/rig/runner.h"

#include <cmath>
#include <limits>

#include "server/model/rig.h"
#include "server/solve/rotation.h"

namespace pegbar::eval {
namespace {

using Code = RigOp::Code;

// The nearest of so many cases. NaN is the first.
int CaseOf(double index, int cases) {
  return index > 0 ? static_cast<int>(std::min(index + 0.5, cases - 1.0)) : 0;
}

}  // namespace

RigRunner::RigRunner(const Program& program)
    : program_(program),
      rigging_(*program.rigging),
      poses_(rigging_.rows),
      registers_(rigging_.registers),
      bones_(rigging_, poses_.data()),
      solver_(rigging_.most_solved),
      unsolved_(rigging_.most_solved) {}

void RigRunner::Play(double frame, PageSet& pages, Row* spare) {
  for (size_t i = 0; i < program_.performers.size(); ++i) {
    if (Row* pose = PoseOf(i)) PlayLayers(program_.performers[i], frame, pages, pose, spare);
  }
}

void RigRunner::Pose() {
  bones_.Forget();
  for (const RigInstance& rig : rigging_.instances) {
    if (rig.chooser >= 0 && At(poses_.data(), rig.chooser) != rig.code) continue;
    for (int at = rig.ops.begin; at < rig.ops.end; ++at) at += Do(rigging_.ops[at]);
  }
}

void RigRunner::Run(OpRange range) {
  bones_.Forget();
  for (int at = range.begin; at < range.end; ++at) at += Do(rigging_.ops[at]);
}

double RigRunner::WeightOf(const RigOp& op) const {
  if (op.weight == kAbsent) return 1;
  const double weight = Find(op.weight)->number();
  return weight > 0 ? std::min(weight, 1.0) : 0;
}

int RigRunner::Do(const RigOp& op) {
  switch (op.code) {
    case Code::kNothing:
      break;
    case Code::kReadWorld:
      registers_[op.out] = bones_.World(op.bones[0]);
      break;
    case Code::kReadLocal:
      registers_[op.out] = RigValue::Of(bones_.Local(op.bones[0]));
      break;
    case Code::kReadProperty:
      if (rigging_.fields[op.first].place < 0) registers_[op.out] = *Find(op.in[0]);
      ReadProperty(rigging_.fields[op.first], registers_[op.out]);
      break;
    case Code::kWriteProperty:
      WriteProperty(rigging_.fields[op.first], *Find(op.in[0]), WeightOf(op));
      break;
    case Code::kMath:
      Calculate(op.math, InputsOf(op), registers_[op.out]);
      break;
    case Code::kPick:
      registers_[op.out] =
          *Find(rigging_.picks[op.first + CaseOf(Find(op.in[0])->number(), op.count)]);
      break;
    case Code::kSkipUnless:
      return CaseOf(Find(op.in[0])->number(), op.cases) == op.first ? 0 : op.count;
    case Code::kSolve:
      Solve(op);
      return op.count;
    default:
      PoseWeighted(op);
  }
  return 0;
}

void RigRunner::ReadProperty(const RigField& field, RigValue& value) const {
  if (field.place < 0) return;
  const auto at = [&](int c) -> double { return At(poses_.data(), field.place + c); };
  if (field.width == 1) {
    value.vector.setConstant(at(0));
  } else if (field.width == 3) {
    value.vector = {at(0), at(1), at(2)};
  } else {
    value.rotation = solve::Normalized({at(0), at(1), at(2), at(3)});
  }
}

void RigRunner::WriteProperty(const RigField& field, RigValue value, double weight) {
  if (field.place < 0 || weight == 0) return;
  if (weight < 1) {
    RigValue old;
    ReadProperty(field, old);
    value.vector = old.vector + weight * (value.vector - old.vector);
    value.rotation = old.rotation.slerp(weight, value.rotation);
  }
  Eigen::Vector4d numbers = Eigen::Vector4d::Zero();
  numbers.head<3>() = value.vector;
  if (field.width == 4) numbers << value.rotation.w(), value.rotation.vec();
  if (field.kind == v1::CHANNEL_KIND_BOOL) numbers[0] = CaseOf(numbers[0], 2);
  if (field.kind == v1::CHANNEL_KIND_INT) numbers[0] = std::floor(numbers[0] + 0.5);
  if (!(numbers.array().abs() <= std::numeric_limits<float>::max()).all()) return;
  for (int c = 0; c < field.width; ++c)
    At(poses_.data(), field.place + c) = static_cast<float>(numbers[c]);
}

void RigRunner::PoseWeighted(const RigOp& op) {
  const double weight = WeightOf(op);
  const RigInputs inputs = InputsOf(op);
  if (weight == 1) {
    PoseBones(op, inputs, bones_);
  } else if (weight > 0) {
    const size_t count = op.code == Code::kTwoBone ? 3 : 1;
    std::array<solve::Transform, 3> before;
    for (size_t i = 0; i < count; ++i) before[i] = bones_.Local(op.bones[i]);
    PoseBones(op, inputs, bones_);
    for (size_t i = 0; i < count; ++i) bones_.Weaken(op.bones[i], before[i], weight);
  }
  if (op.out != kAbsent)
    registers_[op.out].vector.setConstant(
        (bones_.World(op.bones[2]).vector - inputs[0]->vector).norm());
}

void RigRunner::Solve(const RigOp& op) {
  const std::span<const RigOp> within(&op + 1, op.count);
  const std::span<const SolvedJoint> joints(rigging_.solved.data() + op.first, op.cases);
  std::array<RigGoal, model::kMaxRigGoals> all{};
  size_t count = 0;
  int position = 0;
  for (const RigOp& each : within) {
    if (!each.is_goal()) continue;
    all[count] = {&each, Find(each.in[0]), WeightOf(each), position++};
    if (all[count].weight > 0) ++count;
  }
  const std::span<const RigGoal> goals(all.data(), count);
  if (const double weight = WeightOf(op); weight > 0) {
    for (size_t j = 0; j < joints.size(); ++j) unsolved_[j] = bones_.Local(joints[j].bone);
    solver_.Solve(joints, goals, bones_, [&] {
      for (const RigOp& each : within) {
        if (!each.is_goal()) PoseWeighted(each);
      }
    });
    for (size_t j = 0; weight < 1 && j < joints.size(); ++j)
      bones_.Weaken(joints[j].bone, unsolved_[j], weight);
  }
  if (op.out != kAbsent)
    registers_[op.out].vector.setConstant(GoalSolver::DistanceLeft(goals, bones_));
}

}  // namespace pegbar::eval
