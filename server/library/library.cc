#include "server/library/library.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "server/formats/bundle_import.h"
#include "server/formats/import.h"
#include "server/library/background.h"
#include "server/library/committer.h"
#include "server/library/follower.h"
#include "server/library/history.h"
#include "server/library/key_spaces.h"
#include "server/library/locks.h"
#include "server/library/presences.h"
#include "server/library/roll.h"
#include "server/library/staged_chunks.h"
#include "server/library/stored_source.h"
#include "server/library/tokens.h"
#include "server/library/uploads.h"
#include "server/model/cancellation.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/id_replay.h"
#include "server/model/libraries.h"
#include "server/model/limits.h"
#include "server/tools/apply.h"
#include "server/tools/plan.h"

namespace pegbar::library {
namespace {

template <typename Request>
absl::StatusOr<Proposal> Propose(Proposal::Kind kind, const Caller& caller,
                                 const std::string& message, const Request& request) {
  RETURN_IF_ERROR(model::CheckName(caller.name, "the author's name"));
  if (message.size() > model::kMaxMessageBytes) {
    return model::LimitExceeded("the message is longer than ", model::kMaxMessageBytes, " bytes");
  }
  if (request.request_id().size() > model::kMaxRequestIdBytes) {
    return model::LimitExceeded("the request id is longer than ", model::kMaxRequestIdBytes,
                                " bytes");
  }
  Proposal proposal{.kind = kind,
                    .author = caller.name,
                    .access = caller.access,
                    .message = message,
                    .request_id = request.request_id()};
  if (!proposal.request_id.empty()) {
    proposal.request_digest = model::Sha256(request.GetTypeName() + model::Serialize(request));
  }
  return proposal;
}

constexpr int kMaxRehearsals = 3;

// Whether a primitive edit comes before a tool.
bool PreparesForTool(const edit::Edits& edits) {
  return !std::ranges::is_partitioned(edits, tools::IsTool);
}

std::string WorkingLibrary(const std::string& named) {
  return named.empty() ? std::string(model::kMainLibrary) : named;
}

// `complete` adds to `response` what is known only once the proposal has its revision.
template <typename Response, typename Complete>
absl::StatusOr<Response> Submit(Committer& committer, Proposal proposal, Response& response,
                                const Complete& complete) {
  proposal.reply = [&](const Outcome& outcome) {
    response.set_revision(outcome.revision);
    complete(outcome);
    return response.SerializeAsString();
  };
  ASSIGN_OR_RETURN(const std::string reply, committer.Submit(proposal));
  if (response.ParseFromString(reply)) return std::move(response);
  return model::Error(v1::ERROR_REASON_DAMAGED, "the stored reply to this request does not parse");
}

absl::StatusOr<formats::SourceBytes> JoinSource(storage::Store& store, const Caller& caller,
                                                const v1::ImportSource& source) {
  formats::SourceBytes bytes;
  ASSIGN_OR_RETURN(bytes.file, JoinPieces(store, caller, source.file()));
  for (const v1::UploadedFile& resource : source.resources()) {
    ASSIGN_OR_RETURN(bytes.resources[resource.name()], JoinPieces(store, caller, resource));
  }
  return bytes;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Library>> Library::Open(std::unique_ptr<storage::Store> store,
                                                       size_t memory_budget) {
  ASSIGN_OR_RETURN(const model::Revision head, store->Head());
  std::unique_ptr<Library> library(new Library(std::move(store), head, memory_budget));
  if (Roll* roll = library->roll()) {
    library->source_->GuardReads([roll] { return roll->Confirm(); });
    RETURN_IF_ERROR(roll->Join());
  } else {
    RETURN_IF_ERROR(library->retention().Load(library->store()));
    RETURN_IF_ERROR(library->tokens().Load());
    RETURN_IF_ERROR(library->locks().Load(absl::Now()));
  }
  ASSIGN_OR_RETURN(const auto history_id,
                   library->store().ReadLeased(kHistoryIdLease, absl::Now()));
  library->history_id_ = history_id.value_or("first");
  return library;
}

absl::StatusOr<std::unique_ptr<Library>> Library::Open(const std::filesystem::path& folder,
                                                       size_t memory_budget) {
  return Open(StoreAddress(folder), memory_budget);
}

absl::StatusOr<std::unique_ptr<Library>> Library::Open(const StoreAddress& address,
                                                       size_t memory_budget) {
  ASSIGN_OR_RETURN(std::unique_ptr<storage::Store> store, address.Open());
  return Open(std::move(store), memory_budget);
}

Library::Library(std::unique_ptr<storage::Store> store, model::Revision head, size_t memory_budget)
    : store_(std::move(store)),
      source_(std::make_unique<StoredSource>(*store_, head, memory_budget)),
      tokens_(std::make_unique<Tokens>(*store_)),
      locks_(std::make_unique<Locks>(*store_)),
      presences_(std::make_unique<Presences>(store_->sharing())),
      follower_(store_->sharing() ? std::make_unique<Follower>(*this, *source_, *store_->sharing())
                                  : nullptr),
      committer_(std::make_unique<Committer>(
          *store_, *source_, *locks_, follower_.get(), head,
          [this](auto changed) { Announce({.commit = true, .changed = changed}); })),
      roll_(follower_ ? std::make_unique<Roll>(*this, *follower_) : nullptr) {}

Library::~Library() = default;

absl::Status Library::CatchUp() const {
  return follower_ ? follower_->CatchUp() : absl::OkStatus();
}

model::Snapshot Library::Head() const { return {*source_, committer_->head()}; }

absl::StatusOr<v1::CommitResponse> Library::Commit(const Caller& caller,
                                                   const v1::CommitRequest& request) {
  if (request.edits().empty()) return model::InvalidValue("the commit has no edits");
  ASSIGN_OR_RETURN(Proposal proposal,
                   Propose(Proposal::Kind::kEdits, caller, request.message(), request));
  if (request.has_base_revision()) proposal.base_revision = request.base_revision();
  proposal.library = WorkingLibrary(request.library());
  const bool is_long = tools::HasLongTool(request.edits());
  const edit::Stamp stamp{0, caller.name, google::protobuf::util::TimeUtil::GetCurrentTime()};
  tools::Rehearsal rehearsal;
  std::vector<model::Id> ids;
  const auto rehearse = [&] {
    const Reader reader(*this, caller);
    edit::Transaction transaction(reader.Head().In(*proposal.library), stamp);
    const model::IdReplay same_ids(&ids);
    rehearsal.Record([&] { tools::Apply(transaction, request.edits()).IgnoreError(); });
  };
  v1::CommitResponse response;
  bool strict = is_long;
  bool as_rehearsed = true;
  proposal.apply = [&](edit::Transaction& transaction) -> absl::Status {
    if (is_long) transaction.Backdate(stamp.time);
    const model::IdReplay same_ids(&ids);
    absl::StatusOr<edit::Results> results;
    as_rehearsed =
        rehearsal.Replay(strict, [&] { results = tools::Apply(transaction, request.edits()); });
    ASSIGN_OR_RETURN(*response.mutable_results(), std::move(results));
    for (const std::string& warning : transaction.warnings()) response.add_warnings(warning);
    return absl::OkStatus();
  };
  for (int attempt = 1;; ++attempt) {
    if (tools::HasTool(request.edits())) is_long ? RunInBackground(rehearse) : rehearse();
    RETURN_IF_ERROR(is_long ? model::CheckCancelled() : absl::OkStatus());
    as_rehearsed = true;
    auto reply = Submit(*committer_, proposal, response, [](const Outcome&) {});
    if (as_rehearsed || attempt == kMaxRehearsals) return reply;
    // An edit before a tool may record the commit's revision, which no rehearsal can know.
    strict = attempt + 1 < kMaxRehearsals || !PreparesForTool(request.edits());
  }
}

absl::StatusOr<v1::UndoResponse> Library::Undo(const Caller& caller,
                                               const v1::UndoRequest& request) {
  const Proposal::Kind kind = request.skip() ? Proposal::Kind::kSkip : Proposal::Kind::kUndo;
  ASSIGN_OR_RETURN(Proposal proposal, Propose(kind, caller, "", request));
  v1::UndoResponse response;
  return Submit(*committer_, std::move(proposal), response, [&](const Outcome& outcome) {
    response.set_undone_revision(outcome.reverts);
    response.set_message(outcome.message);
  });
}

absl::StatusOr<v1::RedoResponse> Library::Redo(const Caller& caller,
                                               const v1::RedoRequest& request) {
  ASSIGN_OR_RETURN(Proposal proposal, Propose(Proposal::Kind::kRedo, caller, "", request));
  v1::RedoResponse response;
  return Submit(*committer_, std::move(proposal), response,
                [&](const Outcome& outcome) { response.set_message(outcome.message); });
}

absl::StatusOr<std::string> Library::UploadPiece(const Caller& caller, std::string_view data) {
  return StorePiece(*store_, caller, data);
}

absl::StatusOr<v1::ImportFilesResponse> Library::Import(const Caller& caller,
                                                        const v1::ImportFilesRequest& request) {
  if (request.sources().empty()) return model::InvalidValue("the import has no files");
  RETURN_IF_ERROR(CheckUploadSize(request));
  const std::string message =
      request.message().empty()
          ? model::Text("Import ", model::Quoted(request.sources(0).file().name()))
          : request.message();
  ASSIGN_OR_RETURN(Proposal proposal, Propose(Proposal::Kind::kEdits, caller, message, request));
  proposal.library = WorkingLibrary(request.library());
  // A retry is answered from the log, even after its pieces have expired.
  const History history(*store_, committer_->head());
  ASSIGN_OR_RETURN(const auto earlier, history.FindRequest(caller.name, request.request_id()));
  const Interruptible interruptible;
  std::vector<formats::ImportPlan> plans;
  const auto plan_all = [&](model::ChunkMap& chunks) -> absl::Status {
    for (const v1::ImportSource& source : request.sources()) {
      ASSIGN_OR_RETURN(formats::SourceBytes bytes, JoinSource(*store_, caller, source));
      ASSIGN_OR_RETURN(plans.emplace_back(),
                       formats::PlanImport(request, source, std::move(bytes), chunks));
    }
    return absl::OkStatus();
  };
  StagedChunks staged(*this);
  v1::ImportFilesResponse response;
  if (!earlier) {
    RETURN_IF_ERROR(staged.Stage(plan_all));
    // If there is nothing new, there is no revision to undo.
    const model::Snapshot head = Head().SeenBy(caller.access).In(*proposal.library);
    bool all_skipped = true;
    for (size_t i = 0; all_skipped && i < plans.size(); ++i) {
      ASSIGN_OR_RETURN(all_skipped,
                       formats::IsSkipped(head, request, plans[i], *response.add_files()));
    }
    response.set_revision(head.revision());
    if (all_skipped) return response;
    response.Clear();
  }
  proposal.apply = [&](edit::Transaction& transaction) -> absl::Status {
    RETURN_IF_ERROR(staged.Secure());
    for (const formats::ImportPlan& plan : plans) {
      RETURN_IF_ERROR(formats::ApplyImport(transaction, request, plan, response));
    }
    return absl::OkStatus();
  };
  return Submit(*committer_, std::move(proposal), response, [](const Outcome&) {});
}

absl::StatusOr<v1::ImportBundleResponse> Library::ImportBundle(
    const Caller& caller, const v1::ImportBundleRequest& request) {
  RETURN_IF_ERROR(CheckUploadSize(request.file()));
  RETURN_IF_ERROR(model::CheckEnum(request.on_conflict(), v1::BundleConflict_MAX, "on_conflict"));
  if (!request.into_library().empty()) {
    RETURN_IF_ERROR(model::CheckLibraryName(request.into_library()));
  }
  const std::string message = request.message().empty()
                                  ? model::Text("Import ", model::Quoted(request.file().name()))
                                  : request.message();
  ASSIGN_OR_RETURN(Proposal proposal, Propose(Proposal::Kind::kEdits, caller, message, request));
  const History history(*store_, committer_->head());
  ASSIGN_OR_RETURN(const auto earlier, history.FindRequest(caller.name, request.request_id()));
  const Interruptible interruptible;
  formats::BundlePlan plan;
  const auto plan_bundle = [&](model::ChunkMap& chunks) -> absl::Status {
    ASSIGN_OR_RETURN(const std::string bytes, JoinPieces(*store_, caller, request.file()));
    ASSIGN_OR_RETURN(plan, formats::PlanBundleImport(request.file().name(), bytes, chunks));
    return absl::OkStatus();
  };
  StagedChunks staged(*this);
  if (!earlier) RETURN_IF_ERROR(staged.Stage(plan_bundle));
  v1::ImportBundleResponse response;
  proposal.apply = [&](edit::Transaction& transaction) -> absl::Status {
    RETURN_IF_ERROR(staged.Secure());
    ASSIGN_OR_RETURN(response, formats::ApplyBundle(transaction, plan, request));
    return absl::OkStatus();
  };
  return Submit(*committer_, std::move(proposal), response, [](const Outcome&) {});
}

Retention& Library::retention() const { return source_->retention(); }

void Library::AdvanceHead(model::Revision head, std::span<const model::Id> changed) {
  committer_->Advance(head, changed);
}

void Library::ForgetChunks(std::span<const std::string> hashes) {
  for (const std::string& hash : hashes) source_->ForgetChunk(hash);
}

absl::Status Library::BetweenCommits(const std::string& owner,
                                     absl::FunctionRef<absl::Status()> chore) {
  return committer_->Run(owner, chore);
}

void Library::Announce(const News& news) {
  absl::ReaderMutexLock lock(&mutex_);
  if (listener_) listener_(news);
}

absl::Status Library::CheckHealth() const {
  RETURN_IF_ERROR(store_->CheckWritable());
  if (!follower_) return store_->Head().status();
  RETURN_IF_ERROR(follower_->CatchUp());
  if (!roll_ || roll_->is_trusted()) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_UNAVAILABLE,
                      "the database answers, but has stored no write of this server's for seconds");
}

Activity Library::Measure() const {
  return {.commit_queue = committer_->queue_length(),
          .cache_bytes = static_cast<int64_t>(source_->cache().used_bytes()),
          .cache_hits = source_->hits(),
          .cache_misses = source_->misses()};
}

void Library::SetCommitObserver(CommitObserver observer) {
  committer_->SetObserver(std::move(observer));
}

void Library::SetListener(Listener listener) {
  absl::MutexLock lock(&mutex_);
  listener_ = std::move(listener);
}

}  // namespace pegbar::library
