#include "clients/cpp/src/upload.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "clients/cpp/src/gltf_buffers.h"
#include "clients/cpp/src/status.h"

namespace pegbar::client {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kPieceBytes = int64_t{2} << 20;
constexpr int64_t kMaxUploadBytes = int64_t{2} << 30;

// A file on disk, and where the request describes it.
struct Transfer {
  fs::path path;
  v1::UploadedFile* file;
};

absl::Status Unreadable(const fs::path& path, const std::string& cause) {
  return WithReason(
      absl::InvalidArgumentError(absl::StrCat("Cannot read ", path.string(), ": ", cause, ".")),
      "INVALID_FILE");
}

absl::Status Describe(const fs::path& path, const std::string& name, v1::UploadedFile& file) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) {
    return WithReason(absl::NotFoundError(absl::StrCat("There is no file ", path.string(), ".")),
                      "NOT_FOUND");
  }
  if (error) return Unreadable(path, error.message());
  file.set_name(name);
  file.set_size(static_cast<int64_t>(size));
  return absl::OkStatus();
}

// File names may be any bytes, but a request with invalid UTF-8 does not parse.
std::string LabelOf(const fs::path& path) {
  std::string name = path.filename().string();
  if (!google::protobuf::internal::IsStructurallyValidUTF8(name)) {
    std::ranges::replace_if(name, [](unsigned char byte) { return byte >= 0x80; }, '_');
  }
  return name;
}

absl::Status Plan(const fs::path& path, v1::ImportSource& source,
                  std::vector<Transfer>& transfers) {
  RETURN_IF_ERROR(Describe(path, LabelOf(path), *source.mutable_file()));
  transfers.push_back({path, source.mutable_file()});
  const auto buffers = BuffersBeside(path);
  RETURN_IF_ERROR(buffers.status());
  for (const auto& [uri, buffer] : *buffers) {
    transfers.push_back({buffer, source.add_resources()});
    RETURN_IF_ERROR(Describe(buffer, uri, *transfers.back().file));
  }
  return absl::OkStatus();
}

template <typename OnPiece>
absl::Status Send(const Connection& connection, const Transfer& transfer, const OnPiece& on_piece) {
  std::ifstream input(transfer.path, std::ios::binary);
  if (!input) return Unreadable(transfer.path, "it does not open");
  v1::UploadPieceRequest request;
  for (int64_t left = transfer.file->size(); left > 0; left -= kPieceBytes) {
    const int64_t size = std::min(left, kPieceBytes);
    request.mutable_data()->resize(size);
    if (!input.read(request.mutable_data()->data(), size)) {
      return Unreadable(transfer.path, "it ended early");
    }
    v1::UploadPieceResponse reply;
    RETURN_IF_ERROR(connection.Call(request, reply));
    transfer.file->add_pieces(reply.piece());
    on_piece(size);
  }
  return absl::OkStatus();
}

absl::Status SendAll(const Connection& connection, const std::vector<Transfer>& transfers,
                     const Progress& progress) {
  int64_t total = 0;
  for (const Transfer& transfer : transfers) total += transfer.file->size();
  if (total > kMaxUploadBytes) {
    return WithReason(absl::OutOfRangeError("The files come to more than the 2 GiB of one import."),
                      "LIMIT_EXCEEDED");
  }

  int64_t sent = 0;
  for (const Transfer& transfer : transfers) {
    RETURN_IF_ERROR(Send(connection, transfer, [&](int64_t size) {
      sent += size;
      if (progress) progress(sent, total);
    }));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ImportFilesRequest> Upload(const Connection& connection,
                                              const std::vector<fs::path>& files,
                                              const ImportOptions& options) {
  v1::ImportFilesRequest request;
  std::vector<Transfer> transfers;
  for (const fs::path& path : files) RETURN_IF_ERROR(Plan(path, *request.add_sources(), transfers));
  RETURN_IF_ERROR(SendAll(connection, transfers, options.progress));
  return request;
}

absl::StatusOr<v1::UploadedFile> UploadFile(const Connection& connection, const fs::path& file,
                                            const Progress& progress) {
  v1::UploadedFile uploaded;
  RETURN_IF_ERROR(Describe(file, LabelOf(file), uploaded));
  RETURN_IF_ERROR(SendAll(connection, {{file, &uploaded}}, progress));
  return uploaded;
}

}  // namespace pegbar::client
