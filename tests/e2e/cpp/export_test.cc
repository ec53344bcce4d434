#include <fstream>
#include <iterator>

#include "tests/e2e/cpp/server_test_base.h"

namespace pegbar::client {
namespace {

using Export = ServerTestBase;

std::string ContentsOf(const std::filesystem::path& file) {
  std::ifstream input(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(input), {}};
}

TEST_F(Export, TheExtensionChoosesTheFormat) {
  ImportReach();
  const std::tuple<std::string, v1::FileFormat, std::string> cases[] = {
      {"out.glb", v1::FILE_FORMAT_GLB, "glTF"},      {"out.gltf", v1::FILE_FORMAT_GLTF, "{"},
      {"out.BVH", v1::FILE_FORMAT_BVH, "HIERARCHY"}, {"out.usda", v1::FILE_FORMAT_USDA, "#usda"},
      {"out.usd", v1::FILE_FORMAT_USDA, "#usda"},
  };
  for (const auto& [name, format, start] : cases) {
    const ExportedFile file = Must(client().Export({ClipOf("reach")}, folder() / name));
    const std::string bytes = ContentsOf(folder() / name);
    EXPECT_THAT(bytes, testing::StartsWith(start));
    EXPECT_EQ(file.report.size(), std::ssize(bytes));
    EXPECT_EQ(file.revision, 1);
    EXPECT_EQ(Must(client().ExportBytes({ClipOf("reach")}, format)).bytes, bytes);
  }
}

TEST_F(Export, RangesComeBackAsClipsWithTheirPoses) {
  ImportReach();
  Must(client().Commit(Edits().CreateNamedRange("reach", "late", Between(10, 20))));
  v1::ExportClip early = ClipOf("reach", 2, 6);
  early.set_name("early");
  Must(client().Export({early, ClipOf("reach", "late")}, folder() / "parts.glb"));
  Must(client().Import({folder() / "parts.glb"}));
  for (const auto& [clip, x] : {std::pair{"early", 2}, {"late", 10}}) {
    const Poses pose = Must(client().Evaluate(PoseOf(clip), 0));
    EXPECT_NEAR(pose.Position(0, pose.layout().Find("Hips").value()).x(), x, 1e-5);
  }
}

TEST_F(Export, TheFileThatAClipCameFromIsReplacedOnlyOnRequest) {
  ImportReach();
  const std::filesystem::path file = folder() / "take.bvh";
  Must(client().Export({ClipOf("reach")}, file));
  Must(client().Import({file}));
  const std::string whole = ContentsOf(file);
  EXPECT_EQ(Refusal(client().Export({ClipOf("take", 2, 6)}, file)),
            v1::ERROR_REASON_ALREADY_EXISTS);
  EXPECT_EQ(ContentsOf(file), whole);
  Must(client().Export({ClipOf("take", 2, 6)}, file, {}, {}, /*overwrite=*/true));
  EXPECT_LT(ContentsOf(file).size(), whole.size());
}

TEST_F(Export, AFailureLeavesTheOldFile) {
  ImportReach();
  const std::filesystem::path file = WriteFile("out/old.glb", "old");
  EXPECT_EQ(Refusal(client().Export({ClipOf("absent")}, file)), v1::ERROR_REASON_NOT_FOUND);
  EXPECT_EQ(Refusal(client().Export({ClipOf("reach")}, folder() / "out/new.usdz")),
            v1::ERROR_REASON_INVALID_VALUE);
  EXPECT_EQ(Refusal(client().Export({ClipOf("reach")}, folder() / "absent/new.glb")),
            v1::ERROR_REASON_INVALID_FILE);
  EXPECT_EQ(ContentsOf(file), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(file.parent_path()), {}), 1);
}

}  // namespace
}  // namespace pegbar::client
