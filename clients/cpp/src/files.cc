#include "pegbar/client/files.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "clients/cpp/src/calls.h"
#include "clients/cpp/src/download.h"
#include "clients/cpp/src/pending_file.h"
#include "clients/cpp/src/upload.h"

namespace pegbar::client {
namespace {

namespace fs = std::filesystem;

constexpr ptrdiff_t kDigestsInACall = 1'000;

absl::StatusOr<v1::FileFormat> FormatOf(const fs::path& file) {
  const std::string extension = absl::AsciiStrToLower(file.extension().string());
  if (extension == ".glb") return v1::FILE_FORMAT_GLB;
  if (extension == ".gltf") return v1::FILE_FORMAT_GLTF;
  if (extension == ".bvh") return v1::FILE_FORMAT_BVH;
  if (extension == ".usda" || extension == ".usd") return v1::FILE_FORMAT_USDA;
  return InvalidValue(absl::StrCat("Cannot export to ", file.string(),
                                   ". End it in .glb, .gltf, .bvh, .usd or .usda."));
}

v1::ExportFileRequest RequestFor(const std::vector<v1::ExportClip>& clips, v1::FileFormat format,
                                 const v1::ExportOptions& options, v1::ReadOptions read) {
  v1::ExportFileRequest request;
  request.set_format(format);
  request.mutable_clips()->Assign(clips.begin(), clips.end());
  *request.mutable_options() = options;
  *request.mutable_read() = std::move(read);
  return request;
}

// Fails if the Animation was imported from `file`.
absl::Status RefuseOrigin(const Client& client, const std::string& animation, const fs::path& file,
                          const v1::ReadOptions& read) {
  auto block = client.GetDataBlock(animation, v1::DATA_BLOCK_TYPE_ANIMATION, read);
  RETURN_IF_ERROR(block.status());
  if (read.has_within()) {  // A version has no origin of its own.
    auto head = client.GetDataBlock(block->id());
    if (!absl::IsNotFound(head.status())) block = std::move(head);
    RETURN_IF_ERROR(block.status());
  }
  if (std::error_code ignored; !fs::equivalent(block->info().origin().path(), file, ignored))
    return absl::OkStatus();
  return WithReason(absl::AlreadyExistsError(
                        absl::StrCat("\"", block->name(), "\" was imported from ", file.string(),
                                     ". Write to another file, or set `overwrite`.")),
                    "ALREADY_EXISTS");
}

// The bytes go to `output`, or without one into the result.
absl::StatusOr<ExportedFile> Receive(const Connection& connection,
                                     const v1::ExportFileRequest& request, PendingFile* output) {
  ExportedFile file;
  const auto take = [&](const v1::ExportFileResponse& part) {
    if (part.has_report()) {
      file.revision = part.revision();
      file.report = part.report();
    }
    if (output != nullptr) return output->Write(part.data());
    file.bytes += part.data();
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Download<v1::ExportFileResponse>(connection, request, take));
  return file;
}

}  // namespace

v1::ExportClip ClipOf(std::string animation) {
  v1::ExportClip clip;
  clip.set_animation(std::move(animation));
  return clip;
}

v1::ExportClip ClipOf(std::string animation, double start, double end) {
  v1::ExportClip clip = ClipOf(std::move(animation));
  *clip.mutable_range() = Between(start, end);
  return clip;
}

v1::ExportClip ClipOf(std::string animation, std::string named_range) {
  v1::ExportClip clip = ClipOf(std::move(animation));
  clip.set_named_range(std::move(named_range));
  return clip;
}

absl::StatusOr<v1::ImportFilesResponse> Client::Import(const std::vector<fs::path>& files,
                                                       const ImportOptions& options) const {
  auto request = Upload(*connection_, files, options.progress);
  RETURN_IF_ERROR(request.status());
  request->set_message(options.message);
  request->set_request_id(RequestId(options.request_id));
  request->set_library(library());
  *request->mutable_info() = options.info;
  request->set_skip_duplicates(options.skip_duplicates);
  request->set_meters_per_unit(options.meters_per_unit);
  request->set_up_axis(options.up_axis);
  request->set_without_models(options.without_models);
  if (options.rate) *request->mutable_rate() = *options.rate;
  return Call<v1::ImportFilesResponse>(*connection_, *request);
}

absl::StatusOr<v1::FindImportsResponse> Client::FindImports(const std::vector<std::string>& digests,
                                                            const v1::ReadOptions& read) const {
  v1::FindImportsRequest request;
  *request.mutable_read() = connection_->Reading(read);
  v1::FindImportsResponse all;
  auto next = digests.begin();
  do {
    const auto end = next + std::min(digests.end() - next, kDigestsInACall);
    request.mutable_digests()->Assign(std::exchange(next, end), end);
    const auto reply = Call<v1::FindImportsResponse>(*connection_, request);
    RETURN_IF_ERROR(reply.status());
    request.mutable_read()->set_revision(reply->revision());
    all.MergeFrom(*reply);
  } while (next != digests.end());
  return all;
}

absl::StatusOr<ExportedFile> Client::Export(const std::vector<v1::ExportClip>& clips,
                                            const fs::path& file, const v1::ExportOptions& options,
                                            const v1::ReadOptions& read, bool overwrite) const {
  const auto format = FormatOf(file);
  RETURN_IF_ERROR(format.status());
  if (std::error_code ignored; !overwrite && fs::exists(file, ignored)) {
    for (const v1::ExportClip& clip : clips)
      RETURN_IF_ERROR(RefuseOrigin(*this, clip.animation(), file, read));
  }
  const auto request = RequestFor(clips, *format, options, connection_->Reading(read));
  return Retrying(*connection_, [&]() -> absl::StatusOr<ExportedFile> {
    PendingFile output(file);
    RETURN_IF_ERROR(output.Open());
    auto exported = Receive(*connection_, request, &output);
    RETURN_IF_ERROR(exported.status());
    RETURN_IF_ERROR(output.Finish());
    return exported;
  });
}

absl::StatusOr<ExportedFile> Client::ExportBytes(const std::vector<v1::ExportClip>& clips,
                                                 v1::FileFormat format,
                                                 const v1::ExportOptions& options,
                                                 const v1::ReadOptions& read) const {
  const auto request = RequestFor(clips, format, options, connection_->Reading(read));
  return Retrying(*connection_, [&] { return Receive(*connection_, request, nullptr); });
}

absl::StatusOr<std::string> Client::GetModel(const std::string& skeleton,
                                             const v1::ReadOptions& read) const {
  v1::GetModelRequest request;
  request.set_skeleton(skeleton);
  *request.mutable_read() = connection_->Reading(read);
  return Retrying(*connection_, [&]() -> absl::StatusOr<std::string> {
    std::string model;
    const auto take = [&](const v1::GetModelResponse& part) {
      model += part.data();
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(Download<v1::GetModelResponse>(*connection_, request, take));
    return model;
  });
}

}  // namespace pegbar::client
