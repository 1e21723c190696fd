#include "core/compiler/sources/logs/torch_dumps.h"

#include <utility>

#include "core/compiler/sources/logs/text/excerpt.h"
#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

bool isModuleClass(std::string_view text) {
  return text.starts_with("class ") && text.ends_with("(torch.nn.Module):");
}

/// Only FX frees each value after its last use, and gives types as strings.
bool bearsSignOfFx(std::string_view text) {
  return (contains(text, ";  ") && text.ends_with(" = None")) || contains(text, "]\" = ") ||
         (text.starts_with("def forward(") && contains(text, "]\""));
}

}  // namespace

void TorchDumps::add(const LogLine& line) {
  if (open_) {
    const std::string_view code = line.text.substr(repeatedPrefix(line.text, open_->prefix));
    if (trimLeft(code).empty()) return;
    if (continues(trimLeft(code))) {
      open_->text.end = line.end;
      return;
    }
    close();
  }
  openAt(line);
}

bool TorchDumps::continues(std::string_view text) {
  switch (part_) {
    case Part::Code:
      return continuesCode(text);
    case Part::Nodes:
      if (text.starts_with("return")) part_ = Part::Between;
      return startsWithAny(text, {"%", "block", "-> (", "= ", "return"});
    case Part::Between:
      // The graphs of branches and loops follow the one that calls them.
      if (isModuleClass(text) && !outerClass_.empty() && text != outerClass_ &&
          !startsWithAny(text, {"class GraphModule(", "class <lambda>("}))
        part_ = Part::Code;
      if (text.starts_with("Graph signature:")) part_ = Part::Signature;
      return part_ != Part::Between;
    case Part::Signature:
      if (text.starts_with("Range constraints:")) part_ = Part::Between;
      return text[0] == '#' || (contains(text, ": ") && !text.ends_with(':'));
  }
  return false;
}

bool TorchDumps::continuesCode(std::string_view text) {
  isGenerated_ |= bearsSignOfFx(text);
  if (leading(text, isWordChar) == "return") part_ = Part::Between;
  const std::string_view rest = text.substr(leading(text, isWordChar).size());
  return startsWithAny(text, {"#", "def forward(", "return", "with "}) ||
         startsWithAny(rest, {": \"", " = ", ", ", "["}) || contains(rest.substr(0, 5), "= ");
}

void TorchDumps::openAt(const LogLine& line) {
  const std::string_view text = line.text;
  const bool isIndented = isSpace(charAt(text, 0));
  if (isIndented && !startsWithAny(trimLeft(text), {"class ", "def forward(", "graph("})) return;
  if (!text.ends_with(':') && !contains(text, "graph(%")) {
    if (std::string pass = passNamedIn(text); !pass.empty()) caption_ = std::move(pass);
    return;
  }
  for (const std::string_view opening : {"class ", "def forward(self", "graph():", "graph(%"}) {
    const size_t column = text.find(opening);
    if (column == kNowhere || isWordChar(charAt(text, column - 1))) continue;
    const std::string_view code = text.substr(column);
    if (opening == "class " && !isModuleClass(code)) continue;
    const std::string_view prefix = text.substr(0, column);
    open_ = {.text = {line.begin, line.end, line.number},
             .prefix = std::string(trim(prefix).empty() ? "" : prefix),
             .format = opening == "graph(%" ? Format::TorchScript : Format::Fx,
             .name = std::exchange(caption_, {})};
    part_ = opening.starts_with("graph") ? Part::Nodes : Part::Code;
    isGenerated_ = part_ == Part::Nodes || bearsSignOfFx(code);
    outerClass_ = opening == "class " ? code : "";
    return;
  }
  if (std::string pass = passNamedIn(text); !pass.empty()) caption_ = std::move(pass);
}

void TorchDumps::close() {
  if (open_ && isGenerated_) entries_.push_back(std::move(*open_));
  open_.reset();
}

std::vector<DumpEntry> TorchDumps::finish() {
  close();
  return std::move(entries_);
}

}  // namespace irscope::dumps
