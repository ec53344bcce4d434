#ifndef PEGBAR_TESTS_SUPPORT_RANDOM_LIBRARY_EDITS_H_
#define PEGBAR_TESTS_SUPPORT_RANDOM_LIBRARY_EDITS_H_

#include <random>

#include "pegbar/v1/edit_service.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::testing {

// A commit that creates, links, pins, publishes, copies, deletes or restores among what `snapshot`
// has, in the library that suits it. It may well be refused.
v1::CommitRequest RandomLibraryCommit(std::mt19937& random, const model::Snapshot& snapshot);

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_RANDOM_LIBRARY_EDITS_H_
