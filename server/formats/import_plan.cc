#include "server/formats/import_plan.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/escaping.h"
#include "server/edit/channel_editor.h"
#include "server/formats/converted_file.h"
#include "server/formats/names.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/info.h"
#include "server/model/key_tree.h"
#include "server/model/skeleton.h"

namespace pegbar::formats {
namespace {

absl::StatusOr<PlannedTakes> PlanTakes(MotionFile file, model::ChunkMap& chunks) {
  PlannedTakes takes;
  ASSIGN_OR_RETURN(takes.skeleton, PlanSkeleton(std::move(file.skeleton)));
  if (!file.model.empty()) takes.skeleton.model = model::WriteModel(file.model, chunks);
  for (FileClip& source : file.clips) {
    PlannedTakes::Clip& clip =
        takes.clips.emplace_back(PlannedTakes::Clip{source.name, source.rate});
    for (FileChannel& channel : source.channels) {
      ASSIGN_OR_RETURN(clip.channels.emplace_back(), PlanChannel(std::move(channel), chunks));
    }
    // Near enough to the order of their records, which go in fastest at the end.
    std::ranges::sort(clip.channels, {}, [](const records::Channel& channel) -> std::string_view {
      return channel.settings().path();
    });
  }
  return takes;
}

std::string DigestOf(const SourceBytes& bytes) {
  std::vector<std::string_view> parts = {bytes.file};
  for (const auto& [name, resource] : bytes.resources) parts.emplace_back(resource);
  return absl::BytesToHexString(model::Sha256(parts));
}

// Fills in what the file does not say of its unit and up axis.
template <typename Space>
void Declare(const v1::ImportFilesRequest& request, Space& space) {
  if (space.meters_per_unit() == 0) space.set_meters_per_unit(request.meters_per_unit());
  if (space.up_axis() == v1::UP_AXIS_UNSPECIFIED) space.set_up_axis(request.up_axis());
}

absl::Status SettleSpace(const v1::ImportFilesRequest& request, ImportPlan& plan) {
  v1::Origin& origin = plan.origin;
  if (auto* takes = std::get_if<PlannedTakes>(&plan.contents)) {
    Declare(request, takes->skeleton.settings);
    origin.set_meters_per_unit(takes->skeleton.settings.meters_per_unit());
    origin.set_up_axis(takes->skeleton.settings.up_axis());
  } else {
    Declare(request, origin);
    for (PlannedStage::Part& part : std::get<PlannedStage>(plan.contents).parts) {
      if (!part.skeleton) continue;
      part.skeleton->settings.set_meters_per_unit(origin.meters_per_unit());
      part.skeleton->settings.set_up_axis(origin.up_axis());
    }
  }
  if ((request.meters_per_unit() != 0 &&
       std::abs(origin.meters_per_unit() / request.meters_per_unit() - 1) > 1e-6) ||
      (request.up_axis() != v1::UP_AXIS_UNSPECIFIED && origin.up_axis() != request.up_axis())) {
    plan.warnings.emplace_back("The file has a unit or up axis of its own, which was kept.");
  }
  return model::CheckSpace(origin.meters_per_unit(), origin.up_axis());
}

bool AllAt(const v1::FrameRate& rate, const ImportPlan& plan) {
  const auto at_rate = [&](const auto& timed) {
    return int64_t{timed.rate.numerator()} * rate.denominator() ==
           int64_t{timed.rate.denominator()} * rate.numerator();
  };
  const auto* takes = std::get_if<PlannedTakes>(&plan.contents);
  return takes ? std::ranges::all_of(takes->clips, at_rate)
               : at_rate(std::get<PlannedStage>(plan.contents));
}

absl::StatusOr<ImportPlan> Plan(const v1::ImportFilesRequest& request,
                                const v1::ImportSource& source, SourceBytes bytes,
                                model::ChunkMap& chunks) {
  RETURN_IF_ERROR(model::CheckSpace(request.meters_per_unit(), request.up_axis()));
  if (request.has_rate()) RETURN_IF_ERROR(model::CheckRate(request.rate()));
  RETURN_IF_ERROR(model::CheckText(source.path(), "its path"));
  const std::string& label = source.file().name();
  const std::string base = label.substr(label.find_last_of("/\\") + 1);
  ImportPlan plan{.file_name = BlockName(base),
                  .name = BlockName(base.substr(0, base.rfind('.'))),
                  .refresh = source.refresh()};
  plan.origin.set_path(source.path());
  plan.origin.set_digest(source.digest().empty() ? DigestOf(bytes) : source.digest());
  RETURN_IF_ERROR(model::CheckDigest(plan.origin.digest()));
  if (source.converted()) {
    RETURN_IF_ERROR(PlanConverted(bytes.file, chunks, plan));
  } else {
    FileOptions options{.without_model = request.without_models()};
    if (request.has_rate()) options.rate = request.rate();
    ASSIGN_OR_RETURN(MotionFile file, ReadMotionFile(bytes.file, bytes.resources, options));
    bytes = {};
    plan.warnings = std::move(file.warnings);
    ASSIGN_OR_RETURN(plan.contents, PlanTakes(std::move(file), chunks));
  }
  if (!plan.refresh.empty() && !std::holds_alternative<PlannedStage>(plan.contents))
    return model::InvalidValue("only a stage, as in a USD or Alembic file, refreshes a cache");
  RETURN_IF_ERROR(SettleSpace(request, plan));
  if (request.has_rate() && !AllAt(request.rate(), plan))
    plan.warnings.emplace_back("The file has a rate of its own, which was kept.");
  return plan;
}

}  // namespace

std::string ImportPlan::Warning(std::string_view sentence) const {
  return model::Text(file_name, ": ", sentence);
}

absl::StatusOr<records::Channel> PlanChannel(FileChannel source, model::ChunkMap& chunks) {
  const int width = source.channel.width();
  RETURN_IF_ERROR(model::WithContext(model::CheckKeys(source.keys, width),
                                     model::Quoted(source.channel.path())));
  model::KeyRun keys(width);
  model::Unpack(source.keys, 0, model::KeyCount(source.keys, width), keys);
  records::Channel channel;
  *channel.mutable_settings() = std::move(source.channel);
  edit::FillDefaults(*channel.mutable_settings());
  *channel.mutable_keys() = model::WriteKeyTree(keys, chunks);
  return channel;
}

absl::StatusOr<PlannedSkeleton> PlanSkeleton(v1::Skeleton skeleton) {
  ASSIGN_OR_RETURN(const std::string joints, model::EncodeJoints(skeleton));
  return PlannedSkeleton{.settings = std::move(skeleton), .joints_hash = model::Sha256(joints)};
}

absl::StatusOr<ImportPlan> PlanImport(const v1::ImportFilesRequest& request,
                                      const v1::ImportSource& source, SourceBytes bytes,
                                      model::ChunkMap& chunks) {
  absl::StatusOr<ImportPlan> plan = Plan(request, source, std::move(bytes), chunks);
  if (plan.ok()) return plan;
  return model::WithContext(plan.status(), model::Quoted(source.file().name()));
}

}  // namespace pegbar::formats
