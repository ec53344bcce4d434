#include "server/app/endpoint.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "server/model/error.h"

namespace pegbar::app {

bool Endpoint::IsLoopback() const {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  return inet_pton(AF_INET6, host.c_str(), &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

std::string Endpoint::ToString() const {
  return model::Text(host.find(':') == std::string::npos ? host : model::Text("[", host, "]"), ":",
                     port);
}

absl::StatusOr<Endpoint> ParseEndpoint(const std::string& text, const std::string& flag) {
  const size_t colon = text.rfind(':');
  Endpoint endpoint{.host = text.substr(0, colon)};
  if (colon == std::string::npos || !absl::SimpleAtoi(text.substr(colon + 1), &endpoint.port) ||
      endpoint.port < 0 || endpoint.port > 65'535) {
    return model::InvalidValue(flag, " is ", model::Quoted(text),
                               "; it must be HOST:PORT, such as 127.0.0.1:7340");
  }
  std::string& host = endpoint.host;
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host == "localhost") host = "127.0.0.1";
  in6_addr parsed{};
  for (const int family : {AF_INET, AF_INET6}) {
    if (inet_pton(family, host.c_str(), &parsed) == 1) return endpoint;
  }
  return model::InvalidValue(flag, " is ", model::Quoted(text),
                             ", whose host is not a numeric address; use 127.0.0.1 for loopback, "
                             "or 0.0.0.0 for all interfaces");
}

absl::Status CheckFree(const Endpoint& endpoint, const std::string& flag) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* address = nullptr;
  if (getaddrinfo(endpoint.host.c_str(), model::Text(endpoint.port).c_str(), &hints, &address) !=
      0) {
    return model::InvalidValue(flag, " is not an address");
  }
  const int probe = socket(address->ai_family, SOCK_STREAM, 0);
  const absl::Cleanup release = [&] {
    freeaddrinfo(address);
    if (probe >= 0) close(probe);
  };
  const int yes = 1;
  if (probe >= 0 && setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) == 0 &&
      bind(probe, address->ai_addr, address->ai_addrlen) == 0) {
    return absl::OkStatus();
  }
  const std::string cause =
      errno == EADDRINUSE ? "the port is already in use" : std::system_category().message(errno);
  return model::Error(v1::ERROR_REASON_UNAVAILABLE, "cannot listen on ", endpoint.ToString(), ": ",
                      cause, "; choose another with ", flag);
}

}  // namespace pegbar::app
