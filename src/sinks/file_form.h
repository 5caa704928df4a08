#pragma once

#include <optional>
#include <string>
#include <vector>

#include "deliver/sink.h"

namespace weir::sinks {

// What a sink that writes one file for each batch puts in it, and what it calls it.
class FileForm {
 public:
  explicit FileForm(const Setting& sink);  // Reads `format` and `spreadsheet`.

  bool converts() const { return !extension_.empty(); }  // If not, records leave as they came.
  std::string NameOf(
      const deliver::OutgoingBatch& outgoing) const;           // One product's names sort in delivery order.
  int64_t Write(const view::View& view, ByteSink& out) const;  // Returns how many records.

  // For a file of several small batches. Adds the view to `lines` and returns how many records it
  // has. It adds and returns nothing unless they leave as plain JSON Lines, or if Write would fail.
  std::optional<int64_t> AppendLines(const view::View& view, std::string& lines) const;
  static std::string NameOfJoined(const deliver::OutgoingBatch& first, const deliver::OutgoingBatch& last);

 private:
  std::string FileName(const view::View& view) const;
  bool IsParquetAlready(const view::View& view) const;
  Json Outgoing(const record::Reader& reader) const;
  std::vector<std::string> Columns(const view::View& view) const;
  int64_t Convert(const view::View& view, ByteSink& out) const;

  std::string extension_;
  record::Layout layout_;
  bool spreadsheet_ = false;
};

}  // namespace weir::sinks
