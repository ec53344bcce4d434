#ifndef PEGBAR_CLIENTS_CPP_SRC_SENT_LAYOUT_H_
#define PEGBAR_CLIENTS_CPP_SRC_SENT_LAYOUT_H_

#include <memory>
#include <utility>

#include "clients/cpp/src/status.h"
#include "pegbar/client/poses.h"

namespace pegbar::client {

// Replaces a stream's `layout` with one that the server sent, which is moved from.
inline absl::Status AdoptLayout(v1::PoseLayout& sent, std::shared_ptr<const Layout>& layout) {
  auto made = Layout::Create(std::move(sent));
  RETURN_IF_ERROR(made.status());
  layout = *std::move(made);
  return absl::OkStatus();
}

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_SENT_LAYOUT_H_
