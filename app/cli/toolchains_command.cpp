#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/progress_line.h"
#include "app/cli/table.h"
#include "core/platform/files.h"
#include "core/session/toolchain_list.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

void printToolchains(const std::vector<ToolchainStatus>& statuses, const Request& request) {
  Json list = Json::array();
  Table table({"toolchain", "title", "version", "licence"});
  for (const ToolchainStatus& status : statuses) {
    const Toolchain& toolchain = *status.toolchain;
    list.push_back({{"name", toolchain.name},
                    {"title", toolchain.title},
                    {"available", !status.version.empty()},
                    {"version", textOrNull(status.version)},
                    {"licence", toolchain.licence},
                    {"problem", textOrNull(status.problem)}});
    table.add({toolchain.name, toolchain.title, status.version.empty() ? "-" : status.version,
               toolchain.licence});
  }
  if (request.json) printJson({{"toolchains", list}});
  if (!request.text) return;
  table.print();
  for (bool isFirst = true; const ToolchainStatus& status : statuses)
    if (!status.problem.empty())
      std::cout << (std::exchange(isFirst, false) ? "\n" : "") << status.problem << '\n';
}

class ToolchainsCommand final : public Command {
 public:
  bool takesFiles() const override { return false; }

  void declare(Flags& flags) override {
    flags.add("ACTION", action_, "install, or nothing for the list");
    flags.add("NAME", name_, "The toolchain to install into an environment of its own");
    flags.add("--python", python_, "The interpreter to ask");
    flags.add("--yes", isAgreed_, "Install without asking, once the licence has been named");
  }

  Exit run(const Request& request) override {
    if (action_.empty() && !isAgreed_) {
      printToolchains(listToolchains(python_), request);
      return Exit::Fine;
    }
    if (action_ != "install" || name_.empty())
      fail("write it like: irscope toolchains install qnn");
    std::cerr << describeInstallation(name_) << '\n';
    if (!isAgreed_ && isInteractive() && !confirms()) fail("nothing was installed");
    const ToolchainStatus installed = installToolchain(name_, python_, ProgressLine().progress());
    printToolchains({installed}, request);
    return Exit::Fine;
  }

 private:
  static bool confirms() {
    std::cerr << "Install it? [y/N] ";
    std::string answer;
    std::getline(std::cin, answer);
    return lowercase(answer).starts_with('y');
  }

  std::string action_;
  std::string name_;
  std::string python_;
  bool isAgreed_ = false;
};

const Registration<ToolchainsCommand> kToolchainsCommand{"toolchains",
                                                         "List the toolchains, or install one"};

}  // namespace
}  // namespace irscope::cli
