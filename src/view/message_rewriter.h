#pragma once

#include "log/kafka/messages.h"
#include "record/writer.h"
#include "repair/repair.h"
#include "view/part.h"
#include "view/view.h"

namespace weir::view {

// Writes a view's messages anew with other values. Keys, headers, timestamps, offsets and tombstones stay.
class MessageRewriter {
 public:
  // With `keeps_raw`, a row that still has its Row::raw keeps its message's very bytes. Only the tombstones
  // in `part` stay.
  MessageRewriter(const View& view, record::Layout layout, bool keeps_raw = true, Part part = {});

  // Rows come in the view's order, with their Row::line. A message whose row is aside, or never comes,
  // is left out.
  void Put(const repair::Row& row);
  void Put(uint64_t line, std::string_view value);  // The same, for a value that is written out already.
  std::string Finish();                             // The run.

 private:
  bool SkipTo(int64_t offset);
  void SetValue(std::string_view value);

  log::MessageReader messages_;
  int64_t first_offset_;
  bool keeps_raw_;
  Part part_;
  net::KafkaMessage message_;
  StringSink value_;
  std::unique_ptr<record::Writer> binary_;  // Null for JSON.
  std::string run_;
};

}  // namespace weir::view
