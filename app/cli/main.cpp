#include <algorithm>
#include <iostream>
#include <sstream>

#include "app/cli/completion.h"
#include "app/cli/desktop.h"
#include "app/cli/invocation.h"
#include "app/cli/json.h"
#include "core/platform/files.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

Exit runSavingJson(Command& command, Request request, const std::string& path) {
  checkIsNotOpen(path, request.files);
  static std::stringbuf saved;  // The stream outlives this call.
  jsonOutput().rdbuf(&saved);
  request.json = true;
  const Exit status = command.run(request);
  if (!saved.view().empty()) writeFileAtomically(path, saved.view());
  return status;
}

Exit runCommand(Invocation& invocation) {
  Request& typed = invocation.common.request;
  if (typed.json && !invocation.jsonFile.empty()) fail("give either --json or --save-json");
  typed.text = !typed.json;
  if (!typed.options.reports.empty() && !invocation.command->showsPlacement())
    std::cerr << "irscope: --report changes nothing here, as " << invocation.entry->name
              << " does not show where ops run\n";
  exitOnCuts(static_cast<int>(Exit::BadInput));
  if (invocation.jsonFile.empty()) return invocation.command->run(invocation.common.resolve());
  checkIsNotOpen(invocation.jsonFile, typed.files);
  return runSavingJson(*invocation.command, invocation.common.resolve(), invocation.jsonFile);
}

Exit runWindow(const CommonArguments& common) {
  const std::vector<std::string>& files = common.request.files;
  if (!files.empty() && files[0].find_first_of("./") == std::string::npos && !pathExists(files[0]))
    fail('\'', files[0], "' is neither a subcommand nor a file; see irscope --help");
  // The window reads a workspace itself, as it can ask about the programs that one names.
  const bool isWorkspace = files.size() == 1 && files[0].ends_with(kWorkspaceSuffix);
  desktop().openWindow(isWorkspace ? common.request : common.resolve());
  return Exit::Fine;
}

Exit dispatch(std::vector<std::string> words) {
  const std::string first = words.empty() ? "" : words.front();
  if (first == "--complete") {
    printCompletions({words.begin() + 1, words.end()});
    return Exit::Fine;
  }
  Invocation invocation(first);
  if (invocation.command) words.erase(words.begin());
  if (!invocation.parse(std::move(words))) return Exit::Fine;
  return invocation.command ? runCommand(invocation) : runWindow(invocation.common);
}

int runCommandLine(int argc, char** argv) {
  try {
    const Exit status = dispatch({argv + 1, argv + argc});
    if (!jsonOutput().flush() || !std::cout.flush()) fail("cannot write the report to stdout");
    return static_cast<int>(status);
  } catch (const std::bad_alloc&) {
    std::cerr << "irscope: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "irscope: " << error.what() << '\n';
  }
  return static_cast<int>(Exit::BadInput);
}

}  // namespace
}  // namespace irscope::cli

int main(int argc, char** argv) { return irscope::cli::runCommandLine(argc, argv); }
