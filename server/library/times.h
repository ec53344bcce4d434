#ifndef PEGBAR_SERVER_LIBRARY_TIMES_H_
#define PEGBAR_SERVER_LIBRARY_TIMES_H_

#include <google/protobuf/timestamp.pb.h>

#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/model/error.h"

namespace pegbar::library {

inline absl::Time ToTime(const google::protobuf::Timestamp& time) {
  return absl::FromUnixSeconds(time.seconds()) + absl::Nanoseconds(time.nanos());
}

inline google::protobuf::Timestamp ToTimestamp(absl::Time time) {
  google::protobuf::Timestamp stamp;
  stamp.set_seconds(absl::ToUnixSeconds(time));
  stamp.set_nanos(static_cast<int32_t>(
      absl::ToInt64Nanoseconds(time - absl::FromUnixSeconds(stamp.seconds()))));
  return stamp;
}

// For messages.
inline std::string ShowTime(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", time, absl::UTCTimeZone());
}

// A request's count of seconds, where 0 means the usual.
inline absl::StatusOr<absl::Duration> Lifetime(double seconds, absl::Duration usual,
                                               absl::Duration most, std::string_view what) {
  if (seconds == 0) return usual;
  if (seconds > 0 && seconds <= absl::ToDoubleSeconds(most)) return absl::Seconds(seconds);
  return model::InvalidValue(what, " is ", seconds, " seconds; it must be above 0 and at most ",
                             absl::ToInt64Seconds(most));
}

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_TIMES_H_
