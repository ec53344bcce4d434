#include "server/model/selection.h"

#include <algorithm>

#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/text.h"

namespace pegbar::model {
namespace {

struct PosedSlot {
  Id id;
  std::shared_ptr<const Joints> joints;  // Null without a skeleton.
};

absl::StatusOr<std::vector<PosedSlot>> SelectSlots(const Snapshot& snapshot,
                                                   const DataBlock& animation,
                                                   const v1::ChannelSelector& selector) {
  std::vector<RecordPtr> records = animation.Slots();
  if (!selector.slot().empty()) {
    ASSIGN_OR_RETURN(const RecordPtr only, FindSlot(animation, selector.slot()));
    records = {only};
  }
  std::vector<PosedSlot> slots;
  for (const RecordPtr& record : records) {
    PosedSlot& slot = slots.emplace_back(PosedSlot{record->slot().id(), nullptr});
    ASSIGN_OR_RETURN(slot.joints, LoadJoints(snapshot, record->slot().skeleton()));
  }
  for (const std::string& joint : selector.subtrees()) {
    const auto has_joint = [&](const PosedSlot& slot) {
      return slot.joints && slot.joints->position_by_name.contains(joint);
    };
    if (std::ranges::any_of(slots, has_joint)) continue;
    return NotFound("no skeleton of ", Describe(animation), " has a joint called ", Quoted(joint));
  }
  return slots;
}

bool HangsFrom(const Joints& joints, const std::string& joint,
               const std::vector<std::string>& roots) {
  const auto found = joints.position_by_name.find(joint);
  if (found == joints.position_by_name.end()) return false;
  for (const v1::Joint* at = &joints.list[found->second];; at = &joints.list[at->parent()]) {
    if (std::ranges::find(roots, at->name()) != roots.end()) return true;
    if (!at->has_parent()) return false;
  }
}

}  // namespace

absl::Status CountEntries(const DataBlock& animation, const v1::ChannelSelector& selector,
                          int& room) {
  room -= selector.paths_size() + selector.subtrees_size() + selector.patterns_size() +
          selector.sets_size();
  if (room < 0) {
    return LimitExceeded("a selector or mask has over ", kMaxSelectorEntries,
                         " entries, counting those of its channel sets");
  }
  for (const std::string& name : selector.sets()) {
    ASSIGN_OR_RETURN(const RecordPtr set, FindChannelSet(animation, name));
    RETURN_IF_ERROR(CountEntries(animation, set->channel_set().channels(), room));
  }
  return absl::OkStatus();
}

absl::StatusOr<ChannelMatcher> ChannelMatcher::Make(const DataBlock& animation,
                                                    const v1::ChannelSelector& selector) {
  int room = kMaxSelectorEntries;
  RETURN_IF_ERROR(CountEntries(animation, selector, room));
  ChannelMatcher matcher;
  if (!selector.slot().empty()) {
    ASSIGN_OR_RETURN(const RecordPtr slot, FindSlot(animation, selector.slot()));
    matcher.slot_ = slot->slot().id();
  }
  for (const std::string& text : selector.paths()) {
    ASSIGN_OR_RETURN(matcher.paths_.emplace_back(), ParsePath(text));
  }
  matcher.subtrees_.assign(selector.subtrees().begin(), selector.subtrees().end());
  for (const std::string& pattern : selector.patterns()) {
    if (pattern.size() > kMaxPathBytes) {
      return LimitExceeded("a pattern is longer than ", kMaxPathBytes, " bytes");
    }
    matcher.patterns_.push_back(pattern);
  }
  for (const std::string& name : selector.sets()) {
    ASSIGN_OR_RETURN(const RecordPtr set, FindChannelSet(animation, name));
    ASSIGN_OR_RETURN(matcher.sets_.emplace_back(), Make(animation, set->channel_set().channels()));
  }
  return matcher;
}

bool ChannelMatcher::TakesIn(const Candidate& candidate) const {
  if (!slot_.empty() && slot_ != candidate.slot) return false;
  if (paths_.empty() && subtrees_.empty() && patterns_.empty() && sets_.empty()) return true;
  const auto is_beneath = [&](const Path& path) {
    if (!path.index) return IsWithin(candidate.property, path.property);
    if (candidate.property == path.property) return candidate.component == path.index;
    return IsWithin(candidate.property, path.ToString());
  };
  const auto fits = [&](const std::string& pattern) {
    const Path path{.property = std::string(candidate.property), .index = candidate.component};
    return Fits(path.property, pattern) || (path.index && Fits(path.ToString(), pattern));
  };
  return std::ranges::any_of(paths_, is_beneath) || std::ranges::any_of(patterns_, fits) ||
         std::ranges::any_of(sets_, [&](const auto& set) { return set.TakesIn(candidate); }) ||
         (candidate.joints && HangsFrom(*candidate.joints, candidate.joint, subtrees_));
}

absl::Status ResolveSelector(const Snapshot& snapshot, const DataBlock& animation,
                             v1::ChannelSelector& selector) {
  selector.clear_animation();
  RETURN_IF_ERROR(ChannelMatcher::Make(animation, selector).status());
  ASSIGN_OR_RETURN(const std::vector<PosedSlot> slots, SelectSlots(snapshot, animation, selector));
  if (!selector.slot().empty()) selector.set_slot(slots.front().id);
  for (std::string& name : *selector.mutable_sets()) {
    ASSIGN_OR_RETURN(const RecordPtr set, FindChannelSet(animation, name));
    name = set->channel_set().id();
  }
  return absl::OkStatus();
}

absl::Status CheckKeptSelectors(const records::Record& record) {
  const auto check = [](const v1::ChannelSelector& selector, const char* keeper) {
    if (selector.layer().empty() && selector.strip().empty()) return absl::OkStatus();
    return InvalidValue(keeper, " cannot name a ", selector.layer().empty() ? "strip" : "layer",
                        "; it chooses channels by slot and path, wherever their keys lie");
  };
  for (const v1::MaskEntry& entry : record.layer().settings().mask())
    RETURN_IF_ERROR(check(entry.channels(), "a mask"));
  return check(record.channel_set().settings().channels(), "a channel set");
}

absl::StatusOr<std::vector<RecordPtr>> SelectChannels(const Snapshot& snapshot,
                                                      const DataBlock& animation,
                                                      const v1::ChannelSelector& selector) {
  ASSIGN_OR_RETURN(const std::vector<PosedSlot> slots, SelectSlots(snapshot, animation, selector));
  ASSIGN_OR_RETURN(const ChannelMatcher matcher, ChannelMatcher::Make(animation, selector));
  std::vector<RecordPtr> chosen;
  const auto choose = [&](const Id& owner, std::string_view slot, const Joints* joints) {
    for (const RecordPtr& channel : animation.Scan(ChannelPrefix(owner, slot))) {
      const Path& path = channel->path;
      if (matcher.TakesIn({slot, joints, path.property, path.joint, channel->Component()})) {
        chosen.push_back(channel);
      }
    }
  };
  const auto choose_in = [&](const RecordPtr& strip) {
    choose(strip->strip().id(), kOfStrip, nullptr);
    if (!strip->strip().has_keyframe()) return;
    for (const PosedSlot& slot : slots) choose(strip->strip().id(), slot.id, slot.joints.get());
  };
  if (!selector.strip().empty()) {
    ASSIGN_OR_RETURN(const RecordPtr only,
                     FindStrip(animation, selector.layer(), selector.strip()));
    choose_in(only);
    return chosen;
  }
  ASSIGN_OR_RETURN(const std::vector<RecordPtr> layers, SelectLayers(animation, selector.layer()));
  for (const RecordPtr& layer : layers) {
    choose(layer->layer().id(), kOfLayer, nullptr);
    std::ranges::for_each(animation.StripsOf(layer->layer().id()), choose_in);
  }
  if (selector.layer().empty()) std::ranges::for_each(animation.StripsOf({}), choose_in);
  return chosen;
}

}  // namespace pegbar::model
