#include "views/common/file_dialogs.h"

#include <QFileDialog>

namespace irscope {
namespace {

QFileDialog* dialogFor(QWidget* parent, const FileQuestion& question, QFileDialog::FileMode mode) {
  auto* dialog =
      new QFileDialog(parent->window(), question.title, question.start, question.filters);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(mode);
  dialog->setOption(QFileDialog::DontResolveSymlinks, !question.followsLinks);
  return dialog;
}

void ask(QFileDialog* dialog, QWidget* parent,
         const std::function<void(const QString&)>& onChosen) {
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, onChosen);
  dialog->open();
}

}  // namespace

void askForFile(QWidget* parent, const FileQuestion& question,
                const std::function<void(const QString&)>& onChosen) {
  ask(dialogFor(parent, question, QFileDialog::ExistingFile), parent, onChosen);
}

void askForFiles(QWidget* parent, const FileQuestion& question,
                 const std::function<void(const QStringList&)>& onChosen) {
  QFileDialog* dialog = dialogFor(parent, question, QFileDialog::ExistingFiles);
  QObject::connect(dialog, &QFileDialog::filesSelected, parent, onChosen);
  dialog->open();
}

void askForFolder(QWidget* parent, const FileQuestion& question,
                  const std::function<void(const QString&)>& onChosen) {
  ask(dialogFor(parent, question, QFileDialog::Directory), parent, onChosen);
}

void askWhereToSave(QWidget* parent, const FileQuestion& question,
                    const std::function<void(const QString&)>& onChosen) {
  askWhereAndHowToSave(parent, question,
                       [onChosen](const QString& path, const QString&) { onChosen(path); });
}

void askWhereAndHowToSave(
    QWidget* parent, const FileQuestion& question,
    const std::function<void(const QString& path, const QString& filter)>& onChosen) {
  QFileDialog* dialog = dialogFor(parent, question, QFileDialog::AnyFile);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(QFileInfo(question.start).suffix());
  ask(dialog, parent,
      [dialog, onChosen](const QString& path) { onChosen(path, dialog->selectedNameFilter()); });
}

}  // namespace irscope
