#include "app/cli/command_line.h"
#include "core/compiler/support/error.h"

int main(int argc, char** argv) {
  using namespace irscope;
  return cli::runCommandLine(
      argc, argv, [](const cli::Request&) -> cli::Exit { fail("name a subcommand; see --help"); });
}
