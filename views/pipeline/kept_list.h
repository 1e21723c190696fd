#pragma once

#include <QWidget>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

class Selection;
class Table;

/// What mixed-precision leaves in fp32. It has a box for the selected node and for each kind of op.
class KeptList : public QWidget {
  Q_OBJECT

 public:
  explicit KeptList(Selection& selection);

  void setTimeline(TimelinePtr timeline);

 signals:
  void optionsChosen(const irscope::PipelineOptions& options, const QString& description);

 private:
  struct Entry {
    std::string name;
    QString what;
  };

  void listEntries();
  void toggle(size_t row);

  Selection& selection_;
  Table* table_;
  TimelinePtr timeline_;
  std::vector<Entry> entries_;
};

}  // namespace irscope
