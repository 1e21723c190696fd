#pragma once

#include <memory>
#include <string>

#include "core/compiler/partition/facts.h"

namespace irscope {

struct Ruling {
  Answer answer = Answer::Yes;
  /// Unless yes: "kernel 13 > 8".
  std::string reason;
};

struct Expression;

/// A test in a target profile, such as `kernel <= 8 and stride == 1`. See docs/targets.md.
class Condition {
 public:
  /// Throws an `Error` that says what is wrong, and where.
  explicit Condition(std::string text);

  const std::string& text() const { return text_; }
  Ruling check(const Subject& subject) const;

 private:
  std::string text_;
  std::shared_ptr<const Expression> root_;
};

}  // namespace irscope
