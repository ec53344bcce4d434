#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>

#include "absl/strings/escaping.h"
#include "nlohmann/json.hpp"
#include "server/formats/bundle_form.h"
#include "server/formats/bundle_key_rows.h"
#include "server/formats/encoding.h"
#include "server/model/limits.h"

// Reads the text straight into messages, with no tree of JSON values between, and turns each
// channel's keys into runs as it ends.

namespace pegbar::formats {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Events = nlohmann::json::json_sax_t;

constexpr std::string_view kFormatKey = "pegbar_bundle";

// Finds the format's number, wherever in the outermost object it is, and stops there.
class FormatFinder final : public Events {
 public:
  std::optional<int64_t> format;

  bool null() override { return Other(); }
  bool boolean(bool /*value*/) override { return Other(); }
  bool number_integer(int64_t /*value*/) override { return Other(); }
  bool number_unsigned(uint64_t value) override {
    if (format) format = std::min<uint64_t>(value, INT32_MAX);
    return Other();
  }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return Other(); }
  bool string(std::string& /*value*/) override { return Other(); }
  bool binary(binary_t& /*value*/) override { return Other(); }
  bool start_object(size_t /*size*/) override { return Nest(1); }
  bool end_object() override { return Nest(-1); }
  bool start_array(size_t /*size*/) override { return Nest(1); }
  bool end_array() override { return Nest(-1); }
  bool key(std::string& name) override {
    if (depth_ == 1 && (name == kFormatKey || name == "pegbarBundle")) format = 0;
    return true;
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    damaged = true;
    return false;
  }

  bool damaged = false;

 private:
  bool Other() const { return !format; }
  bool Nest(int step) {
    depth_ += step;
    return Other();
  }

  int64_t depth_ = 0;
};

// Lets the reader see how far the parser has got.
struct Cursor {
  using iterator_category = std::forward_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  const char** reached;

  reference operator*() const { return *at; }
  Cursor& operator++() {
    *reached = at++;
    return *this;
  }
  bool operator==(const Cursor& other) const { return at == other.at; }
};

#define PEGBAR_STORE(Type, value)                                                           \
  (InList() ? Top().message->GetReflection()->Add##Type(Top().message, Top().field, value)  \
            : Top().message->GetReflection()->Set##Type(Top().message, Top().field, value), \
   true)

class Reader final : public Events {
 public:
  Reader(std::string_view text, DecodedBundle& decoded)
      : text_(text), reached_(text.data()), decoded_(decoded) {}

  absl::Status Run() {
    nlohmann::json::sax_parse(Cursor{std::to_address(text_.begin()), &reached_},
                              Cursor{std::to_address(text_.end()), &reached_}, this);
    return status_;
  }

  bool null() override { return (!open_.empty() && Top().kind == Kind::kMessage) || Mistyped(); }
  bool binary(binary_t& /*value*/) override { return Mistyped(); }
  bool boolean(bool value) override {
    return Expects(FieldDescriptor::TYPE_BOOL) ? PEGBAR_STORE(Bool, value) : Mistyped();
  }
  // Only what has a minus sign comes here.
  bool number_integer(int64_t value) override {
    return Number(value == 0 ? -0.0 : static_cast<double>(value));
  }
  bool number_unsigned(uint64_t value) override { return Number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& text) override {
    // Rounding twice, by way of a double, could miss the nearest float.
    float narrow = 0;
    const bool exact =
        Expects(FieldDescriptor::TYPE_FLOAT) &&
        std::from_chars(text.data(), text.data() + text.size(), narrow).ec == std::errc();
    return Number(exact ? narrow : value);
  }

  bool string(std::string& value) override {
    if (InMapOf(FieldDescriptor::TYPE_STRING)) {
      Message& entry = NewEntry();
      entry.GetReflection()->SetString(&entry, entry.GetDescriptor()->map_value(), value);
      return true;
    }
    if (Expects(FieldDescriptor::TYPE_STRING)) return PEGBAR_STORE(String, value);
    if (Expects(FieldDescriptor::TYPE_BYTES)) {
      std::string bytes;
      return absl::Base64Unescape(value, &bytes) ? PEGBAR_STORE(String, bytes) : Mistyped();
    }
    if (Expects(FieldDescriptor::TYPE_ENUM)) {
      const auto* named = Top().field->enum_type()->FindValueByName(value);
      return named ? PEGBAR_STORE(Enum, named)
                   : Fail(model::Quoted(value), " is no ", Top().field->enum_type()->name());
    }
    if (!ExpectsTime()) return Mistyped();
    auto& time = dynamic_cast<google::protobuf::Timestamp&>(NewMessage());
    return google::protobuf::util::TimeUtil::FromString(value, &time) || Mistyped();
  }

  bool start_object(size_t /*size*/) override {
    if (open_.empty()) return Enter({.message = &decoded_.bundle});
    if (Top().kind == Kind::kMessage && Top().field->is_map())
      return Enter({Kind::kMap, Top().message, Top().field});
    if (!Expects(FieldDescriptor::TYPE_MESSAGE) || ExpectsTime() ||
        InMapOf(FieldDescriptor::TYPE_STRING)) {
      return Mistyped();
    }
    // Only a rig's nodes could nest without end.
    constexpr size_t kDeepest = 96;
    if (open_.size() > kDeepest) return Fail("`", Top().field->name(), "` nests too deep");
    if (InList() && Top().message->GetReflection()->FieldSize(*Top().message, Top().field) >=
                        model::kMaxKeysInChannel) {
      return Fail("`", Top().field->name(), "` has more than ", model::kMaxKeysInChannel,
                  " entries");
    }
    return Enter({.message = &NewMessage()});
  }

  bool key(std::string& name) override {
    Open& top = Top();
    if (top.kind == Kind::kMap) {
      if (!top.map_keys.insert(name).second) return Fail(model::Quoted(name), " is given twice");
      map_key_ = name;
      return true;
    }
    const google::protobuf::Descriptor& type = *top.message->GetDescriptor();
    top.field = type.FindFieldByName(name);
    if (!top.field) top.field = type.FindFieldByCamelcaseName(name);
    if (!top.field) return Fail("a ", type.name(), " has no field ", model::Quoted(name));
    const uint64_t bit = uint64_t{1} << top.field->index();
    if ((std::exchange(top.given, top.given | bit) & bit) != 0)
      return Fail("`", name, "` is given twice");
    const auto* choice = top.field->containing_oneof();
    const auto* rival =
        choice ? top.message->GetReflection()->GetOneofFieldDescriptor(*top.message, choice)
               : nullptr;
    return !rival || Fail("give `", rival->name(), "` or `", name, "`, not both");
  }

  bool end_object() override {
    Message* const message = Top().message;
    open_.pop_back();
    if (message->GetDescriptor() != v1::BundleChannel::descriptor()) return true;
    auto& channel = dynamic_cast<v1::BundleChannel&>(*message);
    const absl::Status status = RowsToRuns(channel, decoded_.runs);
    return status.ok() || Fail("in channel ", model::Quoted(channel.settings().path()),
                               ", which ends there, ", status.message());
  }

  bool start_array(size_t /*size*/) override {
    if (open_.empty() || Top().kind != Kind::kMessage || !Top().field->is_repeated() ||
        Top().field->is_map()) {
      return Mistyped();
    }
    return Enter({Kind::kList, Top().message, Top().field});
  }
  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    constexpr int kNumberOverflow = 406;
    if (error.id == kNumberOverflow) return Fail("a number is too large");
    if (position > text_.size()) return Fail("the JSON is cut short");
    const std::string_view rest = text_.substr(reached_ - text_.data());
    if (rest.starts_with("<<<<<<<")) return Fail("a merge has left a conflict here; resolve it");
    return Fail("the JSON is not valid near ", model::Quoted(rest.substr(0, 20)));
  }

 private:
  enum class Kind : uint8_t { kMessage, kList, kMap };
  // An object or array that has begun. A list or map is a `field` of `message`. In a message,
  // `field` is that of the last key.
  struct Open {
    Kind kind = Kind::kMessage;
    Message* message = nullptr;
    const FieldDescriptor* field = nullptr;
    uint64_t given = 0;  // A bit for each field.
    std::set<std::string> map_keys;
  };

  Open& Top() { return open_.back(); }
  bool InList() { return Top().kind == Kind::kList; }
  bool Enter(Open open) {
    open_.push_back(std::move(open));
    return true;
  }

  bool Expects(FieldDescriptor::Type type) {
    return !open_.empty() && Top().field->type() == type &&
           (Top().kind != Kind::kMessage || !Top().field->is_repeated());
  }
  bool ExpectsTime() {
    return Expects(FieldDescriptor::TYPE_MESSAGE) &&
           Top().field->message_type() == google::protobuf::Timestamp::descriptor();
  }

  Message& NewMessage() {
    const Open& top = Top();
    const google::protobuf::Reflection& holder = *top.message->GetReflection();
    if (top.kind == Kind::kMessage) return *holder.MutableMessage(top.message, top.field);
    if (top.kind == Kind::kList) return *holder.AddMessage(top.message, top.field);
    Message& entry = NewEntry();
    return *entry.GetReflection()->MutableMessage(&entry, top.field->message_type()->map_value());
  }

  bool InMapOf(FieldDescriptor::Type type) {
    return !open_.empty() && Top().kind == Kind::kMap &&
           Top().field->message_type()->map_value()->type() == type;
  }
  Message& NewEntry() {
    Message& entry = *Top().message->GetReflection()->AddMessage(Top().message, Top().field);
    entry.GetReflection()->SetString(&entry, entry.GetDescriptor()->map_key(), map_key_);
    return entry;
  }

  bool Number(double value) {
    if (Expects(FieldDescriptor::TYPE_DOUBLE)) return PEGBAR_STORE(Double, value);
    if (Expects(FieldDescriptor::TYPE_FLOAT)) {
      return std::abs(value) <= std::numeric_limits<float>::max()
                 ? PEGBAR_STORE(Float, static_cast<float>(value))
                 : Fail("a number is too large");
    }
    if (value != std::floor(value) || std::abs(value) > INT32_MAX) return Mistyped();
    const auto whole = static_cast<int32_t>(value);
    if (Expects(FieldDescriptor::TYPE_INT32)) return PEGBAR_STORE(Int32, whole);
    if (Expects(FieldDescriptor::TYPE_ENUM)) return PEGBAR_STORE(EnumValue, whole);
    return Expects(FieldDescriptor::TYPE_UINT32) && whole >= 0
               ? PEGBAR_STORE(UInt32, static_cast<uint32_t>(whole))
               : Mistyped();
  }

  bool Mistyped() {
    if (open_.empty()) return Fail("the JSON is not an object");
    const FieldDescriptor& field = *Top().field;
    if (field.full_name() == "pegbar.v1.Reference.revision")
      return Fail("a bundle has no pins to revisions");
    const std::string type =
        field.message_type() ? field.message_type()->name() : field.type_name();
    if (field.is_map()) return Fail("`", field.name(), "` must be an object of objects");
    return Fail("`", field.name(), "` must be ", field.is_repeated() ? "an array " : "",
                "of the type ", type);
  }

  template <typename... Parts>
  bool Fail(const Parts&... parts) {
    status_ = InvalidFile("line ", LineAt(text_, reached_ - text_.data()), ": ", parts...);
    return false;
  }

  std::string_view text_;
  const char* reached_;
  DecodedBundle& decoded_;
  std::vector<Open> open_;
  std::string map_key_;
  absl::Status status_;
};

#undef PEGBAR_STORE

FormatFinder FindFormat(std::string_view text) {
  FormatFinder finder;
  const char* reached = nullptr;
  nlohmann::json::sax_parse(Cursor{std::to_address(text.begin()), &reached},
                            Cursor{std::to_address(text.end()), &reached}, &finder);
  return finder;
}

}  // namespace

bool IsJsonBundle(std::string_view text) { return FindFormat(text).format.has_value(); }

absl::StatusOr<DecodedBundle> DecodeJson(std::string_view text) {
  const FormatFinder found = FindFormat(text);
  if (!found.damaged && !found.format) {
    return InvalidFile("the file is JSON, but no bundle: it has no `", kFormatKey,
                       "`. Import glTF as a motion file");
  }
  if (!found.damaged) RETURN_IF_ERROR(CheckBundleFormat(*found.format));
  // The parser would take it for the end.
  if (const size_t at = text.find('\0'); at != std::string_view::npos) {
    return InvalidFile("line ", LineAt(text, at), ": the JSON has a zero byte");
  }
  DecodedBundle decoded;
  RETURN_IF_ERROR(Reader(text, decoded).Run());
  if (!decoded.bundle.runs().empty()) return InvalidFile("only the binary form has runs");
  return decoded;
}

}  // namespace pegbar::formats
