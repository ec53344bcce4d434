#include "server/model/data_block.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "server/model/error.h"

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

std::vector<RecordPtr> DataBlock::ChildrenOf(const Id& parent) const {
  std::vector<RecordPtr> children;
  for (const RecordPtr& layer : Scan(kLayerPrefix)) {
    if (layer->layer().parent() == parent) children.push_back(layer);
  }
  return Ranked(children, [](const RecordPtr& r) { return r->value.layer().rank(); });
}

std::vector<RecordPtr> DataBlock::Layers(const Id& parent) const {
  std::vector<RecordPtr> layers;
  for (const RecordPtr& child : ChildrenOf(parent)) {
    layers.push_back(child);
    std::ranges::move(Layers(child->layer().id()), std::back_inserter(layers));
  }
  return layers;
}

RecordPtr DataBlock::InfluenceChannel(const Id& layer) const {
  return Find(ChannelKey(layer, kNoSlot, kInfluencePath, 0));
}

Id DataBlock::LayerOf(std::string_view channel_key) const {
  const std::string_view owner = channel_key.substr(1, kIdSize);
  if (channel_key.substr(1 + kIdSize, kIdSize) == kNoSlot) return Id(owner);
  const RecordPtr strip = Find(StripKey(owner));
  return strip ? strip->strip().layer() : Id();
}

std::vector<RecordPtr> DataBlock::StripsOf(const Id& layer) const {
  std::vector<RecordPtr> strips;
  for (const RecordPtr& strip : Scan(kStripPrefix)) {
    if (strip->strip().layer() == layer) strips.push_back(strip);
  }
  return strips;
}

void DataBlock::Put(RecordPtr record) {
  if (record->key == kHeaderKey) header_ = record;
  digest_.Toggle(record->digest);
  bytes_ += record->bytes;
  const auto at = records_.begin() + (LowerBound(record->key) - records_.cbegin());
  if (at == records_.end() || (*at)->key != record->key) {
    records_.insert(at, std::move(record));
    return;
  }
  digest_.Toggle((*at)->digest);
  bytes_ -= (*at)->bytes;
  *at = std::move(record);
}

void DataBlock::Remove(std::string_view key) {
  const auto at = LowerBound(key);
  if (at == records_.end() || (*at)->key != key) return;
  digest_.Toggle((*at)->digest);
  bytes_ -= (*at)->bytes;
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
  return Text(TypeName(block.type()), " ", Quoted(block.name()));
}

std::string Describe(const DataBlock& block, std::string_view record_key) {
  const RecordPtr record = block.Find(record_key);
  if (!record) {
    std::string_view noun = "part";
    if (record_key.starts_with(kLayerPrefix) || record_key.starts_with(kStripPrefix))
      noun = "layer";
    if (record_key.starts_with(kChannelPrefix)) noun = "channel";
    return Text("a deleted ", noun, " of ", Describe(block));
  }
  switch (record->value.kind_case()) {
    case records::Record::kSlot:
      return Text("slot ", Quoted(record->slot().label()), " of ", Describe(block));
    case records::Record::kLayer:
      return Text("layer ", Quoted(record->layer().name()), " of ", Describe(block));
    case records::Record::kStrip:
      return Text("a strip of ", Describe(block, LayerKey(record->strip().layer())));
    case records::Record::kChannel:
      return Text("channel ", Quoted(record->channel().path()), " in ",
                  Describe(block, LayerKey(block.LayerOf(record_key))));
    case records::Record::kChannelSet:
      return Text("channel set ", Quoted(record->channel_set().name()), " of ", Describe(block));
    default:
      return Describe(block);
  }
}

v1::DataBlock ToMessage(const DataBlock& block) {
  v1::DataBlock message = block.settings();
  for (const RecordPtr& channel : block.Scan(kChannelPrefix)) {
    const bool first = !message.animation().has_key_range();
    v1::FrameRange& range = *message.mutable_animation()->mutable_key_range();
    const records::KeyNode& keys = channel->keys();
    if (first || keys.first_frame() < range.start()) range.set_start(keys.first_frame());
    if (first || keys.last_frame() > range.end()) range.set_end(keys.last_frame());
  }
  return message;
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
