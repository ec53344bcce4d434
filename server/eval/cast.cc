#include "server/eval/cast.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/rig.h"

namespace pegbar::eval {
namespace {

using model::BlockPtr;
using model::Referent;
using model::Text;

std::string PrefixOf(const std::string& label) {
  return label.ends_with(':') ? label : label + ":";
}

absl::Status TakeRig(const model::Snapshot& snapshot, const v1::Reference& rig, Member& member) {
  if (member.rig || rig.data_block().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(member.rig, Follow(snapshot, rig));
  return absl::OkStatus();
}

class CastFinder {
 public:
  explicit CastFinder(const Referent& subject) : subject_(subject) {}

  absl::StatusOr<std::vector<Member>> Find() && {
    RETURN_IF_ERROR(Show(subject_, 0).status());
    return std::move(members_);
  }

 private:
  // Adds it after its parents, unless it is there, and returns its position.
  absl::StatusOr<int> Add(const Referent& referent, int depth) {
    const model::DataBlock& block = *referent.block;
    const model::Digest key = model::DigestOf(block.id(), referent.snapshot.identity());
    if (const auto known = positions_.find(key); known != positions_.end()) return known->second;
    if (depth > model::kMaxParentDepth) {
      return model::LimitExceeded(Describe(block), " lies more than ", model::kMaxParentDepth,
                                  " parents or collections deep in ", Describe(*subject_.block));
    }
    ASSIGN_OR_RETURN(Member member, MemberFor(referent));
    member.shown = false;
    if (referent.block != subject_.block) {
      const bool object = block.settings().has_object();
      if (!object) member.label = Text(model::TypeName(block.type()), "/", block.name());
      member.prefix = PrefixOf(member.label);
    }
    if (const v1::Object& object = block.settings().object(); object.has_parent()) {
      ASSIGN_OR_RETURN(const Referent parent, Follow(referent.snapshot, object.parent()));
      ASSIGN_OR_RETURN(member.parent, Add(parent, depth + 1));
      member.parent_joint = object.parent_joint();
    }
    members_.push_back(std::move(member));
    return positions_[key] = static_cast<int>(members_.size()) - 1;
  }

  absl::StatusOr<int> Show(const Referent& referent, int depth) {
    ASSIGN_OR_RETURN(const int position, Add(referent, depth));
    if (std::exchange(members_[position].shown, true)) return position;
    const v1::DataBlock& settings = referent.block->settings();
    std::vector<const v1::Reference*> within = {&settings.object().data(),
                                                &settings.object().active_material()};
    for (const auto* list : {&settings.collection().objects(), &settings.collection().children(),
                             &settings.scene().collections()}) {
      for (const v1::Reference& reference : *list) within.push_back(&reference);
    }
    for (const v1::Reference* reference : within) {
      if (reference->data_block().empty()) continue;
      ASSIGN_OR_RETURN(const Referent next, Follow(referent.snapshot, *reference));
      ASSIGN_OR_RETURN(const int held, Show(next, depth + 1));
      members_[position].holds.push_back(held);
    }
    return position;
  }

  const Referent& subject_;
  std::vector<Member> members_;
  absl::flat_hash_map<model::Digest, int> positions_;
};

absl::StatusOr<std::vector<Member>> SlotsOf(const Referent& animation, const std::string& only) {
  std::vector<model::RecordPtr> slots = animation.block->Slots();
  if (!only.empty()) {
    ASSIGN_OR_RETURN(const model::RecordPtr slot, model::FindSlot(*animation.block, only));
    slots = {slot};
  }
  std::vector<Member> members;
  absl::flat_hash_map<model::Id, int> positions;
  for (const model::RecordPtr& slot : slots) {
    // It and those of its parents that are not there yet, from the bottom up.
    std::vector<model::RecordPtr> chain;
    for (model::RecordPtr each = slot; each && positions.emplace(each->slot().id(), -1).second;
         each = animation.block->Find(model::SlotKey(each->slot().parent()))) {
      chain.push_back(each);
    }
    for (; !chain.empty(); chain.pop_back()) {
      const v1::Slot& each = chain.back()->slot();
      ASSIGN_OR_RETURN(Member member, MemberFor(animation, each));
      member.shown = only.empty() || chain.size() == 1;
      if (slots.size() > 1 || !member.shown) member.prefix = PrefixOf(member.label);
      if (const auto parent = positions.find(each.parent()); parent != positions.end())
        member.parent = parent->second;
      positions[each.id()] = static_cast<int>(members.size());
      members.push_back(std::move(member));
    }
  }
  return members;
}

v1::FrameRate RateFor(const model::DataBlock& subject, const std::vector<Member>& members) {
  if (subject.settings().has_animation() || subject.settings().has_scene()) return RateOf(subject);
  for (const bool shown : {true, false}) {
    for (const Member& member : members) {
      if (member.casting && member.shown == shown) return RateOf(*member.casting->played.block);
    }
  }
  v1::FrameRate rate;
  rate.set_numerator(model::kDefaultFrameRate);
  rate.set_denominator(1);
  return rate;
}

}  // namespace

absl::StatusOr<BlockPtr> FindSubject(const model::Snapshot& snapshot, const std::string& address) {
  return model::FindPreferring(snapshot, address,
                               {v1::DATA_BLOCK_TYPE_ANIMATION, v1::DATA_BLOCK_TYPE_OBJECT});
}

absl::StatusOr<Member> MemberFor(const Referent& referent) {
  const v1::DataBlock& settings = referent.block->settings();
  Member member{.block = referent.block,
                .label = settings.name(),
                .spatial = settings.has_object() || settings.has_skeleton()};
  v1::Reference skeleton = settings.object().skeleton();
  if (settings.has_skeleton()) skeleton.set_data_block(settings.id());
  ASSIGN_OR_RETURN(member.skeleton, Skeleton::Load(referent.snapshot, skeleton));
  RETURN_IF_ERROR(TakeRig(referent.snapshot, model::RigOf(settings), member));
  if (!settings.has_assignment()) return member;
  const v1::Assignment& assignment = settings.assignment();
  ASSIGN_OR_RETURN(const Referent played, Follow(referent.snapshot, assignment.animation()));
  if (played.block->is_placeholder()) return member;
  ASSIGN_OR_RETURN(const model::RecordPtr slot, model::FindSlot(*played.block, assignment.slot()));
  if (!member.skeleton) {
    ASSIGN_OR_RETURN(member.skeleton, Skeleton::Load(played.snapshot, slot->slot().skeleton()));
  }
  RETURN_IF_ERROR(TakeRig(played.snapshot, slot->slot().rig(), member));
  member.casting = {played, slot->slot().id(), member.skeleton, assignment.joint_namespace()};
  return member;
}

absl::StatusOr<Member> MemberFor(const Referent& animation, const v1::Slot& slot) {
  Member member{.label = slot.label(),
                .spatial = slot.type() == v1::DATA_BLOCK_TYPE_OBJECT ||
                           slot.type() == v1::DATA_BLOCK_TYPE_SKELETON};
  ASSIGN_OR_RETURN(member.skeleton, Skeleton::Load(animation.snapshot, slot.skeleton()));
  RETURN_IF_ERROR(TakeRig(animation.snapshot, slot.rig(), member));
  member.casting = {animation, slot.id(), member.skeleton};
  return member;
}

absl::StatusOr<Cast> FindCast(const Referent& subject, const std::string& slot) {
  const bool animation = subject.block->settings().has_animation();
  if (!animation && !slot.empty()) {
    return model::InvalidValue(Describe(*subject.block), " has no slots to choose from");
  }
  Cast cast;
  ASSIGN_OR_RETURN(cast.members, animation ? SlotsOf(subject, slot) : CastFinder(subject).Find());
  cast.rate = RateFor(*subject.block, cast.members);
  return cast;
}

absl::StatusOr<Referent> SubjectOf(const model::Snapshot& snapshot, const v1::PoseQuery& query) {
  ASSIGN_OR_RETURN(BlockPtr stored, FindSubject(snapshot, query.subject()));
  return model::ResolveOverride({snapshot, std::move(stored)});
}

absl::StatusOr<std::optional<v1::FrameRange>> PlayedRange(const model::Snapshot& snapshot,
                                                          const v1::PoseQuery& query) {
  ASSIGN_OR_RETURN(const Referent subject, SubjectOf(snapshot, query));
  if (const v1::Scene& scene = subject.block->settings().scene(); scene.has_range())
    return scene.range();
  ASSIGN_OR_RETURN(const Cast cast, FindCast(subject, query.slot()));
  std::optional<v1::FrameRange> all;
  absl::flat_hash_set<const model::DataBlock*> seen;
  for (const Member& member : cast.members) {
    if (!member.casting || !seen.insert(member.casting->played.block.get()).second) continue;
    const Referent& played = member.casting->played;
    ASSIGN_OR_RETURN(const auto keys, model::KeyRangeOf(played.snapshot, *played.block));
    if (keys) Cover(*keys, {RateOf(*played.block), cast.rate}, all);
  }
  return all;
}

void Cover(const v1::FrameRange& more, const model::RateChange& rate,
           std::optional<v1::FrameRange>& range) {
  const auto converted = [&](double frame) {
    return rate.none()
               ? frame
               : std::clamp(model::Snap(rate.Forward(frame)), -model::kMaxFrame, model::kMaxFrame);
  };
  v1::FrameRange both;
  both.set_start(std::min(converted(more.start()), range ? range->start() : HUGE_VAL));
  both.set_end(std::max(converted(more.end()), range ? range->end() : -HUGE_VAL));
  range = both;
}

}  // namespace pegbar::eval
