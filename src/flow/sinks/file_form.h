#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flow/sink.h"

namespace weir::flow {

// What a sink that writes one file for each parcel puts in it, and what it calls it.
class FileForm {
 public:
  explicit FileForm(const Setting& sink);  // Reads `format` and `spreadsheet`.

  bool converts() const { return !extension_.empty(); }  // If not, records leave as they came.
  std::string NameOf(const Parcel& parcel) const;        // One product's names sort in delivery order.
  int64_t Write(const View& view, ByteSink& out) const;  // Returns how many records.

  // For a file of several small parcels. Adds the view to `lines` and returns how many records it has. It
  // adds and returns nothing unless they leave as plain JSON Lines, or if Write would fail.
  std::optional<int64_t> AppendLines(const View& view, std::string& lines) const;
  static std::string NameOfJoined(const Parcel& first, const Parcel& last);

 private:
  std::string FileName(const View& view) const;
  Json Outgoing(const record::Reader& reader) const;
  std::vector<std::string> Columns(const View& view) const;
  int64_t Convert(const View& view, ByteSink& out) const;

  std::string extension_;
  record::Layout layout_;
  bool spreadsheet_ = false;
};

}  // namespace weir::flow
