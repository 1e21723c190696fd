#include "core/compiler/sources/logs/text/pass_times.h"

#include <cmath>

#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {

void TimingReader::add(std::string_view code) {
  code = trim(code);
  // LLVM's own report has other columns.
  if (code.starts_with("----") && code.ends_with("----Wall Time----  ----Name----"))
    isInReport_ = true;
  const size_t share = isInReport_ ? code.rfind("%)") : kNowhere;
  if (share == kNowhere) return;
  const std::string_view name = trim(code.substr(share + 2));
  // With threads, the user time comes first.
  const std::string_view columns = trimRight(code.substr(0, code.rfind('(', share)));
  const auto seconds = parseReal(columns.substr(columns.rfind(' ') + 1));
  if (name == "Total") isInReport_ = false;
  if (!seconds || !std::isfinite(*seconds) || *seconds < 0 ||
      isAnyOf(name, {"Total", "Rest", "Parser", "Output", "root"}) ||
      startsWithAny(name, {"'", "(A) ", "Pipeline Collection"}))
    return;
  times_.push_back({std::string(name), *seconds * 1000});
}

}  // namespace irscope::dumps
