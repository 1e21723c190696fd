#pragma once

#include "views/common/table.h"
#include "views/timeline/pass_tree.h"

namespace irscope {

class StageSearch;
class StageSummaries;

enum PassColumn : int {
  NameColumn,
  OpsColumn,
  ChangeColumn,
  UnknownColumn,
  TimeColumn,
  HitsColumn
};

std::vector<Column> passColumns();
/// What a row of the pass list shows, as far as it is known.
std::vector<Cell> cellsOf(const PassTree::Row& row, const StageSummaries& summaries,
                          const StageSearch& search);
/// The stages whose summaries that takes.
std::vector<size_t> stagesShownBy(const PassTree::Row& row, const Timeline& timeline);

/// "CSEPass" for "mlir::(anonymous namespace)::CSEPass".
QString shortStageName(const std::string& name);
/// The same of the pass that made a stage.
QString shortPassName(const StageHeader& header);

}  // namespace irscope
