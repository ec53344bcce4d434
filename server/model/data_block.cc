#include "server/model/data_block.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "absl/strings/ascii.h"
#include "server/model/error.h"
#include "server/model/references.h"

namespace pegbar::model {
namespace {

template <typename Rank>
std::vector<RecordPtr> Ranked(std::span<const RecordPtr> records, Rank rank) {
  std::vector<RecordPtr> ranked(records.begin(), records.end());
  std::ranges::stable_sort(ranked, {}, rank);
  return ranked;
}

}  // namespace

DataBlock::DataBlock(RecordPtr header) { Put(std::move(header)); }

v1::DataBlockType DataBlock::type() const { return TypeOf(settings()); }

std::vector<RecordPtr>::const_iterator DataBlock::LowerBound(std::string_view key) const {
  return std::ranges::partition_point(records_, [&](const RecordPtr& r) { return r->key < key; });
}

RecordPtr DataBlock::Find(std::string_view key) const {
  const auto found = LowerBound(key);
  return found != records_.end() && (*found)->key == key ? *found : nullptr;
}

std::span<const RecordPtr> DataBlock::Scan(std::string_view prefix) const {
  const auto first = LowerBound(prefix);
  return {first, std::partition_point(first, records_.end(), [&](const RecordPtr& record) {
            return record->key.starts_with(prefix);
          })};
}

std::vector<RecordPtr> DataBlock::Slots() const {
  return Ranked(Scan(kSlotPrefix), [](const RecordPtr& r) { return r->value.slot().rank(); });
}

std::span<const RecordPtr> DataBlock::MembersOf(const Id& holder, std::string_view prefix) const {
  using Place = std::pair<std::string_view, char>;
  return std::ranges::equal_range(members_, Place(holder, prefix.front()), {},
                                  [](const RecordPtr& r) { return Place(r->Holder(), r->key[0]); });
}

std::vector<RecordPtr> DataBlock::ChildrenOf(const Id& parent) const {
  return Ranked(MembersOf(parent, kLayerPrefix),
                [](const RecordPtr& r) { return r->value.layer().rank(); });
}

std::vector<RecordPtr> DataBlock::Layers(const Id& parent) const {
  std::vector<RecordPtr> layers;
  const auto add_within = [&](const Id& holder) {
    std::ranges::move(Layers(holder), std::back_inserter(layers));
  };
  const auto add_within_strips = [&](const Id& layer) {
    for (const RecordPtr& strip : StripsOf(layer)) {
      if (strip->strip().has_meta()) add_within(strip->strip().id());
    }
  };
  for (const RecordPtr& child : ChildrenOf(parent)) {
    layers.push_back(child);
    add_within_strips(child->layer().id());
    add_within(child->layer().id());
  }
  if (parent.empty()) add_within_strips(parent);
  return layers;
}

std::vector<RecordPtr> DataBlock::StripsOf(const Id& layer) const {
  return Ranked(MembersOf(layer, kStripPrefix), [](const RecordPtr& r) {
    const v1::Strip& strip = r->strip();
    return std::pair(strip.has_start() ? strip.start() : -HUGE_VAL,
                     strip.has_end() ? strip.end() : HUGE_VAL);
  });
}

RecordPtr DataBlock::LayerOrStrip(const Id& id) const {
  const RecordPtr layer = Find(LayerKey(id));
  return layer ? layer : Find(StripKey(id));
}

RecordPtr DataBlock::OwnChannel(const Id& owner, std::string_view path) const {
  const std::span<const RecordPtr> found =
      Scan(ChannelPrefix(owner, path.starts_with("layer.") ? kOfLayer : kOfStrip, path));
  return found.empty() ? nullptr : found.front();
}

Id DataBlock::LayerOf(std::string_view channel_key) const {
  const std::string_view owner = channel_key.substr(1, kIdSize);
  if (channel_key.substr(1 + kIdSize, kIdSize) == kOfLayer) return Id(owner);
  const RecordPtr strip = Find(StripKey(owner));
  return strip ? strip->strip().layer() : Id();
}

void DataBlock::Account(const RecordPtr& record, bool present) {
  digest_.Toggle(record->digest);
  bytes_ = present ? bytes_ + record->bytes : bytes_ - record->bytes;
  for (const HeldReference& held : ReferencesOf(record->value)) {
    if (!held.is_played()) continue;
    const v1::Reference& to = *held.reference;
    const Sources::key_type source(to.data_block(), FollowsHead(to) ? "" : Serialize(to));
    sources_[source] += present ? 1 : -1;
    if (sources_[source] == 0) sources_.erase(source);
  }
  if (!record->value.has_layer() && !record->value.has_strip()) return;
  const auto at = std::ranges::partition_point(members_, [&](const RecordPtr& r) {
    return std::tie(r->Holder(), r->key) < std::tie(record->Holder(), record->key);
  });
  present ? members_.insert(at, record) : members_.erase(at);
}

void DataBlock::Put(RecordPtr record) {
  if (record->key == kHeaderKey) header_ = record;
  const auto at = records_.begin() + (LowerBound(record->key) - records_.cbegin());
  const bool replaces = at != records_.end() && (*at)->key == record->key;
  if (replaces) Account(*at, false);
  Account(record, true);
  if (replaces) {
    *at = std::move(record);
  } else {
    records_.insert(at, std::move(record));
  }
}

void DataBlock::Remove(std::string_view key) {
  const auto at = LowerBound(key);
  if (at == records_.end() || (*at)->key != key) return;
  Account(*at, false);
  records_.erase(at);
}

v1::DataBlockType TypeOf(const v1::DataBlock& settings) {
  switch (settings.data_case()) {
    case v1::DataBlock::kAnimation:
      return v1::DATA_BLOCK_TYPE_ANIMATION;
    case v1::DataBlock::kSkeleton:
      return v1::DATA_BLOCK_TYPE_SKELETON;
    case v1::DataBlock::kObject:
      return v1::DATA_BLOCK_TYPE_OBJECT;
    case v1::DataBlock::kCamera:
      return v1::DATA_BLOCK_TYPE_CAMERA;
    case v1::DataBlock::kMaterial:
      return v1::DATA_BLOCK_TYPE_MATERIAL;
    case v1::DataBlock::kDrawingSet:
      return v1::DATA_BLOCK_TYPE_DRAWING_SET;
    case v1::DataBlock::kCollection:
      return v1::DATA_BLOCK_TYPE_COLLECTION;
    case v1::DataBlock::kScene:
      return v1::DATA_BLOCK_TYPE_SCENE;
    case v1::DataBlock::kRig:
      return v1::DATA_BLOCK_TYPE_RIG;
    case v1::DataBlock::DATA_NOT_SET:
      break;
  }
  return v1::DATA_BLOCK_TYPE_UNSPECIFIED;
}

std::string TypeName(v1::DataBlockType type) {
  if (type == v1::DATA_BLOCK_TYPE_UNSPECIFIED || !v1::DataBlockType_IsValid(type)) {
    return "data-block";
  }
  constexpr std::string_view kPrefix = "DATA_BLOCK_TYPE_";
  return absl::AsciiStrToLower(v1::DataBlockType_Name(type).substr(kPrefix.size()));
}

std::string Describe(const DataBlock& block) {
  const records::Header& header = block.header();
  if (header.has_library()) return Text("library ", Quoted(header.library().name()));
  if (header.has_trashed()) {
    const v1::DataBlockName& deleted = header.trashed().item().data_block();
    return Text("the deleted ", TypeName(deleted.type()), " ", Quoted(deleted.name()));
  }
  return Text(TypeName(block.type()), " ", Quoted(block.name()));
}

std::string Describe(const DataBlock& block, std::string_view record_key) {
  const RecordPtr record = block.Find(record_key);
  if (!record) {
    std::string_view noun = "part";
    if (record_key.starts_with(kLayerPrefix)) noun = "layer";
    if (record_key.starts_with(kStripPrefix)) noun = "strip";
    if (record_key.starts_with(kChannelPrefix)) noun = "channel";
    if (record_key.starts_with(kVersionPrefix)) noun = "version";
    return Text("a deleted ", noun, " of ", Describe(block));
  }
  switch (record->value.kind_case()) {
    case records::Record::kSlot:
      return Text("slot ", Quoted(record->slot().label()), " of ", Describe(block));
    case records::Record::kLayer:
      return Text("layer ", Quoted(record->layer().name()), " of ", Describe(block));
    case records::Record::kStrip: {
      const v1::Strip& strip = record->strip();
      if (!strip.name().empty())
        return Text("strip ", Quoted(strip.name()), " of ", Describe(block));
      return Text("a strip", strip.has_start() ? Text(" from frame ", strip.start()) : "", " in ",
                  Describe(block, LayerKey(strip.layer())));
    }
    case records::Record::kChannel: {
      const Id layer = block.LayerOf(record_key);
      return Text(
          "channel ", Quoted(record->channel().path()), " in ",
          Describe(block, layer.empty() ? StripKey(record->channel().strip()) : LayerKey(layer)));
    }
    case records::Record::kNamedRange:
      return Text("range ", Quoted(record->named_range().name()), " of ", Describe(block));
    case records::Record::kEvent:
      return Text("event ", Quoted(record->event().name()), " of ", Describe(block));
    case records::Record::kVersion:
      return Text("version ", record->version().number(),
                  record->version().name().empty() ? "" : " " + Quoted(record->version().name()),
                  " of ", Describe(block));
    case records::Record::kChannelSet:
      return Text("channel set ", Quoted(record->channel_set().name()), " of ", Describe(block));
    default:
      return Describe(block);
  }
}

v1::DataBlockName NameOf(const DataBlock& block) {
  v1::DataBlockName name;
  name.set_id(block.id());
  name.set_library(block.library());
  name.set_type(block.type());
  name.set_name(block.name());
  return name;
}

const v1::FrameRate& RateOf(const DataBlock& block) {
  const v1::DataBlock& settings = block.settings();
  return settings.has_scene() ? settings.scene().rate() : settings.animation().rate();
}

v1::Channel ToMessage(const DataBlock& block, const Record& channel) {
  v1::Channel message = channel.channel();
  message.set_layer(block.LayerOf(channel.key));
  message.set_key_count(channel.keys().key_count());
  message.mutable_key_range()->set_start(channel.keys().first_frame());
  message.mutable_key_range()->set_end(channel.keys().last_frame());
  return message;
}

}  // namespace pegbar::model
