#include <algorithm>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>

#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/tools/apply.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/exactness.h"
#include "tests/bench/peer.h"
#include "tests/bench/player.h"

namespace pegbar::bench {
namespace {

using model::Text;

// The peer quantises, averages its rotations, and goes straight from key to key.
void CheckPeer(Peer& peer, const model::Snapshot& stored, const std::string& animation,
               int layers) {
  edit::Edits edits;
  v1::UpdateKeys& straighten = *edits.Add()->mutable_update_keys();
  straighten.mutable_channels()->set_animation(animation);
  straighten.set_interpolation(v1::INTERPOLATION_LINEAR);
  Player straight(Must(tools::WithDraft(stored, edits)), animation);
  peer.Evaluate(kKnownFrame);
  CheckAgainstPeer(peer, straight.Evaluate(kKnownFrame), layers == 1 ? 0.003F : 0.02F);
}

// `peer` may be null.
void Race(const Settings& settings, Player& player, Peer* peer, int frame_count,
          const std::string& prefix, std::vector<Result>& results) {
  for (const auto& [pace, pace_name] : kPaces) {
    const std::vector<double> frames = SampleFrames(frame_count, pace);
    const Operation ours = [&](size_t i) { player.Evaluate(frames[i % frames.size()]); };
    const Operation theirs = [&](size_t i) { peer->Evaluate(frames[i % frames.size()]); };
    results.push_back({prefix + pace_name, NameOfOzz(peer),
                       Compare(settings, 4 * frames.size(), ours, peer ? theirs : Operation())});
  }
}

Result Exactness(const Settings& settings, const model::Snapshot& snapshot,
                 const std::string& animation, int frame_count, std::string name) {
  std::vector<double> frames = SampleFrames(frame_count, Pace::kRandom);
  frames.resize(settings.small ? 3 : 300);
  const double error = 1e6 * CheckExactness(snapshot, animation, frames);
  return {std::move(name), "the limit", {error, 10, error / 10}, false, "µm/m"};
}

v1::DataBlock ImportCapture(library::Library& library, const std::filesystem::path& path) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path).rdbuf()))
    throw std::runtime_error(
        Text("the capture \"", path.string(), "\" is missing; set PEGBAR_CAPTURE"));
  v1::ImportFilesRequest request;
  v1::UploadedFile& file = *request.add_sources()->mutable_file();
  file.set_name(path.filename());
  file.set_size(std::ssize(bytes.view()));
  for (size_t at = 0; at < bytes.view().size(); at += model::kMaxPieceBytes)
    file.add_pieces(
        Must(library.UploadPiece({"bench"}, bytes.view().substr(at, model::kMaxPieceBytes))));
  return Must(library.Import({"bench"}, request)).animations(0);
}

// A key on each frame, but only one for what never moves.
PeerMotion SampledMotion(const model::Snapshot& snapshot, const std::string& animation, int last) {
  Player locals(snapshot, animation, v1::POSE_FORMAT_LOCAL_TRANSFORMS);
  const auto& parents = locals.layout().parents();
  PeerMotion motion{.parents = {parents.begin(), parents.end()}, .last_frame = last};
  std::vector<PeerJoint>& joints = motion.layers.emplace_back(parents.size());
  for (int frame = 0; frame <= last; ++frame) {
    const auto at = static_cast<float>(frame);
    const float* v = locals.Evaluate(frame).data();
    for (PeerJoint& joint : joints) {
      joint.locations.push_back({at, {v[0], v[1], v[2]}});
      joint.rotations.push_back({at, {v[3], v[4], v[5], v[6]}});
      joint.scales.push_back({at, {v[7], v[8], v[9]}});
      v += kChannelsInJoint;
    }
  }
  const auto shorten = [](auto& keys) {
    if (std::ranges::all_of(keys, [&](const auto& key) { return key.second == keys[0].second; }))
      keys.resize(1);
  };
  for (PeerJoint& joint : joints) {
    shorten(joint.locations);
    shorten(joint.rotations);
    shorten(joint.scales);
  }
  return motion;
}

// Gives a key of the first joint's location another X.
edit::Edits MovingKey(const std::string& animation, const Workload& workload, Keying keying,
                      size_t key, float x) {
  edit::Edits edits;
  v1::SetKeys& set = *edits.Add()->mutable_set_keys();
  set.mutable_channel()->set_animation(animation);
  set.mutable_channel()->set_path(model::JointPath("joint0") + ".location");
  set.mutable_keys()->add_frames(workload.Curve(keying, 0, 0, 0)[key].frame);
  set.mutable_keys()->add_values(x);
  for (const int c : {1, 2})
    set.mutable_keys()->add_values(workload.Curve(keying, 0, 0, c)[key].value);
  if (keying == Keying::kDense) set.mutable_keys()->add_interpolations(v1::INTERPOLATION_LINEAR);
  return edits;
}

}  // namespace

std::vector<Result> BenchPoses(const Settings& settings, const Workload& workload, Keying keying) {
  const auto library = Must(library::Library::Open(settings.scratch));
  std::vector<Result> results;
  for (const int layers : {1, 4}) {
    const std::string animation = workload.AddTo(*library, keying, layers);
    Player player(library->Head(), animation);
    const std::unique_ptr<Peer> peer = MakeOzzPeer(MotionOf(workload, keying, layers));

    const std::span<const float> matrices = player.Evaluate(kKnownFrame);
    // Sparse keys follow the same motion, but only so closely.
    if (layers == 1) CheckKnownPose(matrices, keying == Keying::kDense ? 1e-4F : 0.1F);
    if (peer) CheckPeer(*peer, library->Head(), animation, layers);
    const std::string prefix = Text(layers, layers == 1 ? "_layer_" : "_layers_");
    results.push_back(
        Exactness(settings, library->Head(), animation, workload.frames(), prefix + "error"));
    Race(settings, player, peer.get(), workload.frames(), prefix, results);
  }
  return results;
}

std::vector<Result> BenchCapture(const Settings& settings, const Workload& /*workload*/) {
  const auto library = Must(library::Library::Open(settings.scratch));
  const v1::DataBlock clip = ImportCapture(*library, settings.capture);
  const auto last = static_cast<int>(clip.animation().key_range().end());
  Player player(library->Head(), clip.id());
  const std::unique_ptr<Peer> peer = MakeOzzPeer(SampledMotion(library->Head(), clip.id(), last));
  if (peer) {
    peer->Evaluate(kKnownFrame);
    CheckAgainstPeer(*peer, player.Evaluate(kKnownFrame), 0.1F);
  }
  std::vector<Result> results = {
      Exactness(settings, library->Head(), clip.id(), last + 1, "error")};
  Race(settings, player, peer.get(), last + 1, "", results);
  return results;
}

std::vector<Result> BenchEditThenPose(const Settings& settings, const Workload& workload) {
  const auto library = Must(library::Library::Open(settings.scratch));
  std::vector<Result> results;
  for (const Keying keying : {Keying::kDense, Keying::kThirds}) {
    const std::string animation = workload.AddTo(*library, keying, 1);
    const std::span<const WorkloadKey> keys = workload.Curve(keying, 0, 0, 0);
    const std::unique_ptr<Peer> peer = MakeOzzPeer(MotionOf(workload, keying, 1));
    const model::Snapshot stored = library->Head();
    Player before(stored, animation);
    for (const WorkloadKey& key : keys) before.Evaluate(key.frame);
    float value = 1;  // Never the same twice, so that no cache has the result.
    const Operation ours = [&](size_t i) {
      const size_t key = 7 * i % keys.size();
      const auto edits = MovingKey(animation, workload, keying, key, value += 1e-3F);
      Player after(Must(tools::WithDraft(stored, edits)), animation);
      if (after.Evaluate(keys[key].frame)[3] != value)
        throw std::runtime_error("the key is not played");
    };
    const Operation theirs = [&](size_t i) {
      const size_t key = 7 * i % keys.size();
      peer->SetKey(key, value += 1e-3F);
      peer->Evaluate(keys[key].frame);
      if (std::abs(peer->Position(0)[0] - value) > 2e-3F * value)
        throw std::runtime_error("the peer does not play the key");
    };
    results.push_back({keying == Keying::kDense ? "dense" : "thirds", NameOfOzz(peer.get()),
                       CompareRuns(
                           settings.rounds, [&] { return Microseconds(200, ours); },
                           peer ? TimedRun([&] { return Microseconds(10, theirs); }) : nullptr)});
  }
  return results;
}

void PlayOnDemand(const Settings& settings, const Workload& workload) {
  const auto library = Must(library::Library::Open(settings.scratch));
  const std::string dense_id = workload.AddTo(*library, Keying::kDense, 1);
  const std::string thirds_id = workload.AddTo(*library, Keying::kThirds, 1);
  Player dense(library->Head(), dense_id);
  Player thirds(library->Head(), thirds_id);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::string keying;
    size_t passes = 0;
    words >> keying >> passes;
    const std::vector<double> frames(std::istream_iterator<double>(words), {});
    if (frames.empty()) throw std::runtime_error("a line names no frames");
    Player& player = keying == "dense" ? dense : thirds;
    std::cout << Microseconds(passes * frames.size(),
                              [&](size_t i) { player.Evaluate(frames[i % frames.size()]); });
    const std::span<const float> matrices = player.Evaluate(frames.back());
    for (size_t i = 3; i < matrices.size(); i += 4) std::cout << ' ' << matrices[i];
    std::cout << '\n' << std::flush;
  }
}

}  // namespace pegbar::bench
