#include <algorithm>
#include <cmath>
#include <csignal>
#include <random>
#include <thread>

#include "absl/time/clock.h"
#include "clients/cpp/src/connection.h"
#include "tests/e2e/cpp/playback_test_base.h"

namespace pegbar::client {
namespace {

class PlaybackStreams : public PlaybackTestBase {
 protected:
  PlaybackStream Open(double poses_per_second = 0, const std::string& clip = "a") const {
    return client().StreamPlayback({}, {poses_per_second, CueOf(clip)});
  }

  // Writes the requests and then stops writing. Gives the count of replies.
  absl::StatusOr<int> Converse(const std::vector<v1::StreamPlaybackRequest>& requests) const {
    v1::StreamPlaybackResponse reply;
    const auto stream =
        Connection({.address = address()}).Open(*v1::StreamPlaybackRequest::descriptor(), reply);
    for (const auto& request : requests) stream->Write(request, &request == &requests.back());
    for (int count = 0;; ++count) {
      const auto event = stream->Read(reply, absl::Now() + kPatience);
      if (!event.ok()) return event.status();
      if (*event == Stream::Event::kTimeout) return absl::DeadlineExceededError("It did not end.");
      if (*event == Stream::Event::kEnd) return count;
    }
  }
};

double XAt(PlaybackStream& stream, double time) {
  return Must(stream.PoseAt(time)).Position(0, 0).x();
}

PlaybackPose NextPose(PlaybackStream& stream) { return Must(stream.Next(kPatience)).value(); }

// Reads until the stream fails.
absl::StatusOr<std::optional<PlaybackPose>> Failure(PlaybackStream& stream) {
  for (const absl::Time end = absl::Now() + kPatience; absl::Now() < end;) {
    auto next = stream.Next(kPatience);
    if (!next.ok()) return next;
  }
  return std::nullopt;
}

TEST_F(PlaybackStreams, ACueWithoutATimeInterruptsAtTheLatestPose) {
  PlaybackStream stream = Open();
  stream.Play(CueOf("b", 1));
  EXPECT_NEAR(XAt(stream, 0.6), 6, 1e-4);
  stream.Play(CueOf("a", 0.4));
  std::vector<double> x;
  for (const double time : {0.6, 0.7, 0.8, 0.9, 1.0, 0.7}) x.push_back(XAt(stream, time));
  EXPECT_THAT(x, AreNear({6, 4.5, 3, 1.5, 0, 4.5}));
  ExpectRefusal(stream.PoseAt(0.5), v1::ERROR_REASON_INVALID_VALUE, "goes back to 0.6 s");
}

TEST_F(PlaybackStreams, GiveWhatOneCallDoes) {
  std::mt19937 random(1);
  PlaybackStream stream = client().StreamPlayback(PoseOf("a"));
  std::vector<v1::Cue> cues;
  std::vector<double> times;
  std::vector<double> streamed;
  for (int step = 0; step < 600; ++step) {
    const double time = times.emplace_back(step / 60.0);
    if (random() % 8 == 0) {
      // Most come before their time.
      const double wanted = time + (static_cast<double>(random() % 8) - 1) / 60;
      const double earliest = cues.empty() ? 0 : cues.back().time();
      v1::Cue cue = CueOf(random() % 2 ? "ramp" : "b", static_cast<double>(random() % 4) / 4,
                          std::max(wanted + 1e-3, earliest));
      cue.set_loop(random() % 2 == 0);
      stream.Play(cues.emplace_back(Shaped(cue, static_cast<v1::FadeShape>(random() % 5))));
    }
    streamed.push_back(XAt(stream, time));
  }
  EXPECT_THAT(streamed, AreNear(Xs(cues, times, "a")));
}

TEST_F(PlaybackStreams, ForgetSpentCuesAndRefuseTooManyOthers) {
  PlaybackStream stream = Open();
  for (int i = 0; i < 600; ++i) {
    // No fade ever ends, and the mix comes to swing between 10/3 and 20/3.
    stream.Play(CueOf(i % 2 ? "a" : "b", 2, i));
    stream.RequestPose(i);
  }
  EXPECT_NEAR(XAt(stream, 600), 10.0 / 3, 1e-4);
  for (int i = 0; i < 256; ++i) stream.Play(CueOf("a", 0, 700 + i));
  ExpectRefusal(stream.PoseAt(600), v1::ERROR_REASON_LIMIT_EXCEEDED, "at most 256");
}

TEST_F(PlaybackStreams, AnswerEveryTimeInOrderHoweverManyWait) {
  PlaybackStream stream = Open(0, "ramp");
  for (int i = 0; i < 5000; ++i) stream.RequestPose(i / 4096.0);
  for (int i = 0; i < 5000; ++i) {
    const PlaybackPose next = NextPose(stream);
    ASSERT_EQ(next.time, i / 4096.0);
    ASSERT_NEAR(next.pose.Position(0, 0).x(), 10 * next.time, 1e-4);
  }
  EXPECT_FALSE(Must(stream.Next(absl::Milliseconds(20))).has_value());
}

TEST_F(PlaybackStreams, FollowCommitsAndRenames) {
  PlaybackStream stream = Open();
  stream.Play(CueOf("b"));
  const Poses before = Must(stream.PoseAt(1));
  v1::DataBlock renamed;
  renamed.set_name("new");
  const int64_t revision = Commit(Edits()
                                      .SetKey(ChannelAt("b", "", "location[0]"), 0, {3})
                                      .UpdateDataBlock("b", renamed, {"name"}));
  const Poses after = Must(stream.PoseAt(1));
  EXPECT_EQ(after.revision(), revision);
  EXPECT_EQ(after.Position(0, 0).x(), 3);
  EXPECT_EQ(&after.layout(), &before.layout());

  stream.Play(CueOf("c", 1));
  EXPECT_NEAR(XAt(stream, 2), 100, 1e-4);
  Commit(Edits().DeleteDataBlock("new"));
  EXPECT_NEAR(XAt(stream, 3), 100, 1e-4);
  Commit(Edits().DeleteDataBlock("c"));
  ExpectRefusal(stream.PoseAt(4), v1::ERROR_REASON_NOT_FOUND,
                R"(cue 3 (animation "c"): it has been deleted)");
}

TEST_F(PlaybackStreams, APropertyStaysAtRestAfterItsClip) {
  Commit(Edits().SetKey(ChannelAt("b", "", R"(["glow"])"), 0, {8}));
  PlaybackStream stream = client().StreamPlayback(
      PoseOf("a", v1::POSE_FORMAT_PROPERTY_VALUES, {R"(["glow"])"}), {.first_cue = CueOf("b")});
  stream.Play(CueOf("a", 1));
  EXPECT_NEAR(Must(stream.PoseAt(0.25)).values()(0, 0), 6, 1e-5);
  for (const double time : {2, 3}) {
    stream.Play(CueOf("c", 0, time));
    EXPECT_EQ(Must(stream.PoseAt(time)).values()(0, 0), 0);
  }
}

TEST_F(PlaybackStreams, InRealTimePosesComeByThemselvesAndNeverEarly) {
  AddClip("clock", {0, 1000}, {0, 100});
  const absl::Time opened = absl::Now();
  PlaybackStream stream = Open(50, "clock");
  double last = -1;
  for (int i = 0; i < 5; ++i) {
    const PlaybackPose next = NextPose(stream);
    EXPECT_GT(next.time, last);
    EXPECT_LE(next.time, absl::ToDoubleSeconds(absl::Now() - opened));
    EXPECT_NEAR(next.time * 50, std::round(next.time * 50), 1e-9);
    EXPECT_NEAR(next.pose.Position(0, 0).x(), next.time, 1e-4);
    last = next.time;
  }
  EXPECT_TRUE(absl::IsFailedPrecondition(stream.PoseAt(1).status()));

  // It starts when it arrives, so the clip lags the clock by at least the time so far.
  stream.Play(CueOf("clock"));
  double lag = 0;
  for (const absl::Time end = absl::Now() + kPatience; lag < 1e-3 && absl::Now() < end;) {
    const PlaybackPose next = NextPose(stream);
    lag = next.time - next.pose.Position(0, 0).x();
  }
  EXPECT_GE(lag, last - 1e-4);
}

TEST_F(PlaybackStreams, InRealTimeTheFirstCueMayComeLater) {
  PlaybackStream stream = client().StreamPlayback({}, {.poses_per_second = 100});
  EXPECT_FALSE(Must(stream.Next(absl::Milliseconds(30))).has_value());
  stream.Play(CueOf("b", 0, 0));
  EXPECT_EQ(NextPose(stream).pose.Position(0, 0).x(), 10);
}

TEST_F(PlaybackStreams, InRealTimeASlowReaderSkipsAhead) {
  PlaybackStream stream = Open(1000);
  const double first = NextPose(stream).time;
  absl::SleepFor(absl::Milliseconds(300));
  int reads = 1;
  while (NextPose(stream).time < first + 0.2) ++reads;
  EXPECT_LT(reads, 100);
}

TEST_F(PlaybackStreams, EndWhenTheClientStopsWriting) {
  v1::StreamPlaybackRequest request;
  *request.mutable_cue() = CueOf("a");
  request.set_time(0);
  EXPECT_EQ(Must(Converse({request, request, request})), 3);
  request.clear_time();
  request.set_poses_per_second(1e-300);
  EXPECT_LE(Must(Converse({request})), 1);
  ExpectRefusal(Converse({request, request}), v1::ERROR_REASON_INVALID_VALUE, "only the first");
}

TEST_F(PlaybackStreams, FailWithTheirRequest) {
  for (const double rate : {-1.0, 1001.0, std::nan("")}) {
    PlaybackStream stream = Open(rate);
    ExpectRefusal(Failure(stream), v1::ERROR_REASON_INVALID_VALUE, "poses_per_second");
  }
  PlaybackStream timed = Open(100);
  timed.RequestPose(1);
  ExpectRefusal(Failure(timed), v1::ERROR_REASON_INVALID_VALUE, "the server keeps");
  ExpectRefusal(Open().PoseAt(NAN), v1::ERROR_REASON_INVALID_VALUE, "NaN");
  ExpectRefusal(Open(0, "nothing").PoseAt(0), v1::ERROR_REASON_NOT_FOUND, "cue 1");
  ExpectRefusal(client().StreamPlayback({}).PoseAt(0), v1::ERROR_REASON_INVALID_VALUE, "subject");
}

TEST_F(PlaybackStreams, AnotherThreadCancelsAWaitingReader) {
  PlaybackStream stream = Open(1e-3);
  NextPose(stream);
  std::jthread cancelling([&] { stream.Cancel(); });
  EXPECT_TRUE(absl::IsCancelled(stream.Next(kPatience).status()));
}

TEST_F(PlaybackStreams, CloseWhenTheServerStops) {
  std::vector<PlaybackStream> streams;
  for (const double rate : {0.0, 1e-3, 200.0}) {
    PlaybackStream& stream = streams.emplace_back(Open(rate));
    if (rate == 0) stream.RequestPose(0);
    NextPose(stream);
  }
  Disconnect();
  std::jthread stopping([&] { EXPECT_EQ(StopServer(SIGTERM), 0); });
  for (PlaybackStream& stream : streams) {
    ExpectRefusal(Failure(stream), v1::ERROR_REASON_UNAVAILABLE, "the server is stopping");
  }
  streams.clear();
}

}  // namespace
}  // namespace pegbar::client
