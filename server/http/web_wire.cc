#include "server/http/web_wire.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "server/model/error.h"

namespace pegbar::http {
namespace {

using model::Piece;

std::string Prefix(char flags, size_t size) {
  std::string prefix(1, flags);
  for (const int shift : {24, 16, 8, 0}) prefix.push_back(static_cast<char>(size >> shift));
  return prefix;
}

std::string PercentEncoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    if (absl::ascii_isprint(byte) && byte != '%') {
      encoded.push_back(static_cast<char>(byte));
    } else {
      absl::StrAppendFormat(&encoded, "%%%02X", byte);
    }
  }
  return encoded;
}

}  // namespace

std::string MessagePrefix(size_t size) { return Prefix(0, size); }

absl::StatusOr<std::string_view> OnlyMessage(std::string_view body) {
  if (body.size() >= kPrefixBytes && body.starts_with(MessagePrefix(body.size() - kPrefixBytes)))
    return body.substr(kPrefixBytes);
  return model::InvalidValue(
      "a gRPC-Web request is one uncompressed message, after a zero byte and its length in four");
}

std::string TrailerFrame(int code, std::string_view message, const Metadata& metadata) {
  std::string lines = model::Text("grpc-status: ", code, "\r\n");
  if (!message.empty()) lines += model::Text("grpc-message: ", PercentEncoded(message), "\r\n");
  for (const auto& [name, value] : metadata) {
    lines +=
        model::Text(name, ": ", name.ends_with("-bin") ? absl::Base64Escape(value) : value, "\r\n");
  }
  return Prefix('\x80', lines.size()) + lines;
}

std::string TrailerFrame(const absl::Status& status) {
  Metadata metadata;
  // The API has no reason for this, as gRPC itself says it.
  if (!absl::IsUnimplemented(status)) {
    const std::string& name = v1::ErrorReason_Name(model::ReasonOf(status));
    metadata.emplace_back("pegbar-reason", absl::StripPrefix(name, "ERROR_REASON_"));
  }
  return TrailerFrame(status.raw_code(), std::string(status.message()), metadata);
}

absl::StatusOr<std::string> MetadataValue(std::string_view name, std::string_view header) {
  if (name.ends_with("-bin")) {
    if (std::string bytes; absl::Base64Unescape(Piece(header), &bytes)) return bytes;
    return model::InvalidValue("the header ", name, " is not in base64");
  }
  if (std::ranges::all_of(header, absl::ascii_isprint)) return std::string(header);
  return model::InvalidValue("the header ", name, " is not printable ASCII");
}

absl::StatusOr<std::chrono::microseconds> ParseTimeout(std::string_view text) {
  constexpr std::string_view kUnits = "HMSmun";
  constexpr double kMicroseconds[] = {3600e6, 60e6, 1e6, 1e3, 1, 1e-3};
  // A clock in nanoseconds could not hold the longest that may be written.
  constexpr double kYear = 365 * 24 * 3600e6;
  const size_t unit = text.empty() ? std::string_view::npos : kUnits.find(text.back());
  uint32_t count = 0;
  if (unit == std::string_view::npos ||
      !absl::SimpleAtoi(Piece(text.substr(0, text.size() - 1)), &count)) {
    return model::InvalidValue("the header grpc-timeout is ", model::Quoted(text),
                               "; write a count and a unit, such as 250m");
  }
  return std::chrono::microseconds(
      static_cast<int64_t>(std::min(count * kMicroseconds[unit], kYear)));
}

}  // namespace pegbar::http
