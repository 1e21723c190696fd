#include "core/toolchains/ort/script.h"

namespace irscope::ort {
namespace {

std::string pythonString(std::string_view text) {
  std::string literal = "\"";
  for (const char c : oneLine(std::string(text))) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c;
  }
  return literal + '"';
}

std::string_view pythonNameOf(Level level) {
  if (level == Level::Off) return "ORT_DISABLE_ALL";
  if (level == Level::Basic) return "ORT_ENABLE_BASIC";
  return level == Level::Extended ? "ORT_ENABLE_EXTENDED" : "ORT_ENABLE_ALL";
}

constexpr std::string_view kScriptOpening = R"(from pathlib import Path

import numpy as np
import onnxruntime as ort

here = Path(__file__).parent
feeds = dict(np.load(here / "inputs.npz"))


def run(level, disabled=""):
    options = ort.SessionOptions()
    options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, level)
)";

constexpr std::string_view kScriptMiddle =
    R"(    session = ort.InferenceSession(str(here / "model.onnx"), options, ["CPUExecutionProvider"])
    return [np.asarray(output, np.float64) for output in session.run(None, feeds)]


def difference(outputs):
    if [a.shape for a in outputs] != [b.shape for b in expected]:
        return "another shape"
    return max(np.abs(a - b).max(initial=0) for a, b in zip(outputs, expected))


expected = run("ORT_DISABLE_ALL")
print("onnxruntime", ort.__version__, "- largest difference from ORT_DISABLE_ALL:")
)";

}  // namespace

std::string configEntryCode(std::string_view key, std::string_view value) {
  return cat("options.add_session_config_entry(", pythonString(key), ", ", pythonString(value),
             ')');
}

std::string scriptFor(const Setup& setup, const std::vector<std::string>& cure) {
  std::string script(kScriptOpening);
  for (const auto& [key, value] : setup.config)
    script += cat("    ", configEntryCode(key, value), '\n');
  script += cat("    options.add_session_config_entry(", pythonString(kDisablingKey),
                ", disabled)\n", kScriptMiddle);
  const auto print = [&](const std::string& label, const std::string& disabled) {
    script += cat("print(", pythonString(label), ", difference(run(",
                  pythonString(pythonNameOf(setup.level)),
                  disabled.empty() ? "" : ", " + pythonString(disabled), ")))\n");
  };
  if (!cure.empty()) print(cat("without ", join(cure, ", "), ':'), setup.disabling(cure));
  print("optimised:", setup.disabling({}));
  return script;
}

}  // namespace irscope::ort
