#include "server/eval/rig/bones.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pegbar::eval {

Bones::Bones(const Rigging& rigging, Row* pose)
    : rigging_(rigging),
      pose_(pose),
      worlds_(rigging.bones.size()),
      known_(rigging.bones.size()),
      stack_(rigging.bones.size()) {}

void Bones::Forget() { std::ranges::fill(known_, 0); }

solve::Transform Bones::Local(int bone) const {
  const Place place = rigging_.bones[bone].place;
  return place < 0 ? solve::Transform() : ReadTransform(pose_, place);
}

const RigValue* Bones::OffsetOf(int bone) const {
  const Operand offset = rigging_.bones[bone].offset;
  return offset == kAbsent ? nullptr : &rigging_.constants[~offset];
}

RigValue Bones::InParent(int bone) const {
  const RigValue* offset = OffsetOf(bone);
  return offset ? *offset * RigValue::Of(Local(bone)) : RigValue::Of(Local(bone));
}

[[gnu::flatten]] void Bones::WorkOut(int bone) {
  size_t waiting = 0;
  for (; bone >= 0 && !known_[bone]; bone = ParentOf(bone)) stack_[waiting++] = bone;
  while (waiting > 0) {
    bone = stack_[--waiting];
    const int parent = ParentOf(bone);
    worlds_[bone] = parent < 0 ? InParent(bone) : worlds_[parent] * InParent(bone);
    known_[bone] = 1;
  }
}

RigValue Bones::Space(int bone) {
  const RigValue* offset = OffsetOf(bone);
  const int parent = ParentOf(bone);
  if (parent < 0) return offset ? *offset : RigValue();
  return offset ? World(parent) * *offset : World(parent);
}

Eigen::Quaterniond Bones::SpaceRotation(int bone) const {
  Eigen::Quaterniond rotation = Eigen::Quaterniond::Identity();
  while (true) {
    if (const RigValue* offset = OffsetOf(bone)) rotation = offset->rotation * rotation;
    bone = ParentOf(bone);
    if (bone < 0) return rotation;
    if (known_[bone]) return worlds_[bone].rotation * rotation;
    rotation = Local(bone).rotation * rotation;
  }
}

void Bones::Write(int bone, int row, std::span<const double> numbers) {
  const auto fits = [](double x) { return std::abs(x) <= std::numeric_limits<float>::max(); };
  const Place place = rigging_.bones[bone].place;
  if (place < 0 || !std::ranges::all_of(numbers, fits)) return;
  Row* rows = pose_ + place / kLanes + row;
  for (const double number : numbers) (rows++)->lane[place % kLanes] = static_cast<float>(number);
  size_t waiting = 0;
  if (known_[bone]) stack_[waiting++] = bone;
  while (waiting > 0) {
    const int stale = stack_[--waiting];
    known_[stale] = 0;
    for (int child = rigging_.bones[stale].first_child; child >= 0;
         child = rigging_.bones[child].next_sibling) {
      if (known_[child]) stack_[waiting++] = child;
    }
  }
}

void Bones::Weaken(int bone, const solve::Transform& before, double weight) {
  const solve::Transform mixed = solve::Mix(before, Local(bone), weight);
  SetLocation(bone, mixed.location);
  SetRotation(bone, mixed.rotation);
  SetScale(bone, mixed.scale);
}

}  // namespace pegbar::eval
