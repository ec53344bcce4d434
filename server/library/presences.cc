#include "server/library/presences.h"

#include <algorithm>

#include "server/edit/fields.h"
#include "server/library/times.h"
#include "server/model/check.h"
#include "server/model/limits.h"
#include "server/tools/apply.h"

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

  absl::MutexLock lock(&mutex_);
  std::erase_if(entries_, [&](const auto& each) { return each.second->expiry <= now; });
  const auto is_other = [&](const auto& each) {
    return each.first.first == presence.user() && each.first.second != presence.id();
  };
  if (std::ranges::count_if(entries_, is_other) >= kMaxPresencesOfUser) {
    return model::LimitExceeded(model::Quoted(presence.user()), " has ", kMaxPresencesOfUser,
                                " presences; clear some, or use one id again");
  }
  entries_[{presence.user(), presence.id()}] = entry;
  v1::SetPresenceResponse response;
  response.set_revision(head.revision());
  return response;
}

void Presences::Clear(const std::string& user, const std::string& id) {
  absl::MutexLock lock(&mutex_);
  entries_.erase({user, id});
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
