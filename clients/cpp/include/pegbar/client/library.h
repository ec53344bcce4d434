#ifndef PEGBAR_CLIENT_LIBRARY_H_
#define PEGBAR_CLIENT_LIBRARY_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pegbar/v1/file_service.pb.h"
#include "pegbar/v1/library.pb.h"

// What the calls about libraries, versions, links and bundles take and give.
namespace pegbar::client {

// Which libraries a list or a purge takes in.
enum class Libraries { kWorking, kAll };

struct VersionListing {
  int64_t revision = 0;
  std::vector<v1::Version> items;  // The oldest first.
  // The data-block, or something beneath it, has changed since the newest.
  bool changed_since = false;
};

struct LinkOptions {
  // The address of the one data-block whose links are wanted. Empty means whole libraries.
  std::string data_block;
  Libraries libraries = Libraries::kWorking;
  // Also the references of what is linked, and so on down.
  bool with_indirect = false;
  // If either is set, only the links that are so.
  bool outdated = false;
  bool missing = false;
  // Only an approved version makes a pin outdated.
  bool approved_only = false;
};

// Both are empty if there is none.
struct Preview {
  std::string image;
  std::string media_type;
};

struct ExportBundleOptions {
  // Addresses, and the names of whole libraries.
  std::vector<std::string> data_blocks;
  std::vector<std::string> libraries;
  // The form that suits a diff. Unset means so if the file's name ends in ".json".
  std::optional<bool> json;
  // Leaves out what lies in other libraries than those of the data-blocks.
  bool without_links = false;
};

struct ExportedBundle {
  int64_t revision = 0;
  int64_t size = 0;  // In bytes.
  std::vector<std::string> warnings;
};

struct ImportBundleOptions {
  v1::BundleConflict on_conflict = v1::BUNDLE_CONFLICT_REFUSE;
  // Empty means the libraries that the bundle names, whatever the working library.
  std::string into_library;
  // These three as in ImportOptions.
  std::string message;
  std::string request_id;
  std::function<void(int64_t sent, int64_t total)> progress;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_LIBRARY_H_
