#ifndef PEGBAR_SERVER_FORMATS_USDA_TEXT_H_
#define PEGBAR_SERVER_FORMATS_USDA_TEXT_H_

#include <Eigen/Geometry>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/export_text.h"

namespace pegbar::formats {

// Runs of other characters than ASCII letters and digits become an underscore, as OpenUSD before
// 24.03 takes no others.
std::string UsdIdentifier(std::string_view text);

// A string or token, in its quotes. The text must have no control characters.
std::string UsdLiteral(const std::string& text);

std::string UsdMatrix(const Eigen::AffineCompact3d& transform);

template <typename Number>
void AppendTuple(const Number* numbers, int count, std::string& text,
                 std::string_view brackets = "()") {
  text += brackets[0];
  for (int c = 0; c < count; ++c) AppendNumber(numbers[c], text += c == 0 ? "" : ", ");
  text += brackets[1];
}

// The lines of a layer in USD's text form, indented by their nesting.
class UsdaText {
 public:
  // All so far, to which the rest of a line is appended.
  std::string& text() { return text_; }

  std::string& StartLine() { return text_.append(4 * depth_, ' '); }

  template <typename... Parts>
  void Line(const Parts&... parts) {
    StartLine().append(model::Text(parts...)) += '\n';
  }

  // Writes a line that ends in an opening bracket, and indents what follows until `Close`.
  void Open(std::string_view line);
  void OpenPrim(const std::string& heading);
  void Close(std::string_view line = "}");

  void List(std::string_view attribute, const std::vector<std::string>& items);

 private:
  size_t depth_ = 0;
  std::string text_;
};

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_USDA_TEXT_H_
