#pragma once

#include "core/session/source_code.h"

class QWidget;

namespace irscope {

/// Shows a source file at its line, in a window of ours: the desktop might run a `.py` file.
void showSource(QWidget* parent, const SourceLine& source, const CodeExcerpt& code);

}  // namespace irscope
