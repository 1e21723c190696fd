#pragma once

#include <onnx/onnx_pb.h>

#include <set>

#include "core/compiler/ir/module.h"

// What a model's file says besides its computation, from import to export.

namespace irscope {

/// For `ModuleInfo::envelope`: a serialised model without nodes or weights.
std::string envelopeOf(const onnx::ModelProto& model);

template <typename Proto>
std::shared_ptr<const Notes> readNotes(const Proto& proto) {
  if (proto.doc_string().empty() && proto.metadata_props().empty()) return nullptr;
  Notes notes{proto.doc_string()};
  for (const auto& entry : proto.metadata_props())
    notes.metadata.emplace_back(entry.key(), entry.value());
  return std::make_shared<Notes>(std::move(notes));
}

template <typename Proto>
void writeNotes(Proto& proto, const std::shared_ptr<const Notes>& notes) {
  if (!notes) return;
  if (!notes->doc.empty()) proto.set_doc_string(notes->doc);
  for (const auto& [key, value] : notes->metadata) {
    onnx::StringStringEntryProto& entry = *proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
}

class Envelope {
 public:
  explicit Envelope(const Module& module);

  /// 0 if the module was not read from ONNX.
  int64_t irVersion() const { return original_.ir_version(); }

  /// Whether the original says more of an inner tensor than its shape.
  bool describes(const std::string& tensor) const { return described_.contains(tensor); }

  /// Gives an export the original's metadata, the order of its inputs, and what it said of the
  /// tensors that are still there.
  void wrap(onnx::ModelProto& model) const;

 private:
  onnx::ModelProto original_;
  std::set<std::string> described_;
};

}  // namespace irscope
