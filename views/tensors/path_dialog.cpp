#include "views/tensors/path_dialog.h"

#include <QFileDialog>

namespace irscope {
namespace {

QFileDialog* dialogFor(QWidget* parent, const QString& title, PathHandler chosen) {
  auto* dialog = new QFileDialog(parent, title);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                   [chosen = std::move(chosen)](const QString& path) { chosen(path.toStdString()); });
  return dialog;
}

}  // namespace

void askForFile(QWidget* parent, const QString& title, const QString& filter, PathHandler chosen) {
  QFileDialog* dialog = dialogFor(parent, title, std::move(chosen));
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->setNameFilters({filter, "All files (*)"});
  dialog->open();
}

void askForFolder(QWidget* parent, const QString& title, PathHandler chosen) {
  QFileDialog* dialog = dialogFor(parent, title, std::move(chosen));
  dialog->setFileMode(QFileDialog::Directory);
  dialog->open();
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& name, PathHandler chosen) {
  QFileDialog* dialog = dialogFor(parent, title, std::move(chosen));
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  if (const QString suffix = QFileInfo(name).suffix(); !suffix.isEmpty()) {
    dialog->setNameFilter("*." + suffix);
    dialog->setDefaultSuffix(suffix);
  }
  dialog->selectFile(name);
  dialog->open();
}

}  // namespace irscope
