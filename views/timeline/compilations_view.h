#pragma once

#include <QWidget>

#include <array>

#include "core/compiler/timeline/alignment.h"
#include "views/common/jobs.h"
#include "views/common/selection.h"

class QLabel;

namespace irscope {

struct Cell;
class Table;
class TextView;

/// Two compilations: their passes aligned, and the text of one pair side by side.
class CompilationsView : public QWidget {
 public:
  /// It opens on the first divergence.
  CompilationsView(TimelinePtr a, TimelinePtr b, Alignment alignment, Jobs& jobs, QWidget* parent);
  ~CompilationsView() override;

  const Selection& side(size_t index) const { return sides_.at(index).selection; }

 private:
  struct Side {
    TimelinePtr timeline;
    Selection selection;
    QLabel* caption = nullptr;
    TextView* text = nullptr;
  };

  std::vector<Cell> cellsOf(size_t index) const;
  void showRow(size_t index);

  std::array<Side, 2> sides_;
  Alignment alignment_;
  /// The rows from this one on are yet to be compared.
  size_t compared_ = 0;
  Table* table_;
  Job loading_;
  Job comparing_;
};

}  // namespace irscope
