#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/json.h"
#include "base/setting.h"
#include "record/block.h"
#include "record/field_table.h"
#include "record/layout.h"
#include "record/record.h"

namespace weir::schema {
struct AvroType;
struct ProtoMessage;
class Registry;
}  // namespace weir::schema

namespace weir::record {

// What to assume about a feed's batches. Whatever is unset is worked out from name and content.
struct ReadOptions {
  std::optional<Format> format;
  std::optional<Encoding> encoding;
  std::optional<char> delimiter;
  std::optional<std::string> wrapper;  // Empty: each top-level object is one record.
  std::optional<bool> decimal_comma;
  std::optional<size_t> skip_rows;                // CSV: the lines above the header.
  std::vector<std::string> columns;               // CSV: the names, for files without a header.
  std::optional<std::vector<std::string>> nulls;  // CSV: the spellings of "no value".
  std::optional<Quotes> quotes;                   // CSV
  bool header = false;              // CSV: the first row is the header, even if it looks like values.
  std::optional<bool> skip_totals;  // CSV. While unset, a row of totals is unreadable.
  std::optional<bool> skip_units;   // CSV. The same for a row of units.
  std::vector<FieldPath> maps;
  std::string member;  // ZIP: a pattern for the name of the file to read.
  std::string sheet;   // Of a workbook.

  // The schema that products expect, from a file or by its id. Plain Protobuf is also read with it.
  std::shared_ptr<const BinarySchema> schema;
  int64_t schema_id = 0;
  std::string message;   // Protobuf: which of the schema's messages; the first if empty.
  bool resolve = false;  // Avro: give records as a reader with that schema gets them.
  std::optional<Framing> framing;
  std::shared_ptr<schema::Registry> registry;  // From the top-level `registry:`.

  // The wrapper of the feed's earlier batches. It settles a document that leaves the choice open, such
  // as one whose array is empty today.
  std::string usual_wrapper;
  // One request of a stream. It is small, and nothing around it shows its form, so a lone line is taken
  // for a record before it is taken for a wrapper or a header.
  bool pushed = false;
  // For CSV of a feed that was read so before encodings had to be declared: what is not UTF-8 is that.
  bool former_windows_1252 = false;
  bool keeps_last_column = false;  // CSV: after a delimiter that ends the header comes a column.

  // Parquet and Arrow are read out of order. A large batch is opened at `file` if it lies there, and is
  // otherwise copied into the folder `scratch`, or the system's temporary one.
  std::string file;
  std::string scratch;
};

// From a feed's `read:` key.
ReadOptions ParseReadOptions(const Setting& read);
Encoding ParseEncoding(const Setting& encoding);

// The schema that a binary record was written under.
struct WriterSchema {
  std::string label;  // "schema id 7"
  const schema::AvroType* avro = nullptr;
  const schema::ProtoMessage* proto = nullptr;
  int64_t id = 0;  // In the registry; zero without one.
};

// Whole records, cut from a batch for another thread to read.
struct Chunk {
  std::string bytes;
  uint64_t first_line = 1;
  std::string problem;  // If set, the chunk is one unreadable record.
};

// One pass over a batch, in bounded memory. Bad data never throws: it comes back as a record with a
// problem. Errors of the byte source, and Error(kUnavailable), pass through.
class Reader {
 public:
  virtual ~Reader() = default;

  virtual bool Next(Record& record) = 0;
  // The last readable record as a tree, with its numbers' digits.
  virtual Json Current() const = 0;

  virtual const Layout& layout() const = 0;
  virtual FieldTable& fields() = 0;
  // The last record's, with one address per schema for the reader's life. Null for JSON and CSV.
  virtual const WriterSchema* schema() const { return nullptr; }

  // Parquet and Arrow can be read by column, in turn with calls of Next. This gives the block that has the
  // next record, or null if only Next can give that. It lasts until a call of either finds it used up.
  virtual const Block* PeekBlock() { return nullptr; }
  virtual Stretch TakeRows(uint64_t /*most*/) { return {}; }  // Of that block.
  // Of the last record, if it is not that of its `raw`.
  virtual const Fingerprint* LastFingerprint() { return nullptr; }

  // JSON Lines and CSV can be cut into chunks, instead of calling Next or after some calls of it.
  virtual bool splittable() const { return false; }
  // Cuts off about `bytes`. False at the end.
  virtual bool NextChunk(Chunk& /*chunk*/, size_t /*bytes*/) { return false; }
  // Gives the records that Next would have given, with their lines; Record::index starts again at 0.
  // The result has a FieldTable of its own and may move to any thread. Call this on the cutting thread.
  virtual std::unique_ptr<Reader> OpenChunk(Chunk chunk) const;
};

// `name` is the batch's, and hints at its format. Never null.
std::unique_ptr<Reader> OpenReader(std::unique_ptr<ByteSource> bytes, std::string_view name,
                                   const ReadOptions& options = {});

}  // namespace weir::record
