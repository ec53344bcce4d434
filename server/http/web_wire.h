#ifndef PEGBAR_SERVER_HTTP_WEB_WIRE_H_
#define PEGBAR_SERVER_HTTP_WEB_WIRE_H_

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

// How gRPC-Web writes messages, metadata and the outcome of a call.
namespace pegbar::http {

using Metadata = std::vector<std::pair<std::string, std::string>>;

inline constexpr size_t kPrefixBytes = 5;

// What goes before a message of that size.
std::string MessagePrefix(size_t size);

// The one message in a request's body.
absl::StatusOr<std::string_view> OnlyMessage(std::string_view body);

// The last frame of a reply.
std::string TrailerFrame(int code, std::string_view message, const Metadata& metadata);
std::string TrailerFrame(const absl::Status& status);

// The value of the metadata that a header stands for. `name` is in lower case.
absl::StatusOr<std::string> MetadataValue(std::string_view name, std::string_view header);

// Reads a grpc-timeout, such as "250m".
absl::StatusOr<std::chrono::microseconds> ParseTimeout(std::string_view text);

}  // namespace pegbar::http

#endif  // PEGBAR_SERVER_HTTP_WEB_WIRE_H_
