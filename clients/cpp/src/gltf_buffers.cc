#include "clients/cpp/src/gltf_buffers.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/cpp/src/status.h"

namespace pegbar::client {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Anything but an object if the file holds no glTF document.
json ReadDocument(const fs::path& file) {
  // A GLB file's header, and that of its first chunk.
  struct {
    char magic[4];
    uint32_t version, file_size, json_size, chunk_type;
  } header{};
  std::ifstream input(file, std::ios::binary);
  input.read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::string_view(header.magic, sizeof header.magic) != "glTF") {
    input.clear();
    input.seekg(0);
    return json::parse(input, nullptr, /*allow_exceptions=*/false);
  }
  std::error_code error;
  if (header.json_size > fs::file_size(file, error) || error) return {};
  std::string text(header.json_size, ' ');
  input.read(text.data(), header.json_size);
  return json::parse(text, nullptr, /*allow_exceptions=*/false);
}

std::string PercentDecoded(const std::string& uri) {
  std::string text;
  for (size_t i = 0; i < uri.size(); ++i) {
    if (uri[i] == '%' && i + 2 < uri.size() && absl::ascii_isxdigit(uri[i + 1]) &&
        absl::ascii_isxdigit(uri[i + 2])) {
      text += absl::HexStringToBytes(uri.substr(i + 1, 2));
      i += 2;
    } else {
      text += uri[i];
    }
  }
  return text;
}

bool LeavesFolder(const fs::path& normal) {
  return normal.has_root_path() || (!normal.empty() && *normal.begin() == "..") ||
         absl::StrContains(normal.string(), '\0');
}

}  // namespace

absl::StatusOr<std::map<std::string, fs::path>> BuffersBeside(const fs::path& file) {
  std::map<std::string, fs::path> found;
  const json document = ReadDocument(file);
  const auto buffers = document.find("buffers");
  if (buffers == document.end()) return found;
  for (const json& buffer : *buffers) {
    const auto field = buffer.find("uri");
    if (field == buffer.end() || !field->is_string()) continue;
    const auto& uri = field->get_ref<const std::string&>();
    if (uri.starts_with("data:")) continue;
    const fs::path relative = fs::path(PercentDecoded(uri)).lexically_normal();
    if (LeavesFolder(relative)) {
      return WithReason(absl::InvalidArgumentError(absl::StrCat(
                            file.string(), " names the buffer \"", uri,
                            "\", which is outside its folder. Put the buffer beside it.")),
                        "INVALID_FILE");
    }
    const fs::path path = file.parent_path() / relative;
    std::error_code error;
    if (fs::is_regular_file(path, error)) found.emplace(uri, path);
  }
  return found;
}

}  // namespace pegbar::client
