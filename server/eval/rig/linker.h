#ifndef PEGBAR_SERVER_EVAL_RIG_LINKER_H_
#define PEGBAR_SERVER_EVAL_RIG_LINKER_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/eval/program.h"
#include "server/eval/rig/choice.h"
#include "server/eval/rig/rigging.h"

namespace pegbar::eval {

// Makes a cast's rigging. Its operations come first, and tell what the figures must hold. They are
// given their places once those are laid out.
class RigLinker {
 public:
  // There are needs for each member, to which it adds.
  RigLinker(const Cast& cast, std::vector<RigNeeds>& needs, std::vector<std::string>& warnings);

  absl::Status Compile(const RigChoice& choice);
  void WarnOfUnfitKeys(std::span<const Performer> performers);
  // Leaves out the rigs that bear on none of the program's output. Null if none is left.
  std::shared_ptr<const Rigging> Link(Program& program) &&;

  // The rest is for the compiler of one rig, whose instance is the last.

  Rigging& rigging() { return rigging_; }
  const Member& member(int position) const { return cast_.members[position]; }
  void Warn(std::string text) { warnings_.push_back(std::move(text)); }

  // The errors say what is missing.
  absl::StatusOr<int> FindMember(const std::string& name);
  absl::StatusOr<int> FindBone(const v1::RigTarget& target);
  // A position is among the cast's members, or among the bones.
  int AddField(int position, const model::Path& path, int width, bool written);
  void NoteChange(int position, model::Role role);
  Operand AddConstant(const RigValue& value);
  int DepthOf(int bone) const { return depths_[bone]; }

  // Counts towards the limit on what one pose may take, in about the work of one matrix.
  void Spend(int64_t work) { work_ += work; }
  absl::Status CheckSize() const;

 private:
  int BoneOf(int position, int joint);
  std::pair<int, int> ParentOf(int position, int joint) const;
  void Order();
  std::vector<bool> DropIdle(const Program& program);

  const Cast& cast_;
  std::vector<RigNeeds>& needs_;
  std::vector<std::string>& warnings_;
  Rigging rigging_;
  absl::flat_hash_map<std::pair<int, int>, int> bones_;  // By member and joint.
  std::vector<int> depths_;
  // By label, and those that play an Animation by that and their slot's label too.
  absl::flat_hash_map<std::pair<model::Id, std::string>, std::vector<int>> members_;
  int64_t work_ = 0;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_LINKER_H_
