#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/session/toolchain_list.h"

namespace irscope::cli {
namespace {

class ToolchainsCommand final : public Command {
 public:
  bool takesFiles() const override { return false; }

  Exit run(const Request& request) override {
    Json list = Json::array();
    Table table({"toolchain", "title", "version", "licence", ""});
    for (const auto& [toolchain, version, problem] :
         listToolchains(request.options.toolchain.python)) {
      list.push_back({{"name", toolchain->name},
                      {"title", toolchain->title},
                      {"available", !version.empty()},
                      {"version", version.empty() ? Json() : Json(version)},
                      {"licence", toolchain->licence},
                      {"problem", problem.empty() ? Json() : Json(problem)}});
      table.add({toolchain->name, toolchain->title, version.empty() ? "-" : version,
                 toolchain->licence, problem});
    }
    request.json ? printJson({{"toolchains", list}}) : table.print();
    return Exit::Fine;
  }
};

const Registration<ToolchainsCommand> kToolchainsCommand{
    "toolchains", "List the toolchains, with their versions"};

}  // namespace
}  // namespace irscope::cli
