#include "app/cli/desktop.h"
#include "app/cli/json.h"
#include "app/cli/table.h"

namespace irscope::cli {
namespace {

class OutlineCommand final : public Command {
 public:
  Exit run(const Request& request) override {
    const TimelinePtr timeline = request.open();
    const size_t stage = request.shownStageIn(*timeline);
    requireStage(*timeline, stage);
    Json boxes = Json::array();
    Table table({"box", ">ops", ""});
    for (const OutlineBox& box : desktop().outline(timeline, stage)) {
      boxes.push_back(
          {{"label", box.label}, {"ops", box.ops}, {"repeats", box.repeats}, {"notes", box.notes}});
      table.add({box.label, box.ops == 0 ? "" : cat(box.ops), join(box.notes, "; ")});
    }
    if (request.json) printJson({{"stage", timeline->headers()[stage].name}, {"boxes", boxes}});
    if (request.text) table.print();
    return Exit::Fine;
  }
};

const Registration<OutlineCommand> kOutlineCommand{
    "outline", "List the boxes that the window opens with: modules, repeated blocks, inputs"};

}  // namespace
}  // namespace irscope::cli
