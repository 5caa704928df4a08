#pragma once

#include <string>
#include <vector>

#include "deliver/sink.h"

namespace weir::deliver {

// The same on every attempt, and for a file or keyed request that is sent again after a restore. Unlike
// OutgoingBatch::id, it is not used again for other bytes when the state folder is restored or begun anew.
std::string DeliveryId(const OutgoingBatch& outgoing);

// A view's records, one at a time.
class RecordStream {
 public:
  explicit RecordStream(const view::View& view) : name_(view.name), reader_(view.Read()) {}

  bool Next(Json& record);
  bool Skip();
  const record::Reader& reader() const { return *reader_; }
  uint64_t line() const { return line_; }  // Of the last record.

 private:
  std::string name_;
  std::unique_ptr<record::Reader> reader_;
  uint64_t line_ = 0;
};

}  // namespace weir::deliver
