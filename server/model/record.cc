#include "server/model/record.h"

#include <array>

#include "server/model/error.h"
#include "server/model/modifiers.h"

namespace pegbar::model {

std::string SlotKey(std::string_view slot) { return Text(kSlotPrefix, slot); }
std::string LayerKey(std::string_view layer) { return Text(kLayerPrefix, layer); }
std::string StripKey(std::string_view strip) { return Text(kStripPrefix, strip); }

std::string ChannelSetKey(std::string_view set) { return Text(kChannelSetPrefix, set); }

std::string VersionKey(int number) {
  return Text(kVersionPrefix, absl::Dec(number, absl::kZeroPad10));
}

std::string ChannelPrefix(std::string_view owner, std::string_view slot) {
  return Text(kChannelPrefix, owner, slot);
}

std::string ChannelPrefix(std::string_view owner, std::string_view slot,
                          std::string_view property) {
  return Text(kChannelPrefix, owner, slot, property) + '\0';
}

std::string ChannelKey(std::string_view owner, std::string_view slot, std::string_view property,
                       std::optional<int> component) {
  std::string key = ChannelPrefix(owner, slot, property);
  if (component) absl::StrAppend(&key, absl::Dec(*component, absl::kZeroPad4));
  return key;
}

bool Encloses(std::string_view key, std::string_view other) {
  if (key == other || key == kHeaderKey) return true;
  if (!other.starts_with(kChannelPrefix)) return false;
  const std::string_view slot = other.substr(1 + kIdSize, kIdSize);
  if (key.starts_with(kSlotPrefix)) return slot == key.substr(1);
  return key.starts_with(slot == kOfLayer ? kLayerPrefix : kStripPrefix) &&
         other.substr(1, kIdSize) == key.substr(1);
}

std::string_view KindName(v1::ChannelKind kind) {
  static constexpr std::array<std::string_view, v1::ChannelKind_ARRAYSIZE> kNames = {
      "curve", "F-curve", "vector", "rotation", "bool", "int", "enum", "cel", "ID chooser"};
  return kNames[kind];
}

const std::string& NameOf(const records::Choice& choice) {
  return choice.has_reference() ? choice.reference().data_block() : choice.name();
}

const std::string& Record::NameOf(float key_value) const {
  const int position = static_cast<int>(key_value) - 1;
  const auto& choices = value.channel().choices();
  const bool chosen = position >= 0 && position < choices.size();
  return model::NameOf(chosen ? choices[position] : records::Choice::default_instance());
}

std::optional<int> Record::Component() const {
  if (channel().kind() != v1::CHANNEL_KIND_FCURVE) return std::nullopt;
  return path.index.value_or(0);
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
      const bool of_layer = channel.strip().empty();
      const std::string_view no_slot = of_layer ? kOfLayer : kOfStrip;
      record->key = ChannelKey(of_layer ? channel.layer() : channel.strip(),
                               channel.slot().empty() ? no_slot : channel.slot(),
                               record->path.property, record->Component());
      record->modifiers = ModifiersOf(channel);
      Digester motion;
      motion.Add(record->keys().hash()).Add(channel.width()).Add(channel.extrapolation());
      motion.Add(channel.round_to_integer());
      for (const v1::CurveModifier& modifier : channel.modifiers()) motion.Add(Serialize(modifier));
      record->motion_digest = motion.Finish();
      break;
    }
    case records::Record::kChannelSet:
      record->key = ChannelSetKey(record->channel_set().id());
      break;
    case records::Record::kNamedRange:
      record->key = Text(kNamedRangePrefix, record->named_range().id());
      break;
    case records::Record::kEvent:
      record->key = Text(kEventPrefix, record->event().id());
      break;
    case records::Record::kVersion:
      record->key = VersionKey(record->version().number());
      break;
    case records::Record::KIND_NOT_SET:
      return Error(v1::ERROR_REASON_DAMAGED, "a stored record is of no known kind");
  }
  record->key.shrink_to_fit();
  const std::string bytes = Serialize(record->value);
  record->digest = DigestOf(bytes);
  record->bytes = sizeof(Record) + 384 + 3 * bytes.size();
  return record;
}

}  // namespace pegbar::model
