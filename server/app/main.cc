#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "server/app/serve.h"
#include "server/app/upkeep.h"

namespace {

int Run(int argc, char** argv) {
  CLI::App app("Pegbar's animation server.", "pegbard");
  app.set_version_flag("--version", PEGBAR_VERSION);
  app.require_subcommand(1);

  pegbar::app::ServeOptions options;
  CLI::App& serve = *app.add_subcommand("serve", "Serve a library until interrupted.");
  serve.add_option("--data", options.data, "The library's folder, made if it is missing.")
      ->type_name("DIR")
      ->required();
  serve.add_option("--listen", options.listen, "For gRPC. Port 0 picks a free one.")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  serve.add_option("--http", options.http, "For HTTP. By default, the port after gRPC's.")
      ->type_name("HOST:PORT");
  serve.add_option("--memory", options.memory_mib, "The budget for cached and compiled data.")
      ->type_name("MIB")
      ->check(CLI::Range(1, 1 << 24).description(""))
      ->capture_default_str();
  CLI::App& check = *app.add_subcommand("check", "Verify a library, even one that is served.");
  CLI::App& reindex =
      *app.add_subcommand("reindex", "Rebuild a stopped library's search, index and user counts.");
  for (CLI::App* command : {&check, &reindex}) {
    command->add_option("--data", options.data, "The library's folder.")
        ->type_name("DIR")
        ->required();
  }
  CLI11_PARSE(app, argc, argv);

  // Standard output is for the ready line and reports.
  spdlog::set_default_logger(spdlog::stderr_logger_mt("pegbard"));
  const absl::Status status = check.parsed()     ? pegbar::app::Check(options.data)
                              : reindex.parsed() ? pegbar::app::Reindex(options.data)
                                                 : pegbar::app::Serve(options);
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
