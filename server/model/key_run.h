#ifndef PEGBAR_SERVER_MODEL_KEY_RUN_H_
#define PEGBAR_SERVER_MODEL_KEY_RUN_H_

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "pegbar/v1/channel.pb.h"
#include "server/curve/key.h"
#include "server/model/record.h"

namespace pegbar::model {

// Consecutive keys of a channel, unpacked as a curve for each component. The curves differ only in
// values and handles.
class KeyRun {
 public:
  explicit KeyRun(int width) : curves_(width) {}

  int width() const { return static_cast<int>(curves_.size()); }
  size_t size() const { return curves_.front().size(); }
  bool empty() const { return size() == 0; }
  double frame(size_t key) const { return curves_.front()[key].frame; }

  std::span<const curve::Key> curve(int component) const { return curves_[component]; }
  std::span<curve::Key> curve(int component) { return curves_[component]; }

  // Appends the keys of `other` in [begin, end), or all of them.
  void Append(const KeyRun& other, size_t begin, size_t end);
  void Append(const KeyRun& other) { Append(other, 0, other.size()); }
  // Appends `count` keys that are `key` in every component.
  void Append(const curve::Key& key, size_t count = 1);

  bool SameKey(size_t key, const KeyRun& other, size_t other_key) const;

 private:
  std::vector<std::vector<curve::Key>> curves_;
};

// The count of keys in a message with `width` components.
size_t KeyCount(const v1::Keys& keys, int width);

double FrameOf(const v1::Keys& keys, size_t key);

// All that the functions below assume of a message: sizes, order, finite numbers, known enums.
absl::Status CheckKeys(const v1::Keys& keys, int width);

// Writes over `key` what the message says of one component of its key at `index`, but the frame.
void ReadKey(const v1::Keys& keys, int width, size_t index, int component, curve::Key& key);

// Appends the message's keys in [begin, end).
void Unpack(const v1::Keys& keys, size_t begin, size_t end, KeyRun& run);

enum class Packing : uint8_t {
  kExplicit,  // With frames and every attribute.
  kSmallest,  // Without what Unpack can supply.
};
v1::Keys Pack(const KeyRun& run, size_t begin, size_t end, Packing packing);

// Keys of a channel as the API shows them, with names if it has them.
v1::Keys ToMessage(const Record& channel, const KeyRun& run);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_KEY_RUN_H_
