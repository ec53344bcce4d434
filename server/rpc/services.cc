#include "server/rpc/services.h"

#include "pegbar/v1/animation_service.grpc.pb.h"
#include "pegbar/v1/edit_service.grpc.pb.h"
#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "pegbar/v1/file_service.grpc.pb.h"
#include "pegbar/v1/ghost_service.grpc.pb.h"
#include "pegbar/v1/library_service.grpc.pb.h"
#include "pegbar/v1/search_service.grpc.pb.h"
#include "pegbar/v1/timeline_service.grpc.pb.h"
#include "server/formats/bundle_export.h"
#include "server/library/search.h"
#include "server/rpc/call.h"
#include "server/rpc/library_listings.h"
#include "server/rpc/listings.h"
#include "server/rpc/playback_feed.h"
#include "server/rpc/poses.h"
#include "server/rpc/timeline.h"

// A unary method that only reads, and one that commits through the Library's `function`.
#define PEGBAR_READS(Method)                                                            \
  grpc::Status Method(grpc::ServerContext* context, const v1::Method##Request* request, \
                      v1::Method##Response* response) override {                        \
    return Conclude(*context, Answer(library_, *request), *response);                   \
  }
#define PEGBAR_COMMITS(Method, function)                                                   \
  grpc::Status Method(grpc::ServerContext* context, const v1::Method##Request* request,    \
                      v1::Method##Response* response) override {                           \
    return Conclude(*context, library_.function(AuthorOf(*context), *request), *response); \
  }

namespace pegbar::rpc {
namespace {

template <typename Generated>
class Adapter : public Generated {
 public:
  explicit Adapter(Library& library) : library_(library) {}

 protected:
  Library& library_;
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

  grpc::Status Search(grpc::ServerContext* context, const v1::SearchRequest* request,
                      v1::SearchResponse* response) override {
    return Conclude(*context, library::Search(library_, *request), *response);
  }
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

  grpc::Status ExportBundle(grpc::ServerContext* context, const v1::ExportBundleRequest* request,
                            grpc::ServerWriter<v1::ExportBundleResponse>* writer) override {
    const absl::StatusOr<model::Snapshot> snapshot = library_.Read(request->read());
    if (!snapshot.ok()) return Conclude(*context, snapshot.status());
    const auto send = [&](const v1::ExportBundleResponse& piece) { return writer->Write(piece); };
    return Conclude(*context, formats::ExportBundle(*snapshot, *request, send));
  }

  grpc::Status UploadPiece(grpc::ServerContext* context, const v1::UploadPieceRequest* request,
                           v1::UploadPieceResponse* response) override {
    return Conclude(*context, library_.UploadPiece(request->data()), *response->mutable_piece());
  }
};

class EvaluationService final : public Adapter<v1::EvaluationService::Service> {
 public:
  EvaluationService(Library& library, WorkerPool& pool) : Adapter(library), pool_(pool) {}
  PEGBAR_READS(Evaluate)

  grpc::Status StreamPoses(grpc::ServerContext* context, const v1::StreamPosesRequest* request,
                           grpc::ServerWriter<v1::StreamPosesResponse>* writer) override {
    const auto send = [&](const v1::StreamPosesResponse& poses) { return writer->Write(poses); };
    return Conclude(*context, rpc::StreamPoses(library_, pool_, *request, send));
  }

 private:
  WorkerPool& pool_;
};

class GhostService final : public Adapter<AsyncGhostService> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(GetGhosts)
};

class PlaybackService final : public Adapter<AsyncPlaybackService> {
 public:
  using Adapter::Adapter;
  PEGBAR_READS(EvaluatePlayback)
};

}  // namespace

Services MakeServices(Library& library, WorkerPool& pool) {
  auto ghosts = std::make_unique<GhostService>(library);
  auto playback = std::make_unique<PlaybackService>(library);
  Services services{.ghosts = ghosts.get(), .playback = playback.get()};
  services.all.push_back(std::move(ghosts));
  services.all.push_back(std::move(playback));
  services.all.push_back(std::make_unique<LibraryService>(library));
  services.all.push_back(std::make_unique<SearchService>(library));
  services.all.push_back(std::make_unique<AnimationService>(library));
  services.all.push_back(std::make_unique<TimelineService>(library));
  services.all.push_back(std::make_unique<EditService>(library));
  services.all.push_back(std::make_unique<FileService>(library));
  services.all.push_back(std::make_unique<EvaluationService>(library, pool));
  return services;
}

}  // namespace pegbar::rpc
