#include "server/tools/field_diff.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/frozen.h"
#include "server/model/references.h"
#include "server/model/text.h"

namespace pegbar::tools {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using model::Text;

constexpr size_t kMaxTextBytes = 400;
constexpr size_t kMaxFields = 200;

// A value as people read it, and as it is compared.
struct Reading {
  std::string shown;
  std::string compared;

  void Append(std::string_view text) { Append({std::string(text), std::string(text)}); }
  void Append(const Reading& more) {
    shown += more.shown;
    compared += more.compared;
  }
};

// MIX_MODE_REPLACE is "replace".
std::string EnumText(const google::protobuf::EnumValueDescriptor& value) {
  const size_t prefix = value.type()->value(0)->name().rfind('_') + 1;
  return absl::StrReplaceAll(absl::AsciiStrToLower(value.name().substr(prefix)), {{"_", " "}});
}

class Reader {
 public:
  // A frozen state turns each pin into one to a state. If either side is frozen, pins
  // therefore compare by what they hold.
  Reader(const Glossary& glossary, bool frozen) : glossary_(glossary), frozen_(frozen) {}

  // Each element of a repeated field, or the one value of another if that is set.
  std::vector<Reading> Read(const Message& message, const FieldDescriptor& field) const {
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    std::vector<Reading> readings;
    if (!field.is_repeated() && (reflection.HasField(message, &field) || IsPlainNumber(field)))
      readings.push_back(ReadValue(message, field, -1));
    for (int i = 0; field.is_repeated() && i < reflection.FieldSize(message, &field); ++i)
      readings.push_back(ReadValue(message, field, i));
    if (field.is_map()) std::ranges::sort(readings, {}, &Reading::compared);
    return readings;
  }

  // Of a map with names for keys.
  std::map<std::string, Reading> ReadEntries(const Message& message,
                                             const FieldDescriptor& field) const {
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    std::map<std::string, Reading> entries;
    for (int i = 0; i < reflection.FieldSize(message, &field); ++i) {
      const Message& entry = reflection.GetRepeatedMessage(message, &field, i);
      entries[entry.GetReflection()->GetString(entry, field.message_type()->map_key())] =
          ReadValue(entry, *field.message_type()->map_value(), -1);
    }
    return entries;
  }

 private:
  static bool IsPlainNumber(const FieldDescriptor& field) {
    return !field.has_presence() && field.cpp_type() != FieldDescriptor::CPPTYPE_STRING &&
           field.cpp_type() != FieldDescriptor::CPPTYPE_ENUM;
  }

  // `index` is -1 unless the field is repeated.
  Reading ReadValue(const Message& message, const FieldDescriptor& field, int index) const {
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
      return ReadMessage(index < 0 ? reflection.GetMessage(message, &field)
                                   : reflection.GetRepeatedMessage(message, &field, index));
    }
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      const std::string text = index < 0 ? reflection.GetString(message, &field)
                                         : reflection.GetRepeatedString(message, &field, index);
      const auto name = glossary_.names.find(text);
      return {model::Quoted(name == glossary_.names.end() ? text : name->second),
              glossary_.Translated(text)};
    }
    std::string text;
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_ENUM) {
      text = EnumText(*(index < 0 ? reflection.GetEnum(message, &field)
                                  : reflection.GetRepeatedEnum(message, &field, index)));
    } else {
      google::protobuf::TextFormat::PrintFieldValueToString(message, &field, index, &text);
    }
    return {text, text};
  }

  Reading ReadMessage(const Message& message) const {
    if (const auto* reference = dynamic_cast<const v1::Reference*>(&message))
      return ReadReference(*reference);
    Reading reading;
    if (const auto* range = dynamic_cast<const v1::FrameRange*>(&message)) {
      reading.Append(Text(range->start(), " to ", range->end()));
      return reading;
    }
    if (const auto* rate = dynamic_cast<const v1::FrameRate*>(&message)) {
      reading.Append(
          Text(rate->numerator(), rate->denominator() == 1 ? "" : Text("/", rate->denominator())));
      return reading;
    }
    if (const auto* value = dynamic_cast<const v1::PropertyValue*>(&message)) {
      const std::vector<Reading> numbers = Read(message, *value->GetDescriptor()->field(0));
      for (const Reading& number : numbers)
        reading.Append(Text(reading.shown.empty() ? "" : ", ", number.shown));
      if (numbers.empty()) reading = ReadValue(message, *value->GetDescriptor()->field(1), -1);
      return reading;
    }
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    reading.Append("{");
    for (const FieldDescriptor* field : fields) {
      reading.Append(Text(field == fields.front() ? "" : ", ", field->name(), ":"));
      for (const Reading& value : Read(message, *field)) {
        reading.Append(" ");
        reading.Append(value);
      }
    }
    reading.Append("}");
    return reading;
  }

  Reading ReadReference(const v1::Reference& reference) const {
    const model::Id& id = reference.data_block();
    const model::BlockPtr head = glossary_.head.Block(id).value_or(nullptr);
    const model::BlockPtr target = head ? head : glossary_.snapshot.Block(id).value_or(nullptr);
    Reading reading{target ? model::Quoted(target->name()) : id, id};
    if (target && target->is_hidden())
      reading.shown = Text("a linked ", model::TypeName(target->type()), " that you may not read");
    if (model::FollowsHead(reference)) return reading;
    const std::string when = WhenOf(reference, head.get());
    reading.shown += when;
    if (!frozen_) {
      reading.compared += when + reference.state();
    } else {
      reading.compared += target && target->is_placeholder() ? " pinned" : StateOf(reference);
    }
    return reading;
  }

  std::string WhenOf(const v1::Reference& reference, const model::DataBlock* head) const {
    if (reference.has_revision()) return Text(" at revision ", reference.revision());
    if (reference.has_version()) return Text(" at version ", reference.version());
    if (reference.has_latest()) {
      const model::BlockPtr then =
          glossary_.snapshot.Block(reference.data_block()).value_or(nullptr);
      const model::RecordPtr version = then ? model::VersionFor(*then, reference) : nullptr;
      return Text(" at its latest ", reference.latest() == v1::LATEST_APPROVED ? "approved " : "",
                  "version", version ? Text(" (", version->version().number(), ")") : "");
    }
    std::string when = " pinned";
    for (const model::RecordPtr& record :
         head ? head->Scan(model::kVersionPrefix) : std::span<const model::RecordPtr>()) {
      if (record->version().state() == reference.state())
        when = Text(" at version ", record->version().number());
    }
    return when;
  }

  // A pin's own state may hold more than its target needs, so that too is frozen anew.
  std::string StateOf(const v1::Reference& reference) const {
    const auto [known, is_new] = glossary_.states.try_emplace(reference.SerializeAsString());
    if (is_new) {
      model::ChunkMap unused;
      known->second = model::Freezer(unused)
                          .Freeze(glossary_.snapshot, reference)
                          .value_or(" pinned" + reference.state());
    }
    return known->second;
  }

  const Glossary& glossary_;
  const bool frozen_;
};

std::string Cut(const std::string& text) {
  return text.size() > kMaxTextBytes ? Text(model::CutUtf8(text, kMaxTextBytes), "…") : text;
}

std::string Joined(const std::vector<Reading>& readings) {
  return absl::StrJoin(readings, ", ",
                       [](std::string* text, const Reading& each) { *text += each.shown; });
}

// Of a long list, only those that `others` lacks.
std::string Shown(std::vector<Reading> readings, const std::vector<Reading>& others) {
  std::string whole = Joined(readings);
  if (whole.size() <= kMaxTextBytes) return whole;
  absl::flat_hash_set<std::string_view> shared;
  for (const Reading& other : others) shared.insert(other.compared);
  const size_t count = readings.size();
  const size_t same =
      std::erase_if(readings, [&](const Reading& each) { return shared.contains(each.compared); });
  if (same == 0 || (same == count && count == others.size())) return Cut(whole);
  if (same == count) return Text("a list of ", count);
  return Text("a list of ", count, " with ", Cut(Joined(readings)));
}

void AddField(std::string name, std::string before, std::string after,
              std::vector<v1::FieldDifference>& found) {
  if (found.size() == kMaxFields) return;
  v1::FieldDifference& difference = found.emplace_back();
  difference.set_field(std::move(name));
  difference.set_before(std::move(before));
  difference.set_after(std::move(after));
}

class FieldComparer {
 public:
  FieldComparer(const Glossary& of_before, const Glossary& of_after)
      : frozen_(!of_before.snapshot.state().empty() || !of_after.snapshot.state().empty()),
        before_(of_before, frozen_),
        after_(of_after, frozen_) {}

  void Compare(const Message& before, const Message& after, const std::string& prefix,
               std::vector<v1::FieldDifference>& found) const {
    const google::protobuf::Reflection& reflection = *after.GetReflection();
    for (int i = 0; i < after.GetDescriptor()->field_count(); ++i) {
      const FieldDescriptor& field = *after.GetDescriptor()->field(i);
      if (IsGroup(field) && reflection.HasField(before, &field) &&
          reflection.HasField(after, &field)) {
        Compare(reflection.GetMessage(before, &field), reflection.GetMessage(after, &field),
                Text(prefix, field.name(), "."), found);
        continue;
      }
      if (field.is_map() &&
          field.message_type()->map_key()->type() == FieldDescriptor::TYPE_STRING) {
        CompareEntries(before, after, field, Text(prefix, field.name(), "."), found);
        continue;
      }
      const std::vector<Reading> old = before_.Read(before, field);
      const std::vector<Reading> now = after_.Read(after, field);
      if (!std::ranges::equal(old, now, {}, &Reading::compared, &Reading::compared))
        AddField(prefix + field.name(), Shown(old, now), Shown(now, old), found);
    }
  }

 private:
  void CompareEntries(const Message& before, const Message& after, const FieldDescriptor& field,
                      const std::string& prefix, std::vector<v1::FieldDifference>& found) const {
    std::map<std::string, Reading> old = before_.ReadEntries(before, field);
    std::map<std::string, Reading> now = after_.ReadEntries(after, field);
    for (const auto& [key, reading] : old) now.try_emplace(key);
    for (const auto& [key, reading] : now) {
      if (old[key].compared != reading.compared)
        AddField(prefix + key, Cut(old[key].shown), Cut(reading.shown), found);
    }
  }

  // A message of settings, and not one value.
  static bool IsGroup(const FieldDescriptor& field) {
    const google::protobuf::Descriptor* type = field.message_type();
    return type && !field.is_repeated() && type != v1::Reference::descriptor() &&
           type != v1::FrameRange::descriptor() && type != v1::FrameRate::descriptor();
  }

  const bool frozen_;
  const Reader before_;
  const Reader after_;
};

}  // namespace

std::vector<v1::FieldDifference> CompareFields(const Message& before, const Glossary& of_before,
                                               const Message& after, const Glossary& of_after) {
  std::vector<v1::FieldDifference> found;
  FieldComparer(of_before, of_after).Compare(before, after, "", found);
  return found;
}

}  // namespace pegbar::tools
