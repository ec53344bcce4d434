#include "server/formats/bundle_keys.h"

#include <algorithm>
#include <cmath>

#include "server/formats/invalid_file.h"
#include "server/model/key_tree.h"
#include "server/model/limits.h"

namespace pegbar::formats {
namespace {

using model::KeyRun;
using records::KeyNode;

constexpr int kMaxChildren = 64;
constexpr uint32_t kMaxCut = 16;
constexpr size_t kFramesAtEnd = 3;

struct CutNode {
  KeyNode node;
  uint32_t cut = 0;
};

template <typename Message>
absl::StatusOr<Message> Load(const model::Snapshot& snapshot, const KeyNode& node) {
  ASSIGN_OR_RETURN(const model::ChunkPtr chunk, snapshot.Chunk(node.hash()));
  Message message;
  if (message.ParseFromString(*chunk)) return message;
  return model::Error(v1::ERROR_REASON_DAMAGED, "a chunk of keys does not parse");
}

absl::Status Descend(const model::Snapshot& snapshot, const KeyNode& node, uint32_t cut,
                     LeafVisitor visit) {
  if (node.height() == 0) return visit(node, cut);
  ASSIGN_OR_RETURN(const records::IndexPage page, Load<records::IndexPage>(snapshot, node));
  for (const KeyNode& child : page.children()) {
    RETURN_IF_ERROR(Descend(snapshot, child, cut, visit));
    cut = static_cast<uint32_t>(node.height());
  }
  return absl::OkStatus();
}

// The pages of one height. Each ends at a cut above that height, or where it is full.
std::vector<CutNode> WriteLevel(const std::vector<CutNode>& children, model::ChunkMap& chunks) {
  const int height = children.front().node.height() + 1;
  std::vector<CutNode> pages;
  for (size_t next = 0; next < children.size();) {
    auto& [node, cut] = pages.emplace_back();
    cut = children[next].cut;
    node.set_height(height);
    node.set_first_frame(children[next].node.first_frame());
    records::IndexPage page;
    while (next < children.size() && page.children_size() < kMaxChildren &&
           (page.children().empty() || std::cmp_less_equal(children[next].cut, height))) {
      const KeyNode& child = *page.add_children() = children[next++].node;
      node.set_last_frame(child.last_frame());
      node.set_key_count(node.key_count() + child.key_count());
      node.set_peak_density(std::max(node.peak_density(), child.peak_density()));
    }
    node.set_hash(model::AddChunk(chunks, page.SerializeAsString()));
  }
  return pages;
}

// `frames` ends with those of the keys before `next`.
absl::Status CheckSeam(std::vector<double>& frames, const std::vector<double>& next) {
  for (const double frame : next) {
    if (!frames.empty() && frame < frames.back()) {
      return InvalidFile("frame ", frame, " follows frame ", frames.back(),
                         "; keys must be in time order");
    }
    if (frames.size() >= 2 && frame == frames[frames.size() - 2]) {
      return InvalidFile("frame ", frame, " has more than two keys");
    }
    frames.push_back(frame);
  }
  return absl::OkStatus();
}

void CopyChoices(const v1::BundleChannel& from, records::Channel& to) {
  for (const v1::BundleChoice& given : from.choices()) {
    records::Choice& choice = *to.add_choices();
    if (given.has_name()) choice.set_name(given.name());
    if (given.has_reference()) *choice.mutable_reference() = given.reference();
  }
}

void DropUnusedChoices(records::Channel& channel) {
  auto& choices = *channel.mutable_choices();
  for (records::Choice& choice : choices) {
    if (choice.key_count() == 0) choice.Clear();
  }
  while (!choices.empty() && choices.rbegin()->key_count() == 0) choices.RemoveLast();
}

}  // namespace

absl::Status ForEachLeaf(const model::Snapshot& snapshot, const KeyNode& root, LeafVisitor visit) {
  return Descend(snapshot, root, 0, visit);
}

absl::StatusOr<v1::Keys> LoadLeaf(const model::Snapshot& snapshot, const KeyNode& leaf) {
  return Load<v1::Keys>(snapshot, leaf);
}

KeyRun UnpackExactly(const v1::Keys& keys, int width) {
  KeyRun run(width);
  model::Unpack(keys, 0, model::KeyCount(keys, width), run);
  for (int c = 0; c < width; ++c) {
    const std::span<curve::Key> curve = run.curve(c);
    // Adding 0 to it loses the sign of -0.
    if (keys.has_first_frame()) curve.front().frame = keys.first_frame();
    if (keys.left_handles().empty() || keys.right_handles().empty()) continue;
    for (size_t i = 0; i < curve.size(); ++i) {
      const int at = 2 * (static_cast<int>(i) * width + c);
      curve[i].left = {keys.left_handles(at), keys.left_handles(at + 1)};
      curve[i].right = {keys.right_handles(at), keys.right_handles(at + 1)};
    }
  }
  return run;
}

void RunTable::WriteLeaves(const KeyRun& keys, size_t begin, size_t end, Run& run) {
  KeyRun part(keys.width());
  part.Append(keys, begin, end);
  model::ChunkMap chunks;
  KeyNode root = model::WriteKeyTree(part, chunks);
  if (root.height() > 0) {
    WriteLeaves(keys, begin, (begin + end) / 2, run);
    WriteLeaves(keys, (begin + end) / 2, end, run);
    return;
  }
  leaves_.merge(chunks);
  run.leaves.push_back(std::move(root));
}

absl::Status RunTable::Add(const v1::Keys& keys, int width) {
  constexpr int kMaxValues = 4 * model::kMaxComponents;
  if (width < 1 || width > model::kMaxComponents) {
    return InvalidFile("the width is ", width, " and must be from 1 to ", model::kMaxComponents);
  }
  if (!keys.names().empty()) return InvalidFile("a run holds values, and not names");
  if (keys.values_size() > kMaxValues)
    return InvalidFile("a run has more than ", kMaxValues, " values");
  RETURN_IF_ERROR(model::CheckKeys(keys, width));
  const KeyRun unpacked = UnpackExactly(keys, width);
  Run& run = runs_.emplace_back(Run{.width = width});
  for (size_t i = 0; i < unpacked.size(); ++i) {
    if (i < kFramesAtEnd) run.first_frames.push_back(unpacked.frame(i));
    if (i + kFramesAtEnd >= unpacked.size()) run.last_frames.push_back(unpacked.frame(i));
    run.highest_interpolation =
        std::max(run.highest_interpolation, unpacked.curve(0)[i].interpolation);
    const float* values = keys.values().data() + i * width;
    run.has_zero_key |= std::count(values, values + width, 0.0F) == width;
  }
  WriteLeaves(unpacked, 0, unpacked.size(), run);
  return absl::OkStatus();
}

absl::Status RunTable::CountValues(const KeyNode& leaf, records::Channel& channel) const {
  const v1::ChannelKind kind = channel.settings().kind();
  v1::Keys keys;
  keys.ParseFromString(*leaves_.at(leaf.hash()));
  for (const float value : keys.values()) {
    if (value != std::floor(value) || std::abs(value) > model::kMaxInteger ||
        (kind == v1::CHANNEL_KIND_BOOL && value != 0 && value != 1)) {
      return InvalidFile("no ", model::KindName(kind), " has the value ", double{value});
    }
    if (!model::HasNames(kind) || value == 0) continue;
    const int position = static_cast<int>(value) - 1;
    if (position < 0 || position >= channel.choices_size()) {
      return InvalidFile("a key has the value ", double{value}, ", which is none of its choices");
    }
    records::Choice& choice = *channel.mutable_choices(position);
    choice.set_key_count(choice.key_count() + 1);
  }
  return absl::OkStatus();
}

absl::StatusOr<records::Channel> RunTable::WriteChannel(const v1::BundleChannel& channel,
                                                        model::ChunkMap& chunks) const {
  if (channel.runs().empty()) return InvalidFile("it has no keys");
  if (channel.cuts_size() != channel.runs_size() - 1)
    return InvalidFile("it needs a cut between each two runs");
  records::Channel stored;
  const v1::Channel& settings = *stored.mutable_settings() = channel.settings();
  CopyChoices(channel, stored);
  const bool discrete = model::IsDiscrete(settings.kind());
  std::vector<CutNode> nodes;
  std::vector<double> frames;
  int64_t count = 0;
  for (int i = 0; i < channel.runs_size(); ++i) {
    if (channel.runs(i) >= size()) return InvalidFile("the bundle has no run ", channel.runs(i));
    const Run& run = runs_[channel.runs(i)];
    uint32_t cut = i == 0 ? 1 : channel.cuts(i - 1);
    if (cut < 1 || cut > kMaxCut)
      return InvalidFile("a cut is ", cut, " and must be from 1 to ", kMaxCut);
    if (run.width != settings.width())
      return InvalidFile("its keys have the width ", run.width, ", not ", settings.width());
    if (discrete && run.highest_interpolation > curve::Interpolation::kConstant) {
      return InvalidFile("the keys of a discrete channel cannot interpolate");
    }
    if (settings.kind() == v1::CHANNEL_KIND_ROTATION &&
        (run.highest_interpolation > curve::Interpolation::kLinear || run.has_zero_key)) {
      return InvalidFile("the keys of a rotation are constant or linear, and not all zeros");
    }
    RETURN_IF_ERROR(CheckSeam(frames, run.first_frames));
    if (run.first_frames.size() == kFramesAtEnd) frames = run.last_frames;
    for (const KeyNode& leaf : run.leaves) {
      count += leaf.key_count();
      if (discrete) RETURN_IF_ERROR(CountValues(leaf, stored));
      chunks.insert(*leaves_.find(leaf.hash()));
      nodes.push_back({leaf, std::exchange(cut, 1)});
    }
    if (count > model::kMaxKeysInChannel)
      return InvalidFile("it has more than ", model::kMaxKeysInChannel, " keys");
  }
  while (nodes.size() > 1) nodes = WriteLevel(nodes, chunks);
  *stored.mutable_keys() = nodes.front().node;
  DropUnusedChoices(stored);
  return stored;
}

}  // namespace pegbar::formats
