#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "store/database.h"

namespace weir::control {

// What the program steps of a chain of repairs made of a batch, where several workers must read the same.
class ProgramOutputs {
 public:
  explicit ProgramOutputs(store::Database& database) : database_(database) {}

  std::vector<std::string> Names(Sequence batch, const std::string& chain);
  void Upload(Sequence batch, const std::string& chain, const std::string& name, ByteSource& bytes);
  void Download(Sequence batch, const std::string& chain, const std::string& name, ByteSink& out);

  void Forget(Sequence batch);
  void ForgetThoseOfExpiredBatches();

 private:
  store::Database& database_;
};

}  // namespace weir::control
