#include "server/eval/rig/linker.h"

#include <algorithm>
#include <ranges>

#include "server/eval/rig/compiler.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

using model::Quoted;
using model::Text;

constexpr size_t kMaxOps = 1 << 19;
constexpr int64_t kMaxWork = 20'000'000;

void MakeUnique(std::vector<int>& list) {
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
}

int OwnTransform(const Figure& figure) {
  return figure.joints ? figure.root_transform : figure.transforms[0];
}

// Null if it cannot hold the field's numbers.
const Property* PropertyOf(const RigField& field, const Figure& figure) {
  const Property& property = figure.properties.at(field.path.property);
  const bool fits = field.path.index.value_or(0) + field.width <= property.width;
  return fits && !model::HasNames(property.kind) ? &property : nullptr;
}

}  // namespace

RigLinker::RigLinker(const Cast& cast, std::vector<RigNeeds>& needs,
                     std::vector<std::string>& warnings)
    : cast_(cast), needs_(needs), warnings_(warnings) {}

absl::Status RigLinker::Compile(const RigChoice& choice) {
  for (int i = 0; i < std::ssize(choice); ++i) {
    for (const std::shared_ptr<const LoadedRig>& rig : choice[i]) {
      RigInstance& instance = rigging_.instances.emplace_back(RigInstance{i, rig->block->id()});
      instance.named = {i};
      RETURN_IF_ERROR(model::WithContext(CompileRig(*rig, *this), Describe(*rig->block)));
      MakeUnique(instance.named);
      MakeUnique(instance.changed);
    }
  }
  Order();
  return absl::OkStatus();
}

absl::Status RigLinker::CheckSize() const {
  if (rigging_.ops.size() + rigging_.constants.size() <= kMaxOps && work_ <= kMaxWork)
    return absl::OkStatus();
  return model::LimitExceeded(
      "the rigs would take too long for one pose; use fewer loops and solves, or evaluate fewer "
      "objects at once");
}

absl::StatusOr<int> RigLinker::FindMember(const std::string& name) {
  RigInstance& instance = rigging_.instances.back();
  if (name.empty()) return instance.performer;
  for (int i = 0, all = members_.empty() ? std::ssize(cast_.members) : 0; i < all; ++i) {
    const Member& each = member(i);
    if (!each.block || each.block->settings().has_object()) members_[{{}, each.label}].push_back(i);
    if (!each.block || !each.casting) continue;
    const model::DataBlock& played = *each.casting->played.block;
    members_[{played.id(), played.Find(model::SlotKey(each.casting->slot))->slot().label()}]
        .push_back(i);
  }
  auto found = members_.find({{}, name});
  if (const auto& own = member(instance.performer).casting; own && found == members_.end())
    found = members_.find({own->played.block->id(), name});
  if (found == members_.end())
    return model::NotFound("no object or slot called ", Quoted(name), " is evaluated with it");
  if (found->second.size() > 1)
    return model::NotFound(found->second.size(), " objects answer to ", Quoted(name));
  instance.named.push_back(found->second[0]);
  return found->second[0];
}

absl::StatusOr<int> RigLinker::FindBone(const v1::RigTarget& target) {
  ASSIGN_OR_RETURN(const int position, FindMember(target.object()));
  const Member& holder = member(position);
  if (!holder.spatial) return model::NotFound(Quoted(holder.label), " has no transform");
  if (target.joint().empty()) return BoneOf(position, -1);
  if (!holder.skeleton.Find(target.joint()))
    return model::NotFound(Quoted(holder.label), " has no joint called ", Quoted(target.joint()));
  return BoneOf(position, holder.skeleton.joints->position_by_name.at(target.joint()));
}

std::pair<int, int> RigLinker::ParentOf(int position, int joint) const {
  const Member& holder = member(position);
  if (joint >= 0) {
    const v1::Joint& own = holder.skeleton.joints->list[joint];
    return {position, own.has_parent() ? own.parent() : -1};
  }
  if (holder.parent < 0) return {-1, -1};
  const Skeleton& above = member(holder.parent).skeleton;
  return {holder.parent, above.Find(holder.parent_joint)
                             ? above.joints->position_by_name.at(holder.parent_joint)
                             : -1};
}

int RigLinker::BoneOf(int position, int joint) {
  std::vector<std::pair<int, int>> missing;
  std::pair at(position, joint);
  for (; at.first >= 0 && !bones_.contains(at); at = ParentOf(at.first, at.second))
    missing.push_back(at);
  int parent = at.first < 0 ? -1 : bones_[at];
  for (const auto& [holder, index] : std::views::reverse(missing)) {
    Bone bone{holder, index, parent};
    const int next = static_cast<int>(rigging_.bones.size());
    if (parent >= 0) bone.next_sibling = std::exchange(rigging_.bones[parent].first_child, next);
    if (index >= 0) {
      const auto& offset = member(holder).skeleton.joints->list[index].offset();
      if (!offset.empty()) bone.offset = AddConstant(RigValue::OfMatrix(offset.data()));
    }
    rigging_.bones.push_back(bone);
    depths_.push_back(parent < 0 ? 1 : depths_[parent] + 1);
    parent = bones_[{holder, index}] = next;
  }
  return parent;
}

int RigLinker::AddField(int position, const model::Path& path, int width, bool written) {
  int& needed = needs_[position].widths[path.property];
  needed = std::max(needed, path.index.value_or(0) + width);
  if (written) rigging_.instances.back().changed.push_back(position);
  rigging_.fields.push_back({position, path, width});
  return static_cast<int>(rigging_.fields.size()) - 1;
}

void RigLinker::NoteChange(int position, model::Role role) {
  const Bone& bone = rigging_.bones[position];
  const std::string owner =
      bone.joint < 0
          ? ""
          : model::JointPath(member(bone.performer).skeleton.joints->list[bone.joint].name());
  needs_[bone.performer].posed.insert(model::TransformPath(owner, role));
  rigging_.instances.back().changed.push_back(bone.performer);
}

Operand RigLinker::AddConstant(const RigValue& value) {
  rigging_.constants.push_back(value);
  return ~static_cast<int>(rigging_.constants.size() - 1);
}

// A member's rigs run after those of its parent, of what it holds, and of what they name. Where
// that goes round, the one that was reached first runs last.
void RigLinker::Order() {
  std::vector<std::vector<int>> earlier(cast_.members.size());
  for (size_t i = 0; i < earlier.size(); ++i) {
    earlier[i] = cast_.members[i].holds;
    if (cast_.members[i].parent >= 0) earlier[i].push_back(cast_.members[i].parent);
  }
  for (const RigInstance& instance : rigging_.instances)
    std::ranges::copy(instance.named, std::back_inserter(earlier[instance.performer]));
  std::vector<int> ranks(earlier.size(), -1);
  int rank = 0;
  for (int first = 0; first < std::ssize(earlier); ++first) {
    // Each with how many of its earlier ones have been reached.
    std::vector<std::pair<int, size_t>> open;
    const auto reach = [&](int position) {
      if (ranks[position] >= 0) return;
      ranks[position] = 0;
      open.emplace_back(position, 0);
    };
    for (reach(first); !open.empty();) {
      const auto [position, reached] = open.back();
      if (reached < earlier[position].size()) {
        ++open.back().second;
        reach(earlier[position][reached]);
        continue;
      }
      ranks[position] = rank++;
      open.pop_back();
    }
  }
  std::ranges::stable_sort(rigging_.instances, {},
                           [&](const RigInstance& each) { return ranks[each.performer]; });
}

void RigLinker::WarnOfUnfitKeys(std::span<const Performer> performers) {
  for (const RigField& field : rigging_.fields) {
    const Figure& figure = performers[field.performer].figure;
    if (PropertyOf(field, figure)) continue;
    Warn(Text(Quoted(field.path.property), " of ", Quoted(member(field.performer).label),
              " is keyed as ", model::KindName(figure.properties.at(field.path.property).kind),
              ", and a rig that needs ", model::Describe(model::RigTypeOf(field.width)),
              " there leaves it alone"));
  }
}

// Returns which performers the others have to do with.
std::vector<bool> RigLinker::DropIdle(const Program& program) {
  std::vector<bool> used(program.performers.size());
  const auto matters = [&](int i) {
    return used[i] || !program.performers[i].picks.empty() ||
           !program.performers[i].children.empty();
  };
  std::vector<RigInstance> kept;
  for (RigInstance& instance : std::views::reverse(rigging_.instances)) {
    if (!matters(instance.performer) && std::ranges::none_of(instance.changed, matters)) continue;
    for (int i : instance.named) {
      for (; i >= 0 && !used[i]; i = member(i).parent) used[i] = true;
    }
    kept.push_back(std::move(instance));
  }
  std::ranges::reverse(kept);
  rigging_.instances = std::move(kept);
  return used;
}

std::shared_ptr<const Rigging> RigLinker::Link(Program& program) && {
  const std::vector<bool> used = DropIdle(program);
  if (rigging_.instances.empty()) return nullptr;
  for (size_t i = 0; i < used.size(); ++i) {
    rigging_.first_rows.push_back(used[i] ? rigging_.rows : -1);
    if (used[i]) rigging_.rows += program.performers[i].figure.shape.rows;
  }
  const auto among_all = [&](int performer, Place place) {
    return rigging_.first_rows[performer] * kLanes + place;
  };
  for (Bone& bone : rigging_.bones) {
    const Figure& figure = program.performers[bone.performer].figure;
    const int transform = bone.joint < 0 ? OwnTransform(figure) : figure.transforms[bone.joint];
    if (transform >= 0) bone.place = among_all(bone.performer, PlaceOf(transform, 0));
  }
  for (RigField& field : rigging_.fields) {
    const Property* property = PropertyOf(field, program.performers[field.performer].figure);
    if (!property) continue;
    field.place = among_all(field.performer, property->place + field.path.index.value_or(0));
    field.kind = property->kind;
  }
  const std::vector<std::string>& names = program.names.names();
  for (RigInstance& instance : rigging_.instances) {
    const Property* chooser = ChooserOf(program.performers[instance.performer].figure);
    if (!chooser) continue;
    instance.chooser = among_all(instance.performer, chooser->place);
    // Keys that never play have no code, and then nor does any pose hold this one.
    instance.code = static_cast<float>(std::ranges::find(names, instance.rig) - names.begin());
  }
  return std::make_shared<const Rigging>(std::move(rigging_));
}

}  // namespace pegbar::eval
