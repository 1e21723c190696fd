#pragma once

#include <cstdint>

#include "core/compiler/ir/node.h"

namespace irscope {

/// Something that is true of an op, whatever its operands. Its definition states it.
enum class Trait : uint8_t {
  Random,
  ControlFlow,      ///< the ops in its regions are layers of the model, not parts of one op
  ReadsOnlySizes,   ///< its result follows from its operand's shape
  SizedByData,      ///< its result is as long as what it finds
  MayFindNothing,   ///< even in an operand that has elements
  SizedByOperands,  ///< the values of small operands give its result's sizes
  PicksElements,    ///< its one result holds only elements of its first operand
  ReducesAxes,      ///< those that its second operand names
  PoolsGlobally,
  NeedsMore,  ///< of its sizes than its rule states

  TakesLowBits,     ///< its definition can read or write the packed types
  Quantiser,        ///< it only turns reals into a quantised type, or back
  Quantises,        ///< its result is as coarse as a quantised type
  OnIntegers,       ///< a float op's counterpart, whose operands are quantised
  TakesScales,      ///< each quantised operand is followed by its scale and its zero point
  KeepsScale,       ///< on quantised integers, its result has its first operand's scale
  QuantisesUnseen,  ///< inside, in a way that no definition of ours describes

  HasNhwcForm,  ///< convert-layout may turn it: see channels_last.h
  Nhwc,         ///< a vendor's op whose images always have their channels last
  Blocked,      ///< it reads or writes the layout of channel_blocks.h
};

/// Serves the nodes of dumps too, by their kind, and ops without a rule. False for an unknown op.
bool hasTrait(const Node& node, Trait trait);

/// Of a vendor's op, by its trait or its attribute `channels_last`.
bool takesChannelsLast(const Node& node);

}  // namespace irscope
