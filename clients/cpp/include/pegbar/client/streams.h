#ifndef PEGBAR_CLIENT_STREAMS_H_
#define PEGBAR_CLIENT_STREAMS_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pegbar/client/poses.h"

namespace pegbar::client {

class Stream;

// Any number of poses, in order and in batches. Destroying it cancels the server's work. It may
// outlive its Client. For one thread at a time.
class PoseStream {
 public:
  PoseStream(PoseStream&&) noexcept;
  PoseStream& operator=(PoseStream&&) noexcept;
  ~PoseStream();

  int64_t revision() const { return revision_; }
  const Layout& layout() const { return *layout_; }
  // Poses in the whole stream.
  int64_t total_count() const { return total_count_; }

  // Waits for the next batch. Gives nothing after the last. An error is final.
  absl::StatusOr<std::optional<Poses>> Next();
  // All the remaining batches as one.
  absl::StatusOr<Poses> Rest();

 private:
  friend class Client;
  PoseStream(std::unique_ptr<Stream> stream, absl::Duration timeout);

  // Takes the first message, which describes the others.
  absl::Status ReadHeader();
  // False after the last batch.
  absl::StatusOr<bool> ReadBatch(v1::Poses& batch);

  std::unique_ptr<Stream> stream_;
  absl::Duration timeout_;
  int64_t revision_ = 0;
  int64_t total_count_ = 0;
  std::shared_ptr<const Layout> layout_;
  absl::Status failure_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_STREAMS_H_
