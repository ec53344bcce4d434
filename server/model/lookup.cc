#include "server/model/lookup.h"

#include <algorithm>

#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

// Every data-block that the address may mean. The more exact forms win over a name that happens
// to look like one.
absl::StatusOr<std::vector<BlockPtr>> Candidates(const Snapshot& snapshot, std::string_view address,
                                                 v1::DataBlockType wanted) {
  if (const std::optional<Id> id = ParseId(address)) {
    ASSIGN_OR_RETURN(BlockPtr block, snapshot.Block(*id));
    if (block) return std::vector{block};
  }
  std::vector<BlockPtr> named;
  for (int number = 1; number <= v1::DataBlockType_MAX; ++number) {
    const auto type = static_cast<v1::DataBlockType>(number);
    if (address.find('/') != std::string_view::npos) {
      const std::string short_form = TypeName(type) + "/";
      for (const std::string& prefix : {Text(kMainLibrary, "/", short_form), short_form}) {
        if (!address.starts_with(prefix)) continue;
        ASSIGN_OR_RETURN(BlockPtr block, BlockNamed(snapshot, type, address.substr(prefix.size())));
        if (block) return std::vector{block};
      }
    }
    if (wanted != v1::DATA_BLOCK_TYPE_UNSPECIFIED && wanted != type) continue;
    ASSIGN_OR_RETURN(BlockPtr block, BlockNamed(snapshot, type, address));
    if (block) named.push_back(block);
  }
  return named;
}

using NameOf = const std::string& (*)(const Record&);

absl::StatusOr<RecordPtr> FindPart(const DataBlock& animation, std::string_view prefix,
                                   std::string_view noun, NameOf name_of, std::string_view wanted) {
  if (const std::optional<Id> id = ParseId(wanted)) {
    if (RecordPtr part = animation.Find(Text(prefix, *id))) return part;
  }
  const std::span<const RecordPtr> parts = animation.Scan(prefix);
  if (wanted.empty() && parts.size() == 1) return parts.front();
  for (const RecordPtr& part : parts) {
    if (name_of(*part) == wanted) return part;
  }
  if (parts.empty()) return NotFound(Describe(animation), " has no ", noun, "s; add one first");
  std::vector<std::string> names;
  for (const RecordPtr& part : parts) names.push_back(name_of(*part));
  std::ranges::sort(names);
  if (wanted.empty()) {
    return Error(v1::ERROR_REASON_AMBIGUOUS, Describe(animation), " has several ", noun,
                 "s; name one of ", ListNames(names));
  }
  return NotFound(Describe(animation), " has no ", noun, " ", Quoted(wanted), "; it has ",
                  ListNames(names));
}

bool Matches(const Record& channel, const Path& wanted) {
  if (!wanted.index) return IsWithin(channel.path.property, wanted.property);
  if (channel.path.property != wanted.property) {
    return IsWithin(channel.path.property, wanted.ToString());
  }
  return channel.channel().kind() == v1::CHANNEL_KIND_FCURVE &&
         channel.path.index.value_or(0) == *wanted.index;
}

}  // namespace

absl::StatusOr<BlockPtr> BlockNamed(const Snapshot& snapshot, v1::DataBlockType type,
                                    std::string_view name) {
  if (name.size() > kMaxNameBytes || name.find('\0') != std::string_view::npos) return nullptr;
  ASSIGN_OR_RETURN(const std::vector<std::string> entries,
                   snapshot.ScanIndex(NamePrefix(kMainLibrary, type, name), "", 1));
  if (entries.empty()) return nullptr;
  return snapshot.Block(BlockOfIndexEntry(entries.front()));
}

absl::StatusOr<BlockPtr> FindBlock(const Snapshot& snapshot, std::string_view address,
                                   v1::DataBlockType type) {
  if (address.empty()) return InvalidValue("no ", TypeName(type), " is named");
  ASSIGN_OR_RETURN(const std::vector<BlockPtr> blocks, Candidates(snapshot, address, type));
  if (blocks.empty()) {
    return NotFound("there is no ", TypeName(type), " ", Quoted(address), " at revision ",
                    snapshot.revision());
  }
  if (blocks.size() > 1) {
    std::vector<std::string> addresses;
    addresses.reserve(blocks.size());
    for (const BlockPtr& b : blocks) addresses.push_back(Text(TypeName(b->type()), "/", b->name()));
    return Error(v1::ERROR_REASON_AMBIGUOUS, "several data-blocks are called ", Quoted(address),
                 "; use one of ", ListNames(addresses));
  }
  if (type != v1::DATA_BLOCK_TYPE_UNSPECIFIED && blocks.front()->type() != type) {
    return InvalidValue(Describe(*blocks.front()), " is not of type ", TypeName(type));
  }
  return blocks.front();
}

absl::StatusOr<Referent> Follow(const Snapshot& snapshot, const v1::Reference& reference) {
  Referent referent{snapshot, nullptr};
  if (reference.has_revision()) {
    ASSIGN_OR_RETURN(referent.snapshot, snapshot.At(reference.revision()));
  }
  ASSIGN_OR_RETURN(referent.block, referent.snapshot.Block(reference.data_block()));
  if (!referent.block) {
    return NotFound("data-block ", reference.data_block(), " does not exist at revision ",
                    referent.snapshot.revision());
  }
  return referent;
}

absl::StatusOr<RecordPtr> FindLayer(const DataBlock& animation, std::string_view layer) {
  const NameOf name = [](const Record& r) -> const std::string& { return r.layer().name(); };
  return FindPart(animation, kLayerPrefix, "layer", name, layer);
}

absl::StatusOr<RecordPtr> FindSlot(const DataBlock& animation, std::string_view slot) {
  const NameOf label = [](const Record& r) -> const std::string& { return r.slot().label(); };
  return FindPart(animation, kSlotPrefix, "slot", label, slot);
}

std::vector<RecordPtr> ChannelPlace::Channels() const {
  const std::span<const RecordPtr> channels =
      animation->Scan(ChannelPrefix(strip->strip().id(), slot->slot().id(), path.property));
  return {channels.begin(), channels.end()};
}

absl::StatusOr<ChannelPlace> FindChannelPlace(const Snapshot& snapshot,
                                              const v1::ChannelAddress& address) {
  ChannelPlace place;
  ASSIGN_OR_RETURN(place.animation, FindAnimation(snapshot, address.animation()));
  ASSIGN_OR_RETURN(const RecordPtr layer, FindLayer(*place.animation, address.layer()));
  place.strip = place.animation->StripsOf(layer->layer().id()).front();
  ASSIGN_OR_RETURN(place.slot, FindSlot(*place.animation, address.slot()));
  ASSIGN_OR_RETURN(place.path, ParsePath(address.path()));
  return place;
}

absl::StatusOr<std::vector<RecordPtr>> SelectStrips(const DataBlock& animation,
                                                    std::string_view layer) {
  if (!layer.empty()) {
    ASSIGN_OR_RETURN(const RecordPtr found, FindLayer(animation, layer));
    return animation.StripsOf(found->layer().id());
  }
  std::vector<RecordPtr> strips;
  for (const RecordPtr& each : animation.Layers()) {
    std::ranges::move(animation.StripsOf(each->layer().id()), std::back_inserter(strips));
  }
  return strips;
}

absl::StatusOr<std::vector<RecordPtr>> SelectChannels(const DataBlock& animation,
                                                      const v1::ChannelSelector& selector) {
  ASSIGN_OR_RETURN(const std::vector<RecordPtr> strips, SelectStrips(animation, selector.layer()));
  std::vector<RecordPtr> slots = animation.Slots();
  if (!selector.slot().empty()) {
    ASSIGN_OR_RETURN(const RecordPtr slot, FindSlot(animation, selector.slot()));
    slots = {slot};
  }
  std::vector<Path> paths;
  for (const std::string& text : selector.paths()) {
    ASSIGN_OR_RETURN(paths.emplace_back(), ParsePath(text));
  }
  std::vector<RecordPtr> chosen;
  for (const RecordPtr& strip : strips) {
    for (const RecordPtr& slot : slots) {
      for (const RecordPtr& channel :
           animation.Scan(ChannelPrefix(strip->strip().id(), slot->slot().id()))) {
        const auto matches = [&](const Path& path) { return Matches(*channel, path); };
        if (paths.empty() || std::ranges::any_of(paths, matches)) chosen.push_back(channel);
      }
    }
  }
  return chosen;
}

std::string ListNames(const std::vector<std::string>& names) {
  constexpr size_t kShown = 6;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i) {
    text += Text(i ? ", " : "", Quoted(names[i]));
  }
  if (names.size() > kShown) text += Text(" and ", names.size() - kShown, " more");
  return text;
}

}  // namespace pegbar::model
