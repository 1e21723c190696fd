#pragma once

#include "views/inspector/page.h"

// What the inspector says of where a node was written.

namespace irscope {

void writeModule(Page& page, const Node& node);
/// With the code around its line, which it reads from the file.
/// `files` are those that are open.
void writeSource(Page& page, const Node& node, const std::vector<std::string>& files);
/// What the sections above have not said.
void writeMetadata(Page& page, const Node& node);

}  // namespace irscope
