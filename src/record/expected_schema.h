#pragma once

#include "base/json.h"
#include "record/reader.h"

// Repaired Avro and Protobuf records leave under the schema that products expect, not the one that the
// producer moved to.
namespace weir::record {

// The schema of a batch that has been read, in a form to store. Null if its format carries none.
Json SaveSchema(const Layout& layout);

// `layout`, set to write under the schema that `options` name, or else under `usual`: what SaveSchema
// gave for the last batch that needed no repair. With neither, or for text, it is unchanged. May ask the
// registry.
Layout UnderExpectedSchema(Layout layout, const ReadOptions& options, const Json& usual);

}  // namespace weir::record
