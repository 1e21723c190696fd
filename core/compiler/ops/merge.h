#pragma once

#include <functional>

#include "core/compiler/ir/type.h"

namespace irscope {

/// A type that covers values of both `a` and `b`. Where they disagree, it has a `?` made by `fresh`
/// or an unknown rank, both owed to `origin`, unless a `?` that they already had explains it.
Type mergeTypes(const Type& a, const Type& b, const Origin& origin,
                const std::function<Dim(const Origin&)>& fresh);

/// A tensor type that covers every member of a sequence; untyped if it has none.
Type elementOf(const Type& sequence, const Origin& origin,
               const std::function<Dim(const Origin&)>& fresh);

/// The sequence of unknown length whose members have the type `element`.
Type sequenceOf(Type element);

}  // namespace irscope
