#pragma once

#include "views/common/jobs.h"
#include "views/tensors/tensor_page.h"

class QCheckBox;
class QComboBox;
class QHBoxLayout;
class QLabel;
class QStackedWidget;
class QTabBar;
class QToolButton;

namespace irscope {

class AxisBar;

/// A tensor that can be looked at, with its like from run B where there is one.
struct Viewable {
  QString name;
  QString note;
  /// Runs on another thread.
  std::function<TensorPair(const Progress&)> fetch;
  /// Where to look first, on axis 1.
  std::optional<int64_t> channel;
  /// Of the quantiser that made A, if any. Runs on another thread.
  std::function<std::optional<ValueGrid>(const TensorPair&)> gridOf;
};

/// Shows one of a layer's tensors, of any rank: as maps, channels, histograms, a scatter or
/// numbers.
class TensorViewer : public QWidget {
 public:
  explicit TensorViewer(Jobs& jobs);

  /// Shows the first.
  void offer(std::vector<Viewable> tensors);
  void showHistogram();
  void setMessage(const QString& message);

 private:
  void addPages();
  void addControls(QHBoxLayout& header, QHBoxLayout& footer);
  QToolButton* makeSaveButton();
  void fetch();
  void present();
  void openChannel(int64_t channel);
  void showControls();
  void saveTensor(TensorScene::Part part);
  void savePicture();

  QComboBox* chooser_;
  QTabBar* tabs_;
  QStackedWidget* pages_;
  QLabel* message_;
  QWidget* footer_;
  AxisBar* axes_;
  QLabel* readout_;
  QComboBox* part_;
  QCheckBox* sorted_;
  QComboBox* colours_;
  Job fetching_;
  Job drawing_;
  Job saving_;

  std::vector<Viewable> offered_;
  TensorPair tensors_;
  std::optional<ValueGrid> grid_;
  /// What the readout says while nothing is under the cursor.
  QString caption_;
};

}  // namespace irscope
