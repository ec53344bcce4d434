#include "server/library/tokens.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <algorithm>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "server/library/key_spaces.h"
#include "server/library/times.h"
#include "server/model/check.h"
#include "server/model/libraries.h"
#include "server/model/text.h"

namespace pegbar::library {
namespace {

using model::InvalidValue;
using model::Quoted;

// A secret is this, the token's id, "_" and 256 random bits.
constexpr std::string_view kSecretStart = "pgb_";
constexpr size_t kIdBytes = 6;
constexpr size_t kSecretBytes = 32;
constexpr int kMaxGrants = 1'000;
constexpr int64_t kYear10000 = 253'402'300'800;

template <typename... Parts>
absl::Status Refused(const Parts&... parts) {
  return model::Error(v1::ERROR_REASON_UNAUTHENTICATED, parts...);
}

absl::StatusOr<std::string> RandomHex(size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) == 1)
    return absl::BytesToHexString(bytes);
  return model::Error(v1::ERROR_REASON_INTERNAL, "the system gives no random numbers");
}

absl::Status CheckNew(const v1::Token& token) {
  RETURN_IF_ERROR(model::CheckName(token.user(), "the user's name"));
  if (token.note().size() > 4'096 || !model::IsUtf8(token.note()))
    return InvalidValue("the token's note must be UTF-8 of at most 4,096 bytes");
  if (token.grants().empty()) return InvalidValue("the token has no role; give it at least one");
  if (token.grants_size() > kMaxGrants)
    return model::LimitExceeded("the token has more than ", kMaxGrants, " roles");
  std::set<std::string_view> libraries;
  for (const v1::Grant& grant : token.grants()) {
    if (grant.role() < v1::ROLE_READER || grant.role() > v1::ROLE_ADMIN)
      return InvalidValue("a role must be reader, editor or admin");
    if (!grant.library().empty()) RETURN_IF_ERROR(model::CheckLibraryName(grant.library()));
    if (libraries.insert(grant.library()).second) continue;
    return InvalidValue("the token has two roles for ",
                        grant.library().empty() ? "all libraries" : Quoted(grant.library()));
  }
  if (token.has_expire_time() &&
      (ToTime(token.expire_time()) <= absl::Now() || token.expire_time().seconds() >= kYear10000)) {
    return InvalidValue("the token must expire in the future, and before the year 10000");
  }
  return absl::OkStatus();
}

}  // namespace

Credential::Credential(records::StoredToken stored)
    : stored_(std::move(stored)),
      caller_{token().user(), std::make_shared<const model::Access>(token().grants())},
      expiry_(token().has_expire_time() ? ToTime(token().expire_time()) : absl::InfiniteFuture()),
      revoked_(token().has_revoke_time()) {}

absl::Status Credential::Check() const {
  if (revoked_) return Refused("the token has been revoked; ask an admin for a new one");
  if (expiry_ == absl::InfiniteFuture() || absl::Now() < expiry_) return absl::OkStatus();
  return Refused("the token expired at ", ShowTime(expiry_), "; ask an admin for a new one");
}

absl::Status Tokens::Load() {
  ASSIGN_OR_RETURN(const auto leases, store_.ScanLeased(kTokenLeases, absl::Now()));
  for (const storage::Record& lease : leases) {
    records::StoredToken stored;
    if (!stored.ParseFromString(lease.value))
      return model::Error(v1::ERROR_REASON_DAMAGED, "a stored token does not parse");
    Remember(std::move(stored));
  }
  return absl::OkStatus();
}

std::shared_ptr<Credential> Tokens::WithId(std::string_view id) const {
  absl::ReaderMutexLock lock(&mutex_);
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

void Tokens::Remember(records::StoredToken stored) {
  absl::MutexLock lock(&mutex_);
  std::shared_ptr<Credential>& known = by_id_[stored.token().id()];
  // Calls hold the one that is known, and only a revocation changes a token.
  if (known && (known->token().has_revoke_time() || !stored.token().has_revoke_time())) return;
  if (known) known->revoked_ = true;
  known = std::make_shared<Credential>(std::move(stored));
  any_ = true;
}

absl::Status Tokens::Save(const records::StoredToken& stored) {
  return store_.PutLeased(model::Text(kTokenLeases, stored.token().id()),
                          stored.SerializeAsString(), absl::Now(), absl::InfiniteDuration());
}

absl::StatusOr<std::shared_ptr<const Credential>> Tokens::Find(std::string_view secret) const {
  const std::string hash = model::Sha256(secret);
  std::shared_ptr<const Credential> found =
      secret.starts_with(kSecretStart) ? WithId(secret.substr(kSecretStart.size(), 2 * kIdBytes))
                                       : nullptr;
  if (!found || found->stored_.secret_hash().size() != hash.size() ||
      CRYPTO_memcmp(found->stored_.secret_hash().data(), hash.data(), hash.size()) != 0) {
    return Refused(
        "this server does not know the token; check that it is whole, and for this server");
  }
  RETURN_IF_ERROR(found->Check());
  return found;
}

absl::StatusOr<v1::CreateTokenResponse> Tokens::Create(v1::Token token) {
  RETURN_IF_ERROR(CheckNew(token));
  token.DiscardUnknownFields();
  token.clear_revoke_time();
  if (token.has_expire_time())
    *token.mutable_expire_time() = ToTimestamp(ToTime(token.expire_time()));
  *token.mutable_create_time() = ToTimestamp(absl::Now());
  do {
    ASSIGN_OR_RETURN(*token.mutable_id(), RandomHex(kIdBytes));
  } while (WithId(token.id()));
  ASSIGN_OR_RETURN(const std::string random, RandomHex(kSecretBytes));
  v1::CreateTokenResponse response;
  response.set_secret(model::Text(kSecretStart, token.id(), "_", random));
  *response.mutable_token() = token;
  records::StoredToken stored;
  *stored.mutable_token() = std::move(token);
  stored.set_secret_hash(model::Sha256(response.secret()));
  RETURN_IF_ERROR(Save(stored));
  Remember(std::move(stored));
  return response;
}

absl::StatusOr<v1::Token> Tokens::Revoke(const std::string& id) {
  const std::shared_ptr<Credential> credential = WithId(id);
  // What was given may be a secret, which must not be repeated in a message.
  if (!credential) return model::NotFound("no token has that id; list the tokens to find it");
  records::StoredToken stored = credential->stored_;
  if (!stored.token().has_revoke_time())
    *stored.mutable_token()->mutable_revoke_time() = ToTimestamp(absl::Now());
  Remember(stored);
  RETURN_IF_ERROR(model::WithContext(Save(stored), "the token is revoked only until a restart"));
  return stored.token();
}

std::vector<v1::Token> Tokens::List() const {
  std::vector<v1::Token> tokens;
  {
    absl::ReaderMutexLock lock(&mutex_);
    for (const auto& [id, credential] : by_id_) tokens.push_back(credential->token());
  }
  std::ranges::stable_sort(tokens, {}, [](const v1::Token& t) { return ToTime(t.create_time()); });
  return tokens;
}

}  // namespace pegbar::library
