#pragma once

#include <vector>

#include "repair/readers/link.h"

namespace weir::repair {

// Whether the step takes records, or a changed field, away from readers.
bool Withholds(const Step& step, const Change& change);

// Whether the reader uses a field for whose sake that step withholds something, by whatever name.
bool IsWithheldFrom(const Reader& reader, const Step& step, const Link& link, const std::vector<Link>& links);

// Whether something that the reader uses would change without links[index]. All of `links` cover.
bool Needs(const Reader& reader, const std::vector<Link>& links, size_t index);

}  // namespace weir::repair
