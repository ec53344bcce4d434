#include "tests/bench/imports.h"

#include <assimp/scene.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <cmath>
#include <cstring>
#include <fstream>

#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/floor_server.h"
#include "tests/bench/pegbard.h"

namespace pegbar::bench {
namespace {

using Files = v1::FileService::Stub;
using model::Text;

constexpr int kJoints = 80;
constexpr int kJointsInLimb = 16;
constexpr int kRate = 120;

// From the first piece to the reply, which comes once the take is durable.
double TimeImport(const std::shared_ptr<grpc::Channel>& channel, const std::string& take,
                  std::string& animation) {
  Files files(channel);
  return Microseconds(1, [&](size_t) {
    animation =
        Call(files, &Files::ImportFiles, UploadTake(files, take), "importer").animations(0).id();
  });
}

// The last joint's rotation on the last row.
void CheckSame(const std::shared_ptr<grpc::Channel>& channel, const std::string& animation,
               int rows, const aiScene* scene) {
  if (!scene || scene->mNumAnimations != 1 || scene->mAnimations[0]->mNumChannels != kJoints)
    throw std::runtime_error("assimp did not read the take");
  const aiNodeAnim& joint = *scene->mAnimations[0]->mChannels[kJoints - 1];
  const aiQuaternion& theirs = joint.mRotationKeys[joint.mNumRotationKeys - 1].mValue;
  v1::EvaluateRequest request;
  request.mutable_query()->set_subject(animation);
  request.mutable_query()->set_format(v1::POSE_FORMAT_LOCAL_TRANSFORMS);
  request.mutable_query()->add_targets(joint.mNodeName.C_Str());
  request.mutable_times()->mutable_list()->add_values(rows - 1);
  v1::EvaluationService::Stub evaluator(channel);
  const std::string bytes =
      Call(evaluator, &v1::EvaluationService::Stub::Evaluate, request).poses().values();
  std::array<float, 10> ours{};
  std::memcpy(ours.data(), bytes.data(), std::min(bytes.size(), sizeof(ours)));
  const double dot =
      ours[3] * theirs.w + ours[4] * theirs.x + ours[5] * theirs.y + ours[6] * theirs.z;
  if (std::abs(dot) < 1 - 1e-6)
    throw std::runtime_error("assimp and the server read the take differently");
}

Result AgainstAssimp(const Settings& settings, int rows) {
  const Pegbard server(settings.scratch / "store");
  const std::shared_ptr<grpc::Channel> channel = server.Connect();
  const std::filesystem::path file = settings.scratch / "take.bvh";
  std::string animation;
  int seed = 0;
  const TimedRun ours = [&] {
    const std::string take = Take(rows, ++seed);
    std::ofstream(file) << take;
    return TimeImport(channel, take, animation);
  };
  ours();
  const TimedRun theirs = [&] {
    Assimp::Importer importer;
    const double time = Microseconds(1, [&](size_t) { importer.ReadFile(file.string(), 0); });
    CheckSame(channel, animation, rows, importer.GetScene());
    return time;
  };
  return {"assimp", "assimp reading it", CompareRuns(std::min(settings.rounds, 11), ours, theirs),
          /*ratio_is_speed=*/false};
}

std::vector<Result> Growth(const Settings& settings, int rows) {
  std::array<double, 2> peaks{};
  const auto in_new_server = [&](int length, double& peak) -> TimedRun {
    return [&, take = Take(length, 0)] {
      std::filesystem::remove_all(settings.scratch / "new");
      const Pegbard server(settings.scratch / "new");
      std::string animation;
      const double time = TimeImport(server.Connect(), take, animation);
      peak = server.PeakMebibytes();
      return time;
    };
  };
  const Timing time = CompareRuns(std::min(settings.rounds, 5), in_new_server(10 * rows, peaks[0]),
                                  in_new_server(rows, peaks[1]));
  return {{"long_time", "a take of a tenth the length", time, false},
          {"long_memory",
           "a take of a tenth the length",
           {peaks[0], peaks[1], peaks[0] / peaks[1]},
           false,
           "MiB"}};
}

}  // namespace

std::string Take(int rows, int seed) {
  std::string text =
      "HIERARCHY\nROOT j0\n{\nOFFSET 0 0 0\n"
      "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n";
  for (int j = 1, depth = 0; j < kJoints; ++j) {
    text += Text("JOINT j", j, "\n{\nOFFSET 0 1 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n");
    if (++depth < kJointsInLimb && j + 1 < kJoints) continue;
    text += "End Site\n{\nOFFSET 0 1 0\n}\n";
    for (; depth > 0; --depth) text += "}\n";
  }
  text += Text("}\nMOTION\nFrames: ", rows, "\nFrame Time: 0.0083333\n");
  for (int row = 0; row < rows; ++row) {
    for (int c = 0; c < 3 * kJoints + 3; ++c) {
      const auto angle = std::lround(4e5 * std::sin(row * (0.011 + 1e-4 * c) + c + 0.37 * seed));
      absl::StrAppend(&text, angle < 0 ? "-" : "", std::abs(angle) / 10'000, ".",
                      absl::Dec(std::abs(angle) % 10'000, absl::kZeroPad4), " ");
    }
    text.back() = '\n';
  }
  return text;
}

v1::ImportFilesRequest UploadTake(v1::FileService::Stub& files, const std::string& bytes,
                                  const std::string& author) {
  v1::ImportFilesRequest request;
  v1::UploadedFile& file = *request.add_sources()->mutable_file();
  file.set_name("take.bvh");
  file.set_size(std::ssize(bytes));
  for (size_t at = 0; at < bytes.size(); at += model::kMaxPieceBytes) {
    v1::UploadPieceRequest piece;
    piece.set_data(bytes.substr(at, model::kMaxPieceBytes));
    file.add_pieces(Call(files, &Files::UploadPiece, piece, author).piece());
  }
  return request;
}

std::vector<Result> BenchImport(const Settings& settings, const Workload& /*workload*/) {
  const int rows = (settings.small ? 1 : 60) * kRate;
  std::filesystem::create_directories(settings.scratch);
  std::vector<Result> results = Growth(settings, rows);
  results.insert(results.begin(), AgainstAssimp(settings, rows));
  return results;
}

}  // namespace pegbar::bench
