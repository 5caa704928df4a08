#pragma once

namespace weir::store {

// Each store makes this when it opens, so that Migrate writes nothing when there is nothing to do.
constexpr const char* kFormatVersionsTable =
    "CREATE TABLE IF NOT EXISTS format_versions (component TEXT PRIMARY KEY, version BIGINT NOT NULL)";

}  // namespace weir::store
