#include <sys/stat.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <optional>

#include "server/app/admin.h"
#include "server/app/health.h"
#include "server/app/serve.h"
#include "server/app/settings.h"
#include "server/app/upkeep.h"
#include "server/model/error.h"
#include "server/model/text.h"
#include "server/rpc/log.h"
#include "server/rpc/server.h"

namespace {

namespace app = pegbar::app;
namespace model = pegbar::model;
namespace rpc = pegbar::rpc;
using pegbar::library::StoreAddress;

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr int kFoundFaults = 3;

// What the command line says, and the command that it comes to.
struct Arguments {
  app::TokenOptions token;
  app::PruneOptions prune;
  std::string operand;
  std::string second_operand;
  std::map<std::string, std::string> flags;
  std::function<absl::Status()> run;
  bool is_wrong_usage = false;

  // Passes on what was made of the settings, and notes a failure as one of usage.
  template <typename T>
  absl::StatusOr<T> Checked(absl::StatusOr<T> given) {
    is_wrong_usage = !given.ok();
    return given;
  }

  void AddFlag(CLI::App& command, const app::Setting& setting) {
    const std::string flag = model::Text("--", setting.name);
    const std::function<void(const std::string&)> note = [this, &setting](const std::string& text) {
      flags[setting.name] = text;
    };
    if (setting.type) {
      command.add_option_function(flag, note, setting.help)
          ->type_name(setting.type)
          ->default_str(setting.default_text);
    } else {
      command.add_flag(flag, setting.help)->each(note);
    }
  }

  // It has flags for the `named` settings, or for all.
  CLI::App& Add(CLI::App& parent, const char* name, const char* help,
                const std::vector<std::string_view>& named,
                const std::function<absl::Status(const app::Settings&)>& command) {
    CLI::App& added = *parent.add_subcommand(name, help);
    for (const app::Setting& setting : app::AllSettings()) {
      if (named.empty() || std::ranges::count(named, setting.name) > 0) AddFlag(added, setting);
    }
    added.callback([this, command] {
      run = [this, command]() -> absl::Status {
        ASSIGN_OR_RETURN(const app::Settings settings, Checked(app::LoadSettings(flags)));
        return command(settings);
      };
    });
    return added;
  }

  CLI::App& AddForStore(CLI::App& parent, const char* name, const char* help,
                        const std::function<absl::Status(const StoreAddress&)>& command) {
    return Add(parent, name, help, {"config", "data", "store"},
               [this, command](app::Settings settings) -> absl::Status {
                 // A folder that is named here outranks a database from the environment or a file.
                 if (flags.contains("data") && !flags.contains("store")) settings.store.reset();
                 ASSIGN_OR_RETURN(const StoreAddress store, Checked(settings.Store()));
                 return command(store);
               });
  }
};

void AddServing(CLI::App& program, Arguments& given) {
  const auto serve = [&](const app::Settings& settings) -> absl::Status {
    RETURN_IF_ERROR(given.Checked(settings.Store()).status());
    rpc::StartLog(settings.log_format, settings.log_level);
    return app::Serve(settings);
  };
  given.Add(program, "serve", "Serve a store until interrupted.", {}, serve)
      .footer(
          "Each flag is also a variable, such as PEGBARD_TLS_CERT, and a line of the --config\n"
          "file, such as tls-cert = chain.pem. Flags come first, and then variables.");
  given.Add(program, "settings", "Show what serve would use, and where each value is from.", {},
            [](const app::Settings& settings) {
              app::ShowSettings(settings);
              return absl::OkStatus();
            });
  given.Add(program, "health", "Ask the data folder's server, or the one at --http, if it is well.",
            {"config", "data", "listen", "http"}, [&](const app::Settings& settings) {
              return app::CheckHealth(
                  settings, given.flags.contains("http") || given.flags.contains("listen"));
            });
}

void AddTokens(CLI::App& program, Arguments& given) {
  CLI::App& token = *program.add_subcommand("token", "Manage tokens, even of a served store.");
  token.require_subcommand(1);
  CLI::App& create =
      given.AddForStore(token, "create", "Make a token, and print its secret once.",
                        [&](const auto& store) { return app::CreateToken(store, given.token); });
  create.add_option("user", given.token.user, "Whose it is.")->required();
  create.add_option("--role", given.token.roles, "reader, editor or admin. May be repeated.")
      ->type_name("ROLE[:LIBRARY]")
      ->allow_extra_args(false)
      ->required();
  create.add_option("--days", given.token.days, "How long it lasts. By default, for ever.")
      ->check(CLI::Range(0.0, 1e5).description(""));
  create.add_option("--note", given.token.note, "What it is for.");
  given.AddForStore(token, "ls", "List the tokens.", app::ListTokens);
  given
      .AddForStore(token, "revoke", "End a token at once.",
                   [&](const auto& store) { return app::RevokeToken(store, given.operand); })
      .add_option("id", given.operand, "As `token ls` gives it.")
      ->required();
}

void AddUpkeep(CLI::App& program, Arguments& given) {
  given.AddForStore(program, "check", "Verify a store, even one that is served.", app::Check);
  given.AddForStore(program, "reindex", "Rebuild a stopped store's search, index and user counts.",
                    app::Reindex);
  given
      .AddForStore(program, "backup",
                   "Copy a store, even one that is served, to a file, and verify the copy.",
                   [&](const auto& store) { return app::BackUp(store, given.operand); })
      .add_option("file", given.operand, "The new backup, or a folder to put a dated one in.")
      ->required();
  given
      .AddForStore(program, "restore",
                   "Verify a backup, and make it the store of an empty folder or database.",
                   [&](const auto& store) { return app::Restore(given.operand, store); })
      .add_option("file", given.operand, "The backup.")
      ->required();
  CLI::App& prune =
      given.AddForStore(program, "prune", "Free old history, even of a served store.",
                        [&](const auto& store) { return app::Prune(store, given.prune); });
  prune.add_option("--keep-days", given.prune.keep_days, "Keep the revisions of so many days.")
      ->check(CLI::Range(0.0, 1e5).description(""));
  prune.add_option("--from-revision", given.prune.from_revision, "Keep this one and all later.");
  prune.add_flag("--dry-run", given.prune.dry_run, "Only count what would go.");

  CLI::App& copy =
      *program.add_subcommand("copy", "Copy a store between folders and databases, and verify.");
  copy.add_option("from", given.operand, "A data folder, or a postgresql:// URL.")->required();
  copy.add_option("to", given.second_operand, "Likewise. It must hold no store.")->required();
  copy.callback(
      [&] { given.run = [&] { return app::Copy(given.operand, given.second_operand); }; });
}

int Fail(int exit_code, std::string_view cause) {
  std::string line = rpc::WithoutSecrets(cause);
  std::ranges::replace_if(line, model::IsControl, ' ');
  std::cerr << "pegbard: " << line << '\n';
  return exit_code;
}

// Says what is wrong if the words stop short of a command that can run.
std::optional<std::string> MissingCommand(CLI::App& program) {
  const CLI::App* group = &program;
  while (!group->get_subcommands().empty()) group = group->get_subcommands().front();
  std::string names;
  for (const CLI::App* each : group->get_subcommands(nullptr))
    names += (names.empty() ? "" : ", ") + each->get_name();
  if (names.empty()) return std::nullopt;
  const std::vector<std::string> rest = program.remaining(true);
  if (rest.empty() || rest.front().starts_with('-')) return "name a command, one of " + names;
  return model::Text("there is no command ", model::Quoted(rpc::WithoutSecrets(rest.front())),
                     "; there are ", names);
}

int Run(int argc, char** argv) {
  // Whoever can read a store's files can read every library in it.
  umask(S_IRWXG | S_IRWXO);
  pegbar::rpc::SkipDeadlockDetection();
  CLI::App program("Pegbar's animation server.", "pegbard");
  program.set_version_flag("--version", PEGBAR_VERSION);
  program.require_subcommand(1);
  Arguments given;
  AddServing(program, given);
  AddTokens(program, given);
  AddUpkeep(program, given);
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ExtrasError&) {
    // What follows a misspelt flag may be a secret.
    const std::string first = program.remaining(true).at(0);
    if (first.starts_with('-') && !program.remaining().empty())
      return Fail(kWrongUsage, "the command comes first, and then its flags; see --help");
    return Fail(kWrongUsage,
                model::Text(model::Quoted(rpc::WithoutSecrets(first.substr(0, first.find('=')))),
                            " is not a flag or argument of this command; see --help"));
  } catch (const CLI::ParseError& error) {
    return Fail(kWrongUsage,
                model::Text(MissingCommand(program).value_or(error.what()), "; see --help"));
  }
  // Standard output is for the ready line and reports.
  rpc::StartLog(rpc::LogFormat::kText, rpc::LogLevel::kWarning);
  const absl::Status status = given.run();
  if (status.ok()) return 0;
  if (program.got_subcommand("check") &&
      model::ReasonOf(status) == pegbar::v1::ERROR_REASON_DAMAGED)
    return Fail(kFoundFaults, std::string(status.message()));
  return Fail(given.is_wrong_usage ? kWrongUsage : kFailed, std::string(status.message()));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    return Fail(kFailed, error.what());
  }
}
