#include "server/eval/program.h"

#include <algorithm>

#include "server/eval/binding_report.h"
#include "server/eval/cast.h"
#include "server/eval/figure_builder.h"
#include "server/eval/layout.h"
#include "server/eval/rig/linker.h"
#include "server/eval/step_compiler.h"
#include "server/eval/succession.h"
#include "server/model/contents.h"
#include "server/model/error.h"
#include "server/model/instancing.h"
#include "server/model/limits.h"

namespace pegbar::eval {
namespace {

using model::Quoted;
using model::Snapshot;
using model::Text;
using ScorePtr = std::shared_ptr<const Score>;

constexpr int kMaxWarnings = 20;

// Where a program is cached.
struct Shortcut {
  model::Digest key;

  static size_t Bytes() { return sizeof(Shortcut); }
};

void WarnOfIdleChannels(const Performer& performer, const Member& member,
                        std::vector<std::string>& warnings) {
  const Score& score = *performer.score;
  warnings.insert(warnings.end(), score.warnings.begin(), score.warnings.end());
  for (const Source& source : score.sources) {
    for (const BoundChannel& channel : source.channels) {
      const absl::Status status = WhyIdle(*channel.name, member.skeleton);
      if (status.ok()) continue;
      warnings.push_back(Text(Quoted(channel.name->path.property), " ", status.message()));
    }
  }
  for (const auto& [path, property] : performer.figure.properties) {
    if (property.separate_row < 0 || performer.figure.Poses(property)) continue;
    warnings.push_back(Text(
        Quoted(path), " is mixed per component and poses nothing: the rotation mode is another"));
  }
}

// For each member. Null if it plays nothing.
absl::StatusOr<std::vector<ScorePtr>> ReadScores(const Cast& cast, const Program* precedent) {
  std::vector<ScorePtr> scores(cast.members.size());
  int64_t room = model::kMaxChannelsInEvaluation;
  for (size_t i = 0; i < scores.size(); ++i) {
    if (!cast.members[i].casting) continue;
    ASSIGN_OR_RETURN(scores[i], ReadScore(*cast.members[i].casting, room,
                                          precedent ? precedent->performers[i].score.get() : nullptr));
  }
  return scores;
}

// Fills in the linker's `needs`.
absl::Status PrepareRigs(const Cast& cast, std::span<const ScorePtr> scores, bool to_run,
                         RigLinker& linker, std::vector<RigNeeds>& needs,
                         std::vector<std::string>& warnings) {
  ASSIGN_OR_RETURN(const RigChoice choice, ChooseRigs(cast, scores, warnings));
  needs = ControlsOf(cast, choice);
  if (choice.empty()) return absl::OkStatus();
  if (to_run) return linker.Compile(choice);
  warnings.emplace_back("this is what the layers give, and a rig may change it after them");
  return absl::OkStatus();
}

// `precedent` may be null.
absl::StatusOr<Performer> MakePerformer(const Member& member, const ScorePtr& score,
                                        const RigNeeds& rigs, const v1::FrameRate& rate,
                                        const CompileOptions& options, const Performer* precedent,
                                        Workshop& workshop) {
  const auto build_figure = [&] {
    const auto figure = std::make_shared<const Figure>(
        BuildFigure(member.skeleton.joints, member.block ? &member.block->settings() : nullptr,
                    score.get(), options.also, rigs, workshop.names));
    return workshop.snapshot.cache().Intern(DigestOfFigure(*figure), figure);
  };
  Performer performer{.id = member.block ? member.block->id() : member.casting->slot,
                      .label = member.label,
                      .prefix = member.prefix,
                      .spatial = member.spatial,
                      .shown = member.shown,
                      .score = score,
                      .shared_figure = precedent ? precedent->shared_figure : build_figure(),
                      .parent = member.parent,
                      .holds = member.holds};
  if (member.skeleton)
    performer.meters_per_unit = member.skeleton.block->settings().skeleton().meters_per_unit();
  if (!score) {
    performer.steps.start = std::make_shared<const std::vector<Row>>(performer.figure.rest);
    return performer;
  }
  performer.to_animation = {rate, RateOf(*member.casting->played.block)};
  if (!precedent) WarnOfIdleChannels(performer, member, workshop.warnings);
  ASSIGN_OR_RETURN(performer.steps, CompileSteps(*score, performer.figure, workshop,
                                                 precedent ? &precedent->steps : nullptr));
  return performer;
}

int ParentTarget(const Member& member, const Member& parent, std::vector<std::string>& warnings) {
  if (parent.skeleton.Find(member.parent_joint)) {
    return parent.skeleton.joints->position_by_name.at(member.parent_joint);
  }
  if (!member.parent_joint.empty()) {
    warnings.push_back(Text(Describe(*member.block),
                            " moves with its parent itself, which has no joint called ",
                            Quoted(member.parent_joint)));
  }
  return parent.skeleton ? -1 : 0;
}

// Checks the limits, and returns the Animations that are played.
absl::StatusOr<std::vector<model::BlockPtr>> CheckSize(const model::DataBlock& subject,
                                                       const Cast& cast) {
  std::vector<model::BlockPtr> animations;
  absl::flat_hash_set<const model::DataBlock*> seen;
  model::InstancingCheck check;
  int64_t joints = 0;
  for (const Member& member : cast.members) {
    joints += member.skeleton ? member.skeleton.joints->list.size() : 1;
    if (!member.casting || !seen.insert(member.casting->played.block.get()).second) continue;
    animations.push_back(member.casting->played.block);
    RETURN_IF_ERROR(check.Run(member.casting->played.snapshot, *animations.back()));
  }
  if (joints <= model::kMaxJointsInEvaluation) return animations;
  return model::LimitExceeded(Describe(subject), " has ", joints, " joints in all; the limit is ",
                              model::kMaxJointsInEvaluation,
                              ", so evaluate a slot or object at a time");
}

void AddWarnings(const std::vector<std::string>& warnings, v1::PoseLayout& layout) {
  absl::flat_hash_set<std::string_view> seen;
  for (const std::string& warning : warnings) {
    if (seen.insert(warning).second && seen.size() <= kMaxWarnings) layout.add_warnings(warning);
  }
  if (seen.size() > kMaxWarnings)
    layout.add_warnings(Text("and ", seen.size() - kMaxWarnings, " more"));
}

void TakeLayout(const Program& precedent, Program& program) {
  program.layout = precedent.layout;
  program.rigging = precedent.rigging;
  program.troupes = precedent.troupes;
  for (size_t i = 0; i < program.performers.size(); ++i) {
    const Performer& before = precedent.performers[i];
    Performer& performer = program.performers[i];
    performer.picks = before.picks;
    performer.picks_all = before.picks_all;
    performer.children = before.children;
    performer.steps.need_euler_hints = before.steps.need_euler_hints;
  }
}

// `precedent` is null, or the same query's program for contents that differ only in keys.
absl::StatusOr<Program> Build(const model::Referent& stored, const v1::PoseQuery& query,
                              const CompileOptions& options, model::Contents contents,
                              const model::Digest& digest, const Program* precedent) {
  ASSIGN_OR_RETURN(const model::Referent subject, ResolveOverride(stored));
  const bool with_rigs = !options.without_rigs && !options.from_identity;
  ASSIGN_OR_RETURN(const Cast cast, (with_rigs ? FindRiggedCast : FindCast)(subject, query.slot()));
  ASSIGN_OR_RETURN(std::vector<model::BlockPtr> animations, CheckSize(*subject.block, cast));
  if (subject.block->settings().has_animation()) animations = {subject.block};
  Workshop workshop{.snapshot = subject.snapshot, .from_identity = options.from_identity};
  ASSIGN_OR_RETURN(workshop.stack, Stack::Make(animations, query.view(), options.lenient_view));
  for (const model::BlockPtr& missing : contents.placeholders)
    workshop.warnings.push_back(model::DescribeAbsence(*missing));
  if (precedent) workshop.names = precedent->names;
  Program program{.digest = digest, .ingredients = Ingredients(contents)};
  program.dependencies = std::move(contents.followed);
  *program.layout.mutable_rate() = cast.rate;
  ASSIGN_OR_RETURN(const std::vector<ScorePtr> scores, ReadScores(cast, precedent));
  std::vector<RigNeeds> needs(scores.size());
  RigLinker rigs(cast, needs, workshop.warnings);
  if (!precedent)
    RETURN_IF_ERROR(PrepareRigs(cast, scores, with_rigs, rigs, needs, workshop.warnings));
  for (size_t i = 0; i < scores.size(); ++i) {
    const Member& member = cast.members[i];
    const Performer* before = precedent ? &precedent->performers[i] : nullptr;
    ASSIGN_OR_RETURN(Performer performer, MakePerformer(member, scores[i], needs[i], cast.rate,
                                                        options, before, workshop));
    if (member.parent >= 0) {
      performer.parent_target =
          ParentTarget(member, cast.members[member.parent], workshop.warnings);
    }
    for (const auto& [path, property] : performer.figure.properties)
      program.has_discrete |= model::IsDiscrete(property.kind);
    program.performers.push_back(std::move(performer));
  }
  program.stack = std::move(workshop.stack);
  program.names = std::move(workshop.names);
  if (precedent) {
    TakeLayout(*precedent, program);
    return program;
  }
  const auto has_transform = [](const Member& member) { return member.spatial; };
  if (query.format() != v1::POSE_FORMAT_PROPERTY_VALUES && !cast.members.empty() &&
      std::ranges::none_of(cast.members, has_transform)) {
    workshop.warnings.push_back(
        Text("nothing in ", Describe(*subject.block), " has a transform; ask for property values"));
  }
  rigs.WarnOfUnfitKeys(program.performers);
  AddWarnings(workshop.warnings, program.layout);
  RETURN_IF_ERROR(
      model::WithContext(LayOutOutput(query, program.names, program), Describe(*subject.block)));
  program.rigging = std::move(rigs).Link(program);
  program.troupes = DivideIntoTroupes(query, program);
  return program;
}

}  // namespace

double Program::MetersPerUnit() const {
  double unit = 0;
  for (const Performer& performer : performers) {
    if (performer.meters_per_unit == 0) continue;
    if (unit != 0 && unit != performer.meters_per_unit) return 0;
    unit = performer.meters_per_unit;
  }
  return unit;
}

v1::PoseQuery Widened(v1::PoseQuery query, v1::PoseFormat format) {
  query.clear_targets();
  query.clear_subtrees();
  query.set_format(format);
  return query;
}

size_t Program::Bytes() const {
  size_t bytes = sizeof(*this) + layout.SpaceUsedLong() + 112 * dependencies.size() +
                 96 * names.names().size() + (rigging ? rigging->Bytes() : 0);
  for (const Performer& performer : performers) {
    bytes += sizeof(performer) + performer.figure.Bytes() + sizeof(Pick) * performer.picks.size();
    bytes += performer.steps.bytes + (performer.score ? performer.score->bytes : 0);
  }
  return bytes;
}

absl::StatusOr<std::shared_ptr<const Program>> Compile(const Snapshot& snapshot,
                                                       const v1::PoseQuery& query,
                                                       const CompileOptions& options) {
  model::Digester digester;
  digester.Add(query.slot()).Add(query.format()).Add(query.view().SerializeAsString());
  digester.Add(options.from_identity).Add(options.lenient_view).Add(options.without_rigs);
  digester.Add(options.also.size());
  for (const model::Path& path : options.also) digester.Add(path.property);
  for (const std::string& target : query.targets()) digester.Add(target);
  digester.Add(query.targets_size());
  for (const std::string& subtree : query.subtrees()) digester.Add(subtree);
  const model::Digest asked = digester.Finish();

  // At a stored revision, the sources of the subject need not be looked at again.
  model::Cache& cache = snapshot.cache();
  const model::Digest at_revision =
      model::DigestOf("Shortcut", snapshot.revision(), snapshot.sight(), snapshot.library(),
                      query.subject(), asked);
  if (const auto shortcut = snapshot.overlay() ? nullptr : cache.Find<Shortcut>(at_revision)) {
    if (auto program = cache.Find<Program>(shortcut->key)) return program;
  }
  ASSIGN_OR_RETURN(const model::BlockPtr subject, FindSubject(snapshot, query.subject()));
  ASSIGN_OR_RETURN(model::Contents contents, model::ContentsOf(snapshot, subject));
  const model::Digest key = model::DigestOf("Program", contents.digest, asked);
  if (!snapshot.overlay()) {
    cache.Insert(at_revision, std::make_shared<const Shortcut>(Shortcut{key}), Shortcut::Bytes());
  }
  return cache.GetOrMake<Program>(key, [&] {
    Succession<Program> programs(cache, model::DigestOf("Programs", subject->id(), asked));
    ProgramPtr precedent = programs.Latest();
    if (precedent && !precedent->ingredients.DifferOnlyInKeys(contents)) precedent = nullptr;
    absl::StatusOr<Program> program =
        Build({snapshot, subject}, query, options, std::move(contents), key, precedent.get());
    if (program.ok()) programs.Note(key, precedent && snapshot.overlay());
    return program;
  });
}

}  // namespace pegbar::eval
