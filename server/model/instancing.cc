#include "server/model/instancing.h"

#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/timing.h"

namespace pegbar::model {
namespace {

// A pinned data-block is another than the same one at the head.
Digest IdentityOf(const Snapshot& snapshot, const DataBlock& block, const Id& part) {
  return DigestOf(block.id(), snapshot.identity(), part);
}

absl::Status Descend(const Snapshot& snapshot, const DataBlock& block, const Id& origin,
                     std::vector<std::string>& chain, absl::flat_hash_set<Id>& seen) {
  chain.push_back(Quoted(block.name()));
  const bool object = block.settings().has_object();
  if (chain.size() > 1 && block.id() == origin) {
    return InvalidValue(Describe(block),
                        object ? " would be its own parent: " : " would lie within itself: ",
                        DescribeChain(chain, object ? " under " : " holds "));
  }
  if (chain.size() > kMaxParentDepth) {
    return LimitExceeded(TypeName(block.type()), "s would nest more than ", kMaxParentDepth,
                         " deep: ", DescribeChain(chain, " > "));
  }
  if (seen.insert(block.id()).second) {
    for (const auto& [source, count] : block.sources()) {
      if (!source.second.empty()) continue;
      ASSIGN_OR_RETURN(const BlockPtr next, snapshot.Block(source.first));
      if (next && next->type() == block.type()) {
        RETURN_IF_ERROR(Descend(snapshot, *next, origin, chain, seen));
      }
    }
  }
  chain.pop_back();
  return absl::OkStatus();
}

}  // namespace

void InstancingCheck::Size::Add(const Size& inner) {
  strips += inner.strips;
  if (!largest || inner.strips > largest->strips) largest = &inner;
  if (inner.depth <= depth - 1) return;
  depth = inner.depth + 1;
  deepest = &inner;
}

std::string InstancingCheck::Chain(const Size* from, const Size* Size::* next) const {
  std::vector<std::string> names;
  names.reserve(entered_.size());
  for (const Size* size : entered_) names.push_back(size->name);
  for (; from; from = next ? from->*next : nullptr) {
    if (from->strips > 0 || !next) names.push_back(from->name);
  }
  return DescribeChain(names, " > ");
}

absl::Status InstancingCheck::AddSources(const Snapshot& snapshot, const DataBlock& animation,
                                         const RecordPtr& strip, Size& size) {
  const RecordPtr holder = HolderOfContent(animation, strip);
  if (holder && holder->strip().has_meta()) {
    ASSIGN_OR_RETURN(const Size* inner, Measure(snapshot, animation, holder->strip().id()));
    size.Add(*inner);
  }
  const v1::AnimationStrip& instance = strip->strip().animation();
  for (const v1::Reference* played : {&instance.source(), &instance.reference_pose().animation()}) {
    if (played->data_block().empty()) continue;
    ASSIGN_OR_RETURN(const Referent source, Follow(snapshot, *played));
    ASSIGN_OR_RETURN(const Size* inner, Measure(source.snapshot, *source.block, {}));
    size.Add(*inner);
  }
  return absl::OkStatus();
}

absl::StatusOr<const InstancingCheck::Size*> InstancingCheck::Measure(const Snapshot& snapshot,
                                                                      const DataBlock& animation,
                                                                      const Id& holder) {
  const auto [at, is_new] = sizes_.try_emplace(IdentityOf(snapshot, animation, holder));
  Size& size = at->second;
  if (!is_new && !size.measured) {
    return InvalidValue(size.name, " would play itself: ", Chain(&size, nullptr));
  }
  std::vector<RecordPtr> layers;
  if (is_new) {
    const RecordPtr part = animation.LayerOrStrip(holder);
    size.name = part ? Describe(animation, part->key) : Describe(animation);
    layers = animation.ChildrenOf(holder);
    size.depth = layers.empty() ? 0 : 1;
  }
  if (std::ssize(entered_) + size.depth > kMaxNesting) {
    size.strips = 1;
    return LimitExceeded("layers and instances would nest more than ", kMaxNesting,
                         " deep: ", Chain(&size, &Size::deepest));
  }
  entered_.push_back(&size);
  for (const RecordPtr& layer : layers) {
    for (const RecordPtr& strip : animation.StripsOf(layer->layer().id())) {
      ++size.strips;
      RETURN_IF_ERROR(AddSources(snapshot, animation, strip, size));
    }
    ASSIGN_OR_RETURN(const Size* children, Measure(snapshot, animation, layer->layer().id()));
    size.Add(*children);
  }
  if (size.strips > kMaxStrips) {
    return LimitExceeded(size.name, " would have ", size.strips,
                         " strips after instancing, and the limit is ", kMaxStrips, ": ",
                         Chain(size.largest, &Size::largest));
  }
  entered_.pop_back();
  size.measured = true;
  return &size;
}

absl::Status InstancingCheck::Run(const Snapshot& snapshot, const DataBlock& animation) {
  RETURN_IF_ERROR(Measure(snapshot, animation, {}).status());
  // A key group that nothing plays yet must be fit to play.
  for (const RecordPtr& group : animation.StripsOf({})) {
    RETURN_IF_ERROR(Measure(snapshot, animation, group->strip().id()).status());
  }
  return absl::OkStatus();
}

absl::Status CheckAncestry(const Snapshot& snapshot, const DataBlock& block) {
  if (!block.settings().has_object() && !block.settings().has_collection()) return absl::OkStatus();
  std::vector<std::string> chain;
  absl::flat_hash_set<Id> seen;
  return Descend(snapshot, block, block.id(), chain, seen);
}

std::string DescribeChain(const std::vector<std::string>& names, std::string_view link) {
  constexpr size_t kShownAtEachEnd = 3;
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool shown = i < kShownAtEachEnd || i + kShownAtEachEnd >= names.size();
    if (shown) text += Text(i ? link : "", names[i]);
    if (!shown && i == kShownAtEachEnd) text += Text(link, "...");
  }
  return text;
}

}  // namespace pegbar::model
