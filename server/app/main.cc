#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>

#include "server/app/admin.h"
#include "server/app/serve.h"
#include "server/app/upkeep.h"

namespace {

namespace app = pegbar::app;

// What the command line says, and the command that it comes to.
struct Arguments {
  app::ServeOptions serve;
  app::TokenOptions token;
  app::PruneOptions prune;
  std::string data;
  std::string operand;
  std::function<absl::Status()> run;

  CLI::App& Add(CLI::App& parent, const char* name, const char* help,
                const std::function<absl::Status()>& command) {
    CLI::App& added = *parent.add_subcommand(name, help);
    added.add_option("--data", data, "The library's folder.")->type_name("DIR")->required();
    added.callback([this, command] { run = command; });
    return added;
  }
};

void AddServe(CLI::App& program, Arguments& given) {
  app::ServeOptions& options = given.serve;
  CLI::App& serve = given.Add(program, "serve", "Serve a library until interrupted.", [&] {
    options.data = given.data;
    return app::Serve(options);
  });
  serve.add_option("--listen", options.listen, "For gRPC. Port 0 picks a free one.")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  serve.add_option("--http", options.http, "For HTTP. By default, the port after gRPC's.")
      ->type_name("HOST:PORT");
  serve.add_option("--tls-cert", options.tls_certificate, "The certificate chain, in PEM.")
      ->type_name("FILE");
  serve.add_option("--tls-key", options.tls_key, "Its private key, in PEM.")->type_name("FILE");
  serve.add_flag("--ignore-tokens", options.ignore_tokens, "Let anyone in. Only on loopback.");
  const auto add_limit = [&](const char* name, auto& value, const char* type, const char* help) {
    serve.add_option(name, value, help)
        ->type_name(type)
        ->check(CLI::Range(1, 1 << 24).description(""))
        ->capture_default_str();
  };
  add_limit("--memory", options.memory_mib, "MIB", "The budget for cached and compiled data.");
  add_limit("--max-calls", options.max_calls, "N", "Calls that one user may have open.");
  add_limit("--max-streams", options.max_streams, "N", "Streams that one user may have open.");
  add_limit("--user-memory", options.user_memory_mib, "MIB",
            "Beyond this, one user's large calls wait for each other.");
}

void AddTokens(CLI::App& program, Arguments& given) {
  CLI::App& token = *program.add_subcommand("token", "Manage tokens, even of a served library.");
  token.require_subcommand(1);
  CLI::App& create = given.Add(token, "create", "Make a token, and print its secret once.",
                               [&] { return app::CreateToken(given.data, given.token); });
  create.add_option("user", given.token.user, "Whose it is.")->required();
  create.add_option("--role", given.token.roles, "reader, editor or admin. May be repeated.")
      ->type_name("ROLE[:LIBRARY]")
      ->allow_extra_args(false)
      ->required();
  create.add_option("--days", given.token.days, "How long it lasts. By default, for ever.")
      ->check(CLI::Range(0.0, 1e5).description(""));
  create.add_option("--note", given.token.note, "What it is for.");
  given.Add(token, "list", "List the tokens.", [&] { return app::ListTokens(given.data); });
  given
      .Add(token, "revoke", "End a token at once.",
           [&] { return app::RevokeToken(given.data, given.operand); })
      .add_option("id", given.operand, "As the list has it.")
      ->required();
}

void AddUpkeep(CLI::App& program, Arguments& given) {
  given.Add(program, "check", "Verify a library, even one that is served.",
            [&] { return app::Check(given.data); });
  given.Add(program, "reindex", "Rebuild a stopped library's search, index and user counts.",
            [&] { return app::Reindex(given.data); });
  given
      .Add(program, "backup", "Copy a library, even one that is served, and verify the copy.",
           [&] { return app::BackUp(given.data, given.operand); })
      .add_option("file", given.operand, "The new backup.")
      ->required();
  given
      .Add(program, "restore", "Verify a backup, and make it the library of an empty folder.",
           [&] { return app::Restore(given.operand, given.data); })
      .add_option("file", given.operand, "The backup.")
      ->required();
  CLI::App& prune = given.Add(program, "prune", "Free old history, even of a served library.",
                              [&] { return app::Prune(given.data, given.prune); });
  prune.add_option("--keep-days", given.prune.keep_days, "Keep the revisions of so many days.")
      ->check(CLI::Range(0.0, 1e5).description(""));
  prune.add_option("--from-revision", given.prune.from_revision, "Keep this one and all later.");
  prune.add_flag("--dry-run", given.prune.dry_run, "Only count what would go.");
}

int Run(int argc, char** argv) {
  CLI::App program("Pegbar's animation server.", "pegbard");
  program.set_version_flag("--version", PEGBAR_VERSION);
  program.require_subcommand(1);
  Arguments given;
  AddServe(program, given);
  AddTokens(program, given);
  AddUpkeep(program, given);
  CLI11_PARSE(program, argc, argv);

  // Standard output is for the ready line and reports.
  spdlog::set_default_logger(spdlog::stderr_logger_mt("pegbard"));
  const absl::Status status = given.run();
  if (status.ok()) return 0;
  std::cerr << "pegbard: " << status.message() << '\n';
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "pegbard: " << error.what() << '\n';
    return 1;
  }
}
