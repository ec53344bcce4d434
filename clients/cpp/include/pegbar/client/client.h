#ifndef PEGBAR_CLIENT_CLIENT_H_
#define PEGBAR_CLIENT_CLIENT_H_

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/client/edits.h"
#include "pegbar/client/errors.h"
#include "pegbar/client/files.h"
#include "pegbar/client/ghost_requests.h"
#include "pegbar/client/ghosts.h"
#include "pegbar/client/library.h"
#include "pegbar/client/options.h"
#include "pegbar/client/playback.h"
#include "pegbar/client/poses.h"
#include "pegbar/client/requests.h"
#include "pegbar/client/review.h"
#include "pegbar/client/sharing.h"
#include "pegbar/client/streams.h"
#include "pegbar/client/tools.h"
#include "pegbar/client/watch.h"
#include "pegbar/v1/admin_service.pb.h"
#include "pegbar/v1/animation_service.pb.h"
#include "pegbar/v1/edit_service.pb.h"
#include "pegbar/v1/file_service.pb.h"
#include "pegbar/v1/history_service.pb.h"
#include "pegbar/v1/search_service.pb.h"
#include "pegbar/v1/team_service.pb.h"
#include "pegbar/v1/timeline_service.pb.h"

namespace pegbar::client {

class Connection;
class LayoutCache;

// All the pages of a list, read at one revision.
template <typename Item>
struct Listing {
  int64_t revision = 0;
  std::vector<Item> items;
};

struct SummaryOptions {
  // Unset means the Animation's key range.
  std::optional<v1::FrameRange> range;
  // The frames that one mark may stand for. 0 gives each frame with a key its own.
  double bucket = 0;
  v1::Grouping grouping = v1::GROUPING_PROPERTY;
};

// A connection to one server, made on first use and again whenever it breaks. Thread-safe. Copies
// share the connection.
class Client {
 public:
  explicit Client(ClientOptions options = {});

  // A client that shares this one's connection and works in another library. A read may also name
  // its own.
  Client In(std::string library) const;
  // The working library.
  const std::string& library() const;

  // Imports BVH and glTF files as one revision. The buffers and images that a glTF file names go
  // with it, provided that they lie in or below its folder.
  absl::StatusOr<v1::ImportFilesResponse> Import(const std::vector<std::filesystem::path>& files,
                                                 const ImportOptions& options = {}) const;

  // Which files the working library has already, by DigestOf.
  absl::StatusOr<v1::FindImportsResponse> FindImports(const std::vector<std::string>& digests,
                                                      const v1::ReadOptions& read = {}) const;

  // Writes one clip, or for glTF several, to a file that ends in .glb, .gltf, .bvh, .usd or .usda.
  // That appears whole or not at all, in place of any that is there. But the file that one of the
  // clips was imported from gives ALREADY_EXISTS, unless `overwrite` is set.
  absl::StatusOr<ExportedFile> Export(const std::vector<v1::ExportClip>& clips,
                                      const std::filesystem::path& file,
                                      const v1::ExportOptions& options = {},
                                      const v1::ReadOptions& read = {},
                                      bool overwrite = false) const;
  absl::StatusOr<ExportedFile> ExportBytes(const std::vector<v1::ExportClip>& clips,
                                           v1::FileFormat format,
                                           const v1::ExportOptions& options = {},
                                           const v1::ReadOptions& read = {}) const;
  // The GLB that a Skeleton came in, without animations. NOT_FOUND if it has none.
  absl::StatusOr<std::string> GetModel(const std::string& skeleton,
                                       const v1::ReadOptions& read = {}) const;

  // Writes data-blocks, with all that they depend on, to a file. That appears whole or not at all,
  // and one that it replaces stays until then.
  absl::StatusOr<ExportedBundle> ExportBundle(const std::filesystem::path& file,
                                              const ExportBundleOptions& options,
                                              const v1::ReadOptions& read = {}) const;
  absl::StatusOr<v1::ImportBundleResponse> ImportBundle(
      const std::filesystem::path& file, const ImportBundleOptions& options = {}) const;

  // Applies all the edits, or none.
  absl::StatusOr<v1::CommitResponse> Commit(const Edits& edits,
                                            const CommitOptions& options = {}) const;
  // What a commit would give. Nothing is stored, but the server keeps what tools work out, so that
  // a draft or commit of the same edits need not wait. The timeout is for each message.
  absl::StatusOr<v1::TryEditsResponse> TryEdits(const Edits& edits,
                                                const ToolProgress& progress = nullptr,
                                                const v1::ReadOptions& read = {}) const;
  // These act on the author's own commits. The id is as in CommitOptions.
  absl::StatusOr<v1::UndoResponse> Undo(const std::string& request_id = {}) const;
  absl::StatusOr<v1::RedoResponse> Redo(const std::string& request_id = {}) const;
  // Leaves standing the commit that Undo would take back, so that Undo gets at the one before.
  absl::StatusOr<v1::UndoResponse> SkipUndo(const std::string& request_id = {}) const;
  absl::StatusOr<v1::GetUndoStateResponse> GetUndoState() const;

  absl::StatusOr<v1::DataBlock> GetDataBlock(
      const std::string& address, v1::DataBlockType type = v1::DATA_BLOCK_TYPE_UNSPECIFIED,
      const v1::ReadOptions& read = {}) const;
  // The same, but an override has what it takes from its source filled in.
  absl::StatusOr<v1::DataBlock> ResolveOverride(const std::string& address,
                                                const v1::ReadOptions& read = {}) const;
  // Without `libraries`, those of the working library.
  absl::StatusOr<Listing<v1::DataBlock>> ListDataBlocks(
      v1::DataBlockType type = v1::DATA_BLOCK_TYPE_UNSPECIFIED,
      const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::DataBlock>> ListDataBlocks(
      Libraries libraries, v1::DataBlockType type = v1::DATA_BLOCK_TYPE_UNSPECIFIED,
      const v1::ReadOptions& read = {}) const;

  absl::StatusOr<Listing<v1::Library>> ListLibraries(const v1::ReadOptions& read = {}) const;
  absl::StatusOr<VersionListing> ListVersions(const std::string& data_block,
                                              const v1::ReadOptions& read = {}) const;
  // `transitive` adds the users of its users, and so on.
  absl::StatusOr<Listing<v1::User>> ListUsers(const std::string& data_block,
                                              bool transitive = false,
                                              const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::Link>> ListLinks(const LinkOptions& options = {},
                                              const v1::ReadOptions& read = {}) const;
  // What a purge would take.
  absl::StatusOr<Listing<v1::DataBlockName>> ListOrphans(Libraries libraries = Libraries::kWorking,
                                                         const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::TrashItem>> ListTrash(Libraries libraries = Libraries::kWorking,
                                                   const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Preview> GetPreview(const std::string& data_block,
                                     const v1::ReadOptions& read = {}) const;
  // One page. For the next, give the same request with the reply's token.
  absl::StatusOr<v1::SearchResponse> Search(v1::SearchRequest request) const;
  absl::StatusOr<v1::SearchMotionResponse> SearchMotion(v1::SearchMotionRequest request) const;

  absl::StatusOr<v1::CheckMotionResponse> CheckMotion(v1::CheckMotionRequest request) const;
  absl::StatusOr<v1::FindTransitionsResponse> FindTransitions(
      v1::FindTransitionsRequest request) const;
  absl::StatusOr<v1::MapJointsResponse> MapJoints(v1::MapJointsRequest request) const;

  // How the channels of the Animation that a data-block plays fit it, or an Animation's its slots.
  absl::StatusOr<v1::BindingReport> GetBinding(const std::string& data_block,
                                               const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::Joint>> ListJoints(const std::string& skeleton,
                                                const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::Slot>> ListSlots(const std::string& animation,
                                              const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::Layer>> ListLayers(const std::string& animation,
                                                const v1::ReadOptions& read = {}) const;
  // An empty layer means all of them.
  absl::StatusOr<Listing<v1::Strip>> ListStrips(const std::string& animation,
                                                const std::string& layer = {},
                                                const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::Channel>> ListChannels(const v1::ChannelSelector& channels,
                                                    const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::ChannelSet>> ListChannelSets(const std::string& animation,
                                                          const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Listing<v1::NamedRange>> ListNamedRanges(const std::string& animation,
                                                          const v1::ReadOptions& read = {}) const;
  // Only the Animation's own.
  absl::StatusOr<Listing<v1::Event>> ListEvents(const std::string& animation,
                                                const v1::ReadOptions& read = {}) const;
  // The pages come joined as if they had been one.
  absl::StatusOr<v1::ListKeysResponse> ListKeys(const v1::ChannelAddress& channel,
                                                const std::optional<v1::FrameRange>& range = {},
                                                const v1::ReadOptions& read = {}) const;

  // With those of the sources that it plays, from the frame `start` up to but not including `end`.
  absl::StatusOr<Listing<v1::Occurrence>> FindEvents(const std::string& animation, double start,
                                                     double end,
                                                     const v1::ReadOptions& read = {}) const;
  // The rows of a dope sheet.
  absl::StatusOr<Listing<v1::SummaryRow>> SummarizeKeys(const v1::ChannelSelector& channels,
                                                        const SummaryOptions& options = {},
                                                        const v1::ReadOptions& read = {}) const;

  // Holds all the poses in memory, however many messages they take.
  absl::StatusOr<Poses> Evaluate(const v1::PoseQuery& query, const v1::Times& times,
                                 const v1::ReadOptions& read = {}) const;
  absl::StatusOr<Poses> Evaluate(const v1::PoseQuery& query, double frame,
                                 const v1::ReadOptions& read = {}) const;
  absl::StatusOr<PoseStream> StreamPoses(const v1::PoseQuery& query, const v1::Times& times,
                                         const v1::ReadOptions& read = {}) const;
  // Weighted poses around each time, for motion blur. The default is 8 samples over half a frame.
  absl::StatusOr<ShutterSamples> SampleShutter(const v1::PoseQuery& query, const v1::Times& times,
                                               const v1::Shutter& shutter = {},
                                               const v1::ReadOptions& read = {}) const;

  absl::StatusOr<GhostSet> GetGhosts(const v1::GhostQuery& query,
                                     const v1::ReadOptions& read = {}) const;
  // Does not wait: a bad query or a missing server shows in GhostStream::Next.
  GhostStream StreamGhosts(const v1::GhostQuery& query, const Edits& draft = {}) const;
  // A trail for each of the query's targets. The pages come joined as if they had been one.
  absl::StatusOr<v1::GetTrailsResponse> GetTrails(const v1::PoseQuery& query,
                                                  const TrailOptions& options = {},
                                                  const v1::ReadOptions& read = {}) const;

  // Compares two states of a data-block, or two data-blocks. The pages come joined as if they had
  // been one. Here and in ListImpacts, `read` may have neither a draft nor `within`.
  absl::StatusOr<v1::DiffResponse> Diff(const DiffSide& before, const DiffSide& after,
                                        const DiffOptions& options = {},
                                        const v1::ReadOptions& read = {}) const;
  // What would move if those who play a data-block pinned, or by its latest version, played this
  // state of it. The head stands for a version that is yet to be published.
  absl::StatusOr<Listing<v1::Impact>> ListImpacts(const v1::Reference& candidate,
                                                  const ImpactOptions& options = {},
                                                  const v1::ReadOptions& read = {}) const;
  // Follows one property through the layers and strips.
  absl::StatusOr<v1::ExplainResponse> Explain(const v1::PoseQuery& query, const std::string& path,
                                              double frame, const v1::ReadOptions& read = {}) const;

  // Poses of cues in time order, however many messages they take. The query's subject may be empty.
  absl::StatusOr<Poses> EvaluatePlayback(const v1::PoseQuery& query,
                                         const std::vector<v1::Cue>& cues,
                                         const std::vector<double>& seconds,
                                         const v1::ReadOptions& read = {}) const;
  // Does not wait: a bad query or a missing server shows when a pose is read.
  PlaybackStream StreamPlayback(const v1::PoseQuery& query,
                                const PlaybackOptions& options = {}) const;

  // Returns once the watch has started, so it misses no commit made after that.
  absl::StatusOr<WatchStream> Watch(const WatchOptions& options = {}) const;
  absl::StatusOr<HistoryListing> ListHistory(const HistoryOptions& options = {},
                                             const v1::ReadOptions& read = {}) const;
  // The commit that last changed each key. The pages come joined as if they had been one.
  absl::StatusOr<v1::BlameKeysResponse> BlameKeys(const v1::ChannelAddress& channel,
                                                  const std::optional<v1::FrameRange>& range = {},
                                                  const v1::ReadOptions& read = {}) const;

  // Who the server takes this client for, and their roles.
  absl::StatusOr<v1::GetCallerResponse> GetCaller() const;
  // Presences and locks. An empty address means all that the caller may read.
  absl::StatusOr<v1::GetTeamResponse> GetTeam(const std::string& data_block = {}) const;
  // Takes a lock, or renews the caller's own on the same thing.
  absl::StatusOr<v1::AcquireLockResponse> AcquireLock(const std::string& data_block,
                                                      const LockOptions& options = {}) const;
  // Takes a lock's id, and fails with NOT_FOUND if it has ended. The lease is as in LockOptions.
  absl::StatusOr<v1::AcquireLockResponse> RenewLock(const std::string& lock,
                                                    absl::Duration lease = {}) const;
  // With `force`, an admin breaks another user's.
  absl::StatusOr<v1::ReleaseLockResponse> ReleaseLock(const std::string& lock,
                                                      bool force = false) const;
  // It lasts until the lease ends or the server restarts. Zero means 30 seconds.
  absl::Status SetPresence(v1::Presence presence, absl::Duration lease = {}) const;
  absl::Status ClearPresence(const std::string& presence) const;

  // The rest need the admin role in all libraries. This one is never retried.
  absl::StatusOr<v1::CreateTokenResponse> CreateToken(v1::Token token) const;
  absl::StatusOr<std::vector<v1::Token>> ListTokens() const;
  absl::StatusOr<v1::Token> RevokeToken(const std::string& id) const;
  // Frees what only the revisions before this one, or before this time, hold.
  absl::StatusOr<v1::PruneHistoryResponse> PruneHistory(int64_t keep_from,
                                                        bool dry_run = false) const;
  absl::StatusOr<v1::PruneHistoryResponse> PruneHistory(absl::Time keep_from,
                                                        bool dry_run = false) const;

 private:
  // One attempt at StreamPoses.
  absl::StatusOr<PoseStream> OpenPoses(const v1::PoseQuery& query, const v1::Times& times,
                                       const v1::ReadOptions& read) const;

  std::shared_ptr<const Connection> connection_;
  std::shared_ptr<LayoutCache> layouts_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_CLIENT_H_
