#include "tests/bench/peer.h"

namespace pegbar::bench {

std::unique_ptr<Peer> MakeOzzPeer(const PeerMotion& /*motion*/) { return nullptr; }

}  // namespace pegbar::bench
