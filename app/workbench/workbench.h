#pragma once

#include <QMainWindow>

#include "app/document/document.h"
#include "app/workbench/docks.h"
#include "views/common/selection.h"
#include "views/timeline/stage_summaries.h"

namespace irscope {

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

/// One tab of the window: a document, and its views in docks, wired to it.
class Workbench : public QMainWindow {
 public:
  /// Under a style sheet, giving it a parent later would restyle all that it holds.
  Workbench(Jobs& jobs, QWidget* parent);
  ~Workbench() override;

  Workspace workspace() const;

  void askToPin();
  void askForReports();
  void addReports(const std::vector<std::string>& paths);
  void askForOtherLog();
  void compareWith(const std::string& path);
  void showToolchains();
  void askToExport(size_t stage);
  void askToSplit(const PipelineOptions& options, std::optional<size_t> stage,
                  const SplitPlan& plan);

  Selection selection;
  Document document;
  StageSummaries summaries;
  Docks docks;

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
  void addPanel(const QString& name, QWidget* view, QWidget* accessory = nullptr);
  void followSelection();
  void followDocument();
  void obeyViews();

  Jobs& jobs_;
  Job constraining_;
  Job aligning_;
  ToolchainsPage* toolchains_ = nullptr;
  /// It does not bring the inspector forward, as the user is still reading the finding.
  NodeId shownByFinding_ = NodeId::None;
  /// The inspector has come forward in the findings' place, for as long as a node is selected.
  bool coversFindings_ = false;
};

}  // namespace irscope
