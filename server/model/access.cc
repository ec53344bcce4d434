#include "server/model/access.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "server/model/data_block.h"
#include "server/model/error.h"

namespace pegbar::model {

Access::Access(const google::protobuf::RepeatedPtrField<v1::Grant>& grants) {
  for (const v1::Grant& grant : grants) {
    v1::Role& role = grant.library().empty() ? everywhere_ : roles_[grant.library()];
    role = std::max(role, grant.role());
    strongest_ = std::max(strongest_, role);
  }
  if (ReadsAll()) return;
  Digester digester;
  for (const auto& [library, role] : roles_) digester.Add(library);
  sight_ = digester.Finish();
}

const Access& Access::Full() {
  static const Access* const full = [] {
    google::protobuf::RepeatedPtrField<v1::Grant> grants;
    grants.Add()->set_role(v1::ROLE_ADMIN);
    return new Access(grants);
  }();
  return *full;
}

v1::Role Access::RoleIn(std::string_view library) const {
  const auto found = roles_.find(library);
  return found == roles_.end() ? everywhere_ : std::max(everywhere_, found->second);
}

bool Access::ReadsAllThat(const Access& other) const {
  if (ReadsAll() || other.ReadsAll()) return ReadsAll();
  return std::ranges::all_of(other.roles_, [&](const auto& each) { return Reads(each.first); });
}

std::vector<std::string> Access::Libraries() const {
  std::vector<std::string> libraries;
  libraries.reserve(roles_.size());
  for (const auto& [library, role] : roles_) libraries.push_back(library);
  return libraries;
}

absl::Status Access::Require(v1::Role role, std::string_view library) const {
  const v1::Role held = RoleIn(library);
  if (held >= role) return absl::OkStatus();
  if (held == v1::ROLE_UNSPECIFIED && library != kMainLibrary) return OutOfSight();
  if (held == v1::ROLE_UNSPECIFIED) {
    return Error(v1::ERROR_REASON_PERMISSION_DENIED,
                 "your token has no role in library \"main\"; name one of your own as the working "
                 "library, as with --library");
  }
  return Error(v1::ERROR_REASON_PERMISSION_DENIED, "this needs the ", RoleName(role),
               " role in library ", Quoted(library), ", and your token has the ", RoleName(held),
               " role there");
}

std::string RoleName(v1::Role role) {
  return absl::AsciiStrToLower(v1::Role_Name(role).substr(sizeof("ROLE_") - 1));
}

absl::Status OutOfSight() {
  return Error(v1::ERROR_REASON_PERMISSION_DENIED,
               "this reaches into a library in which your token has no role; work in one of your "
               "own, or ask an admin for that role");
}

}  // namespace pegbar::model
