#include "app/cli/command.h"
#include "app/cli/json.h"

namespace irscope::cli {
namespace {

class PrintCommand final : public Command {
 public:
  Exit run(const Request& request) override {
    const TimelinePtr timeline = request.open();
    const size_t index =
        request.workspace ? request.shownStageIn(*timeline) : request.stageIn(*timeline);
    requireStage(*timeline, index);
    const ListingPtr listing = timeline->listing(index, Progress::none());
    if (request.json)
      printJson({{"stage", timeline->headers()[index].name}, {"text", listing->text()}});
    if (request.text) std::cout << listing->text() << (listing->text().ends_with('\n') ? "" : "\n");
    return Exit::Fine;
  }
};

const Registration<PrintCommand> kPrintCommand{"print", "Print a stage's text"};

}  // namespace
}  // namespace irscope::cli
