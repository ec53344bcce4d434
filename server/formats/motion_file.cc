#include "server/formats/motion_file.h"

#include <array>
#include <new>
#include <utility>

#include "server/formats/bundle_plan.h"
#include "server/formats/bvh.h"
#include "server/formats/encoding.h"
#include "server/formats/gltf.h"
#include "server/formats/invalid_file.h"
#include "server/model/limits.h"

namespace pegbar::formats {
namespace {

constexpr size_t kMaxWarnings = 20;

struct Magic {
  std::string_view start;
  std::string_view format;
  std::string_view remedy = "Import it with `pegbar import`, which converts it.";
};

constexpr auto kOtherFormats =
    std::to_array<Magic>({{"Kaydara FBX Binary", "FBX"},
                          {"; FBX", "FBX"},
                          {"PXR-USDC", "USD"},
                          {"#usda", "USD"},
                          {"PK\3\4", "USDZ or another ZIP archive",
                           "Import USDZ with `pegbar import`, and unpack any other."},
                          {"Ogawa", "Alembic"},
                          {"\x89HDF", "Alembic or other HDF5 data",
                           "Save Alembic as Ogawa, and import that with `pegbar import`."}});

absl::Status RefuseOtherFormats(std::string_view bytes) {
  for (const auto& [start, format, remedy] : kOtherFormats) {
    if (bytes.starts_with(start)) {
      return InvalidFile("The file is ", format, ", which the server does not read. ", remedy);
    }
  }
  if (bytes.starts_with("version https://git-lfs")) {
    return InvalidFile("The file is a Git LFS pointer. Run `git lfs pull` to get its contents.");
  }
  return absl::OkStatus();
}

absl::StatusOr<MotionFile> ReadText(std::string_view text, const Resources& resources,
                                    const FileOptions& options) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return InvalidFile("The file is empty.");
  if (text[first] == '{') return ReadGltf(text, resources, options);
  if (StartsLikeBvh(text)) return ReadBvh(text);
  RETURN_IF_ERROR(RefuseOtherFormats(text));
  return InvalidFile("The file is not BVH, glTF or GLB: it starts with ",
                     model::Quoted(text.substr(first, 16)), ".");
}

absl::StatusOr<MotionFile> Read(std::string_view bytes, const Resources& resources,
                                const FileOptions& options) {
  if (std::cmp_greater_equal(bytes.size(), model::kMaxUploadBytes)) {
    return model::LimitExceeded("The file must be smaller than 2 GiB.");
  }
  if (bytes.starts_with("glTF")) return ReadGlb(bytes, resources, options);
  RETURN_IF_ERROR(RefuseOtherFormats(bytes));

  const Encoding encoding = GuessEncoding(bytes);
  std::string storage;
  ASSIGN_OR_RETURN(MotionFile file, ReadText(ToUtf8(bytes, encoding, storage), resources, options));
  if (encoding == Encoding::kWindows1252) {
    file.warnings.emplace_back("The text is not UTF-8, so its names were read as Windows-1252.");
  }
  return file;
}

}  // namespace

absl::StatusOr<MotionFile> ReadMotionFile(std::string_view bytes, const Resources& resources,
                                          const FileOptions& options) {
  try {
    absl::StatusOr<MotionFile> read = Read(bytes, resources, options);
    if (!read.ok() && IsBundle(bytes)) {
      return InvalidFile("The file is a Pegbar bundle. Import it by itself, with ImportBundle or ",
                         "`pegbar import`.");
    }
    ASSIGN_OR_RETURN(MotionFile file, std::move(read));
    if (const size_t count = file.warnings.size(); count > kMaxWarnings) {
      file.warnings.resize(kMaxWarnings);
      file.warnings.push_back(
          model::Text("And ", Counted(count - kMaxWarnings, "more warning"), "."));
    }
    return file;
  } catch (const std::bad_alloc&) {
    return model::LimitExceeded("The server has too little memory to read the file.");
  }
}

}  // namespace pegbar::formats
