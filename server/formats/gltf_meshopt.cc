#include "server/formats/gltf_meshopt.h"

#include <meshoptimizer.h>

namespace pegbar::formats {
namespace {

// The decoders assert these, so they must hold before a call.
bool IsSupported(std::string_view mode, std::string_view filter, size_t stride) {
  if (mode == "INDICES") return filter == "NONE" && (stride == 2 || stride == 4);
  if (mode != "ATTRIBUTES" || stride == 0 || stride > 256 || stride % 4 != 0) return false;
  if (filter == "QUATERNION") return stride == 8;
  if (filter == "OCTAHEDRAL") return stride <= 8;
  return filter == "NONE" || filter == "EXPONENTIAL";
}

}  // namespace

absl::StatusOr<std::string> DecodeMeshopt(const Json& compression, std::string_view packed,
                                          Budget& budget) {
  ASSIGN_OR_RETURN(const size_t count, compression["count"].Count());
  ASSIGN_OR_RETURN(const size_t stride, compression["byteStride"].Count());
  ASSIGN_OR_RETURN(const std::string_view mode, compression["mode"].String());
  ASSIGN_OR_RETURN(const std::string_view filter, compression["filter"].String("NONE"));
  if (!IsSupported(mode, filter, stride)) {
    return compression.Error("has mode ", model::Quoted(mode), ", filter ", model::Quoted(filter),
                             " and byteStride ", stride, ", which cannot hold animation.");
  }
  RETURN_IF_ERROR(budget.Spend(count * stride, compression));

  std::string bytes(count * stride, '\0');
  const auto* const source = reinterpret_cast<const unsigned char*>(packed.data());
  void* const target = bytes.data();
  const int error = mode == "INDICES"
                        ? meshopt_decodeIndexSequence(target, count, stride, source, packed.size())
                        : meshopt_decodeVertexBuffer(target, count, stride, source, packed.size());
  if (error != 0) return compression.Error("is damaged, or of a later version than can be read.");
  if (filter == "QUATERNION") meshopt_decodeFilterQuat(target, count, stride);
  if (filter == "OCTAHEDRAL") meshopt_decodeFilterOct(target, count, stride);
  if (filter == "EXPONENTIAL") meshopt_decodeFilterExp(target, count, stride);
  return bytes;
}

}  // namespace pegbar::formats
