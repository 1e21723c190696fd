#pragma once

#include <nlohmann/json.hpp>

#include "core/compiler/sources/conversion/model_bytes.h"
#include "core/support/zip_reader.h"

namespace irscope::pt2 {

using Json = nlohmann::json;

/// By PyTorch's number for it; `Unknown` for one that we lack.
DType dtypeOf(int64_t scalarType);

/// What `torch.export.save` writes. Only its JSON and its raw weights are read, and no pickle.
class Archive {
 public:
  /// Throws an `Error` if it holds no program.
  explicit Archive(ModelBytes file);

  const Json& program() const { return program_; }
  /// Of a parameter, a buffer or a constant. Empty if it is stored only as a pickle.
  Tensor weights(const std::string& name);

 private:
  struct Payload {
    std::string folder;
    Json facts;
  };

  Json readJson(const std::string& member);
  ModelBytes bytesOf(const std::string& member);

  ModelBytes file_;
  ZipReader zip_;
  Json program_;
  std::map<std::string, Payload> payloads_;
  /// Tied weights share a member.
  std::map<std::string, ModelBytes> members_;
  ExpansionBudget budget_;
};

}  // namespace irscope::pt2
