#ifndef PEGBAR_SERVER_EVAL_CAST_H_
#define PEGBAR_SERVER_EVAL_CAST_H_

#include <optional>
#include <string>
#include <vector>

#include "pegbar/v1/pose.pb.h"
#include "server/eval/score.h"

namespace pegbar::eval {

// One thing that a query evaluates: a data-block, or a slot of an Animation by itself.
struct Member {
  model::BlockPtr block;  // Null for a slot by itself.
  std::string label;
  std::string prefix;  // Of the names of its joints and paths.
  Skeleton skeleton;
  std::optional<Casting> casting;
  bool spatial = true;  // It has a transform.
  bool shown = true;    // Otherwise it is there only as a parent.
  int parent = -1;      // An earlier member.
  std::string parent_joint;
  std::vector<int> holds;              // Its objects, collections, data and material.
  std::optional<model::Referent> rig;  // Where no key chooses another. It may be a placeholder.
};

struct Cast {
  std::vector<Member> members;
  v1::FrameRate rate;
};

absl::StatusOr<model::BlockPtr> FindSubject(const model::Snapshot& snapshot,
                                            const std::string& address);

// A data-block with what it plays, but without its parent or members.
absl::StatusOr<Member> MemberFor(const model::Referent& referent);

// A slot of an Animation, on its own skeleton.
absl::StatusOr<Member> MemberFor(const model::Referent& animation, const v1::Slot& slot);

// `slot` is that of a PoseQuery.
absl::StatusOr<Cast> FindCast(const model::Referent& subject, const std::string& slot);

// The subject of a query, as it plays.
absl::StatusOr<model::Referent> SubjectOf(const model::Snapshot& snapshot,
                                          const v1::PoseQuery& query);

// A Scene's range, or else from the first key that the subject plays to the last, in its frames.
absl::StatusOr<std::optional<v1::FrameRange>> PlayedRange(const model::Snapshot& snapshot,
                                                          const v1::PoseQuery& query);

// Widens `range` to take in another, whose frames `rate` turns into its own.
void Cover(const v1::FrameRange& more, const model::RateChange& rate,
           std::optional<v1::FrameRange>& range);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_CAST_H_
