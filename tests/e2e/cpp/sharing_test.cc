#include <atomic>
#include <csignal>
#include <cstdlib>
#include <future>
#include <thread>

#include "absl/time/clock.h"
#include "tests/e2e/cpp/editing_test_base.h"
#include "tests/e2e/cpp/relay.h"

namespace pegbar::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class Sharing : public EditingTestBase {
 protected:
  static Edits SetMood(double frame, float value) { return Edits().SetKey(Mood(), frame, {value}); }
  static v1::PoseQuery Values() { return PoseOf("a", v1::POSE_FORMAT_PROPERTY_VALUES); }

  Client Hasty() const { return Connect({.author = "tester", .retry_for = absl::ZeroDuration()}); }

  void Restart(const std::vector<std::string>& flags = {}) {
    StopServer(SIGKILL);
    StartServer(flags);
  }
};
using Drafts = Sharing;
using History = Sharing;
using Retries = Sharing;
using Team = Sharing;
using Tls = Sharing;
using Tokens = Sharing;
using Watches = Sharing;

template <typename T>
std::string Words(const absl::StatusOr<T>& result) {
  return std::string(result.status().message());
}

WatchUpdate NextUpdate(WatchStream& watch) { return Must(watch.Next(kPatience)).value(); }

// Passes over other updates.
template <typename Wanted>
WatchUpdate Await(WatchStream& watch, const Wanted& wanted) {
  for (const absl::Time end = absl::Now() + kPatience; absl::Now() < end;) {
    WatchUpdate update = NextUpdate(watch);
    if (wanted(update)) return update;
  }
  throw std::runtime_error("The update did not come.");
}

WatchUpdate NextCommit(WatchStream& watch) {
  return Await(watch, [](const WatchUpdate& update) { return update.commit.has_value(); });
}

absl::Status FailureOf(WatchStream& watch) {
  absl::Status status;
  for (const absl::Time end = absl::Now() + kPatience; status.ok() && absl::Now() < end;) {
    status = watch.Next(kPatience).status();
  }
  return status;
}

GhostSet NextSet(GhostStream& stream) { return Must(stream.Next(kPatience)).value(); }

TEST_F(Watches, GiveCommitsFromThePastAndThenAsTheyHappen) {
  const int64_t first = Commit(SetMood(1, 1), {.message = "Smile"}).revision();
  WatchStream watch = Must(Connect().Watch({.after_revision = first - 1}));
  const WatchUpdate start = NextUpdate(watch);
  EXPECT_FALSE(start.commit);
  EXPECT_EQ(start.revision, first - 1);
  EXPECT_EQ(start.head_revision, first);
  EXPECT_EQ(NextCommit(watch).commit->message(), "Smile");

  Commit(SetMood(1, 7));
  const WatchUpdate update = NextCommit(watch);
  EXPECT_EQ(update.revision, first + 1);
  EXPECT_EQ(update.commit->author(), "tester");
  ASSERT_THAT(update.changes, SizeIs(1));
  ASSERT_EQ(update.changes[0].key_patches_size(), 1);
  EXPECT_THAT(update.changes[0].key_patches(0).keys().values(), ElementsAre(7));
}

TEST_F(Watches, MarkProgressPastWhatTheyLeaveOut) {
  WatchStream watch = Must(client().Watch(
      {.data_blocks = {"a"}, .without_changes = true, .progress_every = absl::Milliseconds(50)}));
  const int64_t other = Commit(Edits().CreateAnimation("other")).revision();
  EXPECT_FALSE(Await(watch, [&](const WatchUpdate& u) { return u.revision == other; }).commit);
  Commit(SetMood(1, 1));
  EXPECT_THAT(NextCommit(watch).changes, IsEmpty());
}

TEST_F(Watches, SayWhyTheyCannotStartOrGoOn) {
  EXPECT_EQ(Refusal(client().Watch({.data_blocks = {"none"}})), v1::ERROR_REASON_NOT_FOUND);
  EXPECT_EQ(Refusal(client().Watch({.after_revision = 99})), v1::ERROR_REASON_REVISION_UNAVAILABLE);
  EXPECT_EQ(Refusal(client().Watch({.after_revision = 1, .history_id = "another"})),
            v1::ERROR_REASON_REVISION_UNAVAILABLE);
  for (int frame = 0; frame < 3; ++frame) Commit(SetMood(frame, 1));
  WatchStream late = Must(client().Watch({.after_revision = 1, .max_lag = 1}));
  EXPECT_EQ(ReasonOf(FailureOf(late)), v1::ERROR_REASON_FELL_BEHIND);
  EXPECT_EQ(Refusal(late.Next(kPatience)), v1::ERROR_REASON_FELL_BEHIND);
}

TEST_F(Watches, AreCancelledFromAnotherThreadEvenWhileTheServerIsAway) {
  const Client patient = Connect({.retry_for = absl::InfiniteDuration()});
  WatchStream open = Must(patient.Watch());
  WatchStream cut_off = Must(patient.Watch());
  const std::jthread first([&] { open.Cancel(); });
  EXPECT_TRUE(absl::IsCancelled(FailureOf(open)));
  StopServer(SIGKILL);
  NextUpdate(cut_off);
  EXPECT_FALSE(Must(cut_off.Next(absl::Milliseconds(100))));
  const std::jthread second([&] { cut_off.Cancel(); });
  EXPECT_TRUE(absl::IsCancelled(FailureOf(cut_off)));
}

TEST_F(Watches, FollowARenamedDataBlockAcrossARestartOrFromABookmark) {
  WatchStream resumed = Must(client().Watch({.data_blocks = {"a"}}));
  WatchStream ended =
      Must(Connect({.retry_for = absl::Milliseconds(50)}).Watch({.data_blocks = {"a"}}));
  v1::DataBlock renamed;
  renamed.set_name("b");
  const int64_t revision = Commit(Edits().UpdateDataBlock("a", renamed, {"name"})).revision();
  EXPECT_EQ(NextCommit(resumed).revision, revision);
  EXPECT_EQ(NextCommit(ended).revision, revision);
  StopServer(SIGKILL);
  EXPECT_TRUE(absl::IsUnavailable(FailureOf(ended)));
  StartServer();
  Commit(Edits().CreateAnimation("a"));
  Commit(Edits().CreateLayer("b", "top"));
  EXPECT_EQ(NextCommit(resumed).revision, revision + 2);
  WatchStream again = Must(client().Watch(ended.Bookmark()));
  EXPECT_EQ(NextCommit(again).revision, revision + 2);
}

TEST_F(Watches, DropACommitThatIsCutOffAndGiveItWhole) {
  v1::Keys samples;
  samples.set_first_frame(0);
  samples.mutable_values()->Resize(10'000, 1);
  Edits edits;
  for (int i = 0; i < 50; ++i) {
    edits.SetKeys(ChannelAt("a", "base", "[\"" + std::to_string(i) + "\"]"), samples);
  }
  Relay relay(address());
  WatchStream cut = Must(Client({.address = relay.address()}).Watch());
  WatchStream whole = Must(client().Watch());
  relay.CutWhen([](const std::string& sent) { return sent.size() > (size_t{3} << 19); });
  const int64_t revision = Commit(edits).revision();
  Commit(SetMood(1, 1));

  const WatchUpdate got = NextCommit(cut);
  const WatchUpdate expected = NextCommit(whole);
  EXPECT_EQ(relay.cut_count(), 1);
  EXPECT_EQ(got.revision, revision);
  ASSERT_GE(expected.changes.size(), 50);
  ASSERT_EQ(got.changes.size(), expected.changes.size());
  for (size_t i = 0; i < got.changes.size(); ++i) {
    EXPECT_TRUE(got.changes[i].SerializeAsString() == expected.changes[i].SerializeAsString()) << i;
  }
  EXPECT_EQ(NextCommit(cut).revision, revision + 1);
}

TEST_F(Retries, CommitsAndAWatchGoOnAcrossRestartsWithNoGapOrDuplicate) {
  const Client patient = Connect({.retry_for = kPatience});
  WatchStream watch = Must(patient.Watch());
  const int64_t start = NextUpdate(watch).revision;
  int64_t seen = start;
  std::atomic<int> begun = 0;
  std::vector<std::jthread> writers(3);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        // Applied twice, it would be refused.
        const auto done = patient.Commit(Edits().CreateAnimation(std::to_string(++begun)));
        ASSERT_TRUE(done.ok()) << done.status();
      }
    });
  }
  for (const int signal : {SIGKILL, SIGTERM, SIGKILL, 0}) {
    for (const int64_t goal = start + begun + 10; seen < goal; ++seen) {
      ASSERT_EQ(NextCommit(watch).revision, seen + 1);
    }
    if (signal == 0) break;
    StopServer(signal);
    StartServer();
  }
  writers.clear();
  for (; seen < start + begun; ++seen) ASSERT_EQ(NextCommit(watch).revision, seen + 1);
  EXPECT_EQ(Must(patient.ListLayers("a")).revision, start + begun);
}

TEST_F(Retries, AWriteWhoseReplyIsLostAppliesOnce) {
  const std::string id(32, 'c');
  v1::Layer layer;
  layer.set_id(id);
  layer.set_name("once");
  Relay relay(address());
  const Client through({.address = relay.address(), .timeout = kPatience});
  const auto lose = [&](const std::string& text) {
    relay.CutWhen([text](const std::string& sent) { return sent.find(text) != std::string::npos; });
  };
  lose(id);
  EXPECT_EQ(
      Must(through.Commit(Edits().CreateLayer("a", layer), {.message = "Add one"})).revision(), 2);
  lose("Add one");
  EXPECT_EQ(Must(through.Undo()).revision(), 3);
  lose("Add one");
  EXPECT_EQ(Must(through.Redo()).revision(), 4);
  lose("reach");
  EXPECT_EQ(Must(through.Import({WriteReach()})).revision(), 5);
  lose("LeftHand");
  EXPECT_EQ(Must(through.StreamPoses(PoseOf("reach"), AtFrames({1}))).revision(), 5);
  lose("LeftHand");
  EXPECT_EQ(Must(through.ExportBundle(folder() / "r.json", {.libraries = {"main"}})).revision, 5);
  EXPECT_EQ(relay.cut_count(), 6);

  // A retry would be refused, since the server now wants a token.
  lose("pgb_");
  EXPECT_TRUE(absl::IsUnavailable(through.CreateToken(TokenFor("root", v1::ROLE_ADMIN)).status()));
}

TEST_F(Retries, AnUnknownOutcomeGivesTheRequestId) {
  Commit(SetMood(1, 1));
  Commit(SetMood(1, 2), {.message = "Frown"});
  Relay relay(address());
  relay.CutWhen([](const std::string& sent) { return sent.find("Frown") != std::string::npos; });
  const auto lost =
      Client({.address = relay.address(), .author = "tester", .retry_for = absl::ZeroDuration()})
          .Undo();
  const std::string id = RequestInDoubt(lost.status()).value();
  EXPECT_THAT(Words(lost), HasSubstr("not known whether"));
  EXPECT_THAT(Words(lost), HasSubstr(id));
  EXPECT_EQ(Must(client().Undo(id)).message(), "Frown");
  EXPECT_EQ(MoodAt(1), 1);
  EXPECT_FALSE(RequestInDoubt(client().Commit(Edits().CreateLayer("a", "base")).status()));
}

TEST_F(Retries, FollowAProxysResetOfTheCall) {
  Commit(SetMood(1, 1), {.message = "Frown"});
  // HTTP/2's RST_STREAM for the first call, with INTERNAL_ERROR.
  const std::string reset("\0\0\4\3\0\0\0\0\1\0\0\0\2", 13);
  Relay relay(address());
  relay.CutWhen([](const std::string& sent) { return sent.find("Frown") != std::string::npos; },
                reset);
  EXPECT_EQ(Must(Client({.address = relay.address(), .author = "tester"}).Undo()).revision(), 3);
  EXPECT_EQ(relay.cut_count(), 1);
}

TEST_F(Retries, AreNotForTextThatIsNotUtf8) {
  const auto refused = client().Commit(Edits().CreateLayer("a", "caf\xe9"));
  EXPECT_EQ(Refusal(refused), v1::ERROR_REASON_INVALID_VALUE);
  EXPECT_THAT(Words(refused), HasSubstr(R"("caf\xe9" in Layer.name is not UTF-8)"));
  EXPECT_FALSE(RequestInDoubt(refused.status()));
  EXPECT_THAT(Words(client().StreamPoses(PoseOf("caf\xe9"), AtFrames({1}))),
              HasSubstr("PoseQuery.subject is not UTF-8"));
}

TEST_F(Retries, APoseStreamStaysFailedAfterATimeout) {
  ImportReach();
  std::promise<void> release;
  Relay relay(address());
  const Client timed({.address = relay.address(), .timeout = absl::Milliseconds(300)});
  absl::StatusOr<PoseStream> stream = absl::DeadlineExceededError("");
  while (absl::IsDeadlineExceeded(stream.status())) {
    stream = timed.StreamPoses(PoseOf("reach"), OverFrames(0, 9e7));
  }
  ASSERT_TRUE(stream.ok()) << stream.status();
  relay.CutWhen([released = release.get_future().share()](const std::string& /*sent*/) {
    released.wait();
    return false;
  });
  const absl::Status stalled = stream->Rest().status();
  release.set_value();
  EXPECT_TRUE(absl::IsDeadlineExceeded(stalled)) << stalled;
  EXPECT_EQ(stream->Next().status(), stalled);
}

TEST_F(Retries, EndWithTheTimeout) {
  const Client timed({.address = address(),
                      .timeout = absl::Milliseconds(300),
                      .retry_for = absl::InfiniteDuration()});
  absl::Status status = absl::DeadlineExceededError("");
  while (absl::IsDeadlineExceeded(status)) status = timed.GetCaller().status();
  EXPECT_TRUE(status.ok()) << status;
  StopServer(SIGKILL);
  EXPECT_FALSE(timed.Commit(SetMood(1, 1)).ok());
}

TEST_F(Retries, AreNotForAServerThatWasNeverReached) {
  StopServer(SIGKILL);
  const Client fresh({.address = address(), .retry_for = absl::InfiniteDuration()});
  auto call = std::async(std::launch::async, [&] { return fresh.Commit(SetMood(1, 1)).status(); });
  call.wait_for(absl::ToChronoSeconds(kPatience));
  StartServer();
  const absl::Status status = call.get();
  EXPECT_TRUE(absl::IsUnavailable(status)) << status;
  EXPECT_FALSE(RequestInDoubt(status));
  EXPECT_TRUE(fresh.GetCaller().ok());
}

TEST_F(Retries, WaitOutTheLimitOnCalls) {
  Restart({"--max-calls", "1"});
  std::vector<std::jthread> writers(6);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      for (int frame = 0; frame < 5; ++frame) {
        const auto done = client().Commit(SetMood(frame, 1));
        EXPECT_TRUE(done.ok()) << done.status();
      }
    });
  }
  writers.clear();
  EXPECT_EQ(Must(client().ListLayers("a")).revision, 31);
}

TEST_F(Retries, WaitOutTheLimitOnStreams) {
  Restart({"--max-streams", "1"});
  Commit(SetMood(1, 1));
  WatchStream only = Must(client().Watch());
  EXPECT_EQ(Refusal(Hasty().Watch()), v1::ERROR_REASON_BUSY);
  GhostStream waiting = client().StreamGhosts(GhostsAround(Values(), 0, 0, 1));
  EXPECT_FALSE(Must(waiting.Next(absl::Milliseconds(100))));
  only.Cancel();
  EXPECT_EQ(NextSet(waiting).size(), 1);
}

TEST_F(Drafts, ShowInEveryWayOfEvaluating) {
  const int64_t revision = Commit(SetMood(0, 1)).revision();
  const Edits draft = SetMood(0, 5);
  const v1::ReadOptions read = draft.AsDraft();
  const v1::GhostQuery ghosts = GhostsAround(Values(), 0, 0, 1);
  EXPECT_EQ(MoodAt(0, read), 5);
  EXPECT_EQ(Must(Must(client().StreamPoses(Values(), AtFrames({0}), read)).Rest()).values()(0, 0),
            5);
  EXPECT_EQ(Must(client().GetGhosts(ghosts, read)).values()(0, 0), 5);
  EXPECT_EQ(Must(client().EvaluatePlayback(Values(), {CueOf("a")}, {0}, read)).values()(0, 0), 5);

  GhostStream stream = client().StreamGhosts(ghosts, draft);
  PlaybackStream playback =
      client().StreamPlayback(Values(), {.first_cue = CueOf("a"), .draft = draft});
  const auto expect_both = [&](float value) {
    EXPECT_EQ(NextSet(stream).values()(0, 0), value);
    EXPECT_EQ(Must(playback.PoseAt(0)).values()(0, 0), value);
  };
  const auto set_both = [&](const Edits& edits) {
    stream.SetDraft(edits);
    playback.SetDraft(edits);
  };
  expect_both(5);
  set_both(SetMood(0, 6));
  expect_both(6);
  set_both({});
  expect_both(1);
  set_both(Edits().DeleteLayer("a", "none"));
  EXPECT_EQ(Refusal(stream.Next(kPatience)), v1::ERROR_REASON_NOT_FOUND);
  EXPECT_EQ(Refusal(playback.PoseAt(0)), v1::ERROR_REASON_NOT_FOUND);
  EXPECT_EQ(Must(client().ListLayers("a")).revision, revision);
}

TEST_F(Drafts, EndAtTheirCommitEvenAcrossARestart) {
  Commit(SetMood(0, 1));
  // It cannot apply twice.
  const Edits draft =
      Edits().CreateLayer("a", "top").SetKey(ChannelAt("a", "top", Mood().path()), 0, {5});
  const std::string id = NewRequestId();
  GhostStream stream = client().StreamGhosts(GhostsAround(Values(), 0, 0, 1));
  PlaybackStream playback = client().StreamPlayback(Values(), {.first_cue = CueOf("a")});
  NextSet(stream);
  stream.SetDraft(draft, id);
  playback.SetDraft(draft, id);
  EXPECT_EQ(NextSet(stream).values()(0, 0), 5);
  const int64_t revision = Commit(draft, {.request_id = id}).revision();
  EXPECT_EQ(Must(playback.PoseAt(0)).values()(0, 0), 5);
  Restart();
  stream.MovePlayhead(1);
  GhostSet set = NextSet(stream);
  while (set.playhead() != 1) set = NextSet(stream);
  EXPECT_EQ(set.revision(), revision);
  EXPECT_EQ(set.values()(0, 0), 5);
}

TEST_F(Drafts, ComeBackWithTheQueryAndPlayheadAfterARestart) {
  Commit(SetMood(0, 1));
  GhostStream stream = client().StreamGhosts(GhostsAround(Values(), 0, 0, 1));
  NextSet(stream);
  stream.SetQuery(GhostsAround(Values(), 0, 0, 2));
  NextSet(stream);
  stream.SetDraft(SetMood(0, 5));
  NextSet(stream);
  StopServer(SIGKILL);
  EXPECT_FALSE(Must(stream.Next(absl::Milliseconds(100))));
  stream.MovePlayhead(10);
  StartServer();
  // As a draw loop would.
  std::optional<GhostSet> set;
  for (const absl::Time end = absl::Now() + kPatience; !set && absl::Now() < end;) {
    absl::SleepFor(absl::Milliseconds(5));
    set = Must(stream.Next(absl::ZeroDuration()));
  }
  EXPECT_THAT(set.value().frames(), ElementsAre(11, 12));
  EXPECT_EQ(set->values()(0, 0), 5);
  stream.MovePlayhead(20);
  EXPECT_EQ(NextSet(stream).playhead(), 20);
}

TEST_F(History, SaysWhoChangedWhat) {
  const Client bea = Connect({.author = "bea", .page_size = 1});
  Commit(Edits().SetKeys(Mood(), KeysAt({1, 2, 3}, {1, 2, 3})));
  Must(bea.Commit(SetMood(2, 9), {.message = "More"}));
  Commit(Edits().CreateAnimation("other"));
  EXPECT_THAT(Must(bea.ListHistory()).items, SizeIs(4));
  EXPECT_THAT(Must(bea.ListHistory({.author = "bea"})).items, SizeIs(1));
  EXPECT_THAT(Must(bea.ListHistory({}, AtRevision(2))).items, SizeIs(2));
  Commit(Edits().CreateLibrary("stock"));
  EXPECT_THAT(Must(bea.In("stock").ListHistory({.libraries = Libraries::kAll})).items, SizeIs(5));
  for (const Client& reader : {client(), bea}) {
    const HistoryListing latest = Must(reader.ListHistory({.data_block = "a", .limit = 2}));
    ASSERT_THAT(latest.items, SizeIs(2));
    EXPECT_EQ(latest.items[0].message(), "More");
    const v1::BlameKeysResponse blame = Must(reader.BlameKeys(Mood()));
    EXPECT_THAT(blame.frames(), ElementsAre(1, 2, 3));
    EXPECT_THAT(blame.revisions(), ElementsAre(2, 3, 2));
    ASSERT_EQ(blame.entries_size(), 2);
    EXPECT_EQ(blame.entries(0).author(), "bea");
  }
  EXPECT_THAT(Must(bea.BlameKeys(Mood(), Between(2, 2))).revisions(), ElementsAre(3));
}

TEST_F(History, AnUndoThatIsRefusedCanBeSkipped) {
  Commit(Edits().SetKeys(Mood(), KeysAt({1, 2}, {1, 1})));
  Commit(SetMood(1, 2), {.message = "First"});
  Commit(SetMood(2, 2), {.message = "Second"});
  Must(Connect({.author = "bea"}).Commit(SetMood(2, 3)));
  EXPECT_EQ(Must(client().GetUndoState()).undo().message(), "Second");
  EXPECT_EQ(Refusal(client().Undo()), v1::ERROR_REASON_CONFLICT);
  EXPECT_EQ(Must(client().SkipUndo()).undone_revision(), 4);
  Must(client().Undo());
  EXPECT_THAT(Must(client().ListKeys(Mood())).keys().values(), ElementsAre(1, 3));
  EXPECT_EQ(Must(client().GetUndoState()).redo().message(), "First");
}

TEST_F(History, IsPrunedByRevisionOrTime) {
  for (const float value : {2, 3, 4}) Commit(SetMood(1, value));
  Must(client().PruneHistory(3, /*dry_run=*/true));
  EXPECT_EQ(MoodAt(1, AtRevision(2)), 2);
  EXPECT_EQ(Must(client().PruneHistory(3)).oldest_revision(), 3);
  EXPECT_EQ(Refusal(client().ListLayers("a", AtRevision(1))),
            v1::ERROR_REASON_REVISION_UNAVAILABLE);
  EXPECT_EQ(Must(client().PruneHistory(absl::Now())).oldest_revision(), 4);
  EXPECT_EQ(Must(client().ListHistory()).oldest_revision, 4);
}

TEST_F(Team, ALockBarsOthersUntilItIsReleasedOrBroken) {
  const Client bea = Connect({.author = "bea"});
  const v1::Lock lock = Must(bea.AcquireLock("a", {.layer = "base", .note = "Polishing"})).lock();
  const auto barred = client().Commit(SetMood(1, 1));
  EXPECT_EQ(Refusal(barred), v1::ERROR_REASON_LOCKED);
  EXPECT_THAT(Words(barred), HasSubstr("Polishing"));
  Commit(Edits().CreateLayer("a", "free"));
  EXPECT_GT(Must(bea.RenewLock(lock.id(), absl::Hours(9))).lock().expire_time().seconds(),
            lock.expire_time().seconds() + 3600);
  EXPECT_EQ(Must(client().GetTeam("a")).team().locks_size(), 1);
  EXPECT_EQ(Refusal(client().ReleaseLock(lock.id())), v1::ERROR_REASON_LOCKED);
  EXPECT_EQ(Must(client().ReleaseLock(lock.id(), /*force=*/true)).lock().user(), "bea");
  EXPECT_EQ(Refusal(bea.RenewLock(lock.id())), v1::ERROR_REASON_NOT_FOUND);

  const v1::Lock slot =
      Must(bea.AcquireLock("a", {.slot = "ball", .lease = absl::Hours(1)})).lock();
  EXPECT_THAT(slot.slot(), Not(IsEmpty()));
  Must(bea.ReleaseLock(slot.id()));
  Commit(SetMood(1, 1));
}

TEST_F(Team, APresenceAndItsDraftReachAWatcher) {
  WatchStream watch = Must(client().Watch({.with_team = true}));
  EXPECT_EQ(NextUpdate(watch).team.value().presences_size(), 0);
  const Client bea = Connect({.author = "bea"});
  v1::Presence mine = PresenceOn("a", "viewport", 12);
  *mine.mutable_draft() = SetMood(1, 4).list();
  ASSERT_TRUE(bea.SetPresence(mine, absl::Hours(1)).ok());

  const auto is_team = [](const WatchUpdate& update) { return update.team.has_value(); };
  const v1::Team team = *Await(watch, is_team).team;
  ASSERT_EQ(team.presences_size(), 1);
  const v1::Presence& seen = team.presences(0);
  EXPECT_EQ(seen.user(), "bea");
  EXPECT_EQ(seen.playhead(), 12);
  EXPECT_EQ(MoodAt(1, SeenBy(seen)), 4);
  EXPECT_EQ(MoodAt(1, Edits(seen.draft()).AsDraft()), 4);
  ASSERT_TRUE(bea.ClearPresence("viewport").ok());
  EXPECT_EQ(Await(watch, is_team).team->presences_size(), 0);
}

TEST_F(Tokens, GiveRolesUntilTheyAreRevoked) {
  EXPECT_EQ(Must(client().GetCaller()).user(), "tester");
  const std::string root = Must(client().CreateToken(TokenFor("root", v1::ROLE_ADMIN))).secret();
  const Client admin = Connect({.token = root, .page_size = 1});
  EXPECT_EQ(Refusal(client().ListLayers("a")), v1::ERROR_REASON_UNAUTHENTICATED);

  const auto made = Must(admin.CreateToken(TokenFor("rita", v1::ROLE_READER, "main")));
  setenv("PEGBAR_TOKEN", (made.secret() + "\n").c_str(), 1);
  const Client reader = Connect({.author = "root"});
  unsetenv("PEGBAR_TOKEN");
  EXPECT_EQ(Must(reader.GetCaller()).user(), "rita");
  EXPECT_EQ(Refusal(reader.Commit(SetMood(1, 1))), v1::ERROR_REASON_PERMISSION_DENIED);
  EXPECT_EQ(Refusal(reader.ListTokens()), v1::ERROR_REASON_PERMISSION_DENIED);
  EXPECT_THAT(Must(admin.ListTokens()), SizeIs(2));

  WatchStream watch = Must(reader.Watch());
  Restart();
  Must(admin.Commit(SetMood(1, 1)));
  EXPECT_EQ(NextCommit(watch).commit->author(), "root");
  EXPECT_TRUE(Must(admin.RevokeToken(made.token().id())).has_revoke_time());
  EXPECT_EQ(ReasonOf(FailureOf(watch)), v1::ERROR_REASON_UNAUTHENTICATED);
  EXPECT_EQ(Refusal(reader.ListLayers("a")), v1::ERROR_REASON_UNAUTHENTICATED);
}

TEST_F(Tokens, ThatAreWrongAreRefusedAndNotRepeated) {
  Must(client().CreateToken(TokenFor("root", v1::ROLE_ADMIN)));
  for (const char* token : {"hunter2", "hunter2\nmore", "hunter2\xe9"}) {
    const Client wrong = Connect({.token = token});
    for (const absl::Status& status : {wrong.GetCaller().status(), wrong.Watch().status()}) {
      EXPECT_EQ(ReasonOf(status), v1::ERROR_REASON_UNAUTHENTICATED);
      EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
    }
  }
}

// Returns the path of a self-signed certificate for 127.0.0.1, whose key has ".key" appended.
std::string MakeCertificate(const std::string& path) {
  const std::string command =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
      "-subj /CN=pegbar -addext subjectAltName=IP:127.0.0.1 -out '" +
      path + "' -keyout '" + path + ".key' 2>/dev/null";
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (std::system(command.c_str()) != 0) throw std::runtime_error("Failed: " + command);
  return path;
}

TEST_F(Tls, NeedsTheRightAuthority) {
  const std::string right = MakeCertificate(folder() / "right.pem");
  const std::string wrong = MakeCertificate(folder() / "wrong.pem");
  const std::string secure = "tls://" + address();
  const std::vector<std::string> flags = {"--tls-cert", right, "--tls-key", right + ".key"};
  Restart(flags);
  const Client trusting({.address = secure, .ca_file = right, .timeout = kPatience});
  WatchStream watch = Must(trusting.Watch());
  Restart(flags);
  const int64_t revision = Must(trusting.Commit(SetMood(1, 1))).revision();
  EXPECT_EQ(NextCommit(watch).revision, revision);
  setenv("PEGBAR_CA_FILE", right.c_str(), 1);
  EXPECT_TRUE(Connect().GetCaller().ok());
  unsetenv("PEGBAR_CA_FILE");

  EXPECT_THAT(Words(Connect().GetCaller()), HasSubstr("start the address with tls://"));
  EXPECT_THAT(Words(Connect({.ca_file = wrong}).GetCaller()), HasSubstr("needs ca_file"));
  EXPECT_THAT(Words(Client({.address = secure}).GetCaller()), HasSubstr("needs ca_file"));
  for (const std::string& bad : {right + ".none", right + ".key", folder().string()}) {
    EXPECT_EQ(Refusal(Connect({.ca_file = bad}).GetCaller()), v1::ERROR_REASON_INVALID_FILE);
  }
}

TEST_F(Tls, NeverFallsBackToPlainText) {
  EXPECT_THAT(Words(Client({.address = "tls://" + address()}).GetCaller()), HasSubstr("with TLS"));
}

}  // namespace
}  // namespace pegbar::client
