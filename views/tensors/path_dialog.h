#pragma once

#include <QString>

#include <functional>

class QWidget;

namespace irscope {

using PathHandler = std::function<void(const std::string& path)>;

// Each returns at once. Nothing is called if the user cancels.

void askForFile(QWidget* parent, const QString& title, const QString& filter, PathHandler chosen);
void askForFolder(QWidget* parent, const QString& title, PathHandler chosen);
/// `name` is a suggestion, whose suffix is added where the user leaves it out. The dialog asks
/// before it replaces a file.
void askWhereToSave(QWidget* parent, const QString& title, const QString& name, PathHandler chosen);

}  // namespace irscope
