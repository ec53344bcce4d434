#include "tests/bench/peer.h"

namespace pegbar::bench {

std::unique_ptr<Peer> MakeOzzPeer(const Workload& /*workload*/, Keying /*keying*/, int /*layers*/) {
  return nullptr;
}

}  // namespace pegbar::bench
