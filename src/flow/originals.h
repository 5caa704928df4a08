#pragma once

#include <memory>

#include "control/ledger.h"
#include "flow/options.h"
#include "flow/state_folder.h"

namespace weir::flow {

// Finds a batch's bytes as they landed: in the embedded log, in the source topic, or in the archive.
// Safe on any thread.
class Originals {
 public:
  Originals(FileSystem& files, const StateFolder& folder, const Options& options, control::Ledger& ledger);
  ~Originals();

  // Bytes that are gone or damaged throw Error(kCorrupt), which names what is missing.
  std::unique_ptr<ByteSource> Open(const control::Batch& batch);
  // Keeps a batch that was just read from its topic at hand for a while, so that it is fetched once.
  void Remember(const control::Batch& batch, std::shared_ptr<const std::string> bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::flow
