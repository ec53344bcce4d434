#include "server/model/lookup.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"
#include "server/model/index.h"

namespace pegbar::model {
namespace {

using GetName = const std::string& (*)(const Record&);

absl::StatusOr<RecordPtr> FindPart(const DataBlock& animation, std::string_view prefix,
                                   std::string_view noun, GetName name_of,
                                   std::string_view wanted) {
  if (const std::optional<Id> id = ParseId(wanted)) {
    if (RecordPtr part = animation.Find(Text(prefix, *id))) return part;
  }
  if (animation.is_placeholder()) {
    return Error(v1::ERROR_REASON_LIBRARY_ABSENT, DescribeAbsence(animation));
  }
  const std::span<const RecordPtr> parts = animation.Scan(prefix);
  if (wanted.empty() && parts.size() == 1) return parts.front();
  const auto is_wanted = [&](const RecordPtr& part) { return name_of(*part) == wanted; };
  const auto found = wanted.empty() ? parts.end() : std::ranges::find_if(parts, is_wanted);
  if (found != parts.end()) {
    if (prefix != kEventPrefix || std::none_of(found + 1, parts.end(), is_wanted)) return *found;
    return Error(v1::ERROR_REASON_AMBIGUOUS, Describe(animation), " has several events called ",
                 Quoted(wanted), "; use an id");
  }
  if (parts.empty()) {
    return NotFound(Describe(animation), " has no ", noun,
                    wanted.empty() ? "" : Text(" ", Quoted(wanted)), "; it has no ", noun,
                    "s at all, so add one first");
  }
  std::vector<std::string> names;
  for (const RecordPtr& part : parts) {
    names.push_back(name_of(*part).empty() ? part->key.substr(1) : name_of(*part));
  }
  std::ranges::sort(names);
  if (wanted.empty()) {
    return Error(v1::ERROR_REASON_AMBIGUOUS, Describe(animation), " has several ", noun,
                 "s; name one of ", ListNames(names));
  }
  return NotFound(Describe(animation), " has no ", noun, " ", Quoted(wanted), "; it has ",
                  ListNames(names, wanted));
}

bool IsEmpty(const DataBlock& animation, const v1::Strip& strip) {
  return strip.has_keyframe() && animation.Scan(ChannelPrefix(strip.id())).empty();
}

// The strip that an address without one means.
absl::StatusOr<RecordPtr> DefaultStrip(const DataBlock& animation, const Record& layer,
                                       bool for_own_channel) {
  const std::vector<RecordPtr> all = animation.StripsOf(layer.layer().id());
  std::vector<RecordPtr> fit = all;
  std::erase_if(fit, [&](const RecordPtr& r) {
    return for_own_channel ? all.size() > 1 && IsEmpty(animation, r->strip())
                           : !r->strip().has_keyframe();
  });
  // The strip that a layer is made with gives way to one that was added.
  const auto is_unused = [&](const RecordPtr& r) {
    const v1::Strip& strip = r->strip();
    return strip.name().empty() && !strip.has_start() && !strip.has_end() &&
           IsEmpty(animation, strip);
  };
  if (!std::ranges::all_of(fit, is_unused)) std::erase_if(fit, is_unused);
  if (fit.size() == 1) return fit.front();
  if (fit.empty() && !for_own_channel) {
    return NotFound(Describe(animation, layer.key), " has no keyframe strip; add one first");
  }
  std::vector<std::string> names;
  for (const RecordPtr& r : fit.empty() ? all : fit) {
    names.push_back(r->strip().name().empty() ? r->strip().id() : r->strip().name());
  }
  return Error(v1::ERROR_REASON_AMBIGUOUS, Describe(animation, layer.key),
               " has several strips; name one of ", ListNames(names));
}

absl::Status CheckOwnPath(const Path& path) {
  for (const std::string_view own :
       {kInfluencePath, kChoicePath, kStripInfluencePath, kFadePath, kTimePath}) {
    if (path.ToString() == own) return absl::OkStatus();
  }
  return Error(v1::ERROR_REASON_INVALID_PATH, Quoted(path.ToString()),
               " cannot be keyed; of a layer's and strip's settings, only ", kInfluencePath, ", ",
               kChoicePath, ", ", kStripInfluencePath, ", ", kFadePath, " and ", kTimePath, " can");
}

}  // namespace

absl::StatusOr<RecordPtr> FindLayer(const DataBlock& animation, std::string_view layer) {
  const GetName name = [](const Record& r) -> const std::string& { return r.layer().name(); };
  return FindPart(animation, kLayerPrefix, "layer", name, layer);
}

absl::StatusOr<RecordPtr> FindSlot(const DataBlock& animation, std::string_view slot) {
  const GetName label = [](const Record& r) -> const std::string& { return r.slot().label(); };
  return FindPart(animation, kSlotPrefix, "slot", label, slot);
}

absl::StatusOr<RecordPtr> FindChannelSet(const DataBlock& animation, std::string_view set) {
  const GetName name = [](const Record& r) -> const std::string& { return r.channel_set().name(); };
  return FindPart(animation, kChannelSetPrefix, "channel set", name, set);
}

absl::StatusOr<RecordPtr> FindNamedRange(const DataBlock& animation, std::string_view range) {
  const GetName name = [](const Record& r) -> const std::string& { return r.named_range().name(); };
  return FindPart(animation, kNamedRangePrefix, "named range", name, range);
}

absl::StatusOr<RecordPtr> FindEvent(const DataBlock& animation, std::string_view event) {
  const GetName name = [](const Record& r) -> const std::string& { return r.event().name(); };
  return FindPart(animation, kEventPrefix, "event", name, event);
}

absl::StatusOr<RecordPtr> FindStrip(const DataBlock& animation, std::string_view strip) {
  const GetName name = [](const Record& r) -> const std::string& { return r.strip().name(); };
  absl::StatusOr<RecordPtr> found = FindPart(animation, kStripPrefix, "strip", name, strip);
  if (found.ok() || strip.empty()) return found;
  const absl::StatusOr<RecordPtr> layer = FindLayer(animation, strip);
  return layer.ok() ? DefaultStrip(animation, **layer, true) : found;
}

absl::StatusOr<RecordPtr> FindStrip(const DataBlock& animation, std::string_view layer,
                                    std::string_view strip) {
  ASSIGN_OR_RETURN(RecordPtr found, FindStrip(animation, strip));
  if (layer.empty()) return found;
  ASSIGN_OR_RETURN(const RecordPtr around, FindLayer(animation, layer));
  if (around->layer().id() == found->Holder()) return found;
  return NotFound(Describe(animation, around->key), " has no strip ", Quoted(strip));
}

RecordPtr MatchingSlot(const DataBlock& animation, const v1::Slot& slot, const DataBlock& source) {
  const std::span<const RecordPtr> offered = source.Scan(kSlotPrefix);
  const bool only = offered.size() == 1 && animation.Scan(kSlotPrefix).size() == 1;
  for (const RecordPtr& other : offered) {
    if ((only || other->slot().label() == slot.label()) && other->slot().type() == slot.type()) {
      return other;
    }
  }
  return nullptr;
}

std::vector<RecordPtr> ChannelPlace::Channels() const {
  const std::string_view no_slot = strip ? kOfStrip : kOfLayer;
  const std::span<const RecordPtr> channels =
      animation->Scan(ChannelPrefix(strip ? strip->strip().id() : layer->layer().id(),
                                    slot ? slot->slot().id() : no_slot, path.property));
  return {channels.begin(), channels.end()};
}

absl::StatusOr<ChannelPlace> FindChannelPlace(const Snapshot& snapshot,
                                              const v1::ChannelAddress& address) {
  ChannelPlace place;
  ASSIGN_OR_RETURN(place.animation, FindAnimation(snapshot, address.animation()));
  const DataBlock& animation = *place.animation;
  if (address.strip().empty()) {
    ASSIGN_OR_RETURN(place.layer, FindLayer(animation, address.layer()));
  } else {
    ASSIGN_OR_RETURN(place.strip, FindStrip(animation, address.layer(), address.strip()));
    place.layer = animation.Find(LayerKey(place.strip->Holder()));
  }
  ASSIGN_OR_RETURN(place.path, ParsePath(address.path()));
  const bool of_layer = place.path.property.starts_with("layer.");
  const bool of_strip = place.path.property.starts_with("strip.");
  if (of_layer || of_strip) RETURN_IF_ERROR(CheckOwnPath(place.path));
  if (of_layer) {
    if (!place.layer) return InvalidValue(Describe(animation, place.strip->key), " is in no layer");
    place.strip = nullptr;
    return place;
  }
  if (!place.strip) {
    ASSIGN_OR_RETURN(place.strip, DefaultStrip(animation, *place.layer, of_strip));
  }
  if (of_strip) return place;
  if (!place.strip->strip().has_keyframe()) {
    return InvalidValue(Describe(animation, place.strip->key),
                        " is no keyframe strip; key what it plays, or a layer above");
  }
  ASSIGN_OR_RETURN(place.slot, FindSlot(animation, address.slot()));
  return place;
}

absl::StatusOr<RecordPtr> FindChannel(const ChannelPlace& place) {
  std::vector<std::string> paths;
  for (const RecordPtr& channel : place.Channels()) {
    const bool whole = channel->channel().kind() != v1::CHANNEL_KIND_FCURVE;
    if (channel->path.index == place.path.index ||
        (!whole && !channel->path.index && place.path.index == 0)) {
      return channel;
    }
    paths.push_back(channel->channel().path());
  }
  return NotFound(Describe(*place.animation, (place.layer ? place.layer : place.strip)->key),
                  " has no channel ", Quoted(place.path.ToString()),
                  paths.empty() ? "" : "; it has ", ListNames(paths));
}

absl::StatusOr<std::vector<BlockPtr>> UsersOf(const Snapshot& snapshot, const Id& id,
                                              size_t limit) {
  ASSIGN_OR_RETURN(const std::vector<std::string> entries,
                   snapshot.ScanIndex(ReferrersPrefix(id), "", limit));
  std::vector<BlockPtr> users;
  absl::flat_hash_set<Id> seen;
  for (const std::string& entry : entries) {
    const Id user = BlockOfIndexEntry(entry);
    if (!seen.insert(user).second) continue;
    ASSIGN_OR_RETURN(users.emplace_back(), snapshot.Block(user));
  }
  return users;
}

absl::StatusOr<std::vector<BlockPtr>> PlayersOf(const Snapshot& snapshot, const Id& animation) {
  ASSIGN_OR_RETURN(
      const std::vector<std::string> entries,
      snapshot.ScanIndex(Text(ReferrersPrefix(animation), kHeaderKey), "", kAllEntries));
  std::vector<BlockPtr> players;
  for (const std::string& entry : entries) {
    ASSIGN_OR_RETURN(BlockPtr player, snapshot.Block(BlockOfIndexEntry(entry)));
    if (FollowsHead(player->settings().assignment().animation()))
      players.push_back(std::move(player));
  }
  return players;
}

absl::StatusOr<std::vector<RecordPtr>> SelectLayers(const DataBlock& animation,
                                                    std::string_view layer) {
  if (layer.empty()) return animation.Layers();
  ASSIGN_OR_RETURN(const RecordPtr only, FindLayer(animation, layer));
  return std::vector{only};
}

}  // namespace pegbar::model
