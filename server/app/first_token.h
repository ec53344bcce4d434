#ifndef PEGBAR_SERVER_APP_FIRST_TOKEN_H_
#define PEGBAR_SERVER_APP_FIRST_TOKEN_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "server/library/library.h"

namespace pegbar::app {

// If the store has never had a token, makes one for an admin and writes its secret to `file`.
// Of several servers that start at once, one does.
absl::Status MakeFirstToken(library::Library& library, const std::filesystem::path& file);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_FIRST_TOKEN_H_
