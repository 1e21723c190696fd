#include "core/compiler/syntax/stack_traces.h"

#include <algorithm>

#include "core/compiler/syntax/scanning.h"

namespace irscope {
namespace {

using namespace dumps;

constexpr size_t kMaxCodeBytes = 400;

uint32_t lineNumberIn(std::string_view digits) {
  const int64_t number = parseInteger(digits).value_or(0);
  return number > 0 && number <= UINT32_MAX ? static_cast<uint32_t>(number) : 0;
}

/// PyTorch itself, or code that it generated. An environment may be called torch too.
bool isOfFramework(std::string file) {
  std::ranges::replace(file, '\\', '/');
  if (file.starts_with('<')) return true;
  if (const size_t at = file.rfind("-packages/"); at != kNowhere)
    return after(std::string_view(file).substr(at), "/").starts_with("torch/");
  file.insert(0, "/");
  const size_t at = file.rfind("/torch/");
  return at != kNowhere && startsWithAny(after(std::string_view(file).substr(at), "/torch/"),
                                         {"nn/", "_", "fx/", "jit/", "onnx/", "export/",
                                          "autograd/", "utils/", "ao/", "functional.py"});
}

/// `File "a.py", line 3, in forward` with the code below it; outermost first.
std::vector<SourceLine> tracebackIn(std::string_view text) {
  std::vector<SourceLine> frames;
  std::string_view above;
  for (Cursor cursor(text); !cursor.atEnd();) {
    const std::string_view line = trim(cursor.takeLine());
    if (line.starts_with("File \"")) {
      const std::string_view place = after(line, "\", line ");
      frames.push_back({std::string(before(after(line, "\""), "\", line ")),
                        lineNumberIn(leading(place, isDigit)), std::string(after(place, ", in "))});
    } else if (!frames.empty() && line.ends_with("<--- HERE")) {
      // A scripted module's frame shows the lines around it, and underlines its own.
      frames.back().code = above.substr(0, kMaxCodeBytes);
    } else if (!frames.empty() && frames.back().code.empty()) {
      frames.back().code = line.substr(0, kMaxCodeBytes);
    }
    above = line;
  }
  std::ranges::reverse(frames);
  return frames;
}

/// `a.py(3): forward`; innermost first.
std::vector<SourceLine> tracerStackIn(std::string_view text) {
  std::vector<SourceLine> frames;
  for (Cursor cursor(text); !cursor.atEnd();) {
    const std::string_view line = trim(cursor.takeLine());
    const size_t close = line.rfind("): ");
    const size_t open = close == kNowhere ? kNowhere : line.rfind('(', close);
    if (open == kNowhere || open == 0) return {};
    frames.push_back({std::string(line.substr(0, open)),
                      lineNumberIn(line.substr(open + 1, close - open - 1)),
                      std::string(line.substr(close + 3))});
  }
  return frames;
}

}  // namespace

std::vector<SourceLine> readStackTrace(std::string_view text) {
  text = trim(text);
  std::vector<SourceLine> frames =
      contains(text, "File \"") ? tracebackIn(text) : tracerStackIn(text);
  std::erase_if(frames, [](const SourceLine& frame) { return frame.line == 0; });
  if (!frames.empty() && std::ranges::all_of(frames, isOfFramework, &SourceLine::file))
    return {frames.front()};
  std::erase_if(frames, [](const SourceLine& frame) { return isOfFramework(frame.file); });
  return frames;
}

}  // namespace irscope
