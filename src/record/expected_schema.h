#pragma once

#include "base/json.h"
#include "record/reader.h"

// Repaired binary records leave under the schema that products expect, not the one that the
// producer moved to.
namespace weir::record {

// The schema of a batch that has been read, in a form to store; for a JSON document, its wrapper. Null if
// there is neither.
Json SaveSchema(const Layout& layout);
bool NamesASchema(const Json& usual);  // Rather than a wrapper, or nothing.

// `options`, with the wrapper that SaveSchema saw.
ReadOptions WithUsualWrapper(ReadOptions options, const Json& usual);

// `layout`, set to write under the schema that `options` name, or else under `usual`: what SaveSchema
// gave for the last batch that needed no repair. With neither, or for text, it is unchanged. May ask the
// registry.
Layout UnderExpectedSchema(Layout layout, const ReadOptions& options, const Json& usual);

}  // namespace weir::record
