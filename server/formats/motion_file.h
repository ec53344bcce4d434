#ifndef PEGBAR_SERVER_FORMATS_MOTION_FILE_H_
#define PEGBAR_SERVER_FORMATS_MOTION_FILE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/channel.pb.h"
#include "pegbar/v1/data_block.pb.h"

namespace pegbar::formats {

// One channel as a file has it. `channel` gives the path, kind, width and any Euler order.
struct FileChannel {
  v1::Channel channel;
  v1::Keys keys;
};

struct FileClip {
  std::string name;  // Empty if the file gives none.
  v1::FrameRate rate;
  std::vector<FileChannel> channels;  // No two with one path, and none without keys.
};

// What a reader makes of a file, in the file's own axes, units and timeline. All text is valid
// UTF-8 and all numbers are finite.
struct MotionFile {
  v1::Skeleton skeleton;
  std::vector<FileClip> clips;
  std::string model;  // As in v1::Model. Empty if there is none.
  std::vector<std::string> warnings;
};

// The files that came with a file, by the names under which it refers to them.
using Resources = std::map<std::string, std::string, std::less<>>;

struct FileOptions {
  bool without_model = false;
  // For clips whose file gives times but no rate. Must be valid.
  std::optional<v1::FrameRate> rate;
};

// Reads a BVH, glTF or GLB file, told apart by its contents. Fails with INVALID_FILE or
// LIMIT_EXCEEDED and a sentence that gives the cause and its place, but not the file's name.
absl::StatusOr<MotionFile> ReadMotionFile(std::string_view bytes, const Resources& resources,
                                          const FileOptions& options = {});

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_MOTION_FILE_H_
