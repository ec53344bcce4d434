#ifndef PEGBAR_CLIENTS_CPP_SRC_DOWNLOAD_H_
#define PEGBAR_CLIENTS_CPP_SRC_DOWNLOAD_H_

#include "absl/time/clock.h"
#include "clients/cpp/src/connection.h"
#include "clients/cpp/src/status.h"

namespace pegbar::client {

// One try at a file, or other replies, that the server streams. `take` gets each part, and returns
// a status.
template <typename Part, typename Request, typename Take>
absl::Status Download(const Connection& connection, const Request& request, const Take& take) {
  const auto stream = connection.Open(*Request::descriptor(), Part::default_instance());
  stream->Write(request, /*last=*/true);
  while (true) {
    Part part;
    const auto event = stream->Read(part, absl::Now() + connection.options().timeout);
    RETURN_IF_ERROR(event.status());
    if (*event == Stream::Event::kEnd) return absl::OkStatus();
    if (*event == Stream::Event::kTimeout) {
      return absl::DeadlineExceededError("No more of the reply came within the client's timeout.");
    }
    RETURN_IF_ERROR(take(part));
  }
}

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_DOWNLOAD_H_
