#pragma once

#include "views/inspector/page.h"

// What the inspector says of where a node was written.

namespace irscope {

void writeModule(Page& page, const Node& node);
/// With the code around its line, which it reads from the file.
void writeSource(Page& page, const Node& node);
/// What the sections above have not said.
void writeMetadata(Page& page, const Node& node);

}  // namespace irscope
