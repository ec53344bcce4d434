#ifndef PEGBAR_SERVER_MODEL_TEXT_H_
#define PEGBAR_SERVER_MODEL_TEXT_H_

#include <string>
#include <string_view>

namespace pegbar::model {

bool IsUtf8(std::string_view text);

inline bool IsControl(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }

// The longest start of `text` that has at most `size` bytes and splits no character.
std::string_view CutUtf8(std::string_view text, size_t size);

// Equal for texts that differ only in letter case, or in how their accents are encoded.
std::string FoldCase(std::string_view text);

// A joint's name without its namespace.
inline std::string_view BareName(std::string_view joint) {
  return joint.substr(joint.rfind(':') + 1);
}

// In the pattern, `*` stands for any text and `?` for one character. Both are UTF-8.
bool Fits(std::string_view text, std::string_view pattern);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_TEXT_H_
