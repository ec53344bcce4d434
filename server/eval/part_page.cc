#include "server/eval/part_page.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <ranges>

#include "server/eval/loops.h"
#include "server/eval/pieces.h"
#include "server/model/error.h"
#include "server/model/key_tree.h"

namespace pegbar::eval {
namespace {

using curve::Interpolation;
using curve::Key;

// Polynomials of larger numbers might overflow where the curve does not.
constexpr float kLargestTameNumber = 1e30F;

// One curve's keys around a page, or for arcs one channel's.
struct Track {
  const model::KeyRun* run;
  std::span<const Key> keys;
  int component;
  int lane;
  size_t passed = 0;               // Keys up to and on the frame last sought.
  std::optional<Segment> segment;  // That is being cut.

  // Frames must not go back. Returns the keys around the frame, which are the same beyond the ends.
  std::pair<size_t, size_t> Seek(double frame) {
    while (passed < keys.size() && keys[passed].frame <= frame) ++passed;
    return {std::max<size_t>(passed, 1) - 1, std::min(passed, keys.size() - 1)};
  }

  Quaternion RotationAt(size_t key) const {
    Quaternion q;
    for (int c = 0; c < 4; ++c) q[c] = run->curve(c)[key].value;
    const double length = std::sqrt(std::inner_product(q.begin(), q.end(), q.begin(), 0.0));
    for (double& number : q) number /= length;
    return q;
  }
};

bool IsTame(const Key& key) {
  return std::max({std::abs(key.value), std::abs(key.left.value), std::abs(key.right.value)}) <
         kLargestTameNumber;
}

struct LoadedKeys {
  model::KeyRun run;
  model::KeySpan span;

  size_t Bytes() const { return sizeof(Key) * run.size() * run.width(); }
};

// Those around a page. Modifiers may send a frame anywhere, so then it is all, shared by the pages.
absl::StatusOr<std::shared_ptr<const LoadedKeys>> LoadKeys(const model::Snapshot& snapshot,
                                                           const LaneSource& source, double start,
                                                           double end) {
  const model::Record& channel = *source.channel;
  const model::KeyTree tree(snapshot, channel);
  model::KeySpan span{0, tree.size()};
  const auto read = [&]() -> absl::StatusOr<LoadedKeys> {
    ASSIGN_OR_RETURN(model::KeyRun run, tree.Read(span));
    if (!source.codes.empty()) {
      for (Key& key : run.curve(0)) key.value = source.codes[static_cast<size_t>(key.value)];
    }
    return LoadedKeys{std::move(run), span};
  };
  if (!channel.modifiers.empty()) {
    return snapshot.cache().GetOrMake<LoadedKeys>(
        model::DigestOf("LoadedKeys", channel.motion_digest), read);
  }
  ASSIGN_OR_RETURN(span, tree.Find(start - curve::kOnKeyDistance, end));
  span = tree.Widen(span, 2);
  ASSIGN_OR_RETURN(LoadedKeys keys, read());
  return std::make_shared<const LoadedKeys>(std::move(keys));
}

class PageCompiler {
 public:
  PageCompiler(Form form, double start, double length)
      : arcs_(form == Form::kArc),
        components_(ComponentsOf(form)),
        start_(start),
        length_(length),
        end_(start + length) {}

  absl::Status Load(const model::Snapshot& snapshot, std::span<const LaneSource> sources) {
    const model::Record* loaded = nullptr;
    for (const LaneSource& source : sources) {
      const model::Record& channel = *source.channel;
      if (&channel != std::exchange(loaded, &channel)) {
        ASSIGN_OR_RETURN(loaded_.emplace_back(), LoadKeys(snapshot, source, start_, end_));
      } else if (arcs_) {
        continue;
      }
      AddCurve(source, loaded_.back());
    }
    return absl::OkStatus();
  }

  PartPage Compile() && {
    const bool dense = IsDense();
    if (dense && !arcs_) WriteDenseNumbers();
    if (!dense || (arcs_ && !WriteDenseArcs())) WriteIntervals();
    page_.rows.shrink_to_fit();
    return std::move(page_);
  }

 private:
  void AddCurve(const LaneSource& source, const std::shared_ptr<const LoadedKeys>& loaded) {
    const model::Record& channel = *source.channel;
    const v1::Channel& settings = channel.channel();
    const std::span<const Key> stored = loaded->run.curve(source.curve);
    std::span<const Key> plain = stored;  // Empty if no plain keys give the same values.
    if (!channel.modifiers.empty()) {
      plain = unrolled_.emplace_back(UnrollLoop(stored, channel.modifiers, start_, end_));
    } else if (settings.extrapolation() == v1::EXTRAPOLATION_LINEAR &&
               (start_ <= channel.keys().first_frame() || end_ >= channel.keys().last_frame())) {
      plain = {};
    }
    if (arcs_ || (!plain.empty() && !settings.round_to_integer() && IsPolynomial(plain))) {
      tracks_.push_back({&loaded->run, plain, source.component, source.lane});
      return;
    }
    page_.exact.push_back(
        {source.component,
         source.lane,
         static_cast<curve::Extrapolation>(settings.extrapolation()),
         settings.round_to_integer(),
         channel.modifiers,
         {stored, loaded->span.begin, channel.keys().key_count() - loaded->span.end},
         loaded});
  }

  static bool IsPolynomial(std::span<const Key> keys) {
    for (size_t i = 0; i < keys.size(); ++i) {
      if (keys[i].interpolation > Interpolation::kBezier || !IsTame(keys[i])) return false;
      if (i > 0 && keys[i].frame - keys[i - 1].frame <= 2 * curve::kOnKeyDistance) return false;
    }
    return true;
  }

  // Whether values on whole frames say everything, and are no waste of space.
  bool IsDense() const {
    size_t most_keys = 0;
    for (const Track& track : tracks_) {
      most_keys = std::max(most_keys, track.keys.size());
      bool on_whole_frame = false;  // Known of the key before.
      for (size_t i = 1; i < track.keys.size(); ++i) {
        const Key& from = track.keys[i - 1];
        const Key& to = track.keys[i];
        if (to.frame < start_ || from.frame > end_) continue;
        if (from.interpolation != Interpolation::kLinear) return false;
        on_whole_frame =
            to.frame == from.frame + 1 && (on_whole_frame || from.frame == std::floor(from.frame));
        if (on_whole_frame) continue;
        if (arcs_ ? track.RotationAt(i - 1) != track.RotationAt(i) : from.value != to.value)
          return false;
      }
    }
    return length_ <= kLongestDensePage && 8 * static_cast<double>(most_keys) >= length_;
  }

  Row* AddRows(size_t count, bool as_rotation) {
    page_.rows.resize(page_.rows.size() + count);
    Row* rows = &page_.rows[page_.rows.size() - count];
    if (as_rotation) std::ranges::fill(rows[0].lane, 1);
    return rows;
  }

  void WriteDenseNumbers() {
    const int frames = static_cast<int>(length_) + 1;
    Row* const rows = AddRows(static_cast<size_t>(frames) * components_, false);
    for (const Track& track : tracks_) {
      const Key* key = track.keys.data();
      const Key* const last = &track.keys.back();
      for (ptrdiff_t frame = 0; frame < frames; ++frame) {
        while (key != last && key[1].frame <= start_ + static_cast<double>(frame)) ++key;
        rows[frame * components_ + track.component].lane[track.lane] = key->value;
      }
    }
  }

  // Fails if they turn too far in a frame for the kernel's short series.
  bool WriteDenseArcs() {
    const int frames = static_cast<int>(length_) + 1;
    page_.rows.reserve(static_cast<size_t>(frames) * components_);
    double least_cosine = 1;
    for (int frame = 0; frame < frames; ++frame) {
      Row* rows = AddRows(components_, true);
      for (Track& track : tracks_) {
        const Quaternion q = track.RotationAt(track.Seek(start_ + frame).first);
        double cosine = 0;
        for (int c = 0; c < 4; ++c) {
          rows[c].lane[track.lane] = static_cast<float>(q[c]);
          cosine += q[c] * rows[frame > 0 ? c - 4 : c].lane[track.lane];
        }
        least_cosine = std::min(least_cosine, std::abs(cosine));
      }
    }
    // The series shrinks by this factor or more with each term.
    const double ratio = (1 - least_cosine) / 2;
    for (page_.arc_terms = 2; page_.arc_terms <= kMaxArcTerms; ++page_.arc_terms) {
      if (std::pow(ratio, page_.arc_terms) < 1e-7) return true;
    }
    page_.arc_terms = 0;
    page_.rows.clear();
    for (Track& track : tracks_) track.passed = 0;
    return false;
  }

  void WriteArcs(double start, double end, Interval& interval) {
    Row* rows = AddRows(9, true);
    for (Track& track : tracks_) {
      const auto [from, to] = track.Seek(start);
      const Key& key = track.keys[from];
      if (key.frame == start) interval.on_key[0] |= 1 << track.lane;
      ArcPiece piece{.at = track.RotationAt(from)};
      if (from != to && key.interpolation != Interpolation::kConstant) {
        const double length = track.keys[to].frame - key.frame;
        piece = CutArc(piece.at, track.RotationAt(to), (start - key.frame) / length,
                       (end - key.frame) / length);
      }
      for (int c = 0; c < 4; ++c) {
        rows[c].lane[track.lane] = static_cast<float>(piece.at[c]);
        rows[4 + c].lane[track.lane] = static_cast<float>(piece.velocity[c]);
      }
      rows[8].lane[track.lane] = static_cast<float>(piece.angle * piece.angle);
    }
  }

  void WriteCubics(double start, double end, Interval& interval) {
    const size_t value_rows = size_t{4} * components_;
    Row* rows = AddRows(value_rows, false);
    for (Track& track : tracks_) {
      const auto [from, to] = track.Seek(start);
      const Key& key = track.keys[from];
      if (key.frame == start) interval.on_key[track.component] |= 1 << track.lane;
      if (!track.segment || key.frame == start) track.segment.emplace(key, track.keys[to]);
      const CurvePiece piece = track.segment->Cut(start, end);
      if (piece.warp && !std::exchange(interval.warped, true)) {
        rows = AddRows(size_t{3} * components_, false) - value_rows;
        for (int c = 0; c < components_; ++c) std::ranges::fill(rows[value_rows + 3L * c].lane, 1);
      }
      for (int power = 0; power < 4; ++power) {
        rows[4 * track.component + power].lane[track.lane] = static_cast<float>(piece.value[power]);
        if (!piece.warp || power == 0) continue;
        rows[value_rows + 3L * track.component + power - 1].lane[track.lane] =
            static_cast<float>((*piece.warp)[power]);
      }
    }
  }

  // The page's ends and the frames of all the keys between, in order.
  std::vector<double> Cuts() const {
    std::vector<double> cuts = {start_, end_};
    std::vector<double> merged;
    for (const Track& track : tracks_) {
      const auto first = std::ranges::upper_bound(track.keys, start_, {}, &Key::frame);
      const auto last = std::ranges::lower_bound(track.keys, end_, {}, &Key::frame);
      merged.clear();
      std::ranges::set_union(
          cuts, std::ranges::subrange(first, last) | std::views::transform(&Key::frame),
          std::back_inserter(merged));
      cuts.swap(merged);
    }
    // A rotation may jump, with two keys on a frame.
    cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
    return cuts;
  }

  void WriteIntervals() {
    const std::vector<double> cuts = Cuts();
    page_.rows.reserve((cuts.size() - 1) * (arcs_ ? 9 : 4 * components_));
    page_.intervals.reserve(cuts.size());
    for (size_t i = 1; i < cuts.size(); ++i) {
      Interval interval{
          .start = cuts[i - 1],
          .inverse_length = static_cast<float>(std::min(1 / (cuts[i] - cuts[i - 1]), 1e12)),
          .first_row = static_cast<uint32_t>(page_.rows.size())};
      arcs_ ? WriteArcs(cuts[i - 1], cuts[i], interval)
            : WriteCubics(cuts[i - 1], cuts[i], interval);
      page_.intervals.push_back(interval);
    }
    page_.intervals.push_back({.start = HUGE_VAL});
    uint32_t interval = 0;
    page_.cells.reserve(kCellsInPage);
    for (int cell = 0; cell < kCellsInPage; ++cell) {
      const double cell_start = start_ + length_ * cell / kCellsInPage;
      while (page_.intervals[interval + 1].start <= cell_start) ++interval;
      page_.cells.push_back(interval);
    }
  }

  const bool arcs_;
  const int components_;
  const double start_;
  const double length_;
  const double end_;
  std::vector<std::shared_ptr<const LoadedKeys>> loaded_;
  std::deque<std::vector<Key>> unrolled_;
  std::vector<Track> tracks_;
  PartPage page_;
};

}  // namespace

absl::StatusOr<PartPage> CompilePartPage(const model::Snapshot& snapshot, Form form,
                                         std::span<const LaneSource> sources, double start,
                                         double length) {
  PageCompiler compiler(form, start, length);
  RETURN_IF_ERROR(compiler.Load(snapshot, sources));
  return std::move(compiler).Compile();
}

size_t BytesOf(const PartPage& page) {
  size_t bytes = sizeof(page) + sizeof(Row) * page.rows.capacity() +
                 sizeof(Interval) * page.intervals.capacity() +
                 sizeof(uint32_t) * page.cells.capacity();
  for (const ExactCurve& exact : page.exact)
    bytes += sizeof(exact) + sizeof(Key) * exact.window.keys.size();
  return bytes;
}

}  // namespace pegbar::eval
