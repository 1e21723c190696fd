#include <filesystem>

#include "app/cli/command.h"
#include "app/cli/desktop.h"
#include "app/cli/json.h"
#include "core/compiler/onnx/export.h"
#include "core/compiler/passes/fix_passes.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/files.h"
#include "core/runtime/diagnosis/fix_check.h"

namespace irscope::cli {
namespace {

class ExportCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("-o,--output", output_, "The file to write: .onnx, .txt, .svg, .png, .dot or .html");
    flags.add("--fix", fixIds_, "Apply a fix by its id, or every exact one with 'exact'");
    flags.add("--no-check", skipsCheck_, "Do not run the model to check the fixes");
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
    const ModulePtr module = requireStage(*timeline, index)->module;
    const std::vector<std::string>& rewrites = timeline->options().fixes;
    std::string verdict;
    if (!rewrites.empty() && !skipsCheck_) {
      const FixCheck check = checkFix(*timeline->withOptions(request.options), timeline->options());
      verdict = describe(check);
      const bool claimsExact = std::ranges::all_of(
          rewrites, [](const std::string& id) { return fixPassNamed(id).exact; });
      if (claimsExact && check.failure.empty() && !check.matches) {
        std::cerr << "irscope: the fixes should be exact, but " << verdict
                  << "; nothing was written\n";
        return Exit::Finding;
      }
    }

    if (isDrawn)
      writeFileAtomically(output_, desktop().exportGraph(timeline, index, output_));
    else if (extension == ".txt")
      writeFileAtomically(output_, timeline->listing(index, Progress::none())->text());
    else if (timeline->headers()[index].level == Level::Graph)
      saveOnnx(module, output_, saving_);
    else
      fail(timeline->headers()[index].name,
           " is no graph, so it cannot be ONNX; export it as .txt");
    const std::string& stage = timeline->headers()[index].name;
    if (request.json)
      printJson({{"output", output_}, {"stage", stage}, {"rewrites", rewrites}});
    else
      std::cout << "Wrote the stage " << stage << " to " << output_ << (verdict.empty() ? "" : "; ")
                << verdict << ".\n";
    return Exit::Fine;
  }

 private:
  std::string output_;
  std::vector<std::string> fixIds_;
  bool skipsCheck_ = false;
  SaveOptions saving_;
};

const Registration<ExportCommand> registration{
    "export", "Write a stage as ONNX, text, a picture or a page, with fixes applied"};

}  // namespace

}  // namespace irscope::cli
