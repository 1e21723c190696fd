#include <iostream>
#include <ranges>

#include "app/cli/json.h"
#include "app/cli/run_options.h"
#include "app/cli/table.h"
#include "core/session/split.h"

namespace irscope::cli {
namespace {

void printSplit(const SplitReport& report) {
  Table table({"file", ">ops", ">MACs", "shapes", "inputs", "outputs"});
  for (const SplitReport::Part& part : report.parts)
    table.add({part.file, cat(part.ops), part.macsShare ? percent(*part.macsShare) : "?",
               part.isStatic ? "static" : "dynamic", listed(part.inputs, 3),
               listed(part.outputs, 3)});
  table.print();
  std::cout << '\n' << report.check << '\n';
}

Json splitAsJson(const SplitReport& report, const Timeline& timeline) {
  Json parts = Json::array();
  for (const SplitReport::Part& part : report.parts)
    parts.push_back({{"file", part.file},
                     {"inputs", part.inputs},
                     {"outputs", part.outputs},
                     {"macs_share", orNull(part.macsShare)},
                     {"ops", part.ops},
                     {"static", part.isStatic}});
  return {
      {"parts", parts}, {"stage", timeline.headers()[report.stage].name}, {"check", report.check}};
}

class SplitCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--at", lists_, "The tensors to cut at: TENSOR[,TENSOR]");
    flags.add("--around-data", isAroundData_,
              "Cut before and after each step whose sizes depend on data");
    flags.add("--length", length_, 1,
              "With --around-data: pin the layers after such a step to this size");
    flags.add("-o,--output", folder_, "The folder to write the parts into");
    flags.add("--opset", opset_, 1,
              "The ONNX opset to write, from 11 on (default: the model's own)");
    flags.add("--fix", fixIds_, "Apply a fix by its id, or every exact one with 'exact'");
    flags.add("--no-check", skipsCheck_, "Do not run the parts");
    inputs_.declareInputs(flags);
  }

  Exit run(const Request& request) override {
    if (folder_.empty()) fail("split needs -o FOLDER");
    if (lists_.empty() != isAroundData_) fail("split needs either --at TENSOR or --around-data");
    if (length_ && !isAroundData_) fail("--length goes with --around-data");
    SplitRequest asked{.timeline = request.open(fixIds_),
                       .plan = {.length = length_},
                       .folder = folder_,
                       .opset = opset_,
                       .checks = !skipsCheck_,
                       .settings = inputs_.settings(request)};
    if (!request.stage.empty()) asked.stage = request.stageIn(*asked.timeline);
    for (const std::string& list : lists_)
      for (const auto name : std::views::split(list, ','))
        asked.plan.tensors.emplace_back(name.begin(), name.end());
    if (asked.plan.tensors.empty() && !isAroundData_) fail("--at needs the name of a tensor");

    const SplitReport report = blaming(request.title(), [&] { return splitModel(asked); });
    for (const std::string& caveat : report.caveats) std::cerr << "irscope: " << caveat << '\n';
    if (!report.refusal.empty()) {
      std::cerr << "irscope: " << report.refusal << '\n';
      return Exit::Finding;
    }
    if (request.json) printJson(splitAsJson(report, *asked.timeline));
    if (request.text) printSplit(report);
    return Exit::Fine;
  }

 private:
  std::vector<std::string> lists_;
  bool isAroundData_ = false;
  std::optional<int64_t> length_;
  std::string folder_;
  std::optional<int64_t> opset_;
  std::vector<std::string> fixIds_;
  bool skipsCheck_ = false;
  RunOptions inputs_;
};

const Registration<SplitCommand> kSplitCommand{"split",
                                               "Cut a model into parts that run one after another"};

}  // namespace
}  // namespace irscope::cli
