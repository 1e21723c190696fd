#pragma once

#include <QWidget>

class QSplitter;
class QTabWidget;

namespace irscope {

class Banner;
class Document;
class FindingsView;
class FixesView;
class GraphView;
class Inspector;
class Jobs;
class MemoryView;
class PartitionsView;
class PassList;
class Selection;
class TensorsView;
class TextView;

/// Lays out the views of an open document, and wires them to it.
class Workbench : public QWidget {
 public:
  Workbench(Document& document, Selection& selection, Jobs& jobs);

  /// Brings one of the panels below the graph to the front, with room for its contents.
  void showPanel(QWidget* panel);

  PassList* const passes;
  GraphView* const graph;
  TextView* const text;
  Inspector* const inspector;
  QTabWidget* const panels;
  FindingsView* const findings;
  FixesView* const fixes;
  PartitionsView* const partitions;
  TensorsView* const tensors;
  MemoryView* const memory;

 private:
  void layOutViews();
  void connectTo(Document& document);
  void makeRoomFor(const QWidget* panel);

  Banner* stageFault_;
  QSplitter* rows_ = nullptr;
};

}  // namespace irscope
