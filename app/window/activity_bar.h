#pragma once

class QWidget;

namespace irscope {

class Jobs;

/// What the jobs are doing, with a button to cancel them. It stays blank during brief work.
QWidget* makeActivityBar(Jobs& jobs);

}  // namespace irscope
