#include <array>
#include <random>

#include "server/model/error.h"
#include "server/model/text.h"
#include "tests/server/formats/reading.h"
#include "tests/server/formats/samples.h"

namespace pegbar::formats {
namespace {

struct Sample {
  std::string bytes;
  Resources resources;
};

std::vector<Sample> GoodFiles() {
  const GltfWriter gltf = VariedGltf();
  return {{kBvh}, {gltf.Embedded()}, {gltf.Glb()}, {gltf.WithUri("a"), {{"a", gltf.buffer()}}}};
}

// Whatever the bytes, there is a sound result or a proper error. Returns which.
bool IsRead(const Sample& sample) {
  // On the heap and exactly as long, so that a sanitizer sees a read past the end.
  const std::vector<char> bytes(sample.bytes.begin(), sample.bytes.end());
  const auto file = ReadMotionFile({bytes.data(), bytes.size()}, sample.resources);
  if (file.ok()) {
    EXPECT_EQ(BrokenInvariant(*file), "");
    return true;
  }
  EXPECT_THAT(model::ReasonOf(file.status()),
              ::testing::AnyOf(v1::ERROR_REASON_INVALID_FILE, v1::ERROR_REASON_LIMIT_EXCEEDED));
  EXPECT_TRUE(model::IsUtf8(std::string(file.status().message())));
  return false;
}

void Mutate(std::string& bytes, std::mt19937& random) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"0",     "1",   "2",    "3",    "-1", "0.5", "255",  "65536", "4294967295", "1e38",
       "1e-45", "nan", "null", "true", "[]", "{}",  "\"\"", "{",     "}",          "\n"});
  const size_t at = random() % bytes.size();
  const size_t length = 1 + random() % 12;
  switch (random() % 6) {
    case 0:
      bytes[at] = static_cast<char>(random());
      break;
    case 1:
      bytes.erase(at, length);
      break;
    case 2:
      bytes.insert(at, bytes.substr(random() % bytes.size(), length));
      break;
    default:
      // Changing a whole number mostly keeps the syntax, and so gets further in.
      if (const size_t start = bytes.find_first_of("0123456789", at); start != std::string::npos) {
        bytes.replace(start, bytes.find_first_not_of("0123456789.", start) - start,
                      kWords[random() % kWords.size()]);
      }
  }
}

TEST(MotionFile, NamesTheFormatsThatItCannotRead) {
  ExpectRefused("", "empty");
  ExpectRefused("\xef\xbb\xbf \r\n", "empty");
  ExpectRefused("Kaydara FBX Binary  ", "is FBX");
  ExpectRefused("; FBX 7.4.0 project file", "is FBX");
  ExpectRefused("PXR-USDC", "is USD");
  ExpectRefused("#usda 1.0", "is USD");
  ExpectRefused("PK\3\4", "USDZ");
  ExpectRefused("Ogawa\xff", "is Alembic");
  ExpectRefused("\x89HDF\r\n", "HDF5");
  ExpectRefused("version https://git-lfs.github.com/spec/v1", "Git LFS");
  ExpectRefused("<html>", "not BVH, glTF or GLB: it starts with \"<html>\"");
}

TEST(MotionFile, NoTruncationPassesInSilence) {
  for (const auto& [bytes, resources] : GoodFiles()) {
    // A BVH file that is cut within its very last number looks whole.
    const size_t end = bytes == kBvh ? bytes.rfind(' ') + 2 : bytes.size();
    for (size_t size = 0; size < end; ++size) {
      const Sample cut{bytes.substr(0, size), resources};
      if (IsRead(cut)) {
        EXPECT_THAT(Read(cut.bytes, resources).warnings, ::testing::SizeIs(1)) << cut.bytes;
      }
    }
  }
}

TEST(MotionFile, MutationsAreReadSoundlyOrRefused) {
  constexpr unsigned kSeeds = 3000;
  for (const Sample& good : GoodFiles()) {
    unsigned read = 0;
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
      std::mt19937 random(seed);
      Sample sample = good;
      for (unsigned i = 0; i <= seed % 3; ++i) Mutate(sample.bytes, random);
      for (auto& [name, bytes] : sample.resources) {
        if (seed % 2 == 0) continue;
        sample.bytes = good.bytes;
        for (int i = 0; i < 4; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      }
      if (IsRead(sample)) ++read;
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ": " << sample.bytes;
    }
    EXPECT_GT(read, kSeeds / 200);
    EXPECT_LT(read, kSeeds * 9 / 10);
  }
}

}  // namespace
}  // namespace pegbar::formats
