#include "server/formats/usda_text.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace pegbar::formats {

std::string UsdIdentifier(std::string_view text) {
  std::string name;
  bool gap = false;
  for (const char c : text) {
    const bool plain = absl::ascii_isalnum(c) || c == '_';
    if (plain && gap && !name.empty()) name += '_';
    if (plain) name += c;
    gap = !plain;
  }
  return name.empty() || absl::ascii_isdigit(name.front()) ? "_" + name : name;
}

std::string UsdLiteral(const std::string& text) {
  return model::Text("\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

// USD's matrices act on rows.
std::string UsdMatrix(const Eigen::AffineCompact3d& transform) {
  const Eigen::Matrix4d matrix = Eigen::Affine3d(transform).matrix();
  std::string text = "(";
  for (int column = 0; column < 4; ++column)
    AppendTuple(matrix.col(column).data(), 4, text += column == 0 ? "" : ", ");
  return text + ")";
}

void UsdaText::Open(std::string_view line) {
  Line(line);
  ++depth_;
}

void UsdaText::OpenPrim(const std::string& heading) {
  Line(heading);
  Open("{");
}

void UsdaText::Close(std::string_view line) {
  --depth_;
  Line(line);
}

void UsdaText::List(std::string_view attribute, const std::vector<std::string>& items) {
  StartLine().append(attribute).append(" = [");
  for (const std::string& item : items)
    text_.append(&item == items.data() ? "" : ", ").append(item);
  text_ += "]\n";
}

}  // namespace pegbar::formats
