#include <filesystem>
#include <fstream>
#include <sstream>

#include "nlohmann/json.hpp"
#include "tests/server/formats/reading.h"
#include "tests/support/shared_files.h"

namespace pegbar::formats {
namespace {

namespace fs = std::filesystem;

std::string Contents(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

MotionFile ReadWithBuffers(const fs::path& path) {
  Resources resources;
  for (const fs::path& beside : fs::directory_iterator(path.parent_path())) {
    if (beside.extension() == ".bin") resources[beside.filename()] = Contents(beside);
  }
  return Read(Contents(path), resources);
}

void ExpectToMatchReference(const fs::path& path) {
  SCOPED_TRACE(path);
  const MotionFile file = ReadWithBuffers(path);
  const auto clips = nlohmann::json::parse(Contents(path.string() + ".ref.json")).at("clips");
  ASSERT_EQ(file.clips.size(), clips.size());
  for (size_t i = 0; i < clips.size(); ++i) {
    const FileClip& clip = file.clips[i];
    std::vector<std::string> joints;
    for (const auto& joint : clips[i].at("samples").at(0).at("world_positions").items()) {
      joints.push_back(joint.key());
    }
    EXPECT_THAT(JointNamesOf(file), ::testing::UnorderedElementsAreArray(joints));
    if (path.extension() == ".bvh") {
      EXPECT_EQ(clip.channels.at(0).keys.values_size(), clips[i].at("rows").get<int>());
      EXPECT_NEAR(1.0 * clip.rate.denominator() / clip.rate.numerator(),
                  clips[i].at("frame_time_s").get<double>(), 1e-6);
      EXPECT_THAT(clip.rate.denominator(), ::testing::AnyOf(1, 1001));
    } else {
      EXPECT_EQ(clip.name, clips[i].at("name").get<std::string>());
    }
  }
}

TEST(RealFiles, HaveTheJointsAndClipsOfTheirReferences) {
  SKIP_WITHOUT_SHARED();
  int count = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(testing::SharedFolder() / "files")) {
    const fs::path extension = path.extension();
    if (extension != ".bvh" && extension != ".gltf" && extension != ".glb") continue;
    ExpectToMatchReference(path);
    ++count;
  }
  EXPECT_GE(count, 43);
}

}  // namespace
}  // namespace pegbar::formats
