#ifndef PEGBAR_SERVER_LIBRARY_TOKENS_H_
#define PEGBAR_SERVER_LIBRARY_TOKENS_H_

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "pegbar/v1/admin_service.pb.h"
#include "server/library/caller.h"
#include "server/model/records.pb.h"
#include "storage/store.h"

namespace pegbar::library {

// A token that has been presented. Thread-safe.
class Credential {
 public:
  explicit Credential(records::StoredToken stored);

  const Caller& caller() const { return caller_; }
  // As it was when this was made.
  const v1::Token& token() const { return stored_.token(); }
  // Fails with UNAUTHENTICATED once it is revoked or expired.
  absl::Status Check() const;

 private:
  friend class Tokens;

  const records::StoredToken stored_;
  const Caller caller_;
  const absl::Time expiry_;
  std::atomic<bool> revoked_;
};

// A store's tokens, all in memory too. Thread-safe.
class Tokens {
 public:
  explicit Tokens(storage::Store& store) : store_(store) {}
  // It may be called again, for those that other servers have made or revoked.
  absl::Status Load();

  // Whether one was ever made. Revoking the last does not open the store to everyone.
  bool any() const { return any_.load(); }

  absl::StatusOr<std::shared_ptr<const Credential>> Find(std::string_view secret) const;

  absl::StatusOr<v1::CreateTokenResponse> Create(v1::Token token);
  // It holds until the server stops even if it cannot be stored, which is then the error.
  absl::StatusOr<v1::Token> Revoke(const std::string& id);
  // The oldest first.
  std::vector<v1::Token> List() const;

 private:
  std::shared_ptr<Credential> WithId(std::string_view id) const;
  void Remember(records::StoredToken stored);
  absl::Status Save(const records::StoredToken& stored);

  storage::Store& store_;
  std::atomic<bool> any_ = false;
  mutable absl::Mutex mutex_;
  std::map<std::string, std::shared_ptr<Credential>, std::less<>> by_id_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_TOKENS_H_
