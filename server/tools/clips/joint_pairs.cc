#include "server/tools/clips/joint_pairs.h"

#include <algorithm>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/model/error.h"
#include "server/model/text.h"

namespace pegbar::tools {
namespace {

bool Has(std::span<const int> chain, int joint) { return std::ranges::count(chain, joint) > 0; }

// Also for the joints in the middle of the spine and neck.
std::string PartOf(const Anatomy& anatomy, int joint) {
  if (!anatomy.parts[joint].empty()) return anatomy.parts[joint];
  if (Has(anatomy.spine, joint)) return "spine";
  return Has(anatomy.neck, joint) ? "neck" : "";
}

class Pairer {
 public:
  Pairer(const Body& source, const Body& target)
      : source_(source),
        target_(target),
        pairs_{Anatomy::Of(source), Anatomy::Of(target), std::vector(source.size(), -1),
               std::vector(target.size(), -1)},
        settled_(source.size()) {}

  absl::Status AddGiven(const GivenPairs& given) {
    for (const v1::JointPair& pair : given) {
      ASSIGN_OR_RETURN(const auto joints, FindPair(source_, target_, pair));
      const auto [from, to] = joints;
      if (settled_[from] || (to >= 0 && pairs_.source_of[to] >= 0)) {
        return model::InvalidValue(settled_[from] ? source_.Describe(from) : target_.Describe(to),
                                   " is in two pairs");
      }
      if (to >= 0) Add(from, to);
      settled_[from] = true;
    }
    return absl::OkStatus();
  }

  void AddOthers() {
    AddChain(pairs_.source.spine, pairs_.target.spine);
    AddChain(pairs_.source.neck, pairs_.target.neck);
    AddEqual([](const Body&, const Anatomy& anatomy, int joint) {
      const bool in_chain = Has(anatomy.spine, joint) || Has(anatomy.neck, joint);
      return in_chain ? "" : anatomy.parts[joint];
    });
    // Schemes use one name for different parts, so a name does not pair what is known otherwise.
    AddEqual([](const Body& body, const Anatomy& anatomy, int joint) {
      return PartOf(anatomy, joint).empty() ? body.names[joint] : "";
    });
    AddEqual([](const Body& body, const Anatomy& anatomy, int joint) {
      return PartOf(anatomy, joint).empty() ? std::string(model::BareName(body.names[joint])) : "";
    });
    // Unless one of the two is no figure at all, such as an arm by itself.
    if (pairs_.source.hips >= 0 && pairs_.target.hips >= 0) return;
    AddEqual([](const Body& body, const Anatomy&, int joint) {
      return std::string(model::BareName(body.names[joint]));
    });
  }

  JointPairs Finish() && { return std::move(pairs_); }

 private:
  void Add(int from, int to) {
    if (settled_[from] || pairs_.source_of[to] >= 0) return;
    settled_[from] = true;
    pairs_.target_of[from] = to;
    pairs_.source_of[to] = from;
  }

  // Spreads the shorter along the longer, so that their last joints pair.
  void AddChain(std::span<const int> from, std::span<const int> to) {
    const size_t count = std::min(from.size(), to.size());
    for (size_t i = 1; i <= count; ++i) {
      const auto at = [&](std::span<const int> chain) {
        return chain[(2 * i * chain.size() + count) / (2 * count) - 1];
      };
      Add(at(from), at(to));
    }
  }

  // Pairs the joints with equal keys, unless a key is empty or repeated.
  void AddEqual(absl::FunctionRef<std::string(const Body&, const Anatomy&, int)> key_of) {
    const auto by_key = [&](const Body& body, const Anatomy& anatomy) {
      absl::flat_hash_map<std::string, int> joints;
      for (int joint = 1; joint < body.size(); ++joint) {
        const auto [entry, is_new] = joints.emplace(key_of(body, anatomy, joint), joint);
        if (!is_new || entry->first.empty()) entry->second = -1;
      }
      return joints;
    };
    const auto targets = by_key(target_, pairs_.target);
    for (const auto& [key, from] : by_key(source_, pairs_.source)) {
      const auto to = targets.find(key);
      if (from >= 0 && to != targets.end() && to->second >= 0) Add(from, to->second);
    }
  }

  const Body& source_;
  const Body& target_;
  JointPairs pairs_;
  std::vector<bool> settled_;  // For each joint of the source: it is paired or left out.
};

}  // namespace

absl::StatusOr<std::pair<int, int>> FindPair(const Body& source, const Body& target,
                                             const v1::JointPair& pair) {
  if (pair.source().empty()) return model::InvalidValue("a pair of joints has no source");
  ASSIGN_OR_RETURN(const int from, source.Find(pair.source()));
  ASSIGN_OR_RETURN(const int to, target.Find(pair.target()));
  return std::pair(from, to == 0 ? -1 : to);
}

absl::StatusOr<JointPairs> JointPairs::Of(const Body& source, const Body& target,
                                          const GivenPairs& given, bool only_given) {
  Pairer pairer(source, target);
  RETURN_IF_ERROR(pairer.AddGiven(given));
  if (!only_given) pairer.AddOthers();
  return std::move(pairer).Finish();
}

v1::JointMap JointPairs::ToMessage(const Body& source_body, const Body& target_body) const {
  v1::JointMap map;
  for (int from = 1; from < source_body.size(); ++from) {
    const int to = target_of[from];
    if (to < 0) {
      map.add_unmapped_sources(source_body.names[from]);
      continue;
    }
    v1::JointPair& pair = *map.add_pairs();
    pair.set_source(source_body.names[from]);
    pair.set_target(target_body.names[to]);
    if (PartOf(source, from) == PartOf(target, to)) pair.set_body_part(PartOf(source, from));
  }
  for (int to = 1; to < target_body.size(); ++to) {
    if (source_of[to] < 0) map.add_unmapped_targets(target_body.names[to]);
  }
  return map;
}

}  // namespace pegbar::tools
