#pragma once

#include "views/common/table.h"
#include "views/timeline/stage_summaries.h"

namespace irscope {

/// Ops, MACs and bytes, stage by stage. A row is a stage.
class StatisticsView : public Table {
 public:
  explicit StatisticsView(StageSummaries& summaries);

 private:
  std::vector<Cell> cellsOf(size_t stage) const;

  StageSummaries& summaries_;
  /// What a full bar stands for.
  StageCost most_;
  int64_t mostOps_ = 0;
};

}  // namespace irscope
