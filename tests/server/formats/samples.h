#ifndef PEGBAR_TESTS_SERVER_FORMATS_SAMPLES_H_
#define PEGBAR_TESTS_SERVER_FORMATS_SAMPLES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pegbar::formats {

// "Frames" is on line 17, and the rows are on 19 and 20.
inline constexpr char kBvh[] = R"(HIERARCHY
ROOT Hips
{
  OFFSET 1.5 2 3
  CHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation
  JOINT Arm
  {
    OFFSET 0 10 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 0 0 4
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.033333
1 2 3 90 0 0 0 0 0
4.5 5 6 180 0 0 0 -45 7.25
)";

template <typename T>
std::string Bytes(const std::vector<T>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}

// Writes a small glTF file with one buffer. Its JSON has no spaces but those that were given.
class GltfWriter {
 public:
  explicit GltfWriter(std::string_view nodes = R"({"name":"a"})") : nodes_(nodes) {}

  // Each returns the index of what it added. `members` is JSON without the braces.
  int AddView(std::string_view bytes, std::string_view members = "");
  int AddAccessor(std::string_view members);
  // A view and an accessor with `width` components.
  int AddFloats(const std::vector<float>& numbers, int width);
  // A view that EXT_meshopt_compression holds.
  int AddCompressedView(std::string_view bytes, size_t stride, std::string_view filter);

  // Channels go into the latest clip; the first is started for them if need be.
  void AddClip(std::string_view name);
  void AddChannel(int node, std::string_view path, int input, int output,
                  std::string_view interpolation = "LINEAR");
  // On node 0, with accessors of its own.
  void AddKeys(std::string_view path, const std::vector<float>& seconds,
               const std::vector<float>& numbers, std::string_view interpolation = "LINEAR");

  const std::string& buffer() const { return buffer_; }
  std::string Embedded() const;
  // Without a URI if it is empty.
  std::string WithUri(std::string_view uri) const;
  std::string Glb() const;

 private:
  struct Clip {
    std::string name;
    std::vector<std::string> channels;
    std::vector<std::string> samplers;
  };

  std::string nodes_;
  std::string buffer_;
  std::vector<std::string> views_;
  std::vector<std::string> accessors_;
  std::vector<Clip> clips_;
};

// Has every kind of node, accessor and interpolation.
GltfWriter VariedGltf();

}  // namespace pegbar::formats

#endif  // PEGBAR_TESTS_SERVER_FORMATS_SAMPLES_H_
