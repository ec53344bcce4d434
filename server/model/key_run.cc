#include "server/model/key_run.h"

#include <algorithm>
#include <cmath>

#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

using curve::Key;
using google::protobuf::RepeatedField;

static_assert(int{v1::INTERPOLATION_ELASTIC} == static_cast<int>(curve::Interpolation::kElastic));
static_assert(int{v1::HANDLE_TYPE_AUTO_CLAMPED} ==
              static_cast<int>(curve::HandleType::kAutoClamped));

template <typename T>
absl::Status CheckColumnSize(const RepeatedField<T>& column, size_t count, std::string_view name) {
  if (column.size() <= 1 || static_cast<size_t>(column.size()) == count) return absl::OkStatus();
  return InvalidValue("`", name, "` has ", column.size(), " entries for ", count, " keys");
}

absl::Status CheckColumn(const RepeatedField<int>& column, size_t count, int max,
                         std::string_view name) {
  RETURN_IF_ERROR(CheckColumnSize(column, count, name));
  for (const int value : column) RETURN_IF_ERROR(CheckEnum(value, max, name));
  return absl::OkStatus();
}

absl::Status CheckColumn(const RepeatedField<float>& column, size_t count, std::string_view name) {
  RETURN_IF_ERROR(CheckColumnSize(column, count, name));
  return CheckFinite(column, Text("`", name, "`"));
}

absl::Status CheckHandles(const RepeatedField<float>& handles, int values, std::string_view name) {
  if (!handles.empty() && handles.size() != 2 * int64_t{values}) {
    return InvalidValue("`", name, "` has ", handles.size(), " numbers and needs two for each of ",
                        values, " values");
  }
  return CheckFinite(handles, Text("`", name, "`"));
}

absl::Status CheckFrames(const v1::Keys& keys, size_t count) {
  if (keys.has_first_frame()) {
    if (!keys.frames().empty()) return InvalidValue("give `frames` or `first_frame`, not both");
    RETURN_IF_ERROR(CheckFrame(keys.first_frame(), "the first frame"));
    return CheckFrame(FrameOf(keys, count - 1), "the last frame");
  }
  for (int i = 0; i < keys.frames_size(); ++i) {
    const double frame = keys.frames(i);
    RETURN_IF_ERROR(CheckFrame(frame, "a key's frame"));
    if (i >= 1 && frame < keys.frames(i - 1)) {
      return InvalidValue("frame ", frame, " follows frame ", keys.frames(i - 1),
                          "; keys must be in time order");
    }
    if (i >= 2 && frame == keys.frames(i - 2)) {
      return InvalidValue("frame ", frame, " has more than two keys");
    }
  }
  return absl::OkStatus();
}

template <typename Stored, typename Field>
void ReadColumn(const RepeatedField<Stored>& column, size_t index, Field& field) {
  if (column.empty()) return;
  const Stored value = column[column.size() == 1 ? 0 : static_cast<int>(index)];
  if (std::is_floating_point_v<Stored> || value != 0) field = static_cast<Field>(value);
}

void ReadHandle(const RepeatedField<float>& handles, int at, curve::Handle& handle,
                curve::HandleType& type) {
  if (handles.empty()) return;
  handle = {handles[2 * at], handles[2 * at + 1]};
  type = curve::HandleType::kFree;
}

// And in frames, as samples do.
bool DifferOnlyInValues(const v1::Keys& keys) {
  return keys.left_handles().empty() && keys.right_handles().empty() &&
         std::max({keys.interpolations_size(), keys.types_size(), keys.left_types_size(),
                   keys.right_types_size(), keys.easings_size(), keys.backs_size(),
                   keys.amplitudes_size(), keys.periods_size()}) <= 1;
}

template <typename Field, typename Stored>
void PackColumn(std::span<const Key> keys, Field Key::* field, bool even_if_default,
                RepeatedField<Stored>& column) {
  const Field first = keys.front().*field;
  if (std::ranges::all_of(keys, [&](const Key& key) { return key.*field == first; })) {
    if (even_if_default || first != Key{}.*field) column.Add(static_cast<Stored>(first));
    return;
  }
  for (const Key& key : keys) column.Add(static_cast<Stored>(key.*field));
}

void PackHandles(const KeyRun& run, size_t begin, size_t end, v1::Keys& packed) {
  bool any = false;
  for (int c = 0; c < run.width(); ++c) {
    for (const Key& key : run.curve(c).subspan(begin, end - begin)) {
      any |= key.left != curve::Handle{} || key.right != curve::Handle{};
    }
  }
  if (!any) return;
  for (size_t i = begin; i < end; ++i) {
    for (int c = 0; c < run.width(); ++c) {
      const Key& key = run.curve(c)[i];
      packed.add_left_handles(key.left.frames);
      packed.add_left_handles(key.left.value);
      packed.add_right_handles(key.right.frames);
      packed.add_right_handles(key.right.value);
    }
  }
}

}  // namespace

void KeyRun::Append(const KeyRun& other, size_t begin, size_t end) {
  for (int c = 0; c < width(); ++c) {
    const std::span<const Key> keys = other.curve(c).subspan(begin, end - begin);
    curves_[c].insert(curves_[c].end(), keys.begin(), keys.end());
  }
}

void KeyRun::Append(const Key& key, size_t count) {
  for (std::vector<Key>& keys : curves_) keys.insert(keys.end(), count, key);
}

bool KeyRun::SameKey(size_t key, const KeyRun& other, size_t other_key) const {
  for (int c = 0; c < width(); ++c) {
    if (curves_[c][key] != other.curves_[c][other_key]) return false;
  }
  return true;
}

size_t KeyCount(const v1::Keys& keys, int width) { return keys.values_size() / width; }

double FrameOf(const v1::Keys& keys, size_t key) {
  return keys.has_first_frame() ? keys.first_frame() + static_cast<double>(key)
                                : keys.frames(static_cast<int>(key));
}

absl::Status CheckKeys(const v1::Keys& keys, int width) {
  const size_t count = keys.has_first_frame() ? KeyCount(keys, width) : keys.frames_size();
  if (keys.values().empty()) return InvalidValue("no key values are given");
  if (count * width != static_cast<size_t>(keys.values_size())) {
    return InvalidValue(keys.values_size(), " numbers are given for ", count,
                        " keys, and each key needs ", width);
  }
  if (count > kMaxKeysInChannel) {
    return LimitExceeded(count, " keys are given; a channel's limit is ", kMaxKeysInChannel);
  }
  RETURN_IF_ERROR(CheckFrames(keys, count));
  RETURN_IF_ERROR(CheckFinite(keys.values(), "`values`"));
  RETURN_IF_ERROR(
      CheckColumn(keys.interpolations(), count, v1::Interpolation_MAX, "interpolations"));
  RETURN_IF_ERROR(CheckColumn(keys.types(), count, v1::KeyType_MAX, "types"));
  RETURN_IF_ERROR(CheckColumn(keys.left_types(), count, v1::HandleType_MAX, "left_types"));
  RETURN_IF_ERROR(CheckColumn(keys.right_types(), count, v1::HandleType_MAX, "right_types"));
  RETURN_IF_ERROR(CheckColumn(keys.easings(), count, v1::Easing_MAX, "easings"));
  RETURN_IF_ERROR(CheckColumn(keys.backs(), count, "backs"));
  RETURN_IF_ERROR(CheckColumn(keys.amplitudes(), count, "amplitudes"));
  RETURN_IF_ERROR(CheckColumn(keys.periods(), count, "periods"));
  RETURN_IF_ERROR(CheckHandles(keys.left_handles(), keys.values_size(), "left_handles"));
  return CheckHandles(keys.right_handles(), keys.values_size(), "right_handles");
}

void ReadKey(const v1::Keys& keys, int width, size_t index, int component, Key& key) {
  const int at = static_cast<int>(index) * width + component;
  key.value = keys.values(at);
  if (keys.has_first_frame()) {
    key.interpolation = curve::Interpolation::kLinear;
    key.left_type = key.right_type = curve::HandleType::kNone;
  }
  ReadHandle(keys.left_handles(), at, key.left, key.left_type);
  ReadHandle(keys.right_handles(), at, key.right, key.right_type);
  ReadColumn(keys.interpolations(), index, key.interpolation);
  ReadColumn(keys.types(), index, key.type);
  ReadColumn(keys.left_types(), index, key.left_type);
  ReadColumn(keys.right_types(), index, key.right_type);
  ReadColumn(keys.easings(), index, key.easing);
  ReadColumn(keys.backs(), index, key.back);
  ReadColumn(keys.amplitudes(), index, key.amplitude);
  ReadColumn(keys.periods(), index, key.period);
  if (key.left_type == curve::HandleType::kNone) key.left = {};
  if (key.right_type == curve::HandleType::kNone) key.right = {};
}

void Unpack(const v1::Keys& keys, size_t begin, size_t end, KeyRun& run) {
  const size_t first = run.size();
  const int width = run.width();
  const bool alike = begin < end && DifferOnlyInValues(keys);
  Key common;
  if (alike) ReadKey(keys, width, begin, 0, common);
  run.Append(common, end - begin);
  for (int c = 0; c < width; ++c) {
    Key* key = run.curve(c).data() + first;
    for (size_t i = begin; i < end; ++i, ++key) {
      key->frame = FrameOf(keys, i);
      if (alike) {
        key->value = keys.values().data()[i * width + c];
      } else {
        ReadKey(keys, width, i, c, *key);
      }
    }
  }
}

v1::Keys Pack(const KeyRun& run, size_t begin, size_t end, Packing packing) {
  v1::Keys packed;
  if (begin == end) return packed;
  const std::span<const Key> keys = run.curve(0).subspan(begin, end - begin);
  const bool all = packing == Packing::kExplicit;
  bool consecutive = !all;
  for (size_t i = 0; consecutive && i < keys.size(); ++i) {
    consecutive = keys[i].frame == keys.front().frame + static_cast<double>(i);
  }
  if (consecutive) packed.set_first_frame(keys.front().frame);
  packed.mutable_values()->Reserve(static_cast<int>(keys.size()) * run.width());
  for (size_t i = begin; i < end; ++i) {
    if (!consecutive) packed.add_frames(run.frame(i));
    for (int c = 0; c < run.width(); ++c) packed.add_values(run.curve(c)[i].value);
  }
  // The defaults of these three depend on the other columns.
  PackColumn(keys, &Key::interpolation, true, *packed.mutable_interpolations());
  PackColumn(keys, &Key::left_type, true, *packed.mutable_left_types());
  PackColumn(keys, &Key::right_type, true, *packed.mutable_right_types());
  PackColumn(keys, &Key::type, all, *packed.mutable_types());
  PackColumn(keys, &Key::easing, all, *packed.mutable_easings());
  PackColumn(keys, &Key::back, all, *packed.mutable_backs());
  PackColumn(keys, &Key::amplitude, all, *packed.mutable_amplitudes());
  PackColumn(keys, &Key::period, all, *packed.mutable_periods());
  PackHandles(run, begin, end, packed);
  return packed;
}

v1::Keys ToMessage(const Record& channel, const KeyRun& run) {
  v1::Keys keys = Pack(run, 0, run.size(), Packing::kExplicit);
  if (!HasNames(channel.channel().kind())) return keys;
  for (const float value : keys.values()) keys.add_names(channel.NameOf(value));
  keys.clear_values();
  return keys;
}

}  // namespace pegbar::model
