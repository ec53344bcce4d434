#include "server/formats/gltf_accessor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>

namespace pegbar::formats {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Component {
  size_t size = 0;
  double (*load)(const char*) = nullptr;
  // What stands for 1 in a normalized accessor.
  double one = 1;
  bool is_unsigned = false;
};

template <typename T>
Component ComponentOf() {
  return {.size = sizeof(T),
          .load = [](const char* bytes) -> double {
            T value;
            std::memcpy(&value, bytes, sizeof(T));
            return value;
          },
          .one = std::is_integral_v<T> ? static_cast<double>(std::numeric_limits<T>::max()) : 1,
          .is_unsigned = std::is_unsigned_v<T>};
}

absl::StatusOr<Component> ReadComponent(const Json& type) {
  ASSIGN_OR_RETURN(const size_t code, type.Count());
  switch (code) {
    case 5120:
      return ComponentOf<int8_t>();
    case 5121:
      return ComponentOf<uint8_t>();
    case 5122:
      return ComponentOf<int16_t>();
    case 5123:
      return ComponentOf<uint16_t>();
    case 5125:
      return ComponentOf<uint32_t>();
    case 5126:
      return ComponentOf<float>();
    default:
      return type.Error("is ", code, ", which is not a component type.");
  }
}

struct Format {
  Component component;
  size_t width = 1;
  bool normalized = false;

  size_t size() const { return component.size * width; }

  void Load(const char* element, float* numbers) const {
    const bool scaled = normalized && component.one != 1;
    for (size_t i = 0; i < width; ++i) {
      const double number = component.load(element + i * component.size);
      numbers[i] = static_cast<float>(scaled ? std::max(number / component.one, -1.0) : number);
    }
  }
};

struct Elements {
  const char* first = nullptr;
  size_t stride = 0;

  const char* operator[](size_t i) const { return first + i * stride; }
};

// Finds `count` > 0 elements of `size` bytes by the bufferView and byteOffset of `owner`.
absl::StatusOr<Elements> Locate(const Json& owner, size_t count, size_t size,
                                GltfBuffers& buffers) {
  ASSIGN_OR_RETURN(const size_t offset, owner["byteOffset"].Count(0));
  ASSIGN_OR_RETURN(const GltfBuffers::View view, buffers.GetView(owner["bufferView"]));
  const size_t stride = view.stride == 0 ? size : view.stride;
  if (stride < size) {
    return owner.Error("has elements of ", size, " bytes but a byteStride of ", stride, ".");
  }
  const size_t end = offset + (count - 1) * stride + size;
  if (end > view.bytes.size()) {
    return owner.Error("ends at byte ", end, " of a buffer view of ", view.bytes.size(), ".");
  }
  return Elements{view.bytes.data() + offset, stride};
}

absl::Status ApplySparse(const Json& sparse, const Format& format, GltfBuffers& buffers,
                         std::span<float> numbers) {
  ASSIGN_OR_RETURN(const size_t count, sparse["count"].Count());
  if (count == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Component type, ReadComponent(sparse["indices"]["componentType"]));
  if (!type.is_unsigned) return sparse["indices"].Error("must be unsigned integers.");
  ASSIGN_OR_RETURN(const Elements indices, Locate(sparse["indices"], count, type.size, buffers));
  ASSIGN_OR_RETURN(const Elements values, Locate(sparse["values"], count, format.size(), buffers));
  const size_t elements = numbers.size() / format.width;
  size_t least = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto index = static_cast<size_t>(type.load(indices[i]));
    if (index < least || index >= elements) {
      return sparse["indices"].Error("must ascend and stay below ", elements, ", but has ", index,
                                     " at position ", i, ".");
    }
    format.Load(values[i], &numbers[index * format.width]);
    least = index + 1;
  }
  return absl::OkStatus();
}

absl::StatusOr<Format> ReadFormat(const Json& accessor, size_t width) {
  ASSIGN_OR_RETURN(const std::string_view type, accessor["type"].String());
  const std::string wanted = width == 1 ? "SCALAR" : model::Text("VEC", width);
  if (type != wanted) {
    return accessor["type"].Error("is ", model::Quoted(type), " where ", wanted, " is needed.");
  }
  Format format{.width = width};
  ASSIGN_OR_RETURN(format.component, ReadComponent(accessor["componentType"]));
  ASSIGN_OR_RETURN(format.normalized, accessor["normalized"].Bool(false));
  return format;
}

}  // namespace

absl::StatusOr<std::vector<float>> ReadAccessor(const Json& accessor, size_t width,
                                                GltfBuffers& buffers, Budget& budget) {
  ASSIGN_OR_RETURN(const Format format, ReadFormat(accessor, width));
  ASSIGN_OR_RETURN(const size_t count, accessor["count"].Count());
  if (count == 0) return accessor.Error("is empty.");
  // Without a view, all is zero but what is sparse.
  Elements dense;
  if (accessor["bufferView"].present()) {
    ASSIGN_OR_RETURN(dense, Locate(accessor, count, format.size(), buffers));
  }
  RETURN_IF_ERROR(budget.Spend(count * width * sizeof(float), accessor));

  std::vector<float> numbers(count * width);
  if (dense.first != nullptr) {
    for (size_t i = 0; i < count; ++i) format.Load(dense[i], &numbers[i * width]);
  }
  if (accessor["sparse"].present()) {
    RETURN_IF_ERROR(ApplySparse(accessor["sparse"], format, buffers, numbers));
  }
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!std::isfinite(numbers[i])) {
      return accessor.Error("has a number that is not finite in element ", i / width, ".");
    }
  }
  return numbers;
}

}  // namespace pegbar::formats
