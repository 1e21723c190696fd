#include "app/cli/desktop.h"
#include "app/cli/json.h"

namespace irscope::cli {
namespace {

class ScreenshotCommand : public Command {
 public:
  bool showsPlacement() const override { return true; }

  void declare(Flags& flags) override {
    flags.add("-o,--output", options_.output, "The PNG file to write");
    flags.add("--view", options_.view,
              "What to bring forward: accuracy, all, findings, fixes, graph, memory, partitions, "
              "profile, targets, tensors, text");
    flags.add("--select", options_.node, "Select a node, by its name or its tensor's");
    flags.add("--press", options_.keys,
              "Then use the command with this shortcut, such as R or G,S");
    flags.add("--size", options_.size, "The window's size: 1366x768");
    flags.add("--dark", options_.dark, "Use the dark theme");
  }

  Exit run(const Request& request) override {
    const PictureSize size = desktop().saveScreenshot(request, options_);
    if (request.json) printJson({{"width", size.width}, {"height", size.height}});
    return Exit::Fine;
  }

 private:
  ScreenshotOptions options_;
};

const Registration<ScreenshotCommand> kScreenshotCommand{
    "screenshot", "Save a picture of the window; needs no display"};

}  // namespace
}  // namespace irscope::cli
