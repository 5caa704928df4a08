#include "deliver/record_stream.h"

#include "base/error.h"
#include "net/http_client.h"

namespace weir::deliver {

std::string DeliveryId(const OutgoingBatch& outgoing) {
  return fmt::format("{}-{}-{}", net::PercentEncode(outgoing.product), outgoing.lasting_id(),
                     outgoing.batch.sha256.substr(0, 12));
}

bool RecordStream::Skip() {
  record::Record record;
  if (!reader_->Next(record)) return false;
  if (!record.readable())
    Fail(ErrorCode::kInvalid, "line {} of {} cannot be read: {}", record.line, name_, record.problem);
  line_ = record.line;
  return true;
}

bool RecordStream::Next(Json& record) {
  if (!Skip()) return false;
  record = reader_->Current();
  return true;
}

}  // namespace weir::deliver
