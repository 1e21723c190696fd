#include <filesystem>

#include "app/cli/command.h"
#include "app/cli/desktop.h"
#include "app/cli/json.h"
#include "core/platform/files.h"
#include "core/session/export.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

class ExportCommand final : public Command {
 public:
  bool showsPlacement() const override { return true; }

  void declare(Flags& flags) override {
    flags.add("-o,--output", output_, "The file to write: .onnx, .txt, .svg, .png, .dot or .html");
    flags.add("--fix", fixIds_,
              "Apply a fix by its id, or the best set of exact ones with 'exact'");
    flags.add("--no-check", skipsCheck_, "Do not run the model to check the fixes");
    flags.add("--opset", opset_, 1,
              "The ONNX opset to write, from 11 on (default: the model's own)");
    flags.add("--bind-defaults", bindsDefaults_,
              "Make constants of the inputs that have a default");
    flags.add("--keep-bf16-ops", saving_.keepsBf16Ops,
              "Write bf16 ops as they are, which ONNX Runtime's CPU cannot run");
  }

  Exit run(const Request& request) override {
    if (output_.empty()) fail("export needs -o FILE");
    const std::string extension = std::filesystem::path(output_).extension();
    const bool isDrawn =
        extension == ".svg" || extension == ".png" || extension == ".dot" || extension == ".html";
    if (extension != ".onnx" && extension != ".txt" && !isDrawn)
      fail(output_, ": export writes .onnx, .txt, .svg, .png, .dot and .html");
    for (const std::string& file : request.files)
      if (isSameFile(file, output_)) fail(output_, ": is the input; choose another name");

    const TimelinePtr timeline = request.open(fixIds_);
    const size_t index = request.stageIn(*timeline);
    ExportRequest asked{timeline, index, output_, !skipsCheck_, saving_, opset_, bindsDefaults_};
    if (isDrawn) asked.draw = [&] { return desktop().exportGraph(timeline, index, output_); };
    const ExportReport report = exportStage(asked);
    if (!report.refusal.empty()) {
      std::cerr << "irscope: " << report.refusal << '\n';
      return Exit::Finding;
    }

    if (!report.caveat.empty()) std::cerr << "irscope: " << report.caveat << '\n';
    const std::vector<std::string>& rewrites = timeline->options().fixes;
    const std::string verdict = report.check ? describe(*report.check) : "";
    const std::string& stage = timeline->headers()[index].name;
    Json json{{"output", output_}, {"stage", stage}, {"rewrites", rewrites}};
    if (report.model)
      json.update({{"opset", report.model->opset}, {"ir_version", report.model->irVersion}});
    if (report.check) json["check"] = verdict;
    if (request.json) printJson(json);
    if (request.text)
      std::cout << "Wrote the stage " << stage << " to " << output_
                << (report.model ? cat(", in opset ", report.model->opset) : "")
                << (verdict.empty() ? "" : "; ") << verdict << ".\n";
    return Exit::Fine;
  }

 private:
  std::string output_;
  std::vector<std::string> fixIds_;
  bool skipsCheck_ = false;
  SaveOptions saving_;
  std::optional<int64_t> opset_;
  bool bindsDefaults_ = false;
};

const Registration<ExportCommand> kExportCommand{
    "export", "Write a stage as ONNX, text, a picture or a page, with fixes applied"};

}  // namespace

}  // namespace irscope::cli
