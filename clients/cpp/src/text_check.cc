#include "clients/cpp/src/text_check.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/stubs/common.h>

#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "clients/cpp/src/status.h"

namespace pegbar::client {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kShownBytes = 120;

absl::Status CheckString(const FieldDescriptor& field, const std::string& text) {
  if (google::protobuf::internal::IsStructurallyValidUTF8(text)) return absl::OkStatus();
  return InvalidValue(absl::StrCat("The text \"", absl::CHexEscape(text.substr(0, kShownBytes)),
                                   "\" in ", field.containing_type()->name(), ".", field.name(),
                                   " is not UTF-8."));
}

absl::Status CheckField(const Message& message, const FieldDescriptor& field) {
  const bool is_text = field.type() == FieldDescriptor::TYPE_STRING;
  if (!is_text && field.type() != FieldDescriptor::TYPE_MESSAGE) return absl::OkStatus();
  const google::protobuf::Reflection& values = *message.GetReflection();
  if (!field.is_repeated()) {
    return is_text ? CheckString(field, values.GetString(message, &field))
                   : CheckText(values.GetMessage(message, &field));
  }
  for (int i = 0; i < values.FieldSize(message, &field); ++i) {
    RETURN_IF_ERROR(is_text ? CheckString(field, values.GetRepeatedString(message, &field, i))
                            : CheckText(values.GetRepeatedMessage(message, &field, i)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckText(const Message& request) {
  std::vector<const FieldDescriptor*> fields;
  request.GetReflection()->ListFields(request, &fields);
  for (const FieldDescriptor* field : fields) RETURN_IF_ERROR(CheckField(request, *field));
  return absl::OkStatus();
}

}  // namespace pegbar::client
