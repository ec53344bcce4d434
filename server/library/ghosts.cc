#include "server/library/ghosts.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "server/edit/fields.h"
#include "server/eval/cast.h"
#include "server/library/library.h"
#include "server/library/presences.h"
#include "server/model/check.h"
#include "server/model/contents.h"
#include "server/model/error.h"
#include "server/model/ghost_rules.h"
#include "server/model/swap.h"
#include "server/tools/apply.h"
#include "server/tools/problem.h"

namespace pegbar::library {
namespace {

using model::Quoted;
using model::Snapshot;

absl::StatusOr<v1::GhostSettings> SavedSettings(const model::Referent& stored,
                                                const std::string& name) {
  ASSIGN_OR_RETURN(const model::Referent subject, model::ResolveOverride(stored));
  if (!subject.block->settings().has_scene())
    return model::InvalidValue("ghost settings are saved with a scene, and not with ",
                               Describe(*subject.block));
  std::vector<std::string> names;
  for (const v1::GhostSettings& settings : subject.block->settings().scene().ghosts()) {
    if (settings.name() == name) return settings;
    names.push_back(settings.name());
  }
  return model::NotFound(Describe(*subject.block), " has no ghost settings called ", Quoted(name),
                         names.empty() ? "" : "; there are ", model::ListNames(names, name));
}

absl::Status CheckDrafts(const v1::GhostQuery& query, const v1::GhostSettings& settings) {
  for (const v1::SeriesDraft& draft : query.drafts()) {
    if (draft.series().empty() ||
        std::ranges::count(settings.series(), draft.series(), &v1::GhostSeries::name) == 0)
      return model::NotFound("a draft is for series ", Quoted(draft.series()),
                             ", but none has that name");
    if (std::ranges::count(query.drafts(), draft.series(), &v1::SeriesDraft::series) > 1)
      return model::InvalidValue("series ", Quoted(draft.series()), " has two drafts");
  }
  return absl::OkStatus();
}

class SourceFinder {
 public:
  SourceFinder(const Reader& reader, const Snapshot& committed, const Snapshot& drafted,
               const v1::GhostQuery& query, model::Id subject, Ghosts& ghosts)
      : reader_(reader),
        committed_(committed),
        drafted_(drafted),
        query_(query),
        subject_(std::move(subject)),
        ghosts_(ghosts) {}

  absl::StatusOr<tools::SeriesSource> Find(const v1::GhostSeries& series, bool lenient) {
    // Nobody who is looking can mend these.
    lenient |= query_.has_saved_settings() || series.has_shared_draft();
    tools::SeriesSource source{.lenient = lenient};
    source.state.set_name(series.name());
    absl::Status status = Fill(series, source);
    if (status.ok()) return source;
    const bool pruned =
        model::ReasonOf(status) == v1::ERROR_REASON_REVISION_UNAVAILABLE && WasReached(series);
    if (!pruned && !(source.lenient && tools::IsProblem(status))) return status;
    source.shown.reset();
    source.state.set_problem(std::string(status.message()));
    return source;
  }

 private:
  bool WasReached(const v1::GhostSeries& series) const {
    const model::Revision base =
        series.has_locked_revision() ? series.locked_revision() : committed_.revision();
    const model::Revision compared = series.compare_with().revision();
    return committed_.CheckReached(base).ok() && compared >= 0 && compared <= base;
  }

  absl::Status Fill(const v1::GhostSeries& series, tools::SeriesSource& source) {
    const auto draft = std::ranges::find(query_.drafts(), series.name(), &v1::SeriesDraft::series);
    const edit::Edits& edits =
        (draft == query_.drafts().end() ? v1::SeriesDraft::default_instance() : *draft).edits();
    ghosts_.has_draft |= !edits.empty();
    const auto finish = [&](Snapshot base, v1::SeriesState& state) -> absl::StatusOr<Snapshot> {
      if (series.has_compare_with()) {
        ASSIGN_OR_RETURN(base, Compared(base, series.compare_with(), state));
      }
      return tools::WithDraft(base, edits);
    };
    if (series.has_shared_draft()) {
      ASSIGN_OR_RETURN(const Snapshot shared, WithSharedDraft(series.shared_draft()));
      ASSIGN_OR_RETURN(source.shown, finish(shared, source.state));
    } else if (series.has_locked_revision()) {
      source.state.set_revision(series.locked_revision());
      ASSIGN_OR_RETURN(const Snapshot locked, committed_.At(series.locked_revision()));
      RETURN_IF_ERROR(Hold(locked.revision()));
      // A version is the same at every revision.
      ASSIGN_OR_RETURN(source.shown,
                       finish(committed_.state().empty() ? locked : committed_, source.state));
      v1::SeriesState unused;
      absl::StatusOr<Snapshot> fresh = finish(committed_, unused);
      if (!fresh.ok() && !tools::IsProblem(fresh.status())) return fresh.status();
      if (fresh.ok()) source.fresh = *std::move(fresh);
    } else {
      const bool committed =
          series.without_draft() ||
          (series.has_compare_with() && AddressOf(series.compare_with()) == subject_);
      ASSIGN_OR_RETURN(source.shown, finish(committed ? committed_ : drafted_, source.state));
      source.is_plain = source.shown->overlay() == drafted_.overlay() &&
                        source.shown->revision() == drafted_.revision();
    }
    ASSIGN_OR_RETURN(const model::BlockPtr subject, source.shown->Block(subject_));
    if (subject) return absl::OkStatus();
    return model::NotFound(Quoted(query_.pose().subject()), " does not exist at revision ",
                           source.shown->revision());
  }

  absl::Status Hold(model::Revision revision) {
    RETURN_IF_ERROR(reader_.Hold(revision));
    ghosts_.revisions.push_back(revision);
    return absl::OkStatus();
  }

  // An id if it can be, since a locked revision may have had other names.
  std::string AddressOf(const v1::Reference& reference) const {
    if (reference.data_block().empty()) return subject_;
    const absl::StatusOr<model::BlockPtr> block =
        eval::FindSubject(committed_, reference.data_block());
    return block.ok() ? (*block)->id() : reference.data_block();
  }

  absl::StatusOr<Snapshot> Compared(const Snapshot& base, v1::Reference reference,
                                    v1::SeriesState& state) {
    reference.set_data_block(AddressOf(reference));
    const bool of_subject = reference.data_block() == subject_;
    if (reference.has_revision()) {
      RETURN_IF_ERROR(base.CheckReached(reference.revision()));
      RETURN_IF_ERROR(Hold(reference.revision()));
    }
    // A frozen state holds no versions.
    const bool is_frozen = !base.state().empty();
    const bool to_version = reference.has_version() || reference.has_latest();
    const Snapshot home = is_frozen && to_version ? base.With(nullptr) : base;
    ASSIGN_OR_RETURN(const model::Referent target, edit::ResolveSource(home, reference));
    if (to_version) {
      ASSIGN_OR_RETURN(const model::BlockPtr stored, home.Block(reference.data_block()));
      if (const model::RecordPtr version = model::VersionFor(*stored, reference))
        state.set_version(version->version().number());
      if (is_frozen) reference.set_state(std::string(target.snapshot.state()));
    }
    if (of_subject && reference.has_revision()) state.set_revision(reference.revision());
    if (of_subject) return target.snapshot;
    ASSIGN_OR_RETURN(const model::BlockPtr subject, eval::FindSubject(base, subject_));
    ASSIGN_OR_RETURN(const model::Contents contents, ContentsOf(base, subject));
    ASSIGN_OR_RETURN(const model::Swapped swapped,
                     SwapIn(base, contents.followed, reference, model::SwapScope::kAll));
    if (!swapped.replaced.empty()) return swapped.snapshot;
    return model::NotFound(Describe(*subject), " does not play ", Describe(*target.block),
                           ", or only beneath a pin");
  }

  absl::StatusOr<Snapshot> WithSharedDraft(const v1::SharedDraft& wanted) {
    ghosts_.follows_team = true;
    const auto any = [](const v1::DataBlockName&) { return true; };
    ASSIGN_OR_RETURN(std::vector<v1::Presence> presences,
                     reader_.library().presences().List(committed_, any, absl::Now()));
    std::erase_if(presences, [&](const v1::Presence& presence) {
      return presence.user() != wanted.user() || presence.draft().empty() ||
             (!wanted.presence().empty() && presence.id() != wanted.presence());
    });
    if (presences.empty()) return model::NotFound(Quoted(wanted.user()), " shares no draft");
    const v1::Presence& presence =
        *std::ranges::max_element(presences, {}, [](const v1::Presence& p) {
          return std::pair(p.update_time().seconds(), p.update_time().nanos());
        });
    ghosts_.has_draft = true;
    for (const v1::Edit& edit : presence.draft())
      ghosts_.shared_drafts = model::DigestOf(ghosts_.shared_drafts, model::Serialize(edit));
    const absl::StatusOr<Snapshot> shared =
        tools::WithDraft(committed_.In(presence.library()), presence.draft());
    RETURN_IF_ERROR(
        model::WithContext(shared.status(), model::Text("the draft of ", Quoted(wanted.user()))));
    return shared->In(committed_.library());
  }

  const Reader& reader_;
  const Snapshot& committed_;
  const Snapshot& drafted_;
  const v1::GhostQuery& query_;
  const model::Id subject_;
  Ghosts& ghosts_;
};

}  // namespace

absl::StatusOr<Ghosts> FindGhosts(const Reader& reader, const Snapshot& committed,
                                  const Snapshot& drafted, const v1::GhostQuery& query,
                                  bool lenient) {
  RETURN_IF_ERROR(model::CheckFrame(query.playhead(), "the playhead"));
  ASSIGN_OR_RETURN(const model::BlockPtr subject,
                   eval::FindSubject(drafted, query.pose().subject()));
  v1::GhostSettings saved;
  if (query.has_saved_settings()) {
    ASSIGN_OR_RETURN(saved, SavedSettings({drafted, subject}, query.saved_settings()));
  }
  const v1::GhostSettings& settings = query.has_saved_settings() ? saved : query.settings();
  RETURN_IF_ERROR(model::CheckGhostSettings(settings));
  RETURN_IF_ERROR(CheckDrafts(query, settings));
  Ghosts ghosts;
  SourceFinder finder(reader, committed, drafted, query, subject->id(), ghosts);
  std::vector<tools::SeriesSource> sources;
  for (int i = 0; i < settings.series_size(); ++i) {
    absl::StatusOr<tools::SeriesSource> source = finder.Find(settings.series(i), lenient);
    if (!source.ok() && settings.series_size() > 1)
      return model::WithContext(source.status(), model::DescribeSeries(settings, i));
    ASSIGN_OR_RETURN(sources.emplace_back(), std::move(source));
  }
  v1::PoseQuery pose = query.pose();
  pose.set_subject(subject->id());
  pose.mutable_subtrees()->MergeFrom(settings.subtrees());
  ASSIGN_OR_RETURN(ghosts.set, tools::GhostSet::Make(drafted, pose, settings, query.playhead(),
                                                     std::move(sources)));
  return ghosts;
}

}  // namespace pegbar::library
