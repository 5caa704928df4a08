#pragma once

#include <string>
#include <vector>

#include "flow/sink.h"

namespace weir::flow {

// A sink at the other end of a connection.
class RemoteSink : public Sink {
 public:
  // Tries the connection, delivers nothing, and says what it found. Safe beside Write.
  virtual std::string Check(const std::vector<std::string>& feeds) const = 0;
};

// The same on every attempt. Unlike Parcel::id, it is not used again for other bytes when the state
// folder is restored or begun anew.
std::string DeliveryId(const Parcel& parcel);

// A view's records, one at a time.
class RecordStream {
 public:
  explicit RecordStream(const View& view) : name_(view.name), reader_(view.Read()) {}

  bool Next(Json& record);
  bool Skip();
  uint64_t line() const { return line_; }  // Of the last record.

 private:
  std::string name_;
  std::unique_ptr<record::Reader> reader_;
  uint64_t line_ = 0;
};

}  // namespace weir::flow
