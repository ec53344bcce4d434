#include "server/app/settings.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/app/files.h"
#include "server/model/error.h"

namespace pegbar::app {
namespace {

using model::InvalidValue;
using model::Quoted;
using model::Text;
using GivenByName = std::map<std::string, Given>;

constexpr char kSystemFile[] = "/etc/pegbar/pegbard.conf";
constexpr char kVariablePrefix[] = "PEGBARD_";
constexpr char kHint[] = "; pegbard serve --help lists them";

absl::Status MustBe(const Given& given, std::string_view what) {
  return InvalidValue(given.source, " is ", Quoted(rpc::WithoutSecrets(given.text)),
                      "; it must be ", what);
}

template <auto kMember>
absl::Status SetPath(const Given& given, Settings& settings) {
  if (absl::StrContains(given.text, "://"))
    return InvalidValue(given.source, " must be a path, and is a URL; a database goes in --store");
  settings.*kMember = given.text;
  return absl::OkStatus();
}

template <auto kMember>
absl::Status SetSwitch(const Given& given, Settings& settings) {
  if (absl::SimpleAtob(given.text, &(settings.*kMember))) return absl::OkStatus();
  return MustBe(given, "true or false");
}

template <auto kMember, int kLeast = 1>
absl::Status SetCount(const Given& given, Settings& settings) {
  constexpr int kMost = 1 << 24;
  int& count = settings.*kMember;
  if (absl::SimpleAtoi(given.text, &count) && count >= kLeast && count <= kMost)
    return absl::OkStatus();
  return MustBe(given, Text("a whole number from ", kLeast, " to ", kMost));
}

template <auto kMember>
absl::Status SetEndpoint(const Given& given, Settings& settings) {
  ASSIGN_OR_RETURN(settings.*kMember, ParseEndpoint(rpc::WithoutSecrets(given.text), given.source));
  return absl::OkStatus();
}

// Its errors leave out the text, which may hold a password in any form.
absl::Status SetStore(const Given& given, Settings& settings) {
  auto store = library::StoreAddress::Parse(given.text);
  if (!store.ok()) return model::WithContext(store.status(), given.source);
  if (store->is_folder()) {
    return InvalidValue(given.source,
                        " must be a URL that starts with postgresql://; a folder goes in --data");
  }
  settings.store = *std::move(store);
  return absl::OkStatus();
}

absl::Status SetHttpNames(const Given& given, Settings& settings) {
  settings.http_names = absl::StrSplit(given.text, absl::ByAnyChar(", "), absl::SkipEmpty());
  for (const std::string& name : settings.http_names) {
    const bool is_ipv6 = name.starts_with('[') && name.ends_with(']');
    if (name.find_first_of(is_ipv6 ? "/*" : "/*:") != std::string::npos)
      return MustBe(given, "host names with commas between, and without schemes or ports");
  }
  return absl::OkStatus();
}

absl::Status SetLogFormat(const Given& given, Settings& settings) {
  if (given.text != "text" && given.text != "json") return MustBe(given, "text or json");
  settings.log_format = given.text == "json" ? rpc::LogFormat::kJson : rpc::LogFormat::kText;
  return absl::OkStatus();
}

absl::Status SetLogLevel(const Given& given, Settings& settings) {
  using enum rpc::LogLevel;
  for (const rpc::LogLevel level : {kInfo, kWarning, kError}) {
    settings.log_level = level;
    if (given.text == rpc::NameOf(level)) return absl::OkStatus();
  }
  return MustBe(given, "info, warning or error");
}

// A test holds the table in docs/server.md to this one.
constexpr Setting kSettings[] = {
    {"config", "FILE", "", SetPath<&Settings::config>, "A file of settings."},
    {"data", "DIR", "", SetPath<&Settings::data>, "The data folder."},
    {"store", "URL", "", SetStore, "A postgresql:// database, to hold the store instead."},
    {"listen", "HOST:PORT", "127.0.0.1:7340", SetEndpoint<&Settings::listen>,
     "For gRPC. Port 0 picks a free one."},
    {"http", "HOST:PORT", "", SetEndpoint<&Settings::http>,
     "For the library browser, health and metrics. By default, the port after gRPC's."},
    {"http-names", "NAMES", "", SetHttpNames,
     "The host names that HTTP requests may use, with commas between. By default, any."},
    {"tls-cert", "FILE", "", SetPath<&Settings::tls_certificate>, "The certificate chain, in PEM."},
    {"tls-key", "FILE", "", SetPath<&Settings::tls_key>, "Its private key, in PEM."},
    {"make-admin-token", nullptr, "false", SetSwitch<&Settings::make_admin_token>,
     "If the store never had a token, write one to admin-token in the data folder."},
    {"ignore-tokens", nullptr, "false", SetSwitch<&Settings::ignore_tokens>,
     "Let anyone in. Only on loopback."},
    {"metrics-token-file", "FILE", "", SetPath<&Settings::metrics_token_file>,
     "Holds the bearer token that /metrics asks for."},
    {"memory", "MIB", "1024", SetCount<&Settings::memory_mib>,
     "The budget for cached and compiled data."},
    {"max-calls", "N", "128", SetCount<&Settings::max_calls>, "Calls that one user may have open."},
    {"max-streams", "N", "256", SetCount<&Settings::max_streams>,
     "Streams that one user may have open."},
    {"user-memory", "MIB", "1024", SetCount<&Settings::user_memory_mib>,
     "Beyond this, one user's large calls wait for each other."},
    {"log-format", "FORMAT", "text", SetLogFormat, "text or json."},
    {"log-level", "LEVEL", "info", SetLogLevel, "info, warning or error."},
    {"slow-call", "MS", "1000", SetCount<&Settings::slow_call_ms, 0>,
     "A call that takes this long is logged."},
};

bool IsSetting(const std::string& name) {
  return std::ranges::any_of(kSettings, [&](const Setting& each) { return name == each.name; });
}

bool IsPath(const std::string& name) {
  return std::ranges::any_of(kSettings, [&](const Setting& each) {
    const std::string_view type = each.type ? each.type : "";
    return name == each.name && (type == "FILE" || type == "DIR");
  });
}

// Like AddFile, it leaves alone what is given already.
absl::Status AddEnvironment(GivenByName& given) {
  for (char** entry = environ; *entry; ++entry) {
    const std::pair<std::string, std::string> pair =
        absl::StrSplit(*entry, absl::MaxSplits('=', 1));
    const auto& [variable, text] = pair;
    if (!variable.starts_with(kVariablePrefix) || text.empty()) continue;
    const std::string name = absl::StrReplaceAll(
        absl::AsciiStrToLower(variable.substr(sizeof(kVariablePrefix) - 1)), {{"_", "-"}});
    if (IsSetting(name)) {
      given.insert({name, {text, variable}});
      continue;
    }
    // Kubernetes sets such variables for a Service whose name starts with pegbard.
    if (absl::StrContains(variable, "_SERVICE_") || absl::StrContains(variable, "_TCP") ||
        text.starts_with("tcp://")) {
      continue;
    }
    return InvalidValue("the variable ", Quoted(variable), " is no setting", kHint);
  }
  return absl::OkStatus();
}

// Taken as part of a path, one would start a new store in a folder of that name.
bool HasComment(std::string_view value) {
  return value.starts_with('#') || value.find(" #") != value.npos ||
         value.find("\t#") != value.npos;
}

// A relative path in the file starts at the file's folder.
absl::Status AddFile(const Given& file, GivenByName& given) {
  ASSIGN_OR_RETURN(const std::string contents, ReadFile(file.text, file.source));
  std::vector<std::string> seen;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(contents, "\xef\xbb\xbf"), '\n')) {
    const std::string place = Text("line ", ++number, " of ", Quoted(file.text));
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    const size_t equals = line.find('=');
    const std::string name(absl::StripAsciiWhitespace(line.substr(0, equals)));
    if (equals == absl::string_view::npos || name.find_first_of(": ") != std::string::npos)
      return InvalidValue(place, " must be NAME = VALUE, or a comment that starts with #");
    if (!IsSetting(name)) return InvalidValue(Quoted(name), " on ", place, " is no setting", kHint);
    if (name == "config") return InvalidValue(place, " sets config, which a file cannot");
    if (std::ranges::count(seen, name) > 0) return InvalidValue(place, " sets ", name, " again");
    seen.push_back(name);
    std::string text(absl::StripAsciiWhitespace(line.substr(equals + 1)));
    if (text.size() > 1 && text.starts_with('"') && text.ends_with('"')) {
      text = text.substr(1, text.size() - 2);
    } else if (HasComment(text)) {
      return InvalidValue(place, " has a # after ", name,
                          "; give a comment its own line, or put the value in double quotes");
    }
    if (text.empty()) continue;
    if (IsPath(name)) text = (std::filesystem::path(file.text).parent_path() / text).string();
    given.insert({name, {text, Text(name, " on ", place)}});
  }
  return absl::OkStatus();
}

// A command that names its store does not get the settings of this machine's service.
bool NeedsSystemFile(const GivenByName& given) {
  if (given.contains("config") || given.contains("data") || given.contains("store")) return false;
  return access(kSystemFile, F_OK) == 0 || errno == EACCES;
}

}  // namespace

absl::StatusOr<library::StoreAddress> Settings::Store() const {
  if (store) return *store;
  if (!data.empty()) return library::StoreAddress(std::filesystem::path(data));
  return InvalidValue("say where the store is, with --data DIR or --store URL");
}

Endpoint Settings::Http() const {
  return http.value_or(Endpoint{listen.host, listen.port == 0 ? 0 : (listen.port + 1) % 65'536});
}

std::span<const Setting> AllSettings() { return kSettings; }

absl::StatusOr<Settings> LoadSettings(const std::map<std::string, std::string>& flags) {
  Settings settings;
  GivenByName& given = settings.given;
  for (const auto& [name, text] : flags) {
    // Most likely a script's unset variable, which must not fall back on another store.
    if (text.empty()) return InvalidValue("--", name, " is empty");
    given[name] = {text, "--" + name};
  }
  RETURN_IF_ERROR(AddEnvironment(given));
  if (NeedsSystemFile(given)) given["config"] = {kSystemFile, "the system's settings"};
  if (given.contains("config")) RETURN_IF_ERROR(AddFile(given.at("config"), given));
  for (const Setting& setting : kSettings) {
    const auto found = given.find(setting.name);
    const Given value = found == given.end() ? Given{setting.default_text} : found->second;
    if (!value.text.empty()) RETURN_IF_ERROR(setting.set(value, settings));
  }
  return settings;
}

void ShowSettings(const Settings& settings) {
  for (const Setting& setting : kSettings) {
    const auto found = settings.given.find(setting.name);
    Given value =
        found == settings.given.end() ? Given{setting.default_text, "default"} : found->second;
    if (setting.set == SetStore && settings.store) value.text = settings.store->ToString();
    std::cout << std::left << std::setw(18) << setting.name << "  " << std::setw(24) << value.text
              << "  (" << value.source << ")\n";
  }
}

}  // namespace pegbar::app
