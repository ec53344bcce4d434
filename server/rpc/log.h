#ifndef PEGBAR_SERVER_RPC_LOG_H_
#define PEGBAR_SERVER_RPC_LOG_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

// The log: a line of named fields for each event, on stderr.

namespace pegbar::rpc {

enum class LogFormat : uint8_t { kText, kJson };
enum class LogLevel : uint8_t { kInfo, kWarning, kError };

std::string_view NameOf(LogLevel level);

struct LogField {
  std::string_view name;
  std::variant<std::string_view, int64_t, double> value;
};

// From now on, what spdlog, gRPC and Protobuf have to say goes through Log too. Call it before any
// thread is started.
void StartLog(LogFormat format, LogLevel least);

// gRPC stops listening for good once it has failed to accept a connection, as when the process has
// all the files open that it may, and tells only the log. Call it before any thread is started.
void OnListenerLost(void (*callback)());

// Texts may hold any bytes. Thread-safe.
void Log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields = {});

// With *** for each token's secret, and for each password of a database's address.
std::string WithoutSecrets(std::string_view text);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_LOG_H_
