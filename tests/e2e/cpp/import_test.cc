#include <algorithm>
#include <cstdint>

#include "tests/e2e/cpp/server_test_base.h"

namespace pegbar::client {
namespace {

using Import = ServerTestBase;

template <typename T>
std::string Bytes(std::initializer_list<T> numbers) {
  return {reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(T)};
}

// One node, whose two keys lie `offset` bytes into the buffer at `uri`.
std::string Gltf(const std::string& uri, size_t offset = 0) {
  return R"({"asset": {"version": "2.0"}, "nodes": [{"name": "box"}],
    "buffers": [{"uri": ")" +
         uri + R"(", "byteLength": )" + std::to_string(offset + 32) + R"(}],
    "bufferViews": [{"buffer": 0, "byteLength": 32, "byteOffset": )" +
         std::to_string(offset) + R"(}],
    "accessors": [
      {"bufferView": 0, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [1]},
      {"bufferView": 0, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3"}],
    "animations": [{"name": "slide", "samplers": [{"input": 0, "output": 1}],
      "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}]})";
}

// From the origin to (2, 4, 6) in a second.
std::string Slide() { return Bytes<float>({0, 1, 0, 0, 0, 2, 4, 6}); }

// One triangle, 32 bytes into keys.bin, and two images.
constexpr std::string_view kTextured = R"({"asset": {"version": "2.0"},
    "nodes": [{"name": "box", "mesh": 0}], "scenes": [{"nodes": [0]}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "images": [{"uri": "maps/skin.png"}, {"uri": "../private.png"}],
    "textures": [{"source": 0}, {"source": 1}],
    "buffers": [{"uri": "keys.bin", "byteLength": 68}],
    "bufferViews": [{"buffer": 0, "byteOffset": 32, "byteLength": 36}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3",
                   "min": [0, 0, 0], "max": [1, 1, 0]}]})";

void ExpectSlide(const Client& client) {
  const Poses poses = Must(client.Evaluate(PoseOf("slide"), AtSeconds({0.5})));
  EXPECT_TRUE(poses.Position(0, 0).isApprox(Eigen::Vector3f(1, 2, 3)));
}

TEST_F(Import, ALargeBufferGoesInPiecesWithProgress) {
  constexpr size_t kPadding = 5 << 20;
  WriteFile("data/my keys.bin", std::string(kPadding, 'x') + Slide());
  const std::string gltf = Gltf("data/my%20keys.bin", kPadding);
  std::vector<int64_t> steps;
  const int64_t size = kPadding + Slide().size() + gltf.size();
  const auto progress = [&](int64_t sent, int64_t total) {
    steps.push_back(sent);
    EXPECT_EQ(total, size);
  };
  Must(client().Import({WriteFile("box.gltf", gltf)}, {.progress = progress}));
  ExpectSlide(client());
  ASSERT_GT(steps.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(steps));
  EXPECT_EQ(steps.back(), size);
}

TEST_F(Import, AGlbFileBringsItsBuffer) {
  WriteFile("keys.bin", Slide());
  std::string json = Gltf("keys.bin");
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const auto size = static_cast<uint32_t>(json.size());
  const std::string glb = "glTF" + Bytes<uint32_t>({2, size + 20, size}) + "JSON" + json;
  Must(client().Import({WriteFile("box.glb", glb)}));
  ExpectSlide(client());
}

TEST_F(Import, AUriIsReadAsExportersWriteIt) {
  WriteFile("data/keys.bin", Slide());
  for (const std::string uri : {R"(data\\keys.bin)", " data/keys.bin ", "x/../data/keys.bin"}) {
    const auto result = client().Import({WriteFile("box.gltf", Gltf(uri))});
    ASSERT_TRUE(result.ok()) << uri << ": " << result.status();
    ExpectSlide(client());
    Must(client().Undo());
  }
}

TEST_F(Import, ABufferOutsideTheFolderIsNotSent) {
  const std::string outside = WriteFile("keys.bin", Slide());
  for (const std::string uri :
       {"../keys.bin", R"( ..\\keys.bin)", "x/%2E%2E/%2e%2e/keys.bin", outside.c_str()}) {
    const auto result = client().Import({WriteFile("download/box.gltf", Gltf(uri))},
                                        {.progress = [](int64_t, int64_t) { ADD_FAILURE(); }});
    EXPECT_EQ(Refusal(result), v1::ERROR_REASON_INVALID_FILE) << uri;
  }
}

TEST_F(Import, ALinkOutOfTheFolderIsNotFollowed) {
  const std::filesystem::path file = WriteFile("download/box.gltf", Gltf("link.bin"));
  std::filesystem::create_symlink(WriteFile("keys.bin", Slide()), folder() / "download/link.bin");
  EXPECT_EQ(Refusal(client().Import({file})), v1::ERROR_REASON_INVALID_FILE);
}

TEST_F(Import, AModelHasTheImagesWithinItsFolder) {
  WriteFile("download/keys.bin", Slide() + Bytes<float>({0, 0, 0, 1, 0, 0, 0, 1, 0}));
  WriteFile("download/maps/skin.png", "\x89PNG\r\n\x1a\n beside");
  WriteFile("private.png", "\x89PNG\r\n\x1a\n outside");
  const std::filesystem::path file = WriteFile("download/box.gltf", std::string(kTextured));
  EXPECT_THAT(Must(client().Import({file})).warnings(),
              testing::Contains(testing::HasSubstr("private.png")));
  const std::string model = Must(client().GetModel("box"));
  EXPECT_THAT(model, testing::HasSubstr("beside"));
  EXPECT_THAT(model, testing::Not(testing::HasSubstr("outside")));

  Must(client().Commit(Edits().DropModel("skeleton/box")));
  Must(client().Import({file}, {.without_models = true}));
  EXPECT_EQ(Refusal(client().GetModel("box")), v1::ERROR_REASON_NOT_FOUND);
}

TEST_F(Import, AFileIsKnownByItsDigest) {
  WriteFile("keys.bin", Slide());
  const std::filesystem::path file = WriteFile("box.gltf", Gltf("keys.bin"));
  const v1::DataBlock slide = Must(client().Import({file})).animations(0);
  EXPECT_EQ(slide.info().origin().path(), file.string());
  std::vector<std::string> digests(1'500, Must(DigestOf(WriteReach())));
  digests.push_back(Must(DigestOf(file)));
  const auto found = Must(client().FindImports(digests)).data_blocks();
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found.at(digests.back()).id(), slide.id());

  const auto again = Must(client().Import({file}, {.skip_duplicates = true}));
  EXPECT_EQ(again.files(0).outcome(), v1::IMPORT_OUTCOME_DUPLICATE);
}

TEST_F(Import, ABvhFileIsToldItsUnitAndUpAxis) {
  const auto imported =
      Must(client().Import({WriteReach()}, {.meters_per_unit = 0.01, .up_axis = v1::UP_AXIS_Z}));
  EXPECT_EQ(imported.skeletons(0).skeleton().meters_per_unit(), 0.01);
  EXPECT_EQ(imported.skeletons(0).skeleton().up_axis(), v1::UP_AXIS_Z);
}

TEST_F(Import, AGltfFileIsToldItsRate) {
  WriteFile("keys.bin", Slide());
  v1::FrameRate rate;
  rate.set_numerator(25);
  rate.set_denominator(1);
  const auto imported =
      Must(client().Import({WriteFile("box.gltf", Gltf("keys.bin"))}, {.rate = rate}));
  EXPECT_EQ(imported.animations(0).animation().rate().numerator(), 25);
}

TEST_F(Import, ABadFileIsNamedAndNothingIsStored) {
  const std::filesystem::path good = WriteReach();
  const std::pair<std::filesystem::path, v1::ErrorReason> cases[] = {
      {good.parent_path() / "absent.bvh", v1::ERROR_REASON_NOT_FOUND},
      {good.parent_path(), v1::ERROR_REASON_INVALID_FILE},
      {WriteFile("empty.bvh", ""), v1::ERROR_REASON_INVALID_FILE},
      {WriteFile("cut.glb", "glTF" + Bytes<uint32_t>({2, 99, ~0U})), v1::ERROR_REASON_INVALID_FILE},
      {WriteFile("odd.gltf", R"({"buffers": [3, {"uri": 4}]})"), v1::ERROR_REASON_INVALID_FILE},
      {WriteFile("alone.gltf", Gltf("absent.bin")), v1::ERROR_REASON_INVALID_FILE},
  };
  for (const auto& [file, reason] : cases) {
    const absl::Status status = client().Import({good, file}).status();
    EXPECT_EQ(ReasonOf(status), reason) << status;
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr(file.filename().string()));
  }
  EXPECT_THAT(Must(client().ListDataBlocks()).items, testing::IsEmpty());
}

TEST_F(Import, AFileNameNeedNotBeUtf8) {
  const std::filesystem::path file = WriteFile("caf\xe9.bvh", "");
  std::filesystem::rename(WriteReach(), file);
  EXPECT_EQ(Must(client().Import({file})).animations(0).name(), "caf_");
}

TEST_F(Import, ARequestIdAppliesOnce) {
  const int64_t revision = Must(client().Import({WriteReach()}, {.request_id = "i"})).revision();
  EXPECT_EQ(Must(client().Import({WriteReach()}, {.request_id = "i"})).revision(), revision);
}

}  // namespace
}  // namespace pegbar::client
