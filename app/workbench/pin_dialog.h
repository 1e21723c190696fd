#pragma once

#include <functional>
#include <string>
#include <vector>

class QWidget;

namespace irscope {

struct Pins;
struct SizeReport;
class Timeline;

/// The symbolic dimensions of a model's inputs, those that are pinned included.
std::vector<std::string> pinnableSymbols(const Timeline& timeline);

/// Asks for a size for each of them, and returns at once. It refuses sizes that break the
/// constraints of the model without its pins.
void askForPins(QWidget* parent, const Timeline& timeline, const SizeReport& unpinned,
                const std::function<void(const Pins&)>& onAccepted);

}  // namespace irscope
