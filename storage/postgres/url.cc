#include "storage/postgres/url.h"

#include <libpq-fe.h>

#include <algorithm>
#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace pegbar::storage {
namespace {

absl::Status Malformed() {
  return absl::InvalidArgumentError(
      "The store's URL is malformed. It must be like "
      "postgresql://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, with only libpq's "
      "parameters, and with %40, %2F and %25 for any other @, / and %.");
}

// After an unescaped @ or / in a password, libpq would take the rest of it for the host or the
// database, and name that in its errors.
bool HasStrayAtSign(std::string_view text) {
  const size_t first_end = text.find_first_of("@/", text.find("://") + 3);
  return first_end != std::string_view::npos &&
         text.find('@', first_end + 1) != std::string_view::npos;
}

std::string ShowHosts(const std::string& host_list, const std::string& port_list) {
  const std::vector<std::string> hosts = absl::StrSplit(host_list, ',');
  const std::vector<std::string> ports = absl::StrSplit(port_list, ',');
  std::string shown;
  for (size_t i = 0; i < hosts.size(); ++i) {
    const std::string& port = ports[std::min(i, ports.size() - 1)];
    const bool is_ipv6 = hosts[i].find(':') != std::string::npos;
    absl::StrAppend(&shown, i > 0 ? "," : "", is_ipv6 ? "[" + hosts[i] + "]" : hosts[i],
                    port.empty() ? "" : ":", port);
  }
  return shown;
}

}  // namespace

bool PostgresUrl::LooksLikeOne(std::string_view text) {
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

absl::StatusOr<PostgresUrl> PostgresUrl::Parse(std::string_view text) {
  if (!LooksLikeOne(text) || HasStrayAtSign(text)) return Malformed();
  PostgresUrl url{.secret = std::string(text)};
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.secret.c_str(), nullptr), PQconninfoFree);
  if (!options) return Malformed();
  std::map<std::string, std::string> given;
  for (const PQconninfoOption* option = options.get(); option->keyword; ++option) {
    if (option->val) given[option->keyword] = option->val;
  }
  // As when the host is left out after a password.
  if (given["port"].find_first_not_of("0123456789,") != std::string::npos) return Malformed();
  url.shown = absl::StrCat("postgresql://", given["user"], given["user"].empty() ? "" : "@",
                           ShowHosts(given["host"], given["port"]), "/", given["dbname"]);
  std::ranges::replace_if(url.shown, [](unsigned char byte) { return byte < ' '; }, '?');
  return url;
}

}  // namespace pegbar::storage
