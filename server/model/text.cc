#include "server/model/text.h"

#include <google/protobuf/stubs/common.h>
#include <utf8proc.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

namespace pegbar::model {

namespace {

bool IsContinuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

std::string_view AfterFirstCharacter(std::string_view text) {
  do {
    text.remove_prefix(1);
  } while (!text.empty() && IsContinuation(text.front()));
  return text;
}

}  // namespace

bool IsUtf8(std::string_view text) {
  // Protobuf's own test, since the point is that a string survives the wire.
  return google::protobuf::internal::IsStructurallyValidUTF8(text.data(),
                                                             static_cast<int>(text.size()));
}

std::string_view CutUtf8(std::string_view text, size_t size) {
  if (text.size() <= size) return text;
  while (size > 0 && IsContinuation(text[size])) --size;
  return text.substr(0, size);
}

std::string FoldCase(std::string_view text) {
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &folded, static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(folded, &std::free);
  if (size < 0) return std::string(text);
  return {reinterpret_cast<const char*>(folded), static_cast<size_t>(size)};
}

bool Fits(std::string_view text, std::string_view pattern) {
  // What followed the last star. On a mismatch, that star takes one more character.
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      retry = {text, pattern};
    } else if (pattern.starts_with('?') || pattern.starts_with(text.front())) {
      text = pattern.starts_with('?') ? AfterFirstCharacter(text) : text.substr(1);
      pattern.remove_prefix(1);
    } else if (retry) {
      text = retry->first = AfterFirstCharacter(retry->first);
      pattern = retry->second;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace pegbar::model
