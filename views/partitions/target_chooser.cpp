#include "views/partitions/target_chooser.h"

#include "core/compiler/partition/builtin_profiles.h"
#include "core/support/error.h"
#include "views/common/file_dialogs.h"
#include "views/common/strings.h"

namespace irscope {

TargetChooser::TargetChooser() {
  setAccessibleName("Target");
  setFocusPolicy(Qt::TabFocus);
  setMaxVisibleItems(24);
  setTarget(nullptr);
  connect(this, &QComboBox::activated, this, &TargetChooser::choose);
}

void TargetChooser::setTarget(TargetPtr target) {
  target_ = std::move(target);
  clear();
  addItem("none");
  for (const BuiltinProfile& profile : builtinProfiles())
    addItem(qstr(profile.name), qstr(profile.name));
  if (target_ && findText(qstr(target_->name)) < 0) addItem(qstr(target_->name));
  addItem("From a file…");
  setCurrentIndex(target_ ? findText(qstr(target_->name)) : 0);
  setToolTip(target_
                 ? plainTooltip(qcat(target_->title, '\n', target_->toolchain, ' ',
                                     target_->version, "\nOn this profile: ", target_->standing()))
                 : "The accelerator to predict partitions for");
}

void TargetChooser::choose(int row) {
  if (row == 0) return emit targetChosen(nullptr);
  if (itemData(row).isValid()) return load(itemData(row).toString());
  if (row != count() - 1) return;
  setTarget(target_);
  askForFile(this, {"Open a target profile", "Profiles (*.toml);;All files (*)"},
             [this](const QString& path) { load(path); });
}

void TargetChooser::load(const QString& nameOrPath) {
  try {
    emit targetChosen(loadTarget(nameOrPath.toStdString()));
  } catch (const Error& error) {
    emit failed(qstr(error.what()));
  }
}

}  // namespace irscope
