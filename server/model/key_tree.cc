#include "server/model/key_tree.h"

#include <algorithm>

#include "server/model/check.h"
#include "server/model/error.h"

namespace pegbar::model {
namespace {

using records::IndexPage;
using records::KeyNode;
using Nodes = std::vector<KeyNode>;

// Nodes are about 4 KiB.
constexpr size_t kChildrenInPage = 64;
constexpr size_t kValuesInLeaf = 160;
constexpr size_t kValuesInLeafWithoutHandles = 1024;

size_t LeafCapacity(const KeyRun& run) {
  const bool handles = std::ranges::any_of(run.curve(0), [](const curve::Key& key) {
    return key.left_type != curve::HandleType::kNone || key.right_type != curve::HandleType::kNone;
  });
  return std::max<size_t>(4, (handles ? kValuesInLeaf : kValuesInLeafWithoutHandles) / run.width());
}

absl::Status Unparsable() {
  return Error(v1::ERROR_REASON_DAMAGED, "a chunk of keys does not parse");
}

absl::StatusOr<IndexPage> LoadPage(const Snapshot& snapshot, const KeyNode& node) {
  ASSIGN_OR_RETURN(const ChunkPtr chunk, snapshot.Chunk(node.hash()));
  IndexPage page;
  if (!page.ParseFromString(*chunk)) return Unparsable();
  return page;
}

// Valid until this thread's next call. Finding, reading and splicing mostly come to the same leaf,
// which is so parsed once.
absl::StatusOr<const v1::Keys*> LoadLeaf(const Snapshot& snapshot, const KeyNode& node) {
  thread_local ChunkPtr parsed;
  thread_local v1::Keys leaf;
  ASSIGN_OR_RETURN(ChunkPtr chunk, snapshot.Chunk(node.hash()));
  if (chunk == parsed) return &leaf;
  parsed = nullptr;
  if (!leaf.ParseFromString(*chunk)) return Unparsable();
  parsed = std::move(chunk);
  return &leaf;
}

// Cuts [0, count) into the fewest parts of at most `capacity`, all of about one size.
template <typename Write>
Nodes WriteParts(size_t count, size_t capacity, const Write& write) {
  const size_t parts = (count + capacity - 1) / capacity;
  Nodes nodes(parts);
  for (size_t i = 0; i < parts; ++i) write(count * i / parts, count * (i + 1) / parts, nodes[i]);
  return nodes;
}

Nodes WriteLeaves(const KeyRun& run, ChunkMap& chunks) {
  return WriteParts(run.size(), LeafCapacity(run), [&](size_t begin, size_t end, KeyNode& node) {
    node.set_hash(AddChunk(chunks, Pack(run, begin, end, Packing::kSmallest).SerializeAsString()));
    node.set_key_count(static_cast<int64_t>(end - begin));
    node.set_first_frame(run.frame(begin));
    node.set_last_frame(run.frame(end - 1));
    const double length = node.last_frame() - node.first_frame();
    if (end - begin >= 4) node.set_peak_density(static_cast<double>(end - begin - 1) / length);
  });
}

Nodes WritePages(Nodes children, ChunkMap& chunks) {
  return WriteParts(children.size(), kChildrenInPage, [&](size_t begin, size_t end, KeyNode& node) {
    node.set_height(children[begin].height() + 1);
    node.set_first_frame(children[begin].first_frame());
    node.set_last_frame(children[end - 1].last_frame());
    IndexPage page;
    for (size_t i = begin; i < end; ++i) {
      node.set_key_count(node.key_count() + children[i].key_count());
      node.set_peak_density(std::max(node.peak_density(), children[i].peak_density()));
      *page.add_children() = std::move(children[i]);
    }
    node.set_hash(AddChunk(chunks, page.SerializeAsString()));
  });
}

KeyNode WriteRoot(Nodes nodes, ChunkMap& chunks) {
  while (nodes.size() > 1) nodes = WritePages(std::move(nodes), chunks);
  return nodes.empty() ? KeyNode() : std::move(nodes.front());
}

// The part of `span` within a node of `count` keys that starts at `first`, counted from there.
KeySpan Within(KeySpan span, int64_t first, int64_t count) {
  return {std::clamp<int64_t>(span.begin - first, 0, count),
          std::clamp<int64_t>(span.end - first, 0, count)};
}

}  // namespace

absl::StatusOr<int64_t> KeyTree::CountBefore(double frame, bool or_on) const {
  const auto counts = [&](double at) { return or_on ? at <= frame : at < frame; };
  int64_t count = 0;
  KeyNode node = root_;
  while (node.key_count() > 0 && counts(node.first_frame())) {
    if (counts(node.last_frame())) return count + node.key_count();
    if (node.height() == 0) {
      ASSIGN_OR_RETURN(const v1::Keys* leaf, LoadLeaf(*snapshot_, node));
      int64_t inside = 0;
      while (counts(FrameOf(*leaf, inside))) ++inside;
      return count + inside;
    }
    ASSIGN_OR_RETURN(const IndexPage page, LoadPage(*snapshot_, node));
    auto child = page.children().begin();
    for (; counts(child->last_frame()); ++child) count += child->key_count();
    node = *child;
  }
  return count;
}

absl::StatusOr<KeySpan> KeyTree::Find(double start, double end) const {
  KeySpan span;
  ASSIGN_OR_RETURN(span.begin, CountBefore(start, false));
  ASSIGN_OR_RETURN(span.end, CountBefore(end, true));
  return span;
}

absl::StatusOr<KeySpan> KeyTree::Select(const v1::FrameRange* range) const {
  if (!range) return KeySpan{0, size()};
  RETURN_IF_ERROR(CheckRange(*range));
  return Find(range->start() - curve::kOnKeyDistance, range->end() + curve::kOnKeyDistance);
}

KeySpan KeyTree::Widen(KeySpan span, int64_t margin) const {
  return Within({span.begin - margin, span.end + margin}, 0, size());
}

absl::StatusOr<KeySpan> KeyTree::LeafAround(int64_t key) const {
  int64_t first = 0;
  KeyNode node = root_;
  while (node.height() > 0) {
    ASSIGN_OR_RETURN(const IndexPage page, LoadPage(*snapshot_, node));
    auto child = page.children().begin();
    for (; first + child->key_count() <= key; ++child) first += child->key_count();
    node = *child;
  }
  return KeySpan{first, first + node.key_count()};
}

absl::Status KeyTree::ReadNode(const KeyNode& node, KeySpan span, KeyRun& run) const {
  if (span.size() <= 0) return absl::OkStatus();
  if (node.height() == 0) {
    ASSIGN_OR_RETURN(const v1::Keys* leaf, LoadLeaf(*snapshot_, node));
    Unpack(*leaf, span.begin, span.end, run);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const IndexPage page, LoadPage(*snapshot_, node));
  int64_t first = 0;
  for (const KeyNode& child : page.children()) {
    RETURN_IF_ERROR(ReadNode(child, Within(span, first, child.key_count()), run));
    first += child.key_count();
  }
  return absl::OkStatus();
}

absl::StatusOr<KeyRun> KeyTree::Read(KeySpan span) const {
  KeyRun run(width_);
  RETURN_IF_ERROR(ReadNode(root_, Widen(span, 0), run));
  return run;
}

// `span` is whole leaves. Returns the nodes, of the same height, that take the place of `node`.
absl::StatusOr<Nodes> KeyTree::ReplaceLeaves(const KeyNode& node, KeySpan span, Nodes leaves,
                                             ChunkMap& chunks) const {
  if (node.height() == 0 || (leaves.empty() && span.size() == node.key_count())) return leaves;
  ASSIGN_OR_RETURN(IndexPage page, LoadPage(*snapshot_, node));
  Nodes children;
  int64_t first = 0;
  for (KeyNode& child : *page.mutable_children()) {
    const KeySpan part = Within(span, first, child.key_count());
    first += child.key_count();
    if (part.size() == 0) {
      children.push_back(std::move(child));
      continue;
    }
    ASSIGN_OR_RETURN(Nodes nodes, ReplaceLeaves(child, part, std::exchange(leaves, {}), chunks));
    std::ranges::move(nodes, std::back_inserter(children));
  }
  return WritePages(std::move(children), chunks);
}

absl::Status KeyTree::Splice(KeySpan span, const KeyRun& keys, ChunkMap& chunks) {
  if (span.size() == size()) {
    root_ = WriteKeyTree(keys, chunks);
    return absl::OkStatus();
  }
  // Reaching past the span takes in a neighbouring leaf when little would be left of this one.
  const KeySpan reach = Widen(span, 2);
  ASSIGN_OR_RETURN(const KeySpan first, LeafAround(reach.begin));
  ASSIGN_OR_RETURN(const KeySpan last, LeafAround(reach.end - 1));
  ASSIGN_OR_RETURN(KeyRun run, Read({first.begin, span.begin}));
  run.Append(keys);
  RETURN_IF_ERROR(ReadNode(root_, {span.end, last.end}, run));

  ASSIGN_OR_RETURN(Nodes nodes,
                   ReplaceLeaves(root_, {first.begin, last.end}, WriteLeaves(run, chunks), chunks));
  root_ = WriteRoot(std::move(nodes), chunks);
  while (root_.height() > 0) {
    ASSIGN_OR_RETURN(const IndexPage page, LoadPage(*snapshot_, root_));
    if (page.children_size() > 1) break;
    root_ = page.children(0);
  }
  return absl::OkStatus();
}

KeyNode WriteKeyTree(const KeyRun& keys, ChunkMap& chunks) {
  return WriteRoot(WriteLeaves(keys, chunks), chunks);
}

void CollectChunks(const KeyNode& root, const ChunkMap& chunks, ChunkMap& reached) {
  const auto chunk = chunks.find(root.hash());
  if (chunk == chunks.end() || !reached.insert(*chunk).second || root.height() == 0) return;
  IndexPage page;
  page.ParseFromString(*chunk->second);
  for (const KeyNode& child : page.children()) CollectChunks(child, chunks, reached);
}

}  // namespace pegbar::model
