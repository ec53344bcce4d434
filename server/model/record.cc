#include "server/model/record.h"

#include "server/model/error.h"

namespace pegbar::model {

std::string SlotKey(std::string_view slot) { return Text(kSlotPrefix, slot); }
std::string LayerKey(std::string_view layer) { return Text(kLayerPrefix, layer); }
std::string StripKey(std::string_view strip) { return Text(kStripPrefix, strip); }

std::string ChannelPrefix(std::string_view strip, std::string_view slot) {
  return Text(kChannelPrefix, strip, slot);
}

std::string ChannelPrefix(std::string_view strip, std::string_view slot,
                          std::string_view property) {
  return Text(kChannelPrefix, strip, slot, property) + '\0';
}

std::string ChannelKey(std::string_view strip, std::string_view slot, std::string_view property,
                       std::optional<int> component) {
  std::string key = ChannelPrefix(strip, slot, property);
  if (component) absl::StrAppend(&key, absl::Dec(*component, absl::kZeroPad4));
  return key;
}

bool Encloses(std::string_view key, std::string_view other) {
  if (key == other || key == kHeaderKey) return true;
  if (!other.starts_with(kChannelPrefix)) return false;
  if (key.starts_with(kStripPrefix)) return other.substr(1, kIdSize) == key.substr(1);
  if (key.starts_with(kSlotPrefix)) return other.substr(1 + kIdSize, kIdSize) == key.substr(1);
  return false;
}

absl::StatusOr<RecordPtr> MakeRecord(records::Record value) {
  auto record = std::make_shared<Record>();
  record->value = std::move(value);
  switch (record->value.kind_case()) {
    case records::Record::kHeader:
      record->key = std::string(kHeaderKey);
      break;
    case records::Record::kSlot:
      record->key = SlotKey(record->slot().id());
      break;
    case records::Record::kLayer:
      record->key = LayerKey(record->layer().id());
      break;
    case records::Record::kStrip:
      record->key = StripKey(record->strip().id());
      break;
    case records::Record::kChannel: {
      const v1::Channel& channel = record->channel();
      ASSIGN_OR_RETURN(record->path, ParsePath(channel.path()));
      std::optional<int> component;
      if (channel.kind() == v1::CHANNEL_KIND_FCURVE) component = record->path.index.value_or(0);
      record->key = ChannelKey(channel.strip(), channel.slot(), record->path.property, component);
      break;
    }
    case records::Record::KIND_NOT_SET:
      return Error(v1::ERROR_REASON_DAMAGED, "a stored record is of no known kind");
  }
  const std::string bytes = Serialize(record->value);
  record->digest = DigestOf(bytes);
  record->bytes = sizeof(Record) + 384 + 3 * bytes.size();
  return record;
}

}  // namespace pegbar::model
