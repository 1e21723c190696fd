#pragma once

#include <deque>
#include <functional>
#include <map>

#include "core/compiler/ir/rewriter.h"
#include "core/compiler/ops/op_def.h"
#include "core/support/text.h"

namespace irscope {

using Values = std::vector<Value>;

/// The op stays as the file has it. The reason is a clause: "its axes are not constant".
template <typename... Parts>
[[noreturn]] void decline(const Parts&... reason) {
  throw Unsupported(cat(reason...));
}

/// The ops that are to replace one op of a file. Nothing reaches the IR before `commit`, so a
/// conversion may give up halfway. Each op is typed at once, which throws an `Error` if it is
/// invalid, and one on small constants is folded.
class Draft {
 public:
  /// The first op of `mainKind` gets the root's name.
  Draft(Rewriter& ir, const Node& root, std::string_view mainKind);

  const Node& root() const { return root_; }
  const Attributes& attributes() const { return root_.attributes; }
  /// The node that made an operand in the file, and which of its results that is.
  std::pair<const Node*, uint32_t> sourceInFile(size_t operand) const;
  bool isComplexInFile(size_t operand) const;
  /// The first result always is.
  bool isWanted(size_t result) const;

  const Node& producer(Value value) const;
  const Type& type(Value value) const;
  DType dtype(Value value) const { return type(value).dtype; }
  /// These decline where the rank is unknown.
  const Dims& dims(Value value) const;
  int64_t rank(Value value) const { return std::ssize(dims(value)); }
  /// Counted from the start.
  int64_t axis(Value value, int64_t axis) const;
  /// Declines unless it is static.
  int64_t extent(Value value, int64_t axis) const;
  /// Null unless every element is known.
  const Tensor* data(Value value) const;
  /// `what` is a plural: "axes".
  Shape knownInts(Value value, std::string_view what) const;

  Value op(std::string_view kind, Values operands, Attributes attributes = {});
  Values ops(size_t resultCount, std::string_view kind, Values operands,
             Attributes attributes = {});
  /// The same op, if an earlier conversion has made it in this block.
  Value shared(std::string_view kind, Values operands, Attributes attributes = {});
  /// `step` takes the states and a slice of `sequence`, and gives the new states. The result
  /// stacks the first of those.
  Value scan(const Values& states, Value sequence,
             const std::function<Values(const Values& states, Value slice)>& step);

  Value constant(Tensor data, std::string name = {});
  Value ints(const Shape& values) { return constant(Tensor::ofInts(values)); }
  Value integer(int64_t value) { return constant(Tensor::ofInts({value}).reshaped({})); }
  /// A scalar of that value's type.
  Value like(Value value, double number) { return constant(Tensor::scalar(dtype(value), number)); }

  void set(Value value, size_t result = 0);
  /// `value` is the NCHW form of that result.
  void setTwin(Value value, size_t result);

  /// One rewrite. Gives the types that the root's results turned out to have.
  std::vector<Type> commit();

 private:
  struct Entry {
    Node node;
    /// The drafted op whose body holds it, if any.
    NodeId owner = NodeId::None;
  };

  bool isDrafted(NodeId id) const { return indexOf(id) >= firstId_; }
  Entry& entryOf(NodeId id) { return entries_[indexOf(id) - firstId_]; }
  NodeId add(Node node);
  bool isSame(Value a, Value b) const;
  void keepNames();
  std::set<NodeId> neededNodes() const;
  void name(const std::set<NodeId>& needed);

  Rewriter& ir_;
  const Node& root_;
  std::string_view mainKind_;
  size_t firstId_;
  std::deque<Entry> entries_;
  NodeId owner_ = NodeId::None;
  Values results_;
  std::map<Value, size_t> twins_;
};

}  // namespace irscope
