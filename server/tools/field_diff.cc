#include "server/tools/field_diff.h"

#include <google/protobuf/text_format.h>

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "server/model/error.h"
#include "server/model/follow.h"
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
  // A frozen state turns each pin into one to a state. If either side is frozen, only versions
  // compare.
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
    if (model::FollowsHead(reference)) return reading;
    const absl::StatusOr<model::Referent> played =
        model::FollowToStored(glossary_.snapshot, reference);
    std::string when = reference.has_revision() && !frozen_
                           ? Text(" at revision ", reference.revision())
                           : " pinned";
    if (reference.has_state() && !frozen_) reading.compared += reference.state();
    for (const model::RecordPtr& record :
         head ? head->Scan(model::kVersionPrefix) : std::span<const model::RecordPtr>()) {
      const bool is_named =
          frozen_ || !reference.has_version() || reference.version() == record->version().number();
      if (played.ok() && is_named && record->version().state() == played->snapshot.state())
        when = Text(" at version ", record->version().number());
    }
    if (reference.has_latest() && !frozen_)
      when += reference.latest() == v1::LATEST_APPROVED ? ", the latest approved" : ", the latest";
    reading.Append(when);
    return reading;
  }

  const Glossary& glossary_;
  const bool frozen_;
};

// Those that `others` lacks, or else all.
std::string Shown(const std::vector<Reading>& readings, const std::vector<Reading>* others) {
  absl::flat_hash_set<std::string_view> shared;
  for (size_t i = 0; others && i < others->size(); ++i) shared.insert((*others)[i].compared);
  std::vector<std::string> texts;
  for (const Reading& reading : readings) {
    if (!shared.contains(reading.compared)) texts.push_back(reading.shown);
  }
  const std::string text = absl::StrJoin(texts, ", ");
  return text.size() > kMaxTextBytes ? Text(model::CutUtf8(text, kMaxTextBytes), "…") : text;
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
    for (int i = 0; i < after.GetDescriptor()->field_count() && found.size() < kMaxFields; ++i) {
      const FieldDescriptor& field = *after.GetDescriptor()->field(i);
      if (IsGroup(field) && reflection.HasField(before, &field) &&
          reflection.HasField(after, &field)) {
        Compare(reflection.GetMessage(before, &field), reflection.GetMessage(after, &field),
                Text(prefix, field.name(), "."), found);
        continue;
      }
      const std::vector<Reading> old = before_.Read(before, field);
      const std::vector<Reading> now = after_.Read(after, field);
      if (std::ranges::equal(old, now, {}, &Reading::compared, &Reading::compared)) continue;
      // Of a list of things, only those that came or went are shown, unless just the order differs.
      const bool in_part = field.is_repeated() &&
                           field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE &&
                           !(Shown(old, &now).empty() && Shown(now, &old).empty());
      v1::FieldDifference& difference = found.emplace_back();
      difference.set_field(prefix + field.name());
      difference.set_before(Shown(old, in_part ? &now : nullptr));
      difference.set_after(Shown(now, in_part ? &old : nullptr));
    }
  }

 private:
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
