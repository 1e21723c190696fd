#include "app/cli/table.h"

#include <algorithm>
#include <iostream>

#include "core/support/text.h"

namespace irscope::cli {
namespace {

size_t codePoints(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string stageLabel(const StageHeader& header, size_t index) {
  constexpr size_t kDigits = 6;
  const std::string number = cat(index);
  // The function of a dump from before a pass is that pass's.
  const bool isOwn = !header.isCreditedToEarlierPass();
  const std::string function = isOwn && header.dump ? header.dump->function : "";
  return cat(std::string(kDigits - std::min(number.size(), kDigits), ' '), number, "  ",
             isOwn ? header.name : header.pass(), function.empty() ? "" : " on ", function);
}

Table::Table(std::vector<std::string> titles) {
  for (std::string& title : titles) {
    alignsRight_.push_back(title.starts_with('>'));
    if (alignsRight_.back()) title.erase(0, 1);
  }
  add(std::move(titles));
}

void Table::add(std::vector<std::string> row) {
  for (std::string& cell : row) cell = oneLine(std::move(cell));
  rows_.push_back(std::move(row));
}

void Table::print() const {
  std::vector<size_t> widths(alignsRight_.size());
  for (const auto& row : rows_)
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], codePoints(row[i]));
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - codePoints(row[i]), ' ');
      line += "  ";
      line += alignsRight_[i] ? padding + row[i] : row[i] + padding;
    }
    line.erase(line.find_last_not_of(' ') + 1);
    std::cout << line << '\n';
  }
}

}  // namespace irscope::cli
