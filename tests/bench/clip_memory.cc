#include <malloc.h>

#include "tests/bench/benchmarks.h"
#include "tests/bench/player.h"

namespace pegbar::bench {
namespace {

double HeapKibibytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1024;
}

// What each clip adds to the heap once it has been played through. The first third pays for all
// that is there only once, such as SQLite's cache.
double KibibytesEach(const std::filesystem::path& folder, std::span<const std::string> clips,
                     int frames, double stretch) {
  const auto library = Must(library::Library::Open(folder));
  const auto play = [&](std::span<const std::string> some) {
    for (const std::string& clip : some) {
      Player player(library->Head(), clip);
      for (int frame = 0; frame < frames; ++frame) player.Evaluate(frame * stretch);
    }
  };
  const size_t first = clips.size() / 3;
  play(clips.first(first));
  const double before = HeapKibibytes();
  play(clips.subspan(first));
  return (HeapKibibytes() - before) / static_cast<double>(clips.size() - first);
}

double SparseKibibytes(const std::filesystem::path& folder, const Workload& workload, int count,
                       int stretch) {
  std::vector<std::string> clips;
  v1::CommitRequest request;
  const std::string skeleton = workload.AddSkeleton(request);
  for (const auto library = Must(library::Library::Open(folder)); std::ssize(clips) < count;) {
    clips.push_back(Workload::AddAnimation(skeleton, request));
    v1::CreateLayer& layer = *request.add_edits()->mutable_create_layer();
    layer.set_animation(clips.back());
    layer.mutable_layer()->set_name("Base");
    workload.AddKeys(Keying::kThirds, 0, clips.back(), "Base", request);
    for (v1::Edit& edit : *request.mutable_edits()) {
      if (!edit.has_set_keys()) continue;
      v1::Keys& keys = *edit.mutable_set_keys()->mutable_keys();
      for (double& frame : *keys.mutable_frames()) frame *= stretch;
      for (float& value : *keys.mutable_values()) value += 1e-5F * static_cast<float>(clips.size());
      for (auto* handles : {keys.mutable_left_handles(), keys.mutable_right_handles()}) {
        for (int i = 0; i < handles->size(); i += 2) (*handles)[i] *= static_cast<float>(stretch);
      }
    }
    Must(library->Commit({"bench"}, request));
    request.Clear();
  }
  return KibibytesEach(folder, clips, workload.frames(), stretch);
}

}  // namespace

std::vector<Result> BenchClipMemory(const Settings& settings, const Workload& workload) {
  const int count = settings.small ? 3 : 120;
  const std::vector<std::string> clips =
      workload.AddDenseClips(*Must(library::Library::Open(settings.scratch / "dense")), count);
  const double dense = KibibytesEach(settings.scratch / "dense", clips, workload.frames(), 1);
  const double raw = 4.0 * workload.frames() * workload.joints() * kChannelsInJoint / 1024;
  const double brief = SparseKibibytes(settings.scratch / "brief", workload, count, 1);
  const double drawn_out = SparseKibibytes(settings.scratch / "long", workload, count, 1000);
  return {{"dense_clip", "its raw numbers", {dense, raw, dense / raw}, false, "KiB"},
          {"long_sparse_clip",
           "the same keys in a thousandth of the frames",
           {drawn_out, brief, drawn_out / brief},
           false,
           "KiB"}};
}

}  // namespace pegbar::bench
