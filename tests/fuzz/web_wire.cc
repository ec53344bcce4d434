// The framing and headers of gRPC-Web. The input is a request's body, a header's value, and the
// text of a refusal.

#include "server/http/web_wire.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "tests/fuzz/outcome.h"

using namespace pegbar;  // NOLINT(google-build-using-namespace)

namespace {

size_t DeclaredSize(std::string_view frame) {
  size_t size = 0;
  for (const unsigned char byte : frame.substr(1, 4)) size = size << 8 | byte;
  return size;
}

bool IsPrintable(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isprint); }

// No text may break out of its line.
void CheckTrailers(const std::string& frame, size_t line_count) {
  fuzz::Require(frame.starts_with('\x80'), "the flag of the trailers");
  fuzz::Require(DeclaredSize(frame) + http::kPrefixBytes == frame.size(), "the trailers' length");
  const std::vector<std::string> lines = absl::StrSplit(frame.substr(http::kPrefixBytes), "\r\n");
  fuzz::Require(lines.size() == line_count + 1 && lines.back().empty(), "the count of trailers");
  fuzz::Require(std::ranges::all_of(lines, IsPrintable), "the text of the trailers");
}

void CheckAnswer(const absl::Status& status) {
  fuzz::CheckRefusal(status);
  if (!status.ok()) CheckTrailers(http::TrailerFrame(status), 3);
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = fuzz::AsText(data, size);
  const auto message = http::OnlyMessage(text);
  CheckAnswer(message.status());
  const bool is_frame =
      size >= http::kPrefixBytes && data[0] == 0 && DeclaredSize(text) == size - http::kPrefixBytes;
  fuzz::Require(message.ok() == is_frame, "which bodies are taken");
  if (message.ok()) fuzz::Require(*message == text.substr(http::kPrefixBytes), "the message");

  const auto timeout = http::ParseTimeout(text);
  CheckAnswer(timeout.status());
  if (timeout.ok())
    fuzz::Require(timeout->count() >= 0 && *timeout <= std::chrono::days(365), "the timeout");

  const auto author = http::MetadataValue("pegbar-author", text);
  CheckAnswer(author.status());
  if (author.ok()) fuzz::Require(IsPrintable(*author), "the text of metadata");
  CheckAnswer(http::MetadataValue("pegbar-author-bin", text).status());

  CheckTrailers(http::TrailerFrame(3, text, {{"details-bin", std::string(text)}}), size ? 3 : 2);
  return 0;
}
