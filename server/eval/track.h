#ifndef PEGBAR_SERVER_EVAL_TRACK_H_
#define PEGBAR_SERVER_EVAL_TRACK_H_

#include <cmath>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "server/eval/control.h"
#include "server/eval/score.h"

namespace pegbar::eval {

// Which of a layer's strips play at a frame, and how far they have faded. The cost does not grow
// with the strips that lie elsewhere, but for a binary search.
class Track {
 public:
  Track() = default;
  // The strips are in order, and `keyed_fades` has one for each, which may be null.
  Track(std::span<const ScoreStrip* const> strips, std::span<const ControlPtr> keyed_fades);

  // One strip that always plays in full.
  static Track Plain() {
    Track track;
    track.is_plain_ = true;
    return track;
  }

  struct Hit {
    int strip;
    double frame;  // The strip's end, if it is held.
    float fade;    // Above 0.
  };
  using Hits = absl::InlinedVector<Hit, 8>;

  // From the strip that starts last to the one that starts first.
  Hits At(double frame) const;

  bool is_plain() const { return is_plain_; }
  bool has_overlaps() const { return has_overlaps_; }
  // Pairs of a strip and one that lies wholly within it, with no fade asked for.
  const std::vector<std::pair<int, int>>& averaged() const { return averaged_; }

  size_t Bytes() const { return (sizeof(Span) + sizeof(double)) * spans_.size(); }

 private:
  struct Ramp {
    double start;
    double end;
    v1::FadeShape shape = v1::FADE_SHAPE_LINEAR;

    double At(double frame) const;
  };
  struct Span {
    double end;
    Ramp in{-HUGE_VAL, -HUGE_VAL};
    Ramp out{HUGE_VAL, HUGE_VAL};
    ControlPtr keyed_fade;
    v1::Hold hold;
    int outlasted_by = -1;  // The nearest earlier strip that ends later.
    int last_to_end = 0;    // Of it and those before it.
  };

  void PlaceRamps(std::span<const ScoreStrip* const> strips);
  void Add(int strip, double frame, Hits& hits) const;

  std::vector<double> starts_;
  std::vector<Span> spans_;
  std::vector<std::pair<int, int>> averaged_;
  bool is_plain_ = false;
  bool has_overlaps_ = false;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_TRACK_H_
