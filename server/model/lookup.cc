#include "server/model/lookup.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

// Every data-block that the address may mean. An id wins over a name that looks like one.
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
        if (block) named.push_back(block);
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
  if (parts.empty()) {
    return NotFound(Describe(animation), " has no ", noun,
                    wanted.empty() ? "" : Text(" ", Quoted(wanted)), "; it has no ", noun,
                    "s at all, so add one first");
  }
  std::vector<std::string> names;
  for (const RecordPtr& part : parts) names.push_back(name_of(*part));
  std::ranges::sort(names);
  if (wanted.empty()) {
    return Error(v1::ERROR_REASON_AMBIGUOUS, Describe(animation), " has several ", noun,
                 "s; name one of ", ListNames(names));
  }
  return NotFound(Describe(animation), " has no ", noun, " ", Quoted(wanted), "; it has ",
                  ListNames(names, wanted));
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
    ASSIGN_OR_RETURN(const auto others,
                     Candidates(snapshot, address, v1::DATA_BLOCK_TYPE_UNSPECIFIED));
    return NotFound("there is no ", TypeName(type), " ", Quoted(address), " at revision ",
                    snapshot.revision(),
                    others.empty() ? "" : Text(", only ", Describe(*others.front())));
  }
  if (blocks.size() > 1) {
    std::vector<std::string> addresses;
    addresses.reserve(blocks.size());
    // A name may itself look like an address, and then only ids tell them apart.
    const bool by_id =
        std::ranges::any_of(blocks, [&](const BlockPtr& b) { return b->name() != address; });
    for (const BlockPtr& b : blocks) {
      addresses.push_back(by_id ? b->id() : Text(TypeName(b->type()), "/", b->name()));
    }
    return Error(v1::ERROR_REASON_AMBIGUOUS, "several data-blocks answer to ", Quoted(address),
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

absl::StatusOr<RecordPtr> FindChannelSet(const DataBlock& animation, std::string_view set) {
  const NameOf name = [](const Record& r) -> const std::string& { return r.channel_set().name(); };
  return FindPart(animation, kChannelSetPrefix, "channel set", name, set);
}

std::vector<RecordPtr> ChannelPlace::Channels() const {
  const std::span<const RecordPtr> channels =
      animation->Scan(strip ? ChannelPrefix(strip->strip().id(), slot->slot().id(), path.property)
                            : ChannelPrefix(layer->layer().id(), kNoSlot, path.property));
  return {channels.begin(), channels.end()};
}

absl::StatusOr<ChannelPlace> FindChannelPlace(const Snapshot& snapshot,
                                              const v1::ChannelAddress& address) {
  ChannelPlace place;
  ASSIGN_OR_RETURN(place.animation, FindAnimation(snapshot, address.animation()));
  ASSIGN_OR_RETURN(place.layer, FindLayer(*place.animation, address.layer()));
  ASSIGN_OR_RETURN(place.path, ParsePath(address.path()));
  if (place.path.ToString() == kInfluencePath) return place;
  if (place.path.property.starts_with("layer.") || place.path.property.starts_with("strip.")) {
    return Error(v1::ERROR_REASON_INVALID_PATH, Quoted(address.path()),
                 " cannot be keyed; of a layer's and strip's settings, only ", kInfluencePath,
                 " can");
  }
  place.strip = place.animation->StripsOf(place.layer->layer().id()).front();
  ASSIGN_OR_RETURN(place.slot, FindSlot(*place.animation, address.slot()));
  return place;
}

absl::StatusOr<std::vector<RecordPtr>> SelectLayers(const DataBlock& animation,
                                                    std::string_view layer) {
  if (layer.empty()) return animation.Layers();
  ASSIGN_OR_RETURN(const RecordPtr only, FindLayer(animation, layer));
  return std::vector{only};
}

std::string ListNames(std::vector<std::string> names, std::string_view like) {
  const std::string wanted = absl::AsciiStrToLower(Piece(like));
  std::ranges::stable_partition(names, [&](const std::string& name) {
    return absl::StrContains(absl::AsciiStrToLower(name), wanted);
  });
  constexpr size_t kShown = 6;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i) {
    text += Text(i ? ", " : "", Quoted(names[i]));
  }
  if (names.size() > kShown) text += Text(" and ", names.size() - kShown, " more");
  return text;
}

}  // namespace pegbar::model
