#include "server/library/presences.h"

#include <algorithm>

#include "server/edit/fields.h"
#include "server/library/times.h"
#include "server/model/check.h"
#include "server/model/limits.h"
#include "server/model/records.pb.h"
#include "server/tools/apply.h"
#include "storage/search/packing.h"

namespace pegbar::library {
namespace {

constexpr absl::Duration kUsualLifetime = absl::Seconds(30);
constexpr absl::Duration kLongestLifetime = absl::Hours(1);
constexpr size_t kMaxPresenceBytes = size_t{256} << 10;
constexpr int kMaxPresencesOfUser = 64;

absl::Status CheckPresence(const v1::Presence& presence) {
  RETURN_IF_ERROR(model::CheckName(presence.user(), "the user's name"));
  RETURN_IF_ERROR(model::CheckName(presence.id(), "the presence's id"));
  if (presence.id().size() > model::kMaxRequestIdBytes) {
    return model::LimitExceeded("the presence's id is longer than ", model::kMaxRequestIdBytes,
                                " bytes");
  }
  if (!presence.program().empty())
    RETURN_IF_ERROR(model::CheckName(presence.program(), "the program's name"));
  RETURN_IF_ERROR(model::CheckFrame(presence.playhead(), "the playhead"));
  if (tools::HasLongTool(presence.draft()))
    return model::InvalidValue("a shared draft cannot bake, merge or extract; commit that instead");
  if (presence.ByteSizeLong() <= kMaxPresenceBytes) return absl::OkStatus();
  return model::LimitExceeded("the presence has ", presence.ByteSizeLong(),
                              " bytes, and the limit is 256 KiB; share a smaller draft");
}

std::string NoticeKey(const std::string& user, const std::string& id) { return user + '\0' + id; }

std::string PackNotice(const v1::Presence& presence, const model::Access& access,
                       absl::Time expiry) {
  v1::Token roles;
  std::vector<std::string> libraries = access.Libraries();
  libraries.emplace_back();
  for (const std::string& library : libraries) {
    v1::Grant& grant = *roles.add_grants();
    grant.set_library(library);
    grant.set_role(library.empty() ? access.everywhere() : access.RoleIn(library));
  }
  std::string bytes;
  storage::search::PackText(presence.SerializeAsString(), bytes);
  storage::search::PackText(roles.SerializeAsString(), bytes);
  storage::search::PackNumber(absl::ToUnixMicros(expiry), bytes);
  return bytes;
}

}  // namespace

absl::StatusOr<v1::SetPresenceResponse> Presences::Set(const Reader& reader,
                                                       const v1::SetPresenceRequest& request,
                                                       absl::Time now) {
  ASSIGN_OR_RETURN(
      const absl::Duration lifetime,
      Lifetime(request.seconds(), kUsualLifetime, kLongestLifetime, "the presence's time"));
  const auto entry =
      std::make_shared<Entry>(Entry{request.presence(), reader.caller().access, now + lifetime});
  v1::Presence& presence = entry->presence;
  presence.DiscardUnknownFields();
  presence.set_user(reader.caller().name);
  RETURN_IF_ERROR(CheckPresence(presence));
  ASSIGN_OR_RETURN(const model::Snapshot head, reader.In(presence.library()));
  ASSIGN_OR_RETURN(const model::BlockPtr block, edit::FindSubject(head, presence.data_block()));
  RETURN_IF_ERROR(
      model::WithContext(tools::WithDraft(head, presence.draft()).status(), "the draft"));
  presence.set_data_block(block->id());
  presence.set_library(head.library());
  *presence.mutable_update_time() = ToTimestamp(now);

  {
    absl::MutexLock lock(&mutex_);
    RETURN_IF_ERROR(MakeRoom(presence, now));
    if (!sharing_) entries_[{presence.user(), presence.id()}] = entry;
  }
  if (sharing_) {
    RETURN_IF_ERROR(sharing_->Post(NoticeKey(presence.user(), presence.id()),
                                   PackNotice(presence, reader.access(), entry->expiry), lifetime));
  }
  v1::SetPresenceResponse response;
  response.set_revision(head.revision());
  return response;
}

absl::Status Presences::MakeRoom(const v1::Presence& presence, absl::Time now) {
  std::erase_if(entries_, [&](const auto& each) { return each.second->expiry <= now; });
  const auto is_other = [&](const auto& each) {
    return each.first.first == presence.user() && each.first.second != presence.id();
  };
  if (std::ranges::count_if(entries_, is_other) < kMaxPresencesOfUser) return absl::OkStatus();
  return model::LimitExceeded(model::Quoted(presence.user()), " has ", kMaxPresencesOfUser,
                              " presences; clear some, or use one id again");
}

absl::Status Presences::Clear(const std::string& user, const std::string& id, absl::Time now) {
  absl::Time expiry;
  {
    absl::MutexLock lock(&mutex_);
    const auto found = entries_.find({user, id});
    if (found == entries_.end()) return absl::OkStatus();
    expiry = found->second->expiry;
    if (!sharing_) entries_.erase(found);
  }
  // An empty notice takes its place for as long as a server could still show it.
  return sharing_ ? sharing_->Post(NoticeKey(user, id), "", expiry - now) : absl::OkStatus();
}

void Presences::TakeIn(std::span<const storage::Record> notices, absl::Time now) {
  absl::MutexLock lock(&mutex_);
  for (const auto& [key, value] : notices) {
    const size_t end_of_user = key.find('\0');
    const std::pair place(key.substr(0, end_of_user), key.substr(end_of_user + 1));
    entries_.erase(place);
    storage::search::Unpacker bytes(value);
    Entry entry;
    v1::Token roles;
    const bool parses = entry.presence.ParseFromString(std::string(bytes.Text())) &&
                        roles.ParseFromString(std::string(bytes.Text()));
    entry.expiry = absl::FromUnixMicros(bytes.Number<int64_t>());
    if (!parses || !bytes.ok()) continue;
    entry.access = std::make_shared<const model::Access>(roles.grants());
    entries_[place] = std::make_shared<const Entry>(std::move(entry));
  }
  std::erase_if(entries_, [&](const auto& each) { return each.second->expiry <= now; });
}

// A draft that applies for a caller names nothing that is hidden from them.
bool Presences::ShowsDraft(const model::Snapshot& head, const Entry& entry) const {
  const model::Digest& sight = head.access().sight();
  if (absl::ReaderMutexLock lock(&mutex_); entry.shows_draft.contains(sight))
    return entry.shows_draft.at(sight);
  const absl::Status applied =
      tools::WithDraft(head.In(entry.presence.library()), entry.presence.draft()).status();
  absl::MutexLock lock(&mutex_);
  if (!absl::IsCancelled(applied)) entry.shows_draft[sight] = applied.ok();
  return applied.ok();
}

absl::StatusOr<std::vector<v1::Presence>> Presences::List(
    const model::Snapshot& head, absl::FunctionRef<bool(const v1::DataBlockName&)> wanted,
    absl::Time now) const {
  std::vector<std::shared_ptr<const Entry>> entries;
  {
    absl::ReaderMutexLock lock(&mutex_);
    for (const auto& [key, entry] : entries_) {
      if (entry->expiry > now) entries.push_back(entry);
    }
  }
  std::vector<v1::Presence> shown;
  for (const auto& entry : entries) {
    ASSIGN_OR_RETURN(const model::BlockPtr block, head.Block(entry->presence.data_block()));
    if (!block || block->is_hidden() || !wanted(model::NameOf(*block))) continue;
    v1::Presence& presence = shown.emplace_back(entry->presence);
    *presence.mutable_data_block_name() = model::NameOf(*block);
    if (head.access().ReadsAllThat(model::OrFull(entry->access))) continue;
    if (!head.access().Reads(presence.library())) presence.clear_library();
    if (presence.library().empty() || !ShowsDraft(head, *entry)) presence.clear_draft();
  }
  return shown;
}

}  // namespace pegbar::library
