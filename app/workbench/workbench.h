#pragma once

#include <QMainWindow>

#include "app/document/document.h"
#include "views/common/selection.h"
#include "views/timeline/stage_summaries.h"

namespace irscope {

class Dock;
class FindingsView;
class FixesView;
class GraphView;
class Inspector;
class PartitionsView;
class PassList;
class PipelineEditor;
class ProfileView;
class StageArea;
class StatisticsView;
class TensorsView;
class ToolchainsPage;
class TextView;
struct Workspace;

/// One tab of the window: a document, and its views in docks, wired to it.
class Workbench : public QMainWindow {
 public:
  /// Under a style sheet, giving it a parent later would restyle all that it holds.
  Workbench(Jobs& jobs, QWidget* parent);
  ~Workbench() override;

  /// In the order of their keys.
  const std::vector<Dock*>& docks() const { return docks_; }
  /// The view in the dock of that name, which must exist.
  QWidget* panel(const QString& name) const;
  /// Brings a docked view to the front, with room for its contents.
  void showPanel(const QWidget* view);

  /// Hides them all, or brings back those that it hid.
  void togglePanels();
  /// Another tab is coming to the front. Hides the docks that float, and gives where they all were.
  QByteArray leave();
  /// What is empty or cannot be read gives the default.
  void setArrangement(const QByteArray& arrangement);

  Workspace workspace() const;
  void setRunInputs(const QStringList& files, uint64_t seed);

  void askToPin();
  void askForReports();
  void addReports(const std::vector<std::string>& paths);
  void showToolchains();
  void askToExport(size_t stage);
  void askToSplit(const PipelineOptions& options, std::optional<size_t> stage,
                  const SplitPlan& plan);

  Selection selection;
  Document document;
  StageSummaries summaries;

  StageArea* const stageArea;
  GraphView* const graph;
  TextView* const text;
  PassList* const passes;
  Inspector* const inspector;
  PipelineEditor* const pipeline;
  FindingsView* const findings;
  FixesView* const fixes;
  PartitionsView* const partitions;
  TensorsView* const tensors;
  ProfileView* const profile;
  StatisticsView* const statistics;

 private:
  void addPanel(const QString& name, QWidget* view, Qt::DockWidgetArea area,
                QWidget* accessory = nullptr);
  Dock& dockOf(const QWidget* view) const;
  void arrangeByDefault();
  void makeRoomFor(Dock& dock);
  void updateTitleBars();
  void putAwayPasses(bool isNeedless);
  void followDocument();
  void obeyViews();

  Jobs& jobs_;
  Job constraining_;
  ToolchainsPage* toolchains_ = nullptr;
  std::vector<Dock*> docks_;
  std::vector<Qt::DockWidgetArea> homes_;
  /// Set while `togglePanels` has hidden them.
  QByteArray beforeHiding_;
  bool arePassesPutAway_ = false;
  bool hasMadeRoom_ = false;
};

}  // namespace irscope
