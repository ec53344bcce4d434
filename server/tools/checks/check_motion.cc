#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "server/model/cancellation.h"
#include "server/model/timing.h"
#include "server/tools/checks/checks.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/settings.h"
#include "server/tools/reports.h"

namespace pegbar::tools {
namespace {

constexpr size_t kMostListed = 1000;
constexpr double kCentimetersInHeight = 175;

class Checker {
 public:
  Checker(const MotionSource& source, const v1::CheckMotionRequest& request)
      : source_(source), request_(request) {}

  absl::StatusOr<v1::CheckMotionResponse> Run() && {
    RETURN_IF_ERROR(WarnOfEmptyRange());
    if (Wants(v1::FAULT_KIND_UNBOUND_CHANNEL)) RETURN_IF_ERROR(CheckBinding(source_, faults_));
    for (const model::RecordPtr& slot : source_.slots()) RETURN_IF_ERROR(CheckSlot(*slot));
    if (!covers_any_ && faults_.empty())
      response_.add_warnings("nothing was checked, as the chosen channels take in nothing");
    std::ranges::stable_sort(faults_, {}, &v1::Fault::frame);
    response_.set_fault_count(static_cast<int32_t>(faults_.size()));
    faults_.resize(std::min(faults_.size(), kMostListed));
    for (v1::Fault& fault : faults_) *response_.add_faults() = std::move(fault);
    return std::move(response_);
  }

 private:
  bool Names(v1::FaultKind kind) const { return std::ranges::count(request_.kinds(), kind) > 0; }
  bool Wants(v1::FaultKind kind) const { return request_.kinds().empty() || Names(kind); }

  absl::Status WarnOfEmptyRange() {
    if (source_.is_whole()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto keys, KeyRangeOf(source_.snapshot(), *source_.animation()));
    if (keys && (source_.range().start() > keys->end() || source_.range().end() < keys->start())) {
      response_.add_warnings(model::Text("the range lies outside the keys, which are on frames ",
                                         keys->start(), " to ", keys->end()));
    }
    return absl::OkStatus();
  }

  absl::Status CheckSlot(const model::Record& slot) {
    ASSIGN_OR_RETURN(const Motion motion, source_.Read(slot));
    const double leniency = request_.leniency() == 0 ? 1 : request_.leniency();
    const double centimeter =
        motion.body->size() > 1 ? HeightOf(motion) / kCentimetersInHeight : 0.01;
    Inspection inspection{source_, slot, motion, leniency, leniency * centimeter};
    for (int joint = 0; joint < motion.body->size(); ++joint)
      covers_any_ |= inspection.Covers(joint);
    covers_any_ |= std::ranges::any_of(motion.properties, &PropertyTrack::chosen);
    if (Wants(v1::FAULT_KIND_FLIP) || Wants(v1::FAULT_KIND_SPIKE))
      RETURN_IF_ERROR(FindSpikes(inspection));
    if (Wants(v1::FAULT_KIND_FLIP)) RETURN_IF_ERROR(CheckFlips(inspection, faults_));
    if (Wants(v1::FAULT_KIND_SPIKE)) CheckSpikes(inspection, faults_);
    const bool tagged =
        std::ranges::count(source_.animation()->settings().info().tags(), "loop") > 0;
    if (Names(v1::FAULT_KIND_LOOP_SEAM) ||
        (request_.kinds().empty() && source_.is_whole() && (tagged || motion.loops))) {
      CheckLoopSeam(inspection, faults_);
    }
    return CheckGround(inspection);
  }

  static absl::Status FindSpikes(Inspection& inspection) {
    Motion mended = inspection.motion;
    const solve::SpikeRules rules = SpikeRulesFor(mended, {});
    for (int joint = 0; joint < mended.body->size(); ++joint) {
      RETURN_IF_ERROR(model::ReportProgress("finding spikes", joint, mended.body->size()));
      // A rig moves joints that have no channels.
      mended.animated[joint] = mended.chosen[joint];
      inspection.spikes.push_back(MendSpikes(rules, joint, mended));
    }
    return absl::OkStatus();
  }

  absl::Status CheckGround(const Inspection& inspection) {
    const bool slide = Wants(v1::FAULT_KIND_FOOT_SLIDE);
    const bool floor = Wants(v1::FAULT_KIND_FLOOR_PENETRATION);
    if (!slide && !floor) return absl::OkStatus();
    const v1::ContactSettings& settings = request_.contacts();
    const auto skip = [&](std::string_view what, std::string_view why) {
      response_.add_warnings(model::Text("slot ", model::Quoted(inspection.slot.slot().label()),
                                         " was not checked for ", what, ": ", why));
      return absl::OkStatus();
    };
    if (source_.animation()->settings().animation().additive())
      return skip("foot slide or floor penetration", "it is additive, and stands nowhere");
    const Anatomy anatomy = Anatomy::Of(*inspection.motion.body);
    if (!settings.joints().empty() || anatomy.sides[0].foot >= 0 || anatomy.sides[1].foot >= 0) {
      ASSIGN_OR_RETURN(const Contacts contacts, FindContacts(inspection.motion, settings));
      if (slide) CheckFootSlide(inspection, contacts, faults_);
      return floor ? CheckFloor(inspection, contacts.floor, faults_) : absl::OkStatus();
    }
    // Nobody misses the feet of a prop or a camera, unless they asked.
    const bool expected = inspection.motion.body->size() > 1 || !request_.kinds().empty();
    if (slide && expected)
      RETURN_IF_ERROR(skip("foot slide", "no joint is known to be a foot; name the feet"));
    if (floor && settings.has_floor()) return CheckFloor(inspection, settings.floor(), faults_);
    if (floor && expected)
      return skip("floor penetration", "it has no feet to find the floor by; give its height");
    return absl::OkStatus();
  }

  const MotionSource& source_;
  const v1::CheckMotionRequest& request_;
  bool covers_any_ = false;
  Faults faults_;
  v1::CheckMotionResponse response_;
};

}  // namespace

bool Inspection::Covers(int joint) const {
  const Parts& chosen = motion.chosen[joint];
  return chosen.rotation || chosen.location != Parts().location || chosen.scale != Parts().scale;
}

v1::Fault Inspection::FaultAt(v1::FaultKind kind, int joint, int first, int worst, int last,
                              double size, const std::string& unit,
                              const std::string& description) const {
  v1::Fault fault;
  fault.set_kind(kind);
  fault.set_frame(motion.frames[worst]);
  fault.mutable_range()->set_start(motion.frames[first]);
  fault.mutable_range()->set_end(motion.frames[last]);
  fault.set_size(size);
  fault.set_unit(unit);
  fault.set_slot(slot.slot().label());
  fault.set_joint(motion.body->names[joint]);
  std::string subject = motion.body->Describe(joint);
  subject[0] = absl::ascii_toupper(subject[0]);
  fault.set_description(model::Text(subject, " ", description));
  return fault;
}

void AddLargest(Faults found, Faults& faults) {
  std::map<std::tuple<double, double, std::string>, Faults> alike;
  for (v1::Fault& fault : found)
    alike[{fault.range().start(), fault.range().end(), fault.unit()}].push_back(std::move(fault));
  for (auto& [where, group] : alike) {
    v1::Fault& largest =
        faults.emplace_back(std::move(*std::ranges::max_element(group, {}, &v1::Fault::size)));
    if (group.size() > 1) {
      largest.mutable_description()->append(
          model::Text(" The same frames have ", group.size() - 1, " more like it."));
    }
  }
}

absl::StatusOr<v1::CheckMotionResponse> CheckMotion(const model::Snapshot& snapshot,
                                                    const v1::CheckMotionRequest& request) {
  RETURN_IF_ERROR(CheckWithin(request.leniency(), 0, 1e6, "the leniency"));
  RETURN_IF_ERROR(CheckWithin(request.contacts().floor(), -1e12, 1e12, "the floor"));
  for (const int kind : request.kinds()) {
    if (kind < v1::FAULT_KIND_FLIP || kind > v1::FaultKind_MAX)
      return model::InvalidValue("there is no kind of fault numbered ", kind);
  }
  ASSIGN_OR_RETURN(
      const MotionSource source,
      MotionSource::Open(snapshot, request.scope(),
                         {.with_rigs = true, .allow_one_frame = true, .read_only = true}));
  return Checker(source, request).Run();
}

}  // namespace pegbar::tools
