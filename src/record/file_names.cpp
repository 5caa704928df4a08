#include "record/file_names.h"

#include "base/text.h"

namespace weir::record {

NameParts SplitName(std::string_view name) {
  auto take = [&](std::initializer_list<std::string_view> endings) {
    for (const std::string_view ending : endings) {
      if (name.size() <= ending.size() || ToLower(name.substr(name.size() - ending.size())) != ending)
        continue;
      name.remove_suffix(ending.size());
      return true;
    }
    return false;
  };
  take({".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz", ".zip"});
  NameParts parts;
  if (take({".jsonl", ".ndjson", ".jsonlines", ".ldjson"})) {
    parts.format = Format::kJsonLines;
  } else if (take({".json", ".geojson"})) {
    parts.format = Format::kJson;
  } else if (take({".csv", ".psv", ".xlsx", ".xlsm"})) {
    parts.format = Format::kCsv;
  } else if (take({".tsv", ".tab"})) {
    parts.format = Format::kCsv;
    parts.delimiter = '\t';
  } else if (take({".avro"})) {
    parts.format = Format::kAvro;
  } else if (take({".pb", ".binpb", ".protobuf"})) {
    parts.format = Format::kProtobuf;
  } else if (take({".confluent"})) {
    parts.format = Format::kConfluent;
  } else if (take({".parquet", ".parq", ".pq"})) {
    parts.format = Format::kParquet;
  } else if (take({".arrow", ".arrows", ".feather", ".ipc"})) {
    parts.format = Format::kArrow;
  } else {
    take({".txt", ".log", ".dat"});
  }
  parts.stem = name;
  return parts;
}

bool IsHiddenOrTemporary(std::string_view name) {
  const std::string lower = ToLower(name);
  for (const char* ending :
       {"~", ".tmp", ".temp", ".part", ".partial", ".crdownload", ".swp", ".crc", ".md", ".md5", ".sha256"}) {
    if (lower.ends_with(ending)) return true;
  }
  // As _SUCCESS and _spark_metadata, but not _orders.csv or the partition _day=5.
  const bool bookkeeping =
      name.starts_with('_') && !SplitName(name).format && name.find('=') == std::string_view::npos;
  return bookkeeping || name.starts_with('.') || name.starts_with("~$") || lower == "thumbs.db" ||
         lower == "desktop.ini" || lower == "readme" || lower == "readme.txt";
}

}  // namespace weir::record
