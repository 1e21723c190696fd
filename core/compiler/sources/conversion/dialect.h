#pragma once

#include "core/compiler/sources/conversion/draft.h"

namespace irscope {

/// How an op of a file is said in ours.
struct OpConversion {
  std::string name;
  /// The op that does its work. The file's op has that one's family.
  std::string_view mainKind;
  /// Null for one that `Dialect::Facts::prepare` takes care of.
  std::function<void(Draft&)> convert;
  MacsRule macs = nullptr;
};

using OpConversions = std::vector<OpConversion>;

/// The ops of a format that is not ONNX. Its source reads them into nodes of that domain, each
/// result with its `declared` type.
class Dialect {
 public:
  struct Facts {
    std::string_view domain;
    /// "LiteRT".
    std::string_view title;
    std::vector<OpConversions (*)()> lists;
    /// The name of a node's conversion.
    std::string (*nameOf)(const Node&) = nullptr;
    /// Rewrites what is more than one op's affair: regions, and state.
    void (*prepare)(Rewriter&) = nullptr;
    bool hasChannelsLast = false;
  };

  explicit Dialect(Facts facts);

  const Facts& facts() const { return facts_; }
  /// By name.
  std::vector<const OpConversion*> conversions() const;
  /// Null if there is none.
  const OpConversion* conversionOf(const Node& node) const;
  /// Makes it an op of this dialect, with the family and the cost of what it becomes.
  void adopt(Node& node) const;

 private:
  Facts facts_;
  std::map<std::string, std::pair<OpConversion, OpDef>, std::less<>> known_;
};

struct DialectRegistration {
  explicit DialectRegistration(const Dialect& (*get)()) noexcept;
};

/// Null if there is none.
const Dialect* findDialect(std::string_view domain);

}  // namespace irscope
