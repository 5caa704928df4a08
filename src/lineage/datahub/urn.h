#pragma once

#include <optional>
#include <string>
#include <string_view>

// DataHub's names for things: urn:li:dataset:(urn:li:dataPlatform:kafka,orders,PROD).
namespace weir::lineage {

inline bool IsUrn(std::string_view id) { return id.starts_with("urn:li:"); }
inline bool IsDatasetUrn(std::string_view id) { return id.starts_with("urn:li:dataset:"); }
inline bool IsJobUrn(std::string_view id) { return id.starts_with("urn:li:dataJob:"); }

bool IsWholeUrn(std::string_view urn);       // Its parentheses pair up.
std::string FlowOfJob(std::string_view id);  // Empty unless it is a job's URN.

// Undoes the four escapes that a URN's component can hold, and no others.
std::string DecodeUrnPart(std::string_view part);

struct ColumnOfAsset {
  std::string asset;
  std::string column;
};
std::optional<ColumnOfAsset> ParseColumnUrn(std::string_view urn);

// "kafka orders" for a dataset; any other id as it is.
std::string ShortName(std::string_view id);

}  // namespace weir::lineage
