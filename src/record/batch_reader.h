#pragma once

#include <memory>
#include <string>

#include "record/input.h"
#include "record/reader.h"

namespace weir::record {

// What the readers of all formats share.
class BatchReader : public Reader {
 public:
  BatchReader(std::unique_ptr<Input> input, Layout layout)
      : input_(std::move(input)), layout_(std::move(layout)) {}

  bool Next(Record& record) final;
  Json Current() const override { return ToJson(record_, fields_); }
  const Layout& layout() const final { return layout_; }
  FieldTable& fields() final { return fields_; }

 protected:
  // Fills record_, apart from its index. False at the end.
  virtual bool Advance() = 0;

  // Makes record_ unreadable. Returns true, for Advance to return.
  bool Unreadable(std::string_view raw, std::string problem);
  // The same for a record past the size limit, of which `start` is copied in part.
  bool TooLarge(std::string_view start);
  // At the end of the input: whether it was damaged. If so, record_ says that and holds what is left.
  bool ReportDamage();

  // For NextChunk: moves `size` bytes of the input into the chunk.
  void CutChunk(Chunk& chunk, size_t size, char line_end);
  // For NextChunk, when no whole record is in sight: makes a chunk of the next record alone.
  bool CutOneRecord(Chunk& chunk);
  // For OpenChunk: makes `reader`, which reads the chunk's bytes, go on from this one.
  std::unique_ptr<Reader> Continue(std::unique_ptr<BatchReader> reader, uint64_t line) const;

  std::unique_ptr<Input> input_;
  Layout layout_;
  FieldTable fields_;
  Record record_;
  uint64_t line_ = 1;   // Where the input stands.
  uint64_t count_ = 0;  // The records given so far.

 private:
  std::string problem_;
  std::string excerpt_;
};

std::unique_ptr<Reader> OpenAvroContainer(std::unique_ptr<Input> input, Layout layout,
                                          const ReadOptions& options);
// Protobuf or Confluent messages, as `layout` says.
std::unique_ptr<Reader> OpenMessages(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options);

// A batch of one unreadable record.
std::unique_ptr<Reader> OpenUnreadable(Chunk chunk, Layout layout);

std::unique_ptr<Reader> OpenJsonLines(std::unique_ptr<Input> input, Layout layout);
// Also takes JSON Lines that are named as JSON, or not named at all.
std::unique_ptr<Reader> OpenJson(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options,
                                 bool named_json);
std::unique_ptr<Reader> OpenCsv(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options);

}  // namespace weir::record
