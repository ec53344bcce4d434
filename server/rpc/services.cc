#include "server/rpc/services.h"

#include <algorithm>

#include "pegbar/v1/admin_service.grpc.pb.h"
#include "pegbar/v1/animation_service.grpc.pb.h"
#include "pegbar/v1/edit_service.grpc.pb.h"
#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "pegbar/v1/file_service.grpc.pb.h"
#include "pegbar/v1/ghost_service.grpc.pb.h"
#include "pegbar/v1/library_service.grpc.pb.h"
#include "pegbar/v1/review_service.grpc.pb.h"
#include "pegbar/v1/search_service.grpc.pb.h"
#include "pegbar/v1/team_service.grpc.pb.h"
#include "pegbar/v1/timeline_service.grpc.pb.h"
#include "pegbar/v1/tool_service.grpc.pb.h"
#include "server/library/motion_search.h"
#include "server/library/pruning.h"
#include "server/library/search.h"
#include "server/library/team.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/rpc/admin.h"
#include "server/rpc/files.h"
#include "server/rpc/ghosts.h"
#include "server/rpc/history_listings.h"
#include "server/rpc/library_listings.h"
#include "server/rpc/listings.h"
#include "server/rpc/playback_feed.h"
#include "server/rpc/poses.h"
#include "server/rpc/review.h"
#include "server/rpc/timeline.h"
#include "server/rpc/tools.h"

// A unary method, whose `answer` may use `pass` and `request`.
#define PEGBAR_UNARY(Method, role, load, answer)                                                \
  grpc::Status Method(grpc::ServerContext* context, const v1::Method##Request* request,         \
                      v1::Method##Response* response) override {                                \
    return gate_.Serve(*context, {#Method, request, v1::role, Load::load, MemoryFor(*request)}, \
                       [&](const Pass& pass) { return Put(answer, *response); });               \
  }
#define PEGBAR_READS_WITH(Method, function) \
  PEGBAR_UNARY(Method, ROLE_READER, kComputing, function(Reader(library_, pass.caller()), *request))
#define PEGBAR_READS(Method) PEGBAR_READS_WITH(Method, Answer)
#define PEGBAR_STREAMS(Method)                                                               \
  grpc::Status Method(grpc::ServerContext* context, const v1::Method##Request* request,      \
                      grpc::ServerWriter<v1::Method##Response>* writer) override {           \
    return Stream(*context, *request, *writer, [&](const Reader& reader, const auto& send) { \
      return Answer(reader, *request, send);                                                 \
    });                                                                                      \
  }
#define PEGBAR_COMMITS(Method, function) \
  PEGBAR_UNARY(Method, ROLE_EDITOR, kWaiting, library_.function(pass.caller(), *request))
#define PEGBAR_CALLS(Method, role, load, function) \
  PEGBAR_UNARY(Method, role, load, function(library_, pass.caller(), *request))

namespace pegbar::rpc {
namespace {

// Guesses from how keys grow when they are unpacked.
size_t MemoryFor(const google::protobuf::MessageLite& request) {
  return 32 * request.ByteSizeLong();
}

size_t MemoryFor(const v1::UploadedFile& file) {
  return 8 * std::clamp<int64_t>(file.size(), 0, model::kMaxUploadBytes);
}

size_t MemoryFor(const v1::UploadPieceRequest& request) { return 2 * request.data().size(); }

size_t MemoryFor(const v1::ImportBundleRequest& request) { return MemoryFor(request.file()); }

size_t MemoryFor(const v1::ImportFilesRequest& request) {
  size_t bytes = 0;
  for (const v1::ImportSource& source : request.sources()) {
    bytes += MemoryFor(source.file());
    for (const v1::UploadedFile& resource : source.resources()) bytes += MemoryFor(resource);
  }
  return bytes;
}

template <typename Response>
absl::Status Put(absl::StatusOr<Response> answer, Response& response) {
  ASSIGN_OR_RETURN(response, std::move(answer));
  return absl::OkStatus();
}

absl::Status Put(absl::StatusOr<std::string> piece, v1::UploadPieceResponse& response) {
  return Put(std::move(piece), *response.mutable_piece());
}

absl::StatusOr<v1::GetCallerResponse> Introduce(const Pass& pass, const std::string& version) {
  RETURN_IF_ERROR(model::CheckName(pass.caller().name, "the author's name"));
  v1::GetCallerResponse response;
  response.set_user(pass.caller().name);
  response.set_server_version(version);
  if (pass.token()) {
    *response.mutable_grants() = pass.token()->grants();
    response.set_token(pass.token()->id());
  } else {
    response.add_grants()->set_role(v1::ROLE_ADMIN);
  }
  return response;
}

template <typename Generated>
class Adapter : public Generated {
 public:
  explicit Adapter(Gate& gate) : gate_(gate), library_(gate.library()) {}

 protected:
  // For a method that streams its replies from the call's thread.
  template <typename Request, typename Response, typename Work>
  grpc::Status Stream(grpc::ServerContext& context, const Request& request,
                      grpc::ServerWriter<Response>& writer, const Work& work) {
    const Load load = request.read().draft().empty() ? Load::kWaiting : Load::kComputing;
    const Demand demand{MethodOf<Request>(), &request, v1::ROLE_READER, load, MemoryFor(request)};
    return gate_.Serve(context, demand, [&](const Pass& pass) {
      return work(Reader(library_, pass.caller()), [&](const Response& response) {
        return pass.Check().ok() && writer.Write(response);
      });
    });
  }

  Gate& gate_;
  library::Library& library_;
};

class LibraryService final : public Adapter<v1::LibraryService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(GetDataBlock)
  PEGBAR_READS(ListDataBlocks)
  PEGBAR_READS(GetBinding)
  PEGBAR_READS(ListJoints)
  PEGBAR_READS(ListLibraries)
  PEGBAR_READS(ListVersions)
  PEGBAR_READS(ListUsers)
  PEGBAR_READS(ListLinks)
  PEGBAR_READS(ListOrphans)
  PEGBAR_READS(ListTrash)
  PEGBAR_READS(GetPreview)
};

class SearchService final : public Adapter<v1::SearchService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS_WITH(Search, library::Search)
  PEGBAR_READS_WITH(SearchMotion, library::SearchMotion)
};

class AnimationService final : public Adapter<v1::AnimationService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(ListSlots)
  PEGBAR_READS(ListLayers)
  PEGBAR_READS(ListStrips)
  PEGBAR_READS(ListChannels)
  PEGBAR_READS(ListChannelSets)
  PEGBAR_READS(ListNamedRanges)
  PEGBAR_READS(ListEvents)
  PEGBAR_READS(ListKeys)
};

class TimelineService final : public Adapter<v1::TimelineService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(FindEvents)
  PEGBAR_READS(SummarizeKeys)
};

class EditService final : public Adapter<v1::EditService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_COMMITS(Commit, Commit)
  PEGBAR_COMMITS(Undo, Undo)
  PEGBAR_COMMITS(Redo, Redo)
};

class FileService final : public Adapter<v1::FileService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_COMMITS(ImportFiles, Import)
  PEGBAR_COMMITS(ImportBundle, ImportBundle)
  PEGBAR_UNARY(UploadPiece, ROLE_EDITOR, kWaiting,
               library_.UploadPiece(pass.caller(), request->data()))
  PEGBAR_READS(FindImports)
  PEGBAR_STREAMS(ExportBundle)
  PEGBAR_STREAMS(ExportFile)
  PEGBAR_STREAMS(GetModel)
};

class EvaluationService final : public Adapter<v1::EvaluationService::Service> {
 public:
  EvaluationService(Gate& gate, WorkerPool& pool) : Adapter(gate), pool_(pool) {}
  PEGBAR_UNARY(Evaluate, ROLE_READER, kComputing,
               Answer(Reader(library_, pass.caller()), pool_, *request))
  PEGBAR_READS(SampleShutter)

  grpc::Status StreamPoses(grpc::ServerContext* context, const v1::StreamPosesRequest* request,
                           grpc::ServerWriter<v1::StreamPosesResponse>* writer) override {
    return Stream(*context, *request, *writer, [&](const Reader& reader, const auto& send) {
      return rpc::StreamPoses(reader, pool_, *request, send);
    });
  }

 private:
  WorkerPool& pool_;
};

class HistoryService final : public Adapter<AsyncHistoryService> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(ListHistory)
  PEGBAR_READS(BlameKeys)
  PEGBAR_READS(GetUndoState)
};

class TeamService final : public Adapter<v1::TeamService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_UNARY(GetCaller, ROLE_READER, kWaiting, Introduce(pass, gate_.version()))
  PEGBAR_READS_WITH(GetTeam, library::GetTeam)
  PEGBAR_CALLS(AcquireLock, ROLE_EDITOR, kWaiting, library::AcquireLock)
  PEGBAR_CALLS(ReleaseLock, ROLE_EDITOR, kWaiting, library::ReleaseLock)
  PEGBAR_CALLS(SetPresence, ROLE_READER, kComputing, library::SetPresence)
  PEGBAR_CALLS(ClearPresence, ROLE_READER, kWaiting, library::ClearPresence)
};

class AdminService final : public Adapter<v1::AdminService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_CALLS(CreateToken, ROLE_ADMIN, kWaiting, rpc::CreateToken)
  PEGBAR_CALLS(ListTokens, ROLE_ADMIN, kWaiting, rpc::ListTokens)
  PEGBAR_CALLS(RevokeToken, ROLE_ADMIN, kWaiting, rpc::RevokeToken)
  PEGBAR_CALLS(PruneHistory, ROLE_ADMIN, kWaiting, library::PruneHistory)
};

class GhostService final : public Adapter<AsyncGhostService> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(GetGhosts)
  PEGBAR_READS(GetTrails)
};

class ReviewService final : public Adapter<v1::ReviewService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(Diff)
  PEGBAR_READS(ListImpacts)
  PEGBAR_READS(Explain)
};

class ToolService final : public Adapter<v1::ToolService::Service> {
 public:
  using Adapter::Adapter;
  PEGBAR_STREAMS(TryEdits)
  PEGBAR_READS(CheckMotion)
  PEGBAR_READS(FindTransitions)
  PEGBAR_READS(MapJoints)
};

class PlaybackService final : public Adapter<AsyncPlaybackService> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(EvaluatePlayback)
};

}  // namespace

Services MakeServices(Gate& gate, WorkerPool& pool) {
  auto ghosts = std::make_unique<GhostService>(gate);
  auto playback = std::make_unique<PlaybackService>(gate);
  auto history = std::make_unique<HistoryService>(gate);
  Services services{.ghosts = ghosts.get(), .playback = playback.get(), .history = history.get()};
  services.all.push_back(std::move(history));
  services.all.push_back(std::move(ghosts));
  services.all.push_back(std::move(playback));
  services.all.push_back(std::make_unique<LibraryService>(gate));
  services.all.push_back(std::make_unique<SearchService>(gate));
  services.all.push_back(std::make_unique<AnimationService>(gate));
  services.all.push_back(std::make_unique<TimelineService>(gate));
  services.all.push_back(std::make_unique<EditService>(gate));
  services.all.push_back(std::make_unique<FileService>(gate));
  services.all.push_back(std::make_unique<EvaluationService>(gate, pool));
  services.all.push_back(std::make_unique<ReviewService>(gate));
  services.all.push_back(std::make_unique<ToolService>(gate));
  services.all.push_back(std::make_unique<TeamService>(gate));
  services.all.push_back(std::make_unique<AdminService>(gate));
  return services;
}

}  // namespace pegbar::rpc
