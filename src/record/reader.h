#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/json.h"
#include "base/setting.h"
#include "record/field_table.h"
#include "record/layout.h"
#include "record/record.h"

namespace weir::record {

// What to assume about a feed's batches. Whatever is unset is worked out from name and content.
struct ReadOptions {
  std::optional<Format> format;
  std::optional<Encoding> encoding;
  std::optional<char> delimiter;
  std::optional<std::string> wrapper;
};

// From a feed's `read:` key.
ReadOptions ParseReadOptions(const Setting& read);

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
};

// `name` is the batch's, and hints at its format. Never null.
std::unique_ptr<Reader> OpenReader(std::unique_ptr<ByteSource> bytes, std::string_view name,
                                   const ReadOptions& options = {});

}  // namespace weir::record
