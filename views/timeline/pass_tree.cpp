#include "views/timeline/pass_tree.h"

#include <algorithm>
#include <set>

#include "core/support/text.h"

namespace irscope {
namespace {

/// A log with no more stages starts with every branch open.
constexpr size_t kFewStages = 30;

std::span<const std::string> scopeOf(const StageHeader& header) {
  return header.dump ? std::span(header.dump->scope) : std::span<const std::string>();
}

/// At level 0 all nested stages are alike; at level N, those that share N scopes.
bool areAlike(const StageHeader& a, const StageHeader& b, size_t level) {
  const size_t count = std::max<size_t>(level, 1);
  if (scopeOf(a).size() < count || scopeOf(b).size() < count) return false;
  const auto isOwnCompilation = [](const StageHeader& header) {
    return header.dump->isInner || header.dump->function.empty();
  };
  return level == 0 ? !isOwnCompilation(a) && !isOwnCompilation(b)
                    : scopeOf(a)[level - 1] == scopeOf(b)[level - 1];
}

std::string titleOf(std::span<const StageHeader> stages, size_t level) {
  std::set<std::string_view> outermost;
  std::set<std::string_view> functions;
  for (const StageHeader& stage : stages) {
    outermost.insert(scopeOf(stage)[level - (level > 0)]);
    functions.insert(stage.dump->function);
  }
  if (outermost.size() > 1) return counted(std::ssize(outermost), "nested pipeline");
  const bool hasOneFunction = functions.size() == 1 && !functions.contains("");
  return std::string(hasOneFunction && !stages[0].dump->isInner ? *functions.begin()
                                                                : *outermost.begin());
}

}  // namespace

PassTree::PassTree(const std::vector<StageHeader>& headers) {
  add(headers, {.end = headers.size(), .depth = -1}, 0);
}

void PassTree::add(std::span<const StageHeader> headers, const Row& around, size_t level) {
  for (size_t first = around.first, end = 0; first < around.end; first = end) {
    for (end = first + 1; end < around.end && areAlike(headers[first], headers[end], level);) ++end;
    Row row{first, end, around.depth + 1};
    if (end == first + 1 && level == 0) {
      // An inner compilation is a branch of its own.
      while (end < around.end && areAlike(headers[first], headers[end], 1)) ++end;
      row.end = end;
    }
    if (end == first + 1) {
      row.isNamedAbove = headers[first].dump && headers[first].dump->function == around.title;
      all_.push_back(row);
    } else if (end - first == around.end - around.first) {
      add(headers, around, level + 1);
    } else {
      const auto stages = headers.subspan(first, end - first);
      row.title = titleOf(stages, level);
      // The passes on the model's own function are the ones that tell its story.
      row.isOpen = headers.size() <= kFewStages ||
                   std::ranges::all_of(stages, [&](const StageHeader& stage) {
                     return scopeOf(stage).size() == 1 && stage.dump->function == row.title;
                   });
      all_.push_back(row);
      add(headers, row, level + 1);
    }
  }
}

std::vector<PassTree::Row> PassTree::rows() const {
  std::vector<Row> rows;
  size_t hiddenUntil = 0;
  for (const Row& row : all_) {
    if (row.first < hiddenUntil) continue;
    rows.push_back(row);
    if (row.isBranch() && !row.isOpen) hiddenUntil = row.end;
  }
  return rows;
}

void PassTree::toggle(const Row& branch) {
  for (Row& row : all_)
    if (row.isBranch() && row.first == branch.first && row.depth == branch.depth)
      row.isOpen = !row.isOpen;
}

bool PassTree::reveal(size_t stage) {
  bool wasHidden = false;
  for (Row& row : all_)
    if (row.isBranch() && row.first <= stage && stage < row.end)
      wasHidden |= !std::exchange(row.isOpen, true);
  return wasHidden;
}

}  // namespace irscope
