#ifndef PEGBAR_SERVER_MODEL_ACCESS_H_
#define PEGBAR_SERVER_MODEL_ACCESS_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "pegbar/v1/access.pb.h"
#include "server/model/digest.h"

namespace pegbar::model {

// A caller's role in each library.
class Access {
 public:
  explicit Access(const google::protobuf::RepeatedPtrField<v1::Grant>& grants);
  // An admin's in all libraries.
  static const Access& Full();

  v1::Role RoleIn(std::string_view library) const;
  v1::Role everywhere() const { return everywhere_; }
  v1::Role strongest() const { return strongest_; }

  bool Reads(std::string_view library) const { return RoleIn(library) >= v1::ROLE_READER; }
  bool ReadsAll() const { return everywhere_ >= v1::ROLE_READER; }
  bool ReadsAllThat(const Access& other) const;
  // Those that it has a grant of its own for.
  std::vector<std::string> Libraries() const;
  // Equal for those who read the same libraries.
  const Digest& sight() const { return sight_; }

  // Fails with PERMISSION_DENIED, which names the library only if it may be read.
  absl::Status Require(v1::Role role, std::string_view library) const;

 private:
  v1::Role everywhere_ = v1::ROLE_UNSPECIFIED;
  v1::Role strongest_ = v1::ROLE_UNSPECIFIED;
  std::map<std::string, v1::Role, std::less<>> roles_;
  Digest sight_;
};

// Null stands for full access.
using AccessPtr = std::shared_ptr<const Access>;
inline const Access& OrFull(const AccessPtr& access) { return access ? *access : Access::Full(); }

// As in messages: "editor".
std::string RoleName(v1::Role role);

// For whatever reaches into a library that the caller may not read.
absl::Status OutOfSight();

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_ACCESS_H_
