#include <utility>

#include "absl/time/clock.h"
#include "clients/cpp/src/calls.h"
#include "clients/cpp/src/pending_file.h"
#include "clients/cpp/src/upload.h"

namespace pegbar::client {
namespace {

absl::StatusOr<ExportedBundle> Download(const Connection& connection,
                                        const v1::ExportBundleRequest& request,
                                        const std::filesystem::path& file) {
  PendingFile output(file);
  RETURN_IF_ERROR(output.Open());
  const auto stream = connection.Open(*v1::ExportBundleRequest::descriptor(),
                                      v1::ExportBundleResponse::default_instance());
  stream->Write(request, /*last=*/true);
  ExportedBundle bundle;
  while (true) {
    v1::ExportBundleResponse part;
    const auto event = stream->Read(part, absl::Now() + connection.options().timeout);
    RETURN_IF_ERROR(event.status());
    if (*event == Stream::Event::kEnd) break;
    if (*event == Stream::Event::kTimeout) {
      return absl::DeadlineExceededError("No more of the bundle came within the client's timeout.");
    }
    RETURN_IF_ERROR(output.Write(part.data()));
    if (bundle.size == 0) bundle.revision = part.revision();
    bundle.size += std::ssize(part.data());
    bundle.warnings.insert(bundle.warnings.end(), part.warnings().begin(), part.warnings().end());
  }
  RETURN_IF_ERROR(output.Finish());
  return bundle;
}

}  // namespace

absl::StatusOr<ExportedBundle> Client::ExportBundle(const std::filesystem::path& file,
                                                    const ExportBundleOptions& options,
                                                    const v1::ReadOptions& read) const {
  v1::ExportBundleRequest request;
  request.mutable_data_blocks()->Assign(options.data_blocks.begin(), options.data_blocks.end());
  request.mutable_libraries()->Assign(options.libraries.begin(), options.libraries.end());
  request.set_json(options.json.value_or(file.extension() == ".json"));
  request.set_without_links(options.without_links);
  *request.mutable_read() = connection_->Reading(read);
  return Retrying(*connection_, [&] { return Download(*connection_, request, file); });
}

absl::StatusOr<v1::ImportBundleResponse> Client::ImportBundle(
    const std::filesystem::path& file, const ImportBundleOptions& options) const {
  auto uploaded = UploadFile(*connection_, file, options.progress);
  RETURN_IF_ERROR(uploaded.status());
  v1::ImportBundleRequest request;
  *request.mutable_file() = *std::move(uploaded);
  request.set_on_conflict(options.on_conflict);
  request.set_into_library(options.into_library);
  request.set_message(options.message);
  request.set_request_id(RequestId(options.request_id));
  return Call<v1::ImportBundleResponse>(*connection_, request);
}

}  // namespace pegbar::client
