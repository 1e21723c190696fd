#include "views/toolchain/toolchain_chooser.h"

#include <QAbstractItemView>

#include "core/toolchains/toolchain.h"
#include "views/common/file_dialogs.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr int kAsksForPython = Qt::UserRole + 1;

}  // namespace

ToolchainChooser::ToolchainChooser() {
  setAccessibleName("Toolchain");
  setFocusPolicy(Qt::TabFocus);
  setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
  connect(this, &QComboBox::activated, this, &ToolchainChooser::choose);
}

void ToolchainChooser::setTimeline(TimelinePtr timeline) {
  timeline_ = std::move(timeline);
  list();
}

void ToolchainChooser::list() {
  const ToolchainChoice& now = timeline_->options().toolchain;
  const bool isUsersOwn = !timeline_->toolchainVersion().empty() && !now.python.empty();
  clear();
  for (const Toolchain& toolchain : toolchains()) {
    const bool isCurrent = toolchain.name == now.name && !isUsersOwn;
    addItem(qstr(isCurrent ? titleAndVersionOf(*timeline_) : toolchain.title),
            qstr(toolchain.name));
    if (isCurrent) setCurrentIndex(count() - 1);
  }
  if (isUsersOwn) {
    addItem(qstr(titleAndVersionOf(*timeline_)));
    setCurrentIndex(count() - 1);
  }
  insertSeparator(count());
  for (const Toolchain& toolchain : toolchains()) {
    if (toolchain.isOurs) continue;
    addItem(qcat(toolchain.title, " from your Python…"), qstr(toolchain.name));
    setItemData(count() - 1, true, kAsksForPython);
  }
  insertSeparator(count());
  addItem("Install a toolchain…");
  setFixedWidth(fontMetrics().horizontalAdvance(currentText()) + 44);
  view()->setMinimumWidth(view()->sizeHintForColumn(0) + 24);
  setToolTip(isUsersOwn ? plainTooltip(qcat("From ", now.python))
                        : "Whose compiler makes the stages");
}

void ToolchainChooser::choose(int row) {
  const std::string name = itemData(row).toString().toStdString();
  const bool asks = itemData(row, kAsksForPython).toBool();
  const bool isLast = row == count() - 1;
  list();  // It shows the choice once that has worked.
  if (isLast) emit pageRequested();
  if (name.empty()) return;
  if (!asks) return use(name, {});
  askForFile(this,
             {.title = "Choose the Python interpreter that has it",
              .filters = "Interpreters (python*);;All files (*)",
              .followsLinks = false},
             [this, name](const QString& path) { use(name, path.toStdString()); });
}

void ToolchainChooser::use(const std::string& name, const std::string& python) {
  const PipelineOptions& now = timeline_->options();
  ToolchainChoice choice{name, python};
  if (name == now.toolchain.name) choice.options = now.toolchain.options;
  emit optionsChosen(withToolchain(now, std::move(choice)),
                     qcat("Use ", toolchainNamed(name).title));
}

}  // namespace irscope
