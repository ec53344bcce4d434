#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_FORM_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_FORM_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/formats/bundle_keys.h"
#include "server/formats/invalid_file.h"

// The two forms in which a bundle is written, as docs/bundles.md describes them.

namespace pegbar::formats {

inline constexpr int kBundleFormat = 1;

inline absl::Status CheckBundleFormat(int64_t format) {
  if (format == kBundleFormat) return absl::OkStatus();
  if (format < kBundleFormat) return InvalidFile("there is no bundle format ", format);
  return InvalidFile("the bundle is of format ", format,
                     ", which is newer than this server's format ", kBundleFormat,
                     "; upgrade the server to import it");
}

// Takes the next bytes of a file.
using ByteSink = std::function<absl::Status(std::string_view)>;

class BundleWriter {
 public:
  virtual ~BundleWriter() = default;

  // `part` has one library, data-block, state or image, and they come in that order. Its channels
  // lack their keys, which are read from `channels`.
  virtual absl::Status Write(v1::Bundle part, std::span<const model::RecordPtr> channels) = 0;
  virtual absl::Status Finish() = 0;
};
std::unique_ptr<BundleWriter> MakeBinaryWriter(model::Snapshot snapshot, ByteSink sink);
std::unique_ptr<BundleWriter> MakeJsonWriter(model::Snapshot snapshot, ByteSink sink);

// A bundle of either form, whose channels name runs. Only its syntax and keys have been checked.
struct DecodedBundle {
  v1::Bundle bundle;
  RunTable runs;
};

bool IsBinaryBundle(std::string_view bytes);
absl::StatusOr<DecodedBundle> DecodeBinary(std::string_view bytes);

// Both take UTF-8 without a byte order mark.
bool IsJsonBundle(std::string_view text);
absl::StatusOr<DecodedBundle> DecodeJson(std::string_view text);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_FORM_H_
