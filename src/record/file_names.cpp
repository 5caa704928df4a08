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
  take({".gz", ".gzip", ".zst", ".zstd"});
  NameParts parts;
  if (take({".jsonl", ".ndjson", ".jsonlines", ".ldjson"})) {
    parts.format = Format::kJsonLines;
  } else if (take({".json", ".geojson"})) {
    parts.format = Format::kJson;
  } else if (take({".csv", ".psv"})) {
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
  } else {
    take({".txt", ".log", ".dat"});
  }
  parts.stem = name;
  return parts;
}

}  // namespace weir::record
