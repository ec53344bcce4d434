#include "tests/server/formats/samples.h"

#include <meshoptimizer.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "server/model/error.h"

namespace pegbar::formats {
namespace {

using model::Text;

std::string Array(const std::vector<std::string>& items) {
  return Text("[", absl::StrJoin(items, ","), "]");
}

int Add(std::string_view members, std::vector<std::string>& objects) {
  objects.push_back(Text("{", members, "}"));
  return static_cast<int>(objects.size()) - 1;
}

std::string Word(size_t number) { return Bytes<uint32_t>({static_cast<uint32_t>(number)}); }

}  // namespace

int GltfWriter::AddView(std::string_view bytes, std::string_view members) {
  const size_t offset = buffer_.size();
  buffer_.append(bytes).append(-bytes.size() % 4, '\0');
  return Add(Text(R"("buffer":0,"byteOffset":)", offset, R"(,"byteLength":)", bytes.size(),
                  members.empty() ? "" : ",", members),
             views_);
}

int GltfWriter::AddAccessor(std::string_view members) { return Add(members, accessors_); }

int GltfWriter::AddFloats(const std::vector<float>& numbers, int width) {
  return AddAccessor(Text(R"("bufferView":)", AddView(Bytes(numbers)),
                          R"(,"componentType":5126,"count":)", numbers.size() / width,
                          R"(,"type":")", width == 1 ? "SCALAR" : Text("VEC", width), "\""));
}

int GltfWriter::AddCompressedView(std::string_view bytes, size_t stride, std::string_view filter) {
  const size_t count = bytes.size() / stride;
  std::vector<unsigned char> packed(meshopt_encodeVertexBufferBound(count, stride));
  packed.resize(
      meshopt_encodeVertexBuffer(packed.data(), packed.size(), bytes.data(), count, stride));
  const int view =
      AddView(Bytes(packed), Text(R"("mode":"ATTRIBUTES","count":)", count, R"(,"byteStride":)",
                                  stride, R"(,"filter":")", filter, "\""));
  views_[view] = Text(R"({"buffer":1,"byteLength":)", bytes.size(),
                      R"(,"extensions":{"EXT_meshopt_compression":)", views_[view], "}}");
  return view;
}

void GltfWriter::AddClip(std::string_view name) { clips_.push_back({.name = std::string(name)}); }

void GltfWriter::AddChannel(int node, std::string_view path, int input, int output,
                            std::string_view interpolation) {
  if (clips_.empty()) AddClip("");
  const int sampler = Add(Text(R"("input":)", input, R"(,"output":)", output,
                               R"(,"interpolation":")", interpolation, "\""),
                          clips_.back().samplers);
  Add(Text(R"("sampler":)", sampler, R"(,"target":{"node":)", node, R"(,"path":")", path, "\"}"),
      clips_.back().channels);
}

void GltfWriter::AddKeys(std::string_view path, const std::vector<float>& seconds,
                         const std::vector<float>& numbers, std::string_view interpolation) {
  const int input = AddFloats(seconds, 1);
  const int width = path == "rotation" ? 4 : 3;
  AddChannel(0, path, input, AddFloats(numbers, path == "weights" ? 1 : width), interpolation);
}

std::string GltfWriter::Embedded() const {
  return WithUri("data:application/octet-stream;base64," + absl::Base64Escape(buffer_));
}

std::string GltfWriter::WithUri(std::string_view uri) const {
  std::vector<std::string> animations;
  for (const Clip& clip : clips_) {
    Add(Text(R"("name":")", clip.name, R"(","channels":)", Array(clip.channels), R"(,"samplers":)",
             Array(clip.samplers)),
        animations);
  }
  return Text(R"({"asset":{"version":"2.0"},"nodes":[)", nodes_, R"(],"animations":)",
              Array(animations), R"(,"accessors":)", Array(accessors_), R"(,"bufferViews":)",
              Array(views_), R"(,"buffers":[{"byteLength":)", buffer_.size(),
              uri.empty() ? "" : Text(R"(,"uri":")", uri, "\""),
              R"(},{"byteLength":999,"uri":"mesh.bin"}]})");
}

std::string GltfWriter::Glb() const {
  std::string json = WithUri("");
  json.append(-json.size() % 4, ' ');
  const std::string chunks =
      Text(Word(json.size()), "JSON", json, Word(buffer_.size()), std::string("BIN\0", 4), buffer_);
  return Text("glTF", Word(2), Word(12 + chunks.size()), chunks);
}

GltfWriter VariedGltf() {
  GltfWriter gltf(R"({"name":"a","children":[2],"rotation":[0,0,1,0],"translation":[1,2,3]},)"
                  R"({"matrix":[0,2,0,0,-2,0,0,0,0,0,2,0,1,2,3,1],"children":[0]},{"name":"c"})");
  gltf.AddClip("first");
  gltf.AddKeys("translation", {0, 0.5}, {0, 0, 0, 1, 2, 3, 1, 1, 1, 2, 2, 2, 4, 5, 6, 0, 0, 0},
               "CUBICSPLINE");
  gltf.AddKeys("weights", {0, 1}, {0, 1, 1, 0}, "STEP");
  gltf.AddClip("second");
  const int times = gltf.AddFloats({0.25, 1}, 1);
  const int packed =
      gltf.AddCompressedView(Bytes<int16_t>({0, 0, 0, 32767, 9000, 0, 0, 32767}), 8, "QUATERNION");
  gltf.AddChannel(1, "rotation", times,
                  gltf.AddAccessor(Text(R"("componentType":5122,"normalized":true,"count":2,)",
                                        R"("type":"VEC4","bufferView":)", packed)));
  const int strided = gltf.AddView(Bytes<float>({1, 1, 1, 0, 2, 2, 2, 0}), R"("byteStride":16)");
  const int indices = gltf.AddView(Bytes<uint8_t>({1}));
  const int values = gltf.AddView(Bytes<float>({7, 8, 9}));
  gltf.AddChannel(2, "scale", times,
                  gltf.AddAccessor(Text(
                      R"("componentType":5126,"count":2,"type":"VEC3","bufferView":)", strided,
                      R"(,"sparse":{"count":1,"indices":{"componentType":5121,)",
                      R"("bufferView":)", indices, R"(},"values":{"bufferView":)", values, "}}")));
  return gltf;
}

}  // namespace pegbar::formats
