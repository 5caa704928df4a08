#pragma once

#include "record/reader.h"

// Records that come one to a message, as from Kafka, and so need no framing.
namespace weir::record {

class Values {
 public:
  virtual ~Values() = default;
  // `value` lasts until the next call. `line` becomes Record::line.
  virtual bool Next(std::string_view& value, uint64_t& line) = 0;
};

// `options` with the format and framing in which such values stand in a file: JSON Lines, unless they
// name Protobuf or the Confluent format.
ReadOptions AsValues(ReadOptions options);

// Whether one record can be a message in this format, as opposed to needing a file around it.
inline bool FitsAMessage(Format format) {
  return format != Format::kCsv && format != Format::kAvro && format < Format::kParquet;
}

// Gives exactly one record for each value. The Record::raw of readable JSON is on one line.
std::unique_ptr<Reader> OpenValues(std::unique_ptr<Values> values, const ReadOptions& options);

// The values as a file that OpenReader reads with AsValues(options).
std::string JoinValues(Values& values, const ReadOptions& options);

}  // namespace weir::record
