#pragma once

#include <QDialog>

#include "core/session/toolchain_list.h"
#include "views/common/cards.h"
#include "views/common/jobs.h"

class QLabel;

namespace irscope {

/// Which toolchains are available, and a way to install the others once their licence is named.
class ToolchainsPage : public QDialog {
  Q_OBJECT

 public:
  ToolchainsPage(Jobs& jobs, QWidget* parent);

 signals:
  void toolchainChosen(const std::string& name);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void look();
  void rebuild();
  Card cardFor(const ToolchainStatus& status);
  void install(const std::string& name);

  CardList* cards_;
  QLabel* activity_;
  Job looking_;
  Job installing_;
  std::vector<ToolchainStatus> statuses_;
  /// The toolchain whose licence is on show, that is being installed, or that failed to be.
  std::string subject_;
  QString failure_;
};

}  // namespace irscope
