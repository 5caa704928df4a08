#pragma once

#include <arrow/extension/opaque.h>

namespace weir::record {

// What the stored values of an Arrow extension type stand for.
enum class Meaning {
  kStorage,  // Themselves.
  kUuid,
  kJson,
  kNumber,  // Text with the digits of a number that has no fixed scale, as PostgreSQL's driver gives it.
};

inline Meaning MeaningOf(const arrow::DataType& type) {
  if (type.id() != arrow::Type::EXTENSION) return Meaning::kStorage;
  const auto& extension = static_cast<const arrow::ExtensionType&>(type);
  const std::string name = extension.extension_name();
  if (name == "arrow.uuid") return Meaning::kUuid;
  if (name == "arrow.json") return Meaning::kJson;
  const bool number = name == "arrow.opaque" && extension.storage_id() == arrow::Type::STRING &&
                      static_cast<const arrow::extension::OpaqueType&>(type).type_name() == "numeric";
  return number ? Meaning::kNumber : Meaning::kStorage;
}

}  // namespace weir::record
