#pragma once

class QAction;
class QWidget;

namespace irscope {

/// What the window shows while nothing is open.
QWidget* makeWelcomePage(QAction* open, QAction* paste);

}  // namespace irscope
