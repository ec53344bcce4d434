#include "server/model/text.h"

#include <google/protobuf/stubs/common.h>

namespace pegbar::model {

bool IsUtf8(std::string_view text) {
  // Protobuf's own test, since the point is that a string survives the wire.
  return google::protobuf::internal::IsStructurallyValidUTF8(text.data(),
                                                             static_cast<int>(text.size()));
}

std::string_view CutUtf8(std::string_view text, size_t size) {
  if (text.size() <= size) return text;
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

}  // namespace pegbar::model
