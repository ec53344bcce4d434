#include "server/rpc/log.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "server/model/error.h"
#include "server/model/text.h"

namespace pegbar::rpc {
namespace {

constexpr size_t kLongestText = 2'000;
constexpr size_t kAbsent = std::string_view::npos;
constexpr std::array<std::string_view, 3> kLevelNames = {"info", "warning", "error"};

LogFormat log_format = LogFormat::kText;
LogLevel least_level = LogLevel::kInfo;

struct Span {
  size_t begin = 0;
  size_t end = 0;
};

size_t FirstOf(std::string_view text, const char* characters) {
  return std::min(text.find_first_of(characters), text.size());
}

// Each is given what follows its mark. A token's id, which comes first, is no secret.
Span TokenIn(std::string_view rest) {
  constexpr size_t kStart = 13;
  if (rest.size() < kStart || rest[kStart - 1] != '_') return {};
  return {kStart, std::min(rest.find_first_not_of("0123456789abcdef", kStart), rest.size())};
}

Span UrlPasswordIn(std::string_view rest) {
  const std::string_view url = rest.substr(0, FirstOf(rest, " \n"));
  const size_t colon = url.find(':');
  const size_t at = url.rfind('@');
  return at != kAbsent && colon < at ? Span{colon + 1, at} : Span{};
}

Span NamedPasswordIn(std::string_view rest) { return {0, FirstOf(rest, "& \n")}; }

void Hide(std::string& text, std::string_view mark, Span (*secret_in)(std::string_view)) {
  for (size_t at = text.find(mark); at != kAbsent; at = text.find(mark, at)) {
    at += mark.size();
    const Span secret = secret_in(std::string_view(text).substr(at));
    if (secret.begin < secret.end)
      text.replace(at + secret.begin, secret.end - secret.begin, "***");
  }
}

// As a string of JSON, with nothing in it that ends a line or that a terminal would obey.
void AppendText(std::string& line, std::string_view given) {
  const std::string safe = WithoutSecrets(given);
  const std::string_view text = model::CutUtf8(safe, kLongestText);
  const bool utf8 = model::IsUtf8(text);
  line += '"';
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](size_t ahead) { return static_cast<unsigned char>(text[i + ahead]); };
    const auto escape = [&](int code, size_t further_bytes) {
      absl::StrAppendFormat(&line, "\\u%04x", code);
      i += further_bytes;
    };
    if (text[i] == '"' || text[i] == '\\') {
      line += {'\\', text[i]};
    } else if (model::IsControl(text[i])) {
      escape(byte(0), 0);
    } else if (byte(0) >= 0x80 && !utf8) {
      escape(0xfffd, 0);
    } else if (byte(0) == 0xc2 && byte(1) < 0xa0) {
      escape(byte(1), 1);
    } else if (byte(0) == 0xe2 && byte(1) == 0x80 && (byte(2) | 1) == 0xa9) {
      escape(0x2028 + (byte(2) & 1), 2);
    } else {
      line += text[i];
    }
  }
  line += text.size() < safe.size() ? "...\"" : "\"";
}

void AppendField(std::string& line, const LogField& field) {
  if (log_format == LogFormat::kJson) {
    line += model::Text(line.empty() ? "{\"" : ",\"", field.name, "\":");
  } else {
    line += model::Text(line.empty() ? "" : " ", field.name, "=");
  }
  if (const auto* text = std::get_if<std::string_view>(&field.value)) {
    AppendText(line, *text);
  } else if (const auto* whole = std::get_if<int64_t>(&field.value)) {
    absl::StrAppend(&line, *whole);
  } else {
    absl::StrAppendFormat(&line, "%.6f", std::get<double>(field.value));
  }
}

class Sink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& said) override {
    const LogLevel mild = said.level == spdlog::level::warn ? LogLevel::kWarning : LogLevel::kInfo;
    Log(said.level > spdlog::level::warn ? LogLevel::kError : mild,
        {said.payload.data(), said.payload.size()});
  }
  void flush_() override {}
};

void (*listener_lost)() = nullptr;

// Their errors are mostly about a client, such as one that does not speak TLS.
void LogForGrpc(gpr_log_func_args* said) {
  Log(LogLevel::kWarning, said->message, {{"from", "grpc"}});
  if (listener_lost && std::string_view(said->message).starts_with("Failed accept4"))
    listener_lost();
}

void LogForProtobuf(google::protobuf::LogLevel /*level*/, const char* /*file*/, int /*line*/,
                    const std::string& message) {
  Log(LogLevel::kWarning, message, {{"from", "protobuf"}});
}

}  // namespace

std::string_view NameOf(LogLevel level) { return kLevelNames[static_cast<size_t>(level)]; }

void StartLog(LogFormat format, LogLevel least) {
  log_format = format;
  least_level = least;
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("pegbard", std::make_shared<Sink>()));
  gpr_set_log_function(LogForGrpc);
  // Its errors alone tell of a lost listener, so GRPC_VERBOSITY may not silence them.
  gpr_log_verbosity_init();
  if (!gpr_should_log(GPR_LOG_SEVERITY_ERROR)) gpr_set_log_verbosity(GPR_LOG_SEVERITY_ERROR);
  google::protobuf::SetLogHandler(LogForProtobuf);
}

void OnListenerLost(void (*callback)()) { listener_lost = callback; }

void Log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields) {
  if (level < least_level) return;
  const std::string time =
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone());
  std::string line;
  AppendField(line, {"time", time});
  AppendField(line, {"level", NameOf(level)});
  AppendField(line, {"message", message});
  for (const LogField& field : fields) AppendField(line, field);
  line += log_format == LogFormat::kJson ? "}\n" : "\n";
  // In one piece, so that the lines of two threads do not mix.
  std::fwrite(line.data(), 1, line.size(), stderr);
}

std::string WithoutSecrets(std::string_view text) {
  std::string safe(text);
  Hide(safe, "pgb_", TokenIn);
  Hide(safe, "password=", NamedPasswordIn);
  Hide(safe, "://", UrlPasswordIn);
  return safe;
}

}  // namespace pegbar::rpc
