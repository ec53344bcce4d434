#include "server/rpc/unknown_fields.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

#include <vector>

#include "server/model/error.h"

namespace pegbar::rpc {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The first message with an unknown field, or null. Lists of numbers and strings are not read.
const Message* FindUnknown(const Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (!reflection.GetUnknownFields(message).empty()) return &message;
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
    const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 1;
    for (int i = 0; i < count; ++i) {
      const Message& part = field->is_repeated() ? reflection.GetRepeatedMessage(message, field, i)
                                                 : reflection.GetMessage(message, field);
      if (const Message* found = FindUnknown(part)) return found;
    }
  }
  return nullptr;
}

}  // namespace

absl::Status CheckFieldsAreKnown(const Message& request, std::string_view server_version) {
  const Message* found = FindUnknown(request);
  if (!found) return absl::OkStatus();
  const int number = found->GetReflection()->GetUnknownFields(*found).field(0).number();
  return model::InvalidValue("the server does not know field ", number, " of ",
                             found->GetDescriptor()->full_name(),
                             ": this client is newer than the server, ", server_version,
                             ". Upgrade the server, or do without that setting");
}

}  // namespace pegbar::rpc
