#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/escaping.h"
#include "server/formats/bundle_form.h"
#include "server/formats/bundle_key_rows.h"

namespace pegbar::formats {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// As a position in a field: it is not repeated.
constexpr int kOnly = -1;

bool TakesOneLine(const Message& message) {
  static const std::array kTypes = {v1::BundleKey::descriptor(),   v1::Joint::descriptor(),
                                    v1::Reference::descriptor(),   v1::PropertyValue::descriptor(),
                                    v1::FrameRate::descriptor(),   v1::FrameRange::descriptor(),
                                    v1::SlotMapping::descriptor(), v1::PathMapping::descriptor(),
                                    v1::BundleChoice::descriptor()};
  return std::ranges::find(kTypes, message.GetDescriptor()) != kTypes.end();
}

// Writes the JSON that protobuf's mapping defines, in a layout that never changes.
class JsonWriter final : public BundleWriter {
 public:
  JsonWriter(model::Snapshot snapshot, ByteSink sink)
      : snapshot_(std::move(snapshot)), sink_(std::move(sink)) {
    Open('{');
    Name("pegbar_bundle");
    Number(kBundleFormat);
  }

  absl::Status Write(v1::Bundle part, std::span<const model::RecordPtr> channels) override {
    std::vector<const FieldDescriptor*> fields;
    v1::Bundle::GetReflection()->ListFields(part, &fields);
    if (section_ != fields.front()) {
      if (section_) Close(']');
      section_ = fields.front();
      Name(section_->name());
      Open('[');
    }
    channels_ = channels;
    NextItem();
    RETURN_IF_ERROR(Value(part, *section_, 0));
    return Flush();
  }

  absl::Status Finish() override {
    if (section_) Close(']');
    Close('}');
    text_ += '\n';
    return Flush();
  }

 private:
  struct Level {
    bool one_line = false;
    bool has_items = false;
  };

  absl::Status Flush() { return sink_(std::exchange(text_, {})); }

  void Open(char bracket, bool one_line = false) {
    text_ += bracket;
    levels_.push_back({one_line || (!levels_.empty() && levels_.back().one_line)});
  }
  void Close(char bracket) {
    const Level level = levels_.back();
    levels_.pop_back();
    if (level.has_items && !level.one_line) NewLine();
    text_ += bracket;
  }
  void NewLine() { text_.append("\n").append(2 * levels_.size(), ' '); }
  void NextItem() {
    Level& level = levels_.back();
    if (std::exchange(level.has_items, true)) text_ += level.one_line ? ", " : ",";
    if (!level.one_line) NewLine();
  }
  void Name(std::string_view name) {
    NextItem();
    String(name);
    text_ += ": ";
  }

  void String(std::string_view text) {
    text_ += '"';
    for (const char c : text) {
      if (c == '"' || c == '\\') text_ += '\\';
      if (c == '\n') {
        text_ += "\\n";
      } else if (static_cast<unsigned char>(c) < ' ') {
        absl::StrAppend(&text_, "\\u", absl::Hex(c, absl::kZeroPad4));
      } else {
        text_ += c;
      }
    }
    text_ += '"';
  }

  // With the fewest digits that give it back.
  template <typename T>
  void Number(T number) {
    std::array<char, 32> digits{};
    const std::string_view written(
        digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
    text_ += written == "-0" ? "-0.0" : written;
  }

  absl::Status Value(const Message& message, const FieldDescriptor& field, int index) {
    const Reflection& from = *message.GetReflection();
#define PEGBAR_GET(Type)                            \
  (index == kOnly ? from.Get##Type(message, &field) \
                  : from.GetRepeated##Type(message, &field, index))
    switch (field.type()) {
      case FieldDescriptor::TYPE_MESSAGE:
        return Object(PEGBAR_GET(Message));
      case FieldDescriptor::TYPE_STRING:
        String(PEGBAR_GET(String));
        break;
      case FieldDescriptor::TYPE_BYTES:
        String(absl::Base64Escape(PEGBAR_GET(String)));
        break;
      case FieldDescriptor::TYPE_ENUM:
        String(PEGBAR_GET(Enum)->name());
        break;
      case FieldDescriptor::TYPE_BOOL:
        text_ += PEGBAR_GET(Bool) ? "true" : "false";
        break;
      case FieldDescriptor::TYPE_FLOAT:
        Number(PEGBAR_GET(Float));
        break;
      case FieldDescriptor::TYPE_DOUBLE:
        Number(PEGBAR_GET(Double));
        break;
      case FieldDescriptor::TYPE_INT32:
        Number(PEGBAR_GET(Int32));
        break;
      case FieldDescriptor::TYPE_UINT32:
        Number(PEGBAR_GET(UInt32));
        break;
      default:
        return model::Error(v1::ERROR_REASON_INTERNAL, field.full_name(),
                            " has no place in a bundle");
    }
#undef PEGBAR_GET
    return absl::OkStatus();
  }

  absl::Status List(const Message& message, const FieldDescriptor& field) {
    Open('[', field.is_packable());
    for (int i = 0; i < message.GetReflection()->FieldSize(message, &field); ++i) {
      NextItem();
      RETURN_IF_ERROR(Value(message, field, i));
    }
    Close(']');
    return absl::OkStatus();
  }

  absl::Status Map(const Message& message, const FieldDescriptor& field) {
    std::map<std::string, const Message*> entries;
    for (int i = 0; i < message.GetReflection()->FieldSize(message, &field); ++i) {
      const Message& entry = message.GetReflection()->GetRepeatedMessage(message, &field, i);
      entries[entry.GetReflection()->GetString(entry, field.message_type()->map_key())] = &entry;
    }
    Open('{');
    for (const auto& [key, entry] : entries) {
      Name(key);
      RETURN_IF_ERROR(Value(*entry, *field.message_type()->map_value(), kOnly));
    }
    Close('}');
    return absl::OkStatus();
  }

  absl::Status Object(const Message& message) {
    if (message.GetDescriptor() == google::protobuf::Timestamp::descriptor()) {
      String(google::protobuf::util::TimeUtil::ToString(
          dynamic_cast<const google::protobuf::Timestamp&>(message)));
      return absl::OkStatus();
    }
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    Open('{', TakesOneLine(message));
    for (const FieldDescriptor* field : fields) {
      Name(field->name());
      if (field->is_repeated()) {
        RETURN_IF_ERROR(field->is_map() ? Map(message, *field) : List(message, *field));
      } else {
        RETURN_IF_ERROR(Value(message, *field, kOnly));
      }
    }
    if (message.GetDescriptor() == v1::BundleChannel::descriptor()) {
      RETURN_IF_ERROR(Keys(*channels_.front()));
      channels_ = channels_.subspan(1);
    }
    Close('}');
    return absl::OkStatus();
  }

  absl::Status Keys(const model::Record& channel) {
    const RowMaker maker(channel);
    const auto write_leaf = [&](const records::KeyNode& leaf, uint32_t cut) -> absl::Status {
      ASSIGN_OR_RETURN(const v1::Keys keys, LoadLeaf(snapshot_, leaf));
      const model::KeyRun run = UnpackExactly(keys, channel.channel().width());
      for (size_t i = 0; i < run.size(); ++i) {
        v1::BundleKey row = maker.RowOf(run, i);
        if (i == 0) row.set_cut(cut);
        NextItem();
        RETURN_IF_ERROR(Object(row));
      }
      return Flush();
    };
    Name("keys");
    Open('[');
    RETURN_IF_ERROR(ForEachLeaf(snapshot_, channel.keys(), write_leaf));
    Close(']');
    return absl::OkStatus();
  }

  model::Snapshot snapshot_;
  ByteSink sink_;
  std::string text_;
  std::vector<Level> levels_;
  const FieldDescriptor* section_ = nullptr;
  std::span<const model::RecordPtr> channels_;  // Of the part being written, still to come.
};

}  // namespace

std::unique_ptr<BundleWriter> MakeJsonWriter(model::Snapshot snapshot, ByteSink sink) {
  return std::make_unique<JsonWriter>(std::move(snapshot), std::move(sink));
}

}  // namespace pegbar::formats
