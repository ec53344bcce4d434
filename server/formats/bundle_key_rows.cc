#include "server/formats/bundle_key_rows.h"

#include <algorithm>
#include <bit>

#include "server/formats/invalid_file.h"

namespace pegbar::formats {
namespace {

using curve::HandleType;
using curve::Key;

// Rows without cuts go into runs of this size, which no leaf passes.
constexpr int kValuesInRun = 1024;
constexpr int kLeastKeysInRun = 4;

Key DefaultKey(v1::ChannelKind kind, bool has_handles) {
  if (has_handles) return {};
  return {.interpolation = model::IsDiscrete(kind) ? curve::Interpolation::kConstant
                                                   : curve::Interpolation::kLinear,
          .left_type = HandleType::kNone,
          .right_type = HandleType::kNone};
}

bool HasHandles(const model::KeyRun& run, size_t index) {
  for (int c = 0; c < run.width(); ++c) {
    const Key& key = run.curve(c)[index];
    if (key.left_type != HandleType::kNone || key.right_type != HandleType::kNone ||
        std::bit_cast<uint64_t>(key.left) != 0 || std::bit_cast<uint64_t>(key.right) != 0) {
      return true;
    }
  }
  return false;
}

// Unspecified if it is the usual one.
template <typename Api, typename Enum>
Api Unless(Enum value, Enum usual) {
  return static_cast<Api>(value == usual ? 0 : static_cast<int>(value));
}

template <typename Api, typename Enum>
Api OrElse(Api value, Enum usual) {
  return value == 0 ? static_cast<Api>(usual) : value;
}

// Finds the values of names, and adds the choices that a channel lacks.
class Numbering {
 public:
  explicit Numbering(v1::BundleChannel& channel) : channel_(channel) {
    for (int i = 0; i < channel.choices_size(); ++i) {
      const v1::BundleChoice& choice = channel.choices(i);
      values_.try_emplace(choice.has_reference() ? choice.reference().data_block() : choice.name(),
                          i + 1);
    }
  }

  float ValueOf(const std::string& name) {
    if (name.empty()) return 0;
    const auto [at, is_new] = values_.try_emplace(name, channel_.choices_size() + 1);
    if (is_new && channel_.settings().kind() == v1::CHANNEL_KIND_ID_CHOOSER) {
      channel_.add_choices()->mutable_reference()->set_data_block(name);
    } else if (is_new) {
      channel_.add_choices()->set_name(name);
    }
    return static_cast<float>(at->second);
  }

 private:
  v1::BundleChannel& channel_;
  absl::flat_hash_map<std::string, int> values_;
};

absl::Status CheckRow(const v1::BundleKey& row, const v1::Channel& settings) {
  if (!row.has_frame()) return InvalidFile("a key has no frame");
  const auto fault = [&](const auto&... parts) {
    return InvalidFile("the key at frame ", row.frame(), parts...);
  };
  if (row.has_name() && !model::HasNames(settings.kind()))
    return fault(" has a name, and needs values");
  const int count = row.values_size() + (row.has_name() ? 1 : 0);
  if (count != settings.width())
    return fault(" has ", Counted(count, "value"), " and needs ", settings.width());
  if (row.left_handles_size() != row.right_handles_size() ||
      (!row.left_handles().empty() && row.left_handles_size() != 2 * count)) {
    return fault(" needs ", 2 * count, " numbers for the handles on each side, or none");
  }
  return absl::OkStatus();
}

void AppendRow(const v1::BundleKey& row, const v1::Channel& settings, Numbering& numbering,
               v1::Keys& keys) {
  const bool has_handles = !row.left_handles().empty();
  const Key usual = DefaultKey(settings.kind(), has_handles);
  keys.add_frames(row.frame());
  if (row.has_name()) keys.add_values(numbering.ValueOf(row.name()));
  keys.mutable_values()->MergeFrom(row.values());
  keys.add_interpolations(OrElse(row.interpolation(), usual.interpolation));
  keys.add_types(OrElse(row.type(), usual.type));
  keys.add_left_types(OrElse(row.left_type(), usual.left_type));
  keys.add_right_types(OrElse(row.right_type(), usual.right_type));
  keys.add_easings(OrElse(row.easing(), usual.easing));
  keys.add_backs(row.has_back() ? row.back() : usual.back);
  keys.add_amplitudes(row.has_amplitude() ? row.amplitude() : usual.amplitude);
  keys.add_periods(row.has_period() ? row.period() : usual.period);
  keys.mutable_left_handles()->MergeFrom(row.left_handles());
  keys.mutable_right_handles()->MergeFrom(row.right_handles());
  keys.mutable_left_handles()->Resize(2 * keys.values_size(), 0);
  keys.mutable_right_handles()->Resize(2 * keys.values_size(), 0);
}

}  // namespace

RowMaker::RowMaker(const model::Record& channel) : channel_(channel), values_{{"", 0.0F}} {
  const auto& choices = channel.value.channel().choices();
  for (int i = 0; i < choices.size(); ++i)
    values_.try_emplace(model::NameOf(choices[i]), static_cast<float>(i + 1));
}

v1::BundleKey RowMaker::RowOf(const model::KeyRun& run, size_t index) const {
  const v1::ChannelKind kind = channel_.channel().kind();
  const bool has_handles = HasHandles(run, index);
  const Key usual = DefaultKey(kind, has_handles);
  const Key& key = run.curve(0)[index];
  v1::BundleKey row;
  row.set_frame(key.frame);
  for (int c = 0; c < run.width(); ++c) {
    const Key& component = run.curve(c)[index];
    row.add_values(component.value);
    if (!has_handles) continue;
    row.add_left_handles(component.left.frames);
    row.add_left_handles(component.left.value);
    row.add_right_handles(component.right.frames);
    row.add_right_handles(component.right.value);
  }
  if (model::HasNames(kind) && values_.at(channel_.NameOf(key.value)) == key.value) {
    row.clear_values();
    row.set_name(channel_.NameOf(key.value));
  }
  row.set_interpolation(Unless<v1::Interpolation>(key.interpolation, usual.interpolation));
  row.set_type(Unless<v1::KeyType>(key.type, usual.type));
  row.set_left_type(Unless<v1::HandleType>(key.left_type, usual.left_type));
  row.set_right_type(Unless<v1::HandleType>(key.right_type, usual.right_type));
  row.set_easing(Unless<v1::Easing>(key.easing, usual.easing));
  if (key.back != usual.back) row.set_back(key.back);
  if (key.amplitude != usual.amplitude) row.set_amplitude(key.amplitude);
  if (key.period != usual.period) row.set_period(key.period);
  return row;
}

absl::Status RowsToRuns(v1::BundleChannel& channel, RunTable& runs) {
  if (!channel.runs().empty() || !channel.cuts().empty())
    return InvalidFile("only the binary form has runs");
  google::protobuf::RepeatedPtrField<v1::BundleKey> rows;
  rows.Swap(channel.mutable_keys());
  const v1::Channel& settings = channel.settings();
  const int room = std::max(kLeastKeysInRun, kValuesInRun / std::max(1, settings.width()));
  Numbering numbering(channel);
  v1::Keys keys;
  for (int i = 0; i < rows.size(); ++i) {
    RETURN_IF_ERROR(CheckRow(rows[i], settings));
    AppendRow(rows[i], settings, numbering, keys);
    const bool is_last = i + 1 == rows.size();
    if (!is_last && rows[i + 1].cut() == 0 && keys.frames_size() < room) continue;
    channel.add_runs(runs.size());
    if (!is_last) channel.add_cuts(std::max(1U, rows[i + 1].cut()));
    RETURN_IF_ERROR(runs.Add(keys, settings.width()));
    keys.Clear();
  }
  return absl::OkStatus();
}

}  // namespace pegbar::formats
