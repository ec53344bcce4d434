#include "server/library/library.h"

#include "server/edit/fields.h"
#include "server/formats/bundle_import.h"
#include "server/formats/import_plan.h"
#include "server/library/committer.h"
#include "server/library/history.h"
#include "server/library/reindex.h"
#include "server/library/stored_source.h"
#include "server/library/uploads.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/limits.h"
#include "server/tools/apply.h"
#include "storage/sqlite/sqlite_store.h"

namespace pegbar::library {
namespace {

template <typename Request>
absl::StatusOr<Proposal> Propose(Proposal::Kind kind, const std::string& author,
                                 const std::string& message, const Request& request) {
  RETURN_IF_ERROR(model::CheckName(author, "the author's name"));
  if (message.size() > model::kMaxMessageBytes) {
    return model::LimitExceeded("the message is longer than ", model::kMaxMessageBytes, " bytes");
  }
  if (request.request_id().size() > model::kMaxRequestIdBytes) {
    return model::LimitExceeded("the request id is longer than ", model::kMaxRequestIdBytes,
                                " bytes");
  }
  Proposal proposal{
      .kind = kind, .author = author, .message = message, .request_id = request.request_id()};
  if (!proposal.request_id.empty()) {
    proposal.request_digest = model::Sha256(request.GetTypeName() + model::Serialize(request));
  }
  return proposal;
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

absl::Status PutChunks(storage::Store& store, const model::ChunkMap& chunks) {
  std::vector<storage::Chunk> staged;
  for (const auto& [hash, data] : chunks) staged.push_back({hash, *data});
  return store.PutChunks(staged);
}

// Reads all the files, and only then stores their keys, so that the commit just has to name them.
absl::StatusOr<std::vector<formats::ImportPlan>> StageFiles(storage::Store& store,
                                                            const v1::ImportFilesRequest& request) {
  std::vector<formats::ImportPlan> plans;
  model::ChunkMap chunks;
  for (const v1::ImportSource& source : request.sources()) {
    ASSIGN_OR_RETURN(const std::string bytes, JoinPieces(store, source.file()));
    formats::Resources resources;
    for (const v1::UploadedFile& resource : source.resources()) {
      ASSIGN_OR_RETURN(resources[resource.name()], JoinPieces(store, resource));
    }
    ASSIGN_OR_RETURN(plans.emplace_back(),
                     formats::PlanImport(source.file().name(), bytes, resources, chunks));
  }
  RETURN_IF_ERROR(PutChunks(store, chunks));
  return plans;
}

// Likewise, with its previews and states too.
absl::StatusOr<formats::BundlePlan> StageBundle(storage::Store& store,
                                                const v1::UploadedFile& file) {
  model::ChunkMap chunks;
  absl::StatusOr<formats::BundlePlan> plan;
  {
    ASSIGN_OR_RETURN(const std::string bytes, JoinPieces(store, file));
    ASSIGN_OR_RETURN(plan, formats::PlanBundleImport(file.name(), bytes, chunks));
  }
  RETURN_IF_ERROR(PutChunks(store, chunks));
  return plan;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Library>> Library::Open(std::unique_ptr<storage::Store> store,
                                                       size_t memory_budget) {
  RETURN_IF_ERROR(ReindexIfOld(*store));
  ASSIGN_OR_RETURN(const model::Revision head, store->Head());
  return std::unique_ptr<Library>(new Library(std::move(store), head, memory_budget));
}

absl::StatusOr<std::unique_ptr<Library>> Library::Open(const std::filesystem::path& folder,
                                                       size_t memory_budget) {
  ASSIGN_OR_RETURN(std::unique_ptr<storage::Store> store, storage::OpenSqliteStore(folder));
  return Open(std::move(store), memory_budget);
}

Library::Library(std::unique_ptr<storage::Store> store, model::Revision head, size_t memory_budget)
    : store_(std::move(store)),
      source_(std::make_unique<StoredSource>(*store_, head, memory_budget)),
      committer_(std::make_unique<Committer>(*store_, *source_, head, [this](auto changed) {
        absl::MutexLock lock(&mutex_);
        if (listener_) listener_(changed);
      })) {}

Library::~Library() = default;

model::Snapshot Library::Head() const { return {*source_, committer_->head()}; }

absl::StatusOr<model::Snapshot> Library::Read(const v1::ReadOptions& options) const {
  model::Snapshot snapshot = Head();
  RETURN_IF_ERROR(snapshot.At(options.min_revision()).status());
  if (!options.library().empty() && options.library() != model::kMainLibrary) {
    RETURN_IF_ERROR(model::FindLibrary(snapshot, options.library()).status());
    snapshot = snapshot.In(options.library());
  }
  if (options.has_revision()) {
    ASSIGN_OR_RETURN(snapshot, snapshot.At(options.revision()));
  }
  if (options.has_within()) {
    v1::Reference within = options.within();
    ASSIGN_OR_RETURN(model::Referent seen, edit::ResolveSource(snapshot, within));
    snapshot = std::move(seen.snapshot);
  }
  return tools::WithDraft(snapshot, options.draft());
}

absl::StatusOr<v1::CommitResponse> Library::Commit(const std::string& author,
                                                   const v1::CommitRequest& request) {
  if (request.edits().empty()) return model::InvalidValue("the commit has no edits");
  ASSIGN_OR_RETURN(Proposal proposal,
                   Propose(Proposal::Kind::kEdits, author, request.message(), request));
  if (request.has_base_revision()) proposal.base_revision = request.base_revision();
  proposal.library = WorkingLibrary(request.library());
  tools::Rehearse(Head().In(*proposal.library), request.edits());
  v1::CommitResponse response;
  proposal.apply = [&](edit::Transaction& transaction) -> absl::Status {
    ASSIGN_OR_RETURN(*response.mutable_results(), tools::Apply(transaction, request.edits()));
    for (const std::string& warning : transaction.warnings()) response.add_warnings(warning);
    return absl::OkStatus();
  };
  return Submit(*committer_, std::move(proposal), response, [](const Outcome&) {});
}

absl::StatusOr<v1::UndoResponse> Library::Undo(const std::string& author,
                                               const v1::UndoRequest& request) {
  ASSIGN_OR_RETURN(Proposal proposal, Propose(Proposal::Kind::kUndo, author, "", request));
  v1::UndoResponse response;
  return Submit(*committer_, std::move(proposal), response, [&](const Outcome& outcome) {
    response.set_undone_revision(outcome.reverts);
    response.set_message(outcome.message);
  });
}

absl::StatusOr<v1::RedoResponse> Library::Redo(const std::string& author,
                                               const v1::RedoRequest& request) {
  ASSIGN_OR_RETURN(Proposal proposal, Propose(Proposal::Kind::kRedo, author, "", request));
  v1::RedoResponse response;
  return Submit(*committer_, std::move(proposal), response,
                [&](const Outcome& outcome) { response.set_message(outcome.message); });
}

absl::StatusOr<std::string> Library::UploadPiece(std::string_view data) {
  return StorePiece(*store_, data);
}

absl::StatusOr<v1::ImportFilesResponse> Library::Import(const std::string& author,
                                                        const v1::ImportFilesRequest& request) {
  if (request.sources().empty()) return model::InvalidValue("the import has no files");
  RETURN_IF_ERROR(CheckUploadSize(request));
  const std::string message =
      request.message().empty()
          ? model::Text("Import ", model::Quoted(request.sources(0).file().name()))
          : request.message();
  ASSIGN_OR_RETURN(Proposal proposal, Propose(Proposal::Kind::kEdits, author, message, request));
  proposal.library = WorkingLibrary(request.library());
  // A retry is answered from the log, even after its pieces have expired.
  const History history(*store_, committer_->head());
  ASSIGN_OR_RETURN(const auto earlier, history.FindRequest(author, request.request_id()));
  std::vector<formats::ImportPlan> plans;
  if (!earlier) {
    ASSIGN_OR_RETURN(plans, StageFiles(*store_, request));
  }
  v1::ImportFilesResponse response;
  proposal.apply = [&](edit::Transaction& transaction) -> absl::Status {
    for (const formats::ImportPlan& plan : plans) {
      RETURN_IF_ERROR(formats::ApplyImport(transaction, plan, request.info(), response));
    }
    return absl::OkStatus();
  };
  return Submit(*committer_, std::move(proposal), response, [](const Outcome&) {});
}

absl::StatusOr<v1::ImportBundleResponse> Library::ImportBundle(
    const std::string& author, const v1::ImportBundleRequest& request) {
  RETURN_IF_ERROR(CheckUploadSize(request.file()));
  RETURN_IF_ERROR(model::CheckEnum(request.on_conflict(), v1::BundleConflict_MAX, "on_conflict"));
  if (!request.into_library().empty()) {
    RETURN_IF_ERROR(model::CheckLibraryName(request.into_library()));
  }
  const std::string message = request.message().empty()
                                  ? model::Text("Import ", model::Quoted(request.file().name()))
                                  : request.message();
  ASSIGN_OR_RETURN(Proposal proposal, Propose(Proposal::Kind::kEdits, author, message, request));
  const History history(*store_, committer_->head());
  ASSIGN_OR_RETURN(const auto earlier, history.FindRequest(author, request.request_id()));
  formats::BundlePlan plan;
  if (!earlier) {
    ASSIGN_OR_RETURN(plan, StageBundle(*store_, request.file()));
  }
  v1::ImportBundleResponse response;
  proposal.apply = [&](edit::Transaction& transaction) -> absl::Status {
    ASSIGN_OR_RETURN(response, formats::ApplyBundle(transaction, plan, request));
    return absl::OkStatus();
  };
  return Submit(*committer_, std::move(proposal), response, [](const Outcome&) {});
}

absl::Status Library::CheckHealth() const { return store_->Head().status(); }

void Library::SetListener(Listener listener) {
  absl::MutexLock lock(&mutex_);
  listener_ = std::move(listener);
}

}  // namespace pegbar::library
