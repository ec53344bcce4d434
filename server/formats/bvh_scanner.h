#ifndef PEGBAR_SERVER_FORMATS_BVH_SCANNER_H_
#define PEGBAR_SERVER_FORMATS_BVH_SCANNER_H_

#include <cstddef>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/formats/encoding.h"
#include "server/formats/invalid_file.h"

namespace pegbar::formats {

// Equality that ignores the case of ASCII letters.
bool IsKeyword(std::string_view word, std::string_view keyword);

// Splits the UTF-8 text of a BVH file into words and numbers. Lines are counted only for errors.
class BvhScanner {
 public:
  explicit BvhScanner(std::string_view text) : text_(text) {}

  size_t offset() const { return offset_; }
  size_t remaining() const { return text_.size() - offset_; }

  // Moves to the next word, and says whether there is one.
  bool SkipSpace();
  // Moves to the next word of this line, and says whether there is one.
  bool SkipSpaceInLine();

  // A brace, a colon, or a run of other characters. Empty at the end of the text.
  std::string_view Word();
  std::string_view Peek() const { return BvhScanner(*this).Word(); }
  // Takes the next word only if it is `keyword`.
  bool Take(std::string_view keyword);
  absl::Status Expect(std::string_view keyword);

  // The rest of the line, up to the brace that opens a block. It may be empty or hold spaces.
  std::string_view Name();

  // Takes the number that starts here, which may have a decimal comma. Fails without moving if
  // there is none, or if a float cannot hold it.
  bool TakeNumber(double& number);
  // Why TakeNumber failed.
  absl::Status NumberError() const;
  absl::StatusOr<double> Number();

  template <typename... Parts>
  absl::Status ErrorAt(size_t offset, const Parts&... parts) const {
    return InvalidFile("Line ", LineAt(text_, offset), ": ", parts...);
  }
  // An error at the line that was reached.
  template <typename... Parts>
  absl::Status Error(const Parts&... parts) const {
    return ErrorAt(offset_, parts...);
  }
  // Says that the next word is not what is `wanted`.
  absl::Status Unexpected(std::string_view wanted) const;

 private:
  bool OpensBlock(size_t brace) const;

  std::string_view text_;
  size_t offset_ = 0;
};

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BVH_SCANNER_H_
