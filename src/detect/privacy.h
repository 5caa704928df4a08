#pragma once

#include "detect/memory.h"

// Which values a finding may show, and to whom.
namespace weir::detect {

// Sets `holds_sensitive` if the finding's field now has values that look like those of a sensitive one.
void NoteSensitiveValues(Finding& finding, const std::vector<FieldPath>& sensitive,
                         const FieldHistories& known, const profile::Profile& now);
// Sets `common_values`: the quoted ones that are among a field's few categories and look like nobody's own.
void NoteCommonValues(Finding& finding, const FieldHistories& known, const profile::Profile& now);

// For a sensitive field: the finding without any value.
void HideValues(Finding& finding);
// For chat, mail and catalogs: the finding without `detail`, and with shapes in place of all but common
// values.
Finding ForOutside(Finding finding);
std::string ShapeOfValue(std::string_view value);  // [like aa99@aaaa.aa]
// The text with the shape of each double-quoted value in its place.
std::string WithShapes(std::string_view text, const std::vector<std::string>& kept = {});
// Why a feed cannot be inspected, without what a repair's program wrote about its records.
std::string StallForOutside(std::string_view reason);

}  // namespace weir::detect
