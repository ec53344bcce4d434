#ifndef PEGBAR_CLIENTS_CPP_SRC_JOIN_H_
#define PEGBAR_CLIENTS_CPP_SRC_JOIN_H_

#include "pegbar/v1/channel.pb.h"
#include "pegbar/v1/ghost.pb.h"
#include "pegbar/v1/pose.pb.h"

// Puts together what came in several messages. The first part is moved, not copied.
namespace pegbar::client {

void Append(v1::Poses part, v1::Poses& whole);

// `part` is a later one, which has only numbers.
void Append(const v1::GhostSet& part, v1::GhostSet& whole);

// Both have `frames`, and columns as in ListKeysResponse.
void Append(v1::Keys part, v1::Keys& whole);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_JOIN_H_
