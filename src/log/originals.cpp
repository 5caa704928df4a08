#include "log/originals.h"

#include <exception>

#include "base/error.h"

namespace weir::log {

std::unique_ptr<ByteSource> Originals::Open(const control::Batch& batch) {
  for (Log* log : logs_) {
    if (std::unique_ptr<ByteSource> bytes = log->OpenIfAtHand(batch)) return bytes;
  }
  std::exception_ptr loss;
  for (Log* log : logs_) {
    try {
      if (log->Keeps(batch)) return log->Open(batch);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorrupt && error.code() != ErrorCode::kNotFound) throw;
      loss = std::current_exception();
    }
  }
  if (loss) std::rethrow_exception(loss);
  Fail(ErrorCode::kCorrupt, "batch {} of {} is only in the archive. Put `archive:` back in the configuration",
       batch.name, batch.feed);
}

}  // namespace weir::log
