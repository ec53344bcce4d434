#include "server/app/first_token.h"

#include "server/app/files.h"
#include "server/library/tokens.h"
#include "server/model/error.h"
#include "server/rpc/log.h"

namespace pegbar::app {

absl::Status MakeFirstToken(library::Library& library, const std::filesystem::path& file) {
  if (library.tokens().any()) return absl::OkStatus();
  return library.BetweenCommits("pegbard", [&]() -> absl::Status {
    if (library.tokens().any()) return absl::OkStatus();
    // There is only one first token, so none is made that could not be handed over.
    RETURN_IF_ERROR(WriteSecretFile(file, ""));
    v1::Token token;
    token.set_user("admin");
    token.set_note("Made at the first start");
    token.add_grants()->set_role(v1::ROLE_ADMIN);
    ASSIGN_OR_RETURN(const v1::CreateTokenResponse made, library.tokens().Create(token));
    RETURN_IF_ERROR(WriteSecretFile(file, made.secret() + "\n"));
    rpc::Log(rpc::LogLevel::kWarning, "made an admin token; keep it safe, and delete its file",
             {{"file", file.string()}, {"id", made.token().id()}});
    return absl::OkStatus();
  });
}

}  // namespace pegbar::app
