#ifndef PEGBAR_CLIENT_OPTIONS_H_
#define PEGBAR_CLIENT_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "pegbar/v1/data_block.pb.h"

namespace pegbar::client {

struct ClientOptions {
  // HOST:PORT, or tls://HOST:PORT. Empty means PEGBAR_SERVER, or else 127.0.0.1:7340.
  std::string address;
  // Whose commits these are, and so what Undo takes back. Any UTF-8. Empty means PEGBAR_USER, or
  // else the login name. On a server with tokens it is the token's user instead.
  std::string author;
  // A token's secret. Empty means PEGBAR_TOKEN, or else none.
  std::string token;
  // The PEM file of the private authority that signed the server's certificate. It implies TLS.
  // Empty means PEGBAR_CA_FILE, or else the system's authorities.
  std::string ca_file;
  // The working library. Empty means PEGBAR_LIBRARY, or else "main".
  std::string library;
  // The longest wait for one reply, retries included, or for one batch of a pose stream.
  absl::Duration timeout = absl::InfiniteDuration();
  // How long a call, a watch or a stream of ghosts goes on trying while the server is away or busy.
  // Zero turns that off. A client that has never reached its server fails at once.
  absl::Duration retry_for = absl::Seconds(30);
  // The most items that a list asks for at a time. 0 leaves it to the server.
  int page_size = 0;
  // Obey `http_proxy` and its kin, which would otherwise capture even calls to 127.0.0.1.
  bool use_proxy = false;
};

struct CommitOptions {
  std::string message;
  // A commit that is repeated with the same id applies once. Empty means a new random id, which
  // covers the client's own retries.
  std::string request_id;
  // Fail with CONFLICT if a commit after this revision changed the same data.
  std::optional<int64_t> base_revision;
};

struct ImportOptions {
  // Both as in CommitOptions.
  std::string message;
  std::string request_id;
  // Called on the importing thread after each piece, with counts of bytes.
  std::function<void(int64_t sent, int64_t total)> progress;
  // For each Animation.
  v1::Info info;
  // Passes over files that the library has. They are still uploaded: FindImports saves that.
  bool skip_duplicates = false;
  // For files that do not say, such as BVH. Nothing is converted.
  double meters_per_unit = 0;
  v1::UpAxis up_axis = v1::UP_AXIS_UNSPECIFIED;
  // Keeps no glTF meshes with the Skeletons.
  bool without_models = false;
  // For files that do not say, as most glTF does not. Keys keep their times in seconds.
  std::optional<v1::FrameRate> rate;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_OPTIONS_H_
