#include "server/tools/motion/anatomy.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "server/model/body_parts.h"
#include "server/tools/motion/joint_names.h"

namespace pegbar::tools {
namespace {

constexpr double kUsualHeight = 1.75;

// In the order of model::kLimbParts.
constexpr std::pair<int Limbs::*, Bone> kLimbBones[] = {
    {&Limbs::shoulder, Bone::kCollar}, {&Limbs::upper_arm, Bone::kUpperArm},
    {&Limbs::forearm, Bone::kForearm}, {&Limbs::hand, Bone::kHand},
    {&Limbs::thigh, Bone::kThigh},     {&Limbs::shin, Bone::kShin},
    {&Limbs::foot, Bone::kFoot},       {&Limbs::toe, Bone::kToe}};

// What the bones of an arm or a leg may be called.
struct LimbWords {
  Bone first, socket, upper, any, lower, end, last;
};
constexpr LimbWords kArm = {Bone::kCollar,  Bone::kShoulder, Bone::kUpperArm, Bone::kArm,
                            Bone::kForearm, Bone::kHand,     Bone::kHand};
constexpr LimbWords kLeg = {Bone::kHip,  Bone::kHip,  Bone::kThigh, Bone::kLeg,
                            Bone::kShin, Bone::kFoot, Bone::kToe};

class Finder {
 public:
  explicit Finder(const Body& body)
      : body_(body),
        parents_(body.hierarchy.parents),
        rest_(body.hierarchy.World(body.hierarchy.rest)) {
    names_.reserve(body.size());
    for (const std::string& name : body.names) names_.push_back(JointName::Of(name));
    for (const auto& [part, joint] : body.skeleton.block->settings().skeleton().body_parts())
      given_[part] = joint.empty() ? -1 : body.Find(joint).value_or(-1);
    // What is given also tells what hangs above and beneath it.
    for (const int side : {0, 1}) {
      for (int i = 0; i < std::ssize(kLimbBones); ++i) {
        const int joint = Given(model::SidedPart(side, model::kLimbParts[i]), -1);
        if (joint >= 0) names_[joint] = {.side = side, .bone = kLimbBones[i].second};
      }
    }
    found_.parts.resize(body.size());
  }

  Anatomy Run() && {
    for (const int side : {0, 1}) FindLimbs(side);
    FindHips();
    FindTrunk();
    for (const int side : {0, 1}) FindFingers(side);
    for (const auto& [part, joint] : given_) {
      if (joint >= 0) found_.parts[joint] = part;
    }
    return std::move(found_);
  }

 private:
  int Given(const std::string& part, int otherwise) const {
    const auto given = given_.find(part);
    return given == given_.end() ? otherwise : given->second;
  }

  // The joint that is given for the part, or else `guess` if that is no other
  // part.
  int Settle(const std::string& part, int guess) {
    const auto is_guess = [&](const auto& given) { return given.second == guess; };
    if (guess <= 0 || !found_.parts[guess].empty() || std::ranges::any_of(given_, is_guess))
      guess = -1;
    const int joint = Given(part, guess);
    if (joint >= 0) found_.parts[joint] = part;
    return joint;
  }

  bool IsHelper(int joint) const { return names_[joint].bone == Bone::kHelper; }
  bool Apart(int a, int b) const {
    return !rest_[a].translation().isApprox(rest_[b].translation(), 1e-6);
  }

  // The lowest joint from which both hang. Either may be missing.
  int Fork(int a, int b) const {
    if (a < 0 || b < 0) return std::max(a, b);
    while (a != b) a > b ? a = parents_[a] : b = parents_[b];
    return a;
  }

  // The joints beneath `top` down to `bottom`, without helpers.
  std::vector<int> Between(int top, int bottom) const {
    std::vector<int> joints;
    if (top < 0 || bottom < 0 || !body_.hierarchy.IsWithin(bottom, top)) return joints;
    for (int joint = bottom; joint != top; joint = parents_[joint]) {
      if (!IsHelper(joint)) joints.push_back(joint);
    }
    std::ranges::reverse(joints);
    return joints;
  }

  // The longest line of joints beneath `top` that are called one of some bones,
  // the highest first.
  std::vector<int> LongestChain(int top, int side, Bone first, Bone last) const {
    const auto fits = [&](int joint) {
      return names_[joint].side == side && names_[joint].bone >= first &&
             names_[joint].bone <= last;
    };
    std::vector<int> lengths(body_.size(), -1);
    lengths[top] = 0;
    for (int joint = top + 1; joint < body_.size(); ++joint) {
      // A mesh that is called "arm" may hang beside the forearm.
      const bool is_vague = names_[joint].bone == Bone::kArm || names_[joint].bone == Bone::kLeg;
      if (lengths[parents_[joint]] >= 0)
        lengths[joint] = lengths[parents_[joint]] + (fits(joint) ? 3 - is_vague : 0);
    }
    const auto bottom = static_cast<int>(std::ranges::max_element(lengths) - lengths.begin());
    std::vector<int> chain = Between(top, bottom);
    std::erase_if(chain, [&](int joint) { return !fits(joint); });
    return chain;
  }

  // The first of a chain with such a name, between two others of which either
  // may be missing.
  int First(std::span<const int> chain, Bone bone, int after = -1, int before = -1) const {
    for (const int joint : chain) {
      if (names_[joint].bone == bone && joint > after && (before < 0 || joint < before) &&
          (after < 0 || Apart(after, joint))) {
        return joint;
      }
    }
    return -1;
  }

  int Above(int joint) const {
    if (joint < 0) return -1;
    int above = parents_[joint];
    while (above > 0 && (IsHelper(above) || !Apart(above, joint))) above = parents_[above];
    return above > 0 && names_[above].bone == Bone::kUnknown ? above : -1;
  }

  // Its only child that starts a bone, if the name says nothing else.
  int Beneath(int joint) const {
    if (joint < 0) return -1;
    std::vector<int> children = body_.hierarchy.ChildrenOf(joint);
    std::erase_if(children, [&](int child) { return IsHelper(child) || !Apart(child, joint); });
    return children.size() == 1 && names_[children[0]].bone == Bone::kUnknown ? children[0] : -1;
  }

  // The upper bone, the lower one, and the hand or foot.
  std::array<int, 3> FindLimb(std::span<const int> chain, const LimbWords& words) const {
    int end = First(chain, words.end);
    int lower = First(chain, words.lower, -1, end);
    const int stop = lower >= 0 ? lower : end;
    int upper = First(chain, words.upper, -1, stop);
    if (upper < 0) {
      upper = First(chain, words.any, -1, stop);
      // One bone that is called just "leg" is the shin, if the thigh can be
      // called "hip".
      const bool is_lower = lower < 0 && upper >= 0 && First(chain, words.any, upper, end) < 0;
      const int next = is_lower ? upper : stop;
      if (upper < 0 || is_lower) {
        for (const int joint : chain) {
          if (names_[joint].bone == words.socket && joint < next) upper = joint;
        }
      }
    }
    if (lower < 0 && upper >= 0) lower = First(chain, words.any, upper, end);
    if (lower < 0) lower = end >= 0 ? Above(end) : Beneath(upper);
    if (upper < 0) upper = Above(lower);
    if (end < 0 && lower >= 0) end = First(chain, words.any, lower);
    if (end < 0) end = Beneath(lower);
    return {upper, lower, end};
  }

  void FindLimbs(int side) {
    const std::vector<int> arm = LongestChain(0, side, kArm.first, kArm.last);
    const std::vector<int> leg = LongestChain(0, side, kLeg.first, kLeg.last);
    const auto [upper_arm, forearm, hand] = FindLimb(arm, kArm);
    const auto [thigh, shin, foot] = FindLimb(leg, kLeg);
    Limbs guess = {-1, upper_arm, forearm, hand, thigh, shin, foot, First(leg, Bone::kToe)};
    if (!arm.empty() && arm[0] < upper_arm) guess.shoulder = arm[0];
    for (const Bone bone : {Bone::kFoot, Bone::kLeg}) {
      if (guess.toe < 0 && foot >= 0) guess.toe = First(leg, bone, foot);
    }
    if (guess.toe < 0) guess.toe = Beneath(foot);
    for (int i = 0; i < std::ssize(kLimbBones); ++i) {
      const auto member = kLimbBones[i].first;
      found_.sides[side].*member =
          Settle(model::SidedPart(side, model::kLimbParts[i]), guess.*member);
    }
  }

  int FirstCalled(Bone bone) const {
    const auto found = std::ranges::find(names_, bone, &JointName::bone);
    return found == names_.end() ? -1 : static_cast<int>(found - names_.begin());
  }

  // Where both of a pair hang.
  int ForkOf(int Limbs::* member) const {
    const int left = found_.sides[0].*member;
    const int right = found_.sides[1].*member;
    if (left >= 0 && right >= 0) return Fork(left, right);
    int joint = std::max(left, right);
    while (joint > 0 && names_[joint].side != kNoSide) joint = parents_[joint];
    return joint;
  }

  void FindHips() {
    int hips = ForkOf(&Limbs::thigh);
    if (hips >= 0) hips = Fork(hips, ForkOf(&Limbs::upper_arm));
    for (int joint = hips; joint > 0; joint = parents_[joint]) {
      if (names_[joint].bone == Bone::kPelvis) hips = joint;
    }
    found_.hips = Settle("hips", hips > 0 ? hips : FirstCalled(Bone::kPelvis));
  }

  void FindTrunk() {
    const int hips = std::max(found_.hips, 0);
    int chest = ForkOf(&Limbs::upper_arm);
    // A 3ds Max Biped's arms hang from its neck.
    while (chest > 0 && names_[chest].bone == Bone::kNeck) chest = parents_[chest];
    if (chest <= hips) {
      const std::vector<int> spine = LongestChain(hips, kNoSide, Bone::kSpine, Bone::kSpine);
      chest = spine.empty() || found_.hips < 0 ? -1 : spine.back();
    }
    chest = Given("chest", chest);
    const int top = std::max(chest, hips);
    const std::vector<int> above = LongestChain(top, kNoSide, Bone::kSpine, Bone::kHead);
    int head = First(above, Bone::kHead);
    // Rigify's spine goes on through the neck to the head.
    if (head < 0 && chest > 0 && above.size() > 1) head = above.back();
    found_.head = Settle("head", head);
    found_.spine = Between(found_.hips, chest);
    std::erase_if(found_.spine, [&](int joint) { return names_[joint].bone == Bone::kPelvis; });
    const bool has_head = found_.head >= 0;
    if (top > 0)
      found_.neck = Between(top, has_head ? parents_[found_.head] : First(above, Bone::kNeck));
    if (!found_.spine.empty()) Settle("chest", found_.spine.back());
    StartAt("spine", found_.spine);
    StartAt("neck", found_.neck);
  }

  // Names the first joint of a chain, or cuts off what comes before the one
  // that is given.
  void StartAt(const std::string& part, std::vector<int>& chain) {
    const int first = Settle(part, chain.empty() ? -1 : chain.front());
    if (!given_.contains(part)) return;
    std::erase_if(
        chain, [&](int joint) { return first < 0 ? found_.parts[joint].empty() : joint < first; });
    if (chain.empty() && first >= 0) chain = {first};
  }

  // The first digit after "finger", or -1.
  int NumberOfFinger(int joint) const {
    const std::vector<std::string>& words = names_[joint].words;
    const auto word = std::ranges::find(words, "finger");
    if (words.end() - word < 2 || !absl::ascii_isdigit(word[1][0])) return -1;
    return word[1][0] - '0';
  }

  void FindFingers(int side) {
    const int hand = found_.sides[side].hand;
    if (hand < 0) return;
    const std::vector<int> joints = body_.hierarchy.Subtree(hand);
    const bool from_zero =
        std::ranges::any_of(joints, [&](int joint) { return NumberOfFinger(joint) == 0; });
    std::vector<int> depths(body_.size());
    absl::flat_hash_map<std::string, int> guesses;
    for (const int joint : std::span(joints).subspan(1)) {
      const int named = names_[joint].finger;
      const int finger = named >= 0 ? named : NumberOfFinger(joint) - !from_zero;
      const bool counts = !IsHelper(joint) && finger >= 0 && finger < std::ssize(model::kFingers);
      depths[joint] = depths[parents_[joint]] + counts;
      if (!counts || depths[joint] > model::kJointsInFinger) continue;
      const std::string part = model::FingerPart(side, finger, depths[joint]);
      if (guesses.emplace(part, joint).second) Settle(part, joint);
    }
  }

  const Body& body_;
  const std::vector<int>& parents_;
  const std::vector<Eigen::Affine3d> rest_;
  std::vector<JointName> names_;
  absl::flat_hash_map<std::string, int> given_;
  Anatomy found_;
};

bool LocationMoves(const Motion& motion, int joint) {
  const Eigen::Vector3d& first = motion.poses[0][joint].location;
  return std::ranges::any_of(motion.poses, [&](const solve::Pose& pose) {
    return !pose[joint].location.isApprox(first, 1e-5);
  });
}

}  // namespace

Anatomy Anatomy::Of(const Body& body) {
  if (body.size() > 1) return Finder(body).Run();
  return {.parts = {""}};
}

int CarrierOf(const Motion& motion) {
  const Body& body = *motion.body;
  const std::vector<int>& parents = body.hierarchy.parents;
  if (body.size() == 1) return 0;
  if (const int hips = Anatomy::Of(body).hips; hips > 0) {
    // A 3ds Max Biped's pelvis is fixed to the joint that moves.
    for (int joint = hips; joint > 0; joint = parents[joint]) {
      if (LocationMoves(motion, joint)) return joint;
    }
    return hips;
  }
  std::vector<int> hanging(body.size(), 1);
  for (int joint = body.size() - 1; joint > 0; --joint) hanging[parents[joint]] += hanging[joint];
  int carrier = 0;
  for (int joint = 1; joint < body.size(); ++joint) {
    if ((carrier == 0 || hanging[joint] > hanging[carrier]) && LocationMoves(motion, joint)) {
      carrier = joint;
    }
  }
  return std::max(carrier, 1);
}

double HeightOf(const Motion& motion) {
  const Body& body = *motion.body;
  const Anatomy anatomy = Anatomy::Of(body);
  const auto& [left, right] = anatomy.sides;
  if (std::min({left.thigh, left.shin, left.foot, right.thigh, anatomy.head}) < 0)
    return body.Span(motion.poses[0]);
  // At rest, but at the size at which it plays.
  solve::Pose pose = body.hierarchy.rest;
  for (int joint = std::max(anatomy.hips, 0); joint >= 0; joint = body.hierarchy.parents[joint])
    pose[joint].scale = motion.poses[0][joint].scale;
  const std::vector<Eigen::Affine3d> world = body.hierarchy.World(pose);
  const auto at = [&](int joint) -> Eigen::Vector3d { return world[joint].translation(); };
  double length = (at(left.thigh) - at(left.shin)).norm() + (at(left.shin) - at(left.foot)).norm();
  Eigen::Vector3d last = (at(left.thigh) + at(right.thigh)) / 2;
  for (const std::vector<int>& chain : {anatomy.spine, anatomy.neck, {anatomy.head}}) {
    for (const int joint : chain) length += (at(joint) - std::exchange(last, at(joint))).norm();
  }
  if (!(length > 0)) return body.Span(motion.poses[0]);
  // What a person has beneath the ankle and above the neck, as shares of the
  // rest.
  constexpr double kAnkle = 0.05;
  constexpr double kHead = 0.13;
  const std::optional<Eigen::Vector3d>& tip = body.hierarchy.tips[anatomy.head];
  const double head = tip ? (world[anatomy.head].linear() * *tip).norm() : 0;
  return length * (1 + kAnkle) + (head > length * kHead / 3 ? head : length * kHead);
}

double MetersPerUnitOf(const Motion& motion) {
  if (motion.body->meters_per_unit > 0) return motion.body->meters_per_unit;
  return motion.body->size() > 1 ? kUsualHeight / HeightOf(motion) : 1;
}

}  // namespace pegbar::tools
